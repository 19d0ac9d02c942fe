//! Organisations, and who is what in them.

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseConnection, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use trodden_team::wire::Role;

use super::keys::Identity;
use super::{checked_name, invitations, role_named};
use crate::database::tables::{device, key, member, organisation, person};
use crate::problem::{Problem, Result};
use crate::{App, database};

pub async fn named(database: &impl ConnectionTrait, name: &str) -> Result<Option<organisation::Model>> {
    Ok(organisation::Entity::find().filter(organisation::Column::Name.eq(name)).one(database).await?)
}

/// Gives its name.
pub async fn create(database: &impl ConnectionTrait, typed: &str, admin: i64) -> Result<String> {
    let name = checked_name(typed)?;
    if named(database, &name).await?.is_some() {
        return Err(Problem::bad(format!("there is an organisation {name} already")));
    }
    let row = organisation::ActiveModel { id: NotSet, name: Set(name.clone()), github_token: Set(None) };
    admit(database, organisation::Entity::insert(row).exec(database).await?.last_insert_id, admin, Role::Admin).await?;
    Ok(name)
}

/// Somebody who is a member keeps their role.
pub async fn admit(database: &impl ConnectionTrait, organisation: i64, person: i64, role: Role) -> Result<()> {
    let row = member::ActiveModel {
        id: NotSet,
        organisation_id: Set(organisation),
        person_id: Set(person),
        role: Set(role.to_string()),
    };
    let keep = OnConflict::columns([member::Column::PersonId, member::Column::OrganisationId]).do_nothing().to_owned();
    Ok(member::Entity::insert(row).on_conflict(keep).exec_without_returning(database).await.map(drop)?)
}

pub async fn role_of(database: &impl ConnectionTrait, identity: &Identity, organisation: i64) -> Result<Option<Role>> {
    let key = &identity.key;
    match key.person_id {
        _ if key.organisation_id.is_some_and(|own| own != organisation) => Ok(None),
        None => Ok(key.role.as_deref().map(role_named)),
        Some(person) => {
            let query = member::Entity::find().filter(member::Column::PersonId.eq(person));
            let found = query.filter(member::Column::OrganisationId.eq(organisation)).one(database).await?;
            Ok(found.map(|member| role_named(&member.role)))
        }
    }
}

pub async fn of_person(database: &impl ConnectionTrait, person: i64) -> Result<Vec<organisation::Model>> {
    let memberships = member::Entity::find().filter(member::Column::PersonId.eq(person)).all(database).await?;
    let query = organisation::Entity::find()
        .filter(organisation::Column::Id.is_in(memberships.iter().map(|it| it.organisation_id)));
    Ok(query.order_by_asc(organisation::Column::Name).all(database).await?)
}

pub async fn members(database: &impl ConnectionTrait, organisation: i64) -> Result<Vec<(person::Model, Role)>> {
    let members = member::Entity::find().filter(member::Column::OrganisationId.eq(organisation)).all(database).await?;
    let roles =
        std::collections::HashMap::<_, _>::from_iter(members.iter().map(|it| (it.person_id, role_named(&it.role))));
    let query = person::Entity::find().filter(person::Column::Id.is_in(roles.keys().copied()));
    let people = query.order_by_asc(person::Column::Email).all(database).await?;
    Ok(people.into_iter().map(|person| (roles[&person.id], person)).map(|(role, person)| (person, role)).collect())
}

/// With no role, the person is removed, and their keys with them.
pub async fn change_member(
    database: &DatabaseConnection,
    organisation: i64,
    person: i64,
    role: Option<Role>,
) -> Result<()> {
    let transaction = database::begin(database).await?;
    // Locked, so that two admins cannot each remove the other.
    let query =
        member::Entity::find().filter(member::Column::OrganisationId.eq(organisation)).order_by_asc(member::Column::Id);
    let members = query.lock_exclusive().all(&transaction).await?;
    let member = members.iter().find(|it| it.person_id == person).ok_or_else(|| Problem::missing("member"))?;
    let (id, was_admin) = (member.id, role_named(&member.role) == Role::Admin);
    if role != Some(Role::Admin) && !members.iter().any(|it| it.id != id && role_named(&it.role) == Role::Admin) {
        return Err(Problem::bad("an organisation keeps at least one admin"));
    }
    invitations::end_for(&transaction, organisation, person).await?;
    if was_admin && role != Some(Role::Admin) {
        invitations::end_from(&transaction, organisation, person).await?;
    }
    if let Some(role) = role {
        let update = member::Entity::update_many().col_expr(member::Column::Role, Expr::value(role.to_string()));
        update.filter(member::Column::Id.eq(id)).exec(&transaction).await?;
    } else {
        member::Entity::delete_by_id(id).exec(&transaction).await?;
        let keys = key::Entity::delete_many().filter(key::Column::OrganisationId.eq(organisation));
        keys.filter(key::Column::PersonId.eq(person)).exec(&transaction).await?;
        device::Entity::delete_many().filter(device::Column::PersonId.eq(person)).exec(&transaction).await?;
    }
    Ok(transaction.commit().await?)
}

impl App {
    pub async fn set_github_token(&self, organisation: i64, token: Option<&str>) -> Result<()> {
        if token.is_some_and(|it| it.is_empty() || it.len() > 4096 || !it.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Problem::bad("that is no token of GitHub's"));
        }
        let sealed = Expr::value(token.map(|token| self.seal.close(token, organisation)));
        let update = organisation::Entity::update_many().col_expr(organisation::Column::GithubToken, sealed);
        Ok(update.filter(organisation::Column::Id.eq(organisation)).exec(&self.database).await.map(drop)?)
    }
}
