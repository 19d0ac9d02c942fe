//! Where the app is, and how it is opened. Every command that opens it takes these.

use std::collections::HashMap;
use std::time::Duration;

use trodden_common::{Error, Result};
use trodden_flow::BrowserName;

use crate::variables::Variables;
use crate::{Environment, ModelLimits, Project, Template};

/// Whatever is absent comes from trodden.yaml or the defaults.
#[derive(Clone, Default)]
pub struct AppOptions {
    pub environment: Option<String>,
    pub url: Option<String>,
    /// `url` is an agent's word, not the user's. It gets secrets only if it is on this machine, or the project's.
    pub is_url_an_agents: bool,
    pub timeout: Option<Duration>,
    pub template: Option<Template>,
    /// Overrides each flow's own.
    pub device: Option<String>,
    /// In place of the suite's and the project's. Work in one browser, such as recording, takes the first.
    pub browsers: Vec<BrowserName>,
    pub headed: bool,
    /// Nobody looks at the pages, and they have no frames of other sites, so they need not be drawn whole.
    pub is_unwatched: bool,
    /// Let pages change data on other machines than this one.
    pub allow_writes: bool,
    /// Values that come before the environment's, such as a password that has just been recorded.
    pub secrets: HashMap<String, String>,
    /// Set if a model is at work.
    pub model_limits: Option<ModelLimits>,
    pub hints: Hints,
}

/// How the user of a front end does what a message advises. The default is the command line's way.
#[derive(Clone, Copy, Debug)]
pub struct Hints {
    pub allow_writes: &'static str,
    pub sign_in: &'static str,
    /// The limits on exploring.
    pub limits: &'static str,
    pub probe_afresh: &'static str,
    pub overwrite: &'static str,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            allow_writes: "add `--allow-writes`",
            sign_in: "give `--user NAME`, and the password in TRODDEN_PASSWORD",
            limits: "`--max-pages` or `--max-time`",
            probe_afresh: "`--run-mode interactive`",
            overwrite: "add `--overwrite`",
        }
    }
}

impl Hints {
    /// The refusal of work that would change data on another machine.
    pub fn needs_consent(self, warning: String) -> Error {
        Error::NeedsConsent { warning, hint: self.allow_writes }
    }
}

impl AppOptions {
    pub fn environment(&self, project: &Project) -> Result<Environment> {
        Environment::choose(&project.config, self.environment.as_deref(), self.url.as_deref())
    }

    /// With these in place of its own, if there are any.
    pub fn in_browsers(self, asked: impl IntoIterator<Item = BrowserName>) -> Self {
        let asked = Vec::from_iter(asked);
        if asked.is_empty() { self } else { Self { browsers: asked, ..self } }
    }

    /// For work that is done in one.
    pub fn browser(&self, project: &Project) -> Result<BrowserName> {
        Ok(self.browsers.first().copied().unwrap_or(self.environment(project)?.browsers[0]))
    }

    /// From the environment, .env or the vault.
    pub fn secret(&self, project: &Project, name: &str) -> Result<Option<String>> {
        Variables::new(project, &self.environment(project)?).get(name)
    }

    /// Those of `secrets` that the environment, .env and the vault all lack.
    pub fn unkept_secrets(&self, project: &Project) -> Result<Vec<String>> {
        let environment = self.environment(project)?;
        let (mut variables, mut unkept) = (Variables::new(project, &environment), Vec::new());
        for name in self.secrets.keys() {
            unkept.extend(variables.get(name)?.is_none().then(|| name.clone()));
        }
        unkept.sort();
        Ok(unkept)
    }
}
