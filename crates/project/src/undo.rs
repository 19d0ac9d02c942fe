//! Taking back a decision in the review, or a deletion. Each is a folder in `.trodden/undo` with the files as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, stored};
use trodden_flow::digest;
use walkdir::WalkDir;

use crate::changes::{Changes, content_of, is_there};
use crate::moves::MoveLog;
use crate::project::Project;

const MOST_KEPT: usize = 500;
const RECORD_FILE: &str = "undo.json";
const SHORT_ID: usize = 6;

/// What some files hold.
#[derive(Default)]
pub struct Snapshot(BTreeMap<PathBuf, Vec<u8>>);

impl Snapshot {
    /// Of those files that exist, and of all in folders.
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Result<Self> {
        let mut snapshot = Self::default();
        for path in paths.into_iter().filter(|path| path.exists()) {
            for entry in WalkDir::new(&path) {
                let unreadable = |error| Error::Request(format!("cannot read {}: {error}", path.display()));
                let file = entry.map_err(unreadable)?.into_path();
                if file.is_file() {
                    snapshot.0.extend(content_of(&file)?.map(|content| (file, content)));
                }
            }
        }
        Ok(snapshot)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UndoKind {
    Decision,
    Deletion,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Undoable {
    /// Its folder's name. They sort by time.
    #[serde(skip)]
    pub id: String,
    pub kind: UndoKind,
    /// Such as "deleted flows/a.flow.yaml".
    pub what: String,
    pub when: DateTime<Utc>,
    files: Vec<ChangedFile>,
    /// Files and folders that have been moved into its folder, where each is called by its position here.
    #[serde(default)]
    removed: Vec<String>,
    /// What has to be where it was, since what comes back is in it, names it or belongs to it.
    #[serde(default)]
    needs: BTreeSet<String>,
}

/// With digests of its content, which is kept under the first.
#[derive(Debug, Serialize, Deserialize)]
struct ChangedFile {
    name: String,
    before: Option<String>,
    after: Option<String>,
}

pub struct Deletion {
    pub what: String,
    pub removed: Vec<PathBuf>,
    /// The suites and areas' files that give it its place, each with its new text if it needs one.
    pub lists: BTreeMap<PathBuf, Option<String>>,
    pub needs: Vec<PathBuf>,
}

fn folder(project: &Project) -> PathBuf {
    project.state_folder().join("undo")
}

/// The newest first.
fn ids(project: &Project) -> Vec<String> {
    let entries = std::fs::read_dir(folder(project)).into_iter().flatten().flatten();
    let mut ids = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    ids.sort_by(|a, b| b.cmp(a));
    ids
}

fn refusal(why: String) -> Error {
    Error::Request(format!("that cannot be undone, since {why}"))
}

impl Undoable {
    /// For a decision that has been carried out. A file that one snapshot lacks does not exist there.
    pub fn keep(project: &Project, what: String, before: &Snapshot, after: &Snapshot, needs: &[PathBuf]) -> Result<()> {
        let (mut kept, mut changes) = (Self::new(project, UndoKind::Decision, what, needs)?, Changes::begin());
        for path in BTreeSet::from_iter(before.0.keys().chain(after.0.keys())) {
            let [old, new] = [before, after].map(|it| it.0.get(path).map(Vec::as_slice));
            if old != new {
                kept.add_file(project, path, old, new, &mut changes)?;
            }
        }
        kept.save(project, &mut changes)?;
        Self::conclude(project, changes);
        Ok(())
    }

    /// Carries it out, whole or not at all. What goes is moved and not copied, so that it comes back just as it was.
    pub fn delete(project: &Project, Deletion { what, removed, lists, needs }: Deletion) -> Result<()> {
        let (mut kept, mut changes) = (Self::new(project, UndoKind::Deletion, what, &needs)?, Changes::begin());
        kept.removed = removed.iter().map(|path| project.name_of(path)).collect();
        for (path, text) in &lists {
            let old = content_of(path)?;
            let new = text.as_ref().map(String::as_bytes).or(old.as_deref());
            kept.add_file(project, path, old.as_deref(), new, &mut changes)?;
        }
        // First, so that what a killed process has done of the rest can be undone.
        kept.save(project, &mut changes)?;
        for (at, path) in removed.iter().enumerate() {
            changes.rename(path, &kept.place(project).join(at.to_string()))?;
        }
        lists.iter().try_for_each(|(path, text)| text.iter().try_for_each(|text| changes.write(path, text)))?;
        Self::conclude(project, changes);
        Ok(())
    }

    /// The newest first.
    pub fn all(project: &Project) -> impl Iterator<Item = Self> {
        let read = |id: String| {
            let found: Self = stored::read(&folder(project).join(&id).join(RECORD_FILE)).ok()??;
            Some(Self { id, ..found })
        };
        ids(project).into_iter().filter_map(read)
    }

    /// For a person to type.
    pub fn short_id(&self) -> &str {
        self.id.get(self.id.len().saturating_sub(SHORT_ID)..).unwrap_or(&self.id)
    }

    /// Whole or not at all, and never at the cost of a later change. Gives the files and folders that it has put back.
    ///
    /// With `anyway`, what was deleted comes back although a suite or an area's order has changed, which stays as it is.
    pub fn undo(&self, project: &Project, anyway: bool) -> Result<Vec<PathBuf>> {
        self.check_needs(project)?;
        let (place, mut changes, mut restored) = (self.place(project), Changes::begin(), Vec::new());
        let (removed, files) = (self.removed_to_restore(project)?, self.files_to_restore(project, anyway)?);
        for (kept, path) in removed {
            changes.rename(&kept, &path)?;
            restored.push(path);
        }
        for (at, (path, content)) in files.iter().enumerate() {
            match content {
                Some(content) => changes.write(path, content)?,
                None => changes.rename(path, &place.join(format!("undone-{at}")))?,
            }
        }
        let record = place.join(RECORD_FILE);
        std::fs::remove_file(&record).map_err(Error::writing(&record))?;
        changes.keep();
        _ = std::fs::remove_dir_all(&place);
        for (path, content) in files {
            match content {
                Some(_) => restored.push(path),
                // That takes only an empty folder.
                None => _ = path.parent().map(std::fs::remove_dir),
            }
        }
        Ok(restored)
    }

    fn new(project: &Project, kind: UndoKind, what: String, needs: &[PathBuf]) -> Result<Self> {
        project.create_state_folder()?;
        let (when, needs) = (Utc::now(), needs.iter().filter(|it| it.exists()).map(|it| project.name_of(it)).collect());
        let id = when.format("%Y%m%d%H%M%S%6f").to_string();
        Ok(Self { id, kind, what, when, files: Vec::new(), removed: Vec::new(), needs })
    }

    fn place(&self, project: &Project) -> PathBuf {
        folder(project).join(&self.id)
    }

    fn add_file(
        &mut self,
        project: &Project,
        path: &Path,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        changes: &mut Changes,
    ) -> Result<()> {
        self.files.push(ChangedFile { name: project.name_of(path), before: old.map(digest), after: new.map(digest) });
        let to_keep = old.filter(|_| old != new);
        to_keep.into_iter().try_for_each(|content| changes.write(&self.place(project).join(digest(content)), content))
    }

    fn save(&self, project: &Project, changes: &mut Changes) -> Result<()> {
        changes.write(&self.place(project).join(RECORD_FILE), stored::to_text(self))
    }

    fn conclude(project: &Project, mut changes: Changes) {
        changes.keep();
        ids(project).iter().skip(MOST_KEPT).for_each(|id| _ = std::fs::remove_dir_all(folder(project).join(id)));
    }

    fn check_needs(&self, project: &Project) -> Result<()> {
        let Some(name) = self.needs.iter().find(|name| !project.path_of(name).exists()) else { return Ok(()) };
        Err(refusal(match MoveLog::read(project).follow(project, name) {
            now if now != *name => format!("{name} has been moved to {now}; move it back first"),
            _ => format!("{name} is gone; bring it back first"),
        }))
    }

    /// Where each is kept, and where it belongs.
    fn removed_to_restore(&self, project: &Project) -> Result<Vec<(PathBuf, PathBuf)>> {
        let mut places = Vec::new();
        for (at, name) in self.removed.iter().enumerate() {
            let (kept, path) = (self.place(project).join(at.to_string()), project.path_of(name));
            match (is_there(&kept), is_there(&path)) {
                (true, false) => places.push((kept, path)),
                (false, false) => return Err(refusal(format!("the copy of {name} is gone"))),
                (false, true) => {}
                (true, true) if kept.is_file() && path.is_file() && content_of(&kept)? == content_of(&path)? => {}
                (true, true) => return Err(refusal(format!("there is a new {name}; move that away first"))),
            }
        }
        Ok(places)
    }

    /// Each with what it held, if it existed.
    fn files_to_restore(&self, project: &Project, anyway: bool) -> Result<Vec<(PathBuf, Option<Vec<u8>>)>> {
        let (mut files, mut changed) = (Vec::new(), Vec::new());
        for ChangedFile { name, before, after } in &self.files {
            let path = project.path_of(name);
            let now = content_of(&path)?.map(digest);
            if now == *before {
                continue;
            } else if now != *after {
                changed.push(format!("{name} has changed again"));
                continue;
            }
            let content =
                before.as_ref().map(|kept| content_of(&self.place(project).join(kept))).transpose()?.flatten();
            if content.as_ref().map(digest) != *before {
                return Err(refusal(format!("the copy of {name} is damaged")));
            }
            files.push((path, content));
        }
        match changed.join(" and ") {
            why if !why.is_empty() && self.removed.is_empty() => Err(refusal(why)),
            why if !why.is_empty() && !anyway => {
                let warning = format!("{why}, so what comes back may not get its old place there");
                Err(Error::NeedsConsent { warning, hint: "add `--anyway`" })
            }
            _ => Ok(files),
        }
    }
}
