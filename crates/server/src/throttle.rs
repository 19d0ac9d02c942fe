//! Limits on guessing. An attempt is counted before it is looked at, so that many at once gain nothing.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use parking_lot::Mutex;

use crate::problem::{Problem, Result};

/// Where a request has come from.
#[derive(Clone)]
pub struct Client {
    pub address: String,
    /// Each shows that this browser has known some account's password.
    pub marks: Vec<String>,
}

pub struct Throttles {
    /// Of one guesser at one thing.
    pub guesser: Throttle,
    client: Throttle,
    /// Of all who guess at an account.
    account: Throttle,
    /// What each address still has while others use up the account's.
    reserve: Throttle,
    /// Of the codes that a client asks for.
    pub devices: Throttle,
}

/// A try at a password, with each place where it has been counted.
pub struct Attempt<'a>(Vec<(&'a Throttle, String)>);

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
        Self {
            guesser: throttle(5, 60),
            client: throttle(30, 10),
            account: throttle(20, 60),
            reserve: throttle(3, 60 * 60),
            devices: throttle(30, 10),
        }
    }
}

impl Throttles {
    /// No guesser uses up the owner's tries: a browser with the account's `mark` has its own, and so has each address.
    pub fn count_password(&self, email: &str, address: &str, mark: Option<&str>) -> Result<Attempt<'_>> {
        fn count<'a>(throttle: &'a Throttle, who: &str) -> Result<(&'a Throttle, String)> {
            throttle.count(who).map(|()| (throttle, who.to_owned()))
        }
        if let Some(mark) = mark {
            return Ok(Attempt(vec![count(&self.guesser, mark)?]));
        }
        let pair = format!("{email} from {address}");
        Ok(Attempt(vec![
            count(&self.client, address)?,
            count(&self.guesser, &pair)?,
            count(&self.account, email).or_else(|shared| count(&self.reserve, &pair).map_err(|_| shared))?,
        ]))
    }
}

impl Attempt<'_> {
    /// It was right.
    pub fn forgive(self) {
        self.0.iter().for_each(|(throttle, who)| throttle.forgive(who));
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
