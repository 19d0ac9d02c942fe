//! Following a run for whoever has called for it.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_app::run::CompletedRun;
use trodden_app::{Frontend, Notice};
use trodden_common::Result;
use trodden_project::Project;
use trodden_store::{RunEvent, RunKind};

use super::Server;
use crate::caller::Caller;
use crate::report;

/// Tells the caller how a run is going, and lets `status` and `cancel` find it until this is dropped.
pub struct RunFollower<'a> {
    caller: &'a Caller,
    executions: &'a Executions,
    /// Otherwise the caller is answered as the run begins.
    waits: bool,
    /// Nothing else has told of progress.
    pub is_all: bool,
    /// The run's id, and its number of flows.
    run: Mutex<Option<(i64, usize)>>,
    /// What has come of sharing and commenting.
    remarks: Mutex<Vec<String>>,
}

impl<'a> RunFollower<'a> {
    pub fn new(server: &'a Server, caller: &'a Caller, waits: bool) -> Self {
        Self {
            caller,
            executions: &server.executions,
            waits,
            is_all: false,
            run: Mutex::default(),
            remarks: Mutex::default(),
        }
    }

    /// Those of sharing and commenting, a line each.
    pub fn remarks(&self) -> String {
        String::from_iter(self.remarks.lock().iter().map(|remark| format!("\n{remark}")))
    }

    pub async fn describe(self, project: &Project, completed: CompletedRun) -> Result<String> {
        Ok(report::of_run(project, &completed.report(project).await?, "") + &self.remarks())
    }
}

impl Frontend for RunFollower<'_> {
    fn cancel(&self) -> CancellationToken {
        self.caller.cancel()
    }

    fn progress(&self, doing: &str) {
        self.caller.progress(doing);
    }

    fn event(&self, event: RunEvent<'_>) {
        let (caller, own) = (self.caller, *self.run.lock());
        match (event, own) {
            (RunEvent::RunStarted { run, flows, .. }, _) if run.kind == RunKind::Run => {
                *self.run.lock() = Some((run.id, flows));
                self.executions.0.lock().insert(run.id, (caller.cancel(), flows));
                let text = format!("Run {0} has begun, with {flows} flows. Its `execution_id` is {0}.", run.id);
                if self.waits { caller.tell(text, self.is_all.then_some(flows)) } else { caller.reply(text.into()) }
            }
            (RunEvent::FlowFinished { result, .. }, Some((_, flows))) => {
                caller.tell(format!("{}: {}", result.verdict, result.name), self.is_all.then_some(flows))
            }
            (_, Some(_)) => {}
            (event, None) => caller.event(event),
        }
    }

    fn notice(&self, notice: Notice<'_>) {
        self.remarks.lock().extend(match notice {
            Notice::Shared(shared) => shared.remark(),
            Notice::Commented(address) => Some(format!("Commented: {address}")),
            Notice::NotCommented(_, why) => Some(format!("No comment was made: {why}")),
            _ => None,
        });
    }
}

impl Drop for RunFollower<'_> {
    fn drop(&mut self) {
        self.run.lock().iter().for_each(|(id, _)| _ = self.executions.0.lock().remove(id));
    }
}

/// This server's runs that have not ended, by their ids, each with its number of flows.
#[derive(Default)]
pub struct Executions(pub Mutex<HashMap<i64, (CancellationToken, usize)>>);
