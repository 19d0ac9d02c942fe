//! The versions of flows, read and written a flow's whole history at a time.

use std::collections::HashMap;
use std::path::Path;

use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect,
    SqliteTransactionMode, TransactionOptions, TransactionTrait,
};
use trodden_flow::digest;
use trodden_project::Project;
use trodden_project::moves::Move;

use super::Result;
use crate::database::tables::version::{ActiveModel, Column, Entity, Model};
use crate::database::{Store, from_json, to_json};
use crate::history::{Reason, Version, VersionHistory, VersionState};

/// What a run needs to know of a flow's history. Its versions come without their texts.
pub struct VersionHead {
    pub current: Version,
    pub path: String,
    pub digest: String,
    pub pending: Option<Version>,
}

/// Changes to histories, which no other Trodden can come between.
pub struct VersionTransaction(DatabaseTransaction);

impl Store {
    /// By the flows' ids.
    pub async fn heads(&self) -> Result<HashMap<String, VersionHead>> {
        let query = Entity::find()
            .filter(Column::State.is_in([VersionState::Current, VersionState::Pending].map(|state| state.to_string())))
            .select_only()
            .columns([Column::FlowId, Column::Path, Column::Digest, Column::Detail]);
        let rows: Vec<(String, String, String, String)> = query.into_tuple().all(&self.database).await?;
        let (mut heads, mut waiting) = (HashMap::new(), HashMap::new());
        for (id, path, digest, detail) in rows {
            let version: Version = from_json(&detail)?;
            if version.state == VersionState::Current {
                heads.insert(id, VersionHead { current: version, path, digest, pending: None });
            } else {
                waiting.insert(id, version);
            }
        }
        heads.iter_mut().for_each(|(id, head)| head.pending = waiting.remove(id));
        Ok(heads)
    }

    /// How each of the flows came to be, as its first version has it.
    pub async fn origins(&self, ids: Vec<&str>) -> Result<HashMap<String, Reason>> {
        let query = Entity::find().filter(Column::FlowId.is_in(ids)).filter(Column::Number.eq(1));
        let rows: Vec<(String, String)> =
            query.select_only().columns([Column::FlowId, Column::Detail]).into_tuple().all(&self.database).await?;
        rows.into_iter().map(|(id, detail)| Ok((id, from_json::<Version>(&detail)?.reason))).collect()
    }

    /// Makes every version what it would be had the move come before it, so that any can be restored.
    pub async fn follow_move(&self, project: &Project, moved: &Move) -> Result<()> {
        let (transaction, file_name) = (self.transaction().await?, moved.old.rsplit('/').next().unwrap_or_default());
        // Either pattern may find too much, which then stays as it is.
        let concerned = Column::Path.starts_with(&moved.old).or(Column::Text.contains(file_name));
        for row in Entity::find().filter(concerned).all(&transaction.0).await? {
            let text = moved.rewrite(project, &row.path, &row.text, Some(&row.flow_id)).unwrap_or(row.text.clone());
            if text != row.text || moved.takes(&row.path) {
                let (path, digest) = (Set(moved.after(&row.path)), Set(digest(&text)));
                let changed = ActiveModel { path, digest, text: Set(text), ..row.into_active_model() };
                Entity::update(changed).exec(&transaction.0).await?;
            }
        }
        transaction.commit().await
    }

    pub async fn transaction(&self) -> Result<VersionTransaction> {
        // A transaction that reads first could not wait for another writer, only fail.
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        Ok(VersionTransaction(self.database.begin_with_options(options).await?))
    }
}

impl VersionTransaction {
    /// The history under `id`, or else that of the flow at `path` which has gained its id or lost it.
    /// `id` is unknown for a file that is unreadable or gone, which has the history of the flow last seen there.
    pub async fn history(&self, id: Option<&str>, path: &str) -> Result<VersionHistory> {
        self.history_or_inherited(id, path, |earlier| earlier == path || id == Some(path)).await
    }

    /// For a file that Trodden has just written over, which goes on with its history whatever its id was.
    pub async fn history_of_replaced(&self, id: Option<&str>, path: &str) -> Result<VersionHistory> {
        self.history_or_inherited(id, path, |_| true).await
    }

    /// Notes which of the flows at or below `name` are gone, so that a new flow at the same path is not taken for one of them.
    pub async fn mark_deleted(&self, name: &str, is_gone: impl Fn(&str) -> bool) -> Result<()> {
        for (row, version) in self.current(Column::Path.starts_with(name)).await? {
            if !version.is_deleted && Path::new(&row.path).starts_with(name) && is_gone(&row.path) {
                let detail = Set(to_json(&Version { is_deleted: true, ..version }));
                Entity::update(ActiveModel { detail, ..row.into_active_model() }).exec(&self.0).await?;
            }
        }
        Ok(())
    }

    async fn current(&self, condition: Expr) -> Result<Vec<(Model, Version)>> {
        let query = Entity::find().filter(Column::State.eq(VersionState::Current.to_string())).filter(condition);
        query.all(&self.0).await?.into_iter().map(|row| from_json(&row.detail).map(|version| (row, version))).collect()
    }

    /// `is_same_flow` is asked with the id of the flow last seen at `path`, unless that has been deleted.
    async fn history_or_inherited(
        &self,
        id: Option<&str>,
        path: &str,
        is_same_flow: impl Fn(&str) -> bool,
    ) -> Result<VersionHistory> {
        let mut rows = if let Some(id) = id { self.rows(id).await? } else { Vec::new() };
        if rows.is_empty() {
            let here = self.current(Column::Path.eq(path)).await?;
            let last = here.into_iter().max_by_key(|(_, version)| (!version.is_deleted, version.created));
            if let Some((row, _)) =
                last.filter(|(row, it)| id.is_none() || (!it.is_deleted && is_same_flow(&row.flow_id)))
            {
                rows = self.rows(&row.flow_id).await?;
            }
        }
        let stored_as = rows.first().map(|row| (row.flow_id.clone(), row.path.clone()));
        let id = id.or(stored_as.as_ref().map(|(id, _)| id.as_str())).unwrap_or(path).to_owned();
        if let Some((old_id, _)) = stored_as.filter(|(old_id, old_path)| *old_id != id || old_path != path) {
            let rename = Entity::update_many()
                .col_expr(Column::FlowId, Expr::value(&id))
                .col_expr(Column::Path, Expr::value(path));
            rename.filter(Column::FlowId.eq(old_id)).exec(&self.0).await?;
        }
        let versions = rows.into_iter().map(|row| Ok(Version { text: row.text, ..from_json(&row.detail)? }));
        Ok(VersionHistory::stored(id, path.to_owned(), versions.collect::<Result<_>>()?))
    }

    async fn rows(&self, id: &str) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::FlowId.eq(id)).order_by_asc(Column::Number).all(&self.0).await?)
    }

    pub async fn save(&self, history: &VersionHistory) -> Result<()> {
        for version in history.changed() {
            let row = Model {
                flow_id: history.id.clone(),
                number: version.number.into(),
                path: history.path.clone(),
                state: version.state.to_string(),
                digest: digest(&version.text),
                detail: to_json(version),
                text: version.text.clone(),
            };
            let mut replace = OnConflict::columns([Column::FlowId, Column::Number]);
            replace.update_columns([Column::State, Column::Digest, Column::Detail, Column::Text]);
            Entity::insert(row.into_active_model()).on_conflict(replace).exec_without_returning(&self.0).await?;
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.0.commit().await?)
    }
}
