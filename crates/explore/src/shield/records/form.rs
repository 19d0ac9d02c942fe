//! Filling a form in, sending it, and learning from what the app says against it.

use std::time::{Duration, Instant};

use trodden_browser::{Error as StepError, Obstacle};
use trodden_common::pattern;
use trodden_flow::template::placeholder;
use trodden_flow::{
    Action, Choice, ChoiceBy, ElementCheck, ElementState, Expect, Fill, FillForm, Step, Store, Target, TextTest, fs,
};
use trodden_page_model::inventory::{Field, Form, Inventory};
use trodden_traffic::route::{self, is_variable};
use url::Url;

use crate::shield::records::values::{self, Format};
use crate::visit::{Visit, VisitError, VisitResult, brief};
use crate::wording::ByWording;
use crate::writes::WriteStatus;

/// An app that offers to undo sends the change only once the offer has gone.
const LONGEST_UNDO: Duration = Duration::from_secs(12);
/// A word in the records that flows make. Another flow's is never chosen, since it is about to be deleted.
const OURS: &str = "trodden";

/// What goes into one field.
#[derive(Clone, Debug)]
pub struct Entry {
    pub field: Field,
    /// The first is used. Empty for a field that is chosen from or ticked.
    formats: Vec<Format>,
    refused: Vec<Format>,
    /// Options that are not to be chosen, since the field has had them.
    pub avoided: Vec<String>,
    /// What the field was given, as a flow writes it.
    pub given: Option<String>,
    /// Its options are other records.
    is_reference: bool,
}

#[derive(Clone)]
pub struct Filling {
    pub entries: Vec<Entry>,
    is_edit: bool,
}

impl Entry {
    fn new(field: &Field) -> Self {
        let is_chosen = matches!(
            field.kind.as_str(),
            "select" | "multiple" | "picker" | "autocomplete" | "checkbox" | "radio" | "file"
        );
        let has_ids = field.options.iter().any(|option| is_variable(&option.value) && option.value != option.label);
        Self {
            formats: if is_chosen { Vec::new() } else { values::formats(field) },
            refused: Vec::new(),
            avoided: vec![field.value.clone()],
            given: None,
            is_reference: has_ids || field.kind == "autocomplete",
            field: field.clone(),
        }
    }

    pub fn format(&self) -> Option<&Format> {
        self.formats.first()
    }
}

/// That the field holds `value`.
pub fn holding(field: &Field, value: &str) -> Expect {
    match field.kind.as_str() {
        "checkbox" | "radio" => Expect::state(&field.target, ElementState::Checked, value == "true"),
        "picker" | "editor" => {
            Expect::element(&field.target, ElementCheck::Text(TextTest::Contains(value.into()).into()))
        }
        _ => Expect::element(&field.target, ElementCheck::Value(value.into())),
    }
}

impl Filling {
    /// Every text field, and the choices that have to be made.
    pub fn for_creating(form: &Form) -> Self {
        let is_wanted = |field: &&Field| match field.kind.as_str() {
            _ if field.is_in_row || is_the_apps_id(field) => false,
            "select" | "multiple" | "picker" | "autocomplete" => field.is_required && field.value.is_empty(),
            "checkbox" => field.is_required && field.value == "false",
            "radio" | "file" => false,
            _ => field.value.is_empty(),
        };
        Self { entries: form.fields.iter().filter(is_wanted).map(Entry::new).collect(), is_edit: false }
    }

    /// Every field but those that would give the record powers. `earlier` knows the formats that the app takes.
    pub fn for_editing(form: &Form, earlier: &Self, as_made: &Inventory) -> Self {
        let gives_power = pattern(
            r"(?i)admin|super|staff|role|permission|group|owner|delete|remove|clear|active|enabled|send|notify|\bpubli(sh|shed|c)\b",
        );
        let is_wanted = |field: &&Field| match field.kind.as_str() {
            "password" | "file" | "multiple" | "radio" => false,
            _ if is_the_apps_id(field) => false,
            "checkbox" | "select" | "picker" | "autocomplete" => {
                !field.is_in_row && !gives_power.is_match(&field.label)
            }
            _ => !field.is_in_row,
        };
        let entry = |field: &Field| {
            let known =
                earlier.entries.iter().find(|entry| entry.field.key() == field.key() && entry.field.kind == field.kind);
            let made = as_made.fields().find(|other| other.key() == field.key()).map(|other| other.value.clone());
            let new = Entry::new(field);
            let formats = known.map_or(new.formats.clone(), |known| known.formats.clone());
            Entry { formats, avoided: made.into_iter().chain(new.avoided.clone()).collect(), ..new }
        };
        Self { entries: form.fields.iter().filter(is_wanted).map(entry).collect(), is_edit: true }
    }

    /// With a value that ought to be refused in each field of a well-known format. Gives those fields' keys too.
    pub fn spoilt(&self) -> (Self, Vec<String>) {
        let (mut spoilt, mut keys) = (self.clone(), Vec::new());
        for entry in &mut spoilt.entries {
            if let Some(value) = entry.format().and_then(values::malformed) {
                entry.formats = vec![Format::Fixed(value, value)];
                keys.push(entry.field.key().to_owned());
            }
        }
        (spoilt, keys)
    }

    pub fn has_marker(&self) -> bool {
        let is_marked = |entry: &Entry| {
            entry.format().is_some_and(|format| values::value(format, &entry.field, false).contains("{{unique}}"))
        };
        self.entries.iter().any(|entry| entry.field.kind != "password" && is_marked(entry))
    }

    /// Fields that follow each other and need only a value go into one step.
    pub async fn fill(&mut self, visit: &mut Visit<'_>) -> VisitResult {
        let (is_edit, mut plain) = (self.is_edit, Vec::new());
        for entry in &mut self.entries {
            let field = &entry.field;
            let is_other =
                |option: &&trodden_page_model::inventory::Choice| !option.value.is_empty() && !is_ours(&option.label);
            let option = || {
                let options = || field.options.iter().enumerate().filter(|(_, option)| is_other(option));
                options()
                    .find(|(_, option)| !entry.avoided.contains(&option.value))
                    .or(options().find(|(_, option)| option.value != entry.avoided[0]))
            };
            let (value, given) = match (entry.formats.first(), field.kind.as_str()) {
                (Some(Format::Blank), _) => continue,
                (Some(format), _) => (values::value(format, field, is_edit), None),
                (None, "checkbox" | "radio") => ((entry.avoided[0] != "true").to_string(), None),
                (None, "select" | "multiple") if !entry.is_reference => match option() {
                    Some((_, option)) => (option.label.clone(), Some(option.value.clone())),
                    None => continue,
                },
                (None, "select" | "multiple" | "picker" | "autocomplete") => {
                    fill_plain(visit, std::mem::take(&mut plain)).await?;
                    entry.given = choose_by_place(visit, entry, option().map(|(index, _)| index), is_edit).await?;
                    continue;
                }
                _ => continue,
            };
            entry.given = given.or(Some(value.clone()));
            plain.push((field.target.clone(), value));
        }
        fill_plain(visit, plain).await
    }

    /// Changes what the app has refused, and adds what it misses. False if there is nothing left to try.
    pub fn correct(&mut self, page: &Inventory) -> bool {
        if !page.fields().any(Field::is_flagged) {
            return self.keep_only_essentials();
        }
        let mut has_changed = false;
        for field in page.fields().filter(|field| field.is_flagged()) {
            let Some(entry) = self.entries.iter_mut().find(|entry| entry.field.key() == field.key()) else {
                let is_first_of_group =
                    field.kind != "radio" || !self.entries.iter().any(|entry| entry.field.name == field.name);
                if field.kind != "file" && is_first_of_group {
                    self.entries.push(Entry::new(&Field { is_required: true, ..field.clone() }));
                    has_changed = true;
                }
                continue;
            };
            if entry.formats.is_empty() || entry.formats[0] == Format::Blank {
                continue;
            }
            entry.refused.push(entry.formats.remove(0));
            let better = values::correction(field.error.as_deref().unwrap_or_default(), &entry.refused);
            let gives_up = !entry.field.is_required && (better.is_none() || entry.refused.len() > 2);
            entry.formats.splice(..0, if gives_up { Some(Format::Blank) } else { better });
            entry.given = None;
            has_changed |= !entry.formats.is_empty();
        }
        has_changed
    }

    /// For an app that does not say which field it minds: what is required, and one text with the marker.
    fn keep_only_essentials(&mut self) -> bool {
        let (count, mut has_words) = (self.entries.len(), false);
        self.entries.retain(|entry| {
            let is_first_words =
                matches!(entry.format(), Some(Format::Words(_))) && !std::mem::replace(&mut has_words, true);
            entry.field.is_required || is_first_words
        });
        self.entries.len() < count
    }
}

/// With another value, the form would be about another record.
fn is_the_apps_id(field: &Field) -> bool {
    [&field.name, &field.label].iter().any(|name| ["id", "pk", "rowid", "uuid"].contains(&&*name.to_lowercase()))
}

fn is_ours(text: &str) -> bool {
    text.to_lowercase().contains(OURS)
}

async fn fill_plain(visit: &mut Visit<'_>, fields: Vec<(Target, String)>) -> VisitResult {
    let fields = Vec::from_iter(fields.into_iter().map(|(target, value)| Fill { target, value }));
    if fields.is_empty() { Ok(()) } else { visit.take(Action::FillForm(FillForm::of(fields))).await }
}

/// Takes an option by its place, since the records on offer may be others tomorrow. Gives the placeholder that holds it.
async fn choose_by_place(
    visit: &mut Visit<'_>,
    entry: &Entry,
    index: Option<usize>,
    is_edit: bool,
) -> VisitResult<Option<String>> {
    let field = &entry.field;
    let words = fs::slug(&field.label).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = format!("{}_{words}", if is_edit { "new" } else { "chosen" });
    if !field.options.is_empty() || field.kind == "select" {
        let Some(index) = index else { return Ok(None) };
        let nth = field.options[..index].iter().filter(|option| !is_ours(&option.label)).count();
        let option = Target::by_css("option").has_not_text(OURS).within(&field.target).nth(nth);
        visit.take(Action::Store(Store { attribute: Some("value".into()), ..Store::text(&option, &name) })).await?;
        visit.take(Action::select(&field.target, Choice::By(ChoiceBy::Value(placeholder(&name))))).await?;
    } else {
        let noted = visit.steps.len();
        visit.click(&field.target).await?;
        let page = visit.look().await?;
        let is_prompt =
            pattern(r"(?i)^\W*((none|clear|select|choose|create|no results|no options|loading|searching)\b.*)?$");
        let options = || {
            page.controls
                .iter()
                .filter(|it| it.role == "option" && !is_ours(&it.name))
                .enumerate()
                .filter(|(_, it)| !is_prompt.is_match(&it.name))
        };
        let other = options()
            .find(|(_, it)| !entry.avoided.contains(&it.name))
            .or(options().find(|(_, it)| it.name != entry.avoided[0]));
        let Some((nth, _)) = other else {
            visit.take(Action::press("Escape")).await?;
            visit.steps.truncate(noted);
            return Ok(None);
        };
        let option = Target::by_role("option", None).has_not_text(OURS).nth(nth);
        visit.take(Action::store_text(&option, &name)).await?;
        visit.click(&option).await?;
    }
    Ok(Some(placeholder(&name)))
}

/// Sends the form. Gives the page if the app has refused it.
pub async fn submit(visit: &mut Visit<'_>, form: &Inventory) -> VisitResult<Option<Inventory>> {
    match form.submit().and_then(|button| button.target.as_ref()) {
        Some(button) => click_past_popups(visit, button).await?,
        None => visit.take(Action::press("Enter")).await?,
    }
    let after = visit.look_beyond(form).await?;
    visit.require_own_writes()?;
    let is_complaint = |message: &String| {
        !form.messages.contains(message)
            && pattern(r"(?i)error|invalid|required|correct the|must|fail").is_match(message)
    };
    let has_form = after.fields().any(|field| form.fields().any(|old| old.key() == field.key()));
    let is_failure = visit.writes().iter().any(|write| matches!(write.status, WriteStatus::Answered(400..)));
    if visit.writes().iter().any(|write| write.status == WriteStatus::Remote) {
        return Err(remote_write(visit));
    } else if is_failure
        || (has_form && (after.fields().any(Field::is_flagged) || after.messages.iter().any(is_complaint)))
    {
        return Ok(Some(after));
    }
    await_write(visit, &after).await.map(|()| None)
}

/// A calendar that opened with the last field may lie over the button.
async fn click_past_popups(visit: &mut Visit<'_>, button: &Target) -> VisitResult {
    for remedy in [Action::press("Tab"), Action::press("Escape"), Action::Focus(button.clone())] {
        match visit.attempt(Action::click(button).into(), Some(brief())).await? {
            Ok(()) => return Ok(()),
            Err(StepError::Blocked(blocked)) if matches!(blocked.obstacle, Obstacle::Covered { .. }) => {
                visit.take(remedy).await?
            }
            Err(_) => break,
        }
    }
    visit.click(button).await
}

/// Notes what shows that the app has got a change, so that the next page is not opened before it has.
pub async fn await_write(visit: &mut Visit<'_>, page: &Inventory) -> VisitResult {
    let offers_undo = page.controls.iter().any(|control| control.name.eq_ignore_ascii_case("undo"));
    let is_pending = |visit: &Visit<'_>| visit.writes().iter().all(|write| write.status == WriteStatus::Sent);
    // Closing the offer often sends the change at once, which saves each run of the flow some seconds.
    if offers_undo && is_pending(visit) {
        visit.take(Action::wait_for(Expect::visible(Target::by_role("button", Some("Undo"))))).await?;
        visit.take(Action::press("Escape")).await?;
        tokio::time::sleep(Duration::from_secs(1)).await;
        if visit.writes().is_empty() {
            visit.steps.truncate(visit.steps.len() - 2);
        }
    }
    let began = Instant::now();
    while offers_undo && began.elapsed() < LONGEST_UNDO && is_pending(visit) {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let Some(write) = visit.writes().pop() else { return Ok(()) };
    match (write.status, Url::parse(&write.url)) {
        (WriteStatus::Remote, _) => Err(remote_write(visit)),
        (WriteStatus::Answered(status @ 400..), _) => {
            Err(VisitError::Step(format!("the app answers with status {status}")))
        }
        (WriteStatus::Answered(_), Ok(url)) if !write.is_navigation => {
            let step = Step::from(Expect::request(&write.method, route::glob(&visit.as_written(url.path()))));
            visit.take(if offers_undo { step.with_timeout(Duration::from_secs(15)) } else { step }).await
        }
        _ => Ok(()),
    }
}

/// What the app has against a form, in its own words.
pub fn complaints(page: &Inventory) -> String {
    let of_fields = page
        .fields()
        .filter(|field| field.is_flagged())
        .map(|field| format!("{}: {}", field.label, field.error.as_deref().unwrap_or("refused")));
    let all: Vec<_> = of_fields.chain(page.messages.iter().cloned()).take(3).collect();
    if all.is_empty() {
        "the app refuses the form, and does not say why".into()
    } else {
        format!("the app refuses the form ({})", all.join("; "))
    }
}

fn remote_write(visit: &Visit<'_>) -> VisitError {
    VisitError::Step(format!("it would write to another machine; if that is safe, {}", visit.site.hints.allow_writes))
}
