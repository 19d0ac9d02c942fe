//! Running the steps that come once before and after a job's flows.

use trodden_common::Result;
use trodden_flow::Plan;
use trodden_project::SelectedFlow;
use trodden_runner::{AttemptOptions, FlowRun, RunContext, Worker};
use trodden_store::{FlowResult, RunKind, Verdict};

use super::Job;

impl Job {
    /// It runs in the job's first browser, and is refused if that cannot run it.
    pub(super) fn setup_flow(&self, plan: &Plan) -> Result<SelectedFlow> {
        let mut flow = SelectedFlow::unlisted(&self.app.project, plan.clone())?;
        flow.id = format!("{} {}", flow.path, flow.flow().name);
        if plan.needs_browser() {
            flow.case.browser = self.browsers().first().copied().unwrap_or(self.app.browser);
            self.app.features(Some(&flow)).iter().try_for_each(|feature| feature.require(flow.case.browser))?;
        }
        Ok(flow)
    }

    /// Gives the results of those that did not pass, whose positions follow `after`. With `goes_on`, a failure ends only
    /// its own steps.
    pub(super) async fn run_setup(
        &self,
        (plans, goes_on): (&[Plan], bool),
        context: &RunContext<'_>,
        after: usize,
    ) -> Result<Vec<(usize, FlowResult)>> {
        let AttemptOptions { trace, no_trace, keeps_pictures, .. } = self.attempts;
        // What it makes is to stay, it is not run twice, and it is not verified, so it has no fingerprints.
        let options =
            AttemptOptions { no_heal: true, no_reuse: true, trace, no_trace, keeps_pictures, ..Default::default() };
        let uncancelled = Default::default();
        let cancel = if goes_on { &uncancelled } else { context.cancel };
        let context = RunContext { kind: RunKind::Run, options: &options, cancel, ..*context };
        let mut failed = Vec::new();
        for (number, plan) in plans.iter().enumerate() {
            let flow = self.setup_flow(plan)?;
            let (mut run, mut worker) = (FlowRun::new(&context, after + number, &flow), Worker::new(None).await);
            let began = std::time::Instant::now();
            let verdict = cancel.run_until_cancelled(run.run(&mut worker)).await.transpose()?;
            context.caches.keep_for_flows(std::mem::take(&mut *run.stored.lock()));
            (run.result.verdict, run.result.millis) =
                (verdict.unwrap_or(Verdict::Cancelled), began.elapsed().as_millis() as u64);
            if run.result.verdict != Verdict::Passed {
                failed.push((run.position, run.result));
            }
            if !goes_on && !failed.is_empty() {
                break;
            }
        }
        // They may have reset the accounts.
        if !plans.is_empty() {
            context.caches.forget_sessions();
        }
        Ok(failed)
    }
}
