//! Deciding so that it can be undone.

use std::path::PathBuf;

use trodden_common::{Result, boxed};
use trodden_flow::fs;
use trodden_project::lock::{self, LocatorLock};
use trodden_project::undo::{Snapshot, Undoable};

use crate::review::item::{ReviewItem, Subject};
use crate::review::{Review, folder};

impl Review<'_> {
    /// Accepts or rejects for a person, and keeps what that replaces.
    #[boxed(?Send)]
    pub async fn decide(&self, item: &ReviewItem, accepts: bool) -> Result<String> {
        let own = self.files_of(item);
        // Accepting an edit rewrites the items beside it, and may offer more.
        let others = || folder::item_files(&self.folder).filter(|_| accepts && item.subject.edits_flow());
        let snapshot = || Snapshot::of(own.iter().cloned().chain(others()));
        let (before, title) = (snapshot()?, self.examine(item.clone()).view.title);
        let done = if accepts { self.accept(item).await? } else { self.reject(item)? };
        let what = format!("{} for {}: {title}", if accepts { "accepted" } else { "rejected" }, item.name);
        let flows = own.iter().filter(|path| fs::is_flow(path)).cloned().chain([self.project.path_of(&item.flow)]);
        Undoable::keep(self.project, what, &before, &snapshot()?, &Vec::from_iter(flows)).map(|()| done)
    }

    /// Its own folder, and all that deciding on it may write.
    fn files_of(&self, item: &ReviewItem) -> Vec<PathBuf> {
        let path = self.project.path_of(&item.flow);
        let mut files = vec![self.folder.join(&item.id)];
        let flows = match &item.subject {
            Subject::Patch(_) if self.source_of(item).is_err() => Vec::new(),
            Subject::Patch(_) => {
                files.extend([path, LocatorLock::path_for(self.project, &item.flow)]);
                Vec::new()
            }
            Subject::Flow(_) => {
                let candidate = self.candidate(item).into_iter();
                candidate
                    .flat_map(|it| it.through.into_iter().chain([it.file]))
                    .map(|it| it.path().to_owned())
                    .collect()
            }
            subject => {
                let plan = self.plan_of(item).ok();
                let is_screenshot = matches!(subject, Subject::Screenshot(_));
                files.extend(plan.as_ref().filter(|_| is_screenshot).map(|_| fs::baselines_of(&path)));
                let steps = plan.iter().flat_map(|plan| plan.with_sign_ins()).flat_map(|plan| &plan.steps);
                steps.map(|planned| planned.file.path().to_owned()).collect()
            }
        };
        files.extend(flows.into_iter().flat_map(|flow| [lock::path_for(&flow), flow]));
        files
    }
}
