//! What `node/preload` says of a worker's tests, and the way to give it commands.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use trodden_common::pattern;
use trodden_traffic::Reply;

use crate::outcome::CodePlace;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    Hello {
        token: String,
    },
    Answer {
        id: u64,
        #[serde(default)]
        value: Value,
        error: Option<String>,
    },
    Cdp {
        session: usize,
        method: String,
        params: Value,
    },
    Test {
        id: String,
        retry: u32,
    },
    /// The hooks before the test have ended.
    Body,
    Begin(StepStart),
    End {
        id: String,
        error: Option<String>,
    },
    Call(Call),
    Read {
        source: ReadSource,
    },
    /// The test has typed this into a prompt.
    Prompted {
        step: Option<String>,
        text: String,
    },
    Requested(Request),
    /// A route of the test's has answered it.
    Mocked {
        method: String,
        url: String,
        body: String,
    },
    Frame {
        url: String,
        is_sent: bool,
        text: String,
    },
    /// A page is in a browser whose requests cannot be seen.
    Untapped,
    /// The test's body has ended, and its hooks wait.
    Finish {
        has_failed: bool,
    },
    Done(Ending),
}

/// One of Playwright's own steps: an assertion, or a call of its API.
#[derive(Deserialize)]
pub struct StepStart {
    pub id: String,
    pub title: String,
    pub is_assertion: bool,
    /// It is inside an assertion, such as `toPass`.
    pub is_nested: bool,
    /// The innermost first.
    pub places: Vec<CodePlace>,
}

impl StepStart {
    /// Playwright's titles for its calls read `page.waitForURL` or `locator.getByText('a').waitFor` up to 1.52, and "Wait for navigation" from then on.
    pub fn waits_for(&self, what: &str) -> bool {
        !self.is_assertion && pattern(&format!(r"(?i)^(\w+\.(.*\)\.)?)?wait ?for ?({what})")).is_match(&self.title)
    }

    pub fn is_wait_for_event(&self) -> bool {
        self.waits_for("event|response|request")
    }

    pub fn is_pause(&self) -> bool {
        self.waits_for("timeout")
    }

    /// For something on the page.
    pub fn is_wait(&self) -> bool {
        self.waits_for("") && !self.is_wait_for_event() && !self.is_pause()
    }
}

/// An action or a check, on its way to the browser.
#[derive(Deserialize)]
pub struct Call {
    /// Absent unless it waits to be released.
    pub number: Option<u64>,
    pub step: Option<String>,
    pub method: String,
    pub selector: String,
    /// What it types, chooses, uploads, goes to or expects.
    pub value: String,
    pub address: String,
    /// Tells the test's pages apart.
    pub page: u32,
    /// It fails if several elements match, as a locator's does.
    pub is_strict: bool,
    /// The calls that have made its locator, if it may be healed.
    pub links: Vec<LocatorCall>,
}

#[derive(Clone, Deserialize)]
pub struct LocatorCall {
    pub method: String,
    /// Its arguments, with the values that they had.
    pub pieces: Vec<Piece>,
    /// The innermost first.
    pub places: Vec<CodePlace>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Code(String),
    Text(String),
}

/// Where the value comes from that an assertion without a locator is about.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadSource {
    Page,
    /// The answer to a write.
    Reply,
    /// Anything else, such as an API or a database.
    #[default]
    Data,
}

/// One that the test has made past the browser.
#[derive(Deserialize)]
pub struct Request {
    pub step: Option<String>,
    pub method: String,
    pub url: String,
    pub body: String,
    pub reply: Reply,
}

#[derive(Default, Deserialize)]
pub struct Ending {
    pub status: String,
    pub errors: Vec<TestError>,
}

#[derive(Deserialize)]
pub struct TestError {
    pub message: String,
    pub places: Vec<CodePlace>,
}

/// The way to one worker.
pub struct Link {
    lines: mpsc::UnboundedSender<String>,
    waiting: RefCell<HashMap<u64, oneshot::Sender<Option<Value>>>>,
    asked: Cell<u64>,
}

impl Link {
    pub fn new(lines: mpsc::UnboundedSender<String>) -> Self {
        Self { lines, waiting: RefCell::default(), asked: Cell::new(0) }
    }

    pub fn post(&self, name: &str, args: Value) {
        _ = self.lines.send(format!("{}\n", json!({ "name": name, "args": args })));
    }

    /// Absent if the command has failed, as one does on a page that has been closed.
    pub async fn ask<T: DeserializeOwned>(&self, name: &str, args: Value) -> Option<T> {
        let (id, (sender, answer)) = (self.asked.replace(self.asked.get() + 1), oneshot::channel());
        self.waiting.borrow_mut().insert(id, sender);
        _ = self.lines.send(format!("{}\n", json!({ "id": id, "name": name, "args": args })));
        serde_json::from_value(answer.await.ok()??).ok()
    }

    pub fn answer(&self, id: u64, value: Option<Value>) {
        _ = self.waiting.borrow_mut().remove(&id).map(|sender| sender.send(value));
    }
}
