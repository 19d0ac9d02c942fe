//! One pass through a flow's steps, with each of its people in a context of their own.

use std::sync::Arc;

use trodden_browser::Error as StepError;
use trodden_flow::{Action, Plan};

use super::evidence::{Evidence, Stop};
use super::execution::{Execution, Seats};
use super::fence::Fence;
use super::people::{Halt, Seating};
use super::{Shot, Turn, Worker};
use crate::heal::Repair;
use crate::lock::LockedTarget;
use crate::{Attempt, Event, Result, RunKind, Stage, Verdict};

/// What an attempt leaves for its caller. The rest goes into the flow's result.
pub(crate) struct Pass {
    pub verdict: Verdict,
    pub targets: Vec<LockedTarget>,
}

/// A plan that has been played to its end or its first failure.
pub(super) struct Played {
    pub attempt: Attempt,
    pub targets: Vec<LockedTarget>,
    pub shots: Vec<Shot>,
    /// With the index of each one's step. None, unless the attempt passed.
    pub repairs: Vec<(usize, Repair)>,
    pub seats: Seats,
    /// The route that the first `goto` led to.
    pub first_route: Option<String>,
    /// A page that is stuck may not let go of its browser either.
    pub is_browser_suspect: bool,
}

impl Turn<'_> {
    pub async fn attempt(&mut self, worker: &mut Worker, stage: Stage) -> Result<Pass> {
        if !self.flow.plan.needs_browser() {
            return self.attempt_without_browser(stage).await;
        }
        let browser = worker.browser_for(self.runner.job, self.flow).await?;
        let mut seating = Seating::new(self.runner, self.flow, browser, stage);
        let fence = Arc::<Fence>::default();
        let (mut attempt, targets, shots, is_browser_suspect) = loop {
            let played = match seating.seat_everybody(self).await {
                Ok(seats) => {
                    if self.runner.job.holds_remote_writes {
                        fence.put_around(&seats, &self.flow.plan).await?;
                    }
                    self.play(&self.flow.plan, seats, stage, Some(&seating)).await?
                }
                Err(Halt::SignIn(attempt)) => break (*attempt, Vec::new(), Vec::new(), false),
                Err(Halt::Browser(error)) => {
                    break (Attempt::broken(stage, self.runner.job.masker.mask(error)), Vec::new(), Vec::new(), true);
                }
                Err(Halt::Trodden(error)) => return Err(error),
            };
            match seating.review_sessions(&played).await {
                Some(person) => self.note(format!("{person} was signed in again")),
                None => {
                    let held_back = played.seats.values().flat_map(|seat| seat.bounds.take_held_back());
                    held_back.filter(|_| played.attempt.verdict() != Verdict::Passed).for_each(|it| self.note(it));
                    self.propose_repairs(&self.flow.plan, None, played.repairs);
                    if self.runner.job.reuses_tabs
                        && played.attempt.verdict() == Verdict::Passed
                        && let Some(seat) = played.seats.into_values().next()
                    {
                        browser.take_back(seat.context, seat.page).await;
                    }
                    break (played.attempt, played.targets, played.shots, played.is_browser_suspect);
                }
            }
        };
        attempt.heals.splice(..0, seating.heals);
        if is_browser_suspect {
            worker.retire_browser();
        }
        let verdict = attempt.verdict();
        if let Some(site) = fence.stopped.get().filter(|_| verdict != Verdict::Passed) {
            self.note(format!("a write to {site} was held back; if that machine is for testing, add `--allow-writes`"));
        }
        self.result.attempts.push(attempt);
        self.shots = shots;
        Ok(Pass { verdict, targets })
    }

    pub(super) async fn play(
        &self,
        plan: &Plan,
        seats: Seats,
        stage: Stage,
        seating: Option<&Seating<'_>>,
    ) -> Result<Played> {
        let runner = self.runner;
        (runner.emit)(Event::AttemptStarted { flow: self.position, name: &self.result.name, stage });
        let mut execution = Execution::new(runner.job, plan, &runner.codes, seats);
        let mut evidence = Evidence::new(self, plan, stage);
        let mut first_route = None;
        let mut stop = execution.open_mailboxes().await.err().map(|error| Stop { step: 0, error });
        for index in 0..plan.cleanup_from {
            if stop.is_some() {
                break;
            }
            stop = self.take_step(&mut execution, &mut evidence, index).await?;
            if stop.is_none() && is_first_page(plan, index) && execution.acting.is_some() {
                let glance = execution.seat().page.glance(&execution.progress(index)).await.unwrap_or_default();
                if let Some((seating, person)) = seating.zip(execution.acting.as_deref())
                    && seating.has_arrived_signed_out(person, &glance).await
                {
                    stop = Some(Stop {
                        step: index,
                        error: StepError::Refused(format!("{person} is no longer signed in")),
                    });
                }
                first_route.get_or_insert(glance.route);
            }
        }
        if stop.is_none() {
            stop = execution.finish().await;
        }
        if stop.is_none() && stage == Stage::SignIn {
            stop = execution.finish_signing_in().await.err().map(|error| Stop { step: plan.steps.len() - 1, error });
        }
        let has_passed = stop.is_none();
        for index in plan.cleanup_from..plan.steps.len() {
            if stop.is_none() && !plan.file.flow.cleanup_unless_passed {
                stop = self.take_step(&mut execution, &mut evidence, index).await?;
            }
        }
        let stop = stop.or_else(|| evidence.healer.as_ref()?.demand_confirmation(plan, stage));
        let mut repairs = evidence.healer.as_ref().map(|healer| healer.repairs.clone()).unwrap_or_default();
        let is_browser_suspect = stop
            .as_ref()
            .is_some_and(|stop| stop.error.is_browser_fault() || matches!(stop.error, StepError::Unresponsive));
        let (attempt, targets) = evidence.conclude(&mut execution, stop).await?;
        repairs.retain(|_| attempt.verdict() == Verdict::Passed);
        // After the failure has been pictured. Whatever goes wrong here must not hide it.
        if !has_passed && !is_browser_suspect && plan.cleanup_from < plan.steps.len() {
            _ = execution.clean_up().await;
        }
        Ok(Played {
            attempt,
            targets,
            repairs,
            shots: execution.shots,
            seats: execution.seats,
            first_route,
            is_browser_suspect,
        })
    }

    /// Gives the reason for stopping here, if there is one.
    async fn take_step(
        &self,
        execution: &mut Execution<'_>,
        evidence: &mut Evidence<'_>,
        index: usize,
    ) -> Result<Option<Stop>> {
        let steps = &execution.plan.steps;
        let written = &steps[index].step.action;
        let description = execution.masker.mask(written);
        (self.runner.emit)(Event::StepStarted {
            flow: self.position,
            step: index + 1,
            of: steps.len(),
            description: &description,
            frame: evidence.latest_frame(),
        });
        evidence.note_traffic(execution);
        evidence.begin_step(written);
        let filled = match execution.fill(index).await {
            Ok(filled) => filled,
            Err(error) => return Ok(Some(Stop { step: index, error })),
        };
        evidence.describe_step(&filled);

        let mut progress = execution.progress(index);
        // The lock is written from the second run, and a sign-in's from its own.
        if self.runner.job.kind == RunKind::Verify
            && evidence.stage != Stage::First
            && !written.healable_targets().is_empty()
        {
            let targets = written.healable_targets().into_iter().zip(filled.healable_targets());
            for (written, filled) in targets.filter(|_| self.runner.job.trace && evidence.stage != Stage::SignIn) {
                execution.take_portrait(&written, &filled).await;
            }
            progress = execution.progress(index).with_surveys();
        }
        let outcome = match &filled {
            Action::Screenshot(shot) if evidence.stage != Stage::SignIn => {
                self.screenshot(execution, (index, evidence.stage), shot, &progress).await
            }
            _ => match &mut evidence.healer {
                Some(healer) => healer.act(execution, index, &filled, &progress).await,
                None => execution.act(index, &filled, &progress).await,
            },
        };
        match (execution.wrong_dialog(), outcome) {
            (Some(stop), _) => Ok(Some(stop)),
            (None, Err(error)) => Ok(Some(Stop { step: index, error })),
            (None, Ok(())) => {
                evidence.note_fingerprints(execution, &filled, progress.into_surveys());
                evidence.end_step(execution).await.map(|()| None)
            }
        }
    }
}

/// True if the step opens the first page of the person who takes it.
fn is_first_page(plan: &Plan, index: usize) -> bool {
    let opens_page = |step: &trodden_flow::PlannedStep| {
        matches!(step.step.action, Action::Goto(_)) && step.person == plan.steps[index].person
    };
    opens_page(&plan.steps[index]) && !plan.steps[..index].iter().any(opens_page)
}
