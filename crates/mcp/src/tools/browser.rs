//! Beginning a test, and working its browser.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use trodden_author::agent::{Reply, Sight, Test};
use trodden_engine::{Error, Options, Result};
use trodden_flow::template;

use super::Server;
use crate::protocol::Caller;

const GUIDANCE: &str = "Next, `act`. Put {{unique}} into each record that you make. Prove an effect: open the page anew, \
and `expect` it there. Then `save_flow`.";
/// In pixels. The first picture is only for getting one's bearings.
const GLIMPSE: f64 = 512.0;
const FULL_WIDTH: f64 = 1280.0;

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
    /// A saved sign-in to begin with; see `people`.
    session: Option<String>,
}

/// Take steps in the browser. Each waits for its element, and is journalled with a lasting target. Stops at a failure.
/// Returns only what changed on the page. Give several steps at once.
///
/// A target T is {"ref":"e12"} from a snapshot, or one of {"role","name"}, {"label"}, {"text"}, {"placeholder"},
/// {"test_id"}, {"column":"Header"} (its cells), {"css"}; narrowed by "in":T, "has_text", "exact":true, "nth":0. Texts match
/// in part. It must match one element, unless it is counted.
///
/// Steps: {"goto":"/path"} {"click":T} {"click":"Text"} {"click":"e12"} {"fill":{T,"value":"x"}}
/// {"fill_form":{"Label":"x","e7":"true"}} {"select":{T,"option":"x"}} (a native select; otherwise click it, then
/// {"role":"option","name"}) {"check":T} {"uncheck":T} {"press":"Enter"} {"type":{T,"value"}} {"hover":T}
/// {"scroll":{"to":"bottom"}} {"drag":{T,"to":T}} {"upload":{T,"files":["path/in/project"]}} {"download":T}
/// {"dialog":"accept"} (before the click that opens a confirm) "back" "forward" "reload" {"wait_for":T}
/// {"store":{T,"as":"name"}} {"evaluate":"js"} {"screenshot":"label"} (a visual baseline) {"as":"person"}
/// {"request":{"method","url","json"}} {"mock":{"url","status","json"}}. Any takes "intent" and "timeout":"10s" beside it.
///
/// {"expect":T} waits until T is visible. Or add one of "contains", "equals", "value", "count":0 or {"min":1},
/// "checked", "enabled", "visible":false, "sorted":"ascending"; "not":true negates. For every cell:
/// {"expect":{"column":"Status","has_not_text":"open","count":0}}. Also {"expect":{"url":{"contains":"/x"}}},
/// {"expect":{"request":{"url":"/api/x/*","method":"PUT"}}}, {"expect":{"page_errors":false}}.
///
/// Placeholders: {{unique}} is new in each run; {{name}} is stored; {{TEST_PASSWORD}} is a secret from the environment, .env
/// or the vault. For a made-up password write "Pw-{{unique}}".
#[derive(Deserialize, JsonSchema)]
pub struct Act {
    steps: Vec<Value>,
}

/// Look without acting. A snapshot folds long lists: `find` or `ref` reach the rest.
#[derive(Deserialize, JsonSchema)]
pub struct Look {
    /// Default: snapshot.
    show: Option<Show>,
    /// Only lines with this text.
    find: Option<String>,
    /// Only this element, unfolded: a ref or a CSS selector.
    #[serde(rename = "ref")]
    within: Option<String>,
    /// Of a long reply, from 1.
    part: Option<usize>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Show {
    Snapshot,
    Find,
    Screenshot,
    Console,
    Network,
    Journal,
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
        let goto = json!({ "goto": template::escape(&place.path) });
        let steps = match &self.session {
            Some(person) if self.url.is_none() => vec![json!({ "as": person })],
            Some(person) => vec![json!({ "as": person }), goto],
            None => vec![goto],
        };
        *current = None;
        let options = Options { device: self.device, ..place.options };
        let test = current.insert(Test::begin(&project, options, self.description).await?);
        let mut reply = test.act(&steps, &caller.cancel).await?;
        if reply.is_failure {
            return Ok(reply);
        }
        reply.text += &format!("\n{GUIDANCE}");
        let saved = Vec::from_iter(
            project.config.people.iter().filter(|(_, it)| it.sign_in.is_some()).map(|(name, _)| &**name),
        );
        if self.session.is_none() && !saved.is_empty() {
            reply.text += &format!(" Saved sign-ins, for `session`: {}.", saved.join(", "));
        } else if self.session.is_none() && reply.text.contains(" password") {
            reply.text += " Once you have signed in, `people` can save that for later tests.";
        }
        if let Some(other) =
            project.config.name.as_ref().filter(|name| self.project.as_ref().is_some_and(|it| it != *name))
        {
            reply.text += &format!("\nThis folder's project is called {other:?}, and keeps that name.");
        }
        Ok(Reply { picture: test.look(Sight::Picture(GLIMPSE)).await.ok().and_then(|it| it.picture), ..reply })
    }
}

impl Act {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let mut current = server.test.lock().await;
        if current.is_none() {
            let first = self.steps.first().and_then(|step| step["goto"].as_str()).filter(|url| !url.contains("{{"));
            let (project, place) = server.move_to(first, None).await?;
            *current = Some(Test::begin(&project, place.options, None).await?);
        }
        drop(current);
        act(server, &self.steps, caller).await
    }
}

pub async fn act(server: &Server, steps: &[Value], caller: &Caller) -> Result<Reply> {
    let mut test = server.open_test().await?;
    let reply = test.act(steps, &caller.cancel).await;
    server.options.borrow_mut().secrets.extend(test.options.secrets.clone());
    reply
}

impl Look {
    pub async fn call(self, server: &Server, _: &Caller) -> Result<Reply> {
        let (find, within) =
            (self.find.as_deref().filter(|it| !it.is_empty()), self.within.as_deref().filter(|it| !it.is_empty()));
        let sight = match self.show.unwrap_or(Show::Snapshot) {
            Show::Find if find.is_none() => return Err(Error::Request("give the text to look for as `find`".into())),
            Show::Snapshot | Show::Find => Sight::Snapshot { within, find, part: self.part.unwrap_or(1) },
            Show::Screenshot => Sight::Picture(FULL_WIDTH),
            Show::Console => Sight::Console { find },
            Show::Network => Sight::Network { find },
            Show::Journal => Sight::Journal,
        };
        server.open_test().await?.look(sight).await
    }
}

impl Tabs {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let name = || self.name.as_deref().ok_or_else(|| Error::Request("give the tab's `name`".into()));
        let steps = match self.action.unwrap_or(TabAction::List) {
            TabAction::List => return server.open_test().await?.look(Sight::Tabs).await,
            TabAction::Open => {
                vec![json!({ "open_tab": name()? }), json!({ "goto": self.url.as_deref().unwrap_or("/") })]
            }
            TabAction::Switch => vec![json!({ "tab": name()? })],
            TabAction::Close => {
                self.name.iter().map(|name| json!({ "tab": name })).chain([json!("close_tab")]).collect()
            }
        };
        act(server, &steps, caller).await
    }
}
