//! From an address to a verified regression suite, with no model.
//!
//! The app is explored, and then probed: each probe tries one thing in a fresh context, with the steps that a flow would
//! take, and keeps the expectations that held. What comes of that goes through `verify` like any other draft.

mod counter;
mod files;
mod ledger;
mod lists;
mod pages;
mod plan;
mod probing;
mod records;
mod session;

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;
use tokio_util::sync::CancellationToken;
use trodden_engine::init::{self, ConfigAdditions};
use trodden_engine::suites::{self, Details, SuiteFile};
use trodden_engine::{Error, Job, Options, Project, Result, RunEvent, RunKind, Selection, Strength, Verdict};
use trodden_flow::{Person, Status, fs, template};

pub(crate) use self::files::free_path;
use self::files::{DraftWriter, SavedDraft};
use self::ledger::ShieldState;
pub(crate) use self::plan::singular;
pub use self::plan::{CoverageGap, Topic};
pub(crate) use self::records::resource::{Resource, find as resources};
pub(crate) use self::records::{Pattern, text_matching};
pub(crate) use self::session::{sign_out_by, way_to_sign_out};
use crate::explore::{Budget, ExploreOptions, PASSWORD, PageError, SiteMap, crawl_app};

#[derive(Clone)]
pub struct ShieldOptions {
    pub explore: ExploreOptions,
    /// The default is "Shield: " and the app's host.
    pub suite: Option<String>,
    /// Explore again although the suite exists, and add flows for what is new.
    pub update: bool,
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
    pub emit: &'a (dyn Fn(RunEvent<'_>) + Sync),
}

impl ShieldOptions {
    pub fn suite_name(&self, project: &Project) -> Result<String> {
        let browser = &self.explore.browser;
        let environment = browser.environment(project)?;
        let app = environment.resolve("").map_err(Error::Request)?;
        Ok(self.suite.clone().unwrap_or_else(|| format!("Shield: {}", app.host_str().unwrap_or_default())))
    }

    /// True if there is no suite yet, if one was left unfinished, or if more is asked for.
    pub fn has_to_write(&self, project: &Project) -> Result<bool> {
        match SuiteFile::find(project, &self.suite_name(project)?)? {
            Some(file) => Ok(self.update || !ShieldState::read(file.path())?.is_complete),
            None => Ok(true),
        }
    }

    fn options(&self) -> Options {
        Options { allow_writes: self.explore.allow_writes, ..self.explore.browser.clone() }
    }

    /// The job that runs the suite.
    pub async fn job(&self, project: &Project) -> Result<Job> {
        let selection = Selection { suite: Some(self.suite_name(project)?), ..Selection::default() };
        let options = Options { holds_remote_writes: true, ..self.options() };
        let job = Job::prepare(RunKind::Run, project, &selection, &options).await?;
        let writes = selection.load(project)?.flows.iter().any(|flow| !flow.flow().writes.is_empty());
        match job.remote_sites().first().filter(|_| writes && !self.explore.allow_writes) {
            Some(site) => Err(Error::Request(format!(
                "the suite makes records, and {site} is not this machine; if that is safe, add `--allow-writes`"
            ))),
            None => Ok(job),
        }
    }
}

/// Explores, writes and verifies. When `cancel` fires, the flows so far are kept, as drafts if they are not verified yet.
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
    let template = options.explore.browser.template.or(project.config.template);
    let mut probed = probing::probe_all(&app, &budget, template, &state.covered).await?;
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
        device: options.explore.browser.device.clone(),
        parts: HashMap::new(),
    };
    let existing = Selection::default().load(project)?.flows;
    probed.drafts.retain(|draft| {
        !state.covered.contains(&draft.key) && !existing.iter().any(|flow| flow.id == filer.id_of(draft))
    });
    let mut filed = probed.drafts.into_iter().map(|draft| filer.write(draft)).collect::<Result<Vec<_>>>()?;
    let sign_in = filed.iter().find(|flow| flow.key == session::SIGN_IN).map(|flow| project.name_of(&flow.path));
    let newcomer =
        person.as_deref().zip(options.explore.user.as_deref().zip(sign_in).map(|(user, path)| newcomer(user, path)));
    let provisions =
        ConfigAdditions { url: &address, name: None, template: options.explore.browser.template, newcomer };
    let project = &init::ensure_config(project, provisions).await?;

    let is_unfinished = |flow: &&trodden_engine::SelectedFlow| {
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
            result_of(flow).is_some_and(|result| result.verdict == Verdict::Failed) && flow.key != session::SIGN_IN
        })
        .collect::<Vec<_>>()
    {
        let failure = result_of(&flow).and_then(|result| {
            result.deciding_attempt()?.failure.as_ref().map(|it| &it.message).or(result.notes.first())
        });
        probed.gaps.push(CoverageGap {
            what: flow.name,
            why: format!("it did not verify: {}", failure.map_or("", |message| message)),
        });
        files::remove(project, &flow.path)?;
        let is_unused = |part: &PathBuf| {
            part.exists()
                && !filed.iter().any(|it| it.part.as_ref() == Some(part))
                && !existing.iter().any(|it| it.plan.file.path() == part)
        };
        flow.part.filter(is_unused).iter().try_for_each(|part| files::remove(project, part))?;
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
pub(crate) fn newcomer(user: &str, sign_in: String) -> Person {
    let (username, password) = (Some(template::escape(user)), Some(template::placeholder(PASSWORD)));
    Person { username, password, sign_in: Some(sign_in), ..Person::default() }
}

/// The person of that name or role who can sign in, or else the name for a new one.
pub(crate) fn person_for(project: &Project, user: &str) -> String {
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
) -> Result<Vec<trodden_engine::FlowResult>> {
    let browser = options.options();
    // Much of a sabotaged run is spent waiting, so more flows than cores keep the cores busy.
    let workers = browser
        .workers
        .or(project.config.workers)
        .or(std::thread::available_parallelism().ok().map(|cores| (cores.get() * 2).min(8)));
    let options = Options { workers, is_rehearsed: true, ..browser };
    let job = Job::prepare(RunKind::Verify, project, &Selection { paths, ..Selection::default() }, &options).await?;
    Ok(job.execute_with_results(reporter.emit, cancel).await?.1)
}
