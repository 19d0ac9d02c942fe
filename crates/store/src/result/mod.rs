//! What a run found. These types are stored, and are the output of `--json`.

mod attachment;
mod heal;
mod proof;
mod run;
mod score;

use std::fmt;

use serde::{Deserialize, Serialize};
use trodden_common::{Masked, Masker};
use trodden_flow::{BrowserName, Diagnostic, Location};
use trodden_project::{SelectedFlow, browser_of_case};
use trodden_trace::Difference;
use trodden_visual::Comparison;

pub use self::attachment::Attachment;
pub use self::heal::Heal;
pub use self::proof::{Proof, Proposal, Trial};
pub use self::run::{Checkout, NewRun, PlannedFlow, Run, RunKind, Totals};
pub use self::score::Score;

/// A run with all its flows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunReport {
    #[serde(flatten)]
    pub run: Run,
    pub flows: Vec<FlowResult>,
}

impl RunReport {
    /// For the proof of a Playwright suite.
    pub fn score(&self) -> Option<Score> {
        (self.run.kind == RunKind::Prove).then(|| Score::of(&self.flows))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FlowResult {
    /// The flow's id, or else its path.
    pub id: String,
    /// From the project's root.
    pub path: String,
    pub name: Masked,
    pub goal: Option<Masked>,
    /// Such as "firefox". Absent if it opens no page, and where a Playwright config has chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub browser: Option<String>,
    pub verdict: Verdict,
    /// Against the last time that the flow passed or failed in this environment.
    pub change: Option<Change>,
    /// Remarks such as "edited since verified", or why it was skipped.
    pub notes: Vec<Note>,
    /// The version that was verified in place of the file and not adopted. The verdict says nothing about the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<u32>,
    pub millis: u64,
    pub attempts: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    /// The records that verifying has made and could not remove.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_behind: Vec<Masked>,
    /// The ids of the items that it has left for `trodden review`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub to_review: Vec<String>,
    /// Of a tryout that has verified, for when its flow is accepted.
    #[serde(skip)]
    pub lock: Option<trodden_project::lock::Lock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// Passed, with another target in the place of one that no longer finds its element.
    Healed,
    /// Failed, and then passed on a retry.
    Flaky,
    /// A step failed: the app or the flow is at fault.
    Failed,
    /// It has failed, and says by `quarantine` that this is not to fail the run.
    Quarantined,
    /// The browser or the connection to the app failed, which says nothing about either.
    Error,
    Skipped,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Regression,
    Fix,
    New,
}

/// One pass through a flow's steps, in a clean context.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub stage: Stage,
    pub millis: u64,
    /// The steps that were begun.
    pub steps: Vec<StepRecord>,
    /// How many steps were never reached.
    pub unreached: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub heals: Vec<Heal>,
    pub failure: Option<Failure>,
    /// Those that came after it, which was a soft expectation's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later_failures: Vec<Failure>,
    /// What failed, if it was no step.
    pub error: Option<Masked>,
    /// Its files, named as pictures are. One that has failed always has a trace, unless Playwright ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub video: Option<String>,
    /// If it has failed: what went otherwise than when the flow last passed, the likeliest cause first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
    #[serde(flatten)]
    pub log: Log,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    First,
    Retry,
    /// Verification's second pass, in a browser process that knows nothing of the first.
    FreshBrowser,
    /// A person's sign-in flow. It is among a flow's attempts only if it did not pass.
    SignIn,
    /// A later run, for the proof or for drafting. It too is among the attempts only if it went wrong.
    Observed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepRecord {
    pub description: Masked,
    pub intent: Option<Masked>,
    /// How many `use` steps it is inside of.
    pub depth: usize,
    pub millis: u64,
    /// The page after the step, if the run was recorded. Pictures are named from the project's root.
    pub frame: Option<String>,
    /// What a `screenshot` step took, and what came of that.
    pub screenshot: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// What the page logged and asked for from this step on, if the run was recorded. Files that came are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<Masked>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Masked>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// From 1, counting the steps of used flows.
    pub step: usize,
    pub place: SourcePlace,
    /// The `use` steps that led there, from the inside out.
    pub used_from: Vec<SourcePlace>,
    /// What the step was to do or to wait for.
    pub awaited: Masked,
    /// What stood in the way.
    pub message: Masked,
    pub help: Option<Masked>,
    /// Why no other element was taken for the target, if one was looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_healed: Option<Masked>,
    pub candidates: Option<Candidates>,
    /// The errors that the page showed of its own accord.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub page_says: Vec<Masked>,
    pub url: Option<Masked>,
    pub screenshot: Option<String>,
}

/// What the page had in place of what was asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidates {
    pub kind: CandidateKind,
    pub items: Vec<Masked>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CandidateKind {
    Nearest,
    Matches,
    Options,
    /// For healing, each with its confidence or the reason against it.
    Candidate,
}

/// A [`Location`] whose line has been masked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourcePlace {
    /// From the project's root.
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub length: usize,
    pub text: Masked,
}

/// What went wrong in the pages, whether or not a step failed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Log {
    pub uncaught_errors: Vec<Masked>,
    pub console_errors: Vec<Masked>,
    pub failed_requests: Vec<Masked>,
    pub unplanned_dialogs: Vec<Masked>,
}

impl Verdict {
    /// Whether the flow worked, if the verdict says anything about that.
    pub fn worked(self) -> Option<bool> {
        match self {
            Self::Passed | Self::Healed | Self::Flaky => Some(true),
            Self::Failed | Self::Quarantined => Some(false),
            Self::Error | Self::Skipped | Self::Cancelled => None,
        }
    }
}

impl Change {
    /// From whether the flow worked then, and whether it does now.
    pub fn between(before: Option<bool>, now: Option<bool>) -> Option<Self> {
        match (before, now) {
            (None, Some(_)) => Some(Self::New),
            (Some(true), Some(false)) => Some(Self::Regression),
            (Some(false), Some(true)) => Some(Self::Fix),
            _ => None,
        }
    }
}

impl Attempt {
    /// One that could not begin.
    pub fn broken(stage: Stage, error: Masked) -> Self {
        Self {
            stage,
            millis: 0,
            steps: Vec::new(),
            unreached: 0,
            heals: Vec::new(),
            failure: None,
            later_failures: Vec::new(),
            error: Some(error),
            trace: None,
            video: None,
            differences: Vec::new(),
            log: Log::default(),
        }
    }

    /// Every place in it that names a picture, a trace or a video.
    pub fn pictures_mut(&mut self) -> Vec<&mut Option<String>> {
        let Self { steps, failure, later_failures, trace, video, .. } = self;
        let mut pictures = vec![trace, video];
        pictures.extend(failure.iter_mut().chain(later_failures).map(|failure| &mut failure.screenshot));
        for StepRecord { frame, screenshot, comparison, .. } in steps {
            pictures.extend([frame, screenshot]);
            pictures.extend(comparison.iter_mut().flat_map(|it| [&mut it.expected, &mut it.difference]));
        }
        pictures
    }

    /// The screenshots that count against it, each with its step.
    pub fn failing_screenshots(&self) -> impl Iterator<Item = (&StepRecord, &Comparison)> {
        self.steps.iter().filter_map(|step| Some((step, step.comparison.as_ref().filter(|it| it.outcome.fails())?)))
    }

    pub fn verdict(&self) -> Verdict {
        match (&self.error, &self.failure) {
            (Some(_), _) => Verdict::Error,
            (None, Some(_)) => Verdict::Failed,
            (None, None) => Verdict::Passed,
        }
    }
}

impl FlowResult {
    /// One that is skipped, until something else is known.
    pub fn new(id: String, path: String, name: Masked) -> Self {
        Self {
            id,
            path,
            name,
            goal: None,
            browser: None,
            verdict: Verdict::Skipped,
            change: None,
            notes: Vec::new(),
            pending: None,
            millis: 0,
            attempts: Vec::new(),
            proof: None,
            proposal: None,
            left_behind: Vec::new(),
            to_review: Vec::new(),
            lock: None,
        }
    }

    pub fn of(flow: &SelectedFlow, masker: &Masker) -> Self {
        let goal = flow.flow().goal.as_ref().map(|goal| masker.mask(goal));
        let browser = flow.plan.needs_browser().then(|| flow.case.browser.to_string());
        Self { goal, browser, ..Self::new(flow.case_id(), flow.path.clone(), masker.mask(flow.case_name())) }
    }

    /// Every place in it that names a picture, a trace or a video.
    pub fn pictures_mut(&mut self) -> Vec<&mut Option<String>> {
        let trials = self.proof.iter_mut().flat_map(|proof| &mut proof.trials);
        trials.map(|trial| &mut trial.trace).chain(self.attempts.iter_mut().flat_map(Attempt::pictures_mut)).collect()
    }

    /// Its browser, unless its name has that already.
    pub fn browser_unsaid(&self) -> Option<&str> {
        self.browser.as_deref().filter(|_| browser_of_case(&self.id) == BrowserName::Chromium)
    }

    /// True if it has not passed, or writes and is not strong.
    pub fn needs_attention(&self) -> bool {
        let falls_short = |proof: &Proof| proof.strength != trodden_proof::Strength::Strong && !proof.only_reads;
        !matches!(self.verdict, Verdict::Passed | Verdict::Skipped) || self.proof.as_ref().is_some_and(falls_short)
    }

    /// The attempt that explains the verdict: the last that went wrong, or else the last.
    pub fn deciding_attempt(&self) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.verdict() != Verdict::Passed).or(self.attempts.last())
    }
}

impl Failure {
    /// The failure as a problem at the flow's line, with paths from `root`.
    pub fn diagnostic(&self, root: &std::path::Path) -> Diagnostic {
        let SourcePlace { path, line, column, length, text } = &self.place;
        let location = Location {
            path: root.join(path),
            line: *line,
            column: *column,
            length: *length,
            line_text: text.to_string(),
        };
        Diagnostic { help: self.help.as_deref().map(str::to_owned), ..Diagnostic::error(&*self.message, location) }
    }
}

impl SourcePlace {
    pub fn new(location: &Location, path: String, masker: &Masker) -> Self {
        let text = masker.mask(&location.line_text);
        let length = (location.length + text.chars().count()).saturating_sub(location.line_text.chars().count());
        Self { path, line: location.line, column: location.column, length, text }
    }
}

impl Log {
    /// Each entry with a word for its kind.
    pub fn entries(&self) -> Vec<(&'static str, &Masked)> {
        let kinds = [
            ("uncaught", &self.uncaught_errors),
            ("console", &self.console_errors),
            ("request", &self.failed_requests),
            ("dismissed", &self.unplanned_dialogs),
        ];
        kinds.into_iter().flat_map(|(kind, entries)| entries.iter().map(move |entry| (kind, entry))).collect()
    }
}

/// Shows each of these as it is serialised, with spaces between words.
macro_rules! display_as_words {
    ($($name:ty),+) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&trodden_flow::yaml::inline(self).replace('_', " "))
            }
        }
    )+};
}
display_as_words!(RunKind, Verdict, Change, CandidateKind);

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::First => "first run",
            Self::Retry => "retry",
            Self::Observed => "observed run",
            Self::SignIn => "sign-in",
            Self::FreshBrowser => "second run, in a new browser",
        })
    }
}

/// A remark on a result. It is stored as its text alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Note {
    pub text: Masked,
    /// It only says whether the flow's file was approved, which a front end may say in its own way.
    #[serde(skip)]
    pub is_about_approval: bool,
}

impl From<Masked> for Note {
    fn from(text: Masked) -> Self {
        Self { text, is_about_approval: false }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}
