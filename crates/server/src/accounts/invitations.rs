//! Links that work once: for the first account, for a new member, and for a forgotten password.

use axum::http::StatusCode;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, DatabaseConnection, EntityTrait, QueryFilter, Select};
use serde::Deserialize;
use trodden_team::wire::Role;

use super::people::{self, checked_email};
use super::{new_token, organisations, role_named};
use crate::database::tables::invitation::{self, Column, Entity};
use crate::database::tables::person;
use crate::problem::{Problem, Result};
use crate::throttle::Client;
use crate::{App, DAY, database, now};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Acceptance {
    pub password: String,
    /// A new one, once more.
    pub again: String,
    /// These two only for the first account.
    pub email: String,
    pub organisation: String,
}

/// Each of these gives the token.
pub async fn to_found(database: &DatabaseConnection) -> Result<Option<String>> {
    Entity::delete_many().filter(Column::Email.is_null()).exec(database).await?;
    match person::Entity::find().one(database).await? {
        Some(_) => Ok(None),
        None => create(database, (None, None), (Role::Admin, None), DAY).await.map(Some),
    }
}

pub async fn to_join(
    database: &DatabaseConnection,
    organisation: i64,
    email: &str,
    role: Role,
    by: Option<i64>,
) -> Result<String> {
    let (email, members) = (checked_email(email)?, organisations::members(database, organisation).await?);
    if let Some((_, own)) = members.iter().find(|(person, _)| person.email == email) {
        return Err(Problem::bad(format!(
            "there is no need to invite {email}, who is here as {own}; change the role under Members"
        )));
    }
    create(database, (Some(organisation), Some(email)), (role, by), 7 * DAY).await
}

pub async fn to_reset(database: &DatabaseConnection, email: &str) -> Result<String> {
    let person =
        people::with_email(database, &checked_email(email)?).await?.ok_or_else(|| Problem::missing("account"))?;
    create(database, (None, Some(person.email)), (Role::Viewer, None), DAY).await
}

/// It takes the place of any earlier link to the same end.
async fn create(
    database: &DatabaseConnection,
    (organisation, email): (Option<i64>, Option<String>),
    (role, by): (Role, Option<i64>),
    life: i64,
) -> Result<String> {
    let earlier = organisation.map_or(Column::OrganisationId.is_null(), |id| Column::OrganisationId.eq(id));
    let earlier = Condition::all().add(earlier).add(Column::Email.eq(email.clone().unwrap_or_default()));
    Entity::delete_many().filter(Condition::any().add(earlier).add(Column::Expires.lt(now()))).exec(database).await?;
    let (token, hash) = new_token("");
    let row = invitation::ActiveModel {
        id: NotSet,
        hash: Set(hash),
        organisation_id: Set(organisation),
        email: Set(email),
        role: Set(role.to_string()),
        expires: Set(now() + life),
        invited_by: Set(by),
    };
    Entity::insert(row).exec(database).await?;
    Ok(token)
}

pub fn open_in(organisation: i64) -> Select<Entity> {
    Entity::find().filter(Column::OrganisationId.eq(organisation)).filter(Column::Expires.gt(now()))
}

/// Those for that person, to that organisation.
pub(super) async fn end_for(database: &impl ConnectionTrait, organisation: i64, person: i64) -> Result<()> {
    let email = person::Entity::find_by_id(person).one(database).await?.map(|it| it.email).unwrap_or_default();
    let all = Entity::delete_many().filter(Column::OrganisationId.eq(organisation));
    Ok(all.filter(Column::Email.eq(email)).exec(database).await.map(drop)?)
}

/// Those that an admin has made, or may have. Any of them could be their own way back in.
pub(super) async fn end_from(database: &impl ConnectionTrait, organisation: i64, admin: i64) -> Result<()> {
    let theirs = Condition::any().add(Column::InvitedBy.eq(admin)).add(Column::InvitedBy.is_null());
    let all = Entity::delete_many().filter(Column::OrganisationId.eq(organisation));
    Ok(all.filter(theirs).exec(database).await.map(drop)?)
}

pub async fn find(database: &impl ConnectionTrait, token: &str) -> Result<invitation::Model> {
    let query = Entity::find().filter(Column::Hash.eq(trodden_flow::digest(token))).filter(Column::Expires.gt(now()));
    query.one(database).await?.ok_or_else(spent)
}

fn spent() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "this link has been used, replaced or withdrawn, or has expired")
}

impl App {
    /// An account that exists is joined only with its own password, since any admin can invite any address.
    pub async fn accept(
        &self,
        invitation: &invitation::Model,
        given: &Acceptance,
        client: &Client,
    ) -> Result<person::Model> {
        let email = invitation.email.clone().map_or_else(|| checked_email(&given.email), Ok)?;
        let known = people::with_email(&self.database, &email).await?;
        let hash = match known.as_ref().and(invitation.organisation_id) {
            Some(_) => self.check_password(&email, &given.password, client).await.map(|_| None)?,
            None => Some(self.hash_password(&given.password, &given.again).await?),
        };
        let (transaction, is_founder) = (database::begin(&self.database).await?, invitation.email.is_none());
        if Entity::delete_by_id(invitation.id).exec(&transaction).await?.rows_affected == 0
            || (is_founder && known.is_some())
        {
            return Err(spent());
        }
        let person = match (known, hash) {
            (Some(person), Some(hash)) => people::set_password(&transaction, person, hash).await?,
            (Some(person), None) => person,
            (None, hash) => {
                let (email, password) = (Set(email), Set(hash.unwrap_or_default()));
                let row = person::ActiveModel { id: NotSet, email, password, is_founder: Set(is_founder) };
                person::Entity::insert(row).exec_with_returning(&transaction).await?
            }
        };
        if let Some(organisation) = invitation.organisation_id {
            organisations::admit(&transaction, organisation, person.id, role_named(&invitation.role)).await?;
            end_for(&transaction, organisation, person.id).await?;
        } else if is_founder {
            organisations::create(&transaction, &given.organisation, person.id).await?;
        }
        transaction.commit().await?;
        Ok(person)
    }
}
