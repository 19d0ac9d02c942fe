//! The versions of many flows at once, going to or coming from another machine.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use trodden_common::Result;
use trodden_project::Project;

use super::Reason;
use crate::database::Store;
use crate::history::{VersionHistory, is_same_or_approved, parse};
use crate::versions::FileSnapshot;

/// A text that a flow has had on another machine.
pub struct ReceivedVersion {
    pub text: String,
    pub reason: Reason,
    pub created: DateTime<Utc>,
    pub by: String,
}

/// Up to date. A file that cannot be read is left out.
pub async fn histories(project: &Project, files: &[PathBuf]) -> Result<Vec<VersionHistory>> {
    let (transaction, mut all) = (Store::open(project).await?.transaction().await?, Vec::new());
    for FileSnapshot { id, path, text } in files.iter().filter_map(|path| FileSnapshot::read(project, path).ok()) {
        let mut history = transaction.history(id.as_deref(), &path).await?;
        history.see(&text, Reason::ManualEdit);
        transaction.save(&history).await?;
        all.push(history);
    }
    transaction.commit().await?;
    Ok(all)
}

/// Adds to each flow's history, by its path from the project's root. The caller then writes the last text to its file.
pub async fn receive(project: &Project, flows: &[(String, Vec<ReceivedVersion>)]) -> Result<()> {
    let transaction = Store::open(project).await?.transaction().await?;
    for (path, arrivals) in flows {
        let id = arrivals.last().and_then(|last| parse(&last.text)).map(|file| file.flow.id.unwrap_or(path.clone()));
        let mut history = transaction.history(id.as_deref(), path).await?;
        for ReceivedVersion { text, reason, created, by } in arrivals {
            if history.current().is_some_and(|current| is_same_or_approved(&current.text, text)) {
                history.see(text, *reason);
            } else {
                history.put_in_file(text, *reason);
                let added = history.versions.last_mut().expect("it has just been added");
                (added.created, added.by) = (*created, Some(by.clone()));
            }
        }
        transaction.save(&history).await?;
    }
    Ok(transaction.commit().await?)
}
