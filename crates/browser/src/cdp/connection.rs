//! The DevTools protocol's framing: JSON messages that end in a zero byte, over a pair of pipes.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::mpsc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Error;
use crate::driver::Pending;
use crate::driver::calls::{Calls, parse, text};

/// The session of the browser itself, as opposed to a page's or a frame's.
pub(super) const BROWSER: &str = "";

/// How the browser says that a command's document, frame or session is no more.
const SIGNS_OF_A_LOST_DOCUMENT: [&str; 10] = [
    "Cannot find context",
    "Cannot find default execution context",
    "context was destroyed",
    "uniqueContextId not found",
    "navigated or closed",
    "No frame",
    "Session with given id not found",
    "Not attached to an active page",
    "Could not find object",
    "Promise was collected",
];

pub(super) struct Connection {
    outbox: mpsc::Sender<Vec<u8>>,
    pub calls: Calls,
}

#[derive(Deserialize)]
struct Incoming<'a> {
    id: Option<u64>,
    #[serde(rename = "sessionId", default)]
    session: &'a str,
    #[serde(default)]
    method: &'a str,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Value>,
}

impl Connection {
    pub fn new(mut commands: PipeWriter) -> Self {
        let (outbox, queued) = mpsc::channel::<Vec<u8>>();
        std::thread::spawn(move || queued.iter().try_for_each(|message| commands.write_all(&message)));
        Self { outbox, calls: Calls::default() }
    }

    pub fn send(&self, session: &str, method: &'static str, params: Value) -> Pending<Value> {
        self.calls.begin(session, method, |id| {
            let mut message = json!({ "id": id, "method": method, "params": params });
            if session != BROWSER {
                message["sessionId"] = session.into();
            }
            _ = self.outbox.send(format!("{message}\0").into_bytes());
        })
    }

    /// Sends a command whose reply does not matter.
    pub fn post(&self, session: &str, method: &'static str, params: Value) {
        drop(self.send(session, method, params));
    }

    /// Reads until the browser is gone. Each event is handled before any later reply is delivered.
    pub fn listen(&self, replies: PipeReader, mut on_event: impl FnMut(&str, &str, &RawValue)) {
        for bytes in BufReader::with_capacity(1 << 16, replies).split(0).map_while(Result::ok) {
            let text = String::from_utf8_lossy(&bytes);
            let Ok(message) = serde_json::from_str::<Incoming>(&text) else { continue };
            match (message.id, message.params) {
                (Some(id), _) => self.calls.answer(id, |method| message.outcome(method)),
                (None, Some(params)) => on_event(message.session, message.method, params),
                (None, None) => {}
            }
        }
        self.calls.close();
    }
}

impl Incoming<'_> {
    fn outcome(&self, method: &'static str) -> crate::Result<Value> {
        match self.error.as_ref().map(|error| text(&error["message"])) {
            Some(message) if SIGNS_OF_A_LOST_DOCUMENT.iter().any(|sign| message.contains(sign)) => {
                Err(Error::DocumentGone)
            }
            Some(message) => Err(Error::Protocol { method, message: message.to_owned() }),
            None => Ok(self.result.map(parse).unwrap_or_default()),
        }
    }
}
