//! Cookies, as the protocol has them.

use serde_json::{Value, json};
use url::Url;

use super::Firefox;
use crate::driver::calls::{done, items, owned, text, then};
use crate::driver::{Pending, ready};
use crate::{Cookie, NewCookie};

const SAME_SITE: [&str; 3] = ["None", "Lax", "Strict"];

impl Firefox {
    pub(super) fn read_cookies(&self, context: &str) -> Pending<Vec<Cookie>> {
        let read = |told: &Value| Cookie {
            name: owned(&told["name"]),
            value: owned(&told["value"]["value"]),
            domain: owned(&told["domain"]),
            path: owned(&told["path"]),
            secure: told["secure"] == true,
            http_only: told["httpOnly"] == true,
            same_site: SAME_SITE
                .iter()
                .find(|it| it.eq_ignore_ascii_case(text(&told["sameSite"])))
                .map(|it| it.to_string()),
            as_told: told.clone(),
        };
        let reply = self.ask("storage.getCookies", json!({ "partition": partition(context) }));
        then(reply, move |reply| Ok(items(&reply["cookies"]).map(read).collect()))
    }

    pub(super) fn write_cookie(&self, context: &str, cookie: &Value) -> Pending {
        done(self.ask("storage.setCookie", json!({ "cookie": cookie, "partition": partition(context) })))
    }

    /// The protocol takes any cookie, so one that no browser would take from that address is dropped here.
    pub(super) fn add_cookie(&self, context: &str, cookie: &NewCookie) -> Pending {
        let Ok(url) = Url::parse(&cookie.url) else { return ready(Ok(())) };
        let host = url.host_str().unwrap_or_default();
        let named = cookie.domain.as_deref().map(|domain| domain.trim_start_matches('.').to_ascii_lowercase());
        if named.as_ref().is_some_and(|domain| !format!(".{host}").ends_with(&format!(".{domain}"))) {
            return ready(Ok(()));
        }
        let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
        let mut told = json!({
            "name": cookie.name,
            "value": { "type": "string", "value": cookie.value },
            "domain": named.filter(|_| url.domain().is_some()).map_or(host.to_owned(), |domain| format!(".{domain}")),
            "path": cookie.path.as_deref().or(folder).unwrap_or("/"),
            "secure": cookie.secure,
            "httpOnly": cookie.http_only,
        });
        cookie.same_site.iter().for_each(|it| told["sameSite"] = it.to_ascii_lowercase().into());
        cookie.expires.iter().for_each(|it| told["expiry"] = (*it).max(0).into());
        self.write_cookie(context, &told)
    }
}

fn partition(context: &str) -> Value {
    json!({ "type": "storageKey", "userContext": context })
}

/// Those that a browser sends there, in its order.
pub(super) fn sent_to(address: &str, mut cookies: Vec<Cookie>) -> Vec<Cookie> {
    let Ok(url) = Url::parse(address) else { return Vec::new() };
    let host = url.host_str().unwrap_or_default();
    let is_local = matches!(host, "localhost" | "127.0.0.1" | "[::1]") || host.ends_with(".localhost");
    let is_under = |path: &str| {
        url.path()
            .strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || path.ends_with('/'))
    };
    cookies.retain(|it| it.is_for(host) && is_under(&it.path) && (!it.secure || is_local || url.scheme() == "https"));
    cookies.sort_by_key(|it| std::cmp::Reverse(it.path.len()));
    cookies
}
