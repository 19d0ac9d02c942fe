//! Telling the requests that a flow is there to cause from those that merely happen.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use trodden_browser::{Outgoing, Reply};

use super::body::Body;
use super::picks::without_indexes;
use super::reads::{may_sign_in, only_asks};
use crate::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::run) enum Role {
    Read,
    /// Signing in or out.
    Session,
    /// By its name and its fields. Its reply may still show that it stores something.
    LikelyRead,
    LikelySession,
    /// Analytics, logging and the like.
    Background,
    Effect,
}

static SIGN_IN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^((log|sign)[_-]?(in|out)(\w\w+)?|log[_-]?(on|off)|authenticate)$"));
/// Each may as well be one of the app's records.
static SESSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^((log|sign)[_-]?(in|on|out|off)\w*|sessions?|token|refresh|auth|authorize|credentials|callback|csrf|2fa|mfa|t?otp)$",
    )
});
static READ: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^_?(search|query|filter|lookup|list|count|validate|preview|autocomplete|suggest\w*)$")
});
static THING_TO_KEEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(query|filter|list|suggestions?)(\.json|\.php)?$"));
static BACKGROUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|[./_-])(analytics|telemetry|metrics|beacon|collect|track|tracking|heartbeat|keepalive|ping|poll|rum|sentry|envelope|socket\.io|csp-report)($|[./])",
    )
});
/// An element with something to say, or a field that is marked.
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)<[^<>]*\s(aria-invalid=["']?true|class=(["'][^"']*\b)?(is-invalid|has-error|field_with_errors)\b)[^<>]*>|<[^<>]*\sclass=(["'][^"']*\b)?(error(s|list|note)|alert-danger)\b[^<>]*>(\s*<\w[^<>]*>)*\s*[^<\s]"#,
    )
});
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^<[^>]*([\s\x22'](hidden|d-none)\b|display:\s*none)"));
static UNSHOWN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?is)<script.*?</script>|<style.*?</style>|<template.*?</template>|<dialog.*?</dialog>|<!--.*?-->")
});
static QUESTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)>[^<>]*are you sure[^<>]*<"));
static POSTING_FORM: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)<form[^>]*method=["']?post"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));

pub(in crate::run) fn role_of(request: &Outgoing) -> Role {
    if ["GET", "HEAD", "OPTIONS"].contains(&&*request.method) {
        return Role::Read;
    }
    let path = path_of(&request.url);
    let last = last_of(&path).split('.').next().unwrap_or_default();
    let is_post = request.method == "POST";
    // `/users/3/token` is a record's, and not this session's.
    let is_own = !path.split('/').any(|part| is_number(part) || (!is_post && is_id(part) && part.len() > 8));
    match Body::of(request).operation() {
        Some(operation) if operation.is_mutation == Some(false) => Role::Read,
        Some(operation) if SIGN_IN.is_match(&operation.name) => Role::Session,
        Some(operation) if SESSION.is_match(&operation.name) && may_sign_in(request) => Role::LikelySession,
        Some(operation) if operation.is_mutation.is_none() && only_gets(&operation.name) => Role::LikelyRead,
        Some(_) => Role::Effect,
        None if is_own && SIGN_IN.is_match(last) => Role::Session,
        None if is_own && SESSION.is_match(last) && may_sign_in(request) => Role::LikelySession,
        // Even as a beacon, which is how a page that is being left sends what it had offered to undo.
        None if is_deletion(request) => Role::Effect,
        None if ["Ping", "CSPViolationReport"].contains(&&*request.kind) => Role::Background,
        // A form, a PUT or a DELETE is somebody's doing, whatever its address sounds like.
        None if is_post && request.kind != "Document" && sounds_like_background(request, &path) => Role::Background,
        None if sounds_like_a_read(request) && (!is_thing_to_keep(request) || only_asks(request)) => Role::LikelyRead,
        None => Role::Effect,
    }
}

pub(in crate::run) fn sounds_like_a_read(request: &Outgoing) -> bool {
    let path = path_of(&request.url);
    let last = last_of(&path);
    request.method == "POST"
        && (READ.is_match(last.split('.').next().unwrap_or_default()) || only_gets(last))
        && !is_deletion(request)
        && !says(request, &["add", "create", "save"])
}

/// True if it is called by a word that is a noun too: `/list` may be a shopping list.
pub(super) fn is_thing_to_keep(request: &Outgoing) -> bool {
    THING_TO_KEEP.is_match(last_of(&path_of(&request.url)))
}

/// Not for a record, as `/poll/3/vote` is, nor because of what the app's own host is called.
fn sounds_like_background(request: &Outgoing, path: &str) -> bool {
    let is_own_site = request.header("origin").is_some_and(|origin| request.url.starts_with(&format!("{origin}/")));
    let address = if is_own_site { path } else { request.url.split('?').next().unwrap_or_default() };
    BACKGROUND.find(address).is_some_and(|found| !address[found.end()..].split('/').any(is_number))
}

/// Such as `getNotes` or `notes.list`, and unlike `getOrCreate` or `list-items`.
fn only_gets(name: &str) -> bool {
    let call = name.rsplit('.').next().unwrap_or_default();
    let words = words_of(call);
    READ.is_match(call)
        || (words.first().is_some_and(|verb| verb == "get" || verb == "fetch")
            && !words.iter().any(|word| word == "or" || word == "and"))
}

pub(super) fn words_of(name: &str) -> Vec<String> {
    WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).collect()
}

fn last_of(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub(in crate::run) fn is_number(segment: &str) -> bool {
    segment.parse::<u64>().is_ok()
}

/// True if one of `verbs` is a part of the path, or begins or ends the name of what is called.
pub(super) fn says(request: &Outgoing, verbs: &[&str]) -> bool {
    let (path, body) = (path_of(&request.url), Body::of(request));
    let is_verb = |word: &str| verbs.iter().any(|verb| word.eq_ignore_ascii_case(verb));
    let fields = body.fields().into_iter().chain(query_of(request));
    let mut names = fields
        .filter(|(name, _)| names_action(name))
        .map(|(_, value)| value)
        .chain(body.operation().map(|operation| operation.name))
        // A longer one is a record's slug.
        .chain(Some(last_of(&path).to_owned()).filter(|last| words_of(last).len() <= 3));
    path.split('/').any(is_verb)
        || names.any(|name| {
            let words = words_of(name.trim_end_matches(".php"));
            words.first().into_iter().chain(words.last()).any(|word| is_verb(word))
        })
}

pub(super) fn query_of(request: &Outgoing) -> Vec<(String, String)> {
    url::Url::parse(&request.url).map(|url| url.query_pairs().into_owned().collect()).unwrap_or_default()
}

pub(super) fn names_action(field: &str) -> bool {
    ["_method", "action", "_action", "intent"].contains(&field.trim_start_matches('/'))
}

/// True for a field that says which record is meant, or what to do with it. With another value, it harms another.
pub(super) fn aims(field: &str) -> bool {
    let name = field.rsplit('/').find(|part| !is_number(part)).unwrap_or_default().trim_end_matches("[]");
    names_action(field) || ["id", "_id", "ids", "pk", "uuid", "_selected_action"].contains(&&*name.to_lowercase())
}

pub(super) fn path_of(url: &str) -> String {
    url::Url::parse(url).map_or_else(|_| url.to_owned(), |url| url.path().to_owned())
}

pub(in crate::run) fn is_id(segment: &str) -> bool {
    let is_version = segment.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    segment.contains(|c: char| c.is_ascii_digit()) && !is_version
}

/// The method and the path, with `*` for each part that differs from run to run.
pub(super) fn shape_of(request: &Outgoing, unique: &str) -> String {
    let path = path_of(&request.url);
    let parts: Vec<_> =
        path.split('/').map(|part| if is_id(part) || part.contains(unique) { "*" } else { part }).collect();
    let operation = Body::of(request).operation().map(|operation| format!(" {}", operation.name));
    format!("{} {}{}", request.method, parts.join("/"), operation.unwrap_or_default())
}

/// The shape and the names of the fields, which tell a read from a write where one address serves for both.
pub(super) fn kind_of(request: &Outgoing, unique: &str) -> String {
    let name = |(name, value): (String, String)| if names_action(&name) { value } else { without_indexes(&name) };
    let names: BTreeSet<_> = Body::of(request).fields().into_iter().map(name).collect();
    format!("{} {names:?}", shape_of(request, unique))
}

pub(in crate::run) fn is_deletion(request: &Outgoing) -> bool {
    request.method == "DELETE" || says(request, &["delete", "destroy", "remove"])
}

/// True if it changes a record that is there already.
pub(super) fn is_edit(request: &Outgoing) -> bool {
    let names_record = path_of(&request.url).split('/').any(is_id)
        || query_of(request).iter().any(|(name, _)| name == "id")
        || says(request, &["edit", "change", "update", "rename", "set", "put", "patch", "settings", "profile"]);
    !is_deletion(request) && (request.method != "POST" || (names_record && !says(request, &["add", "new", "create"])))
}

fn markup_of(reply: &Reply) -> String {
    UNSHOWN.replace_all(&String::from_utf8_lossy(&reply.body), "").into_owned()
}

/// True if the app would not do it: an error status, or the form again with complaints.
pub(super) fn is_refusal(reply: &Reply) -> bool {
    reply.status >= 400
        || (reply.status == 200 && REFUSAL.find_iter(&markup_of(reply)).any(|found| !HIDDEN.is_match(found.as_str())))
}

/// True for a page that only asks whether to go ahead.
pub(super) fn is_question(reply: &Reply) -> bool {
    let markup = markup_of(reply);
    reply.status == 200 && !is_refusal(reply) && QUESTION.is_match(&markup) && POSTING_FORM.is_match(&markup)
}

#[cfg(test)]
mod tests {
    use super::super::request;
    use super::*;

    #[test]
    fn only_what_a_flow_means_to_change_is_an_effect() {
        for (line, body, role) in [
            ("GET /books/1/delete", "", Role::Read),
            ("POST /admin/login/?next=/", "", Role::Session),
            ("POST /admin/auth/user/add/", "", Role::Effect),
            ("POST /authors", "", Role::Effect),
            ("POST /api/analytics/event", "", Role::Background),
            ("PUT /api/metrics/4", "", Role::Effect),
            ("POST /api/books/_search", "", Role::LikelyRead),
            ("POST /graphql", r#"{"query": "query Books { books }"}"#, Role::Read),
            ("POST /graphql", r#"{"query": "mutation Login { login }"}"#, Role::Session),
            ("POST /graphql", r#"{"query": "mutation AddBook { add }"}"#, Role::Effect),
            ("POST /api/saved", r#"{"query": "red mugs"}"#, Role::Effect),
            ("POST /api/saved", r#"{"query": "status:{open}"}"#, Role::Effect),
            ("POST /graphql", r#"{"query": "fragment F on B { id } mutation { drop { ...F } }"}"#, Role::Effect),
            ("POST /graphql", r##"{"query": "# Adds\nmutation ($a: A = {b: 1}) { add }"}"##, Role::Effect),
            ("POST /graphql", r#"{"query": "query A { a } mutation B { b }", "operationName": "A"}"#, Role::Read),
            ("POST /graphql", r#"[{"query": "{ books }"}, {"query": "{ me }"}]"#, Role::Read),
            ("POST /graphql", r#"[{"query": "{ books }"}, {"query": "mutation { add }"}]"#, Role::Effect),
            ("POST /rpc", r#"{"jsonrpc": "2.0", "method": "books.list"}"#, Role::LikelyRead),
            ("POST /api/getBooks", "", Role::LikelyRead),
            ("POST /api/getOrCreateBook", "", Role::Effect),
            ("POST /api/track/delete", "", Role::Effect),
            ("POST /api/poll/3/vote", "", Role::Effect),
            ("POST /api/12/envelope/", "", Role::Background),
            ("DELETE /api/session", "", Role::LikelySession),
            ("POST /oauth2/token", "grant_type=password", Role::LikelySession),
            ("POST /sessions", "authenticity_token=a&user[password]=x", Role::LikelySession),
            ("POST /sessions", "authenticity_token=a&title=Yoga", Role::Effect),
            ("POST /list", r#"{"page": 2, "sort": {"by": "name"}}"#, Role::LikelyRead),
            ("POST /list", "item=Milk", Role::Effect),
            ("POST /filter", "name=Mine&query=red", Role::Effect),
            ("POST /search", "q=red&action=save", Role::Effect),
            ("DELETE /users/3/credentials", "", Role::Effect),
        ] {
            assert_eq!(role_of(&request(line, body)), role, "{line} {body}");
        }
    }

    #[test]
    fn edits_and_deletions_are_known_by_any_of_their_names() {
        for (line, body, edit_and_deletion) in [
            ("POST /graphql", r#"{"query": "mutation ($id: ID!) { deleteBook(id: $id) }"}"#, (false, true)),
            ("POST /graphql", r#"{"query": "mutation BookUpdate { a }"}"#, (true, false)),
            ("POST /teams/1/remove_member", "", (false, true)),
            ("POST /books/1", r#"{"intent": "delete"}"#, (false, true)),
            ("POST /book.php?id=3", "", (true, false)),
            ("POST /teams/1/addMember", "", (false, false)),
            ("PUT /posts/remove-stains-from-wool", "", (true, false)),
        ] {
            let request = request(line, body);
            assert_eq!((is_edit(&request), is_deletion(&request)), edit_and_deletion, "{line} {body}");
        }
    }

    #[test]
    fn only_what_a_page_shows_makes_it_a_refusal_or_a_question() {
        for (page, refusal_and_question) in [
            ("<ul class='errorlist'><li>Taken</li></ul>", (true, false)),
            ("<input aria-invalid=true>", (true, false)),
            ("<style>[aria-invalid=true] { color: red }</style>", (false, false)),
            ("<div class='errors'> </div>Saved", (false, false)),
            ("<p class='alert-danger' hidden>Offline</p>", (false, false)),
            ("<p>Are you sure?</p><form method=post>", (false, true)),
            ("<form method=post onsubmit='return confirm(`Are you sure?`)'><button>", (false, false)),
        ] {
            let reply = Reply { status: 200, headers: Vec::new(), body: page.into() };
            assert_eq!((is_refusal(&reply), is_question(&reply)), refusal_and_question, "{page}");
        }
    }
}
