//! From an address to a verified regression suite, with no model.
//!
//! The app's kinds of record are learnt first, and then its pages and lists are probed. All of that is done with the steps
//! that a flow would take, and keeps the expectations that held. What comes of it goes through `verify` like any other draft.

mod counter;
mod files;
mod lists;
mod pages;
mod plan;
mod probing;
mod records;
mod session;
mod state;
mod table;
mod verifying;
mod writing;

use std::time::Duration;

use serde::Serialize;
use trodden_common::Result;
use trodden_project::suites::SuiteFile;
use trodden_project::{AppOptions, Project, Selection};
use trodden_proof::Strength;
use trodden_runner::BrowserPool;
use trodden_store::{Emit, RunKind};
use trodden_verify::{Job, JobOptions};

pub use self::files::free_path;
pub use self::plan::{CoverageGap, Topic};
pub use self::session::{password_field, sign_out_by, way_to_sign_out};
use self::state::ShieldState;
pub use self::table::{Cover, KindCoverage};
pub use self::writing::write_suite;
use crate::crawler::ExploreOptions;
use crate::map::{PageError, SiteMap};

#[derive(Clone)]
pub struct ShieldOptions {
    pub explore: ExploreOptions,
    /// The default is "Shield: " and the app's host.
    pub suite: Option<String>,
    /// Explore again although the suite exists, and add flows for what is new.
    pub update: bool,
    pub workers: Option<usize>,
    /// The sign-ins that verifying and the run after it share, since an app may limit those.
    pub pool: BrowserPool,
}

/// What a call has written. The serialised form is a part of `shield --json`.
#[derive(Debug, Default, Serialize)]
pub struct ShieldReport {
    pub suite: String,
    pub pages: usize,
    pub kinds: Vec<KindCoverage>,
    pub flows: Vec<WrittenFlow>,
    pub not_covered: Vec<CoverageGap>,
    /// Those that no earlier call has reported.
    pub findings: Vec<PageError>,
    pub left_behind: Vec<String>,
    pub is_interrupted: bool,
    #[serde(skip)]
    pub map: SiteMap,
}

#[derive(Debug, Serialize)]
pub struct WrittenFlow {
    pub path: String,
    pub name: String,
    pub area: String,
    pub topic: Topic,
    /// Absent for one that is still a draft.
    pub strength: Option<Strength>,
}

/// Whom to tell what is being done.
pub struct Reporter<'a> {
    pub tell: &'a dyn Fn(&str),
    pub emit: Emit<'a>,
}

impl ShieldOptions {
    pub const MAX_PAGES: u16 = 25;
    pub const MAX_TIME: Duration = Duration::from_secs(4 * 60);

    pub fn new(app: AppOptions) -> Self {
        let explore =
            ExploreOptions { max_pages: Self::MAX_PAGES.into(), max_time: Self::MAX_TIME, ..ExploreOptions::new(app) };
        Self { explore, suite: None, update: false, workers: None, pool: BrowserPool::default() }
    }

    pub fn suite_name(&self, project: &Project) -> Result<String> {
        let browser = &self.explore.app;
        let environment = browser.environment(project)?;
        let app = environment.app_url()?;
        Ok(self.suite.clone().unwrap_or_else(|| format!("Shield: {}", app.host_str().unwrap_or_default())))
    }

    /// True if there is no suite yet, if one was left unfinished, or if more is asked for.
    pub fn has_to_write(&self, project: &Project) -> Result<bool> {
        match SuiteFile::find(project, &self.suite_name(project)?)? {
            Some(file) => Ok(self.update || !ShieldState::read(file.path())?.is_complete),
            None => Ok(true),
        }
    }

    fn job_options(&self, workers: Option<usize>) -> JobOptions {
        let mut options = JobOptions::from(self.explore.app.clone());
        (options.attempts.holds_remote_writes, options.schedule.workers) = (true, workers);
        options.schedule.pool = Some(self.pool.clone());
        options
    }

    /// The job that runs the suite.
    pub async fn job(&self, project: &Project) -> Result<Job> {
        let selection = Selection { suite: Some(self.suite_name(project)?), ..Selection::default() };
        let options = self.job_options(self.workers);
        let job = Job::prepare(RunKind::Run, project, &selection, &options).await?;
        let writes = selection.load(project)?.flows.iter().any(|flow| !flow.flow().writes.is_empty());
        match job.remote_sites().first().filter(|_| writes && !self.explore.app.allow_writes) {
            Some(site) => Err(self
                .explore
                .app
                .hints
                .needs_consent(format!("the suite makes records, and {site} is not this machine"))),
            None => Ok(job),
        }
    }
}
