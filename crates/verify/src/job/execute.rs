//! Running a job's flows over its workers, and storing each result as it comes.

use std::time::Instant;

use futures_util::future::{LocalBoxFuture, OptionFuture, try_join_all};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_browser::ContextOptions;
use trodden_common::Result;
use trodden_flow::DataAccess;
use trodden_mail::MailSource;
use trodden_playwright::PlaywrightRequest;
use trodden_project::{FlowStatus, SelectedFlow, web_server};
use trodden_runner::{FlowRun, RunCaches, RunContext, Schedule, Worker};
use trodden_store::{Emit, FlowResult, Run, RunEvent, RunKind, Store, Verdict};

use super::records::KeptRecords;
use super::versions::VersionRecorder;
use super::{Job, Origin, is_skipped, why_skipped};
use crate::prove::SharedTrials;
use crate::review::{Review, submit_run};
use crate::{Engine, ScheduleOptions};

impl Job {
    /// Flows that have not finished when `cancel` fires get the verdict "cancelled".
    pub fn execute<'a>(&'a self, emit: Emit<'a>, cancel: &'a CancellationToken) -> LocalBoxFuture<'a, Result<Run>> {
        // By hand, since `#[boxed]` cannot see the lifetime in `Emit`.
        Box::pin(self.run_flows(emit, cancel))
    }

    async fn run_flows(&self, emit: Emit<'_>, cancel: &CancellationToken) -> Result<Run> {
        let (app, pool, began) = (&self.app, &self.schedule.pool, Instant::now());
        self.find_browsers()?;
        let mut caches = RunCaches::new(self.open_mail_source().await?, pool.as_ref());
        cancel.run_until_cancelled(web_server::ensure_running(&app.project, &app.environment)).await.transpose()?;
        let store = pool.clone().unwrap_or_default().store_of(&app.project).await?;
        let versions = VersionRecorder::begin(&store, self).await?;
        let (run, _under_way) = store.begin_run(self.new_run()).await?;
        let (specs, browsers) = (self.specs.len(), &self.browsers());
        emit(RunEvent::RunStarted {
            run: &run,
            flows: self.flows.len() + specs,
            specs,
            workers: self.workers(),
            browsers,
        });

        let (kind, options, flows) = (self.kind, &self.attempts, &self.flows[..]);
        let context = RunContext { kind, run_id: run.id, app, options, flows, emit, cancel, caches: &caches };
        let (exported, native): (Vec<_>, Vec<_>) =
            flows.iter().partition(|flow| self.schedule.engine != Engine::Trodden && !is_skipped(kind, flow));
        let access = |flow: &&SelectedFlow| {
            if is_skipped(kind, flow) { DataAccess::default() } else { DataAccess::of(&flow.plan) }
        };
        let order = self.starting_order(&store, &run.environment, &native).await?;
        let (schedule, totals) = (Schedule::new(native.iter().map(access).collect(), order), Mutex::new(run.totals));
        let keep = async |position, mut result: FlowResult| -> Result<()> {
            store.add_result(&run, position, &mut result, self.origin == Origin::Unsaved).await?;
            totals.lock().count(&result);
            emit(RunEvent::FlowFinished { flow: position, result: &result });
            Ok(())
        };
        let set_up = self.run_setup((&self.setup.before, false), &context, flows.len() + specs).await?;
        let is_set_up = set_up.is_empty();
        for (position, result) in set_up {
            keep(position, result).await?;
        }
        let (kept, shared) = (KeptRecords::default(), SharedTrials::default());
        let work = async || -> Result<()> {
            let mut worker = Worker::new(pool.clone()).await;
            while let Some(slot) = schedule.next().await {
                let (mut flow_run, so_far) =
                    (FlowRun::new(&context, slot.position, native[slot.position]), *totals.lock());
                match self.schedule.fail_fast && so_far.failed + so_far.errors > 0 {
                    _ if !is_set_up => flow_run.note("not run, since the set-up did not pass"),
                    true => flow_run.note("not run, after a failure"),
                    false if self.schedule.starts_within.is_some_and(|most| began.elapsed() > most) => {
                        flow_run.result.verdict = Verdict::Cancelled
                    }
                    false => self.run_flow(&mut flow_run, &mut worker, (&kept, &shared)).await?,
                }
                versions.conclude(run.id, flow_run.flow, &mut flow_run.result).await?;
                keep(slot.position, flow_run.result).await?;
            }
            Ok(())
        };
        let mut outcome = try_join_all((0..self.workers()).map(|_| work())).await.map(drop);
        if outcome.is_ok() {
            outcome = kept.remove(&context, pool).await;
        }
        if outcome.is_ok() && is_set_up && !(exported.is_empty() && self.specs.is_empty()) {
            outcome = self.run_in_playwright((&exported, native.len()), &mut caches, &keep, cancel).await;
        }
        let context = RunContext { kind, run_id: run.id, app, options, flows, emit, cancel, caches: &caches };
        let after = totals.lock().all().max(flows.len() + specs + self.setup.before.len());
        for (position, result) in self.run_setup((&self.setup.after, true), &context, after).await? {
            keep(position, result).await?;
        }
        outcome?;

        let run = Run { millis: Some(began.elapsed().as_millis() as u64), totals: *totals.lock(), ..run.clone() };
        store.finish_run(&run).await?;
        emit(RunEvent::RunFinished { run: &run });
        store.prune(&app.project).await?;
        Ok(run)
    }

    /// Like [`Job::execute`], and gives the results whole, with the flows that they propose.
    pub async fn execute_with_results(
        &self,
        emit: Emit<'_>,
        cancel: &CancellationToken,
    ) -> Result<(Run, Vec<FlowResult>)> {
        let results = Mutex::new(Vec::new());
        let keep = |event: RunEvent<'_>| {
            if let RunEvent::FlowFinished { flow, result } = event {
                results.lock().push((flow, result.clone()));
            }
            emit(event);
        };
        let run = self.execute(&keep, cancel).await?;
        let mut results = results.into_inner();
        results.sort_by_key(|(position, _)| *position);
        Ok((run, results.into_iter().map(|(_, result)| result).collect()))
    }

    /// Leaves a browser in the pool, with a new tab for a job like this one.
    pub async fn get_pool_ready(&self) {
        let options = |browser| {
            let usual = self.app.context_options(Some(self.first_in(browser)?));
            Some(ContextOptions { keeps_exchanges: self.attempts.keeps_pictures, ..usual })
        };
        if let Some(pool) = &self.schedule.pool {
            pool.get_ready(options).await;
        }
    }

    async fn run_flow(
        &self,
        run: &mut FlowRun<'_>,
        worker: &mut Worker,
        of_job: (&KeptRecords, &SharedTrials),
    ) -> Result<()> {
        let (flow, cancel, began) = (run.flow, run.context.cancel, Instant::now());
        if flow.skip().is_some() {
            run.note(why_skipped(flow));
        } else if self.kind == RunKind::Run
            && matches!(flow.status, FlowStatus::Draft | FlowStatus::KnownBug | FlowStatus::Edited)
        {
            run.note(flow.status);
        }
        if !is_skipped(self.kind, flow) {
            run.result.verdict = match self.kind {
                _ if cancel.is_cancelled() => Verdict::Cancelled,
                RunKind::Run => {
                    let verdict = cancel.run_until_cancelled(run.run(worker)).await.transpose()?;
                    verdict.filter(|it| *it != Verdict::Error || !cancel.is_cancelled()).unwrap_or(Verdict::Cancelled)
                }
                // These heed a cancel themselves, and first remove what they have made.
                _ => Box::pin(self.leaving_nothing(run, worker, of_job)).await?,
            };
            if let Some(reason) = flow.flow().quarantine.as_ref().filter(|_| self.kind == RunKind::Run) {
                run.note(format!("in quarantine: {reason}"));
                if run.result.verdict == Verdict::Failed {
                    run.result.verdict = Verdict::Quarantined;
                }
            }
            if self.kind != RunKind::Draft && self.origin != Origin::Unsaved {
                submit_run(run, self.pending.get(&flow.id))?;
            }
        }
        run.result.millis = began.elapsed().as_millis() as u64;
        Ok(())
    }

    /// The results get the positions from `first` on.
    async fn run_in_playwright(
        &self,
        (flows, first): (&[&SelectedFlow], usize),
        caches: &mut RunCaches,
        keep: &impl AsyncFn(usize, FlowResult) -> Result<()>,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let (mut mail_source, set_up) = (caches.take_mail_source(), &caches.set_up_values());
        let mail_address = OptionFuture::from(mail_source.as_mut().map(MailSource::api_address)).await.transpose()?;
        let (ScheduleOptions { workers, shard, .. }, browser) = (self.schedule.clone(), self.playwright_browser);
        let (app, specs, mail_address) = (&self.app, &self.specs[..], mail_address.as_deref());
        let (retries, heals) = (self.attempts.retries.unwrap_or(0), !self.attempts.no_heal);
        let request =
            PlaywrightRequest { app, flows, specs, browser, workers, retries, shard, heals, mail_address, set_up };
        let (sender, mut results) = tokio::sync::mpsc::unbounded_channel::<FlowResult>();
        let keeping = async {
            let mut position = first;
            while let Some(mut result) = results.recv().await {
                if flows.iter().any(|flow| flow.case_id() == result.id && flow.plan.takes_screenshots()) {
                    result
                        .notes
                        .push(app.masker.mask("screenshots are not compared with `--engine playwright`").into());
                }
                let is_quarantined = flows.iter().any(|it| it.case_id() == result.id && it.flow().quarantine.is_some());
                if is_quarantined && result.verdict == Verdict::Failed {
                    result.verdict = Verdict::Quarantined;
                }
                if !cancel.is_cancelled() {
                    keep(position, result).await?;
                    position += 1;
                }
            }
            let rest = FlowResult::new("playwright".into(), ".".into(), app.masker.mask("The rest"));
            if cancel.is_cancelled() {
                keep(position, FlowResult { verdict: Verdict::Cancelled, ..rest }).await
            } else {
                Ok(())
            }
        };
        let (repairs, kept) = tokio::join!(request.run(sender, cancel), keeping);
        let review = Review::open(&app.project, None)?;
        repairs?.into_iter().try_for_each(|it| review.submit_locator(it)).and(kept)
    }

    /// With several workers, the longest come first, so that none is left to run alone at the end.
    async fn starting_order(&self, store: &Store, environment: &str, flows: &[&SelectedFlow]) -> Result<Vec<usize>> {
        let mut order = Vec::from_iter(0..flows.len());
        let by_length = self.workers() > 1
            && self.workers() < flows.len()
            && self.kind == RunKind::Run
            && self.origin != Origin::Suite;
        if by_length || self.schedule.failed_first {
            let latest = store.latest_results(environment, flows.len()).await?;
            order.sort_by_cached_key(|at| {
                let last = latest.get(&flows[*at].case_id());
                let millis =
                    || last.map_or_else(|| trodden_project::shard::estimate(flows[*at]), |(_, millis)| *millis);
                std::cmp::Reverse((
                    self.schedule.failed_first && last.is_some_and(|(worked, _)| !worked),
                    std::cmp::Reverse(flows[*at].case.browser),
                    by_length.then(millis),
                ))
            });
        }
        Ok(order)
    }

    /// The catcher listens even if no flow reads mail, because an app that cannot send its mail often fails. Then it is
    /// no matter if something else has the port.
    pub(super) async fn open_mail_source(&self) -> Result<Option<MailSource>> {
        let Some(config) = &self.app.environment.mail else { return Ok(None) };
        let is_read = self
            .flows
            .iter()
            .map(|flow| &flow.plan)
            .chain(self.setup.plans())
            .flat_map(|plan| plan.with_sign_ins())
            .any(|plan| !plan.mail_readers().is_empty());
        let mail_source = MailSource::open(config, &self.app.project).await;
        if is_read { mail_source.map(Some) } else { Ok(mail_source.ok()) }
    }
}
