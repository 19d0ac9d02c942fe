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

pub(crate) use attempt::Pass;
pub use bench::Bench;
pub use desk::Desk;
pub use live::Live;
pub(crate) use people::{Halt, Seating};
pub(crate) use records::Made;
pub(crate) use schedule::Claims;
pub(crate) use screenshot::Shot;
pub use worker::Warm;
pub(crate) use worker::Worker;

use self::people::Sessions;
use self::schedule::Schedule;
use crate::heal::Precedents;
use crate::job::is_skipped;
use crate::mail::PostOffice;
use crate::personal::Codes;
use crate::playwright::PlaywrightJob;
use crate::review::Submission;
use crate::versions::Chronicle;
use crate::{Event, FlowResult, Job, Result, Run, RunKind, Selected, Stage, Standing, Store, Verdict};

/// A job that is under way.
pub(crate) struct Runner<'a> {
    pub job: &'a Job,
    pub run_id: i64,
    pub emit: &'a (dyn Fn(Event<'_>) + Sync),
    pub cancel: &'a CancellationToken,
    /// The records that a flow of a suite has left for those that follow it, each with that flow's position.
    lent: Mutex<Vec<(usize, Made)>>,
    codes: Codes,
    sessions: Arc<Sessions>,
    precedents: OnceLock<Precedents>,
}

/// One flow's turn on a worker.
pub(crate) struct Turn<'a> {
    pub runner: &'a Runner<'a>,
    pub position: usize,
    pub flow: &'a Selected,
    pub result: FlowResult,
    /// Those of the last attempt that has ended.
    pub shots: Vec<Shot>,
    /// For review when the turn ends. Its screenshots are added then.
    pub submissions: Mutex<Vec<Submission>>,
    /// The records that its runs have made.
    pub made: Mutex<Made>,
}

impl Job {
    /// Flows that have not finished when `cancel` fires get the verdict "cancelled".
    pub async fn execute(&self, emit: &(dyn Fn(Event<'_>) + Sync), cancel: &CancellationToken) -> Result<Run> {
        let began = Instant::now();
        let needs_browser = |flow: &Selected| flow.plan.needs_browser() && !is_skipped(self.kind, flow);
        if self.browser.is_none() && (!self.specs.is_empty() || self.flows.iter().any(needs_browser)) {
            self.launch_options()?;
        }
        let codes = Codes::new(self.open_post().await?);
        cancel.run_until_cancelled(crate::app::ensure_running(&self.project, &self.environment)).await.transpose()?;
        let store = self.warm.clone().unwrap_or_default().store_of(&self.project).await?;
        let chronicle = Chronicle::begin(&store, self).await?;
        let run =
            store.begin_run(self.kind, self.label(), self.masker.mask(self.environment.address()).to_string()).await?;
        emit(Event::RunStarted { run: &run, flows: self.flows.len() + self.specs.len(), workers: self.workers });

        let mut runner = Runner {
            job: self,
            run_id: run.id,
            emit,
            cancel,
            lent: Mutex::default(),
            codes,
            sessions: self.warm.as_ref().map(Warm::sessions).unwrap_or_default(),
            precedents: OnceLock::new(),
        };
        let (exported, native): (Vec<_>, Vec<_>) =
            self.flows.iter().partition(|flow| self.browser.is_some() && !is_skipped(self.kind, flow));
        let claims =
            |flow: &&Selected| if is_skipped(self.kind, flow) { Claims::default() } else { Claims::of(&flow.plan) };
        let order = self.starting_order(&store, &run.environment, &native).await?;
        let (schedule, totals) = (Schedule::new(native.iter().map(claims).collect(), order), Mutex::new(run.totals));
        let keep = async |position, mut result: FlowResult| -> Result<()> {
            chronicle.conclude(run.id, &mut result).await?;
            store.add_result(&run, position, &mut result, self.is_tryout).await?;
            totals.lock().count(&result);
            emit(Event::FlowFinished { flow: position, result: &result });
            Ok(())
        };
        let work = async || -> Result<()> {
            let mut worker = Worker::new(self.warm.clone()).await;
            while let Some(slot) = schedule.next().await {
                let position = slot.position;
                let (flow, so_far) = (native[position], *totals.lock());
                let result = if self.fail_fast && so_far.failed + so_far.errors > 0 {
                    FlowResult {
                        notes: vec![self.masker.mask("not run, after a failure")],
                        ..FlowResult::of(flow, &self.masker)
                    }
                } else {
                    runner.take_turn(&mut worker, position, flow).await?
                };
                keep(position, result).await?;
            }
            Ok(())
        };
        try_join_all((0..self.workers).map(|_| work())).await?;
        let lent = std::mem::take(&mut *runner.lent.lock());
        for (position, made) in lent.into_iter().rev() {
            let turn = Turn { made: Mutex::new(made), ..Turn::new(&runner, position, native[position]) };
            turn.remove_what_is_left(&mut Worker::new(self.warm.clone()).await).await?;
        }

        if !(exported.is_empty() && self.specs.is_empty()) {
            let mut playwright = PlaywrightJob::start(self, &exported, runner.codes.post.as_mut()).await?;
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
        emit(Event::RunFinished { run: &run });
        store.prune(&self.project).await?;
        Ok(run)
    }

    /// With several workers, the longest come first, so that none is left to run alone at the end.
    async fn starting_order(&self, store: &Store, environment: &str, flows: &[&Selected]) -> Result<Vec<usize>> {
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
    async fn open_post(&self) -> Result<Option<PostOffice>> {
        let Some(config) = &self.environment.mail else { return Ok(None) };
        let is_read =
            self.flows.iter().flat_map(|flow| flow.plan.with_sign_ins()).any(|plan| !plan.mail_readers().is_empty());
        let post = PostOffice::open(config, &self.project).await;
        if is_read { post.map(Some) } else { Ok(post.ok()) }
    }
}

impl Runner<'_> {
    async fn take_turn(&self, worker: &mut Worker, position: usize, flow: &Selected) -> Result<FlowResult> {
        let (job, began) = (self.job, Instant::now());
        let mut turn = Turn::new(self, position, flow);
        if job.kind == RunKind::Run && matches!(flow.standing, Standing::Draft | Standing::KnownBug | Standing::Edited)
        {
            turn.note(flow.standing);
        }
        if !is_skipped(job.kind, flow) {
            turn.result.verdict = match job.kind {
                _ if self.cancel.is_cancelled() => Verdict::Cancelled,
                RunKind::Run => {
                    let verdict = self.cancel.run_until_cancelled(turn.run(worker)).await.transpose()?;
                    verdict
                        .filter(|it| *it != Verdict::Error || !self.cancel.is_cancelled())
                        .unwrap_or(Verdict::Cancelled)
                }
                // These heed a cancel themselves, and first remove what they have made.
                RunKind::Verify | RunKind::Draft => Box::pin(turn.leaving_nothing(worker)).await?,
            };
            turn.submit_for_review()?;
        }
        Ok(FlowResult { millis: began.elapsed().as_millis() as u64, ..turn.result })
    }
}

impl<'a> Turn<'a> {
    fn new(runner: &'a Runner<'a>, position: usize, flow: &'a Selected) -> Self {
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
