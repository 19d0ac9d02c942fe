//! Waiting for a write that the app holds back while it offers to undo it.

use std::time::{Duration, Instant};

use trodden_browser::Sight;

use crate::run::execution::Execution;
use crate::run::expectations::POLL;

const LONGEST_UNDO: Duration = Duration::from_secs(8);
/// How long a page is given to draw its offer.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

fn says(before: &Sight, after: &Sight, words: &[&str]) -> bool {
    let mut new = after.messages.iter().filter(|message| !before.messages.contains(message));
    new.any(|message| words.iter().any(|word| message.to_lowercase().contains(word)))
}

pub(super) fn is_offered(before: &Sight, after: &Sight) -> bool {
    says(before, after, &["undo"])
}

/// A button may be an icon, and then only the app's message tells.
pub(super) fn is_write_announced(before: &Sight, after: &Sight) -> bool {
    says(before, after, &["undo", "deleted", "removed", "archived"])
}

pub(super) async fn outlast(has_written: impl Fn() -> bool) {
    let began = Instant::now();
    while !has_written() && began.elapsed() < LONGEST_UNDO {
        tokio::time::sleep(POLL).await;
    }
}

impl Execution<'_> {
    /// Waits only if the page announces a write that it has not sent.
    pub(in crate::run) async fn await_put_off_write(&self, has_written: impl Fn() -> bool) {
        let began = Instant::now();
        while !has_written() && began.elapsed() < LONGEST_SILENCE {
            if is_write_announced(&Sight::default(), &self.look().await) {
                return outlast(has_written).await;
            }
            tokio::time::sleep(POLL).await;
        }
    }
}
