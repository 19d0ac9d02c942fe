//! Waiting for what an action has set off to end: its writes, its sockets' answers and its short timers.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use trodden_common::waits::scaled;

use super::{Page, ScriptCall, unless_closed};
use crate::Result;
use crate::backend::state::{PageState, Request};
use crate::deadline::Deadline;
use crate::driver::{Code, World};

/// A write that takes longer is taken for a long poll.
const LONGEST_WRITE: Duration = Duration::from_secs(5);
const LONGEST_SUBMISSION: Duration = Duration::from_secs(3);
/// A longer one is more likely to take a message away than to bring one.
const SHORT_TIMER: Duration = Duration::from_secs(1);
/// A timer often only sets the next. Beyond this it is most likely polling.
const LONGEST_CHAIN: Duration = Duration::from_secs(2);
/// A server may acknowledge a frame at once, and only then say what has come of it.
const AFTERWORD: Duration = Duration::from_millis(400);

impl Page {
    /// Before the page is left: lets the app finish with what it has been sent since then.
    pub async fn await_writes(&self, since: Instant, deadline: &Deadline) -> Result<()> {
        self.await_replies(since, LONGEST_WRITE, deadline).await?;
        let began = Instant::now();
        self.await_frames(since, Duration::ZERO).await?;
        deadline.add_held(began.elapsed());
        Ok(())
    }

    /// Before a field is set. The answer to a form that is on its way may clear the field, or bring the page that is meant.
    pub async fn await_submission(&self, since: Instant, deadline: &Deadline) -> Result<()> {
        self.await_replies(since, LONGEST_SUBMISSION, deadline).await
    }

    async fn await_replies(&self, since: Instant, longest: Duration, deadline: &Deadline) -> Result<()> {
        let began = Instant::now();
        let is_write = |it: &Request| it.may_write() && it.is_pending() && (since..=began).contains(&it.sent);
        let last_sent = |page: &mut PageState, is_open: &dyn Fn(&Request) -> bool| {
            page.requests.values().filter(|it| is_write(it) && is_open(it)).map(|it| it.sent).max()
        };
        if let Some(last) = self.with_state(|page| last_sent(page, &|_| true))? {
            self.until(last + longest, |page| last_sent(page, &|it| it.answered.is_none()).is_none().then_some(()))
                .await?;
            // The answer may make the page go somewhere by itself.
            self.await_drawing(deadline).await?;
            _ = self.await_navigation(&self.id, deadline).await;
            deadline.add_held(began.elapsed());
        }
        Ok(())
    }

    /// Waits for the answers to all that the page has asked since then. True if there was anything to wait for.
    pub async fn await_answers(&self, since: Instant, deadline: &Deadline) -> Result<bool> {
        let mut has_waited = self.await_frames(since, scaled(AFTERWORD)).await?;
        if has_waited {
            self.await_drawing(deadline).await?;
        }
        // Work leads to a request, and its answer to more work.
        for _ in 0..2 {
            has_waited |= self.await_idle(deadline).await;
            if !self.settle(deadline).await? {
                break;
            }
            has_waited = true;
        }
        Ok(has_waited)
    }

    /// True if the page had work to do, or has gone elsewhere meanwhile.
    async fn await_idle(&self, deadline: &Deadline) -> bool {
        let call = ScriptCall::once("idle", json!([LONGEST_CHAIN.as_millis()]));
        self.call(&self.id, call, deadline).await.unwrap_or(true)
    }

    /// Like [`Self::await_answers`], and for the short timers that it has set since then, with what those ask.
    pub async fn await_quiet(&self, since: Instant, deadline: &Deadline) -> Result<bool> {
        let (mut has_waited, began) = (self.await_answers(since, deadline).await?, Instant::now());
        loop {
            let left = self.ask_timers("shortTimersLeft", since.elapsed(), SHORT_TIMER, deadline).await;
            let Some(left) = left.ok().filter(|left| !left.is_zero() && began.elapsed() + *left < LONGEST_CHAIN) else {
                return Ok(has_waited);
            };
            tokio::time::sleep(left).await;
            self.await_drawing(deadline).await?;
            self.await_answers(since, deadline).await?;
            has_waited = true;
        }
    }

    /// How long it is until the last timer fires that the page has set within `since`, of those due within `most`.
    pub async fn timers_left(&self, since: Duration, most: Duration, deadline: &Deadline) -> Result<Duration> {
        self.ask_timers("timersLeft", since, most, deadline).await
    }

    async fn ask_timers(&self, method: &str, since: Duration, most: Duration, deadline: &Deadline) -> Result<Duration> {
        let (since, most) = (since.as_millis(), most.as_millis());
        let expression = format!("globalThis[Symbol.for('trodden timers')]?.{method}({since}, {most})");
        let answer = self.run(&self.id, World::App, Code::Expression(expression), deadline).await?;
        Ok(Duration::from_millis(answer.value.and_then(|it| it.as_u64()).unwrap_or_default()))
    }

    /// Waits until each socket that has sent since then has its answer, and has been silent for `silence`.
    async fn await_frames(&self, since: Instant, silence: Duration) -> Result<bool> {
        let is_busy = |page: &mut PageState| {
            let mut asking = page.sockets.values().filter(|socket| socket.sent >= Some(since));
            asking.any(|socket| socket.awaits_answer() || socket.received.is_some_and(|at| at.elapsed() < silence))
        };
        let was_busy = self.with_state(is_busy)?;
        self.until(Instant::now() + LONGEST_CHAIN, |page| (!is_busy(page)).then_some(())).await?;
        Ok(was_busy)
    }

    pub(super) async fn await_drawing(&self, deadline: &Deadline) -> Result<()> {
        unless_closed(self.call::<()>(&self.id, ScriptCall::once("drawn", json!([])), deadline).await)
    }
}
