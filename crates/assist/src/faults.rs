//! What each provider's errors and unusual replies mean.

use std::time::Duration;

use genai::chat::{ChatResponse, StopReason};
use genai::webc;
use reqwest::header::HeaderMap;
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub(super) enum ProviderError {
    /// It may pass. With how long the provider says to wait.
    Passing { why: String, wait: Option<Duration> },
    /// The key, the model's name or the account has to be put right.
    Settings(String),
    /// This conversation cannot go on, and another may.
    Declined(String),
    /// The model's reply cannot be used, and it can be told so.
    Slip(&'static str),
}

const CUT_SHORT: &str =
    "Your reply was cut off at the limit on its length, so nothing in it was done. Send fewer steps at once.";
const MALFORMED: &str = "Your tool call was not valid JSON, so it was not done. Send it again.";

pub(super) fn of_error(error: &genai::Error) -> ProviderError {
    let passing = |why: &str| ProviderError::Passing { why: why.to_owned(), wait: None };
    match error {
        genai::Error::WebModelCall { webc_error, .. } => match webc_error {
            webc::Error::ResponseFailedStatus { status, body, headers } => of_status(status.as_u16(), headers, body),
            webc::Error::Reqwest(error) if error.is_timeout() => passing("it did not answer in time"),
            webc::Error::Reqwest(error) if error.is_connect() => passing("it cannot be reached"),
            webc::Error::Reqwest(_) => passing("the connection broke"),
            _ => passing("its reply was not JSON"),
        },
        genai::Error::ChatResponseGeneration { response_body: body, .. } => match refusal_in(body) {
            Some(why) => ProviderError::Declined(why),
            None if body["choices"][0]["finish_reason"] == "length" => ProviderError::Slip(CUT_SHORT),
            None if body["choices"][0]["message"]["tool_calls"].is_array() => ProviderError::Slip(MALFORMED),
            None => passing("its reply could not be read"),
        },
        other => ProviderError::Settings(other.to_string()),
    }
}

/// What is wrong with a reply that came with status 200.
pub(super) fn of_reply(reply: &ChatResponse) -> Option<ProviderError> {
    let body = reply.captured_raw_body.as_ref().unwrap_or(&Value::Null);
    match &reply.stop_reason {
        _ if refusal_in(body).is_some() => refusal_in(body).map(ProviderError::Declined),
        Some(StopReason::ContentFilter(why)) => Some(ProviderError::Declined(format!("the model refused ({why})"))),
        Some(StopReason::MaxTokens(why)) if why.contains("context") => Some(ProviderError::Declined(TOO_LONG.into())),
        Some(StopReason::MaxTokens(_)) => Some(ProviderError::Slip(CUT_SHORT)),
        Some(StopReason::Other(why)) if why.starts_with("MALFORMED") => Some(ProviderError::Slip(MALFORMED)),
        // Gateways pass on a provider's error like this.
        None if !body["error"].is_null() => Some(ProviderError::Passing { why: message_in(body), wait: None }),
        _ => None,
    }
}

const TOO_LONG: &str = "the conversation is longer than the model can take";

fn refusal_in(body: &Value) -> Option<String> {
    let why = body["choices"][0]["message"]["refusal"].as_str().or(body["promptFeedback"]["blockReason"].as_str());
    why.filter(|why| !why.is_empty()).map(|why| format!("the model refused ({})", trodden_common::shorten(why)))
}

fn of_status(status: u16, headers: &HeaderMap, text: &str) -> ProviderError {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let (why, lower) = (format!("status {status}: {}", message_in(&body)), text.to_lowercase());
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let is_too_long = ["context_length", "context length", "context size", "prompt is too long", "input token count"];
    match status {
        // No wait mends an account that has run out.
        429 if lower.contains("insufficient_quota") => ProviderError::Settings(why),
        400 | 413 if status == 413 || is_too_long.iter().any(|sign| lower.contains(sign)) => {
            ProviderError::Declined(TOO_LONG.into())
        }
        400 if lower.contains("content_filter") || lower.contains("invalid_prompt") => ProviderError::Declined(why),
        // Ollama reads the model's tool calls itself, and blames the server for one that is broken.
        400 | 500 if lower.contains("parsing tool call") || lower.contains("tool_use_failed") => {
            ProviderError::Slip(MALFORMED)
        }
        408 | 409 | 429 | 500.. if header("x-should-retry") != Some("false") => {
            let number = |text: &str| text.trim().trim_end_matches('s').parse::<f64>().ok();
            let until =
                |text| chrono::DateTime::parse_from_rfc2822(text).ok().map(|at| at.to_utc() - chrono::Utc::now());
            let details = body["error"]["details"].as_array().into_iter().flatten();
            let seconds = (header("retry-after-ms").and_then(number).map(|millis| millis / 1000.0))
                .or_else(|| header("retry-after").and_then(|it| number(it).or(until(it).map(|it| it.as_seconds_f64()))))
                .or_else(|| details.filter_map(|detail| detail["retryDelay"].as_str()).find_map(number));
            ProviderError::Passing { why, wait: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) }
        }
        _ => ProviderError::Settings(why),
    }
}

fn message_in(body: &Value) -> String {
    let message = body["error"]["message"].as_str().or(body["error"].as_str()).unwrap_or("it gave no reason");
    message[..message.floor_char_boundary(400)].replace('\n', " ")
}
