//! Pausing requests. A Playwright suite's browser is spoken to in the same words, through its workers.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use trodden_traffic::{Message, Reply};

use super::Command;
use super::events::{body_of, headers_of, resource_kind};
use crate::driver::calls::{decode, items, owned, text};
use crate::driver::{Interceptions, PausedRequests, ResourceKind, wants_body};
use crate::{Interception, Result};

/// A reply that takes longer to come in full is a stream, and the page must not be kept from it.
const LONGEST_BODY: Duration = Duration::from_secs(5);

/// What takes a session from the one to the other.
pub(super) fn change(before: Interceptions, wanted: Interceptions) -> Vec<Command> {
    let bypass = wanted.bypasses_service_workers;
    let commands = [
        (before.bypasses_service_workers != bypass)
            .then(|| ("Network.setBypassServiceWorker", json!({ "bypass": bypass }))),
        (before.requests != wanted.requests).then(|| pausing(wanted.requests)),
    ];
    commands.into_iter().flatten().collect()
}

pub(super) fn pausing(requests: PausedRequests) -> Command {
    let patterns = match requests {
        PausedRequests::None => return ("Fetch.disable", json!({})),
        PausedRequests::AllButFiles => {
            json!(["Document", "XHR", "Fetch", "Ping", "Other"].map(|kind| json!({ "resourceType": kind })))
        }
        PausedRequests::All => json!([{ "urlPattern": "*" }]),
    };
    ("Fetch.enable", json!({ "patterns": patterns, "handleAuthRequests": true }))
}

/// True if a `Fetch.requestPaused` is about the reply, and not the request.
pub fn is_reply(paused: &Value) -> bool {
    !paused["responseStatusCode"].is_null() || !paused["responseErrorReason"].is_null()
}

/// The request of a `Fetch.requestPaused`. `blank` says whose it is.
pub fn paused_message(event: &Value, blank: Message) -> Message {
    let (request, kind) = (&event["request"], resource_kind(&event["resourceType"]));
    Message {
        id: owned(&event["requestId"]),
        channel: kind.channel(),
        is_for_tab: kind == ResourceKind::Document && event["frameId"] == blank.tab,
        body: body_of(request),
        method: owned(&request["method"]),
        url: owned(&request["url"]),
        headers: headers_of(&request["headers"]),
        ..blank
    }
}

/// The reply of a `Fetch.requestPaused`. `ask` sends a command to the session that has paused it.
pub async fn read_reply<F: Future<Output = Option<Value>>>(
    paused: &Value,
    ask: impl FnOnce(&'static str, Value) -> F,
) -> Option<Reply> {
    let status = paused["responseStatusCode"].as_u64()? as u16;
    let headers = items(&paused["responseHeaders"]).map(|header| (owned(&header["name"]), owned(&header["value"])));
    let mut reply = Reply { status, headers: headers.collect(), body: Vec::new() };
    if wants_body(text(&paused["request"]["method"]), resource_kind(&paused["resourceType"]), &reply) {
        let reading = ask("Fetch.getResponseBody", json!({ "requestId": paused["requestId"] }));
        let read = tokio::time::timeout(LONGEST_BODY, reading).await.ok().flatten().unwrap_or_default();
        reply.body = content(&read, "body").ok()?;
    }
    Some(reply)
}

/// The command that carries a decision out for a paused request.
pub fn resolution(decision: Interception, id: &str) -> (&'static str, Value) {
    match decision {
        Interception::Send => ("Fetch.continueRequest", json!({ "requestId": id })),
        Interception::Follow => ("Fetch.continueRequest", json!({ "requestId": id, "interceptResponse": true })),
        Interception::Block => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" })),
        Interception::Fail => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "Failed" })),
        Interception::Answer(Reply { status, headers, body }) => {
            let reply = json!({
                "requestId": id,
                "responseCode": status,
                // The browser refuses a status that it has no phrase for.
                "responsePhrase": if status < 400 { "OK" } else { "Error" },
                "responseHeaders": header_entries(&headers),
                "body": BASE64_STANDARD.encode(body),
            });
            ("Fetch.fulfillRequest", reply)
        }
    }
}

pub(super) fn header_entries(headers: &[(String, String)]) -> Value {
    headers.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

/// Of a reply that has it under `key`, as text or in base64.
pub(super) fn content(reply: &Value, key: &str) -> Result<Vec<u8>> {
    if reply["base64Encoded"] == true { decode("a body", &reply[key]) } else { Ok(text(&reply[key]).into()) }
}
