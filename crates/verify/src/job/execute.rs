//! Running a job's flows over its workers, and storing each result as it comes.

mod attempt;
mod bench;
mod desk;
mod evidence;
mod healing;
mod host;
mod live;
mod outage;
mod people;
mod portrait;
mod records;
mod schedule;
mod screenshot;
mod worker;

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use futures_util::future::try_join_all;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(crate) use attempt::AttemptOutcome;
pub use bench::AuthoringSession;
pub use desk::StepRunner;
pub use live::LiveFlow;
pub(crate) use people::{LoginError, LoginManager};
pub(crate) use records::CreatedRecords;
pub(crate) use schedule::DataAccess;
pub(crate) use screenshot::ScreenshotResult;
pub use worker::BrowserPool;
pub(crate) use worker::Worker;

use self::people::LoginCache;
use self::schedule::Schedule;
use crate::heal::RepairDecisions;
use crate::job::is_skipped;
use crate::mail::MailSource;
use crate::personal::OneTimeCodes;
use crate::playwright::PlaywrightJob;
use crate::review::Submission;
use crate::versions::VersionRecorder;
use crate::{FlowResult, FlowStatus, Job, Result, Run, RunEvent, RunKind, SelectedFlow, Stage, Store, Verdict};

/// A job that is under way.
pub(crate) struct RunContext<'a> {
    pub job: &'a Job,
    pub run_id: i64,
    pub emit: &'a (dyn Fn(RunEvent<'_>) + Sync),
    pub cancel: &'a CancellationToken,
    /// The records that a flow of a suite has left for those that follow it, each with that flow's position.
    lent: Mutex<Vec<(usize, CreatedRecords)>>,
    codes: OneTimeCodes,
    sessions: Arc<LoginCache>,
    decisions: OnceLock<RepairDecisions>,
}

/// One flow's turn on a worker.
pub(crate) struct FlowRun<'a> {
    pub runner: &'a RunContext<'a>,
    pub position: usize,
    pub flow: &'a SelectedFlow,
    pub result: FlowResult,
    /// Those of the last attempt that has ended.
    pub shots: Vec<ScreenshotResult>,
    /// For review when the turn ends. Its screenshots are added then.
    pub submissions: Mutex<Vec<Submission>>,
    /// The records that its runs have made.
    pub made: Mutex<CreatedRecords>,
}

impl Job {
    /// Flows that have not finished when `cancel` fires get the verdict "cancelled".
    pub async fn execute(&self, emit: &(dyn Fn(RunEvent<'_>) + Sync), cancel: &CancellationToken) -> Result<Run> {
        let began = Instant::now();
        let needs_browser = |flow: &SelectedFlow| flow.plan.needs_browser() && !is_skipped(self.kind, flow);
        if self.browser.is_none() && (!self.specs.is_empty() || self.flows.iter().any(needs_browser)) {
            self.launch_options()?;
        }
        let codes = OneTimeCodes::new(self.open_mail_source().await?);
        cancel.run_until_cancelled(crate::app::ensure_running(&self.project, &self.environment)).await.transpose()?;
        let store = self.pool.clone().unwrap_or_default().store_of(&self.project).await?;
        let version_recorder = VersionRecorder::begin(&store, self).await?;
        let run =
            store.begin_run(self.kind, self.label(), self.masker.mask(self.environment.address()).to_string()).await?;
        emit(RunEvent::RunStarted { run: &run, flows: self.flows.len() + self.specs.len(), workers: self.workers });

        let mut runner = RunContext {
            job: self,
            run_id: run.id,
            emit,
            cancel,
            lent: Mutex::default(),
            codes,
            sessions: self.pool.as_ref().map(BrowserPool::sessions).unwrap_or_default(),
            decisions: OnceLock::new(),
        };
        let (exported, native): (Vec<_>, Vec<_>) =
            self.flows.iter().partition(|flow| self.browser.is_some() && !is_skipped(self.kind, flow));
        let claims = |flow: &&SelectedFlow| {
            if is_skipped(self.kind, flow) { DataAccess::default() } else { DataAccess::of(&flow.plan) }
        };
        let order = self.starting_order(&store, &run.environment, &native).await?;
        let (schedule, totals) = (Schedule::new(native.iter().map(claims).collect(), order), Mutex::new(run.totals));
        let keep = async |position, mut result: FlowResult| -> Result<()> {
            version_recorder.conclude(run.id, &mut result).await?;
            store.add_result(&run, position, &mut result, self.is_tryout).await?;
            totals.lock().count(&result);
            emit(RunEvent::FlowFinished { flow: position, result: &result });
            Ok(())
        };
        let work = async || -> Result<()> {
            let mut worker = Worker::new(self.pool.clone()).await;
            while let Some(slot) = schedule.next().await {
                let position = slot.position;
                let (flow, so_far) = (native[position], *totals.lock());
                let result = if self.fail_fast && so_far.failed + so_far.errors > 0 {
                    FlowResult {
                        notes: vec![self.masker.mask("not run, after a failure")],
                        ..FlowResult::of(flow, &self.masker)
                    }
                } else {
                    runner.run_flow(&mut worker, position, flow).await?
                };
                keep(position, result).await?;
            }
            Ok(())
        };
        try_join_all((0..self.workers).map(|_| work())).await?;
        let lent = std::mem::take(&mut *runner.lent.lock());
        for (position, made) in lent.into_iter().rev() {
            let flow_run = FlowRun { made: Mutex::new(made), ..FlowRun::new(&runner, position, native[position]) };
            flow_run.remove_what_is_left(&mut Worker::new(self.pool.clone()).await).await?;
        }

        if !(exported.is_empty() && self.specs.is_empty()) {
            let mut playwright = PlaywrightJob::start(self, &exported, runner.codes.mail_source.as_mut()).await?;
            for position in native.len().. {
                match cancel
                    .run_until_cancelled(playwright.next())
                    .await
                    .filter(|_| !cancel.is_cancelled())
                    .transpose()?
                {
                    Some(Some(mut result)) => {
                        if exported.iter().any(|flow| flow.id == result.id && flow.plan.takes_screenshots()) {
                            result.notes.push(self.masker.mask("screenshots are not compared with `--browser`"));
                        }
                        keep(position, result).await?
                    }
                    Some(None) => break,
                    None => {
                        let rest = FlowResult::new("playwright".into(), ".".into(), self.masker.mask("The rest"));
                        keep(position, FlowResult { verdict: Verdict::Cancelled, ..rest }).await?;
                        break;
                    }
                }
            }
        }
        let run = Run { millis: Some(began.elapsed().as_millis() as u64), totals: *totals.lock(), ..run.clone() };
        store.finish_run(&run).await?;
        emit(RunEvent::RunFinished { run: &run });
        store.prune(&self.project).await?;
        Ok(run)
    }

    /// With several workers, the longest come first, so that none is left to run alone at the end.
    async fn starting_order(&self, store: &Store, environment: &str, flows: &[&SelectedFlow]) -> Result<Vec<usize>> {
        let mut order = Vec::from_iter(0..flows.len());
        let by_length = self.workers > 1 && self.workers < flows.len() && self.kind == RunKind::Run && !self.is_ordered;
        if by_length || self.failed_first {
            let latest = store.latest_results(environment, flows.len()).await?;
            order.sort_by_cached_key(|at| {
                let last = latest.get(&flows[*at].id);
                let millis = || last.map_or_else(|| crate::spread::estimate(flows[*at]), |(_, millis)| *millis);
                std::cmp::Reverse((
                    self.failed_first && last.is_some_and(|(worked, _)| !worked),
                    by_length.then(millis),
                ))
            });
        }
        Ok(order)
    }

    /// The catcher listens even if no flow reads mail, because an app that cannot send its mail often fails. Then it is
    /// no matter if something else has the port.
    async fn open_mail_source(&self) -> Result<Option<MailSource>> {
        let Some(config) = &self.environment.mail else { return Ok(None) };
        let is_read =
            self.flows.iter().flat_map(|flow| flow.plan.with_sign_ins()).any(|plan| !plan.mail_readers().is_empty());
        let mail_source = MailSource::open(config, &self.project).await;
        if is_read { mail_source.map(Some) } else { Ok(mail_source.ok()) }
    }
}

impl RunContext<'_> {
    async fn run_flow(&self, worker: &mut Worker, position: usize, flow: &SelectedFlow) -> Result<FlowResult> {
        let (job, began) = (self.job, Instant::now());
        let mut flow_run = FlowRun::new(self, position, flow);
        if job.kind == RunKind::Run
            && matches!(flow.status, FlowStatus::Draft | FlowStatus::KnownBug | FlowStatus::Edited)
        {
            flow_run.note(flow.status);
        }
        if !is_skipped(job.kind, flow) {
            flow_run.result.verdict = match job.kind {
                _ if self.cancel.is_cancelled() => Verdict::Cancelled,
                RunKind::Run => {
                    let verdict = self.cancel.run_until_cancelled(flow_run.run(worker)).await.transpose()?;
                    verdict
                        .filter(|it| *it != Verdict::Error || !self.cancel.is_cancelled())
                        .unwrap_or(Verdict::Cancelled)
                }
                // These heed a cancel themselves, and first remove what they have made.
                RunKind::Verify | RunKind::Draft => Box::pin(flow_run.leaving_nothing(worker)).await?,
            };
            flow_run.submit_for_review()?;
        }
        Ok(FlowResult { millis: began.elapsed().as_millis() as u64, ..flow_run.result })
    }
}

impl<'a> FlowRun<'a> {
    fn new(runner: &'a RunContext<'a>, position: usize, flow: &'a SelectedFlow) -> Self {
        let result = FlowResult::of(flow, &runner.job.masker);
        Self {
            runner,
            position,
            flow,
            result,
            shots: Vec::new(),
            submissions: Mutex::default(),
            made: Mutex::default(),
        }
    }

    pub fn note(&mut self, note: impl std::fmt::Display) {
        let note = self.runner.job.masker.mask(note);
        if !self.result.notes.iter().any(|known| **known == *note) {
            self.result.notes.push(note);
        }
    }

    async fn run(&mut self, worker: &mut Worker) -> Result<Verdict> {
        let mut verdict = self.attempt(worker, Stage::First).await?.verdict;
        let mut has_failed = false;
        for _ in 0..self.runner.job.retries {
            if verdict == Verdict::Passed {
                break;
            }
            has_failed |= verdict == Verdict::Failed;
            verdict = self.attempt(worker, Stage::Retry).await?.verdict;
        }
        // A browser that died on the first try does not make the flow flaky.
        Ok(match verdict {
            Verdict::Passed if has_failed => Verdict::Flaky,
            Verdict::Passed if self.result.attempts.iter().any(|attempt| !attempt.heals.is_empty()) => Verdict::Healed,
            Verdict::Error if has_failed => Verdict::Failed,
            verdict => verdict,
        })
    }
}
