//! Making a tab and its context as good as new. That keeps its process and the app's compiled code, which a new one pays for.

use serde_json::json;
use trodden_flow::Point;

use crate::backend::changes::ContextChanges;
use crate::backend::state::ContextState;
use crate::context::Context;
use crate::deadline::Deadline;
use crate::driver::{Input, MouseAction};
use crate::error::Result;
use crate::page::{Page, ScriptCall};

/// A process that lives long grows.
const MOST_USES: u32 = 50;

impl Page {
    /// No other flow will get its context.
    pub(crate) fn spoil(&self) {
        self.with_context(|context| context.residue.is_spoilt = true);
    }

    /// False if `context`, whose only tab this is, has to be thrown away instead.
    pub(crate) async fn wipe(&self, context: &Context, deadline: &Deadline) -> Result<bool> {
        let Some(wiping) = self.link.driver.wiping() else { return Ok(false) };
        let residue = || context.own(&mut self.link.state.lock()).residue.clone();
        // With two origins, some storage is kept for the pair, and some is out of this page's reach.
        let can_be_wiped = |it: &ContextChanges| !it.is_spoilt && it.origins.len() <= 1 && it.uses < MOST_USES;
        let has_origin = !residue().origins.is_empty();
        let is_settled = self.with_state(|page| {
            let frame = page.frame(&self.id);
            frame.url.starts_with("http") == has_origin && !frame.is_navigating()
        })?;
        if !is_settled || !can_be_wiped(&residue()) {
            return Ok(false);
        }
        // From here on the app runs no more, not even as it is left.
        let allow_scripts =
            |are_allowed| self.ask_driver(move |_| wiping.allow_scripts(&self.id, are_allowed), deadline);
        allow_scripts(false).await?;
        self.call::<()>(&self.id, ScriptCall::once("forgetTab", json!([])), deadline).await?;
        self.start_afresh(deadline).await?;
        context.end_inspection();

        let (left, away) = (residue(), Input::mouse(MouseAction::Move, Point { x: -1.0, y: -1.0 }, None));
        tokio::try_join!(
            self.ask_driver(|driver| driver.dispatch(&self.id, vec![away]), deadline),
            self.ask_driver(|_| wiping.clear(&self.id, Vec::from_iter(left.origins), left.has_cached_data), deadline),
            allow_scripts(true),
        )?;
        self.with_state(|page| (page.file_chooser, page.drag_data, page.last_network_activity) = (None, None, None))?;
        let is_clean = can_be_wiped(&residue());
        let residue = ContextChanges { uses: left.uses + 1, ..ContextChanges::default() };
        let mut state = self.link.state.lock();
        let own = context.own(&mut state);
        *own = ContextState { residue, ..own.renewed() };
        Ok(is_clean)
    }
}
