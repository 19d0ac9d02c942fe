//! The versions of many flows at once, going to or coming from another machine.

use std::path::PathBuf;

use chrono::{DateTime, Utc};

use super::history::{is_same_or_approved, parse};
use super::{History, Reason, Sighting};
use crate::{Project, Result, Store};

/// A text that a flow has had on another machine.
pub struct Arrival {
    pub text: String,
    pub reason: Reason,
    pub created: DateTime<Utc>,
    pub by: String,
}

/// Up to date. A file that cannot be read is left out.
pub async fn histories(project: &Project, files: &[PathBuf]) -> Result<Vec<History>> {
    let (ledger, mut all) = (Store::open(project).await?.ledger().await?, Vec::new());
    for Sighting { id, path, text } in files.iter().filter_map(|path| Sighting::read(project, path).ok()) {
        let mut history = ledger.history(id.as_deref(), &path).await?;
        history.see(&text, Reason::ManualEdit);
        ledger.save(&history).await?;
        all.push(history);
    }
    ledger.commit().await.map(|()| all)
}

/// Adds to each flow's history, by its path from the project's root. The caller then writes the last text to its file.
pub async fn receive(project: &Project, flows: &[(String, Vec<Arrival>)]) -> Result<()> {
    let ledger = Store::open(project).await?.ledger().await?;
    for (path, arrivals) in flows {
        let id = arrivals.last().and_then(|last| parse(&last.text)).map(|file| file.flow.id.unwrap_or(path.clone()));
        let mut history = ledger.history(id.as_deref(), path).await?;
        for Arrival { text, reason, created, by } in arrivals {
            if history.current().is_some_and(|current| is_same_or_approved(&current.text, text)) {
                history.see(text, *reason);
            } else {
                history.put_in_file(text, *reason);
                let added = history.versions.last_mut().expect("it has just been added");
                (added.created, added.by) = (*created, Some(by.clone()));
            }
        }
        ledger.save(&history).await?;
    }
    ledger.commit().await
}
