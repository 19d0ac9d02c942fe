//! What is known of a running browser, kept up to date from the protocol's events. Pages and contexts wait on it.

pub(crate) mod changes;
mod context_options;
pub(crate) mod emulation;
pub(crate) mod events;
pub(crate) mod inspection;
pub(crate) mod paused;
pub(crate) mod session;
pub(crate) mod sockets;
pub(crate) mod state;
pub(crate) mod trace_recorder;
pub(crate) mod traffic;
pub(crate) mod watching;

use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::Instant;

pub use self::context_options::ContextOptions;
use self::state::State;
use crate::cdp::{self, BROWSER, Connection};
use crate::{Error, Result};

/// The browser process answers in milliseconds, unless the machine is very busy or the process is stuck.
pub(crate) const BROWSER_PATIENCE: Duration = Duration::from_secs(60);

/// The connection and what has been learned through it, shared by a browser's contexts and pages.
pub(crate) struct Backend {
    pub connection: Connection,
    pub state: Mutex<State>,
    pub(crate) changed: Notify,
}

impl Backend {
    pub(crate) fn listen(&self, replies: std::io::PipeReader) {
        self.connection.listen(replies, |session, method, params| {
            if !events::is_noise(method) {
                let event = cdp::parse(params);
                events::apply(&mut self.state.lock(), &self.connection, session, method, &event);
                self.changed.notify_waiters();
            }
        });
        self.state.lock().gone = true;
        self.changed.notify_waiters();
    }

    pub async fn ask_browser(&self, method: &'static str, params: Value) -> Result<Value> {
        let reply = tokio::time::timeout(BROWSER_PATIENCE, self.connection.send(BROWSER, method, params)).await;
        reply.unwrap_or_else(|_| Err(Error::Protocol { method, message: "it gave no answer".into() }))
    }

    /// Waits until `look` finds something in the state. Gives `None` at the deadline.
    pub async fn until<T>(
        &self,
        deadline: Instant,
        mut look: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<Option<T>> {
        // Some conditions come true by the clock alone.
        const TICK: Duration = Duration::from_millis(25);
        loop {
            let changed = self.changed.notified();
            {
                let mut state = self.state.lock();
                if state.gone {
                    return Err(Error::BrowserGone);
                }
                let found = look(&mut state);
                if found.is_some() || Instant::now() >= deadline {
                    return Ok(found);
                }
            }
            _ = tokio::time::timeout(TICK, changed).await;
        }
    }
}
