//! Limits on guessing. An attempt is counted before it is looked at, so that many at once gain nothing.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use parking_lot::Mutex;

use crate::problem::{Problem, Result};

pub struct Throttles {
    pub account: Throttle,
    pub client: Throttle,
    /// Of the codes that a client asks for.
    pub devices: Throttle,
}

pub struct Throttle {
    burst: u32,
    /// After which one more attempt is allowed.
    pause: Duration,
    /// When each one's attempts will all have been forgiven.
    debts: Mutex<HashMap<String, Instant>>,
}

impl Default for Throttles {
    fn default() -> Self {
        let throttle =
            |burst, seconds| Throttle { burst, pause: Duration::from_secs(seconds), debts: Mutex::default() };
        Self { account: throttle(5, 60), client: throttle(30, 10), devices: throttle(30, 10) }
    }
}

impl Throttle {
    pub fn count(&self, who: &str) -> Result<()> {
        let (mut debts, now) = (self.debts.lock(), Instant::now());
        if debts.len() == debts.capacity() {
            debts.retain(|_, until| *until > now);
        }
        let until = debts.get(who).map_or(now, |until| now.max(*until)) + self.pause;
        if let Some(wait) = (until - now).checked_sub(self.pause * self.burst).filter(|wait| !wait.is_zero()) {
            let message = format!("there have been too many tries; wait for {} seconds", wait.as_secs() + 1);
            return Err(Problem {
                retry_after: Some(wait.as_secs() + 1),
                ..Problem::new(StatusCode::TOO_MANY_REQUESTS, message)
            });
        }
        debts.insert(who.to_owned(), until);
        Ok(())
    }

    /// Takes back the attempt, which was right.
    pub fn forgive(&self, who: &str) {
        self.debts.lock().get_mut(who).into_iter().for_each(|until| *until -= self.pause);
    }
}
