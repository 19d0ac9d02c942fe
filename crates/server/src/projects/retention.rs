//! Deleting what is old, and what deleted projects have held. No revision of a file is ever old.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use trodden_common::count;

use super::runs::pictures_of;
use super::{audits, review};
use crate::database::tables::{audit, blob, project, proposal, revision, upload};
use crate::problem::Result;
use crate::{App, DAY, database, now};

const EVERY: Duration = Duration::from_secs(6 * 60 * 60);
/// Of a project's runs, these stay whatever their age.
const LEAST_KEPT: u64 = 100;
/// An item that no run proposes any more is mostly one of a branch that has gone.
const UNDECIDED_FOR: i64 = 14 * DAY;

impl App {
    /// Now, and then from time to time.
    pub async fn keep_sweeping(self: Arc<Self>) {
        loop {
            if let Err(problem) = self.sweep().await {
                eprintln!("error: deleting what is old: {}", problem.cause.unwrap_or(problem.message));
            }
            _ = tokio::time::timeout(EVERY, self.sweeper.notified()).await;
        }
    }

    async fn sweep(&self) -> Result<()> {
        self.sweep_deleted_projects().await?;
        let undecided = proposal::Entity::delete_many().filter(proposal::Column::Decision.is_null());
        undecided.filter(proposal::Column::Heard.lt(now() - UNDECIDED_FOR)).exec(&self.database).await?;
        let oldest = now() - i64::from(self.keep_days) * DAY;
        // What an earlier version has kept is as old as the upgrade, so that there is time to choose another limit.
        if self.keep_days == 0 || database::deletes_since(&self.database).await? > oldest {
            return Ok(());
        }
        proposal::Entity::delete_many().filter(proposal::Column::Heard.lt(oldest)).exec(&self.database).await?;
        for project in project::Entity::find().all(&self.database).await? {
            self.sweep_audits(project.id, oldest).await?;
            let (runs, blobs) =
                (self.sweep_runs(project.id, oldest).await?, self.sweep_blobs(project.id, oldest).await?);
            if runs + blobs > 0 {
                let (runs, blobs) = (count(runs, "run"), count(blobs, "file"));
                eprintln!("Deleted from {}, for their age: {runs} and {blobs} of runs", project.name);
            }
        }
        Ok(())
    }

    async fn sweep_audits(&self, project: i64, oldest: i64) -> Result<()> {
        use audit::Column::{Created, Id, ProjectId};
        let listed = audit::Entity::find().filter(ProjectId.eq(project)).order_by_desc(Id).limit(audits::LISTED);
        let due = audit::Entity::delete_many().filter(ProjectId.eq(project)).filter(Created.lt(oldest));
        let due = due.filter(Id.not_in_subquery(listed.select_only().column(Id).into_query()));
        Ok(due.exec(&self.database).await.map(drop)?)
    }

    /// A run's age is counted from when it was last heard from, so one that is shared late is not deleted at once.
    async fn sweep_runs(&self, project: i64, oldest: i64) -> Result<usize> {
        let query = upload::Entity::find().filter(upload::Column::ProjectId.eq(project));
        let mut due = query.filter(upload::Column::Heard.lt(oldest)).all(&self.database).await?;
        if !due.is_empty() {
            let store = self.store(project);
            let latest = store.runs(LEAST_KEPT).await?.into_iter().map(|run| run.id);
            let kept = HashSet::<i64>::from_iter(latest.chain(store.base_runs().await?));
            due.retain(|it| !kept.contains(&it.run_id));
        }
        self.delete_runs(&due).await?;
        if !due.is_empty() {
            self.forget_trends(project).await;
        }
        Ok(due.len())
    }

    /// One at a time, so that no request waits for long.
    async fn delete_runs(&self, uploads: &[upload::Model]) -> Result<()> {
        for upload in uploads {
            let transaction = database::begin(&self.database).await?;
            upload::Entity::delete_by_id(upload.id).exec(&transaction).await?;
            self.store(upload.project_id).delete_run(&transaction, upload.run_id).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Whatever is sent marks its blobs as used. So only the few old runs that are kept have to be read.
    async fn sweep_blobs(&self, project: i64, oldest: i64) -> Result<usize> {
        let files = revision::Entity::find().filter(revision::Column::ProjectId.eq(project));
        let files = files.filter(revision::Column::Digest.is_not_null()).select_only().column(revision::Column::Digest);
        let files: Vec<String> = files.into_tuple().all(&self.database).await?;
        let idle =
            blob::Entity::find().filter(blob::Column::ProjectId.eq(project)).filter(blob::Column::Used.lt(oldest));
        let mut due =
            HashMap::<_, _>::from_iter(idle.all(&self.database).await?.into_iter().map(|it| (it.digest, it.id)));
        files.iter().for_each(|digest| _ = due.remove(digest));
        if due.is_empty() {
            return Ok(0);
        }
        for row in review::of(project).all(&self.database).await? {
            row.read()?.files.values().for_each(|digest| _ = due.remove(digest));
        }
        let store = self.store(project);
        for run in store.runs_begun_before(oldest + DAY).await? {
            store.results(run).await?.iter_mut().flat_map(pictures_of).for_each(|digest| _ = due.remove(&digest));
        }
        self.delete_blobs(&Vec::from_iter(due.into_values()), oldest).await
    }

    async fn sweep_deleted_projects(&self) -> Result<()> {
        let living = || project::Entity::find().select_only().column(project::Column::Id).into_query();
        let database = &self.database;
        revision::Entity::delete_many()
            .filter(revision::Column::ProjectId.not_in_subquery(living()))
            .exec(database)
            .await?;
        audit::Entity::delete_many().filter(audit::Column::ProjectId.not_in_subquery(living())).exec(database).await?;
        proposal::Entity::delete_many()
            .filter(proposal::Column::ProjectId.not_in_subquery(living()))
            .exec(database)
            .await?;
        let uploads = upload::Entity::find().filter(upload::Column::ProjectId.not_in_subquery(living()));
        self.delete_runs(&uploads.all(database).await?).await?;
        let blobs = blob::Entity::find().filter(blob::Column::ProjectId.not_in_subquery(living()));
        let blobs: Vec<i64> = blobs.select_only().column(blob::Column::Id).into_tuple().all(database).await?;
        self.delete_blobs(&blobs, i64::MAX).await.map(drop)
    }
}
