//! A flow's `cleanup`, which may change only what this run made.
//!
//! Which step deletes cannot be told from reading it, so the rule is kept where requests leave the browser: none that
//! changes data goes out until a step has found something by `{{unique}}` or by a stored value.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use trodden_browser::{Decision, Error, Interceptor, Outgoing, Progress, Result};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, Method, Target};

use super::execution::Execution;
use super::proof::{Role, is_deletion, role_of};

const NOT_ITS_OWN: &str = "cleanup would have changed data without having found anything of this run's; \
                           first go to it or click it by `{{unique}}` or a stored value";

#[derive(Debug, Default)]
pub(super) struct CleanupGuard {
    has_found_its_own: AtomicBool,
    has_blocked: AtomicBool,
}

impl Interceptor for CleanupGuard {
    fn decide(&self, request: &Outgoing) -> Decision {
        if role_of(request) != Role::Effect || self.has_found_its_own.load(Ordering::Relaxed) {
            return Decision::Send;
        }
        // Any other may be one that the page sends by itself, such as a count of visits, and is no reason to fail.
        let is_deliberate = request.method != "POST" || request.kind == "Document" || is_deletion(request);
        self.has_blocked.fetch_or(is_deliberate, Ordering::Relaxed);
        Decision::Block
    }
}

/// "The first row" is whichever record happens to be there.
fn is_by_position(target: &Target) -> bool {
    target.nth.is_some() || target.within.as_deref().is_some_and(is_by_position)
}

impl Execution<'_> {
    /// Does a step of the cleanup, under the guard.
    pub async fn perform_cleanup(&mut self, index: usize, action: &Action, progress: &Progress) -> Result<()> {
        self.guard_cleanup(index).await?;
        let mut outcome = self.perform(index, action, progress).await;
        if outcome.is_ok() && index + 1 == self.plan.steps.len() {
            outcome = self.settle_after(index).await.and(outcome);
        }
        if self.cleanup_guard.has_blocked.load(Ordering::Relaxed) {
            Err(Error::Refused(NOT_ITS_OWN.into()))
        } else {
            outcome
        }
    }

    async fn guard_cleanup(&mut self, index: usize) -> Result<()> {
        if index == self.plan.cleanup_from {
            for seat in self.seats.values() {
                seat.context.inspect(Arc::clone(&self.cleanup_guard) as _).await?;
            }
        }
        let action = &self.plan.steps[index].step.action;
        if template::variables(action).iter().any(|name| self.distrusted.contains(name)) {
            return Err(Error::Refused("a value that cleanup needs was stored after the sabotage".into()));
        }
        let is_this_runs = |text: &str| template::names(text).any(|name| name == UNIQUE || self.scope.is_stored(name));
        let found = &self.cleanup_guard.has_found_its_own;
        // A search for the run's own record is no proof that the app has shown nothing else.
        let path = |url: &'_ str| url.split('?').next().unwrap_or_default().to_owned();
        match action {
            Action::Goto(goto) => found.store(is_this_runs(&path(&goto.url)), Ordering::Relaxed),
            Action::Request(request) if !matches!(request.method, Method::Get | Method::Head | Method::Options) => {
                // A stored token in a header says who asks, and not what for.
                let mut aim = request.clone();
                aim.message.headers.clear();
                if !is_this_runs(&trodden_flow::yaml::inline(&aim)) {
                    return Err(Error::Refused(NOT_ITS_OWN.into()));
                }
            }
            // That a page shows the run's value, if only as the echo of a search, does not say what a click will hit.
            Action::Expect(_) | Action::WaitFor(_) => {}
            _ => match action.target() {
                Some(target) if is_this_runs(&target.to_string()) => found.store(true, Ordering::Relaxed),
                Some(target) if is_by_position(target) => found.store(false, Ordering::Relaxed),
                _ => {}
            },
        }
        Ok(())
    }

    /// Runs the cleanup with no record kept, as after a failure. It ends at its first step that fails.
    pub async fn clean_up(&mut self) -> Result<()> {
        for index in self.plan.cleanup_from..self.plan.steps.len() {
            let action = self.fill(index).await?;
            self.perform_cleanup(index, &action, &self.progress(index)).await?;
        }
        Ok(())
    }
}
