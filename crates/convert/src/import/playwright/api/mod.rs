//! Playwright's API, call by call, as steps.
//!
//! To support another method, add an arm to the `match` of its receiver. For another kind of receiver, add a
//! [`Handle`].

mod actions;
mod call;
mod cleanup;
mod command;
mod events;
mod examples;
mod locator;
mod matchers;
mod network;
mod page;
mod people;
mod promises;
mod readings;
mod requests;
mod run;
mod scripts;
mod selector;
mod settings;
mod suite;
mod support;
mod value_matchers;

use std::rc::Rc;

pub use call::Call;
pub use examples::Round;
use locator::Locator;
use matchers::Assertion;
use network::Probe;
use readings::Reading;
use requests::Reply;
pub use run::Run;
pub use suite::{DEVICE_KEY, Suite};
use support::SupportLookup;
use trodden_flow::{Text, TextTest, template};

use super::Interpreter;
use super::language::Value;
use crate::SUPPORT_MODULE;
use crate::import::draft::MAIN_TAB;
use crate::import::problem::{Problem, Result, Span};

/// One of Playwright's objects. Pages are known by the name of their tab, and events by the index of their step.
#[derive(Clone)]
pub enum Handle {
    Fixtures,
    TestInfo,
    /// By one of its tabs, as is a watcher.
    Context(String),
    Watcher(String),
    Person(String),
    /// `page.request`, or without a tab the fixture.
    Requester(Option<String>),
    Reply(Reply),
    Route(usize),
    Probe(Probe),
    Finding(SupportLookup),
    /// `expect.stringContaining` and `expect.stringMatching`.
    Matching(Text),
    Between(u32, u32),
    /// What the step gave, such as a picture or a script's result.
    StepResult(usize),
    Page(String),
    Keyboard(String),
    Mouse(String),
    Locator(Rc<Locator>),
    /// By the locator of its iframe.
    Frame(Rc<Locator>),
    Assertion(Rc<Assertion>),
    Promise(usize),
    Reading(Rc<Reading>),
    Response(usize),
    ResponseStatus(usize),
    ResponseIsOk(usize),
    Download(usize),
    DownloadName(usize),
    Chooser(usize),
    Dialog(usize),
    DialogMessage(usize),
    DialogDefault,
    /// What `dialog.accept()` gives.
    DialogAnswered,
    PageError,
    PageErrors,
    PageErrorCount,
    /// Something that a flow has no use for, as it is called in messages.
    Other(&'static str),
}

impl Handle {
    pub fn ignores_arguments_of(&self, method: &str) -> bool {
        matches!((self, method), (Self::Download(_), "saveAs"))
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Fixtures => "the fixtures",
            Self::TestInfo => "a test's details",
            Self::Context(_) => "the context",
            Self::Watcher(_) => "a watcher",
            Self::Person(_) => "a person",
            Self::Requester(_) => "`request`",
            Self::Reply(_) => "a reply",
            Self::Route(_) => "a route",
            Self::Probe(_) => "the response that is tested",
            Self::Finding(_) => "a finding",
            Self::Matching(_) | Self::Between(..) => "a matcher",
            Self::StepResult(_) => "the result of an action",
            Self::DialogDefault => "a prompt's default",
            Self::Page(_) => "a page",
            Self::Keyboard(_) => "the keyboard",
            Self::Mouse(_) => "the mouse",
            Self::Locator(_) => "a locator",
            Self::Frame(_) => "a frame locator",
            Self::Assertion(_) => "an expectation",
            Self::Promise(_) | Self::DialogAnswered => "a promise",
            Self::Reading(_) => "a value read from the page",
            Self::Response(_) => "a response",
            Self::ResponseStatus(_) | Self::ResponseIsOk(_) => "a response's status",
            Self::Download(_) => "a download",
            Self::DownloadName(_) => "a download's name",
            Self::Chooser(_) => "a file chooser",
            Self::Dialog(_) => "a dialog",
            Self::DialogMessage(_) => "a dialog's message",
            Self::PageError => "a page error",
            Self::PageErrors | Self::PageErrorCount => "the collected page errors",
            Self::Other(kind) => kind,
        }
    }
}

impl Interpreter<'_> {
    pub fn handle_member(&mut self, handle: &Handle, name: &str, span: Span) -> Result<Option<Value>> {
        Ok(Some(match (handle, name) {
            (Handle::Fixtures, _) => self.fixture(name, span)?,
            (Handle::Page(tab), "keyboard") => Handle::Keyboard(tab.clone()).into(),
            (Handle::Page(tab), "mouse") => Handle::Mouse(tab.clone()).into(),
            (Handle::Page(tab) | Handle::Context(tab), "request") => Handle::Requester(Some(tab.clone())).into(),
            (Handle::Person(person), _) => return Ok(self.person_member(person, name)),
            (Handle::Reply(reply), _) => return self.reply_member(reply, name, span),
            (Handle::Assertion(assertion), "not") => Handle::Assertion(assertion.opposite().into()).into(),
            (Handle::PageError, "message" | "stack") => Handle::PageError.into(),
            _ => return Ok(None),
        }))
    }

    fn fixture(&self, name: &str, span: Span) -> Result<Value> {
        let refusal = |span| Problem::unsupported(format!("the fixture `{name}`"), span);
        Ok(match name {
            "page" => Handle::Page(MAIN_TAB.into()).into(),
            "context" => Handle::Context(MAIN_TAB.into()).into(),
            "request" => Handle::Requester(None).into(),
            "person" => Value::Builtin(format!("{SUPPORT_MODULE}.person")),
            "browserName" => Value::string("chromium"),
            "baseURL" => self.run.base.as_ref().map_or_else(
                || support::variable(template::APP_URL),
                |base| Value::string(base.as_str().trim_end_matches('/')),
            ),
            // Playwright's own fixtures do nothing until they are used.
            "browser" | "playwright" | "isMobile" | "viewport" => Value::Unknown(refusal(Span::default()).into()),
            _ => return Err(refusal(span)),
        })
    }

    pub fn call_handle(&mut self, handle: &Handle, mut call: Call) -> Result<Value> {
        call.receiver = handle.kind();
        let result = match handle {
            Handle::Page(tab) => self.call_page(tab, &mut call),
            Handle::Context(tab) => self.call_context(tab, &mut call),
            Handle::Watcher(tab) => self.call_watcher(tab, &mut call),
            Handle::Person(person) => self.call_person(person, &mut call),
            Handle::Requester(tab) => self.send_request(tab.as_deref(), &mut call),
            Handle::Reply(reply) => reply.call(&call),
            Handle::Route(index) => self.call_route(*index, &mut call),
            Handle::Probe(probe) => probe.call(&mut call),
            Handle::TestInfo if call.name == "attach" => self.attach(&mut call),
            Handle::Keyboard(tab) | Handle::Mouse(tab) => self.call_device(handle, tab, &mut call),
            Handle::Locator(locator) => self.call_locator(locator, &mut call),
            Handle::Frame(iframe) => locator::call_frame(iframe, &mut call),
            Handle::Assertion(assertion) => self.call_matcher(assertion, &mut call),
            Handle::Reading(reading) if reading.is_text() && call.name == "trim" => {
                Ok(Handle::Reading(reading.trimmed().into()).into())
            }
            _ => self.call_event(handle, &mut call),
        }?;
        call.finish().map(|()| result)
    }

    /// Whatever starts with `test` or `expect`.
    pub fn call_test_runner(&mut self, mut call: Call) -> Result<Value> {
        let result = match call.name.as_str() {
            "expect" | "expect.soft" => Handle::Assertion(Assertion::new(&mut call)?.into()).into(),
            "expect.poll" => Handle::Assertion(self.poll(&mut call)?.into()).into(),
            "expect.stringContaining" => Handle::Matching(TextTest::Contains(call.next()?).into()).into(),
            "expect.stringMatching" if matches!(call.peek(), Some(Value::Regex { .. })) => {
                Handle::Matching(call.next()?).into()
            }
            "expect.configure" => {
                call.timeout()?.inspect(|_| self.warn_of_time_limit(&call));
                Value::Builtin("expect".into())
            }
            "test.info" => Handle::TestInfo.into(),
            _ if self.run.is_test => self.call_inside_test(&mut call)?,
            _ => self.declare(&mut call)?,
        };
        call.finish().map(|()| result)
    }
}
