//! A copy of each project's files on this machine, for Studio's pages to read. It is brought up to date when a page is asked
//! for, and thrown away at each start.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::try_join_all;
use parking_lot::Mutex;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use trodden_common::Error;
use trodden_flow::yaml::LARGEST_FILE;
use trodden_project::{CONFIG_FILE, Project};
use trodden_store::versions::{self, ReceivedVersion};
use trodden_studio::SharedProject;
use trodden_team::files::kinds::Kind;
use trodden_team::wire::{Proposal, Revision};

use super::review;
use crate::App;
use crate::database::tables::project;
use crate::database::tables::revision::{Column, Entity};
use crate::problem::{Problem, Result};

const BATCH: u64 = 256;

pub struct Mirrors {
    folder: PathBuf,
    all: Mutex<HashMap<i64, Arc<tokio::sync::Mutex<Mirror>>>>,
    _lock: File,
}

#[derive(Clone)]
pub struct Mirror {
    pub root: PathBuf,
    pub pages: SharedProject,
    settings: String,
    last_revision: i64,
    /// The rows of the items that are in its folder for review.
    undecided: HashSet<i64>,
}

impl Mirrors {
    pub fn open(data: &Path) -> Result<Self, Error> {
        let (folder, lock) = (data.join("mirrors"), data.join("in-use"));
        let lock = File::create(&lock).map_err(Error::writing(&lock))?;
        lock.try_lock().map_err(|_| Error::Request(format!("another server is using {}", data.display())))?;
        _ = std::fs::remove_dir_all(&folder);
        let folder =
            std::fs::create_dir(&folder).and_then(|()| folder.canonicalize()).map_err(Error::writing(&folder))?;
        Ok(Self { folder, all: Mutex::default(), _lock: lock })
    }

    pub async fn remove(&self, project: i64) {
        let Some(mirror) = self.all.lock().remove(&project) else { return };
        _ = tokio::fs::remove_dir_all(&mirror.lock().await.root).await;
    }
}

impl App {
    pub async fn mirror(self: &Arc<Self>, project: &project::Model) -> Result<Mirror> {
        let empty = || {
            let root = self.mirrors.folder.join(project.id.to_string());
            let pages = SharedProject::new(root.clone(), self.store(project.id));
            Arc::new(
                Mirror { root, pages, settings: String::new(), last_revision: 0, undecided: HashSet::new() }.into(),
            )
        };
        let mirror = Arc::clone(self.mirrors.all.lock().entry(project.id).or_insert_with(empty));
        let (app, project, runtime) = (Arc::clone(self), project.clone(), tokio::runtime::Handle::current());
        let catch_up = async move || {
            let mut mirror = mirror.lock().await;
            if mirror.settings != project.settings {
                trodden_common::write_file(&mirror.root.join(CONFIG_FILE), &project.settings)?;
                mirror.settings = project.settings;
            }
            while let Some(last) = app.apply_revisions(project.id, &mirror).await? {
                mirror.last_revision = last;
            }
            app.lay_out_review(project.id, &mut mirror).await?;
            Ok(mirror.clone())
        };
        tokio::task::spawn_blocking(move || runtime.block_on(catch_up())).await.map_err(Problem::ours)?
    }

    /// The pages read only the results that are new, and would go on showing those that have been deleted.
    pub async fn forget_trends(&self, project: i64) {
        let Some(mirror) = self.mirrors.all.lock().get(&project).cloned() else { return };
        let mut mirror = mirror.lock().await;
        mirror.pages = SharedProject::new(mirror.root.clone(), self.store(project));
    }

    /// Pictures are served from the blobs, so empty files stand for them.
    async fn lay_out_review(&self, project: i64, mirror: &mut Mirror) -> Result<()> {
        let folder = Project::new(mirror.root.clone(), Default::default()).review_folder();
        let undecided = HashSet::from_iter(self.undecided(project).await?);
        for gone in mirror.undecided.extract_if(|row| !undecided.contains(row)) {
            _ = std::fs::remove_dir_all(folder.join(review::id_of(gone)));
        }
        for row in &undecided - &mirror.undecided {
            let Ok(found) = self.proposal(project, &review::id_of(row)).await else { continue };
            let Proposal { item, files, .. } = found.read()?;
            let own = folder.join(&item.id);
            std::fs::create_dir_all(&own).map_err(Problem::ours)?;
            for (name, digest) in files {
                let is_read = ["before.json", "after.json"].contains(&&*name);
                let bytes = if is_read { self.blob(project, &digest).await? } else { Default::default() };
                std::fs::write(own.join(name), bytes).map_err(Problem::ours)?;
            }
            std::fs::write(own.join("item.json"), serde_json::json!(item).to_string()).map_err(Problem::ours)?;
            mirror.undecided.insert(row);
        }
        Ok(())
    }

    /// Gives the last one's id, if there were any.
    async fn apply_revisions(&self, project: i64, mirror: &Mirror) -> Result<Option<i64>> {
        let query = Entity::find().filter(Column::ProjectId.eq(project)).filter(Column::Id.gt(mirror.last_revision));
        let mut rows = query.order_by_asc(Column::Id).limit(BATCH).all(&self.database).await?;
        let (last, kind) = (rows.last().map(|row| row.id), |path: &str| Kind::of(path, ""));
        rows.retain(|row| {
            kind(&row.path) == Some(Kind::Flow) || (row.is_latest && kind(&row.path) != Some(Kind::Baseline))
        });
        let mut arrivals = BTreeMap::<String, Vec<ReceivedVersion>>::new();
        for some in rows.chunks(8) {
            let contents = some.iter().map(async |row| match &row.digest {
                Some(digest) => self.blob(project, digest).await.map(Some),
                None => Ok(None),
            });
            for (row, bytes) in some.iter().zip(try_join_all(contents).await?) {
                let file = mirror.root.join(&row.path);
                // Only the last text of a push has been checked. One file's name may be another's folder, and is then left out.
                match &bytes {
                    _ if !row.is_latest => {}
                    Some(bytes) => _ = file.parent().map(std::fs::create_dir_all).map(|_| std::fs::write(&file, bytes)),
                    None => _ = std::fs::remove_file(&file),
                }
                if let Some(bytes) =
                    bytes.filter(|it| kind(&row.path) == Some(Kind::Flow) && it.len() as u64 <= LARGEST_FILE)
                {
                    arrivals
                        .entry(row.path.clone())
                        .or_default()
                        .push(Revision::from(row.clone()).arriving_with(&bytes));
                }
            }
        }
        if !arrivals.is_empty() {
            versions::receive(&Project::new(mirror.root.clone(), Default::default()), &Vec::from_iter(arrivals))
                .await?;
        }
        Ok(last)
    }
}
