//! Where the app is and how it is opened, as the options and trodden.yaml settle it, with the secrets that plans read.

mod axe;
mod browser;
mod checks;
pub mod restrictions;
mod unsupported;

use std::collections::HashMap;
use std::time::Duration;

use trodden_browser::LaunchOptions;
use trodden_common::{Error, Masker, Result};
use trodden_flow::{BrowserName, Device, Plan, template};
use trodden_project::variables::Variables;
use trodden_project::{AppOptions, Environment, Hints, ModelLimits, Project};

pub use self::restrictions::{admit, admit_file};
pub use self::unsupported::Feature;

pub struct AppSettings {
    pub project: Project,
    pub environment: Environment,
    /// The secrets that plans read, and a masker that knows them.
    pub variables: HashMap<String, String>,
    pub masker: Masker,
    /// For work that is done in one. A flow's case has its own.
    pub browser: BrowserName,
    pub headed: bool,
    is_unwatched: bool,
    pub device: Option<Device>,
    pub timeout: Duration,
    pub navigation_timeout: Duration,
    pub allow_writes: bool,
    pub hints: Hints,
    /// The names that the job's set-up will give values to.
    pub set_up: Vec<String>,
    axe: tokio::sync::OnceCell<String>,
    is_url_an_agents: bool,
    pub(crate) model_limits: Option<ModelLimits>,
}

impl AppSettings {
    pub fn new(project: &Project, options: &AppOptions) -> Result<Self> {
        let mut project = project.clone();
        project.config.template = options.template.or(project.config.template);
        let (config, mut environment) = (&project.config, options.environment(&project)?);
        environment.browser = environment.browser.in_folder(project.home());
        let mut masker = Masker::default();
        masker.add_credentials(&Vec::from_iter(
            environment.url.as_ref().and_then(|url| url.password()).map(str::to_owned),
        ));
        Ok(Self {
            browser: options.browser(&project)?,
            environment,
            variables: options.secrets.clone(),
            masker,
            headed: options.headed,
            is_unwatched: options.is_unwatched,
            device: options.device.as_deref().map(Device::named).transpose().map_err(Error::Request)?,
            timeout: options.timeout.or(config.step_timeout()).unwrap_or(Duration::from_secs(5)),
            navigation_timeout: config.navigation_timeout.map_or(Duration::from_secs(30), |time| time.0),
            allow_writes: options.allow_writes,
            hints: options.hints,
            set_up: Vec::new(),
            axe: Default::default(),
            is_url_an_agents: options.is_url_an_agents,
            model_limits: options.model_limits.clone(),
            project,
        })
    }

    /// Finds the secrets that the plans read, and refuses plans that could not run here.
    pub fn provide_for(&mut self, plans: &[&Plan]) -> Result<()> {
        checks::check_addresses(&self.environment, plans.iter().copied())?;
        checks::check_mail(&self.environment, plans.iter().copied())?;
        self.check_restrictions(plans)?;
        self.check_variables(plans)?;
        Variables::new(&self.project, &self.environment).resolve(plans.iter().copied(), &mut self.variables)?;
        for (name, value) in &self.variables {
            self.masker.add(value, &template::placeholder(name));
        }
        let has_own = |plan: &&&Plan| plan.file.flow.browser != Default::default();
        let usual = plans.iter().any(|plan| plan.needs_browser()).then_some(None);
        let own = plans.iter().filter(has_own).map(|plan| Some(*plan));
        own.chain(usual).try_for_each(|plan| self.provide_settings(plan))
    }

    pub fn launch_options(&self, browser: BrowserName) -> Result<LaunchOptions> {
        let ignore_certificate_errors = self.environment.ignore_certificate_errors;
        let has_small_window = self.is_unwatched && !self.headed;
        Ok(LaunchOptions {
            has_small_window,
            ignore_certificate_errors,
            takes_client_certificates: self.environment.browser.client_certificate.is_some(),
            ..LaunchOptions::find(browser, self.headed)?
        })
    }
}
