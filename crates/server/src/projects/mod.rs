//! What a project holds: files, runs, audits, and the blobs that those name.

pub mod audits;
pub mod blobs;
pub mod files;
pub mod mirror;
pub mod runs;

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder};
use trodden_team::wire::SharedConfig;

use crate::accounts::checked_name;
use crate::database::tables::project::{self, Column, Entity};
use crate::problem::{Problem, Result};

pub async fn names(database: &impl ConnectionTrait, organisation: i64) -> Result<Vec<String>> {
    let query = Entity::find().filter(Column::OrganisationId.eq(organisation)).order_by_asc(Column::Name);
    Ok(query.all(database).await?.into_iter().map(|project| project.name).collect())
}

pub async fn named(database: &impl ConnectionTrait, organisation: i64, name: &str) -> Result<Option<project::Model>> {
    Ok(Entity::find()
        .filter(Column::OrganisationId.eq(organisation))
        .filter(Column::Name.eq(name))
        .one(database)
        .await?)
}

/// Does nothing if it exists.
pub async fn create(database: &impl ConnectionTrait, organisation: i64, typed: &str) -> Result<()> {
    let name = checked_name(typed)?;
    let settings = Set(files::settings_of(&name, &SharedConfig::default())?);
    let row = project::ActiveModel { id: NotSet, organisation_id: Set(organisation), name: Set(name), settings };
    let keep = OnConflict::columns([Column::OrganisationId, Column::Name]).do_nothing().to_owned();
    Ok(Entity::insert(row).on_conflict(keep).exec_without_returning(database).await.map(drop)?)
}

/// The name that a client has given to a run or an audit.
fn checked_key(key: &str) -> Result<String> {
    match key.len() <= 64 && key.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(key.to_owned()),
        false => Err(Problem::bad("a key has at most 64 letters and digits")),
    }
}
