//! The proof that a flow can fail: the app is sabotaged from inside the browser, one effect at a time.
//!
//! One good run is observed, to learn the flow's effects and the app's replies. Each trial then runs the flow with one
//! sabotage, and the flow has to fail at an expectation.

mod background;
mod body;
mod carry;
mod drafting;
mod durable;
mod effect;
mod fields;
mod observe;
mod picks;
mod proposal;
mod reads;
mod tap;
mod tidy;
mod trial;
mod undo;
mod writes;

use trodden_browser::Error as StepError;
use trodden_flow::Plan;

pub(super) use drafting::route_of;
pub(super) use picks::{Pick, Picks, is_id_field, is_sweeping};
pub(super) use writes::{Role, is_deletion, is_id, is_number, role_of, sounds_like_a_read};

use self::observe::Observation;
use self::trial::Sabotage;
use super::execution::Execution;
use super::people::{Halt, Seating};
use super::{Turn, Worker};
use crate::{Event, Proof, Result, Stage, Strength, Trial, Verdict};

/// Why a run of the proof says nothing.
enum Mishap {
    /// The flow failed where it should have passed.
    Flow(String),
    Browser(String),
    Trodden(crate::Error),
}

impl<'a> Turn<'a> {
    /// Gives the verdict, which is "passed" for a weak flow too, and leaves the proof in the result.
    pub async fn prove(&mut self, worker: &mut Worker) -> Result<Verdict> {
        let mut proof = Proof::new(Strength::StatusOnly);
        if self.flow.plan.expects_anything() {
            match self.sabotage(worker).await {
                Ok(done) => proof = done,
                Err(mishap) => return self.report(mishap, worker).await,
            }
        }
        self.result.proof = Some(proof);
        Ok(Verdict::Passed)
    }

    /// Observes two runs, and leaves the expectations that both bear out in the result.
    pub async fn draft(&mut self, worker: &mut Worker) -> Result<Verdict> {
        if !self.flow.plan.needs_browser() {
            return Ok(Verdict::Passed);
        }
        let runs = async { Ok([self.observe(worker).await?, self.observe(worker).await?]) };
        match runs.await {
            Ok([first, second]) => self.result.proposal = proposal::from_runs(self.flow, &first, &second),
            Err(mishap) => return self.report(mishap, worker).await,
        }
        Ok(Verdict::Passed)
    }

    async fn sabotage(&mut self, worker: &mut Worker) -> Result<Proof, Mishap> {
        let (job, plan) = (self.runner.job, &self.flow.plan);
        let mut proof = Proof::new(Strength::Strong);
        if !plan.steps.iter().any(|planned| planned.step.action.acts()) {
            return Ok(proof);
        }
        let seen = self.observe(worker).await?;
        let sabotages = Sabotage::all(plan, &seen);
        let planned = sabotages.len().min(job.most_sabotages);
        let (mut missed, mut settled, mut runs) = (Vec::new(), Vec::<(Sabotage, String)>::new(), 1);
        for (number, sabotage) in (1..).zip(&sabotages[..planned]) {
            let description = seen.masker.mask(sabotage.describe(plan, &seen));
            if let Some((_, outcome)) = settled.iter().find(|(other, _)| other == sabotage) {
                proof.trials.push(Trial {
                    sabotage: description,
                    is_noticed: true,
                    outcome: seen.masker.mask(outcome),
                });
                continue;
            }
            runs += 1;
            (self.runner.emit)(Event::SabotageStarted {
                flow: self.position,
                number,
                of: planned,
                description: &description,
            });
            let finding = trial::run(self.begin(worker).await?, &seen, sabotage).await?;
            proof.notes.extend(
                finding
                    .litter
                    .iter()
                    .map(|note| seen.masker.mask(note))
                    .filter(|note| !proof.notes.contains(note))
                    .collect::<Vec<_>>(),
            );
            proof.trials.push(Trial {
                sabotage: description,
                is_noticed: finding.is_noticed,
                outcome: seen.masker.mask(finding.outcome),
            });
            settled.extend(finding.settles);
            missed.extend((!finding.is_noticed).then_some(sabotage));
        }
        (proof.extra_runs, proof.untried) = (runs, sabotages.len() - planned);
        proof.notes.extend(proposal::causes(plan, &seen, &missed).into_iter().map(|note| seen.masker.mask(note)));
        if !missed.is_empty() || proof.untried > 0 {
            proof.strength = Strength::Weak;
            self.result.proposal = proposal::for_missed(self.flow, &seen, &missed);
        }
        Ok(proof)
    }

    async fn observe(&self, worker: &mut Worker) -> Result<Observation, Mishap> {
        (self.runner.emit)(Event::AttemptStarted {
            flow: self.position,
            name: &self.result.name,
            stage: Stage::Observed,
        });
        observe::run(self.begin(worker).await?).await
    }

    /// Everybody seated, in new contexts.
    async fn begin(&self, worker: &mut Worker) -> Result<Execution<'a>, Mishap> {
        let browser = worker.browser_for(self.runner.job, self.flow).await.map_err(Mishap::Trodden)?;
        let seats = Seating::new(self.runner, self.flow, browser, Stage::Observed).seat_everybody(self).await;
        let seats = seats.map_err(|halt| match halt {
            Halt::SignIn(_) => Mishap::Flow("somebody could not sign in".into()),
            Halt::Browser(error) => Mishap::Browser(error.to_string()),
            Halt::Trodden(error) => Mishap::Trodden(error),
        })?;
        let mut execution = Execution::new(self.runner.job, &self.flow.plan, &self.runner.codes, seats);
        execution.open_mailboxes().await.map_err(|error| Mishap::Browser(error.to_string()))?;
        Ok(execution)
    }

    /// Observed runs keep no pictures, so a flow that failed in one is run once more in the usual way, to explain itself.
    async fn report(&mut self, mishap: Mishap, worker: &mut Worker) -> Result<Verdict> {
        match mishap {
            Mishap::Trodden(error) => Err(error),
            Mishap::Browser(message) => {
                worker.retire_browser();
                self.result
                    .attempts
                    .push(crate::Attempt::broken(Stage::Observed, self.runner.job.masker.mask(message)));
                Ok(Verdict::Error)
            }
            Mishap::Flow(message) => match self.attempt(worker, Stage::Observed).await?.verdict {
                Verdict::Passed => {
                    self.note(format!("it failed in one run and passed in the next, so a step may need a wait (or a service worker, which the proof turns off): {message}"));
                    Ok(Verdict::Failed)
                }
                verdict => Ok(verdict),
            },
        }
    }
}

impl Mishap {
    fn at(execution: &Execution<'_>, step: usize, error: &StepError) -> Self {
        let message = execution.masker.mask(error);
        if error.is_browser_fault() {
            Self::Browser(message.to_string())
        } else {
            Self::Flow(format!("{}, {message}", line_of(execution.plan, step)))
        }
    }
}

/// Such as "line 7", with the file if it is not the flow's own.
fn line_of(plan: &Plan, step: usize) -> String {
    let place = plan.steps[step].location();
    if plan.steps[step].within.is_some() {
        format!("{}:{}", place.path.display(), place.line)
    } else {
        format!("line {}", place.line)
    }
}

/// Such as `POST /books`, with a form's body or JSON.
#[cfg(test)]
pub(super) fn request(line: &str, body: &str) -> trodden_browser::Outgoing {
    let (method, path) = line.split_once(' ').unwrap();
    trodden_browser::Outgoing {
        method: method.into(),
        url: format!("http://app.test{path}"),
        headers: vec![("content-type".into(), "application/x-www-form-urlencoded".into())],
        body: body.into(),
        ..Default::default()
    }
}
