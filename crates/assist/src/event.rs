//! What is told while flows are being written, and what comes of each. These types are the output of `--json`.

use std::fmt;

use serde::{Deserialize, Serialize};
use trodden_proof::Strength;

use crate::AssistError;
use crate::autopilot_stage::{AutopilotStage, StageState};

pub type AssistListener<'a> = &'a (dyn Fn(AssistEvent) + Sync);

/// Its texts have no secrets.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum AssistEvent {
    /// `number` counts from 1.
    Stage {
        number: usize,
        stage: AutopilotStage,
        state: StageState,
        note: String,
    },
    Working {
        role: Role,
        doing: String,
    },
    /// A case's name, before any of its steps is written.
    Planned {
        name: String,
    },
    /// A step that the model tried on the page did not work.
    StepFailed {
        role: Role,
        why: String,
    },
    /// Verification or a rule has sent a flow back to the model.
    SentBack {
        name: String,
        why: String,
    },
    /// Records have been made that could not be removed.
    Left {
        records: String,
    },
    /// The provider will be asked again.
    Waiting {
        seconds: f64,
        why: String,
    },
    Tokens {
        used: u64,
        budget: u64,
    },
    Finished(CaseResult),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Trodden's own code, which hands out the work and verifies it.
    Orchestrator,
    Planner,
    Scout,
    Diver,
    Generator,
    Healer,
    Editor,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub outcome: CaseOutcome,
    pub detail: String,
    /// The flow's file, which may not exist yet. From the project's root, like `draft`.
    pub path: Option<String>,
    pub strength: Option<Strength>,
    /// The id under which it waits for review.
    pub item: Option<String>,
    /// What is kept of a flow that failed.
    pub draft: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseOutcome {
    Verified,
    NotWritten,
    FirstRunFailed,
    FreshBrowserFailed,
    /// Trodden, its browser, the provider or the connection to the app failed.
    OurProblem,
    /// The flow fails because the app does not do what its goal says.
    AppIsWrong,
    /// There was nothing to fix.
    Passes,
    /// It has a flow from an earlier call.
    Exists,
}

impl CaseResult {
    pub fn new(name: &str, outcome: CaseOutcome, detail: impl ToString) -> Self {
        let (name, detail) = (name.to_owned(), detail.to_string());
        Self { name, outcome, detail, path: None, strength: None, item: None, draft: None }
    }

    pub fn stopped(name: &str, stop: &AssistError) -> Self {
        let is_ours = matches!(stop, AssistError::Fault(error) if !error.is_bad_input());
        Self::new(name, if is_ours { CaseOutcome::OurProblem } else { CaseOutcome::NotWritten }, stop)
    }
}

impl fmt::Display for CaseOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Verified => "verified",
            Self::NotWritten => "not written",
            Self::FirstRunFailed => "first run failed",
            Self::FreshBrowserFailed => "failed in a fresh browser",
            Self::OurProblem => "a problem on our side",
            Self::AppIsWrong => "the app is wrong",
            Self::Passes => "passes already",
            Self::Exists => "has a flow already",
        })
    }
}

trodden_flow::display_as_written!(Role);
