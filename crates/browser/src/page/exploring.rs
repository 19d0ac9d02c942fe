//! Asking a page what it offers, with a script that is loaded only for that.

use serde_json::{Value, json};

use super::Page;
use crate::cdp::text;
use crate::{Error, Progress, Result};

const SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/explorer.js"));

impl Page {
    /// Waits until the page has its answers and has stopped changing, and gives what `page/explore` finds in it.
    pub async fn inventory(&self, marker: &str, progress: &Progress) -> Result<Value> {
        let attempt = |_| async {
            self.await_ready(&self.id, true, progress).await?;
            for _ in 0..4 {
                self.settle(progress).await?;
                self.ask_explorer("calm", json!([120, 2500]), progress).await?;
                if !self.settle(progress).await? {
                    break;
                }
            }
            self.ask_explorer("inventory", json!([marker, self.setup.options.test_id_attribute]), progress).await
        };
        self.retry(progress, attempt).await
    }

    async fn ask_explorer(&self, method: &'static str, args: Value, progress: &Progress) -> Result<Value> {
        let (session, world) = self.world(&self.id, progress).await?;
        let call = json!({
            "functionDeclaration": "async (method, args) => globalThis.troddenExplorer && [await troddenExplorer[method](...args)]",
            "arguments": [{ "value": method }, { "value": args }],
            "uniqueContextId": world,
            "awaitPromise": true,
            "returnByValue": true,
        });
        let mut answer = self.send_to(&session, "Runtime.callFunctionOn", call.clone(), progress).await?;
        if answer["result"]["type"] == "undefined" {
            self.send_to(
                &session,
                "Runtime.evaluate",
                json!({ "expression": SCRIPT, "uniqueContextId": world }),
                progress,
            )
            .await?;
            answer = self.send_to(&session, "Runtime.callFunctionOn", call, progress).await?;
        }
        match answer.get("exceptionDetails") {
            Some(thrown) => {
                Err(Error::Refused(format!("the page cannot be read: {}", text(&thrown["exception"]["description"]))))
            }
            None => Ok(answer["result"]["value"][0].take()),
        }
    }
}
