//! What goes into each field of a form, and what is changed when the app refuses that.

use trodden_flow::{
    Action, ElementCheck, ElementState, Expect, Fill, FillForm, List, Step, Target, TextTest, Type, Upload,
};
use trodden_page_model::inventory::{Control, Field, Inventory};
use trodden_project::ShieldConfig;
use trodden_traffic::route::is_id_field;
use trodden_traffic::text::{is_free_text, mentions};
use trodden_traffic::words::{ACCESS, DELETE, OUTWARD, STATE};

use super::choosing::choose;
use super::values::{self, Format, Wording};
use crate::samples;
use crate::visit::{Visit, VisitResult, marker_at, passed};

/// In a longer form, the rest are settings that few people touch.
const MOST_OPTIONAL_FIELDS: usize = 12;

#[derive(Clone, Debug)]
pub struct Entry {
    pub field: Field,
    /// The first is used. Empty for a field that is chosen from or ticked.
    formats: Vec<Format>,
    refused: Vec<Format>,
    /// What the field was given, as a flow writes it.
    pub given: Option<String>,
    /// For an option that is the same in every run: what it says.
    pub shown: Option<String>,
}

#[derive(Clone)]
pub struct Filling {
    pub entries: Vec<Entry>,
    /// How many records the form's is inside of.
    depth: usize,
    is_edit: bool,
    hints: ShieldConfig,
    /// What a field gets that asks for the record's password before it lets it be changed.
    password: Option<String>,
    /// How often it has been changed with no complaint to go by.
    guesses: usize,
    /// A tab of the form that has fields which the app insists on.
    pub tab: Option<Control>,
    /// Choosing the file is not enough to store it.
    pub is_staged: bool,
}

pub fn takes_text(field: &Field) -> bool {
    matches!(field.kind.as_str(), "text" | "textarea" | "editor" | "email" | "url")
}

pub fn is_chosen(field: &Field) -> bool {
    matches!(field.kind.as_str(), "select" | "multiple" | "picker" | "autocomplete")
}

fn is_toggle(field: &Field) -> bool {
    matches!(field.kind.as_str(), "checkbox" | "radio")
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

impl Entry {
    fn new(field: &Field, hints: &ShieldConfig) -> Self {
        let is_meant = |name: &String| name.eq_ignore_ascii_case(&field.label) || *name == field.name;
        let formats = match hints.values.iter().find(|(name, _)| is_meant(name)) {
            Some((_, value)) => vec![Format::Given(value.clone())],
            None if is_chosen(field) || is_toggle(field) => Vec::new(),
            None => values::formats(field),
        };
        Self { field: field.clone(), formats, refused: Vec::new(), given: None, shown: None }
    }

    pub fn format(&self) -> Option<&Format> {
        self.formats.first()
    }

    fn is_hinted(&self) -> bool {
        matches!(self.format(), Some(Format::Given(_)))
    }

    fn takes_words(&self) -> bool {
        matches!(
            self.format(),
            Some(Format::Words(12..) | Format::Sentence | Format::LongWords | Format::Slug | Format::Host)
        )
    }
}

impl Filling {
    /// Every blank text field, and the choices that have to be made.
    pub fn for_creating(fields: &[Field], depth: usize, hints: &ShieldConfig) -> Self {
        let mut filling = Self {
            entries: Vec::new(),
            depth,
            is_edit: false,
            hints: hints.clone(),
            password: None,
            guesses: 0,
            tab: None,
            is_staged: false,
        };
        filling.add_blank(fields);
        filling
    }

    /// Also for the fields that come up on a form's later pages.
    pub fn add_blank(&mut self, fields: &[Field]) {
        let has_text = fields.iter().chain(self.entries.iter().map(|it| &it.field)).any(takes_text);
        let is_wanted = |entry: &Entry| match (&entry.field, entry.field.kind.as_str()) {
            _ if entry.is_hinted() => true,
            (field, _)
                if (field.is_in_row && has_text && !field.is_required && fields.iter().any(|it| !it.is_in_row))
                    || is_the_apps_id(field) =>
            {
                false
            }
            (field, _) if is_chosen(field) => field.is_required && field.value.is_empty(),
            (field, "checkbox") => field.is_required && field.value == "false",
            (_, "radio") => false,
            (field, "file") => !entry.formats.is_empty() && (field.is_required || !has_text),
            (field, _) => field.value.is_empty(),
        };
        let new =
            fields.iter().filter(|field| self.entry_for(field).is_none()).map(|field| Entry::new(field, &self.hints));
        for entry in Vec::from_iter(new.filter(is_wanted)) {
            let is_second_file = entry.field.kind == "file" && self.entries.iter().any(|it| it.field.kind == "file");
            if (entry.field.is_required || entry.is_hinted() || self.entries.len() < MOST_OPTIONAL_FIELDS)
                && !is_second_file
            {
                self.entries.push(entry);
            }
        }
    }

    /// Every text, and the choices that give the record no powers. `earlier` knows the formats that the app takes. A value
    /// among `fixed` is how the record is found or deleted, and stays.
    pub fn for_editing(fields: &[Field], earlier: &Self, fixed: &str) -> Self {
        let marker = marker_at(earlier.depth);
        let is_delicate = |field: &Field| [ACCESS, DELETE, OUTWARD, STATE].iter().any(|list| list.are_in(&field.label));
        let is_wanted = |field: &&Field| match field.kind.as_str() {
            "password" => field.is_required,
            "file" | "multiple" | "radio" | "checkbox" | "picker" | "autocomplete" => false,
            _ if field.value.contains(&marker) => !fixed.contains(&field.value),
            _ if is_the_apps_id(field) || field.is_in_row => false,
            "select" => fields.len() <= MOST_OPTIONAL_FIELDS && !is_delicate(field) && field.options.len() > 2,
            _ => true,
        };
        let entry = |field: &Field| {
            let known = earlier
                .entry_for(field)
                .filter(|it| it.field.kind == field.kind && it.format() != Some(&Format::Blank));
            let new = Entry::new(field, &earlier.hints);
            Entry { formats: known.map_or(new.formats.clone(), |known| known.formats.clone()), ..new }
        };
        let entries = fields.iter().filter(is_wanted).take(MOST_OPTIONAL_FIELDS).map(entry).collect();
        Self { entries, is_edit: true, password: Some(earlier.password()), guesses: 0, tab: None, ..earlier.clone() }
    }

    /// What a flow of the user's types on `page`. Gives its steps too, with the marker in its first text.
    pub fn from_example(steps: &[Step], page: &Inventory, hints: &ShieldConfig) -> (Self, Vec<Step>) {
        let (mut filling, marker) = (Self::for_creating(&[], 0, hints), marker_at(0));
        let mut is_marked = steps.iter().any(|it| it.action.to_string().contains(&marker));
        let mut note = |target: &Target, value: &mut String| {
            if is_free_text(value) && !value.contains('@') && !std::mem::replace(&mut is_marked, true) {
                *value = format!("{}-{marker}", values::OURS);
            }
            let said =
                [&target.label, &target.name, &target.placeholder].into_iter().flatten().find_map(|it| it.as_plain());
            let field =
                page.fields().find(|it| it.target == *target || said.is_some_and(|said| it.label.starts_with(said)));
            let format = if value.contains(&marker) && !value.contains('@') {
                Format::Words(usize::MAX)
            } else {
                Format::Given(value.clone())
            };
            let entry = |field| Entry { formats: vec![format], given: Some(value.clone()), ..Entry::new(field, hints) };
            filling.entries.extend(field.filter(|it| !is_chosen(it) && !is_toggle(it)).map(entry));
        };
        let mut steps = steps.to_vec();
        for step in &mut steps {
            match &mut step.action {
                Action::Fill(Fill { target, value }) | Action::Type(Type { target, value, .. }) => note(target, value),
                Action::FillForm(form) => {
                    let mut fields = form.fields();
                    fields.iter_mut().for_each(|it| note(&it.target, &mut it.value));
                    *form = FillForm::of(fields);
                }
                _ => {}
            }
        }
        (filling, steps)
    }

    /// The record's own, or else that of whoever is signed in.
    pub fn password(&self) -> String {
        let own = self.entries.iter().find(|it| it.field.kind == "password").and_then(|it| it.given.clone());
        own.unwrap_or("{{password}}".into())
    }

    fn entry_for(&self, field: &Field) -> Option<&Entry> {
        self.entries.iter().find(|entry| {
            entry.field.key() == field.key() && !field.key().is_empty() || entry.field.target == field.target
        })
    }

    /// With a value that ought to be refused in each field of a well-known format. Gives those fields' keys too.
    pub fn spoilt(&self) -> (Self, Vec<String>) {
        let (mut spoilt, mut keys, name) = (self.clone(), Vec::new(), self.name_at());
        for (_, entry) in spoilt.entries.iter_mut().enumerate().filter(|(at, _)| Some(*at) != name) {
            if let Some(value) = entry.format().and_then(values::malformed) {
                entry.formats = vec![Format::Fixed(value, value)];
                keys.push(entry.field.key().to_owned());
            }
        }
        (spoilt, keys)
    }

    /// The entry that the record is called by.
    fn name_at(&self) -> Option<usize> {
        let is_marked = |it: &Entry| matches!(it.format(), Some(Format::Email | Format::Url | Format::File(_)));
        self.entries.iter().position(Entry::takes_words).or(self.entries.iter().position(is_marked))
    }

    /// What the record is called, as a flow writes it.
    pub fn name(&self) -> Option<&str> {
        self.entries[self.name_at()?].given.as_deref()
    }

    pub fn is_edit(&self) -> bool {
        self.is_edit
    }

    pub fn has_marker(&self) -> bool {
        self.name_at().is_some()
    }

    /// A choice that has to be made, and for which the app offers nothing.
    pub fn lacking_choice(&self) -> Option<&Field> {
        self.entries.iter().find(|it| is_chosen(&it.field) && it.given.is_none()).map(|it| &it.field)
    }

    /// Fills in the entries from that place on. Fields that follow each other and need only a value go into one step.
    pub async fn fill(&mut self, visit: &mut Visit<'_>, from: usize) -> VisitResult {
        let (name, mut plain) = (self.name_at(), Vec::new());
        for (at, entry) in self.entries.iter_mut().enumerate().skip(from) {
            let wording = Wording { marker: marker_at(self.depth), is_name: Some(at) == name, is_edit: self.is_edit };
            let field = &entry.field;
            let value = match entry.formats.first() {
                Some(Format::Blank) => continue,
                Some(Format::Password) if self.is_edit => self.password.clone().unwrap_or_default(),
                Some(format) => values::value(format, field, &wording),
                None if is_toggle(field) => "true".to_owned(),
                None if is_chosen(field) => {
                    fill_plain(visit, std::mem::take(&mut plain)).await?;
                    (entry.given, entry.shown) =
                        passed(choose(visit, field, self.depth, self.is_edit).await)?.unwrap_or_default();
                    continue;
                }
                None => continue,
            };
            entry.given = Some(value.clone());
            if let Some(Format::File(ending)) = entry.formats.first() {
                fill_plain(visit, std::mem::take(&mut plain)).await?;
                let (target, files) = (field.target.clone(), List(vec![samples::name(ending)]));
                let (send_as, append) = (Some(value), Some(wording.marker));
                visit.take(Action::Upload(Upload { target, files, send_as, append, chooser: false })).await?;
            } else {
                plain.push((field.target.clone(), value));
            }
        }
        fill_plain(visit, plain).await
    }

    /// For a file that no page shows afterwards: with the buttons that follow it if there are any, or else of another type.
    pub fn vary_file(&mut self, has_buttons: bool) -> bool {
        let Some(entry) = self.entries.iter_mut().find(|it| it.field.kind == "file") else { return false };
        if has_buttons && !std::mem::replace(&mut self.is_staged, true) {
            return true;
        }
        entry.formats.drain(..entry.formats.len().min(1));
        !entry.formats.is_empty()
    }

    /// For a field that has not taken its value. False if it is one that the form needs.
    pub fn leave_out_optional(&mut self) -> bool {
        let (count, name) = (self.entries.len(), self.name_at());
        let mut places = 0..;
        self.entries.retain(|entry| {
            places.next() == name
                || entry.field.is_required
                || entry.is_hinted()
                || entry.field.kind == "password"
                || !entry.refused.is_empty()
        });
        self.entries.len() < count
    }

    /// Changes what the app has refused, and adds what it misses. `fields` are the form's. False if there is nothing left
    /// to try.
    pub fn correct(&mut self, page: &Inventory, fields: &[Field]) -> bool {
        let is_of_form = |field: &&Field| {
            fields.iter().any(|it| it.key() == field.key())
                || self.entry_for(field).is_some()
                || field.is_marked_invalid
                || self.tab.is_some()
        };
        let flagged = page.fields().filter(|field| field.is_flagged()).filter(is_of_form).cloned();
        let mut flagged = Vec::from_iter(flagged);
        if flagged.is_empty() {
            flagged = self.named_in(&page.messages, fields);
        }
        let mut has_changed = false;
        for field in &flagged {
            let is_name = self.name_at().is_some_and(|at| self.entries[at].field.key() == field.key());
            let Some(entry) = self.entries.iter_mut().find(|entry| entry.field.key() == field.key()) else {
                if field.kind != "radio" || !self.entries.iter().any(|entry| entry.field.name == field.name) {
                    self.entries.push(Entry::new(&Field { is_required: true, ..field.clone() }, &self.hints));
                    has_changed = true;
                }
                continue;
            };
            if entry.formats.is_empty() || entry.formats[0] == Format::Blank || entry.is_hinted() {
                continue;
            }
            entry.refused.push(entry.formats.remove(0));
            let better = values::correction(field.error.as_deref().unwrap_or_default(), &entry.refused);
            let is_needed = entry.field.is_required || is_name;
            let gives_up = !is_needed && (better.is_none() || entry.refused.len() > 2);
            entry.formats.splice(..0, if gives_up { Some(Format::Blank) } else { better });
            entry.given = None;
            has_changed |= !entry.formats.is_empty();
        }
        has_changed || self.guess(fields)
    }

    /// The fields that a complaint about the whole form names, or whose value it quotes.
    fn named_in(&self, complaints: &[String], fields: &[Field]) -> Vec<Field> {
        let about = |complaint: &String| {
            let quoted = self
                .entries
                .iter()
                .filter(|it| it.given.as_ref().is_some_and(|it| it.contains("{{") && complaint.contains(it)));
            let quoted = quoted.max_by_key(|it| it.given.as_ref().map(String::len)).map(|it| &it.field);
            let labelled =
                fields.iter().filter(|it| !it.label.is_empty() && complaint.starts_with(&format!("{} ", it.label)));
            let mentioned = fields.iter().filter(|it| it.label.len() > 3 && mentions(complaint, &it.label));
            let field =
                labelled.max_by_key(|it| it.label.len()).or(quoted).or(mentioned.max_by_key(|it| it.label.len()))?;
            Some(Field { error: Some(complaint.clone()), ..field.clone() })
        };
        let mut named = Vec::from_iter(complaints.iter().filter_map(about));
        named.dedup_by(|a, b| a.key() == b.key());
        named
    }

    /// For an app that does not say which field it minds: first every choice and file too, then only the essentials, then
    /// a name of just letters and digits.
    pub fn guess(&mut self, fields: &[Field]) -> bool {
        while self.guesses < 3 {
            self.guesses += 1;
            let has_changed = match self.guesses {
                1 if !self.is_edit => {
                    let is_open =
                        |it: &&Field| (is_chosen(it) || it.kind == "file") && it.value.is_empty() && !it.is_in_row;
                    let open = fields.iter().filter(is_open).filter(|it| self.entry_for(it).is_none()).take(3);
                    let added = Vec::from_iter(open.map(|field| Entry::new(field, &self.hints)));
                    self.entries.extend(added.iter().cloned());
                    !added.is_empty()
                }
                2 => self.leave_out_optional(),
                3 => self.name_at().is_some_and(|at| {
                    let formats = &mut self.entries[at].formats;
                    let is_worded = matches!(formats[0], Format::Words(_));
                    formats.splice(..0, is_worded.then_some(Format::Slug));
                    is_worded
                }),
                _ => false,
            };
            if has_changed {
                return true;
            }
        }
        false
    }
}

/// With another value, the form would be about another record, or tie the new one to an old one.
fn is_the_apps_id(field: &Field) -> bool {
    let is_id = |name: &&String| {
        is_id_field(name) && !name.to_lowercase().ends_with("key") && !name.to_lowercase().contains("slug")
    };
    !field.is_required && !is_chosen(field) && [&field.name, &field.label].iter().any(is_id)
}

async fn fill_plain(visit: &mut Visit<'_>, fields: Vec<(Target, String)>) -> VisitResult {
    let fields = Vec::from_iter(fields.into_iter().map(|(target, value)| Fill { target, value }));
    if fields.is_empty() {
        return Ok(());
    }
    let step = Action::FillForm(FillForm::of(fields)).into();
    visit.attempt(step, Some(crate::visit::brief())).await?.map_err(|error| visit.miss(error))
}
