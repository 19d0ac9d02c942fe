//! A flow, or a new version of one, that has verified and is in no file of the user's yet.

use std::path::{Component, Path};
use std::sync::Arc;

use chrono::Utc;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Masked, Result, unified_diff};
use trodden_flow::{FlowFile, Source, digest};
use trodden_project::UnsavedFlow;
use trodden_project::lock::Lock;
use trodden_project::moves::Move;
use trodden_proof::Strength;
use trodden_store::versions::{self, Reason, Verification};
use trodden_store::{FlowResult, Verdict};
use trodden_visual::Variant;

use crate::review::item::{ItemView, ReviewItem, Subject};
use crate::review::{Review, folder};

const TEXT_FILE: &str = "flow.yaml";
const LOCK_FILE: &str = "lock.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewFlow {
    pub reason: Reason,
    /// A digest of the file that it replaces. Absent for a new flow.
    pub based_on: Option<String>,
    /// For a part: the flow through which it was verified.
    pub through: Option<String>,
    pub run: i64,
    pub strength: Option<Strength>,
    pub details: Vec<Masked>,
    /// Ways in which it may prove less than the file does.
    pub cautions: Vec<Masked>,
}

/// What is handed in.
pub struct FlowSubmission<'a> {
    pub candidate: &'a UnsavedFlow,
    /// The text of the file when the work on it began.
    pub based_on: Option<&'a str>,
    pub reason: Reason,
    /// Of a tryout that has passed.
    pub verification: (i64, &'a FlowResult),
    pub details: Vec<Masked>,
    pub cautions: Vec<Masked>,
}

impl Review<'_> {
    /// Takes the place of any earlier text that waits for the same file.
    pub fn submit(&self, offer: FlowSubmission<'_>) -> Result<ReviewItem> {
        let FlowSubmission { candidate, based_on, reason, verification: (run, result), details, cautions } = offer;
        let lock =
            result.lock.as_ref().ok_or_else(|| Error::Request("only a flow that has verified is proposed".into()))?;
        let (flow, through) = (self.project.name_of(candidate.file.path()), candidate.through.as_ref());
        let item = ReviewItem {
            format: folder::FORMAT,
            id: id_for(&flow),
            flow,
            flow_id: None,
            name: result.name.clone(),
            steps: lock.hash.clone(),
            person: None,
            variant: Variant { device: "any".into(), platform: "any".into() },
            created: Utc::now(),
            subject: Subject::Flow(NewFlow {
                reason,
                based_on: based_on.map(digest),
                through: through.map(|file| self.project.name_of(file.path())),
                run,
                strength: lock.joined_proof().strength,
                details,
                cautions,
            }),
        };
        let lock = serde_json::to_vec(lock).expect("a lock is plain data");
        self.project.create_state_folder()?;
        folder::write(&self.folder, &item, &[(TEXT_FILE, candidate.file.approved_text().into()), (LOCK_FILE, lock)])?;
        Ok(item)
    }

    pub fn proposed_for(&self, path: &Path) -> Option<ReviewItem> {
        folder::read(&self.folder, &id_for(&self.project.name_of(path))).ok()
    }

    /// What an item proposes for a flow's file, if it can still be accepted.
    pub fn candidate(&self, item: &ReviewItem) -> Result<UnsavedFlow, String> {
        let Subject::Flow(new) = &item.subject else { return Err("it proposes no flow".into()) };
        let is_plain =
            |part: Component<'_>| matches!(part, Component::Normal(it) if !it.to_string_lossy().starts_with('.'));
        let is_inside = |path: &String| trodden_flow::fs::is_flow(path) && Path::new(path).components().all(is_plain);
        if self.is_foreign && !new.through.iter().chain([&item.flow]).all(is_inside) {
            return Err(format!("{} is no place for a flow of this project", item.flow));
        }
        let path = self.project.root.join(&item.flow);
        if std::fs::read(&path).ok().map(digest) != new.based_on {
            return Err(format!("{} has changed since this was proposed", item.flow));
        }
        let file = FlowFile::parse(Source::new(path, self.text_of(item)?)).map_err(|_| "its flow has mistakes")?;
        let through = new.through.as_ref().map(|path| FlowFile::read(&self.project.root.join(path)));
        let through = through.transpose().map_err(|_| "the flow that it was verified through cannot be read")?;
        let candidate = UnsavedFlow { file: Arc::new(file), through: through.map(Arc::new) };
        match candidate.plan(self.project) {
            Ok(plan) if plan.hash == item.steps => Ok(candidate),
            _ => Err("a flow, a person or a file that it needs has changed since it was verified".into()),
        }
    }

    fn text_of(&self, item: &ReviewItem) -> Result<String, String> {
        let bytes = folder::read_file(&self.folder.join(&item.id), TEXT_FILE)?;
        String::from_utf8(bytes).map_err(|_| "its flow is damaged".into())
    }

    /// Rewrites an item after a move. One that could be accepted before still can.
    pub(super) fn move_flow(&self, item: &ReviewItem, new: &NewFlow, moved: &Move, was_sound: bool) -> Result<()> {
        let (old_text, lock) = (self.text_of(item), folder::read_file(&self.folder.join(&item.id), LOCK_FILE));
        let text = old_text.ok().and_then(|text| moved.rewrite(self.project, &item.flow, &text, None));
        let (Some(text), Some(mut lock)) = (text, lock.ok().and_then(|it| serde_json::from_slice::<Lock>(&it).ok()))
        else {
            return Ok(());
        };
        let (flow, through) = (moved.after(&item.flow), new.through.as_ref().map(|name| moved.after(name)));
        let (path, mut based_on) = (self.project.path_of(&flow), new.based_on.clone());
        let other = through.as_ref().and_then(|name| FlowFile::read(&self.project.path_of(name)).ok()).map(Arc::new);
        let candidate =
            FlowFile::parse(Source::new(&path, &*text)).map(|it| UnsavedFlow { file: it.into(), through: other });
        if let Some(plan) = candidate.ok().filter(|_| was_sound).and_then(|it| it.plan(self.project).ok()) {
            (lock.hash, based_on) = (plan.hash, based_on.and(std::fs::read(&path).ok().map(digest)));
        }
        let subject = Subject::Flow(NewFlow { based_on, through, ..new.clone() });
        let moved = ReviewItem { id: id_for(&flow), flow, steps: lock.hash.clone(), subject, ..item.clone() };
        let lock = serde_json::to_vec(&lock).expect("a lock is plain data");
        folder::write(&self.folder, &moved, &[(TEXT_FILE, text.into()), (LOCK_FILE, lock)])?;
        if moved.id == item.id { Ok(()) } else { folder::remove(&self.folder, &item.id) }
    }

    pub(super) fn view_flow(&self, item: &ReviewItem, new: &NewFlow) -> ItemView {
        let old = new.based_on.as_ref().and_then(|_| std::fs::read_to_string(self.project.root.join(&item.flow)).ok());
        let patch =
            unified_diff(&old.unwrap_or_default(), &self.text_of(item).unwrap_or_default(), &item.flow, &item.flow);
        let what = if new.based_on.is_some() { format!("a new version ({})", new.reason) } else { "a new flow".into() };
        let strength = new.strength.map(|strength| format!(", {strength}")).unwrap_or_default();
        ItemView {
            title: format!("{what}; verified{strength}"),
            details: new.details.iter().map(ToString::to_string).collect(),
            cautions: new.cautions.iter().map(ToString::to_string).collect(),
            patch: Some(patch.replace(|c: char| c.is_control() && c != '\n', " ")),
            ..ItemView::default()
        }
    }

    pub(super) async fn accept_flow(&self, item: &ReviewItem, new: &NewFlow) -> Result<String> {
        let _lock = self.project.lock("flows").await?;
        let candidate = self.candidate(item).map_err(Error::Request)?;
        let lock = folder::read_file(&self.folder.join(&item.id), LOCK_FILE).map_err(Error::Request)?;
        let lock: Lock = serde_json::from_slice(&lock).map_err(|_| Error::Request("its lock is damaged".into()))?;
        let (file, verified) = (&candidate.file, candidate.through.as_ref().unwrap_or(&candidate.file));
        let verification = Verification { run: new.run, verdict: Verdict::Passed, strength: new.strength };
        let verification = Some(verification).filter(|_| !self.is_foreign);
        let version =
            versions::put_in_file(self.project, file.path(), &file.source.text, new.reason, verification).await?;
        lock.write(verified.path())?;
        let mut done = match new.based_on {
            Some(_) => format!("{} is now {version}", file.path().display()),
            None => format!("wrote {}", file.path().display()),
        };
        if candidate.plan(self.project)?.takes_screenshots() {
            done += "; `trodden verify` writes the baseline of any new screenshot";
        }
        Ok(done)
    }
}

fn id_for(flow: &str) -> String {
    digest(format!("{flow}\nflow"))[..folder::ID_LENGTH].to_owned()
}
