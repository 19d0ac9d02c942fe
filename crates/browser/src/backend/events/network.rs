//! Requests in flight, those that failed, and the credentials that they carry.

use serde_json::Value;
use tokio::time::Instant;
use trodden_common::shorten;

use crate::backend::state::{ContextState, FailedRequest, Navigation, PageState, Request, keep_latest};
use crate::backend::traffic::RequestRecord;
use crate::cdp::text;

/// Shorter cookies are settings such as `en` or `dark`, and hiding those would garble ordinary text.
const SHORTEST_CREDENTIAL: usize = 8;
const MOST_CREDENTIALS: usize = 1000;
const MOST_EXCHANGES: usize = 5000;

/// Bytes of a body that can hold a setting, and hardly a form.
const LONGEST_REFRESH: usize = 64;
const SHORTEST_TOKEN: usize = 8;

pub(super) fn apply(page: &mut PageState, context: &mut ContextState, method: &str, event: &Value) {
    let id = text(&event["requestId"]);
    if context.setup.options.keeps_exchanges {
        note_exchange(context, id, event);
    }
    match method {
        "Network.requestWillBeSent" => {
            let sent = &event["request"];
            note_credentials(context, &sent["headers"]);
            let request = Request {
                method: text(&sent["method"]).to_owned(),
                url: shorten(text(&sent["url"])),
                kind: text(&event["type"]).to_owned(),
                frame: text(&event["frameId"]).to_owned(),
                loader: text(&event["loaderId"]).to_owned(),
                sent: Instant::now(),
                answered: None,
                body_length: text(&sent["postData"]).len(),
            };
            context.has_script_written |= request.is_scripts_write();
            if let Some(frame) = page.frames.get_mut(&request.frame)
                && matches!(frame.navigation, Navigation::Doubted(_))
                && request.loader == id
            {
                frame.navigation =
                    Navigation::Started { loader: id.into(), url: request.url.clone(), is_fetched: true };
            }
            if request.may_write() {
                keep_latest(&mut context.writes, (id.to_owned(), request.sent));
            }
            // A worker's script has no loader, and its end is reported to the worker alone.
            if !request.loader.is_empty() {
                page.requests.insert(id.to_owned(), request);
            }
        }
        "Network.requestWillBeSentExtraInfo" | "Network.responseReceivedExtraInfo" => {
            if page.requests.get(id).is_some_and(|it| it.is_scripts_write() && it.body_length <= LONGEST_REFRESH) {
                note_exchanged_cookies(context, &event["headers"]);
            }
            return note_credentials(context, &event["headers"]);
        }
        "Network.responseReceived" => {
            let status = event["response"]["status"].as_u64().unwrap_or_default() as u16;
            if event["type"] == "Document" {
                page.frame(text(&event["frameId"])).response = (text(&event["loaderId"]).to_owned(), status);
            }
            if let Some(request) = page.requests.get_mut(id) {
                request.answered = Some(Instant::now());
                if request.may_write() && (400..500).contains(&status) {
                    context.writes.retain(|(write, _)| write != id);
                }
                if status >= 400 {
                    note_failure(context, request, status.to_string());
                }
            }
        }
        "Network.loadingFinished" => _ = page.requests.remove(id),
        "Network.loadingFailed" => {
            let Some(request) = page.requests.remove(id) else { return };
            let error = text(&event["errorText"]);
            if event["canceled"] != true
                && request.answered.is_none()
                && !error.contains("BLOCKED_BY_CLIENT")
                && context.is_offline != Some(true)
            {
                note_failure(context, &request, error.to_owned());
            }
            if request.kind == "Document" {
                let frame = page.frame(&request.frame);
                frame.load_error = error.to_owned();
                // Any other failure goes on to commit an error page.
                if event["canceled"] == true
                    && matches!(&frame.navigation, Navigation::Started { loader, .. } if loader == id)
                {
                    frame.navigation = Navigation::Idle;
                }
            }
        }
        _ => return,
    }
    page.last_network_activity = Some(Instant::now());
}

/// A redirect answers one request and sends the next under the same id.
fn note_exchange(context: &mut ContextState, id: &str, event: &Value) {
    let status =
        event.get("redirectResponse").or(event.get("response")).and_then(|response| response["status"].as_u64());
    if let Some((status, exchange)) =
        status.and_then(|status| Some((status, context.exchanges.iter_mut().rfind(|it| it.id == id)?)))
    {
        exchange.status = Some(status as u16);
    }
    // The browser's own question to another site has the request's address, and may succeed where that fails.
    if let Some(request) = event.get("request").filter(|_| event["initiator"]["type"] != "preflight") {
        let (method, url) = (text(&request["method"]).to_owned(), text(&request["url"]).to_owned());
        context.exchanges.push_back(RequestRecord { id: id.to_owned(), method, url, status: None });
        if context.exchanges.len() > MOST_EXCHANGES {
            context.exchanges.pop_front();
        }
    }
}

fn note_failure(context: &mut ContextState, request: &Request, outcome: String) {
    if !request.url.ends_with("/favicon.ico") {
        let failed = FailedRequest { method: request.method.clone(), url: request.url.clone(), outcome };
        keep_latest(&mut context.log.failed_requests, failed);
    }
}

fn note_exchanged_cookies(context: &mut ContextState, headers: &Value) {
    let set = headers.as_object().into_iter().flatten().filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
    let pairs =
        set.flat_map(|(_, lines)| text(lines).lines()).filter_map(|line| line.split(';').next()?.split_once('='));
    let tokens = pairs.filter(|(_, value)| value.len() >= SHORTEST_TOKEN);
    context.exchanged_cookies.extend(tokens.map(|(name, value)| (name.to_owned(), value.to_owned())));
}

fn note_credentials(context: &mut ContextState, headers: &Value) {
    fn cookie_value(pair: &str) -> Option<&str> {
        Some(pair.split(';').next()?.split_once('=')?.1)
    }
    for (name, value) in headers.as_object().into_iter().flatten() {
        let value = text(value);
        let found: Vec<_> = match name.to_ascii_lowercase().as_str() {
            "cookie" => value.split(';').filter_map(cookie_value).collect(),
            "set-cookie" => value.lines().filter_map(cookie_value).collect(),
            "authorization" | "proxy-authorization" => value.splitn(2, ' ').last().into_iter().collect(),
            name if trodden_common::is_key(name, value) => vec![value],
            _ => continue,
        };
        found.into_iter().for_each(|credential| context.note_credential(credential));
    }
}

impl ContextState {
    pub fn note_credential(&mut self, value: &str) {
        let value = value.trim().trim_matches('"');
        if value.len() >= SHORTEST_CREDENTIAL && self.credentials.len() < MOST_CREDENTIALS {
            self.credentials.insert(value.to_owned());
        }
    }
}
