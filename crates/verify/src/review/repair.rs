//! A healed target, for the flow's file to take on.

use std::path::Path;

use serde::{Deserialize, Serialize};
use trodden_common::{Error, Masker, Result, unified_diff, write_file};
use trodden_flow::{Action, FlowFile, Plan, PlannedStep, Source, Target, template};
use trodden_project::lock::{DecidedRepair, Lock, LockedFingerprints, Repair, RepairDecision};
use trodden_project::{Project, Selection};
use trodden_runner::{ElementScreenshot, HealedStep};
use trodden_store::versions::{self, Reason};
use trodden_traffic::route::same_route;

use crate::review::folder;
use crate::review::item::{ItemView, ReviewItem, Subject};
use crate::review::submit::Submission;

const SCREENSHOT_FILES: [[&str; 2]; 2] = [["before.jpg", "before.json"], ["after.jpg", "after.json"]];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewTarget {
    pub step: usize,
    /// The person whose sign-in flow has the step, if it is not the flow's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signing_in: Option<String>,
    /// The flow whose accepted repair this one follows. This one has then not run with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    /// The flow was verified and has passed with the new target, so it stays verified.
    pub stays_verified: bool,
    pub repair: Repair,
}

impl NewTarget {
    pub(super) fn key(&self) -> String {
        format!("repair {:?} {} {}", self.signing_in, self.step, self.repair.old)
    }

    pub(super) fn submission(
        HealedStep { step, signing_in, stays_verified, repair, screenshots }: HealedStep,
    ) -> Submission {
        let files = SCREENSHOT_FILES.into_iter().zip(screenshots);
        let files = files.flat_map(|(names, contents)| names.into_iter().zip(contents.into_iter().flatten())).collect();
        let subject = Subject::Repair(Box::new(Self { step, signing_in, follows: None, stays_verified, repair }));
        Submission { subject, files }
    }

    pub(super) fn view(&self, plan: Option<&Plan>, folder: &Path) -> ItemView {
        let element_screenshot = |[picture, point]: [&str; 2]| {
            ElementScreenshot::at(folder::find_file(folder, picture)?, &folder::find_file(folder, point)?)
        };
        let Repair { old, new, .. } = &self.repair;
        let edit = plan.and_then(|plan| self.edit(plan).ok()).filter(|(file, text)| file.source.text != *text);
        let patch = edit.map(|(file, text)| {
            let name = file.path().display().to_string();
            unified_diff(&file.source.text, &text, &name, &name)
        });
        let of = self.signing_in.as_ref().map(|person| format!(" of {person}'s sign-in")).unwrap_or_default();
        let grounds = match &self.follows {
            Some(flow) => format!("the same element was repaired in {flow}; this flow has not run with it"),
            None => format!("healed {}; the rest of the flow passed", self.repair.grounds()),
        };
        ItemView {
            title: format!("step {}{of}: {old} → {new}", self.step),
            details: vec![grounds],
            element_screenshots: SCREENSHOT_FILES.map(element_screenshot),
            patch,
            ..ItemView::default()
        }
    }

    /// The plan that has the step, which is `plan` or one of its sign-ins, and the step.
    fn locate<'a>(&self, plan: &'a Plan) -> Option<(&'a Plan, &'a PlannedStep)> {
        let own = self.signing_in.as_ref().map_or(Some(plan), |person| plan.people.get(person)?.sign_in.as_deref())?;
        Some((own, own.steps.get(self.step.checked_sub(1)?)?))
    }

    /// The file that has the step, and its new text. A part may have been repaired through another flow already.
    pub(super) fn edit<'a>(&self, plan: &'a Plan) -> Result<(&'a FlowFile, String), String> {
        let Repair { old, new, .. } = &self.repair;
        let no_step = || format!("the flow has no step with {old} there");
        let (_, planned) = self.locate(plan).ok_or_else(no_step)?;
        let (file, mut flow) = (&*planned.file, planned.file.flow.clone());
        let step = planned
            .index
            .and_then(|index| flow.steps.iter_mut().chain(&mut flow.cleanup).nth(index))
            .ok_or_else(no_step)?;
        if step.action.healable_targets().contains(new) {
            return Ok((file, file.source.text.clone()));
        }
        step.action = step.action.retargeted(old, new).ok_or_else(no_step)?;
        let text = file.edited(&flow);
        // The item may come from another machine, and must not have the flow read anything new.
        let is_allowed = |name: &String| {
            template::UNIQUES.contains(&name.as_str())
                || reads(old).contains(name)
                || plan.environment.contains_key(name)
        };
        match reads(new).iter().all(is_allowed) && FlowFile::parse(Source::new(file.path(), &*text)).is_ok() {
            true => Ok((file, text)),
            false => Err("its new target is not sound".into()),
        }
    }

    pub(super) async fn accept(&self, project: &Project, plan: &Plan, person: Option<&str>) -> Result<String> {
        let (file, text) = self.edit(plan).map_err(Error::Request)?;
        let (own, _) = self.locate(plan).expect("it has just been edited");
        let (files, lock) = ([file.path().to_owned()], Lock::read(own.file.path())?);
        versions::notice(project, &files).await?;
        write_file(file.path(), text)?;
        versions::record(project, &files, Reason::Heal).await?;

        if let Some(mut lock) = lock {
            let mut planner = project.planner();
            let edited = planner.read(plan.file.path()).and_then(|file| planner.plan_for(file, person))?;
            if let Some((edited, _)) = self.locate(&edited).filter(|_| self.stays_verified) {
                lock.hash.clone_from(&edited.hash);
            }
            let with_old = lock.targets.iter_mut().filter(|locked| locked.target == self.repair.old);
            if let Some(locked) = with_old.min_by_key(|locked| locked.step.abs_diff(self.step)) {
                (locked.target, locked.fingerprint) = (self.repair.new.clone(), self.repair.fingerprint.clone());
            }
            DecidedRepair::note(&mut lock.repairs, self.repair.clone(), RepairDecision::Accepted);
            lock.save(own.file.path())?;
        }
        Ok(format!("{} now has {}", file.path().display(), self.repair.new))
    }

    /// It is noted even if the flow has changed since.
    pub(super) fn reject(&self, plan: &Plan) -> Result<String> {
        let path = self.locate(plan).map_or(plan, |(own, _)| own).file.path();
        let no_lock = || Error::Request(format!("{} has no lock to note that in", path.display()));
        let mut lock = Lock::read(path)?.ok_or_else(no_lock)?;
        DecidedRepair::note(&mut lock.repairs, self.repair.clone(), RepairDecision::Rejected);
        lock.save(path)?;
        Ok("it will not be used again; commit the lock file, so that CI knows too".to_owned())
    }

    /// The same repair for each other step of the project that has the same element on the same page.
    pub(super) fn offers(&self, project: &Project, item: &ReviewItem, plan: &Plan) -> Vec<ReviewItem> {
        let Some((own, repaired)) = self.locate(plan) else { return Vec::new() };
        let memory = LockedFingerprints::of(own);
        let Some(element) = memory.fingerprint(own, self.step - 1, &self.repair.old) else { return Vec::new() };
        let mut offers = Vec::new();
        for flow in Selection::default().load(project).into_iter().flat_map(|survey| survey.flows) {
            let memory = LockedFingerprints::of(&flow.plan);
            for (index, planned) in flow.plan.steps.iter().enumerate() {
                let is_same = |old: &Target| {
                    let known = memory.fingerprint(&flow.plan, index, old);
                    known.is_some_and(|it| it.is_of_same_element(element) && same_route(&it.page, &element.page))
                        && reads(old) == reads(&self.repair.old)
                        && *old != self.repair.new
                        && !(planned.index == repaired.index && is_same_file(planned.file.path(), repaired.file.path()))
                };
                for old in planned.step.action.healable_targets().into_iter().filter(is_same) {
                    let (repair, follows) = (Repair { old, ..self.repair.clone() }, Some(item.flow.clone()));
                    let offer = Self { step: index + 1, signing_in: None, follows, stays_verified: false, repair };
                    let name = Masker::default().mask(&flow.flow().name);
                    offers.push(ReviewItem::about(&flow, name, item.variant.clone(), Subject::Repair(Box::new(offer))));
                }
            }
        }
        offers
    }
}

fn reads(target: &Target) -> Vec<String> {
    template::variables(&Action::Focus(target.clone()))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().ok() == b.canonicalize().ok()
}
