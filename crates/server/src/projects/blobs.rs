//! Files and pictures by their digests, in a folder or a bucket. No project can name another's.

use std::collections::HashSet;

use axum::body::Bytes;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use trodden_common::Error;
use trodden_team::is_digest;
use trodden_team::wire::MOST_AT_ONCE;

use crate::database::tables::blob::{self, Column, Entity};
use crate::problem::{Problem, Result};
use crate::{App, Settings};

pub struct Blobs(Box<dyn ObjectStore>);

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
        Ok(Self(store))
    }
}

fn path_of(project: i64, digest: &str) -> Result<Path> {
    let is_fit = is_digest(digest).then(|| Path::from(format!("{project}/{}/{digest}", &digest[..2])));
    is_fit.ok_or_else(|| Problem::missing("file"))
}

impl App {
    pub async fn missing_blobs(&self, project: i64, mut digests: HashSet<String>) -> Result<HashSet<String>> {
        for some in Vec::from_iter(digests.iter().filter(|it| is_digest(it)).cloned()).chunks(MOST_AT_ONCE) {
            let query = Entity::find().filter(Column::ProjectId.eq(project)).filter(Column::Digest.is_in(some));
            query.all(&self.database).await?.iter().for_each(|known| _ = digests.remove(&known.digest));
        }
        Ok(digests)
    }

    /// The row comes second, so that one always has its object.
    pub async fn put_blob(&self, project: i64, digest: &str, bytes: Bytes) -> Result<()> {
        if trodden_flow::digest(&bytes) != digest {
            return Err(Problem::bad("the file is not the one that its name says"));
        }
        self.blobs.0.put(&path_of(project, digest)?, bytes.into()).await.map_err(Problem::ours)?;
        let row = blob::ActiveModel { id: NotSet, project_id: Set(project), digest: Set(digest.to_owned()) };
        let keep = OnConflict::columns([Column::ProjectId, Column::Digest]).do_nothing().to_owned();
        Ok(Entity::insert(row).on_conflict(keep).exec_without_returning(&self.database).await.map(drop)?)
    }

    pub async fn blob(&self, project: i64, digest: &str) -> Result<Bytes> {
        match self.blobs.0.get(&path_of(project, digest)?).await {
            Err(object_store::Error::NotFound { .. }) => Err(Problem::missing("file")),
            found => found.map_err(Problem::ours)?.bytes().await.map_err(Problem::ours),
        }
    }
}
