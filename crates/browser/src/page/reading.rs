//! Asking the page: expectations, values and the user's own scripts.

use serde_json::{Value, json};
use trodden_common::shorten;
use trodden_flow::{ElementCheck, ElementState, Evaluate, Target, TextRule};

use super::{CallPurpose, Page, ScriptCall};
use crate::deadline::Deadline;
use crate::driver::{Code, Evaluated, Handle, Subject, World};
use crate::{Error, Obstacle, Result};

impl Page {
    pub async fn expect_element(
        &self,
        target: &Target,
        check: &ElementCheck,
        negated: bool,
        deadline: &Deadline,
    ) -> Result<()> {
        let attempt = |_| async {
            match self.enter(target, CallPurpose::Look, deadline).await {
                Ok(place) => {
                    // A document cannot tell that the frame around it is hidden.
                    for outer in place.outer.iter().filter(|_| *check == ElementCheck::Is(ElementState::Visible)) {
                        if !self.call(outer, ScriptCall::once("isFrameVisible", json!([])), deadline).await? {
                            return if negated { Ok(()) } else { Err(Error::blocked(Some(target), Obstacle::Hidden)) };
                        }
                    }
                    self.call(&place.frame, ScriptCall::on(target, "check", json!([target, check, negated])), deadline)
                        .await
                }
                // Nothing matches in a frame that is not there, which is just what some checks want.
                Err(Error::Blocked(frame)) if frame.obstacle == Obstacle::NoMatch => {
                    let empty =
                        self.call(&self.id, ScriptCall::once("check", json!([null, check, negated])), deadline).await;
                    empty.map_err(|_| Error::Blocked(frame))
                }
                Err(error) => Err(error),
            }
        };
        self.retry(deadline, attempt).await
    }

    pub async fn expect_url(&self, rule: &TextRule, negated: bool, deadline: &Deadline) -> Result<()> {
        self.expect_of_page("address", rule, negated, deadline).await
    }

    pub async fn expect_title(&self, rule: &TextRule, negated: bool, deadline: &Deadline) -> Result<()> {
        self.expect_of_page("title", rule, negated, deadline).await
    }

    async fn expect_of_page(
        &self,
        what: &'static str,
        rule: &TextRule,
        negated: bool,
        deadline: &Deadline,
    ) -> Result<()> {
        let attempt = |_| async {
            let actual = self.read_page(what, deadline).await?;
            if rule.matches(&actual) != negated {
                Ok(())
            } else {
                Err(Error::waiting(format!("its {what} is \"{}\"", shorten(&actual))))
            }
        };
        self.retry(deadline, attempt).await
    }

    /// A script that throws is neither truthy nor falsy, and is tried again.
    pub async fn expect_truthy(&self, script: &Evaluate, negated: bool, deadline: &Deadline) -> Result<()> {
        let attempt = |_| async {
            self.await_ready(&self.id, false, deadline).await?;
            let result = self.run_script(script, &self.id, None, deadline).await.map_err(|error| match error {
                Error::Refused(thrown) => Error::waiting(thrown),
                other => other,
            })?;
            if result.is_truthy != negated {
                Ok(())
            } else {
                Err(Error::waiting(format!("it gives {}", describe(&result))))
            }
        };
        self.retry(deadline, attempt).await
    }

    pub async fn address(&self, deadline: &Deadline) -> Result<String> {
        self.retry(deadline, |_| self.read_page("address", deadline)).await
    }

    pub async fn title(&self, deadline: &Deadline) -> Result<String> {
        self.retry(deadline, |_| self.read_page("title", deadline)).await
    }

    async fn read_page(&self, what: &'static str, deadline: &Deadline) -> Result<String> {
        self.await_ready(&self.id, false, deadline).await?;
        self.call(&self.id, ScriptCall::once(what, json!([])), deadline).await
    }

    pub async fn text(&self, target: &Target, deadline: &Deadline) -> Result<String> {
        Ok(self.on_target(target, CallPurpose::Look, "text", json!([target]), deadline).await?.0)
    }

    pub async fn value(&self, target: &Target, deadline: &Deadline) -> Result<String> {
        Ok(self.on_target(target, CallPurpose::Look, "value", json!([target]), deadline).await?.0)
    }

    pub async fn attribute(&self, target: &Target, name: &str, deadline: &Deadline) -> Result<String> {
        Ok(self.on_target(target, CallPurpose::Look, "attribute", json!([target, name]), deadline).await?.0)
    }

    /// Runs a script once, in the app's own world. Gives a string as it is, and anything else as JSON.
    pub async fn evaluate(&self, evaluate: &Evaluate, deadline: &Deadline) -> Result<String> {
        let target = &evaluate.target;
        let find = |_| async {
            let frame = self.enter(target, CallPurpose::Act, deadline).await?.frame;
            if target.is_empty() {
                return Ok((frame, None));
            }
            self.call::<()>(&frame, ScriptCall::on(target, "hold", json!([target])), deadline).await?;
            let element = self.held_node(&frame, "element", deadline).await?;
            Ok((frame, Some(element.handle)))
        };
        let (frame, element) = self.retry(deadline, find).await?;
        let inside = if element.is_some() { &frame } else { &self.id };
        let mut result = self.run_script(evaluate, inside, element, deadline).await?;
        if let (Some(object), Some(_)) = (result.object.clone(), &evaluate.variable) {
            let (source, subject) = ("(it) => it".to_owned(), Some(Subject::Object(object)));
            let copy = Code::Function { source, subject, arguments: Vec::new(), gives_json: true };
            result = outcome(self.run(inside, World::App, copy, deadline).await?)?;
        }
        self.after_input(&frame, deadline).await?;
        Ok(match &result.value {
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
            None => describe(&result),
        })
    }

    async fn run_script(
        &self,
        evaluate: &Evaluate,
        frame: &str,
        element: Option<Handle>,
        deadline: &Deadline,
    ) -> Result<Evaluated> {
        let script = evaluate.script.trim().trim_end_matches(';');
        let run = async |code| outcome(self.run(frame, World::App, code, deadline).await?);
        let call = |source, subject| Code::Function {
            source,
            subject: Some(subject),
            arguments: vec![json!(evaluate.with)],
            gives_json: false,
        };
        if let Some(element) = element {
            let function = format!("function (element, values) {{ return (\n{script}\n)(element, values) }}");
            return run(call(function, Subject::Node(element))).await;
        }
        // A block keeps the script's declarations to itself, and has the value of its last statement.
        let is_function =
            script.strip_prefix("async ").unwrap_or(script).starts_with("function") && script.ends_with('}');
        let expression = if is_function { format!("(\n{script}\n)") } else { format!("{{\n{script}\n}}") };
        match run(Code::Expression(expression)).await? {
            Evaluated { is_function: true, object: Some(function), .. } => {
                run(call("(script, values) => script(values)".to_owned(), Subject::Object(function))).await
            }
            result => Ok(result),
        }
    }
}

fn outcome(result: Evaluated) -> Result<Evaluated> {
    let thrown = || format!("the script threw {}", shorten(&result.description).lines().next().unwrap_or_default());
    if result.is_thrown { Err(Error::Refused(thrown())) } else { Ok(result) }
}

fn describe(result: &Evaluated) -> String {
    shorten(&result.value.as_ref().map_or_else(|| result.description.clone(), Value::to_string))
}
