//! What a result keeps of healing.

use std::fmt;

use serde::{Deserialize, Serialize};
use trodden_common::Masked;
use trodden_heal::{Strategy, percent};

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

impl fmt::Display for Heal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, old, new, strategy, .. } = self;
        let of = self.signing_in.as_ref().map(|person| format!(" of {person}'s sign-in")).unwrap_or_default();
        write!(f, "step {step}{of}: {old} → {new} (by {strategy}, confidence {})", percent(self.confidence))
    }
}
