//! Asking a page about the records that it shows, with a script that is loaded only for that.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_flow::Target;
use trodden_page_model::{MarkerMatch, PageSnapshot, RemovalControl, TargetContext};
use trodden_traffic::words;

use super::loading::calm_arguments;
use super::{CallPurpose, Page, ScriptCall, unless_closed};
use crate::backend::inspection::CONTROLS;
use crate::deadline::Deadline;
use crate::driver::{ScriptScope, StartScript, World};
use crate::page::lazy_script::LazyScript;
use crate::{Error, Result};

const RECORDS: LazyScript =
    LazyScript { name: "troddenRecords", source: include_str!(concat!(env!("OUT_DIR"), "/records.js")) };

impl Page {
    pub async fn read_snapshot(&self, deadline: &Deadline) -> Result<PageSnapshot> {
        self.ask_records("pageSnapshot", json!([words::SEARCH.list()]), deadline).await
    }

    pub async fn locate(&self, markers: &[String], deadline: &Deadline) -> Result<MarkerMatch> {
        self.ask_records("locate", json!([markers]), deadline).await
    }

    /// Waits for the target as an action would.
    pub async fn around(&self, target: &Target, markers: &[String], deadline: &Deadline) -> Result<TargetContext> {
        let attempt = |_| async {
            let frame = self.enter(target, CallPurpose::Act, deadline).await?.frame;
            if !target.is_empty() {
                self.call::<()>(&frame, ScriptCall::on(target, "hold", json!([target])), deadline).await?;
            }
            let args = json!([markers, target.is_empty()]);
            read(self.ask_lazy_script(&RECORDS, &frame, "around", args, deadline).await?)
        };
        self.retry(deadline, attempt).await
    }

    /// Waits until the page has its answers, shows something and has stopped changing. True if it had to ask for data.
    pub async fn come_to_stop(&self, deadline: &Deadline) -> Result<bool> {
        let mut has_asked = false;
        for _ in 0..10 {
            self.await_ready(&self.id, true, deadline).await?;
            has_asked |= self.settle(deadline).await?;
            // A page that is between two requests looks as still as one that is done.
            let quiet = if has_asked { 250 } else { 60 };
            let asked = self.ask_records::<u32>("countRequests", json!([]), deadline).await?;
            self.ask_records::<Value>("calm", calm_arguments(quiet, 2500), deadline).await?;
            let is_asking = self.settle(deadline).await?;
            let has_gone_on =
                is_asking || self.ask_records::<u32>("countRequests", json!([]), deadline).await? != asked;
            has_asked |= has_gone_on || asked > 0;
            if !has_gone_on || deadline.is_over() {
                break;
            }
        }
        Ok(has_asked)
    }

    /// The page's controls, but for those in other rows than the one at `row` among what [`Self::locate`] last gave.
    pub async fn offers(&self, row: Option<usize>, deadline: &Deadline) -> Result<Vec<RemovalControl>> {
        self.ask_records("offers", json!([row]), deadline).await
    }

    /// Operates one of the last offers, hidden or not. An empty field beside it, which asks for a name, gets `answer`.
    pub async fn take_offer(&self, offer: &RemovalControl, answer: Option<&str>, deadline: &Deadline) -> Result<()> {
        unless_closed(self.ask_lazy_script(&RECORDS, &self.id, "take", json!([offer.number, answer]), deadline).await)?;
        self.after_input(&self.id, deadline).await.map(drop)
    }

    /// A click on nothing. Whatever the page sends for that, it sends for any.
    pub async fn click_nothing(&self, deadline: &Deadline) -> Result<()> {
        self.ask_records::<Value>("clickNothing", json!([]), deadline).await.map(drop)
    }

    /// The first headings and the first lines of what is no part of the page's frame.
    pub async fn content_texts(&self, deadline: &Deadline) -> Result<(Vec<String>, Vec<String>)> {
        self.ask_records("contentTexts", json!([]), deadline).await
    }

    /// Takes the page's content away and leaves its frame, which is its landmarks and whatever shows one of `shared`.
    pub async fn remove_content(&self, shared: &[String], deadline: &Deadline) -> Result<()> {
        self.ask_records::<Value>("removeContent", json!([shared]), deadline).await.map(drop)
    }

    pub async fn restore_content(&self, deadline: &Deadline) -> Result<()> {
        self.ask_records::<Value>("restoreContent", json!([]), deadline).await.map(drop)
    }

    /// From now on the tab's changes to storage under keys like `key` come to nothing; `*` stands for any text. Only for
    /// a context of which everything is inspected.
    pub async fn lose_storage(&self, key: Option<&str>, deadline: &Deadline) -> Result<()> {
        let source = format!("{CONTROLS}?.loseStorage({})", json!(key));
        self.add_script(source, deadline).await
    }

    /// Gives `other`, a new tab of an inspected context, this one's session storage, as a reload would keep it.
    pub async fn share_session_storage(&self, other: &Page, deadline: &Deadline) -> Result<()> {
        let saved: Value = self.ask_records("sessionItems", json!([]), deadline).await?;
        other.add_script(format!("{CONTROLS}?.fillSession({saved})"), deadline).await
    }

    async fn add_script(&self, source: String, deadline: &Deadline) -> Result<()> {
        let script = StartScript::new(World::App, source);
        self.ask_driver(|driver| driver.add_script(ScriptScope::Tab(&self.id), script), deadline).await.map(drop)
    }

    async fn ask_records<T: DeserializeOwned>(
        &self,
        method: &'static str,
        args: Value,
        deadline: &Deadline,
    ) -> Result<T> {
        let attempt = |_| async {
            self.await_ready(&self.id, false, deadline).await?;
            read(self.ask_lazy_script(&RECORDS, &self.id, method, args.clone(), deadline).await?)
        };
        self.retry(deadline, attempt).await
    }
}

fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer).map_err(|error| Error::Refused(format!("the page cannot be read: {error}")))
}
