//! Expectations of what a page sends and gets: its requests, and its WebSocket messages.

use serde_json::Value;
use trodden_browser::{Deadline, Error, Result};
use trodden_common::shorten;
use trodden_flow::{Direction, RequestCheck, SocketCheck, Text};
use trodden_traffic::{Message, Parsed};

use super::expectations::POLL;
use super::json;
use crate::execution::Execution;

/// Names and the values to keep under them.
pub type Stored = Vec<(String, String)>;

/// A message of the kind that is meant.
struct Seen {
    description: String,
    /// Absent if it is just as expected.
    fault: Option<String>,
    /// What values are taken from.
    body: Vec<u8>,
}

pub async fn request(
    execution: &Execution<'_>,
    check: &RequestCheck,
    negated: bool,
    deadline: &Deadline,
) -> Result<Stored> {
    let user_context = execution.user_context();
    let seen = |(method, url): (&str, &str), status: Option<u16>, difference: Option<String>, body| {
        let has_status = check.status.map_or(negated || status.is_some_and(|it| it < 400), |it| status == Some(it));
        let description = match status {
            Some(status) => format!("{method} {} was answered with status {status}", shorten(url)),
            None => format!("{method} {} was sent, and has no answer", shorten(url)),
        };
        let difference = difference.map(|why| format!("{method} {} was sent, but {why}", shorten(url)));
        Seen { fault: difference.or((!has_status).then(|| description.clone())), description, body }
    };
    let look = || match check.looks_inside() {
        true => Vec::from_iter(user_context.mocks.requests(&check.requests).into_iter().map(|(sent, reply)| {
            let status = reply.as_ref().map(|it| it.status);
            seen((&sent.method, &sent.url), status, difference(check, &sent), reply.unwrap_or_default().body)
        })),
        false => {
            let sent =
                user_context.context.exchanges().into_iter().filter(|it| check.requests.matches(&it.method, &it.url));
            sent.map(|it| seen((&it.method, &it.url), it.status, None, Vec::new())).collect()
        }
    };
    let body = await_one(look, (negated, "the page has sent no such request"), deadline).await?;
    json::values_in(&body, &check.store, "the reply").map_err(Error::Refused)
}

pub async fn socket_message(
    execution: &Execution<'_>,
    (direction, check): (Direction, &SocketCheck),
    negated: bool,
    deadline: &Deadline,
) -> Result<Stored> {
    let verb = if direction == Direction::Sent { "sent" } else { "received" };
    let look = || {
        let mut messages = execution.user_context().context.socket_messages();
        messages.retain(|it| it.is_sent == (direction == Direction::Sent));
        messages.retain(|it| check.url.as_ref().is_none_or(|url| url.url_rule().matches(&it.url)));
        Vec::from_iter(messages.into_iter().map(|it| {
            let description = format!("the page has {verb} {}", shorten(&it.text));
            let fault = body_difference(&check.body, &check.json, it.text.as_bytes());
            Seen {
                fault: fault.map(|why| format!("in the last that was {verb}, {why}")),
                description,
                body: it.text.into(),
            }
        }))
    };
    let body = await_one(look, (negated, &format!("the page has {verb} no such message")), deadline).await?;
    json::values_in(&body, &check.store, "the message").map_err(Error::Refused)
}

/// Gives the body of the first that is as expected. Negated, there must be none.
async fn await_one(
    look: impl Fn() -> Vec<Seen>,
    (negated, none): (bool, &str),
    deadline: &Deadline,
) -> Result<Vec<u8>> {
    loop {
        let mut all = look();
        match (all.iter().position(|it| it.fault.is_none()).map(|at| all.remove(at)), negated) {
            (Some(found), true) => return Err(Error::Refused(found.description)),
            (Some(found), false) => return Ok(found.body),
            (None, true) => return Ok(Vec::new()),
            _ if deadline.is_over() => {
                return Err(Error::waiting(all.pop().and_then(|it| it.fault).unwrap_or(none.into())));
            }
            _ => tokio::time::sleep(POLL).await,
        }
    }
}

fn difference(check: &RequestCheck, sent: &Message) -> Option<String> {
    let differs = |kind: &str, (name, wanted): (&String, &Text), values: Vec<&str>| match values.first() {
        _ if values.iter().any(|value| wanted.rule().matches(value)) => None,
        Some(value) => Some(format!("its {kind} {name} is \"{}\"", shorten(value))),
        None => Some(format!("it has no {kind} {name}")),
    };
    let fields = if check.form.is_empty() { Vec::new() } else { Parsed::form_fields(sent) };
    let of_field =
        |name: &String| fields.iter().filter(|(it, _)| it == name).map(|(_, value)| value.as_str()).collect();
    (check.headers.iter().find_map(|it| differs("header", it, Vec::from_iter(sent.header(it.0)))))
        .or_else(|| check.form.iter().find_map(|it| differs("field", it, of_field(it.0))))
        .or_else(|| body_difference(&check.body, &check.json, &sent.body))
}

fn body_difference(text: &Option<Text>, wanted: &Option<Value>, body: &[u8]) -> Option<String> {
    let actual = String::from_utf8_lossy(body);
    if text.as_ref().is_some_and(|text| !text.rule().matches(&actual)) {
        return Some(format!("the body is {}", shorten(&actual)));
    }
    match (wanted.as_ref()?, serde_json::from_slice(body)) {
        (wanted, Ok(json)) => json::difference(wanted, &json, "the body"),
        _ => Some(format!("the body is not JSON: {}", shorten(&actual))),
    }
}
