//! Running flows again as they are saved, in a browser that stays open.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_flow::FlowFile;
use trodden_flow::fs::is_flow;
use trodden_project::{CONFIG_FILE, Project, SelectedFlow, Selection};
use trodden_runner::BrowserPool;
use trodden_store::{Emit, Run, RunKind};
use trodden_verify::{Job, JobOptions};

/// An editor's save is several changes in a row.
const QUIET: Duration = Duration::from_millis(10);

pub struct Watch {
    root: PathBuf,
    selection: Selection,
    options: JobOptions,
    pool: BrowserPool,
    /// By each file's path, the flows that use it or sign in by it.
    users: HashMap<String, BTreeSet<String>>,
    changes: UnboundedReceiver<PathBuf>,
    watcher: RecommendedWatcher,
}

impl Watch {
    pub fn begin(project: &Project, selection: Selection, options: JobOptions) -> Result<Self> {
        let (sender, changes) = unbounded_channel();
        let hear = move |event: notify::Result<notify::Event>| {
            let saved = event.into_iter().filter(|it| matches!(it.kind, EventKind::Create(_) | EventKind::Modify(_)));
            let paths = saved.flat_map(|it| it.paths).filter(|path| is_flow(path) || path.ends_with(CONFIG_FILE));
            paths.for_each(|path| _ = sender.send(path));
        };
        let watcher = notify::recommended_watcher(hear).map_err(unwatched)?;
        let (root, pool, users) = (project.root.clone(), BrowserPool::default(), HashMap::new());
        let mut watch = Self { root, selection, options, pool, users, changes, watcher };
        watch.add(&project.root, RecursiveMode::NonRecursive)?;
        for folder in watch.selection.paths.clone().into_iter().chain([project.flows_folder()]).filter(|it| it.is_dir())
        {
            watch.add(&folder, RecursiveMode::Recursive)?;
        }
        Ok(watch)
    }

    fn add(&mut self, folder: &Path, mode: RecursiveMode) -> Result<()> {
        self.watcher.watch(&Path::new(".").join(folder), mode).map_err(unwatched)
    }

    /// Waits for a save. Gives the files.
    #[boxed(?Send)]
    pub async fn saved(&mut self) -> Vec<PathBuf> {
        let mut saved = BTreeSet::from_iter(self.changes.recv().await);
        while let Ok(Some(path)) = tokio::time::timeout(QUIET, self.changes.recv()).await {
            saved.insert(path);
        }
        saved.into_iter().collect()
    }

    /// Runs the flows that those files bear on, or with `None` all. Gives nothing if there are none.
    pub async fn run(
        &mut self,
        saved: Option<&[PathBuf]>,
        emit: Emit<'_>,
        cancel: &CancellationToken,
    ) -> Result<Option<Run>> {
        let project = Project::find(&self.root)?;
        let saved = saved
            .map(|paths| BTreeSet::from_iter(paths.iter().filter(|it| it.is_file()).map(|it| project.name_of(it))));
        let signs_in = |name: &String| {
            project
                .config
                .people
                .values()
                .flat_map(|it| &it.sign_in)
                .any(|it| project.name_of(&project.root.join(it)) == *name)
        };
        if saved.iter().flatten().any(|name| name == CONFIG_FILE || signs_in(name)) {
            self.pool = self.pool.signed_out();
        }
        // The set-up runs at the start, and again only for a flow that reads what it stores.
        let runs_setup = saved.is_none();
        let selection = match saved.filter(|names| !names.contains(CONFIG_FILE)) {
            None => self.selection.clone(),
            Some(names) => match self.narrowed(&project, &names)? {
                Some(selection) => selection,
                None => return Ok(None),
            },
        };
        let mut options = self.options.clone();
        (options.schedule.pool, options.schedule.runs_setup) = (Some(self.pool.clone()), runs_setup);
        let job = Job::prepare(RunKind::Run, &project, &selection, &options).await?;
        job.flows.iter().try_for_each(|flow| self.learn(&project, flow))?;
        let run = job.execute(emit, cancel).await;
        cancel.run_until_cancelled(job.get_pool_ready()).await;
        run.map(Some)
    }

    /// A saved flow is named, so it runs even as a draft.
    fn narrowed(&self, project: &Project, saved: &BTreeSet<String>) -> Result<Option<Selection>> {
        let using = saved.iter().flat_map(|name| self.users.get(name)).flatten();
        let all =
            Vec::from_iter(saved.iter().chain(using).map(|name| project.root.join(name)).filter(|it| it.is_file()));
        let chosen = match self.selection.suite {
            Some(_) => Vec::from_iter(self.selection.load(project)?.flows.into_iter().map(|flow| flow.path)),
            None if self.selection.paths.is_empty() => vec![project.name_of(&project.flows_folder())],
            None => self.selection.paths.iter().map(|path| project.name_of(path)).collect(),
        };
        let is_chosen = |path: &PathBuf| chosen.iter().any(|it| Path::new(&project.name_of(path)).starts_with(it));
        let is_part = |path: &PathBuf| FlowFile::read(path).is_ok_and(|file| file.flow.is_part());
        let paths = Vec::from_iter(all.into_iter().filter(|path| is_chosen(path) && !is_part(path)));
        let selection = Selection { paths, ..self.selection.clone() };
        Ok((!selection.paths.is_empty() && !selection.load(project)?.is_empty()).then_some(selection))
    }

    fn learn(&mut self, project: &Project, flow: &SelectedFlow) -> Result<()> {
        for file in flow.plan.with_sign_ins().flat_map(|plan| &plan.steps).map(|planned| &planned.file) {
            let name = project.name_of(file.path());
            if !self.users.contains_key(&name) && !file.path().starts_with(project.flows_folder()) {
                self.add(file.folder(), RecursiveMode::NonRecursive)?;
            }
            self.users.entry(name).or_default().insert(flow.path.clone());
        }
        Ok(())
    }
}

fn unwatched(error: notify::Error) -> Error {
    Error::Request(format!("the files cannot be watched: {error}"))
}
