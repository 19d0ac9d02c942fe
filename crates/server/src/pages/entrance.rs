//! Signing in and out, taking up an invitation, and approving a device.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use sea_orm::EntityTrait;
use serde::Deserialize;

use super::{message, page};
use crate::App;
use crate::access::{COOKIE, Client, Person};
use crate::accounts::invitations::{self, Acceptance};
use crate::accounts::keys::{self, Holder, Identity, SESSION_DAYS};
use crate::accounts::organisations;
use crate::accounts::people::{self, SHORTEST_PASSWORD};
use crate::database::tables::{device, invitation, organisation, person};
use crate::problem::{Problem, Result};

#[derive(Default, Deserialize, Template)]
#[template(path = "sign_in.html")]
#[serde(default)]
pub struct SignIn {
    email: String,
    password: String,
    next: String,
}

pub async fn show_sign_in(Query(asked): Query<SignIn>) -> Response {
    page("Sign in", None, &asked, None)
}

pub async fn sign_in(
    State(app): State<Arc<App>>,
    Extension(Client(client)): Extension<Client>,
    Form(given): Form<SignIn>,
) -> Result<Response> {
    match app.check_password(&given.email, &given.password, &client).await {
        Ok(person) => enter(&app, person.id, &given.next).await,
        Err(problem) => Ok(page("Sign in", None, &given, Some(problem))),
    }
}

/// `next` is followed only to a page of this server's.
pub async fn enter(app: &App, person: i64, next: &str) -> Result<Response> {
    let is_own =
        next.starts_with('/') && !next.starts_with("//") && next.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');
    let token = keys::create(&app.database, Holder::Browser { person }, "").await?;
    Ok(with_cookie(app, &token, SESSION_DAYS, if is_own { next } else { "/" }))
}

fn with_cookie(app: &App, token: &str, days: i64, next: &str) -> Response {
    // Lax, so that a link in a pull request opens its run.
    let cookie = cookie::Cookie::build((COOKIE, token)).path("/").http_only(true).same_site(cookie::SameSite::Lax);
    let cookie = cookie.secure(app.url.starts_with("https:")).max_age(cookie::time::Duration::days(days));
    ([(header::SET_COOKIE, cookie.to_string())], Redirect::to(next)).into_response()
}

pub async fn sign_out(State(app): State<Arc<App>>, Extension(identity): Extension<Identity>) -> Result<Response> {
    identity.revoke(&app.database).await.map(|()| with_cookie(&app, "", 0, "/-/sign-in"))
}

#[derive(Template)]
#[template(path = "join.html")]
struct Join<'a> {
    title: &'a str,
    invitation: &'a invitation::Model,
    given: &'a Acceptance,
    asks_own_password: bool,
}

pub async fn show_invitation(State(app): State<Arc<App>>, Path(token): Path<String>) -> Result<Response> {
    invitation_page(&app, &invitations::find(&app.database, &token).await?, &Acceptance::default(), None).await
}

pub async fn accept(
    State(app): State<Arc<App>>,
    Extension(Client(client)): Extension<Client>,
    Path(token): Path<String>,
    Form(given): Form<Acceptance>,
) -> Result<Response> {
    let invitation = invitations::find(&app.database, &token).await?;
    match app.accept(&invitation, &given, &client).await {
        Ok(person) => enter(&app, person, "/").await,
        Err(problem) => invitation_page(&app, &invitation, &given, Some(problem)).await,
    }
}

async fn invitation_page(
    app: &App,
    invitation: &invitation::Model,
    given: &Acceptance,
    problem: Option<Problem>,
) -> Result<Response> {
    let organisation =
        organisation::Entity::find_by_id(invitation.organisation_id.unwrap_or(0)).one(&app.database).await?;
    let known = people::with_email(&app.database, invitation.email.as_deref().unwrap_or_default()).await?;
    let title = match (&organisation, &known) {
        (Some(organisation), _) => format!("Join {} as {}", organisation.name, invitation.role),
        (None, Some(_)) => "Choose a new password".into(),
        (None, None) => "Set up this server".into(),
    };
    let asks_own_password = organisation.and(known).is_some();
    Ok(page(&title, None, &Join { title: &title, invitation, given, asks_own_password }, problem))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ApprovalForm {
    code: String,
    organisation: String,
    /// Anything, if the button was pressed.
    approve: String,
}

#[derive(Template)]
#[template(path = "device.html")]
struct Device {
    /// Absent until a code has been typed.
    device: Option<device::Model>,
    organisations: Vec<organisation::Model>,
}

pub async fn show_device(
    State(app): State<Arc<App>>,
    Person(person): Person,
    Query(asked): Query<ApprovalForm>,
) -> Result<Response> {
    let found = if asked.code.is_empty() { None } else { Some(app.waiting_device(&asked.code, person.id).await) };
    device_page(&app, &person, found.transpose()).await
}

pub async fn decide_device(
    State(app): State<Arc<App>>,
    Person(person): Person,
    Form(decision): Form<ApprovalForm>,
) -> Result<Response> {
    let own = organisations::of_person(&app.database, person.id).await?;
    let chosen = own.iter().find(|it| it.name == decision.organisation && !decision.approve.is_empty());
    match (app.decide_device(&decision.code, person.id, chosen.map(|it| it.id)).await, chosen) {
        (Err(problem), _) => device_page(&app, &person, Err(problem)).await,
        (Ok(()), Some(_)) => {
            message("The machine is signed in", "you can close this page, and go back to it", Some(&person))
        }
        (Ok(()), None) => message("The machine was denied", "it has not been given a key", Some(&person)),
    }
}

async fn device_page(app: &App, person: &person::Model, found: Result<Option<device::Model>>) -> Result<Response> {
    let (problem, organisations) =
        (found.as_ref().err().cloned(), organisations::of_person(&app.database, person.id).await?);
    Ok(page("Sign a machine in", Some(person), &Device { device: found.ok().flatten(), organisations }, problem))
}
