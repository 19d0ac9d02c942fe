//! One thing that went otherwise than in a run that passed.

use serde::{Deserialize, Serialize};
use trodden_common::Masked;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub kind: DifferenceKind,
    /// From 1, in the attempt's list. It may be several before the one that failed.
    pub step: usize,
    /// A whole sentence, such as "POST /api/notes was answered with 500, not 201".
    pub text: Masked,
    /// The same for every flow that has met this difference.
    pub cause: Masked,
    /// Its position among the trace's requests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<usize>,
    /// Other data in the app would explain it.
    #[serde(default)]
    pub is_slight: bool,
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "at step {}, {}", self.step, self.text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    Request,
    Console,
    Address,
    Element,
    Text,
}
