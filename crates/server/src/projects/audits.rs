//! The team's audit reports.

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use trodden_audit::Report;
use trodden_common::stored;

use super::checked_key;
use crate::database::tables::audit::{self, Column, Entity};
use crate::problem::{Problem, Result};
use crate::{App, moment, now};

pub(super) const LISTED: u64 = 50;

impl App {
    pub async fn receive_audit(&self, project: i64, key: &str, author: &str, report: &Report) -> Result<()> {
        let row = audit::ActiveModel {
            id: NotSet,
            project_id: Set(project),
            key: Set(checked_key(key)?),
            summary: Set(format!("{} · by {author}", report.summary())),
            created: Set(now()),
            report: Set(stored::to_text(report)),
        };
        let keep = OnConflict::columns([Column::ProjectId, Column::Key]).do_nothing().to_owned();
        Ok(Entity::insert(row).on_conflict(keep).exec_without_returning(&self.database).await.map(drop)?)
    }

    /// The one with that id or else the latest, and a line for each of the latest.
    pub async fn audits(&self, project: i64, id: Option<i64>) -> Result<(Option<Report>, Vec<(i64, String)>)> {
        let all = Entity::find().filter(Column::ProjectId.eq(project)).order_by_desc(Column::Id);
        let chosen = all.clone().apply_if(id, |all, id| all.filter(Column::Id.eq(id))).one(&self.database).await?;
        if id.is_some() && chosen.is_none() {
            return Err(Problem::missing("audit"));
        }
        let listed = all.limit(LISTED).select_only().columns([Column::Id, Column::Summary, Column::Created]);
        let listed: Vec<(i64, String, i64)> = listed.into_tuple().all(&self.database).await?;
        let line = |(id, summary, created)| (id, format!("{summary} · {}", trodden_studio::ago(&moment(created))));
        let report = chosen.map(|row| stored::parse(row.report.as_bytes())).transpose().map_err(Problem::ours)?;
        Ok((report, listed.into_iter().map(line).collect()))
    }
}
