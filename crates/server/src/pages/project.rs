//! A project's pages, which are Studio's.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::{Uri, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Redirect, Response, Sse};
use axum::{Extension, Form, Json};
use futures_util::stream;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Deserialize;
use serde_json::Value;
use trodden_store::Attachment;
use trodden_studio::Visitor;
use trodden_team::digest_of_picture;
use trodden_team::wire::Role;

use super::{answer, review};
use crate::App;
use crate::access::{Member, Project};
use crate::database::tables::revision;
use crate::problem::{Problem, Result};

const LOOK_EVERY: Duration = Duration::from_secs(2);
/// The browser then connects anew, and so has its sign-in checked again.
const LOOKS: u32 = 300;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    id: Option<i64>,
    path: String,
}

pub async fn enter(Extension(member): Extension<Member>, Project(project): Project) -> Redirect {
    Redirect::to(&format!("/{}/{}/", member.organisation.name, project.name))
}

async fn visitor(app: &App, member: Member, project: i64) -> Result<Visitor> {
    Ok(Visitor {
        name: member.identity.name(),
        organisation: member.organisation.name,
        is_member: member.role >= Role::Member,
        running: app.running(project).await?,
        review: review::summary(app, project).await?,
    })
}

pub async fn show(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Project(project): Project,
    address: Uri,
    page: &'static str,
) -> Result<Response> {
    let visitor = visitor(&app, member, project.id).await?;
    Ok(app.mirror(&project).await?.pages.show(visitor, page, address).await)
}

pub async fn audit(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Query(asked): Query<Asked>,
) -> Result<Response> {
    let (visitor, (report, all)) = (visitor(&app, member, project.id).await?, app.audits(project.id, asked.id).await?);
    Ok(app.mirror(&project).await?.pages.show_audit(visitor, report, all).await)
}

pub async fn picture(
    State(app): State<Arc<App>>,
    Project(project): Project,
    Query(asked): Query<Asked>,
) -> Result<Response> {
    let digest = match asked.path.strip_prefix(".trodden/review/").and_then(|rest| rest.split_once('/')) {
        Some((item, name)) => app.proposal(project.id, item).await?.read()?.files.remove(name),
        None => digest_of_picture(&asked.path).map(str::to_owned),
    };
    let bytes = app.blob(project.id, &digest.ok_or_else(|| Problem::missing("picture"))?).await?;
    let kind = Attachment::of(&asked.path).ok_or_else(|| Problem::missing("picture"))?.media_type;
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "private, max-age=86400")], bytes).into_response())
}

pub async fn cancel(
    State(app): State<Arc<App>>,
    Project(project): Project,
    Form(asked): Form<Asked>,
) -> Result<Json<Value>> {
    app.cancel(project.id, asked.id.unwrap_or_default()).await?;
    Ok(answer(None, "Its machine will stop in a moment"))
}

/// Tells an open page when a run, a push or a decision has come.
pub async fn events(State(app): State<Arc<App>>, Project(project): Project) -> Response {
    let changes = stream::unfold((app, None, 0), move |(app, seen, mut looks)| async move {
        while looks < LOOKS {
            if looks > 0 {
                app.stop.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)).await?;
            }
            looks += 1;
            let pushed = revision::Entity::find().filter(revision::Column::ProjectId.eq(project.id));
            let pushed = pushed.order_by_desc(revision::Column::Id).one(&app.database).await.ok()?.map(|row| row.id);
            let runs = (app.last_heard(project.id).await.ok()?, app.running(project.id).await.ok()?);
            let now = Some((pushed, runs, app.undecided(project.id).await.ok()?));
            if now != seen {
                return Some((Ok::<_, Infallible>(Event::default().data("changed")), (app, now, looks)));
            }
        }
        None
    });
    // Without that, nginx holds the events back.
    ([("x-accel-buffering", "no")], Sse::new(changes).keep_alive(KeepAlive::default())).into_response()
}
