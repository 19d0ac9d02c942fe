//! What the proof found. Like a result, it is stored, and is a part of the output of `--json`.

use serde::{Deserialize, Serialize};
use trodden_common::Masked;
use trodden_flow::Flow;
use trodden_proof::Strength;
use trodden_trace::Difference;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub strength: Strength,
    /// Beyond verification's two.
    pub extra_runs: usize,
    pub trials: Vec<Trial>,
    /// How many sabotages were past the bound. A flow with any is not called strong.
    pub untried: usize,
    /// What could not be tried, and why. Nor is a flow with any of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Masked>,
    /// The flow was seen to write nothing.
    #[serde(default)]
    pub only_reads: bool,
    /// Causes of weakness, expectations that held before their action, and fields that nothing checks.
    pub notes: Vec<Masked>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub sabotage: Masked,
    /// Tells the same sabotage again in another version of the flow. It is not masked, and never stored or shown.
    #[serde(skip)]
    pub subject: String,
    /// For a Playwright test: the write that was lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Masked>,
    pub is_noticed: bool,
    /// What the flow did.
    pub outcome: Masked,
    /// Of a flow's run that missed it: as an attempt's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
}

/// A better version of a flow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    /// The steps that are new or changed, as lines of YAML.
    pub steps: Vec<Masked>,
    /// Only in the result of the run that made it, never in a stored one.
    #[serde(skip)]
    pub flow: Flow,
}

impl Proof {
    pub fn new(strength: Strength) -> Self {
        Self {
            strength,
            extra_runs: 0,
            trials: Vec::new(),
            untried: 0,
            doubts: Vec::new(),
            only_reads: false,
            notes: Vec::new(),
        }
    }

    /// Such as "strong" or "strong, reads only".
    pub fn summary(&self) -> String {
        format!("{}{}", self.strength, if self.only_reads { ", reads only" } else { "" })
    }

    pub fn missed(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| !trial.is_noticed)
    }
}
