//! The frame around every page of the server's own.

use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use crate::database::tables::person;
use crate::problem::{Problem, Result};

pub fn refusal(problem: &Problem) -> Response {
    let words = if problem.cause.is_some() { "the server has failed, and its log says why" } else { &problem.message };
    let title = "This cannot be done";
    (problem.status, page(title, None, &Message { title, words }, None)).into_response()
}

/// With what was wrong in the form that has just been sent, if anything was.
pub fn page(title: &str, person: Option<&person::Model>, body: &impl Template, problem: Option<Problem>) -> Response {
    if let Some(ours) = problem.clone().filter(|problem| problem.cause.is_some()) {
        return ours.into_response();
    }
    let render = |template: &dyn askama::DynTemplate| template.dyn_render().expect("writing to memory cannot fail");
    let layout = Layout { title, person, problem: problem.as_ref().map(|it| &*it.message), body: render(body) };
    let mut response = (problem.as_ref().map_or(StatusCode::OK, |it| it.status), Html(render(&layout))).into_response();
    response.headers_mut().extend(problem.and_then(|it| it.retry_after).map(|it| (header::RETRY_AFTER, it.into())));
    response
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    title: &'a str,
    person: Option<&'a person::Model>,
    problem: Option<&'a str>,
    body: String,
}

#[derive(Template)]
#[template(path = "message.html")]
struct Message<'a> {
    title: &'a str,
    words: &'a str,
}

pub fn message(title: &str, words: &str, person: Option<&person::Model>) -> Result<Response> {
    Ok(page(title, person, &Message { title, words }, None))
}
