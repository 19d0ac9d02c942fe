//! One fault, whoever has found it.

use serde::{Deserialize, Serialize};
use trodden_flow::{Action, digest};

use crate::Severity;
use crate::probes::Vulnerability;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// The same from one audit to the next.
    pub id: String,
    pub source: Source,
    pub severity: Severity,
    pub category: String,
    /// A scanner's rule, or the kind of probe.
    pub rule: String,
    /// Its class in the Common Weakness Enumeration.
    pub cwe: Option<u32>,
    pub description: String,
    pub route: Option<String>,
    /// The one that was probed, or those that the code reads.
    pub parameters: Vec<String>,
    pub evidence: String,
    pub steps: Vec<String>,
    pub console_errors: Vec<String>,
    /// From the project's root. It fails until the fault is fixed.
    pub flow: Option<String>,
    /// Where a scanner has found it. Together with a probe's evidence, that confirms it.
    pub code: Vec<Code>,
    pub is_confirmed: bool,
    /// Why it is lived with.
    pub accepted: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Static,
    Dynamic,
    Assistant,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Code {
    /// That of the static finding.
    pub id: String,
    pub rule: String,
    pub path: String,
    pub line: usize,
    /// Empty where it may hold a secret.
    pub text: String,
}

pub fn id_of(key: &str) -> String {
    // A letter first, so that YAML never takes it for a number.
    format!("f{}", &digest(key)[..7])
}

impl Finding {
    pub(crate) fn of(fault: &Vulnerability) -> Self {
        let signing_in = fault.person.iter().filter(|_| !fault.signs_in).map(|person| format!("sign in as {person}"));
        // The evidence says what is then seen, in fewer words than the flow's checks.
        let is_done =
            |action: &Action| !action.is_expectation() && !matches!(action, Action::WaitFor(_) | Action::Evaluate(_));
        let steps = fault.steps.iter().filter(|step| is_done(&step.action)).map(|step| step.action.to_string());
        let short = |step: String| {
            if step.len() > 240 { format!("{}…", &step[..step.floor_char_boundary(240)]) } else { step }
        };
        Self {
            id: id_of(&fault.key()),
            source: Source::Dynamic,
            severity: fault.severity,
            category: fault.weakness.category().into(),
            rule: fault.weakness.name(),
            cwe: Some(fault.weakness.cwe()),
            description: fault.weakness.words().into(),
            route: Some(fault.route.clone()),
            parameters: Vec::from_iter(fault.parameter.clone()),
            evidence: fault.evidence.clone(),
            steps: match fault.steps.is_empty() {
                true => signing_in.chain([format!("go to {}", fault.route)]).collect(),
                false => signing_in.chain(steps).map(short).collect(),
            },
            console_errors: fault.console_errors.clone(),
            ..Self::default()
        }
    }

    /// Such as "/search, q" or "app.py:12".
    pub fn place(&self) -> String {
        match (self.source, self.code.first()) {
            (Source::Static, Some(code)) => format!("{}:{}", code.path, code.line),
            _ => Vec::from_iter(self.route.iter().chain(&self.parameters).map(String::as_str)).join(", "),
        }
    }
}
