//! What has yet to reach the server: a file for each run or audit, which is removed once the server has all of it.

use std::fs::File;
use std::path::PathBuf;

use reqwest::Method;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, stored};
use trodden_project::Project;
use trodden_store::{Checkout, Run, Store};

use crate::bundle::ResultBundle;
use crate::wire::{LARGEST_JSON, TeamRun, Upload};
use crate::{Team, random_token};

const RESULTS_AT_ONCE: u64 = 100;

#[derive(Clone, Serialize, Deserialize)]
pub enum OutboxMessage {
    Run { id: i64, flows: usize, checkout: Checkout },
    Audit(Box<trodden_audit::Report>),
}

#[derive(Serialize, Deserialize)]
struct Addressed {
    team: String,
    /// Lets the server tell a repeat from a new one.
    key: String,
    #[serde(rename = "letter")]
    message: OutboxMessage,
}

/// Locked, so that no other Trodden takes a run that is under way for one that was killed.
pub struct Entry {
    content: Addressed,
    path: PathBuf,
    _lock: File,
}

pub struct Sender<'a> {
    project: &'a Project,
    team: &'a Team,
    entry: Entry,
    store: Option<Store>,
    /// The last of the history's rows that the server has.
    sent: i64,
}

impl Entry {
    pub fn create(project: &Project, team: &Team, message: OutboxMessage) -> Result<Self> {
        let (content, folder) = (Addressed { team: team.address(), key: random_token(), message }, project.outbox());
        let run = if let OutboxMessage::Run { id, .. } = content.message { id } else { 0 };
        let path = folder.join(format!("{run:012}-{}.json", content.key));
        let write = || {
            std::fs::create_dir_all(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.as_file().lock()?;
            std::io::Write::write_all(&mut file, stored::to_text(&content).as_bytes())?;
            file.persist(&path).map_err(std::io::Error::from)
        };
        let lock = write().map_err(Error::writing(&path))?;
        Ok(Self { content, path, _lock: lock })
    }

    fn claim(path: PathBuf) -> Option<Self> {
        let lock = File::open(&path).ok().filter(|file| file.try_lock().is_ok())?;
        let content = stored::parse(std::io::read_to_string(&lock).ok()?.as_bytes()).ok()?;
        Some(Self { content, path, _lock: lock })
    }
}

/// Sends what was kept for this team, the oldest first. Gives how many that were.
pub async fn flush(project: &Project, team: &Team) -> Result<usize> {
    let mut paths =
        Vec::from_iter(std::fs::read_dir(project.outbox()).into_iter().flatten().flatten().map(|it| it.path()));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    paths.sort();
    let mut sent = 0;
    for entry in paths.into_iter().filter_map(Entry::claim).filter(|entry| entry.content.team == team.address()) {
        match Sender::new(project, team, entry).send().await {
            Ok(()) => sent += 1,
            Err(error) if error.is_bad_input() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(sent)
}

impl<'a> Sender<'a> {
    pub fn new(project: &'a Project, team: &'a Team, entry: Entry) -> Self {
        Self { project, team, entry, store: None, sent: 0 }
    }

    pub async fn send(mut self) -> Result<()> {
        let outcome = match &self.entry.content {
            Addressed { key, message: OutboxMessage::Audit(report), .. } => {
                self.team.send(Method::PUT, &format!("audits/{key}"), report).await
            }
            _ => self.send_run(None).await.map(drop),
        };
        self.conclude(outcome)
    }

    /// What the server has, or will never take, leaves the outbox.
    pub fn conclude<T>(self, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().err().is_none_or(Error::is_bad_input) {
            _ = std::fs::remove_file(&self.entry.path);
        }
        outcome
    }

    /// Sends the results that are new. While the run goes on, `end` is given, and cuts the wait for the server short.
    pub async fn send_run(&mut self, end: Option<&CancellationToken>) -> Result<TeamRun> {
        let gone = || Error::Request("the run is no longer in the history".into());
        let Addressed { key, message: OutboxMessage::Run { id, flows, checkout }, .. } = &self.entry.content else {
            return Err(gone());
        };
        if self.store.is_none() {
            self.store = Store::open_existing(self.project).await?;
        }
        let store = self.store.as_ref().ok_or_else(gone)?;
        let run = Run { checkout: Some(checkout.clone()), ..store.run(*id).await?.ok_or_else(gone)? };
        let mut most = RESULTS_AT_ONCE;
        loop {
            let rows = store.results_after(*id, self.sent, most).await?;
            let (last_row, is_all) = (rows.last().map_or(self.sent, |row| row.0), (rows.len() as u64) < most);
            // A person reviews their own runs on their own machine.
            let is_ci = self.team.api.has_key_of_ci();
            let pack = if is_ci { ResultBundle::with_review } else { ResultBundle::pack };
            let (ResultBundle { results, review }, blobs) =
                pack(self.project, rows.into_iter().map(|(_, at, result)| (at, result)).collect());
            let upload = Upload {
                run: run.clone(),
                flows: *flows,
                results,
                is_over: is_all && end.is_none(),
                review: is_ci.then_some(review),
            };
            if most > 1 && serde_json::to_vec(&upload).is_ok_and(|json| json.len() > LARGEST_JSON) {
                most /= 2;
                continue;
            }
            let sending = async {
                self.team.store(&blobs).await?;
                self.team.send::<TeamRun>(Method::PUT, &format!("uploads/{key}"), &upload).await
            };
            let answer = end.cloned().unwrap_or_default().run_until_cancelled(sending).await;
            let shared = answer.unwrap_or_else(|| Err(Error::Team("the run has ended".into())))?;
            self.sent = last_row;
            if is_all {
                return Ok(shared);
            }
        }
    }
}
