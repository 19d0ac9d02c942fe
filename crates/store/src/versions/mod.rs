//! Every text that a flow has had, and a tool's edit while it waits to be verified.
//!
//! The file is the truth. Whatever works on a flow's history first takes in what the file holds, so a pending version
//! is always an edit of the current one, and a history that a kill left behind catches up by itself.

mod exchange;
mod pending;
mod restoring;

use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, boxed, write_file};
use trodden_flow::{Source, yaml};
use trodden_project::Project;
use trodden_project::areas::Area;

pub use self::exchange::{ReceivedVersion, histories, receive};
pub use self::pending::{discard, pending, propose, waiting};
use crate::database::Store;
pub use crate::history::{Reason, Verification, Version, VersionChange, VersionHistory, VersionState};

/// The versions of the flow at `path`, whose file may be broken or gone.
#[boxed(?Send)]
pub async fn history(project: &Project, path: &Path) -> Result<VersionHistory> {
    update(project, path, |history| Ok(history.clone())).await
}

/// Writes an earlier text into the file, as a new version. Like an edit by hand, it runs at once and is not verified.
#[boxed(?Send)]
pub async fn restore(project: &Project, path: &Path, number: u32) -> Result<VersionChange> {
    update(project, path, |history| {
        let Version { text, state, .. } = history.version(number)?.clone();
        let text = restoring::fitted(project, path, history.current(), text);
        if state == VersionState::Pending {
            return Err(Error::Request(format!("version {number} is pending; `trodden verify` adopts it")));
        } else if path.exists() && history.current().is_some_and(|current| current.text == text) {
            return Err(Error::Request(format!("{} is the same as version {number} already", path.display())));
        }
        write_file(path, &text)?;
        Ok(history.put_in_file(&text, Reason::Restored))
    })
    .await
}

/// Keeps what these flows, or folders of them, hold now. For before a tool replaces them.
#[boxed(?Send)]
pub async fn notice(project: &Project, paths: &[PathBuf]) -> Result<()> {
    let (mut files, mut missing) = (Vec::new(), Vec::new());
    for path in paths {
        if path.is_dir() {
            files.extend(Area::read(path, &mut Vec::new())?.flows());
        } else if path.exists() {
            files.push(path.clone());
        } else {
            missing.push(path.clone());
        }
    }
    notice_deleted(project, &missing).await?;
    if !files.is_empty() {
        take_in(&Store::open(project).await?, snapshots_of(project, &files)).await?;
    }
    Ok(())
}

/// Notes which flows at or below these paths are gone. Each keeps its history, which no new flow at its path gets.
#[boxed(?Send)]
pub async fn notice_deleted(project: &Project, paths: &[PathBuf]) -> Result<()> {
    let store = if paths.is_empty() { None } else { Store::open_existing(project).await? };
    let Some(store) = store else { return Ok(()) };
    let transaction = store.transaction().await?;
    for path in paths {
        transaction.mark_deleted(&project.name_of(path), |name| !project.path_of(name).exists()).await?;
    }
    Ok(transaction.commit().await?)
}

/// Makes versions of the files that a tool has just written.
#[boxed(?Send)]
pub async fn record(project: &Project, files: &[PathBuf], reason: Reason) -> Result<Vec<VersionChange>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let (transaction, mut edits) = (Store::open(project).await?.transaction().await?, Vec::new());
    for FileSnapshot { id, path, text } in snapshots_of(project, files) {
        let mut history = transaction.history_of_replaced(id.as_deref(), &path).await?;
        edits.extend(history.see(&text, reason));
        transaction.save(&history).await?;
    }
    transaction.commit().await?;
    Ok(edits)
}

fn snapshots_of(project: &Project, files: &[PathBuf]) -> Vec<FileSnapshot> {
    files.iter().filter_map(|path| FileSnapshot::read(project, path).ok()).collect()
}

/// Writes a tool's text into a flow's file, which need not exist. What the file held stays in its history.
#[boxed(?Send)]
pub async fn put_in_file(
    project: &Project,
    path: &Path,
    text: &str,
    reason: Reason,
    verification: Option<Verification>,
) -> Result<Version> {
    let files = [path.to_owned()];
    notice(project, &files).await?;
    write_file(path, text)?;
    record(project, &files, reason).await?;
    update(project, path, |history| {
        let number = history.current().expect("it has just been recorded").number;
        verification.into_iter().for_each(|it| history.set_verification(number, it));
        history.version(number).cloned()
    })
    .await
}

/// A flow's file as it was found.
pub struct FileSnapshot {
    /// Absent if the text is no sound flow.
    pub id: Option<String>,
    pub path: String,
    pub text: String,
}

impl FileSnapshot {
    pub fn read(project: &Project, path: &Path) -> Result<Self> {
        let (text, path) = (Source::read(path, yaml::LARGEST_FILE)?.text, project.name_of(path));
        let id = crate::history::parse(&text).map(|file| file.flow.id.unwrap_or_else(|| path.clone()));
        Ok(Self { id, path, text })
    }
}

/// Makes versions of what has been changed by hand.
pub async fn take_in(store: &Store, snapshots: Vec<FileSnapshot>) -> Result<Vec<VersionChange>> {
    let (transaction, mut edits) = (store.transaction().await?, Vec::new());
    for FileSnapshot { id, path, text } in snapshots {
        let mut history = transaction.history(id.as_deref(), &path).await?;
        edits.extend(history.see(&text, Reason::ManualEdit));
        transaction.save(&history).await?;
    }
    transaction.commit().await?;
    Ok(edits)
}

/// Brings a flow's history up to date with its file, and lets `change` work on it. What `change` did before it failed
/// is kept.
async fn update<T>(project: &Project, path: &Path, change: impl FnOnce(&mut VersionHistory) -> Result<T>) -> Result<T> {
    let unknown = || Error::Request(format!("there is no flow at {}, and no history of one", path.display()));
    let store = if path.is_file() { Some(Store::open(project).await?) } else { Store::open_existing(project).await? };
    let transaction = store.as_ref().ok_or_else(unknown)?.transaction().await?;
    let snapshot = path.is_file().then(|| FileSnapshot::read(project, path)).transpose()?;
    let id = snapshot.as_ref().and_then(|snapshot| snapshot.id.as_deref());
    let mut history = transaction.history(id, &project.name_of(path)).await?;
    if id.is_none() && history.versions.is_empty() {
        return Err(unknown());
    }
    if let Some(snapshot) = &snapshot {
        history.see(&snapshot.text, Reason::ManualEdit);
    }
    let outcome = change(&mut history);
    transaction.save(&history).await?;
    transaction.commit().await?;
    outcome
}
