//! The proof of a Playwright suite as it is, under the project's own Playwright and config.
//!
//! Playwright runs in rounds, and in each every test does its next job. `node/preload` shows Trodden a worker's steps and
//! its browser's requests, which go through the same gate, policy and proof as a flow's.

mod assertion;
mod driver;
mod examining;
mod following;
mod job;
mod known;
mod made_up;
mod patch;
mod report;
mod round;
mod schedule;
mod session;
mod source;
mod steps;
mod test;
mod trials;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_project::{AppOptions, Project, Shard};
use trodden_proof::Strength;
use trodden_runner::AppSettings;
use trodden_store::{Emit, FlowResult, NewRun, Run, RunEvent, RunKind, Store, Totals};

pub use self::known::WEAK_LIST;
pub use self::patch::Patch;
pub use self::report::{SuiteReport, TestReport};
use self::schedule::Schedule;
use crate::Playwright;
use crate::launcher::Launcher;
use crate::outcome::{PlannedTest, ResultReader};

#[derive(Clone, Default)]
pub struct ProveOptions {
    pub app: AppOptions,
    /// As `playwright test` takes them: files, folders or `file:line`.
    pub specs: Vec<String>,
    /// For Playwright.
    pub arguments: Vec<String>,
    /// Where Playwright is started, if not in the project's root.
    pub folder: Option<PathBuf>,
    pub shard: Option<Shard>,
    /// Also the tests whose source and writes have not changed.
    pub proves_all: bool,
    /// Patches are wanted, so no weak test is taken from an earlier proof.
    pub strengthens: bool,
    pub updates_weak_list: bool,
}

/// The tests are known and the user has agreed, and none has run.
pub struct SuiteProof {
    app: AppSettings,
    options: ProveOptions,
    /// The project's, from which files are named.
    root: PathBuf,
    launcher: Launcher,
    planned: Vec<PlannedTest>,
    known_weak: BTreeSet<String>,
}

pub struct ProvenSuite {
    pub run: Run,
    pub report: SuiteReport,
    pub patches: Vec<Patch>,
}

impl SuiteProof {
    #[boxed(?Send)]
    pub async fn prepare(project: &Project, options: &ProveOptions) -> Result<Self> {
        if let Some(flag) = options.specs.iter().find(|it| it.starts_with('-')) {
            return Err(Error::Request(format!("{flag} is no spec")));
        }
        let (app, known_weak) = (AppSettings::new(project, &options.app)?, known::weak_tests(project)?);
        let playwright = Playwright::find_from(options.folder.as_deref().unwrap_or(&project.root))?.new_enough()?;
        let launcher = Launcher::new(&app, playwright)?;
        let filters =
            Vec::from_iter(options.specs.iter().cloned().chain(options.shard.map(|it| format!("--shard={it}"))));
        let refused =
            |said: String| Error::Request(format!("nothing to prove: {}", ResultReader::plain(&app).clean(&said)));
        let planned = launcher.list(&[filters, options.arguments.clone()].concat()).await?.map_err(refused)?;
        launcher.check_address(&planned)?;
        let urls = planned.iter().filter_map(|it| url::Url::parse(it.base_url.as_deref()?).ok());
        let sites = BTreeSet::from_iter(urls.filter_map(|it| app.remote_site(&it)));
        if !sites.is_empty() && !app.allow_writes {
            let sites = Vec::from_iter(sites).join(", ");
            let warning = format!("proving repeats whatever the tests do on {sites}, which is not this machine");
            return Err(app.hints.needs_consent(warning));
        }
        let root = launcher.project_root.clone();
        Ok(Self { app, options: options.clone(), root, launcher, planned, known_weak })
    }

    pub async fn execute(self, emit: Emit<'_>, cancel: &CancellationToken) -> Result<ProvenSuite> {
        let (project, began) = (&self.app.project, Instant::now());
        let address = self.planned.iter().find_map(|it| it.base_url.as_deref()).unwrap_or_default();
        let address = self
            .app
            .masker
            .mask(url::Url::parse(address).map(|it| it.origin().ascii_serialization()).unwrap_or_default());
        let store = Store::open(project).await?;
        let mut findings = known::read_findings(project);
        let ProveOptions { proves_all, strengthens, .. } = self.options;
        let usable =
            findings.iter().filter(|(_, (_, it))| !(proves_all || strengthens && it.strength == Strength::Weak));
        let (sender, mut results) = mpsc::unbounded_channel::<(usize, FlowResult)>();
        let earlier = usable.map(|(id, it)| (id.clone(), it.clone())).collect();
        let reader = ResultReader::plain(&self.app);
        let schedule = Schedule::new(&self, &reader, earlier, sender);
        let (environment, url, planned) = (address.to_string(), address.to_string(), Some(schedule.len()));
        let new = NewRun { kind: RunKind::Prove, environment, url, planned, ..NewRun::default() };
        let (run, _under_way) = store.begin_run(new).await?;
        emit(RunEvent::RunStarted { run: &run, flows: schedule.len(), specs: 0, workers: 0, browsers: &[] });
        let keeping = async {
            let mut totals = Totals::default();
            while let Some((position, mut result)) = results.recv().await {
                // Whether a test has regressed is for `run` to say.
                store.add_result(&run, position, &mut result, true).await?;
                totals.count(&result);
                emit(RunEvent::FlowFinished { flow: position, result: &result });
            }
            Ok::<_, Error>(totals)
        };
        let (tests, totals) = tokio::join!(schedule.run(emit, cancel), keeping);
        let run = Run { millis: Some(began.elapsed().as_millis() as u64), totals: totals?, ..run };
        store.finish_run(&run).await?;
        emit(RunEvent::RunFinished { run: &run });
        store.prune(project).await?;

        let tests = tests?;
        let patches = patch::patches(&tests);
        for test in &tests {
            // What could not be tried may well be next time.
            let is_settled =
                matches!(test.report.strength, Strength::Strong | Strength::Weak) || test.report.only_reads;
            match test.digest.clone() {
                Some(digest) if is_settled => {
                    _ = findings.insert(test.planned.id.clone(), (digest, test.report.clone()))
                }
                Some(_) => _ = findings.remove(&test.planned.id),
                None => {}
            }
        }
        known::write_findings(project, &findings)?;
        let ledgers = Vec::from_iter(tests.iter().flat_map(|it| it.ledgers.clone()));
        let left = trodden_runner::ledger::describe(&ledgers).iter().map(|it| self.app.masker.mask(it)).collect();
        let mut reports = Vec::from_iter(tests.into_iter().map(|it| it.report));
        if self.options.updates_weak_list {
            known::update_weak_tests(project, &mut reports)?;
        }
        Ok(ProvenSuite { report: SuiteReport::of(run.id, reports, left), run, patches })
    }
}
