//! The lock of a Playwright spec or page object: what its locators have found, and repairs decided on.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_common::{Result, write_file};
use trodden_flow::Target;
use trodden_heal::Fingerprint;
use trodden_traffic::route::same_route;

use super::{DecidedRepair, StepEffect, lines, read_file};
use crate::project::Project;

/// Under the project's root, with a lock for each source file by that file's path.
pub const LOCATORS_FOLDER: &str = "trodden.locators";
const FORMAT: u32 = 1;
/// A test may make its addresses, its texts and its routes up, and the lock must not grow with each run.
const MOST_PAGES: usize = 4;
const MOST_TARGETS: usize = 40;
const MOST_WRITES: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct LocatorLock<L = LockedLocator, R = DecidedRepair> {
    format: u32,
    pub locators: Vec<L>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<R>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LockedLocator {
    /// The last call of those that make it, as it is written.
    pub code: String,
    /// With placeholders for what the test works out.
    pub target: Target,
    /// Absent if its browser's requests could not be seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<StepEffect>,
    pub fingerprint: Fingerprint,
}

impl LockedLocator {
    /// True if no further page's fingerprint would be kept beside these.
    pub fn are_enough(known: &[Self]) -> bool {
        known.len() >= MOST_PAGES
    }
}

impl LocatorLock {
    /// `source` is from the project's root.
    pub fn path_for(project: &Project, source: &str) -> PathBuf {
        project.root.join(LOCATORS_FOLDER).join(format!("{source}.json"))
    }

    pub fn read(project: &Project, source: &str) -> Result<Self> {
        Self::read_at(&Self::path_for(project, source))
    }

    fn read_at(path: &Path) -> Result<Self> {
        let blank = || Self { format: FORMAT, locators: Vec::new(), repairs: Vec::new() };
        Ok(read_file(path, FORMAT, "run the tests")?.unwrap_or_else(blank))
    }

    /// Those of all locks that can be read, each with the path of its source.
    pub(super) fn decisions(project: &Project) -> impl Iterator<Item = (String, DecidedRepair)> {
        let folder = project.root.join(LOCATORS_FOLDER);
        let files = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
        files.filter(|it| it.file_type().is_file()).flat_map(move |file| {
            let source = trodden_flow::fs::relative(&file.path().with_extension(""), &folder);
            Self::read_at(file.path()).into_iter().flat_map(|it| it.repairs).map(move |it| (source.clone(), it))
        })
    }

    pub fn known<'a>(&'a self, code: &'a str, target: &'a Target) -> impl Iterator<Item = &'a LockedLocator> {
        self.locators.iter().filter(move |it| it.code == code && it.target == *target)
    }

    /// True if the lock has learnt something from it.
    pub fn add(&mut self, new: LockedLocator) -> bool {
        let has_room = self.known(&new.code, &new.target).count() < MOST_PAGES
            && self.locators.iter().filter(|it| it.code == new.code).count() < MOST_TARGETS;
        let is_same = |it: &&mut LockedLocator| {
            it.code == new.code && it.target == new.target && same_route(&it.fingerprint.page, &new.fingerprint.page)
        };
        let Some(known) = self.locators.iter_mut().find(is_same) else {
            self.locators.extend(has_room.then_some(new));
            return has_room;
        };
        match (&mut known.effect, new.effect) {
            (known @ None, new @ Some(_)) => *known = new,
            // One button saves a new record in one test, and an edit in another.
            (Some(known), Some(new))
                if !new.writes.is_empty()
                    && known.writes.is_disjoint(&new.writes)
                    && known.writes.len() < MOST_WRITES =>
            {
                known.words.retain(|name, word| new.words.get(name) == Some(word));
                known.writes.extend(new.writes);
                known.fields.extend(new.fields);
            }
            _ => return false,
        }
        true
    }

    pub fn save(mut self, project: &Project, source: &str) -> Result<()> {
        self.locators.sort_by_cached_key(|it| (it.code.clone(), it.target.to_string(), it.fingerprint.page.clone()));
        let written = LocatorLock { format: FORMAT, locators: lines(&self.locators), repairs: lines(&self.repairs) };
        write_file(
            &Self::path_for(project, source),
            serde_json::to_string_pretty(&written).expect("a lock is plain data") + "\n",
        )
    }
}
