//! Writing and changing flows with a model.
//!
//! One loop, in [`conversation`], serves every role, over the browser tools that an agent has over MCP. Whatever comes of it
//! goes through the [`Proposer`]: it is verified in memory, and then waits for review. Nothing here writes a flow's file.

pub mod api;
pub mod autopilot;
mod autopilot_stage;
mod case;
mod changes;
mod conversation;
pub(crate) mod drafts;
mod editing;
mod event;
mod faults;
mod fixing;
mod generate;
mod model;
mod planning;
mod proposer;
pub mod revision;
mod spec;
mod writing;

use trodden_common::Error;
use trodden_flow::Diagnostic;

pub use self::autopilot::{
    Autopilot, AutopilotCommand, AutopilotSettings, AutopilotStage, AutopilotState, AutopilotStop, StageState, TestPlan,
};
pub use self::case::Case;
pub use self::editing::{EditReply, Editing};
pub use self::event::{AssistEvent, AssistListener, CaseOutcome, CaseResult, Role};
pub use self::fixing::FIX_ATTEMPTS;
pub use self::generate::{CaseResults, GenerateRequest};
pub use self::model::Model;
pub use self::planning::{PlannedArea, PlannedCase};
pub use self::proposer::{Proposer, TryoutResult};
pub use self::revision::Original;
pub use self::spec::Spec;
pub use self::writing::MOST_REPAIRS;

pub struct Assistant<'a> {
    pub proposer: &'a Proposer<'a>,
    pub model: &'a Model,
}

/// Why a piece of work ended early.
#[derive(Debug)]
pub enum AssistError {
    /// The model could not or would not do it. Other work may still succeed.
    GaveUp(String),
    OverBudget(u64),
    Cancelled,
    Fault(Error),
}

pub type AssistResult<T> = Result<T, AssistError>;

impl From<Error> for AssistError {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl From<Vec<Diagnostic>> for AssistError {
    fn from(problems: Vec<Diagnostic>) -> Self {
        Self::Fault(problems.into())
    }
}

impl std::fmt::Display for AssistError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::GaveUp(why) => f.write_str(why),
            Self::OverBudget(budget) => write!(f, "the budget of {budget} tokens is spent; `--budget` raises it"),
            Self::Cancelled => f.write_str("it was cancelled"),
            Self::Fault(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for AssistError {}
