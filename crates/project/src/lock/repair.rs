//! A repair of a target, as a lock keeps it.

use serde::{Deserialize, Serialize};
use trodden_flow::Target;
use trodden_heal::{Fingerprint, Strategy, percent};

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

impl Repair {
    pub fn grounds(&self) -> String {
        format!("by {}, confidence {}", self.strategy, percent(self.confidence))
    }
}
