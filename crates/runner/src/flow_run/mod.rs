//! One flow's attempts on a worker: its people are signed in, its steps are played, and what happened becomes its result.

mod attempt;
mod element_screenshot;
mod healing;
mod log;
mod logins;
mod outage;
mod records;
mod screenshot;
mod stepping;
mod traces;
mod video;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_common::{Masker, Result};
use trodden_mail::MailSource;
use trodden_page_model::Rect;
use trodden_project::SelectedFlow;
use trodden_project::lock::RepairDecisions;
use trodden_store::{Emit, FlowResult, Note, RunKind, Stage, Verdict};

pub use self::attempt::AttemptOutcome;
pub use self::healing::HealedStep;
pub use self::log::PASSWORD;
use self::logins::LoginCache;
pub use self::logins::LoginError;
pub use self::records::CreatedRecords;
pub use self::screenshot::ScreenshotResult;
pub use self::stepping::{Setback, SteppedRun};
pub use self::traces::RawTrace;
pub use self::worker::{BrowserPool, Worker};
use crate::AppSettings;
use crate::codes::OneTimeCodes;

/// How each flow is attempted.
#[derive(Clone, Default)]
pub struct AttemptOptions {
    /// Without it, a run goes by trodden.yaml.
    pub retries: Option<u32>,
    /// Keep the trace of every attempt, with the DOM and a picture of each step.
    pub trace: bool,
    /// Keep none, not even a failure's, and compare nothing.
    pub no_trace: bool,
    /// Keep a picture of each step, with or without `trace`.
    pub keeps_pictures: bool,
    /// Film each attempt, but for sign-ins.
    pub video: bool,
    /// Fail at a target that is broken, without looking for its element.
    pub no_heal: bool,
    /// A person may take over the pages between steps.
    pub is_debugged: bool,
    /// Give every flow a new context, and never one that has been wiped.
    pub no_reuse: bool,
    /// Unless writes are allowed, go on with those to other machines held back. Otherwise a run of the user's own flows
    /// lets them through, and a verification is refused.
    pub holds_remote_writes: bool,
    /// Propose masks for what is in this area of the screenshot at this step, which counts from 1.
    pub drawn_mask: Option<(usize, Rect)>,
    /// First baselines that an earlier round of the same command wrote. Nobody has seen them, so they count as none.
    pub unseen_baselines: Vec<String>,
}

/// What the flows of one run share.
#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub kind: RunKind,
    pub run_id: i64,
    pub app: &'a AppSettings,
    pub options: &'a AttemptOptions,
    pub flows: &'a [SelectedFlow],
    pub emit: Emit<'a>,
    pub cancel: &'a CancellationToken,
    pub caches: &'a RunCaches,
}

/// What one flow of a run finds out for all the others.
pub struct RunCaches {
    codes: OneTimeCodes,
    logins: Arc<LoginCache>,
    decisions: OnceLock<RepairDecisions>,
    set_up: Mutex<StoredValues>,
}

/// What steps have stored, and the secrets that they have come across.
#[derive(Default)]
pub struct StoredValues {
    pub values: HashMap<String, String>,
    pub masker: Masker,
}

pub struct FlowRun<'a> {
    pub context: &'a RunContext<'a>,
    pub position: usize,
    pub flow: &'a SelectedFlow,
    pub result: FlowResult,
    /// Those of the last attempt that has ended.
    pub shots: Vec<ScreenshotResult>,
    /// Those of the attempts and the sign-ins that passed.
    pub healed: Mutex<Vec<HealedStep>>,
    pub created: Mutex<CreatedRecords>,
    /// Those of the last attempt that has ended.
    pub stored: Mutex<StoredValues>,
    /// Each with its attempt's position.
    failed_traces: Vec<(usize, trodden_trace::MaskedTrace)>,
    /// Those that its attempts have typed.
    passwords: Mutex<Vec<String>>,
}

impl RunCaches {
    pub fn new(mail_source: Option<MailSource>, pool: Option<&BrowserPool>) -> Self {
        let logins = pool.map(BrowserPool::sessions).unwrap_or_default();
        Self { codes: OneTimeCodes::new(mail_source), logins, decisions: OnceLock::new(), set_up: Mutex::default() }
    }

    pub fn take_mail_source(&mut self) -> Option<MailSource> {
        self.codes.mail_source.take()
    }

    /// For what a set-up has stored. A value that goes by a credential's name is masked from here on.
    pub fn keep_for_flows(&self, StoredValues { values, masker }: StoredValues) {
        let mut kept = self.set_up.lock();
        let keys = values.iter().filter(|(name, value)| trodden_common::is_key(name, value));
        kept.masker.add_credentials(&Vec::from_iter(keys.map(|(_, value)| value.clone())));
        kept.masker.add_all_of(&masker);
        kept.values.extend(values);
    }

    pub fn set_up_values(&self) -> HashMap<String, String> {
        self.set_up.lock().values.clone()
    }

    pub fn forget_sessions(&self) {
        self.logins.clear();
    }
}

impl<'a> FlowRun<'a> {
    pub fn new(context: &'a RunContext<'a>, position: usize, flow: &'a SelectedFlow) -> Self {
        let result = FlowResult::of(flow, &context.app.masker);
        Self {
            context,
            position,
            flow,
            result,
            shots: Vec::new(),
            healed: Mutex::default(),
            created: Mutex::default(),
            stored: Mutex::default(),
            failed_traces: Vec::new(),
            passwords: Mutex::default(),
        }
    }

    pub fn note(&mut self, note: impl std::fmt::Display) {
        let text = self.context.app.masker.mask(note);
        if !self.result.notes.iter().any(|known| known.text == text) {
            self.result.notes.push(Note::from(text));
        }
    }

    /// Attempts the flow until it passes, or has no retry left.
    pub async fn run(&mut self, worker: &mut Worker) -> Result<Verdict> {
        let mut verdict = self.attempt(worker, Stage::First).await?.verdict;
        let mut has_failed = false;
        for _ in 0..self.context.options.retries.unwrap_or(0) {
            if verdict == Verdict::Passed {
                break;
            }
            has_failed |= verdict == Verdict::Failed;
            verdict = self.attempt(worker, Stage::Retry).await?.verdict;
        }
        // A browser that died on the first try does not make the flow flaky.
        Ok(match verdict {
            Verdict::Passed if has_failed => Verdict::Flaky,
            Verdict::Passed if self.result.attempts.iter().any(|attempt| !attempt.heals.is_empty()) => Verdict::Healed,
            Verdict::Error if has_failed => Verdict::Failed,
            verdict => verdict,
        })
    }
}
