//! What a page can reach beyond its document: storage, cookies and the clipboard.

use serde_json::json;
use trodden_page_model::LoginState;

use super::{Page, ScriptCall};
use crate::Result;
use crate::deadline::Deadline;

impl Page {
    /// Opens an empty document of `origin` without asking its server, so that none of the app's code runs.
    pub(crate) async fn open_empty(&self, origin: &str, deadline: &Deadline) -> Result<()> {
        let switch = async |is_on: bool| {
            let context = self.with_state(|page| {
                page.serves_empty_documents = is_on;
                page.context.clone()
            })?;
            self.ask_driver(|_| self.link.update_interceptions(&context), deadline).await
        };
        switch(true).await?;
        self.goto(&format!("{origin}/.trodden-storage"), deadline).await?;
        switch(false).await
    }

    /// Leaves the tab blank and without history, as a new one is, but for its session storage.
    pub async fn start_afresh(&self, deadline: &Deadline) -> Result<()> {
        self.goto("about:blank", deadline).await?;
        self.retry(deadline, |_| self.ask_driver(|driver| driver.forget_history(&self.id), deadline)).await
    }

    pub(crate) async fn save_storage(&self, deadline: &Deadline) -> Result<Option<String>> {
        self.ask("saveStorage", json!([]), deadline).await
    }

    pub(crate) async fn restore_storage(&self, saved: &str, deadline: &Deadline) -> Result<()> {
        self.ask("restoreStorage", json!([saved]), deadline).await
    }

    /// What looks like a token in local and session storage.
    pub async fn stored_tokens(&self, deadline: &Deadline) -> Result<Vec<String>> {
        self.ask("storedTokens", json!([]), deadline).await
    }

    /// What the browser would send to `url`.
    pub async fn cookie_header(&self, url: &str, deadline: &Deadline) -> Result<String> {
        let cookies = self.ask_driver(|driver| driver.cookies_for(&self.id, url), deadline).await?;
        Ok(Vec::from_iter(cookies.iter().map(|it| format!("{}={}", it.name, it.value))).join("; "))
    }

    pub async fn clipboard(&self, deadline: &Deadline) -> Result<String> {
        self.ask("readClipboard", json!([]), deadline).await
    }

    pub async fn set_clipboard(&self, content: &str, deadline: &Deadline) -> Result<()> {
        self.ask("writeClipboard", json!([content]), deadline).await
    }

    pub async fn login_state(&self, deadline: &Deadline) -> Result<LoginState> {
        self.ask("loginState", json!([]), deadline).await
    }

    /// The errors that the page shows of its own accord, such as a refused form's.
    pub async fn complaints(&self, deadline: &Deadline) -> Result<Vec<String>> {
        self.ask("complaints", json!([]), deadline).await
    }

    /// Calls a method of the main frame's script, on whichever document is there once it is ready.
    async fn ask<T: serde::de::DeserializeOwned>(
        &self,
        method: &'static str,
        args: serde_json::Value,
        deadline: &Deadline,
    ) -> Result<T> {
        let attempt = |_| async {
            self.await_ready(&self.id, false, deadline).await?;
            self.call(&self.id, ScriptCall::once(method, args.clone()), deadline).await
        };
        self.retry(deadline, attempt).await
    }
}
