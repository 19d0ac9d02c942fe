//! The flags of a run.

use std::collections::HashMap;
use std::time::Duration;

use trodden_browser::Rect;

use crate::playwright::PlaywrightBrowser;
use crate::restrictions::ModelLimits;
use crate::variables::Variables;
use crate::{BrowserPool, Environment, Project, Result, Selection, Shard};

/// What a user may set for one run. Whatever is absent comes from trodden.yaml or the defaults.
#[derive(Clone, Default)]
pub struct Options {
    pub environment: Option<String>,
    pub url: Option<String>,
    /// `url` is an agent's word, not the user's. It gets secrets only if it is on this machine, or the project's.
    pub is_url_an_agents: bool,
    pub workers: Option<usize>,
    pub timeout: Option<Duration>,
    pub template: Option<crate::Template>,
    pub retries: u32,
    /// Overrides each flow's own.
    pub device: Option<String>,
    pub headed: bool,
    /// Export the flows, and run them with the project's Playwright in this browser.
    pub browser: Option<PlaywrightBrowser>,
    /// Keep a frame for each step. Verification always does.
    pub trace: bool,
    /// The flows to verify have each just passed in another browser, as their generator tried them out. That counts as
    /// their first run, and no frames are kept.
    pub is_rehearsed: bool,
    /// Let pages change data on other machines than this one.
    pub allow_writes: bool,
    /// Unless that is set, let no page of a run change data there, though its flows are the user's own.
    pub holds_remote_writes: bool,
    /// Fail at a target that is broken, without looking for its element.
    pub no_heal: bool,
    /// Verify a pending version although it loses a person, a file or an expectation.
    pub allow_loss: bool,
    /// Verify without sabotage, which leaves the strength unknown.
    pub no_proof: bool,
    /// The bound on one flow's sabotaged runs.
    pub most_sabotages: Option<usize>,
    /// A flow that is weaker than this fails verification.
    pub require: Option<crate::Strength>,
    /// Values that come before the environment's, such as a password that has just been recorded.
    pub secrets: HashMap<String, String>,
    /// Propose masks for what is in this area of the screenshot at this step, which counts from 1.
    pub drawn_mask: Option<(usize, Rect)>,
    /// Set if a model is at work.
    pub model_limits: Option<ModelLimits>,
    /// Start no more flows once one has failed.
    pub fail_fast: bool,
    /// Begin with the flows that failed the last time.
    pub failed_first: bool,
    /// Give every flow a new context, and never one that has been wiped.
    pub no_reuse: bool,
    /// Run only this share of the flows.
    pub shard: Option<Shard>,
    /// Browsers and sign-ins that outlast the job.
    pub pool: Option<BrowserPool>,
}

impl Options {
    pub fn environment(&self, project: &Project) -> Result<Environment> {
        Environment::choose(&project.config, self.environment.as_deref(), self.url.as_deref())
    }

    /// Tells a run from the others on the same commit. The address is left out, since each push may get a new one.
    pub fn topic(&self, project: &Project, selection: &Selection) -> String {
        let Selection { paths, tags, grep, suite, .. } = selection;
        let browser = self.browser.map(|browser| trodden_flow::yaml::inline(&browser));
        let named =
            [&project.config.name, suite, grep, &self.environment, &self.device, &browser].into_iter().flatten();
        let chosen = paths.iter().map(|path| project.name_of(path)).chain(tags.iter().map(|tag| format!("#{tag}")));
        Vec::from_iter(named.cloned().chain(chosen)).join(" · ")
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
