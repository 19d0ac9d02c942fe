//! Files that are sent by their digests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use trodden_common::{Error, Result};
use trodden_flow::digest;

use crate::wire::LARGEST_BLOB;

pub enum Blob {
    File(PathBuf),
    Bytes(Vec<u8>),
}

/// By digest.
pub type Blobs = BTreeMap<String, Blob>;

impl Blob {
    pub fn is_smaller_than(&self, limit: u64) -> bool {
        match self {
            Self::Bytes(bytes) => (bytes.len() as u64) < limit,
            Self::File(path) => path.metadata().is_ok_and(|it| it.len() < limit),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes.clone()),
            Self::File(path) => {
                std::fs::read(path).map_err(|error| Error::Request(format!("cannot read {}: {error}", path.display())))
            }
        }
    }
}

/// Gives its digest, unless it is gone or too large.
pub fn add_file(blobs: &mut Blobs, path: PathBuf) -> Option<String> {
    std::fs::metadata(&path).ok().filter(|it| it.len() <= LARGEST_BLOB as u64)?;
    let name = digest(std::fs::read(&path).ok()?);
    blobs.insert(name.clone(), Blob::File(path));
    Some(name)
}

pub fn add_bytes(blobs: &mut Blobs, bytes: Vec<u8>) -> String {
    let name = digest(&bytes);
    blobs.insert(name.clone(), Blob::Bytes(bytes));
    name
}
