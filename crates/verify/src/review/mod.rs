//! What runs have proposed and a person has yet to decide on.
//!
//! Each item is a folder under `.trodden/review/` that holds all that is needed to show it and to apply it, so nothing
//! is run again, and the folder may come from another machine. Nothing in it is trusted: where to write is worked out
//! from the project's own flow.

mod folder;
mod item;
mod mask;
mod moving;
mod new_flow;
mod patch;
mod repair;
mod screenshot;
mod submit;
mod undo;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;
use trodden_common::{Error, Result, boxed};
use trodden_flow::Plan;
use trodden_project::Project;
use trodden_store::report::{Pictures, ReviewCard};

pub use self::item::{ItemView, ReviewItem, Subject};
pub use self::mask::NewMasks;
pub use self::new_flow::{FlowSubmission, NewFlow};
pub use self::patch::SourcePatch;
pub use self::repair::NewTarget;
pub use self::screenshot::NewBaseline;
pub use self::submit::Submission;
pub(crate) use self::submit::submit_run;

/// The items of one folder.
pub struct Review<'a> {
    project: &'a Project,
    folder: PathBuf,
    is_foreign: bool,
    /// Of the project's flows, by their ids. They are read only once an item's flow is missing.
    paths: OnceLock<HashMap<String, String>>,
}

/// An item as it stands to the project now.
#[derive(Clone, Debug, Serialize)]
pub struct ReviewEntry {
    #[serde(flatten)]
    pub item: ReviewItem,
    #[serde(flatten)]
    pub view: ItemView,
    /// Why it can no longer be accepted.
    pub stale: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// By flow, and in the order of its steps.
    pub items: Vec<ReviewEntry>,
    /// Why each folder that should hold an item was passed over.
    pub unreadable: Vec<String>,
}

impl<'a> Review<'a> {
    /// The project's own items, or else those in `from`: a copy of a `.trodden` or a `review` folder.
    pub fn open(project: &'a Project, from: Option<&Path>) -> Result<Self> {
        let of = |folder, is_foreign| Self { project, folder, is_foreign, paths: OnceLock::new() };
        let Some(from) = from else { return Ok(of(project.review_folder(), false)) };
        if !from.is_dir() {
            return Err(Error::Request(format!("there is no folder {}", from.display())));
        }
        let inner = [".trodden/review", "review"].into_iter().map(|inner| from.join(inner)).find(|it| it.is_dir());
        Ok(of(inner.unwrap_or_else(|| from.to_owned()), true))
    }

    /// The items of the flows at or below `paths`, or else all.
    pub fn list(&self, paths: &[PathBuf]) -> Result<Listing> {
        let (mut items, unreadable) = self.read_all();
        let is_at = |item: &ReviewItem, path: &PathBuf| Path::new(&item.flow).starts_with(self.project.name_of(path));
        if let Some(path) = paths.iter().find(|path| !path.exists() && !items.iter().any(|item| is_at(item, path))) {
            return Err(Error::Request(format!("there is no file or folder {}", path.display())));
        }
        items.retain(|item| paths.is_empty() || paths.iter().any(|path| is_at(item, path)));
        items.sort_by_key(|item| (item.flow.clone(), item.subject.step(), item.id.clone()));
        Ok(Listing { items: items.into_iter().map(|item| self.examine(item)).collect(), unreadable })
    }

    /// Applies an item, as it was when it was listed, and says what was done.
    #[boxed(?Send)]
    pub async fn accept(&self, listed: &ReviewItem) -> Result<String> {
        let refuse = |why: String| Error::Request(format!("{} cannot be accepted: {why}", listed.id));
        let item = self.reread(listed).map_err(refuse)?;
        let explain = |error| if let Error::Request(why) = error { refuse(why) } else { error };
        let whole = match &item.subject {
            Subject::Flow(new) => Some(self.accept_flow(&item, new).await),
            Subject::Patch(patch) => Some(self.accept_patch(&item, patch)),
            _ => None,
        };
        if let Some(done) = whole.transpose().map_err(explain)? {
            return crate::review::folder::remove(&self.folder, &item.id).map(|()| done);
        }
        let plan = self.current_plan(&item).map_err(refuse)?;
        // An edit that is made here must not turn the items beside it stale.
        let mut others = if item.subject.edits_flow() { self.read_all().0 } else { Vec::new() };
        others.retain(|other| {
            other.id != item.id
                && !matches!(other.subject, Subject::Flow(_) | Subject::Patch(_))
                && self.plan_of(other).is_ok_and(|plan| plan.hash == other.steps)
        });

        let mut offers =
            if let Subject::Repair(it) = &item.subject { it.offers(self.project, &item, &plan) } else { Vec::new() };
        offers.retain(|offer| crate::review::folder::read(&self.folder, &offer.id).is_err());

        let mut done = item.accept(self.project, &plan, &self.folder.join(&item.id)).await.map_err(explain)?;
        for other in others {
            if let Some(plan) = self.plan_of(&other).ok().filter(|plan| plan.hash != other.steps) {
                crate::review::folder::rewrite(&self.folder, &ReviewItem { steps: plan.hash, ..other })?;
            }
        }
        for offer in &offers {
            let steps = self.plan_of(offer).map(|plan| plan.hash).unwrap_or_default();
            crate::review::folder::write(&self.folder, &ReviewItem { steps, ..offer.clone() }, &[])?;
            done += &format!("; the same is offered for {} as {}", offer.flow, offer.id);
        }
        crate::review::folder::remove(&self.folder, &item.id).map(|()| done)
    }

    /// Drops an item, and says what follows from that.
    pub fn reject(&self, listed: &ReviewItem) -> Result<String> {
        let item =
            self.reread(listed).map_err(|why| Error::Request(format!("{} cannot be rejected: {why}", listed.id)))?;
        let done = match &item.subject {
            Subject::Patch(patch) => self.reject_patch(&item, patch)?,
            _ => item.reject(self.plan_of(&item).ok().as_ref())?,
        };
        crate::review::folder::remove(&self.folder, &item.id).map(|()| done)
    }

    /// Writes a page that shows the items with their pictures, and gives its path.
    pub fn write_page(&self, items: &[ReviewEntry]) -> Result<PathBuf> {
        let path = self.project.create_state_folder()?.join("review.html");
        let cards = Vec::from_iter(items.iter().map(ReviewEntry::card));
        trodden_common::write_file(&path, trodden_store::report::review_page(&cards)).map(|()| path)
    }

    /// Cheaper than listing them.
    pub fn count(&self) -> usize {
        crate::review::folder::ids(&self.folder).count()
    }

    /// In the order of a listing, and not yet held against the project.
    pub fn items(&self) -> Vec<ReviewItem> {
        let mut items = self.read_all().0;
        items.sort_by_key(|item| (item.flow.clone(), item.subject.step(), item.id.clone()));
        items
    }

    /// The item of that id, if it is still pending.
    pub fn find(&self, id: &str) -> Option<ReviewEntry> {
        Some(id)
            .filter(|id| crate::review::folder::is_id(id))
            .and_then(|id| crate::review::folder::read(&self.folder, id).ok())
            .map(|item| self.examine(self.located(item)))
    }

    fn read_all(&self) -> (Vec<ReviewItem>, Vec<String>) {
        let (items, unreadable) = crate::review::folder::read_all(&self.folder);
        (items.into_iter().map(|item| self.located(item)).collect(), unreadable)
    }

    fn examine(&self, item: ReviewItem) -> ReviewEntry {
        if let Subject::Flow(new) = &item.subject {
            return ReviewEntry { view: self.view_flow(&item, new), stale: self.candidate(&item).err(), item };
        } else if let Subject::Patch(patch) = &item.subject {
            return ReviewEntry { view: self.view_patch(&item, patch), stale: self.patched(&item, patch).err(), item };
        }
        let plan = self.current_plan(&item);
        let view = item.view(plan.as_ref().ok(), &self.folder.join(&item.id));
        ReviewEntry { item, view, stale: plan.err() }
    }

    /// Ids stay the same from run to run, and nobody must accept a picture that they have not seen.
    fn reread(&self, listed: &ReviewItem) -> Result<ReviewItem, String> {
        let item =
            crate::review::folder::read(&self.folder, &listed.id).map_err(|_| "it no longer waits for review")?;
        if item.created == listed.created { Ok(self.located(item)) } else { Err("a later run has replaced it".into()) }
    }

    /// The item's flow, if neither that nor anything else that the item rests on has changed.
    fn current_plan(&self, item: &ReviewItem) -> Result<Plan, String> {
        let plan = self.plan_of(item)?;
        if plan.hash != item.steps {
            return Err(format!("{} has changed since that run; run it again", item.flow));
        }
        item.check(self.project, &plan).map(|()| plan)
    }

    fn plan_of(&self, item: &ReviewItem) -> Result<Plan, String> {
        let path = self.project.root.join(&item.flow);
        let root = Path::new(".").join(&self.project.root).canonicalize().map_err(|error| error.to_string())?;
        // A run here may well have been given a flow from elsewhere.
        if self.is_foreign && !path.canonicalize().is_ok_and(|real| real.starts_with(root)) {
            return Err(format!("this project has no flow {}", item.flow));
        }
        let mut planner = self.project.planner();
        let plan = planner.read(&path).and_then(|file| planner.plan_for(file, item.person.as_deref()));
        plan.map_err(|_| format!("{} is gone, or has mistakes in it", item.flow))
    }
}

impl ReviewEntry {
    fn card(&self) -> ReviewCard<'_> {
        let Self { item, view, stale } = self;
        let paths = [&view.expected, &view.actual, &view.difference].map(Option::as_ref);
        ReviewCard {
            id: &item.id,
            name: &item.name,
            flow: &item.flow,
            title: &view.title,
            stale: stale.as_deref(),
            details: &view.details,
            cautions: &view.cautions,
            patch: view.patch.as_deref(),
            pictures: Pictures::new(paths, matches!(item.subject, Subject::Screenshot(_))),
        }
    }
}
