//! One version of a flow. These types are stored, and are the output of `--json`.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use trodden_proof::Strength;

use crate::history::loss::Loss;
use crate::result::Verdict;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// From 1, for each flow.
    pub number: u32,
    pub state: VersionState,
    pub reason: Reason,
    /// When Trodden made it or first saw it.
    pub created: DateTime<Utc>,
    /// Against the version that was in the file at that time.
    pub losses: Vec<Loss>,
    /// The last that passed or failed.
    pub verification: Option<Verification>,
    /// Who pushed it, if it came from a team's server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// It is the current one, and its file has been seen to be gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_deleted: bool,
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VersionState {
    /// In the file.
    Current,
    /// In the file once.
    Past,
    /// A tool's edit of the current version, waiting to be verified. A flow has at most one.
    Pending,
    /// Pending, until the file changed or another version was proposed.
    Superseded,
    Discarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    FirstSeen,
    /// Any change that Trodden did not make, a pull or a checkout included.
    ManualEdit,
    Imported,
    Recorded,
    Drafted,
    /// Saved over MCP.
    Agent,
    Strengthened,
    /// A proposed mask was accepted.
    Masked,
    Heal,
    Generated,
    AiFix,
    AiEdit,
    AiEnhance,
    Restored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verification {
    pub run: i64,
    pub verdict: Verdict,
    pub strength: Option<Strength>,
}

impl Version {
    pub fn has_passed(&self) -> bool {
        self.verification.is_some_and(|verification| verification.verdict == Verdict::Passed)
    }

    /// Such as "loses the person admin; the file a.csv". Absent if it loses nothing.
    pub fn describe_losses(&self) -> Option<String> {
        let losses: Vec<_> = self.losses.iter().map(ToString::to_string).collect();
        (!losses.is_empty()).then(|| format!("loses {}", losses.join("; ")))
    }
}

/// Such as "version 3 (heal)".
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "version {} ({})", self.number, self.reason)
    }
}

trodden_flow::display_as_written!(VersionState);

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&trodden_flow::yaml::inline(self).replace("ai_", "AI ").replace('_', " "))
    }
}

/// Such as "passed in run 4, strong".
impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in run {}", self.verdict, self.run)?;
        self.strength.map_or(Ok(()), |strength| write!(f, ", {strength}"))
    }
}
