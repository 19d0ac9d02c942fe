//! Seeing that verifying leaves no record in the app.

use parking_lot::Mutex;
use trodden_common::Result;
use trodden_runner::{BrowserPool, CreatedRecords, FlowRun, RunContext, Worker};
use trodden_store::{RunKind, Verdict};

use super::{Job, Origin};
use crate::approval::Verifier;
use crate::prove::{ProofRun, SharedTrials};

/// The records that flows of a suite have left for those that follow them, each with its flow's position.
#[derive(Default)]
pub(super) struct KeptRecords(Mutex<Vec<(usize, CreatedRecords)>>);

impl KeptRecords {
    pub async fn remove(&self, context: &RunContext<'_>, pool: &Option<BrowserPool>) -> Result<()> {
        let all = std::mem::take(&mut *self.0.lock());
        for (position, made) in all.into_iter().rev() {
            let run = FlowRun::new(context, position, &context.flows[position]);
            *run.created.lock() = made;
            run.remove_what_is_left(&mut Worker::new(pool.clone()).await).await?;
        }
        Ok(())
    }
}

impl Job {
    /// Verifies or drafts, and then removes or lists whatever that has made.
    pub(super) async fn leaving_nothing(
        &self,
        run: &mut FlowRun<'_>,
        worker: &mut Worker,
        (kept, shared): (&KeptRecords, &SharedTrials),
    ) -> Result<Verdict> {
        run.remove_abandoned(worker).await?;
        let verdict = match self.kind {
            RunKind::Verify => {
                let (pending, is_unsaved) = (self.pending.get(&run.flow.id), self.origin == Origin::Unsaved);
                Verifier { run, options: self.verify, shared, tally: &self.tally, pending, is_unsaved }
                    .verify(worker)
                    .await
            }
            _ => ProofRun { run }.draft(worker).await,
        };
        run.remove_what_is_left(worker).await?;
        run.result.left_behind = run.list_what_is_left().iter().map(|line| self.app.masker.mask(line)).collect();
        match verdict? {
            Verdict::Passed => self.keep_records(run, worker, kept).await.map(|()| Verdict::Passed),
            _ if run.context.cancel.is_cancelled() => Ok(Verdict::Cancelled),
            verdict => Ok(verdict),
        }
    }

    /// The later flows of a suite may need what this one makes, so one more run's records stay until the job ends.
    async fn keep_records(&self, run: &mut FlowRun<'_>, worker: &mut Worker, kept: &KeptRecords) -> Result<()> {
        let is_followed = self.origin == Origin::Suite && self.workers() == 1 && run.position + 1 < self.flows.len();
        let plan = &run.flow.plan;
        let makes_records =
            run.created.lock().has_creating_writes().unwrap_or(self.verify.no_proof && plan.needs_browser());
        if is_followed && makes_records && plan.cleanups.is_empty() && run.result.left_behind.is_empty() {
            ProofRun { run }.run_once_more(worker, false).await?;
            kept.0.lock().push((run.position, std::mem::take(&mut *run.created.lock())));
        }
        Ok(())
    }
}
