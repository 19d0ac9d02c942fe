//! An organisation's projects and members; and for its admins, invitations, keys and the token for GitHub.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use axum::{Extension, Form};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};
use trodden_flow::yaml::inline;
use trodden_team::wire::Role;

use super::since;
use crate::access::Member;
use crate::accounts::keys::{self, Holder};
use crate::accounts::{invitations, organisations};
use crate::database::tables::{invitation, key, person};
use crate::layout::{Frame, Question};
use crate::problem::{Problem, Result};
use crate::sequel::Sequel;
use crate::{App, projects};

#[derive(Template)]
#[template(path = "organisation.html")]
struct Organisation<'a> {
    member: &'a Member,
    url: &'a str,
    projects: Vec<String>,
    members: Vec<(person::Model, Role)>,
    invitations: Vec<invitation::Model>,
    keys: Vec<key::Model>,
    sequel: &'a Sequel,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    CreateProject,
    Invite,
    Withdraw,
    ChangeRole,
    Remove,
    CreateKey,
    Revoke,
    SetToken,
    ForgetToken,
}

#[derive(Deserialize)]
pub struct Order {
    action: Action,
    #[serde(default)]
    text: String,
    #[serde(default)]
    id: i64,
    role: Option<Role>,
}

pub async fn show(State(app): State<Arc<App>>, Extension(member): Extension<Member>, frame: Frame) -> Result<Response> {
    let (database, id) = (&app.database, member.organisation.id);
    let keys = key::Entity::find().filter(key::Column::OrganisationId.eq(id)).order_by_asc(key::Column::Id);
    let body = Organisation {
        member: &member,
        url: &app.url,
        projects: projects::names(database, id).await?,
        members: organisations::members(database, id).await?,
        invitations: invitations::open_in(id).order_by_asc(invitation::Column::Id).all(database).await?,
        keys: keys.all(database).await?,
        sequel: &frame.sequel,
    };
    Ok(frame.page(&member.organisation.name, &body))
}

/// Before an order that cannot be taken back.
pub async fn ask(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    frame: Frame,
    Query(Order { action, id, .. }): Query<Order>,
) -> Result<Response> {
    let (organisation, name) = (member.organisation.id, &member.organisation.name);
    let (title, words, button) = match action {
        Action::Remove => (
            format!("Remove {} from {name}?", email_of(&app, organisation, id).await?),
            "Their own keys are revoked, and the invitations that they have made end. Keys for CI go on working, so \
             revoke any that they have seen.",
            "Remove them",
        ),
        Action::Revoke => (
            format!(
                "Revoke the key “{}”?",
                keys::find(&app.database, id, (key::Column::OrganisationId, organisation)).await?.name
            ),
            "Whatever uses it is refused from now on. It cannot be brought back.",
            "Revoke the key",
        ),
        Action::Withdraw => (
            format!("Withdraw the invitation for {}?", invited(&app, organisation, id).await?),
            "Its link will not work any more.",
            "Withdraw it",
        ),
        Action::ForgetToken => (
            "Forget the token for GitHub?".into(),
            "The server will not comment on pull requests until it is given another.",
            "Forget the token",
        ),
        _ => return Err(Problem::missing("page")),
    };
    let (address, fields) = (&format!("/{name}"), &[("action", inline(&action)), ("id", id.to_string())]);
    Ok(frame.ask(&Question { title, words, button, address, fields, back: address }))
}

pub async fn change(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Form(order): Form<Order>,
) -> Result<Sequel> {
    let (page, action) = (Sequel::at(format!("/{}", member.organisation.name)), inline(&order.action));
    let typed = if matches!(order.action, Action::SetToken) { "" } else { &order.text };
    obey(&app, &member, &order, page.clone()).await.or_else(|problem| page.refusing(problem, &[(&action, typed)]))
}

async fn obey(app: &App, member: &Member, order: &Order, page: Sequel) -> Result<Sequel> {
    let (database, organisation, own) = (&app.database, member.organisation.id, member.identity.key.person_id);
    let (text, id, role) = (order.text.trim(), order.id, order.role.unwrap_or(Role::Viewer));
    let done = match order.action {
        Action::Invite => {
            let token = invitations::to_join(database, organisation, text, role, own).await?;
            return Ok(page.showing(&format!("Invitation link for {text}"), format!("{}/-/join/{token}", app.url)));
        }
        Action::CreateKey if text.is_empty() => return Err(Problem::bad("a key needs a name")),
        Action::CreateKey => {
            let holder = Holder::Ci { organisation, role: role.min(Role::Member) };
            return Ok(page.showing("New key", keys::create(database, holder, text).await?));
        }
        Action::CreateProject => {
            format!("the project {} has been made", projects::create(database, organisation, text).await?)
        }
        Action::ChangeRole => {
            let email = email_of(app, organisation, id).await?;
            organisations::change_member(database, organisation, id, Some(role)).await?;
            format!("the role of {email} is now {role}")
        }
        Action::Remove => {
            let email = email_of(app, organisation, id).await?;
            organisations::change_member(database, organisation, id, None).await?;
            if own == Some(id) {
                return Ok(Sequel::at("/").saying(format!("you have left {}", member.organisation.name)));
            }
            format!("you have removed {email}")
        }
        Action::SetToken => {
            app.set_github_token(organisation, Some(text)).await.map(|()| "the token is kept".into())?
        }
        Action::ForgetToken => {
            app.set_github_token(organisation, None).await.map(|()| "the token is forgotten".into())?
        }
        Action::Revoke => keys::revoke(database, id, (key::Column::OrganisationId, organisation)).await?,
        Action::Withdraw => {
            let email = invited(app, organisation, id).await?;
            invitation::Entity::delete_by_id(id).exec(database).await?;
            format!("the invitation for {email} has been withdrawn")
        }
    };
    Ok(page.saying(done))
}

async fn email_of(app: &App, organisation: i64, person: i64) -> Result<String> {
    let mut members = organisations::members(&app.database, organisation).await?.into_iter();
    members.find(|(it, _)| it.id == person).map(|(it, _)| it.email).ok_or_else(|| Problem::missing("member"))
}

async fn invited(app: &App, organisation: i64, id: i64) -> Result<String> {
    let found = invitations::open_in(organisation).filter(invitation::Column::Id.eq(id)).one(&app.database).await?;
    found.and_then(|it| it.email).ok_or_else(|| Problem::missing("invitation"))
}

impl Organisation<'_> {
    fn holder_of(&self, key: &key::Model) -> String {
        let person = self.members.iter().find(|(person, _)| Some(person.id) == key.person_id);
        person.map_or_else(|| format!("CI, as {}", key.role.as_deref().unwrap_or_default()), |(it, _)| it.email.clone())
    }
}
