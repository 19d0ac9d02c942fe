//! The frame around every page of the server's own.

use std::convert::Infallible;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use crate::accounts::keys::Identity;
use crate::sequel::Sequel;

#[derive(Default)]
pub struct Frame {
    /// Of whoever has signed in.
    email: Option<String>,
    /// Of the form that has led here.
    pub sequel: Sequel,
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    title: &'a str,
    email: Option<&'a str>,
    sequel: &'a Sequel,
    body: String,
}

#[derive(Template)]
#[template(path = "message.html")]
struct Message<'a> {
    title: &'a str,
    words: &'a str,
}

/// Asked before something that cannot be taken back.
#[derive(Template)]
#[template(path = "question.html")]
pub struct Question<'a> {
    pub title: String,
    /// What would follow.
    pub words: &'a str,
    pub button: &'a str,
    /// Where the form goes, with these fields.
    pub address: &'a str,
    pub fields: &'a [(&'a str, String)],
    pub back: &'a str,
}

impl<S: Sync> FromRequestParts<S> for Frame {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self { sequel: parts.extensions.remove().unwrap_or_default(), ..Self::of(parts.extensions.get()) })
    }
}

impl Frame {
    pub fn of(identity: Option<&Identity>) -> Self {
        Self { email: identity.map(Identity::name), ..Self::default() }
    }

    /// It has the status of the refusal that it shows.
    pub fn page(&self, title: &str, body: &impl Template) -> Response {
        let render = |template: &dyn askama::DynTemplate| template.dyn_render().expect("writing to memory cannot fail");
        let layout = Layout { title, email: self.email.as_deref(), sequel: &self.sequel, body: render(body) };
        let refusal = self.sequel.refusal.as_ref();
        let status = refusal.and_then(|it| StatusCode::from_u16(it.status).ok()).unwrap_or(StatusCode::OK);
        let mut response = (status, Html(render(&layout))).into_response();
        response.headers_mut().extend(refusal.and_then(|it| it.retry_after).map(|it| (header::RETRY_AFTER, it.into())));
        response
    }

    pub fn message(&self, title: &str, words: &str) -> Response {
        self.page(title, &Message { title, words })
    }

    pub fn ask(&self, question: &Question<'_>) -> Response {
        self.page(&question.title, question)
    }
}
