//! What the proof of a Playwright suite comes to, from its tests' results.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use trodden_common::{Masked, count};
use trodden_proof::Strength;

use crate::result::FlowResult;

#[derive(Clone, Default, Serialize)]
pub struct Score {
    pub strong: usize,
    pub weak: usize,
    /// Of those that write, or may.
    pub unproven: usize,
    pub only_read: usize,
    /// Those that fail, are flaky or are skipped.
    pub not_judged: usize,
    /// The requests whose loss some test has missed, and none has noticed.
    pub unguarded: Vec<Masked>,
}

impl Score {
    pub fn of(results: &[FlowResult]) -> Self {
        let (mut score, mut are_guarded) = (Self::default(), BTreeMap::<&str, (&Masked, bool)>::new());
        for proof in results.iter().map(|it| it.proof.as_ref()) {
            *match proof.map(|it| (it.strength, it.only_reads)) {
                None => &mut score.not_judged,
                Some((_, true)) => &mut score.only_read,
                Some((Strength::Strong, _)) => &mut score.strong,
                Some((Strength::Unproven, _)) => &mut score.unproven,
                Some((Strength::Weak | Strength::StatusOnly, _)) => &mut score.weak,
            } += 1;
            for trial in proof.iter().flat_map(|it| &it.trials) {
                if let Some(request) = &trial.request {
                    are_guarded.entry(request).or_insert((request, false)).1 |= trial.is_noticed;
                }
            }
        }
        let unguarded = are_guarded.into_values().filter(|(_, is_guarded)| !is_guarded);
        Self { unguarded: unguarded.map(|(request, _)| request.clone()).collect(), ..score }
    }
}

/// Such as "Strong: 6 of 9 tests with writes (66%) · 3 weak".
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { strong, weak, unproven, only_read, not_judged, .. } = *self;
        match strong + weak + unproven {
            0 => write!(f, "No test was seen to write")?,
            writing => {
                write!(f, "Strong: {strong} of {} with writes ({}%)", count(writing, "test"), 100 * strong / writing)?
            }
        }
        let others =
            [(weak, "weak"), (unproven, "unproven"), (only_read, "without writes"), (not_judged, "not judged")];
        others.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| write!(f, " · {count} {what}"))
    }
}
