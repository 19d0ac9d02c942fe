//! A run whose results come from other machines. It is stored and told of like one that is run here.

use crate::{Event, FlowResult, Project, Result, Run, RunKind, Store};

pub struct Gathering<'a> {
    store: Store,
    run: Run,
    has_come: Vec<bool>,
    emit: &'a (dyn Fn(Event<'_>) + Sync),
}

impl<'a> Gathering<'a> {
    pub async fn begin(
        project: &Project,
        (environment, url): (String, String),
        flows: usize,
        emit: &'a (dyn Fn(Event<'_>) + Sync),
    ) -> Result<Self> {
        let store = Store::open(project).await?;
        let run = store.begin_run(RunKind::Run, environment, url).await?;
        emit(Event::RunStarted { run: &run, flows, workers: 0 });
        Ok(Self { store, run, has_come: vec![false; flows], emit })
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
            (self.emit)(Event::FlowFinished { flow: position, result: &result });
        }
        Ok(())
    }

    pub async fn finish(mut self, millis: u64) -> Result<Run> {
        self.run.millis = Some(millis);
        self.store.finish_run(&self.run).await?;
        (self.emit)(Event::RunFinished { run: &self.run });
        Ok(self.run)
    }
}
