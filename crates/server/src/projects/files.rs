//! A project's files. Every revision is kept, and a push replaces only what its sender has seen.

use std::collections::{HashMap, HashSet};

use axum::http::StatusCode;
use futures_util::future::try_join_all;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use trodden_team::files::kinds::{Kind, inside, references};
use trodden_team::wire::{FileChange, MOST_AT_ONCE, Push, Revision, Revisions, SharedConfig, is_plain};

use super::{names, settings};
use crate::database::tables::project;
use crate::database::tables::revision::{self, Column, Entity};
use crate::problem::{Problem, Result};
use crate::{App, database, moment, now};

const PAGE: u64 = 5000;
const MOST_TEXTS: usize = 50;

impl From<revision::Model> for Revision {
    fn from(row: revision::Model) -> Self {
        let reason = row.reason.and_then(|reason| serde_json::from_value(reason.into()).ok());
        Self { path: row.path, digest: row.digest, reason, created: moment(row.created), by: row.author }
    }
}

impl App {
    /// Of one file, or else the latest of each.
    pub async fn revisions(&self, project: &project::Model, path: Option<&str>, after: i64) -> Result<Revisions> {
        let which = path.map_or(Column::IsLatest.eq(true), |path| Column::Path.eq(path.replace('\0', "")));
        let query = Entity::find().filter(Column::ProjectId.eq(project.id)).filter(which).filter(Column::Id.gt(after));
        let rows = query.order_by_asc(Column::Id).limit(PAGE).all(&self.database).await?;
        let next = rows.last().map(|row| row.id).filter(|_| rows.len() as u64 == PAGE);
        let settings = (path.is_none() && after == 0).then(|| settings::of(project)).transpose()?;
        Ok(Revisions { revisions: rows.into_iter().map(Revision::from).collect(), next, settings })
    }

    /// All of it, or none.
    pub async fn push(
        &self,
        project: &project::Model,
        author: &str,
        Push { changes, cast, settings }: Push,
    ) -> Result<()> {
        self.check_changes(project.id, &changes, &cast).await?;
        let transaction = database::begin(&self.database).await?;
        // This also has one project's pushes wait for each other, so their revisions are committed in the order of their ids.
        let settings = settings::changed(&names::locked(&transaction, project.id).await?, &cast, settings)?;
        let update = project::Entity::update_many().col_expr(project::Column::Settings, Expr::value(settings));
        update.filter(project::Column::Id.eq(project.id)).exec(&transaction).await?;
        let touched = Entity::find().filter(Column::ProjectId.eq(project.id)).filter(Column::IsLatest.eq(true));
        let touched = touched.filter(Column::Path.is_in(changes.iter().map(|it| &it.path))).all(&transaction).await?;
        let latest = HashMap::<_, _>::from_iter(touched.iter().map(|row| (&row.path, row)));
        let (mut rows, mut replaced) = (Vec::new(), Vec::new());
        for FileChange { path, replaces, texts } in &changes {
            let (old, new) = (latest.get(path), texts.last().map(|text| &text.digest));
            match old.and_then(|row| row.digest.as_ref()) {
                held if held == new => continue,
                held if held == replaces.as_ref() => replaced.extend(old.map(|row| row.id)),
                _ => {
                    return Err(Problem::new(
                        StatusCode::CONFLICT,
                        format!("{path} was pushed meanwhile; push again to see how"),
                    ));
                }
            }
            let row =
                |digest: Option<&String>, reason: Option<String>, created: i64, is_latest| revision::ActiveModel {
                    id: NotSet,
                    project_id: Set(project.id),
                    path: Set(path.clone()),
                    digest: Set(digest.cloned()),
                    is_latest: Set(is_latest),
                    reason: Set(reason),
                    author: Set(author.to_owned()),
                    created: Set(created.min(now())),
                };
            rows.extend(texts.is_empty().then(|| row(None, None, now(), true)));
            for (at, text) in texts.iter().enumerate() {
                let reason = text.reason.map(|reason| trodden_flow::yaml::inline(&reason));
                rows.push(row(Some(&text.digest), reason, text.created.timestamp_millis(), at + 1 == texts.len()));
            }
        }
        let update = Entity::update_many().col_expr(Column::IsLatest, Expr::value(false));
        update.filter(Column::Id.is_in(replaced)).exec(&transaction).await?;
        for some in rows.chunks(MOST_AT_ONCE) {
            Entity::insert_many(some.to_vec()).exec_without_returning(&transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Pages are made from these files, so none may lead to another project's, or to the server's own.
    async fn check_changes(&self, project: i64, changes: &[FileChange], cast: &SharedConfig) -> Result<()> {
        let paths = HashSet::<_>::from_iter(changes.iter().map(|it| &it.path));
        if changes.len() > MOST_AT_ONCE
            || paths.len() < changes.len()
            || changes.iter().any(|it| it.texts.len() > MOST_TEXTS)
        {
            return Err(Problem::bad(format!("a push has at most {MOST_AT_ONCE} files, each once")));
        }
        let digests = changes.iter().flat_map(|it| &it.texts).map(|text| text.digest.clone());
        if !self.missing_blobs(project, digests.collect()).await?.is_empty() {
            return Err(Problem::bad("the push names a file that has not been sent"));
        }
        let flows_folder = inside("", cast.flows.as_deref().unwrap_or("flows"))
            .map_err(|why| Problem::bad(format!("trodden.yaml cannot be shared: {why}")))?;
        for some in changes.chunks(8) {
            try_join_all(some.iter().map(|change| self.check_change(project, change, &flows_folder))).await?;
        }
        Ok(())
    }

    async fn check_change(
        &self,
        project: i64,
        FileChange { path, texts, .. }: &FileChange,
        flows_folder: &str,
    ) -> Result<()> {
        let refuse = |why: &str| Problem::bad(format!("{path} cannot be shared: {why}"));
        match (Kind::of(path, flows_folder), texts.last()) {
            (_, None) if is_plain(path) => Ok(()),
            (Some(Kind::Baseline), _) => Ok(()),
            (Some(_), Some(text)) => {
                references(path, &self.blob(project, &text.digest).await?).map(drop).map_err(|why| refuse(&why))
            }
            _ => Err(refuse("it is no flow, suite or data of a flow's")),
        }
    }
}
