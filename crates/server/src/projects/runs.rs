//! The team's runs. A run's machine sends it in parts, and hears in the answers whether it has been cancelled.

use std::time::Duration;

use axum::http::StatusCode;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect, Select};
use trodden_store::{Checkout, FlowResult, Run, RunReport, Store};
use trodden_team::digest_of_picture;
use trodden_team::github::{GitHub, PullRequest};
use trodden_team::wire::{CommentRequest, MOST_AT_ONCE, RunState, TeamRun, Upload};

use super::checked_key;
use crate::database::tables::upload::{self, Column, Entity};
use crate::database::tables::{organisation, project};
use crate::problem::{Problem, Result};
use crate::{App, MINUTE, database, moment, now};

/// A run that has been silent for longer is lost, until it is heard from again.
const SILENCE: i64 = MINUTE;
/// Of the texts that are indexed.
const LONGEST_NAME: usize = 800;
const LISTED: u64 = 20;

fn uploads(project: i64) -> Select<Entity> {
    Entity::find().filter(Column::ProjectId.eq(project))
}

/// Their digests.
pub(super) fn pictures_of(result: &mut FlowResult) -> impl Iterator<Item = String> {
    result.pictures_mut().into_iter().filter_map(|name| digest_of_picture(name.as_ref()?).map(str::to_owned))
}

fn describe(upload: &upload::Model, run: Run) -> TeamRun {
    let state = match upload {
        upload::Model { is_over: true, .. } if run.millis.is_some() => RunState::Ended,
        upload::Model { is_over, heard, .. } if *is_over || *heard < now() - SILENCE => RunState::Lost,
        upload::Model { is_cancelled: true, .. } => RunState::Cancelling,
        _ => RunState::Running,
    };
    TeamRun { run: Run { is_lost: state == RunState::Lost, ..run }, flows: upload.flows as usize, state }
}

impl App {
    pub fn store(&self, project: i64) -> Store {
        Store::of_team(self.database.clone(), project)
    }

    /// It is committed before it is answered.
    pub async fn receive(&self, project: i64, key: &str, author: String, upload: Upload) -> Result<TeamRun> {
        let (key, Upload { mut run, flows, mut results, is_over, review }) = (checked_key(key)?, upload);
        let checkout = Checkout { by: Some(author), ..run.checkout.clone().unwrap_or_default() };
        let names = results.iter().map(|(_, result)| &result.id).chain([&run.environment]).chain(&checkout.branch);
        if names.map(String::len).max() > Some(LONGEST_NAME) || results.len() > MOST_AT_ONCE {
            return Err(Problem::bad("the run has too many results at once, or a name that is too long"));
        }
        for picture in results.iter_mut().flat_map(|(_, result)| result.pictures_mut()) {
            picture.take_if(|name| digest_of_picture(name).is_none());
        }
        // A clock that is ahead would keep its run the newest.
        run.started = run.started.min(moment(now()));
        // That keeps them for as long as this run.
        self.missing_blobs(project, results.iter_mut().flat_map(|(_, result)| pictures_of(result)).collect()).await?;
        let proposed = self.read_proposed(project, &results, review).await?;
        let (transaction, store) = (database::begin(&self.database).await?, self.store(project));
        let new = upload::ActiveModel {
            id: NotSet,
            project_id: Set(project),
            key: Set(key.clone()),
            run_id: Set(0),
            flows: Set(flows as i64),
            heard: Set(now()),
            is_over: Set(false),
            is_cancelled: Set(false),
        };
        // Either way its row is locked from here on, so that a repeat waits for this.
        let touch = OnConflict::columns([Column::ProjectId, Column::Key]).update_column(Column::Heard).to_owned();
        Entity::insert(new).on_conflict(touch).exec_without_returning(&transaction).await?;
        let row = uploads(project).filter(Column::Key.eq(key)).one(&transaction).await?;
        let mut row = row.ok_or_else(|| Problem::missing("run"))?;
        if row.run_id == 0 {
            row.run_id = store.receive_run(&transaction, &Run { checkout: Some(checkout), ..run.clone() }).await?;
        }
        let run = store.receive_results(&transaction, row.run_id, results, run.millis.filter(|_| is_over)).await?;
        proposed.keep(&transaction, &store, &run).await?;
        row.is_over |= is_over;
        let changed = upload::ActiveModel {
            run_id: Set(row.run_id),
            is_over: Set(row.is_over),
            ..row.clone().into_active_model()
        };
        Entity::update(changed).exec(&transaction).await?;
        transaction.commit().await?;
        Ok(describe(&row, run))
    }

    pub async fn run(&self, project: i64, id: i64) -> Result<TeamRun> {
        let upload = uploads(project).filter(Column::RunId.eq(id)).one(&self.database).await?;
        let found = upload.zip(self.store(project).run(id).await?);
        found.map(|(upload, run)| describe(&upload, run)).ok_or_else(|| Problem::missing("run"))
    }

    pub async fn latest_runs(&self, project: i64) -> Result<Vec<TeamRun>> {
        let runs = self.store(project).runs(LISTED).await?;
        let rows =
            uploads(project).filter(Column::RunId.is_in(runs.iter().map(|run| run.id))).all(&self.database).await?;
        Ok(runs
            .into_iter()
            .filter_map(|run| Some(describe(rows.iter().find(|it| it.run_id == run.id)?, run)))
            .collect())
    }

    pub async fn report(&self, project: i64, id: i64) -> Result<RunReport> {
        Ok(RunReport { run: self.run(project, id).await?.run, flows: self.store(project).results(id).await? })
    }

    /// The ids of those that are under way.
    pub async fn running(&self, project: i64) -> Result<Vec<i64>> {
        let query = uploads(project).filter(Column::Heard.gt(now() - SILENCE)).filter(Column::IsOver.eq(false));
        Ok(query.order_by_asc(Column::Id).all(&self.database).await?.iter().map(|it| it.run_id).collect())
    }

    /// When a run was last heard from.
    pub async fn last_heard(&self, project: i64) -> Result<Option<i64>> {
        let latest = uploads(project).order_by_desc(Column::Heard).select_only().column(Column::Heard);
        Ok(latest.into_tuple().one(&self.database).await?)
    }

    pub async fn cancel(&self, project: i64, id: i64) -> Result<TeamRun> {
        let update = Entity::update_many().col_expr(Column::IsCancelled, Expr::value(true));
        update.filter(Column::ProjectId.eq(project)).filter(Column::RunId.eq(id)).exec(&self.database).await?;
        self.run(project, id).await
    }

    /// The text is made here, from the stored run, so a member can have the token post nothing else.
    pub async fn comment(
        &self,
        owner: &organisation::Model,
        project: &project::Model,
        id: i64,
        order: CommentRequest,
    ) -> Result<String> {
        let (report, pull_request) = (self.report(project.id, id).await?, order.pull_request.parse::<PullRequest>());
        let none = || {
            Problem::bad("there is no GITHUB_TOKEN here, and the team has none; an admin runs `trodden github-token`")
        };
        let token =
            owner.github_token.as_ref().and_then(|sealed| self.seal.reveal(sealed, owner.id)).ok_or_else(none)?;
        let github = GitHub::new(&self.github, token)?.with_patience(Duration::from_secs(10));
        let link = format!("{}/{}/{}/run?id={id}", self.url, owner.name, project.name);
        let posted = github.comment(&pull_request.map_err(Problem::bad)?, &order.topic, &report, Some(&link)).await;
        posted.map_err(|error| Problem::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))
    }
}
