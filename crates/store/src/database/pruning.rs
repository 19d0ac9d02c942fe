//! Deleting old runs and their pictures. Versions and review items are kept apart from runs, and are never touched.

use std::collections::HashSet;

use chrono::{TimeDelta, Utc};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use trodden_project::Project;

use super::Result;
use crate::database::Store;
use crate::database::tables::run::{Column, Entity};

/// These stay whatever their age.
const LEAST_KEPT: usize = 100;
const MOST_KEPT: usize = 2000;
const KEPT_FOR: TimeDelta = TimeDelta::days(14);
/// So that no run waits long for it.
const MOST_AT_ONCE: usize = 50;

impl Store {
    pub async fn prune(&self, project: &Project) -> Result<()> {
        // Its whole folder goes when the run ends.
        if project.queued.is_some() {
            return Ok(());
        }
        let query = self.own_runs().order_by_desc(Column::Id).limit((MOST_KEPT + MOST_AT_ONCE) as u64).select_only();
        let runs: Vec<(i64, i64)> =
            query.columns([Column::Id, Column::Started]).into_tuple().all(&self.database).await?;
        let id_of = |entry: std::fs::DirEntry| entry.file_name().to_str()?.split('-').next()?.parse().ok();
        let unsent = HashSet::<i64>::from_iter(
            std::fs::read_dir(project.outbox()).into_iter().flatten().flatten().filter_map(id_of),
        );
        let oldest = (Utc::now() - KEPT_FOR).timestamp_millis();
        let is_due = |(newer, (id, started)): &(usize, (i64, i64))| {
            (*newer >= MOST_KEPT || *started < oldest) && !unsent.contains(id)
        };
        let due = runs.into_iter().enumerate().skip(LEAST_KEPT).rev().filter(is_due).take(MOST_AT_ONCE);
        let (due, moments): (Vec<_>, Vec<_>) = due.map(|(_, run)| run).unzip();
        // A run that was killed has left its lock's file.
        moments.into_iter().filter_map(|it| self.lock_file(it)).for_each(|path| _ = std::fs::remove_file(path));
        // The pictures go first, so that a kill in between leaves none that nothing knows of.
        due.iter().for_each(|id| _ = std::fs::remove_dir_all(project.run_folder(*id)));
        if !due.is_empty() {
            Entity::delete_many().filter(Column::Id.is_in(due)).exec(&self.database).await?;
        }
        Ok(())
    }
}
