//! The page's own requests: routes, and waits for a response.

use indexmap::IndexMap;
use trodden_flow::*;

use super::call::{Argument, Constant};
use super::{Call, Handle};
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

/// What the predicate of `waitForResponse` has got hold of. It is worked through once, to learn what it asks.
#[derive(Clone)]
pub enum Probe {
    Response,
    Url,
    Status,
    Method,
    Asks(Box<Asked>),
}

#[derive(Clone, Default)]
pub struct Asked {
    url: Option<Text>,
    method: Option<Method>,
    status: Option<u16>,
    is_ok: bool,
}

impl Probe {
    pub fn equals(&self, value: &Value) -> Option<Value> {
        let asked = Asked::default();
        Some(match self {
            Self::Url => Asked { url: Some(TextTest::Equals(String::read(value)?).into()), ..asked }.into(),
            Self::Status => Asked { status: Some(u16::read(value)?), ..asked }.into(),
            Self::Method => Asked { method: Some(Method::read(value)?), ..asked }.into(),
            _ => return None,
        })
    }

    pub fn and(&self, other: &Value) -> Option<Value> {
        fn either<T: Clone>(first: &Option<T>, second: &Option<T>) -> Option<Option<T>> {
            (first.is_none() || second.is_none()).then(|| first.clone().or(second.clone()))
        }
        let (Self::Asks(first), Value::Handle(Handle::Probe(Self::Asks(second)))) = (self, other) else { return None };
        let asked = Asked {
            url: either(&first.url, &second.url)?,
            method: either(&first.method, &second.method)?,
            status: either(&first.status, &second.status)?,
            is_ok: first.is_ok || second.is_ok,
        };
        Some(asked.into())
    }

    pub(super) fn call(&self, call: &mut Call) -> Result<Value> {
        Ok(match (self, call.name.as_str()) {
            (Self::Response, "request") => Handle::Probe(Self::Response).into(),
            (Self::Response, "url") => Handle::Probe(Self::Url).into(),
            (Self::Response, "status") => Handle::Probe(Self::Status).into(),
            (Self::Response, "method") => Handle::Probe(Self::Method).into(),
            (Self::Response, "ok") => Asked { is_ok: true, ..Asked::default() }.into(),
            (Self::Url, "includes") => {
                Asked { url: Some(TextTest::Contains(call.next()?).into()), ..Asked::default() }.into()
            }
            _ => return Err(call.unsupported()),
        })
    }
}

impl From<Asked> for Value {
    fn from(asked: Asked) -> Self {
        Handle::Probe(Probe::Asks(asked.into())).into()
    }
}

impl Interpreter<'_> {
    /// The step blocks until its handler turns out to answer.
    pub(super) fn route(&mut self, tab: &str, call: &mut Call) -> Result<()> {
        let (url, handler, times) = (self.requested_address(call.next()?), call.next()?, call.option("times")?);
        self.run.draft.act_in(tab, call.span)?;
        let index = self.emit(None, Action::Block(Requests { url, ..Requests::default() }), call)?;
        if !self.run_handler(&handler, Handle::Route(index), call.span)?.has_answered {
            return Err(call.problem("this handler neither fulfils nor aborts the request"));
        }
        match self.run.action_mut(index) {
            Action::Mock(mock) => mock.times = times,
            _ if times.is_some() => return Err(Problem::unsupported("`times` on a route that aborts", call.span)),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn route_from_har(&mut self, tab: &str, call: &mut Call) -> Result<()> {
        let (Constant(path), url) = (call.next()?, call.option("url")?.unwrap_or_else(|| Text::from("**")));
        if call.flag("update")? {
            return Err(Problem::unsupported("recording a HAR", call.span));
        }
        self.run.draft.act_in(tab, call.span)?;
        let requests = Requests { url: self.requested_address(url), ..Requests::default() };
        self.emit(None, Action::Mock(Mock { requests, har: Some(path), ..Mock::default() }), call).map(drop)
    }

    pub(super) fn call_route(&mut self, index: usize, call: &mut Call) -> Result<Value> {
        let Action::Block(requests) = self.run.action_mut(index).clone() else { return Err(call.unsupported()) };
        match call.name.as_str() {
            "abort" => _ = call.next_if::<Constant>(),
            "fulfill" => *self.run.action_mut(index) = Action::Mock(mock(requests, call)?),
            _ => return Err(call.unsupported()),
        }
        let handler = self.run.handler.as_mut().filter(|handler| !handler.has_answered);
        handler.ok_or_else(|| call.problem("a request is answered once, in its handler"))?.has_answered = true;
        Ok(Value::Undefined)
    }

    pub(super) fn awaited_response(&mut self, call: &mut Call) -> Result<Condition> {
        let asked = match call.next_if() {
            Some(predicate) => {
                match self.call_helper(&predicate, vec![Handle::Probe(Probe::Response).into()], call.span)? {
                    Value::Handle(Handle::Probe(Probe::Asks(asked))) => *asked,
                    _ => return Err(Problem::unsupported("this test of a response", call.span)),
                }
            }
            None => Asked { url: Some(self.requested_address(call.next()?)), ..Asked::default() },
        };
        if asked.is_ok && asked.status.is_none() {
            self.warn_of_redirects(call);
        }
        let requests =
            Requests { url: asked.url.unwrap_or_else(|| "**".into()), method: asked.method, operation: None };
        Ok(Condition::Request(RequestCheck { requests, status: asked.status, ..RequestCheck::default() }))
    }

    pub(super) fn awaited_request(&mut self, index: usize) -> Option<&mut RequestCheck> {
        match self.run.action_mut(index) {
            Action::WaitFor(Wait::Until(Expect { condition: Condition::Request(check), negated: false })) => {
                Some(check)
            }
            _ => None,
        }
    }

    pub(super) fn warn_of_redirects(&mut self, call: &Call) {
        self.warn(call.problem("the flow takes any status below 400, where `ok` takes those below 300"));
    }

    /// Playwright's wildcards are a flow's, but for `{a,b}` and escapes.
    fn requested_address(&self, written: Text) -> Text {
        let Text::Plain(glob) = written else { return written };
        let glob = self.addresses.localise(&self.resolved(&glob));
        let is_special = |piece: &_| matches!(piece, template::Piece::Literal(text) if text.contains(['{', '\\']));
        match glob {
            _ if template::pieces(&glob).iter().any(is_special) => self.addresses.glob(&glob),
            _ if ["/", "**", "http", "{{"].iter().any(|start| glob.starts_with(start)) => glob.into(),
            _ if glob.starts_with('*') => self.addresses.glob(&glob),
            _ => format!("**/{}", glob.trim_start_matches("./")).into(),
        }
    }
}

/// From the options of `route.fulfill`, which `mockRequests` shares.
pub fn mock(requests: Requests, call: &mut Call) -> Result<Mock> {
    let mut headers: IndexMap<String, String> = call.option("headers")?.unwrap_or_default();
    headers.extend(call.option("contentType")?.map(|kind| ("content-type".to_owned(), kind)));
    Ok(Mock {
        requests,
        status: call.option("status")?,
        message: Message { headers, body: call.option("body")?, json: call.option("json")? },
        file: call.option::<Constant>("path")?.map(|path| path.0),
        ..Mock::default()
    })
}

impl Argument for Method {
    const WANTED: &'static str = "an HTTP method";

    fn read(value: &Value) -> Option<Self> {
        Self::named(&value.constant()?)
    }
}
