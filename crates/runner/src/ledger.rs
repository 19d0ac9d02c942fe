//! The ledgers in `.trodden/ledger`: the records that Trodden has made in an app and has not removed yet.

use std::fs::File;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Masked, Masker, Result, count, stored};
use trodden_flow::Plan;
use trodden_project::moves::MoveLog;
use trodden_project::{Project, SelectedFlow};
use trodden_traffic::{Ledger, Record, RecordState, Records, Rules};

use crate::gate::{RequestGate, TraceLevel};
use crate::settings::AppSettings;
use crate::subject::local;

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
    pub fn new(app: &AppSettings, flow: Option<&SelectedFlow>) -> Self {
        Self {
            url: app.environment.address(),
            environment: app.environment.name.clone(),
            flow: flow.map(|flow| flow.path.clone()),
            allows_remote_writes: app.allow_writes,
            ..Self::default()
        }
    }

    /// Has the gate's ledger written here whenever it changes, for as long as a record may be left.
    pub fn keep(self, app: &AppSettings, gate: &RequestGate) {
        let (project, masker, claim) = (app.project.clone(), app.masker.clone(), Mutex::new(None));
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
        gate.state().save = Some(Box::new(move |ledger| save(ledger).map_err(|error| error.to_string())));
    }

    /// A gate that lets only its records be changed.
    pub fn resume(self, app: &AppSettings) -> RequestGate {
        let rules = Rules { records: Records::Own, ..app.rules(!(self.allows_remote_writes || app.allow_writes)) };
        let gate = RequestGate::new(rules, &self.ledger.unique, TraceLevel::Ledger);
        gate.state().policy.ledger = self.ledger.clone();
        self.keep(app, &gate);
        gate
    }

    /// Those that no run is at work on.
    pub(crate) fn all(project: &Project) -> Result<Vec<Self>> {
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
        let moves = MoveLog::read(project);
        let followed = |file: Self| Self { flow: file.flow.as_ref().map(|name| moves.follow(project, name)), ..file };
        Ok(files.into_iter().flatten().map(followed).collect())
    }

    /// Its flow's, if that is still there. Any plan will do for a tab to open pages in.
    pub fn plan(&self, project: &Project) -> Plan {
        let mut planner = project.planner();
        let own = self
            .flow
            .as_ref()
            .and_then(|path| planner.read(&project.root.join(path)).and_then(|it| planner.plan(it)).ok());
        own.unwrap_or_else(Plan::blank)
    }
}

fn without_secrets(ledger: &Ledger, masker: &Masker) -> Ledger {
    let (mut ledger, is_plain) = (ledger.clone(), |text: &String| !masker.hides_part_of(text));
    for record in &mut ledger.records {
        record.pages.retain(is_plain);
        record.markers.retain(is_plain);
        record.form = Some(std::mem::take(&mut record.form)).filter(is_plain).unwrap_or_default();
    }
    ledger
}

/// The ledgers of that flow's runs in this app that were killed.
pub(crate) fn abandoned(app: &AppSettings, flow: &SelectedFlow) -> Result<Vec<LedgerFile>> {
    let is_its = |it: &LedgerFile| {
        it.flow.as_ref() == Some(&flow.path) && it.url == app.environment.address() && !it.ledger.was_tidied
    };
    Ok(LedgerFile::all(&app.project)?.into_iter().filter(is_its).collect())
}

/// A line for each collection in which records may be left.
pub fn describe(ledgers: &[Ledger]) -> Vec<String> {
    let mut collections = IndexMap::<&str, Vec<&Record>>::new();
    for record in ledgers.iter().flat_map(|ledger| &ledger.records).filter(|record| record.may_be_left()) {
        collections.entry(&record.collection).or_default().push(record);
    }
    let describe = |(collection, records): (&str, Vec<&Record>)| {
        let named = records.iter().filter_map(|record| record.markers.first().or(record.ids.first())).take(MOST_NAMED);
        let names = Vec::from_iter(named.map(|marker| format!("\"{}\"", trodden_common::shorten(marker)))).join(", ");
        let more = if records.len() > MOST_NAMED { ", …" } else { "" };
        let shown = records.iter().find(|record| record.state == RecordState::Stored).and_then(|it| it.pages.first());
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
