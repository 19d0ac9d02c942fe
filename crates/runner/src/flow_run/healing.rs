//! When a step may go on with another target, and when that counts.

use std::time::Duration;

use trodden_browser::{Deadline, Error, Obstacle, Result};
use trodden_flow::template::{self, UNIQUES};
use trodden_flow::{Action, Plan, Target};
use trodden_heal::{InputKind, STRICT_THRESHOLD, THRESHOLD};
use trodden_project::lock::{Lock, LockedFingerprints, Repair, RepairDecisions};
use trodden_store::Stage;

use crate::StepFailure;
use crate::element_screenshot::ElementScreenshot;
use crate::execution::Execution;
use crate::flow_run::{FlowRun, RunContext};
use crate::healing::{BRIEF_WAIT, HealMatch, HealQuery, HealRefusal, PlaceholderValues, effects, search};

/// A repair that has led to a pass, and so can be proposed.
pub struct HealedStep {
    /// From 1, counting the steps of used flows.
    pub step: usize,
    /// The person whose sign-in flow has the step, if it is not the flow's own.
    pub signing_in: Option<String>,
    pub stays_verified: bool,
    pub repair: Repair,
    /// The files of the old element's screenshot, and of the new one's.
    pub screenshots: [Option<[Vec<u8>; 2]>; 2],
}

/// One attempt's healing.
pub(super) struct Healer<'a> {
    context: &'a RunContext<'a>,
    /// Read when a target first fails, which most runs never come to.
    memory: Option<LockedFingerprints>,
    /// With the index of each one's step.
    pub repairs: Vec<(usize, Repair)>,
    /// Why the step that failed was not healed.
    pub refusal: Option<HealRefusal>,
}

impl<'a> Healer<'a> {
    pub fn new(context: &'a RunContext<'a>) -> Self {
        Self { context, memory: None, repairs: Vec::new(), refusal: None }
    }

    /// Like [`Execution::act`]. A step that fails for want of its element is done again on the one that took its place.
    pub async fn act(
        &mut self,
        execution: &mut Execution<'_>,
        index: usize,
        filled: &Action,
        deadline: &Deadline,
    ) -> Result<()> {
        let written = execution.plan.steps[index].step.action.field_by_field();
        for (written, filled) in written.iter().zip(filled.field_by_field()) {
            deadline.restart();
            // What may well be missing has not been renamed.
            match written.healable_targets().first().filter(|_| !execution.plan.steps[index].step.optional) {
                Some(target) => self.act_on(execution, index, target, &filled, deadline).await?,
                None => execution.act(index, &filled, deadline).await?,
            }
        }
        Ok(())
    }

    async fn act_on(
        &mut self,
        execution: &mut Execution<'_>,
        index: usize,
        written: &Target,
        filled: &Action,
        deadline: &Deadline,
    ) -> Result<()> {
        let target = &filled.healable_targets()[0];
        let mut found = None;
        if !self.repairs.is_empty() && is_still_missing(execution, target, deadline).await? {
            found = self.look(execution, index, written, filled, STRICT_THRESHOLD).await?.and_then(Result::ok);
        }
        let found = match found {
            Some(found) => found,
            None => {
                let error = match execution.act(index, filled, deadline).await {
                    Err(error) if is_lost(&error) && !deadline.has_seen_target() => error,
                    outcome => return outcome,
                };
                // An answer that is still on its way may bring the target.
                execution.user_context().page.settle(deadline).await?;
                let threshold =
                    if execution.user_context().page.is_awaiting_answer() { STRICT_THRESHOLD } else { THRESHOLD };
                match self.look(execution, index, written, filled, threshold).await? {
                    Some(Ok(found)) => found,
                    Some(Err(refusal)) => {
                        self.refusal = Some(refusal);
                        return Err(error);
                    }
                    None => return Err(error),
                }
            }
        };
        crate::flow_run::element_screenshot::take(
            execution,
            &self.context.app.project,
            &found.repair.new,
            &found.filled,
        )
        .await;
        let locked = self.memory.as_ref().and_then(|memory| memory.locked(execution.plan, index, written));
        let owed = effects::guard(execution, index, &found, locked.and_then(|locked| locked.effect.clone())).await?;
        self.repairs.push((index, found.repair));
        deadline.restart();
        execution
            .act(index, &filled.retargeted(target, &found.filled).unwrap_or_else(|| filled.clone()), deadline)
            .await?;
        match owed {
            Some(owed) => {
                let state = async || (execution.page().url(), execution.page().is_awaiting_answer());
                owed.wait(state, execution.app.navigation_timeout).await.map_err(Error::Refused)
            }
            None => Ok(()),
        }
    }

    /// Absent if there is no fingerprint, or no page or frame to look in.
    async fn look(
        &mut self,
        execution: &mut Execution<'_>,
        index: usize,
        target: &Target,
        action: &Action,
        threshold: f32,
    ) -> Result<Option<Result<HealMatch, HealRefusal>>> {
        let memory = self.memory.get_or_insert_with(|| LockedFingerprints::of(execution.plan));
        let Some(fingerprint) = memory.fingerprint(execution.plan, index, target) else { return Ok(None) };
        let effect = memory.locked(execution.plan, index, target).and_then(|locked| locked.effect.as_ref());
        let can_be_tried =
            threshold <= THRESHOLD && matches!(action, Action::Click(_)) && effect.is_some_and(effects::is_telling);
        execution.learn_credentials().await;
        let query = HealQuery {
            target,
            values: &values_for(execution, index, target),
            fingerprint,
            intent: execution.plan.steps[index].step.intent.as_deref(),
            handling: match action {
                Action::Fill(_) | Action::Type(_) => Some(InputKind::Typed),
                Action::Select(_) => Some(InputKind::Chosen),
                Action::Check(_) | Action::Uncheck(_) => Some(InputKind::Toggled),
                Action::FillForm(_) => Some(InputKind::of(&fingerprint.traits)),
                _ => None,
            },
            decisions: self.context.decisions(),
            threshold,
            can_be_tried,
            masker: &execution.masker,
        };
        match search(&(&execution.user_context().page, &execution.within(Duration::ZERO)), &query).await {
            Err(error) if !error.is_browser_fault() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Stops a flow that has run to its end, if no expectation came after one of its heals.
    pub fn demand_confirmation(&self, plan: &Plan, stage: Stage) -> Option<StepFailure> {
        let is_checked = |index: usize| {
            let end = if index < plan.cleanup_from { plan.cleanup_from } else { plan.steps.len() };
            let mut later = plan.steps[index + 1..end].iter().map(|planned| &planned.step.action);
            // A sign-in is checked by its form having gone.
            stage == Stage::SignIn || later.any(|it| it.is_expectation() || matches!(it, Action::Screenshot(_)))
        };
        let (step, Repair { old, .. }) = self.repairs.iter().find(|(index, _)| !is_checked(*index))?;
        let message = format!("{old} was healed, but no later expectation shows that the right element was used");
        Some(StepFailure { step: *step, error: Error::Refused(message) })
    }
}

impl RunContext<'_> {
    fn decisions(&self) -> &RepairDecisions {
        let plans = || self.flows.iter().flat_map(|flow| flow.plan.with_sign_ins());
        self.caches
            .decisions
            .get_or_init(|| RepairDecisions::read(&self.app.project, plans().map(|plan| plan.file.path())))
    }
}

impl FlowRun<'_> {
    /// `plan` is the flow's own, or the one that signs a person in.
    pub(super) fn propose_repairs(&self, plan: &Plan, signing_in: Option<&str>, repairs: Vec<(usize, Repair)>) {
        for (index, repair) in repairs {
            let stays_verified = Lock::read(plan.file.path()).ok().flatten().is_some_and(|lock| lock.hash == plan.hash);
            let signing_in = signing_in.map(str::to_owned);
            let project = &self.context.app.project;
            let screenshots = [&repair.old, &repair.new].map(|target| ElementScreenshot::read(project, plan, target));
            self.healed.lock().push(HealedStep { step: index + 1, signing_in, stays_verified, repair, screenshots });
        }
    }
}

fn is_lost(error: &Error) -> bool {
    matches!(error, Error::Blocked(blocked) if matches!(blocked.obstacle, Obstacle::NoMatch | Obstacle::Ambiguous { .. }))
}

async fn is_still_missing(execution: &Execution<'_>, target: &Target, deadline: &Deadline) -> Result<bool> {
    let page = &execution.user_context().page;
    for patience in [Duration::ZERO, BRIEF_WAIT] {
        let brief = execution.within(patience.min(deadline.timeout()));
        if !page.text(target, &brief).await.is_err_and(|error| is_lost(&error)) {
            return Ok(false);
        }
        if page.settle(deadline).await? && patience == BRIEF_WAIT {
            return Ok(false);
        }
    }
    Ok(!page.is_awaiting_answer())
}

/// `target` is one of the step's, as it is written.
pub(super) fn values_for(execution: &Execution<'_>, index: usize, target: &Target) -> PlaceholderValues {
    let known = |name: String| Some((name.clone(), execution.value_at(index, &name)?));
    let others = execution.plan.environment.keys().cloned().chain(UNIQUES.map(str::to_owned));
    PlaceholderValues {
        of_target: template::variables(&Action::Focus(target.clone())).into_iter().filter_map(known).collect(),
        others: others.filter_map(known).collect(),
        typed: execution.typed.clone(),
    }
}
