//! Running and verifying flows.

use std::path::PathBuf;
use std::time::Duration;

use trodden_common::{Result, boxed};
pub use trodden_playwright::PlaywrightBrowser;
use trodden_project::{Project, Selection, shard};
pub use trodden_runner::AttemptOptions;
use trodden_store::{Emit, Run, RunKind, RunReport, Store};
use trodden_team::queue::{Queue, distribute};
use trodden_team::runs::ShareStatus;
use trodden_team::shards::{self, Shards};
use trodden_team::{Team, files};
use trodden_verify::Job;
pub use trodden_verify::{Engine, JobOptions, ScheduleOptions, VerifyOptions};

use crate::consent::with_consent;
use crate::publish::share;
use crate::{CommentTarget, Frontend, Notice};

#[derive(Clone)]
pub struct RunRequest {
    pub kind: RunCommand,
    pub selection: Selection,
    pub options: JobOptions,
}

#[derive(Clone, PartialEq, Eq)]
pub enum RunCommand {
    Run,
    /// On the workers of the queue at this address, which are given up on after so long without an answer.
    Distribute(String, Duration),
    Verify,
    /// Verify, apply what is proposed for weak flows, and verify those again.
    Strengthen,
}

/// All has been checked and agreed to, and no browser has started.
pub struct PreparedRun {
    project: Project,
    request: RunRequest,
    job: Job,
    queue: Option<Queue>,
}

pub struct CompletedRun {
    pub run: Run,
    shared: ShareStatus,
    /// Each flow's last result, where there were several rounds.
    strengthened: Option<RunReport>,
}

/// Prepares and executes, and comments with the results or with the fact that there are none.
#[boxed(?Send)]
pub async fn run(
    project: &Project,
    request: RunRequest,
    comment: &CommentTarget,
    frontend: &dyn Frontend,
) -> Result<CompletedRun> {
    let (topic, is_shard) =
        (request.options.topic(project, &request.selection), request.options.schedule.shard.is_some());
    let outcome = async { PreparedRun::prepare(project, request, frontend).await?.execute(frontend).await }.await;
    // A shard is told of when all are merged.
    if is_shard { outcome } else { announced(project, &topic, outcome, comment, frontend).await }
}

/// Joins shards' files, or folders of them, into one run. With none, those of the project are taken.
#[boxed(?Send)]
pub async fn merge(
    project: &Project,
    paths: &[PathBuf],
    comment: &CommentTarget,
    frontend: &dyn Frontend,
) -> Result<CompletedRun> {
    let usual = [shards::folder(project)];
    let shards = Shards::read(if paths.is_empty() { &usual } else { paths })?;
    let (topic, work) = (shards.topic(), async |emit: Emit<'_>| shards.merge(project, emit).await);
    let outcome = share(project, frontend, &Default::default(), work).await;
    announced(project, &topic, outcome.map(CompletedRun::from), comment, frontend).await
}

/// Takes the durations of the run's flows that worked into the file that shards go by. Gives that file.
pub fn write_timings(project: &Project, report: &RunReport) -> Result<PathBuf> {
    // A flow's whole time may hold the start of a browser, or a sign-in.
    let timed = report.flows.iter().filter(|flow| flow.verdict.worked() == Some(true));
    shard::write_timings(project, timed.filter_map(|flow| Some((flow.id.clone(), flow.attempts.last()?.millis))))
}

#[boxed(?Send)]
pub(crate) async fn announced(
    project: &Project,
    topic: &str,
    outcome: Result<CompletedRun>,
    comment: &CommentTarget,
    frontend: &dyn Frontend,
) -> Result<CompletedRun> {
    comment.announce(project, topic, outcome.as_ref().ok().map(|it| (&it.run, &it.shared)), frontend).await?;
    outcome
}

impl PreparedRun {
    #[boxed(?Send)]
    pub async fn prepare(project: &Project, mut request: RunRequest, frontend: &dyn Frontend) -> Result<Self> {
        request.options.schedule.runs_setup = true;
        let RunRequest { kind, selection, options } = &request;
        options.schedule.shard.into_iter().for_each(|own| shards::forget(project, own));
        let is_run = matches!(kind, RunCommand::Run | RunCommand::Distribute(..));
        if let Some(name) = selection.suite.as_ref().filter(|_| is_run)
            && let Some(fetched) = files::fetch_suite(project, name).await?
        {
            frontend.notice(Notice::FetchedSuite(fetched.added.len()));
        }
        let (job, queue) = match kind {
            RunCommand::Distribute(address, _) => (
                Job::for_queue(project, selection, options)?,
                Some(Queue::open(address, Team::required(project)?).await?),
            ),
            _ => (
                prepare_job(if is_run { RunKind::Run } else { RunKind::Verify }, project, selection, options, frontend)
                    .await?,
                None,
            ),
        };
        Ok(Self { project: project.clone(), request, job, queue })
    }

    /// The run is shared with the team as it goes on, or else written to its shard's file.
    #[boxed(?Send)]
    pub async fn execute(self, frontend: &dyn Frontend) -> Result<CompletedRun> {
        if let Some(own) = self.request.options.schedule.shard {
            let run = self.execute_unshared(frontend).await?;
            frontend.notice(Notice::WroteShard(own, &shards::write(&self.project, &self.job, own, run.id).await?));
            return Ok((run, ShareStatus::Alone).into());
        }
        let Self { project, request: RunRequest { kind, selection, options }, job, queue } = self;
        let (cancel, mut strengthened) = (frontend.cancel(), None);
        let work = async |emit: Emit<'_>| match (kind, &queue) {
            (RunCommand::Distribute(_, patience), Some(queue)) => {
                distribute(queue, (&project, &job, &options), patience, emit, &cancel).await
            }
            (RunCommand::Strengthen, _) => {
                Ok(strengthened.insert(job.strengthen(&selection, &options, emit, &cancel).await?).run.clone())
            }
            _ => job.execute(emit, &cancel).await,
        };
        let (run, shared) = share(&project, frontend, &cancel, work).await?;
        Ok(CompletedRun { run, shared, strengthened })
    }

    #[boxed(?Send)]
    pub async fn execute_unshared(&self, frontend: &dyn Frontend) -> Result<Run> {
        self.job.execute(&|event| frontend.event(event), &frontend.cancel()).await
    }
}

/// Asks first, if the job would change data on another machine.
#[boxed(?Send)]
pub(crate) async fn prepare_job(
    kind: RunKind,
    project: &Project,
    selection: &Selection,
    options: &JobOptions,
    frontend: &dyn Frontend,
) -> Result<Job> {
    let prepare = async |has_agreed: bool| {
        let mut options = options.clone();
        options.app.allow_writes |= has_agreed;
        Job::prepare(kind, project, selection, &options).await
    };
    with_consent(frontend, prepare).await
}

impl CompletedRun {
    #[boxed(?Send)]
    pub async fn report(self, project: &Project) -> Result<RunReport> {
        match self.strengthened {
            Some(report) => Ok(report),
            None => Ok(Store::report(project, Some(self.run.id)).await?),
        }
    }
}

impl From<(Run, ShareStatus)> for CompletedRun {
    fn from((run, shared): (Run, ShareStatus)) -> Self {
        Self { run, shared, strengthened: None }
    }
}
