//! From an address to a verified regression suite, with no model.
//!
//! The app is explored, and then probed: each probe tries one thing in a fresh context, with the steps that a flow would
//! take, and keeps the expectations that held. What comes of that goes through `verify` like any other draft.

mod counter;
mod files;
mod lists;
mod pages;
mod plan;
mod probing;
mod records;
mod session;
mod state;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_flow::{Person, Status, fs, template};
use trodden_project::init::{self, ConfigAdditions};
use trodden_project::suites::{self, Details, SuiteFile};
use trodden_project::{AppOptions, Project, SelectedFlow, Selection};
use trodden_proof::Strength;
use trodden_store::{Emit, FlowResult, RunKind, Verdict};
use trodden_verify::{Job, JobOptions};

pub use self::files::free_path;
use self::files::{DraftWriter, SavedDraft};
pub use self::plan::{CoverageGap, Topic};
pub use self::records::Pattern;
pub use self::records::resource::{Resource, find_resources};
pub use self::session::{password_field, sign_out_by, way_to_sign_out};
use self::state::ShieldState;
use crate::crawler::{Budget, ExploreOptions, PASSWORD, crawl_app};
use crate::map::{PageError, SiteMap};

#[derive(Clone)]
pub struct ShieldOptions {
    pub explore: ExploreOptions,
    /// The default is "Shield: " and the app's host.
    pub suite: Option<String>,
    /// Explore again although the suite exists, and add flows for what is new.
    pub update: bool,
    pub workers: Option<usize>,
}

/// What a call has written. The serialised form is a part of `shield --json`.
#[derive(Debug, Default, Serialize)]
pub struct ShieldReport {
    pub suite: String,
    pub pages: usize,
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

    pub fn new(app: AppOptions) -> Self {
        let explore = ExploreOptions { max_pages: Self::MAX_PAGES.into(), ..ExploreOptions::new(app) };
        Self { explore, suite: None, update: false, workers: None }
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

    fn options(&self, workers: Option<usize>) -> JobOptions {
        let mut options = JobOptions::from(self.explore.app.clone());
        (options.attempts.holds_remote_writes, options.schedule.workers) = (true, workers);
        options
    }

    /// The job that runs the suite.
    pub async fn job(&self, project: &Project) -> Result<Job> {
        let selection = Selection { suite: Some(self.suite_name(project)?), ..Selection::default() };
        let options = self.options(self.workers);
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

/// Explores, writes and verifies. When `cancel` fires, the flows so far are kept, as drafts if they are not verified yet.
#[boxed(?Send)]
pub async fn write_suite(
    project: &Project,
    options: &ShieldOptions,
    reporter: &Reporter<'_>,
    cancel: &CancellationToken,
) -> Result<ShieldReport> {
    let suite = options.suite_name(project)?;
    let earlier = SuiteFile::find(project, &suite)?;
    let mut state = earlier.as_ref().map(|file| ShieldState::read(file.path())).transpose()?.unwrap_or_default();
    let budget = Budget { follows_links_past_pages: true, ..Budget::new(&options.explore, reporter.tell, cancel) };
    let mut app = crawl_app(project, &options.explore, &budget).await?;
    let template = options.explore.app.template.or(project.config.template);
    let mut probed = crate::shield::probing::probe_all(&app, &budget, template, &state.covered).await?;
    let (address, pages) = (app.site.authoring.environment().address(), app.map.pages.len());
    let mut findings: Vec<_> = app.map.findings.iter().cloned().chain(probed.findings).collect();
    findings.retain(|finding| state.findings.insert(finding.to_string()));
    let map = std::mem::take(&mut app.map);
    drop(app);

    let person = options.explore.user.as_deref().map(|user| person_for(project, user));
    let mut filer = DraftWriter {
        project,
        suite: &suite,
        person: person.clone(),
        device: options.explore.app.device.clone(),
        parts: HashMap::new(),
    };
    let existing = Selection::default().load(project)?.flows;
    probed.drafts.retain(|draft| {
        !state.covered.contains(&draft.key) && !existing.iter().any(|flow| flow.id == filer.id_of(draft))
    });
    let mut filed = probed.drafts.into_iter().map(|draft| filer.write(draft)).collect::<Result<Vec<_>>>()?;
    let sign_in =
        filed.iter().find(|flow| flow.key == crate::shield::session::SIGN_IN).map(|flow| project.name_of(&flow.path));
    let newcomer =
        person.as_deref().zip(options.explore.user.as_deref().zip(sign_in).map(|(user, path)| newcomer(user, path)));
    let provisions = ConfigAdditions { url: &address, name: None, template: options.explore.app.template, newcomer };
    let project = &init::ensure_config(project, provisions).await?;

    let is_unfinished = |flow: &&SelectedFlow| {
        flow.flow().status == Status::Draft
            && !state.is_complete
            && earlier.as_ref().is_some_and(|file| file.suite.flows.contains(&flow.path))
    };
    let mut paths: Vec<PathBuf> =
        existing.iter().filter(is_unfinished).map(|flow| flow.plan.file.path().to_owned()).collect();
    paths.extend(filed.iter().map(|flow| flow.path.clone()));
    let results = if paths.is_empty() || cancel.is_cancelled() {
        Vec::new()
    } else {
        verify(project, options, paths, reporter, cancel).await?
    };

    let mut written = ShieldReport {
        suite: suite.clone(),
        pages,
        findings,
        left_behind: probed
            .left
            .into_iter()
            .chain(results.iter().flat_map(|it| &it.left_behind).map(|it| it.to_string()))
            .collect(),
        map,
        is_interrupted: cancel.is_cancelled(),
        ..ShieldReport::default()
    };
    let result_of = |flow: &SavedDraft| results.iter().find(|result| result.path == project.name_of(&flow.path));
    if let Some(error) = results.iter().filter_map(|result| result.deciding_attempt()?.error.as_ref()).next() {
        probed.gaps.push(CoverageGap { what: "some flows are still drafts".into(), why: error.to_string() });
    }
    for flow in filed
        .extract_if(.., |flow| {
            result_of(flow).is_some_and(|result| result.verdict == Verdict::Failed)
                && flow.key != crate::shield::session::SIGN_IN
        })
        .collect::<Vec<_>>()
    {
        let failure = result_of(&flow).and_then(|result| {
            result
                .deciding_attempt()?
                .failure
                .as_ref()
                .map(|it| &it.message)
                .or(result.notes.first().map(|note| &note.text))
        });
        probed.gaps.push(CoverageGap {
            what: flow.name,
            why: format!("it did not verify: {}", failure.map_or("", |message| message)),
        });
        crate::shield::files::remove(project, &flow.path)?;
        let is_unused = |part: &PathBuf| {
            part.exists()
                && !filed.iter().any(|it| it.part.as_ref() == Some(part))
                && !existing.iter().any(|it| it.plan.file.path() == part)
        };
        flow.part.filter(is_unused).iter().try_for_each(|part| crate::shield::files::remove(project, part))?;
    }
    written.not_covered = probed.gaps;
    if filed.is_empty() && earlier.is_none() {
        return if written.is_interrupted {
            Ok(written)
        } else {
            Err(Error::Request(format!("nothing on {address} gave a flow that verifies, so no suite was written")))
        };
    }

    let details = Details {
        description: Some(format!("What `trodden shield` found on {address}")),
        parallel: Some(true),
        ..Details::default()
    };
    let paths: Vec<_> = filed.iter().map(|flow| flow.path.clone()).collect();
    let added = suites::add(project, &suite, &paths, &if earlier.is_none() { details } else { Details::default() })?;
    state.covered.extend(filed.iter().map(|flow| flow.key.clone()));
    state.is_complete = !written.is_interrupted && results.iter().all(|result| result.verdict.worked().is_some());
    state.write(added.file.path())?;
    let describe = |flow: &SavedDraft| WrittenFlow {
        path: project.name_of(&flow.path),
        name: flow.name.clone(),
        area: flow.area.clone(),
        topic: flow.topic,
        strength: result_of(flow).and_then(|result| result.proof.as_ref()).map(|proof| proof.strength),
    };
    Ok(ShieldReport { flows: filed.iter().map(describe).collect(), ..written })
}

/// Somebody who was given by `--user` and its password, for trodden.yaml.
pub fn newcomer(user: &str, sign_in: String) -> Person {
    let (username, password) = (Some(template::escape(user)), Some(template::placeholder(PASSWORD)));
    Person { username, password, sign_in: Some(sign_in), ..Person::default() }
}

/// The person of that name or role who can sign in, or else the name for a new one.
pub fn person_for(project: &Project, user: &str) -> String {
    let people = &project.config.people;
    let by_username = people.iter().find(|(_, person)| person.username.as_deref() == Some(user));
    let planner = project.planner();
    let known = planner.find(user).into_iter().chain(by_username).find(|(_, person)| person.sign_in.is_some());
    let stem = fs::slug(user.split('@').next().unwrap_or(user));
    known
        .map(|(name, _)| name.clone())
        .or_else(|| fs::numbered(&stem, "-").find(|name| !people.contains_key(name)))
        .expect("the numbers do not end")
}

async fn verify(
    project: &Project,
    options: &ShieldOptions,
    paths: Vec<PathBuf>,
    reporter: &Reporter<'_>,
    cancel: &CancellationToken,
) -> Result<Vec<FlowResult>> {
    // Much of a sabotaged run is spent waiting, so more flows than cores keep the cores busy.
    let workers = options
        .workers
        .or(project.config.workers)
        .or(std::thread::available_parallelism().ok().map(|cores| (cores.get() * 2).min(8)));
    let mut options = options.options(workers);
    options.verify.is_rehearsed = true;
    let job = Job::prepare(RunKind::Verify, project, &Selection { paths, ..Selection::default() }, &options).await?;
    Ok(job.execute_with_results(reporter.emit, cancel).await?.1)
}
