//! Opening a project's history, and going on without one that is damaged. It holds nothing that a test needs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DbErr, RuntimeErr, Statement};
use sea_orm_migration::MigratorTrait;
use trodden_common::{Error, warnings};

use super::migrations::Migrator;

/// Checking all of a larger file would slow every command down.
const LARGEST_CHECKED: u64 = 4 << 20;

/// Absent if the file is damaged.
pub(super) async fn connect(path: &Path) -> Result<Option<DatabaseConnection>, DbErr> {
    let (file, mut options) = (path.to_owned(), ConnectOptions::new("sqlite://history"));
    options.sqlx_logging(false).map_sqlx_sqlite_opts(move |options| {
        let options = options.filename(&file).create_if_missing(true).busy_timeout(Duration::from_secs(30));
        options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Normal)
    });
    let opening = async {
        let database = Database::connect(options).await?;
        let is_sound =
            async { Ok(is_sound(&database, path).await? && Migrator::up(&database, None).await.map(|()| true)?) };
        match is_sound.await {
            Ok(true) => Ok(Some(database)),
            other => database.close().await.and(other.map(|_| None)),
        }
    };
    opening.await.or_else(|error| if is_damage(&error) { Ok(None) } else { Err(error) })
}

async fn is_sound(database: &DatabaseConnection, path: &Path) -> Result<bool, DbErr> {
    if path.metadata().is_ok_and(|it| it.len() > LARGEST_CHECKED) {
        return Ok(true);
    }
    let check = Statement::from_string(database.get_database_backend(), "PRAGMA quick_check(1)");
    let said = database.query_one_raw(check).await?.map(|row| row.try_get_by_index::<String>(0)).transpose()?;
    Ok(said.is_some_and(|said| said == "ok"))
}

/// SQLite's codes for a malformed file, and for one that is no database.
pub(super) fn is_damage(error: &DbErr) -> bool {
    let (DbErr::Conn(RuntimeErr::SqlxError(cause))
    | DbErr::Exec(RuntimeErr::SqlxError(cause))
    | DbErr::Query(RuntimeErr::SqlxError(cause))) = error
    else {
        return false;
    };
    let code = cause.as_database_error().and_then(|it| it.code()?.parse::<u32>().ok());
    matches!(code.map(|code| code & 0xff), Some(11 | 26))
}

pub(super) fn set_aside(path: &Path) -> Result<(), Error> {
    let names = trodden_flow::fs::numbered("history.damaged", "-").map(|name| path.with_file_name(name + ".sqlite"));
    let aside = { names }.find(|name| !name.exists()).expect("the numbers do not end");
    std::fs::rename(path, &aside).map_err(Error::writing(path))?;
    for ending in ["-wal", "-shm"] {
        let [from, to] = [path, &aside].map(|file| PathBuf::from(format!("{}{ending}", file.display())));
        _ = std::fs::rename(from, to);
    }
    warnings::warn(&format!("the history of runs was damaged, and begins anew; the old file is {}", aside.display()));
    Ok(())
}
