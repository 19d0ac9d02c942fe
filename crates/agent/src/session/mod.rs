//! One test in the making: its browser, its journal, and what the agent has been shown.

mod acting;
mod dead_ends;
mod journal;
mod looking;
mod pauses;
mod view;

use std::collections::HashSet;

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use trodden_browser::{Error as StepError, Obstacle, Page, SnapshotOptions};
use trodden_common::{Error, Masked, Result};
use trodden_flow::template::UNIQUE;
use trodden_flow::{Action, Step};
use trodden_project::{AppOptions, Project};
use trodden_runner::LiveFlow;
use trodden_runner::healing::SelectorHeal;

use self::journal::Journal;
pub use self::looking::LookKind;
use self::view::View;
use crate::Reply;
use crate::untrusted::untrusted;

/// One test in the making, in a browser of its own.
pub struct AgentSession {
    pub(crate) live: LiveFlow,
    project: Project,
    /// The app, the device, and the passwords that steps were given as they are.
    pub options: AppOptions,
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

impl AgentSession {
    /// No page is open yet.
    pub async fn begin(project: &Project, options: AppOptions, goal: Option<String>) -> Result<Self> {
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

    /// Has the first row's values fill the steps' placeholders. For before the first step.
    pub fn use_examples(&mut self, examples: Option<trodden_flow::Examples>) {
        self.live.use_examples(examples);
    }

    /// Takes in a change of trodden.yaml's people.
    pub fn follow(&mut self, project: &Project) {
        self.project = project.clone();
        self.live.follow(project);
    }

    /// Goes on in a clean browser, as `person`, with an empty journal.
    pub async fn restart_as(&mut self, project: &Project, person: &str, cancel: &CancellationToken) -> Result<Reply> {
        *self = Self::begin(project, self.options.clone(), None).await?;
        self.perform(vec![Action::as_person(person)], cancel).await
    }

    /// Removes the records that a model's steps have made. Gives those that are left.
    pub async fn tidy(&mut self) -> Vec<Masked> {
        self.live.tidy().await
    }

    /// True if the open page has a field for one.
    pub async fn asks_password(&self) -> bool {
        let Some(page) = self.live.page() else { return false };
        page.login_state(&self.live.deadline()).await.is_ok_and(|state| state.asks_password)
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
                Obstacle::Ambiguous { matches, .. } => ("matches", matches.clone()),
                Obstacle::NoOption { options } => ("option", options.clone()),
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

    /// `items` are steps, and numbers of the journal's.
    pub fn pick(&self, items: &[Value]) -> Result<Vec<Step>> {
        self.journal.pick(items).map_err(Error::Request)
    }

    /// The ways in which the journal can be made a flow, the best first, each with the numbers of the dead ends left out.
    /// With `is_failing` they end with the expectation that failed. Steps that `cleanup` picks are in none.
    pub fn readings(&mut self, is_failing: bool, cleanup: &[Value]) -> Vec<(Vec<Step>, Vec<usize>)> {
        self.note_writes();
        self.journal.readings(is_failing, cleanup)
    }

    /// Its number in the journal, which counts otherwise than the lines of a flow do.
    pub fn number_of(&self, (action, earlier): &(Action, usize)) -> Option<usize> {
        let alike = (1..).zip(&self.journal.entries).filter(|(_, entry)| entry.step.action == *action);
        alike.take(earlier + 1).last().map(|(number, _)| number)
    }

    pub fn failed_expectation(&self) -> Option<&Action> {
        self.journal.failed.as_ref().map(|step| &step.action)
    }
}
