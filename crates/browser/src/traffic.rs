//! Standing between a context's pages and the network.

use std::fmt::Debug;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::{Value, json};

use crate::cdp::{Connection, text};
use crate::{Context, Result};

/// Decides on each request that a context's pages make. It is called on the thread that reads the browser's events,
/// so it must not wait.
pub trait Interceptor: Debug + Send + Sync {
    fn decide(&self, request: &Outgoing) -> Decision;

    /// The reply to a request that it chose to follow. Only for one given to [`Context::inspect`].
    fn answered(&self, _id: &str, _reply: Reply) {}
}

/// A request that has not left the browser yet.
#[derive(Clone, Debug, Default)]
pub struct Outgoing {
    pub id: String,
    /// The protocol's resource type, such as Document or Fetch.
    pub kind: String,
    /// It asks for a tab's own document, and not an iframe's.
    pub is_for_tab: bool,
    /// Without the content of any files.
    pub body: Vec<u8>,
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub enum Decision {
    Send,
    /// Send it, with another body if one is given, and report its reply.
    Follow {
        body: Option<Vec<u8>>,
    },
    Answer(Reply),
    Block,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// A request that a page has sent. The status is absent until it is answered.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub(crate) id: String,
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
}

impl Exchange {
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

impl Outgoing {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn from_paused(event: &Value, tab: &str) -> Self {
        let request = &event["request"];
        let headers = request["headers"].as_object().into_iter().flatten();
        let parts = request["postDataEntries"].as_array().into_iter().flatten();
        Self {
            id: text(&event["requestId"]).to_owned(),
            kind: text(&event["resourceType"]).to_owned(),
            is_for_tab: event["resourceType"] == "Document" && event["frameId"] == tab,
            body: parts.flat_map(|part| BASE64_STANDARD.decode(text(&part["bytes"])).unwrap_or_default()).collect(),
            method: text(&request["method"]).to_owned(),
            url: text(&request["url"]).to_owned(),
            headers: headers.map(|(name, value)| (name.clone(), text(value).to_owned())).collect(),
        }
    }
}

impl Decision {
    /// The command that carries the decision out for a paused request.
    pub(crate) fn command(self, id: &Value) -> (&'static str, Value) {
        match self {
            Self::Send => ("Fetch.continueRequest", json!({ "requestId": id })),
            Self::Follow { body } => {
                let mut params = json!({ "requestId": id, "interceptResponse": true });
                body.into_iter().for_each(|body| params["postData"] = BASE64_STANDARD.encode(body).into());
                ("Fetch.continueRequest", params)
            }
            Self::Block => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" })),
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

/// Has its say on the requests that the context's own interceptor lets through.
pub(crate) struct Inspector {
    pub interceptor: Arc<dyn Interceptor>,
    /// Takes the session and the event of each reply that is paused.
    pub replies: tokio::sync::mpsc::UnboundedSender<(String, Value)>,
}

/// Without `is_for_all`, files such as scripts and images go by unseen, which is much faster. What a service worker
/// answers would never come by. The reply is to the last command.
pub(crate) fn intercept(
    connection: &Connection,
    session: &str,
    is_for_all: bool,
) -> impl Future<Output = Result<Value>> + use<> {
    connection.post(session, "Network.setBypassServiceWorker", json!({ "bypass": true }));
    let patterns = ["Document", "XHR", "Fetch", "Ping", "Other"].map(|kind| json!({ "resourceType": kind }));
    connection.send(session, "Fetch.enable", if is_for_all { json!({}) } else { json!({ "patterns": patterns }) })
}

impl Context {
    /// Puts `interceptor` between the context's pages and the network from now on, in place of any earlier one.
    pub async fn inspect(&self, interceptor: Arc<dyn Interceptor>) -> Result<()> {
        let (replies, mut paused) = tokio::sync::mpsc::unbounded_channel();
        let enabled: Vec<_> = {
            let mut state = self.link.state.lock();
            self.own(&mut state).residue.is_spoilt = true;
            self.own(&mut state).inspector = Some(Inspector { interceptor: Arc::clone(&interceptor), replies });
            let is_own = |page: &String| state.pages.get(page).is_some_and(|page| page.context == self.id);
            let sessions = state.page_of_session.iter().filter(|(_, page)| is_own(page));
            sessions
                .map(|(session, _)| intercept(&self.link.connection, session, self.setup.options.interceptor.is_some()))
                .collect()
        };
        let link = Arc::clone(&self.link);
        tokio::spawn(async move {
            while let Some((session, event)) = paused.recv().await {
                let id = json!({ "requestId": event["requestId"] });
                if let Some(reply) = read_reply(&link.connection, &session, &event).await {
                    interceptor.answered(text(&event["requestId"]), reply);
                }
                link.connection.post(&session, "Fetch.continueRequest", id);
            }
        });
        _ = tokio::time::timeout(crate::browser::BROWSER_PATIENCE, futures_util::future::join_all(enabled)).await;
        Ok(())
    }
}

async fn read_reply(connection: &Connection, session: &str, paused: &Value) -> Option<Reply> {
    let status = paused["responseStatusCode"].as_u64()? as u16;
    let headers = paused["responseHeaders"].as_array().into_iter().flatten();
    let headers: Vec<_> =
        headers.map(|header| (text(&header["name"]).to_owned(), text(&header["value"]).to_owned())).collect();
    // A redirect has no body, and a stream has no end.
    let mut body = Vec::new();
    if !(300..400).contains(&status) && !headers.iter().any(|(_, value)| value.starts_with("text/event-stream")) {
        let read = connection
            .send(session, "Fetch.getResponseBody", json!({ "requestId": paused["requestId"] }))
            .await
            .unwrap_or_default();
        body = if read["base64Encoded"] == true {
            BASE64_STANDARD.decode(text(&read["body"])).ok()?
        } else {
            text(&read["body"]).into()
        };
    }
    Some(Reply { status, headers, body })
}
