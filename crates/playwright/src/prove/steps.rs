//! Writing a test's steps down as the proof reads them. A step is known in another run by its lines in the source.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use trodden_proof::{Check, Kind, StepTrace};

use crate::outcome::CodePlace;
use crate::workers::{Call, Ending, ReadSource, StepStart};

/// The step that stands for all that the hooks do. The proof leaves such a step's messages alone.
pub const IN_HOOKS: usize = 1;

/// Where a step of the trace comes from.
#[derive(Clone, Default)]
pub struct Origin {
    pub key: String,
    /// The innermost first.
    pub places: Vec<CodePlace>,
    pub page: u32,
}

struct Begun {
    start: StepStart,
    key: String,
    is_in_body: bool,
    began: Instant,
    /// Its place in the trace, if it has turned out to be an action or a check.
    index: Option<usize>,
    has_ended: bool,
    /// It had not ended when the test's body did.
    was_cut_off: bool,
    error: Option<String>,
}

pub struct Steps {
    root: PathBuf,
    begun: IndexMap<String, Begun>,
    counts: HashMap<String, usize>,
    /// For a run with a fault: the places of the good run's steps, by their keys.
    order: Option<HashMap<String, usize>>,
    pub is_in_body: bool,
    pub last_read: ReadSource,
    pub list: Vec<StepTrace>,
    pub origins: Vec<Origin>,
    /// By key.
    pub durations: HashMap<String, Duration>,
}

impl Steps {
    pub fn new(root: PathBuf, good: Option<&[Origin]>) -> Self {
        let list = [Kind::Opens(false), Kind::Calls].map(|kind| StepTrace { kind, ..StepTrace::default() });
        Self {
            root,
            begun: IndexMap::new(),
            counts: HashMap::new(),
            order: good.map(|origins| origins.iter().map(|it| it.key.clone()).zip(0..).collect()),
            is_in_body: false,
            last_read: ReadSource::default(),
            origins: vec![Origin::default(); list.len()],
            list: list.into(),
            durations: HashMap::new(),
        }
    }

    pub fn begin(&mut self, start: StepStart) {
        let lines = String::from_iter(start.places.iter().map(|it| format!("{}:{} ", it.file.display(), it.line)));
        let count = self.counts.entry(format!("{lines}{}", start.is_assertion)).or_default();
        *count += 1;
        let key = format!("{lines}{} {count}", start.is_assertion);
        if start.is_wait_for_event() {
            self.last_read = ReadSource::Reply;
        }
        let (is_in_body, began) = (self.is_in_body, Instant::now());
        let begun =
            Begun { start, key, is_in_body, began, index: None, has_ended: false, was_cut_off: false, error: None };
        self.begun.insert(begun.start.id.clone(), begun);
    }

    pub fn key_of(&self, id: Option<&str>) -> Option<String> {
        Some(self.begun.get(id?)?.key.clone())
    }

    pub fn places_of(&self, id: Option<&str>) -> Vec<CodePlace> {
        id.and_then(|id| self.begun.get(id)).map(|it| it.start.places.clone()).unwrap_or_default()
    }

    /// Gives its place in the trace. An action of a hook's has none, and nor has one that the good run did not take.
    pub fn add_action(&mut self, call: &Call, kind: Kind, filled: String) -> Option<usize> {
        self.last_read = ReadSource::default();
        self.add(call.step.as_deref()?, StepTrace { kind, filled, ..StepTrace::default() }, call.page)
    }

    /// Absent unless the call is a whole assertion, or a wait that serves as one.
    pub fn add_check(&mut self, call: &Call, filled: String) -> Option<usize> {
        let is_expect = call.method.starts_with("expect");
        // An assertion that is not awaited at once may send its call after a later step has begun.
        let is_its = |it: &&Begun| match is_expect {
            true => it.start.is_assertion && !it.has_ended && it.index.is_none(),
            false => Some(&it.start.id) == call.step.as_ref() && it.start.is_wait(),
        };
        let id = self.begun.values().rfind(is_its).filter(|it| !it.start.is_nested).map(|it| it.start.id.clone());
        self.last_read = if id.is_some() { ReadSource::default() } else { ReadSource::Page };
        let check = Some(Check { is_of_page: true, ..Check::default() });
        self.add(&id?, StepTrace { check, filled, ..StepTrace::default() }, call.page)
    }

    fn add(&mut self, id: &str, step: StepTrace, page: u32) -> Option<usize> {
        let begun = self.begun.get_mut(id).filter(|it| it.is_in_body && self.is_in_body)?;
        if begun.index.is_none() {
            let index = self.order.as_ref().map_or(Some(self.list.len()), |order| order.get(&begun.key).copied())?;
            let (length, messages_by_end) = (self.list.len().max(index + 1), self.list.last()?.messages_by_end);
            self.list.resize(length, StepTrace { messages_by_end, ..StepTrace::default() });
            self.origins.resize(length, Origin::default());
            let place = describe(&begun.start.places, &self.root);
            self.list[index] = StepTrace { place, messages_by_end, ..step };
            self.origins[index] = Origin { key: begun.key.clone(), places: begun.start.places.clone(), page };
            begun.index = Some(index);
        }
        begun.index
    }

    /// `sent` messages have gone by so far.
    pub fn end(&mut self, id: &str, error: Option<String>, sent: usize) {
        let Some(begun) = self.begun.get(id) else { return };
        let check = match self.last_read {
            _ if begun.start.is_nested => None,
            _ if begun.start.is_wait() => Some(Check { is_of_page: true, ..Check::default() }),
            // A lost write's reply is only a copy, and what the test's own write is answered with is its tidying.
            ReadSource::Reply => None,
            source => {
                let is_of_page = source == ReadSource::Page;
                begun.start.is_assertion.then(|| Check { is_of_page, is_of_data: !is_of_page, ..Check::default() })
            }
        };
        let index = begun.index.or_else(|| self.add(id, StepTrace { check: Some(check?), ..StepTrace::default() }, 0));
        let begun = &mut self.begun[id];
        (begun.has_ended, begun.error) = (true, error);
        self.durations.insert(begun.key.clone(), begun.began.elapsed());
        if let Some(step) = index.filter(|_| self.is_in_body).map(|at| &mut self.list[at]) {
            (step.duration, step.messages_by_end) = (begun.began.elapsed(), sent);
        }
    }

    /// The steps of the body that are waiting for something, each with its key and its beginning.
    pub fn waiting(&self) -> impl Iterator<Item = (&str, Instant)> {
        let is_waiting = |it: &&Begun| it.is_in_body && !it.has_ended && !it.start.is_nested && !it.start.is_pause();
        self.begun.values().filter(is_waiting).map(|it| (&*it.key, it.began))
    }

    pub fn end_body(&mut self, sent: usize) {
        let open = self.begun.values().filter(|it| it.is_in_body && !it.has_ended);
        for id in Vec::from_iter(open.map(|it| it.start.id.clone())) {
            self.end(&id, None, sent);
            self.begun[&id].was_cut_off = true;
        }
        self.is_in_body = false;
    }

    /// Marks the steps that have failed the test, unlike those whose errors it has caught. True if one has ended it.
    pub fn blame(&mut self, ending: &Ending, sent: usize) -> bool {
        let head = |message: &str| String::from_iter(message.trim_start_matches("Error: ").chars().take(200));
        let is_cause = |it: &&Begun| match &it.error {
            _ if it.was_cut_off => ending.status == "timedOut",
            Some(error) => ending.errors.iter().any(|it| head(&it.message) == head(error)),
            None => false,
        };
        let mut causes = self.begun.values().filter(|it| it.is_in_body && !it.start.is_nested).filter(is_cause);
        let failed = Vec::from_iter(causes.clone().filter_map(|it| it.index));
        let cause = causes.next_back().map(|it| &it.start.places);
        failed.iter().for_each(|at| self.list[*at].failure = Some("it failed".into()));
        if let Some(last) = failed.iter().max() {
            self.list.truncate(last + 1);
        } else if let Some(error) = ending.errors.first() {
            // Another library's assertion cannot be followed, and leaves the question open.
            let check = error.message.starts_with("AssertionError").then(Check::default);
            let (place, failure) = (describe(cause.unwrap_or(&error.places), &self.root), Some("it failed".into()));
            let check = check.map(|it| Check { is_passing: true, ..it });
            self.list.push(StepTrace { place, failure, check, messages_by_end: sent, ..StepTrace::default() });
        }
        !ending.errors.is_empty()
    }
}

/// Such as "pages/cart.ts:12 (from cart.spec.ts:8)".
fn describe(places: &[CodePlace], root: &std::path::Path) -> String {
    let name = |it: &CodePlace| format!("{}:{}", trodden_flow::fs::relative(&it.file, root), it.line);
    match places {
        [] => "a hook".into(),
        [only] => name(only),
        [first, .., last] => format!("{} (from {})", name(first), name(last)),
    }
}
