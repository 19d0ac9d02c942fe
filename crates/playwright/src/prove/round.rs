//! One Playwright run, in which each test that has a job does it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, write_file};
use trodden_project::Project;

use super::job::{Assignment, Job, Outcome};
use super::session::Setting;
use super::worker::{Host, serve};
use crate::Playwright;
use crate::outcome::{PlannedTest, Reported};
use crate::process::{Scratch, TestProcess};

const PRELOAD: &str = include_str!(concat!(env!("OUT_DIR"), "/preload.js"));
const LOOK: &str = include_str!(concat!(env!("OUT_DIR"), "/look.js"));
/// From this minor version on, a flag keeps Playwright from writing the snapshots that are missing.
const TAKES_NO_UPDATES_FROM: u32 = 50;

/// The project's own Playwright with its own config.
pub struct Launcher {
    playwright: Playwright,
    scratch: Scratch,
    /// The user's.
    arguments: Vec<String>,
    url: Option<String>,
}

/// What has come of a test. One that was skipped, or whose worker has died, has no outcome.
pub type Ended = (Reported, Option<Outcome>);

impl Launcher {
    pub fn new(project: &Project, playwright: Playwright, arguments: Vec<String>, url: Option<String>) -> Result<Self> {
        let scratch = Scratch::new(project)?;
        write_file(&scratch.path().join("preload.cjs"), PRELOAD)?;
        Ok(Self { playwright, scratch, arguments, url })
    }

    pub fn root(&self) -> &Path {
        &self.playwright.root
    }

    /// The user's arguments come before those that the proof cannot do without.
    fn command(&self, filters: &[String], arguments: impl Iterator<Item = String>) -> Command {
        let mut command = self.playwright.command();
        command.current_dir(self.root()).arg("test").args(filters).arg("--trace=off").args(arguments);
        command.args(["--retries=0", "--repeat-each=1", "--max-failures=0"]);
        command.args((self.playwright.minor_version() >= TAKES_NO_UPDATES_FROM).then_some("--update-snapshots=none"));
        command.arg("--reporter").arg(self.scratch.reporter()).arg("--output").arg(self.scratch.output());
        command.envs(self.url.iter().map(|url| ("TRODDEN_URL", url)));
        command
    }

    /// The error is Playwright's own text.
    pub async fn list(&self, filters: &[String]) -> Result<Result<Vec<PlannedTest>, String>> {
        let mut process = TestProcess::start(self.command(filters, self.arguments.iter().cloned()).arg("--list"))?;
        while process.next().await.is_some() {}
        match process.planned.take().filter(|_| !process.has_errors()) {
            Some(tests) => Ok(Ok(tests)),
            None => Ok(Err(process.trouble().await)),
        }
    }

    /// The tests have been chosen already, and a second choice among their files would be another.
    fn arguments_for_round(&self) -> impl Iterator<Item = String> {
        let is_value = |at: usize| at > 0 && self.arguments[at - 1] == "--shard";
        let kept = move |(at, it): &(usize, &String)| !it.starts_with("--shard") && !is_value(*at);
        self.arguments.iter().enumerate().filter(kept).map(|(_, it)| it.clone())
    }

    /// `untouched` are the ids of the tests that set the others up. Gives what went wrong outside any test, if anything.
    pub async fn run(
        &self,
        (jobs, files): (&HashMap<String, Assignment>, BTreeSet<&PathBuf>),
        (setting, untouched): (&Setting, &[String]),
        on_end: &mut dyn FnMut(Ended),
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let unusable = |error: std::io::Error| Error::Playwright(format!("its workers cannot be listened to: {error}"));
        let listener = TcpListener::bind(("127.0.0.1", 0)).await.map_err(unusable)?;
        let (token, plan) =
            (trodden_common::unique() + &trodden_common::unique(), self.scratch.path().join("plan.json"));
        let described = jobs.iter().map(|(id, it)| {
            let may_fail = matches!(it.job, Job::Sabotage(..)) && !it.is_serial;
            (id.clone(), json!({ "is_passive": it.job.is_passive(), "may_fail": may_fail }))
        });
        let content = json!({
            "port": listener.local_addr().map_err(unusable)?.port(),
            "token": token,
            "executable": trodden_browser::find::executable(false).ok(),
            "look": LOOK,
            "jobs": serde_json::Map::from_iter(described),
            "untouched": untouched,
        });
        write_file(&plan, content.to_string())?;
        let filters =
            Vec::from_iter(files.iter().map(|file| regex::escape(&file.to_string_lossy().replace('\\', "/"))));
        let mut command = self.command(&filters, self.arguments_for_round());
        let (preload, usual) =
            (self.scratch.path().join("preload.cjs"), std::env::var("NODE_OPTIONS").unwrap_or_default());
        command.env("TRODDEN_PLAN", &plan).env("NODE_OPTIONS", format!("{usual} --require {}", json!(preload)));
        let mut process = TestProcess::start(&mut command)?;

        let (sender, mut outcomes) = mpsc::unbounded_channel();
        let host = Host { token: &token, setting, assignment_of: &|id| jobs.get(id).cloned(), outcomes: &sender };
        let (mut workers, mut has_ended, mut is_interrupted) = (FuturesUnordered::new(), false, false);
        // A worker's outcome and the reporter's word on the same test come in any order.
        let (mut reports, mut finished) = (HashMap::<String, Reported>::new(), HashMap::new());
        while !has_ended || !workers.is_empty() || !outcomes.is_empty() {
            tokio::select! {
                Ok((stream, _)) = listener.accept(), if !has_ended => workers.push(serve(stream, &host)),
                Some(()) = workers.next() => {}
                Some((id, outcome)) = outcomes.recv() => drop(finished.insert(id, outcome)),
                reported = process.next(), if !has_ended => match reported {
                    Some(reported) => _ = reports.insert(reported.id.clone(), reported),
                    None => has_ended = true,
                },
                () = cancel.cancelled(), if !is_interrupted => {
                    is_interrupted = true;
                    process.interrupt();
                }
            }
            for (id, outcome) in finished.extract_if(|id, _| reports.contains_key(id)).collect::<Vec<_>>() {
                on_end(reports.remove(&id).map(|reported| (reported, Some(outcome))).expect("it has just been found"));
            }
        }
        reports.into_values().for_each(|reported| on_end((reported, None)));
        let has_failed = process.has_errors() || process.planned.is_none();
        Ok(if has_failed && !is_interrupted { Some(process.trouble().await) } else { None })
    }
}
