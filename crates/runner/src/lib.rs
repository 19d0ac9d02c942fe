//! Takes a flow's steps in a browser, under the policy on writes.
//!
//! [`Execution::play`] is the one step loop. A run, a sign-in, a cleanup, an agent's step and the runs of the proof differ
//! only in their [`Hooks`]. A [`FlowRun`] is one flow's attempts, with its people signed in, its targets healed and its
//! screenshots compared. An [`AuthoringSession`] takes steps that are in no flow yet.

mod authoring;
mod codes;
pub mod command;
mod element_screenshot;
mod execution;
mod flow_run;
mod gate;
pub mod healing;
pub mod ledger;
mod mocks;
mod schedule;
mod settings;
pub mod subject;
pub mod tidy;
mod user_context;

pub use self::authoring::{AuthoringSession, LiveFlow, StepRunner, heal_selector, remove_leftovers};
pub use self::element_screenshot::ElementScreenshot;
pub use self::execution::{Execution, Hooks, Next, NoHooks, StepFailure};
pub use self::flow_run::{
    AttemptOptions, AttemptOutcome, BrowserPool, CreatedRecords, FlowRun, HealedStep, LoginError, PASSWORD, RawTrace,
    RunCaches, RunContext, ScreenshotResult, Setback, SteppedRun, StoredValues, Worker,
};
pub use self::gate::{GateState, RequestGate, TraceLevel};
pub use self::schedule::Schedule;
pub use self::settings::{AppSettings, Feature, admit, admit_file, restrictions};
pub use self::user_context::UserContext;
