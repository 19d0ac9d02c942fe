//! The JSON API. `routes.rs` says who may call what.

use std::collections::HashSet;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Path, Query, Request, State};
use axum::{Extension, Form, Json};
use sea_orm::EntityTrait;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_common::stored;
use trodden_project::Selection;
use trodden_store::RunReport;
use trodden_team::wire::{
    CommentRequest, DEVICE_GRANT, DeviceCode, GithubToken, Granted, Listed, Me, Proposal, Push, Revisions, TeamRun,
    Upload,
};

use crate::App;
use crate::access::{Member, Project};
use crate::accounts::keys::Identity;
use crate::accounts::organisations;
use crate::database::tables::organisation;
use crate::problem::{Problem, Result};
use crate::throttle::Client;

type Shared = State<Arc<App>>;
type Answer<T = ()> = Result<Json<T>>;

/// A JSON body, without the control codes that would act on other members' terminals.
pub struct Sent<T>(T);

/// The parts of a path. Each route has only some.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    project: String,
    key: String,
    id: i64,
}

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Sent<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self> {
        let body = Json::<Value>::from_request(request, app).await;
        let Json(value) = body.map_err(|why| Problem::new(why.status(), why.body_text()))?;
        stored::from_foreign(value).map(Self).map_err(|why| Problem::bad(format!("the request cannot be read: {why}")))
    }
}

pub async fn health(State(app): Shared) -> Answer<Value> {
    app.database.ping().await?;
    Ok(Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") })))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Grant {
    client_id: String,
    /// The organisation to sign in to, or nothing.
    scope: String,
    grant_type: String,
    device_code: String,
}

pub async fn begin_device(
    State(app): Shared,
    Extension(client): Extension<Client>,
    Form(asked): Form<Grant>,
) -> Answer<DeviceCode> {
    if asked.client_id.is_empty() {
        return Err(Problem::bad("invalid_request"));
    }
    let wanted = Some(asked.scope).filter(|name| !name.is_empty() && trodden_team::login::is_name(name));
    app.begin_device(&client.address, wanted).await.map(Json)
}

pub async fn poll_device(State(app): Shared, Form(grant): Form<Grant>) -> Answer<Granted> {
    if grant.grant_type != DEVICE_GRANT {
        return Err(Problem::bad("unsupported_grant_type"));
    }
    Ok(Json(Granted { access_token: app.poll_device(&grant.device_code).await?, token_type: "Bearer".into() }))
}

pub async fn me(State(app): Shared, Extension(identity): Extension<Identity>) -> Answer<Me> {
    let id = identity.key.organisation_id.unwrap_or_default();
    let found = organisation::Entity::find_by_id(id).one(&app.database).await?;
    let role = organisations::role_of(&app.database, &identity, id).await?;
    let (organisation, role) = found.zip(role).ok_or_else(|| Problem::missing("organisation"))?;
    Ok(Json(Me { name: identity.name(), organisation: organisation.name, role }))
}

pub async fn sign_out(State(app): Shared, Extension(identity): Extension<Identity>) -> Answer {
    identity.revoke(&app.database).await.map(Json)
}

pub async fn set_github_token(
    State(app): Shared,
    Extension(member): Extension<Member>,
    Sent(given): Sent<GithubToken>,
) -> Answer {
    app.set_github_token(member.organisation.id, given.token.as_deref()).await.map(Json)
}

pub async fn projects(State(app): Shared, Extension(member): Extension<Member>) -> Answer<Vec<String>> {
    crate::projects::names(&app.database, member.organisation.id).await.map(Json)
}

pub async fn project(_: Project) -> Json<()> {
    Json(())
}

pub async fn create_project(
    State(app): Shared,
    Extension(member): Extension<Member>,
    Path(named): Path<Named>,
) -> Answer {
    crate::projects::provide(&app.database, member.organisation.id, &named.project).await.map(Json)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    suite: Option<String>,
    path: Option<String>,
    after: i64,
}

pub async fn suites(State(app): Shared, Project(project): Project) -> Answer<Vec<Listed>> {
    let list =
        |project: &_| Ok(trodden_project::suites::all(project, &mut Vec::new())?.iter().map(Listed::from).collect());
    from_mirror(&app, &project, list).await
}

pub async fn flows(
    State(app): Shared,
    Project(project): Project,
    Query(Asked { suite, .. }): Query<Asked>,
) -> Answer<Vec<Listed>> {
    let list = |project: &_| {
        Ok(Selection { suite, ..Selection::default() }.load(project)?.flows.iter().map(Listed::from).collect())
    };
    from_mirror(&app, &project, list).await
}

async fn from_mirror(
    app: &Arc<App>,
    project: &crate::database::tables::project::Model,
    list: impl FnOnce(&trodden_project::Project) -> trodden_common::Result<Vec<Listed>> + Send + 'static,
) -> Answer<Vec<Listed>> {
    let root = app.mirror(project).await?.root;
    let own = format!("{}{}", root.display(), std::path::MAIN_SEPARATOR);
    let listed = tokio::task::spawn_blocking(move || list(&trodden_project::Project::find(&root)?)).await;
    listed.map_err(Problem::ours)?.map(Json).map_err(|why| Problem::bad(why.to_string().replace(&own, "")))
}

pub async fn revisions(State(app): Shared, Project(project): Project, Query(asked): Query<Asked>) -> Answer<Revisions> {
    app.revisions(&project, asked.path.as_deref(), asked.after).await.map(Json)
}

pub async fn push(
    State(app): Shared,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Sent(push): Sent<Push>,
) -> Answer {
    app.push(&project, &member.identity.name(), push).await.map(Json)
}

pub async fn missing_blobs(
    State(app): Shared,
    Project(project): Project,
    Sent(digests): Sent<HashSet<String>>,
) -> Answer<HashSet<String>> {
    app.missing_blobs(project.id, digests).await.map(Json)
}

pub async fn blob(State(app): Shared, Project(project): Project, Path(named): Path<Named>) -> Result<Bytes> {
    app.blob(project.id, &named.key).await
}

pub async fn put_blob(State(app): Shared, Project(project): Project, Path(named): Path<Named>, bytes: Bytes) -> Answer {
    app.put_blob(project.id, &named.key, bytes).await.map(Json)
}

pub async fn upload(
    State(app): Shared,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Path(named): Path<Named>,
    Sent(upload): Sent<Upload>,
) -> Answer<TeamRun> {
    app.receive(project.id, &named.key, member.identity.name(), upload).await.map(Json)
}

pub async fn upload_audit(
    State(app): Shared,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Path(named): Path<Named>,
    Sent(report): Sent<trodden_audit::Report>,
) -> Answer {
    app.receive_audit(project.id, &named.key, &member.identity.name(), &report).await.map(Json)
}

pub async fn review(State(app): Shared, Project(project): Project) -> Answer<Vec<Proposal>> {
    app.proposals(project.id).await.map(Json)
}

pub async fn runs(State(app): Shared, Project(project): Project) -> Answer<Vec<TeamRun>> {
    app.latest_runs(project.id).await.map(Json)
}

pub async fn run(State(app): Shared, Project(project): Project, Path(named): Path<Named>) -> Answer<TeamRun> {
    app.run(project.id, named.id).await.map(Json)
}

pub async fn report(State(app): Shared, Project(project): Project, Path(named): Path<Named>) -> Answer<RunReport> {
    app.report(project.id, named.id).await.map(Json)
}

pub async fn cancel(State(app): Shared, Project(project): Project, Path(named): Path<Named>) -> Answer<TeamRun> {
    app.cancel(project.id, named.id).await.map(Json)
}

pub async fn comment(
    State(app): Shared,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Path(named): Path<Named>,
    Sent(order): Sent<CommentRequest>,
) -> Answer<String> {
    app.comment(&member.organisation, &project, named.id, order).await.map(Json)
}
