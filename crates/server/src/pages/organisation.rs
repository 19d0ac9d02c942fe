//! An organisation's projects and members; and for its admins, invitations, keys and the token for GitHub.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Deserialize;
use trodden_team::wire::Role;

use super::{page, since};
use crate::access::Member;
use crate::accounts::keys::{self, Holder};
use crate::accounts::{invitations, organisations};
use crate::database::tables::{invitation, key, person};
use crate::problem::{Problem, Result};
use crate::{App, now, projects};

#[derive(Template)]
#[template(path = "organisation.html")]
struct Organisation<'a> {
    member: &'a Member,
    url: &'a str,
    projects: Vec<String>,
    members: Vec<(person::Model, Role)>,
    invitations: Vec<invitation::Model>,
    keys: Vec<key::Model>,
    secret: Option<Secret>,
}

/// Shown once, with its label.
type Secret = (&'static str, String);

#[derive(Deserialize)]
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

pub async fn show(State(app): State<Arc<App>>, Extension(member): Extension<Member>) -> Result<Response> {
    render(&app, &member, None, None).await
}

pub async fn change(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Form(order): Form<Order>,
) -> Result<Response> {
    match obey(&app, member.organisation.id, order).await {
        Ok(None) => Ok(Redirect::to(&format!("/{}", member.organisation.name)).into_response()),
        Ok(secret) => render(&app, &member, secret, None).await,
        Err(problem) => render(&app, &member, None, Some(problem)).await,
    }
}

async fn obey(app: &App, organisation: i64, Order { action, text, id, role }: Order) -> Result<Option<Secret>> {
    let (database, role) = (&app.database, role.unwrap_or(Role::Viewer));
    match action {
        Action::Invite => {
            let token = invitations::to_join(database, organisation, &text, role).await?;
            return Ok(Some(("Invitation link", format!("{}/-/join/{token}", app.url))));
        }
        Action::CreateKey if text.trim().is_empty() => return Err(Problem::bad("a key needs a name")),
        Action::CreateKey => {
            let holder = Holder::Ci { organisation, role: role.min(Role::Member) };
            return Ok(Some(("New key", keys::create(database, holder, &text).await?)));
        }
        Action::CreateProject => projects::create(database, organisation, &text).await?,
        Action::ChangeRole => organisations::change_member(database, organisation, id, Some(role)).await?,
        Action::Remove => organisations::change_member(database, organisation, id, None).await?,
        Action::SetToken => app.set_github_token(organisation, Some(text.trim())).await?,
        Action::ForgetToken => app.set_github_token(organisation, None).await?,
        Action::Revoke => {
            _ = key::Entity::delete_by_id(id)
                .filter(key::Column::OrganisationId.eq(organisation))
                .exec(database)
                .await?
        }
        Action::Withdraw => {
            invitation::Entity::delete_by_id(id)
                .filter(invitation::Column::OrganisationId.eq(organisation))
                .exec(database)
                .await?;
        }
    }
    Ok(None)
}

async fn render(app: &App, member: &Member, secret: Option<Secret>, problem: Option<Problem>) -> Result<Response> {
    let (database, id) = (&app.database, member.organisation.id);
    let invitations = invitation::Entity::find().filter(invitation::Column::OrganisationId.eq(id));
    let body = Organisation {
        member,
        url: &app.url,
        projects: projects::names(database, id).await?,
        members: organisations::members(database, id).await?,
        invitations: invitations.filter(invitation::Column::Expires.gt(now())).all(database).await?,
        keys: key::Entity::find()
            .filter(key::Column::OrganisationId.eq(id))
            .order_by_asc(key::Column::Id)
            .all(database)
            .await?,
        secret,
    };
    Ok(page(&member.organisation.name, member.identity.person.as_ref(), &body, problem))
}

impl Organisation<'_> {
    fn holder_of(&self, key: &key::Model) -> String {
        let person = self.members.iter().find(|(person, _)| Some(person.id) == key.person_id);
        person.map_or_else(|| format!("CI, as {}", key.role.as_deref().unwrap_or_default()), |(it, _)| it.email.clone())
    }
}
