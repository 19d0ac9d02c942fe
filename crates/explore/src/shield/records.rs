//! The flows for the kinds of record that have been learnt.

use std::rc::Rc;

use trodden_flow::{Action, Step, fs};
use trodden_traffic::words::{END_STATE, STATE};

use super::plan::{Draft, Part, Topic, capitalised};
use crate::learn::{Change, Deletion, Kind};
use crate::wording::one;

/// The folder of its flows, below that of the record that it is made in.
pub fn area_of(kind: &Rc<Kind>) -> String {
    Vec::from_iter(kind.chain().iter().map(|it| fs::slug(&it.noun))).join("/")
}

/// Such as "label in a repository", where another kind is called the same.
pub fn title_of(kind: &Rc<Kind>, all: &[Rc<Kind>]) -> String {
    let has_namesake = all.iter().any(|it| it.noun == kind.noun && !Rc::ptr_eq(it, kind));
    match kind.parent.as_ref().filter(|_| has_namesake) {
        Some(parent) => format!("{} in {}", kind.noun, one(&parent.noun)),
        None => kind.noun.clone(),
    }
}

/// The key of the flow that does this with the kind.
pub fn key_of(kind: &Kind, what: &str) -> String {
    format!("records {} {what}", kind.key).to_lowercase()
}

/// The stretches one after another, without opening a page again that the last has just ended on.
fn joined(before: &[Step], stretches: &[&[Step]]) -> Vec<Step> {
    let mut all = before.to_vec();
    for stretch in stretches {
        let is_blank = |it: &Step| matches!(&it.action, Action::Goto(goto) if goto.url == "about:blank");
        let opened = all.iter().rposition(|it| matches!(it.action, Action::Goto(_))).unwrap_or(0);
        let acts = |it: &&Step| it.action.acts() && !is_blank(it);
        let done = Vec::from_iter(all[opened..].iter().filter(acts).cloned());
        let again = Vec::from_iter(stretch.iter().enumerate().filter(|(_, it)| acts(it)).take(done.len()));
        let is_repeated = !done.is_empty() && done.iter().eq(again.iter().map(|(_, it)| *it));
        let rest = &stretch[again.last().filter(|_| is_repeated).map_or(0, |(at, _)| at + 1)..];
        let is_known = |it: &&Step| match &it.action {
            Action::Expect(expect) | Action::WaitFor(trodden_flow::Wait::Until(expect)) => {
                is_repeated && all[opened..].contains(&expect.clone().into())
            }
            _ => false,
        };
        let known = rest.iter().take_while(is_known).count();
        all.extend_from_slice(&rest[known..]);
    }
    all.split_off(before.len())
}

pub fn parts_of(kind: Option<&Rc<Kind>>) -> Vec<Part> {
    let part = |kind: &Rc<Kind>| Part {
        area: area_of(kind),
        stem: format!("new-{}", fs::slug(&kind.noun)),
        name: format!("Make {}, and see it after a reload", one(&kind.noun)),
        steps: joined(&kind.parent.as_ref().map(|it| it.creating()).unwrap_or_default(), &[&kind.creating()]),
        cleanup: kind.deleting().filter(|_| !kind.goes_with_parent()).unwrap_or_default(),
    };
    kind.map(Kind::chain).unwrap_or_default().iter().map(part).collect()
}

fn names_state(action: &str) -> bool {
    STATE.are_in(action) || END_STATE.are_in(action)
}

pub fn drafts(kind: &Rc<Kind>, all: &[Rc<Kind>]) -> Vec<Draft> {
    if kind.would_stay_in_old_record() {
        return Vec::new();
    }
    let (learnt, title, area) = (kind.learnt.borrow(), title_of(kind, all), area_of(kind));
    let beside = all
        .iter()
        .filter(|it| kind.ticks_others && kind.parent.is_none() && it.parent.is_none() && !Rc::ptr_eq(it, kind));
    let reads = Vec::from_iter(beside.map(area_of));
    let draft = |topic: Topic, what: &str, name: String, goal: &str, stretches: &[&[Step]]| Draft {
        key: key_of(kind, what),
        parts: parts_of(Some(kind)),
        rank: topic.rank() + (kind.cost / 2).min(14) + 7 * i32::from(kind.chain()[0].is_unused),
        // Each flow has records of its own, so only those that share a list of the app's take turns.
        writes: vec![area.clone()],
        reads: reads.clone(),
        ..Draft::new(topic, &area, "", capitalised(&name), goal.to_owned(), joined(&kind.creating(), stretches))
    };
    let mut readings = Vec::from_iter(learnt.readings.iter().map(Vec::as_slice));
    // The one that begins where the record has just been seen comes first.
    readings.sort_by_key(|steps| kind.page.as_ref().is_none_or(|page| !steps.starts_with(&page.steps)));
    let opening = kind.finding.as_ref().filter(|it| !kind.confirming.starts_with(it));
    let opening = opening.map(|steps| Vec::from_iter(steps.iter().filter(|it| it.action.stores().is_empty()).cloned()));
    let opening = opening.map(|steps| {
        steps[..steps.iter().rposition(|it| matches!(it.action, Action::Click(_))).map_or(0, |at| at + 1)].to_vec()
    });
    let opening = opening
        .zip(kind.page.as_ref())
        .map(|(steps, page)| [steps, vec![page.shown.clone().into()]].concat())
        .unwrap_or_default();
    let list_at =
        readings.iter().position(|steps| kind.list.as_ref().is_some_and(|list| steps.starts_with(&list.steps)));
    readings.insert(list_at.map_or(readings.len(), |at| at + 1), &opening);
    let mut drafts = vec![match &learnt.deletion {
        Deletion::Known { steps, check } => {
            // What it was made in is removed by that part's cleanup, or else here.
            let around =
                kind.chain().into_iter().rev().skip(1).filter(|it| !kind.goes_with_parent() && !it.goes_with_parent());
            let checked = |it: Rc<Kind>| match &it.learnt.borrow().deletion {
                Deletion::Known { steps, check } => [&steps[..], check].concat(),
                _ => Vec::new(),
            };
            let around = Vec::from_iter(around.flat_map(checked));
            let goal = "After a reload it has what was entered, and once it is deleted it is gone";
            let name = format!("a new {title} is kept until it is deleted");
            let stretches = [&readings[..], &[steps, check, &around]].concat();
            Draft {
                cleanup_unless_passed: !kind.goes_with_parent(),
                ..draft(Topic::Records, "delete", name, goal, &stretches)
            }
        }
        _ => {
            let shown =
                Vec::from_iter(kind.page.iter().chain(&kind.list).take(1).map(|it| Step::from(it.shown.clone())));
            let stretches = if joined(&kind.creating(), &readings).is_empty() { vec![&shown[..]] } else { readings };
            draft(
                Topic::Records,
                "create",
                format!("a new {title} is kept"),
                "After a reload it has what was entered",
                &stretches,
            )
        }
    }];
    for (number, edit) in learnt.changes.iter().filter(|it| it.action.is_none()).enumerate() {
        let name = match number {
            0 => format!("editing {} keeps every field", one(&title)),
            _ => format!(
                "a change to {}'s {} is kept",
                one(&title),
                edit.fields.first().filter(|it| !it.is_empty()).map_or("text".into(), |it| it.to_lowercase())
            ),
        };
        let goal = "Each change is there after a reload, and the other fields are as they were";
        let what = if number == 0 { "edit".to_owned() } else { format!("edit {}", edit.key) };
        let draft = draft(Topic::Records, &what, name, goal, &[&edit.steps]);
        drafts.push(Draft { rank: draft.rank + if number == 0 { 6 } else { 24 }, ..draft });
    }
    // The pages of a record have the controls of what it is in, too.
    let is_parents = |change: &Change| {
        let around = kind.parent.as_ref().map(Kind::chain).unwrap_or_default();
        around.iter().any(|it| it.learnt.borrow().changes.iter().any(|it| it.key == change.key))
    };
    for (action, change) in
        learnt.changes.iter().filter(|it| !is_parents(it)).filter_map(|it| Some((it.action.as_ref()?, it)))
    {
        let name = format!("\"{}\" on {} lasts", action.replace(&kind.marker(), "…"), one(&title));
        let draft =
            draft(Topic::Actions, action, name, "What the control changes is there after a reload", &[&change.steps]);
        // The first change of state is as everyday as an edit.
        let is_first =
            learnt.changes.iter().filter_map(|it| it.action.as_ref()).find(|it| names_state(it)) == Some(action);
        let gain = if is_first { 15 } else { 5 * i32::from(names_state(action)) };
        drafts.push(Draft { rank: draft.rank - gain, ..draft });
    }
    if !learnt.listing.checks().is_empty() {
        let listing = &learnt.listing;
        let name = match (listing.search.is_empty(), listing.filters.is_empty()) {
            (false, false) => format!("a search and a filter find a new {title}"),
            (false, true) => format!("a search finds a new {title}"),
            (true, false) => format!("a filter finds a new {title}"),
            (true, true) => format!("a new {title} is sorted by its name"),
        };
        let sorting = listing.order.as_ref().map_or(&[][..], |it| &it.steps);
        let stretches = [&listing.search, &listing.filters, sorting];
        let mut draft =
            draft(Topic::Lists, "list", name, "The list keeps, drops and orders it by its values", &stretches);
        draft.parts.extend(listing.order.iter().map(|second| Part {
            area: area.clone(),
            stem: format!("second-{}", fs::slug(&kind.noun)),
            name: format!("Make a second {}", kind.noun),
            steps: second.making.clone(),
            cleanup: second.removal.clone(),
        }));
        drafts.push(draft);
    }
    if !learnt.tours.is_empty() {
        let tours = Vec::from_iter(learnt.tours.iter().map(Vec::as_slice));
        drafts.push(draft(
            Topic::Pages,
            "pages",
            format!("the pages of {} open", one(&title)),
            "Each link from its own page leads where it did",
            &tours,
        ));
    }
    for refusal in &learnt.refusals {
        let (what, name, goal) = match refusal.is_malformed {
            true => (
                "malformed",
                format!("{} with a malformed address is refused", one(&title)),
                "The malformed field is marked",
            ),
            false => (
                "required",
                format!("{} without its required fields is refused", one(&title)),
                "Each required field is marked",
            ),
        };
        let made = kind.parent.as_ref().map(|it| it.creating()).unwrap_or_default();
        // An app that has lost its check takes the record.
        let finding = if kind.ids.is_empty() { Some(Vec::new()) } else { kind.finding.clone() };
        let cleanup = finding
            .zip(kind.deleting())
            .filter(|_| refusal.is_malformed && kind.parent.is_none())
            .map(|(a, b)| [a, b].concat());
        drafts.push(Draft {
            steps: joined(&made, &[&refusal.steps]),
            parts: parts_of(kind.parent.as_ref()),
            writes: Vec::from_iter(kind.parent.as_ref().map(area_of)),
            cleanup_unless_passed: cleanup.is_some(),
            cleanup: cleanup.unwrap_or_default(),
            ..draft(Topic::Validation, what, name, goal, &[])
        });
    }
    drafts
}

#[cfg(test)]
mod tests {
    use trodden_flow::{Expect, Target};

    use super::*;

    #[test]
    fn a_page_is_opened_again_only_if_something_has_been_done_on_it() {
        let (open, press) = (Step::from(Action::goto("/notes")), Step::from(Action::click(&Target::by_text("Pin"))));
        let shown = Step::from(Expect::visible(Target::by_text("Milk")));
        let (seen, pressed) = ([open.clone(), shown.clone()], [open.clone(), shown.clone(), press.clone()]);
        assert_eq!(joined(&seen, &[&pressed, &seen]), [press, open, shown]);
    }
}
