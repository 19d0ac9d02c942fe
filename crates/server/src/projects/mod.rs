//! What a project holds: files, runs, audits, items for review, and the blobs that those name.

pub mod audits;
pub mod blobs;
pub mod files;
pub mod mirror;
mod names;
mod retention;
pub mod review;
pub mod runs;
mod settings;

pub use self::names::{create, named, names, provide, rename};
use crate::problem::{Problem, Result};

/// The name that a client has given to a run or an audit.
fn checked_key(key: &str) -> Result<String> {
    match key.len() <= 64 && key.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(key.to_owned()),
        false => Err(Problem::bad("a key has at most 64 letters and digits")),
    }
}
