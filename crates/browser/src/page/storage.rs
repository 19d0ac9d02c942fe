//! What a page can reach beyond its document: storage, cookies and the clipboard.

use serde_json::json;

use super::{Call, Page};
use crate::cdp::text;
use crate::{Glance, Progress, Result};

impl Page {
    /// Opens an empty document of `origin` without asking its server, so that none of the app's code runs.
    pub(crate) async fn open_empty(&self, origin: &str, progress: &Progress) -> Result<()> {
        let is_intercepting = self.setup.options.interceptor.is_some();
        self.with_state(|page| page.serves_empty_documents = true)?;
        if !is_intercepting {
            self.send("Fetch.enable", json!({}), progress).await?;
            self.send("Network.setBypassServiceWorker", json!({ "bypass": true }), progress).await?;
        }
        self.goto(&format!("{origin}/.trodden-storage"), progress).await?;
        if !is_intercepting {
            self.send("Fetch.disable", json!({}), progress).await?;
            self.send("Network.setBypassServiceWorker", json!({ "bypass": false }), progress).await?;
        }
        self.with_state(|page| page.serves_empty_documents = false)
    }

    /// Leaves the tab blank and without history, as a new one is, but for its session storage.
    pub async fn start_afresh(&self, progress: &Progress) -> Result<()> {
        self.goto("about:blank", progress).await?;
        self.retry(progress, |_| self.send("Page.resetNavigationHistory", json!({}), progress)).await.map(drop)
    }

    pub(crate) async fn save_storage(&self, progress: &Progress) -> Result<Option<String>> {
        self.ask("saveStorage", json!([]), progress).await
    }

    pub(crate) async fn restore_storage(&self, saved: &str, progress: &Progress) -> Result<()> {
        self.ask("restoreStorage", json!([saved]), progress).await
    }

    /// What looks like a token in local and session storage.
    pub async fn stored_tokens(&self, progress: &Progress) -> Result<Vec<String>> {
        self.ask("storedTokens", json!([]), progress).await
    }

    /// What the browser would send to `url`.
    pub async fn cookie_header(&self, url: &str, progress: &Progress) -> Result<String> {
        let reply = self.send("Network.getCookies", json!({ "urls": [url] }), progress).await?;
        let pairs = reply["cookies"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| format!("{}={}", text(&it["name"]), text(&it["value"])));
        Ok(pairs.collect::<Vec<_>>().join("; "))
    }

    pub async fn clipboard(&self, progress: &Progress) -> Result<String> {
        self.ask("readClipboard", json!([]), progress).await
    }

    pub async fn set_clipboard(&self, content: &str, progress: &Progress) -> Result<()> {
        self.ask("writeClipboard", json!([content]), progress).await
    }

    pub async fn glance(&self, progress: &Progress) -> Result<Glance> {
        self.ask("glance", json!([]), progress).await
    }

    /// Calls a method of the main frame's script, on whichever document is there once it is ready.
    async fn ask<T: serde::de::DeserializeOwned>(
        &self,
        method: &'static str,
        args: serde_json::Value,
        progress: &Progress,
    ) -> Result<T> {
        let attempt = |_| async {
            self.await_ready(&self.id, false, progress).await?;
            self.call(&self.id, Call::once(method, args.clone()), progress).await
        };
        self.retry(progress, attempt).await
    }
}
