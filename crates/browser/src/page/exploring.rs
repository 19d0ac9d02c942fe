//! Asking a page what it offers, with a script that is loaded only for that.

use serde_json::{Value, json};

use super::Page;
use super::guest::Guest;
use crate::{Progress, Result};

const EXPLORER: Guest =
    Guest { name: "troddenExplorer", script: include_str!(concat!(env!("OUT_DIR"), "/explorer.js")) };

impl Page {
    /// Waits until the page has its answers and has stopped changing, and gives what `page/explore` finds in it.
    pub async fn inventory(&self, marker: &str, progress: &Progress) -> Result<Value> {
        let attempt = |_| async {
            self.await_ready(&self.id, true, progress).await?;
            for _ in 0..4 {
                self.settle(progress).await?;
                self.ask_guest(&EXPLORER, &self.id, "calm", json!([120, 2500]), progress).await?;
                if !self.settle(progress).await? {
                    break;
                }
            }
            self.ask_guest(
                &EXPLORER,
                &self.id,
                "inventory",
                json!([marker, self.setup.options.test_id_attribute]),
                progress,
            )
            .await
        };
        self.retry(progress, attempt).await
    }
}
