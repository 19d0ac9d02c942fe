//! Taking steps one at a time, as they are thought of, just as a run would take them.

use std::sync::Arc;
use std::time::Duration;

use trodden_browser::{Context, ContextOptions, Page, SavedSession};
use trodden_common::{Result, boxed};
use trodden_flow::{Action, Plan};
use trodden_traffic::Rules;

use crate::Hooks;
use crate::authoring::AuthoringSession;
use crate::execution::{Execution, PausedExecution, UserContexts};
use crate::gate::{RequestGate, TraceLevel};
use crate::ledger::LedgerFile;
use crate::user_context::UserContext;

/// A browser context with its tabs, behind the policy.
pub struct StepRunner {
    /// It has no user context only while a step is being taken.
    paused: PausedExecution,
    /// Steps are taken as if each were this plan's only one.
    plan: Arc<Plan>,
    pub gate: Arc<RequestGate>,
}

/// Takes the place of the plan's step.
struct GivenStep<'a> {
    action: &'a Action,
    timeout: Duration,
}

impl Hooks for GivenStep<'_> {
    async fn take(&mut self, execution: &mut Execution<'_>, index: usize, _: &Action) -> trodden_browser::Result<()> {
        execution.act(index, self.action, &execution.within(self.timeout)).await
    }
}

impl StepRunner {
    fn user_context(&self) -> &UserContext {
        self.paused.users.first().expect("a step that was cancelled ends the use of its runner").1
    }

    /// False after a step that was cancelled.
    pub fn is_usable(&self) -> bool {
        !self.paused.users.is_empty()
    }

    pub fn page(&self) -> &Page {
        &self.user_context().page
    }

    pub fn context(&self) -> &Context {
        &self.user_context().context
    }

    pub fn unique(&self) -> &str {
        &self.paused.unique
    }
}

impl Drop for StepRunner {
    fn drop(&mut self) {
        self.gate.forget_all_but_the_stored();
    }
}

impl AuthoringSession {
    /// With what trodden.yaml allows.
    pub fn rules(&self, allows_remote_writes: bool) -> Rules {
        self.app.rules(!allows_remote_writes)
    }

    /// With a copy of `session`, which is `person`'s, or else signed out.
    #[boxed(?Send)]
    pub async fn step_runner(
        &self,
        session: Option<&SavedSession>,
        person: Option<&str>,
        rules: Rules,
    ) -> Result<StepRunner> {
        let options = ContextOptions { keeps_exchanges: true, ..self.context_options() };
        let user_context = UserContext::open(&self.browser, options, rules.probed.is_some()).await?;
        if let Some(session) = session {
            user_context.context.restore_session(&user_context.page, session, &self.deadline()).await?;
        }
        let unique = trodden_common::unique();
        let gate = Arc::new(RequestGate::new(rules, &unique, TraceLevel::Ledger));
        gate.state().fails_steps = false;
        gate.state().is_trying_out = true;
        gate.state().policy.is_signed_in = session.is_some();
        LedgerFile { person: person.map(str::to_owned), ..LedgerFile::new(&self.app, None) }.keep(&self.app, &gate);
        gate.attach(&user_context).await?;
        let mut paused = PausedExecution::new(UserContexts::from([(None, user_context)]), unique);
        paused.gate = Some(Arc::clone(&gate));

        Ok(StepRunner { paused, gate, plan: Plan::blank().into() })
    }

    /// Wipes its tab for the next [`Self::step_runner`], which saves that a new process and the app's scripts.
    pub async fn take_back(&self, mut step_runner: StepRunner) {
        let user_context = step_runner.paused.users.pop();
        drop(step_runner);
        if let Some((_, UserContext { context, page, .. })) = user_context {
            self.browser.take_back(context, page).await;
        }
    }

    /// `action` has its values filled in. Gives what it stores, if anything.
    #[boxed(?Send)]
    pub async fn perform(
        &self,
        step_runner: &mut StepRunner,
        action: &Action,
        timeout: Option<Duration>,
    ) -> trodden_browser::Result<Option<String>> {
        let mut execution = self.resume(&step_runner.plan, std::mem::take(&mut step_runner.paused));
        let stop = execution.play(0..1, &mut GivenStep { action, timeout: timeout.unwrap_or(self.app.timeout) }).await;
        let stored = action.stores().first().and_then(|name| execution.scope.value(name, None));
        step_runner.paused = execution.pause().0;
        stop.map_or(Ok(stored), |stop| Err(stop.error))
    }
}
