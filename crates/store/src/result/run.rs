//! A run as a whole: what it tested, and its counts.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use trodden_common::Masked;

use crate::result::{Change, FlowResult, Verdict};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub id: i64,
    pub kind: RunKind,
    /// The environment's name, or else its address, and the device. Runs are compared within it.
    pub environment: String,
    pub url: String,
    pub started: DateTime<Utc>,
    /// Absent while it runs, and if it was killed.
    pub millis: Option<u64>,
    pub totals: Totals,
    /// The name of the suite, if it ran one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<String>,
    /// How many results it was to have. Unknown for Playwright's specs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned: Option<usize>,
    /// It has not ended, and nothing is at work on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_lost: bool,
    /// Known to a team's server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<Checkout>,
}

impl Run {
    pub fn is_running(&self) -> bool {
        self.millis.is_none() && !self.is_lost
    }

    /// Its totals, once it has ended. Else such as "lost, 3 of 10", since those so far could pass for all.
    pub fn outcome(&self) -> String {
        if self.millis.is_some() {
            return self.totals.to_string();
        }
        let (state, done) = (if self.is_lost { "lost" } else { "running" }, self.totals.all());
        let progress =
            self.planned.map_or_else(|| format!("{done} done"), |all| format!("{done} of {}", all.max(done)));
        let faults = Totals { failed: self.totals.failed, errors: self.totals.errors, ..Totals::default() };
        if faults.all() > 0 { format!("{state}, {progress}, {faults}") } else { format!("{state}, {progress}") }
    }
}

/// A run that is about to begin.
#[derive(Default)]
pub struct NewRun {
    pub kind: RunKind,
    pub environment: String,
    pub url: String,
    pub suite: Option<String>,
    pub planned: Option<usize>,
    /// As far as they are known.
    pub flows: Vec<PlannedFlow>,
}

/// With the id that its result will have.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedFlow {
    pub id: String,
    pub path: String,
    pub name: Masked,
}

/// What a shared run has tested, and whose it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkout {
    /// Absent for the repository's default branch, and where there is no repository.
    pub branch: Option<String>,
    /// The branch that it is compared with. Absent for the default one.
    pub base: Option<String>,
    pub commit: Option<String>,
    pub by: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    #[default]
    Run,
    Verify,
    /// Two runs that are watched, to draft expectations from.
    Draft,
    /// The proof of a Playwright suite.
    Prove,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub passed: usize,
    pub healed: usize,
    pub flaky: usize,
    pub failed: usize,
    pub quarantined: usize,
    pub errors: usize,
    pub skipped: usize,
    pub cancelled: usize,
    pub regressions: usize,
    pub fixes: usize,
    pub new: usize,
    /// Items that the run has left for `trodden review`.
    pub to_review: usize,
}

impl Totals {
    pub fn count(&mut self, result: &FlowResult) {
        *match result.verdict {
            Verdict::Passed => &mut self.passed,
            Verdict::Healed => &mut self.healed,
            Verdict::Flaky => &mut self.flaky,
            Verdict::Failed => &mut self.failed,
            Verdict::Quarantined => &mut self.quarantined,
            Verdict::Error => &mut self.errors,
            Verdict::Skipped => &mut self.skipped,
            Verdict::Cancelled => &mut self.cancelled,
        } += 1;
        self.to_review += result.to_review.len();
        match result.change {
            Some(Change::Regression) => self.regressions += 1,
            Some(Change::Fix) => self.fixes += 1,
            Some(Change::New) => self.new += 1,
            None => {}
        }
    }

    pub fn all(&self) -> usize {
        self.passed
            + self.healed
            + self.flaky
            + self.failed
            + self.quarantined
            + self.errors
            + self.skipped
            + self.cancelled
    }

    /// Such as "1 regression, 2 new". Empty if nothing has changed.
    pub fn changes(&self) -> String {
        counted(&[
            (self.regressions, "regression", "regressions"),
            (self.fixes, "fix", "fixes"),
            (self.new, "new", "new"),
        ])
    }
}

impl Checkout {
    /// What a branch's results are held against. `quote` writes a branch's name.
    pub fn held_against(&self, quote: impl Fn(&str) -> String) -> Option<String> {
        self.branch.as_ref().map(|_| self.base.as_deref().map_or("the default branch".into(), quote))
    }
}

/// Such as "cart against main · 1a2b3c4 · by ci".
impl fmt::Display for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.branch
                .as_ref()
                .zip(self.held_against(str::to_owned))
                .map(|(branch, base)| format!("{branch} against {base}")),
            self.commit.as_ref().map(|commit| commit.chars().take(7).collect()),
            self.by.as_ref().map(|by| format!("by {by}")),
        ];
        f.pad(&Vec::from_iter(parts.into_iter().flatten()).join(" · "))
    }
}

/// Such as "8 passed, 1 failed".
impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = counted(&[
            (self.passed, "passed", "passed"),
            (self.healed, "healed", "healed"),
            (self.flaky, "flaky", "flaky"),
            (self.failed, "failed", "failed"),
            (self.quarantined, "failed in quarantine", "failed in quarantine"),
            (self.errors, "could not run", "could not run"),
            (self.cancelled, "cancelled", "cancelled"),
            (self.skipped, "skipped", "skipped"),
        ]);
        f.pad(if counts.is_empty() { "no results" } else { &counts })
    }
}

fn counted(counts: &[(usize, &str, &str)]) -> String {
    let present = counts.iter().filter(|(count, ..)| *count > 0);
    present
        .map(|(count, one, many)| format!("{count} {}", if *count == 1 { one } else { many }))
        .collect::<Vec<_>>()
        .join(", ")
}
