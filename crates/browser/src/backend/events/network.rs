//! Requests in flight, those that failed, and the credentials that they carry.

use tokio::time::Instant;
use trodden_common::shorten;

use crate::backend::state::{ContextState, FailedRequest, Navigation, PageState, Request, RequestFailure, keep_latest};
use crate::backend::traffic::RequestRecord;
use crate::driver::{NetworkErrorKind, RequestEvent, ResourceKind, Response, SentRequest};

/// Shorter cookies are settings such as `en` or `dark`, and hiding those would garble ordinary text.
const SHORTEST_CREDENTIAL: usize = 8;
const MOST_CREDENTIALS: usize = 1000;
const MOST_EXCHANGES: usize = 5000;

/// Bytes of a body that can hold a setting, and hardly a form.
const LONGEST_REFRESH: usize = 64;
const SHORTEST_TOKEN: usize = 8;

pub(super) fn apply(page: &mut PageState, context: &mut ContextState, id: String, event: RequestEvent) {
    if context.setup.options.keeps_exchanges {
        note_exchange(context, &id, &event);
    }
    match event {
        RequestEvent::Sent(sent) => {
            let SentRequest { method, url, kind, frame, loader, headers, body, .. } = *sent;
            note_credentials(context, &headers);
            let url = shorten(&url);
            let request = Request { method, url, kind, frame, loader, sent: Instant::now(), answered: None };
            context.has_script_written |= request.is_scripts_write();
            if request.is_scripts_write() && body.is_none_or(|body| body.len() <= LONGEST_REFRESH) {
                keep_latest(&mut context.refreshes, id.clone());
                note_exchanged_cookies(context);
            }
            if let Some(frame) = page.frames.get_mut(&request.frame)
                && matches!(frame.navigation, Navigation::Doubted(_))
                && request.loader == id
            {
                frame.navigation =
                    Navigation::Started { loader: id.clone(), url: request.url.clone(), is_fetched: true };
            }
            if request.may_write() {
                keep_latest(&mut context.writes, (id.clone(), request.sent));
            }
            // A worker's script has no loader, and its end is reported to the worker alone.
            if !request.loader.is_empty() {
                page.requests.insert(id, request);
            }
        }
        RequestEvent::WireHeaders { headers, .. } => {
            tokens_set_by(&headers).for_each(|cookie| keep_latest(&mut context.set_cookies, (id.clone(), cookie)));
            note_exchanged_cookies(context);
            return note_credentials(context, &headers);
        }
        RequestEvent::Answered { frame, loader, kind, response: Response { status, .. }, .. } => {
            if kind == ResourceKind::Document {
                page.frame(&frame).response = (loader, status);
            }
            if let Some(request) = page.requests.get_mut(&id) {
                request.answered = Some(Instant::now());
                if request.may_write() && (400..500).contains(&status) {
                    context.writes.retain(|(write, _)| *write != id);
                }
                if status >= 400 {
                    note_failure(context, request, RequestFailure::Status(status));
                }
            }
        }
        RequestEvent::Finished { .. } => _ = page.requests.remove(&id),
        RequestEvent::Failed { error, .. } => {
            let Some(request) = page.requests.remove(&id) else { return };
            let is_meant = matches!(error.kind, NetworkErrorKind::Cancelled | NetworkErrorKind::Blocked);
            if !is_meant && request.answered.is_none() && context.is_offline != Some(true) {
                note_failure(context, &request, RequestFailure::Error(error.clone()));
            }
            if request.kind == ResourceKind::Document {
                let frame = page.frame(&request.frame);
                // Any other failure goes on to commit an error page.
                if error.kind == NetworkErrorKind::Cancelled {
                    frame.drop_navigation(&id);
                }
                frame.load_error = error;
            }
        }
    }
    page.last_network_activity = Some(Instant::now());
}

fn note_exchange(context: &mut ContextState, id: &str, event: &RequestEvent) {
    let (answer, sent) = match event {
        RequestEvent::Sent(sent) => (sent.redirected_by.as_ref(), Some(sent)),
        RequestEvent::Answered { response, .. } => (Some(response), None),
        _ => return,
    };
    if let Some((answer, exchange)) =
        answer.and_then(|answer| Some((answer, context.exchanges.iter_mut().rfind(|it| it.id == id)?)))
    {
        exchange.status = Some(answer.status);
    }
    // The browser's own question to another site has the request's address, and may succeed where that fails.
    if let Some(sent) = sent.filter(|sent| !sent.is_preflight) {
        let (method, url) = (sent.method.clone(), sent.url.clone());
        context.exchanges.push_back(RequestRecord { id: id.to_owned(), method, url, status: None });
        if context.exchanges.len() > MOST_EXCHANGES {
            context.exchanges.pop_front();
        }
    }
}

fn note_failure(context: &mut ContextState, request: &Request, outcome: RequestFailure) {
    if !request.url.ends_with("/favicon.ico") {
        let failed = FailedRequest { method: request.method.clone(), url: request.url.clone(), outcome };
        keep_latest(&mut context.log.failed_requests, failed);
    }
}

/// A request and the cookies that it has set are told of by different processes, in either order.
fn note_exchanged_cookies(context: &mut ContextState) {
    let exchanged = context.set_cookies.extract_if(.., |(request, _)| context.refreshes.contains(request));
    context.exchanged_cookies.extend(exchanged.map(|(_, cookie)| cookie));
}

fn tokens_set_by(headers: &[(String, String)]) -> impl Iterator<Item = (String, String)> {
    let set = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
    let pairs = set.flat_map(|(_, lines)| lines.lines()).filter_map(|line| line.split(';').next()?.split_once('='));
    let tokens = pairs.filter(|(_, value)| value.len() >= SHORTEST_TOKEN);
    tokens.map(|(name, value)| (name.to_owned(), value.to_owned()))
}

fn note_credentials(context: &mut ContextState, headers: &[(String, String)]) {
    fn cookie_value(pair: &str) -> Option<&str> {
        Some(pair.split(';').next()?.split_once('=')?.1)
    }
    for (name, value) in headers {
        let found: Vec<_> = match name.to_ascii_lowercase().as_str() {
            "cookie" => value.split(';').filter_map(cookie_value).collect(),
            "set-cookie" => value.lines().filter_map(cookie_value).collect(),
            "authorization" | "proxy-authorization" => value.splitn(2, ' ').last().into_iter().collect(),
            name if trodden_common::is_key(name, value) => vec![value.as_str()],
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
