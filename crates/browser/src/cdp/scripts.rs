//! Running code in a frame's worlds, and in each new document.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::targets::{AddedScript, IsolatedWorld};
use super::{Chromium, Command};
use crate::driver::calls::{text, then};
use crate::driver::{Code, Evaluated, Handle, Pending, ScriptScope, StartScript, Subject, World, ready};
use crate::{Error, Result};

impl Chromium {
    pub(super) fn add_start_script(&self, scope: ScriptScope<'_>, script: StartScript) -> Pending<String> {
        let targets = &mut *self.targets.lock();
        targets.last_script += 1;
        let (id, commands) = (targets.last_script.to_string(), adding(&script));
        let sessions = match scope {
            ScriptScope::Tab(tab) => Vec::from_iter(targets.tabs.get(tab).map(|it| it.session.clone())),
            ScriptScope::Context(context) => {
                let added = AddedScript { id: id.clone(), script, copies: Vec::new() };
                targets.contexts.get_mut(context).map(|it| it.scripts.push(added)).unwrap_or_default();
                targets.sessions_of(context)
            }
        };
        let add = |session: &String| {
            let replies = commands.iter().map(|(method, params)| self.connection.send(session, method, params.clone()));
            Vec::from_iter(replies).pop()
        };
        let (replies, driver) = (join_all(sessions.iter().filter_map(add)), self.clone());
        Box::pin(async move {
            let copies = sessions.into_iter().zip(replies.await).filter_map(|(session, it)| Some((session, it.ok()?)));
            let mut targets = driver.targets.lock();
            if let Some(added) = targets.contexts.values_mut().flat_map(|it| &mut it.scripts).find(|it| it.id == id) {
                added.copies = copies.collect();
            }
            Ok(id)
        })
    }

    pub(super) fn run_code(&self, frame: &str, world: World, code: Code) -> Pending<Evaluated> {
        let Some((session, isolated)) = self.worlds_of(frame) else { return ready(Err(Error::DocumentGone)) };
        match (world, isolated) {
            (World::App, _) => self.run_in(session, None, code),
            (World::Own, Some(isolated)) => self.run_in(session, Some(isolated), code),
            // A frame's first, empty document gets no scripts until something asks for it.
            (World::Own, None) => {
                let params = json!({ "frameId": frame, "worldName": World::NAME });
                let created = self.connection.send(&session, "Page.createIsolatedWorld", params);
                let (driver, frame) = (self.clone(), frame.to_owned());
                Box::pin(async move {
                    created.await?;
                    let Some((session, Some(isolated))) = driver.worlds_of(&frame) else {
                        return Err(Error::DocumentGone);
                    };
                    driver.run_in(session, Some(isolated), code).await
                })
            }
        }
    }

    fn worlds_of(&self, frame: &str) -> Option<(String, Option<IsolatedWorld>)> {
        self.targets.lock().frames.get(frame).map(|it| (it.session.clone(), it.world.clone()))
    }

    fn run_in(&self, session: String, world: Option<IsolatedWorld>, code: Code) -> Pending<Evaluated> {
        let (method, mut params) = match code {
            Code::Expression(expression) => ("Runtime.evaluate", json!({ "expression": expression })),
            Code::Function { source, subject: Some(Subject::Node(node)), arguments, gives_json } => {
                let mut params = json!({ "backendNodeId": node.id.parse::<u64>().ok() });
                world.iter().for_each(|world| params["executionContextId"] = world.number.clone());
                let (resolved, driver) = (self.connection.send(&node.scope, "DOM.resolveNode", params), self.clone());
                return Box::pin(async move {
                    let object = Handle::new(&node.scope, text(&resolved.await?["object"]["objectId"]));
                    let code = Code::Function { source, subject: Some(Subject::Object(object)), arguments, gives_json };
                    driver.run_in(node.scope, None, code).await
                });
            }
            Code::Function { source, subject, arguments, gives_json } => {
                let mut params = json!({ "functionDeclaration": source, "returnByValue": gives_json });
                let mut arguments = Vec::from_iter(arguments.into_iter().map(|value| json!({ "value": value })));
                if let Some(Subject::Object(object)) = subject {
                    arguments.insert(0, json!({ "objectId": object.id }));
                    params["objectId"] = object.id.into();
                }
                params["arguments"] = arguments.into();
                ("Runtime.callFunctionOn", params)
            }
        };
        params["awaitPromise"] = true.into();
        if let Some(world) = world.filter(|_| params.get("objectId").is_none()) {
            params["uniqueContextId"] = world.id.into();
        }
        then(self.connection.send(&session, method, params), move |reply| read(&session, reply))
    }
}

fn read(session: &str, mut reply: Value) -> Result<Evaluated> {
    if let Some(thrown) = reply.get("exceptionDetails") {
        return Ok(Evaluated { is_thrown: true, description: describe(&thrown["exception"]), ..Evaluated::default() });
    }
    let result = &mut reply["result"];
    let value = result.get_mut("value").map(Value::take);
    Ok(Evaluated {
        is_truthy: match &value {
            Some(value) => Evaluated::is_truthy(value),
            None => {
                result["type"] != "undefined" && !matches!(text(&result["unserializableValue"]), "NaN" | "-0" | "0n")
            }
        },
        object: result["objectId"].as_str().map(|id| Handle::new(session, id)),
        is_function: result["type"] == "function",
        is_thrown: false,
        description: result["description"].as_str().unwrap_or("undefined").to_owned(),
        value,
    })
}

/// A value as the console shows it. An error has its stack.
pub(super) fn describe(object: &Value) -> String {
    match (object["description"].as_str(), object.get("value")) {
        (Some(description), _) => description.to_owned(),
        (None, Some(Value::String(text))) => text.clone(),
        (None, Some(other)) => other.to_string(),
        (None, None) => text(&object["type"]).to_owned(),
    }
}

/// The last one's reply has the script's identifier.
pub(super) fn adding(script: &StartScript) -> Vec<Command> {
    let mut binding = script.binding.map(|binding| json!({ "name": binding.name() }));
    let mut params = json!({ "source": *script.source, "runImmediately": true });
    if script.world == World::Own {
        params["worldName"] = World::NAME.into();
        binding.iter_mut().for_each(|binding| binding["executionContextName"] = World::NAME.into());
    }
    let binding = binding.map(|binding| ("Runtime.addBinding", binding));
    binding.into_iter().chain([("Page.addScriptToEvaluateOnNewDocument", params)]).collect()
}

pub(super) fn for_worker(script: &StartScript) -> Vec<Command> {
    let binding = script.binding.map(|binding| ("Runtime.addBinding", json!({ "name": binding.name() })));
    let run = ("Runtime.evaluate", json!({ "expression": *script.source }));
    [("Runtime.enable", json!({}))].into_iter().chain(binding).chain([run]).collect()
}
