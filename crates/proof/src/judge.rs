//! Whether a test noticed a fault.

use trodden_traffic::{Channel, PolicyDecision};

use crate::{Fault, Kind, MessageStatus, Observed, StepTrace, Trace, Write};

#[derive(Clone, Debug)]
pub struct FaultResult {
    pub fault: Fault,
    /// The step that it is about.
    pub step: usize,
    pub sabotage: String,
    pub outcome: FaultOutcome,
    /// What the test did.
    pub detail: String,
    /// A wait that read what was stored, and failed where no expectation did.
    pub wait: Option<usize>,
    /// For a fault about one write or one step: the expectation that failed.
    pub noticed_at: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultOutcome {
    Noticed,
    Missed,
    Untried,
}

impl FaultResult {
    pub(crate) fn new(observed: &Observed, fault: Fault, outcome: FaultOutcome, detail: String) -> Self {
        let step = match fault {
            Fault::Skip(step) => step,
            _ => fault.write().map_or(0, |write| observed.writes[write].step),
        };
        Self { fault, step, sabotage: fault.describe(observed), outcome, detail, wait: None, noticed_at: None }
    }

    pub(crate) fn noticed(observed: &Observed, fault: Fault, step: usize) -> Self {
        let detail = format!("it failed at {}", observed.trace.steps[step].place);
        Self { noticed_at: Some(step), ..Self::new(observed, fault, FaultOutcome::Noticed, detail) }
    }
}

/// The expectations of `run` that failed for want of what the write stores, and for no other reason.
pub(crate) fn failures_over(observed: &Observed, write: &Write, run: &Trace) -> Vec<usize> {
    let is_its_doing = |(at, step): &(usize, &StepTrace)| {
        step.expects()
            && step.failure.is_some()
            && observed.reads_back(write, *at)
            && held_before(observed, run, *at).all(|shape| observed.needs_record_of(write, &shape))
    };
    run.steps.iter().enumerate().filter(is_its_doing).map(|(at, _)| at).collect()
}

/// The shapes of the messages that the policy held back before that step ended, and whose loss a page could show.
fn held_before(observed: &Observed, run: &Trace, step: usize) -> impl Iterator<Item = String> {
    let held = run.messages.iter().take(run.steps[step].messages_by_end).filter(|it| it.status == MessageStatus::Held);
    let shapes = held.filter(|it| it.sent.message.channel != Channel::Beacon).map(|it| it.sent.shape(run.unique()));
    // What the good run could not send either has no part in a failure.
    let was_held = |shape: &String| {
        let mut held = observed.trace.messages.iter().filter(|it| matches!(it.decision, PolicyDecision::Held(_)));
        held.any(|it| it.sent.shape(observed.trace.unique()) == *shape)
    };
    shapes.filter(move |shape| !was_held(shape))
}

/// For a fault that is about one write or one step.
pub(crate) fn judge(observed: &Observed, fault: Fault, run: &Trace) -> FaultResult {
    let find = |outcome, detail: String| FaultResult::new(observed, fault, outcome, detail);
    let write = fault.write().map(|at| &observed.writes[at]);
    let struck_at = match fault {
        Fault::Skip(step) => Some(step).filter(|step| *step < run.steps.len()),
        _ => run.struck_at(),
    };
    let stop = run.steps.last().filter(|_| run.has_stopped);
    let Some(struck_at) = struck_at else {
        return match stop {
            Some(step) => find(FaultOutcome::Untried, stopped_early(step)),
            None if write.is_some_and(|it| observed.trace.messages[it.message].is_late) => {
                find(FaultOutcome::Missed, "it ended before the app had sent that".into())
            }
            None => find(FaultOutcome::Untried, "the app did not send that again".into()),
        };
    };
    let failed = || run.steps.iter().enumerate().skip(struck_at).filter(|(_, step)| step.failure.is_some());
    let counted = match (fault, write) {
        (Fault::Lose(_), Some(write)) => failures_over(observed, write, run).first().copied(),
        _ => failed()
            .find(|(at, step)| step.expects() && held_before(observed, run, *at).next().is_none())
            .map(|(at, _)| at),
    };
    if let Some(step) = counted {
        return FaultResult::noticed(observed, fault, step);
    }
    let reads_back = |at: usize| write.is_none_or(|write| observed.reads_back(write, at));
    let wait = failed()
        .find(|(at, step)| step.check.as_ref().is_some_and(|it| it.is_wait && it.is_of_page) && reads_back(*at));
    let doubted = failed()
        .filter(|(_, step)| step.expects())
        .find_map(|(at, step)| Some((step, held_before(observed, run, at).next()?)));
    let detail = match (wait, doubted, stop) {
        (Some((_, step)), ..) => format!("it failed only at {}, whose `wait_for` should be an `expect`", step.place),
        (_, Some((step, shape)), _) => {
            format!("it failed at {}, but maybe only because {shape} was held back", step.place)
        }
        (.., Some(step)) if step.kind == Kind::Runs => {
            return find(FaultOutcome::Untried, format!("the command at {} is not run after a sabotage", step.place));
        }
        (.., Some(step)) if step.expects() => {
            let why = format!("it failed at {}, which was not seen to read what the app has stored", step.place);
            return find(FaultOutcome::Untried, why);
        }
        (.., Some(step)) => format!("it failed only at {}, which is no expectation", step.place),
        _ => match run.messages.iter().find(|it| it.status == MessageStatus::Held && it.step > struck_at) {
            Some(held) => format!("it went on to change more data, at {}", run.steps[held.step].place),
            None => "it passed".into(),
        },
    };
    FaultResult { wait: wait.map(|(at, _)| at), ..find(FaultOutcome::Missed, detail) }
}

pub(crate) fn stopped_early(step: &StepTrace) -> String {
    format!("{} failed before the sabotage: {}", step.place, step.failure.as_deref().unwrap_or_default())
}

impl Observed {
    /// True if the writes of that shape only change the record that a button has made by `write`. With that lost, the app
    /// would have had nothing to change either. A PUT might have made it anew.
    fn needs_record_of(&self, write: &Write, shape: &str) -> bool {
        let is_for_it = |later: &Write| {
            let record = later.record.and_then(|at| self.trace.ledger.records.get(at));
            later.message > write.message
                && self.trace.messages[later.message].sent.message.method != "PUT"
                && record.is_some_and(|it| it.collection == write.shape && !it.ids.is_empty())
        };
        let mut alike = self.writes.iter().filter(|it| it.shape == shape).peekable();
        let is_only = self.writes.iter().filter(|it| it.shape == write.shape).count() == 1;
        write.entries.is_empty() && is_only && alike.peek().is_some() && alike.all(is_for_it)
    }

    /// What is wrong with the page that the step has opened, if that is an error page and the test does not say so.
    pub fn error_opened_by(&self, step: usize) -> Option<String> {
        let (steps, messages) = (&self.trace.steps, &self.trace.messages);
        let loaded = messages.iter().rfind(|it| it.step == step && it.sent.message.is_for_tab);
        let status = loaded.and_then(|it| it.reply.as_ref()).filter(|reply| reply.is_error()).map(|reply| reply.status);
        let following = || steps[step + 1..].iter().take_while(|it| !matches!(it.kind, Kind::Acts | Kind::Opens(_)));
        let is_expected = |status: u16| following().any(|it| it.filled.lines().any(|line| line == status.to_string()));
        let (problem, remedy) = match (steps[step].kind, status) {
            (Kind::Opens(false), Some(status)) => (format!("has status {status}"), "give `goto` that `status`"),
            (Kind::Acts, Some(status)) if following().any(StepTrace::expects) && !is_expected(status) => {
                (format!("has status {status}"), "expect its `request` with that `status`")
            }
            (Kind::Opens(false), None) if steps[step].evidence.is_missing_page => {
                ("is the app's for an address that does not exist".into(), "give `goto` its `status`")
            }
            _ => return None,
        };
        Some(format!("the page {problem}, and it passed; if that is meant, {remedy}"))
    }
}

/// One finding for each page that the test opens and expects something of. In `run`, an expectation's failure is what
/// came of it while the content was away.
pub(crate) fn judge_pages(observed: &Observed, run: &Trace) -> Vec<FaultResult> {
    let steps = &observed.trace.steps;
    let starts = Vec::from_iter((0..steps.len()).filter(|at| *at == 0 || matches!(steps[*at].kind, Kind::Opens(_))));
    let ends = starts.iter().skip(1).copied().chain([steps.len()]);
    let judge_page = |(start, end): (usize, usize)| {
        let checks = Vec::from_iter((start..end).filter(|at| steps[*at].expects()));
        // That somebody is signed in shows in the frame, and leaving the action out tests it.
        let last_action = (start..*checks.last()?).rfind(|at| steps[*at].kind == Kind::Acts);
        if observed
            .trace
            .messages
            .iter()
            .any(|it| Some(it.step) == last_action && it.decision == PolicyDecision::SignIn)
        {
            return None;
        }
        let is_page = matches!(steps[start].kind, Kind::Opens(_));
        let step = if is_page { start } else { *checks.first()? };
        let (step, error) =
            (start..end).find_map(|at| Some((at, Some(observed.error_opened_by(at)?)))).unwrap_or((step, None));
        let has_passed = |at: usize| at + usize::from(run.has_stopped) < run.steps.len();
        let notices = |at: &&usize| {
            steps[**at].check.as_ref().is_some_and(|it| it.is_of_data)
                || (has_passed(**at) && run.steps[**at].failure.is_some())
        };
        let (outcome, detail) = match (error, checks.iter().find(notices), run.steps.last()) {
            (Some(error), ..) => (FaultOutcome::Missed, error),
            (_, Some(at), _) => (FaultOutcome::Noticed, format!("it failed at {}", steps[*at].place)),
            (.., Some(last)) if run.has_stopped && !has_passed(*checks.last()?) => {
                (FaultOutcome::Untried, stopped_early(last))
            }
            _ => (FaultOutcome::Missed, "it passed".into()),
        };
        let sabotage = match is_page {
            true => format!("{}: the page loses its content, and keeps its frame", steps[step].place),
            false => format!("{}: the answer has nothing in it", steps[step].place),
        };
        checks.first().map(|_| FaultResult {
            fault: Fault::Empty,
            step,
            sabotage,
            outcome,
            detail,
            wait: None,
            noticed_at: None,
        })
    };
    starts.iter().copied().zip(ends).filter_map(judge_page).collect()
}
