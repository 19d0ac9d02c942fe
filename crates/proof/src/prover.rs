//! Which run comes next, and the strength that all of them show.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use trodden_traffic::text::mentions;
use trodden_traffic::{Channel, Entry, route};

use crate::judge::{judge, judge_pages};
use crate::{Effect, Fault, FaultOutcome, FaultResult, Kind, Observed, Trace, Write, fields};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strength {
    /// It expects nothing.
    StatusOnly,
    /// It passes although the app is sabotaged in some way.
    Weak,
    /// It missed no sabotage, but something could not be tried.
    Unproven,
    /// It notices every sabotage.
    Strong,
}

pub struct Prover {
    observed: Arc<Observed>,
    waiting: VecDeque<Fault>,
    /// How many more runs there may be.
    runs_left: usize,
    findings: Vec<FaultResult>,
    tries_fields: bool,
    /// The run in which each edit was lost.
    lost: HashMap<usize, Trace>,
}

#[derive(Clone, Debug)]
pub struct ProofResult {
    pub strength: Strength,
    /// The test was seen to write nothing.
    pub only_reads: bool,
    pub findings: Vec<FaultResult>,
    /// What could not be tried, beside the findings that say so.
    pub doubts: Vec<String>,
    /// How many faults were past the bound.
    pub past_bound: usize,
    /// Why sabotages were missed, and the fields of a new record that nothing checks.
    pub notes: Vec<String>,
}

impl Prover {
    pub fn new(observed: Arc<Observed>, most_runs: usize) -> Self {
        let mut prover = Self { tries_fields: true, ..Self::of_writes(observed, most_runs) };
        // The proof removes its records between runs. Nothing does between the test's ordinary ones.
        let observed = Arc::clone(&prover.observed);
        for at in (0..observed.writes.len()).filter(|at| observed.leaves_namesake(&observed.writes[*at])) {
            prover.waiting.retain(|fault| *fault != Fault::Lose(at));
            let detail = "the record that its last run left would pass for this one's".into();
            prover.findings.push(FaultResult::new(&observed, Fault::Lose(at), FaultOutcome::Missed, detail));
        }
        // What gets its answers past any page needs no run to tell whether it looks at them.
        let mut checks = prover.observed.trace.steps.iter().filter(|step| step.expects());
        if !checks.any(|step| step.check.as_ref().is_some_and(|it| it.is_of_page))
            && prover.waiting.front() == Some(&Fault::Empty)
        {
            prover.waiting.pop_front();
            prover.findings = judge_pages(&prover.observed, &prover.observed.trace);
        }
        prover
    }

    /// For a test whose input cannot be changed, and whose records nothing but itself removes: only whole writes are tried.
    pub fn of_writes(observed: Arc<Observed>, most_runs: usize) -> Self {
        let (waiting, findings, lost) = (Fault::first_ones(&observed).into(), Vec::new(), HashMap::new());
        Self { observed, waiting, runs_left: most_runs, findings, tries_fields: false, lost }
    }

    /// How many runs are still planned. Each may lead to more.
    pub fn runs_planned(&self) -> usize {
        self.waiting.len().min(self.runs_left)
    }

    pub fn next_fault(&mut self) -> Option<Fault> {
        self.runs_left = self.runs_left.checked_sub(1)?;
        self.waiting.pop_front()
    }

    /// Takes in the run that had that fault.
    pub fn note(&mut self, fault: Fault, run: Trace) {
        let observed = &*self.observed;
        match fault {
            Fault::Empty => self.findings.extend(judge_pages(observed, &run)),
            Fault::Vary { write, entry } => {
                self.findings.push(fields::judge(observed, (write, entry), &run, &self.lost[&write]))
            }
            _ => self.findings.push(judge(observed, fault, &run)),
        }
        let is_noticed = self.findings.last().is_some_and(|finding| finding.outcome == FaultOutcome::Noticed);
        if let Fault::Lose(write) = fault
            && observed.writes[write].effect == Effect::Edits
            && is_noticed
            && self.tries_fields
        {
            for entry in fields::changed(observed, &observed.writes[write]) {
                match fields::settle(observed, (write, entry), &run) {
                    Some(finding) => self.findings.push(finding),
                    None => self.waiting.push_back(Fault::Vary { write, entry }),
                }
            }
            self.lost.insert(write, run);
        }
    }

    /// In the place of a run, for a lost new record of which it is known that the expectation at `step` notices it.
    pub fn note_noticed(&mut self, fault: Fault, step: usize) {
        self.findings.push(FaultResult::noticed(&self.observed, fault, step));
    }

    /// Takes back that the fault was noticed, since the failure may have had another cause.
    pub fn doubt(&mut self, fault: Fault, why: String) {
        self.findings.retain(|it| it.fault != fault);
        self.findings.push(FaultResult::new(&self.observed, fault, FaultOutcome::Untried, why));
    }

    pub fn outcome_of(&self, fault: Fault) -> Option<FaultOutcome> {
        self.findings.iter().find(|it| it.fault == fault).map(|it| it.outcome)
    }

    pub fn noticed_at(&self, fault: Fault) -> Option<usize> {
        self.findings.iter().find(|it| it.fault == fault)?.noticed_at
    }

    pub fn conclude(self) -> ProofResult {
        let has = |outcome| self.findings.iter().any(|finding| finding.outcome == outcome);
        let is_open = has(FaultOutcome::Untried) || !self.waiting.is_empty() || !self.observed.doubts.is_empty();
        let strength = match has(FaultOutcome::Missed) {
            true => Strength::Weak,
            false if is_open || self.findings.is_empty() => Strength::Unproven,
            false => Strength::Strong,
        };
        ProofResult {
            strength,
            only_reads: self.observed.writes.is_empty() && self.observed.doubts.is_empty(),
            notes: self.notes(),
            doubts: self.observed.doubts.clone(),
            past_bound: self.waiting.len(),
            findings: self.findings,
        }
    }

    fn notes(&self) -> Vec<String> {
        let (observed, mut notes) = (&*self.observed, Vec::new());
        let steps = &observed.trace.steps;
        for (at, write) in observed.writes.iter().enumerate() {
            let is_missed =
                self.findings.iter().any(|it| it.fault.write() == Some(at) && it.outcome == FaultOutcome::Missed);
            if is_missed && write.effect == Effect::Refused {
                notes.push(format!(
                    "the app refused what {} sent, and the flow passed all the same",
                    steps[write.step].place
                ));
            }
            if let Some(entry) = observed.fixed_entries(write).first().filter(|_| is_missed) {
                notes.push(format!(
                    "\"{}\" is the same in every run, so what an earlier run stored passes for this one's",
                    entry.value
                ));
            }
            // A short value is too little to go by for a verdict, and enough to spare a note.
            let is_mentioned = |entry: &Entry| {
                (write.step..steps.len())
                    .any(|at| observed.reads_back(write, at) && mentions(&steps[at].filled, &entry.value))
            };
            let unchecked = Vec::from_iter(
                write.entries.iter().filter(|it| !observed.checks(write, it) && !is_mentioned(it)).map(|it| &*it.label),
            );
            if write.effect == Effect::Creates && !is_missed && !unchecked.is_empty() {
                notes.push(format!(
                    "nothing checks that the record of {} keeps {}",
                    steps[write.step].place,
                    unchecked.join(", ")
                ));
            }
        }
        for step in steps.iter().filter(|step| step.expects()) {
            let action =
                step.check.as_ref().and_then(|check| check.held_before).filter(|at| steps[*at].kind == Kind::Acts);
            notes.extend(action.map(|action| format!("{} held already before {}", step.place, steps[action].place)));
        }
        notes.dedup();
        notes
    }
}

impl Observed {
    fn leaves_namesake(&self, write: &Write) -> bool {
        let is_deleted = self.writes.iter().any(|other| {
            other.effect == Effect::Deletes
                && other.step > write.step
                && other.record.is_none_or(|at| Some(at) == write.record)
        });
        let is_cleaned_up = write.record.is_some_and(|at| self.trace.cleaned_up.contains(&at));
        write.effect == Effect::Creates
            && write.channel != Channel::Storage
            && !(is_deleted || is_cleaned_up || self.fixed_entries(write).is_empty())
    }

    /// True if an expectation reads the entry back.
    pub fn checks(&self, write: &Write, entry: &Entry) -> bool {
        let reads_it = |at: usize| {
            self.trace.steps[at].expects() && self.reads_back(write, at) && fields::is_about(self, at, entry)
        };
        (write.step..self.trace.steps.len()).any(reads_it)
    }

    /// The typed values of a write that should differ from run to run, and do not: a record's first text and its
    /// e-mail addresses, and whatever an edit finds there already.
    pub fn fixed_entries<'a>(&self, write: &'a Write) -> Vec<&'a Entry> {
        let is_unique = |entry: &Entry| self.trace.ledger.is_unique(&entry.value);
        let texts = write.entries.iter().filter(|entry| entry.is_marker());
        match write.effect {
            Effect::Edits => texts.filter(|it| it.before == it.value && write.record.is_none()).collect(),
            // What is unique is of use only to a test that goes by it.
            _ if write.entries.iter().any(is_unique) => {
                let goes_by_it =
                    self.trace.steps[write.step + 1..].iter().any(|step| self.trace.ledger.is_unique(&step.filled));
                let is_at_record = write.record.is_some_and(|at| {
                    self.trace.ledger.records.get(at).is_some_and(|it| {
                        route::keys(&self.trace.steps[write.step].address).iter().any(|key| it.ids.contains(&key.id))
                    })
                });
                texts.filter(|it| !goes_by_it && !is_at_record && !is_unique(it) && self.checks(write, it)).collect()
            }
            _ => texts.enumerate().filter(|(at, it)| *at == 0 || it.value.contains('@')).map(|(_, it)| it).collect(),
        }
    }
}

impl fmt::Display for Strength {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::StatusOnly => "status-only",
            Self::Weak => "weak",
            Self::Unproven => "unproven",
            Self::Strong => "strong",
        })
    }
}
