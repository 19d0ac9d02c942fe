//! Taking back a decision in the review, or a deletion. Each is a folder in `.trodden/undo` with the files as they were.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, stored, write_file};
use trodden_flow::digest;
use walkdir::WalkDir;

use crate::project::Project;

const MOST_KEPT: usize = 500;
const RECORD_FILE: &str = "undo.json";

/// What some files hold. `None` is for one that does not exist.
#[derive(Default)]
pub struct Snapshot(BTreeMap<PathBuf, Option<Vec<u8>>>);

impl Snapshot {
    /// Of files, and of all in folders.
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Result<Self> {
        let mut snapshot = Self::default();
        paths.into_iter().try_for_each(|path| snapshot.add(&path)).map(|()| snapshot)
    }

    /// A file that it has already stays as it was first seen.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        if !path.exists() {
            self.0.entry(path.to_owned()).or_default();
            return Ok(());
        }
        for entry in WalkDir::new(path) {
            let file =
                entry.map_err(|error| Error::Request(format!("cannot read {}: {error}", path.display())))?.into_path();
            if file.is_file() && !self.0.contains_key(&file) {
                let content = read(&file)?;
                self.0.insert(file, content);
            }
        }
        Ok(())
    }

    /// For what a file is about to hold.
    pub fn insert(&mut self, path: PathBuf, content: impl Into<Vec<u8>>) {
        self.0.insert(path, Some(content.into()));
    }

    pub fn restore(&self) -> Result<()> {
        for (path, content) in &self.0 {
            match content {
                Some(content) => write_file(path, content)?,
                None if path.is_file() => {
                    std::fs::remove_file(path).map_err(Error::writing(path))?;
                    // That takes only an empty folder.
                    _ = path.parent().map(std::fs::remove_dir);
                }
                None => {}
            }
        }
        Ok(())
    }

    fn content(&self, path: &Path) -> Option<&Vec<u8>> {
        self.0.get(path)?.as_ref()
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Ok(content) => Ok(Some(content)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::Request(format!("cannot read {}: {error}", path.display()))),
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
}

/// With digests of its content, which is kept under the first.
#[derive(Debug, Serialize, Deserialize)]
struct ChangedFile {
    name: String,
    before: Option<String>,
    after: Option<String>,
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

impl Undoable {
    /// A file that one snapshot lacks does not exist there.
    pub fn keep(project: &Project, kind: UndoKind, what: String, before: &Snapshot, after: &Snapshot) -> Result<()> {
        project.create_state_folder()?;
        let (when, mut files) = (Utc::now(), Vec::new());
        let place = folder(project).join(when.format("%Y%m%d%H%M%S%6f").to_string());
        for path in before.0.keys().chain(after.0.keys().filter(|path| !before.0.contains_key(*path))) {
            let (old, new) = (before.content(path), after.content(path));
            if old != new {
                old.iter().try_for_each(|content| write_file(&place.join(digest(content)), content))?;
                files.push(ChangedFile {
                    name: project.name_of(path),
                    before: old.map(digest),
                    after: new.map(digest),
                });
            }
        }
        stored::write(&place.join(RECORD_FILE), &Self { id: String::new(), kind, what, when, files })?;
        ids(project).iter().skip(MOST_KEPT).for_each(|id| _ = std::fs::remove_dir_all(folder(project).join(id)));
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

    /// Refuses if any of its files has changed since, for that change would be lost. Gives the files that it has put back.
    pub fn undo(&self, project: &Project) -> Result<Vec<PathBuf>> {
        let (place, mut earlier) = (folder(project).join(&self.id), Snapshot::default());
        let refuse = |why: String| Error::Request(format!("that cannot be undone, since {why}"));
        for ChangedFile { name, before, after } in &self.files {
            let path = project.path_of(name);
            let now = read(&path)?.map(digest);
            if now != *after && now != *before {
                return Err(refuse(format!("{name} has changed again")));
            }
            let content = before.as_ref().map(|kept| read(&place.join(kept))).transpose()?.flatten();
            if content.as_ref().map(digest) != *before {
                return Err(refuse(format!("the copy of {name} is damaged")));
            }
            earlier.0.insert(path, content);
        }
        earlier.restore()?;
        std::fs::remove_dir_all(&place).map_err(Error::writing(&place))?;
        Ok(earlier.0.into_keys().filter(|path| path.exists()).collect())
    }
}
