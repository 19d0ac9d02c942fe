//! Taking back a decision in the review, or a deletion.

use trodden_common::{Error, Result, boxed};
use trodden_flow::fs;
use trodden_project::Project;
pub use trodden_project::undo::{UndoKind, Undoable};
use trodden_store::versions::{self, Reason};

/// The one with that id, or else the latest. Says what it was.
#[boxed(?Send)]
pub async fn undo(project: &Project, id: Option<&str>) -> Result<String> {
    let _lock = project.lock("flows").await?;
    let found = Undoable::all(project).find(|it| id.is_none_or(|id| it.id == id));
    let missing = if id.is_some() { "that has been undone already" } else { "there is nothing to undo" };
    let found = found.ok_or_else(|| Error::Request(missing.into()))?;
    let mut flows = found.undo(project)?;
    flows.retain(|path| fs::is_flow(path));
    versions::record(project, &flows, Reason::Restored).await?;
    Ok(found.what)
}
