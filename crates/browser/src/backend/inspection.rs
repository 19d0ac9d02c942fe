//! Seeing every message of a context: its requests by the protocol, and its WebSocket frames and storage by `page/tap`.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use trodden_traffic::{Channel, Message, Reply};

use crate::backend::traffic::{Interception, Interceptor, bypass_service_workers, intercept};
use crate::cdp::{Connection, text};
use crate::error::Result;

const TAP: &str = include_str!(concat!(env!("OUT_DIR"), "/tap.js"));
pub(crate) const BINDING: &str = "troddenTap";
/// The tap's methods, in the app's own world.
pub(crate) const CONTROLS: &str = "globalThis[Symbol.for('trodden')]";
/// A reply that takes longer to come in full is a stream, and the page must not be kept from it.
const LONGEST_BODY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inspection {
    /// Whatever leaves the browser.
    Network,
    /// Storage too, and no service worker answers in the app's place.
    Everything,
}

/// Has its say on the messages that the context's own interceptor lets through.
pub(crate) struct Inspector {
    pub interceptor: Arc<dyn Interceptor>,
    pub(crate) inspection: Inspection,
    /// Each session's copy of the tap, by its identifier.
    pub(crate) scripts: Vec<(String, Value)>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Report {
    Frame {
        id: String,
        url: String,
        text: String,
    },
    /// It has come after the frame with that id.
    Received {
        id: String,
        text: String,
    },
    Storage {
        area: String,
        key: String,
        value: String,
    },
}

impl Inspector {
    fn script(&self) -> String {
        format!("((watchesStorage)=>{{{TAP}}})({})", self.inspection == Inspection::Everything)
    }

    /// For a tab, or a frame in another process. The future gives the reply about the script.
    pub fn set_up(
        &self,
        connection: &Connection,
        session: &str,
        sees_files: bool,
    ) -> BoxFuture<'static, Result<Value>> {
        if self.inspection == Inspection::Everything {
            bypass_service_workers(connection, session);
        }
        connection.post(session, "Runtime.addBinding", json!({ "name": BINDING }));
        let intercepting = intercept(connection, session, sees_files);
        let script = json!({ "source": self.script(), "runImmediately": true });
        let adding = connection.send(session, "Page.addScriptToEvaluateOnNewDocument", script);
        Box::pin(async move { intercepting.await.and(adding.await) })
    }

    pub fn set_up_worker(&self, connection: &Connection, session: &str) {
        connection.post(session, "Runtime.enable", json!({}));
        connection.post(session, "Runtime.addBinding", json!({ "name": BINDING }));
        connection.post(session, "Runtime.evaluate", json!({ "expression": self.script() }));
    }
}

/// Takes in what the tap reports. `blank` says whose message it is.
pub(crate) fn hear(
    inspector: Option<&Inspector>,
    connection: &Connection,
    session: &str,
    event: &Value,
    blank: Message,
) {
    let decide = |message: Message| inspector.map_or(Interception::Send, |it| it.interceptor.decide(&message));
    match serde_json::from_str(text(&event["payload"])) {
        Ok(Report::Frame { id, url, text }) => {
            let (channel, method) = (Channel::Socket, "SEND".into());
            let answers = match decide(Message { id: id.clone(), channel, method, url, body: text.into(), ..blank }) {
                Interception::Send | Interception::Follow => Value::Null,
                Interception::Block | Interception::Fail => json!([]),
                Interception::Answer(reply) => reply.text().lines().collect(),
            };
            let expression = format!("{CONTROLS}.release({}, {answers})", Value::from(id));
            let params = json!({ "expression": expression, "contextId": event["executionContextId"] });
            connection.post(session, "Runtime.evaluate", params);
        }
        Ok(Report::Received { id, text }) => {
            let reply = Reply { status: 200, headers: Vec::new(), body: text.replace('\n', " ").into() };
            inspector.into_iter().for_each(|it| it.interceptor.answered(&id, reply.clone()));
        }
        Ok(Report::Storage { area, key, value }) => {
            decide(Message { channel: Channel::Storage, method: area, url: key, body: value.into(), ..blank });
        }
        Err(_) => {}
    }
}

/// The reply of a `Fetch.requestPaused`. `ask` sends a command to the session that has paused it.
pub async fn read_reply<F: Future<Output = Option<Value>>>(
    paused: &Value,
    ask: impl FnOnce(&'static str, Value) -> F,
) -> Option<Reply> {
    let status = paused["responseStatusCode"].as_u64()? as u16;
    let headers = paused["responseHeaders"].as_array().into_iter().flatten();
    let headers = headers.map(|header| (text(&header["name"]).to_owned(), text(&header["value"]).to_owned()));
    let mut reply = Reply { status, headers: headers.collect(), body: Vec::new() };
    let kind = reply.header("content-type").unwrap_or_default();
    // Of what is only read, just data is of interest. A redirect has no body, and a stream has no end.
    let is_data = paused["resourceType"] != "Document"
        && (kind.starts_with("text/html")
            || kind.split(';').next().is_some_and(|it| it.ends_with("/json") || it.ends_with("+json")));
    let is_wanted = paused["request"]["method"] != "GET" || is_data;
    if is_wanted && !(300..400).contains(&status) && !kind.starts_with("text/event-stream") {
        let reading = ask("Fetch.getResponseBody", json!({ "requestId": paused["requestId"] }));
        let read = tokio::time::timeout(LONGEST_BODY, reading).await.ok().flatten().unwrap_or_default();
        reply.body = match read["base64Encoded"] == true {
            true => BASE64_STANDARD.decode(text(&read["body"])).ok()?,
            false => text(&read["body"]).into(),
        };
    }
    Some(reply)
}
