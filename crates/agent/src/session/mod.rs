//! What an agent tests an app with: a browser that takes flow steps and journals them, and a way to save what it did.
//!
//! The agent does the thinking. Its steps are restricted ones, and only verification approves what it saves.

mod acting;
mod address;
pub mod arguments;
mod dead_ends;
pub mod dialect;
mod failure;
mod journal;
mod looking;
pub mod passwords;
mod pauses;
mod saving;
mod sign_ins;
mod steps;
pub mod tools;
mod untrusted;
mod view;

use std::collections::HashSet;

use tokio_util::sync::CancellationToken;
use trodden_browser::{Error as StepError, Page, SnapshotOptions};
use trodden_engine::heal::SelectorHeal;
use trodden_engine::{Error, LiveFlow, Masked, Options, Project, Result};
use trodden_flow::template::UNIQUE;

pub use self::address::{AppAddress, locate};
pub use self::failure::failure;
use self::journal::Journal;
pub use self::looking::LookKind;
pub use self::saving::{AgentCase, Claim, SaveOutcome, SaveRequest, SavedFlow};
pub(crate) use self::saving::{open_as_actor, tidy_step};
pub use self::sign_ins::{add_person, is_the_users, save_sign_in};
pub use self::steps::in_words;
pub use self::untrusted::untrusted;
use self::view::View;

/// One test in the making, in a browser of its own.
pub struct AgentSession {
    live: LiveFlow,
    project: Project,
    /// The app, the device, and the passwords that steps were given as they are.
    pub options: Options,
    pub goal: Option<String>,
    journal: Journal,
    view: View,
    snapshot_options: SnapshotOptions,
    /// The errors that have been reported.
    told: HashSet<String>,
    /// Those of earlier steps. The browser knows only the last step's.
    requests: Vec<String>,
    /// The one in which the last action began.
    document: Option<String>,
}

/// What the agent is told.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub text: String,
    /// A WebP.
    pub picture: Option<Vec<u8>>,
    pub is_failure: bool,
}

impl AgentSession {
    /// No page is open yet.
    pub async fn begin(project: &Project, options: Options, goal: Option<String>) -> Result<Self> {
        let live = LiveFlow::open(project, &options).await?;
        let strategies = project.config.recorder.targets.iter().map(trodden_flow::yaml::inline).collect();
        Ok(Self {
            snapshot_options: SnapshotOptions { strategies, telling: Vec::from_iter(live.value(UNIQUE)) },
            live,
            project: project.clone(),
            options,
            goal,
            journal: Journal::default(),
            view: View::default(),
            told: HashSet::new(),
            requests: Vec::new(),
            document: None,
        })
    }

    /// Takes in a change of trodden.yaml's people.
    pub fn follow(&mut self, project: &Project) {
        self.project = project.clone();
        self.live.follow(project);
    }

    /// Goes on in a clean browser, as `person`, with an empty journal.
    pub async fn restart_as(&mut self, project: &Project, person: &str, cancel: &CancellationToken) -> Result<Reply> {
        *self = Self::begin(project, self.options.clone(), self.goal.take()).await?;
        self.act(&[serde_json::json!({ "as": person })], cancel).await
    }

    /// Removes the records that a model's steps have made. Gives those that are left.
    pub async fn tidy(&mut self) -> Vec<Masked> {
        self.live.tidy().await
    }

    pub fn is_alive(&self) -> bool {
        self.live.is_alive()
    }

    pub fn acting(&self) -> Option<&str> {
        self.live.acting()
    }

    /// Looks on the open page for the element that `selector` once found.
    pub async fn heal(&self, selector: &str) -> Result<SelectorHeal> {
        let old = trodden_convert::read_target(selector).map_err(Error::Request)?;
        self.page()?;
        self.live.heal(old).await.map_err(|error| self.refusal(error))
    }

    pub fn mask(&self, text: String) -> Masked {
        self.live.mask(text)
    }

    fn page(&self) -> Result<Page> {
        self.live.page().cloned().ok_or_else(|| Error::Request("no page is open; call `test`, or `goto` one".into()))
    }

    /// A fault of the browser's ends the call. Any other is for the agent to read, and may hold a page's words.
    fn explain(&self, error: StepError) -> Result<String> {
        let candidates = match &error {
            error if error.is_browser_fault() => None,
            StepError::Blocked(blocked) => Some(match &blocked.obstacle {
                trodden_browser::Obstacle::Ambiguous { matches, .. } => ("matches", matches.clone()),
                trodden_browser::Obstacle::NoOption { options } => ("option", options.clone()),
                _ => ("nearest", blocked.nearest.clone()),
            }),
            _ => Some(("", Vec::new())),
        };
        let Some((label, items)) = candidates else { return Err(error.into()) };
        let lines = String::from_iter(items.iter().take(8).map(|item| format!("\n  {label}: {item}")));
        Ok(self.live.mask(format!("{error}{lines}")).to_string())
    }

    fn refusal(&self, error: StepError) -> Error {
        self.explain(error).map_or_else(|fault| fault, |why| Error::Request(untrusted(&why)))
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}
