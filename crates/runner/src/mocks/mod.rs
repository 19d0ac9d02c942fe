//! A flow's own say on its page's requests: `mock` and `block`, and keeping what its expectations look into.

mod har;

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use parking_lot::Mutex;
use trodden_browser::{Interception, Interceptor};
use trodden_flow::{Action, Condition, Expect, Mock, Requests, Wait};
use trodden_traffic::{Channel, Message, Parsed, Reply};

pub use self::har::Archive;

const MOST_KEPT: usize = 1000;

#[derive(Debug, Default)]
pub struct Mocks(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    routes: Vec<Route>,
    /// Since the last action. Absent if nothing looks into them.
    kept: Option<VecDeque<(Message, Option<Reply>)>>,
    /// By their requests' ids.
    delays: HashMap<String, Duration>,
    patches: HashMap<String, Mock>,
    /// Why a mock could not do as it was told.
    trouble: Option<String>,
}

#[derive(Debug)]
struct Route {
    mock: Mock,
    source: MockSource,
}

/// What a mock answers with, besides what its step says.
#[derive(Debug)]
pub enum MockSource {
    Step,
    File(Vec<u8>),
    /// With the app's origin.
    Archive(Archive, Option<url::Origin>),
    Block,
}

impl Mocks {
    /// True if the step works only in a context that has them.
    pub fn are_needed_by(action: &Action) -> bool {
        matches!(action, Action::Mock(_) | Action::Block(_)) || Self::looks_inside(action)
    }

    pub fn looks_inside(action: &Action) -> bool {
        let (Action::Expect(expect) | Action::WaitFor(Wait::Until(expect))) = action else { return false };
        matches!(expect, Expect { condition: Condition::Request(check), .. } if check.looks_inside())
    }

    pub fn keep_requests(&self) {
        self.0.lock().kept.get_or_insert_default();
    }

    pub fn forget_requests(&self) {
        self.0.lock().kept.iter_mut().for_each(VecDeque::clear);
    }

    pub fn requests(&self, wanted: &Requests) -> Vec<(Message, Option<Reply>)> {
        self.0.lock().kept.iter().flatten().filter(|(sent, _)| is_meant(wanted, sent)).cloned().collect()
    }

    pub fn clear(&self) {
        self.0.lock().routes.clear();
        self.forget_requests();
    }

    pub fn add(&self, mock: Mock, source: MockSource) {
        self.0.lock().routes.push(Route { mock, source });
    }

    pub fn take_trouble(&self) -> Option<String> {
        self.0.lock().trouble.take()
    }
}

fn is_meant(wanted: &Requests, sent: &Message) -> bool {
    wanted.matches(&sent.method, &sent.url)
        && wanted.operation.as_ref().is_none_or(|name| Parsed::operation_names(sent).contains(name))
}

impl State {
    fn decide(&mut self, request: &Message) -> Interception {
        // The browser asks before it sends some requests to another site, and the mock has to agree.
        let asked_about = request.header("access-control-request-method").filter(|_| request.method == "OPTIONS");
        let applies = |Route { mock, .. }: &&mut Route| {
            let is_asked_about = |method| mock.requests.matches(method, &request.url);
            mock.times != Some(0) && asked_about.map_or_else(|| is_meant(&mock.requests, request), is_asked_about)
        };
        let Some(Route { mock, source }) = self.routes.iter_mut().rfind(applies) else { return Interception::Send };
        let mut reply = match (source, asked_about) {
            (MockSource::Block, Some(_)) if mock.requests.operation.is_some() => return Interception::Send,
            (MockSource::Block, _) => return Interception::Block,
            (_, Some(_)) if mock.asks_server() => return Interception::Send,
            (_, Some(method)) => {
                let mut reply = Reply { status: 204, ..Reply::default() };
                set_default(&mut reply, "access-control-allow-methods", method);
                let headers = request.header("access-control-request-headers").unwrap_or("*");
                set_default(&mut reply, "access-control-allow-headers", headers);
                reply
            }
            (source, None) => {
                mock.times = mock.times.map(|count| count - 1);
                self.delays.extend(mock.delay.map(|delay| (request.id.clone(), delay.0)));
                match source {
                    _ if mock.patch.is_some() => {
                        self.patches.insert(request.id.clone(), mock.clone());
                        return Interception::Follow;
                    }
                    _ if mock.asks_server() => return Interception::Send,
                    MockSource::Archive(archive, app) => match archive.answer(request, app.as_ref()) {
                        Some(reply) => changed(reply, mock),
                        None => return Interception::Fail,
                    },
                    MockSource::File(content) => answer(mock, Some(content.clone())),
                    _ => answer(mock, None),
                }
            }
        };
        if let Some(origin) = request.header("origin") {
            set_default(&mut reply, "access-control-allow-origin", origin);
            set_default(&mut reply, "access-control-allow-credentials", "true");
        }
        Interception::Answer(reply)
    }
}

impl Interceptor for Mocks {
    fn decide(&self, request: &Message) -> Interception {
        let state = &mut *self.0.lock();
        let decision = state.decide(request);
        let is_own = request.channel != Channel::File && request.header("access-control-request-method").is_none();
        let Some(kept) = state.kept.as_mut().filter(|_| is_own) else { return decision };
        if kept.len() == MOST_KEPT {
            kept.pop_front();
        }
        kept.push_back((
            request.clone(),
            if let Interception::Answer(it) = &decision { Some(it.clone()) } else { None },
        ));
        if matches!(decision, Interception::Send) { Interception::Follow } else { decision }
    }

    fn amend(&self, id: &str, reply: &Reply) -> Option<Reply> {
        let state = &mut *self.0.lock();
        // An error is the app's to show, and a redirect is paused again.
        let mock = state.patches.remove(id).filter(|_| (200..300).contains(&reply.status));
        let patched = mock.and_then(|mock| {
            let Ok(mut json) = serde_json::from_slice(&reply.body) else {
                state.trouble = Some(format!("the reply to a {} is not JSON, so it was not patched", mock.requests));
                return None;
            };
            json_patch::merge(&mut json, mock.patch.as_ref()?);
            Some(changed(decoded(Reply { body: json.to_string().into(), ..reply.clone() }), &mock))
        });
        if let Some((_, kept)) = state.kept.iter_mut().flatten().rfind(|(sent, _)| sent.id == id) {
            *kept = Some(patched.as_ref().unwrap_or(reply).clone());
        }
        patched
    }

    fn delay(&self, id: &str) -> Duration {
        self.0.lock().delays.remove(id).unwrap_or_default()
    }
}

/// `file` is the content of the mock's file, if it names one.
fn answer(mock: &Mock, file: Option<Vec<u8>>) -> Reply {
    let message = &mock.message;
    let kind = match (&message.json, &mock.file) {
        (Some(_), _) => "application/json",
        (None, Some(file)) => mime_guess::from_path(file).first_raw().unwrap_or("application/octet-stream"),
        (None, None) => "text/plain; charset=utf-8",
    };
    let written = || message.json.as_ref().map(ToString::to_string).or(message.body.clone()).unwrap_or_default().into();
    let mut reply = changed(Reply { status: 200, headers: Vec::new(), body: file.unwrap_or_else(written) }, mock);
    set_default(&mut reply, "content-type", kind);
    reply
}

/// With the mock's status and headers.
fn changed(mut reply: Reply, mock: &Mock) -> Reply {
    let given = &mock.message.headers;
    reply.headers.retain(|(name, _)| !given.keys().any(|it| it.eq_ignore_ascii_case(name)));
    reply.headers.extend(given.clone());
    Reply { status: mock.status.unwrap_or(reply.status), ..reply }
}

/// Without the headers that were about its body on the wire.
fn decoded(mut reply: Reply) -> Reply {
    let of_wire = ["content-encoding", "content-length", "transfer-encoding"];
    reply.headers.retain(|(name, _)| !name.starts_with(':') && !of_wire.contains(&&*name.to_lowercase()));
    reply
}

fn set_default(reply: &mut Reply, name: &str, value: &str) {
    if !reply.headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
        reply.headers.push((name.to_owned(), value.to_owned()));
    }
}
