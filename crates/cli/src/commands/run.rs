//! `run`.

use anyhow::Result;
use clap::Args;
use trodden_app::Frontend;
use trodden_app::debug::{DebugRequest, StepRef};
use trodden_app::run::{AttemptOptions, Engine, PlaywrightBrowser, RunCommand, RunRequest, ScheduleOptions, run};
use trodden_app::watch::Watch;
use trodden_common::Error;
use trodden_flow::Time;
use trodden_project::Selection;
use trodden_project::shard::Shard;

use super::comment_flags::CommentFlags;
use super::project;
use super::run_flags::{RunFlags, clear_junit};
use crate::console::Console;
use crate::exit::{self, Exit};
use crate::terminal::DIM;
use crate::terminal::println;

const TEAMS: &str = "Teams and CI";
/// These are about a run's results, or about many flows at once. A debugged run has neither.
const NOT_DEBUGGED: [&str; 14] = [
    "watch",
    "retries",
    "repeat",
    "workers",
    "fail_fast",
    "failed_first",
    "engine",
    "shard",
    "distributed",
    "json",
    "junit",
    "pr",
    "trace",
    "video",
];

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    flags: RunFlags,
    /// Try a failing flow again, up to this many times. One that then passes is "flaky" [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=10))]
    retries: Option<u32>,
    /// Run each flow this many times, to find one that is flaky
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000), conflicts_with_all = ["distributed", "engine"])]
    repeat: Option<u16>,
    /// Stay, and run each flow again when it is saved
    #[arg(long, conflicts_with_all = ["shard", "distributed", "engine", "json", "junit", "pr"])]
    watch: bool,
    /// Stop at a failure, to look at the page, edit the step and go on
    #[arg(long, conflicts_with_all = NOT_DEBUGGED)]
    debug: bool,
    /// Debug, and also stop before this line: 12, sign-in.flow.yaml:4, start or end
    #[arg(long = "break", value_name = "LINE", conflicts_with_all = NOT_DEBUGGED)]
    breaks: Vec<StepRef>,
    /// Debug with no window
    #[arg(long, conflicts_with = "headed")]
    headless: bool,
    /// Start no more flows once one has failed
    #[arg(long, conflicts_with_all = ["distributed", "engine"])]
    fail_fast: bool,
    /// Begin with the flows that failed the last time
    #[arg(long, conflicts_with_all = ["distributed", "engine"])]
    failed_first: bool,
    /// Give each flow a new browser context, and never one that has been wiped
    #[arg(long, conflicts_with = "distributed")]
    no_reuse: bool,
    /// Let generated flows write to other machines than this one
    #[arg(long, conflicts_with = "distributed")]
    allow_writes: bool,
    /// Export the flows, and run them with the project's Playwright. `--browser` is then one of its own, and may be webkit
    #[arg(long, conflicts_with = "video", value_parser = ["playwright"])]
    engine: Option<String>,
    /// Run one share of the flows, such as 2/8. `trodden report --merge` joins the results
    #[arg(long, value_name = "N/OF", conflicts_with_all = ["distributed", "pr"], help_heading = TEAMS)]
    shard: Option<Shard>,
    /// Have the team's workers run the flows
    #[arg(long, requires = "queue", conflicts_with_all = ["engine", "headed", "workers"], help_heading = TEAMS)]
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

fn playwright_browser(names: &[String]) -> Result<Option<PlaywrightBrowser>> {
    match &*names.join(",") {
        "" => Ok(None),
        "chromium" => Ok(Some(PlaywrightBrowser::Chromium)),
        "firefox" => Ok(Some(PlaywrightBrowser::Firefox)),
        "webkit" => Ok(Some(PlaywrightBrowser::Webkit)),
        other => {
            let why = "`--engine playwright` takes one of chromium, firefox and webkit";
            Err(Error::Request(format!("--browser {other}: {why}")).into())
        }
    }
}

impl Run {
    pub fn of_suite(mut self, name: String) -> Self {
        self.flags.which.suite = Some(name);
        self
    }

    pub async fn execute(mut self) -> Result<Exit> {
        clear_junit(self.flags.junit.as_deref())?;
        let engine = match self.engine {
            Some(_) => Engine::Playwright(playwright_browser(&std::mem::take(&mut self.flags.browser))?),
            None => Engine::Trodden,
        };
        let Self { retries, shard, fail_fast, failed_first, no_reuse, allow_writes, ref flags, .. } = self;
        let mut options = flags.options(allow_writes)?;
        options.attempts = AttemptOptions { retries, no_reuse, ..options.attempts };
        let repeats = self.repeat.map(usize::from);
        options.schedule = ScheduleOptions { repeats, engine, shard, fail_fast, failed_first, ..options.schedule };
        let (project, selection) = (project()?, Selection::from(flags.which.clone()));
        if self.debug || !self.breaks.is_empty() {
            let request = DebugRequest { selection, options, breaks: self.breaks, starts_stopped: false };
            return crate::debugger::debug(&project, request, self.headless).await;
        }
        let console = Console::new(&project, flags.json);
        if self.watch {
            return keep_running(Watch::begin(&project, selection, options)?, &console).await;
        }
        let kind = match self.queue.filter(|_| self.distributed) {
            Some(address) => RunCommand::Distribute(address, self.queue_timeout.0),
            None => RunCommand::Run,
        };
        let completed =
            run(&project, RunRequest { kind, selection, options }, &self.comment.target(), &console).await?;
        let exit = self.flags.deliver(&project, completed).await?;
        // There may be more shards than flows.
        Ok(if shard.is_some() && exit == Exit::BadInput { Exit::Passed } else { exit })
    }
}

/// A mistake in a file is shown, and waited out like a failure.
async fn keep_running(mut watch: Watch, console: &Console) -> Result<Exit> {
    let (mut saved, cancel) = (None::<Vec<_>>, console.cancel());
    loop {
        let outcome = watch.run(saved.as_deref(), &|event| console.event(event), &cancel).await;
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
