//! Standing between a context's pages and the network.

use std::fmt::Debug;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::{Value, json};
use trodden_traffic::{Channel, Message, Reply};

use crate::backend::state::PageState;
use crate::cdp::{Connection, text};

/// Decides on each message that a context's pages send. It is called on the thread that reads the browser's events,
/// so it must not wait.
pub trait Interceptor: Debug + Send + Sync {
    fn decide(&self, message: &Message) -> Interception;

    /// The reply to a message that it chose to follow. It may be told of others too.
    fn answered(&self, _id: &str, _reply: Reply) {}

    /// What the page is to get in the place of that reply.
    fn amend(&self, _id: &str, _reply: &Reply) -> Option<Reply> {
        None
    }

    /// How long the decision that it has just made is to wait.
    fn delay(&self, _id: &str) -> std::time::Duration {
        std::time::Duration::ZERO
    }
}

#[derive(Clone, Debug)]
pub enum Interception {
    Send,
    /// Send it, and report its reply.
    Follow,
    Answer(Reply),
    Block,
    /// Like `Block`, and it is listed among the requests that have failed.
    Fail,
}

/// A request that a page has sent. The status is absent until it is answered.
#[derive(Clone, Debug)]
pub struct RequestRecord {
    pub(crate) id: String,
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
}

impl RequestRecord {
    /// False for a script, a style or a picture that came.
    pub fn is_telling(&self) -> bool {
        static FILE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^(data|blob):|\.(m?js|css|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|map)($|\?)")
                .expect("the pattern is fixed")
        });
        !FILE.is_match(&self.url) || self.status.is_some_and(|status| status >= 400)
    }

    /// With its address as the reader should see it.
    pub fn line(&self, address: String) -> String {
        format!(
            "{} {address} → {}",
            self.method,
            self.status.map_or("no answer".to_owned(), |status| status.to_string())
        )
    }
}

/// A message of the tab's, with nothing in it yet.
pub(crate) fn message_from(tab: &str, page: &PageState) -> Message {
    let frame = page.frames.get(tab);
    Message {
        tab: tab.to_owned(),
        // A tab's first, blank document has no loader.
        document: frame.map(|it| it.loader.clone()).filter(|it| !it.is_empty()).unwrap_or_else(|| tab.to_owned()),
        address: frame.map(|it| it.url.clone()).unwrap_or_default(),
        is_aside: page.is_dismissing,
        ..Message::default()
    }
}

/// The request of a `Fetch.requestPaused`. `blank` says whose it is.
pub fn paused_message(event: &Value, blank: Message) -> Message {
    let request = &event["request"];
    let headers = request["headers"].as_object().into_iter().flatten();
    let parts = request["postDataEntries"].as_array().into_iter().flatten();
    Message {
        id: text(&event["requestId"]).to_owned(),
        channel: match text(&event["resourceType"]) {
            "Document" => Channel::Document,
            "Ping" | "CSPViolationReport" => Channel::Beacon,
            "Script" | "Stylesheet" | "Font" | "Image" => Channel::File,
            _ => Channel::Fetch,
        },
        is_for_tab: event["resourceType"] == "Document" && event["frameId"] == blank.tab,
        body: parts.flat_map(|part| BASE64_STANDARD.decode(text(&part["bytes"])).unwrap_or_default()).collect(),
        method: text(&request["method"]).to_owned(),
        url: text(&request["url"]).to_owned(),
        headers: headers.map(|(name, value)| (name.clone(), text(value).to_owned())).collect(),
        ..blank
    }
}

impl Interception {
    /// The command that carries the decision out for a paused request.
    pub fn command(self, id: &Value) -> (&'static str, Value) {
        match self {
            Self::Send => ("Fetch.continueRequest", json!({ "requestId": id })),
            Self::Follow => ("Fetch.continueRequest", json!({ "requestId": id, "interceptResponse": true })),
            Self::Block => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" })),
            Self::Fail => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "Failed" })),
            Self::Answer(Reply { status, headers, body }) => {
                let headers: Vec<_> =
                    headers.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
                let reply = json!({
                    "requestId": id,
                    "responseCode": status,
                    // The browser refuses a status that it has no phrase for.
                    "responsePhrase": if status < 400 { "OK" } else { "Error" },
                    "responseHeaders": headers,
                    "body": BASE64_STANDARD.encode(body),
                });
                ("Fetch.fulfillRequest", reply)
            }
        }
    }
}

/// Without `is_for_all`, files such as scripts and images go by unseen, which is much faster.
pub(crate) fn intercept(
    connection: &Connection,
    session: &str,
    is_for_all: bool,
) -> impl Future<Output = crate::error::Result<Value>> + use<> {
    let patterns = ["Document", "XHR", "Fetch", "Ping", "Other"].map(|kind| json!({ "resourceType": kind }));
    let patterns = if is_for_all { json!([{ "urlPattern": "*" }]) } else { json!(patterns) };
    connection.send(session, "Fetch.enable", json!({ "patterns": patterns, "handleAuthRequests": true }))
}

/// What a service worker answers by itself would never come by.
pub(crate) fn bypass_service_workers(connection: &Connection, session: &str) {
    connection.post(session, "Network.setBypassServiceWorker", json!({ "bypass": true }));
}
