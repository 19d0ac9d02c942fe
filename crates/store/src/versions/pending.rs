//! A tool's edit, from being proposed until it is verified or discarded.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use trodden_browser::Device;
use trodden_flow::{Diagnostic, FlowFile, Location, Source};

use super::history::is_same_or_approved;
use super::{Reason, Version, VersionState, update};
use crate::lock::LockSummary;
use crate::{Error, Project, Result, SelectedFlow, Store, Strength, StrengthNote};

/// A version that is being verified in place of its flow's file.
pub(crate) struct PendingVersion {
    pub number: u32,
    pub reason: Reason,
    /// The version is adopted only if the file still holds this.
    pub text_of_file: String,
    pub strength_of_file: Option<Strength>,
}

/// Has `text` wait for `verify`, in place of any version that was pending. `based_on` is the text that the tool edited.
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
pub async fn discard(project: &Project, path: &Path) -> Result<Option<Version>> {
    update(project, path, |history| Ok(history.shift(VersionState::Pending, VersionState::Discarded))).await
}

/// The number of the pending version of each of these flows that has one, by the flow's id.
pub async fn pending(project: &Project, flows: &[SelectedFlow]) -> Result<HashMap<String, u32>> {
    Ok(waiting(project, flows).await?.into_iter().map(|(id, version)| (id, version.number)).collect())
}

/// Puts each flow's pending version in the place of its file.
pub(crate) async fn substitute_pending(project: &Project, flows: &mut [SelectedFlow], allow_loss: bool) -> Result<()> {
    let mut waiting = waiting(project, flows).await?;
    let (mut planner, mut problems) = (project.planner(), Vec::new());
    for flow in flows {
        let Some(version) = waiting.remove(&flow.id) else { continue };
        let file = Arc::clone(&flow.plan.file);
        let problem = |message| Diagnostic::error(message, Location::of_file(file.path()));
        let discard = format!("drop it with `trodden discard {}`", file.path().display());
        if let Some(losses) = version.describe_losses().filter(|_| !allow_loss) {
            let help = format!("accept that with `--allow-loss`, or {discard}");
            problems.push(problem(format!("pending {version} {losses}")).with_help(help));
            continue;
        }
        let planned = FlowFile::parse(Source::new(file.path(), &*version.text))
            .and_then(|proposed| planner.plan_for(Arc::new(proposed), flow.default_person.as_deref()))
            .and_then(|plan| {
                let device = plan.file.flow.device.as_deref().map(Device::named).transpose();
                Ok((device.map_err(|message| vec![problem(message)])?, plan))
            });
        match planned {
            Ok((device, plan)) => {
                let (number, reason, text_of_file) = (version.number, version.reason, file.source.text.clone());
                // One that was measured by older rules is no bar to a version that is measured today.
                let strength_of_file = flow.strength.filter(|_| flow.remark != Some(StrengthNote::Due));
                flow.pending = Some(PendingVersion { number, reason, text_of_file, strength_of_file });
                LockSummary { status: flow.status, strength: flow.strength, remark: flow.remark, .. } =
                    LockSummary::of(&plan)?;
                (flow.device, flow.plan) = (device, plan);
            }
            Err(found) => {
                problems.extend(found);
                problems.push(problem(format!("these mistakes are in pending {version}")).with_help(discard));
            }
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

/// Leaves out a version whose file has been edited since. The run or command that records that edit says so.
async fn waiting(project: &Project, flows: &[SelectedFlow]) -> Result<HashMap<String, Version>> {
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
