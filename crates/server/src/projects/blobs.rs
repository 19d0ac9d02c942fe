//! Files and pictures by their digests, in a folder or a bucket. No project can name another's.

use std::collections::HashSet;

use axum::body::Bytes;
use futures_util::future::try_join_all;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use tokio::sync::RwLock;
use trodden_common::Error;
use trodden_team::is_digest;
use trodden_team::wire::MOST_AT_ONCE;

use crate::database::tables::blob::{self, Column, Entity};
use crate::problem::{Problem, Result};
use crate::{App, MINUTE, Settings, now};

/// How exactly a blob's last use is known.
const USED_WITHIN: i64 = 60 * MINUTE;

pub struct Blobs {
    store: Box<dyn ObjectStore>,
    /// Written while some are deleted, so that nobody is told of one, or sends one, that is about to go.
    deleting: RwLock<()>,
}

impl Blobs {
    /// Writes to it, so that a wrong setting shows now.
    pub async fn open(settings: &Settings) -> Result<Self, Error> {
        let failed = |error: object_store::Error| Error::Team(format!("the storage cannot be used: {error}"));
        let store: Box<dyn ObjectStore> = match &settings.storage {
            None => {
                let folder = settings.data.join("objects");
                std::fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
                Box::new(LocalFileSystem::new_with_prefix(folder).map_err(failed)?.with_fsync(true))
            }
            Some(address) => {
                let unfit =
                    || Error::Request("the storage has an address such as s3://bucket, or s3://bucket/folder".into());
                let place = address.strip_prefix("s3://").ok_or_else(unfit)?;
                let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
                let has_plain_endpoint = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"]
                    .into_iter()
                    .any(|name| std::env::var(name).is_ok_and(|url| url.starts_with("http:")));
                // A client gives up after 20 s, and sends it again later.
                let retry = RetryConfig {
                    max_retries: 4,
                    retry_timeout: std::time::Duration::from_secs(15),
                    ..Default::default()
                };
                let builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_allow_http(has_plain_endpoint);
                Box::new(PrefixStore::new(builder.with_retry(retry).build().map_err(failed)?, prefix))
            }
        };
        store.put(&Path::from("trodden"), "The files of a Trodden server.\n".into()).await.map_err(failed)?;
        Ok(Self { store, deleting: RwLock::default() })
    }
}

fn path_of(project: i64, digest: &str) -> Result<Path> {
    let is_fit = is_digest(digest).then(|| Path::from(format!("{project}/{}/{digest}", &digest[..2])));
    is_fit.ok_or_else(|| Problem::missing("file"))
}

impl App {
    /// The others count as used now.
    pub async fn missing_blobs(&self, project: i64, mut digests: HashSet<String>) -> Result<HashSet<String>> {
        let _lock = self.blobs.deleting.read().await;
        for some in Vec::from_iter(digests.iter().filter(|it| is_digest(it)).cloned()).chunks(MOST_AT_ONCE) {
            let query = Entity::find().filter(Column::ProjectId.eq(project)).filter(Column::Digest.is_in(some));
            let known = query.all(&self.database).await?;
            known.iter().for_each(|known| _ = digests.remove(&known.digest));
            let idle = Vec::from_iter(known.iter().filter(|it| it.used < now() - USED_WITHIN).map(|it| it.id));
            if !idle.is_empty() {
                let update = Entity::update_many().col_expr(Column::Used, Expr::value(now()));
                update.filter(Column::Id.is_in(idle)).exec(&self.database).await?;
            }
        }
        Ok(digests)
    }

    /// The row comes second, so that one always has its object.
    pub async fn put_blob(&self, project: i64, digest: &str, bytes: Bytes) -> Result<()> {
        if trodden_flow::digest(&bytes) != digest {
            return Err(Problem::bad("the file is not the one that its name says"));
        }
        let _lock = self.blobs.deleting.read().await;
        self.blobs.store.put(&path_of(project, digest)?, bytes.into()).await.map_err(Problem::ours)?;
        let row = blob::ActiveModel {
            id: NotSet,
            project_id: Set(project),
            digest: Set(digest.to_owned()),
            used: Set(now()),
        };
        let touch = OnConflict::columns([Column::ProjectId, Column::Digest]).update_column(Column::Used).to_owned();
        Ok(Entity::insert(row).on_conflict(touch).exec_without_returning(&self.database).await.map(drop)?)
    }

    /// Those of these rows that have still not been used since `moment`. Gives how many that were.
    pub async fn delete_blobs(&self, ids: &[i64], moment: i64) -> Result<usize> {
        let mut deleted = 0;
        for some in ids.chunks(16) {
            let _lock = self.blobs.deleting.write().await;
            let query = Entity::find().filter(Column::Id.is_in(some.iter().copied())).filter(Column::Used.lt(moment));
            let rows = query.all(&self.database).await?;
            Entity::delete_many().filter(Column::Id.is_in(rows.iter().map(|it| it.id))).exec(&self.database).await?;
            deleted += try_join_all(rows.iter().map(|row| self.delete_object(row))).await?.len();
        }
        Ok(deleted)
    }

    async fn delete_object(&self, row: &blob::Model) -> Result<()> {
        match self.blobs.store.delete(&path_of(row.project_id, &row.digest)?).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            outcome => outcome.map_err(Problem::ours),
        }
    }

    pub async fn blob(&self, project: i64, digest: &str) -> Result<Bytes> {
        match self.blobs.store.get(&path_of(project, digest)?).await {
            Err(object_store::Error::NotFound { .. }) => Err(Problem::missing("file")),
            found => found.map_err(Problem::ours)?.bytes().await.map_err(Problem::ours),
        }
    }
}
