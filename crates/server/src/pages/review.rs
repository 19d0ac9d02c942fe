//! Deciding on what CI has left for review. The page is Studio's.

use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Form, Json};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::Deserialize;
use serde_json::Value;
use trodden_studio::{DecidedItem, TeamReview, WaitingItem};
use trodden_team::wire::Proposal;

use super::{answer, with_query};
use crate::App;
use crate::access::{Member, Project};
use crate::database::tables::proposal::Column;
use crate::problem::Result;
use crate::projects::review;

/// Of the decisions that can be taken back.
const LISTED: u64 = 20;

#[derive(Deserialize)]
pub struct Fields {
    id: String,
    #[serde(default)]
    accept: bool,
    /// The item to go on to.
    #[serde(default)]
    next: String,
}

pub(super) async fn summary(app: &App, project: i64) -> Result<TeamReview> {
    let waiting = review::of(project).filter(Column::Decision.is_null()).order_by_asc(Column::Id).select_only();
    let waiting = waiting.columns([Column::Id, Column::RunId, Column::Branch]).into_tuple().all(&app.database).await?;
    let waiting = waiting.into_iter().map(|(id, run, branch)| WaitingItem { id: review::id_of(id), run, branch });
    let mut summary = TeamReview { waiting: waiting.collect(), decided: Vec::new() };
    let decided = review::of(project).filter(Column::Decision.is_not_null()).order_by_desc(Column::Heard);
    for row in decided.limit(LISTED).all(&app.database).await? {
        let Proposal { item, decision: Some(decision), .. } = row.read()? else { continue };
        let (is_accepted, by, made) = (decision.is_accepted, decision.by, decision.made);
        summary.decided.push(DecidedItem { item, branch: row.branch, is_accepted, by, made });
    }
    summary.decided.sort_by_key(|it| std::cmp::Reverse(it.made));
    Ok(summary)
}

pub async fn decide(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Form(given): Form<Fields>,
) -> Result<Json<Value>> {
    app.decide(project.id, &given.id, given.accept, member.identity.name()).await?;
    let next = if given.next.is_empty() { "review".into() } else { with_query("review", "id", &given.next) };
    Ok(answer(Some(next), if given.accept { "Accepted. It comes with the next pull." } else { "Rejected." }))
}

pub async fn undo(
    State(app): State<Arc<App>>,
    Project(project): Project,
    Form(given): Form<Fields>,
) -> Result<Json<Value>> {
    app.undo_decision(project.id, &given.id).await?;
    Ok(answer(Some(with_query("review", "id", &given.id)), "It waits again. Where it has been pulled, it stays."))
}
