//! trodden.yaml. Doc comments here are its JSON Schema's descriptions.

mod secrets;
mod template;

use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden_flow::{BrowserName, BrowserSettings, List, Person, Size, Steps, Time};
use url::Url;

pub(crate) use self::secrets::{came_in_address, http_password_for, is_for_another_site};
pub use self::template::Template;
use crate::parse_address;

/// A project's settings. All are optional, and flags override them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    /// What the project is called.
    pub name: Option<String>,
    /// The project's address on the team's server, such as https://trodden.example.com/acme/shop.
    pub team: Option<String>,
    /// The app's address when no environment is chosen.
    pub url: Option<String>,
    /// A shell command that starts the app, from the project's root, if nothing answers at `url`.
    pub start: Option<String>,
    /// How long the app may take to answer after that. The default is 60s.
    pub start_timeout: Option<Time>,
    /// Places where the app runs, by the name that `--env` takes.
    pub environments: IndexMap<String, EnvironmentConfig>,
    /// The app's other origins, such as its API or its sign-in service. An agent's steps send secrets nowhere else.
    pub origins: Vec<String>,
    /// Writes that are safe, and are not held back: a site such as https://api.staging.test, or a request such as
    /// POST /cart/*.
    pub allow_writes: Vec<String>,
    /// Values for `{{name}}` that are no secrets. An environment's come before these.
    #[schemars(extend("propertyNames" = { "format": "variable" }))]
    pub variables: IndexMap<String, String>,
    /// Steps that run once before each run. Flows can read what they store.
    pub before: Steps,
    /// Steps that run once after each run, however it has ended.
    pub after: Steps,
    /// Test accounts, by the name that `as` takes.
    pub people: IndexMap<String, Person>,
    /// Scripts and bots, each a program and its arguments, by the name that `command` and `trodden draft` take.
    pub commands: IndexMap<String, Vec<String>>,
    /// Where the app's mail goes, for `{{code}}` and `{{link}}`.
    pub mail: Option<MailConfig>,
    pub recorder: RecorderConfig,
    pub audit: AuditConfig,
    /// Help for `trodden shield`, where it does not find its way.
    pub shield: ShieldConfig,
    /// For `generate`, `fix`, `enhance`, `edit` and `autopilot`. A run never calls it.
    pub model: Option<ModelConfig>,
    /// The folder of flows. The default is `flows`.
    pub flows: Option<String>,
    /// The kind of app, which presets `timeout`, and `viewport` or a device.
    pub template: Option<Template>,
    /// How long each step may wait. The default is 5s.
    pub timeout: Option<Time>,
    /// How long a server may take to answer with a page. The default is 30s.
    pub navigation_timeout: Option<Time>,
    /// How many flows run at once. The default is one for each core, and at most 8.
    #[schemars(range(min = 1, max = 64))]
    pub workers: Option<usize>,
    /// How often a run tries a failing flow again. One that then passes is "flaky".
    #[schemars(range(max = 10))]
    pub retries: Option<u32>,
    /// The browsers that each flow runs in, unless it names its own. The default is chromium.
    pub browsers: List<BrowserName>,
    #[serde(flatten)]
    pub browser: BrowserSettings,
    /// The default is 1280×720.
    pub viewport: Option<Size>,
    /// The attribute that `test_id` reads. The default is `data-testid`.
    pub test_id_attribute: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditConfig {
    /// Origins on other machines that are yours, and that `trodden audit` may probe.
    pub origins: Vec<String>,
    /// Files and folders of Semgrep rules, from the project's root.
    pub rules: Vec<String>,
    /// Findings that you live with, by their ids, each with the reason.
    pub accepted: IndexMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShieldConfig {
    /// Paths of further pages to begin at.
    pub start: Vec<String>,
    /// What to put into a field, by its label or its name. It may hold `{{unique}}`.
    pub values: IndexMap<String, String>,
    /// Controls that are never touched: a part of the name, or of the address that a link has.
    pub avoid: Vec<String>,
    /// Flows that each show how one kind of record is made, from the project's root.
    pub examples: Vec<String>,
    /// Have each page's flow fail on an accessibility violation that was not there when it was written.
    pub accessibility: bool,
}

impl Config {
    pub fn worker_count(&self) -> usize {
        self.workers.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from).min(8))
    }

    /// The files and folders that it names by paths from the project's root, each with the top-level key that it is under.
    pub fn paths(&self) -> Vec<(&'static str, String)> {
        let of_browser = |it: &BrowserSettings| Vec::from_iter(it.clone().paths_mut().map(|path| path.clone()));
        let all = [
            ("people", self.people.values().filter_map(|person| person.sign_in.clone()).collect()),
            ("client_certificate", of_browser(&self.browser)),
            ("environments", self.environments.values().flat_map(|it| of_browser(&it.browser)).collect()),
            ("shield", self.shield.examples.clone()),
            ("audit", self.audit.rules.clone()),
        ];
        all.into_iter().flat_map(|(key, paths)| paths.into_iter().map(move |path| (key, path))).collect()
    }

    /// Those of the environment, or else the project's. There is at least one.
    pub fn browsers_in(&self, environment: Option<&EnvironmentConfig>) -> Vec<BrowserName> {
        let named = environment.map(|it| &it.browsers).into_iter().chain([&self.browsers]).find(|it| !it.is_empty());
        named.map_or(vec![BrowserName::default()], |it| it.to_vec())
    }

    /// Those of the project and of all its environments.
    pub fn all_browsers(&self) -> Vec<BrowserName> {
        let places = self.environments.values().map(Some).chain([None]);
        let named = Vec::from_iter(places.flat_map(|place| self.browsers_in(place)));
        BrowserName::ALL.into_iter().filter(|browser| named.contains(browser)).collect()
    }

    pub fn step_timeout(&self) -> Option<Duration> {
        self.timeout.map(|time| time.0).or(self.template.map(Template::timeout))
    }

    pub fn window(&self) -> Option<Size> {
        self.viewport.or_else(|| self.template?.viewport())
    }

    /// For the flows that name none.
    pub fn preset_device(&self) -> Option<&'static str> {
        self.template.filter(|_| self.viewport.is_none())?.device()
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct EnvironmentConfig {
    pub url: String,
    /// Accept a certificate that the browser does not trust, such as a self-signed one.
    #[serde(default)]
    pub ignore_certificate_errors: bool,
    /// In place of the project's.
    #[serde(default)]
    pub mail: Option<MailConfig>,
    /// Values for `{{name}}` that are no secrets.
    #[serde(default)]
    #[schemars(extend("propertyNames" = { "format": "variable" }))]
    pub variables: IndexMap<String, String>,
    /// In place of the project's.
    #[serde(default)]
    pub browsers: List<BrowserName>,
    #[serde(flatten)]
    pub browser: BrowserSettings,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MailConfig {
    /// The port on this machine at which Trodden takes the app's mail while it runs.
    Smtp(#[schemars(range(min = 1))] u16),
    /// The web address of a Mailpit that gets the app's mail.
    Mailpit(String),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ModelConfig {
    pub provider: Provider,
    /// As the provider calls it.
    pub name: String,
    /// The API's address, such as http://localhost:8080/v1. `openai-compatible` needs one.
    pub url: Option<String>,
    /// The secret that holds the key, such as "{{MY_KEY}}". The default is the provider's usual one.
    #[serde(default)]
    #[schemars(extend("format" = "secret"))]
    pub key: Option<String>,
    /// The tokens that one command may use. The default is 1000000.
    #[schemars(range(min = 1))]
    pub budget: Option<u64>,
    /// The tokens that one reply may have. The default is 8192.
    #[schemars(range(min = 1))]
    pub reply_tokens: Option<u32>,
    /// How long one reply may take. The default is 3m.
    pub timeout: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    Anthropic,
    Openai,
    Gemini,
    Ollama,
    OpenaiCompatible,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RecorderConfig {
    pub engine: RecordingEngine,
    /// Ways of naming an element, to be tried before the others. The default order is that of the choices.
    pub targets: Vec<Strategy>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecordingEngine {
    #[default]
    Trodden,
    Playwright,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    Role,
    Label,
    TestId,
    Placeholder,
    Alt,
    Title,
    Text,
}

impl Config {
    /// All that are the app's.
    pub fn addresses(&self) -> impl Iterator<Item = Url> {
        let places = self.url.iter().chain(self.environments.values().map(|it| &it.url));
        places.chain(&self.origins).filter_map(|address| parse_address(address).ok())
    }
}
