//! An attempt whose steps are taken one at a time, in the order that a person asks for, and whose plan may change.

use std::collections::HashMap;

use trodden_browser::{Error as StepError, Page, StepNotes};
use trodden_common::{Masker, Result, boxed};
use trodden_flow::{Action, Plan};
use trodden_project::passwords;
use trodden_store::{Attempt, Stage};

use crate::execution::Execution;
use crate::flow_run::FlowRun;
use crate::flow_run::log::{AttemptLog, PASSWORD};
use crate::flow_run::logins::{LoginError, LoginManager};
use crate::flow_run::worker::Worker;
use crate::gate::TraceLevel;
use crate::mocks::Mocks;
use crate::{AppSettings, Hooks, Next, StepFailure};

pub struct SteppedRun<'a> {
    flow_run: &'a FlowRun<'a>,
    pub execution: Execution<'a>,
    /// What steps have put into password fields.
    pub passwords: Vec<String>,
    is_cleaning_up: bool,
}

/// A failure as a run would tell it, and the place in the plan that it is blamed on.
pub struct Setback {
    pub step: usize,
    pub attempt: Attempt,
}

/// Takes steps as a run with no healing does, and keeps what the account of a failure needs.
struct SteppingHooks<'t, 'a> {
    flow_run: &'t FlowRun<'a>,
    log: AttemptLog<'t>,
    passwords: Vec<String>,
}

/// For a cleanup that has been stepped through up to `next`.
struct RestOfCleanup {
    next: usize,
    has_failed: bool,
}

impl<'a> SteppedRun<'a> {
    /// Signs everybody in. The inner error is the attempt that ended before the flow's first step.
    #[boxed(?Send)]
    pub async fn begin(flow_run: &'a FlowRun<'a>, worker: &mut Worker) -> Result<Result<Self, Box<Attempt>>> {
        let (context, flow) = (flow_run.context, flow_run.flow);
        let broken = |error: StepError| Box::new(Attempt::broken(Stage::First, context.app.masker.mask(error)));
        let browser = worker.browser_for(context, flow).await?;
        // The person may sign out, which must not end the session of the flows that follow.
        let users = match LoginManager::new(context, flow, browser, Stage::First).unshared().open_users(flow_run).await
        {
            Ok(users) => users,
            Err(LoginError::SignIn(attempt)) => return Ok(Err(attempt)),
            Err(LoginError::Browser(error)) => return Ok(Err(broken(error))),
            Err(LoginError::Trodden(error)) => return Err(error),
        };
        let mut execution = flow_run.execution(&flow.plan, users);
        let ready = async {
            flow_run.guard(&mut execution, TraceLevel::Nothing).await?;
            execution.open_mailboxes().await
        };
        let ready = ready.await.map_err(broken);
        Ok(ready.map(|()| Self { flow_run, execution, passwords: Vec::new(), is_cleaning_up: false }))
    }

    /// Goes on by another plan. `app` has been provided for it, and `moved` says where a step of the old one is in it.
    pub async fn follow(
        &mut self,
        plan: &'a Plan,
        app: &AppSettings,
        moved: impl Fn(usize) -> Option<usize>,
    ) -> Result<()> {
        let execution = &mut self.execution;
        let place_of = |old: usize| moved(old).unwrap_or(old.min(plan.steps.len() - 1));
        if let Some(gate) = &execution.gate {
            gate.state().policy.entered.iter_mut().for_each(|entry| entry.step = place_of(entry.step));
        }
        for user_context in execution.users.values_mut() {
            user_context.absences.iter_mut().for_each(|(step, _)| *step = place_of(*step));
        }
        execution.plan = plan;
        execution.scope.follow(&app.variables, moved);
        execution.masker.add_all_of(&app.masker);
        if execution.gate.is_none() {
            self.flow_run.guard(execution, TraceLevel::Nothing).await?;
        }
        Ok(())
    }

    /// The first step of a cleanup ends the flow proper: from then on only the run's own records may be changed.
    #[boxed(?Send)]
    pub async fn take(&mut self, index: usize) -> Result<Option<Setback>> {
        if index >= self.execution.plan.cleanup_from && !std::mem::replace(&mut self.is_cleaning_up, true) {
            self.execution.restrict(true);
        }
        let log = self.log_up_to(index);
        let mut hooks = SteppingHooks { flow_run: self.flow_run, log, passwords: Vec::new() };
        let stop = self.execution.play(index..index + 1, &mut hooks).await;
        self.passwords.extend(hooks.passwords);
        self.account(hooks.log, index, stop).await
    }

    /// After the last step that is no cleanup's.
    #[boxed(?Send)]
    pub async fn finish(&mut self) -> Result<Option<Setback>> {
        let (last, stop) = (self.execution.plan.cleanup_from - 1, self.execution.finish().await);
        self.account(self.log_up_to(last), last, stop).await
    }

    pub fn is_cleaning_up(&self) -> bool {
        self.is_cleaning_up
    }

    /// Takes the cleanup's steps that are due to a flow which is left before the step `next`, or at its failure.
    #[boxed(?Send)]
    pub async fn leave(&mut self, next: usize, has_failed: bool) -> Result<Option<Setback>> {
        let plan = self.execution.plan;
        let has_passed = self.is_cleaning_up || (next >= plan.cleanup_from && !has_failed);
        let failed_at = (!has_passed).then(|| next.min(plan.cleanup_from - 1));
        if plan.cleanups_due(failed_at).next().is_none() {
            return Ok(None);
        }
        for user_context in self.execution.users.values_mut().filter(|it| it.page.is_closed()) {
            let tab = user_context.context.new_page().await?;
            user_context.add_tab("main", tab);
        }
        let mut rest = RestOfCleanup { next, has_failed: has_failed && self.is_cleaning_up };
        let stop = self.execution.clean_up(failed_at, &mut rest).await;
        let Some(stop) = stop.filter(|stop| !(rest.has_failed && stop.step == next)) else { return Ok(None) };
        self.account(self.log_up_to(stop.step), stop.step, Some(stop)).await
    }

    /// For when a person has had the pages. Gives what the policy has kept them from sending.
    pub fn take_over(&mut self) -> Vec<String> {
        for user_context in self.execution.users.values_mut() {
            user_context.absences.clear();
            user_context.context.forget_wrong_dialog();
        }
        let refusal = self.execution.gate.as_ref().and_then(|gate| gate.take_refusal());
        refusal.map(|(_, why)| why).into_iter().chain(self.execution.take_held_back()).collect()
    }

    /// Takes in the tabs that steps which were recorded have named, and the one that those ended in.
    pub async fn adopt_tabs(&mut self, tabs: HashMap<String, Page>, current: Page) {
        let deadline = self.execution.within(std::time::Duration::ZERO);
        let user_context = self.execution.user_context_mut();
        // A later `popup` step must not be given one of these.
        while user_context.context.has_popup() {
            _ = user_context.context.next_popup(&deadline).await;
        }
        user_context.tabs.extend(tabs);
        user_context.page = current;
    }

    /// Knows the secrets so far, and the passwords that the plan spells out.
    pub fn masker(&self) -> Masker {
        let written = self.execution.plan.steps.iter().flat_map(|planned| passwords::literals(&planned.step.action));
        let mut masker = self.execution.masker.clone();
        for password in written.chain(self.passwords.clone()).filter(|it| it.len() >= passwords::SHORTEST_SOUGHT) {
            masker.add(&password, PASSWORD);
        }
        masker
    }

    /// What `action` spells out for a password field, by the field's name or by what it has turned out to be.
    pub fn passwords_in(&self, action: &Action) -> Vec<String> {
        let seen = passwords::inputs(action).into_iter().map(|it| it.value).filter(|it| self.passwords.contains(it));
        passwords::literals(action).chain(seen).collect()
    }

    /// A failure's details find their step by its number, so the log has the earlier ones too.
    fn log_up_to(&self, index: usize) -> AttemptLog<'a> {
        let mut log = AttemptLog::new(self.flow_run, self.execution.plan, Stage::First);
        (0..=index).for_each(|step| log.begin_step(step));
        log
    }

    async fn account(
        &mut self,
        mut log: AttemptLog<'_>,
        index: usize,
        stop: Option<StepFailure>,
    ) -> Result<Option<Setback>> {
        self.execution.learn_credentials().await;
        if stop.is_none() && !log.shots.iter().any(|shot| shot.outcome.fails()) {
            return Ok(None);
        }
        // A dialog was planned by a step whose place may since have changed.
        let stop = stop.map(|stop| StepFailure { step: stop.step.min(index), ..stop });
        let step = stop.as_ref().map_or(index, |stop| stop.step);
        log.add_notes(StepNotes { passwords: self.passwords.clone(), ..StepNotes::default() });
        Ok(Some(Setback { step, attempt: log.conclude(&mut self.execution, stop).await?.0 }))
    }
}

impl Hooks for SteppingHooks<'_, '_> {
    /// A step of a part may be jumped to, and so be taken without its `use`.
    async fn before(&mut self, execution: &mut Execution<'_>, index: usize) -> Result<Next, StepError> {
        let steps = &execution.plan.steps;
        let mut uses = Vec::from_iter(std::iter::successors(steps[index].within, |at| steps[*at].within));
        while let Some(at) = uses.pop() {
            if !execution.scope.has_passed(at)
                && let Action::Use(other) = execution.fill(at).await?
            {
                execution.scope.pass(at, other.with);
            }
        }
        if execution.users.contains_key(&steps[index].person) && !matches!(steps[index].step.action, Action::As(_)) {
            execution.acting.clone_from(&steps[index].person);
        }
        Ok(Next::Take)
    }

    async fn take(&mut self, execution: &mut Execution<'_>, index: usize, filled: &Action) -> Result<(), StepError> {
        let (deadline, person) = (execution.deadline(index), &execution.plan.steps[index].person);
        self.log.describe_step(execution, filled).await;
        let too_late = |what: String| Err(StepError::Refused(format!("{what} when the flow began; restart it")));
        let outcome = match filled {
            _ if !execution.users.contains_key(person) => {
                too_late(format!("{} was not in it", person.as_deref().unwrap_or("a visitor")))
            }
            _ if Mocks::are_needed_by(filled) && execution.user_context().context.options().interceptor.is_none() => {
                too_late("no step looked at requests".into())
            }
            Action::Screenshot(shot) => {
                let taken = self.flow_run.screenshot(execution, (index, Stage::First), shot, &deadline).await;
                taken.map(|shot| self.log.shots.push(shot))
            }
            _ => execution.act(index, filled, &deadline).await,
        };
        self.passwords.extend(deadline.take_notes().passwords);
        outcome
    }
}

impl Hooks for RestOfCleanup {
    async fn before(&mut self, _: &mut Execution<'_>, index: usize) -> Result<Next, StepError> {
        match index {
            _ if index < self.next => Ok(Next::Skip),
            _ if index == self.next && self.has_failed => Err(StepError::Refused("it has failed".into())),
            _ => Ok(Next::Take),
        }
    }
}
