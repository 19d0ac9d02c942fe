//! Everything that a run needs, checked before any browser starts.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use trodden_browser::{ContextOptions, Device, LaunchOptions, Rect};
use trodden_flow::{Action, Capability, Diagnostic, Goto, Plan, PlannedStep, Request, template};
use trodden_traffic::{Allowance, is_loopback};

use crate::environment::NO_ADDRESS;
use crate::personal::NO_MAIL;
use crate::playwright::{Playwright, PlaywrightBrowser, names_in_spec};
use crate::restrictions::ModelLimits;
use crate::selection::is_code;
use crate::variables::Variables;
use crate::{
    BrowserPool, Environment, Error, FlowStatus, Options, Project, Result, RunKind, SelectedFlow, Selection, spread,
    versions,
};
use trodden_runner::Masker;

pub struct Job {
    pub(crate) kind: RunKind,
    pub(crate) project: Project,
    pub(crate) environment: Environment,
    pub(crate) flows: Vec<SelectedFlow>,
    /// Playwright specs, which Playwright runs.
    pub(crate) specs: Vec<PathBuf>,
    pub(crate) browser: Option<PlaywrightBrowser>,
    pub(crate) variables: HashMap<String, String>,
    pub(crate) masker: Masker,
    pub(crate) is_url_an_agents: bool,
    pub(crate) headed: bool,
    pub(crate) device: Option<Device>,
    pub(crate) workers: usize,
    pub(crate) timeout: Duration,
    pub(crate) navigation_timeout: Duration,
    pub(crate) retries: u32,
    pub(crate) trace: bool,
    pub(crate) heals: bool,
    pub(crate) is_rehearsed: bool,
    pub(crate) allow_writes: bool,
    pub(crate) holds_remote_writes: bool,
    pub(crate) model_limits: Option<ModelLimits>,
    pub(crate) drawn_mask: Option<(usize, Rect)>,
    /// Its flows are in no file, and what comes of them says nothing about any that is.
    pub(crate) is_tryout: bool,
    pub(crate) proves: bool,
    pub(crate) most_sabotages: usize,
    pub(crate) require: Option<crate::Strength>,
    /// First baselines that an earlier round of the same command wrote. Nobody has seen them, so they count as none.
    pub(crate) unseen_baselines: Vec<String>,
    pub(crate) pool: Option<BrowserPool>,
    pub(crate) reuses_tabs: bool,
    pub(crate) fail_fast: bool,
    pub(crate) failed_first: bool,
    /// Its flows start in the order of a suite.
    pub(crate) is_ordered: bool,
    /// If it is a shard: a digest of which flow goes to which. All shards of a run must have the same.
    pub division: Option<String>,
    /// Tells its results from those of other jobs on the same commit.
    pub topic: String,
}

impl Job {
    pub async fn prepare(kind: RunKind, project: &Project, selection: &Selection, options: &Options) -> Result<Self> {
        let mut job = Self::without_flows(kind, project, options)?;
        let is_spec =
            |path: &PathBuf| kind == RunKind::Run && project.queued.is_none() && path.is_file() && is_code(path);
        let (specs, paths): (Vec<_>, _) = selection.paths.iter().cloned().partition(is_spec);
        let has_flows = specs.is_empty() || !paths.is_empty();
        let mut flows =
            if has_flows { choose(kind, project, &Selection { paths, ..selection.clone() })? } else { Vec::new() };
        if kind == RunKind::Verify {
            versions::substitute_pending(project, &mut flows, options.allow_loss).await?;
        }

        if options.workers.is_none() && selection.suite(project)?.is_some_and(|file| !file.suite.parallel) {
            job.workers = 1;
        }
        (job.topic, job.is_ordered) = (options.topic(project, selection), selection.suite.is_some());
        if let Some(shard) = options.shard {
            spread::check(project, selection)?;
            job.division = Some(shard.keep_own(project, &mut flows)?);
        }
        let mut variables = Variables::new(project, &job.environment);
        for name in specs.iter().flat_map(|spec| names_in_spec(spec)).filter(|name| name != "MAILPIT_URL") {
            job.variables.extend(variables.get(&name)?.map(|value| (name, value)));
        }
        let runnable: Vec<_> = flows.iter().filter(|flow| !is_skipped(kind, flow)).map(|flow| &flow.plan).collect();
        job.provide_for(&runnable)?;
        if specs.is_empty() {
            job.workers = job.workers.min(runnable.len()).max(1);
        }
        if job.browser.is_some() || !specs.is_empty() {
            Playwright::find(project)?;
        }
        Ok(Self { flows, specs, ..job })
    }

    /// A run for other machines to do. No secret is looked for.
    pub fn outline(project: &Project, selection: &Selection, options: &Options) -> Result<Self> {
        spread::check(project, selection)?;
        let job = Self::without_flows(RunKind::Run, project, options)?;
        Ok(Self { flows: choose(RunKind::Run, project, selection)?, topic: options.topic(project, selection), ..job })
    }

    pub fn flows(&self) -> &[SelectedFlow] {
        &self.flows
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Refuses a plan that could not run here, before its flow is written.
    pub fn admit(project: &Project, options: &Options, plan: &Plan) -> Result<()> {
        Self::without_flows(RunKind::Verify, project, options)?.provide_for(&[plan])
    }

    pub(crate) fn without_flows(kind: RunKind, project: &Project, options: &Options) -> Result<Self> {
        let mut project = project.clone();
        project.config.template = options.template.or(project.config.template);
        let config = &project.config;
        let environment = options.environment(&project)?;
        let mut masker = Masker::default();
        masker.add_credentials(&Vec::from_iter(
            environment.url.as_ref().and_then(|url| url.password()).map(str::to_owned),
        ));
        Ok(Self {
            kind,
            environment,
            flows: Vec::new(),
            specs: Vec::new(),
            browser: options.browser,
            variables: options.secrets.clone(),
            masker,
            is_url_an_agents: options.is_url_an_agents,
            headed: options.headed,
            device: options.device.as_deref().map(Device::named).transpose().map_err(Error::Request)?,
            workers: options.workers.or(options.headed.then_some(1)).unwrap_or(config.worker_count()).max(1),
            timeout: options.timeout.or(config.step_timeout()).unwrap_or(Duration::from_secs(5)),
            navigation_timeout: config.navigation_timeout.map_or(Duration::from_secs(30), |time| time.0),
            retries: options.retries,
            // Verifying vouches for the file as it is written.
            heals: kind == RunKind::Run && !options.no_heal,
            is_rehearsed: options.is_rehearsed,
            allow_writes: options.allow_writes,
            holds_remote_writes: options.holds_remote_writes,
            model_limits: options.model_limits.clone(),
            drawn_mask: options.drawn_mask,
            is_tryout: false,
            proves: !options.no_proof,
            most_sabotages: options.most_sabotages.unwrap_or(20),
            require: options.require,
            unseen_baselines: Vec::new(),
            pool: options.pool.clone(),
            reuses_tabs: kind == RunKind::Run && !options.no_reuse && !options.headed,
            fail_fast: options.fail_fast,
            failed_first: options.failed_first,
            is_ordered: false,
            division: None,
            topic: String::new(),
            trace: options.trace || (kind == RunKind::Verify && !options.is_rehearsed),
            project,
        })
    }

    /// Finds the secrets that the plans read, and refuses plans that could not run here.
    pub(crate) fn provide_for(&mut self, plans: &[&Plan]) -> Result<()> {
        check_addresses(&self.environment, plans.iter().copied())?;
        check_mail(&self.environment, plans.iter().copied())?;
        self.check_restrictions(plans)?;
        Variables::new(&self.project, &self.environment).resolve(plans.iter().copied(), &mut self.variables)?;
        for (name, value) in &self.variables {
            self.masker.add(value, &template::placeholder(name));
        }
        Ok(())
    }

    pub(crate) fn launch_options(&self) -> Result<LaunchOptions> {
        let executable = trodden_browser::find::executable(self.headed)?;
        Ok(LaunchOptions { headed: self.headed, ..LaunchOptions::headless(executable) })
    }

    /// Refuses to verify on another machine than this one, unless somebody `agrees` to the warning or is there to decline.
    pub fn check_writes(&mut self, agrees: impl FnOnce(&str) -> Option<bool>) -> Result<()> {
        let sites = Vec::from_iter(self.remote_sites()).join(", ");
        let warning = format!("verifying repeats whatever the flows do on {sites}, which is not this machine");
        if sites.is_empty() || self.allow_writes {
            return Ok(());
        }
        match agrees(&warning) {
            Some(true) => {
                self.allow_writes = true;
                Ok(())
            }
            Some(false) => Err(Error::Request("nothing was verified".into())),
            None => Err(Error::Request(format!("{warning}; if that is safe, add `--allow-writes`"))),
        }
    }

    pub fn allows_writes(&self) -> bool {
        self.allow_writes
    }

    /// The sites away from this machine that the flows open. Whatever a flow does there is really done.
    pub fn remote_sites(&self) -> BTreeSet<String> {
        let allowed = self.rules(true).allowed;
        let remote_site = |address: &str| {
            let url = self.environment.resolve(address).ok().filter(|url| !is_loopback(url))?;
            Some(url.origin().ascii_serialization()).filter(|site| !allowed.contains(&Allowance::Site(site.clone())))
        };
        let mut sites = BTreeSet::from_iter(remote_site("./"));
        for plan in self.flows.iter().flat_map(|flow| flow.plan.with_sign_ins()) {
            sites.extend(addresses(plan).filter_map(|(_, url)| remote_site(url)));
            // An address that begins with a placeholder may be any that the flow is given. A secret one goes by its name.
            if plan.steps.iter().filter_map(address_of).any(|url| url.starts_with("{{")) {
                let is_remote = |name: &&String| {
                    self.variables.get(*name).is_some_and(|value| value.contains("://") && remote_site(value).is_some())
                };
                sites.extend(plan.environment.keys().filter(is_remote).map(|name| template::placeholder(name)));
                let passed = plan.steps.iter().filter_map(|planned| {
                    if let Action::Use(other) = &planned.step.action { Some(other.with.values()) } else { None }
                });
                sites.extend(
                    passed
                        .flatten()
                        .chain(plan.file.flow.params.values().flatten())
                        .filter(|value| value.contains("://"))
                        .filter_map(|value| remote_site(value)),
                );
            }
        }
        sites.into_iter().map(|site| self.masker.mask(site).to_string()).collect()
    }

    pub(crate) fn context_options(&self, flow: Option<&SelectedFlow>) -> ContextOptions {
        let (config, default) = (&self.project.config, ContextOptions::default());
        ContextOptions {
            viewport: config.window().unwrap_or(default.viewport),
            device: self.device_for(flow),
            test_id_attribute: config.test_id_attribute.as_ref().unwrap_or(&default.test_id_attribute).clone(),
            ignore_certificate_errors: self.environment.ignore_certificate_errors,
            clipboard: flow.is_some_and(|flow| flow.plan.needs().contains(&Capability::Clipboard)),
            clock: flow.and_then(|flow| flow.flow().clock_millis()),
            seed: flow.and_then(|flow| flow.flow().seed),
            ..default
        }
    }

    pub(crate) fn device_for(&self, flow: Option<&SelectedFlow>) -> Option<Device> {
        let preset = || Device::named(self.project.config.preset_device()?).ok();
        self.device.clone().or_else(|| flow?.device.clone()).or_else(preset)
    }

    /// Runs are compared only with others of the same label.
    pub fn label(&self) -> String {
        let place =
            self.environment.name.clone().unwrap_or_else(|| self.masker.mask(self.environment.address()).to_string());
        let device = self.device_for(None).map(|device| format!(" on {}", device.name));
        let browser = self.browser.map(|browser| format!(" in {}", trodden_flow::yaml::inline(&browser)));
        [Some(place), device, browser].into_iter().flatten().collect()
    }
}

pub(crate) fn is_skipped(kind: RunKind, flow: &SelectedFlow) -> bool {
    kind == RunKind::Run && flow.status == FlowStatus::Draft && !flow.is_named
}

/// The selected flows but for parts. At least one of them will run.
fn choose(kind: RunKind, project: &Project, selection: &Selection) -> Result<Vec<SelectedFlow>> {
    let mut flows = selection.load(project)?.checking_locks().valid()?;
    flows.retain(|flow| flow.status != FlowStatus::Part);
    let why = if flows.iter().any(|flow| !is_skipped(kind, flow)) {
        return Ok(flows);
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

/// The addresses that a plan opens, as far as they are known before it runs.
fn addresses(plan: &Plan) -> impl Iterator<Item = (&PlannedStep, &str)> {
    let steps = plan.with_sign_ins().flat_map(|plan| &plan.steps);
    steps.filter_map(|planned| Some((planned, address_of(planned).filter(|url| !url.starts_with("{{"))?)))
}

fn address_of(planned: &PlannedStep) -> Option<&str> {
    match &planned.step.action {
        Action::Goto(Goto { url, .. }) | Action::Request(Request { url, .. }) => Some(url),
        _ => None,
    }
}

fn check_addresses<'a>(environment: &Environment, plans: impl Iterator<Item = &'a Plan>) -> Result<()> {
    let mut problems = Vec::new();
    for (planned, url) in plans.flat_map(addresses) {
        match environment.resolve(url) {
            Err(message) if message == NO_ADDRESS => return Err(Error::Request(message)),
            Err(message) => problems.push(Diagnostic::error(message, planned.location())),
            Ok(_) => {}
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

fn check_mail<'a>(environment: &Environment, plans: impl Iterator<Item = &'a Plan>) -> Result<()> {
    let reads_mail = |plan: &'a Plan| {
        (0..plan.steps.len())
            .find(|at| plan.personal_values(*at).iter().any(|it| it.1.is_from_mail()))
            .map(|at| &plan.steps[at])
    };
    match plans.flat_map(Plan::with_sign_ins).find_map(reads_mail) {
        Some(step) if environment.mail.is_none() => {
            let help = "have the app send to port 2525 of this machine, and add `mail: { smtp: 2525 }`";
            Err(Diagnostic::error(NO_MAIL, step.location()).with_help(help).into())
        }
        _ => Ok(()),
    }
}
