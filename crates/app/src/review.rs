//! Deciding on what runs and models have proposed.

use trodden_common::{Error, Result, boxed};
use trodden_flow::{Device, fs};
use trodden_page_model::Rect;
use trodden_project::{Project, Selection};
use trodden_store::RunKind;
pub use trodden_verify::review::{Review, ReviewEntry, ReviewItem, Subject};
use trodden_verify::{Job, JobOptions};

use crate::Frontend;

/// An area that a person has drawn on a screenshot. A mask is a target, which only the live page can give, so the flow is
/// run to that screenshot again.
pub struct DrawnMask {
    job: Job,
    step: usize,
}

impl DrawnMask {
    #[boxed(?Send)]
    pub async fn prepare(project: &Project, item: &ReviewItem, area: Rect) -> Result<Self> {
        let (step, mut options) = (item.subject.step(), JobOptions::default());
        options.app.device = Device::names()
            .filter(|name| item.variant.device.starts_with(&fs::slug(name)))
            .max_by_key(|name| name.len())
            .map(str::to_owned);
        options.app.browsers = vec![item.variant.browser()];
        (options.attempts.drawn_mask, options.attempts.keeps_pictures) = (Some((step, area)), true);
        let selection = Selection::of_file(project.root.join(&item.flow));
        Ok(Self { job: Job::prepare(RunKind::Run, project, &selection, &options).await?, step })
    }

    /// Gives the id of the item that proposes the mask.
    #[boxed(?Send)]
    pub async fn propose(&self, frontend: &dyn Frontend) -> Result<String> {
        let (_, results) = self.job.execute_with_results(&|event| frontend.event(event), &frontend.cancel()).await?;
        let review = Review::open(&self.job.app.project, None)?;
        let is_it = |subject: Subject| matches!(subject, Subject::Mask(_)) && subject.step() == self.step;
        let mut ids = results.into_iter().flat_map(|result| result.to_review);
        ids.find(|id| review.find(id).is_some_and(|entry| is_it(entry.item.subject))).ok_or_else(|| {
            Error::Request("no element that can be named lies within that region; draw around all of one".into())
        })
    }
}
