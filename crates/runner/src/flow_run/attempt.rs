//! One pass through a flow's steps, with each of its people in a context of their own.

use trodden_browser::Error as StepError;
use trodden_common::{Error, Result, boxed};
use trodden_flow::{Action, Plan, PlannedStep};
use trodden_project::lock::{LockedTarget, Repair};
use trodden_store::{Attempt, Failure, RunEvent, RunKind, Stage, Verdict};

use crate::execution::{Execution, UserContexts};
use crate::flow_run::log::AttemptLog;
use crate::flow_run::logins::{LoginError, LoginManager};
use crate::flow_run::screenshot::ScreenshotResult;
use crate::flow_run::traces::EndedTrace;
use crate::flow_run::video::Filming;
use crate::flow_run::worker::Worker;
use crate::flow_run::{FlowRun, StoredValues};
use crate::gate::TraceLevel;
use crate::{Hooks, Next, NoHooks, StepFailure};

/// What an attempt leaves for its caller. The rest goes into the flow's result.
pub struct AttemptOutcome {
    pub verdict: Verdict,
    pub targets: Vec<LockedTarget>,
}

/// A plan that has been played to its end or its first failure.
pub(super) struct PlayedAttempt {
    pub attempt: Attempt,
    pub targets: Vec<LockedTarget>,
    pub shots: Vec<ScreenshotResult>,
    /// With the index of each one's step. None, unless the attempt passed.
    pub repairs: Vec<(usize, Repair)>,
    pub users: UserContexts,
    /// The route that the first `goto` led to.
    pub first_route: Option<String>,
    /// A page that is stuck may not let go of its browser either.
    pub is_browser_suspect: bool,
    /// What the policy has held back without failing a step.
    pub held_back: Vec<String>,
    /// For the user, whatever the verdict.
    pub remarks: Vec<String>,
    /// A step may have changed data.
    pub has_written: bool,
    /// What it has failed with, if its pass should turn out to be due to a session that had ended.
    signed_out: Option<Failure>,
    trace: Option<EndedTrace>,
}

/// What an attempt adds to each step: events, healing and evidence.
struct AttemptHooks<'t, 'a> {
    flow_run: &'t FlowRun<'a>,
    log: AttemptLog<'t>,
    filming: Filming,
    logins: Option<&'t LoginManager<'t>>,
    first_route: Option<String>,
    /// Ours, which ends the job.
    fault: Option<Error>,
}

impl FlowRun<'_> {
    #[boxed(?Send)]
    pub async fn attempt(&mut self, worker: &mut Worker, stage: Stage) -> Result<AttemptOutcome> {
        if !self.flow.plan.needs_browser() {
            // Nobody has a context, so no step but a command can be taken.
            let attempt = self.play(&self.flow.plan, UserContexts::new(), stage, None).await?.attempt;
            let verdict = attempt.verdict();
            self.result.attempts.push(attempt);
            return Ok(AttemptOutcome { verdict, targets: Vec::new() });
        }
        let browser = worker.browser_for(self.context, self.flow).await?;
        let mut logins = LoginManager::new(self.context, self.flow, browser, stage);
        let mut trace = None;
        let (mut attempt, targets, shots, is_browser_suspect) = loop {
            let mut played = match logins.open_users(self).await {
                Ok(users) => self.play(&self.flow.plan, users, stage, Some(&logins)).await?,
                Err(LoginError::SignIn(attempt)) => break (*attempt, Vec::new(), Vec::new(), false),
                Err(LoginError::Browser(error)) => {
                    break (Attempt::broken(stage, self.context.app.masker.mask(error)), Vec::new(), Vec::new(), true);
                }
                Err(LoginError::Trodden(error)) => return Err(error),
            };
            let signed_out = logins.review_sessions(&played).await;
            self.created.lock().are_sessions_spent |= signed_out.is_some();
            match signed_out {
                Some(person) if !played.has_written => self.note(format!("{person} was signed in again")),
                signed_out => {
                    if let Some(person) = signed_out {
                        self.note(format!(
                            "the sign-in of {person} ended; the flow had written by then, so it was not run again"
                        ));
                        played.attempt.failure = played.attempt.failure.or(played.signed_out);
                        played.repairs.clear();
                    }
                    played.remarks.iter().for_each(|remark| self.note(remark));
                    played
                        .held_back
                        .iter()
                        .filter(|_| played.attempt.verdict() != Verdict::Passed)
                        .for_each(|it| self.note(it));
                    self.propose_repairs(&self.flow.plan, None, played.repairs);
                    if !self.context.options.no_reuse
                        && played.attempt.verdict() == Verdict::Passed
                        && let Some(user_context) = played.users.into_values().next()
                    {
                        browser.take_back(user_context.context, user_context.page).await;
                    }
                    trace = played.trace;
                    break (played.attempt, played.targets, played.shots, played.is_browser_suspect);
                }
            }
        };
        attempt.heals.splice(..0, logins.heals);
        if is_browser_suspect {
            worker.retire_browser();
        }
        let verdict = attempt.verdict();
        self.result.attempts.push(attempt);
        self.shots = shots;
        if let Some(trace) = trace {
            self.compare_or_keep(trace).await;
        }
        Ok(AttemptOutcome { verdict, targets })
    }

    pub(super) async fn play(
        &self,
        plan: &Plan,
        users: UserContexts,
        stage: Stage,
        logins: Option<&LoginManager<'_>>,
    ) -> Result<PlayedAttempt> {
        let context = self.context;
        (context.emit)(RunEvent::AttemptStarted { flow: self.position, name: &self.result.name, stage });
        let log = AttemptLog::new(self, plan, stage);
        let mut execution = self.execution(plan, users);
        if !context.options.no_trace {
            execution.begin_trace();
        }
        // Only a flow's own steps in a browser have logins, so a sign-in is not filmed.
        let browser = logins.map(|logins| logins.browser).filter(|_| context.options.video);
        let filming = browser.map(|_| Filming::start(&execution)).unwrap_or_default();
        let mut hooks = AttemptHooks { flow_run: self, log, filming, logins, first_route: None, fault: None };
        let steps = async {
            let guarding = async {
                // A person's own sign-in goes where it will.
                if stage != Stage::SignIn {
                    self.guard(&mut execution, TraceLevel::Nothing).await?;
                }
                execution.open_mailboxes().await
            };
            if let Err(error) = guarding.await {
                return Some(StepFailure { step: 0, error });
            }
            let stop = execution.play(0..plan.cleanup_from, &mut hooks).await;
            let stop = if stop.is_none() { execution.finish().await } else { stop };
            match stop {
                None if stage == Stage::SignIn => execution
                    .finish_signing_in()
                    .await
                    .err()
                    .map(|error| StepFailure { step: plan.steps.len() - 1, error }),
                stop => stop,
            }
        };
        // Verifying signs in once more after a cancel, if it must, to remove what it has made.
        let mut stop = match stage == Stage::SignIn && context.cancel.is_cancelled() {
            true => steps.await,
            false => self.unless_cancelled(steps).await.unwrap_or_else(Some),
        };
        let (held_back, last) = (execution.take_held_back(), plan.cleanup_from - 1);
        let failed_at = stop.as_ref().map(|stop| stop.step).or(hooks.log.has_soft_failure().then_some(last));
        let has_written = execution.has_written(failed_at.unwrap_or(last));
        if failed_at.is_none() {
            stop = execution.clean_up(None, &mut hooks).await;
        }
        let AttemptHooks { mut log, mut filming, first_route, fault, .. } = hooks;
        filming.stop(&execution).await;
        fault.map_or(Ok(()), Err)?;
        let stop = stop.or_else(|| log.healer.as_ref()?.demand_confirmation(plan, stage));
        let mut repairs = log.healer.as_ref().map(|healer| healer.repairs.clone()).unwrap_or_default();
        let is_browser_suspect =
            stop.as_ref().is_some_and(|it| it.error.is_browser_fault() || matches!(it.error, StepError::Unresponsive));
        let (mut attempt, targets) = log.conclude(&mut execution, stop).await?;
        self.passwords.lock().extend(log.passwords());
        let trace = log.end_trace(&mut execution, &mut attempt).await?;
        repairs.retain(|_| attempt.verdict() == Verdict::Passed);
        // After the failure has been pictured. Whatever goes wrong here must not hide it.
        if !is_browser_suspect || context.cancel.is_cancelled() {
            if failed_at.is_some() {
                execution.clean_up(failed_at, &mut NoHooks).await;
            }
            self.tidy(&mut execution).await;
        }
        let browser = browser.filter(|_| !context.cancel.is_cancelled());
        let of_video = filming.keep(&mut attempt, &log, &execution.masker, browser).await?;
        let signed_out =
            has_written.then(|| log.failure_at(last, "the sign-in had ended, so what is absent shows nothing".into()));
        *self.stored.lock() = StoredValues { values: execution.scope.stored, masker: execution.masker };
        let (remarks, shots, users) = (log.remarks().into_iter().chain(of_video).collect(), log.shots, execution.users);
        Ok(PlayedAttempt {
            attempt,
            targets,
            repairs,
            shots,
            users,
            first_route,
            is_browser_suspect,
            held_back,
            remarks,
            has_written,
            signed_out,
            trace,
        })
    }
}

impl Hooks for AttemptHooks<'_, '_> {
    async fn before(&mut self, execution: &mut Execution<'_>, index: usize) -> Result<Next, StepError> {
        let steps = &execution.plan.steps;
        (self.flow_run.context.emit)(RunEvent::StepStarted {
            flow: self.flow_run.position,
            step: index + 1,
            of: steps.len(),
            description: &self.log.masker_for(index, &execution.masker).mask(&steps[index].step.action),
            frame: self.log.latest_frame(),
        });
        self.log.note_traffic(execution);
        self.log.begin_step(index);
        Ok(Next::Take)
    }

    async fn take(&mut self, execution: &mut Execution<'_>, index: usize, filled: &Action) -> Result<(), StepError> {
        let (context, log, written) = (self.flow_run.context, &mut self.log, &execution.plan.steps[index].step.action);
        log.describe_step(execution, filled).await;
        let _pause = self.filming.begin_step(execution, filled).await;
        let mut deadline = execution.deadline(index);
        // The lock is written from the second run, and a sign-in's from its own.
        if context.kind == RunKind::Verify && log.stage != Stage::First && !written.healable_targets().is_empty() {
            let targets = written.healable_targets().into_iter().zip(filled.healable_targets());
            for (written, filled) in targets.filter(|_| context.options.keeps_pictures && log.stage != Stage::SignIn) {
                crate::flow_run::element_screenshot::take(execution, &context.app.project, &written, &filled).await;
            }
            deadline = execution.deadline(index).with_surveys();
        }
        let outcome = match (filled, &mut log.healer) {
            (Action::Screenshot(shot), _) if log.stage != Stage::SignIn => self
                .flow_run
                .screenshot(execution, (index, log.stage), shot, &deadline)
                .await
                .map(|shot| log.shots.push(shot)),
            (_, Some(healer)) => healer.act(execution, index, filled, &deadline).await,
            (_, None) => execution.act(index, filled, &deadline).await,
        };
        log.add_notes(deadline.take_notes());
        outcome?;
        log.note_fingerprints(execution, filled, deadline.into_surveys());
        Ok(())
    }

    async fn after(
        &mut self,
        execution: &mut Execution<'_>,
        index: usize,
        outcome: Result<(), StepError>,
    ) -> Result<(), StepError> {
        match outcome {
            Err(error @ (StepError::Blocked(_) | StepError::Refused(_))) if execution.plan.steps[index].step.soft => {
                let noted = self.log.note_soft_failure(execution, StepFailure { step: index, error }).await;
                noted.map_err(|fault| StepError::Service(self.fault.insert(fault).to_string()))?;
            }
            outcome => outcome?,
        }
        if let Err(fault) = self.log.end_step(execution).await {
            return Err(StepError::Service(self.fault.insert(fault).to_string()));
        }
        let Some(person) = execution.acting.as_deref().filter(|_| is_first_page(execution.plan, index)) else {
            return Ok(());
        };
        let login_state =
            execution.user_context().page.login_state(&execution.deadline(index)).await.unwrap_or_default();
        self.first_route.get_or_insert(login_state.route.clone());
        match self.logins {
            Some(logins) if logins.has_arrived_signed_out(person, &login_state).await => {
                Err(StepError::Refused(format!("{person} is no longer signed in")))
            }
            _ => Ok(()),
        }
    }
}

/// True if the step opens the first page of the person who takes it.
fn is_first_page(plan: &Plan, index: usize) -> bool {
    let opens_page =
        |step: &PlannedStep| matches!(step.step.action, Action::Goto(_)) && step.person == plan.steps[index].person;
    index < plan.cleanup_from && opens_page(&plan.steps[index]) && !plan.steps[..index].iter().any(opens_page)
}
