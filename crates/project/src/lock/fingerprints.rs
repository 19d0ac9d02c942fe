//! What the locks know of a target: how its element looked, and what has been decided about its repairs.

use std::path::Path;

use trodden_flow::{Plan, PlannedStep, Target};
use trodden_heal::Fingerprint;
use trodden_traffic::route::same_route;

use crate::lock::repair::{Repair, RepairDecision};
use crate::lock::{DecidedRepair, LocatorLock, Lock, LockedTarget};
use crate::project::Project;

/// One flow's fingerprints.
#[derive(Default)]
pub struct LockedFingerprints {
    targets: Vec<LockedTarget>,
}

/// The decisions in all of a project's locks, with the paths of their flows. A part's step is in many of them.
#[derive(Default)]
pub struct RepairDecisions(pub Vec<(String, DecidedRepair)>);

impl LockedFingerprints {
    pub fn of(plan: &Plan) -> Self {
        Self { targets: Lock::read(plan.file.path()).ok().flatten().map(|lock| lock.targets).unwrap_or_default() }
    }

    pub fn fingerprint(&self, plan: &Plan, index: usize, target: &Target) -> Option<&Fingerprint> {
        self.locked(plan, index, target).map(|locked| &locked.fingerprint)
    }

    /// Steps may have come or gone since the lock was written, so a target goes by how many like it come before it.
    pub fn locked(&self, plan: &Plan, index: usize, target: &Target) -> Option<&LockedTarget> {
        let uses = |steps: &[PlannedStep]| {
            steps.iter().filter(|planned| planned.step.action.healable_targets().contains(target)).count()
        };
        let known: Vec<_> = self.targets.iter().filter(|locked| locked.target == *target).collect();
        let is_one_element = known.windows(2).all(|pair| pair[0].fingerprint.is_of_same_element(&pair[1].fingerprint));
        let place =
            if known.len() == uses(&plan.steps) { uses(&plan.steps[..index]) } else { is_one_element.then_some(0)? };
        known.get(place).copied()
    }
}

impl RepairDecisions {
    /// `others` are flows that may lie outside the project's folder of them.
    pub fn read<'a>(project: &Project, others: impl Iterator<Item = &'a Path>) -> Self {
        let locks = Lock::all(project, others).into_iter();
        let of_flows =
            locks.flat_map(|(flow, lock)| lock.repairs.into_iter().map(move |repair| (flow.clone(), repair)));
        Self(of_flows.chain(LocatorLock::decisions(project)).collect())
    }

    pub fn about<'a>(
        &'a self,
        target: &'a Target,
        page: &'a str,
        decision: RepairDecision,
    ) -> impl Iterator<Item = &'a Repair> {
        let decided = self.0.iter().filter(move |(_, decided)| decided.decision == decision);
        let repairs = decided.map(|(_, decided)| &decided.repair);
        repairs.filter(move |repair| repair.old == *target && same_route(&repair.fingerprint.page, page))
    }
}
