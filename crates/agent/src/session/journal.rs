//! The steps that an agent has taken, as a flow would have them.

use std::ops::RangeInclusive;

use serde_json::Value;
use trodden_flow::{Action, Step, yaml};

use crate::dialect;
use crate::session::dead_ends::dead_ends;
use crate::session::pauses::{Pause, with_pauses};

#[derive(Clone, Debug)]
pub(super) struct JournalEntry {
    pub step: Step,
    /// Absent for a step that does nothing to the page.
    pub before: Option<PageState>,
    /// It, or the page soon after it, sent something but a GET.
    pub has_written: bool,
    pub pause: Option<Pause>,
}

impl From<Step> for JournalEntry {
    fn from(step: Step) -> Self {
        Self { step, before: None, has_written: false, pause: None }
    }
}

/// What the acting person had in front of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PageState {
    pub address: String,
    /// A digest of the snapshot.
    pub looks: String,
}

#[derive(Default)]
pub(super) struct Journal {
    pub entries: Vec<JournalEntry>,
    /// The expectation that has just failed, if nothing has been done to the page since.
    pub failed: Option<Step>,
}

impl Journal {
    fn all(&self) -> Vec<JournalEntry> {
        self.entries.iter().cloned().chain(self.failed.clone().map(JournalEntry::from)).collect()
    }

    /// A step may have mattered in a way that the page did not show, so the second has the dead ends too.
    pub fn readings(&self, is_failing: bool, cleanup: &[Value]) -> Vec<(Vec<Step>, Vec<usize>)> {
        let failed = self.failed.clone().filter(|_| is_failing).map(JournalEntry::from);
        let is_cleanup = |number: &usize| cleanup.iter().filter_map(range_of).any(|range| range.contains(number));
        let all = (1..).zip(self.entries.iter().cloned().chain(failed));
        let (numbers, entries): (Vec<_>, Vec<_>) = all.filter(|(number, _)| !is_cleanup(number)).unzip();
        let is_dead = dead_ends(&entries);
        let dead = Vec::from_iter(
            numbers.into_iter().zip(&is_dead).filter(|(_, is_dead)| **is_dead).map(|(number, _)| number),
        );
        let kept = with_pauses(entries.iter().zip(&is_dead).filter(|(_, is_dead)| !**is_dead).map(|(entry, _)| entry));
        let fallback = (!dead.is_empty()).then(|| (with_pauses(&entries), Vec::new()));
        std::iter::once((kept, dead)).chain(fallback).collect()
    }

    /// Each item is a step, or the number of one of the journal's, or a range of them such as "3-7".
    pub fn pick(&self, items: &[Value]) -> Result<Vec<Step>, String> {
        let (all, mut picked) = (self.all(), Vec::new());
        for item in items {
            match range_of(item) {
                Some(range) => {
                    let steps = all.get(range.start().wrapping_sub(1)..*range.end()).filter(|steps| !steps.is_empty());
                    picked.extend_from_slice(
                        steps.ok_or(format!("the journal has steps 1-{}, and not {item}", all.len()))?,
                    );
                }
                None => picked.push(dialect::read_step(item)?.into()),
            }
        }
        Ok(with_pauses(&picked))
    }

    pub fn listing(&self) -> String {
        let dead = self.readings(false, &[]).swap_remove(0).1;
        let line = |(number, JournalEntry { step, .. }): (usize, JournalEntry)| {
            let remark = match number {
                _ if dead.contains(&number) => "  (a dead end)",
                _ if number > self.entries.len() => "  (failed)",
                _ => "",
            };
            format!("{number}. {}{remark}\n", one_line(&step.action))
        };
        (1..).zip(self.all()).map(line).collect()
    }
}

fn range_of(item: &Value) -> Option<RangeInclusive<usize>> {
    let text = item.as_str().map_or_else(|| item.to_string(), str::to_owned);
    let (first, last) = text.split_once('-').unwrap_or((&text, &text));
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
}

pub(super) fn one_line(action: &Action) -> String {
    yaml::step_line(&action.clone().into())
}
