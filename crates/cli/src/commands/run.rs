use std::path::PathBuf;

use anstream::eprintln;
use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tokio_util::sync::CancellationToken;
use trodden_engine::playwright::PlaywrightBrowser;
use trodden_engine::{
    Error, Job, Options, Project, RunKind, RunReport, Selection, Shard, Store, Strength, report, write_file,
};
use trodden_flow::Time;
use trodden_team::queue::{Queue, distribute};
use trodden_team::runs::Emit;
use trodden_team::{Team, files, shards};

use super::announcing::{CommentFlags, watch_and_share};
use super::{Which, project};
use crate::exit::{Exit, Interrupts};
use crate::terminal::{self, Live, count};

const TEAMS: &str = "Teams and CI";

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    flags: RunFlags,
    /// Try a failing flow again, up to this many times. One that then passes is "flaky"
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = clap::value_parser!(u32).range(..=10))]
    retries: u32,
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

fn strength_named(name: String) -> Strength {
    if name == "strong" { Strength::Strong } else { Strength::Weak }
}

fn browser_named(name: String) -> PlaywrightBrowser {
    match name.as_str() {
        "firefox" => PlaywrightBrowser::Firefox,
        "webkit" => PlaywrightBrowser::Webkit,
        _ => PlaywrightBrowser::Chromium,
    }
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    flags: RunFlags,
    /// Verify away from this machine without asking, though the flows may change data there
    #[arg(long)]
    allow_writes: bool,
    /// Only check that the flows pass twice, and not that they fail when the app is sabotaged
    #[arg(long, conflicts_with_all = ["require", "max_sabotages", "strengthen"])]
    no_proof: bool,
    /// Apply what is proposed for weak flows, and verify them again
    #[arg(long)]
    strengthen: bool,
    /// Fail a flow that is weaker than this
    #[arg(long, value_name = "STRENGTH", value_parser = PossibleValuesParser::new(["strong", "weak"]).map(strength_named))]
    require: Option<Strength>,
    /// The most sabotaged runs for one flow [default: 20]
    #[arg(long, value_name = "N")]
    max_sabotages: Option<usize>,
    /// Accept a pending version that loses a person, a file or an expectation
    #[arg(long)]
    allow_loss: bool,
}

#[derive(Args)]
struct RunFlags {
    #[command(flatten)]
    which: Which,
    /// The app's address
    #[arg(long, env = "TRODDEN_URL", hide_env_values = true)]
    url: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// How many flows run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: Option<u8>,
    /// How long each step may wait [default: 5s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// Emulate a phone or tablet, such as "iPhone 15" or "Pixel 7"
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Show the browser
    #[arg(long)]
    headed: bool,
    /// Keep a picture of each step
    #[arg(long)]
    trace: bool,
    /// Fail at a target that matches nothing, without looking for a replacement
    #[arg(long)]
    no_heal: bool,
    /// Print the results as JSON; progress goes to standard error
    #[arg(long)]
    json: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Run {
    pub fn of_suite(mut self, name: String) -> Self {
        self.flags.which.suite = Some(name);
        self
    }

    pub async fn execute(self) -> Result<Exit> {
        let (project, flags) = (project()?, &self.flags);
        let options = Options { retries: self.retries, browser: self.browser, shard: self.shard, ..flags.options() };
        let (selection, shown) = (Selection::from(flags.which.clone()), (RunKind::Run, flags.json));
        if let Some(name) = &selection.suite
            && let Some(fetched) = files::fetch_suite(&project, name).await?
        {
            eprintln!("Fetched the suite from the team: {}.", count(fetched.added.len(), "file"));
        }
        let (job, queue) = match self.queue.as_ref().filter(|_| self.distributed) {
            Some(address) => (
                Job::outline(&project, &selection, &options)?,
                Some(Queue::open(address, Team::required(&project)?).await?),
            ),
            None => (Job::prepare(RunKind::Run, &project, &selection, &options).await?, None),
        };
        let cancel = Interrupts::listen()?.next();
        if let Some(shard) = self.shard {
            let run = watch(&job, &project, RunKind::Run, flags.json, &cancel).await?;
            eprintln!("Wrote shard {shard} to {}", shards::write(&project, &job, shard, run.id).await?.display());
            // There may be more shards than flows.
            return flags
                .deliver_stored(&project, &run)
                .await
                .map(|exit| if exit == Exit::BadInput { Exit::Passed } else { exit });
        }
        let work = async |emit: Emit<'_>| match &queue {
            Some(queue) => distribute(queue, (&project, &job, &options), self.queue_timeout.0, emit, &cancel).await,
            None => job.execute(emit, &cancel).await,
        };
        let (run, shared) = watch_and_share(&project, shown, &cancel, work).await?;
        self.comment.announce(&project, &run, &shared, &job.topic).await?;
        flags.deliver_stored(&project, &run).await
    }
}

impl Verify {
    pub async fn execute(self) -> Result<Exit> {
        let (project, flags, selection) = (project()?, &self.flags, self.flags.which.clone().into());
        let options = Options {
            no_proof: self.no_proof,
            require: self.require,
            most_sabotages: self.max_sabotages,
            allow_loss: self.allow_loss,
            ..flags.options()
        };
        let job = Job::prepare(RunKind::Verify, &project, &selection, &options).await?;
        ask_before_writing(&job, self.allow_writes)?;
        let cancel = Interrupts::listen()?.next();
        let mut strengthened = None;
        let work = async |emit: Emit<'_>| match self.strengthen {
            true => Ok(strengthened.insert(job.strengthen(&selection, &options, emit, &cancel).await?).run.clone()),
            false => job.execute(emit, &cancel).await,
        };
        let (run, _) = watch_and_share(&project, (RunKind::Verify, flags.json), &cancel, work).await?;
        match strengthened {
            Some(results) => flags.deliver(&results),
            None => flags.deliver_stored(&project, &run).await,
        }
    }
}

pub fn ask_before_writing(job: &Job, allow_writes: bool) -> Result<(), Error> {
    let sites = Vec::from_iter(job.remote_sites()).join(", ");
    if sites.is_empty() || allow_writes {
        return Ok(());
    }
    let warning = format!("verifying repeats whatever the flows do on {sites}, which is not this machine");
    match terminal::confirm(&format!("Careful: {warning}. Go on?")) {
        Some(true) => Ok(()),
        Some(false) => Err(Error::Request("nothing was verified".into())),
        None => Err(Error::Request(format!("{warning}; if that is safe, add `--allow-writes`"))),
    }
}

impl RunFlags {
    fn options(&self) -> Options {
        Options {
            environment: self.env.clone(),
            url: self.url.clone(),
            workers: self.workers.map(usize::from),
            timeout: self.timeout.map(|time| time.0),
            device: self.device.clone(),
            headed: self.headed,
            trace: self.trace,
            no_heal: self.no_heal,
            ..Options::default()
        }
    }

    async fn deliver_stored(&self, project: &Project, run: &trodden_engine::Run) -> Result<Exit> {
        if self.json || self.junit.is_some() {
            self.deliver(&Store::report(project, Some(run.id)).await?)
        } else {
            Ok(run.totals.into())
        }
    }

    fn deliver(&self, results: &RunReport) -> Result<Exit> {
        self.junit.iter().try_for_each(|path| write_file(path, report::junit(results)))?;
        if self.json {
            terminal::print_json(results)?;
        }
        Ok(results.run.totals.into())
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
    let live = Live::new(project.root.clone(), kind, to_stderr);
    Ok(job.execute(&|event| live.show(event), cancel).await?)
}
