//! A run whose results come from other machines. It is stored and told of like one that is run here.

use trodden_common::Result;
use trodden_project::Project;

use crate::database::Store;
use crate::event::RunEvent;
use crate::result::FlowResult;
use crate::{Emit, NewRun, Run, RunLock};

pub struct DistributedRun<'a> {
    store: Store,
    run: Run,
    _lock: RunLock,
    has_come: Vec<bool>,
    emit: Emit<'a>,
}

impl<'a> DistributedRun<'a> {
    pub async fn begin(project: &Project, new: NewRun, flows: usize, emit: Emit<'a>) -> Result<Self> {
        let store = Store::open(project).await?;
        let (run, lock) = store.begin_run(NewRun { planned: Some(flows), ..new }).await?;
        emit(RunEvent::RunStarted { run: &run, flows, specs: 0, workers: 0, browsers: &[] });
        Ok(Self { store, run, _lock: lock, has_come: vec![false; flows], emit })
    }

    pub fn id(&self) -> i64 {
        self.run.id
    }

    /// True while the flow at `position` has no result.
    pub fn awaits(&self, position: usize) -> bool {
        self.has_come.get(position) == Some(&false)
    }

    /// Only the first for each position counts.
    pub async fn add(&mut self, position: usize, mut result: FlowResult) -> Result<()> {
        if self.awaits(position) {
            self.store.add_result(&self.run, position, &mut result, false).await?;
            self.has_come[position] = true;
            self.run.totals.count(&result);
            (self.emit)(RunEvent::FlowFinished { flow: position, result: &result });
        }
        Ok(())
    }

    pub async fn finish(mut self, millis: u64) -> Result<Run> {
        self.run.millis = Some(millis);
        self.store.finish_run(&self.run).await?;
        (self.emit)(RunEvent::RunFinished { run: &self.run });
        Ok(self.run)
    }
}
