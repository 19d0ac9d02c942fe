//! Matching a browser's replies to their commands, and reading its JSON.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::Pending;
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Calls(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    last_id: u64,
    calls: HashMap<u64, Call>,
    is_closed: bool,
}

struct Call {
    scope: String,
    method: &'static str,
    reply: oneshot::Sender<Result<Value>>,
}

impl Calls {
    /// `send` gets the command's id. Commands go out in the order of their ids.
    pub fn begin(&self, scope: &str, method: &'static str, send: impl FnOnce(u64)) -> Pending<Value> {
        let (reply, answer) = oneshot::channel();
        let mut waiting = self.0.lock();
        if !waiting.is_closed {
            waiting.last_id += 1;
            let id = waiting.last_id;
            waiting.calls.insert(id, Call { scope: scope.to_owned(), method, reply });
            send(id);
        }
        Box::pin(async { answer.await.unwrap_or(Err(Error::BrowserGone)) })
    }

    /// `reply` gets the command's method.
    pub fn answer(&self, id: u64, reply: impl FnOnce(&'static str) -> Result<Value>) {
        let call = self.0.lock().calls.remove(&id);
        if let Some(call) = call {
            _ = call.reply.send(reply(call.method));
        }
    }

    /// Fails the commands to something that will never answer them.
    pub fn abandon(&self, scope: &str) {
        for (_, call) in self.0.lock().calls.extract_if(|_, call| call.scope == scope) {
            _ = call.reply.send(Err(Error::DocumentGone));
        }
    }

    pub fn close(&self) {
        *self.0.lock() = Waiting { is_closed: true, ..Waiting::default() };
    }
}

pub(crate) fn parse(raw: &RawValue) -> Value {
    parse_text(raw.get())
}

/// A JavaScript string may hold half a surrogate pair, which is not Unicode. It becomes U+FFFD.
pub(crate) fn parse_text(json: &str) -> Value {
    static ESCAPES: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"(?i)(\\ud[89ab]..\\ud[c-f]..|\\[^u])|\\ud[89a-f]..").expect("the pattern is fixed")
    });
    serde_json::from_str(json).unwrap_or_else(|_| {
        let whole = ESCAPES.replace_all(json, |found: &regex::Captures| {
            found.get(1).map_or("\u{fffd}", |kept| kept.as_str()).to_owned()
        });
        serde_json::from_str(&whole).unwrap_or_default()
    })
}

/// A string field of a message, or nothing if it is absent.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The same, to keep.
pub(crate) fn owned(value: &Value) -> String {
    text(value).to_owned()
}

/// The items of a list in a message.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

pub(crate) fn decode(method: &'static str, base64: &Value) -> Result<Vec<u8>> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    BASE64_STANDARD.decode(text(base64)).map_err(|error| Error::Protocol { method, message: error.to_string() })
}

/// Waits for all the answers, of which only failure matters.
pub(crate) fn all_done<T: Send + 'static>(calls: impl IntoIterator<Item = Pending<T>>) -> Pending {
    let all = futures_util::future::join_all(calls);
    Box::pin(async { all.await.into_iter().try_for_each(|answer| answer.map(drop)) })
}

pub(crate) fn done<T: Send + 'static>(call: Pending<T>) -> Pending {
    Box::pin(async { call.await.map(drop) })
}

/// Makes something else of an answer.
pub(crate) fn then<T: 'static, U>(call: Pending<T>, read: impl FnOnce(T) -> Result<U> + Send + 'static) -> Pending<U> {
    Box::pin(async { read(call.await?) })
}
