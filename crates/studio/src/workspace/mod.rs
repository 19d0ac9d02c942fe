//! A project as Studio holds it: what has been read of it, and the work that is under way in it.

pub mod debugger;
pub mod recorder;
pub mod reports;
pub mod screen;
pub mod task;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{MutexGuard, watch};
use trodden_common::{Error, Result, write_file};
use trodden_project::cache::FlowCache;
use trodden_project::{Project, vault};
use trodden_store::{Store, Trends};

use self::debugger::Debugger;
use self::recorder::Recorder;
use self::reports::Reports;
pub(crate) use self::task::{End, Task, TaskState};
use crate::Studio;

const MOST_REMEMBERED: usize = 20;

pub struct Workspace {
    /// In the addresses of its pages, so that two tabs can show two projects.
    pub id: String,
    /// Absolute, with no links in it.
    pub root: PathBuf,
    pub flow_cache: Mutex<FlowCache>,
    history: tokio::sync::Mutex<History>,
    pub tasks: Mutex<Vec<Arc<Task>>>,
    pub recorder: Mutex<Option<Arc<Recorder>>>,
    pub debugger: Mutex<Option<Arc<Debugger>>>,
    pub reports: Mutex<Reports>,
    /// Why the last run or audit did not reach the team.
    pub unshared: Mutex<Option<String>>,
    /// Sent when something that is in no file has changed.
    pub changes: watch::Sender<()>,
}

#[derive(Default)]
pub struct History {
    /// Absent while nothing has run.
    pub store: Option<Store>,
    pub trends: Trends,
}

impl Studio {
    /// Takes in the project at `folder`, and remembers it for later times.
    pub fn open(&self, folder: &Path) -> Result<Arc<Workspace>> {
        let in_home = folder.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let folder = in_home.as_deref().unwrap_or(folder);
        let workspace = self.add(folder)?;
        let others = remembered().into_iter().filter(|root| *root != workspace.root);
        let all = Vec::from_iter([workspace.root.clone()].into_iter().chain(others).take(MOST_REMEMBERED));
        // Studio works as well without a home folder.
        _ = list_file().map(|path| write_file(&path, serde_json::to_vec(&all).unwrap_or_default()));
        Ok(workspace)
    }

    pub fn add(&self, folder: &Path) -> Result<Arc<Workspace>> {
        let root = Path::new(".").join(folder).canonicalize().ok().filter(|root| root.is_dir());
        let root = root.ok_or_else(|| Error::Request(format!("there is no folder {}", folder.display())))?;
        let root = Project::root_around(&root);
        let mut projects = self.projects.lock();
        if !projects.iter().any(|workspace| workspace.root == root) {
            let id = trodden_flow::digest(root.as_os_str().as_encoded_bytes())[..8].to_owned();
            projects.push(Arc::new(Workspace::new(id, root.clone(), None)));
        }
        Ok(projects.iter().find(|workspace| workspace.root == root).cloned().expect("it is there by now"))
    }
}

fn list_file() -> Result<PathBuf> {
    vault::user_file("projects.json")
}

pub fn remembered() -> Vec<PathBuf> {
    let bytes = list_file().ok().and_then(|path| std::fs::read(path).ok());
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

impl Workspace {
    /// With no `store`, its runs are those in its own folder.
    pub fn new(id: String, root: PathBuf, store: Option<Store>) -> Self {
        let (flow_cache, tasks, recorder, debugger, reports, unshared, changes) = Default::default();
        let history = History { store, trends: Trends::default() }.into();
        Self { id, root, flow_cache, history, tasks, recorder, debugger, reports, unshared, changes }
    }

    /// With no settings, and what is wrong with them, if they cannot be read.
    pub fn project(&self) -> (Project, Option<Error>) {
        match Project::find(&self.root) {
            Ok(project) => (Project { root: self.root.clone(), ..project }, None),
            Err(error) => (Project::new(self.root.clone(), Default::default()), Some(error)),
        }
    }

    pub fn name(&self) -> String {
        self.project().0.name()
    }

    /// Up to date.
    pub async fn history(&self, project: &Project) -> Result<MutexGuard<'_, History>> {
        let mut history = self.history.lock().await;
        if !history.store.as_ref().is_some_and(Store::is_on_disk) {
            *history = History { store: Store::open_existing(project).await?, trends: Trends::default() };
        }
        if let History { store: Some(store), trends } = &mut *history {
            trends.catch_up(store).await?;
        }
        Ok(history)
    }

    pub async fn warm_up(&self) {
        let (project, _) = self.project();
        _ = self.flow_cache.lock().list(&project);
        _ = self.history(&project).await;
    }

    pub fn is_busy(&self) -> bool {
        self.tasks.lock().iter().any(|task| task.is_running())
    }

    pub fn changed(&self) {
        self.changes.send_replace(());
    }
}
