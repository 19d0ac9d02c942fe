//! What every page and action is given.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use trodden_app::Frontend;
use trodden_app::review::ReviewItem;
use trodden_common::{Error, Result};
use trodden_flow::Device;
use trodden_project::moves::MoveLog;
use trodden_project::{AppOptions, Hints, Project, parse_address, plain_address};
use trodden_store::Run;
use trodden_traffic::route::is_loopback;

use crate::Studio;
use crate::advice::for_page;
use crate::workspace::Workspace;

pub const HINTS: Hints = Hints {
    allow_writes: "tick “Allow changes on another machine”",
    sign_in: "fill in “Sign in as” and “Password”",
    limits: "the limit of pages or time",
    probe_afresh: "an interactive audit",
    overwrite: "tick “Replace what has changed”",
};

#[derive(Clone)]
pub struct Context {
    pub studio: Arc<Studio>,
    pub workspace: Arc<Workspace>,
    /// Read anew for each request, since anybody may edit its settings.
    pub project: Project,
    /// What is wrong in trodden.yaml.
    pub broken: Option<String>,
    /// Set on a team's server, where nothing is run or edited.
    pub visitor: Option<Visitor>,
}

/// The fields that say where flows run.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct AppFields {
    pub url: String,
    pub env: String,
    pub device: String,
    /// Names with commas between them.
    pub browser: String,
    /// Anything, if the box is ticked.
    pub allow_writes: String,
}

/// What those fields offer.
pub struct AppChoices {
    pub environments: Vec<String>,
    pub devices: Vec<&'static str>,
    pub url: String,
    pub has_remote: bool,
    /// False on a team's server.
    pub can_act: bool,
}

impl Context {
    pub fn new(studio: Arc<Studio>, workspace: Arc<Workspace>) -> Self {
        let (project, problem) = workspace.project();
        let mut context = Self { studio, workspace, project, broken: None, visitor: None };
        context.broken = problem.map(|error| context.words(&error));
        context
    }

    /// A path from a page, which is from the project's root. Neither it nor a link on its way may lead out.
    pub fn inside(&self, written: &str) -> Result<PathBuf> {
        let path = self.project.root.join(written);
        let is_plain = Path::new(written).components().all(|part| matches!(part, Component::Normal(_)));
        let real = path.ancestors().find(|it| it.symlink_metadata().is_ok()).and_then(|it| it.canonicalize().ok());
        match is_plain && real.is_some_and(|real| real.starts_with(&self.project.root)) {
            true => Ok(path),
            false => Err(Error::Request(format!("{written} is not inside the project"))),
        }
    }

    /// A flow's file or an area's folder, wherever that has gone since the page was made. Nothing means the folder of all flows.
    pub fn among_flows(&self, written: &str) -> Result<PathBuf> {
        let path = self.among_flows_as_written(written)?;
        if path.exists() || written.is_empty() {
            return Ok(path);
        }
        // One that had no id has got that path as its id, which also holds for a move on another machine.
        let followed = || MoveLog::read(&self.project).follow(&self.project, written);
        self.among_flows_as_written(&self.path_of_flow(written)?.unwrap_or_else(followed))
    }

    /// From the project's root.
    pub fn path_of_flow(&self, id: &str) -> Result<Option<String>> {
        let rows = self.workspace.flow_cache.lock().list(&self.project)?.rows;
        Ok(rows.values().find(|row| row.id == id).map(|row| row.path.clone()))
    }

    fn among_flows_as_written(&self, written: &str) -> Result<PathBuf> {
        let folder = trodden_flow::fs::tidy(&self.project.flows_folder());
        let path =
            if written.is_empty() { self.inside(&self.project.name_of(&folder))? } else { self.inside(written)? };
        let is_hidden = written.split(['/', '\\']).any(|part| part.starts_with('.'));
        let is_flow = trodden_flow::fs::is_flow(written);
        match !is_hidden && (is_flow || (path.starts_with(&folder) && !path.is_file())) {
            true => Ok(path),
            false => Err(Error::Request(format!("{written} is no flow or area"))),
        }
    }

    /// Like [`Self::among_flows`], for what a person has typed, which may be a flow's name.
    pub fn typed_flow(&self, typed: &str) -> Result<PathBuf> {
        let listed = self.workspace.flow_cache.lock().list(&self.project)?;
        let named = Vec::from_iter(listed.rows.values().filter(|row| row.name.eq_ignore_ascii_case(typed)));
        let path = self.among_flows(if let [only] = named[..] { &only.path } else { typed })?;
        if path.exists() { Ok(path) } else { Err(Error::Request(format!("there is no {typed}"))) }
    }

    /// A flow holds only paths, so one that was made at a stray address would later run against the project's app.
    pub fn check_address(&self, place: &AppFields) -> Result<()> {
        let (config, origin_of) = (&self.project.config, |url: &String| parse_address(url).ok().map(|it| it.origin()));
        let known = Vec::from_iter(config.url.iter().chain(config.environments.values().map(|it| &it.url)));
        match (known.first(), place.options().url.as_ref().and_then(origin_of)) {
            (Some(app), Some(given)) if !known.iter().any(|url| origin_of(url).as_ref() == Some(&given)) => {
                let app = parse_address(app).as_ref().map(plain_address).unwrap_or_default();
                Err(Error::Request(format!(
                    "this project's flows run against {app}. If that is wrong, change it under Settings. For another place of that app, add an environment under Settings; for another app, open another project"
                )))
            }
            _ => Ok(()),
        }
    }

    /// With its paths as the project has them, and its advice as a page gives it.
    pub fn words(&self, text: &impl ToString) -> String {
        for_page(text.to_string()).replace(&format!("{}{}", self.project.root.display(), std::path::MAIN_SEPARATOR), "")
    }

    pub fn places(&self) -> AppChoices {
        let config = &self.project.config;
        let mut addresses = config.url.iter().chain(config.environments.values().map(|it| &it.url));
        AppChoices {
            environments: config.environments.keys().cloned().collect(),
            devices: Device::names().collect(),
            url: AppOptions::default().environment(&self.project).map(|it| it.address()).unwrap_or_default(),
            can_act: self.visitor.is_none(),
            has_remote: addresses.any(|url| parse_address(url).is_ok_and(|url| !is_loopback(&url))),
        }
    }

    /// The folders that a new flow can go into.
    pub fn areas(&self) -> Result<Vec<String>> {
        let tree = self.workspace.flow_cache.lock().list(&self.project)?.tree;
        let (mut found, mut waiting) = (Vec::new(), Vec::from_iter(tree.areas()));
        while let Some(area) = waiting.pop() {
            found.push(self.project.name_of(&area.folder));
            waiting.extend(area.areas());
        }
        found.sort();
        Ok(found)
    }

    /// A team's server knows which of its runs it still hears from.
    pub fn with_state(&self, run: Run) -> Run {
        let is_heard = self.visitor.as_ref().is_some_and(|visitor| visitor.running.contains(&run.id));
        Run { is_lost: run.is_lost && !is_heard, ..run }
    }

    pub fn signed_in_people(&self) -> Vec<String> {
        self.project.config.people.iter().filter(|(_, it)| it.sign_in.is_some()).map(|(name, _)| name.clone()).collect()
    }
}

impl AppFields {
    pub fn options(&self) -> AppOptions {
        let url = given(&self.url).filter(|_| self.env.is_empty());
        AppOptions {
            url,
            environment: given(&self.env),
            device: given(&self.device),
            browsers: self.browser.split(',').filter_map(|name| name.parse().ok()).collect(),
            allow_writes: !self.allow_writes.is_empty(),
            hints: HINTS,
            ..AppOptions::default()
        }
    }
}

/// A field that was left empty says nothing.
pub fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The use cases' futures stay on one thread, and read files as they go. So each gets a thread that may wait.
pub async fn off_thread<T: Send + 'static>(work: impl AsyncFnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(|| tokio::runtime::Handle::current().block_on(Box::pin(work()))).await;
    match done {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // Only while the process ends.
        Err(_) => std::future::pending().await,
    }
}

#[derive(Clone)]
pub struct Visitor {
    pub name: String,
    pub organisation: String,
    /// They may cancel a run, and decide in Review.
    pub is_member: bool,
    /// The ids of the runs that are under way.
    pub running: Vec<i64>,
    pub review: TeamReview,
}

/// What a team's server knows of the items in its Review.
#[derive(Clone)]
pub struct TeamReview {
    pub waiting: Vec<WaitingItem>,
    /// The latest.
    pub decided: Vec<DecidedItem>,
}

#[derive(Clone)]
pub struct WaitingItem {
    pub id: String,
    pub run: i64,
    /// Empty for the default one.
    pub branch: String,
}

#[derive(Clone)]
pub struct DecidedItem {
    pub item: ReviewItem,
    pub branch: String,
    pub is_accepted: bool,
    pub by: String,
    pub made: DateTime<Utc>,
}

/// A request can ask nothing, and is over before there is anything to show.
impl Frontend for Context {
    fn cancel(&self) -> CancellationToken {
        self.studio.stop.child_token()
    }
}
