//! SQLite or PostgreSQL, with the same tables. Runs and results are in those of the `store` crate.

mod migrations;
pub mod tables;

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait, Query};
use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DatabaseTransaction, DbErr, SqliteTransactionMode,
    TransactionOptions, TransactionTrait,
};
use sea_orm_migration::{MigrationName, MigratorTrait};
use trodden_common::{Error, Result};
use trodden_store::Store;

use crate::Settings;

const POSTGRES_CONNECTIONS: u32 = 16;

pub async fn open(settings: &Settings) -> Result<DatabaseConnection> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&settings.data).map_err(Error::writing(&settings.data))?;
    let mut options = ConnectOptions::new(settings.database.as_deref().unwrap_or("sqlite://server"));
    let file = settings.data.join("server.sqlite");
    match &settings.database {
        Some(address) if address.starts_with("postgres") && url::Url::parse(address).is_ok() => {
            options.max_connections(POSTGRES_CONNECTIONS)
        }
        Some(_) => {
            return Err(Error::Request(
                "the database has an address such as postgres://user:password@host/name".into(),
            ));
        }
        // SQLite has one writer, and a queue for its connection is fairer than its own retries. Nothing is acknowledged
        // before it is on the disk.
        None => options.max_connections(1).map_sqlx_sqlite_opts(move |options| {
            let options = options.filename(&file).create_if_missing(true).busy_timeout(Duration::from_secs(30));
            options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full)
        }),
    };
    options.sqlx_logging(false).acquire_timeout(Duration::from_secs(15));
    let opening = async {
        let database = Database::connect(options).await?;
        Store::create_tables(&database)
            .await
            .map_err(|error| sea_orm::DbErr::Migration(Error::from(error).to_string()))?;
        migrations::Migrator::up(&database, None).await.map(|()| database)
    };
    opening.await.map_err(|error| Error::Team(format!("the database cannot be used: {error}")))
}

/// Until it ends, nothing else may be asked of `database`: with SQLite it has the only connection.
pub async fn begin(database: &DatabaseConnection) -> Result<DatabaseTransaction, DbErr> {
    let sqlite_transaction_mode = Some(SqliteTransactionMode::Immediate);
    database.begin_with_options(TransactionOptions { sqlite_transaction_mode, ..Default::default() }).await
}

/// When this database was first opened by a server that deletes what is old.
pub async fn deletes_since(database: &DatabaseConnection) -> Result<i64, DbErr> {
    let mut query = Query::select().column("applied_at").from(migrations::Migrator::migration_table_name()).take();
    let row = database.query_one(query.and_where(Expr::col("version").eq(migrations::Upkeep.name()))).await?;
    row.map_or(Ok(i64::MAX), |row| row.try_get_by_index(0).map(|seconds: i64| seconds * 1000))
}
