//! A flow's run hands in its items, in the place of those from its earlier runs.

use trodden_common::Result;
use trodden_runner::FlowRun;
use trodden_store::versions::Reason;
use trodden_store::{RunKind, Verdict};
use trodden_visual::ScreenshotOutcome;

use crate::pending::PendingVersion;
use crate::review::folder;
use crate::review::item::{ReviewItem, Subject};
use crate::review::mask::NewMasks;
use crate::review::repair::NewTarget;
use crate::review::screenshot::NewBaseline;

/// An item's own part, with the files that go into its folder.
pub struct Submission {
    pub subject: Subject,
    pub files: Vec<(&'static str, Vec<u8>)>,
}

/// Does nothing if the verdict says nothing about the flow's file.
pub(crate) fn submit_run(run: &mut FlowRun<'_>, pending: Option<&PendingVersion>) -> Result<()> {
    if run.result.verdict.worked().is_none() {
        return Ok(());
    }
    let (app, flow) = (run.context.app, run.flow);
    // A strengthened version that fails is discarded, and its pictures would not fit the file.
    if pending.is_some_and(|pending| pending.reason == Reason::Strengthened) {
        if run.shots.iter().any(|shot| shot.outcome == ScreenshotOutcome::Changed) {
            run.note("the stronger steps change a screenshot; delete its baseline, and strengthen again");
        }
        return Ok(());
    }
    let mut submissions = Vec::from_iter(run.healed.get_mut().drain(..).map(NewTarget::submission));
    for shot in &run.shots {
        submissions.extend(NewBaseline::submission(&flow.plan, shot, &app.masker));
        submissions.extend(NewMasks::submission(&flow.plan, shot, &app.masker));
    }
    let mut steps = flow.plan.hash.clone();
    // What ran is not in the file. An edit of it could not be applied, but a picture can still be accepted.
    if pending.is_some() {
        submissions.retain(|submission| !submission.subject.edits_flow());
        let mut planner = app.project.planner();
        let file = planner.read(flow.plan.file.path());
        steps = file.and_then(|it| planner.plan_for(it, flow.default_person.as_deref())).map_or(steps, |it| it.hash);
    }

    let (place, variant) = (app.project.review_folder(), app.variant_for(flow));
    let mut ids = Vec::new();
    for Submission { subject, files } in submissions {
        let item = ReviewItem {
            steps: steps.clone(),
            ..ReviewItem::about(flow, run.result.name.clone(), variant.clone(), subject)
        };
        folder::write(&place, &item, &files)?;
        ids.push(item.id);
    }
    for earlier in folder::read_all(&place).0 {
        // It took two runs to find a mask, and one more that fails does not show it to be needless.
        let still_holds = matches!(earlier.subject, Subject::Mask(_))
            && (run.context.kind, run.result.verdict) == (RunKind::Run, Verdict::Failed)
            && earlier.steps == steps;
        if earlier.flow_id.as_ref().map_or(earlier.flow == flow.path, |id| *id == flow.id)
            && earlier.variant == variant
            && !ids.contains(&earlier.id)
            && !still_holds
        {
            folder::remove(&place, &earlier.id)?;
        }
    }
    run.result.to_review = ids;
    Ok(())
}
