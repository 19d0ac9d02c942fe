//! The records that one flow's verification makes, and seeing that none is left.

use std::sync::Arc;

use trodden_browser::{Browser, Error as StepError};
use trodden_common::{Result, boxed};
use trodden_flow::{Action, Plan};
use trodden_proof::{Effect, Exchange, Observed, Trace};
use trodden_store::{RunKind, Stage};
use trodden_traffic::{Record, RecordState};

use crate::StepFailure;
use crate::execution::{Execution, UserContexts};
use crate::flow_run::FlowRun;
use crate::flow_run::logins::{LoginError, LoginManager};
use crate::flow_run::worker::Worker;
use crate::gate::{RequestGate, TraceLevel};
use crate::ledger::{self, LedgerFile};
use crate::tidy::{self, RemovalHints};

#[derive(Default)]
pub struct CreatedRecords {
    /// Each run's gate, which has its ledger, and whether the run has got to tidy up.
    runs: Vec<(Arc<RequestGate>, bool)>,
    hints: RemovalHints,
    /// The shapes of the writes that may make records, once a run has been observed.
    creating: Option<Vec<String>>,
    /// A copy of a session has stopped working, or soon may.
    pub are_sessions_spent: bool,
}

impl CreatedRecords {
    /// Those of the last run.
    pub fn messages(&self) -> Vec<Exchange> {
        self.runs.last().map(|(gate, _)| gate.state().messages.clone()).unwrap_or_default()
    }

    /// The observed run cannot see that its value has replaced an earlier run's.
    pub fn mark_edits(&self, trace: &mut Trace) {
        for write in trace.messages.iter().filter(|it| self.hints.is_edit(&it.sent.shape(&trace.ledger.unique))) {
            trace.steps[write.step].evidence.refills_form = true;
        }
    }

    /// Absent until a run has been observed.
    pub fn has_creating_writes(&self) -> Option<bool> {
        self.creating.as_ref().map(|all| !all.is_empty())
    }

    pub fn note_observed(&mut self, observed: &Observed) {
        let creating = observed.writes.iter().filter(|write| matches!(write.effect, Effect::Creates | Effect::Changes));
        self.creating = Some(creating.map(|write| write.shape.clone()).collect());
    }
}

impl<'a> FlowRun<'a> {
    pub fn execution<'p>(&self, plan: &'p Plan, users: UserContexts) -> Execution<'p>
    where
        'a: 'p,
    {
        let mut execution = Execution::new(self.context.app, &self.context.caches.codes, plan, users);
        let set_up = self.context.caches.set_up.lock();
        execution.scope.add_values(plan, &set_up.values);
        execution.masker.add_all_of(&set_up.masker);
        execution
    }

    /// A run that is signed out halfway would seem to notice its sabotage, so in doubt each signs in for itself.
    pub async fn open_users_for_proof(&self, browser: &Browser) -> Result<UserContexts, LoginError> {
        let are_spent = {
            let made = self.created.lock();
            made.are_sessions_spent || made.runs.iter().any(|(gate, _)| gate.state().policy.renewals > 0)
        };
        let logins = LoginManager::new(self.context, self.flow, browser, Stage::Observed);
        if are_spent { logins.unshared() } else { logins }.open_users(self).await
    }

    /// Puts the execution behind the policy, unless no rule could apply to it.
    pub async fn guard(&self, execution: &mut Execution<'_>, retention: TraceLevel) -> Result<(), StepError> {
        let (app, plan) = (self.context.app, execution.plan);
        let is_plain_run = self.context.kind == RunKind::Run;
        let rules = app.rules_for(plan, !is_plain_run || self.context.options.holds_remote_writes);
        let leaves_nothing = !is_plain_run || plan.is_watched;
        let keeps_ledger = leaves_nothing || !plan.cleanups.is_empty();
        let may_write = |action: &Action| {
            (action.acts() && !matches!(action, Action::Goto(_))) || matches!(action, Action::Request(_))
        };
        let is_at_rest = retention == TraceLevel::Nothing
            && !plan.is_watched
            && !plan.steps.iter().any(|it| may_write(&it.step.action));
        if is_at_rest || (rules.restrict_nothing() && !keeps_ledger) {
            return Ok(());
        }
        let retention = if keeps_ledger { retention.max(TraceLevel::Ledger) } else { retention };
        let gate = RequestGate::new(rules, &execution.scope.unique, retention);
        if leaves_nothing {
            LedgerFile::new(app, Some(self.flow)).keep(app, &gate);
        }
        let gate = execution.guard(gate).await?;
        let mut made = self.created.lock();
        // What a page sends by itself in one run, it may in the next.
        if let Some((earlier, _)) = made.runs.last() {
            gate.state().policy.own_traffic = earlier.state().policy.own_traffic.clone();
        }
        made.runs.extend(leaves_nothing.then_some((gate, false)));
        Ok(())
    }

    /// The error is a stop that says so.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, StepFailure> {
        let outcome = self.context.cancel.run_until_cancelled(work).await;
        outcome.ok_or_else(|| StepFailure { step: 0, error: StepError::Service("it was cancelled".into()) })
    }

    /// After a run and its cleanup.
    #[boxed(?Send)]
    pub async fn tidy(&self, execution: &mut Execution<'_>) {
        let is_its = |gate: &Arc<RequestGate>| execution.gate.as_ref().is_some_and(|own| Arc::ptr_eq(own, gate));
        let Some(run) = self.created.lock().runs.iter().position(|(gate, _)| is_its(gate)) else { return };
        let mut hints = std::mem::take(&mut self.created.lock().hints);
        let is_done = Box::pin(tidy::tidy(execution, &mut hints)).await.is_ok() && !hints.take_postponement();
        let mut made = self.created.lock();
        (made.hints, made.runs[run].1) = (hints, is_done);
    }

    /// A record that a killed run has left could get in this one's way.
    #[boxed(?Send)]
    pub async fn remove_abandoned(&self, worker: &mut Worker) -> Result<()> {
        for file in ledger::abandoned(self.context.app, self.flow)? {
            self.created.lock().runs.push((Arc::new(file.resume(self.context.app)), false));
        }
        self.remove_what_is_left(worker).await
    }

    /// For the runs that did not get to tidy up, as when their browser died.
    #[boxed(?Send)]
    pub async fn remove_what_is_left(&self, worker: &mut Worker) -> Result<()> {
        let is_due = |(gate, is_tidied): &&(Arc<RequestGate>, bool)| {
            !is_tidied && gate.state().policy.ledger.records.iter().any(Record::may_be_left)
        };
        let due = Vec::from_iter(self.created.lock().runs.iter().filter(is_due).map(|(gate, _)| Arc::clone(gate)));
        for gate in due {
            let browser = worker.browser_for(self.context, self.flow).await?;
            let users = match self.open_users_for_proof(browser).await {
                Ok(users) => users,
                Err(LoginError::Trodden(error)) => return Err(error),
                Err(_) => break,
            };
            let (mut execution, mut hints) =
                (self.execution(&self.flow.plan, users), std::mem::take(&mut self.created.lock().hints));
            _ = Box::pin(tidy::tidy_later(&mut execution, gate, &mut hints)).await;
            self.created.lock().hints = hints;
        }
        self.created.lock().runs.iter_mut().for_each(|(_, is_tidied)| *is_tidied = true);
        Ok(())
    }

    pub fn list_what_is_left(&self) -> Vec<String> {
        let CreatedRecords { runs, creating, hints, .. } = &mut *self.created.lock();
        let ledger_of = |(gate, _): (Arc<RequestGate>, bool)| {
            let mut traffic = gate.state();
            // A form that was refused, or that only searches, has made nothing.
            let is_none = |it: &&mut Record| {
                it.may_be_left()
                    && (!it.is_known_to_exist() || it.markers.is_empty())
                    && creating.as_ref().is_some_and(|all| !all.contains(&it.collection))
            };
            traffic
                .policy
                .ledger
                .records
                .iter_mut()
                .filter(is_none)
                .for_each(|record| record.state = RecordState::Gone);
            let records = traffic.policy.ledger.records.iter_mut();
            records.filter(|it| hints.is_edit(&it.collection)).for_each(|record| record.state = RecordState::Gone);
            traffic.policy.ledger.was_tidied = true;
            _ = traffic.save_ledger();
            traffic.policy.ledger.clone()
        };
        ledger::describe(&Vec::from_iter(runs.drain(..).map(ledger_of)))
    }
}
