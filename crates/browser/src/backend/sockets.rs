//! A page's WebSockets: their messages, and what they are waiting for. Any frame that comes in is taken to answer those that went out.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tokio::time::Instant;

use super::state::{ContextState, PageState, keep_latest};
use crate::cdp::text;

const LONGEST_HANDSHAKE: Duration = Duration::from_secs(2);
/// Many frames get no answer at all.
const LONGEST_ANSWER: Duration = Duration::from_millis(1500);
/// A frame that goes out this soon after the handshake joins or subscribes.
const GREETING: Duration = Duration::from_millis(100);

const MOST_MESSAGES: usize = 1000;
/// Through which a mocked socket tells of its messages.
pub(crate) const MOCK_BINDING: &str = "troddenSocket";

#[derive(Clone, Debug, serde::Deserialize)]
pub struct SocketMessage {
    pub url: String,
    pub is_sent: bool,
    pub text: String,
}

pub(crate) struct Socket {
    url: String,
    created: Instant,
    opened: Option<Instant>,
    pub sent: Option<Instant>,
    pub received: Option<Instant>,
}

impl Socket {
    /// A page that is drawn by its server often does nothing until this is over.
    pub fn is_connecting(&self) -> bool {
        match self.opened {
            None => self.created.elapsed() < LONGEST_HANDSHAKE,
            Some(opened) => self.awaits_answer() && self.sent.is_some_and(|sent| sent < opened + GREETING),
        }
    }

    pub fn awaits_answer(&self) -> bool {
        self.sent > self.received && self.sent.is_some_and(|sent| sent.elapsed() < LONGEST_ANSWER)
    }
}

pub(crate) fn apply(page: &mut PageState, context: &mut ContextState, method: &str, event: &Value) {
    let (id, now) = (text(&event["requestId"]), Instant::now());
    let is_kept = event["response"]["payloadData"].is_string()
        && (context.setup.options.keeps_exchanges || context.trace_recorder.is_some());
    if let Some(socket) = page.sockets.get(id).filter(|_| is_kept) {
        let payload = text(&event["response"]["payloadData"]);
        let text = match event["response"]["opcode"] == 1 {
            true => payload.to_owned(),
            false => String::from_utf8_lossy(&BASE64_STANDARD.decode(payload).unwrap_or_default()).into_owned(),
        };
        note(context, SocketMessage { url: socket.url.clone(), is_sent: method.ends_with("Sent"), text });
    }
    match (method, page.sockets.get_mut(id)) {
        ("Network.webSocketCreated", _) => {
            page.sockets.insert(
                id.to_owned(),
                Socket { url: text(&event["url"]).to_owned(), created: now, opened: None, sent: None, received: None },
            );
        }
        ("Network.webSocketHandshakeResponseReceived", Some(socket)) => socket.opened = Some(now),
        ("Network.webSocketFrameSent", Some(socket)) => {
            socket.sent = Some(now);
            keep_latest(&mut context.writes, (id.to_owned(), now));
        }
        ("Network.webSocketFrameReceived", Some(socket)) => socket.received = Some(now),
        ("Network.webSocketClosed" | "Network.webSocketFrameError", _) => _ = page.sockets.remove(id),
        _ => {}
    }
}

pub(crate) fn note(context: &mut ContextState, message: SocketMessage) {
    context.trace_recorder.iter().for_each(|it| it.note_socket_message(&message));
    if context.socket_messages.len() == MOST_MESSAGES {
        context.socket_messages.pop_front();
    }
    context.socket_messages.push_back(message);
}
