//! `push` and `pull`.

mod comparison;
mod decisions;
pub mod kinds;
mod pull;
mod push;
mod settings;

use std::path::PathBuf;

use serde::Serialize;

pub use self::pull::{fetch_suite, pull};
pub use self::push::push;

/// Which files, and what to do where both sides have changed one.
#[derive(Default)]
pub struct Scope {
    /// Files and folders. A flow brings its lock and baselines. None means all.
    pub paths: Vec<PathBuf>,
    pub overrule: Overrule,
}

/// Which conflicts are settled for the side that sends.
#[derive(Default, PartialEq)]
pub enum Overrule {
    #[default]
    None,
    All,
    /// Those that an earlier report has shown, by its fingerprints, unless a side has changed again since.
    Shown(String),
}

#[derive(Default, Serialize)]
pub struct SyncReport {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub deleted: Vec<String>,
    pub conflicts: Vec<Conflict>,
    /// Each with the reason.
    pub left_out: Vec<(String, String)>,
    /// How many files have changed on the side that receives.
    pub other_way: usize,
    /// From this machine's settings to the team's, where a pull has left them different.
    pub settings_patch: String,
    #[serde(skip)]
    pub settings_fingerprints: String,
    /// What has come of the decisions in the team's Review, a line for each.
    pub decisions: Vec<String>,
}

#[derive(Serialize)]
pub struct Conflict {
    pub path: String,
    /// Where, by whom and when, in words.
    pub changed: String,
    /// From the team's text to this machine's. Empty for a picture.
    pub patch: String,
    /// Of all that settling it would replace, between spaces.
    #[serde(skip)]
    pub fingerprints: String,
}

impl Overrule {
    pub fn all_if(is_wanted: bool) -> Self {
        if is_wanted { Self::All } else { Self::None }
    }

    fn covers(&self, fingerprint: &str) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::Shown(fingerprints) => fingerprints.split(' ').any(|it| it == fingerprint),
        }
    }
}

impl SyncReport {
    /// Such as "2 added, 1 changed". Empty if nothing has moved.
    pub fn summary(&self) -> String {
        let counts = [("added", &self.added), ("changed", &self.changed), ("deleted", &self.deleted)];
        let present = counts.into_iter().filter(|(_, paths)| !paths.is_empty());
        Vec::from_iter(present.map(|(word, paths)| format!("{} {word}", paths.len()))).join(", ")
    }
}
