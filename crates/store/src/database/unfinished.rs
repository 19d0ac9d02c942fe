//! Runs that have not ended. One that is under way holds a lock on a file, which the system lifts if it is killed.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use chrono::{SubsecRound, TimeDelta, Utc};
use sea_orm::ActiveValue::{Set, Unchanged};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, TransactionTrait};
use trodden_common::Error;

use super::tables::{result, run};
use super::{Result, Store, from_json, to_json};
use crate::{NewRun, PlannedFlow, Run, Totals};

/// A run counts as under way for as long as this is kept.
pub struct RunLock(PathBuf, #[expect(dead_code, reason = "it holds the lock")] File);

impl Drop for RunLock {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

impl Store {
    pub async fn begin_run(&self, new: NewRun) -> Result<(Run, RunLock)> {
        let NewRun { kind, environment, url, suite, planned, flows } = new;
        let mut started = Utc::now().trunc_subsecs(3);
        // The lock comes before the row, so that nobody finds a new run lost. So it is named by the time.
        let lock = loop {
            let path = self.lock_file(started.timestamp_millis()).expect("a server begins no run");
            let create = || File::options().write(true).create_new(true).open(&path);
            match std::fs::create_dir_all(path.with_file_name("")).and_then(|()| create()) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                    started += TimeDelta::milliseconds(1)
                }
                file => {
                    break RunLock(
                        path.clone(),
                        file.and_then(|it| it.lock().map(|()| it)).map_err(Error::writing(&path))?,
                    );
                }
            }
        };
        let (millis, totals, checkout) = (None, Totals::default(), None);
        let run =
            Run { id: 0, kind, environment, url, started, millis, totals, suite, planned, is_lost: false, checkout };
        let transaction = self.database.begin().await?;
        let id = self.insert_run(&transaction, &run).await?;
        let row = run::ActiveModel { id: Unchanged(id), flows: Set(Some(to_json(&flows))), ..Default::default() };
        run::Entity::update_many().set(row).filter(run::Column::Id.eq(id)).exec(&transaction).await?;
        transaction.commit().await?;
        Ok((Run { id, ..run }, lock))
    }

    pub(super) fn lock_file(&self, started: i64) -> Option<PathBuf> {
        self.file.as_ref().map(|(database, _)| database.with_file_name("running").join(format!("{started}.lock")))
    }

    /// A server has no lock to go by, and knows for itself which of its runs it still hears from.
    pub(super) async fn is_lost(&self, row: &run::Model) -> Result<bool> {
        let Some(path) = self.lock_file(row.started).filter(|_| row.millis.is_none()) else {
            return Ok(row.millis.is_none());
        };
        if is_held(&path) {
            return Ok(false);
        }
        // It may have ended since the row was read.
        let now = self.own_runs().filter(run::Column::Id.eq(row.id)).one(&self.database).await?;
        Ok(now.is_none_or(|row| row.millis.is_none()))
    }

    /// When each run began that is under way on this machine. It reads no row.
    pub fn moments_under_way(&self) -> Vec<i64> {
        let files =
            self.lock_file(0).and_then(|it| std::fs::read_dir(it.parent()?).ok()).into_iter().flatten().flatten();
        let held = files.map(|file| file.path()).filter(|path| is_held(path));
        held.filter_map(|path| path.file_stem()?.to_str()?.parse().ok()).collect()
    }

    /// The ids of those runs, each with its flows.
    pub async fn under_way(&self) -> Result<Vec<(i64, Vec<PlannedFlow>)>> {
        let moments = self.moments_under_way();
        if moments.is_empty() {
            return Ok(Vec::new());
        }
        let query = self.own_runs().filter(run::Column::Started.is_in(moments)).filter(run::Column::Millis.is_null());
        query.all(&self.database).await?.iter().map(|row| Ok((row.id, flows_of(row)?))).collect()
    }

    /// The flows of a run that has not ended which have no result. A server does not know them.
    pub async fn without_result(&self, id: i64) -> Result<Vec<PlannedFlow>> {
        let row = self.own_runs().filter(run::Column::Id.eq(id)).one(&self.database).await?;
        let mut flows = row.as_ref().map(flows_of).transpose()?.unwrap_or_default();
        let query =
            self.own_results().filter(result::Column::RunId.eq(id)).select_only().column(result::Column::FlowId);
        let mut done = HashMap::<String, usize>::new();
        for id in query.into_tuple().all(&self.database).await? {
            *done.entry(id).or_default() += 1;
        }
        // `--repeat` plans one flow several times.
        flows.retain(|flow| done.get_mut(&flow.id).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
        Ok(flows)
    }
}

fn is_held(lock: &Path) -> bool {
    File::open(lock).is_ok_and(|file| file.try_lock_shared().is_err())
}

fn flows_of(row: &run::Model) -> Result<Vec<PlannedFlow>> {
    Ok(row.flows.as_deref().map(from_json).transpose()?.unwrap_or_default())
}
