//! A picture that could become a baseline.

use std::path::Path;

use serde::{Deserialize, Serialize};
use trodden_common::{Error, Masked, Masker, Result};
use trodden_flow::Plan;
use trodden_project::Project;
use trodden_runner::ScreenshotResult;
use trodden_visual::{Baseline, Difference, Layout, Picture, ScreenshotOutcome, Variant};

use crate::review::folder;
use crate::review::item::{ItemView, Subject};
use crate::review::submit::Submission;

const EXPECTED: &str = "expected.png";
const ACTUAL: &str = "actual.png";
const DIFFERENCE: &str = "difference.png";
const LAYOUT: &str = "layout.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewBaseline {
    pub step: usize,
    pub label: Masked,
    /// As [`Plan::screenshot_name`] gives it.
    pub baseline: String,
    /// The digest of the baseline that the run found, if it found one.
    pub replaces: Option<String>,
    pub outcome: ScreenshotOutcome,
    pub differences: Vec<Difference>,
}

impl NewBaseline {
    pub(super) fn submission(plan: &Plan, shot: &ScreenshotResult, masker: &Masker) -> Option<Submission> {
        // A picture without the masks that are wanted would be no baseline for long.
        if !shot.proposed_masks.is_empty() {
            return None;
        }
        if !matches!(
            shot.outcome,
            ScreenshotOutcome::Missing | ScreenshotOutcome::Unreadable | ScreenshotOutcome::Changed
        ) {
            return None;
        }
        let subject = Subject::Screenshot(Self {
            step: shot.step + 1,
            label: masker.mask(&shot.label),
            baseline: plan.screenshot_name(shot.step)?,
            replaces: shot.found.clone(),
            outcome: shot.outcome,
            differences: shot.differences(),
        });
        let mut files = pictures_of(shot);
        files.push((LAYOUT, shot.actual.layout.to_json(&shot.actual.png).into()));
        Some(Submission { subject, files })
    }

    pub(super) fn view(&self, Variant { device, platform }: &Variant, folder: &Path) -> ItemView {
        view_of(format!("{} ({device}, {platform})", self.outcome.describe(&self.label)), &self.differences, folder)
    }

    pub(super) fn check(&self, project: &Project, plan: &Plan, variant: &Variant) -> Result<(), String> {
        let baseline = self.baseline(plan, variant)?;
        if baseline.digest() == self.replaces {
            return Ok(());
        }
        Err(format!("{} has changed since that run; run the flow again", project.name_of(&baseline.path)))
    }

    pub(super) fn accept(&self, plan: &Plan, variant: &Variant, folder: &Path) -> Result<String> {
        let read = |name| folder::read_file(folder, name).map_err(Error::Request);
        let (png, layout) = (read(ACTUAL)?, read(LAYOUT)?);
        let layout = Layout::from_json(&layout, &png).filter(|_| trodden_visual::decode(&png).is_ok());
        let layout = layout.ok_or_else(|| Error::Request("its picture is damaged".into()))?;
        let baseline = self.baseline(plan, variant).map_err(Error::Request)?;
        baseline.write(&Picture { png, layout })?;
        Ok(format!("wrote {}", baseline.path.display()))
    }

    /// Only a name that the flow itself gives goes into a path.
    fn baseline(&self, plan: &Plan, variant: &Variant) -> Result<Baseline, String> {
        let name = (0..plan.steps.len()).filter_map(|at| plan.screenshot_name(at)).find(|name| *name == self.baseline);
        let name = name.ok_or("the flow has no such screenshot")?;
        Ok(Baseline::new(plan.file.path(), &name, variant))
    }
}

impl crate::review::Review<'_> {
    /// Of a screenshot's picture, in CSS pixels.
    pub fn width_of(&self, item: &crate::review::item::ReviewItem) -> Option<u32> {
        let read = |name| folder::read_file(&self.folder.join(&item.id), name).ok();
        Some(Layout::from_json(&read(LAYOUT)?, &read(ACTUAL)?)?.width)
    }
}

pub(super) fn pictures_of(shot: &ScreenshotResult) -> Vec<(&'static str, Vec<u8>)> {
    let contrast = shot.contrast.iter();
    let others = contrast.flat_map(|it| [(EXPECTED, it.expected.png.clone()), (DIFFERENCE, it.difference_png.clone())]);
    others.chain([(ACTUAL, shot.actual.png.clone())]).collect()
}

pub(super) fn view_of(title: String, differences: &[Difference], folder: &Path) -> ItemView {
    let [expected, actual, difference] = [EXPECTED, ACTUAL, DIFFERENCE].map(|name| folder::find_file(folder, name));
    let details = differences.iter().map(|difference| difference.description.to_string()).collect();
    ItemView { title, details, expected, actual, difference, ..ItemView::default() }
}
