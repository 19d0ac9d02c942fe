//! A flow's versions, and how each change moves them from state to state. Nothing here reads or writes.

mod loss;
mod version;

use chrono::{SubsecRound, Utc};
use serde::Serialize;
use trodden_common::{Error, Result, unified_diff};
use trodden_flow::{FlowFile, Source};

pub use self::loss::{Loss, losses};
pub use self::version::{Reason, Verification, Version, VersionState};

#[derive(Clone, Debug, Serialize)]
pub struct VersionHistory {
    /// The flow's id, or else its path.
    pub id: String,
    /// From the project's root.
    pub path: String,
    /// Oldest first.
    pub versions: Vec<Version>,
    #[serde(skip)]
    as_stored: Vec<Version>,
}

/// A new text in a flow's file.
#[derive(Clone, Debug)]
pub struct VersionChange {
    /// From the project's root.
    pub path: String,
    pub version: Version,
    /// The version that was pending until then.
    pub superseded: Option<Version>,
}

impl VersionHistory {
    pub(crate) fn stored(id: String, path: String, versions: Vec<Version>) -> Self {
        Self { id, path, as_stored: versions.clone(), versions }
    }

    pub fn current(&self) -> Option<&Version> {
        self.last(VersionState::Current)
    }

    pub fn pending(&self) -> Option<&Version> {
        self.last(VersionState::Pending)
    }

    pub fn version(&self, number: u32) -> Result<&Version> {
        self.versions.iter().find(|version| version.number == number).ok_or_else(|| {
            Error::Request(format!("{} has no version {number}; its last is {}", self.path, self.versions.len()))
        })
    }

    /// `to` defaults to the current version. With neither, it is the pending change, or else the last one.
    pub fn diff(&self, from: Option<u32>, to: Option<u32>) -> Result<String> {
        let (from, to) = (from.map(|it| self.version(it)).transpose()?, to.map(|it| self.version(it)).transpose()?);
        let (from, to) = match (from, to, self.pending()) {
            (None, None, Some(pending)) => (self.current(), Some(pending)),
            _ => (from.or(self.last(VersionState::Past)), to.or(self.current())),
        };
        let (from, to) = from
            .zip(to)
            .ok_or_else(|| Error::Request(format!("{} has not changed since it was first seen", self.path)))?;
        let label = |version| format!("{}\t{version}", self.path);
        Ok(unified_diff(&from.text, &to.text, &label(from), &label(to)))
    }

    pub(crate) fn changed(&self) -> impl Iterator<Item = &Version> {
        let is_changed = |(index, version): &(usize, &Version)| self.as_stored.get(*index) != Some(version);
        self.versions.iter().enumerate().filter(is_changed).map(|(_, version)| version)
    }

    /// Takes in what the file holds now. Approving a draft is no edit, and nor is adopting the pending version.
    pub fn see(&mut self, text: &str, reason: Reason) -> Option<VersionChange> {
        let holds = |state| self.last(state).is_some_and(|version| is_same_or_approved(&version.text, text));
        if !holds(VersionState::Current) {
            if !holds(VersionState::Pending) {
                return Some(self.put_in_file(text, reason));
            }
            self.shift(VersionState::Current, VersionState::Past);
            self.shift(VersionState::Pending, VersionState::Current);
        }
        let current = self.versions.iter_mut().find(|version| version.state == VersionState::Current)?;
        (current.text, current.is_deleted) = (text.to_owned(), false);
        None
    }

    pub(super) fn put_in_file(&mut self, text: &str, reason: Reason) -> VersionChange {
        let reason = if self.versions.is_empty() && reason == Reason::ManualEdit { Reason::FirstSeen } else { reason };
        let superseded = self.shift(VersionState::Pending, VersionState::Superseded);
        self.shift(VersionState::Current, VersionState::Past);
        VersionChange { path: self.path.clone(), version: self.add(text, reason, VersionState::Current), superseded }
    }

    pub(super) fn add(&mut self, text: &str, reason: Reason, state: VersionState) -> Version {
        let was_in_file = |version: &&Version| matches!(version.state, VersionState::Current | VersionState::Past);
        let before = self.versions.iter().rev().filter(was_in_file).find_map(|version| parse(&version.text));
        // A screenshot that has gained a mask is still there, and a person has seen the change.
        let before = before.filter(|_| reason != Reason::Masked);
        let version = Version {
            number: self.versions.len() as u32 + 1,
            state,
            reason,
            created: Utc::now().trunc_subsecs(0),
            losses: before.and_then(|old| Some(losses(&old.flow, &parse(text)?.flow))).unwrap_or_default(),
            verification: None,
            by: None,
            is_deleted: false,
            text: text.to_owned(),
        };
        self.versions.push(version.clone());
        version
    }

    /// Gives the version that was in state `from`, if there was one.
    pub(super) fn shift(&mut self, from: VersionState, to: VersionState) -> Option<Version> {
        let version = self.versions.iter_mut().find(|version| version.state == from)?;
        (version.state, version.is_deleted) = (to, false);
        Some(version.clone())
    }

    pub fn set_verification(&mut self, number: u32, verification: Verification) {
        if let Some(version) = self.versions.iter_mut().find(|version| version.number == number) {
            version.verification = Some(verification);
        }
    }

    fn last(&self, state: VersionState) -> Option<&Version> {
        self.versions.iter().rfind(|version| version.state == state)
    }
}

impl VersionChange {
    /// What a person should be told of it.
    pub fn remarks(&self) -> Vec<String> {
        let lost = self.version.describe_losses().map(|losses| format!("{} {losses}", self.version));
        let set_aside = self.superseded.as_ref().map(|pending| {
            format!(
                "the file has changed, so pending {pending} was set aside; see it with `trodden diff {} {}`",
                self.path, pending.number
            )
        });
        lost.into_iter().chain(set_aside).collect()
    }
}

pub(super) fn is_same_or_approved(earlier: &str, now: &str) -> bool {
    earlier == now || parse(earlier).is_some_and(|file| file.approved_text() == now)
}

pub(super) fn parse(text: &str) -> Option<FlowFile> {
    FlowFile::parse(Source::new("", text)).ok()
}
