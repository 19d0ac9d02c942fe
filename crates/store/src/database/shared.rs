//! Runs on their way to a team's server, and in its database.

use std::collections::HashSet;

use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, DatabaseConnection, DatabaseTransaction, DbErr, EntityTrait, ExprTrait, QueryFilter, QueryOrder,
    QuerySelect,
};
use sea_orm_migration::MigratorTrait;

use super::Result;
use crate::database::tables::{result, run};
use crate::database::{Store, from_json, migrations, save_totals};
use crate::result::{Change, FlowResult};
use crate::{Run, Totals};

/// Keeps an insert below every database's limit on parameters.
const ROWS_AT_ONCE: usize = 200;

/// For a time and an id. Written so that an index on the two is used.
pub(super) fn precedes<C: ColumnTrait>((time, id): (C, C), (then, own): (i64, i64)) -> Expr {
    ColumnTrait::lte(&time, then).and(ColumnTrait::lt(&time, then).or(ColumnTrait::lt(&id, own)))
}

impl Store {
    pub async fn create_tables(database: &DatabaseConnection) -> Result<()> {
        Ok(migrations::Migrator::up(database, None).await?)
    }

    /// One project's share of a server's database.
    pub fn of_team(database: DatabaseConnection, project: i64) -> Self {
        Self { database, file: None, project }
    }

    pub(super) fn is_of_team(&self) -> bool {
        self.file.is_none()
    }

    /// What a run's results are ordered by, before its id. A machine's own clock may be set back, and its ids never are.
    pub(super) fn moment_of(&self, run: &Run) -> i64 {
        if self.is_of_team() { run.started.timestamp_millis() } else { 0 }
    }

    /// A run's results in the order that they came, each with its row and its position.
    pub async fn results_after(&self, run: i64, row: i64, limit: u64) -> Result<Vec<(i64, usize, FlowResult)>> {
        let query = self.own_results().filter(result::Column::RunId.eq(run)).filter(result::Column::Id.gt(row));
        let rows = query.order_by_asc(result::Column::Id).limit(limit).all(&self.database).await?;
        rows.iter().map(|row| Ok((row.id, row.position as usize, from_json(&row.detail)?))).collect()
    }

    /// Gives its id here. Its totals are counted as its results come.
    pub async fn receive_run(&self, transaction: &DatabaseTransaction, run: &Run) -> Result<i64> {
        let id = self.insert_run(transaction, run).await?;
        save_totals(transaction, &Run { id, millis: None, totals: Totals::default(), ..run.clone() }).await?;
        Ok(id)
    }

    /// Passes over those that are here already, so that an upload can be repeated. `millis` ends the run.
    pub async fn receive_results(
        &self,
        transaction: &DatabaseTransaction,
        id: i64,
        results: Vec<(usize, FlowResult)>,
        millis: Option<u64>,
    ) -> Result<Run> {
        let row = self.own_runs().filter(run::Column::Id.eq(id)).one(transaction).await?;
        let mut run = self.read_run(row.ok_or(DbErr::RecordNotFound(format!("run {id}")))?).await?;
        let positions = result::Column::Position.is_in(results.iter().map(|(position, _)| *position as i64));
        let known = self.own_results().filter(result::Column::RunId.eq(id)).filter(positions).select_only();
        let known: Vec<i64> = known.column(result::Column::Position).into_tuple().all(transaction).await?;
        let (mut known, mut rows) = (HashSet::<i64>::from_iter(known), Vec::new());
        for (position, mut result) in results.into_iter().filter(|(position, _)| known.insert(*position as i64)) {
            let worked = result.verdict.worked().filter(|_| result.pending.is_none());
            result.change = Change::between(self.worked_before(transaction, &run, &result.id).await?, worked);
            run.totals.count(&result);
            rows.push(self.row_of(&run, position, &result, worked));
        }
        for some in rows.chunks(ROWS_AT_ONCE) {
            result::Entity::insert_many(some.to_vec()).exec_without_returning(transaction).await?;
        }
        run.millis = millis.or(run.millis);
        save_totals(transaction, &run).await.map(|()| run)
    }

    /// Whether a run of the same branch and environment that began later has judged the flow.
    pub async fn is_outdated(&self, transaction: &DatabaseTransaction, run: &Run, flow: &str) -> Result<bool> {
        use result::Column::{Branch, Environment, FlowId, Id, Started, Worked};
        let branch = run.checkout.as_ref().and_then(|it| it.branch.as_deref()).unwrap_or_default();
        let query = self.own_results().filter(Branch.eq(branch)).filter(FlowId.eq(flow));
        let query = query.filter(Environment.eq(&run.environment)).filter(Worked.is_not_null());
        let query = query.filter(Started.gt(self.moment_of(run))).select_only().column(Id);
        Ok(query.into_tuple::<i64>().one(transaction).await?.is_some())
    }

    /// The runs that have a flow's last verdict on the default branch, which other runs are held against.
    pub async fn base_runs(&self) -> Result<Vec<i64>> {
        use result::Column::{Branch, FlowId, Started, Worked};
        let judged = self.own_results().filter(Branch.eq("")).filter(Worked.is_not_null()).group_by(FlowId);
        let moments = judged.select_only().column_as(ColumnTrait::max(&Started), "moment").distinct();
        let moments: Vec<i64> = moments.into_tuple().all(&self.database).await?;
        let runs = self.own_runs().filter(run::Column::Started.is_in(moments)).select_only().column(run::Column::Id);
        Ok(runs.into_tuple().all(&self.database).await?)
    }

    /// The ids of those that began before `moment`.
    pub async fn runs_begun_before(&self, moment: i64) -> Result<Vec<i64>> {
        let runs = self.own_runs().filter(run::Column::Started.lt(moment)).select_only().column(run::Column::Id);
        Ok(runs.into_tuple().all(&self.database).await?)
    }

    /// With its results.
    pub async fn delete_run(&self, transaction: &DatabaseTransaction, id: i64) -> Result<()> {
        let delete = run::Entity::delete_by_id(id).filter(run::Column::Project.eq(self.project));
        Ok(delete.exec(transaction).await.map(drop)?)
    }

    /// A branch is held against its base. It often runs at an address of its own, where the base never has.
    async fn worked_before(&self, transaction: &DatabaseTransaction, run: &Run, flow: &str) -> Result<Option<bool>> {
        let of_branch = run.checkout.as_ref().filter(|it| it.branch.is_some());
        let base = of_branch.and_then(|it| it.base.as_deref()).unwrap_or_default();
        match self.last_worked(transaction, (base, Some(&run.environment)), flow, run).await? {
            None if of_branch.is_some() => self.last_worked(transaction, (base, None), flow, run).await,
            found => Ok(found),
        }
    }
}
