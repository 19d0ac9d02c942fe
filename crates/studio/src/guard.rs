//! Who may talk to Studio. It can run commands, so a page of any other site, or another user of this machine, may not.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use subtle::ConstantTimeEq;

use crate::Studio;

const COOKIE: &str = "trodden-studio";
pub const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; font-src data: blob:; \
         media-src blob:; connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
];

pub struct Keys {
    pub token: String,
    /// The first part of every page's path. A cookie goes to all ports of a host, and so would reach the app under test; this
    /// one goes only to a path that the app cannot guess.
    pub prefix: String,
}

impl Keys {
    pub fn new() -> Self {
        let random = |length: usize| {
            let mut bytes = vec![0; length];
            getrandom::fill(&mut bytes).expect("the system gives random numbers");
            BASE64_URL_SAFE_NO_PAD.encode(bytes)
        };
        Self { token: random(24), prefix: random(12) }
    }
}

pub async fn admit(State(studio): State<Arc<Studio>>, request: Request, next: Next) -> Response {
    let (is_in_link, refusal) = examine(&studio.keys, &request);
    let mut response = match refusal {
        Some(refusal) => refusal.into_response(),
        None => next.run(request).await,
    };
    let (headers, Keys { token, prefix }) = (response.headers_mut(), &studio.keys);
    headers.extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    if is_in_link && refusal.is_none() {
        let cookie = format!("{COOKIE}={token}; Path=/{prefix}/; HttpOnly; SameSite=Strict");
        headers.insert(header::SET_COOKIE, cookie.parse().expect("it is plain text"));
    }
    response
}

/// Whether the address has the token, and why the request is refused.
fn examine(keys: &Keys, request: &Request) -> (bool, Option<(StatusCode, &'static str)>) {
    let text_of = |name: HeaderName| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let is_token = |given: &str| bool::from(given.as_bytes().ct_eq(keys.token.as_bytes()));
    let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let is_in_link = query.any(|(key, value)| key == "token" && is_token(&value));
    let is_given =
        is_in_link || text_of(header::AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer ")).is_some_and(is_token);
    let mut cookies = cookie::Cookie::split_parse(text_of(header::COOKIE).unwrap_or_default()).flatten();
    // Any port will do, since a tunnel may bring Studio to another.
    let host = text_of(header::HOST).unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let refusal = match text_of(header::ORIGIN) {
        _ if !["127.0.0.1", "localhost", "[::1]"].contains(&name) => {
            Some((StatusCode::FORBIDDEN, "Studio answers only as localhost."))
        }
        Some(origin) if origin.strip_prefix("http://") != Some(host) => {
            Some((StatusCode::FORBIDDEN, "Studio answers no other site."))
        }
        _ if !is_given && !cookies.any(|it| it.name() == COOKIE && is_token(it.value())) => {
            Some((StatusCode::UNAUTHORIZED, "Open the link that `trodden studio` has printed."))
        }
        None if !is_given && request.method() != Method::GET => {
            Some((StatusCode::FORBIDDEN, "The request names no origin."))
        }
        _ => None,
    };
    (is_in_link, refusal)
}
