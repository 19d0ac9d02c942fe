//! Masks that would make a screenshot steady.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_common::{Error, Masked, Masker, Result, unified_diff, write_file};
use trodden_flow::{Action, FlowFile, Plan, Screenshot, Source, Target, template};
use trodden_project::Project;
use trodden_runner::ScreenshotResult;
use trodden_store::versions::{self, Reason};
use trodden_visual::{Difference, ScreenshotOutcome};

use crate::review::item::{ItemView, Subject};
use crate::review::screenshot::{pictures_of, view_of};
use crate::review::submit::Submission;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewMasks {
    pub step: usize,
    pub label: Masked,
    /// As [`Plan::screenshot_name`] gives it.
    pub baseline: String,
    pub targets: Vec<Target>,
    /// A person has asked for it.
    #[serde(default)]
    pub is_drawn: bool,
    pub differences: Vec<Difference>,
}

pub(super) struct FileEdit {
    path: PathBuf,
    old: String,
    new: String,
}

impl NewMasks {
    pub(super) fn submission(plan: &Plan, shot: &ScreenshotResult, masker: &Masker) -> Option<Submission> {
        if shot.proposed_masks.is_empty() {
            return None;
        }
        let subject = Subject::Mask(Self {
            step: shot.step + 1,
            label: masker.mask(&shot.label),
            baseline: plan.screenshot_name(shot.step)?,
            targets: shot.proposed_masks.clone(),
            is_drawn: shot.outcome != ScreenshotOutcome::Unsteady,
            differences: shot.differences(),
        });
        Some(Submission { subject, files: pictures_of(shot) })
    }

    pub(super) fn view(&self, plan: Option<&Plan>, folder: &Path) -> ItemView {
        let patch = plan.and_then(|plan| self.edit(plan).ok()).map(|FileEdit { path, old, new }| {
            let name = path.display().to_string();
            unified_diff(&old, &new, &name, &name)
        });
        let title = match self.is_drawn {
            true => format!("the mask that was drawn on screenshot \"{}\"", self.label),
            false => format!("{}; a mask is proposed", ScreenshotOutcome::Unsteady.describe(&self.label)),
        };
        ItemView { patch, ..view_of(title, &self.differences, folder) }
    }

    /// The step may be in a flow that this one uses.
    pub(super) fn edit(&self, plan: &Plan) -> Result<FileEdit, String> {
        let no_step = || "the flow has no such screenshot".to_owned();
        let planned = plan.steps.get(self.step.wrapping_sub(1)).ok_or_else(no_step)?;
        let (file, mut flow) = (&planned.file, planned.file.flow.clone());
        let step = planned.index.and_then(|index| flow.steps.iter_mut().chain(&mut flow.cleanup).nth(index));
        let Some(Action::Screenshot(shot)) = step.map(|step| &mut step.action) else { return Err(no_step()) };
        let reads = |shot: &Screenshot| template::variables(&Action::Screenshot(shot.clone()));
        let read_before = reads(shot);
        shot.mask.0.extend(self.targets.iter().filter(|it| !shot.mask.contains(it)).cloned().collect::<Vec<_>>());
        let reads_no_more = reads(shot) == read_before;
        let new = file.edited(&flow);
        if !reads_no_more || FlowFile::parse(Source::new(file.path(), &*new)).is_err() {
            return Err("its masks are no sound targets".into());
        }
        Ok(FileEdit { path: file.path().to_owned(), old: file.source.text.clone(), new })
    }

    /// Like any change of its steps, this leaves a verified flow "edited since verified", and a draft a draft.
    pub(super) async fn accept(&self, project: &Project, plan: &Plan) -> Result<String> {
        let FileEdit { path, new, .. } = self.edit(plan).map_err(Error::Request)?;
        let files = std::slice::from_ref(&path);
        versions::notice(project, files).await?;
        write_file(&path, new)?;
        let remarks = versions::record(project, files, Reason::Masked).await?.into_iter().flat_map(|it| it.remarks());
        let done = format!("edited {}; now run `trodden verify {}`", path.display(), plan.file.path().display());
        Ok(std::iter::once(done).chain(remarks).collect::<Vec<_>>().join("; "))
    }
}
