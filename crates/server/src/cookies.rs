//! The server's cookies.

use axum::http::{HeaderMap, HeaderValue, header};
use cookie::{Cookie, SameSite};

use crate::{App, DAY, MINUTE};

#[derive(Clone, Copy)]
pub struct Kind {
    name: &'static str,
    /// In milliseconds.
    pub life: i64,
    /// What it is sealed for, which is no organisation's id. A session is only a random token.
    seal: Option<i64>,
}

pub const SESSION: Kind = Kind { name: "trodden-session", life: 30 * DAY, seal: None };
/// Shows that this browser has known a password. It outlasts signing out.
pub const BROWSER: Kind = Kind { name: "trodden-browser", life: 400 * DAY, seal: Some(-1) };
/// What has come of a form.
pub const SEQUEL: Kind = Kind { name: "trodden-sequel", life: MINUTE, seal: Some(-2) };

impl App {
    pub fn read_cookie(&self, headers: &HeaderMap, kind: Kind) -> Option<String> {
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|it| it.name() == kind.name)?;
        kind.seal.map_or(Some(cookie.value().to_owned()), |owner| self.seal.reveal(cookie.value(), owner))
    }

    /// With no value, it is removed.
    pub fn write_cookie(&self, headers: &mut HeaderMap, kind: Kind, value: Option<&str>) {
        let life = cookie::time::Duration::milliseconds(value.map_or(0, |_| kind.life));
        let value = value.map(|value| kind.seal.map_or(value.to_owned(), |owner| self.seal.close(value, owner)));
        // Lax, so that a link in a pull request opens its run.
        let cookie = Cookie::build((kind.name, value.unwrap_or_default())).path("/").same_site(SameSite::Lax);
        let cookie = cookie.http_only(true).secure(self.url.starts_with("https:")).max_age(life);
        headers.append(header::SET_COOKIE, HeaderValue::try_from(cookie.to_string()).expect("it is plain text"));
    }
}
