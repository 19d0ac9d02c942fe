//! Changing the flow at the step where it has stopped, and going on by the changed one.

use std::collections::HashMap;
use std::time::Duration;

use trodden_common::{Error, Result, count};
use trodden_flow::{Capability, Fill, Plan, Step, template, yaml};
use trodden_project::passwords;
use trodden_runner::{AppSettings, PASSWORD};

use super::running::Taken;
use super::{Leaving, Position, Session, Then};
use crate::edits::{Edits, Splice, StepId, StepKey};
use crate::typed;
use crate::view::{Phase, Remark, StepState};

/// The flow with a change that has been checked as a run would check it.
struct Revision {
    edits: Edits,
    plan: Plan,
    app: AppSettings,
    /// Of the steps that are new.
    ids: Vec<StepId>,
}

/// A step to try, and the flow as it would be with it.
pub(super) struct Trial {
    step: Step,
    revision: Revision,
}

/// How things stood before an edit.
pub(super) struct Snapshot {
    edits: Edits,
    /// Of the step that was replaced or deleted.
    key: Option<StepKey>,
}

impl Session<'_, '_> {
    pub(super) async fn edit(&mut self, text: &str) -> Result<()> {
        let old = self.written(self.current()?);
        if text.trim().lines().eq(self.work.view.text.lines()) {
            return Ok(());
        }
        let mut step = typed::step(text)?;
        step.intent = step.intent.or_else(|| old.intent.clone());
        // A password that the step spelt out was shown masked, and stays as it was if it comes back so.
        let own = self.run.passwords_in(&old.action);
        let is_masked = |field: &Fill| field.value == PASSWORD;
        let masked = Vec::from_iter(passwords::inputs(&step.action).into_iter().filter(is_masked));
        step = self.without_passwords(step, !own.is_empty()).await?;
        for (field, password) in masked.into_iter().zip(own) {
            step.action = passwords::with_value(&step.action, &field.target, password);
        }
        self.replace(step).await
    }

    pub(super) async fn retarget(&mut self, text: &str) -> Result<()> {
        let old = self.written(self.current()?);
        let action = old.action.with_target(&typed::target(text)?);
        let action = action.ok_or_else(|| Error::Request("this step has no one target; edit it instead".into()))?;
        self.replace(Step { action, ..old.clone() }).await
    }

    pub(super) async fn delete(&mut self) -> Result<()> {
        let at = self.current()?;
        if self.plan().steps[at].is_implied {
            return Err(Error::Request("the flow only implies this step; edit it or skip it".into()));
        }
        let (revision, later) = (self.revise(Vec::new(), Vec::new(), true)?, self.keys[at + 1..].to_vec());
        self.adopt(revision, Some(at)).await?;
        let next = later.iter().find_map(|key| self.place_of(key)).unwrap_or(self.keys.len());
        self.move_to(match self.run.is_cleaning_up() {
            true => self.cleanup_from(next),
            false if next < self.plan().cleanup_from => Position::Step(self.with_implied(next)),
            false => Position::End,
        });
        Ok(())
    }

    pub(super) async fn keep(&mut self) -> Result<()> {
        let step = self.tried.clone().ok_or_else(|| Error::Request("first try a step that works".into()))?;
        self.insert_done(vec![step], Vec::new()).await?;
        self.tried = None;
        Ok(())
    }

    /// For steps that have been done already. They go before the position.
    pub(super) async fn insert_done(&mut self, steps: Vec<Step>, needs: Vec<Capability>) -> Result<()> {
        let revision = self.revise(steps, needs, false)?;
        let (ids, around) = (revision.ids.clone(), self.uses_around());
        self.adopt(revision, None).await?;
        for at in ids.iter().flat_map(|id| self.places_of(*id, &around)).collect::<Vec<_>>() {
            self.states.insert(self.keys[at].clone(), StepState::Passed);
        }
        self.note(format!("{} added to the flow, and not yet saved", count(ids.len(), "step")));
        Ok(())
    }

    pub(super) async fn undo(&mut self) -> Result<()> {
        let Snapshot { edits, key } =
            self.history.pop().ok_or_else(|| Error::Request("there is nothing to undo".into()))?;
        let mut earlier = self.work.edits.clone();
        earlier.restore(edits);
        let revision = self.check(earlier, Vec::new())?;
        self.follow(revision).await?;
        key.iter().for_each(|key| _ = self.states.remove(key));
        let is_within_reach = |at: &usize| (*at >= self.plan().cleanup_from) == self.run.is_cleaning_up();
        let place = key.and_then(|key| self.place_of(&key)).filter(is_within_reach);
        self.move_to(place.map_or(self.position, Position::Step));
        Ok(())
    }

    pub(super) async fn plan_trial(&mut self, text: &str) -> Result<Trial> {
        let step = self.without_passwords(typed::step(text)?, false).await?;
        Ok(Trial { revision: self.revise(vec![step.clone()], Vec::new(), false)?, step })
    }

    /// The step is taken as if the flow had it here, so it has the flow's values, its person and its restrictions.
    pub(super) async fn try_out(&mut self, Trial { step, revision }: Trial) -> Result<Then> {
        self.take_page_back().await;
        self.show_as(Phase::Running);
        let (id, around, position) = (revision.ids[0], self.uses_around(), self.position);
        let own = self.check(self.work.edits.clone(), Vec::new())?;
        (self.tried, self.work.is_helped) = (None, true);
        self.follow(revision).await?;
        let (mut places, mut outcome) = (self.places_of(id, &around), Taken::Passed { is_paused: false });
        if let Some(first) = places.first().copied() {
            places.splice(..0, self.with_implied(first)..first);
        }
        for at in places {
            outcome = self.take(at).await?;
            if !matches!(outcome, Taken::Passed { .. }) {
                break;
            }
        }
        self.follow(own).await?;
        self.position = position;
        let failure = match outcome {
            Taken::Abandoned => return Ok(Then::Leave(Leaving::Quit)),
            Taken::Passed { .. } => None,
            Taken::Failed(setback) => Some(setback.attempt.into()),
        };
        let line = self.run.masker().mask(yaml::step_line(&step));
        self.tried = failure.is_none().then_some(step);
        self.work.remark(Remark::Tried { step: line, failure });
        self.hand_page_over().await.map(|()| Then::Wait)
    }

    /// With placeholders for the values that are this run's own, such as `{{unique}}`, and for secrets.
    pub(super) fn generalised(&self, step: Step) -> Step {
        let execution = &self.run.execution;
        let mut values = HashMap::from([(template::UNIQUE.to_owned(), execution.scope.unique.clone())]);
        values.extend(execution.app.variables.clone().into_iter().chain(self.work.app.secrets.clone()));
        Step { action: passwords::concealed(&step.action, &values), ..step }
    }

    /// Each password that the step spells out gets a name, and is kept in memory under that.
    async fn without_passwords(&mut self, mut step: Step, keeps_masked: bool) -> Result<Step> {
        let (execution, named) = (&self.run.execution, Vec::from_iter(passwords::literals(&step.action)));
        for Fill { target, value } in passwords::inputs(&step.action) {
            if !passwords::is_literal(&value) || (keeps_masked && value == PASSWORD) {
                continue;
            }
            let around = execution.page().around(&target, &[], &execution.within(Duration::ZERO)).await;
            if !named.contains(&value) && !around.is_ok_and(|it| it.field.is_some_and(|field| field.is_password)) {
                continue;
            }
            step.action = passwords::with_value(&step.action, &target, self.work.keep_password(value));
        }
        Ok(self.generalised(step))
    }

    /// A step that the flow only implies is spelt out instead.
    async fn replace(&mut self, step: Step) -> Result<()> {
        let at = self.current()?;
        let planned = &self.plan().steps[at];
        if *self.written(at) == step {
            return Ok(());
        }
        let (revision, around) = (self.revise(vec![step], Vec::new(), !planned.is_implied)?, self.uses_around());
        let id = revision.ids[0];
        self.adopt(revision, Some(at)).await?;
        if let Some(place) = self.places_of(id, &around).first() {
            self.position = Position::Step(self.with_implied(*place));
        }
        Ok(())
    }

    /// Puts `new` before the position, or in the place of the step there.
    fn revise(&self, new: Vec<Step>, needs: Vec<Capability>, replaces: bool) -> Result<Revision> {
        let (file, index, is_in_cleanup) = match self.position {
            Position::Step(at) => {
                let (planned, index) = (&self.plan().steps[at], self.plan().steps[at].index.unwrap_or(0));
                (&planned.file, index, index >= planned.file.flow.steps.len())
            }
            Position::End => (&self.plan().file, self.plan().file.flow.steps.len(), false),
            Position::Done => return Err(Error::Request("the flow and its cleanup are over".into())),
        };
        let (path, old, mut edits) =
            (file.path().to_owned(), index..index + usize::from(replaces), self.work.edits.clone());
        let ids = edits.splice(Splice { path, old, is_in_cleanup, new, needs })?;
        self.check(edits, ids)
    }

    fn check(&self, mut edits: Edits, ids: Vec<StepId>) -> Result<Revision> {
        let plan = edits.plan(&self.work.project, self.flow_run.flow)?;
        Ok(Revision { app: self.work.settings_for(&plan)?, edits, plan, ids })
    }

    /// `replaced` is the place of the step that it takes away, if it takes one.
    async fn adopt(&mut self, revision: Revision, replaced: Option<usize>) -> Result<()> {
        self.history.push(Snapshot { edits: self.work.edits.clone(), key: replaced.map(|at| self.keys[at].clone()) });
        self.work.is_helped = true;
        self.follow(revision).await
    }

    /// The position stays with its step, or else goes to the next that is still there.
    async fn follow(&mut self, Revision { edits, plan, app, .. }: Revision) -> Result<()> {
        let (place, plan) = (self.place(), &*self.plans.alloc(plan));
        let old = std::mem::replace(&mut self.keys, edits.keys(plan));
        let moved = |at: usize| self.keys.iter().position(|key| Some(key) == old.get(at));
        self.run.follow(plan, &app, moved).await?;
        if let Position::Step(_) = self.position {
            self.position = match (place..old.len()).find_map(moved) {
                Some(at) if at < plan.cleanup_from || self.run.is_cleaning_up() => Position::Step(at),
                _ if self.run.is_cleaning_up() => Position::Done,
                _ => Position::End,
            };
        }
        self.work.edits = edits;
        Ok(())
    }

    fn place_of(&self, key: &StepKey) -> Option<usize> {
        self.keys.iter().position(|known| known == key)
    }

    /// The `use` steps around the position, from the inside out.
    fn uses_around(&self) -> Vec<StepId> {
        let within = self.current().ok().and_then(|at| self.plan().steps[at].within);
        match within.map(|at| &self.keys[at]) {
            Some(StepKey::Written(ids)) => ids.clone(),
            _ => Vec::new(),
        }
    }

    /// The step's place inside those `use` steps, followed by those of the steps that it brings in.
    fn places_of(&self, id: StepId, around: &[StepId]) -> Vec<usize> {
        let own = [&[id], around].concat();
        let Some(first) = self.place_of(&StepKey::Written(own)) else { return Vec::new() };
        let steps = &self.plan().steps;
        let is_inside = |at: &usize| std::iter::successors(Some(*at), |it| steps[*it].within).any(|it| it == first);
        (first..steps.len()).take_while(is_inside).collect()
    }

    /// The place of the starting page that the step at `place` needs, if that has not been opened.
    fn with_implied(&self, place: usize) -> usize {
        let is_due = |at: &usize| {
            matches!(self.keys[*at], StepKey::StartingPage(_))
                && self.states.get(&self.keys[*at]) != Some(&StepState::Passed)
        };
        place.checked_sub(1).filter(is_due).unwrap_or(place)
    }
}
