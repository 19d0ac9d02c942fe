//! Seeing every message of a context: its requests by the protocol, and its WebSocket frames and storage by `page/tap`.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use trodden_traffic::{Channel, Message, Reply};

use crate::driver::{Binding, StartScript, World};
use crate::driver::{Interception, Interceptor};

const TAP: &str = include_str!(concat!(env!("OUT_DIR"), "/tap.js"));
/// The tap's methods, in the app's own world.
pub(crate) const CONTROLS: &str = "globalThis[Symbol.for('trodden')]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inspection {
    /// Whatever leaves the browser.
    Network,
    /// Storage too, and no service worker answers in the app's place.
    Everything,
}

/// Has its say on the messages that the context's own interceptor lets through.
pub(crate) struct Inspector {
    pub interceptor: Arc<dyn Interceptor>,
    pub(crate) inspection: Inspection,
    /// The tap's id, once it has been added.
    pub(crate) script: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Report {
    Frame {
        id: String,
        url: String,
        text: String,
    },
    /// It has come after the frame with that id.
    Received {
        id: String,
        text: String,
    },
    Storage {
        area: String,
        key: String,
        value: String,
    },
}

impl Inspection {
    pub(crate) fn tap(self) -> StartScript {
        let source = format!("((watchesStorage)=>{{{TAP}}})({})", self == Self::Everything);
        StartScript { is_for_workers: true, ..StartScript::new(World::App, source).reporting(Binding::Tap) }
    }
}

/// Takes in what the tap reports, and gives the expression that answers it. `blank` says whose message it is.
pub(crate) fn hear(inspector: Option<&Inspector>, payload: &str, blank: Message) -> Option<String> {
    let decide = |message: Message| inspector.map_or(Interception::Send, |it| it.interceptor.decide(&message));
    match serde_json::from_str(payload) {
        Ok(Report::Frame { id, url, text }) => {
            let (channel, method) = (Channel::Socket, "SEND".into());
            let answers = match decide(Message { id: id.clone(), channel, method, url, body: text.into(), ..blank }) {
                Interception::Send | Interception::Follow => Value::Null,
                Interception::Block | Interception::Fail => json!([]),
                Interception::Answer(reply) => reply.text().lines().collect(),
            };
            return Some(format!("{CONTROLS}.release({}, {answers})", Value::from(id)));
        }
        Ok(Report::Received { id, text }) => {
            let reply = Reply { status: 200, headers: Vec::new(), body: text.replace('\n', " ").into() };
            inspector.into_iter().for_each(|it| it.interceptor.answered(&id, reply.clone()));
        }
        Ok(Report::Storage { area, key, value }) => {
            decide(Message { channel: Channel::Storage, method: area, url: key, body: value.into(), ..blank });
        }
        Err(_) => {}
    }
    None
}
