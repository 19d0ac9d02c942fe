//! A person's edit of a whole file, made somewhere else than in the file: it is checked, and never saved over another edit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use trodden_common::{Error, Result, boxed, unified_diff};
use trodden_flow::{Diagnostic, FlowFile, Source, digest, yaml};
use trodden_project::settings::SettingsEdit;
use trodden_project::{CONFIG_FILE, Project, UnsavedFlow, parse_config};
use trodden_store::versions::{self, Reason};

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
            .and_then(|file| check_id(project, &file).map(|()| file))
            .and_then(|file| UnsavedFlow { file: Arc::new(file), through: None }.plan(project).map(drop)),
    };
    match checked {
        Err(Error::Files(problems)) => Ok(problems),
        other => other.map(|()| Vec::new()),
    }
}

/// All flows are read for it, so an id that the file has already is not checked again.
fn check_id(project: &Project, file: &FlowFile) -> Result<()> {
    let id = project.id_of(file);
    if FlowFile::read(file.path()).is_ok_and(|saved| project.id_of(&saved) == id) {
        return Ok(());
    }
    let is_other = |other: &FlowFile| project.name_of(other.path()) != project.name_of(file.path());
    match project.flow_files().filter(is_other).find(|other| project.id_of(other) == id) {
        Some(other) => Err(project.same_id(file, &other).into()),
        None => Ok(()),
    }
}

/// `text` has plain line ends, and is given those of the file.
#[boxed(?Send)]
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
        true => _ = SettingsEdit::to_text(project, text).commit()?,
        false => _ = versions::put_in_file(project, path, &text, Reason::ManualEdit, None).await?,
    }
    Ok(SaveResult::Saved)
}

fn is_config(project: &Project, path: &Path) -> bool {
    project.name_of(path) == CONFIG_FILE
}

/// Writes a new draft into `folder`, for a person to go on with by hand. Gives its file.
#[boxed(?Send)]
pub async fn create_flow(project: &Project, folder: &Path, name: &str) -> Result<PathBuf> {
    let path = trodden_flow::fs::free_flow_path(folder, name);
    let text = format!("id: {}\n{}", project.id_for(&path), trodden_project::init::outline(name));
    versions::put_in_file(project, &path, &text, Reason::ManualEdit, None).await?;
    Ok(path)
}
