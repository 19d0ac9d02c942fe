//! A flow's `cleanup`, which may change only what this run made.
//!
//! Which step deletes cannot be told from reading it, so the rule is kept where requests leave the browser. Steps that
//! find something by `{{unique}}` or a stored value add to a [`Permit`], and each write is held against that.

mod permit;

use std::sync::Arc;

use parking_lot::Mutex;
use trodden_browser::{Decision, Error, Interceptor, Outgoing, Progress, Result};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, Method, Target, yaml};

use self::permit::{Permit, is_deliberate};
use super::execution::Execution;
use super::proof::{Role, is_id_field, role_of, sounds_like_a_read};

const NOT_ITS_OWN: &str = "cleanup would have changed data without having found anything of this run's; \
                           first go to it or click it by `{{unique}}` or a stored value";

#[derive(Debug, Default)]
pub(super) struct CleanupGuard(Mutex<Guarded>);

#[derive(Debug, Default)]
struct Guarded {
    permit: Permit,
    /// The last step that acted opened a page.
    is_opening: bool,
    /// Why the cleanup fails.
    refusal: Option<String>,
}

impl Interceptor for CleanupGuard {
    fn decide(&self, request: &Outgoing) -> Decision {
        let mut guarded = self.0.lock();
        if role_of(request) != Role::Effect
            || (guarded.is_opening && sounds_like_a_read(request))
            || guarded.permit.admit(request)
        {
            return Decision::Send;
        }
        // Any other may be one that the page sends by itself, such as a count of visits, and is no reason to fail.
        if is_deliberate(request) {
            let address = request.url.split('?').next().unwrap_or_default();
            let refusal = match guarded.permit.is_empty() {
                true => NOT_ITS_OWN.to_owned(),
                false => format!(
                    "cleanup would have sent {} {address}, which is not for the record of this run's that it found",
                    request.method
                ),
            };
            guarded.refusal.get_or_insert(refusal);
        }
        Decision::Block
    }
}

/// "The first row" is whichever record happens to be there.
fn is_by_position(target: &Target) -> bool {
    target.nth.is_some() || target.within.as_deref().is_some_and(is_by_position)
}

/// What each match of the target must be like. "Any row but this run's" names the run's value too.
fn required_of(target: &Target) -> Target {
    let part = |part: &Option<Box<Target>>| part.as_deref().map(required_of).map(Box::new);
    match target.or {
        Some(_) => Target::default(),
        None => Target {
            has_not: None,
            has_not_text: None,
            has: part(&target.has),
            within: part(&target.within),
            and: part(&target.and),
            ..target.clone()
        },
    }
}

/// The parts of an address that pick a record. A search for the run's own is no proof that the app shows nothing else.
fn picking_parts(address: &str) -> String {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let ids = query.split('&').filter(|pair| pair.split_once('=').is_some_and(|(name, _)| is_id_field(name)));
    ids.fold(path.to_owned(), |all, pair| all + pair)
}

impl Execution<'_> {
    /// Does a step of the cleanup, under the guard.
    pub async fn perform_cleanup(&mut self, index: usize, action: &Action, progress: &Progress) -> Result<()> {
        self.guard_cleanup(index, action, progress).await?;
        let mut outcome = self.perform(index, action, progress).await;
        let next = self.plan.steps.get(index + 1).map(|planned| &planned.step.action);
        if outcome.is_ok() && matches!(next, None | Some(Action::Goto(_) | Action::Reload {} | Action::CloseTab {})) {
            let guard = &self.cleanup_guard.0;
            self.await_put_off_write(|| !guard.lock().permit.is_unused() || guard.lock().refusal.is_some()).await;
            outcome = self.settle_after(index).await.and(outcome);
        }
        match self.cleanup_guard.0.lock().refusal.clone() {
            Some(refusal) => Err(Error::Refused(refusal)),
            None => outcome,
        }
    }

    async fn guard_cleanup(&mut self, index: usize, filled: &Action, progress: &Progress) -> Result<()> {
        if index == self.plan.cleanup_from {
            for seat in self.seats.values() {
                seat.context.inspect(Arc::clone(&self.cleanup_guard) as _).await?;
            }
        }
        let written = &self.plan.steps[index].step.action;
        if template::variables(written).iter().any(|name| self.distrusted.contains(name)) {
            return Err(Error::Refused("a value that cleanup needs was stored after the sabotage".into()));
        }
        match (written, filled) {
            (Action::Goto(written), Action::Goto(goto)) => {
                let values = self.own_values(&picking_parts(&written.url));
                let address = self.job.environment.resolve(&goto.url).map_err(Error::Refused)?;
                self.cleanup_guard.0.lock().permit.go_to(address.as_str(), values);
            }
            (Action::Request(request), _)
                if !matches!(request.method, Method::Get | Method::Head | Method::Options) =>
            {
                // A stored token in a header says who asks, and not what for.
                let mut aim = request.clone();
                aim.message.headers.clear();
                if self.own_values(&yaml::inline(&aim)).is_empty() {
                    return Err(Error::Refused(NOT_ITS_OWN.into()));
                }
            }
            _ if written.acts() => self.guard_action(written.target().zip(filled.target()), progress).await?,
            // That a page shows the run's value, if only as the echo of a search, does not say what a click will hit.
            _ => {}
        }
        if written.acts() {
            self.cleanup_guard.0.lock().is_opening = matches!(written, Action::Goto(_) | Action::Reload {});
        }
        Ok(())
    }

    /// `targets` is the action's, as written and as filled in.
    async fn guard_action(&self, targets: Option<(&Target, &Target)>, progress: &Progress) -> Result<()> {
        let (page, guard) = (&self.seat().page, &self.cleanup_guard.0);
        let Some((written, target)) = targets else {
            guard.lock().permit.begin_step(&page.url().unwrap_or_default());
            return Ok(());
        };
        let values = self.own_values(&yaml::inline(&required_of(written)));
        let known_by = if values.is_empty() { guard.lock().permit.values() } else { values.clone() };
        let record = page.record_around(target, &known_by, progress).await?;
        let permit = &mut guard.lock().permit;
        permit.begin_step(&page.url().unwrap_or_default());
        if !values.is_empty() && !record.is_beside {
            permit.find(values, &record);
        } else if is_by_position(written) {
            *permit = Permit::default();
        } else if record.is_beside
            || (record.text.is_none() && !record.is_in_dialog && (record.is_one_of_many || written.within.is_some()))
        {
            permit.turn_to_another();
        }
        Ok(())
    }

    /// The values of this run's that `text` has placeholders for, in lower case.
    fn own_values(&self, text: &str) -> Vec<String> {
        let names = template::names(text).filter(|name| *name == UNIQUE || self.scope.is_stored(name));
        let values = names.filter_map(|name| self.scope.value(name, None)).filter(|value| !value.is_empty());
        values.map(|value| value.to_lowercase()).collect()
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
