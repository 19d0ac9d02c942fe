//! The browser's tools, for an agent over MCP and for a model alike. Their doc comments are what either reads.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use trodden_common::{Error, Result};

use crate::session::LookKind;

/// In pixels.
const FULL_WIDTH: f64 = 1280.0;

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
/// {"request":{"method","url","json"}} {"mock":{"url","status","json"}}. Any takes "intent" and "timeout":"10s" beside it, and
/// one on something that may not be there "optional":true.
///
/// {"expect":T} waits until T is visible. Or add one of "contains", "equals", "value", "count":0 or {"min":1},
/// "checked", "enabled", "visible":false, "sorted":"ascending"; "not":true negates. For every cell:
/// {"expect":{"column":"Status","has_not_text":"open","count":0}}. Also {"expect":{"url":{"contains":"/x"}}},
/// {"expect":{"request":{"url":"/api/x/*","method":"PUT","json":{}}}}, {"expect":{"socket_received":"text"}},
/// {"expect":{"accessible":true}}, {"expect":{"page_errors":false}}.
///
/// Placeholders: {{unique}} is new in each run; {{name}} is stored; {{TEST_PASSWORD}} is a secret from the environment, .env
/// or the vault. For a made-up password write "Pw-{{unique}}".
#[derive(Deserialize, JsonSchema)]
pub struct Act {
    pub steps: Vec<Value>,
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

impl Look {
    pub fn kind(&self) -> Result<LookKind<'_>> {
        let (find, within) =
            (self.find.as_deref().filter(|it| !it.is_empty()), self.within.as_deref().filter(|it| !it.is_empty()));
        Ok(match self.show.unwrap_or(Show::Snapshot) {
            Show::Find if find.is_none() => return Err(Error::Request("give the text to look for as `find`".into())),
            Show::Snapshot | Show::Find => LookKind::Snapshot { within, find, part: self.part.unwrap_or(1) },
            Show::Screenshot => LookKind::Picture(FULL_WIDTH),
            Show::Console => LookKind::Console { find },
            Show::Network => LookKind::Network { find },
            Show::Journal => LookKind::Journal,
        })
    }
}
