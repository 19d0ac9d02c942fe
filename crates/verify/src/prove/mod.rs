//! Proving a flow: one good run is observed, and then one is made for each fault that the prover asks for.

mod proposal;
mod shared;
mod unique;

use std::sync::Arc;

use trodden_common::fixtures;
use trodden_common::{Error, Masker, Result};
use trodden_proof::{Fault, FaultOutcome, FaultResult, Observed, Prover, Strength, Trace};
use trodden_runner::subject::{self, Observation};
use trodden_runner::{Execution, FlowRun, LoginError, NoHooks, RawTrace, StepFailure, TraceLevel, Worker};
use trodden_store::{Attempt, Proof, RunEvent, Stage, Trial, Verdict};

pub use self::shared::SharedTrials;
pub use self::unique::{replace_words, with_unique};

/// Why a run of the proof says nothing.
enum ProofError {
    /// The flow failed where it should have passed.
    Flow(String),
    Browser(String),
    Trodden(Error),
}

/// A good run.
struct ObservedRun {
    observed: Arc<Observed>,
    /// Without its trace.
    observation: Observation,
    masker: Masker,
}

/// The runs of a flow that follow those which it has passed as it is written.
pub(crate) struct ProofRun<'r, 'a> {
    pub run: &'r mut FlowRun<'a>,
}

const MOST_SABOTAGES: usize = 20;

impl<'a> ProofRun<'_, 'a> {
    /// Gives the verdict, which is "passed" for a weak flow too, and leaves the proof in the result.
    pub async fn prove(
        &mut self,
        worker: &mut Worker,
        most_sabotages: Option<usize>,
        shared: &SharedTrials,
    ) -> Result<Verdict> {
        let proof = match self.run.flow.plan.expects_anything() {
            true => self.sabotage(worker, most_sabotages.unwrap_or(MOST_SABOTAGES), shared).await,
            false => Ok(Proof::new(Strength::StatusOnly)),
        };
        self.run.result.proof = Some(match proof {
            Ok(proof) => proof,
            // It has passed twice as it is written, so this is the proof's own trouble.
            Err(ProofError::Flow(why)) => {
                let doubts = vec![
                    self.run.context.app.masker.mask(format!("the flow did not pass while it was watched: {why}")),
                ];
                Proof { doubts, extra_runs: 1, ..Proof::new(Strength::Unproven) }
            }
            Err(error) => return self.report(error, worker).await,
        });
        Ok(Verdict::Passed)
    }

    /// Observes two runs, and leaves the expectations that both bear out in the result.
    pub async fn draft(&mut self, worker: &mut Worker) -> Result<Verdict> {
        if !self.run.flow.plan.needs_browser() {
            return Ok(Verdict::Passed);
        }
        let runs = async { Ok([self.observe(worker).await?, self.observe(worker).await?]) };
        match runs.await {
            Ok([first, second]) => {
                self.run.result.proposal = crate::prove::proposal::from_runs(self.run.flow, &first, &second)
            }
            Err(error) => return self.report(error, worker).await,
        }
        Ok(Verdict::Passed)
    }

    async fn sabotage(&mut self, worker: &mut Worker, most: usize, shared: &SharedTrials) -> Result<Proof, ProofError> {
        let needs_browser = self.run.flow.plan.needs_browser();
        let seen = match needs_browser {
            true => match self.observe(worker).await {
                Err(ProofError::Flow(_)) if self.give_up_shared_sessions() => self.observe(worker).await?,
                seen => seen?,
            },
            false => ObservedRun::of_commands(self.run),
        };
        // After a lost write a flow may turn to another's record, and only what is seen can be held back.
        if !seen.observed.trace.unseen.is_empty() {
            let doubts = seen.observed.doubts.iter().map(|doubt| self.run.context.app.masker.mask(doubt)).collect();
            return Ok(Proof { doubts, extra_runs: 1, ..Proof::new(Strength::Unproven) });
        }
        let (mut prover, mut number) = (Prover::new(Arc::clone(&seen.observed), most), 0);
        let (mut has_changed_old_record, mut error) = (false, None);
        let mut kept = Vec::new();
        while let Some(fault) = prover.next_fault().filter(|_| error.is_none()) {
            if let Some(step) = shared.find(self.run.flow, &seen.observed, fault) {
                prover.note_noticed(fault, step);
                continue;
            }
            number += 1;
            let (description, of) = (seen.masker.mask(fault.describe(&seen.observed)), number + prover.runs_planned());
            (self.run.context.emit)(RunEvent::SabotageStarted {
                flow: self.run.position,
                number,
                of,
                description: &description,
            });
            has_changed_old_record |=
                matches!(fault, Fault::Vary { write, .. } if seen.observed.writes[write].record.is_none());
            let tried = match self.try_fault(worker, &seen, fault).await {
                Ok((trace, _)) if trace.has_stopped && !trace.was_sabotaged && self.give_up_shared_sessions() => {
                    self.try_fault(worker, &seen, fault).await
                }
                tried => tried,
            };
            let tried = tried.map(|(trace, raw)| {
                kept.extend(raw.map(|raw| (fault, raw)));
                trace
            });
            let tried = tried.inspect(|trace| fixtures::record("sabotaged", || (fault, trace)));
            error = tried.map(|trace| prover.note(fault, trace)).err();
            if let Some(step) = prover.noticed_at(fault) {
                kept.retain(|(tried, _)| *tried != fault);
                shared.add(self.run.flow, &seen.observed, fault, step);
            }
        }
        // The record is to hold what the flow enters, and no other value, however the proof has ended.
        if has_changed_old_record && !self.run_once_more(worker, true).await.map_err(ProofError::Trodden)? {
            self.run.note("the record that it edits may still have a value of the proof's; run the flow once");
        }
        error.map_or(Ok(()), Err)?;

        let (verdict, mask) = (prover.conclude(), |text: &String| seen.masker.mask(text));
        self.run.result.proposal = crate::prove::proposal::for_missed(self.run.flow, &seen, &verdict.findings);
        let (untried, tried): (Vec<_>, Vec<_>) =
            verdict.findings.iter().partition(|it| it.outcome == FaultOutcome::Untried);
        let trial = |it: &FaultResult| Trial {
            sabotage: mask(&it.sabotage),
            subject: it.fault.subject(&seen.observed),
            request: None,
            is_noticed: it.outcome == FaultOutcome::Noticed,
            outcome: mask(&it.detail),
            trace: None,
            differences: Vec::new(),
        };
        let mut trials = Vec::from_iter(tried.iter().copied().map(trial));
        for (fault, raw) in kept {
            if let Some(at) = tried.iter().position(|it| it.fault == fault).filter(|at| !trials[*at].is_noticed) {
                self.run.explain_miss(&mut trials[at], at + 1, raw).await.map_err(ProofError::Trodden)?;
            }
        }
        let untried = untried.iter().map(|it| mask(&format!("{}; {}", it.sabotage, it.detail)));
        Ok(Proof {
            strength: verdict.strength,
            extra_runs: usize::from(needs_browser) + number + usize::from(has_changed_old_record),
            trials,
            untried: verdict.past_bound,
            doubts: verdict.doubts.iter().map(mask).chain(untried).collect(),
            only_reads: verdict.only_reads && needs_browser,
            notes: verdict.notes.iter().map(mask).collect(),
        })
    }

    async fn try_fault(
        &self,
        worker: &mut Worker,
        seen: &ObservedRun,
        fault: Fault,
    ) -> Result<(Trace, Option<RawTrace>), ProofError> {
        let mut execution = self.begin(worker).await?;
        if !self.run.context.options.no_trace {
            execution.begin_trace();
        }
        let trying = subject::try_fault(&mut execution, &seen.observed, fault, &seen.observation.frame);
        let (trace, stop) =
            self.run.unless_cancelled(trying).await.unwrap_or_else(|stop| (Default::default(), Some(stop)));
        let raw = self.run.end_trial_trace(&mut execution, stop.is_none()).await;
        // A run with a fault has not done all that the flow does, however it has ended.
        let failed_at = stop.as_ref().map_or(self.run.flow.plan.cleanup_from - 1, |stop| stop.step);
        self.end(execution, Some(failed_at), stop.as_ref()).await.map(|_| (trace, raw))
    }

    /// For a run that has failed with no sabotage. False if no copy of a session can have been the cause.
    fn give_up_shared_sessions(&self) -> bool {
        let has_sign_in = self.run.flow.plan.people.values().any(|actor| actor.sign_in.is_some());
        has_sign_in && !std::mem::replace(&mut self.run.created.lock().are_sessions_spent, true)
    }

    async fn observe(&self, worker: &mut Worker) -> Result<ObservedRun, ProofError> {
        (self.run.context.emit)(RunEvent::AttemptStarted {
            flow: self.run.position,
            name: &self.run.result.name,
            stage: Stage::Observed,
        });
        let earlier = self.run.created.lock().messages();
        let mut execution = self.begin(worker).await?;
        let (mut observation, stop) = self
            .run
            .unless_cancelled(subject::observe(&mut execution))
            .await
            .unwrap_or_else(|stop| (Default::default(), Some(stop)));
        execution.learn_credentials().await;
        let masker = execution.masker.clone();
        observation.trace.cleaned_up = self.end(execution, stop.as_ref().map(|stop| stop.step), stop.as_ref()).await?;
        if let Some(StepFailure { step, error }) = stop {
            let place = observation.trace.steps.get(step).map_or("", |step| &step.place);
            return Err(ProofError::Flow(format!("{place}, {}", masker.mask(error))));
        }
        self.run.created.lock().mark_edits(&mut observation.trace);
        fixtures::record("observed", || (&observation.trace, &earlier));
        let observed = Arc::new(Observed::new(std::mem::take(&mut observation.trace), &earlier));
        self.run.created.lock().note_observed(&observed);
        Ok(ObservedRun { observed, observation, masker })
    }

    /// The flow as it is written, to its end, with no account kept. True if it passed.
    pub(crate) async fn run_once_more(&self, worker: &mut Worker, tidies: bool) -> Result<bool> {
        let running = async {
            let mut execution = self.begin(worker).await?;
            let stop = execution.play(0..self.run.flow.plan.cleanup_from, &mut NoHooks).await;
            execution.await_put_off_write().await;
            if tidies {
                self.end(execution, stop.as_ref().map(|stop| stop.step), stop.as_ref()).await?;
            }
            Ok(stop.is_none())
        };
        running.await.or_else(|error| if let ProofError::Trodden(error) = error { Err(error) } else { Ok(false) })
    }

    /// Everybody signed in, in new contexts behind the policy.
    async fn begin(&self, worker: &mut Worker) -> Result<Execution<'a>, ProofError> {
        let browser = worker.browser_for(self.run.context, self.run.flow).await.map_err(ProofError::Trodden)?;
        let users = self.run.open_users_for_proof(browser).await;
        let users = users.map_err(|halt| match halt {
            LoginError::SignIn(_) if !self.run.context.cancel.is_cancelled() => {
                ProofError::Flow("somebody could not sign in".into())
            }
            LoginError::SignIn(_) => ProofError::Browser("it was cancelled".into()),
            LoginError::Browser(error) => ProofError::Browser(error.to_string()),
            LoginError::Trodden(error) => ProofError::Trodden(error),
        })?;
        let mut execution = self.run.execution(&self.run.flow.plan, users);
        let guarding =
            async { self.run.guard(&mut execution, TraceLevel::Trace).await.and(execution.open_mailboxes().await) };
        guarding.await.map_err(|error| ProofError::Browser(error.to_string()))?;
        Ok(execution)
    }

    /// Cleans up after a run, and gives the records that the flow's cleanup has seen to. The error is for a run
    /// that the browser or a cancel has ended.
    async fn end(
        &self,
        mut execution: Execution<'_>,
        failed_at: Option<usize>,
        stop: Option<&StepFailure>,
    ) -> Result<Vec<usize>, ProofError> {
        let mut cleaned_up = Vec::new();
        let fault = stop.filter(|stop| stop.error.is_browser_fault());
        if fault.is_none() || self.run.context.cancel.is_cancelled() {
            if execution.has_anything_to_clean_up() {
                execution.clean_up(failed_at, &mut NoHooks).await;
                cleaned_up = execution.records_cleaned_up();
            }
            self.run.tidy(&mut execution).await;
        }
        fault.map_or(Ok(cleaned_up), |stop| Err(ProofError::Browser(execution.masker.mask(&stop.error).to_string())))
    }

    /// Observed runs keep no pictures, so a flow that failed in one is run once more in the usual way, to explain itself.
    async fn report(&mut self, error: ProofError, worker: &mut Worker) -> Result<Verdict> {
        match error {
            ProofError::Trodden(error) => Err(error),
            ProofError::Browser(message) => {
                worker.retire_browser();
                self.run
                    .result
                    .attempts
                    .push(Attempt::broken(Stage::Observed, self.run.context.app.masker.mask(message)));
                Ok(Verdict::Error)
            }
            ProofError::Flow(message) => match self.run.attempt(worker, Stage::Observed).await?.verdict {
                Verdict::Passed => {
                    self.run.note(format!(
                        "it failed in one run and passed in the next, so a step may need a wait: {message}"
                    ));
                    Ok(Verdict::Failed)
                }
                verdict => Ok(verdict),
            },
        }
    }
}

impl ObservedRun {
    /// Nothing can see into a command, so its flow is judged by what it expects, with no run.
    fn of_commands(flow_run: &FlowRun<'_>) -> Self {
        let observed = Arc::new(Observed::new(trodden_runner::subject::outline(&flow_run.flow.plan), &[]));
        Self { observed, observation: Observation::default(), masker: flow_run.context.app.masker.clone() }
    }
}
