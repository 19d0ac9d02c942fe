//! One thing to decide on, and what each kind of them does.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use trodden_common::{Masked, Result};
use trodden_flow::{Plan, digest};
use trodden_project::{Project, SelectedFlow};
use trodden_runner::ElementScreenshot;
use trodden_visual::Variant;

use crate::review::folder;
use crate::review::mask::NewMasks;
use crate::review::new_flow::NewFlow;
use crate::review::patch::SourcePatch;
use crate::review::repair::NewTarget;
use crate::review::screenshot::NewBaseline;

/// An item's `item.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReviewItem {
    pub format: u32,
    /// The same in every run that proposes something for the same thing.
    pub id: String,
    /// From the project's root.
    pub flow: String,
    /// By which the flow is found if it is moved by hand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow_id: Option<String>,
    pub name: Masked,
    /// [`Plan::hash`] of the flow as it ran.
    pub steps: String,
    /// Whom the flow's suite gave it.
    pub person: Option<String>,
    #[serde(flatten)]
    pub variant: Variant,
    pub created: DateTime<Utc>,
    #[serde(flatten)]
    pub subject: Subject,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    Screenshot(NewBaseline),
    Mask(NewMasks),
    Repair(Box<NewTarget>),
    /// It is about a whole file, which may not exist yet, so the methods that take a plan are not for it.
    Flow(NewFlow),
    /// Nor are they for this, whose file is no flow.
    Patch(SourcePatch),
}

/// What a front end shows of an item of any kind.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ItemView {
    pub title: String,
    pub details: Vec<String>,
    /// Ways in which accepting may leave a flow proving less. Such an item is accepted only by itself, never with all.
    pub cautions: Vec<String>,
    /// What accepting would do to a flow's file, as a unified diff.
    pub patch: Option<String>,
    /// From the current folder.
    pub expected: Option<PathBuf>,
    pub actual: Option<PathBuf>,
    pub difference: Option<PathBuf>,
    /// Of a repair's old element and its new one.
    #[serde(rename = "portraits")]
    pub element_screenshots: [Option<ElementScreenshot>; 2],
}

impl Subject {
    /// The step that it is about: from 1, counting the steps of used flows.
    pub fn step(&self) -> usize {
        match self {
            Self::Screenshot(it) => it.step,
            Self::Mask(it) => it.step,
            Self::Repair(it) => it.step,
            Self::Flow(_) | Self::Patch(_) => 0,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Screenshot(_) => "screenshot",
            Self::Mask(_) => "mask",
            Self::Repair(_) => "repair",
            Self::Flow(_) => "flow",
            Self::Patch(_) => "patch",
        }
    }

    /// Tells it from the flow's other items.
    pub(super) fn key(&self) -> String {
        match self {
            Self::Screenshot(it) => format!("screenshot {}", it.baseline),
            Self::Mask(it) => format!("mask {}", it.baseline),
            Self::Repair(it) => it.key(),
            Self::Flow(_) => "flow".into(),
            Self::Patch(_) => "patch".into(),
        }
    }

    pub(super) fn edits_flow(&self) -> bool {
        !matches!(self, Self::Screenshot(_))
    }
}

impl ReviewItem {
    pub(super) fn about(flow: &SelectedFlow, name: Masked, variant: Variant, subject: Subject) -> Self {
        let identity = [&*flow.id, &variant.device, &variant.platform, &subject.key()].join("\n");
        Self {
            format: folder::FORMAT,
            id: digest(identity)[..folder::ID_LENGTH].to_owned(),
            flow: flow.path.clone(),
            flow_id: Some(flow.id.clone()),
            name,
            steps: flow.plan.hash.clone(),
            person: flow.default_person.clone(),
            variant,
            created: Utc::now(),
            subject,
        }
    }

    /// `plan` is absent if the item is stale. `folder` is the item's own.
    pub(super) fn view(&self, plan: Option<&Plan>, folder: &Path) -> ItemView {
        match &self.subject {
            Subject::Screenshot(it) => it.view(&self.variant, folder),
            Subject::Mask(it) => it.view(plan, folder),
            Subject::Repair(it) => it.view(plan, folder),
            Subject::Flow(_) | Subject::Patch(_) => ItemView::default(),
        }
    }

    /// Why it cannot be applied, although the flow's steps are as they were.
    pub(super) fn check(&self, project: &Project, plan: &Plan) -> Result<(), String> {
        match &self.subject {
            Subject::Screenshot(it) => it.check(project, plan, &self.variant),
            Subject::Mask(it) => it.edit(plan).map(drop),
            Subject::Repair(it) => it.edit(plan).map(drop),
            Subject::Flow(_) | Subject::Patch(_) => Ok(()),
        }
    }

    pub(super) async fn accept(&self, project: &Project, plan: &Plan, folder: &Path) -> Result<String> {
        match &self.subject {
            Subject::Screenshot(it) => it.accept(plan, &self.variant, folder),
            Subject::Mask(it) => it.accept(project, plan).await,
            Subject::Repair(it) => it.accept(project, plan, self.person.as_deref()).await,
            Subject::Flow(_) | Subject::Patch(_) => unreachable!("the review accepts a whole file itself"),
        }
    }

    /// `plan` is the flow as it is now, if it can still be read.
    pub(super) fn reject(&self, plan: Option<&Plan>) -> Result<String> {
        match (&self.subject, plan) {
            (Subject::Repair(it), Some(plan)) => it.reject(plan),
            (Subject::Repair(_), None) => {
                Ok("its flow is gone or has mistakes, so no lock has a note of that".to_owned())
            }
            (Subject::Screenshot(_), _) => Ok("no baseline was written".to_owned()),
            (Subject::Flow(NewFlow { based_on: None, .. }), _) => Ok("nothing was written".to_owned()),
            _ => Ok("the flow is unchanged".to_owned()),
        }
    }
}
