//! What a run adds to its flows' histories, and what it tells of them.

use std::collections::{HashMap, HashSet};

use trodden_common::Result;
use trodden_flow::{FlowFile, digest};
use trodden_project::SelectedFlow;
use trodden_project::lock::{FlowStatus, LockSummary};
use trodden_store::versions::{FileSnapshot, Reason, Verification, VersionChange, VersionState, take_in};
use trodden_store::{FlowResult, Note, RunKind, Store, Verdict, VersionHead};

use super::Origin;
use crate::job::Job;

pub(crate) struct VersionRecorder<'a> {
    store: &'a Store,
    job: &'a Job,
    /// As they were when the run began, with its edits taken in.
    heads: HashMap<String, VersionHead>,
    /// The edits that this run was the first to see.
    edits: Vec<VersionChange>,
}

impl<'a> VersionRecorder<'a> {
    /// Records each file of the job that has changed. If none has, that costs one query and no write.
    pub async fn begin(store: &'a Store, job: &'a Job) -> Result<Self> {
        if job.origin == Origin::Unsaved || job.app.project.queued.is_some() {
            return Ok(Self { store, job, heads: HashMap::new(), edits: Vec::new() });
        }
        let mut heads = store.heads().await?;
        let own = job.flows.iter().map(|flow| {
            (&*flow.plan.file, job.pending.get(&flow.id).map_or(&flow.plan.file.source.text, |it| &it.text_of_file))
        });
        let used = job.flows.iter().flat_map(used_files).map(|file| (file, &file.source.text));
        let (mut seen, mut snapshots) = (HashSet::new(), Vec::new());
        for (file, text) in own.chain(used).filter(|(file, _)| seen.insert(file.path())) {
            let path = job.app.project.name_of(file.path());
            let id = file.flow.id.as_ref().unwrap_or(&path).clone();
            let head = heads.get(&id).filter(|head| !head.current.is_deleted);
            if !head.is_some_and(|head| head.path == path && head.digest == digest(text)) {
                snapshots.push(FileSnapshot { id: Some(id), path, text: text.clone() });
            }
        }
        let mut edits = Vec::new();
        if !snapshots.is_empty() {
            // A flow that has moved claims its history before a new flow at its old path can.
            snapshots.sort_by_key(|snapshot| !snapshot.id.as_ref().is_some_and(|id| heads.contains_key(id)));
            edits = take_in(store, snapshots).await?;
            edits.retain(|edit| !edit.remarks().is_empty());
            heads = store.heads().await?;
        }
        Ok(Self { store, job, heads, edits })
    }

    /// Adds notes about versions to a result, and keeps it as its version's verification if it is one.
    pub async fn conclude(&self, run: i64, flow: &SelectedFlow, result: &mut FlowResult) -> Result<()> {
        let Some(head) = self.heads.get(&flow.id) else { return Ok(()) };
        let mut notes = Vec::from_iter(self.remarks(flow, head).iter().map(|text| self.note(text)));
        if self.job.kind == RunKind::Verify {
            // One case that passes or is skipped says nothing of its flow's others.
            if flow.case.skip.is_some() || (result.verdict == Verdict::Passed && !self.job.tally.has_passed(flow)) {
                result.notes.extend(notes);
                return Ok(());
            }
            notes.extend(self.settle(flow, head, run, result).await?);
        } else if let Some(pending) = &head.pending {
            notes.push(self.note(&format!("{pending} is pending")));
        }
        result.notes.extend(notes);
        Ok(())
    }

    fn note(&self, text: &str) -> Note {
        self.job.app.masker.mask(text).into()
    }

    fn remarks(&self, flow: &SelectedFlow, head: &VersionHead) -> Vec<String> {
        let mut remarks = Vec::new();
        for edit in &self.edits {
            if edit.path == flow.path {
                remarks.extend(edit.remarks());
            } else if used_files(flow).any(|file| self.job.app.project.name_of(file.path()) == edit.path) {
                remarks.extend(edit.remarks().iter().map(|remark| format!("{}: {remark}", edit.path)));
            }
        }
        // A loss is told again until the version that has it is verified.
        let is_open =
            !head.current.has_passed() && (self.job.kind == RunKind::Verify || flow.status == FlowStatus::Edited);
        let loss = head.current.describe_losses().map(|losses| format!("{} {losses}", head.current));
        remarks.extend(loss.filter(|loss| is_open && !remarks.contains(loss)));
        remarks
    }

    /// Takes in whatever verifying did to the file, and says what became of a pending version.
    async fn settle(
        &self,
        flow: &SelectedFlow,
        head: &VersionHead,
        run: i64,
        result: &mut FlowResult,
    ) -> Result<Vec<Note>> {
        let transaction = self.store.transaction().await?;
        let mut history = transaction.history(Some(&flow.id), &flow.path).await?;
        let now = FileSnapshot::read(&self.job.app.project, flow.plan.file.path()).ok();
        let edit = now.and_then(|now| history.see(&now.text, Reason::ManualEdit));
        let number = self.job.pending.get(&flow.id).map_or(head.current.number, |pending| pending.number);
        if result.verdict.worked().is_some() {
            let browsers = self.job.browsers();
            let locked =
                || LockSummary::of(&flow.plan, &browsers).ok().filter(|_| result.verdict == Verdict::Passed)?.strength;
            let strength = result.proof.as_ref().map(|proof| proof.strength);
            let strength = if flow.case_id() == flow.id { strength.or_else(locked) } else { locked().or(strength) };
            history.set_verification(number, Verification { run, verdict: result.verdict, strength });
        }
        transaction.save(&history).await?;
        transaction.commit().await?;

        let mut notes = Vec::from_iter(edit.iter().flat_map(|edit| edit.remarks()).map(|text| self.note(&text)));
        if self.job.pending.contains_key(&flow.id) {
            let version = history.version(number)?;
            result.pending = (version.state != VersionState::Current).then_some(number);
            let text = match (version.state, version.describe_losses()) {
                (VersionState::Current, Some(losses)) => Some(format!("adopted {version}, which {losses}")),
                (VersionState::Current, None) => Some(format!("adopted {version}")),
                (VersionState::Pending, _) => Some(format!(
                    "{version} stays pending, and the file is unchanged; drop it with `trodden discard {}`",
                    flow.plan.file.path().display()
                )),
                _ if notes.is_empty() => Some(format!("{version} was set aside meanwhile")),
                _ => None,
            };
            let is_about_approval = version.state == VersionState::Pending;
            notes.extend(text.map(|text| Note { is_about_approval, ..self.note(&text) }));
        }
        Ok(notes)
    }
}

/// The flows that this one uses, and those that sign its people in. Each comes once for each of its steps.
fn used_files(flow: &SelectedFlow) -> impl Iterator<Item = &FlowFile> {
    let files = flow.plan.with_sign_ins().flat_map(|plan| &plan.steps).map(|planned| &*planned.file);
    files.filter(|file| !std::ptr::eq(*file, &*flow.plan.file))
}
