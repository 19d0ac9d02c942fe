//! What is kept of healing, in results and in locks.

use std::fmt;

use serde::{Deserialize, Serialize};
use trodden_flow::Target;
use trodden_heal::{Fingerprint, Strategy};

use crate::Masked;

/// A step that went on with another target than its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heal {
    /// From 1, counting the steps of used flows.
    pub step: usize,
    /// The person whose sign-in flow has the step, if it is not the flow's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signing_in: Option<String>,
    pub old: Masked,
    pub new: Masked,
    pub strategy: Strategy,
    pub confidence: f32,
    /// A later expectation passed, and so did the rest of the flow.
    pub is_confirmed: bool,
}

/// A change of one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    /// Both as a flow writes them, placeholders and all.
    pub old: Target,
    pub new: Target,
    pub strategy: Strategy,
    pub confidence: f32,
    /// Of the element that `new` found.
    pub fingerprint: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairDecision {
    Accepted,
    Rejected,
}

/// An element that was considered.
#[derive(Clone, Debug, Serialize)]
pub struct HealCandidate {
    pub element: Masked,
    pub confidence: f32,
    /// Why it could not be taken at any confidence.
    pub objection: Option<String>,
}

pub fn percent(confidence: f32) -> String {
    // Nothing here is certain.
    format!("{}%", (confidence * 100.0).floor().min(99.0))
}

impl Repair {
    pub fn grounds(&self) -> String {
        format!("by {}, confidence {}", self.strategy, percent(self.confidence))
    }
}

impl fmt::Display for Heal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, old, new, strategy, .. } = self;
        let of = self.signing_in.as_ref().map(|person| format!(" of {person}'s sign-in")).unwrap_or_default();
        write!(f, "step {step}{of}: {old} → {new} (by {strategy}, confidence {})", percent(self.confidence))
    }
}

impl fmt::Display for HealCandidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.element, self.objection.clone().unwrap_or_else(|| percent(self.confidence)))
    }
}
