//! The history of runs, in SQLite. Each result is committed as it comes, so a killed run keeps what it had.

mod damage;
mod migrations;
mod pruning;
mod shared;
mod tables;
mod trends;
mod unfinished;
mod versions;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::DateTime;
use sea_orm::ActiveValue::{NotSet, Set, Unchanged};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseConnection, DbErr, EntityTrait, ExprTrait, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait, Select,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use trodden_common::{Error, Masker};
use trodden_project::Project;

use self::tables::{result, run};
pub use self::trends::{TrendPoint, Trends};
pub use self::unfinished::RunLock;
pub use self::versions::VersionHead;
use crate::result::{Change, FlowResult, RunReport};
use crate::{PlannedFlow, Run, Totals, Verdict};

const DATABASE_FILE: &str = "history.sqlite";

#[derive(Clone)]
pub struct Store {
    database: DatabaseConnection,
    /// Its file, and when that was made. Absent on a team's server.
    file: Option<(PathBuf, Option<SystemTime>)>,
    /// A server's database holds many. Every query begins with [`Self::own_runs`] or [`Self::own_results`].
    project: i64,
}

impl Store {
    pub async fn open(project: &Project) -> Result<Self> {
        // Two Troddens that start together must not both create the tables.
        let (lock, folder) = (project.lock("migration").await?, project.state_folder());
        let path = std::path::absolute(folder.join(DATABASE_FILE)).map_err(Error::writing(&folder))?;
        let database = match damage::connect(&path).await? {
            Some(database) => database,
            None => {
                damage::set_aside(&path)?;
                damage::connect(&path).await?.ok_or_else(|| Error::Store("a new one is damaged too".into()))?
            }
        };
        let file = path;
        drop(lock);
        Ok(Self { database, file: Some((file.clone(), made(&file))), project: 0 })
    }

    /// False once its file has been deleted, even if there is a new one.
    pub fn is_on_disk(&self) -> bool {
        self.file.as_ref().is_none_or(|(path, then)| path.exists() && made(path) == *then)
    }

    pub fn is_of(&self, project: &Project) -> bool {
        let path = std::path::absolute(project.state_folder().join(DATABASE_FILE));
        self.file.as_ref().zip(path.ok()).is_some_and(|((own, _), path)| *own == path) && self.is_on_disk()
    }

    fn own_runs(&self) -> Select<run::Entity> {
        run::Entity::find().filter(run::Column::Project.eq(self.project))
    }

    fn own_results(&self) -> Select<result::Entity> {
        result::Entity::find().filter(result::Column::Project.eq(self.project))
    }

    /// Does not create a store just to find it empty.
    pub async fn open_existing(project: &Project) -> Result<Option<Self>> {
        if project.state_folder().join(DATABASE_FILE).exists() { Self::open(project).await.map(Some) } else { Ok(None) }
    }

    async fn insert_run(&self, database: &impl ConnectionTrait, run: &Run) -> Result<i64> {
        let row = run::ActiveModel {
            id: NotSet,
            kind: Set(run.kind.to_string()),
            environment: Set(run.environment.clone()),
            url: Set(run.url.clone()),
            started: Set(run.started.timestamp_millis()),
            millis: Set(None),
            totals: Set(None),
            project: Set(self.project),
            checkout: Set(run.checkout.as_ref().map(to_json)),
            suite: Set(run.suite.clone()),
            planned: Set(run.planned.map(|planned| planned as i64)),
            flows: Set(None),
        };
        Ok(run::Entity::insert(row).exec(database).await?.last_insert_id)
    }

    /// Sets the result's `change`, and stores it.
    pub async fn add_result(&self, run: &Run, position: usize, result: &mut FlowResult, is_tryout: bool) -> Result<()> {
        let worked = result.verdict.worked().filter(|_| result.pending.is_none() && !is_tryout);
        let before = self.last_worked(&self.database, ("", Some(&run.environment)), &result.id, run).await?;
        result.change = Change::between(before, worked);
        result::Entity::insert(self.row_of(run, position, result, worked)).exec(&self.database).await?;
        Ok(())
    }

    fn row_of(&self, run: &Run, position: usize, result: &FlowResult, worked: Option<bool>) -> result::ActiveModel {
        result::ActiveModel {
            id: NotSet,
            run_id: Set(run.id),
            position: Set(position as i64),
            environment: Set(run.environment.clone()),
            flow_id: Set(result.id.clone()),
            worked: Set(worked),
            millis: Set(result.millis as i64),
            detail: Set(to_json(result)),
            project: Set(self.project),
            branch: Set(run.checkout.as_ref().and_then(|it| it.branch.clone()).unwrap_or_default()),
            started: Set(self.moment_of(run)),
        }
    }

    /// The last run may have left the flow out, so this looks for the last that judged it.
    async fn last_worked(
        &self,
        database: &impl ConnectionTrait,
        (branch, environment): (&str, Option<&str>),
        flow_id: &str,
        before: &Run,
    ) -> Result<Option<bool>> {
        let query = self
            .own_results()
            .filter(result::Column::Branch.eq(branch))
            .filter(result::Column::FlowId.eq(flow_id))
            .apply_if(environment, |query, environment| query.filter(result::Column::Environment.eq(environment)))
            .filter(shared::precedes(
                (result::Column::Started, result::Column::RunId),
                (self.moment_of(before), before.id),
            ))
            .filter(result::Column::Worked.is_not_null())
            .order_by_desc(result::Column::Started)
            .order_by_desc(result::Column::RunId);
        Ok(query.select_only().column(result::Column::Worked).into_tuple().one(database).await?)
    }

    pub async fn finish_run(&self, run: &Run) -> Result<()> {
        save_totals(&self.database, run).await
    }

    /// The latest runs, newest first.
    pub async fn runs(&self, limit: u64) -> Result<Vec<Run>> {
        self.runs_before(i64::MAX, limit).await
    }

    /// The run with that id, or else the latest.
    pub async fn report(project: &Project, id: Option<i64>) -> Result<RunReport> {
        let missing = || {
            Error::Request(id.map_or("there are no runs yet".into(), |id| {
                format!("there is no run {id}; `trodden runs` lists them")
            }))
        };
        let store = Self::open_existing(project).await?.ok_or_else(missing)?;
        let query =
            store.own_runs().apply_if(id, |all, id| all.filter(run::Column::Id.eq(id))).order_by_desc(run::Column::Id);
        let run = store.read_run(query.one(&store.database).await?.ok_or_else(missing)?).await?;
        let mut flows = store.results(run.id).await?;
        if run.is_lost {
            let lost = |PlannedFlow { id, path, name }| FlowResult {
                verdict: Verdict::Cancelled,
                notes: vec![Masker::default().mask("the run was lost before this flow had a result").into()],
                ..FlowResult::new(id, path, name)
            };
            flows.extend(store.without_result(run.id).await?.into_iter().map(lost));
        }
        Ok(RunReport { flows, run })
    }

    pub async fn results(&self, run_id: i64) -> Result<Vec<FlowResult>> {
        let query = self.own_results().filter(result::Column::RunId.eq(run_id)).order_by_asc(result::Column::Position);
        query.all(&self.database).await?.iter().map(|row| from_json(&row.detail)).collect()
    }

    /// Of all runs, those in which a target was healed or refused.
    pub(crate) async fn results_with_healing(&self) -> Result<Vec<FlowResult>> {
        let mentions = |key: &str| result::Column::Detail.contains(format!("\"{key}\":"));
        let rows = self.own_results().filter(mentions("heals").or(mentions("not_healed"))).all(&self.database).await?;
        rows.iter().map(|row| from_json(&row.detail)).collect()
    }

    async fn read_run(&self, row: run::Model) -> Result<Run> {
        let mut totals = Totals::default();
        match &row.totals {
            Some(json) => totals = from_json(json)?,
            None => self.results(row.id).await?.iter().for_each(|result| totals.count(result)),
        }
        Ok(Run {
            id: row.id,
            is_lost: self.is_lost(&row).await?,
            suite: row.suite,
            planned: row.planned.map(|planned| planned as usize),
            kind: from_json(&to_json(&row.kind))?,
            environment: row.environment,
            url: row.url,
            started: DateTime::from_timestamp_millis(row.started).unwrap_or_default(),
            millis: row.millis.map(|millis| millis as u64),
            totals,
            checkout: row.checkout.as_deref().map(from_json).transpose()?,
        })
    }
}

async fn save_totals(database: &impl ConnectionTrait, run: &Run) -> Result<()> {
    let (millis, totals) = (Set(run.millis.map(|millis| millis as i64)), Set(Some(to_json(&run.totals))));
    run::Entity::update(run::ActiveModel {
        id: Unchanged(run.id),
        millis,
        totals,
        flows: Set(None),
        ..Default::default()
    })
    .exec(database)
    .await?;
    Ok(())
}

fn made(path: &Path) -> Option<SystemTime> {
    std::fs::metadata(path).and_then(|it| it.created()).ok()
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results are plain data")
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| DbErr::Json(error.to_string()).into())
}

/// Lets `?` take the database's errors, and becomes an [`Error`] in the caller.
#[derive(Debug)]
pub struct DatabaseError(Error);

type Result<T> = std::result::Result<T, DatabaseError>;

impl From<DbErr> for DatabaseError {
    fn from(error: DbErr) -> Self {
        let help = if damage::is_damage(&error) { "; delete .trodden/history.sqlite, which holds no test" } else { "" };
        Self(Error::Store(format!("{error}{help}")))
    }
}

impl From<Error> for DatabaseError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<DatabaseError> for Error {
    fn from(error: DatabaseError) -> Self {
        error.0
    }
}
