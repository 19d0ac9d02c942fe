//! One run or verification of a set of flows. All that it needs is checked before any browser starts.

mod browsers;
mod debugging;
mod execute;
mod records;
mod setup;
mod tryout;
mod versions;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, boxed};
use trodden_flow::{Diagnostic, List, Plan};
use trodden_playwright::{PlaywrightBrowser, PlaywrightRequest, names_in_spec};
use trodden_project::areas::Area;
use trodden_project::shard::{self, Group};
use trodden_project::suites::SuiteFile;
use trodden_project::variables::Variables;
use trodden_project::{FlowStatus, Project, SelectedFlow, Selection, Setup, is_code};
use trodden_runner::{AppSettings, AttemptOptions};
use trodden_store::{Attempt, FlowResult, NewRun, PlannedFlow, RunKind, Stage, Verdict};

use crate::pending::{PendingVersion, substitute_pending};
use crate::tally::Tally;
use crate::{Engine, JobOptions, ScheduleOptions, VerifyOptions};

pub struct Job {
    pub(crate) kind: RunKind,
    pub app: AppSettings,
    pub(crate) attempts: AttemptOptions,
    schedule: ScheduleOptions,
    verify: VerifyOptions,
    pub flows: Vec<SelectedFlow>,
    /// Playwright specs, which Playwright runs.
    specs: Vec<PathBuf>,
    /// For the specs and the exported flows, if the user has chosen.
    playwright_browser: Option<PlaywrightBrowser>,
    /// The versions that stand in for their flows' files, by the flows' ids.
    pending: HashMap<String, PendingVersion>,
    origin: Origin,
    /// Its name.
    suite: Option<String>,
    setup: Setup,
    pub(crate) tally: Tally,
    /// If it is a shard: a digest of which flow goes to which. All shards of a run must have the same.
    pub division: Option<String>,
    /// Tells its results from those of other jobs on the same commit.
    pub topic: String,
}

/// Where a job's flows come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Files,
    /// They start in its order.
    Suite,
    /// They are in no file, and what comes of them says nothing about any that is.
    Unsaved,
}

impl Job {
    /// Verifying or drafting away from this machine is refused with [`Error::NeedsConsent`], unless the options allow
    /// the writes or hold them back.
    #[boxed(?Send)]
    pub async fn prepare(
        kind: RunKind,
        project: &Project,
        selection: &Selection,
        options: &JobOptions,
    ) -> Result<Self> {
        let mut job = Self { topic: options.topic(project, selection), ..Self::without_flows(kind, project, options)? };
        let is_spec = |path: &PathBuf| kind == RunKind::Run && project.queued.is_none() && holds_specs(path);
        let (specs, paths): (Vec<_>, _) = selection.paths.iter().cloned().partition(is_spec);
        let has_flows = specs.is_empty() || !paths.is_empty();
        let mut flows =
            if has_flows { choose(kind, project, &Selection { paths, ..selection.clone() })? } else { Vec::new() };
        if kind == RunKind::Verify {
            job.pending = substitute_pending(project, &mut flows, options.verify.allow_loss).await?;
        }
        let suite = selection.suite(project)?;
        flows = job.cross(flows, suite.as_ref())?;
        if let Some(file) = &suite {
            job.origin = Origin::Suite;
            job.schedule.workers = job.schedule.workers.or((!file.suite.parallel).then_some(1));
        }
        if let Some(own) = options.schedule.shard {
            shard::check(project, selection)?;
            job.division = Some(own.keep_own(project, &mut flows)?);
        }
        let mut variables = Variables::new(project, &job.app.environment);
        for name in specs.iter().flat_map(|spec| names_in_spec(spec)).filter(|name| name != "MAILPIT_URL") {
            job.app.variables.extend(variables.get(&name)?.map(|value| (name, value)));
        }
        job.flows = flows;
        job.provide(project, suite.as_ref())?;
        let exports = has_flows && job.schedule.engine != Engine::Trodden;
        for spec in specs.iter().map(Some).chain(exports.then_some(None)) {
            job.playwright_browser = job.browser_for_playwright(&options.app.browsers)?;
            PlaywrightRequest::playwright(&job.app, spec)?;
        }
        let job = Self { specs, ..job };
        job.require_consent().map(|()| job)
    }

    /// A run for other machines to do. No secret is looked for.
    pub fn for_queue(project: &Project, selection: &Selection, options: &JobOptions) -> Result<Self> {
        shard::check(project, selection)?;
        let mut job = Self::without_flows(RunKind::Run, project, options)?;
        let (flows, suite) = (choose(RunKind::Run, project, selection)?, selection.suite(project)?);
        if project.setup(suite.as_ref().map(SuiteFile::path))?.plans().next().is_some() {
            return Err(Error::Request(
                "the queue's workers cannot share the steps under `before` and `after`; use `--shard`".into(),
            ));
        }
        Ok(Self { flows: job.cross(flows, suite.as_ref())?, topic: options.topic(project, selection), ..job })
    }

    /// Finds the set-up and the secrets that the flows need.
    fn provide(&mut self, project: &Project, suite: Option<&SuiteFile>) -> Result<()> {
        let runnable = Vec::from_iter(self.flows.iter().filter(|it| !is_skipped(self.kind, it)).map(|it| &it.plan));
        let mut read = runnable.iter().flat_map(|plan| plan.variables.keys());
        if self.schedule.runs_setup || read.any(|name| !self.app.environment.variables.contains_key(name)) {
            self.setup = project.setup(suite.map(SuiteFile::path))?;
        }
        self.setup.plans().try_for_each(|plan| self.setup_flow(plan).map(drop))?;
        (self.app.set_up, self.tally) = (self.setup.stores().map(str::to_owned).collect(), Tally::of(&self.flows));
        self.app.provide_for(&Vec::from_iter(runnable.iter().copied().chain(self.setup.plans())))?;
        if self.schedule.engine != Engine::Trodden { refuse_received(project, &runnable) } else { Ok(()) }
    }

    fn without_flows(kind: RunKind, project: &Project, options: &JobOptions) -> Result<Self> {
        let JobOptions { app, attempts, mut schedule, verify } = options.clone();
        if !app.browsers.is_empty() {
            schedule.matrix.browsers = List(app.browsers.clone());
        }
        let attempts = AttemptOptions {
            keeps_pictures: attempts.keeps_pictures
                || attempts.trace
                || (kind == RunKind::Verify && !verify.is_rehearsed),
            // Verifying vouches for the file as it is written.
            no_heal: attempts.no_heal || kind != RunKind::Run,
            no_reuse: attempts.no_reuse || kind != RunKind::Run || app.headed,
            retries: attempts.retries.or(project.config.retries.filter(|_| kind == RunKind::Run)),
            ..attempts
        };
        Ok(Self {
            kind,
            app: AppSettings::new(project, &app)?,
            attempts,
            schedule: ScheduleOptions { workers: schedule.workers.or(app.headed.then_some(1)), ..schedule },
            verify,
            flows: Vec::new(),
            specs: Vec::new(),
            playwright_browser: None,
            pending: HashMap::new(),
            origin: Origin::Files,
            suite: None,
            setup: Setup::default(),
            tally: Tally::default(),
            division: None,
            topic: String::new(),
        })
    }

    fn require_consent(&self) -> Result<()> {
        if self.kind == RunKind::Run || self.app.allow_writes || self.attempts.holds_remote_writes {
            return Ok(());
        }
        let sites = Vec::from_iter(self.remote_sites()).join(", ");
        let warning = format!("verifying repeats whatever the flows do on {sites}, which is not this machine");
        if sites.is_empty() { Ok(()) } else { Err(self.app.hints.needs_consent(warning)) }
    }

    /// The sites away from this machine that the flows open.
    pub fn remote_sites(&self) -> BTreeSet<String> {
        self.app.remote_sites(&self.flows)
    }

    fn workers(&self) -> usize {
        let wanted = self.schedule.workers.unwrap_or_else(|| self.app.project.config.worker_count());
        let runnable = self.flows.iter().filter(|flow| !is_skipped(self.kind, flow)).count();
        if self.specs.is_empty() { wanted.min(runnable) } else { wanted }.max(1)
    }

    /// Runs are compared only with others of the same label.
    pub fn label(&self) -> String {
        let AppSettings { environment, masker, .. } = &self.app;
        let place = environment.name.clone().unwrap_or_else(|| masker.mask(environment.address()).to_string());
        let device = self.app.device_for(None).map(|device| format!(" on {}", device.name));
        // A flow that Trodden drives has its browser in its id.
        let browser =
            if self.flows.is_empty() { self.playwright_browser } else { self.schedule.engine.playwright_browser() };
        let browser = browser.map(|browser| format!(" in {browser}"));
        [Some(place), device, browser].into_iter().flatten().collect()
    }

    /// What the history is told when it begins.
    pub fn new_run(&self) -> NewRun {
        let masker = &self.app.masker;
        let planned = |flow: &SelectedFlow| PlannedFlow {
            id: flow.case_id(),
            path: flow.path.clone(),
            name: masker.mask(flow.case_name()),
        };
        NewRun {
            kind: self.kind,
            environment: self.label(),
            url: masker.mask(self.app.environment.address()).to_string(),
            suite: self.suite.clone(),
            planned: self.specs.is_empty().then_some(self.flows.len()),
            flows: self.flows.iter().map(planned).collect(),
        }
    }

    pub fn groups(&self) -> Result<Vec<Group>> {
        shard::groups(&self.app.project, &self.flows)
    }

    /// The result of a flow that no machine has run. `error` says what kept it from running.
    pub fn not_run(&self, position: usize, error: Option<&str>) -> FlowResult {
        let (flow, error) = (&self.flows[position], error.map(|why| self.app.masker.mask(why)));
        let mut result = FlowResult::of(flow, &self.app.masker);
        match error {
            _ if is_skipped(self.kind, flow) => result.notes.push(self.app.masker.mask(why_skipped(flow)).into()),
            Some(error) => {
                (result.verdict, result.attempts) = (Verdict::Error, vec![Attempt::broken(Stage::First, error)])
            }
            None => result.verdict = Verdict::Cancelled,
        }
        result
    }
}

fn is_skipped(kind: RunKind, flow: &SelectedFlow) -> bool {
    flow.skip().is_some() || (kind == RunKind::Run && flow.is_unnamed_draft())
}

fn why_skipped(flow: &SelectedFlow) -> String {
    flow.skip().map_or_else(|| flow.status.to_string(), str::to_owned)
}

/// Playwright knows nothing of the restrictions on a flow from the team.
fn refuse_received(project: &Project, plans: &[&Plan]) -> Result<()> {
    let mut problems = Vec::new();
    for plan in plans.iter().flat_map(|plan| plan.with_sign_ins()) {
        for (index, planned) in plan.steps.iter().enumerate().filter(|(index, _)| plan.is_restricted(*index)) {
            let problem =
                Diagnostic::error("Playwright cannot keep a flow to an agent's restrictions", planned.location());
            problems.extend(plan.received_file(index).map(|file| problem.with_help(project.how_to_trust(file))));
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

/// The selected flows but for parts. At least one of them will run.
fn choose(kind: RunKind, project: &Project, selection: &Selection) -> Result<Vec<SelectedFlow>> {
    let mut flows = selection.load(project)?.checking_locks().valid()?;
    flows.retain(|flow| flow.status != FlowStatus::Part);
    let why = if flows.iter().any(|flow| !is_skipped(kind, flow)) {
        return Ok(flows);
    } else if let Some(reason) = flows.iter().find_map(|flow| flow.flow().skip.as_ref()) {
        format!("every flow is skipped: {reason}")
    } else if let Some(suite) = selection.suite.as_ref().filter(|_| !flows.is_empty()) {
        format!("there are only drafts; approve them with `trodden verify --suite \"{suite}\"`")
    } else if !flows.is_empty() {
        "there are only drafts; approve them with `trodden verify`, or name a draft's file to run it".to_owned()
    } else if !selection.tags.is_empty() || selection.grep.is_some() {
        "no flow has such a tag and name; `trodden list` shows them all".to_owned()
    } else if let Some(suite) = &selection.suite {
        format!("the suite `{suite}` has no such flows; `trodden suite add` puts them in")
    } else if selection.paths.is_empty() {
        format!(
            "there are no *.flow.yaml files in {}; `trodden init` writes a first one",
            project.flows_folder().display()
        )
    } else {
        "there are no *.flow.yaml files there, other than parts for `use`".to_owned()
    };
    Err(Error::Request(format!("nothing to {kind}: {why}")))
}

/// True for a Playwright spec, and for a folder that has a playwright.config to go by and no flow.
fn holds_specs(path: &Path) -> bool {
    let has_no_flow = || Area::read(path, &mut Vec::new()).is_ok_and(|area| area.flows().is_empty());
    if path.is_dir() {
        PlaywrightRequest::config_of(path).is_some() && has_no_flow()
    } else {
        path.is_file() && is_code(path)
    }
}
