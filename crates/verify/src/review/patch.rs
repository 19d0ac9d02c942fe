//! A change to a Playwright project's source: a spec, or a page object.

use std::path::{Component, Path};

use chrono::Utc;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Masked, Masker, Result, unified_diff, write_file};
use trodden_flow::digest;
use trodden_playwright::prove::Patch;
use trodden_visual::Variant;

use crate::review::item::{ItemView, ReviewItem, Subject};
use crate::review::{Review, folder};

const TEXT_FILE: &str = "patched.txt";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourcePatch {
    /// The titles of the tests that it is for.
    pub tests: Vec<Masked>,
}

impl Review<'_> {
    /// Takes the place of any earlier patch that waits for the same file.
    pub fn submit_patch(&self, Patch { file, old, new, tests }: Patch) -> Result<ReviewItem> {
        let flow = self.project.name_of(&file);
        let item = ReviewItem {
            format: folder::FORMAT,
            id: digest(format!("{flow}\npatch"))[..folder::ID_LENGTH].to_owned(),
            name: Masker::default().mask(&flow),
            flow,
            steps: digest(old),
            person: None,
            variant: Variant { device: "any".into(), platform: "any".into() },
            created: Utc::now(),
            subject: Subject::Patch(SourcePatch { tests }),
        };
        folder::write(&self.folder, &item, &[(TEXT_FILE, new.into())]).map(|()| item)
    }

    /// The file's text as it is, and as it would be.
    pub(super) fn patched(&self, item: &ReviewItem) -> Result<(String, String), String> {
        let is_plain =
            |part: Component<'_>| matches!(part, Component::Normal(it) if !it.to_string_lossy().starts_with('.'));
        let path = Path::new(&item.flow);
        if !trodden_project::is_code(path) || (self.is_foreign && !path.components().all(is_plain)) {
            return Err(format!("{} is no source file of this project", item.flow));
        }
        let old = std::fs::read_to_string(self.project.root.join(path)).ok().filter(|it| digest(it) == item.steps);
        let old = old.ok_or_else(|| format!("{} has changed since this was proposed", item.flow))?;
        let new = String::from_utf8(folder::read_file(&self.folder.join(&item.id), TEXT_FILE)?);
        new.map(|new| (old, new)).map_err(|_| "its patch is damaged".into())
    }

    pub(super) fn view_patch(&self, item: &ReviewItem, patch: &SourcePatch) -> ItemView {
        let diff = self.patched(item).ok().map(|(old, new)| unified_diff(&old, &new, &item.flow, &item.flow));
        let caution = self.is_foreign.then(|| "it is code from another machine, which your tests would run".to_owned());
        ItemView {
            title: "assertions that notice a lost write".into(),
            details: patch.tests.iter().map(|title| format!("for \"{title}\"")).collect(),
            cautions: Vec::from_iter(caution),
            patch: diff.map(|it| it.replace('\r', "").replace(|c: char| c.is_control() && !"\n\t".contains(c), " ")),
            ..ItemView::default()
        }
    }

    pub(super) fn accept_patch(&self, item: &ReviewItem) -> Result<String> {
        let (_, new) = self.patched(item).map_err(Error::Request)?;
        write_file(&self.project.root.join(&item.flow), new).map(|()| format!("patched {}", item.flow))
    }
}
