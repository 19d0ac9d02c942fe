//! All that an audit has come to. The serialised form is the output of `audit --json`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use trodden_common::count;

use crate::{AuditOptions, Finding, Mode, Severity};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub mode: Mode,
    /// Absent if no audit has run, and there are only an assistant's findings.
    pub started: Option<DateTime<Utc>>,
    /// The least that is listed.
    pub severity: Severity,
    /// The gravest first, and the accepted ones last.
    pub findings: Vec<Finding>,
    /// How many are less grave than is listed.
    pub hidden: usize,
    /// What was done.
    pub checked: Vec<String>,
    /// What should have been done, and was not. With any, the audit says nothing of how safe the app is.
    pub incomplete: Vec<String>,
    /// What an audit leaves alone.
    pub not_covered: Vec<String>,
    /// The flows of earlier findings that pass now.
    pub fixed: Vec<String>,
    pub left_behind: Vec<String>,
    pub is_interrupted: bool,
}

impl Report {
    pub(crate) fn new(options: &AuditOptions) -> Self {
        Self { mode: options.mode, started: Some(Utc::now()), severity: options.severity, ..Self::default() }
    }

    /// Those that nobody has accepted.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.accepted.is_none())
    }

    pub fn is_complete(&self) -> bool {
        self.incomplete.is_empty() && !self.is_interrupted && self.started.is_some()
    }

    /// Such as "3 findings: 1 high, 2 low · 1 confirmed exploitable".
    pub fn summary(&self) -> String {
        let counted = |number: usize, what: &str| (number > 0).then(|| format!("{number} {what}"));
        let grades = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];
        let grades = grades.map(|it| counted(self.open().filter(|each| each.severity == it).count(), &it.to_string()));
        let found = match self.open().count() {
            0 if self.is_complete() => "No findings".to_owned(),
            0 => "nothing found so far".to_owned(),
            all => format!("{}: {}", count(all, "finding"), Vec::from_iter(grades.into_iter().flatten()).join(", ")),
        };
        let parts = [
            (!self.is_complete()).then(|| "Incomplete".to_owned()),
            Some(found),
            counted(self.open().filter(|it| it.is_confirmed).count(), "confirmed exploitable"),
            counted(self.findings.len() - self.open().count(), "accepted"),
            counted(self.hidden, &format!("below {}", self.severity)),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }

    /// Each list that has entries, with its heading.
    pub fn remarks(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let all = [
            ("Incomplete", &self.incomplete),
            ("Fixed", &self.fixed),
            ("Left in the app", &self.left_behind),
            ("Not covered", &self.not_covered),
            ("Checked", &self.checked),
        ];
        all.into_iter().filter(|(_, lines)| !lines.is_empty()).map(|(heading, lines)| (heading, &lines[..]))
    }
}
