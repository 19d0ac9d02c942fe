//! Putting an interceptor between a context and the network.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::json;

use crate::backend::BROWSER_PATIENCE;
use crate::backend::inspection::{Inspection, Inspector};
use crate::backend::traffic::Interceptor;
use crate::context::Context;
use crate::error::Result;

impl Context {
    /// Puts `interceptor` between the context's pages and the network from now on. A context has one at most.
    pub async fn inspect(&self, interceptor: Arc<dyn Interceptor>, inspection: Inspection) -> Result<()> {
        let (inspector, sessions) = (Inspector { interceptor, inspection, scripts: Vec::new() }, self.sessions());
        let setting_up = {
            let (mut state, sees_files) = (self.link.state.lock(), self.setup.options.pauses_all());
            let set_up =
                Vec::from_iter(sessions.iter().map(|it| inspector.set_up(&self.link.connection, it, sees_files)));
            self.own(&mut state).residue.is_spoilt |= inspection == Inspection::Everything;
            self.own(&mut state).inspector = Some(inspector);
            set_up
        };
        let added = tokio::time::timeout(BROWSER_PATIENCE, join_all(setting_up)).await.unwrap_or_default();
        let scripts = sessions.into_iter().zip(added).filter_map(|(session, added)| Some((session, added.ok()?)));
        self.own(&mut self.link.state.lock()).inspector.as_mut().expect("it was just set").scripts = scripts.collect();
        Ok(())
    }

    /// For a context whose tab has left the app's last page, and is to serve another flow.
    pub(crate) fn end_inspection(&self) {
        let inspector = self.own(&mut self.link.state.lock()).inspector.take();
        for (session, script) in inspector.into_iter().flat_map(|it| it.scripts) {
            self.link.connection.post(&session, "Page.removeScriptToEvaluateOnNewDocument", script);
            if !self.setup.options.pauses_all() {
                self.link.connection.post(&session, "Fetch.disable", json!({}));
            }
        }
    }
}
