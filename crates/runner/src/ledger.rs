//! The ledgers in `.trodden/ledger`: the records that Trodden has made in an app and has not removed yet.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use trodden_flow::{FlowFile, Plan, Source};
use trodden_runner::subject::local;
use trodden_runner::{Execution, Masker, RemovalHints, RequestGate, Retention, UserContexts};
use trodden_traffic::{Ledger, Record, Records, Rules};

use crate::{AuthoringSession, Error, Job, Masked, Options, Project, Result, SelectedFlow, count, stored};

/// How many records of one collection are named.
const MOST_NAMED: usize = 3;

/// One run's. While that run goes on, it holds a lock on a file of the same name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LedgerFile {
    /// The app's address, and its environment's name.
    pub url: String,
    pub environment: Option<String>,
    /// From the project's root.
    pub flow: Option<String>,
    /// For records that name nobody.
    pub person: Option<String>,
    /// The run was allowed to write to other machines.
    pub allows_remote_writes: bool,
    pub ledger: Ledger,
}

/// What is left in one app.
#[derive(Debug, Serialize)]
pub struct Leftovers {
    pub url: String,
    pub records: Vec<Masked>,
    /// How many records have just been removed.
    pub removed: usize,
}

/// Ends with the run, and takes its file along.
struct LedgerLock(PathBuf, #[allow(dead_code, reason = "it holds the lock")] File);

impl Drop for LedgerLock {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

impl LedgerLock {
    /// Absent if another run has it.
    fn take(ledger: &Path) -> Option<Self> {
        let path = ledger.with_extension("lock");
        let file = File::create(&path).ok()?;
        file.try_lock().ok().map(|()| Self(path, file))
    }
}

fn folder_of(project: &Project) -> PathBuf {
    project.state_folder().join("ledger")
}

impl LedgerFile {
    pub fn new(job: &Job, flow: Option<&SelectedFlow>) -> Self {
        Self {
            url: job.environment.address(),
            environment: job.environment.name.clone(),
            flow: flow.map(|flow| flow.path.clone()),
            allows_remote_writes: job.allow_writes,
            ..Self::default()
        }
    }

    /// Has the gate's ledger written here whenever it changes, for as long as a record may be left.
    pub fn keep(self, job: &Job, gate: &RequestGate) {
        let (project, masker, claim) = (job.project.clone(), job.masker.clone(), Mutex::new(None));
        let save = move |ledger: &Ledger| -> Result<()> {
            let path = folder_of(&project).join(format!("{}.json", ledger.unique));
            if !ledger.records.iter().any(Record::may_be_left) {
                _ = std::fs::remove_file(&path);
                return Ok(());
            }
            project.create_state_folder()?;
            std::fs::create_dir_all(folder_of(&project)).map_err(Error::writing(&path))?;
            let mut claim = claim.lock();
            *claim = claim.take().or_else(|| LedgerLock::take(&path));
            stored::write(&path, &Self { ledger: without_secrets(ledger, &masker), ..self.clone() })
        };
        gate.traffic().save = Some(Box::new(move |ledger| save(ledger).map_err(|error| error.to_string())));
    }

    /// A gate that lets only its records be changed.
    pub fn resume(self, job: &Job) -> RequestGate {
        let rules = Rules { records: Records::Own, ..job.rules(!(self.allows_remote_writes || job.allow_writes)) };
        let gate = RequestGate::new(rules, &self.ledger.unique, Retention::Ledger);
        gate.traffic().policy.ledger = self.ledger.clone();
        self.keep(job, &gate);
        gate
    }

    /// Those that no run is at work on.
    fn all(project: &Project) -> Result<Vec<Self>> {
        let entries = std::fs::read_dir(folder_of(project)).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths = Vec::from_iter(entries.filter(|path| path.extension().is_some_and(|it| it == "json")));
        paths.sort_by_key(|path| path.metadata().and_then(|it| it.modified()).ok());
        let read =
            |path: &PathBuf| {
                let file = stored::read::<Self>(path).transpose()?;
                // Its name says where it is written back to.
                Some(file.map(|file| {
                    Some(file).filter(|it| path.file_stem().is_some_and(|stem| *stem == *it.ledger.unique))
                }))
            };
        let files = paths
            .iter()
            .filter(|path| LedgerLock::take(path).is_some())
            .filter_map(read)
            .collect::<Result<Vec<_>>>()?;
        Ok(files.into_iter().flatten().collect())
    }

    /// Its flow's, if that is still there. Any plan will do for a tab to open pages in.
    fn plan(&self, project: &Project) -> Result<Plan> {
        let mut planner = project.planner();
        let own = self
            .flow
            .as_ref()
            .and_then(|path| planner.read(&project.root.join(path)).and_then(|it| planner.plan(it)).ok());
        let blank = || {
            FlowFile::parse(Source::new("", "name: tidy\nsteps:\n  - goto: /\n")).and_then(|it| planner.plan(it.into()))
        };
        Ok(own.map_or_else(blank, Ok)?)
    }
}

fn without_secrets(ledger: &Ledger, masker: &Masker) -> Ledger {
    let (mut ledger, is_plain) = (ledger.clone(), |text: &String| *masker.mask(text) == **text);
    for record in &mut ledger.records {
        record.pages.retain(is_plain);
        record.markers.retain(is_plain);
        record.form = Some(std::mem::take(&mut record.form)).filter(is_plain).unwrap_or_default();
    }
    ledger
}

/// The ledgers of that flow's runs in this app that were killed.
pub(crate) fn abandoned(job: &Job, flow: &SelectedFlow) -> Result<Vec<LedgerFile>> {
    let is_its = |it: &LedgerFile| {
        it.flow.as_ref() == Some(&flow.path) && it.url == job.environment.address() && !it.ledger.was_tidied
    };
    Ok(LedgerFile::all(&job.project)?.into_iter().filter(is_its).collect())
}

/// A line for each collection in which records may be left.
pub(crate) fn describe(ledgers: &[Ledger]) -> Vec<String> {
    let mut collections = IndexMap::<&str, Vec<&Record>>::new();
    for record in ledgers.iter().flat_map(|ledger| &ledger.records).filter(|record| record.may_be_left()) {
        collections.entry(&record.collection).or_default().push(record);
    }
    let describe = |(collection, records): (&str, Vec<&Record>)| {
        let named = records.iter().filter_map(|record| record.markers.first().or(record.ids.first())).take(MOST_NAMED);
        let names = Vec::from_iter(named.map(|marker| format!("\"{}\"", trodden_browser::shorten(marker)))).join(", ");
        let more = if records.len() > MOST_NAMED { ", …" } else { "" };
        let shown = records
            .iter()
            .find(|record| record.standing == trodden_traffic::RecordState::Stored)
            .and_then(|it| it.pages.first());
        let doubt = if records.iter().any(|record| record.is_known_to_exist()) { "" } else { "perhaps " };
        let place = shown.map(|page| format!(", on {}", local(page))).unwrap_or_default();
        format!("{doubt}{} made by {collection}{place}: {names}{more}", count(records.len(), "record"))
    };
    collections.into_iter().map(describe).collect()
}

/// What is left, in each app.
pub fn leftovers(project: &Project) -> Result<Vec<Leftovers>> {
    let mut apps = IndexMap::<String, Vec<Ledger>>::new();
    LedgerFile::all(project)?.into_iter().for_each(|file| apps.entry(file.url).or_default().push(file.ledger));
    let records = |ledgers: &[Ledger]| describe(ledgers).iter().map(|line| Masker::default().mask(line)).collect();
    Ok(apps.into_iter().map(|(url, ledgers)| Leftovers { url, records: records(&ledgers), removed: 0 }).collect())
}

/// Leaves the records where they are, and lists them no more.
pub fn forget(project: &Project) -> Result<()> {
    for file in LedgerFile::all(project)? {
        let path = folder_of(project).join(format!("{}.json", file.ledger.unique));
        std::fs::remove_file(&path).map_err(Error::writing(&path))?;
    }
    Ok(())
}

/// Tries again to remove what is left, in the app that `options` name, or else in each. An app that has records left or
/// removed is in the answer.
pub async fn tidy(
    project: &Project,
    options: &Options,
    tell: &dyn Fn(&str),
    cancel: &CancellationToken,
) -> Result<Vec<Leftovers>> {
    let is_chosen = options.url.is_some() || options.environment.is_some();
    let chosen = is_chosen.then(|| options.environment(project)).transpose()?.map(|it| it.address());
    let mut apps = IndexMap::<String, Vec<LedgerFile>>::new();
    for file in LedgerFile::all(project)?.into_iter().filter(|file| chosen.as_ref().is_none_or(|url| *url == file.url))
    {
        apps.entry(file.url.clone()).or_default().push(file);
    }
    let mut all = Vec::new();
    for (url, files) in apps {
        let environment = files[0].environment.clone().filter(|name| project.config.environments.contains_key(name));
        let options = if is_chosen {
            options.clone()
        } else {
            Options { url: Some(url.clone()), environment, ..options.clone() }
        };
        let (mut authoring, mut hints) =
            (AuthoringSession::open(project, &options, None).await?, RemovalHints::default());
        let left = |ledger: &Ledger| ledger.records.iter().filter(|record| record.may_be_left()).count();
        let (before, mut ledgers) = (files.iter().map(|file| left(&file.ledger)).sum::<usize>(), Vec::new());
        for file in files.into_iter().rev() {
            describe(std::slice::from_ref(&file.ledger))
                .iter()
                .for_each(|line| tell(&format!("removing {}", authoring.mask(line))));
            let gate = Arc::new(file.clone().resume(&authoring.job));
            cancel.run_until_cancelled(tidy_one(&mut authoring, &file, &gate, &mut hints)).await.transpose()?;
            ledgers.push(gate.traffic().policy.ledger.clone());
        }
        let records = describe(&ledgers).iter().map(|line| authoring.mask(line)).collect();
        all.push(Leftovers { url, records, removed: before.saturating_sub(ledgers.iter().map(left).sum()) });
    }
    Ok(all)
}

async fn tidy_one(
    authoring: &mut AuthoringSession,
    file: &LedgerFile,
    gate: &Arc<RequestGate>,
    hints: &mut RemovalHints,
) -> Result<()> {
    let plan = file.plan(&authoring.job.project)?;
    authoring.job.provide_for(&[&plan])?;
    let mut users = UserContexts::new();
    let people = file.ledger.records.iter().map(|record| &record.person).chain(plan.steps.iter().map(|it| &it.person));
    for person in people {
        if !users.contains_key(person) {
            let name = person.as_deref().or(file.person.as_deref());
            users.insert(person.clone(), authoring.open_user(name, authoring.context_options()).await?);
        }
    }
    Ok(Execution::new(authoring.host(), &plan, users).tidy_later(Arc::clone(gate), hints).await?)
}
