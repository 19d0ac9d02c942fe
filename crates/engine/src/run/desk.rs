//! Taking steps one at a time, as they are thought of, just as a run would take them.

use std::sync::Arc;
use std::time::Duration;

use trodden_browser::{Context, ContextOptions, Outgoing, Page, Progress, SavedSession};
use trodden_flow::{Action, FlowFile, Plan, Planner, Source};

use super::Bench;
use super::execution::{Execution, Seats};
use super::proof::{Role, role_of};
use super::seat::Seat;
use crate::Result;

/// A browser context with its tabs.
pub struct Desk {
    /// Absent only while a step is being taken.
    seat: Option<Seat>,
    /// Steps are taken as if each were this plan's only one.
    plan: Arc<Plan>,
}

/// False for a read, a search, signing in or out, and analytics.
pub fn changes_data(request: &Outgoing) -> bool {
    role_of(request) == Role::Effect
}

impl Desk {
    fn seat(&self) -> &Seat {
        self.seat.as_ref().expect("a step that was cancelled ends the use of its desk")
    }

    pub fn page(&self) -> &Page {
        &self.seat().page
    }

    pub fn context(&self) -> &Context {
        &self.seat().context
    }
}

impl Bench {
    /// With a copy of `session`, or else signed out. With `sees_files`, an inspector is also asked about scripts and pictures.
    pub async fn desk(&self, session: Option<&SavedSession>, sees_files: bool) -> Result<Desk> {
        let seat =
            Seat::open(&self.browser, ContextOptions { keeps_exchanges: true, ..self.context_options() }, sees_files)
                .await?;
        if let Some(session) = session {
            seat.context.restore_session(&seat.page, session, &self.progress()).await?;
        }
        let file = FlowFile::parse(Source::new("", "name: desk\nsteps:\n  - goto: /\n"))?;
        Ok(Desk { seat: Some(seat), plan: Planner::default().plan(file.into())?.into() })
    }

    /// `action` has its values filled in. Gives what it stores, if anything.
    pub async fn perform(
        &self,
        desk: &mut Desk,
        action: &Action,
        timeout: Option<Duration>,
    ) -> trodden_browser::Result<Option<String>> {
        let seats = Seats::from_iter(desk.seat.take().map(|seat| (None, seat)));
        let mut execution = Execution::new(&self.job, &desk.plan, &self.codes, seats);
        let progress = Progress::new(timeout.unwrap_or(self.job.timeout), self.job.navigation_timeout);
        let outcome = execution.perform(0, action, &progress).await;
        let stored = action.stores().first().and_then(|name| execution.scope.value(name, None));
        desk.seat = execution.seats.pop().map(|(_, seat)| seat);
        outcome.map(|()| stored)
    }
}
