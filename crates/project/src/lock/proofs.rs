//! What the proof has shown of a flow. A lock has that for each browser, since one's says nothing of another.

use std::fmt;

use serde::{Deserialize, Serialize};
use trodden_common::Masked;
use trodden_flow::BrowserName;
use trodden_proof::Strength;

use super::{FORMAT, Lock};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LockedProof {
    /// Absent if the proof was left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<Strength>,
    /// The flow was seen to write nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_reads: bool,
    /// The sabotages that a weak flow did not notice.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missed: Vec<Masked>,
}

/// What has to be said beside a strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StrengthNote {
    ReadsOnly,
    /// It was measured by older rules.
    Due,
    /// The flow is meant for that browser, and the strength is from the other.
    NotProvenInChromium,
    NotProvenInFirefox,
}

impl LockedProof {
    pub(super) fn is_absent(&self) -> bool {
        self.strength.is_none()
    }

    /// Takes in that of a further case. The two are as strong as the weaker.
    pub fn join(&mut self, other: &Self) {
        if self.is_absent() {
            return self.clone_from(other);
        } else if other.is_absent() {
            return;
        }
        (self.strength, self.only_reads) = (self.strength.min(other.strength), self.only_reads && other.only_reads);
        let unknown = Vec::from_iter(other.missed.iter().filter(|it| !self.missed.contains(it)).cloned());
        self.missed.extend(unknown);
    }
}

impl Lock {
    pub fn proof(&self, browser: BrowserName) -> &LockedProof {
        match browser {
            BrowserName::Chromium => &self.chromium,
            BrowserName::Firefox => &self.firefox,
        }
    }

    pub fn proof_mut(&mut self, browser: BrowserName) -> &mut LockedProof {
        match browser {
            BrowserName::Chromium => &mut self.chromium,
            BrowserName::Firefox => &mut self.firefox,
        }
    }

    /// Those of all its browsers as one.
    pub fn joined_proof(&self) -> LockedProof {
        self.join(&BrowserName::ALL)
    }

    fn join(&self, browsers: &[BrowserName]) -> LockedProof {
        let mut joined = LockedProof::default();
        browsers.iter().for_each(|browser| joined.join(self.proof(*browser)));
        joined
    }

    /// The weakest among those browsers, or else that of another, and never more than is known today.
    pub(super) fn strength_in(&self, browsers: &[BrowserName]) -> Option<(Strength, Option<StrengthNote>)> {
        let proof = Some(self.join(browsers)).filter(|it| !it.is_absent()).unwrap_or_else(|| self.joined_proof());
        let strength = proof.strength?;
        Some(match browsers.iter().find(|browser| self.proof(**browser).is_absent()) {
            _ if self.format < FORMAT && strength != Strength::StatusOnly => {
                (strength.min(Strength::Unproven), Some(StrengthNote::Due))
            }
            Some(BrowserName::Chromium) => (strength, Some(StrengthNote::NotProvenInChromium)),
            Some(BrowserName::Firefox) => (strength, Some(StrengthNote::NotProvenInFirefox)),
            None => (strength, proof.only_reads.then_some(StrengthNote::ReadsOnly)),
        })
    }

    /// Leaving the proof out, in one browser or in all, does not undo an earlier one of the same steps.
    pub(super) fn keep_proofs_of(&mut self, old: &Self) {
        if old.hash != self.hash {
            return;
        } else if self.joined_proof().is_absent() {
            self.format = old.format;
        }
        for browser in BrowserName::ALL {
            // One that was measured by older rules cannot stand beside one of today's.
            if self.proof(browser).is_absent() && self.format == old.format {
                self.proof_mut(browser).clone_from(old.proof(browser));
            }
        }
    }
}

impl fmt::Display for StrengthNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ReadsOnly => "reads only",
            Self::Due => "due for verifying again",
            Self::NotProvenInChromium => "not proven in chromium",
            Self::NotProvenInFirefox => "not proven in firefox",
        })
    }
}
