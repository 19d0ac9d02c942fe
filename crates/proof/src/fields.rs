//! Each field of an edit needs an expectation that fails both when the write is lost and when that field's input changes.

use trodden_traffic::text::{bare, carries};
use trodden_traffic::{Channel, Entry, EntryKind};

use crate::judge::{failures_over, stopped_early};
use crate::{Fault, FaultOutcome, FaultResult, Kind, MessageStatus, Observed, Trace, Write};

/// The entries that the write changes, or would on a record that no earlier run had changed.
pub(crate) fn changed(observed: &Observed, write: &Write) -> Vec<usize> {
    let sent = &observed.trace.messages[write.message].sent;
    // With another value, the write would be for another record, or do something else to it.
    let aims = |entry: &Entry| sent.subject_ids().contains(&entry.value) || sent.operation == entry.value;
    let is_changed = |entry: &Entry| entry.before != entry.value || write.record.is_none();
    (0..write.entries.len()).filter(|at| is_changed(&write.entries[*at]) && !aims(&write.entries[*at])).collect()
}

/// True if the step names the field or its value.
pub(crate) fn is_about(observed: &Observed, step: usize, entry: &Entry) -> bool {
    let step = &observed.trace.steps[step];
    let is_named = bare(&entry.value).len() >= 4 || (step.kind == Kind::Calls && !entry.value.is_empty());
    match step.check.as_ref().and_then(|check| check.field.as_ref()) {
        Some(field) if *field == entry.label => true,
        _ => is_named && (carries(&step.filled, &entry.value) || step.filled.contains(&entry.value)),
    }
}

/// What losing the whole write has shown of one field, which saves a run. Absent if it takes one.
pub(crate) fn settle(observed: &Observed, (write, entry): (usize, usize), lost: &Trace) -> Option<FaultResult> {
    let (fault, whole) = (Fault::Vary { write, entry }, &observed.writes[write]);
    let (own, failures) = (&whole.entries[entry], failures_over(observed, whole, lost));
    let missed = |detail: &str| Some(FaultResult::new(observed, fault, FaultOutcome::Missed, detail.to_owned()));
    let others = || whole.entries.iter().filter(|other| other.label != own.label);
    let is_direct = observed.trace.steps[whole.step].kind == Kind::Calls;
    // The run's value can show by no other entry, if only this one has it.
    let is_unique = |text: &str| observed.trace.ledger.is_unique(text);
    let entered = observed.trace.steps.iter().flat_map(|it| &it.entries);
    let is_only_unique = is_unique(&own.value) && entered.filter(|it| is_unique(&it.value)).count() == 1;
    let is_only_about_it = |at: &&usize| {
        let is_its_field =
            observed.trace.steps[**at].check.as_ref().is_some_and(|it| it.field.as_ref() == Some(&own.label));
        is_its_field
            || (is_only_unique && is_unique(&observed.trace.steps[**at].filled))
            || (is_about(observed, **at, own) && (is_direct || !others().any(|other| is_about(observed, **at, other))))
    };
    if own.before == own.value && !is_direct {
        return missed(
            "the field has that value already, from an earlier run; set another first, or edit a new record",
        );
    } else if let Some(at) = failures.iter().find(is_only_about_it) {
        return Some(FaultResult::noticed(observed, fault, *at));
    }
    let is_another_fields = |at: usize| {
        let field = observed.trace.steps[at].check.as_ref().and_then(|check| check.field.as_ref());
        others().any(|other| Some(&other.label) == field)
    };
    let may_notice = |at: &usize| {
        let has_passed = lost.steps.get(*at).is_some_and(|step| step.failure.is_none());
        observed.trace.steps[*at].expects() && observed.reads_back(whole, *at) && !has_passed && !is_another_fields(*at)
    };
    let mut candidates = (whole.step..observed.trace.steps.len()).filter(may_notice);
    if is_direct {
        let reads_it = candidates.find(|at| is_about(observed, *at, own));
        return reads_it
            .map(|at| FaultResult::noticed(observed, fault, at))
            .or_else(|| missed("no expectation reads it"));
    }
    candidates.next().map_or_else(|| missed("no expectation reads it"), |_| None)
}

/// `lost` is the run in which the whole write was lost.
pub(crate) fn judge(observed: &Observed, (write, entry): (usize, usize), run: &Trace, lost: &Trace) -> FaultResult {
    let (fault, whole) = (Fault::Vary { write, entry }, &observed.writes[write]);
    let find = |outcome, detail: String| FaultResult::new(observed, fault, outcome, detail);
    let good = &observed.trace.messages[whole.message];
    let status =
        |it: &crate::Exchange| it.reply.as_ref().map(|reply| reply.status).filter(|_| whole.channel != Channel::Socket);
    let sent = run.messages.iter().rfind(|it| {
        whole.steps.contains(&it.step)
            && it.step <= whole.step
            && it.sent.shape(run.unique()) == whole.shape
            && it.decision != trodden_traffic::PolicyDecision::Read
    });
    let is_taken = sent.is_some_and(|it| it.status == MessageStatus::Sent && status(it) == status(good));
    // With one change only, a form that is left as it was may rightly send nothing.
    let is_only_change = changed(observed, whole).len() == 1 && whole.entries[entry].kind != EntryKind::File;
    let sends_nothing = sent.is_none() && is_only_change && !run.has_stopped;
    if !is_taken && !sends_nothing {
        let stop = run.steps.last().filter(|_| run.has_stopped && run.steps.len() <= whole.step + 1);
        return find(
            FaultOutcome::Untried,
            stop.map_or("the app does not take the form without that value".into(), stopped_early),
        );
    }
    let has_failed_then = |at: &usize| match lost.steps.get(*at) {
        Some(step) => step.failure.is_some(),
        // That run did not get so far. A page that was opened since cannot be echoing the input.
        None => {
            observed.trace.steps[whole.step..*at].iter().any(|it| matches!(it.kind, Kind::Opens(_) | Kind::Shows))
                || observed
                    .trace
                    .messages
                    .iter()
                    .take(observed.trace.steps[*at].messages_by_end)
                    .skip(whole.message + 1)
                    .any(|it| it.sent.message.is_for_tab)
        }
    };
    match failures_over(observed, whole, run).into_iter().find(has_failed_then) {
        Some(at) => FaultResult::noticed(observed, fault, at),
        None if run.has_stopped => find(
            FaultOutcome::Missed,
            format!("it failed only at {}, which is no expectation", run.steps[run.steps.len() - 1].place),
        ),
        None => find(FaultOutcome::Missed, "it passed".into()),
    }
}
