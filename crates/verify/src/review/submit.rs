//! A flow's turn hands in its items, in the place of those from its earlier runs.

use super::{NewBaseline, NewMasks, ReviewItem, Subject, folder};
use crate::run::FlowRun;
use crate::versions::Reason;
use crate::visual::{ScreenshotOutcome, Variant};
use crate::{Result, RunKind, Verdict};

/// An item's own part, with the files that go into its folder.
pub(crate) struct Submission {
    pub subject: Subject,
    pub files: Vec<(&'static str, Vec<u8>)>,
}

impl FlowRun<'_> {
    /// Does nothing if the verdict says nothing about the flow's file.
    pub(crate) fn submit_for_review(&mut self) -> Result<()> {
        if self.result.verdict.worked().is_none() || self.runner.job.kind == RunKind::Draft || self.runner.job.is_tryout
        {
            return Ok(());
        }
        let (job, flow) = (self.runner.job, self.flow);
        // A strengthened version that fails is discarded, and its pictures would not fit the file.
        if flow.pending.as_ref().is_some_and(|pending| pending.reason == Reason::Strengthened) {
            if self.shots.iter().any(|shot| shot.outcome == ScreenshotOutcome::Changed) {
                self.note("the stronger steps change a screenshot; delete its baseline, and strengthen again");
            }
            return Ok(());
        }
        let mut submissions = std::mem::take(self.submissions.get_mut());
        for shot in &self.shots {
            submissions.extend(NewBaseline::submission(&flow.plan, shot, &job.masker));
            submissions.extend(NewMasks::submission(&flow.plan, shot, &job.masker));
        }
        let mut steps = flow.plan.hash.clone();
        // What ran is not in the file. An edit of it could not be applied, but a picture can still be accepted.
        if flow.pending.is_some() {
            submissions.retain(|submission| !submission.subject.edits_flow());
            let mut planner = job.project.planner();
            let file = planner.read(flow.plan.file.path());
            steps =
                file.and_then(|it| planner.plan_for(it, flow.default_person.as_deref())).map_or(steps, |it| it.hash);
        }

        let (place, variant) = (job.project.review_folder(), Variant::of(job, flow));
        let mut ids = Vec::new();
        for Submission { subject, files } in submissions {
            let item = ReviewItem {
                steps: steps.clone(),
                ..ReviewItem::about(flow, self.result.name.clone(), variant.clone(), subject)
            };
            folder::write(&place, &item, &files)?;
            ids.push(item.id);
        }
        for earlier in folder::read_all(&place).0 {
            // It took two runs to find a mask, and one more that fails does not show it to be needless.
            let still_holds = matches!(earlier.subject, Subject::Mask(_))
                && (job.kind, self.result.verdict) == (RunKind::Run, Verdict::Failed)
                && earlier.steps == steps;
            if earlier.flow == flow.path && earlier.variant == variant && !ids.contains(&earlier.id) && !still_holds {
                folder::remove(&place, &earlier.id)?;
            }
        }
        self.result.to_review = ids;
        Ok(())
    }
}
