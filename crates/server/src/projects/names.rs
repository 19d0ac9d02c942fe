//! Making, renaming and deleting projects. A name that one has had is remembered, since checkouts and links still have it.

use sea_orm::ActiveValue::{NotSet, Set, Unchanged};
use sea_orm::sea_query::OnConflict;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseConnection, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect,
};
use trodden_team::wire::SharedConfig;

use super::settings;
use crate::accounts::checked_name;
use crate::database::tables::former_name;
use crate::database::tables::project::{self, Column, Entity};
use crate::problem::{Problem, Result};
use crate::{App, database};

pub async fn names(database: &impl ConnectionTrait, organisation: i64) -> Result<Vec<String>> {
    let query = Entity::find().filter(Column::OrganisationId.eq(organisation)).order_by_asc(Column::Name);
    Ok(query.all(database).await?.into_iter().map(|project| project.name).collect())
}

/// The one that has the name, or else the last that had it.
pub async fn named(database: &impl ConnectionTrait, organisation: i64, name: &str) -> Result<Option<project::Model>> {
    if let Some(project) = having(database, organisation, name).await? {
        return Ok(Some(project));
    }
    let former = former_name::Entity::find().filter(former_name::Column::OrganisationId.eq(organisation));
    let Some(former) = former.filter(former_name::Column::Name.eq(name)).one(database).await? else { return Ok(None) };
    let message = format!("the project {name} has been deleted; an admin can make it anew, on the organisation's page");
    let deleted = Problem { message, ..Problem::missing("project") };
    Entity::find_by_id(former.project_id).one(database).await?.map(Some).ok_or(deleted)
}

async fn having(database: &impl ConnectionTrait, organisation: i64, name: &str) -> Result<Option<project::Model>> {
    Ok(Entity::find()
        .filter(Column::OrganisationId.eq(organisation))
        .filter(Column::Name.eq(name))
        .one(database)
        .await?)
}

/// For a machine, which brings no deleted project back.
pub async fn provide(database: &impl ConnectionTrait, organisation: i64, typed: &str) -> Result<()> {
    let name = checked_name(typed)?;
    match named(database, organisation, &name).await? {
        Some(_) => Ok(()),
        None => insert(database, organisation, &name).await,
    }
}

/// For an admin, who may give a former name to another project. Gives the name.
pub async fn create(database: &impl ConnectionTrait, organisation: i64, typed: &str) -> Result<String> {
    let name = free_name(database, organisation, typed).await?;
    insert(database, organisation, &name).await.map(|()| name)
}

async fn free_name(database: &impl ConnectionTrait, organisation: i64, typed: &str) -> Result<String> {
    let name = checked_name(typed)?;
    match having(database, organisation, &name).await? {
        Some(_) => Err(Problem::bad(format!("there is a project {name} already"))),
        None => Ok(name),
    }
}

async fn insert(database: &impl ConnectionTrait, organisation: i64, name: &str) -> Result<()> {
    let settings = Set(settings::text_of(name, &SharedConfig::default())?);
    let row = project::ActiveModel { id: NotSet, organisation_id: Set(organisation), name: Set(name.into()), settings };
    let keep = OnConflict::columns([Column::OrganisationId, Column::Name]).do_nothing().to_owned();
    Ok(Entity::insert(row).on_conflict(keep).exec_without_returning(database).await.map(drop)?)
}

/// As it is now. Whatever else would change it waits for the transaction.
pub(super) async fn locked(transaction: &DatabaseTransaction, id: i64) -> Result<project::Model> {
    Entity::find_by_id(id).lock_exclusive().one(transaction).await?.ok_or_else(|| Problem::missing("project"))
}

/// Gives the new name.
pub async fn rename(database: &DatabaseConnection, id: i64, typed: &str) -> Result<String> {
    let transaction = database::begin(database).await?;
    let project = locked(&transaction, id).await?;
    let name = free_name(&transaction, project.organisation_id, typed).await?;
    let settings = Set(settings::text_of(&name, &settings::of(&project)?)?);
    let row = project::ActiveModel { id: Unchanged(id), name: Set(name.clone()), settings, ..Default::default() };
    Entity::update(row).exec(&transaction).await?;
    remember(&transaction, project).await?;
    transaction.commit().await?;
    Ok(name)
}

async fn remember(transaction: &DatabaseTransaction, project: project::Model) -> Result<()> {
    use former_name::Column::{Name, OrganisationId, ProjectId};
    let (organisation_id, name) = (Set(project.organisation_id), Set(project.name));
    let row = former_name::ActiveModel { id: NotSet, organisation_id, name, project_id: Set(project.id) };
    let replace = OnConflict::columns([OrganisationId, Name]).update_column(ProjectId).to_owned();
    Ok(former_name::Entity::insert(row).on_conflict(replace).exec_without_returning(transaction).await.map(drop)?)
}

impl App {
    /// It is out of reach at once. What it has held is left to the sweeper, which a kill only delays.
    pub async fn delete_project(&self, id: i64) -> Result<()> {
        let transaction = database::begin(&self.database).await?;
        remember(&transaction, locked(&transaction, id).await?).await?;
        Entity::delete_by_id(id).exec(&transaction).await?;
        transaction.commit().await?;
        self.mirrors.remove(id).await;
        self.sweeper.notify_one();
        Ok(())
    }
}
