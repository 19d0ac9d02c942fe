//! Results on their way to another machine, with their pictures and what they have left for review.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trodden_common::{Result, write_file};
use trodden_project::Project;
use trodden_store::{Attachment, FlowResult};

use crate::blob::{Blobs, add_file};
use crate::is_digest;
use crate::wire::is_plain;

#[derive(Default, Serialize, Deserialize)]
pub struct ResultBundle {
    /// Each with its position in the whole run. Their files are named by their digests, as in `DIGEST.png`.
    pub results: Vec<(usize, FlowResult)>,
    /// By their paths in the folder of review items, the digests of those items' files.
    pub review: BTreeMap<String, String>,
}

/// The digest in a picture's name, if the name is well formed.
pub fn digest_of_picture(name: &str) -> Option<&str> {
    name.strip_suffix(Attachment::of(name)?.ending).filter(|stem| is_digest(stem))
}

impl ResultBundle {
    pub fn pack(project: &Project, mut results: Vec<(usize, FlowResult)>) -> (Self, Blobs) {
        let mut blobs = Blobs::new();
        for picture in results.iter_mut().flat_map(|(_, result)| result.pictures_mut()) {
            *picture = picture.take().and_then(|path| {
                let ending = Attachment::of(&path).map_or(".jpg", |it| it.ending);
                Some(format!("{}{ending}", add_file(&mut blobs, project.root.join(path))?))
            });
        }
        (Self { results, review: BTreeMap::new() }, blobs)
    }

    pub fn with_review(project: &Project, results: Vec<(usize, FlowResult)>) -> (Self, Blobs) {
        let (mut bundle, mut blobs) = Self::pack(project, results);
        for id in bundle.results.iter().flat_map(|(_, result)| &result.to_review) {
            for file in std::fs::read_dir(project.review_folder().join(id)).into_iter().flatten().flatten() {
                let path = format!("{id}/{}", file.file_name().display());
                bundle.review.extend(add_file(&mut blobs, file.path()).map(|name| (path, name)));
            }
        }
        (bundle, blobs)
    }

    /// Puts its files among those of the run here. No path in it is taken as it is, and a picture that cannot be had is
    /// left out.
    pub async fn unpack(
        mut self,
        project: &Project,
        run: i64,
        mut fetch: impl AsyncFnMut(&str) -> Result<Vec<u8>>,
    ) -> Result<Vec<(usize, FlowResult)>> {
        let folder = project.create_state_folder().map(|_| project.run_folder(run))?;
        for picture in self.results.iter_mut().flat_map(|(_, result)| result.pictures_mut()) {
            let Some(name) = picture.take() else { continue };
            let (Some(wanted), path) = (digest_of_picture(&name), folder.join(&name)) else { continue };
            if !path.exists() {
                let Ok(bytes) = fetch(wanted).await else { continue };
                write_file(&path, bytes)?;
            }
            *picture = Some(project.name_of(&path));
        }
        // An item is there once its JSON is, so that comes last.
        let mut files =
            Vec::from_iter(self.review.iter().filter(|(path, _)| is_plain(path) && path.split('/').count() == 2));
        files.sort_by_key(|(path, _)| path.ends_with("/item.json"));
        for (path, wanted) in files {
            if let Ok(bytes) = fetch(wanted).await {
                write_file(&project.review_folder().join(path), bytes)?;
            }
        }
        for (_, result) in &mut self.results {
            result.to_review.retain(|id| is_plain(id) && self.review.contains_key(&format!("{id}/item.json")));
        }
        Ok(self.results)
    }
}
