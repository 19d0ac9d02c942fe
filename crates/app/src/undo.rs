//! Taking back a decision in the review, or a deletion.

use trodden_common::{Error, Result, boxed};
use trodden_flow::fs;
use trodden_project::Project;
pub use trodden_project::undo::{UndoKind, Undoable};
use trodden_store::versions::{self, Reason};

use crate::Frontend;
use crate::consent::with_consent;
use crate::frontend::outlast_interrupts;

/// The one with that id, whole or short, or else the latest. Says what it was. `anyway` is as for [`Undoable::undo`].
#[boxed(?Send)]
pub async fn undo(project: &Project, id: Option<&str>, anyway: bool, frontend: &dyn Frontend) -> Result<String> {
    let project = &project.anchored();
    let found = Undoable::all(project).find(|it| id.is_none_or(|id| it.id == id || it.short_id() == id));
    let is_unknown = || Error::Request("that has been undone already, or is no longer kept".into());
    let found = found.ok_or_else(|| id.map_or(Error::Request("there is nothing to undo".into()), |_| is_unknown()))?;
    let attempt = async |has_agreed: bool| {
        let _lock = project.lock("flows").await?;
        Undoable::all(project).find(|it| it.id == found.id).ok_or_else(is_unknown)?;
        outlast_interrupts(frontend);
        let mut restored = found.undo(project, anyway || has_agreed)?;
        restored.retain(|path| fs::is_flow(path) || path.is_dir());
        let (areas, flows): (Vec<_>, Vec<_>) = restored.into_iter().partition(|path| path.is_dir());
        versions::record(project, &flows, Reason::Restored).await?;
        versions::notice(project, &areas).await
    };
    with_consent(frontend, attempt).await?;
    Ok(found.what)
}
