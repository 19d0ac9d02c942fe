//! Keeping what each suite runs, and in which order, through a move or a deletion.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;
use trodden_project::moves::Move;

use super::order::{Order, parent};

/// The project's flows at one moment.
pub struct Flows<'a> {
    pub order: &'a Order,
    pub parts: HashSet<String>,
}

/// A suite's entries after a move.
pub struct Entries {
    pub names: Vec<String>,
    /// How it would still differ from what it was.
    pub change: Option<String>,
}

impl Flows<'_> {
    /// What a suite with these entries runs.
    pub fn run_by(&self, entries: &[String]) -> Vec<String> {
        let flows = entries.iter().flat_map(|entry| self.order.flows(entry));
        IndexSet::<_>::from_iter(flows.filter(|flow| !self.parts.contains(flow))).into_iter().collect()
    }

    /// An entry with none is a mistake in a suite.
    pub fn has_flows(&self, entry: &String) -> bool {
        !self.run_by(std::slice::from_ref(entry)).is_empty()
    }
}

/// A flow that leaves a listed area gets an entry of its own. The area stays listed, so that its later flows join the suite.
pub fn after_move(entries: &[String], moved: &Move, before: &Flows<'_>, after: &Flows<'_>) -> Entries {
    let wanted = Vec::from_iter(before.run_by(entries).iter().map(|flow| moved.after(flow)));
    let fit = |names: Vec<String>| {
        let was_broken = |name: &String| entries.contains(name) && !before.has_flows(name);
        let kept = names.into_iter().filter(|name| after.has_flows(name) || was_broken(name));
        Vec::from_iter(IndexSet::<_>::from_iter(kept))
    };
    let renamed = fit(entries.iter().map(|entry| moved.after(entry)).collect());
    if after.run_by(&renamed) == wanted {
        return Entries { names: renamed, change: None };
    }
    let spelled_out = |entry: &String| {
        let covers = |name: &str| Path::new(name).starts_with(entry);
        if moved.takes(entry) || !covers(&moved.old) || covers(&moved.new) {
            vec![moved.after(entry)]
        } else if before.run_by(std::slice::from_ref(entry)).last().is_some_and(|last| moved.takes(last)) {
            vec![entry.clone(), moved.new.clone()]
        } else {
            // A flow that two entries lead to runs at the first.
            [ahead_of(&moved.old, entry, before.order), vec![moved.new.clone(), entry.clone()]].concat()
        }
    };
    let names = fit(entries.iter().flat_map(spelled_out).collect());
    let runs = after.run_by(&names);
    let change = match runs.len().saturating_sub(wanted.len()) {
        _ if runs == wanted => None,
        0 => Some("would run its flows in another order".to_owned()),
        more => Some(format!("would run {}", trodden_common::count(more, "more flow"))),
    };
    Entries { names, change }
}

/// The fewest entries that stand for all of `area` which comes before `name`.
fn ahead_of(name: &str, area: &str, order: &Order) -> Vec<String> {
    if name == area || name.is_empty() {
        return Vec::new();
    }
    let siblings = order.entries(parent(name)).iter().take_while(|entry| *entry != name).cloned();
    ahead_of(parent(name), area, order).into_iter().chain(siblings).collect()
}
