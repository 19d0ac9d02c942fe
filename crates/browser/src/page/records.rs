//! Asking a page about the records that it shows, with a script that is loaded only for that.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_flow::Target;
use trodden_traffic::words;

use super::guest::Guest;
use super::{Call, Page, Purpose, unless_closed};
use crate::inspection::CONTROLS;
use crate::{Around, Error, Offer, Progress, Result, Sight, Sighting};

const RECORDS: Guest = Guest { name: "troddenRecords", script: include_str!(concat!(env!("OUT_DIR"), "/records.js")) };

impl Page {
    pub async fn sight(&self, progress: &Progress) -> Result<Sight> {
        self.ask_records("sight", json!([words::SEARCH.list()]), progress).await
    }

    pub async fn locate(&self, markers: &[String], progress: &Progress) -> Result<Sighting> {
        self.ask_records("locate", json!([markers]), progress).await
    }

    /// Waits for the target as an action would.
    pub async fn around(&self, target: &Target, markers: &[String], progress: &Progress) -> Result<Around> {
        let attempt = |_| async {
            let frame = self.enter(target, Purpose::Act, progress).await?.frame;
            if !target.is_empty() {
                self.call::<()>(&frame, Call::on(target, "hold", json!([target])), progress).await?;
            }
            let args = json!([markers, target.is_empty()]);
            read(self.ask_guest(&RECORDS, &frame, "around", args, progress).await?)
        };
        self.retry(progress, attempt).await
    }

    /// Waits until the page has its answers, shows something and has stopped changing. True if it had to ask for data.
    pub async fn come_to_stop(&self, progress: &Progress) -> Result<bool> {
        let mut has_asked = false;
        for _ in 0..10 {
            self.await_ready(&self.id, true, progress).await?;
            has_asked |= self.settle(progress).await?;
            // A page that is between two requests looks as still as one that is done.
            let quiet = if has_asked { 250 } else { 60 };
            let asked = self.ask_records::<u32>("countRequests", json!([]), progress).await?;
            self.ask_records::<Value>("calm", json!([quiet, 2500]), progress).await?;
            let is_asking = self.settle(progress).await?;
            let has_gone_on =
                is_asking || self.ask_records::<u32>("countRequests", json!([]), progress).await? != asked;
            has_asked |= has_gone_on || asked > 0;
            if !has_gone_on || progress.is_over() {
                break;
            }
        }
        Ok(has_asked)
    }

    /// The page's controls, but for those in other rows than the one at `row` among what [`Self::locate`] last gave.
    pub async fn offers(&self, row: Option<usize>, progress: &Progress) -> Result<Vec<Offer>> {
        self.ask_records("offers", json!([row]), progress).await
    }

    /// Operates one of the last offers, hidden or not. An empty field beside it, which asks for a name, gets `answer`.
    pub async fn take_offer(&self, offer: &Offer, answer: Option<&str>, progress: &Progress) -> Result<()> {
        unless_closed(self.ask_guest(&RECORDS, &self.id, "take", json!([offer.number, answer]), progress).await)?;
        self.after_input(&self.id, progress).await.map(drop)
    }

    /// A click on nothing. Whatever the page sends for that, it sends for any.
    pub async fn click_nothing(&self, progress: &Progress) -> Result<()> {
        self.ask_records::<Value>("clickNothing", json!([]), progress).await.map(drop)
    }

    /// The first headings and the first lines of what is no part of the page's frame.
    pub async fn content_texts(&self, progress: &Progress) -> Result<(Vec<String>, Vec<String>)> {
        self.ask_records("contentTexts", json!([]), progress).await
    }

    /// Takes the page's content away and leaves its frame, which is its landmarks and whatever shows one of `shared`.
    pub async fn remove_content(&self, shared: &[String], progress: &Progress) -> Result<()> {
        self.ask_records::<Value>("removeContent", json!([shared]), progress).await.map(drop)
    }

    pub async fn restore_content(&self, progress: &Progress) -> Result<()> {
        self.ask_records::<Value>("restoreContent", json!([]), progress).await.map(drop)
    }

    /// How long it is until the last timer fires that the page has set within `since`, of those due within `most`.
    /// Only for a context that is inspected.
    pub async fn timers_left(&self, since: Duration, most: Duration, progress: &Progress) -> Result<Duration> {
        let expression = format!("{CONTROLS}?.timersLeft({}, {})", since.as_millis(), most.as_millis());
        let answer = self.send("Runtime.evaluate", json!({ "expression": expression }), progress).await?;
        Ok(Duration::from_millis(answer["result"]["value"].as_u64().unwrap_or_default()))
    }

    /// From now on the tab's changes to storage under keys like `key` come to nothing; `*` stands for any text. Only for
    /// a context of which everything is inspected.
    pub async fn lose_storage(&self, key: Option<&str>, progress: &Progress) -> Result<()> {
        let source = format!("{CONTROLS}?.loseStorage({})", json!(key));
        let script = json!({ "source": source, "runImmediately": true });
        self.send("Page.addScriptToEvaluateOnNewDocument", script, progress).await.map(drop)
    }

    /// Gives `other`, a new tab of an inspected context, this one's session storage, as a reload would keep it.
    pub async fn share_session_storage(&self, other: &Page, progress: &Progress) -> Result<()> {
        let saved: Value = self.ask_records("sessionItems", json!([]), progress).await?;
        let script = json!({ "source": format!("{CONTROLS}?.fillSession({saved})") });
        other.send("Page.addScriptToEvaluateOnNewDocument", script, progress).await.map(drop)
    }

    async fn ask_records<T: DeserializeOwned>(
        &self,
        method: &'static str,
        args: Value,
        progress: &Progress,
    ) -> Result<T> {
        let attempt = |_| async {
            self.await_ready(&self.id, false, progress).await?;
            read(self.ask_guest(&RECORDS, &self.id, method, args.clone(), progress).await?)
        };
        self.retry(progress, attempt).await
    }
}

fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer).map_err(|error| Error::Refused(format!("the page cannot be read: {error}")))
}
