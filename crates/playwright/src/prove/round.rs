//! One Playwright run, in which each test that has a job does it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde_json::json;
use tokio_util::sync::CancellationToken;
use trodden_common::Result;

use super::SuiteProof;
use super::driver::Driver;
use super::job::{Assignment, Job, Outcome};
use super::session::{Session, Setting};
use crate::launcher::filter_for;
use crate::outcome::Reported;
use crate::workers::follow;

/// From this minor version on, a flag keeps Playwright from writing the snapshots that are missing.
const TAKES_NO_UPDATES_FROM: u32 = 50;

/// What has come of a test. One that was skipped, or whose worker has died, has no outcome.
pub type Ended = (Reported, Option<Outcome>);

impl SuiteProof {
    /// The tests have been chosen already, and a second choice among their files would be another.
    fn arguments_for_round(&self) -> impl Iterator<Item = String> {
        let arguments = &self.options.arguments;
        let is_value = |at: usize| at > 0 && arguments[at - 1] == "--shard";
        let kept = move |(at, it): &(usize, &String)| !it.starts_with("--shard") && !is_value(*at);
        arguments.iter().enumerate().filter(kept).map(|(_, it)| it.clone())
    }

    /// `untouched` are the ids of the tests that set the others up. Gives what went wrong outside any test, if anything.
    pub(super) async fn run_round(
        &self,
        (jobs, files): (&HashMap<String, Assignment>, BTreeSet<&PathBuf>),
        (setting, untouched): (&Setting, &[String]),
        on_end: &mut dyn FnMut(Ended),
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let described = jobs.iter().map(|(id, it)| {
            let may_fail = matches!(it.job, Job::Sabotage(..)) && !it.is_serial;
            (id.clone(), json!({ "is_passive": it.job.is_passive(), "may_fail": may_fail }))
        });
        let plan = json!({ "jobs": serde_json::Map::from_iter(described), "untouched": untouched });
        let filters = files.iter().map(|file| filter_for(file)).chain(["--trace=off".into()]);
        let (launcher, arguments) = (&self.launcher, Vec::from_iter(filters.chain(self.arguments_for_round())));
        let mut command = launcher.command(&arguments);
        command.args(["--retries=0", "--repeat-each=1", "--max-failures=0", "--output"]).arg(launcher.scratch.output());
        command
            .args((launcher.playwright.minor_version() >= TAKES_NO_UPDATES_FROM).then_some("--update-snapshots=none"));
        let begin = |id: &str, worker, previous: Option<&Driver<'_>>| {
            Some(Driver::new(Session::new(jobs.get(id)?.clone(), setting, previous.map(|it| &it.session)), worker))
        };
        let on_end = &mut |_: &[_], reported, outcome| on_end((reported, outcome));
        let mut process =
            follow::<Driver<'_>>((&mut command, &launcher.scratch), (Some(plan), &begin), on_end, cancel).await?;
        let has_failed = process.has_errors() || process.planned.is_none();
        Ok(if has_failed && !cancel.is_cancelled() { Some(process.trouble().await) } else { None })
    }
}
