//! The records that one flow's verification makes, and seeing that none is left.

use std::sync::Arc;

use trodden_browser::{Browser, Error as StepError};
use trodden_flow::{Action, Plan};
use trodden_proof::{Effect, Exchange, Observed, Trace};
use trodden_runner::{Execution, RemovalHints, RequestGate, Retention, StepFailure, UserContexts};
use trodden_traffic::{Record, RecordState};

use super::host::JobHost;
use super::{FlowRun, LoginError, LoginManager, Worker};
use crate::ledger::{self, LedgerFile};
use crate::{Result, RunKind, Stage, Verdict};

#[derive(Default)]
pub(crate) struct CreatedRecords {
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
        self.runs.last().map(|(gate, _)| gate.traffic().messages.clone()).unwrap_or_default()
    }

    /// The observed run cannot see that its value has replaced an earlier run's.
    pub fn mark_edits(&self, trace: &mut Trace) {
        for write in trace.messages.iter().filter(|it| self.hints.is_edit(&it.sent.shape(&trace.ledger.unique))) {
            trace.steps[write.step].evidence.refills_form = true;
        }
    }

    pub fn note_observed(&mut self, observed: &Observed) {
        let creating = observed.writes.iter().filter(|write| matches!(write.effect, Effect::Creates | Effect::Changes));
        self.creating = Some(creating.map(|write| write.shape.clone()).collect());
    }
}

impl<'a> FlowRun<'a> {
    pub(crate) fn execution<'p>(&self, plan: &'p Plan, users: UserContexts) -> Execution<'p>
    where
        'a: 'p,
    {
        Execution::new(JobHost::new(self.runner.job, &self.runner.codes), plan, users)
    }

    /// A run that is signed out halfway would seem to notice its sabotage, so in doubt each signs in for itself.
    pub(crate) async fn open_users_for_proof(&self, browser: &Browser) -> Result<UserContexts, LoginError> {
        let are_spent = {
            let made = self.made.lock();
            made.are_sessions_spent || made.runs.iter().any(|(gate, _)| gate.traffic().policy.has_renewed)
        };
        let logins = LoginManager::new(self.runner, self.flow, browser, Stage::Observed);
        if are_spent { logins.unshared() } else { logins }.open_users(self).await
    }

    /// Puts the execution behind the policy, unless no rule could apply to it.
    pub(crate) async fn guard(&self, execution: &mut Execution<'_>, retention: Retention) -> Result<(), StepError> {
        let (job, plan) = (self.runner.job, execution.plan);
        let (rules, leaves_nothing) = (job.rules_for(plan), job.kind != RunKind::Run || plan.is_watched);
        let keeps_ledger = leaves_nothing || !plan.cleanups.is_empty();
        let may_write = |action: &Action| {
            (action.acts() && !matches!(action, Action::Goto(_))) || matches!(action, Action::Request(_))
        };
        let is_at_rest = retention == Retention::Nothing
            && !plan.is_watched
            && !plan.steps.iter().any(|it| may_write(&it.step.action));
        if is_at_rest || (rules.restrict_nothing() && !keeps_ledger) {
            return Ok(());
        }
        let retention = if keeps_ledger { retention.max(Retention::Ledger) } else { retention };
        let gate = RequestGate::new(rules, &execution.scope.unique, retention);
        if leaves_nothing {
            LedgerFile::new(job, Some(self.flow)).keep(job, &gate);
        }
        let gate = execution.guard(gate).await?;
        let mut made = self.made.lock();
        // What a page sends by itself in one run, it may in the next.
        if let Some((earlier, _)) = made.runs.last() {
            gate.traffic().policy.own_traffic = earlier.traffic().policy.own_traffic.clone();
        }
        made.runs.extend(leaves_nothing.then_some((gate, false)));
        Ok(())
    }

    /// The error is a stop that says so.
    pub(crate) async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, StepFailure> {
        let outcome = self.runner.cancel.run_until_cancelled(work).await;
        outcome.ok_or_else(|| StepFailure { step: 0, error: StepError::Service("it was cancelled".into()) })
    }

    /// After a run and its cleanup.
    pub(crate) async fn tidy(&self, execution: &mut Execution<'_>) {
        let is_its = |gate: &Arc<RequestGate>| execution.gate.as_ref().is_some_and(|own| Arc::ptr_eq(own, gate));
        let Some(run) = self.made.lock().runs.iter().position(|(gate, _)| is_its(gate)) else { return };
        let mut hints = std::mem::take(&mut self.made.lock().hints);
        let is_done = Box::pin(execution.tidy(&mut hints)).await.is_ok() && !hints.take_postponement();
        let mut made = self.made.lock();
        (made.hints, made.runs[run].1) = (hints, is_done);
    }

    /// Verifies or drafts, and then removes or lists whatever that has made.
    pub(super) async fn leaving_nothing(&mut self, worker: &mut Worker) -> Result<Verdict> {
        let job = self.runner.job;
        // A record that a killed run has left could get in this one's way.
        for file in ledger::abandoned(job, self.flow)? {
            self.made.lock().runs.push((Arc::new(file.resume(job)), false));
        }
        self.remove_what_is_left(worker).await?;
        let verdict = if job.kind == RunKind::Verify { self.verify(worker).await } else { self.draft(worker).await };
        self.remove_what_is_left(worker).await?;
        self.result.left_behind = self.list_what_is_left().iter().map(|line| job.masker.mask(line)).collect();
        if matches!(verdict, Ok(Verdict::Passed)) {
            self.lend_records(worker).await?;
        }
        verdict.map(|verdict| {
            if self.runner.cancel.is_cancelled() && verdict != Verdict::Passed { Verdict::Cancelled } else { verdict }
        })
    }

    /// For the runs that did not get to tidy up, as when their browser died.
    pub(super) async fn remove_what_is_left(&self, worker: &mut Worker) -> Result<()> {
        let is_due = |(gate, is_tidied): &&(Arc<RequestGate>, bool)| {
            !is_tidied && gate.traffic().policy.ledger.records.iter().any(Record::may_be_left)
        };
        let due = Vec::from_iter(self.made.lock().runs.iter().filter(is_due).map(|(gate, _)| Arc::clone(gate)));
        for gate in due {
            let browser = worker.browser_for(self.runner.job, self.flow).await?;
            let users = match self.open_users_for_proof(browser).await {
                Ok(users) => users,
                Err(LoginError::Trodden(error)) => return Err(error),
                Err(_) => break,
            };
            let (mut execution, mut hints) =
                (self.execution(&self.flow.plan, users), std::mem::take(&mut self.made.lock().hints));
            _ = Box::pin(execution.tidy_later(gate, &mut hints)).await;
            self.made.lock().hints = hints;
        }
        self.made.lock().runs.iter_mut().for_each(|(_, is_tidied)| *is_tidied = true);
        Ok(())
    }

    fn list_what_is_left(&self) -> Vec<String> {
        let CreatedRecords { runs, creating, hints, .. } = &mut *self.made.lock();
        let ledger_of = |(gate, _): (Arc<RequestGate>, bool)| {
            let mut traffic = gate.traffic();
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
                .for_each(|record| record.standing = RecordState::Gone);
            let records = traffic.policy.ledger.records.iter_mut();
            records.filter(|it| hints.is_edit(&it.collection)).for_each(|record| record.standing = RecordState::Gone);
            traffic.policy.ledger.was_tidied = true;
            _ = traffic.save_ledger();
            traffic.policy.ledger.clone()
        };
        ledger::describe(&Vec::from_iter(runs.drain(..).map(ledger_of)))
    }

    /// The later flows of a suite may need what this one makes, so one more run's records stay until the job ends.
    async fn lend_records(&mut self, worker: &mut Worker) -> Result<()> {
        let job = self.runner.job;
        let is_followed = job.is_ordered && job.workers == 1 && self.position + 1 < job.flows.len();
        let makes_records = self
            .made
            .lock()
            .creating
            .as_ref()
            .map_or(!job.proves && self.flow.plan.needs_browser(), |all| !all.is_empty());
        if is_followed && makes_records && self.flow.plan.cleanups.is_empty() && self.result.left_behind.is_empty() {
            self.run_once_more(worker, false).await?;
            self.runner.lent.lock().push((self.position, std::mem::take(&mut *self.made.lock())));
        }
        Ok(())
    }
}
