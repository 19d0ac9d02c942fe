//! The evidence that a POST which sounds like a search or a sign-in is one, and stores nothing.

use serde_json::Value;
use trodden_browser::{Outgoing, Reply};

use super::body::{Body, json_fields};
use super::carry::id_made;
use super::writes::{Role, is_deletion, is_refusal, is_thing_to_keep, names_action, query_of, role_of, words_of};

const ASKING: [&str; 24] = [
    "q",
    "query",
    "search",
    "term",
    "keyword",
    "filter",
    "where",
    "sort",
    "order",
    "dir",
    "direction",
    "page",
    "pagination",
    "limit",
    "offset",
    "size",
    "cursor",
    "start",
    "skip",
    "take",
    "length",
    "draw",
    "field",
    "column",
];
const CREDENTIALS: [&str; 14] = [
    "password",
    "passwd",
    "pass",
    "pwd",
    "passcode",
    "pin",
    "otp",
    "totp",
    "code",
    "token",
    "secret",
    "assertion",
    "credential",
    "grant",
];

fn has_word(name: &str, among: &[&str]) -> bool {
    words_of(name).iter().any(|word| among.contains(&&**word) || among.contains(&word.trim_end_matches('s')))
}

/// True for a field that says what to show, such as `q` or `sort`.
pub(super) fn asks(field: &str) -> bool {
    has_word(field, &ASKING)
}

/// The names of the body's fields, but for those that any form has. `None` if the body is not understood.
fn content_of(request: &Outgoing) -> Option<Vec<String>> {
    let body = Body::of(request);
    let is_content = |name: &String| {
        let name = name.trim_start_matches('/').to_lowercase();
        !(names_action(&name)
            || ["_token", "utf8", "commit", "submit", "button", "next"].contains(&&*name)
            || ["csrf", "xsrf", "authenticity", "verificationtoken"].iter().any(|word| name.contains(word)))
    };
    (request.body.is_empty() || !matches!(body, Body::Other))
        .then(|| body.fields().into_iter().map(|(name, _)| name).filter(is_content).collect())
}

pub(super) fn only_asks(request: &Outgoing) -> bool {
    content_of(request).is_some_and(|names| names.iter().all(|name| asks(name)))
}

fn has_credential(request: &Outgoing) -> bool {
    let in_query = query_of(request).into_iter().map(|(name, _)| name);
    content_of(request).into_iter().flatten().chain(in_query).any(|name| has_word(&name, &CREDENTIALS))
}

/// Signing in takes a credential, and signing out or renewing takes nothing.
pub(super) fn may_sign_in(request: &Outgoing) -> bool {
    has_credential(request) || content_of(request).is_some_and(|names| names.is_empty())
}

/// True for a list or a piece of a page.
pub(super) fn brings_data(reply: &Reply) -> bool {
    fn has_list(json: &Value) -> bool {
        json.is_array() || json.as_object().is_some_and(|entries| entries.values().any(has_list))
    }
    let is_data = match serde_json::from_slice(&reply.body) {
        Ok(json) => has_list(&json),
        Err(_) => reply.body.trim_ascii_start().starts_with(b"<"),
    };
    (200..300).contains(&reply.status) && is_data && !has_made(reply)
}

/// True for a reply such as "ok", which gives the page nothing to show.
pub(super) fn only_acknowledges(reply: &Reply) -> bool {
    const LONGEST: usize = 64;
    reply.status >= 400 || (reply.body.len() <= LONGEST && !brings_data(reply))
}

fn has_made(reply: &Reply) -> bool {
    reply.status == 201 && (id_made(reply).is_some() || reply.body.is_empty())
}

/// For a request that is likely a read or a sign-in: true unless the reply bears that out.
pub(super) fn seems_to_store(request: &Outgoing, reply: &Reply, unique: &str) -> bool {
    let header = |wanted: &str| reply.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
    if is_refusal(reply) {
        return false;
    }
    if role_of(request) == Role::LikelyRead {
        let leads_to_results = header("location").is_some_and(|(_, to)| to.contains('?'));
        return has_made(reply) || (is_thing_to_keep(request) && !brings_data(reply) && !leads_to_results);
    }
    let fields = serde_json::from_slice(&reply.body).map(|json| json_fields(&json)).unwrap_or_default();
    let gives_token = fields.iter().any(|(name, _)| has_word(name, &["token", "jwt"]));
    let is_new =
        reply.status == 201 || id_made(reply).is_some() || String::from_utf8_lossy(&request.body).contains(unique);
    // Some apps set a cookie with every reply, so it takes two of the three.
    let signs = [has_credential(request), header("set-cookie").is_some(), !is_new];
    !(is_deletion(request) || gives_token || signs.into_iter().filter(|sign| *sign).count() >= 2)
}

#[cfg(test)]
mod tests {
    use super::super::request;
    use super::*;

    #[test]
    fn the_reply_has_to_bear_out_a_read_or_a_sign_in() {
        for (line, body, status, header, reply, stores) in [
            ("POST /sessions", "user=ann&password=x", 302, "Set-Cookie", "", false),
            ("POST /sessions", "user=k3y&password=x", 201, "", r#"{"accessToken": "t"}"#, false),
            ("POST /sessions", "title=Yoga+k3y&code=B2", 200, "", "{}", true),
            ("POST /sessions", "", 201, "Set-Cookie", r#"{"id": 4}"#, true),
            ("POST /sessions", "", 204, "", "", true),
            ("DELETE /session", "", 204, "", "", false),
            ("POST /list", "page=2", 200, "", r#"{"rows": []}"#, false),
            ("POST /filter", "query=red", 200, "", r#"{"ok": true}"#, true),
            ("POST /search", "q=red", 201, "", r#"{"id": 4, "hits": []}"#, true),
            ("POST /count", "q=red", 200, "", "3", false),
        ] {
            let reply = Reply { status, headers: vec![(header.into(), "a=b".into())], body: reply.into() };
            assert_eq!(seems_to_store(&request(line, body), &reply, "k3y"), stores, "{line} {body}");
        }
    }
}
