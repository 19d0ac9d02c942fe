//! Writing down each step of a run as the proof reads it.

use std::time::Instant;

use trodden_browser::Result;
use trodden_flow::{Action, Condition, ElementCheck, ElementState, Expect, Plan, Wait};
use trodden_proof::{Check, Kind, StepTrace, Trace};

use crate::execution::label_of;
use crate::{Execution, StepFailure};

pub(super) struct Tracer {
    pub steps: Vec<StepTrace>,
    began: Instant,
}

impl Tracer {
    pub fn new() -> Self {
        Self { steps: Vec::new(), began: Instant::now() }
    }

    pub fn begin(&mut self, plan: &Plan, index: usize) {
        let written = &plan.steps[index].step.action;
        let (kind, check) = (kind_of(written), check_of(plan, index));
        self.steps.push(StepTrace {
            is_optional: plan.steps[index].step.optional,
            kind,
            place: place_of(plan, index),
            written: written.to_string(),
            check,
            ..StepTrace::default()
        });
        self.began = Instant::now();
    }

    pub fn describe(&mut self, filled: &Action) {
        let values = serde_json::to_value(filled).map(|json| trodden_traffic::json_fields(&json)).unwrap_or_default();
        self.last().filled = Vec::from_iter(values.into_iter().map(|field| field.value)).join("\n");
        if let Some(check) = &mut self.last().check {
            check.field = checked_field(filled);
        }
    }

    pub fn end(&mut self, execution: &Execution<'_>, outcome: &Result<()>) {
        let (index, duration) = (self.steps.len() - 1, self.began.elapsed());
        let step = self.last();
        step.duration = duration;
        step.failure = outcome.as_ref().err().map(ToString::to_string).or(step.failure.take());
        if let Some(traffic) = execution.gate.as_ref().map(|gate| gate.state()) {
            step.messages_by_end = traffic.messages.len();
            step.entries = traffic.policy.entered.iter().filter(|entry| entry.step == index).cloned().collect();
        }
    }

    pub fn last(&mut self) -> &mut StepTrace {
        self.steps.last_mut().expect("a step has begun")
    }

    /// `stop` is the step that ended the run, and why.
    pub fn finish(mut self, execution: &Execution<'_>, stop: Option<&StepFailure>) -> Trace {
        let trace = execution.gate.as_ref().map(|gate| gate.state().trace()).unwrap_or_default();
        if let Some((step, stop)) = self.steps.last_mut().zip(stop) {
            step.failure.get_or_insert_with(|| stop.error.to_string());
            step.messages_by_end = trace.messages.len();
        }
        Trace { steps: self.steps, has_stopped: stop.is_some(), ..trace }
    }
}

/// The trace that a run would have in which nothing is sent, and nothing fails.
pub fn outline(plan: &Plan) -> Trace {
    let mut tracer = Tracer::new();
    (0..plan.cleanup_from).for_each(|index| tracer.begin(plan, index));
    Trace { steps: tracer.steps, ..Trace::default() }
}

/// Such as "line 7", with the file if it is not the flow's own.
fn place_of(plan: &Plan, step: usize) -> String {
    let place = plan.steps[step].location();
    match plan.steps[step].within {
        Some(_) => format!("{}:{}", place.path.display(), place.line),
        None => format!("line {}", place.line),
    }
}

fn kind_of(action: &Action) -> Kind {
    match action {
        Action::Goto(goto) => Kind::Opens(goto.status.is_some()),
        Action::Reload {} | Action::Resize(_) | Action::Scroll(_) => Kind::Shows,
        Action::Request(_) => Kind::Calls,
        Action::Command(_) => Kind::Runs,
        action if action.acts() => Kind::Acts,
        _ => Kind::Other,
    }
}

fn check_of(plan: &Plan, index: usize) -> Option<Check> {
    let action = &plan.steps[index].step.action;
    let of_data = |is_of_data| Check { is_of_data, ..Check::default() };
    let of_expectation = |Expect { condition, .. }: &Expect| Check {
        is_of_page: matches!(
            condition,
            Condition::Element(..) | Condition::Aria(..) | Condition::Title(_) | Condition::Script { .. }
        ),
        ..of_data(matches!(condition, Condition::Download(check) if check.content.is_some()))
    };
    match action {
        Action::Expect(expect) => Some(of_expectation(expect)),
        Action::WaitFor(Wait::Until(expect)) => Some(Check { is_wait: true, ..of_expectation(expect) }),
        Action::Request(request) if action.is_expectation() => {
            let wanted = &request.expect;
            let is_refusal = wanted.status.is_some_and(|status| status >= 400);
            Some(of_data(is_refusal || wanted.body.is_some() || wanted.json.is_some() || wanted.schema.is_some()))
        }
        _ if action.is_expectation() => Some(of_data(true)),
        // A mail that does not come fails the step that reads it.
        _ => plan.personal_values(index).iter().any(|(_, meaning)| meaning.is_from_mail()).then(|| of_data(true)),
    }
}

fn checked_field(action: &Action) -> Option<String> {
    let Action::Expect(Expect { condition: Condition::Element(target, check), .. }) = action else { return None };
    let is_of_field =
        matches!(check, ElementCheck::Value(_) | ElementCheck::Values(_) | ElementCheck::Is(ElementState::Checked));
    is_of_field.then(|| label_of(target))
}
