//! Running code in a frame's worlds, and in each new document.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Firefox;
use crate::driver::calls::{owned, parse_text, text, then};
use crate::driver::{Binding, Code, Evaluated, Handle, Node, Pending, ScriptScope, StartScript, Subject, World, ready};
use crate::{Error, Result};

/// They make up for what the protocol lacks.
const OWN_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/firefox.js"));
const APP_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/firefox_hooks.js"));
/// The function through which those two report.
pub(super) const CHANNEL: &str = "troddenDriver";

/// A function that runs in each new document, and gets channels by the names of its parameters.
pub(super) struct Preload {
    world: World,
    function: String,
    channels: Vec<&'static str>,
}

impl Preload {
    fn new(world: World, channels: Vec<&'static str>, sources: &[&str]) -> Self {
        Self { world, function: format!("({})=>{{{}\n}}", channels.join(","), sources.join("\n;")), channels }
    }

    fn params(&self) -> Value {
        let channel = |name| json!({ "type": "channel", "value": { "channel": name } });
        json!({ "functionDeclaration": self.function, "arguments": Value::from_iter(self.channels.iter().map(channel)) })
    }
}

/// A context's first scripts and the driver's own, as one for each world, since each costs a message to every process.
pub(super) fn joined(scripts: &[StartScript]) -> impl Iterator<Item = Preload> {
    [(World::Own, OWN_SCRIPT), (World::App, APP_SCRIPT)].into_iter().map(|(world, own)| {
        let scripts = scripts.iter().filter(|script| script.world == world);
        let channels = scripts.clone().filter_map(|script| script.binding).map(Binding::name).chain([CHANNEL]);
        Preload::new(world, channels.collect(), &Vec::from_iter([own].into_iter().chain(scripts.map(|it| &*it.source))))
    })
}

impl Firefox {
    /// For the documents to come. Gives the script's id.
    pub(super) fn preload(&self, scope: ScriptScope<'_>, script: Preload) -> Pending<String> {
        let mut params = script.params();
        let context = match scope {
            ScriptScope::Context(context) => {
                params["userContexts"] = json!([context]);
                Some(context.to_owned())
            }
            ScriptScope::Tab(tab) => {
                params["contexts"] = json!([tab]);
                self.targets.lock().tabs.get(tab).map(|tab| tab.context.clone())
            }
        };
        if script.world == World::Own {
            params["sandbox"] = World::NAME.into();
        }
        let driver = self.clone();
        then(self.ask("script.addPreloadScript", params), move |added| {
            let (id, contexts) = (owned(&added["script"]), &mut driver.targets.lock().contexts);
            context.and_then(|it| contexts.get_mut(&it)).into_iter().for_each(|it| it.scripts.push(id.clone()));
            Ok(id)
        })
    }

    pub(super) fn add_start_script(&self, scope: ScriptScope<'_>, script: StartScript) -> Pending<String> {
        let script = Preload::new(script.world, Vec::from_iter(script.binding.map(Binding::name)), &[&script.source]);
        let frames = self.targets.lock().frames_of(|id, tab| match scope {
            ScriptScope::Context(context) => tab.context == context,
            ScriptScope::Tab(tab) => id == tab,
        });
        let running =
            join_all(frames.iter().map(|it| self.call(it, script.world, "script.callFunction", script.params())));
        let added = self.preload(scope, script);
        Box::pin(async { tokio::join!(running, added).1 })
    }

    pub(super) fn call(&self, frame: &str, world: World, method: &'static str, mut params: Value) -> Pending<Value> {
        if self.targets.lock().frames.get(frame).is_none_or(|frame| frame.is_gone) {
            return ready(Err(Error::DocumentGone));
        }
        params["target"] = json!({ "context": frame });
        if world == World::Own {
            params["target"]["sandbox"] = World::NAME.into();
        }
        params["awaitPromise"] = true.into();
        self.connection.send(frame, method, params)
    }

    /// Calls a method of the driver's own script. Gives its result as the protocol has it.
    pub(super) async fn call_own(&self, frame: &str, method: &'static str, argument: Value) -> Result<Value> {
        let function = format!("(json) => globalThis.troddenFirefox?.{method}(JSON.parse(json))");
        let params = json!({
            "functionDeclaration": function,
            "arguments": [string(argument.to_string())],
            "serializationOptions": { "maxDomDepth": 0 },
        });
        let mut reply = self.call(frame, World::Own, "script.callFunction", params).await?;
        match reply.get("exceptionDetails") {
            Some(thrown) => Err(Error::Protocol { method, message: owned(&thrown["text"]) }),
            None => Ok(reply["result"].take()),
        }
    }

    pub(super) fn tell_of_drags(&self, frame: &str, are_intercepted: bool) -> Pending<Evaluated> {
        let expression = format!("globalThis.troddenFirefox?.interceptDrags({are_intercepted})");
        self.run_code(frame, World::Own, Code::Expression(expression))
    }

    pub(super) fn run_code(&self, frame: &str, world: World, code: Code) -> Pending<Evaluated> {
        let (method, mut params, gives_json) = match code {
            Code::Expression(expression) => ("script.evaluate", json!({ "expression": expression }), false),
            // The protocol's own way of writing values is several times as slow as JSON.
            Code::Function { source, subject, arguments, gives_json } => {
                let result = format!("await (\n{source}\n)(...subject, ...JSON.parse(json))");
                let result = if gives_json { format!("JSON.stringify({result})") } else { result };
                let subject = subject.map(|subject| match subject {
                    Subject::Node(node) => json!({ "sharedId": node.id }),
                    Subject::Object(object) => json!({ "handle": object.id }),
                });
                let arguments =
                    Value::from_iter([string(Value::from(arguments).to_string())].into_iter().chain(subject));
                let function = format!("async (json, ...subject) => {result}");
                ("script.callFunction", json!({ "functionDeclaration": function, "arguments": arguments }), gives_json)
            }
        };
        if !gives_json {
            params["resultOwnership"] = "root".into();
            params["serializationOptions"] = json!({ "maxObjectDepth": 0, "maxDomDepth": 0 });
        }
        let scope = frame.to_owned();
        then(self.call(frame, world, method, params), move |reply| Ok(read(&scope, &reply, gives_json)))
    }

    pub(super) fn find_node(&self, frame: &str, expression: &str) -> Pending<Node> {
        let expression = format!("((node) => [node, node?.contentWindow])({expression})");
        let params = json!({ "expression": expression, "serializationOptions": { "maxDomDepth": 0 } });
        let scope = frame.to_owned();
        then(self.call(frame, World::Own, "script.evaluate", params), move |reply| {
            let found = &reply["result"]["value"];
            let handle = Handle::new(&scope, found[0]["sharedId"].as_str().ok_or(Error::DocumentGone)?);
            Ok(Node { handle, content: frame_of(&found[1]) })
        })
    }
}

/// The frame of a value that is a window.
pub(super) fn frame_of(value: &Value) -> Option<String> {
    (value["type"] == "window").then(|| owned(&value["value"]["context"]))
}

fn string(text: String) -> Value {
    json!({ "type": "string", "value": text })
}

fn read(frame: &str, reply: &Value, is_json: bool) -> Evaluated {
    if let Some(thrown) = reply.get("exceptionDetails") {
        return Evaluated { is_thrown: true, description: owned(&thrown["text"]), ..Evaluated::default() };
    }
    let (result, kind) = (&reply["result"], text(&reply["result"]["type"]));
    let value = match kind {
        "string" if is_json => Some(parse_text(text(&result["value"]))),
        "number" if result["value"].is_string() => None,
        "string" | "number" | "boolean" | "null" => Some(result["value"].clone()),
        _ => None,
    };
    let description = result["value"].as_str().unwrap_or(kind).to_owned();
    Evaluated {
        is_truthy: match &value {
            Some(value) => Evaluated::is_truthy(value),
            None => !matches!(&*description, "undefined" | "NaN" | "-0" | "0"),
        },
        object: result["handle"].as_str().map(|id| Handle::new(frame, id)),
        is_function: kind == "function",
        is_thrown: false,
        description,
        value,
    }
}
