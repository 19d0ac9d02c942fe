//! Finding what went otherwise than in a run that passed.
//!
//! Two runs of a healthy app differ in many ways. So each difference has a weight, and one that also lies between two
//! passing runs is dropped.

mod fields;
mod pages;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use trodden_common::Masker;
use trodden_traffic::{route, unique};

use crate::difference::{Difference, DifferenceKind};
use crate::file::MaskedTrace;
use crate::model::{ConsoleLine, Trace};

const MOST_DIFFERENCES: usize = 8;
const MOST_WANTED: usize = 20;
const LONGEST_QUOTE: usize = 100;
const UNIQUE: &str = "{{unique}}";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// It does not happen in a healthy app.
    Strong,
    /// It is about what the failing step wanted, or is rare in a healthy app.
    Likely,
    /// Other data would explain it.
    Weak,
}

struct Finding {
    kind: DifferenceKind,
    weight: Weight,
    step: usize,
    /// Orders those of one step.
    at: u64,
    text: String,
    cause: String,
    request: Option<usize>,
}

struct Comparison<'a> {
    now: &'a Trace,
    then: &'a Trace,
    /// So many steps were taken in both, and are written the same in both.
    shared: usize,
    /// The words that the failing step has in quotes, and the texts of what its target has matched. In lower case.
    wanted: Vec<String>,
    findings: Vec<Finding>,
}

impl MaskedTrace {
    /// Against `passed`, the likeliest cause first. `earlier` has passed too. `wanted` is the failing step with its values.
    pub fn differences(&self, passed: &Self, earlier: Option<&Self>, wanted: &str) -> Vec<Difference> {
        let between = |other: &Self| findings(other, passed, "").into_iter().chain(findings(passed, other, ""));
        let noise = HashSet::<String>::from_iter(earlier.into_iter().flat_map(between).map(|it| it.cause));
        let mut found = findings(self, passed, wanted);
        found.sort_by_key(|it| (it.weight, it.step, it.at));
        let mut seen = HashSet::new();
        found.retain(|it| !noise.contains(&it.cause) && seen.insert(it.cause.clone()));
        // Of the many lines or fields that one cause changes, the first stands for all.
        let mut places = HashSet::new();
        found.retain(|it| it.kind == DifferenceKind::Console || places.insert((it.kind, it.step, it.request)));
        let masker = Masker::default();
        let difference = |Finding { kind, step, text, cause, request, weight, .. }| Difference {
            kind,
            step: step + 1,
            text: masker.mask(text.replace('\n', " ")),
            cause: masker.mask(cause),
            request,
            is_slight: weight == Weight::Weak,
        };
        found.into_iter().take(MOST_DIFFERENCES).map(difference).collect()
    }
}

impl Trace {
    /// Without all that no comparison reads, which is most of its size.
    pub fn for_comparison(&self) -> Self {
        let requests = self.requests.iter().filter(|it| it.is_for_data() || it.has_failed());
        let request = |it: &crate::Request| crate::Request {
            request_headers: Vec::from_iter(
                it.request_headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type")).cloned(),
            ),
            response_headers: Vec::new(),
            response_body: it.response_body.as_ref().filter(|_| it.media_type.ends_with("json")).cloned(),
            method: it.method.clone(),
            url: it.url.clone(),
            kind: it.kind.clone(),
            error: it.error.clone(),
            media_type: it.media_type.clone(),
            request_body: it.request_body.clone(),
            ..*it
        };
        Self {
            unique: self.unique.clone(),
            steps: self.steps.iter().map(|it| crate::Step { before: None, after: None, ..it.clone() }).collect(),
            requests: requests.map(request).collect(),
            console: self.console.iter().filter(|it| it.is_error()).cloned().collect(),
            ..Self::default()
        }
    }

    /// With `{{unique}}` for each of the run's own values.
    fn general(&self, text: &str) -> String {
        if !unique::is_in(text, &self.unique) {
            return text.to_owned();
        }
        let forms = unique::family(&self.unique).flat_map(|it| [it.to_uppercase(), it]);
        forms.fold(text.to_owned(), |text, value| text.replace(&value, UNIQUE))
    }

    /// The path, with `*` for each part that differs from run to run.
    fn route(&self, address: &str) -> String {
        let varies =
            |part: &str| route::is_id(part) || unique::is_in(part, &self.unique) || part.contains("[credential]");
        let route = route::route_of(address);
        Vec::from_iter(route.split('/').map(|part| if varies(part) { "*" } else { part })).join("/")
    }

    /// The step that last acted by then. Which of the steps after it a request falls in is a matter of timing.
    fn action_before(&self, step: usize) -> usize {
        self.steps.iter().take(step + 1).rposition(|step| step.acts).unwrap_or_default()
    }
}

fn findings(now: &Trace, then: &Trace, wanted: &str) -> Vec<Finding> {
    let taken = now.steps.iter().position(|step| step.has_failed).map_or(now.steps.len(), |failed| failed + 1);
    let shared = now.steps[..taken].iter().zip(&then.steps).take_while(|(a, b)| a.written == b.written).count();
    let mut wanted = Vec::from_iter(wanted.split('"').skip(1).step_by(2).map(str::to_owned));
    let failed_on =
        now.steps[..taken].last().filter(|step| step.has_failed).and_then(|it| now.snapshots.get(it.after?));
    failed_on.inspect(|page| page.root.visit(&mut |it| wanted.extend(it.is_target.then(|| it.text()))));
    let wanted = Vec::from_iter(
        wanted.iter().take(MOST_WANTED).map(|it| now.general(it.trim()).to_lowercase()).filter(|it| it.len() > 1),
    );
    let mut comparison = Comparison { now, then, shared, wanted, findings: Vec::new() };
    comparison.compare_requests();
    comparison.compare_console();
    comparison.compare_pages();
    comparison.findings
}

impl Comparison<'_> {
    /// True if what happened during that step follows from steps that both runs have.
    fn is_comparable(&self, step: usize) -> bool {
        self.now.action_before(step) < self.shared
    }

    /// True if the failing step names it.
    fn is_wanted(&self, text: &str) -> bool {
        let text = text.trim().trim_end_matches([':', '*', ' ']).to_lowercase();
        let is_like = |it: &String| text.contains(it) || (it.contains(&text) && 2 * text.len() > it.len());
        text.len() > 1 && self.wanted.iter().any(is_like)
    }

    fn compare_console(&mut self) {
        let gist = |trace: &Trace, line: &ConsoleLine| trace.general(line.text.lines().next().unwrap_or_default());
        let known = HashSet::<_>::from_iter(self.then.console.iter().map(|it| without_numbers(&gist(self.then, it))));
        for line in self.now.console.iter().filter(|it| it.is_error()) {
            let gist = gist(self.now, line);
            if self.is_comparable(line.step) && !known.contains(&without_numbers(&gist)) {
                let (weight, what) = match &*line.level {
                    "uncaught" => (Weight::Strong, "a script threw"),
                    "page" => (Weight::Strong, "the page that was left showed"),
                    _ => (Weight::Likely, "the console has the new error"),
                };
                self.findings.push(Finding {
                    kind: DifferenceKind::Console,
                    weight,
                    step: line.step,
                    at: line.at,
                    text: format!("{what} {}", quote(&gist)),
                    cause: format!("error {}", without_numbers(&gist)),
                    request: None,
                });
            }
        }
    }
}

fn quote(text: &str) -> String {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    let kept = &text[..text.floor_char_boundary(LONGEST_QUOTE)];
    format!("\"{kept}{}\"", if kept.len() < text.len() { "…" } else { "" })
}

/// Ids, counts and times differ between any two runs.
fn without_numbers(text: &str) -> String {
    let words = text.split_inclusive(|it: char| !it.is_alphanumeric());
    let plain = |word: &str| match word.contains(|it: char| it.is_ascii_digit()) {
        true => format!("#{}", word.trim_start_matches(char::is_alphanumeric)),
        false => word.to_owned(),
    };
    words.map(plain).collect()
}
