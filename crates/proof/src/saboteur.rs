//! What becomes of each message in a run with a fault.

use std::collections::HashMap;
use std::sync::Arc;

use trodden_traffic::{Channel, Ledger, Parsed, PolicyDecision, Record, Reply};

use crate::replay::{replay, server_error};
use crate::{Effect, Fault, Observed, Write};

#[derive(Debug)]
pub struct Saboteur {
    pub observed: Arc<Observed>,
    pub fault: Fault,
    /// From here on the run is no longer the test as it was written, and may write only to its own records.
    pub has_struck: bool,
    /// The good run's records are still there, so a lost one must not be given the id of its like.
    pub makes_up_ids: bool,
    /// By the first of several writes that differ only in their record: the ids of those that have come so far.
    subjects: HashMap<usize, Vec<Vec<String>>>,
}

#[derive(Debug, PartialEq)]
pub enum SabotageAction {
    /// It is left to the policy.
    Usual,
    /// It is the write that every good run sends, to the same record, so it may go out again.
    Repeat,
    /// It does not reach the app. The page gets this reply, if there is one.
    Strike(Option<Reply>),
}

impl Saboteur {
    pub fn new(observed: Arc<Observed>, fault: Fault) -> Self {
        Self { observed, fault, has_struck: false, makes_up_ids: false, subjects: HashMap::new() }
    }

    /// `step` is the last that has acted.
    pub fn treat(&mut self, sent: &Parsed, step: usize, ledger: &Ledger) -> SabotageAction {
        let first = self.writes_like(sent, step, ledger).find(|(_, write)| write.nth.is_some()).map(|(at, _)| at);
        if let Some(known) =
            first.map(|at| self.subjects.entry(at).or_default()).filter(|it| !it.contains(&sent.subject_ids()))
        {
            known.push(sent.subject_ids());
        }
        let Some((at, write)) = self.write_of(sent, step, ledger) else { return SabotageAction::Usual };
        let good = &self.observed.trace.messages[write.message];
        let treatment = match self.fault {
            Fault::Lose(lost) if lost == at => SabotageAction::Strike(self.stand_in(sent, step, ledger)),
            Fault::Fail(failed) if failed == at => SabotageAction::Strike(Some(server_error(good.reply.as_ref()))),
            fault => {
                // In a test that makes records, a fault may have put another in the place of its own.
                let makes_none = self.observed.writes.iter().all(|it| it.effect != Effect::Creates);
                let is_varied = matches!(fault, Fault::Vary { write, .. } if write == at);
                let is_same = write.record.is_none() && sent.subject_ids() == good.sent.subject_ids();
                let is_safe =
                    is_same && !sent.may_delete() && (is_varied || (makes_none && write.effect == Effect::Edits));
                return if is_safe { SabotageAction::Repeat } else { SabotageAction::Usual };
            }
        };
        self.has_struck = true;
        treatment
    }

    /// The good run's reply to a write that does not go out, so that the page goes on as it would.
    pub fn stand_in(&self, sent: &Parsed, step: usize, ledger: &Ledger) -> Option<Reply> {
        let (_, write) = self.write_of(sent, step, ledger)?;
        let (trace, good) = (&self.observed.trace, &self.observed.trace.messages[write.message]);
        let is_its = |(at, record): &(usize, &Record)| match write.record {
            Some(own) => own == *at && write.effect == Effect::Creates,
            None => record.collection == write.shape,
        };
        let made = trace.ledger.records.iter().enumerate().filter(is_its).flat_map(|(_, record)| &record.ids);
        let unused = Vec::from_iter(made.filter(|_| self.makes_up_ids));
        Some(replay(good.reply.as_ref()?, (&good.sent, &trace.ledger), (sent, ledger), &unused))
    }

    fn write_of(&self, sent: &Parsed, step: usize, ledger: &Ledger) -> Option<(usize, &Write)> {
        let alike = Vec::from_iter(self.writes_like(sent, step, ledger));
        let known = alike.iter().find_map(|(at, _)| self.subjects.get(at));
        let nth = known.and_then(|known| known.iter().position(|ids| *ids == sent.subject_ids()));
        alike.into_iter().rfind(|(_, write)| write.nth.is_none_or(|own| Some(own) == nth))
    }

    fn writes_like(&self, sent: &Parsed, step: usize, ledger: &Ledger) -> impl Iterator<Item = (usize, &Write)> {
        let (signature, shape) = (sent.signature(&ledger.unique), sent.shape(&ledger.unique));
        let is_it = move |(at, write): &(usize, &Write)| {
            // A field that is left out changes the signature.
            let is_varied = matches!(self.fault, Fault::Vary { write, .. } if write == *at);
            // The page may open the address by which it once wrote, and get a redirect or an error.
            let is_reopened = self.observed.trace.messages[write.message].decision == PolicyDecision::Read
                && write.channel == Channel::Document
                && step != write.step;
            write.steps.contains(&step)
                && !is_reopened
                && (write.signature == signature || (is_varied && write.shape == shape && !sent.is_read()))
        };
        self.observed.writes.iter().enumerate().filter(is_it)
    }
}
