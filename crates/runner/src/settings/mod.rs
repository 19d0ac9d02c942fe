//! Where the app is and how it is opened, as the options and trodden.yaml settle it, with the secrets that plans read.

mod checks;
pub mod restrictions;

use std::collections::HashMap;
use std::time::Duration;

use trodden_browser::{ContextOptions, LaunchOptions};
use trodden_common::{Error, Masker, Result};
use trodden_flow::{Capability, Device, Plan, template};
use trodden_project::variables::Variables;
use trodden_project::{AppOptions, Environment, Hints, ModelLimits, Project, SelectedFlow, http_client};

pub use self::restrictions::{admit, admit_file};

pub struct AppSettings {
    pub project: Project,
    pub environment: Environment,
    /// The secrets that plans read, and a masker that knows them.
    pub variables: HashMap<String, String>,
    pub masker: Masker,
    pub headed: bool,
    is_unwatched: bool,
    pub device: Option<Device>,
    pub timeout: Duration,
    pub navigation_timeout: Duration,
    pub allow_writes: bool,
    pub hints: Hints,
    is_url_an_agents: bool,
    pub(crate) model_limits: Option<ModelLimits>,
}

impl AppSettings {
    pub fn new(project: &Project, options: &AppOptions) -> Result<Self> {
        let mut project = project.clone();
        project.config.template = options.template.or(project.config.template);
        let (config, environment) = (&project.config, options.environment(&project)?);
        let mut masker = Masker::default();
        masker.add_credentials(&Vec::from_iter(
            environment.url.as_ref().and_then(|url| url.password()).map(str::to_owned),
        ));
        Ok(Self {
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
            is_url_an_agents: options.is_url_an_agents,
            model_limits: options.model_limits.clone(),
            project,
        })
    }

    /// It follows no redirect.
    pub(crate) fn http_client(&self, url: &url::Url) -> reqwest::ClientBuilder {
        http_client(url).danger_accept_invalid_certs(self.environment.ignore_certificate_errors)
    }

    /// Finds the secrets that the plans read, and refuses plans that could not run here.
    pub fn provide_for(&mut self, plans: &[&Plan]) -> Result<()> {
        checks::check_addresses(&self.environment, plans.iter().copied())?;
        checks::check_mail(&self.environment, plans.iter().copied())?;
        self.check_restrictions(plans)?;
        Variables::new(&self.project, &self.environment).resolve(plans.iter().copied(), &mut self.variables)?;
        for (name, value) in &self.variables {
            self.masker.add(value, &template::placeholder(name));
        }
        Ok(())
    }

    pub fn launch_options(&self) -> Result<LaunchOptions> {
        let executable = trodden_browser::find::executable(self.headed)?;
        let ignore_certificate_errors = self.environment.ignore_certificate_errors;
        let has_small_window = self.is_unwatched && !self.headed;
        Ok(LaunchOptions {
            headed: self.headed,
            has_small_window,
            ignore_certificate_errors,
            ..LaunchOptions::headless(executable)
        })
    }

    pub fn context_options(&self, flow: Option<&SelectedFlow>) -> ContextOptions {
        let (config, default) = (&self.project.config, ContextOptions::default());
        ContextOptions {
            viewport: config.window().unwrap_or(default.viewport),
            device: self.device_for(flow),
            test_id_attribute: config.test_id_attribute.as_ref().unwrap_or(&default.test_id_attribute).clone(),

            clipboard: flow.is_some_and(|flow| flow.plan.needs().contains(&Capability::Clipboard)),
            clock: flow.and_then(|flow| flow.flow().clock_millis()),
            seed: flow.and_then(|flow| flow.flow().seed),
            ..default
        }
    }

    pub fn device_for(&self, flow: Option<&SelectedFlow>) -> Option<Device> {
        let preset = || Device::named(self.project.config.preset_device()?).ok();
        self.device.clone().or_else(|| flow?.device.clone()).or_else(preset)
    }
}
