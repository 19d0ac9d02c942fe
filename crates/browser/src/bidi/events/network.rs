//! The events of requests.

use serde_json::{Value, json};
use trodden_traffic::{Message, Reply};

use crate::bidi::connection::Inbox;
use crate::bidi::targets::Request;
use crate::bidi::{Firefox, bytes_of};
use crate::driver::calls::{items, owned, text};
use crate::driver::{
    Handle, Headers, ListedResource, NetworkError, NetworkErrorKind, PausedRequests, RequestEvent, ResourceKind,
    Response, SentRequest, TabEvent, wants_body,
};

/// By a part of the name. The first that fits counts.
const ERRORS: [(&str, NetworkErrorKind); 17] = [
    ("NS_BINDING_", NetworkErrorKind::Cancelled),
    ("NS_ERROR_ABORT", NetworkErrorKind::Cancelled),
    ("NS_ERROR_PARSED_DATA_CACHED", NetworkErrorKind::Cancelled),
    ("NET_EMPTY_RESPONSE", NetworkErrorKind::EmptyErrorPage),
    ("NET_ERROR_RESPONSE", NetworkErrorKind::EmptyErrorPage),
    ("CONNECTION_REFUSED", NetworkErrorKind::NoConnection),
    ("UNKNOWN_HOST", NetworkErrorKind::NoConnection),
    ("NS_ERROR_OFFLINE", NetworkErrorKind::NoConnection),
    ("_PROXY_", NetworkErrorKind::NoConnection),
    ("PORT_ACCESS_NOT_ALLOWED", NetworkErrorKind::UnsafePort),
    ("CERTIFICATE_REQUIRED", NetworkErrorKind::ClientCertificate),
    ("SEC_ERROR_", NetworkErrorKind::Certificate),
    ("MOZILLA_PKIX_", NetworkErrorKind::Certificate),
    ("_CERT_", NetworkErrorKind::Certificate),
    ("SSL_ERROR_", NetworkErrorKind::Tls),
    ("MODULE_SECURITY", NetworkErrorKind::Certificate),
    ("NS_ERROR_", NetworkErrorKind::Broken),
];

impl Firefox {
    pub(super) fn of_request(&self, inbox: &mut Inbox, tab: &str, name: &str, event: &Value) -> Vec<TabEvent> {
        let own_id = text(&event["request"]["request"]);
        match name {
            "beforeRequestSent" if header(&headers_of(&event["request"]), "sec-websocket-key").is_some() => {
                Vec::from_iter(self.take_handshake(inbox, tab, event))
            }
            "beforeRequestSent" => self.begin_request(inbox, tab, event),
            "authRequired" => {
                let origin =
                    url::Url::parse(text(&event["request"]["url"])).map(|url| url.origin().ascii_serialization());
                let is_proxy = event["response"]["status"] == 407;
                vec![TabEvent::Challenged {
                    request: Handle::new(own_id, own_id),
                    origin: origin.unwrap_or_default(),
                    is_proxy,
                }]
            }
            "responseStarted" => self.take_response(inbox, event, false),
            "responseCompleted" => self.take_response(inbox, event, true),
            "fetchError" => {
                let mut targets = self.targets.lock();
                let Some(Request { id, kind, failed_as, .. }) = targets.requests.remove(own_id) else {
                    return Vec::new();
                };
                let told = network_error(text(&event["errorText"]));
                let error = NetworkError { kind: failed_as.unwrap_or(told.kind), name: told.name };
                if let Some(frame) = targets.frames.get_mut(text(&event["context"])).filter(|it| it.navigation.0 == id)
                {
                    frame.failure = Some((error.clone(), told.kind != NetworkErrorKind::Cancelled));
                }
                vec![TabEvent::Request(id, RequestEvent::Failed { kind, error })]
            }
            _ => Vec::new(),
        }
    }

    fn begin_request(&self, inbox: &mut Inbox, tab: &str, event: &Value) -> Vec<TabEvent> {
        let (sent, frame) = (&event["request"], owned(&event["context"]));
        let (own_id, method, url, headers) =
            (text(&sent["request"]), owned(&sent["method"]), owned(&sent["url"]), headers_of(sent));
        let has_body = sent["bodySize"].as_u64() > Some(0) && !matches!(&*method, "GET" | "HEAD");
        let body = has_body.then(|| read_data(inbox, own_id, "request"));
        let is_preflight = method == "OPTIONS" && header(&headers, "access-control-request-method").is_some();
        let (kind, redirect_count) =
            (resource_kind(event, &headers), event["redirectCount"].as_u64().unwrap_or_default());

        let mut targets = self.targets.lock();
        let navigation = event["navigation"].as_str().filter(|_| kind == ResourceKind::Document);
        let id = navigation.unwrap_or(own_id).to_owned();
        let loader = navigation
            .or_else(|| targets.frames.get(&frame).map(|it| &**it.answered.as_ref().unwrap_or(&it.loader)))
            .unwrap_or_default()
            .to_owned();
        let request = Request {
            id: id.clone(),
            tab: tab.to_owned(),
            kind,
            redirect_count,
            redirected_by: None,
            followed: None,
            failed_as: None,
        };
        let redirected_by = targets.requests.insert(own_id.to_owned(), request).and_then(|it| it.redirected_by);
        let is_wanted = match targets.context_of(tab).map(|it| it.interceptions.requests).unwrap_or_default() {
            PausedRequests::None => false,
            PausedRequests::AllButFiles => kind.is_message(),
            PausedRequests::All => true,
        };
        let paused = (event["isBlocked"] == true && is_wanted && !is_preflight).then(|| {
            // A request keeps its id through its redirects.
            let request = Handle::new(own_id, format!("{own_id}.{redirect_count}"));
            let (method, headers, body) = (method.clone(), headers.clone(), body.clone().unwrap_or_default());
            let url = url.split('#').next().unwrap_or_default().to_owned();
            let message = Message {
                id: request.id.clone(),
                channel: kind.channel(),
                method,
                url,
                headers,
                body,
                ..Message::default()
            };
            TabEvent::RequestPaused { request, frame: frame.clone(), message }
        });
        if event["isBlocked"] == true && paused.is_none() {
            self.connection.post("network.continueRequest", json!({ "request": own_id }));
        }
        let wire = RequestEvent::WireHeaders { are_sent: true, headers: headers.clone() };
        let sent = SentRequest { method, url, kind, frame, loader, headers, body, is_preflight, redirected_by };
        [RequestEvent::Sent(Box::new(sent)), wire]
            .map(|it| TabEvent::Request(id.clone(), it))
            .into_iter()
            .chain(paused)
            .collect()
    }

    /// No script of ours runs in a worker, so what its socket sends can be neither seen nor held.
    fn take_handshake(&self, inbox: &mut Inbox, tab: &str, event: &Value) -> Option<TabEvent> {
        let wanted = self.targets.lock().context_of(tab)?.interceptions;
        let is_workers = wanted.is_strict && {
            let expression =
                format!("globalThis[Symbol.for('trodden hooks')]?.claimSocket({})", event["request"]["url"]);
            let params =
                json!({ "expression": expression, "target": { "context": event["context"] }, "awaitPromise": false });
            inbox.ask("script.evaluate", params)["result"]["value"] != true
        };
        if event["isBlocked"] == true {
            let method =
                if is_workers && wanted.holds_writes { "network.failRequest" } else { "network.continueRequest" };
            self.connection.post(method, json!({ "request": event["request"]["request"] }));
        }
        is_workers.then(|| TabEvent::Unseen("a worker's WebSocket".into()))
    }

    fn take_response(&self, inbox: &mut Inbox, event: &Value, is_complete: bool) -> Vec<TabEvent> {
        let (own_id, told) = (text(&event["request"]["request"]), &event["response"]);
        let response = Response {
            url: owned(&told["url"]),
            status: told["status"].as_u64().unwrap_or_default() as u16,
            media_type: text(&told["mimeType"]).split(';').next().unwrap_or_default().trim().to_owned(),
            headers: headers_of(told),
        };
        let is_redirect =
            matches!(response.status, 301..=303 | 307 | 308) && header(&response.headers, "location").is_some();
        let mut targets = self.targets.lock();
        // A redirect's end may be told of after the next request has been sent.
        let request =
            targets.requests.get_mut(own_id).filter(|it| event["redirectCount"].as_u64() >= Some(it.redirect_count));
        let Some(request) = request else { return Vec::new() };
        let (id, kind, tab) = (request.id.clone(), request.kind, request.tab.clone());
        let mut reply = Reply { status: response.status, headers: response.headers.clone(), body: Vec::new() };
        let needs_body = wants_body(text(&event["request"]["method"]), kind, &reply);
        let followed = request.followed.take_if(|_| is_complete || !needs_body);
        let mut events = Vec::new();
        if !is_complete {
            events.push(RequestEvent::WireHeaders { are_sent: false, headers: response.headers.clone() });
        }
        match (is_redirect, is_complete) {
            (true, false) => request.redirected_by = Some(response),
            // A script that follows redirects by itself has its answer, and any other request goes on under its id.
            (true, true) if kind == ResourceKind::Document => {}
            (true, true) => events.push(RequestEvent::Answered {
                frame: owned(&event["context"]),
                loader: String::new(),
                kind,
                response,
                body: Handle::new("", own_id),
            }),
            (false, false) => {
                if let Some(frame) = targets.frames.get_mut(text(&event["context"])).filter(|it| it.navigation.0 == id)
                {
                    frame.answered = Some(id.clone());
                }
                let (frame, loader, body) = (owned(&event["context"]), id.clone(), Handle::new("", own_id));
                events.push(RequestEvent::Answered { frame, loader, kind, response, body });
            }
            (false, true) => {
                targets.requests.remove(own_id);
                events.push(RequestEvent::Finished { size: told["bytesReceived"].as_u64() });
                let url = response.url.split('#').next().unwrap_or_default().to_owned();
                if matches!(kind, ResourceKind::Stylesheet | ResourceKind::Image | ResourceKind::Font)
                    && url.starts_with("http")
                    && response.status < 400
                {
                    let size = told["content"]["size"].as_u64().unwrap_or_default() as usize;
                    let listed = ListedResource {
                        url: url.clone(),
                        kind,
                        media_type: response.media_type,
                        size,
                        handle: Handle::new("", own_id),
                    };
                    // The browser keeps no body of what a page had in its memory.
                    targets
                        .context_of(&tab)
                        .into_iter()
                        .for_each(|it| _ = it.files.entry(url.clone()).or_insert(listed.clone()));
                    targets.tabs.get_mut(&tab).map(|tab| tab.files.insert(url));
                }
            }
        }
        drop(targets);
        let replied = followed.map(|paused| {
            if needs_body {
                reply.body = read_data(inbox, own_id, "response");
            }
            TabEvent::Replied { request: Handle::new(own_id, paused), reply }
        });
        replied.into_iter().chain(events.into_iter().map(|event| TabEvent::Request(id.clone(), event))).collect()
    }
}

fn read_data(inbox: &mut Inbox, request: &str, kind: &str) -> Vec<u8> {
    bytes_of(&inbox.ask("network.getData", json!({ "request": request, "dataType": kind }))["bytes"])
}

/// `told` is its name, or a message that has it.
pub(in crate::bidi) fn network_error(told: &str) -> NetworkError {
    let known = ERRORS.iter().find(|(part, _)| told.contains(part));
    let name = ["NS_", "SEC_", "MOZILLA_", "SSL_"]
        .iter()
        .filter_map(|start| told.find(start))
        .min()
        .map_or(told, |at| &told[at..]);
    NetworkError::new(known.map_or(NetworkErrorKind::Cancelled, |(_, kind)| *kind), name)
}

fn resource_kind(event: &Value, headers: &Headers) -> ResourceKind {
    match (text(&event["request"]["destination"]), text(&event["request"]["initiatorType"])) {
        _ if event["navigation"].is_string() => ResourceKind::Document,
        ("script" | "json", _) => ResourceKind::Script,
        ("style", _) => ResourceKind::Stylesheet,
        ("image", _) => ResourceKind::Image,
        ("font", _) => ResourceKind::Font,
        ("audio" | "video" | "track" | "manifest", _) => ResourceKind::Media,
        ("report", _) | (_, "beacon" | "ping") => ResourceKind::Beacon,
        (_, "fetch" | "xmlhttprequest") => ResourceKind::Fetch,
        _ if header(headers, "accept") == Some("text/event-stream") => ResourceKind::EventSource,
        ("", _) => ResourceKind::Fetch,
        _ => ResourceKind::Other,
    }
}

/// Of a request or a response.
fn headers_of(told: &Value) -> Headers {
    items(&told["headers"])
        .map(|it| (owned(&it["name"]), String::from_utf8_lossy(&bytes_of(&it["value"])).into()))
        .collect()
}

fn header<'a>(headers: &'a Headers, wanted: &str) -> Option<&'a str> {
    headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| &**value)
}
