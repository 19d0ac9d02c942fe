//! Sabotages that one flow has noticed inside a part, which every flow that begins with the same steps notices too.

use parking_lot::Mutex;
use trodden_flow::Action;
use trodden_project::SelectedFlow;
use trodden_proof::{Effect, Fault, Observed};

/// Those of one job.
#[derive(Default)]
pub struct SharedTrials(Mutex<Vec<SharedTrial>>);

#[derive(PartialEq)]
struct SharedTrial {
    /// All that the run had done when it failed, and how much of that came before the write.
    steps: Vec<String>,
    write_at: usize,
    subject: String,
}

/// Absent unless the fault loses a new record, and the steps up to `last` are all in parts.
fn trial_of(selected: &SelectedFlow, observed: &Observed, fault: Fault, last: usize) -> Option<SharedTrial> {
    let (Fault::Lose(write), plan) = (fault, &selected.plan) else { return None };
    let write =
        Some(&observed.writes[write]).filter(|it| it.effect == Effect::Creates && observed.reads_back(it, last))?;
    let counts = |at: &usize| !matches!(&plan.steps[*at].step.action, Action::Use(part) if part.with.is_empty());
    let flow = &plan.file.flow;
    let describe = |at: usize| {
        let planned = &plan.steps[at];
        let setting = (
            planned.within.map(|_| planned.file.path())?,
            &planned.person,
            &flow.actor,
            &flow.device,
            &flow.clock,
            flow.seed,
            selected.case.browser,
        );
        Some(format!("{setting:?} {:?}", *planned.step))
    };
    let steps = (0..=last).filter(counts).map(describe).collect::<Option<_>>()?;
    Some(SharedTrial { steps, write_at: (0..write.step).filter(counts).count(), subject: fault.subject(observed) })
}

impl SharedTrials {
    /// The flow has noticed the fault at that step.
    pub fn add(&self, flow: &SelectedFlow, observed: &Observed, fault: Fault, step: usize) {
        self.0.lock().extend(trial_of(flow, observed, fault, step));
    }

    /// The step at which this flow notices the fault, if another has shown that.
    pub fn find(&self, flow: &SelectedFlow, observed: &Observed, fault: Fault) -> Option<usize> {
        let is_known =
            |at: &usize| trial_of(flow, observed, fault, *at).is_some_and(|trial| self.0.lock().contains(&trial));
        let steps = &observed.trace.steps;
        (0..steps.len())
            .take_while(|at| *at == 0 || flow.plan.steps[*at].within.is_some())
            .filter(|at| steps[*at].expects())
            .find(is_known)
    }
}
