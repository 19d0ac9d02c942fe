//! The history of runs, in SQLite. Each result is committed as it comes, so a killed run keeps what it had.

mod migrations;
mod tables;
mod trends;
mod versions;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use sea_orm::ActiveValue::{NotSet, Set, Unchanged};
use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{
    ColumnTrait, ConnectOptions, Database, DatabaseConnection, DbErr, EntityTrait, ExprTrait, QueryFilter, QueryOrder,
    QuerySelect,
};
use sea_orm_migration::MigratorTrait;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::tables::{result, run};
pub use self::trends::{Mark, Trends};
pub(crate) use self::versions::Head;
use crate::{Change, Error, FlowResult, Project, Result, Run, RunKind, RunReport, Totals};

const DATABASE_FILE: &str = "history.sqlite";

pub struct Store {
    database: DatabaseConnection,
    /// Its file, and when that was made.
    file: (PathBuf, Option<SystemTime>),
}

impl Store {
    pub async fn open(project: &Project) -> Result<Self> {
        // Two Troddens that start together must not both create the tables.
        let (turn, folder) = (project.take_turn("migration").await?, project.state_folder());
        let path = std::path::absolute(folder.join(DATABASE_FILE)).map_err(Error::writing(&folder))?;
        let file = path.clone();
        let mut options = ConnectOptions::new("sqlite://history");
        options.sqlx_logging(false).map_sqlx_sqlite_opts(move |options| {
            let options =
                options.filename(&path).create_if_missing(true).busy_timeout(std::time::Duration::from_secs(30));
            options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Normal)
        });
        let database = Database::connect(options).await?;
        migrations::Migrator::up(&database, None).await?;
        drop(turn);
        Ok(Self { database, file: (file.clone(), made(&file)) })
    }

    /// False once its file has been deleted, even if there is a new one.
    pub fn is_on_disk(&self) -> bool {
        self.file.0.exists() && made(&self.file.0) == self.file.1
    }

    /// Does not create a store just to find it empty.
    pub async fn open_existing(project: &Project) -> Result<Option<Self>> {
        if project.state_folder().join(DATABASE_FILE).exists() { Self::open(project).await.map(Some) } else { Ok(None) }
    }

    pub(crate) async fn begin_run(&self, kind: RunKind, environment: String, url: String) -> Result<Run> {
        let started = Utc::now();
        let row = run::ActiveModel {
            id: NotSet,
            kind: Set(kind.to_string()),
            environment: Set(environment.clone()),
            url: Set(url.clone()),
            started: Set(started.timestamp_millis()),
            millis: Set(None),
            totals: Set(None),
        };
        let id = run::Entity::insert(row).exec(&self.database).await?.last_insert_id;
        Ok(Run { id, kind, environment, url, started, millis: None, totals: Totals::default() })
    }

    /// Sets the result's `change`, and stores it.
    pub(crate) async fn add_result(
        &self,
        run: &Run,
        position: usize,
        result: &mut FlowResult,
        is_tryout: bool,
    ) -> Result<()> {
        let worked = result.verdict.worked().filter(|_| result.pending.is_none() && !is_tryout);
        result.change = match (self.last_worked(&run.environment, &result.id, run.id).await?, worked) {
            (None, Some(_)) => Some(Change::New),
            (Some(true), Some(false)) => Some(Change::Regression),
            (Some(false), Some(true)) => Some(Change::Fix),
            _ => None,
        };
        let row = result::ActiveModel {
            id: NotSet,
            run_id: Set(run.id),
            position: Set(position as i64),
            environment: Set(run.environment.clone()),
            flow_id: Set(result.id.clone()),
            worked: Set(worked),
            millis: Set(result.millis as i64),
            detail: Set(to_json(result)),
        };
        result::Entity::insert(row).exec(&self.database).await?;
        Ok(())
    }

    /// The last run may have left the flow out, so this looks for the last that judged it.
    async fn last_worked(&self, environment: &str, flow_id: &str, before_run: i64) -> Result<Option<bool>> {
        let query = result::Entity::find()
            .filter(result::Column::Environment.eq(environment))
            .filter(result::Column::FlowId.eq(flow_id))
            .filter(result::Column::RunId.lt(before_run))
            .filter(result::Column::Worked.is_not_null())
            .order_by_desc(result::Column::RunId);
        Ok(query.select_only().column(result::Column::Worked).into_tuple().one(&self.database).await?)
    }

    pub(crate) async fn finish_run(&self, run: &Run) -> Result<()> {
        let millis = Set(run.millis.map(|millis| millis as i64));
        let row = run::ActiveModel {
            id: Unchanged(run.id),
            millis,
            totals: Set(Some(to_json(&run.totals))),
            ..Default::default()
        };
        run::Entity::update(row).exec(&self.database).await?;
        Ok(())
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
        let query = id.map_or_else(|| run::Entity::find().order_by_desc(run::Column::Id), run::Entity::find_by_id);
        let run = store.read_run(query.one(&store.database).await?.ok_or_else(missing)?).await?;
        Ok(RunReport { flows: store.results(run.id).await?, run })
    }

    async fn results(&self, run_id: i64) -> Result<Vec<FlowResult>> {
        let query =
            result::Entity::find().filter(result::Column::RunId.eq(run_id)).order_by_asc(result::Column::Position);
        query.all(&self.database).await?.iter().map(|row| from_json(&row.detail)).collect()
    }

    /// Of all runs, those in which a target was healed or refused.
    pub(crate) async fn results_with_healing(&self) -> Result<Vec<FlowResult>> {
        let mentions = |key: &str| result::Column::Detail.contains(format!("\"{key}\":"));
        let rows =
            result::Entity::find().filter(mentions("heals").or(mentions("not_healed"))).all(&self.database).await?;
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
            kind: from_json(&to_json(&row.kind))?,
            environment: row.environment,
            url: row.url,
            started: DateTime::from_timestamp_millis(row.started).unwrap_or_default(),
            millis: row.millis.map(|millis| millis as u64),
            totals,
        })
    }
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
