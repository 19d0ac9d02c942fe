//! Things that may be there: banners that are closed when they are in the way, and the targets of optional steps.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use trodden_flow::{Click, ElementCheck, ElementState, Target};

use super::{CallPurpose, Page, ScriptCall};
use crate::deadline::Deadline;
use crate::{Error, Obstacle, Result};

/// For a control that is on its way in or out.
const PATIENCE: Duration = Duration::from_secs(2);

impl Page {
    /// For an action that `obstacle` keeps from its target.
    #[trodden_common::boxed]
    pub(super) async fn dismiss(&self, obstacle: &Obstacle, deadline: &Deadline) -> Result<()> {
        // A modal dialog may hide the rest of the page from assistive technology, or from everybody.
        let may_be_banner = matches!(
            obstacle,
            Obstacle::NoMatch
                | Obstacle::Hidden
                | Obstacle::OffScreen
                | Obstacle::Covered { .. }
                | Obstacle::Unfocused { .. }
        );
        for written in self.setup.options.settings.dismiss.iter().filter(|_| may_be_banner && deadline.may_dismiss()) {
            let (began, own) = (Instant::now(), Deadline::new(PATIENCE, deadline.navigation_timeout()));
            let target = Target { only_visible: true, nth: written.nth.or(Some(0)), ..written.clone() };
            if !self.shows(&target, deadline).await? {
                continue;
            }
            let click = Click { target, ..Click::default() };
            self.with_state(|page| page.is_dismissing = true)?;
            // Another banner may lie on top of this one, and has its turn next.
            let outcome = self.try_click(&click, 0, &own).await;
            if outcome.is_ok() {
                _ = self.settle(&own).await;
                _ = self.expect_element(&click.target, &ElementCheck::Is(ElementState::Visible), true, &own).await;
                deadline.note_dismissal(format!("dismissed by {written}"), began.elapsed());
            }
            self.with_state(|page| page.is_dismissing = false)?;
            match outcome {
                Err(Error::Blocked(_) | Error::DocumentGone) => {}
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }

    /// True if the target is visible just now.
    async fn shows(&self, target: &Target, deadline: &Deadline) -> Result<bool> {
        let at_once = Deadline::new(Duration::ZERO, deadline.navigation_timeout());
        let looking = async {
            let frame = self.enter(target, CallPurpose::Look, &at_once).await?.frame;
            let args = json!([target, ElementCheck::Is(ElementState::Visible), false]);
            self.call::<()>(&frame, ScriptCall::once("check", args), &at_once).await
        };
        match looking.await {
            Err(Error::Blocked(_) | Error::DocumentGone) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// True if the target comes in time, or by when the page has its answers. Several matches count too.
    pub async fn comes_to_show(&self, target: &Target, state: ElementState, deadline: &Deadline) -> Result<bool> {
        let check = ElementCheck::Is(state);
        let is_there = |outcome| match outcome {
            Err(Error::Blocked(blocked)) => Ok(matches!(blocked.obstacle, Obstacle::Ambiguous { .. })),
            outcome => outcome.map(|()| true),
        };
        if is_there(self.expect_element(target, &check, false, deadline).await)? {
            return Ok(true);
        }
        let patient = Deadline::new(PATIENCE, deadline.navigation_timeout());
        Ok(self.settle(&patient).await? && is_there(self.expect_element(target, &check, false, deadline).await)?)
    }
}
