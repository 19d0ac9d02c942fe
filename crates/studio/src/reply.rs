//! Pages, answers to actions, and the small things that templates say.

use askama::Template;
use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::json;
use trodden_app::review::Review;
use trodden_common::Error;
use trodden_store::{Run, Totals, Verdict};

use crate::Visitor;
use crate::context::Context;

pub struct Page {
    /// The entry of the menu that it is under.
    pub section: &'static str,
    pub title: String,
    pub body: String,
}

/// What the script does after an action.
#[derive(Default)]
pub struct Answer {
    go: Option<String>,
    say: Option<String>,
    /// Shown in the form, which stays as it is.
    problem: Option<String>,
    /// If the person agrees, the form is sent again with the field `agreed`.
    ask: Option<String>,
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    page: &'a Page,
    base: String,
    project: String,
    visitor: Option<&'a Visitor>,
    broken: Option<&'a str>,
    unshared: Option<String>,
    to_review: usize,
    /// Each with its link.
    running: Vec<(String, String)>,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    why: &'a str,
}

#[derive(Template)]
#[template(source = r#"{% import "parts.html" as parts %}{{ parts::failure(why) }}"#, ext = "html")]
struct Refusal<'a> {
    why: &'a str,
}

pub fn html(template: &impl Template) -> String {
    template.render().expect("writing to memory cannot fail")
}

impl Page {
    pub fn new(section: &'static str, title: impl ToString, body: &impl Template) -> Self {
        Self { section, title: title.to_string(), body: html(body) }
    }

    pub fn respond(outcome: Result<Self, Error>, context: &Context) -> Response {
        let (status, page) = match outcome {
            Ok(page) => (StatusCode::OK, page),
            Err(error) => {
                let status =
                    if error.is_bad_input() { StatusCode::NOT_FOUND } else { StatusCode::INTERNAL_SERVER_ERROR };
                (status, Self::new("", "This cannot be shown", &Problem { why: &context.words(&error) }))
            }
        };
        let (tasks, visitor) = (context.workspace.tasks.lock().clone(), context.visitor.as_ref());
        let running = tasks.iter().filter(|task| task.is_running()).map(|task| (task.title.clone(), task.link.clone()));
        let of_team = visitor.iter().flat_map(|it| &it.running).map(|id| (format!("Run {id}"), link("run", "id", id)));
        let project = context.workspace.name();
        let layout = Layout {
            page: &page,
            base: match visitor {
                Some(visitor) => format!("/{}/{project}/", visitor.organisation),
                None => format!("/{}/{}/", context.studio.keys.prefix, context.workspace.id),
            },
            project,
            visitor,
            broken: context.broken.as_deref(),
            unshared: context.workspace.unshared.lock().clone(),
            to_review: Review::open(&context.project, None).map_or(0, |review| review.count()),
            running: running.chain(of_team).collect(),
        };
        (status, Html(html(&layout))).into_response()
    }
}

impl Answer {
    pub fn go(address: impl ToString) -> Self {
        Self { go: Some(address.to_string()), ..Self::default() }
    }

    pub fn say(message: impl ToString) -> Self {
        Self::default().saying(message)
    }

    pub fn saying(self, message: impl ToString) -> Self {
        Self { say: Some(message.to_string()), ..self }
    }

    pub fn problem(shown: &impl Template) -> Self {
        Self { problem: Some(html(shown)), ..Self::default() }
    }

    pub fn ask(question: String) -> Self {
        Self { ask: Some(question), problem: Some(String::new()), ..Self::default() }
    }

    pub fn respond(outcome: Result<Self, Error>, context: &Context) -> Response {
        let Self { go, say, problem, ask } =
            outcome.unwrap_or_else(|error| Self::problem(&Refusal { why: &context.words(&error) }));
        let say = say.map(|text| context.words(&text));
        Json(json!({ "go": go, "say": say, "problem": problem, "ask": ask })).into_response()
    }
}

/// The address of a page about one thing.
pub fn link(page: &str, key: &str, value: impl ToString) -> String {
    format!(
        "{page}?{}",
        url::form_urlencoded::Serializer::new(String::new()).append_pair(key, &value.to_string()).finish()
    )
}

/// Of a picture, a trace or a video that a result names.
pub fn attachment_link(name: &str) -> Option<String> {
    Some(link("picture", "path", name))
}

pub fn ago(moment: &DateTime<Utc>) -> String {
    let passed = Utc::now() - *moment;
    match (passed.num_days(), passed.num_hours(), passed.num_minutes()) {
        (7.., ..) => moment.format("%-d %b %Y").to_string(),
        (days @ 1.., ..) => format!("{days} d ago"),
        (_, hours @ 1.., _) => format!("{hours} h ago"),
        (_, _, minutes @ 1..) => format!("{minutes} min ago"),
        _ => "just now".into(),
    }
}

/// False for an address, a path or a name, whose first letter must stay as it is.
pub fn begins_with_word(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    first.trim_end_matches([':', ',']).chars().all(char::is_alphabetic)
}

pub fn tone(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "good",
        Verdict::Failed => "bad",
        Verdict::Healed | Verdict::Flaky | Verdict::Quarantined | Verdict::Error => "warn",
        Verdict::Skipped | Verdict::Cancelled => "plain",
    }
}

pub fn tone_of_run(run: &Run) -> &'static str {
    match run.totals {
        _ if run.is_running() => "busy",
        Totals { failed: 1.., .. } => "bad",
        _ if run.is_lost => "warn",
        Totals { errors: 0, healed: 0, flaky: 0, cancelled: 0, passed: 1.., .. } => "good",
        _ => "warn",
    }
}

/// Each line of a unified diff but its header, with its class.
pub fn diff_lines(patch: &str) -> impl Iterator<Item = (&'static str, &str)> {
    patch.lines().skip(2).map(|line| match line.bytes().next() {
        Some(b'+') => ("added", line),
        Some(b'-') => ("removed", line),
        Some(b'@') => ("hunk", line),
        _ => ("same", line),
    })
}

/// For an address or a form whose fields cannot be read. What the deserialiser says of them helps nobody.
pub fn unreadable<E>(_: E) -> Error {
    Error::Request("there is no such page; its address may be cut short".into())
}

/// For a page or an action that takes nothing.
#[derive(Deserialize)]
pub struct Nothing {}
