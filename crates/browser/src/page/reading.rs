//! Asking the page: expectations, values and the user's own scripts.

use serde_json::{Value, json};
use trodden_flow::{ElementCheck, ElementState, Evaluate, Target, TextRule};

use super::{Call, Page, Purpose};
use crate::cdp::text;
use crate::state::shorten;
use crate::{Error, Obstacle, Progress, Result};

impl Page {
    pub async fn expect_element(
        &self,
        target: &Target,
        check: &ElementCheck,
        negated: bool,
        progress: &Progress,
    ) -> Result<()> {
        let attempt = |_| async {
            match self.enter(target, Purpose::Look, progress).await {
                Ok(place) => {
                    // A document cannot tell that the frame around it is hidden.
                    for outer in place.outer.iter().filter(|_| *check == ElementCheck::Is(ElementState::Visible)) {
                        if !self.call(outer, Call::once("isFrameVisible", json!([])), progress).await? {
                            return if negated { Ok(()) } else { Err(Error::blocked(Some(target), Obstacle::Hidden)) };
                        }
                    }
                    self.call(&place.frame, Call::on(target, "check", json!([target, check, negated])), progress).await
                }
                // Nothing matches in a frame that is not there, which is just what some checks want.
                Err(Error::Blocked(frame)) if frame.obstacle == Obstacle::NoMatch => {
                    let empty = self.call(&self.id, Call::once("check", json!([null, check, negated])), progress).await;
                    empty.map_err(|_| Error::Blocked(frame))
                }
                Err(error) => Err(error),
            }
        };
        self.retry(progress, attempt).await
    }

    pub async fn expect_url(&self, rule: &TextRule, negated: bool, progress: &Progress) -> Result<()> {
        self.expect_of_page("address", rule, negated, progress).await
    }

    pub async fn expect_title(&self, rule: &TextRule, negated: bool, progress: &Progress) -> Result<()> {
        self.expect_of_page("title", rule, negated, progress).await
    }

    async fn expect_of_page(
        &self,
        what: &'static str,
        rule: &TextRule,
        negated: bool,
        progress: &Progress,
    ) -> Result<()> {
        let attempt = |_| async {
            let actual = self.read_page(what, progress).await?;
            if rule.matches(&actual) != negated {
                Ok(())
            } else {
                Err(Error::waiting(format!("its {what} is \"{}\"", shorten(&actual))))
            }
        };
        self.retry(progress, attempt).await
    }

    /// A script that throws is neither truthy nor falsy, and is tried again.
    pub async fn expect_truthy(&self, script: &Evaluate, negated: bool, progress: &Progress) -> Result<()> {
        let attempt = |_| async {
            self.await_ready(&self.id, false, progress).await?;
            let result = self.run_script(script, None, progress).await.map_err(|error| match error {
                Error::Refused(thrown) => Error::waiting(thrown),
                other => other,
            })?;
            if is_truthy(&result) != negated {
                Ok(())
            } else {
                Err(Error::waiting(format!("it gives {}", describe(&result))))
            }
        };
        self.retry(progress, attempt).await
    }

    pub async fn address(&self, progress: &Progress) -> Result<String> {
        self.retry(progress, |_| self.read_page("address", progress)).await
    }

    pub async fn title(&self, progress: &Progress) -> Result<String> {
        self.retry(progress, |_| self.read_page("title", progress)).await
    }

    async fn read_page(&self, what: &'static str, progress: &Progress) -> Result<String> {
        self.await_ready(&self.id, false, progress).await?;
        self.call(&self.id, Call::once(what, json!([])), progress).await
    }

    pub async fn text(&self, target: &Target, progress: &Progress) -> Result<String> {
        Ok(self.on_target(target, Purpose::Look, "text", json!([target]), progress).await?.0)
    }

    pub async fn value(&self, target: &Target, progress: &Progress) -> Result<String> {
        Ok(self.on_target(target, Purpose::Look, "value", json!([target]), progress).await?.0)
    }

    pub async fn attribute(&self, target: &Target, name: &str, progress: &Progress) -> Result<String> {
        Ok(self.on_target(target, Purpose::Look, "attribute", json!([target, name]), progress).await?.0)
    }

    /// Runs a script once, in the app's own world. Gives a string as it is, and anything else as JSON.
    pub async fn evaluate(&self, evaluate: &Evaluate, progress: &Progress) -> Result<String> {
        let target = &evaluate.target;
        let find = |_| async {
            let frame = self.enter(target, Purpose::Act, progress).await?.frame;
            if target.is_empty() {
                return Ok((frame, None));
            }
            self.call::<()>(&frame, Call::on(target, "hold", json!([target])), progress).await?;
            let element = self.held_node(&frame, "element", progress).await?;
            Ok((frame, Some(element)))
        };
        let (frame, element) = self.retry(progress, find).await?;
        let mut result = self.run_script(evaluate, element.as_ref(), progress).await?;
        if let (Some(object), Some(_)) = (result.get("objectId"), &evaluate.variable) {
            let session = self.world(&frame, progress).await?.0;
            let stringify = json!({ "objectId": object, "functionDeclaration": "function () { return this }", "returnByValue": true });
            result = self.send_to(&session, "Runtime.callFunctionOn", stringify, progress).await?["result"].take();
        }
        self.after_input(&frame, progress).await?;
        Ok(match result.get("value") {
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
            None => describe(&result),
        })
    }

    /// Gives the protocol's handle on the result. `element` is a session and a node of it.
    async fn run_script(
        &self,
        evaluate: &Evaluate,
        element: Option<&(String, Value)>,
        progress: &Progress,
    ) -> Result<Value> {
        let script = evaluate.script.trim().trim_end_matches(';');
        let call = |object: &Value, function: String| json!({ "objectId": object, "functionDeclaration": function, "arguments": [{ "value": evaluate.with }], "awaitPromise": true });
        if let Some((session, node)) = element {
            let resolved = self
                .send_to(session, "DOM.resolveNode", json!({ "backendNodeId": node["backendNodeId"] }), progress)
                .await?;
            let function = format!("function (values) {{ return (\n{script}\n)(this, values) }}");
            return outcome(
                self.send_to(
                    session,
                    "Runtime.callFunctionOn",
                    call(&resolved["object"]["objectId"], function),
                    progress,
                )
                .await?,
            );
        }
        // A block keeps the script's declarations to itself, and has the value of its last statement.
        let is_function =
            script.strip_prefix("async ").unwrap_or(script).starts_with("function") && script.ends_with('}');
        let expression = if is_function { format!("(\n{script}\n)") } else { format!("{{\n{script}\n}}") };
        let result = outcome(
            self.send("Runtime.evaluate", json!({ "expression": expression, "awaitPromise": true }), progress).await?,
        )?;
        if result["type"] != "function" {
            return Ok(result);
        }
        let function = "function (values) { return this(values) }".to_owned();
        outcome(self.send("Runtime.callFunctionOn", call(&result["objectId"], function), progress).await?)
    }
}

fn outcome(mut reply: Value) -> Result<Value> {
    match reply.get("exceptionDetails") {
        Some(thrown) => {
            let thrown = describe(&thrown["exception"]);
            Err(Error::Refused(format!("the script threw {}", thrown.lines().next().unwrap_or_default())))
        }
        None => Ok(reply["result"].take()),
    }
}

fn is_truthy(object: &Value) -> bool {
    match object.get("value") {
        Some(value) => !(value.is_null() || value == false || value == "" || value.as_f64() == Some(0.0)),
        None => object["type"] != "undefined" && !matches!(text(&object["unserializableValue"]), "NaN" | "-0" | "0n"),
    }
}

fn describe(object: &Value) -> String {
    let described =
        object["description"].as_str().map(str::to_owned).or_else(|| object.get("value").map(Value::to_string));
    shorten(&described.unwrap_or_else(|| "undefined".into()))
}
