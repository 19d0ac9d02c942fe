//! A tool's edit, from being proposed until it is verified or discarded.

use std::collections::HashMap;
use std::path::Path;

use trodden_common::{Error, Result, boxed};
use trodden_flow::{FlowFile, Source};
use trodden_project::{Project, SelectedFlow};

use super::{Reason, Version, VersionState};
use crate::database::Store;
use crate::history::is_same_or_approved;
use crate::versions::update;

/// Has `text` wait for `verify`, in place of any version that was pending. `based_on` is the text that the tool edited.
#[boxed(?Send)]
pub async fn propose(project: &Project, path: &Path, based_on: &str, text: String, reason: Reason) -> Result<Version> {
    let (file, proposed) = (FlowFile::read(path), FlowFile::parse(Source::new(path, &*text))?);
    let refuse = |why: String| Err(Error::Request(format!("{} {why}", path.display())));
    if proposed.flow.is_part() {
        return refuse("is a part, which cannot be verified by itself; edit its file".into());
    }
    update(project, path, |history| {
        if !(path.exists() && history.current().is_some_and(|current| is_same_or_approved(based_on, &current.text))) {
            let version = history.add(&text, reason, VersionState::Superseded);
            return refuse(format!("was edited meanwhile and stays as it is; the change is set aside as {version}"));
        }
        let file = file?;
        if file.flow.id != proposed.flow.id {
            return refuse("must keep its id in a new version".into());
        } else if file.approved_text() == proposed.approved_text() {
            return refuse("holds that text already".into());
        }
        history.shift(VersionState::Pending, VersionState::Superseded);
        Ok(history.add(&text, reason, VersionState::Pending))
    })
    .await
}

/// Gives the version that was pending, if there was one. It stays in the history.
#[boxed(?Send)]
pub async fn discard(project: &Project, path: &Path) -> Result<Option<Version>> {
    update(project, path, |history| Ok(history.shift(VersionState::Pending, VersionState::Discarded))).await
}

/// The number of the pending version of each of these flows that has one, by the flow's id.
pub async fn pending(project: &Project, flows: &[SelectedFlow]) -> Result<HashMap<String, u32>> {
    Ok(waiting(project, flows).await?.into_iter().map(|(id, version)| (id, version.number)).collect())
}

/// Leaves out a version whose file has been edited since. The run or command that records that edit says so.
pub async fn waiting(project: &Project, flows: &[SelectedFlow]) -> Result<HashMap<String, Version>> {
    let mut waiting = HashMap::new();
    let Some(store) = Store::open_existing(project).await? else { return Ok(waiting) };
    let heads = store.heads().await?;
    for flow in flows.iter().filter(|flow| heads.get(&flow.id).is_some_and(|head| head.pending.is_some())) {
        let transaction = store.transaction().await?;
        let history = transaction.history(Some(&flow.id), &flow.path).await?;
        transaction.commit().await?;
        let is_unedited = |current: &Version| is_same_or_approved(&current.text, &flow.plan.file.source.text);
        if let Some(version) = history.pending().filter(|_| history.current().is_some_and(is_unedited)) {
            waiting.insert(flow.id.clone(), version.clone());
        }
    }
    Ok(waiting)
}
