//! The one step loop.

use std::ops::Range;
use std::time::{Duration, Instant};

use trodden_browser::{Deadline, Error, Result};
use trodden_common::waits::scaled;
use trodden_flow::{Action, ElementState, Method, template};
use trodden_proof::{Exchange, MessageStatus};
use trodden_traffic::{PolicyDecision, RecordState, Records};

use super::steps::POLL;
use crate::execution::{Execution, restricted, step_context, steps};
use crate::gate::RequestGate;
use crate::user_context::UserContext;

/// The longest that an app is taken to put a write off, as it does while it offers to undo.
const LONGEST_DELAY: Duration = Duration::from_secs(8);

const OPTIONAL_WAIT: Duration = Duration::from_secs(1);

/// Why a run ended early, and at which step of the plan.
pub struct StepFailure {
    pub step: usize,
    pub error: Error,
}

#[derive(PartialEq, Eq)]
pub enum Next {
    Take,
    Skip,
}

/// What a kind of run adds to each step. An error of any of them ends the run at that step.
// The futures stay on one thread.
#[allow(async_fn_in_trait)]
pub trait Hooks {
    async fn before(&mut self, _execution: &mut Execution<'_>, _index: usize) -> Result<Next> {
        Ok(Next::Take)
    }

    /// `action` has its values filled in.
    async fn take(&mut self, execution: &mut Execution<'_>, index: usize, action: &Action) -> Result<()> {
        execution.act(index, action, &execution.deadline(index)).await
    }

    /// Gives `Ok` for a failure that the run is to go on from.
    async fn after(&mut self, _execution: &mut Execution<'_>, _index: usize, outcome: Result<()>) -> Result<()> {
        outcome
    }
}

/// The steps, and nothing more.
pub struct NoHooks;

impl Hooks for NoHooks {}

impl Execution<'_> {
    /// Takes the steps up to the first that fails.
    pub async fn play(&mut self, steps: Range<usize>, hooks: &mut impl Hooks) -> Option<StepFailure> {
        for index in steps {
            if index == 0 {
                self.begin_offline().await;
            }
            self.trace_step(index);
            let outcome = match hooks.before(self, index).await {
                Ok(Next::Skip) => continue,
                Ok(Next::Take) => self.take_step(index, hooks).await,
                Err(error) => return Some(StepFailure { step: index, error }),
            };
            self.trace_recorder.iter().for_each(|recorder| recorder.end_step());
            let stop = self.wrong_dialog().or_else(|| self.refusal(index));
            if stop.is_some() {
                return stop;
            } else if let Err(error) = hooks.after(self, index, outcome).await {
                return Some(StepFailure { step: index, error });
            }
        }
        None
    }

    /// Does the step at `index`, whose placeholders are filled in.
    pub async fn act(&mut self, index: usize, action: &Action, deadline: &Deadline) -> Result<()> {
        if self.plan.is_restricted(index) {
            let outcome = restricted::check_restricted_step(self, index, action, deadline).await;
            outcome.map_err(|error| match (error, self.plan.received_file(index)) {
                (Error::Refused(why), Some(file)) => {
                    Error::Refused(format!("{why} ({})", self.app.project.how_to_trust(file)))
                }
                (error, _) => error,
            })?;
        }
        if let Action::Command(command) = action {
            self.settle_after(index.saturating_sub(1)).await?;
            return crate::command::run_step(self.app, command, self.plan.steps[index].step.timeout, &self.masker)
                .await;
        }
        deadline.allow_dismissing(action.acts());
        for (part, action) in action.field_by_field().iter().enumerate() {
            if self.plan.steps[index].step.optional && !self.finds_target(index, action).await? {
                deadline.add_remark(format!("passed over, as there is no {}", action.targets()[0]));
                continue;
            }
            if part > 0 {
                deadline.restart();
            }
            step_context::announce(self, (index, part), action, deadline).await?;
            steps::perform(self, index, action, deadline).await?;
            step_context::note_choice(self, action).await;
            step_context::note_stored(self, action).await;
            self.typed.extend(crate::execution::step_context::typed_by(action));
        }
        Ok(())
    }

    /// Only now, since a session cannot be put into a context that is offline.
    async fn begin_offline(&self) {
        for UserContext { context, .. } in
            self.users.values().filter(|it| it.context.options().settings.offline == Some(true))
        {
            context.set_offline(true).await;
        }
    }

    /// For an optional step.
    async fn finds_target(&self, index: usize, action: &Action) -> Result<bool> {
        let patience = self.plan.steps[index].step.timeout.map_or(scaled(OPTIONAL_WAIT), |time| time.0);
        // A file field is often hidden behind a button.
        let is_for_files = matches!(action, Action::Upload(upload) if !upload.chooser);
        let state = if is_for_files { ElementState::Attached } else { ElementState::Visible };
        self.page().comes_to_show(&action.targets()[0], state, &self.within(patience)).await
    }

    async fn take_step(&mut self, index: usize, hooks: &mut impl Hooks) -> Result<()> {
        let is_cleanup = index >= self.plan.cleanup_from;
        let written = &self.plan.steps[index].step.action;
        if is_cleanup && template::variables(written).iter().any(|name| self.distrusted.contains(name)) {
            return Err(Error::Refused("a value that cleanup needs was stored after the sabotage".into()));
        }
        let action = self.fill(index).await?;
        let Some(gate) = self.gate.clone() else { return hooks.take(self, index, &action).await };
        // A step that waits for the answer to a write that was held back would wait in vain.
        tokio::select! {
            outcome = hooks.take(self, index, &action) => outcome?,
            () = gate.has_refused() => return Ok(()),
        }
        if !action.stores().is_empty() {
            self.note_stored_values(&gate);
        }
        let next = self.plan.steps.get(index + 1).map(|planned| &planned.step.action);
        if is_cleanup
            && matches!(next, None | Some(Action::Goto(_) | Action::Reload {} | Action::CloseTab {} | Action::As(_)))
        {
            self.await_put_off_write().await;
            self.settle_after(index).await?;
        }
        Ok(())
    }

    /// Takes those of the cleanup's steps that are due. Each flow's and each part's end at their first failure, unless
    /// that is a DELETE `request`, on which no step depends. The hooks see only the first failure of all. They may change
    /// only what is this run's.
    pub async fn clean_up(&mut self, failed_at: Option<usize>, hooks: &mut impl Hooks) -> Option<StepFailure> {
        self.restrict(true);
        let mut first = None;
        for mut steps in self.plan.cleanups_due(failed_at) {
            while !steps.is_empty() {
                let stop = match first {
                    None => self.play(steps.clone(), hooks).await,
                    Some(_) => self.play(steps.clone(), &mut NoHooks).await,
                };
                let is_removal = |at: &usize| matches!(&self.plan.steps[*at].step.action, Action::Request(it) if it.method == Method::Delete);
                let failed = stop.as_ref().map(|stop| stop.step).filter(|at| steps.contains(at) && is_removal(at));
                steps.start = failed.map_or(steps.end, |at| at + 1);
                first = first.or(stop);
            }
        }
        first
    }

    /// The records of the ledger that the cleanup has written to. A deletion that it has aimed by itself may be for any.
    pub fn records_cleaned_up(&self) -> Vec<usize> {
        let Some(traffic) = self.gate.as_ref().map(|gate| gate.state()) else { return Vec::new() };
        let records = &traffic.policy.ledger.records;
        let changed = |it: &Exchange| match it.decision {
            PolicyDecision::Changes(at) if records[at].state != RecordState::Found => at..at + 1,
            PolicyDecision::Changes(_) | PolicyDecision::Writes | PolicyDecision::Read if it.sent.may_delete() => {
                0..records.len()
            }
            _ => 0..0,
        };
        traffic.messages.iter().filter(|it| it.step >= self.plan.cleanup_from).flat_map(changed).collect()
    }

    /// False if no write has reached the app, so that a cleanup would only wait for a record that is not there.
    pub fn has_anything_to_clean_up(&self) -> bool {
        let has_command =
            self.plan.steps[..self.plan.cleanup_from].iter().any(|it| matches!(it.step.action, Action::Command(_)));
        let has_gone_out = |it: &Exchange| {
            it.status == MessageStatus::Sent
                && matches!(
                    it.decision,
                    PolicyDecision::Creates(_) | PolicyDecision::Changes(_) | PolicyDecision::Writes
                )
        };
        has_command || self.gate.as_ref().is_none_or(|gate| gate.state().messages.iter().any(has_gone_out))
    }

    /// From here on, only the run's own records may be changed. The run may have been cut off anywhere.
    pub(crate) fn restrict(&mut self, fails_steps: bool) {
        let Some(gate) = self.gate.clone() else { return };
        gate.restrict(Records::Own, fails_steps);
        let side_tab = gate.state().side_tab.take().map(|(tab, _)| tab);
        for user_context in
            self.users.values_mut().filter(|user_context| Some(user_context.page.id()) == side_tab.as_deref())
        {
            user_context.page = user_context.tabs["main"].clone();
        }
    }

    fn note_stored_values(&self, gate: &RequestGate) {
        let mut traffic = gate.state();
        let ledger = &mut traffic.policy.ledger;
        let names_record = |value: &str| {
            ledger.records.iter().flat_map(|it| &it.ids).any(|id| value.split('/').any(|part| part == id))
        };
        let own = self.scope.stored.iter().filter(|(_, value)| names_record(value) && !self.masker.holds_secret(value));
        ledger.values = own.map(|(name, value)| (name.clone(), value.clone())).collect();
        _ = traffic.save_ledger();
    }

    /// What the policy has held back without failing a step, since this was last asked.
    pub fn take_held_back(&self) -> Vec<String> {
        self.gate.iter().flat_map(|gate| gate.take_held()).map(|held| held.to_string()).collect()
    }

    /// A write that was held back, if a step must have meant it.
    pub(crate) fn refusal(&self, index: usize) -> Option<StepFailure> {
        let (step, why) = self.gate.as_ref()?.take_refusal()?;
        Some(StepFailure { step: step.min(index), error: Error::Refused(why) })
    }

    /// If the last action has operated its page and sent no write, waits for the timers that it has set.
    pub async fn await_put_off_write(&self) {
        let Some(gate) = self.gate.as_ref().filter(|_| self.users.contains_key(&self.acting)) else { return };
        let document = self.user_context().page.document().unwrap_or_default();
        if gate.has_operated(&document) {
            self.outlast_timers(|| gate.has_step_written()).await;
        }
    }

    /// Waits until the timers that the page has set since the first action on it have fired, or `is_done`.
    pub(crate) async fn outlast_timers(&self, is_done: impl Fn() -> bool) {
        let Some(gate) = &self.gate else { return };
        let (began, page) = (Instant::now(), self.page());
        // A timer often only sets the next. Beyond that it is most likely polling.
        for _ in 0..3 {
            _ = page.settle(&self.usual_deadline()).await;
            let (since, most) = (gate.state().first_operated.elapsed(), LONGEST_DELAY.saturating_sub(began.elapsed()));
            let left = page.timers_left(since, most, &self.usual_deadline()).await.unwrap_or_default();
            if left.is_zero() || is_done() {
                break;
            }
            gate.state().is_waiting = true;
            let end = Instant::now() + left + 2 * POLL;
            while !is_done() && Instant::now() < end {
                tokio::time::sleep(POLL).await;
            }
        }
        _ = page.settle(&self.usual_deadline()).await;
        gate.state().is_waiting = false;
    }
}
