use anstream::{eprintln, println};
use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tokio_util::sync::CancellationToken;
use trodden_engine::playwright::PlaywrightBrowser;
use trodden_engine::{Job, Options, Project, RunKind, Selection, Shard, Watch};
use trodden_flow::Time;
use trodden_team::queue::{Queue, distribute};
use trodden_team::runs::{Emit, ShareStatus};
use trodden_team::{Team, files, shards};

use super::announcing::{CommentFlags, watch_and_share};
use super::project;
use super::run_flags::RunFlags;
use crate::exit::{self, Exit, Interrupts};
use crate::terminal::{DIM, RunPrinter, count};

const TEAMS: &str = "Teams and CI";

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    flags: RunFlags,
    /// Try a failing flow again, up to this many times. One that then passes is "flaky"
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = clap::value_parser!(u32).range(..=10))]
    retries: u32,
    /// Stay, and run each flow again when it is saved
    #[arg(long, conflicts_with_all = ["shard", "distributed", "browser", "json", "junit", "pr"])]
    watch: bool,
    /// Start no more flows once one has failed
    #[arg(long, conflicts_with_all = ["distributed", "browser"])]
    fail_fast: bool,
    /// Begin with the flows that failed the last time
    #[arg(long, conflicts_with_all = ["distributed", "browser"])]
    failed_first: bool,
    /// Give each flow a new browser context, and never one that has been wiped
    #[arg(long, conflicts_with = "distributed")]
    no_reuse: bool,
    /// Let generated flows write to other machines than this one
    #[arg(long, conflicts_with = "distributed")]
    allow_writes: bool,
    /// Export the flows, and run them in this browser with the project's Playwright
    #[arg(long, value_parser = PossibleValuesParser::new(["firefox", "webkit", "chromium"]).map(browser_named))]
    browser: Option<PlaywrightBrowser>,
    /// Run one share of the flows, such as 2/8. `trodden report --merge` joins the results
    #[arg(long, value_name = "N/OF", conflicts_with_all = ["distributed", "pr"], help_heading = TEAMS)]
    shard: Option<Shard>,
    /// Have the team's workers run the flows
    #[arg(long, requires = "queue", conflicts_with_all = ["browser", "headed", "workers"], help_heading = TEAMS)]
    distributed: bool,
    /// The address of the workers' NATS
    #[arg(long, env = "TRODDEN_QUEUE", hide_env_values = true, value_name = "URL", help_heading = TEAMS)]
    queue: Option<String>,
    /// Give up when no worker has answered for so long
    #[arg(long, default_value = "10m", value_name = "TIME", help_heading = TEAMS)]
    queue_timeout: Time,
    #[command(flatten, next_help_heading = TEAMS)]
    comment: CommentFlags,
}

fn browser_named(name: String) -> PlaywrightBrowser {
    match name.as_str() {
        "firefox" => PlaywrightBrowser::Firefox,
        "webkit" => PlaywrightBrowser::Webkit,
        _ => PlaywrightBrowser::Chromium,
    }
}

impl Run {
    pub fn of_suite(mut self, name: String) -> Self {
        self.flags.which.suite = Some(name);
        self
    }

    pub async fn execute(self) -> Result<Exit> {
        let Self { retries, browser, shard, fail_fast, failed_first, no_reuse, allow_writes, ref flags, .. } = self;
        let options =
            Options { retries, browser, shard, fail_fast, failed_first, no_reuse, allow_writes, ..flags.options() };
        let (project, selection) = (project()?, Selection::from(flags.which.clone()));
        if self.watch {
            return keep_running(&project, selection, options).await;
        }
        let Some(shard) = shard else {
            let outcome = self.run_whole(&project, &selection, &options).await;
            let run = self.comment.announce(&project, &options.topic(&project, &selection), outcome).await?;
            return flags.deliver_stored(&project, &run).await;
        };
        shards::forget(&project, shard);
        fetch_suite(&project, &selection).await?;
        let job = Job::prepare(RunKind::Run, &project, &selection, &options).await?;
        let run = watch(&job, &project, RunKind::Run, flags.json, &Interrupts::listen()?.next()).await?;
        eprintln!("Wrote shard {shard} to {}", shards::write(&project, &job, shard, run.id).await?.display());
        // There may be more shards than flows.
        flags.deliver_stored(&project, &run).await.map(|exit| if exit == Exit::BadInput { Exit::Passed } else { exit })
    }

    async fn run_whole(
        &self,
        project: &Project,
        selection: &Selection,
        options: &Options,
    ) -> Result<(trodden_engine::Run, ShareStatus)> {
        fetch_suite(project, selection).await?;
        let (job, queue) = match self.queue.as_ref().filter(|_| self.distributed) {
            Some(address) => (
                Job::outline(project, selection, options)?,
                Some(Queue::open(address, Team::required(project)?).await?),
            ),
            None => (Job::prepare(RunKind::Run, project, selection, options).await?, None),
        };
        let cancel = Interrupts::listen()?.next();
        let work = async |emit: Emit<'_>| match &queue {
            Some(queue) => distribute(queue, (project, &job, options), self.queue_timeout.0, emit, &cancel).await,
            None => job.execute(emit, &cancel).await,
        };
        watch_and_share(project, (RunKind::Run, self.flags.json), &cancel, work).await
    }
}

async fn fetch_suite(project: &Project, selection: &Selection) -> Result<()> {
    if let Some(name) = &selection.suite
        && let Some(fetched) = files::fetch_suite(project, name).await?
    {
        eprintln!("Fetched the suite from the team: {}.", count(fetched.added.len(), "file"));
    }
    Ok(())
}

/// A mistake in a file is shown, and waited out like a failure.
async fn keep_running(project: &Project, selection: Selection, options: Options) -> Result<Exit> {
    let (mut watch, mut saved, cancel) =
        (Watch::begin(project, selection, options)?, None::<Vec<_>>, Interrupts::listen()?.next());
    loop {
        let live = RunPrinter::new(project.root.clone(), RunKind::Run, false);
        let outcome = watch.run(saved.as_deref(), &|event| live.show(event), &cancel).await;
        let has_told = outcome.map_or_else(|error| exit::report(&error.into()) != Exit::Passed, |run| run.is_some());
        if has_told && !cancel.is_cancelled() {
            println!("{DIM}Watching for saved flows. Ctrl-C ends it.{DIM:#}\n");
        }
        saved = match cancel.run_until_cancelled(watch.saved()).await {
            None => return Ok(Exit::Interrupted),
            saved => saved,
        };
    }
}

/// Executes a job with its progress on show.
pub async fn watch(
    job: &Job,
    project: &Project,
    kind: RunKind,
    to_stderr: bool,
    cancel: &CancellationToken,
) -> Result<trodden_engine::Run> {
    let live = RunPrinter::new(project.root.clone(), kind, to_stderr);
    Ok(job.execute(&|event| live.show(event), cancel).await?)
}
