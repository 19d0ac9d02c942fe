//! Which flows have come from a team's server. They are restricted until this machine's owner vouches for them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, stored};
use trodden_flow::{FlowFile, digest};

use crate::project::Project;

/// By path, the digest of the text that came. A flow stays restricted if it is edited, or if it is moved.
type Received = BTreeMap<String, String>;

fn file(project: &Project) -> PathBuf {
    project.state_folder().join("received.json")
}

fn digest_of(text: &str) -> String {
    digest(text.replace("\r\n", "\n"))
}

/// Tells whether a flow has come from the team, unless none has. If the list cannot be read, any flow may be on it.
pub fn test(project: &Project) -> Option<impl Fn(&FlowFile) -> bool + Send + Sync + use<>> {
    let received = stored::read::<Received>(&file(project)).transpose()?;
    let (is_unreadable, received) = (received.is_err(), received.unwrap_or_default());
    // Many file systems take one name for the other, whatever their case.
    let paths = HashSet::<String>::from_iter(received.keys().map(|path| path.to_lowercase()));
    let (texts, root) = (HashSet::<String>::from_iter(received.into_values()), project.root.clone());
    Some(move |file: &FlowFile| {
        is_unreadable
            || paths.contains(&trodden_flow::fs::relative(file.path(), &root).to_lowercase())
            || texts.contains(&digest_of(&file.source.text))
    })
}

/// For before the files are written. Each is a path from the project's root, and a text.
pub async fn note<'a>(project: &Project, flows: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
    change(project, |all| all.extend(flows.map(|(path, text)| (path.to_owned(), digest_of(text))))).await
}

/// The paths of those that are still there.
pub fn all(project: &Project) -> Result<Vec<String>> {
    let received: Received = stored::read(&file(project))?.unwrap_or_default();
    Ok(received.into_keys().filter(|path| project.root.join(path).exists()).collect())
}

/// Lifts the restriction of the flows at or below `paths`. Gives those that had it.
pub async fn trust(project: &Project, paths: &[PathBuf]) -> Result<Vec<String>> {
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        return Err(Error::Request(format!("there is no file or folder {}", missing.display())));
    }
    let names = Vec::from_iter(paths.iter().map(|path| project.name_of(path)));
    let moved = HashSet::<String>::from_iter(paths.iter().flat_map(std::fs::read_to_string).map(|it| digest_of(&it)));
    let is_meant = |path: &String, text: &mut String| {
        names.iter().any(|name| Path::new(path).starts_with(name)) || moved.contains(text)
    };
    change(project, |all| all.extract_if(.., is_meant).map(|(path, _)| path).collect()).await
}

async fn change<T>(project: &Project, edit: impl FnOnce(&mut Received) -> T) -> Result<T> {
    let _lock = project.lock("received").await?;
    let mut all = stored::read(&file(project))?.unwrap_or_default();
    let outcome = edit(&mut all);
    stored::write(&file(project), &all).map(|()| outcome)
}

impl Project {
    /// What a person who meets the restriction in `file` can do about it.
    pub fn how_to_trust(&self, file: &FlowFile) -> String {
        match self.queued {
            Some(_) => "a flow from the queue counts as an agent's, unless the worker has `--trust`".into(),
            None => format!(
                "a flow from the team counts as an agent's; once you have read it, lift that with `trodden trust {}`",
                file.path().display()
            ),
        }
    }
}
