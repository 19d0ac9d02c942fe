//! What a list shows of each flow, for a front end that lives long. A flow is read again only when a file of it has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use trodden_common::Result;
use trodden_flow::{Diagnostic, FlowFile, Priority};
use trodden_proof::Strength;

use crate::areas::Area;
use crate::lock::{self, FlowStatus, StrengthNote};
use crate::project::Project;
use crate::selection::{SelectedFlow, Selection};

/// When a file was last written, and its length. Absent if there is none.
pub type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct FlowCache {
    settings: Stamp,
    rows: HashMap<PathBuf, Arc<FlowRow>>,
}

#[derive(Debug)]
pub struct FlowRow {
    /// The flow's id, or else its path.
    pub id: String,
    /// From the project's root.
    pub path: String,
    pub name: String,
    pub goal: Option<String>,
    pub tags: Vec<String>,
    pub priority: Option<Priority>,
    pub provenance: Option<String>,
    /// Absent if it has mistakes.
    pub status: Option<FlowStatus>,
    pub strength: Option<Strength>,
    pub remark: Option<StrengthNote>,
    /// Absent for a flow with mistakes, which may be mended in any file.
    files: Option<Vec<(PathBuf, Stamp)>>,
}

pub struct FlowListing {
    pub tree: Area,
    pub rows: HashMap<PathBuf, Arc<FlowRow>>,
    /// Those of the areas' files, and each id that two flows have.
    pub problems: Vec<Diagnostic>,
}

pub fn stamp(path: &Path) -> Stamp {
    std::fs::metadata(path).ok().and_then(|it| Some((it.modified().ok()?, it.len())))
}

impl FlowCache {
    pub fn list(&mut self, project: &Project) -> Result<FlowListing> {
        let (folder, mut problems) = (project.flows_folder(), Vec::new());
        let tree = if folder.is_dir() { Area::read(&folder, &mut problems)? } else { Area::empty(&folder) };
        let (settings, mut known) = (stamp(&project.config_path()), std::mem::take(&mut self.rows));
        if std::mem::replace(&mut self.settings, settings) != settings {
            known.clear();
        }
        let mut stamps = HashMap::new();
        let mut stamp_of = |path: &Path| *stamps.entry(path.to_owned()).or_insert_with(|| stamp(path));
        let mut paths = Vec::new();
        for path in tree.flows() {
            let is_current = |row: &Arc<FlowRow>| {
                row.files.as_ref().is_some_and(|all| all.iter().all(|(path, then)| stamp_of(path) == *then))
            };
            match known.remove(&path).filter(is_current) {
                Some(row) => _ = self.rows.insert(path, row),
                None => {
                    // Before they are read, so that an edit in between is seen the next time.
                    _ = (stamp_of(&path), stamp_of(&lock::path_for(&path)));
                    paths.push(path);
                }
            }
        }
        let sound = if paths.is_empty() {
            Vec::new()
        } else {
            Selection { paths: paths.clone(), ..Selection::default() }.load(project)?.flows
        };
        for flow in &sound {
            self.rows.insert(flow.plan.file.path().to_owned(), Arc::new(FlowRow::of(flow, &mut stamp_of)));
        }
        for path in paths {
            self.rows.entry(path).or_insert_with_key(|path| Arc::new(FlowRow::broken(project.name_of(path))));
        }
        let mut owners = HashMap::new();
        for path in tree.flows() {
            if let Some(owner) = owners.insert(&self.rows[&path].id, path.clone())
                && let (Ok(file), Ok(other)) = (FlowFile::read(&path), FlowFile::read(&owner))
                && project.id_of(&file) == project.id_of(&other)
            {
                problems.push(project.same_id(&file, &other));
            }
        }
        Ok(FlowListing { tree, rows: self.rows.clone(), problems })
    }
}

impl FlowRow {
    fn of(selected: &SelectedFlow, stamp_of: &mut impl FnMut(&Path) -> Stamp) -> Self {
        let (flow, own) = (selected.flow(), selected.plan.file.path());
        let used = selected.plan.steps.iter().map(|planned| planned.file.path().to_owned());
        let files = indexmap::IndexSet::<_>::from_iter([own.to_owned(), lock::path_for(own)].into_iter().chain(used));
        Self {
            id: selected.id.clone(),
            path: selected.path.clone(),
            name: flow.name.clone(),
            goal: flow.goal.clone(),
            tags: flow.tags.0.clone(),
            priority: flow.priority,
            provenance: flow.provenance(),
            status: Some(selected.status),
            strength: selected.strength,
            remark: selected.remark,
            files: Some(files.into_iter().map(|path| (path.clone(), stamp_of(&path))).collect()),
        }
    }

    fn broken(path: String) -> Self {
        let (goal, tags, priority, provenance, status, strength, remark, files) = Default::default();
        let name = trodden_flow::fs::flow_stem(Path::new(&path));
        Self { id: path.clone(), path, name, goal, tags, priority, provenance, status, strength, remark, files }
    }
}
