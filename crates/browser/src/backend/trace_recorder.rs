//! Collects a trace as the events come. All the contexts of one attempt share a recorder. Nothing in it is masked yet.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::time::Instant;
use trodden_trace::limits::{self, Limit};
use trodden_trace::{Body, ConsoleLine, Request, SocketMessage, Step, Trace, Wait};

use crate::driver::{Driver, Handle, NetworkErrorKind, Pending, RequestEvent, ResourceKind, Response, SentRequest};
use crate::error::Result;

/// For the bodies that have been asked for and have not come.
const LAST_BODIES: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct TraceRecorder(Arc<Mutex<Recording>>);

struct Recording {
    began: Instant,
    trace: Trace,
    /// By the protocol's id, which a redirect keeps.
    chains: HashMap<String, Chain>,
    /// Each with its request's position.
    bodies: VecDeque<(usize, Pending<Vec<u8>>)>,
    body_bytes: usize,
    resource_bytes: usize,
    awaits_target: bool,
}

#[derive(Default)]
struct Chain {
    /// Positions among the requests.
    requests: Vec<usize>,
    /// As they went over the wire, with cookies. They are reported apart from their requests, earlier or later.
    sent_headers: Vec<Vec<(String, String)>>,
    received_headers: Vec<Vec<(String, String)>>,
    body: Handle,
    /// Its context, while the body has yet to be asked for.
    unread_in: Option<String>,
}

impl TraceRecorder {
    pub fn new(trace: Trace) -> Self {
        let (chains, bodies) = Default::default();
        let began = Instant::now();
        let recording =
            Recording { began, trace, chains, bodies, body_bytes: 0, resource_bytes: 0, awaits_target: false };
        Self(Arc::new(Mutex::new(recording)))
    }

    pub fn trace(&self) -> MappedMutexGuard<'_, Trace> {
        MutexGuard::map(self.0.lock(), |recording| &mut recording.trace)
    }

    pub fn begin_step(&self, step: Step) {
        let mut recording = self.0.lock();
        let began = recording.now();
        recording.awaits_target = false;
        recording.trace.steps.push(Step { began, ..step });
    }

    pub fn end_step(&self) {
        let now = self.0.lock().now();
        self.with_step(|step| step.millis = now - step.began);
    }

    /// The step that is under way.
    pub fn with_step<T>(&self, change: impl FnOnce(&mut Step) -> T) -> Option<T> {
        self.trace().steps.last_mut().map(change)
    }

    /// Has the step's `before` taken as soon as its target is there.
    pub fn await_target(&self) {
        self.0.lock().awaits_target = true;
    }

    pub(crate) fn take_await(&self) -> bool {
        std::mem::take(&mut self.0.lock().awaits_target)
    }

    pub(crate) fn note_wait(&self, reason: String, time: Duration) {
        let millis = time.as_millis() as u64;
        self.with_step(|step| match step.waits.iter().position(|wait| wait.reason == reason) {
            Some(known) => step.waits[known].millis += millis,
            None if step.waits.len() < limits::WAITS => step.waits.push(Wait { reason, millis }),
            None => {}
        });
    }

    pub(crate) fn note_console(&self, level: &str, text: String) {
        let recording = &mut *self.0.lock();
        let line = ConsoleLine { step: recording.step(), at: recording.now(), level: level.to_owned(), text };
        // Chatter must not keep an error out.
        let count = recording.trace.console.len() / if line.is_error() { 2 } else { 1 };
        if recording.trace.has_room(Limit::ConsoleLines, count) {
            recording.trace.console.push(line);
        }
    }

    pub(crate) fn note_socket_message(&self, message: &super::sockets::SocketMessage) {
        let recording = &mut *self.0.lock();
        if recording.trace.has_room(Limit::SocketMessages, recording.trace.socket_messages.len()) {
            let (step, at, body) = (recording.step(), recording.now(), recording.body(&message.text));
            let (url, is_sent) = (message.url.clone(), message.is_sent);
            recording.trace.socket_messages.push(SocketMessage { step, at, url, is_sent, body });
        }
    }

    /// For a request that no page has sent, which began `took` ago.
    pub fn note_request(&self, request: Request, bodies: [&[u8]; 2], took: Duration) {
        let recording = &mut *self.0.lock();
        let [request_body, response_body] =
            bodies.map(|body| (!body.is_empty()).then(|| recording.body(&String::from_utf8_lossy(body))));
        let (step, now) = (recording.step(), recording.now());
        let (sent, answered, ended) = (now.saturating_sub(took.as_millis() as u64), Some(now), Some(now));
        if recording.trace.has_room(Limit::Requests, recording.trace.requests.len()) {
            recording.trace.requests.push(Request {
                step,
                sent,
                answered,
                ended,
                request_body,
                response_body,
                ..request
            });
        }
    }

    /// False, and said in the trace, if a resource of that size does not fit.
    pub(crate) fn has_room_for_resource(&self, bytes: usize) -> bool {
        let recording = &mut *self.0.lock();
        let fits = recording.trace.has_room(Limit::ResourceBytes, bytes)
            && recording.trace.has_room(Limit::AllResourceBytes, recording.resource_bytes + bytes);
        recording.resource_bytes += if fits { bytes } else { 0 };
        fits
    }

    /// For a resource that had room, and could not be got.
    pub(crate) fn give_back_room(&self, bytes: usize) {
        self.0.lock().resource_bytes -= bytes;
    }

    /// The reply to the latest request for that address, if it was for a font.
    pub(crate) fn request_for_font(&self, url: &str) -> Option<Handle> {
        let recording = self.0.lock();
        let is_it = |it: &Request| it.kind == "font" && it.url.split('#').next() == Some(url);
        let at = recording.trace.requests.iter().rposition(is_it)?;
        recording.chains.values().find(|chain| chain.requests.contains(&at)).map(|chain| chain.body.clone())
    }

    pub(crate) fn see(&self, driver: &dyn Driver, context: &str, id: &str, event: &RequestEvent) {
        let recording = &mut *self.0.lock();
        let (now, latest) = (recording.now(), recording.chains.get(id).and_then(|it| it.requests.last().copied()));
        match (event, latest) {
            (RequestEvent::Sent(sent), _) => {
                if let Some((at, redirect)) = latest.zip(sent.redirected_by.as_ref()) {
                    answer(&mut recording.trace.requests[at], redirect, now);
                    recording.trace.requests[at].ended = Some(now);
                }
                recording.begin_request(id, sent);
            }
            (RequestEvent::WireHeaders { are_sent, headers }, _)
                if recording.chains.len() < 2 * Limit::Requests.most() =>
            {
                let chain = recording.chains.entry(id.to_owned()).or_default();
                if *are_sent { &mut chain.sent_headers } else { &mut chain.received_headers }.push(headers.clone());
            }
            (RequestEvent::Answered { response, body, .. }, Some(at)) => {
                let (request, chain) =
                    (&mut recording.trace.requests[at], recording.chains.entry(id.to_owned()).or_default());
                answer(request, response, now);
                (chain.body, chain.unread_in) = (body.clone(), has_readable_body(request).then(|| context.to_owned()));
            }
            (RequestEvent::Finished { size }, Some(at)) => {
                let request = &mut recording.trace.requests[at];
                (request.ended, request.size) = (Some(now), *size);
                // The browser forgets it at the next navigation.
                recording.ask_for_body(driver, id);
            }
            (RequestEvent::Failed { error, .. }, Some(at)) => {
                let request = &mut recording.trace.requests[at];
                let why = if error.kind == NetworkErrorKind::Cancelled { Request::CANCELLED } else { &error.name };
                (request.ended, request.error) = (Some(now), request.status.is_none().then(|| why.to_owned()));
            }
            _ => {}
        }
    }

    /// Asks for the replies that a context's pages have got and never read to their end.
    pub(crate) fn ask_for_unread_bodies(&self, driver: &dyn Driver, context: &str) {
        let recording = &mut *self.0.lock();
        let unread = recording.chains.iter().filter(|(_, it)| it.unread_in.as_deref() == Some(context));
        for id in Vec::from_iter(unread.map(|(id, _)| id.clone())) {
            recording.ask_for_body(driver, &id);
        }
    }

    pub async fn finish(self) -> Trace {
        let (bodies, deadline) = (std::mem::take(&mut self.0.lock().bodies), Instant::now() + LAST_BODIES);
        for (at, reply) in bodies {
            if let Ok(reply) = tokio::time::timeout_at(deadline, reply).await {
                self.0.lock().keep_body(at, reply);
            }
        }
        let recording = &mut *self.0.lock();
        for chain in std::mem::take(&mut recording.chains).into_values() {
            let requests = &mut recording.trace.requests;
            chain.requests.iter().zip(chain.sent_headers).for_each(|(at, it)| requests[*at].request_headers = it);
            chain.requests.iter().zip(chain.received_headers).for_each(|(at, it)| requests[*at].response_headers = it);
        }
        std::mem::take(&mut recording.trace)
    }
}

impl Recording {
    fn now(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }

    fn step(&self) -> usize {
        self.trace.steps.len().saturating_sub(1)
    }

    fn begin_request(&mut self, id: &str, sent: &SentRequest) {
        if !sent.url.starts_with("http") || sent.is_preflight {
            return;
        } else if !self.trace.has_room(Limit::Requests, self.trace.requests.len()) {
            self.chains.remove(id);
            return;
        }
        let request_body = sent.body.as_ref().map(|bytes| {
            let body = self.body(&String::from_utf8_lossy(bytes));
            Body { is_cut: body.is_cut || bytes.is_empty(), ..body }
        });
        let kind = match sent.kind {
            ResourceKind::Fetch | ResourceKind::EventSource => "fetch",
            ResourceKind::Document => "document",
            ResourceKind::Script => "script",
            ResourceKind::Stylesheet => "stylesheet",
            ResourceKind::Image => "image",
            ResourceKind::Font => "font",
            ResourceKind::Beacon | ResourceKind::Media | ResourceKind::Other => "other",
        };
        self.chains.entry(id.to_owned()).or_default().requests.push(self.trace.requests.len());
        self.trace.requests.push(Request {
            step: self.step(),
            method: sent.method.clone(),
            url: trodden_common::shorten(&sent.url),
            kind: kind.to_owned(),
            sent: self.now(),
            request_headers: sent.headers.clone(),
            request_body,
            ..Request::default()
        });
    }

    fn ask_for_body(&mut self, driver: &dyn Driver, id: &str) {
        while let Some((at, reply)) = self.bodies.front_mut().and_then(|(at, it)| Some((*at, it.now_or_never()?))) {
            self.bodies.pop_front();
            self.keep_body(at, reply);
        }
        let unread = self.chains.get_mut(id).and_then(|chain| chain.unread_in.take().map(|_| &*chain));
        if let Some((chain, at)) = unread.and_then(|chain| Some((chain, *chain.requests.last()?)))
            && self.trace.has_room(Limit::AllBodyBytes, self.body_bytes)
        {
            self.bodies.push_back((at, driver.response_body(&chain.body)));
        }
    }

    fn keep_body(&mut self, at: usize, reply: Result<Vec<u8>>) {
        let body = match reply {
            Ok(bytes) => self.body(&String::from_utf8_lossy(&bytes)),
            Err(_) => {
                self.trace
                    .note_cut("Some replies were too large for the browser to keep, or their page was left too soon.");
                Body { text: String::new(), is_cut: true }
            }
        };
        self.trace.requests[at].response_body = Some(body);
    }

    fn body(&mut self, text: &str) -> Body {
        if !self.trace.has_room(Limit::AllBodyBytes, self.body_bytes) {
            return Body { text: String::new(), is_cut: true };
        }
        let is_cut = !self.trace.has_room(Limit::BodyBytes, text.len());
        let kept = &text[..text.floor_char_boundary(Limit::BodyBytes.most())];
        self.body_bytes += kept.len();
        // The mark lets a secret that is cut short still be recognised.
        Body { text: [kept, if is_cut { "…" } else { "" }].concat(), is_cut }
    }
}

fn answer(request: &mut Request, response: &Response, now: u64) {
    (request.answered, request.status) = (Some(now), Some(response.status));
    (request.media_type, request.response_headers) = (response.media_type.clone(), response.headers.clone());
}

fn has_readable_body(request: &Request) -> bool {
    let kind = &request.media_type;
    matches!(&*request.kind, "document" | "fetch")
        && request.status != Some(204)
        && kind != "text/event-stream"
        && (kind.starts_with("text/") || kind.ends_with("json") || kind.ends_with("xml"))
}
