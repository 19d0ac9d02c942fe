//! One run with one sabotage, and whether the flow noticed.

use std::time::Duration;

use trodden_browser::{Error as StepError, Progress};
use trodden_flow::{Action, Method, Plan};

use super::observe::Observation;
use super::tap::{Fate, Plot, Tap, signs_in};
use super::{Mishap, line_of, tidy};
use crate::run::execution::Execution;

const SHORTEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Sabotage {
    /// Harm to one of the observed effects.
    Write(usize, Harm),
    /// A step is left out.
    Skip(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Harm {
    /// It is answered as in the good run, and never reaches the app.
    Swallow,
    Error,
    /// One of its changes is taken back before it is sent.
    Drop(usize),
}

pub(super) struct Finding {
    pub is_noticed: bool,
    pub outcome: String,
    /// What the trial may have left in the app.
    pub litter: Option<String>,
    /// Other sabotages that it has shown to be noticed too, each with its outcome.
    pub settles: Vec<(Sabotage, String)>,
}

impl Sabotage {
    /// Those that tell the most come first, as there may be more than are tried.
    pub fn all(plan: &Plan, seen: &Observation) -> Vec<Self> {
        let effects = || seen.effects.iter().enumerate();
        // A flow that checks a refusal is right not to notice that nothing was stored.
        let swallows = effects()
            .filter(|(_, effect)| !effect.is_refused || effect.transient.is_empty())
            .map(|(at, _)| Self::Write(at, Harm::Swallow));
        let drops = effects()
            .filter(|(_, effect)| !effect.is_refused)
            .flat_map(|(at, effect)| (0..effect.changes.len()).map(move |change| Self::Write(at, Harm::Drop(change))));
        let all: Vec<_> = swallows.chain(effects().map(|(at, _)| Self::Write(at, Harm::Error))).chain(drops).collect();
        if all.is_empty() { deciding_actions(plan).into_iter().map(Self::Skip).collect() } else { all }
    }

    /// The step that it is about.
    pub fn step(&self, seen: &Observation) -> usize {
        match self {
            Self::Write(effect, _) => seen.effects[*effect].write.step,
            Self::Skip(step) => *step,
        }
    }

    pub fn describe(&self, plan: &Plan, seen: &Observation) -> String {
        let line = line_of(plan, self.step(seen));
        let Self::Write(effect, harm) = self else {
            return format!("{line}: \"{}\" does nothing", plan.steps[self.step(seen)].step.action);
        };
        let (shape, changes) = (&seen.effects[*effect].write.shape, &seen.effects[*effect].changes);
        match harm {
            Harm::Swallow => format!("{line}: {shape} is answered as usual, and nothing is stored"),
            Harm::Error => format!("{line}: {shape} is answered with an error"),
            Harm::Drop(change) => {
                format!("{line}: {shape} loses the change to {}", changes[*change].field.trim_start_matches('/'))
            }
        }
    }
}

/// The last action before each run of expectations. Signing in counts only where there is nothing else.
fn deciding_actions(plan: &Plan) -> Vec<usize> {
    let action = |at: usize| &plan.steps[at].step.action;
    let (mut deciding, mut last) = (Vec::new(), None::<usize>);
    for at in 0..plan.cleanup_from {
        // Opening a page anew shows what an earlier action did; it decides only if there was none.
        let only_shows = matches!(action(at), Action::Reload {} | Action::Resize(_) | Action::Scroll(_))
            && (last.is_some() || !deciding.is_empty());
        if action(at).acts() && !only_shows {
            last = Some(at);
        } else if matches!(action(at), Action::Expect(_)) {
            deciding.extend(last.take());
        }
    }
    let (sessions, others): (Vec<_>, Vec<_>) = deciding.into_iter().partition(|at| signs_in(action(*at)));
    if others.is_empty() { sessions } else { others }
}

pub(super) async fn run(
    mut execution: Execution<'_>,
    seen: &Observation,
    sabotage: &Sabotage,
) -> Result<Finding, Mishap> {
    let plot = Plot {
        sabotage: sabotage.clone(),
        effects: seen.effects.clone(),
        background: seen.background.clone(),
        questions: seen.questions.clone(),
        unique: seen.unique.clone(),
    };
    let tap = Tap::attach(&execution, Some(plot)).await.map_err(|error| Mishap::at(&execution, 0, &error))?;
    let mut settles = Vec::new();
    let outcome = play(&mut execution, &tap, seen, sabotage, &mut settles).await;

    let writes = tap.traffic().writes.clone();
    let mut litter = None;
    if execution.plan.cleanup_from < execution.plan.steps.len() {
        let has_set_up = execution.plan.steps[..execution.plan.cleanup_from]
            .iter()
            .any(|planned| writes_directly(&planned.step.action));
        if (has_set_up || writes.iter().any(|write| write.reply.is_some())) && execution.clean_up().await.is_err() {
            litter = Some("cleanup did not get to its end after every sabotage".to_owned());
        }
    } else if !tidy::delete_as_the_flow_would(&mut execution, seen, &writes).await {
        litter = Some("records that the flow would have deleted were left behind; give it `cleanup` steps".to_owned());
    }
    outcome.map(|(is_noticed, outcome)| Finding { is_noticed, outcome, litter, settles })
}

/// True for a step that may change the app's data past the browser.
pub(super) fn writes_directly(action: &Action) -> bool {
    matches!(action, Action::Command(_))
        || matches!(action, Action::Request(request) if !matches!(request.method, Method::Get | Method::Head | Method::Options))
}

async fn play(
    execution: &mut Execution<'_>,
    tap: &Tap,
    seen: &Observation,
    sabotage: &Sabotage,
    settles: &mut Vec<(Sabotage, String)>,
) -> Result<(bool, String), Mishap> {
    let (plan, mut doubt) = (execution.plan, None);
    for index in 0..plan.cleanup_from {
        let written = &plan.steps[index].step.action;
        if *sabotage == Sabotage::Skip(index) {
            tap.traffic().has_struck = true;
            continue;
        }
        if tap.traffic().has_struck && writes_directly(written) {
            return Ok((false, format!("it went on to change more data, at {}", line_of(plan, index))));
        }
        tap.before_step(index, written);
        let outcome = take(execution, tap, seen, sabotage, index).await;
        let has_struck = tap.traffic().has_struck;
        if has_struck {
            execution.distrusted.extend(written.stores().into_iter().map(str::to_owned));
        }
        let Err((error, filled)) = outcome else { continue };
        if !has_struck || error.is_browser_fault() {
            return Err(Mishap::at(execution, index, &error));
        }
        if !(written.is_expectation() || matches!(written, Action::Request(_))) {
            let line = line_of(plan, index);
            return Ok((false, doubt.unwrap_or(format!("it failed only at {line}, which is no expectation"))));
        }
        let unanswered = tap.traffic().unanswered.clone();
        if let Some(shape) = unanswered.filter(|_| !matches!(written, Action::Request(_))) {
            doubt.get_or_insert(format!(
                "it failed at {}, but maybe only because {shape} was held back",
                line_of(plan, index)
            ));
        } else if is_own_doing(tap, seen, sabotage, &filled.replace(&execution.scope.unique, &seen.unique)) {
            if let Sabotage::Write(effect, Harm::Swallow) = sabotage {
                *settles = super::fields::lost_with_the_rest(execution, seen, *effect, index).await;
            }
            return Ok((true, format!("it failed at {}", line_of(plan, index))));
        }
    }
    if let Some(doubt) = doubt {
        return Ok((false, doubt));
    }
    _ = execution.settle_after(plan.cleanup_from - 1).await;
    let traffic = tap.traffic();
    Ok((
        false,
        match traffic.writes.iter().find(|write| write.fate == Fate::HeldBack) {
            _ if !traffic.has_struck => "it ended before the app had sent that".to_owned(),
            Some(write) if !matches!(sabotage, Sabotage::Skip(_)) => {
                format!("it went on to change more data, at {}", line_of(plan, write.step))
            }
            _ => "it passed".to_owned(),
        },
    ))
}

/// Gives the error and the step in words.
async fn take(
    execution: &mut Execution<'_>,
    tap: &Tap,
    seen: &Observation,
    sabotage: &Sabotage,
    index: usize,
) -> Result<(), (StepError, String)> {
    // A message may come from a signed cookie or from the session, where this run's values cannot be put. It would be
    // missing or stale only because the reply is a copy, so it is taken as shown.
    let said_by_app = seen.effects.iter().position(|effect| effect.transient.contains(&index));
    if said_by_app.is_some_and(|effect| *sabotage != Sabotage::Write(effect, Harm::Error)) {
        execution.look().await;
        let is_copy = |write: &super::tap::Write| {
            write.effect == said_by_app && write.fate != Fate::Sent && write.reply.is_none()
        };
        if tap.traffic().writes.iter().any(is_copy) {
            return Ok(());
        }
    }
    let action = execution.fill(index).await.map_err(|error| (error, String::new()))?;
    let has_struck = tap.traffic().has_struck;
    let outcome = match &action {
        Action::Expect(_) if has_struck => expect_briefly(execution, index, &action, seen.durations[index]).await,
        _ => execution.perform(index, &action, &execution.progress(index)).await,
    };
    outcome.map_err(|error| (error, action.to_string()))
}

/// Most expectations after a sabotage are meant to fail, and would each wait out their whole time. One is given up once
/// it has had several times as long as in the good run, and the page has all its answers.
async fn expect_briefly(
    execution: &mut Execution<'_>,
    index: usize,
    action: &Action,
    usual: Duration,
) -> Result<(), StepError> {
    let whole = execution.progress(index);
    let first = Progress::new((usual * 3).max(SHORTEST_WAIT).min(whole.timeout()), execution.job.navigation_timeout);
    let last = Progress::new(Duration::ZERO, execution.job.navigation_timeout);
    let outcome = execution.perform(index, action, &first).await;
    if !matches!(outcome, Err(StepError::Blocked(_))) || whole.is_over() {
        return outcome;
    }
    let page = &execution.seat().page;
    let is_busy = page.settle(&last).await? || page.is_awaiting_answer();
    execution.perform(index, action, if is_busy { &whole } else { &last }).await
}

/// Once a later write has been held back, an expectation may be failing for that. It counts only if it is about a
/// value of the sabotaged write, and about none of theirs.
fn is_own_doing(tap: &Tap, seen: &Observation, sabotage: &Sabotage, expectation: &str) -> bool {
    let traffic = tap.traffic();
    let Sabotage::Write(own, harm) = sabotage else { return true };
    // Sending the same thing again, as a reload after an error does, is nothing new.
    let is_other = |write: &&super::tap::Write| {
        write.fate == Fate::HeldBack && (write.effect.is_some() || write.shape != seen.effects[*own].write.shape)
    };
    let held_back: Vec<_> = traffic.writes.iter().filter(is_other).collect();
    let is_about = |effect: usize| seen.effects[effect].typed.iter().any(|value| expectation.contains(value));
    let is_about_own = match harm {
        Harm::Drop(change) => {
            let change = &seen.effects[*own].changes[*change];
            if change.is_box { expectation.contains("checked") } else { expectation.contains(&change.after) }
        }
        _ => is_about(*own),
    };
    let deletes_it = |effect: usize| super::writes::is_deletion(&seen.effects[effect].write.request);
    held_back.is_empty()
        || (is_about_own
            && !held_back.iter().filter_map(|write| write.effect).any(|effect| is_about(effect) || deletes_it(effect)))
}
