//! A flow's tab may be wiped and given to the next. Nothing that the first has done may show there.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{any, get};

use crate::support::{Project, Server};

const LOOK: &str = "<link rel=stylesheet href=/old.css><button style='width: 100vw; height: 90vh'>Go</button><script type=module>
const text = async (path) => (await fetch(path)).text();
const files = [];
for await (const name of (await navigator.storage.getDirectory()).keys()) files.push(name);
await text('/pause');
const seen = {
  cookies: [document.cookie, await text('/who')], local: localStorage.length, session: sessionStorage.length, files,
  databases: await indexedDB.databases(), caches: await caches.keys(), workers: (await navigator.serviceWorker.getRegistrations()).length,
  name, history: [history.length, history.state, document.referrer, navigation.entries().length], size: [innerWidth, innerHeight],
  hover: $('button').matches(':hover'), permission: (await navigator.permissions.query({ name: 'clipboard-read' })).state,
  locks: (await navigator.locks.query()).held, user: await text('/user'),
};
if (location.search) seen.cached = [await text('/kept'), await text('/moved'), (await import('/me.js')).default];
await report(JSON.stringify(seen)); document.body.innerText = 'Seen';
</script>";

/// Each with a script or a step that leaves something, and whether the tab should be used again after it.
const RESIDUES: [(&str, &str, bool); 19] = [
    ("document.cookie = 'who=a'; await fetch('/_cookie?name=hidden&value=b&to=/who')", "", true),
    ("localStorage.a = sessionStorage.a = name = 'a'", "", true),
    ("await new Promise((done) => (indexedDB.open('a').onsuccess = done))", "", true),
    ("await (await caches.open('a')).add('/who')", "", true),
    ("await (await navigator.storage.getDirectory()).getFileHandle('a', { create: true })", "", true),
    ("history.pushState(1, '', '?1'); history.pushState(2, '', '?2')", "click: Go", true),
    ("navigator.locks.request('a', () => new Promise(() => {}))", "", true),
    (
        "onpagehide = onunload = onbeforeunload = () => (localStorage.a = sessionStorage.a = name = document.cookie = 'who=a')",
        "click: Go",
        true,
    ),
    ("setInterval(() => (localStorage.a = sessionStorage.a = document.cookie = 'who=a'), 1)", "", true),
    (
        "document.cookie = 'who=a'; await (await fetch('/kept')).text(); await fetch('/moved'); await import('/me.js')",
        "",
        false,
    ),
    ("await navigator.serviceWorker.register('/worker.js'); await navigator.serviceWorker.ready", "", false),
    ("navigator.sendBeacon('/late')", "", false),
    ("onpagehide = () => navigator.sendBeacon('/late')", "goto: /other", false),
    (
        "await new Promise((done) => { const r = new XMLHttpRequest(); r.open('GET', '/user?ask', true, 'a', 'b'); r.onloadend = done; r.send() })",
        "",
        false,
    ),
    ("fetch('/late', { keepalive: true })", "", false),
    ("onpagehide = () => fetch('/late', { keepalive: true })", "goto: /other", false),
    ("open('/other').name = 'a'", "", false),
    ("", "resize: { width: 500, height: 400 }", false),
    ("", "clipboard: a", false),
];

#[test]
fn nothing_passes_from_one_flow_to_the_next() {
    let fetched = Arc::<AtomicUsize>::default();
    let header = |headers: &HeaderMap, name: &str| headers.get(name).map_or("", |it| it.to_str().unwrap()).to_owned();
    let (counted, kept) = (Arc::clone(&fetched), ("cache-control", "max-age=600"));
    let old_file = async move || {
        counted.fetch_add(1, Ordering::Relaxed);
        [("content-type", "text/css"), ("last-modified", "Mon, 01 Jan 2024 00:00:00 GMT"), kept]
    };
    let user = async move |uri: axum::http::Uri, headers: HeaderMap| match header(&headers, "authorization") {
        none if none.is_empty() && uri.query().is_some() => {
            (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response()
        }
        given => given.into_response(),
    };
    let moved = async move |headers: HeaderMap| {
        (StatusCode::MOVED_PERMANENTLY, [("location", format!("/_delay?ms=0&body={}", header(&headers, "cookie")))])
    };
    let script = async move |headers: HeaderMap| {
        ([("content-type", "text/javascript"), kept], format!("export default '{}'", header(&headers, "cookie")))
    };
    let late = async || {
        tokio::time::sleep(Duration::from_millis(400)).await;
        [("set-cookie", "who=late")]
    };
    let server = Server::with(
        Router::new()
            .route("/old.css", get(old_file))
            .route("/who", get(async move |headers: HeaderMap| header(&headers, "cookie")))
            .route("/kept", get(async move |headers: HeaderMap| ([kept], header(&headers, "cookie"))))
            .route("/moved", get(moved))
            .route("/me.js", get(script))
            .route("/user", get(user))
            .route("/worker.js", get([("content-type", "text/javascript")]))
            .route("/pause", get(async || tokio::time::sleep(Duration::from_millis(450)).await))
            .route("/late", any(late)),
    );
    server.set_page("/", LOOK);
    server.set_page("/other", "Other");
    let see = |project: &Project, flags: &str| {
        let (before, files) = (server.ledger("").len(), fetched.load(Ordering::Relaxed));
        project.trodden(&format!("run --workers 1 --timeout 10s {flags}")).exits(0);
        (server.ledger("")[before..].to_vec(), fetched.load(Ordering::Relaxed) - files)
    };
    let look = |project: &Project, name: &str, query: &str| {
        _ = project.flow(name, &[&format!("goto: /{query}"), "expect: Seen"])
    };

    let mut wrong = Vec::new();
    let mut new = std::collections::HashMap::new();
    for (script, step, is_reused) in RESIDUES {
        let (project, query) = (Project::of(&server), if script.contains("/kept") { "?cached" } else { "" });
        look(&project, "b", query);
        let fresh = new.entry(query).or_insert_with(|| see(&project, "").0).clone();
        let page = format!(
            "<link rel=stylesheet href=/old.css><button>Go</button><script type=module>{script}; document.body.append('Left')</script>"
        );
        server.set_page("/leave", &page);
        project
            .flow("a", &Vec::from_iter(["goto: /leave", "expect: Left", step].into_iter().filter(|it| !it.is_empty())));
        let (seen, files) = see(&project, "");
        if seen != fresh || seen.len() != 1 || (files == 1) != is_reused {
            wrong.push(format!("{script} {step}: {seen:?}, not {fresh:?}; the style sheet was fetched {files} times"));
        }
        if script.starts_with("localStorage") {
            assert_eq!(see(&project, "--no-reuse").1, 2);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn nor_does_a_cookie_that_a_request_step_was_given() {
    let server = Server::with(
        Router::new().route("/who", get(async |headers: HeaderMap| format!("{:?}", headers.get("cookie")))),
    );
    let (project, asking) =
        (Project::of(&server), |text| format!("request: {{ url: /who, expect: {{ body: {{ contains: {text} }} }} }}"));
    project
        .flow("a", &["request: { url: '/_cookie?name=who&value=fern&to=/who' }", &asking("fern")])
        .flow("b", &[&asking("None")]);
    project.trodden("run --workers 1").exits(0);
}
