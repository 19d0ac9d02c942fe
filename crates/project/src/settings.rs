//! Changing single keys of trodden.yaml.

use serde_json::Value;
use trodden_common::{Error, Result, write_file};
use trodden_flow::{Source, yaml};

use crate::project::{Project, parse_config};

/// Sets or removes keys of trodden.yaml, each by its path. All else in the file stays as it is.
pub async fn change_settings(project: &Project, changes: &[(Vec<&str>, Option<Value>)]) -> Result<()> {
    let (_lock, path) = (project.lock("settings").await?, project.config_path());
    let mut source = if path.exists() { Source::read(&path, yaml::LARGEST_FILE)? } else { Source::new(&path, "") };
    for (keys, value) in changes {
        let by_hand =
            || Error::Request(format!("changing `{}` would lose a comment; edit the file's text", keys.join(".")));
        source = Source::new(&path, yaml::edit::put(&source, keys, value.as_ref()).ok_or_else(by_hand)?);
    }
    parse_config(&source)?;
    write_file(&path, source.text)
}

/// The text of a YAML file with one key set.
pub fn with_key(source: &Source, keys: &[&str], value: &Value) -> Result<String> {
    let by_hand = || {
        Error::Request(format!(
            "changing `{}` in {} would lose a comment, so nothing was changed",
            keys.join("."),
            source.path.display()
        ))
    };
    yaml::edit::put(source, keys, Some(value)).ok_or_else(by_hand)
}
