//! What one run of a test is for, and what comes of it.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use trodden_proof::{Fault, Observed, Trace};
use trodden_traffic::Ledger;

use super::assertion::Candidates;
use super::steps::Origin;

#[derive(Clone)]
pub enum Job {
    /// Trodden only listens.
    Observe,
    /// A second good run, in which pages are looked at and opened anew.
    Examine,
    Sabotage(Rc<GoodRun>, Fault),
    /// It comes before the test of its serial group that is being tried.
    Precede,
    /// It comes after that test, and may find the app as no good run leaves it.
    Follow,
}

/// What the first run has typed at each step, by the step's key.
pub type Typed = HashMap<String, String>;

#[derive(Clone)]
pub struct Assignment {
    pub job: Job,
    pub typed: Rc<Typed>,
    /// Playwright skips the rest of a serial group only after a failure that it has not been told to expect.
    pub is_serial: bool,
}

pub struct GoodRun {
    pub observed: Arc<Observed>,
    pub origins: Vec<Origin>,
    /// The longer of the two good runs' times for each step, by its key.
    pub durations: HashMap<String, Duration>,
    /// By the step that writes.
    pub candidates: HashMap<usize, Candidates>,
}

#[derive(Default)]
pub struct Outcome {
    pub has_passed: bool,
    pub trace: Trace,
    pub origins: Vec<Origin>,
    pub durations: HashMap<String, Duration>,
    pub typed: Typed,
    /// Writes that no sabotage can reach, each with whether it had something that the test typed.
    pub unseen: Vec<(String, bool)>,
    pub candidates: HashMap<usize, Candidates>,
    /// In a run that loses a write: those of its candidates that failed.
    pub failing: Vec<usize>,
    pub has_used_side_tab: bool,
    /// As the hooks have left it, with the real values.
    pub ledger: Ledger,
}

impl Job {
    pub fn is_passive(&self) -> bool {
        matches!(self, Self::Observe | Self::Precede)
    }
}
