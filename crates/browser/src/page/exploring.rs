//! Asking a page what it offers, with a script that is loaded only for that.

use serde_json::{Value, json};
use trodden_traffic::words;

use super::Page;
use super::loading::calm_arguments;
use crate::Result;
use crate::deadline::Deadline;
use crate::page::lazy_script::LazyScript;

const EXPLORER: LazyScript =
    LazyScript { name: "troddenExplorer", source: include_str!(concat!(env!("OUT_DIR"), "/explorer.js")) };

impl Page {
    /// Waits until the page has its answers and has stopped changing, and gives what `page/explore` finds in it.
    /// Finding the controls' targets is the slowest part of that.
    pub async fn inventory(&self, marker: &str, with_targets: bool, deadline: &Deadline) -> Result<Value> {
        let attempt = |_| async {
            self.await_ready(&self.id, true, deadline).await?;
            for _ in 0..4 {
                self.settle(deadline).await?;
                self.ask_lazy_script(&EXPLORER, &self.id, "calm", calm_arguments(120, 2500), deadline).await?;
                if !self.settle(deadline).await? {
                    break;
                }
            }
            self.ask_lazy_script(
                &EXPLORER,
                &self.id,
                "inventory",
                json!([{ "marker": marker, "with_targets": with_targets, "search_words": words::SEARCH.list() }, self.setup.options.test_id_attribute]),
                deadline,
            )
            .await
        };
        self.retry(deadline, attempt).await
    }

    pub async fn note_storage(&self, deadline: &Deadline) -> Result<()> {
        self.ask_lazy_script(&EXPLORER, &self.id, "noteStorage", json!([]), deadline).await.map(drop)
    }

    /// Puts local storage back as it was noted in this document.
    pub async fn revert_storage(&self, deadline: &Deadline) -> Result<()> {
        self.ask_lazy_script(&EXPLORER, &self.id, "revertStorage", json!([]), deadline).await.map(drop)
    }

    /// A target for the control that has this number in the last inventory. Null if that has gone.
    pub async fn target_of_control(&self, number: usize, by_row: bool, deadline: &Deadline) -> Result<Value> {
        self.ask_lazy_script(&EXPLORER, &self.id, "targetOf", json!([number, by_row]), deadline).await
    }
}
