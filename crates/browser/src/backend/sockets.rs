//! A page's WebSockets: their messages, and what they are waiting for. Any frame that comes in is taken to answer those that went out.

use std::time::Duration;

use tokio::time::Instant;

use super::state::{ContextState, PageState, keep_latest};
use crate::driver::SocketEvent;

const LONGEST_HANDSHAKE: Duration = Duration::from_secs(2);
/// Many frames get no answer at all.
const LONGEST_ANSWER: Duration = Duration::from_millis(1500);
/// A frame that goes out this soon after the handshake joins or subscribes.
const GREETING: Duration = Duration::from_millis(100);

const MOST_MESSAGES: usize = 1000;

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

pub(crate) fn apply(page: &mut PageState, context: &mut ContextState, id: String, event: SocketEvent) {
    let now = Instant::now();
    match (event, page.sockets.get_mut(&id)) {
        (SocketEvent::Created { url }, _) => {
            page.sockets.insert(id, Socket { url, created: now, opened: None, sent: None, received: None });
        }
        (SocketEvent::Opened, Some(socket)) => socket.opened = Some(now),
        (SocketEvent::Message { is_sent, text }, Some(socket)) => {
            if is_sent {
                socket.sent = Some(now);
                keep_latest(&mut context.writes, (id, now));
            } else {
                socket.received = Some(now);
            }
            if context.setup.options.keeps_exchanges || context.trace_recorder.is_some() {
                note(context, SocketMessage { url: socket.url.clone(), is_sent, text });
            }
        }
        (SocketEvent::Closed, _) => _ = page.sockets.remove(&id),
        (_, None) => {}
    }
}

pub(crate) fn note(context: &mut ContextState, message: SocketMessage) {
    context.trace_recorder.iter().for_each(|it| it.note_socket_message(&message));
    if context.socket_messages.len() == MOST_MESSAGES {
        context.socket_messages.pop_front();
    }
    context.socket_messages.push_back(message);
}
