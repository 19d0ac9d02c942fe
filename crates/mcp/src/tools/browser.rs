//! Beginning a test, and working its browser.

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_app::agent::tools::{Act, Look};
use trodden_app::agent::{AgentSession, LookKind, Reply};
use trodden_common::{Error, Result};
use trodden_flow::{Action, BrowserName, template};
use trodden_project::AppOptions;

use super::Server;
use crate::caller::Caller;

const GUIDANCE: &str = "Next, `act`. Put {{unique}} into each record that you make. Prove an effect: open the page anew, \
and `expect` it there. Then `save_flow`.";
/// In pixels. The first picture is only for getting one's bearings.
const GLIMPSE: f64 = 512.0;

/// Begin a test: opens the app in a clean browser with an empty journal, and returns a snapshot and a screenshot. Call it
/// again for each new test.
#[derive(Deserialize, JsonSchema)]
pub struct Begin {
    /// What the test should prove. It becomes the flow's goal.
    description: Option<String>,
    /// The page to begin at. Once the app is known, a path will do.
    url: Option<String>,
    /// The project's name, remembered in trodden.yaml.
    project: Option<String>,
    /// Such as "iPhone 15".
    device: Option<String>,
    browser: Option<BrowserName>,
    /// A saved sign-in to begin with; see `people`.
    session: Option<String>,
}

/// List the tabs, or open, switch to or close one. A tab that the app opens is switched to when `act` ends, or by the step
/// {"popup":"name"}.
#[derive(Deserialize, JsonSchema)]
pub struct Tabs {
    action: Option<TabAction>,
    /// The first is "main".
    name: Option<String>,
    /// For open.
    url: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum TabAction {
    List,
    Open,
    Switch,
    Close,
}

impl Begin {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let mut current = server.test.lock().await;
        let (project, place) = server.move_to(self.url.as_deref(), self.project.as_deref()).await?;
        let goto = Action::goto(template::escape(&place.path));
        let steps = match &self.session {
            Some(person) if self.url.is_none() => vec![Action::as_person(person)],
            Some(person) => vec![Action::as_person(person), goto],
            None => vec![goto],
        };
        *current = None;
        let options = AppOptions { device: self.device, ..place.options }.in_browsers(self.browser);
        let test = current.insert(AgentSession::begin(&project, options, self.description).await?);
        let mut reply = test.perform(steps, &caller.cancel).await?;
        if reply.is_failure {
            return Ok(reply);
        }
        reply.text += &format!("\n{GUIDANCE}");
        let saved = Vec::from_iter(
            project.config.people.iter().filter(|(_, it)| it.sign_in.is_some()).map(|(name, _)| &**name),
        );
        if self.session.is_none() && !saved.is_empty() {
            reply.text += &format!(" Saved sign-ins, for `session`: {}.", saved.join(", "));
        } else if self.session.is_none() && test.asks_password().await {
            reply.text += " Once you have signed in, `people` can save that for later tests.";
        }
        if let Some(other) =
            project.config.name.as_ref().filter(|name| self.project.as_ref().is_some_and(|it| it != *name))
        {
            reply.text += &format!("\nThis folder's project is called {other:?}, and keeps that name.");
        }
        Ok(Reply { picture: test.look(LookKind::Picture(GLIMPSE)).await.ok().and_then(|it| it.picture), ..reply })
    }
}

/// For the tools whose arguments are not this crate's.
pub trait Shared {
    async fn call(self, server: &Server, caller: &Caller) -> Result<Reply>;
}

impl Shared for Act {
    async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let mut current = server.test.lock().await;
        if current.is_none() {
            let first = self.steps.first().and_then(|step| step["goto"].as_str()).filter(|url| !url.contains("{{"));
            let (project, place) = server.move_to(first, None).await?;
            *current = Some(AgentSession::begin(&project, place.options, None).await?);
        }
        drop(current);
        let mut test = server.open_test().await?;
        let reply = test.act(&self.steps, &caller.cancel).await;
        server.options.borrow_mut().secrets.extend(test.options.secrets.clone());
        reply
    }
}

impl Shared for Look {
    async fn call(self, server: &Server, _: &Caller) -> Result<Reply> {
        server.open_test().await?.look(self.kind()?).await
    }
}

impl Tabs {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let name = || self.name.clone().ok_or_else(|| Error::Request("give the tab's `name`".into()));
        let steps = match self.action.unwrap_or(TabAction::List) {
            TabAction::List => return server.open_test().await?.look(LookKind::Tabs).await,
            TabAction::Open => {
                vec![Action::OpenTab(name()?), Action::goto(self.url.as_deref().unwrap_or("/"))]
            }
            TabAction::Switch => vec![Action::Tab(name()?)],
            TabAction::Close => self.name.iter().cloned().map(Action::Tab).chain([Action::CloseTab {}]).collect(),
        };
        server.open_test().await?.perform(steps, &caller.cancel).await
    }
}
