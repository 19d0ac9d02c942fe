//! The assertions that would notice a lost write, and their Playwright code.

use std::path::Path;

use serde_json::{Value, json};
use trodden_common::pattern;
use trodden_convert::write_string;
use trodden_page_model::{FieldState, PageSnapshot};
use trodden_proof::StepTrace;
use trodden_runner::subject::varies;
use trodden_traffic::Entry;
use trodden_traffic::text::carries;

use super::made_up::{MadeUp, UNIQUE};
use super::source::{Edit, statement_at};
use super::steps::Origin;
use crate::outcome::CodePlace;

const MOST_CANDIDATES: usize = 5;
const MOST_STAYING: usize = 12;
const LENGTH_OF_A_LINE: std::ops::RangeInclusive<usize> = 4..=80;

#[derive(Clone, PartialEq)]
pub enum Wording {
    /// What that step has typed.
    Typed(usize),
    /// The made-up text by which that step has found its element.
    Sought(usize),
    Fixed(String),
}

#[derive(Clone, PartialEq)]
pub enum Assertion {
    Shows(Wording),
    /// A text that the page had before the write too.
    StillShows(Wording),
    Lacks(Wording),
    /// About the field of that name.
    Holds(String, Wording),
    IsChecked(String, bool),
}

pub struct Candidate {
    pub assertion: Assertion,
    /// The page to open anew, if it is not the one at hand.
    pub path: Option<String>,
}

/// Those that a good run has borne out after one action, the best first.
pub struct Candidates {
    pub list: Vec<Candidate>,
    /// The step that they would follow, and the one that they would come before.
    pub last: Vec<CodePlace>,
    pub next: Vec<CodePlace>,
    /// Reloading the page would send its form again.
    pub is_by_post: bool,
}

/// Code for one place in one file.
pub struct Addition {
    pub file: std::path::PathBuf,
    /// A digest of its text.
    pub based_on: String,
    pub after_line: usize,
    pub lines: Vec<String>,
    pub edits: Vec<Edit>,
}

/// `entered` went with the write, of the action at `step`, the last of the test's `steps` to act.
pub fn suggested(
    (before, after, anew): (&PageSnapshot, &PageSnapshot, &PageSnapshot),
    entered: &[Entry],
    (steps, step): (&[StepTrace], usize),
) -> Vec<Assertion> {
    let typed = Vec::from_iter(steps.iter().flat_map(|it| &it.entries));
    let shows = |page: &PageSnapshot, text: &str| page.lines.iter().any(|line| carries(line, text));
    let is_named =
        |it: &&FieldState| !it.name.is_empty() && anew.fields.iter().filter(|other| other.name == it.name).count() == 1;
    let mut found = Vec::new();
    let mut entered = Vec::from_iter(entered.iter().filter(|it| it.is_marker() && it.before != it.value));
    entered.sort_by_key(|it| !carries(&it.value, UNIQUE));
    for entry in &entered {
        found.extend(shows(anew, &entry.value).then_some(Assertion::Shows(Wording::Typed(entry.step))));
        let field = anew.fields.iter().filter(is_named).find(|it| it.value == entry.value);
        found.extend(field.map(|it| Assertion::Holds(it.name.clone(), Wording::Typed(entry.step))));
    }
    let markers = typed.iter().rev().filter(|it| it.is_marker()).map(|it| Wording::Typed(it.step));
    // The row may have been found one step before, for a question that this one answers.
    let names = markers.chain((0..=step).rev().take(3).map(Wording::Sought));
    let has_gone = |it: &Wording| it.text_in(steps).is_some_and(|text| shows(before, &text) && !shows(anew, &text));
    found.extend(names.filter(|it| entered.is_empty() && has_gone(it)).take(2).map(Assertion::Lacks));

    let is_set = |new: &&FieldState| {
        before.fields.iter().any(|old| old.name == new.name && old.value != new.value)
            || typed.last().is_some_and(|it| it.value == new.value && it.before != it.value)
    };
    let toggled = anew.fields.iter().filter(is_named).filter(|it| it.is_toggle).find(is_set);
    found.extend(toggled.map(|it| Assertion::IsChecked(it.name.clone(), it.value == "true")));
    if before.url == after.url {
        let came = anew.lines.iter().filter(is_lasting).find(|it| !shows(before, it) && after.lines.contains(it));
        found.extend(came.map(|it| Assertion::Shows(Wording::Fixed(it.clone()))));
        let went = before.lines.iter().filter(is_lasting).find(|it| !shows(after, it) && !shows(anew, it));
        found.extend(went.map(|it| Assertion::Lacks(Wording::Fixed(it.clone()))));
    }
    found.truncate(MOST_CANDIDATES);
    found
}

/// A record that is not at its new address takes its whole content with it, while that address is still on the page.
pub fn staying((before, after, anew): (&PageSnapshot, &PageSnapshot, &PageSnapshot)) -> Vec<Assertion> {
    let stays = |line: &&String| before.url != after.url && before.lines.contains(line) && after.lines.contains(line);
    let mut lines = Vec::from_iter(anew.lines.iter().filter(is_lasting).filter(stays));
    lines.sort_by_key(|it| usize::MAX - it.len());
    lines.into_iter().take(MOST_STAYING).map(|it| Assertion::StillShows(Wording::Fixed(it.clone()))).collect()
}

fn is_lasting(line: &&String) -> bool {
    LENGTH_OF_A_LINE.contains(&line.chars().count()) && !varies(line, UNIQUE) && !line.contains('\t')
}

impl Wording {
    /// In the run that has these steps, with its stand-ins.
    fn text_in(&self, steps: &[StepTrace]) -> Option<String> {
        match self {
            Self::Typed(at) => Some(steps.get(*at)?.entries.first()?.value.clone()),
            Self::Sought(at) => {
                let in_quotes = pattern(r#""([^"\\]*)""#);
                let mut quoted = in_quotes.captures_iter(&steps.get(*at)?.filled).map(|it| it[1].to_owned());
                quoted.find(|text| carries(text, UNIQUE))
            }
            Self::Fixed(text) => Some(text.clone()),
        }
    }
}

impl Assertion {
    fn wording(&self) -> Option<&Wording> {
        match self {
            Self::Shows(wording) | Self::StillShows(wording) | Self::Lacks(wording) | Self::Holds(_, wording) => {
                Some(wording)
            }
            Self::IsChecked(..) => None,
        }
    }

    pub fn typed_at(&self) -> Option<usize> {
        if let Some(Wording::Typed(at)) = self.wording() { Some(*at) } else { None }
    }

    /// For `holds` in `node/looking`, with the values of the run that has these steps.
    pub fn question(&self, steps: &[StepTrace], made_up: &MadeUp) -> Option<Value> {
        let text = made_up.reveal(&self.wording().map_or(Some(String::new()), |it| it.text_in(steps))?);
        Some(match self {
            Self::Shows(_) | Self::StillShows(_) => json!({ "text": text }),
            Self::Lacks(_) => json!({ "text": text, "is_absent": true }),
            Self::Holds(field, _) => json!({ "field": field, "value": text }),
            Self::IsChecked(field, is_checked) => json!({ "field": field, "is_checked": is_checked }),
        })
    }

    /// `text` is the code for its wording.
    fn code(&self, page: &str, text: &str) -> Vec<String> {
        let field = |name: &str| format!("{page}.locator({})", write_string(&format!("[name={}]", Value::from(name))));
        match self {
            Self::Shows(_) | Self::StillShows(_) => {
                vec![format!("await expect({page}.getByText({text}).first()).toBeVisible();")]
            }
            // An absence also holds on a page that has not drawn its list yet.
            Self::Lacks(_) => vec![
                format!("await {page}.waitForLoadState('networkidle');"),
                format!("await expect({page}.getByText({text})).toHaveCount(0);"),
            ],
            Self::Holds(name, _) => vec![format!("await expect({}).toHaveValue({text});", field(name))],
            Self::IsChecked(name, true) => vec![format!("await expect({}).toBeChecked();", field(name))],
            Self::IsChecked(name, false) => vec![format!("await expect({}).not.toBeChecked();", field(name))],
        }
    }
}

impl Candidates {
    /// The code of the candidate at that place, for the action at `step`. Absent if the source has no name for its page or
    /// its value. `read` gives a file's text.
    pub fn addition(
        &self,
        (at, step): (usize, usize),
        (steps, origins): (&[StepTrace], &[Origin]),
        read: &dyn Fn(&Path) -> Option<String>,
    ) -> Option<Addition> {
        let Candidate { assertion, path } = &self.list[at];
        let is_same = |a: &CodePlace, b: &CodePlace| a.file == b.file && a.line == b.line;
        // The outermost function in which the test's next action is another statement's.
        let outer = self.last.iter().rev().zip(self.next.iter().rev()).take_while(|(a, b)| is_same(a, b)).count();
        let place = self.last.iter().rev().nth(outer)?;
        let source = read(&place.file)?;
        let statement_of = |places: &[CodePlace]| {
            let is_beside = places.iter().rev().zip(self.last.iter().rev()).take(outer).all(|(a, b)| is_same(a, b));
            let own = places.iter().rev().nth(outer).filter(|it| is_beside && it.file == place.file)?;
            Some((statement_at(&source, own)?, places.len() == outer + 1))
        };
        let (after, _) = statement_of(&self.last)?;
        let text = match assertion.wording() {
            Some(wording @ Wording::Sought(at)) => {
                let (seeking, _) = statement_of(&origins[*at].places).filter(|(it, _)| it.is_in_scope_of(&after))?;
                seeking.name_for(&wording.text_in(steps)?, false, false).or_else(|| seeking.only_variable())?
            }
            Some(wording @ Wording::Typed(at)) => {
                let (value, places) = (&wording.text_in(steps)?, &origins[*at].places);
                let is_written =
                    |it: &CodePlace| read(&it.file).is_some_and(|text| text.contains(&write_string(value)[1..]));
                let named = statement_of(places).and_then(|(typing, is_direct)| {
                    let helper = places.first().and_then(|it| Some((read(&it.file)?, it)));
                    let is_returned =
                        helper.is_some_and(|(text, it)| statement_at(&text, it).is_some_and(|it| it.is_value_returned));
                    typing.name_for(value, is_direct, is_returned).filter(|_| typing.is_in_scope_of(&after))
                });
                // What is not in the source may come from a secret.
                named.or_else(|| places.iter().any(is_written).then(|| write_string(value)))?
            }
            Some(Wording::Fixed(text)) => write_string(text),
            None => String::new(),
        };
        let is_only_page = origins.iter().all(|it| it.page == 0 || it.page == origins[step].page);
        let direct = statement_of(&origins[step].places).filter(|(_, is_direct)| *is_direct);
        let own = direct.and_then(|(acting, _)| acting.page.clone().filter(|_| acting.is_in_scope_of(&after)));
        let (page, mut edits) =
            own.map(|it| (it, Vec::new())).or_else(|| after.usual_page().filter(|_| is_only_page))?;
        let lines = self.lines(assertion, (&page, &text), path.as_deref());
        edits.extend(after.import_of_expect()?);
        edits.push(after.followed_by(&lines));
        Some(Addition {
            file: place.file.clone(),
            based_on: trodden_flow::digest(&source),
            after_line: after.last_line(),
            lines,
            edits,
        })
    }

    /// In the middle of a test it takes a second tab, since the steps that follow need their page as it is.
    fn lines(&self, assertion: &Assertion, (page, text): (&str, &str), path: Option<&str>) -> Vec<String> {
        let address =
            path.map_or(format!("{page}.url()"), |path| format!("new URL({}, {page}.url()).href", write_string(path)));
        if self.next.is_empty() {
            let opening = match path.is_none() && !self.is_by_post {
                true => format!("await {page}.reload();"),
                false => format!("await {page}.goto({address});"),
            };
            return [vec![opening], assertion.code(page, text)].concat();
        }
        let opening =
            [format!("const anew = await {page}.context().newPage();"), format!("await anew.goto({address});")];
        let block = opening.into_iter().chain(assertion.code("anew", text)).chain(["await anew.close();".to_owned()]);
        ["{".to_owned()].into_iter().chain(block.map(|line| format!("  {line}"))).chain(["}".to_owned()]).collect()
    }
}
