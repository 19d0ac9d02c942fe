//! What a run tells as it goes.

use trodden_common::Masked;

use crate::Run;
use crate::result::{FlowResult, Stage};

/// What happens during a run, in order. A flow is named by its position in the run.
#[derive(Clone, Copy, Debug)]
pub enum RunEvent<'a> {
    RunStarted {
        run: &'a Run,
        flows: usize,
        /// So many of `flows` are files or folders of Playwright specs, whose tests are not known yet.
        specs: usize,
        /// 0 if other machines do the work.
        workers: usize,
        /// Those that Trodden drives on this machine.
        browsers: &'a [trodden_flow::BrowserName],
    },
    AttemptStarted {
        flow: usize,
        name: &'a Masked,
        stage: Stage,
    },
    /// `step` counts from 1.
    StepStarted {
        flow: usize,
        step: usize,
        of: usize,
        description: &'a Masked,
        /// The latest picture of the page, from the project's root, if the run keeps them.
        frame: Option<&'a str>,
    },
    /// A run of the proof. `number` counts from 1.
    SabotageStarted {
        flow: usize,
        number: usize,
        of: usize,
        description: &'a Masked,
    },
    /// The result has been stored. A flow that is skipped has this event alone.
    FlowFinished {
        flow: usize,
        result: &'a FlowResult,
    },
    RunFinished {
        run: &'a Run,
    },
}

/// Hears a run's events.
pub type Emit<'a> = &'a (dyn Fn(RunEvent<'_>) + Sync);
