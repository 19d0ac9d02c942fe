//! The sabotaged runs of one test: which comes next, and what they have shown.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use trodden_proof::{Effect, Fault, FaultOutcome, Observed, ProofResult, Prover, Trace};
use trodden_traffic::text::carries;

use super::assertion::Addition;
use super::job::{GoodRun, Outcome};
use super::made_up::UNIQUE;
use super::steps::IN_HOOKS;

const MOST_SABOTAGES: usize = 20;

pub struct Trials {
    pub good: Rc<GoodRun>,
    prover: Prover,
    waiting: Vec<Fault>,
    /// Tests of one file and project have the same hooks and fixtures.
    family: String,
    /// By the write: those of its candidates that failed when it was lost.
    failing: HashMap<usize, Vec<usize>>,
}

/// Lost writes that a test has noticed in functions which others begin with too.
#[derive(Default)]
pub struct SharedTrials {
    /// The steps up to the write, and those up to the one that noticed it.
    noticed: HashSet<(String, String)>,
    /// The steps up to each write that is being lost in this round.
    claimed: HashSet<String>,
}

impl SharedTrials {
    pub fn begin_round(&mut self) {
        self.claimed.clear();
    }
}

impl Trials {
    /// `first` is the run before the one that was examined.
    pub fn new(family: String, first: &Outcome, examined: Outcome) -> Self {
        let Outcome { trace, origins, mut durations, candidates, unseen, .. } = examined;
        let mut observed = Observed::new(trace, &first.trace.messages);
        let is_doubt = |(_, has_content): &(String, bool)| *has_content || observed.writes.is_empty();
        observed.doubts.extend(Vec::from_iter(unseen.into_iter().filter(is_doubt).map(|(why, _)| why)));
        allow_for_timing(&mut observed);
        durations.iter_mut().for_each(|(key, it)| *it = first.durations.get(key).map_or(*it, |other| *other.max(it)));
        let observed = Arc::new(observed);
        let mut prover = Prover::of_writes(Arc::clone(&observed), MOST_SABOTAGES);
        let waiting = Vec::from_iter(std::iter::from_fn(|| prover.next_fault()).filter(|it| it.write().is_some()));
        let good = Rc::new(GoodRun { observed, origins, durations, candidates });
        Self { good, prover, waiting, family, failing: HashMap::new() }
    }

    /// The steps up to that one, in words that are the same for another test that takes them by the same code.
    fn steps_until(&self, last: usize) -> String {
        let (steps, origins) = (&self.good.observed.trace.steps, &self.good.origins);
        let describe = |at: usize| {
            let is_unique = steps[at].entries.iter().any(|it| carries(&it.value, UNIQUE));
            let place = origins[at].places.first();
            place.map(|it| format!("{}:{} {is_unique}\n", it.file.display(), it.line)).unwrap_or_default()
        };
        format!("{}\n{}", self.family, String::from_iter((IN_HOOKS + 1..=last).map(describe)))
    }

    fn start_of(&self, fault: Fault) -> Option<String> {
        let Fault::Lose(at) = fault else { return None };
        let write = &self.good.observed.writes[at];
        let is_in_function = self.good.origins[write.step].places.len() > 1;
        is_in_function.then(|| format!("{} {}", self.steps_until(write.step), write.shape))
    }

    /// Takes over what other tests have shown.
    pub fn learn_from(&mut self, shared: &SharedTrials) {
        for fault in self.waiting.clone() {
            let Some(start) = self.start_of(fault) else { continue };
            let (observed, write) =
                (&self.good.observed, &self.good.observed.writes[fault.write().unwrap_or_default()]);
            let notices = |at: &usize| {
                observed.trace.steps[*at].expects()
                    && observed.reads_back(write, *at)
                    && shared.noticed.contains(&(start.clone(), self.steps_until(*at)))
            };
            if let Some(step) = (write.step..observed.trace.steps.len()).find(notices) {
                self.prover.note_noticed(fault, step);
                self.waiting.retain(|it| *it != fault);
            }
        }
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Absent if each that is left is being tried by another test, whose result may serve.
    pub fn next_fault(&mut self, shared: &mut SharedTrials) -> Option<Fault> {
        let is_free = |fault: &Fault| self.start_of(*fault).is_none_or(|start| shared.claimed.insert(start));
        let at = self.waiting.iter().position(is_free)?;
        Some(self.waiting.remove(at))
    }

    /// `of_others` are the texts that the file's other tests type.
    pub fn note(&mut self, fault: Fault, outcome: Outcome, of_others: &[&str], shared: &mut SharedTrials) {
        let Outcome { trace, failing, typed, .. } = outcome;
        let failed = trace.steps.last().filter(|_| trace.has_stopped).map(|it| (it.place.clone(), it.filled.clone()));
        self.prover.note(fault, trace);
        let (Fault::Lose(write), Some(outcome)) = (fault, self.prover.outcome_of(fault)) else { return };
        let is_about = |text: &str| failed.as_ref().is_some_and(|(_, filled)| text.len() > 3 && filled.contains(text));
        let needs_other = of_others.iter().any(|it| is_about(it)) && !typed.values().any(|it| is_about(it));
        match (outcome, self.prover.noticed_at(fault)) {
            (FaultOutcome::Noticed, _) if needs_other => {
                let place = failed.map(|(place, _)| place).unwrap_or_default();
                self.prover.doubt(fault, format!("it failed at {place}, which is about what another test enters"));
            }
            (FaultOutcome::Noticed, Some(step)) => {
                shared.noticed.extend(self.start_of(fault).map(|start| (start, self.steps_until(step))));
            }
            (FaultOutcome::Missed, _) => {
                self.failing.insert(write, failing);
                // A test that the loss has stopped would be stopped by an error too.
                self.waiting.extend(failed.is_none().then_some(Fault::Fail(write)));
            }
            _ => {}
        }
    }

    /// For a fault whose run did not take place.
    pub fn note_not_run(&mut self, fault: Fault, why: &str) {
        self.prover.doubt(fault, why.to_owned());
    }

    /// The code that held in the good run, and failed when that write was lost.
    pub fn addition_for(&self, write: usize) -> Option<Addition> {
        let (good, step) = (&self.good, self.good.observed.writes[write].step);
        let (candidates, read) =
            (good.candidates.get(&step)?, |path: &std::path::Path| std::fs::read_to_string(path).ok());
        let addition =
            |at: &usize| candidates.addition((*at, step), (&good.observed.trace.steps, &good.origins), &read);
        self.failing.get(&write)?.iter().find_map(addition)
    }

    pub fn conclude(self) -> ProofResult {
        self.prover.conclude()
    }
}

/// A test's next action does not wait for the page, so in another run a write may come during an earlier step.
fn allow_for_timing(observed: &mut Observed) {
    let Observed { trace: Trace { messages, .. }, writes, .. } = observed;
    for write in writes.iter_mut().filter(|it| it.effect != Effect::Refused) {
        let mut alike = messages[..write.message].iter().filter(|it| it.sent.signature(UNIQUE) == write.signature);
        if alike.next().is_none() {
            write.steps.start = IN_HOOKS + 1;
        }
    }
}
