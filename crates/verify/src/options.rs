//! What a user may set for one job. Whatever is absent comes from trodden.yaml or the defaults.

use trodden_flow::BrowserName;
use trodden_playwright::PlaywrightBrowser;
use trodden_project::{AppOptions, Matrix, Project, Selection, Shard};
use trodden_proof::Strength;
use trodden_runner::{AttemptOptions, BrowserPool};

#[derive(Clone, Default)]
pub struct JobOptions {
    pub app: AppOptions,
    pub attempts: AttemptOptions,
    pub schedule: ScheduleOptions,
    pub verify: VerifyOptions,
}

/// Which flows run when, and in which browsers.
#[derive(Clone, Default)]
pub struct ScheduleOptions {
    pub workers: Option<usize>,
    /// Start no more flows once one has failed.
    pub fail_fast: bool,
    /// Start no more flows after this long. The rest get the verdict "cancelled".
    pub starts_within: Option<std::time::Duration>,
    /// Begin with the flows that failed the last time.
    pub failed_first: bool,
    /// In the place of the suite's, where it says anything.
    pub matrix: Matrix,
    /// Run each flow only in the first of its browsers, for work that goes by one result of each.
    pub in_one_browser: bool,
    /// Run each flow so many times.
    pub repeats: Option<usize>,
    /// Run the steps under `before` and `after`. Otherwise they run only if a flow reads what they store.
    pub runs_setup: bool,
    /// Run only this share of the flows.
    pub shard: Option<Shard>,
    pub engine: Engine,
    /// Browsers and sign-ins that outlast the job.
    pub pool: Option<BrowserPool>,
}

/// What drives the browser through a flow. A spec is always Playwright's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Engine {
    #[default]
    Trodden,
    /// The flows are exported, and run by the project's Playwright: in this browser, or else in Chromium.
    Playwright(Option<PlaywrightBrowser>),
}

impl Engine {
    /// The one that exported flows run in.
    pub(crate) fn playwright_browser(self) -> Option<PlaywrightBrowser> {
        match self {
            Self::Trodden => None,
            Self::Playwright(browser) => Some(browser.unwrap_or(PlaywrightBrowser::Chromium)),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct VerifyOptions {
    /// The flows have each just passed in another browser, as their generator tried them out. That counts as their first
    /// run, and no frames are kept.
    pub is_rehearsed: bool,
    /// Verify a pending version although it loses a person, a file or an expectation.
    pub allow_loss: bool,
    /// Verify without sabotage, which leaves the strength unknown.
    pub no_proof: bool,
    /// The bound on one flow's sabotaged runs.
    pub most_sabotages: Option<usize>,
    /// A flow that is weaker than this fails verification.
    pub require: Option<Strength>,
}

impl From<AppOptions> for JobOptions {
    fn from(app: AppOptions) -> Self {
        Self { app, ..Self::default() }
    }
}

impl JobOptions {
    /// Tells a run from the others on the same commit. The address is left out, since each push may get a new one.
    pub fn topic(&self, project: &Project, selection: &Selection) -> String {
        let Selection { paths, tags, grep, suite, .. } = selection;
        let browser = match self.schedule.engine.playwright_browser() {
            Some(browser) => Some(format!("Playwright's {browser}")),
            None => Some(BrowserName::list(&self.app.browsers)).filter(|names| !names.is_empty()),
        };
        let named = [&project.config.name, suite, grep, &self.app.environment, &self.app.device, &browser];
        let chosen = paths.iter().map(|path| project.name_of(path)).chain(tags.iter().map(|tag| format!("#{tag}")));
        Vec::from_iter(named.into_iter().flatten().cloned().chain(chosen)).join(" · ")
    }
}
