//! What is known of a running browser, kept up to date from its driver's events. Pages and contexts wait on it.

pub(crate) mod changes;
pub(crate) mod events;
pub(crate) mod inspection;
pub(crate) mod paused;
pub(crate) mod sockets;
pub(crate) mod state;
pub(crate) mod trace_recorder;
pub(crate) mod traffic;
pub(crate) mod watching;

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use self::state::State;
use crate::driver::{Driver, Event, Listen, Pending};
use crate::{Error, Result};

/// The browser process answers in milliseconds, unless the machine is very busy or the process is stuck.
const BROWSER_PATIENCE: Duration = Duration::from_secs(60);

/// The driver and what has been learned through it, shared by a browser's contexts and pages.
pub(crate) struct Backend {
    pub driver: Box<dyn Driver>,
    pub state: Mutex<State>,
    pub(crate) changed: Notify,
}

impl Backend {
    pub fn listen(&self, listen: Listen) {
        listen(&|event| self.take(event));
        self.state.lock().gone = true;
        self.changed.notify_waiters();
    }

    pub fn take(&self, event: Event) {
        events::apply(&mut self.state.lock(), &*self.driver, event);
        self.changed.notify_waiters();
    }

    /// Has the context's requests held as its state now asks.
    pub fn update_interceptions(&self, context: &str) -> Pending {
        let state = self.state.lock();
        self.driver.intercept(context, state.interceptions(context))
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

/// For a call that the browser process answers, and no page.
pub(crate) async fn in_time<T>(call: Pending<T>) -> Result<T> {
    let no_answer = || Error::Protocol { method: "a command", message: "it gave no answer".into() };
    tokio::time::timeout(BROWSER_PATIENCE, call).await.unwrap_or_else(|_| Err(no_answer()))
}
