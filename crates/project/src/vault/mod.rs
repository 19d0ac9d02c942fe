//! Named credentials, encrypted, in the user's own folders and never in a project.
//!
//! The key is a random one that is kept apart from it, or else comes from a passphrase. So a vault that travels with a
//! backup of the user's settings is of no use alone.

mod key;

use std::io::Write;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::{Aead, Generate, Key, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result};
use trodden_flow::template;

use crate::project::Project;

const PASSPHRASE_VARIABLE: &str = "TRODDEN_VAULT_PASSPHRASE";
/// Moves the vault and its key to another folder.
const HOME_VARIABLE: &str = "TRODDEN_HOME";
const FORMAT: u32 = 1;

/// Where an entry applies. Two apps may well have a `PASSWORD` each, and neither must be sent the other's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VaultScope {
    /// Absent for every project.
    pub project: Option<PathBuf>,
    /// Absent for every environment.
    pub environment: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    #[serde(flatten)]
    reach: VaultScope,
    value: String,
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    format: u32,
    /// For Argon2id, if the key comes from a passphrase.
    salt: Option<String>,
    nonce: String,
    entries: String,
}

pub struct Vault {
    entries: Vec<Entry>,
    salt: Option<String>,
}

impl VaultScope {
    pub fn of(project: Option<&Project>, environment: Option<&str>) -> Self {
        let root = |project: &Project| {
            Path::new(".").join(project.home()).canonicalize().unwrap_or_else(|_| project.home().to_owned())
        };
        Self { project: project.map(root), environment: environment.map(str::to_owned) }
    }
}

impl Vault {
    /// An empty one if the user has none.
    pub fn open() -> Result<Self> {
        let path = place(dirs::config_dir(), "vault.json")?;
        if !path.exists() {
            return Ok(Self { entries: Vec::new(), salt: None });
        }
        let unreadable = |why: &str| Error::Request(format!("the vault at {} cannot be opened: {why}", path.display()));
        let sealed: Sealed = std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .ok_or_else(|| unreadable("it is damaged"))?;
        if sealed.format > FORMAT {
            return Err(unreadable("a later Trodden wrote it"));
        }
        let cipher = cipher(sealed.salt.as_deref(), false)?;
        let open = || {
            let nonce = XNonce::try_from(&BASE64_STANDARD.decode(&sealed.nonce).ok()?[..]).ok()?;
            serde_json::from_slice(&cipher.decrypt(&nonce, &BASE64_STANDARD.decode(&sealed.entries).ok()?[..]).ok()?)
                .ok()
        };
        let why = if sealed.salt.is_some() {
            "the passphrase is wrong, or it is damaged"
        } else {
            "its key does not fit, or it is damaged"
        };
        Ok(Self { entries: open().ok_or_else(|| unreadable(why))?, salt: sealed.salt })
    }

    /// The value of the narrowest entry that applies at `here`.
    pub(crate) fn get(&self, name: &str, here: &VaultScope) -> Option<&str> {
        let applies = |VaultScope { project, environment }: &VaultScope| {
            (project.is_none() || *project == here.project)
                && (environment.is_none() || *environment == here.environment)
        };
        let found = self.entries.iter().filter(|entry| entry.name == name && applies(&entry.reach));
        found.max_by_key(|entry| &entry.reach).map(|entry| entry.value.as_str())
    }

    /// Names, never values.
    pub fn list(&self) -> Vec<(&str, &VaultScope)> {
        let mut names: Vec<_> = self.entries.iter().map(|entry| (entry.name.as_str(), &entry.reach)).collect();
        names.sort();
        names
    }

    pub fn check_name(name: &str) -> Result<()> {
        if template::is_name(name) && template::is_environment_name(name) {
            return Ok(());
        }
        // What was typed may be NAME=value, so it is not repeated.
        Err(Error::Request("a credential's name is in capitals, such as BUYER_PASSWORD; its value is asked for".into()))
    }

    pub fn set(name: &str, reach: VaultScope, value: &str) -> Result<()> {
        Self::check_name(name)?;
        if value.is_empty() {
            return Err(Error::Request("the value is empty, so nothing was stored".into()));
        }
        Self::change(|entries| {
            entries.retain(|entry| !(entry.name == name && entry.reach == reach));
            entries.push(Entry { name: name.to_owned(), reach, value: value.to_owned() });
            Ok(())
        })
    }

    pub fn remove(name: &str, reach: &VaultScope) -> Result<()> {
        Self::check_name(name)?;
        Self::change(|entries| {
            let found = entries.iter().position(|entry| entry.name == name && entry.reach == *reach);
            let missing =
                || Error::Request(format!("the vault has no {name} there; `trodden vault list` shows what it has"));
            found.map(|at| drop(entries.remove(at))).ok_or_else(missing)
        })
    }

    /// Removes the project's own entries that `is_meant` picks by their name and environment. Gives their names.
    pub fn forget(project: &Project, is_meant: impl Fn(&str, Option<&str>) -> bool) -> Result<Vec<String>> {
        let own = VaultScope::of(Some(project), None).project;
        let goes = |it: &Entry| it.reach.project == own && is_meant(&it.name, it.reach.environment.as_deref());
        let mut names = Vec::from_iter(Self::open()?.entries.into_iter().filter(goes).map(|entry| entry.name));
        if !names.is_empty() {
            Self::change(|entries| {
                entries.retain(|entry| !goes(entry));
                Ok(())
            })?;
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Under a lock, so that two changes at once lose neither.
    fn change(edit: impl FnOnce(&mut Vec<Entry>) -> Result<()>) -> Result<()> {
        let (path, lock) = (place(dirs::config_dir(), "vault.json")?, place(dirs::config_dir(), "vault.lock")?);
        let locked = std::fs::create_dir_all(folder_of(&lock)).and_then(|()| std::fs::File::create(&lock));
        let _lock = locked.and_then(|file| file.lock().map(|()| file)).map_err(Error::writing(&lock))?;
        let mut vault = Self::open()?;
        edit(&mut vault.entries)?;
        // Whoever sets a passphrase expects it to protect a vault that is there already, too.
        vault.salt = vault.salt.or_else(|| passphrase().map(|_| BASE64_STANDARD.encode(XNonce::generate())));
        let (nonce, plain) = (XNonce::generate(), serde_json::to_vec(&vault.entries).map_err(Error::writing(&path))?);
        let entries =
            cipher(vault.salt.as_deref(), true)?.encrypt(&nonce, &plain[..]).map_err(Error::writing(&path))?;
        let sealed = Sealed {
            format: FORMAT,
            salt: vault.salt,
            nonce: BASE64_STANDARD.encode(nonce),
            entries: BASE64_STANDARD.encode(entries),
        };
        write_private(&path, &serde_json::to_vec_pretty(&sealed).map_err(Error::writing(&path))?)
    }
}

fn cipher(salt: Option<&str>, is_for_writing: bool) -> Result<XChaCha20Poly1305> {
    let mut key = Key::<XChaCha20Poly1305>::generate();

    if let Some(salt) = salt {
        let passphrase = passphrase()
            .ok_or_else(|| Error::Request(format!("the vault has a passphrase; set {PASSPHRASE_VARIABLE}")))?;
        let params = argon2::Params::new(19 * 1024, 2, 1, None).expect("these are valid");
        let hasher = argon2::Argon2::new(argon2::Algorithm::Argon2id, argon2::Version::V0x13, params);
        hasher
            .hash_password_into(passphrase.as_bytes(), salt.as_bytes(), &mut key)
            .map_err(|error| Error::Request(format!("the vault is damaged: {error}")))?;
    } else {
        let stored = if is_for_writing { key::keep(&key)? } else { key::read()? };
        key = stored[..].try_into().map_err(|_| Error::Request("the vault's key is damaged".into()))?;
    }
    Ok(XChaCha20Poly1305::new(&key))
}

fn passphrase() -> Option<String> {
    std::env::var(PASSPHRASE_VARIABLE).ok().filter(|passphrase| !passphrase.is_empty())
}

/// A file of this user's settings, beside the vault.
pub fn user_file(name: &str) -> Result<PathBuf> {
    place(dirs::config_dir(), name)
}

fn place(usual: Option<PathBuf>, file: &str) -> Result<PathBuf> {
    let folder = std::env::var_os(HOME_VARIABLE).filter(|folder| !folder.is_empty());
    let folder = folder.map(PathBuf::from).or(usual.map(|folder| folder.join("trodden")));
    folder
        .map(|folder| folder.join(file))
        .ok_or_else(|| Error::Request(format!("there is no home folder; set {HOME_VARIABLE}")))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

/// A temporary file is readable by its owner alone from the start, and stays so when it is renamed.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder_of(path))?;
        let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(Error::writing(path))
}
