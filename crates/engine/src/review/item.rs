//! One thing to decide on, and what each kind of them does.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use trodden_flow::Plan;

use super::{NewBaseline, NewMasks};
use crate::visual::Variant;
use crate::{Masked, Project, Result};

/// An item's `item.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub format: u32,
    /// The same in every run that proposes something for the same thing.
    pub id: String,
    /// From the project's root.
    pub flow: String,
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
}

/// What a front end shows of an item of any kind.
#[derive(Clone, Debug, Default, Serialize)]
pub struct View {
    pub title: String,
    pub details: Vec<String>,
    /// What accepting would do to a flow's file, as a unified diff.
    pub patch: Option<String>,
    /// From the current folder.
    pub expected: Option<PathBuf>,
    pub actual: Option<PathBuf>,
    pub difference: Option<PathBuf>,
}

impl Subject {
    /// The step that it is about: from 1, counting the steps of used flows.
    pub fn step(&self) -> usize {
        match self {
            Self::Screenshot(it) => it.step,
            Self::Mask(it) => it.step,
        }
    }

    /// Tells it from the flow's other items.
    pub(super) fn key(&self) -> String {
        match self {
            Self::Screenshot(it) => format!("screenshot {}", it.baseline),
            Self::Mask(it) => format!("mask {}", it.baseline),
        }
    }

    pub(super) fn edits_flow(&self) -> bool {
        !matches!(self, Self::Screenshot(_))
    }
}

impl Item {
    /// `plan` is absent if the item is stale. `folder` is the item's own.
    pub(super) fn view(&self, plan: Option<&Plan>, folder: &Path) -> View {
        match &self.subject {
            Subject::Screenshot(it) => it.view(&self.variant, folder),
            Subject::Mask(it) => it.view(plan, folder),
        }
    }

    /// Why it cannot be applied, although the flow's steps are as they were.
    pub(super) fn check(&self, project: &Project, plan: &Plan) -> Result<(), String> {
        match &self.subject {
            Subject::Screenshot(it) => it.check(project, plan, &self.variant),
            Subject::Mask(it) => it.edit(plan).map(drop),
        }
    }

    pub(super) async fn accept(&self, project: &Project, plan: &Plan, folder: &Path) -> Result<String> {
        match &self.subject {
            Subject::Screenshot(it) => it.accept(plan, &self.variant, folder),
            Subject::Mask(it) => it.accept(project, plan).await,
        }
    }

    /// `plan` is absent if the item is stale.
    pub(super) fn reject(&self, _project: &Project, _plan: Option<&Plan>) -> Result<String> {
        Ok(match &self.subject {
            Subject::Screenshot(_) => "no baseline was written".to_owned(),
            Subject::Mask(_) => "the flow is unchanged".to_owned(),
        })
    }
}
