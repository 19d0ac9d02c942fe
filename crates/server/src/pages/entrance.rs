//! Signing in and out, and taking up an invitation.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Form};
use sea_orm::EntityTrait;
use serde::Deserialize;

use super::with_query;
use crate::accounts::invitations::{self, Acceptance};
use crate::accounts::keys::{self, Holder, Identity};
use crate::accounts::people::{self, SHORTEST_PASSWORD};
use crate::database::tables::{invitation, organisation, person};
use crate::layout::Frame;
use crate::problem::Result;
use crate::sequel::Sequel;
use crate::throttle::Client;
use crate::{App, cookies};

const SIGN_IN: &str = "/-/sign-in";
pub const PASSWORD_CHANGED: &str =
    "your password has been changed. Your keys are revoked, and your other browsers are signed out";

#[derive(Default, Deserialize, Template)]
#[template(path = "sign_in.html")]
#[serde(default)]
pub struct SignIn {
    email: String,
    password: String,
    next: String,
}

pub async fn show_sign_in(frame: Frame, Query(asked): Query<SignIn>) -> Response {
    frame.page("Sign in", &SignIn { email: frame.sequel.typed("email").to_owned(), ..asked })
}

pub async fn sign_in(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Form(SignIn { email, password, next }): Form<SignIn>,
) -> Result<Response> {
    let is_own =
        next.starts_with('/') && !next.starts_with("//") && next.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');
    let next = if is_own { &next } else { "/" };
    match app.check_password(&email, &password, &client).await {
        Ok(person) => enter(&app, &person, Sequel::at(next)).await,
        Err(problem) => {
            Ok(Sequel::at(with_query(SIGN_IN, "next", next)).refusing(problem, &[("email", &email)])?.into_response())
        }
    }
}

pub async fn enter(app: &App, person: &person::Model, sequel: Sequel) -> Result<Response> {
    let token = keys::create(&app.database, Holder::Browser { person: person.id }, "").await?;
    let (mut response, mark) = (sequel.into_response(), people::mark_for(person, &trodden_team::random_token()));
    app.write_cookie(response.headers_mut(), cookies::SESSION, Some(&token));
    app.write_cookie(response.headers_mut(), cookies::BROWSER, Some(&mark));
    Ok(response)
}

pub async fn sign_out(State(app): State<Arc<App>>, Extension(identity): Extension<Identity>) -> Result<Response> {
    identity.revoke(&app.database).await?;
    let mut response = Sequel::at(SIGN_IN).into_response();
    app.write_cookie(response.headers_mut(), cookies::SESSION, None);
    Ok(response)
}

#[derive(Template)]
#[template(path = "join.html")]
struct Join<'a> {
    title: &'a str,
    invitation: &'a invitation::Model,
    sequel: &'a Sequel,
    asks_own_password: bool,
}

pub async fn show_invitation(State(app): State<Arc<App>>, Path(token): Path<String>, frame: Frame) -> Result<Response> {
    let invitation = &invitations::find(&app.database, &token).await?;
    let organisation =
        organisation::Entity::find_by_id(invitation.organisation_id.unwrap_or(0)).one(&app.database).await?;
    let known = people::with_email(&app.database, invitation.email.as_deref().unwrap_or_default()).await?;
    let title = match (&organisation, &known) {
        (Some(organisation), _) => format!("Join {} as {}", organisation.name, invitation.role),
        (None, Some(_)) => "Choose a new password".into(),
        (None, None) => "Set up this server".into(),
    };
    let asks_own_password = organisation.and(known).is_some();
    Ok(frame.page(&title, &Join { title: &title, invitation, sequel: &frame.sequel, asks_own_password }))
}

pub async fn accept(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Path(token): Path<String>,
    Form(given): Form<Acceptance>,
) -> Result<Response> {
    let invitation = invitations::find(&app.database, &token).await?;
    let is_reset = invitation.organisation_id.is_none() && invitation.email.is_some();
    match app.accept(&invitation, &given, &client).await {
        Ok(person) if is_reset => enter(&app, &person, Sequel::at("/").saying(PASSWORD_CHANGED)).await,
        Ok(person) => enter(&app, &person, Sequel::at("/")).await,
        Err(problem) => {
            let fields = [("email", &*given.email), ("organisation", &given.organisation)];
            Ok(Sequel::at(format!("/-/join/{token}")).refusing(problem, &fields)?.into_response())
        }
    }
}
