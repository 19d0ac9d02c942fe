//! What a browser, a person's machine or CI shows to get in. Only hashes are stored.

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use trodden_team::wire::Role;

use super::new_token;
use crate::cookies::SESSION;
use crate::database::tables::{key, person};
use crate::problem::{Problem, Result};
use crate::{MINUTE, now};

pub enum Holder {
    Browser { person: i64 },
    Person { person: i64, organisation: i64 },
    Ci { organisation: i64, role: Role },
}

#[derive(Clone)]
pub struct Identity {
    pub key: key::Model,
    pub person: Option<person::Model>,
}

/// Gives the token, which cannot be had again.
pub async fn create(database: &impl ConnectionTrait, holder: Holder, name: &str) -> Result<String> {
    let (person, organisation, role) = match holder {
        Holder::Browser { person } => (Some(person), None, None),
        Holder::Person { person, organisation } => (Some(person), Some(organisation), None),
        Holder::Ci { organisation, role } => (None, Some(organisation), Some(role.to_string())),
    };
    let old = key::Entity::delete_many().filter(key::Column::OrganisationId.is_null());
    old.filter(key::Column::Created.lt(now() - SESSION.life)).exec(database).await?;
    // The prefix lets scanners for secrets know one.
    let (token, hash) = new_token("trodden_");
    let row = key::ActiveModel {
        id: NotSet,
        hash: Set(hash),
        name: Set(name.trim().chars().filter(|it| !it.is_control()).take(80).collect()),
        organisation_id: Set(organisation),
        person_id: Set(person),
        role: Set(role),
        created: Set(now()),
        used: Set(0),
    };
    key::Entity::insert(row).exec(database).await?;
    Ok(token)
}

/// A browser's token opens no API, and no other opens a page.
pub async fn identify(database: &impl ConnectionTrait, token: &str, is_browser: bool) -> Result<Option<Identity>> {
    let found = key::Entity::find().filter(key::Column::Hash.eq(trodden_flow::digest(token))).one(database).await?;
    let is_valid = |key: &key::Model| match key.organisation_id {
        None => is_browser && key.created > now() - SESSION.life,
        Some(_) => !is_browser,
    };
    let Some(key) = found.filter(is_valid) else { return Ok(None) };
    if key.used < now() - 10 * MINUTE {
        let update = key::Entity::update_many().col_expr(key::Column::Used, Expr::value(now()));
        update.filter(key::Column::Id.eq(key.id)).exec(database).await?;
    }
    let person = if let Some(id) = key.person_id { person::Entity::find_by_id(id).one(database).await? } else { None };
    Ok(Some(Identity { key, person }))
}

/// `owner` is the column that names whom it must belong to. A browser's is not among them.
pub async fn find(database: &impl ConnectionTrait, id: i64, owner: (key::Column, i64)) -> Result<key::Model> {
    let query = key::Entity::find_by_id(id).filter(owner.0.eq(owner.1));
    query.filter(key::Column::OrganisationId.is_not_null()).one(database).await?.ok_or_else(|| Problem::missing("key"))
}

/// Says what was done.
pub async fn revoke(database: &impl ConnectionTrait, id: i64, owner: (key::Column, i64)) -> Result<String> {
    let name = find(database, id, owner).await?.name;
    key::Entity::delete_by_id(id).exec(database).await?;
    Ok(format!("the key “{name}” has been revoked"))
}

impl Identity {
    /// As it is shown beside what they have done.
    pub fn name(&self) -> String {
        self.person.as_ref().map_or_else(|| format!("the key “{}”", self.key.name), |person| person.email.clone())
    }

    pub async fn revoke(&self, database: &impl ConnectionTrait) -> Result<()> {
        Ok(key::Entity::delete_by_id(self.key.id).exec(database).await.map(drop)?)
    }
}
