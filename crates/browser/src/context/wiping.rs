//! Making a tab and its context as good as new. That keeps its process and the app's compiled code, which a new one pays for.

use futures_util::future::try_join_all;
use serde_json::json;
use trodden_flow::Point;

use crate::backend::changes::ContextChanges;
use crate::backend::state::ContextState;
use crate::context::Context;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::page::{Page, ScriptCall, mouse};

/// A process that lives long grows.
const MOST_USES: u32 = 50;

impl Page {
    /// No other flow will get its context.
    pub(crate) fn spoil(&self) {
        self.with_context(|context| context.residue.is_spoilt = true);
    }

    /// False if `context`, whose only tab this is, has to be thrown away instead.
    pub(crate) async fn wipe(&self, context: &Context, deadline: &Deadline) -> Result<bool> {
        let residue = || context.own(&mut self.link.state.lock()).residue.clone();
        // With two origins, some storage is kept for the pair, and some is out of this page's reach.
        let can_be_wiped = |it: &ContextChanges| !it.is_spoilt && it.origins.len() <= 1 && it.uses < MOST_USES;
        let has_origin = !residue().origins.is_empty();
        let (session, is_settled) = self.with_state(|page| {
            let frame = page.frame(&self.id);
            let is_settled = frame.url.starts_with("http") == has_origin && !frame.is_navigating();
            (page.session.clone(), is_settled)
        })?;
        if !is_settled || !can_be_wiped(&residue()) {
            return Ok(false);
        }
        // From here on the app runs no more, not even as it is left.
        let allow_scripts = |are_allowed: bool| {
            self.send_to(&session, "Emulation.setScriptExecutionDisabled", json!({ "value": !are_allowed }), deadline)
        };
        allow_scripts(false).await?;
        self.call::<()>(&self.id, ScriptCall::once("forgetTab", json!([])), deadline).await?;
        self.start_afresh(deadline).await?;
        context.end_inspection();

        let (left, of_context) = (residue(), json!({ "browserContextId": context.id }));
        let mut orders = vec![mouse("mouseMoved", Point { x: -1.0, y: -1.0 }, None)];
        orders.extend(
            left.origins
                .iter()
                .map(|it| ("Storage.clearDataForOrigin", json!({ "origin": it, "storageTypes": "all" }))),
        );
        orders.extend(left.has_cached_data.then(|| ("Network.clearBrowserCache", json!({}))));
        tokio::try_join!(
            try_join_all(orders.into_iter().map(|(method, params)| self.send(method, params, deadline))),
            self.link.ask_browser("Storage.clearCookies", of_context.clone()),
            self.link.ask_browser("Browser.resetPermissions", of_context),
            allow_scripts(true),
        )?;
        context.grant_permissions().await?;
        self.with_state(|page| (page.file_chooser, page.drag_data, page.last_network_activity) = (None, None, None))?;
        let is_clean = can_be_wiped(&residue());
        let residue = ContextChanges { uses: left.uses + 1, ..ContextChanges::default() };
        *context.own(&mut self.link.state.lock()) = ContextState { residue, ..ContextState::new(self.setup.clone()) };
        Ok(is_clean)
    }
}
