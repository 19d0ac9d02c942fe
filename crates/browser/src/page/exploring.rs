//! Asking a page what it offers, with a script that is loaded only for that.

use serde_json::{Value, json};

use super::Page;
use super::loading::calm_arguments;
use crate::Result;
use crate::deadline::Deadline;
use crate::page::lazy_script::LazyScript;

const EXPLORER: LazyScript =
    LazyScript { name: "troddenExplorer", source: include_str!(concat!(env!("OUT_DIR"), "/explorer.js")) };

impl Page {
    /// Waits until the page has its answers and has stopped changing, and gives what `page/explore` finds in it.
    pub async fn inventory(&self, marker: &str, deadline: &Deadline) -> Result<Value> {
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
                json!([marker, self.setup.options.test_id_attribute]),
                deadline,
            )
            .await
        };
        self.retry(deadline, attempt).await
    }
}
