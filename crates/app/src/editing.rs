//! A person's edit of a whole file, made somewhere else than in the file: it is checked, and never saved over another edit.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use trodden_flow::{Diagnostic, FlowFile, Source, digest, yaml};

use crate::project::{CONFIG_FILE, parse_config};
use crate::versions::{self, Reason, unified_diff};
use crate::{Error, Project, Result, UnsavedFlow, write_file};

pub enum SaveResult {
    Saved,
    Mistakes(Vec<Diagnostic>),
    /// The file is no longer what the edit began from.
    Conflict {
        digest: String,
        patch: String,
    },
}

/// What an edit is to be based on. A file that does not exist is empty.
pub fn read(path: &Path) -> Result<(String, String)> {
    let text = if path.exists() { Source::read(path, yaml::LARGEST_FILE)?.text } else { String::new() };
    Ok((digest(&text), text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

/// Of a flow, or of trodden.yaml.
pub fn mistakes_in(project: &Project, path: &Path, text: &str) -> Result<Vec<Diagnostic>> {
    if text.len() as u64 > yaml::LARGEST_FILE {
        return Err(Error::Request("the text is larger than the limit of 1 MiB".into()));
    }
    let source = Source::new(path, text);
    let checked = match is_config(project, path) {
        true => parse_config(&source).map(drop),
        false => FlowFile::parse(source)
            .map_err(Error::from)
            .and_then(|file| UnsavedFlow { file: Arc::new(file), through: None }.plan(project).map(drop)),
    };
    match checked {
        Err(Error::Files(problems)) => Ok(problems),
        other => other.map(|()| Vec::new()),
    }
}

/// `text` has plain line ends, and is given those of the file.
pub async fn save(project: &Project, path: &Path, based_on: &str, text: &str) -> Result<SaveResult> {
    let _lock = project.lock(if is_config(project, path) { "settings" } else { "flows" }).await?;
    let ((digest, on_disk), mistakes) = (read(path)?, mistakes_in(project, path, text)?);
    if digest != based_on && on_disk != text {
        return Ok(SaveResult::Conflict { digest, patch: unified_diff(&on_disk, text, "on disk", "yours") });
    } else if !mistakes.is_empty() {
        return Ok(SaveResult::Mistakes(mistakes));
    }
    let has_crlf = std::fs::read(path).is_ok_and(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n"));
    let text = if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
    match is_config(project, path) {
        true => write_file(path, text)?,
        false => _ = versions::put_in_file(project, path, &text, Reason::ManualEdit, None).await?,
    }
    Ok(SaveResult::Saved)
}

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

fn is_config(project: &Project, path: &Path) -> bool {
    project.name_of(path) == CONFIG_FILE
}
