//! Where the vault's random key is: in the system's keyring, or in a file on a machine that has none.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use keyring::Entry;
use trodden_common::{Error, Result};

use super::{HOME_VARIABLE, place, write_private};

pub(super) fn read() -> Result<Vec<u8>> {
    let path = file()?;
    std::fs::read(&path).ok().or_else(|| read_entry(&entry()?)).ok_or_else(|| {
        Error::Request(format!(
            "the vault's key is missing: it is not at {}, nor in a keyring that is open to this session",
            path.display()
        ))
    })
}

/// Gives the key that there is, or else makes `new` the key. One in a file moves into the keyring.
pub(super) fn keep(new: &[u8]) -> Result<Vec<u8>> {
    let path = file()?;
    let key = match read() {
        Ok(key) if !path.exists() => return Ok(key),
        Ok(key) => key,
        // A new key would lock out whoever can reach the old one.
        Err(error) if super::user_file("vault.json")?.exists() => return Err(error),
        Err(_) => new.to_vec(),
    };
    // As text, since some keyrings hold nothing else.
    let is_kept = |entry: Entry| {
        entry.set_password(&BASE64_STANDARD.encode(&key)).is_ok() && read_entry(&entry).as_ref() == Some(&key)
    };
    match (entry().is_some_and(is_kept), path.exists()) {
        (true, true) => std::fs::remove_file(&path).map_err(Error::writing(&path))?,
        (false, false) => write_private(&path, &key)?,
        _ => {}
    }
    Ok(key)
}

fn file() -> Result<PathBuf> {
    place(dirs::data_local_dir(), "vault.key")
}

/// Absent if the user has named a folder for the key, and on a system whose keyring is not known.
fn entry() -> Option<Entry> {
    let is_wanted = std::env::var_os(HOME_VARIABLE).is_none_or(|folder| folder.is_empty());
    let vault = super::user_file("vault.json")
        .ok()
        .filter(|_| is_wanted && cfg!(any(target_os = "linux", target_os = "macos", windows)))?;
    Entry::new("trodden", &vault.to_string_lossy()).ok()
}

fn read_entry(entry: &Entry) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(entry.get_password().ok()?).ok()
}
