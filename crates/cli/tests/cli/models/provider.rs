//! A model's server. Like the real ones, it refuses a wrong key, and a conversation in which a tool call has no answer.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::Server;

pub const KEY: &str = "sk-pelican-77120";

#[derive(Clone)]
pub enum Turn {
    Calls(Vec<(&'static str, Value)>),
    Text(&'static str),
    /// The calls came, and then the reply hit its limit.
    Truncated(Vec<(&'static str, Value)>),
    Malformed,
    Refusal,
    Status(u16, &'static [(&'static str, &'static str)], Value),
    /// It never answers.
    Silence,
}

#[derive(Default)]
struct Script {
    turns: VecDeque<Turn>,
    heard: Vec<Value>,
}

pub struct Provider {
    kind: &'static str,
    script: Arc<Mutex<Script>>,
    server: Server,
}

pub fn call(tool: &'static str, arguments: Value) -> Turn {
    Turn::Calls(vec![(tool, arguments)])
}

pub fn act(steps: Value) -> Turn {
    call("act", json!({ "steps": steps }))
}

impl Provider {
    pub fn new(kind: &'static str) -> Self {
        let (script, path) = (
            Arc::<Mutex<Script>>::default(),
            match kind {
                "anthropic" => "/v1/messages",
                "gemini" => "/v1/models/tiny:generateContent",
                "ollama" => "/api/chat",
                _ => "/v1/chat/completions",
            },
        );
        let routes =
            Router::new().without_v07_checks().route(path, post(answer)).with_state((kind, Arc::clone(&script)));
        Self { kind, script, server: Server::with(routes) }
    }

    /// A line for trodden.yaml.
    pub fn setting(&self, more: &str) -> String {
        let path = if self.kind == "ollama" { "" } else { "/v1" };
        format!(
            r#"model: {{ provider: {}, name: tiny, url: "{}{path}", key: "{{{{MODEL_KEY}}}}", {more} }}"#,
            self.kind,
            self.server.url()
        )
    }

    /// The last script must have been played to its end.
    #[track_caller]
    pub fn will(&self, turns: impl IntoIterator<Item = Turn>) -> &Self {
        assert_eq!(self.unplayed(), 0, "turns are left; the last request was:\n{}", self.last_heard());
        self.script.lock().turns.extend(turns);
        self
    }

    pub fn unplayed(&self) -> usize {
        self.script.lock().turns.len()
    }

    pub fn requests(&self) -> usize {
        self.script.lock().heard.len()
    }

    /// Each text of each request.
    pub fn heard(&self) -> String {
        self.script.lock().heard.iter().map(texts_of).collect()
    }

    pub fn last_heard(&self) -> String {
        self.script.lock().heard.last().map(texts_of).unwrap_or_default()
    }

    #[track_caller]
    pub fn was_told(&self, text: &str) -> &Self {
        assert!(self.heard().contains(text), "`{text}` is not in:\n{}", self.last_heard());
        self
    }
}

fn texts_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(texts_of).collect(),
        Value::Object(entries) => {
            entries.iter().filter(|(key, _)| *key != "tools").map(|(_, it)| texts_of(it)).collect()
        }
        _ => String::new(),
    }
}

async fn answer(
    State((kind, script)): State<(&'static str, Arc<Mutex<Script>>)>,
    uri: Uri,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let error = |status: u16, message: &str| {
        (StatusCode::from_u16(status).unwrap(), Json(json!({ "error": { "message": message } })))
    };
    let given =
        ["x-api-key", "x-goog-api-key", "authorization"].iter().find_map(|name| headers.get(*name)?.to_str().ok());
    let given = given.unwrap_or_default().trim_start_matches("Bearer ");
    assert_eq!(uri.query(), None, "a key in an address would be logged");
    if given != KEY {
        return error(401, &format!("Incorrect API key provided: {given}")).into_response();
    } else if let Some(why) = flaw_in(kind, &headers, &request) {
        return error(400, why).into_response();
    }
    let (number, turn) = {
        let mut script = script.lock();
        script.heard.push(request);
        (script.heard.len(), script.turns.pop_front())
    };
    match turn {
        None => error(400, "the script has ended").into_response(),
        Some(Turn::Silence) => std::future::pending().await,
        Some(Turn::Status(status, headers, body)) => {
            let headers = HeaderMap::from_iter(
                headers.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap())),
            );
            (StatusCode::from_u16(status).unwrap(), headers, Json(body)).into_response()
        }
        Some(Turn::Malformed) if kind == "ollama" => (
            StatusCode::INTERNAL_SERVER_ERROR,
            Json(json!({ "error": "error parsing tool call: unexpected end of JSON input" })),
        )
            .into_response(),
        Some(turn) => Json(reply(kind, number, &turn)).into_response(),
    }
}

fn flaw_in(kind: &str, headers: &HeaderMap, request: &Value) -> Option<&'static str> {
    let messages = request.get("messages").or(request.get("contents"))?.as_array()?;
    let count = |message: &Value, signs: [&str; 3]| {
        signs.iter().map(|sign| message.to_string().matches(sign).count()).sum::<usize>()
    };
    let calls = |message: &Value| count(message, [r#""type":"tool_use""#, r#""functionCall":"#, r#""function":{"#]);
    let answers =
        |message: &Value| count(message, [r#""type":"tool_result""#, r#""functionResponse":"#, r#""role":"tool""#]);
    let is_answered = |(at, message): (usize, &Value)| {
        let together = if ["anthropic", "gemini"].contains(&kind) { 1 } else { calls(message) };
        calls(message) == 0 || messages[at + 1..].iter().take(together).map(answers).sum::<usize>() == calls(message)
    };
    let is_signed = |message: &Value| calls(message) == 0 || message.to_string().contains("thoughtSignature");
    match kind {
        "anthropic" if !headers.contains_key("anthropic-version") || request["max_tokens"].is_null() => {
            Some("a version and max_tokens are required")
        }
        "gemini" if !messages.iter().all(is_signed) => Some("a function call is missing a thought_signature"),
        _ if !messages.iter().enumerate().all(is_answered) => Some("each tool call must be followed by its result"),
        _ => None,
    }
}

/// Each reply costs 100 tokens.
fn reply(kind: &str, number: usize, turn: &Turn) -> Value {
    let (calls, text) = match turn {
        Turn::Calls(calls) | Turn::Truncated(calls) => (calls.clone(), ""),
        Turn::Text(text) => (Vec::new(), *text),
        Turn::Malformed if kind == "anthropic" => (vec![("act", json!({ "step": 7 }))], ""),
        _ => (Vec::new(), ""),
    };
    let each = |shape: &dyn Fn(String, &str, &Value) -> Value| {
        Vec::from_iter(calls.iter().enumerate().map(|(at, (name, it))| shape(format!("call_{number}_{at}"), name, it)))
    };
    let reason = |[done, called, long, refused]: [&'static str; 4]| match turn {
        Turn::Truncated(_) => long,
        Turn::Refusal => refused,
        _ if calls.is_empty() => done,
        _ => called,
    };
    match (kind, turn) {
        ("anthropic", _) => {
            let mut content =
                each(&|id, name, input| json!({ "type": "tool_use", "id": id, "name": name, "input": input }));
            content.extend((!text.is_empty()).then(|| json!({ "type": "text", "text": text })));
            let (stop, usage) = (
                reason(["end_turn", "tool_use", "max_tokens", "refusal"]),
                json!({ "input_tokens": 90, "output_tokens": 10 }),
            );
            json!({ "id": "msg", "type": "message", "role": "assistant", "model": "tiny", "content": content, "stop_reason": stop, "usage": usage })
        }
        ("gemini", Turn::Refusal) => json!({ "promptFeedback": { "blockReason": "PROHIBITED_CONTENT" } }),
        ("gemini", _) => {
            let mut parts = each(
                &|_, name, args| json!({ "functionCall": { "name": name, "args": args }, "thoughtSignature": "c2lnbg==" }),
            );
            parts.extend((!text.is_empty()).then(|| json!({ "text": text })));
            let candidate = match turn {
                Turn::Malformed => json!({ "finishReason": "MALFORMED_FUNCTION_CALL" }),
                _ => {
                    json!({ "content": { "role": "model", "parts": parts }, "finishReason": reason(["STOP", "STOP", "MAX_TOKENS", ""]) })
                }
            };
            json!({ "candidates": [candidate], "usageMetadata": { "promptTokenCount": 90, "candidatesTokenCount": 10, "totalTokenCount": 100 } })
        }
        ("ollama", _) => {
            let calls = each(&|_, name, arguments| json!({ "function": { "name": name, "arguments": arguments } }));
            let message = json!({ "role": "assistant", "content": text, "tool_calls": calls });
            json!({ "model": "tiny", "message": message, "done": true, "done_reason": reason(["stop", "stop", "length", "stop"]), "prompt_eval_count": 90, "eval_count": 10 })
        }
        _ => {
            let function = |id, name: &str, arguments: String| json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } });
            let mut message =
                json!({ "role": "assistant", "content": (!text.is_empty()).then_some(text), "refusal": null });
            match turn {
                Turn::Refusal => message["refusal"] = "I cannot help with that".into(),
                Turn::Malformed => {
                    message["tool_calls"] = json!([function("broken".into(), "act", r#"{"steps": [{"#.into())])
                }
                _ if calls.is_empty() => {}
                _ => {
                    message["tool_calls"] =
                        each(&|id, name, arguments| function(id, name, arguments.to_string())).into()
                }
            }
            let choice = json!({ "index": 0, "message": message, "finish_reason": reason(["stop", "tool_calls", "length", "stop"]) });
            json!({ "model": "tiny", "choices": [choice], "usage": { "prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100 } })
        }
    }
}
