//! From what the reporter says of each test to results like those of a native run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use trodden_common::{Masked, Masker};
use trodden_flow::{Location, Source, template};
use trodden_project::SelectedFlow;
use trodden_runner::AppSettings;
use trodden_store::{Attempt, Failure, FlowResult, Log, SourcePlace, Stage, StepRecord, Verdict};

use crate::install::PlaywrightBrowser;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum ReporterMessage {
    Begin { tests: Vec<PlannedTest> },
    Attempt(Box<Reported>),
    Error { message: String },
}

#[derive(Deserialize)]
pub(crate) struct Reported {
    pub id: String,
    pub retry: u32,
    pub place: CodePlace,
    pub title: String,
    pub status: String,
    is_last: bool,
    pub millis: u64,
    pub message: Option<String>,
    error_place: Option<CodePlace>,
    steps: Vec<ReportedStep>,
    /// The codes, links and cookies that the test came by, each after its kind.
    secrets: Vec<(String, String)>,
}

impl Reported {
    /// The step that stands at one of these places.
    pub fn step_at(&self, places: &[CodePlace]) -> Option<usize> {
        let is_there = |step: &CodePlace| places.iter().any(|it| it.file == step.file && it.line == step.line);
        self.steps.iter().position(|step| step.place.as_ref().is_some_and(is_there))
    }
}

#[derive(Deserialize)]
struct ReportedStep {
    title: String,
    depth: usize,
    millis: u64,
    place: Option<CodePlace>,
    has_failed: bool,
}

#[derive(Clone, Deserialize)]
pub(crate) struct CodePlace {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

/// A test that Playwright is about to run.
#[derive(Clone, Deserialize)]
pub(crate) struct PlannedTest {
    pub id: String,
    pub place: CodePlace,
    pub title: String,
    pub project: String,
    pub browser: String,
    pub base_url: Option<String>,
    /// Its project is one that others depend on, or tears them down.
    pub is_setup: bool,
    pub serial_group: Option<String>,
    pub expected_status: String,
}

/// What a spec stands for.
pub(super) enum SpecOrigin<'a> {
    /// With the first line of each step, and the step's position in the plan.
    Flow(&'a SelectedFlow, Vec<(usize, usize)>),
    /// With its path from the project's root.
    Spec(String),
}

pub(super) struct ResultReader<'a> {
    app: &'a AppSettings,
    browser: Option<PlaywrightBrowser>,
    /// The app's, and the secrets that tests have reported since.
    masker: Masker,
    origins: HashMap<PathBuf, SpecOrigin<'a>>,
    /// The attempts of tests that will be tried again.
    earlier: HashMap<String, Vec<Attempt>>,
}

/// Shorter ones are settings such as `en`.
const SHORTEST_COOKIE: usize = 8;

/// Messages that mean that there is no browser, no app or no mail, in the words of each browser.
const NOT_THE_TESTS_FAULT: [&str; 9] = [
    "No Mailpit answers",
    "ECONNREFUSED",
    "browserType.launch",
    "CONNECTION_REFUSED",
    "NAME_NOT_RESOLVED",
    "UNKNOWN_HOST",
    "Could not connect",
    "Connection refused",
    "Target crashed",
];

impl<'a> ResultReader<'a> {
    pub fn new(
        app: &'a AppSettings,
        browser: Option<PlaywrightBrowser>,
        origins: HashMap<PathBuf, SpecOrigin<'a>>,
    ) -> Self {
        Self { app, browser, masker: app.masker.clone(), origins, earlier: HashMap::new() }
    }

    /// For tests that stand for no flow.
    pub fn plain(app: &'a AppSettings) -> Self {
        Self::new(app, None, HashMap::new())
    }

    pub fn next_attempt(&mut self, reported: &Reported) -> Attempt {
        reported.secrets.iter().for_each(|(kind, value)| self.learn_secret(kind, value));
        self.attempt(reported, if self.earlier.contains_key(&reported.id) { Stage::Retry } else { Stage::First })
    }

    /// Gives the test's result if this was its last attempt.
    pub fn add(&mut self, planned: &[PlannedTest], reported: Reported, attempt: Attempt) -> Option<FlowResult> {
        let mut attempts = self.earlier.remove(&reported.id).unwrap_or_default();
        attempts.push(attempt);
        if !reported.is_last {
            self.earlier.insert(reported.id, attempts);
            return None;
        }
        let verdict = match (&*reported.status, attempts.last()?.verdict()) {
            ("skipped", _) => Verdict::Skipped,
            ("interrupted", _) => Verdict::Cancelled,
            (_, Verdict::Passed) if attempts.iter().any(|attempt| attempt.failure.is_some()) => Verdict::Flaky,
            (_, Verdict::Passed) if attempts.iter().any(|attempt| !attempt.heals.is_empty()) => Verdict::Healed,
            (_, verdict) => verdict,
        };
        let masker = &self.app.masker;
        let blank = match self.origins.get(&reported.place.file) {
            Some(SpecOrigin::Flow(flow, _)) => FlowResult::of(flow, masker),
            other => {
                let path = if let Some(SpecOrigin::Spec(path)) = other {
                    path.clone()
                } else {
                    self.app.project.name_of(&reported.place.file)
                };
                let is_same = |it: &&PlannedTest| it.place.file == reported.place.file && it.title == reported.title;
                let own = planned.iter().find(|it| it.id == reported.id);
                let name = masker.mask(
                    match own.filter(|own| planned.iter().filter(is_same).any(|it| it.project != own.project)) {
                        Some(own) => format!("{} [{}]", reported.title, own.project),
                        None => reported.title.clone(),
                    },
                );
                FlowResult::new(format!("{path} › {name}"), path, name)
            }
        };
        let browser = self.browser.map(|it| it.to_string()).or(blank.browser.clone());
        Some(FlowResult {
            browser,
            verdict,
            millis: attempts.iter().map(|attempt| attempt.millis).sum(),
            attempts,
            ..blank
        })
    }

    fn learn_secret(&mut self, kind: &str, value: &str) {
        if kind != "cookie" {
            trodden_common::tokens_in_link(value)
                .chain([value])
                .for_each(|part| self.masker.add(part, &template::placeholder(kind)));
        } else if value.len() >= SHORTEST_COOKIE {
            self.masker.add_credentials(&[value.to_owned()]);
        }
    }

    pub fn attempt(&self, reported: &Reported, stage: Stage) -> Attempt {
        let record = |step: &ReportedStep| StepRecord {
            description: self.clean(&step.title),
            intent: None,
            depth: step.depth,
            millis: step.millis,
            frame: None,
            screenshot: None,
            comparison: None,
            console: Vec::new(),
            requests: Vec::new(),
        };
        let steps = reported.steps.iter().map(record).collect();
        let mut attempt = Attempt {
            later_failures: Vec::new(),
            trace: None,
            video: None,
            differences: Vec::new(),
            heals: Vec::new(),
            stage,
            millis: reported.millis,
            steps,
            unreached: 0,
            failure: None,
            error: None,
            log: Log::default(),
        };
        // Playwright's log of its calls quotes what was typed.
        let whole = reported.message.as_deref().unwrap_or("it passed, and is marked to fail");
        let message = whole.split("Call log:").next().unwrap_or_default().trim().trim_start_matches("Error: ");
        // Later lines quote the page, which may say anything.
        let headline = message.lines().next().unwrap_or_default();
        if headline.contains("Executable doesn't exist") {
            let browser = trodden_flow::yaml::inline(&self.browser);
            attempt.error = Some(
                self.clean(&format!("Playwright's {browser} is not installed; run `npx playwright install {browser}`")),
            );
        } else if reported.status == "failed" && NOT_THE_TESTS_FAULT.iter().any(|sign| headline.contains(sign)) {
            attempt.error = Some(self.clean(message));
        } else if reported.status == "failed" {
            let failed = reported.steps.iter().rposition(|step| step.has_failed);
            attempt.failure = Some(self.failure(reported, failed, message));
        }
        attempt
    }

    /// At that step, or else at the test's end.
    pub fn failure(&self, reported: &Reported, failed: Option<usize>, message: &str) -> Failure {
        let location = self.locate(reported, failed.and_then(|at| reported.steps[at].place.as_ref()));
        Failure {
            page_says: Vec::new(),
            not_healed: None,
            step: failed.map_or(reported.steps.len().max(1), |at| at + 1),
            place: SourcePlace::new(&location, self.app.project.name_of(&location.path), &self.app.masker),
            used_from: Vec::new(),
            awaited: self.clean(failed.map_or(&reported.title, |at| &reported.steps[at].title)),
            message: self.clean(message),
            help: None,
            candidates: None,
            url: None,
            screenshot: None,
        }
    }

    /// The flow's line for an exported test, and the spec's for any other.
    fn locate(&self, reported: &Reported, step: Option<&CodePlace>) -> Location {
        let in_spec = |place: &&CodePlace| place.file == reported.place.file;
        // A page object's line says more than the test's first. That of an exported flow's helper does not.
        let is_flow = matches!(self.origins.get(&reported.place.file), Some(SpecOrigin::Flow(..)));
        let places = || reported.error_place.iter().chain(step);
        let place = places().find(in_spec).or(places().find(|_| !is_flow)).unwrap_or(&reported.place);
        if let Some(SpecOrigin::Flow(flow, lines)) = self.origins.get(&reported.place.file) {
            return flow.plan.steps[lines.iter().rfind(|(line, _)| *line <= place.line).map_or(0, |(_, step)| *step)]
                .location();
        }
        let source = Source::read(&place.file, 16 << 20).map(|source| source.text).unwrap_or_default();
        let line_text = source.lines().nth(place.line.saturating_sub(1)).unwrap_or_default().to_owned();
        let length = line_text.chars().count().saturating_sub(place.column.saturating_sub(1));
        Location { path: place.file.clone(), line: place.line, column: place.column, length, line_text }
    }

    /// A spec may come by links and cookies without reporting them, so whatever looks like a token goes too.
    pub fn clean(&self, text: &str) -> Masked {
        static COLOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("\u{1b}\\[[0-9;]*m").expect("the pattern is fixed"));
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[\w./-]+\.[cm]?[jt]sx?:\d|[/=]([A-Za-z0-9_-]{16,})").expect("the pattern is fixed")
        });
        let text = COLOUR.replace_all(text, "");
        let mut masker = self.masker.clone();
        let tokens = TOKEN
            .captures_iter(&text)
            // The pattern's first half is a place in the source, which is none.
            .filter_map(|found| Some(found.get(1)?.as_str().to_owned()))
            .filter(|token| token.contains(|c: char| c.is_ascii_digit()));
        masker.add_credentials(&tokens.collect::<Vec<_>>());
        masker.mask(text.trim())
    }
}
