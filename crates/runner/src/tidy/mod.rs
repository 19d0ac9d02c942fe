//! Removing the records of the ledger that a run has left.

mod api;
mod choices;
mod remover;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use trodden_browser::{DialogPlan, Result};
use trodden_flow::{Action, Dialog};
use trodden_page_model::FieldState;
use trodden_proof::{Exchange, MessageStatus};
use trodden_traffic::text::carries;
use trodden_traffic::{Channel, Ledger, PolicyDecision, Record, RecordState, route};

use self::choices::RankedControl;
use crate::execution::{ListPage, label_of, side_tab};
use crate::{Execution, NoHooks, RequestGate};

/// What earlier runs of a flow have shown of each collection, which saves the later ones from looking.
#[derive(Default)]
pub struct RemovalHints(HashMap<String, CollectionHints>);

#[derive(Default)]
struct CollectionHints {
    /// A list that shows its records.
    place: Option<ListPage>,
    /// The names of the controls by which the flow itself removes one, and the shape of that write.
    way: Vec<String>,
    deletion: Option<String>,
    /// What has removed one.
    choices: Vec<RankedControl>,
    /// Its form has come filled with the record, so that is an old one.
    is_edit: Option<bool>,
    /// The marker and the ids of the last that is still there, and whether two have been seen at once.
    left: Option<String>,
    left_ids: BTreeSet<String>,
    has_several: bool,
    /// How often one could not be found or removed.
    failures: u32,
    /// Its records' addresses in the API, each with the runs that got it.
    addresses: HashMap<String, HashSet<String>>,
    awaits_next_run: bool,
    /// The flow has deleted one, so whatever it makes after that is new.
    was_deleted: bool,
}

impl RemovalHints {
    /// True if what that collection's blank form sends has turned out to change an old record.
    pub fn is_edit(&self, collection: &str) -> bool {
        self.0.get(collection).is_some_and(|known| known.is_edit == Some(true))
    }

    /// True if a record has been left alone until another run can tell that it is a new one.
    pub fn take_postponement(&mut self) -> bool {
        self.0.values_mut().filter_map(|known| std::mem::take(&mut known.awaits_next_run).then_some(())).count() > 0
    }
}

/// Twice, since a sabotaged run may have left one in an odd state.
const MOST_FAILURES: u32 = 2;

/// Tries to remove each record that may be left, and notes in the ledger what came of that. An error is the
/// browser's.
pub async fn tidy(execution: &mut Execution<'_>, hints: &mut RemovalHints) -> Result<()> {
    let Some(gate) = execution.gate.clone() else { return Ok(()) };
    let records = gate.state().policy.ledger.records.clone();
    for (at, record) in records.into_iter().enumerate() {
        let is_deleted = last_change(&gate, at).is_some_and(|it| it.sent.may_delete());
        hints.0.entry(record.collection).or_default().was_deleted |= is_deleted;
    }
    let left = || Vec::from_iter(gate.state().policy.ledger.records.iter().map(Record::may_be_left));
    if !left().contains(&true) {
        return Ok(());
    }
    execution.await_put_off_write().await;
    execution.restrict(false);
    // A later record may refer to an earlier one, and goes first. What is inside another goes with that.
    let mut order = Vec::from_iter((0..left().len()).rev());
    order.sort_by_key(|at| container_of(&gate.state().policy.ledger, *at).is_some());
    // What could not go with something inside it may once that has gone.
    let containers = Vec::from_iter(order.iter().filter_map(|at| container_of(&gate.state().policy.ledger, *at)));
    for (turn, at) in order.iter().chain(&containers).copied().enumerate() {
        let ledger = gate.state().policy.ledger.clone();
        let record = &ledger.records[at];
        if !record.may_be_left() || !execution.users.contains_key(&record.person) {
            continue;
        }
        execution.acting.clone_from(&record.person);
        let known = hints.0.entry(record.collection.clone()).or_default();
        known.failures = known.failures.saturating_sub(u32::from(turn >= order.len()));
        let is_gone = container_of(&ledger, at).is_some_and(|outer| !ledger.records[outer].is_live())
            || remove_by_pages(execution, &gate, at, known).await?
            || api::remove_by_api(execution, &gate, at, known).await?;
        let mut traffic = gate.state();
        let record = &mut traffic.policy.ledger.records[at];
        record.state = if is_gone { RecordState::Gone } else { record.state };
        record.way = known
            .way
            .iter()
            .cloned()
            .chain(known.choices.iter().map(|it| it.name.clone()))
            .chain(record.way.clone())
            .collect();
        _ = traffic.save_ledger();
    }
    Ok(())
}

/// For a run that is long over, whose ledger the gate has. What its pages do not let go of, the flow's
/// cleanup is tried on.
pub async fn tidy_later(execution: &mut Execution<'_>, gate: Arc<RequestGate>, hints: &mut RemovalHints) -> Result<()> {
    for user_context in execution.users.values() {
        gate.attach(user_context).await?;
    }
    execution.scope.unique.clone_from(&gate.state().policy.ledger.unique);
    execution.gate = Some(Arc::clone(&gate));
    tidy(execution, hints).await?;
    let ledger = gate.state().policy.ledger.clone();
    if execution.plan.cleanups.is_empty() || !ledger.records.iter().any(Record::may_be_left) {
        return Ok(());
    }
    execution.scope.stored = ledger.values.into_iter().collect();
    for index in 0..execution.plan.cleanup_from {
        if matches!(execution.plan.steps[index].step.action, Action::Use(_) | Action::As(_)) {
            execution.play(index..index + 1, &mut NoHooks).await;
        }
    }
    execution.clean_up(Some(execution.plan.cleanup_from - 1), &mut NoHooks).await;
    tidy(execution, hints).await
}

/// True if the record is gone afterwards, or never was a new one.
async fn remove_by_pages(
    execution: &mut Execution<'_>,
    gate: &RequestGate,
    at: usize,
    known: &mut CollectionHints,
) -> Result<bool> {
    let record = gate.state().policy.ledger.records[at].clone();
    let change = last_change(gate, at);
    let shape = change.as_ref().map(|it| it.sent.shape(&execution.scope.unique));
    // With no page to look at, the answer to a deletion is all that there is to go by.
    let is_deleted = change
        .as_ref()
        .is_some_and(|it| it.sent.may_delete() && (it.sent.message.tab.is_empty() || record.markers.is_empty()));
    if is_deleted || known.is_edit == Some(true) || (shape.is_some() && shape == known.deletion) {
        return Ok(true);
    } else if known.failures >= MOST_FAILURES || record.pages.is_empty() {
        return Ok(false);
    }
    let tab = execution.user_context().context.new_page().await?;
    _ = execution.page().share_session_storage(&tab, &execution.within(std::time::Duration::ZERO)).await;
    let own = std::mem::replace(&mut execution.user_context_mut().page, tab.clone());
    let dialog = Dialog { always: true, value: record.markers.first().cloned(), ..Dialog::default() };
    execution.user_context().context.forget_dialogs();
    execution.user_context().context.plan_dialog(DialogPlan { dialog, step: 0 });
    let outcome = find_and_remove(execution, (gate, at), change, known).await;

    execution.user_context_mut().page = own;
    _ = tab.close(&execution.usual_deadline()).await;
    outcome
}

/// In a tab of its own. `change` is the last write that the record got.
async fn find_and_remove(
    execution: &mut Execution<'_>,
    (gate, at): (&RequestGate, usize),
    change: Option<Exchange>,
    known: &mut CollectionHints,
) -> Result<bool> {
    let record = gate.state().policy.ledger.records[at].clone();
    let shape = change.as_ref().map(|it| it.sent.shape(&execution.scope.unique));
    let mut place = known.place.clone();
    let is_lost = has_lost_its_page(execution, gate, at).await?;
    if is_lost {
        place = None;
    } else if !matches!(&place, Some(place) if side_tab::shows_record(execution, at, place).await?) {
        place = side_tab::find_record(execution, at, false).await?;
    }
    let may_be_there = change.as_ref().is_none_or(|it| !it.sent.may_delete());
    if place.is_none() && may_be_there && !is_lost && remover::remove_among_namesakes(execution, gate, at).await? {
        return Ok(true);
    }
    let Some(place) = place else {
        // Not being found is being gone only for a record that something was done to, and that was no edit.
        let is_edit = |it: &Exchange| {
            !it.sent.may_delete()
                && record.markers.iter().any(|marker| it.sent.fields.iter().any(|field| field.value == *marker))
        };
        // A deletion may ask for the name too. An edit takes a page away only by changing the name in its address.
        let is_named_in = |page: &String| {
            record.markers.first().is_some_and(|name| route::segments(page).iter().any(|it| carries(it, name)))
        };
        let is_deleted = is_lost && (!record.ids.is_empty() || record.pages.iter().any(is_named_in));
        let change = change.as_ref().filter(|it| is_deleted || !is_edit(it));
        if let Some(change) = &change {
            (known.deletion, known.way) = (shape, names_that_led_to(gate, change));
        }
        known.failures += u32::from(change.is_none());
        let is_refilled = change.is_none() && refills_form(execution, &record, known).await?;
        return Ok(change.is_some() || is_refilled);
    };
    known.place =
        Some(place.clone()).filter(|it| !it.is_own_page && !it.is_paged && !it.url.contains(&execution.scope.unique));
    let is_one_of_several = is_one_of_several(execution, &record, &place, known).await?;
    if known.is_edit == Some(true) || refills_form(execution, &record, known).await? {
        return Ok(true);
    }
    known.left = record.markers.first().filter(|it| it.contains(&execution.scope.unique)).cloned();
    if !is_one_of_several {
        known.awaits_next_run = true;
        return Ok(false);
    }
    let hints = [known.way.clone(), record.way.clone()].concat();
    let mut choices = remover::remove(execution, gate, (at, &place), &known.choices, &hints).await?;
    if choices.is_none()
        && place.is_own_page
        && let Some(list) = side_tab::find_record(execution, at, true).await?.filter(|it| !it.is_own_page)
    {
        choices = remover::remove(execution, gate, (at, &list), &known.choices, &hints).await?;
    }
    known.left.take_if(|_| choices.is_some());
    known.failures += u32::from(choices.is_none());
    Ok(choices.map(|choices| known.choices = choices).is_some())
}

/// False for what may be the one and only of its kind, such as an account whose name a blank form sets. The tab is at
/// the record's place. Notes if it has taken the place of the last run's.
async fn is_one_of_several(
    execution: &Execution<'_>,
    record: &Record,
    place: &ListPage,
    known: &mut CollectionHints,
) -> Result<bool> {
    let is_earlier = |marker: &String| !record.markers.contains(marker) && !place.is_own_page && place.search.is_none();
    if let Some(earlier) = known.left.clone().filter(is_earlier).filter(|_| !known.has_several && !place.is_paged) {
        known.has_several = !side_tab::locate(execution, &[earlier]).await?.rows.is_empty();
        known.is_edit = if known.has_several { known.is_edit } else { Some(true) };
    }
    let is_listed = side_tab::locate(execution, &record.markers).await?.rows.iter().any(|row| row.is_listed);
    // On its own page nothing shows beside it, and only another id tells it from the last run's.
    known.has_several |=
        place.is_own_page && known.left_ids.iter().any(|id| !record.ids.contains(id)) && !record.ids.is_empty();
    known.left_ids.clone_from(&record.ids);
    Ok(known.has_several || ((is_listed || place.is_own_page) && !record.may_be_old))
}

/// True if the record has been written to, and its own address now gives an error or leads elsewhere. A log of the
/// app's may still name it.
async fn has_lost_its_page(execution: &Execution<'_>, gate: &RequestGate, at: usize) -> Result<bool> {
    let ledger = gate.state().policy.ledger.clone();
    let (record, is_its) = (&ledger.records[at], |page: &str| ledger.is_address_of(at, page));
    let Some(page) = record.pages.iter().find(|page| is_its(page)).filter(|_| last_change(gate, at).is_some()) else {
        return Ok(false);
    };
    let snapshot = side_tab::open_anew(execution, page).await?.snapshot;
    let has_moved = snapshot.url.starts_with("http") && !snapshot.asks_password && !is_its(&snapshot.url);
    Ok(matches!(snapshot.status, 404 | 410) || (has_moved && !shows_title(execution, record).await?))
}

async fn shows_title(execution: &Execution<'_>, record: &Record) -> Result<bool> {
    let titles = side_tab::locate(execution, &record.markers).await?.titles;
    Ok(titles.iter().any(|title| record.markers.iter().any(|marker| carries(title, marker))))
}

/// A form for new records is blank again afterwards. One that was only empty, as a profile may be, is not.
async fn refills_form(execution: &Execution<'_>, record: &Record, known: &mut CollectionHints) -> Result<bool> {
    if known.is_edit.is_none() && record.form.starts_with("http") {
        let fields = side_tab::open_anew(execution, &record.form).await?.snapshot.fields;
        let has_marker = |value: &str| record.markers.iter().any(|marker| carries(value, marker));
        // A list may have a field in each of its rows, beside the empty one for a new record.
        let is_blank_again =
            |it: &FieldState| it.is_visible && it.value.is_empty() && label_of(&it.target).contains(&record.field);
        let first = side_tab::locate(execution, &[]).await?.first_field;
        let is_in_field = has_marker(&first) || fields.iter().any(|field| has_marker(&field.value));
        known.is_edit = Some(is_in_field && (record.field.is_empty() || !fields.iter().any(is_blank_again)));
    }
    Ok(known.is_edit == Some(true))
}

/// The record of the ledger on whose pages this one was made.
fn container_of(ledger: &Ledger, at: usize) -> Option<usize> {
    let (form, keys) = (&ledger.records[at].form, route::keys(&ledger.records[at].form));
    let has_form = |outer: &Record| {
        let by_key = keys
            .iter()
            .chain(&ledger.records[at].others)
            .any(|key| outer.ids.contains(&key.id) && key.names.iter().any(|it| outer.names.contains(it)));
        by_key
            || outer
                .markers
                .iter()
                .any(|marker| ledger.is_unique(marker) && route::segments(form).iter().any(|it| carries(it, marker)))
    };
    ledger.records[..at].iter().position(|outer| {
        outer.state != RecordState::Found && outer.collection != ledger.records[at].collection && has_form(outer)
    })
}

/// The last write for the record that the app took, unless that may only have asked whether to go ahead.
fn last_change(gate: &RequestGate, at: usize) -> Option<Exchange> {
    let is_taken = |it: &&Exchange| {
        let is_frame = it.sent.message.channel == Channel::Socket;
        it.decision == PolicyDecision::Changes(at)
            && it.status == MessageStatus::Sent
            && it.reply.as_ref().map_or(is_frame, |reply| !reply.is_error())
    };
    gate.state().messages.iter().rfind(is_taken).cloned()
}

/// The controls that were pressed since the write before this one.
fn names_that_led_to(gate: &RequestGate, change: &Exchange) -> Vec<String> {
    let traffic = gate.state();
    let is_earlier_write = |it: &&Exchange| {
        let asks =
            it.sent.message.channel == Channel::Document && it.reply.as_ref().is_some_and(|reply| reply.status == 200);
        it.step < change.step && !asks && matches!(it.decision, PolicyDecision::Creates(_) | PolicyDecision::Changes(_))
    };
    let from = traffic.messages.iter().rfind(is_earlier_write).map_or(0, |it| it.step + 1);
    let pressed = traffic.pressed.iter().filter(|(step, name)| (from..=change.step).contains(step) && !name.is_empty());
    pressed.map(|(_, name)| name.clone()).collect()
}
