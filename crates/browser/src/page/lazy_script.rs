//! Scripts that a run has no use for, and that are loaded into a document only when they are first asked something.

use serde_json::{Value, json};

use crate::cdp::text;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::page::Page;

pub(crate) struct LazyScript {
    /// The global that holds its methods.
    pub name: &'static str,
    pub source: &'static str,
}

impl Page {
    pub(crate) async fn ask_lazy_script(
        &self,
        script: &LazyScript,
        frame: &str,
        method: &'static str,
        args: Value,
        deadline: &Deadline,
    ) -> Result<Value> {
        let (session, world) = self.world(frame, deadline).await?;
        let call = json!({
            "functionDeclaration": "async (name, method, args) => Object.hasOwn(globalThis, name) ? [await globalThis[name][method](...args)] : undefined",
            "arguments": [{ "value": script.name }, { "value": method }, { "value": args }],
            "uniqueContextId": world,
            "awaitPromise": true,
            "returnByValue": true,
        });
        let mut answer = self.send_to(&session, "Runtime.callFunctionOn", call.clone(), deadline).await?;
        if answer["result"]["type"] == "undefined" {
            let load = json!({ "expression": script.source, "uniqueContextId": world });
            self.send_to(&session, "Runtime.evaluate", load, deadline).await?;
            answer = self.send_to(&session, "Runtime.callFunctionOn", call, deadline).await?;
        }
        match answer.get("exceptionDetails") {
            Some(thrown) => {
                Err(Error::Refused(format!("the page cannot be read: {}", text(&thrown["exception"]["description"]))))
            }
            None => Ok(answer["result"]["value"][0].take()),
        }
    }
}
