//! A change to a Playwright project's source: a spec, or a page object.

use std::path::{Component, Path};

use chrono::Utc;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Masked, Masker, Result, unified_diff, write_file};
use trodden_flow::digest;
use trodden_playwright::LocatorRepair;
use trodden_playwright::prove::Patch;
use trodden_project::lock::{DecidedRepair, LOCATORS_FOLDER, LocatorLock, RepairDecision};
use trodden_visual::Variant;

use crate::review::item::{ItemView, ReviewItem, Subject};
use crate::review::{Review, folder};

const TEXT_FILE: &str = "patched.txt";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourcePatch {
    /// The titles of the tests that it is for.
    pub tests: Vec<Masked>,
    /// Absent if it adds assertions, and then the item holds the file's whole text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub locator: Option<Box<LocatorRepair>>,
}

/// `key` tells it from the file's other items.
fn item_for(flow: String, key: &str, steps: String, patch: SourcePatch) -> ReviewItem {
    ReviewItem {
        format: folder::FORMAT,
        id: digest(format!("{flow}\n{key}"))[..folder::ID_LENGTH].to_owned(),
        name: Masker::default().mask(&flow),
        flow,
        flow_id: None,
        steps,
        person: None,
        variant: Variant { device: "any".into(), platform: "any".into() },
        created: Utc::now(),
        subject: Subject::Patch(patch),
    }
}

impl Review<'_> {
    /// Takes the place of any earlier assertions that wait for the same file.
    pub fn submit_patch(&self, Patch { file, old, new, tests }: Patch) -> Result<()> {
        let item = item_for(self.project.name_of(&file), "patch", digest(old), SourcePatch { tests, locator: None });
        folder::write(&self.folder, &item, &[(TEXT_FILE, new.into())])
    }

    pub(crate) fn submit_locator(&self, mut locator: LocatorRepair) -> Result<()> {
        let (file, key) = (locator.file.clone(), format!("{} {}", locator.line, locator.repair.old));
        let patch = SourcePatch { tests: std::mem::take(&mut locator.tests), locator: Some(locator.into()) };
        folder::write(&self.folder, &item_for(file, &key, String::new(), patch), &[])
    }

    /// The file's text as it is.
    pub(super) fn source_of(&self, item: &ReviewItem) -> Result<String, String> {
        let is_plain =
            |part: Component<'_>| matches!(part, Component::Normal(it) if !it.to_string_lossy().starts_with('.'));
        let path = Path::new(&item.flow);
        if !trodden_project::is_code(path) || (self.is_foreign && !path.components().all(is_plain)) {
            return Err(format!("{} is no source file of this project", item.flow));
        }
        std::fs::read_to_string(self.project.root.join(path)).map_err(|_| format!("{} is gone", item.flow))
    }

    /// The file's text as it is, and as it would be.
    pub(super) fn patched(&self, item: &ReviewItem, patch: &SourcePatch) -> Result<(String, String), String> {
        let (old, changed) = (self.source_of(item)?, format!("{} has changed since this was proposed", item.flow));
        let new = match &patch.locator {
            Some(locator) => locator.applied_to(&old).ok_or(changed)?,
            None if digest(&old) != item.steps => return Err(changed),
            None => String::from_utf8(folder::read_file(&self.folder.join(&item.id), TEXT_FILE)?)
                .map_err(|_| "its patch is damaged")?,
        };
        Ok((old, new))
    }

    pub(super) fn view_patch(&self, item: &ReviewItem, patch: &SourcePatch) -> ItemView {
        let diff = self.patched(item, patch).ok().map(|(old, new)| unified_diff(&old, &new, &item.flow, &item.flow));
        let caution = self.is_foreign.then(|| "it is code from another machine, which your tests would run".to_owned());
        let locator = patch.locator.as_ref();
        let title = locator.map(|it| format!("line {}: {} → {}", it.line, it.repair.old, it.repair.new));
        let grounds = locator.map(|it| format!("healed {}; the rest of each test passed", it.repair.grounds()));
        ItemView {
            title: title.unwrap_or_else(|| "assertions that notice a lost write".into()),
            details: grounds.into_iter().chain(patch.tests.iter().map(|title| format!("for \"{title}\""))).collect(),
            cautions: Vec::from_iter(caution),
            patch: diff.map(|it| it.replace('\r', "").replace(|c: char| c.is_control() && !"\n\t".contains(c), " ")),
            ..ItemView::default()
        }
    }

    pub(super) fn accept_patch(&self, item: &ReviewItem, patch: &SourcePatch) -> Result<String> {
        let (_, new) = self.patched(item, patch).map_err(Error::Request)?;
        self.note_decision(item, patch, RepairDecision::Accepted)?;
        write_file(&self.project.root.join(&item.flow), new).map(|()| format!("patched {}", item.flow))
    }

    pub(super) fn reject_patch(&self, item: &ReviewItem, patch: &SourcePatch) -> Result<String> {
        if patch.locator.is_none() || self.source_of(item).is_err() {
            return Ok("the file is unchanged".to_owned());
        }
        self.note_decision(item, patch, RepairDecision::Rejected)?;
        Ok(format!("it will not be used again; commit {LOCATORS_FOLDER}, so that CI knows too"))
    }

    fn note_decision(&self, item: &ReviewItem, patch: &SourcePatch, decision: RepairDecision) -> Result<()> {
        let Some(locator) = &patch.locator else { return Ok(()) };
        let mut lock = LocatorLock::read(self.project, &item.flow)?;
        DecidedRepair::note(&mut lock.repairs, locator.repair.clone(), decision);
        lock.save(self.project, &item.flow)
    }
}
