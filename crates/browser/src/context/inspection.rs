//! Putting an interceptor between a context and the network.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::json;
use tokio::sync::mpsc::unbounded_channel;

use crate::backend::BROWSER_PATIENCE;
use crate::backend::inspection::{Inspection, Inspector, read_reply};
use crate::backend::traffic::Interceptor;
use crate::cdp::text;
use crate::context::Context;
use crate::error::Result;

impl Context {
    /// Puts `interceptor` between the context's pages and the network from now on. A context has one at most.
    pub async fn inspect(&self, interceptor: Arc<dyn Interceptor>, inspection: Inspection) -> Result<()> {
        let (replies, mut paused) = unbounded_channel();
        let inspector = Inspector { interceptor: Arc::clone(&interceptor), inspection, replies, scripts: Vec::new() };
        let (sessions, setting_up): (Vec<_>, Vec<_>) = {
            let mut state = self.link.state.lock();
            let is_own = |page: &String| state.pages.get(page).is_some_and(|page| page.context == self.id);
            let sessions = state.page_of_session.iter().filter(|(_, page)| is_own(page)).map(|(session, _)| session);
            let sees_files = self.setup.options.interceptor.is_some();
            let set_up =
                sessions.map(|it| (it.clone(), inspector.set_up(&self.link.connection, it, sees_files))).unzip();
            self.own(&mut state).residue.is_spoilt |= inspection == Inspection::Everything;
            self.own(&mut state).inspector = Some(inspector);
            set_up
        };
        let link = Arc::clone(&self.link);
        tokio::spawn(async move {
            while let Some((session, event)) = paused.recv().await {
                let (link, interceptor) = (Arc::clone(&link), Arc::clone(&interceptor));
                tokio::spawn(async move {
                    if let Some(reply) = read_reply(&event, |method, params| {
                        link.connection.send(&session, method, params).map(Result::ok)
                    })
                    .await
                    {
                        interceptor.answered(text(&event["requestId"]), reply);
                    }
                    link.connection.post(&session, "Fetch.continueRequest", json!({ "requestId": event["requestId"] }));
                });
            }
        });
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
            self.link.connection.post(&session, "Fetch.disable", json!({}));
        }
    }
}
