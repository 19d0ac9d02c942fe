//! Making, ordering and moving areas and flows. Whatever names a flow by its path follows it.

use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, boxed, write_file};
use trodden_flow::{FlowFile, Source, fs, yaml};
use trodden_project::areas::{AREA_FILE, Area, Entry};
use trodden_project::lock::{self, FlowStatus, Lock};
use trodden_project::settings::with_key;
use trodden_project::{Project, Selection, suites};
use trodden_store::Store;

/// Puts a flow or an area into the area `folder`, in front of its entry `before` or else last. Gives its new path.
#[boxed(?Send)]
pub async fn place(project: &Project, path: &Path, folder: &Path, before: Option<&Path>) -> Result<PathBuf> {
    let _lock = project.lock("flows").await?;
    let (name, home) = (file_name(path), path.parent().unwrap_or(Path::new("")));
    let new = folder.join(&name);
    if !path.exists() || !folder.is_dir() {
        return Err(Error::Request("it has been moved or deleted meanwhile".into()));
    } else if folder.starts_with(path) {
        return Err(Error::Request("an area cannot go into itself".into()));
    } else if new != path && new.exists() {
        return Err(Error::Request(format!("{} exists already", project.name_of(&new))));
    }
    let others = |folder: &Path| {
        Ok::<_, Error>(Vec::from_iter(
            Area::read(folder, &mut Vec::new())?.entries.iter().map(Entry::file_name).filter(|it| *it != name),
        ))
    };
    let mut order = others(folder)?;
    order.insert(
        before.and_then(|it| order.iter().position(|name| *name == file_name(it))).unwrap_or(order.len()),
        name.clone(),
    );
    let mut texts = Vec::from_iter(ordered(folder, order)?);
    if new == path {
        return texts.iter().try_for_each(|(path, text)| write_file(path, text)).map(|()| new);
    }
    texts.extend(ordered(home, others(home)?)?);
    let moving = Move { project, old: path, new: &new };
    texts.extend(moving.texts()?);
    moving.carry_out(&texts).await.map(|()| new.clone())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The area's file with that order, unless it needs no change for it.
fn ordered(folder: &Path, order: Vec<String>) -> Result<Option<(PathBuf, String)>> {
    let path = folder.join(AREA_FILE);
    let source = if path.exists() { Source::read(&path, yaml::LARGEST_FILE)? } else { Source::new(&path, "") };
    let is_needless = order.is_sorted() && yaml::parse(&source)?.get("order").is_none();
    if is_needless { Ok(None) } else { Ok(Some((path, with_key(&source, &["order"], &order.into())?))) }
}

struct Move<'a> {
    project: &'a Project,
    old: &'a Path,
    new: &'a Path,
}

impl Move<'_> {
    fn destination(&self, path: &Path) -> PathBuf {
        let path = fs::tidy(path);
        path.strip_prefix(self.old).map_or(path.clone(), |rest| fs::tidy(&self.new.join(rest)))
    }

    /// A path from the project's root, as it is afterwards.
    fn renamed(&self, written: &str) -> String {
        let path = fs::tidy(&self.project.root.join(written));
        if path.starts_with(self.old) { self.project.name_of(&self.destination(&path)) } else { written.to_owned() }
    }

    /// The files that have to change, by their paths afterwards. Nothing is written yet.
    fn texts(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut texts = Vec::new();
        for path in Area::read(&self.project.flows_folder(), &mut Vec::new())?.flows() {
            let Ok(file) = FlowFile::read(&path) else { continue };
            let (mut flow, place) = (file.flow.clone(), self.destination(&path));
            for written in flow.steps.iter_mut().chain(&mut flow.cleanup).flat_map(|step| step.action.paths_mut()) {
                let (target, folder) = (self.destination(&file.folder().join(&*written)), place.with_file_name(""));
                if fs::tidy(&folder.join(&*written)) != target {
                    *written = fs::relative(&target, &folder);
                }
            }
            texts.extend((flow != file.flow).then(|| (place, file.edited(&flow))));
        }
        for file in suites::all(self.project, &mut Vec::new())? {
            let mut flows = Vec::from_iter(file.suite.flows.iter().map(|entry| self.renamed(entry)));
            // What a suite had by its folder stays in the suite.
            let covers = |entries: &[String], path: &Path| {
                entries.iter().any(|entry| path.starts_with(fs::tidy(&self.project.root.join(entry))))
            };
            if covers(&file.suite.flows, self.old) && !covers(&flows, self.new) {
                flows.push(self.project.name_of(self.new));
            }
            if flows != file.suite.flows {
                texts.push((
                    file.path().to_owned(),
                    with_key(&Source::read(file.path(), yaml::LARGEST_FILE)?, &["flows"], &flows.into())?,
                ));
            }
        }
        let (path, mut settings) = (self.project.config_path(), None::<Source>);
        for (name, old) in self.project.config.people.iter().filter_map(|(name, it)| Some((name, it.sign_in.as_ref()?)))
        {
            if self.renamed(old) != *old {
                let source = settings.map_or_else(|| Source::read(&path, yaml::LARGEST_FILE), Ok)?;
                settings = Some(Source::new(
                    &path,
                    with_key(&source, &["people", name, "sign_in"], &self.renamed(old).into())?,
                ));
            }
        }
        Ok(texts.into_iter().chain(settings.map(|source| (path, source.text))).collect())
    }

    async fn carry_out(&self, texts: &[(PathBuf, String)]) -> Result<()> {
        let before = Selection::default().load(self.project)?.flows;
        let beside =
            |flow: &Path| [flow.to_owned(), lock::path_for(flow), flow.with_file_name(fs::flow_stem(flow) + ".shots")];
        let files = beside(self.old).into_iter().zip(beside(self.new)).take(if self.old.is_dir() { 1 } else { 3 });
        let files = Vec::from_iter(files.filter(|(old, _)| old.exists()));
        if let Some((_, taken)) = files.iter().find(|(_, new)| new.exists()) {
            return Err(Error::Request(format!("{} exists already", self.project.name_of(taken))));
        }
        files.iter().try_for_each(|(old, new)| std::fs::rename(old, new).map_err(Error::writing(new)))?;
        texts.iter().try_for_each(|(path, text)| write_file(path, text))?;

        let (project, store) = (Project::find(&self.project.root)?, Store::open_existing(self.project).await?);
        let mut planner = project.planner();
        for flow in &before {
            let path = self.destination(flow.plan.file.path());
            if let Some(store) = store.as_ref().filter(|_| flow.id == flow.path && path != flow.plan.file.path()) {
                store.rename_flow(&flow.id, &project.name_of(&path)).await?;
            }
            // It names the same files in other words, so it is as verified as it was.
            if let (FlowStatus::Verified, Ok(plan)) =
                (flow.status, planner.read(&path).and_then(|file| planner.plan(file)))
                && plan.hash != flow.plan.hash
                && let Some(mut lock) = Lock::read(&path)?
            {
                lock.hash = plan.hash;
                lock.save(&path)?;
            }
        }
        Ok(())
    }
}
