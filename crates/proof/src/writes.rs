//! A good run's writes: what each does, what was entered for it, and which checks read it back.

use std::collections::HashSet;
use std::ops::Range;

use trodden_traffic::text::carries;
use trodden_traffic::{Channel, Entry, PolicyDecision};

use crate::reading::{Group, Reading};
use crate::{Evidence, Exchange, Kind, StepTrace, Trace};

/// A good run, and what it wrote.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    pub trace: Trace,
    pub writes: Vec<Write>,
    /// What the run did that no sabotage can reach.
    pub doubts: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub effect: Effect,
    /// The step that causes it, and its last message among the trace's.
    pub step: usize,
    pub message: usize,
    /// The steps during which a message with its signature is this write.
    pub steps: Range<usize>,
    pub signature: String,
    /// If its step sends the like for several records: how many of those come before it.
    pub nth: Option<usize>,
    pub shape: String,
    pub channel: Channel,
    /// What was entered for it.
    pub entries: Vec<Entry>,
    /// The record of the ledger that it makes or changes.
    pub record: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Creates,
    Edits,
    Deletes,
    /// It changes something by no field, as a button does.
    Changes,
    Refused,
}

impl Observed {
    /// `earlier` are the messages of another good run.
    pub fn new(trace: Trace, earlier: &[Exchange]) -> Self {
        let mut reading = Reading::new(&trace, earlier);
        let (mut writes, mut doubts, mut entered) = (Vec::<Write>::new(), Vec::new(), Vec::<&Entry>::new());
        // A test that has pages only sets the scene by its own requests.
        let has_pages = trace.steps.iter().any(|step| matches!(step.kind, Kind::Opens(_)));
        let mut drafts = Vec::<(String, usize)>::new();
        for (index, step) in trace.steps.iter().enumerate().filter(|(_, it)| it.kind != Kind::Calls || !has_pages) {
            if matches!(step.kind, Kind::Opens(_) | Kind::Calls)
                && !trace.messages.iter().any(|it| it.step == index && it.is_late)
            {
                entered.clear();
            }
            entered.retain(|old| !step.entries.iter().any(|new| new.label == old.label));
            entered.extend(step.entries.iter().filter(|entry| entry.is_content() && !reading.is_lookup(entry)));
            let mut groups = reading.writes_of(index, &entered);
            // Closing a banner may store a consent, which no test is about.
            groups.retain(|it| {
                !((it.last.sent.message.is_aside || step.is_optional)
                    && it.carried.is_empty()
                    && it.last.decision == PolicyDecision::Writes)
            });
            drafts.extend(groups.extract_if(.., |group| reading.is_draft(group)).map(|it| (it.signature, index)));
            if groups.is_empty() && step.evidence.is_stored && drafts.is_empty() {
                doubts
                    .push(format!("{}: what was entered is stored in a way that Trodden cannot hold back", step.place));
            }
            let is_written = groups.iter().any(|group| !is_refused(group, &step.evidence));
            for (number, group) in groups.iter().enumerate() {
                if let PolicyDecision::Held(held) = &group.last.decision {
                    doubts.push(format!("{}: {held}", step.place));
                    continue;
                }
                let from = drafts.iter().find(|(signature, _)| *signature == group.signature).map_or(index, |it| it.1);
                // A late message may be put down to a later step here than in a run that does not wait.
                let after_last = writes.iter().map(|it| it.step + 1).rfind(|step| *step <= index).unwrap_or(0);
                let from = if group.last.is_late { from.min(after_last) } else { from };
                for earlier in writes.iter_mut().filter(|it| it.signature == group.signature && it.step < index) {
                    earlier.steps.end = earlier.steps.end.min(from);
                }
                let is_alike = |other: &&Group| other.signature == group.signature;
                let nth = (groups.iter().filter(is_alike).count() > 1)
                    .then(|| groups[..number].iter().filter(is_alike).count());
                writes.push(Write { nth, ..Write::new(&trace, group, entries_for(&groups, number, &entered), from) });
            }
            if is_written {
                entered.clear();
                drafts.clear();
            }
        }
        let unseen = |sender| format!("the page has {sender}, and this browser cannot hold back what that writes");
        doubts.extend(trace.unseen.iter().map(unseen));
        Self { writes, doubts, trace }
    }

    /// The signatures of the messages that went out and are no writes, nor drafts of one.
    pub fn harmless(&self) -> HashSet<String> {
        let is_unaccounted = |it: &&Exchange| it.decision == PolicyDecision::Writes && it.sent.subject_ids().is_empty();
        let is_of_page = |it: &&Exchange| self.trace.steps.get(it.step).is_some_and(|step| step.kind != Kind::Calls);
        let others = self.trace.messages.iter().filter(is_unaccounted).filter(is_of_page);
        let signatures = others.map(|it| it.sent.signature(self.trace.unique()));
        signatures.filter(|signature| self.writes.iter().all(|write| write.signature != *signature)).collect()
    }

    /// True if the check at `index` reads what the write has stored, and not what the app says or echoes of it.
    pub fn reads_back(&self, write: &Write, index: usize) -> bool {
        let Some((step, Some(check))) = self.trace.steps.get(index).map(|step| (step, &step.check)) else {
            return false;
        };
        if index <= write.step
            || check.is_passing
            || !(check.is_of_page || check.is_of_data || step.kind == Kind::Calls)
        {
            return false;
        }
        let markers = Vec::from_iter(write.entries.iter().filter(|entry| entry.is_marker()));
        let brings_it = |(at, read): (usize, &Exchange)| {
            let text = read.reply.as_ref().map(|reply| reply.text()).unwrap_or_default();
            let is_write = self.writes.iter().any(|it| it.message == at);
            read.sent.message.channel == Channel::Document && !is_write
                || (!is_write
                    && matches!(read.sent.message.channel, Channel::Fetch | Channel::Socket)
                    && (read.decision == PolicyDecision::Read || !text.is_empty())
                    && (markers.is_empty() || text.is_empty() || markers.iter().any(|it| carries(&text, &it.value))))
        };
        let mut since = self.trace.messages.iter().enumerate().take(step.messages_by_end).skip(write.message + 1);
        !check.is_of_page || write.channel == Channel::Storage || since.any(brings_it)
    }
}

impl Write {
    /// `from` is the first step during which it may come.
    fn new(trace: &Trace, group: &Group, entries: Vec<Entry>, from: usize) -> Self {
        let (last, step) = (group.last, &trace.steps[group.last.step]);
        let effect = effect_of(group, step, &entries);
        Self {
            effect,
            step: last.step,
            message: group.at,
            steps: from..usize::MAX,
            signature: group.signature.clone(),
            nth: None,
            shape: last.sent.shape(trace.unique()),
            channel: last.sent.message.channel,
            entries: if effect == Effect::Deletes { Vec::new() } else { entries },
            record: match last.decision {
                PolicyDecision::Creates(_) if effect == Effect::Edits => None,
                PolicyDecision::Creates(at) | PolicyDecision::Changes(at) => Some(at),
                _ => None,
            },
        }
    }
}

/// What no message can be seen to carry, as a masked number cannot, goes with the first that has any.
fn entries_for(groups: &[Group], number: usize, entered: &[&Entry]) -> Vec<Entry> {
    let is_first = groups.iter().position(|it| !it.carried.is_empty()).unwrap_or(0) == number;
    let is_its = |entry: &&Entry| {
        groups[number].carried.contains(entry) || (is_first && !groups.iter().any(|it| it.carried.contains(entry)))
    };
    entered.iter().copied().filter(is_its).cloned().collect()
}

fn effect_of(group: &Group, step: &StepTrace, entries: &[Entry]) -> Effect {
    let evidence = &step.evidence;
    // For a blank form whose message the policy could not take for a create.
    let is_added = evidence.is_stored && !evidence.refills_form && group.last.sent.subject_ids().is_empty();
    match group.last.decision {
        _ if is_refused(group, evidence) => Effect::Refused,
        _ if evidence.is_gone => Effect::Deletes,
        PolicyDecision::Creates(_) if !evidence.refills_form => Effect::Creates,
        PolicyDecision::Changes(_) if group.last.sent.message.method == "DELETE" => Effect::Deletes,
        PolicyDecision::Changes(_) if step.kind == Kind::Calls && entries.is_empty() => Effect::Deletes,
        _ if entries.is_empty() => Effect::Changes,
        PolicyDecision::Writes if is_added && entries.iter().all(|it| it.is_form_blank) => Effect::Creates,
        _ => Effect::Edits,
    }
}

fn is_refused(group: &Group, evidence: &Evidence) -> bool {
    let is_error = group.last.reply.as_ref().is_some_and(|reply| reply.is_error());
    (is_error || evidence.is_refused) && !evidence.is_stored && !evidence.is_gone
}
