//! Links that work once: for the first account, for a new member, and for a forgotten password.

use axum::http::StatusCode;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseConnection, EntityTrait, QueryFilter};
use serde::Deserialize;
use trodden_team::wire::Role;

use super::people::{self, checked_email};
use super::{new_token, organisations, role_named};
use crate::database::tables::invitation::{self, Column, Entity};
use crate::database::tables::person;
use crate::problem::{Problem, Result};
use crate::{App, DAY, database, now};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Acceptance {
    pub password: String,
    /// These two only for the first account.
    pub email: String,
    pub organisation: String,
}

/// Each of these gives the token.
pub async fn to_found(database: &DatabaseConnection) -> Result<Option<String>> {
    Entity::delete_many().filter(Column::Email.is_null()).exec(database).await?;
    match person::Entity::find().one(database).await? {
        Some(_) => Ok(None),
        None => create(database, (None, None), Role::Admin, DAY).await.map(Some),
    }
}

pub async fn to_join(database: &DatabaseConnection, organisation: i64, email: &str, role: Role) -> Result<String> {
    create(database, (Some(organisation), Some(checked_email(email)?)), role, 7 * DAY).await
}

pub async fn to_reset(database: &DatabaseConnection, email: &str) -> Result<String> {
    let person =
        people::with_email(database, &checked_email(email)?).await?.ok_or_else(|| Problem::missing("account"))?;
    create(database, (None, Some(person.email)), Role::Viewer, DAY).await
}

async fn create(
    database: &DatabaseConnection,
    to: (Option<i64>, Option<String>),
    role: Role,
    life: i64,
) -> Result<String> {
    Entity::delete_many().filter(Column::Expires.lt(now())).exec(database).await?;
    let (token, hash) = new_token("");
    let row = invitation::ActiveModel {
        id: NotSet,
        hash: Set(hash),
        organisation_id: Set(to.0),
        email: Set(to.1),
        role: Set(role.to_string()),
        expires: Set(now() + life),
    };
    Entity::insert(row).exec(database).await?;
    Ok(token)
}

pub async fn find(database: &impl ConnectionTrait, token: &str) -> Result<invitation::Model> {
    let query = Entity::find().filter(Column::Hash.eq(trodden_flow::digest(token))).filter(Column::Expires.gt(now()));
    query.one(database).await?.ok_or_else(spent)
}

fn spent() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "this link has been used, or has expired")
}

impl App {
    /// Gives the person's id. An account that exists is joined only with its own password, since any admin can invite any address.
    pub async fn accept(&self, invitation: &invitation::Model, given: &Acceptance, client: &str) -> Result<i64> {
        let email = invitation.email.clone().map_or_else(|| checked_email(&given.email), Ok)?;
        let known = people::with_email(&self.database, &email).await?.map(|person| person.id);
        let hash = match known.and(invitation.organisation_id) {
            Some(_) => self.check_password(&email, &given.password, client).await.map(|_| None)?,
            None => Some(self.hash_password(&given.password).await?),
        };
        let (transaction, is_founder) = (database::begin(&self.database).await?, invitation.email.is_none());
        if Entity::delete_by_id(invitation.id).exec(&transaction).await?.rows_affected == 0
            || (is_founder && known.is_some())
        {
            return Err(spent());
        }
        let person = match (known, hash) {
            (Some(id), Some(hash)) => people::set_password(&transaction, id, hash).await.map(|()| id)?,
            (Some(id), None) => id,
            (None, hash) => {
                let (email, password) = (Set(email), Set(hash.unwrap_or_default()));
                let row = person::ActiveModel { id: NotSet, email, password, is_founder: Set(is_founder) };
                person::Entity::insert(row).exec(&transaction).await?.last_insert_id
            }
        };
        if let Some(organisation) = invitation.organisation_id {
            organisations::admit(&transaction, organisation, person, role_named(&invitation.role)).await?;
        } else if is_founder {
            organisations::create(&transaction, &given.organisation, person).await?;
        }
        transaction.commit().await?;
        Ok(person)
    }
}
