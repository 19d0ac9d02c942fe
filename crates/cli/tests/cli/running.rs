//! Which flows run, where, as what device, and how they compare with earlier runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use serde_json::json;
use tokio::sync::Barrier;

use crate::support::{Project, Server};

#[test]
fn flows_are_chosen_by_path_tag_and_name() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project.flow_with("auth/login", "tags: [smoke]", &["goto: /"]).flow("shop/pay", &["goto: /"]);
    project.flow_with("shop/new", "tags: [smoke]\nstatus: draft", &["goto: /"]);
    let ran = |flags: &str| project.trodden(&format!("run --json {flags}")).exits(0).each("verdict");
    assert_eq!(ran("flows/shop"), ["shop/new: skipped", "shop/pay: passed"]);
    assert_eq!(ran("flows/shop/new.flow.yaml"), ["shop/new: passed"]);
    assert_eq!(ran("--tag @Smoke"), ["auth/login: passed", "shop/new: skipped"]);
    assert_eq!(ran("--grep PAY$"), ["shop/pay: passed"]);
    let from_below = project.command("run --json .").inside(project.path("flows/auth")).run().exits(0);
    assert_eq!(from_below.each("path"), ["auth/login: flows/auth/login.flow.yaml"]);

    project.trodden("run --tag slow").exits(2).says("nothing to run: no flow has such a tag and name");
    project.trodden("run --grep new").exits(2).says("there are only drafts");
    project.trodden("run --grep (").exits(2).says("--grep takes a regular expression");
    project.trodden("run flows/gone").exits(2).says("there is no file or folder flows/gone");
    Project::empty().trodden("run").exits(2).says("`trodden init` writes a first one");
}

#[test]
fn runs_are_compared_within_their_environment() {
    let [local, staging] = [(); 2].map(|()| Server::pages(&[("/a", "A")]));
    let project = Project::empty();
    let config =
        format!("environments:\n  local: {{ url: '{}' }}\n  staging: {{ url: '{}' }}\n", local.url(), staging.url());
    project.write("trodden.yaml", config);
    project.flow("a", &["goto: { url: /a, status: 200 }"]).flow("b", &["goto: { url: /b, status: 200 }"]);
    project.trodden("run").exits(2).says("the app's address is not known");
    project.trodden("run --env stagin").exits(2).says("did you mean `staging`?");

    assert_eq!(project.trodden("run --env local --json").exits(1).each("change"), ["a: new", "b: new"]);
    staging.set_page("/b", "B");
    assert_eq!(project.trodden("run --env staging --json").exits(0).each("change"), ["a: new", "b: new"]);
    local.set_page("/b", "B");
    project.flow("a", &["goto: { url: /moved, status: 200 }"]).flow("c", &["goto: /a"]);
    let third = project.trodden("run --env local --json").exits(1).says("1 regression, 1 fix, 1 new");
    assert_eq!(third.each("change"), ["a: regression", "b: fix", "c: new"]);

    let runs = project.trodden("runs --json --limit 2").json();
    let summary =
        runs.as_array().unwrap().iter().map(|run| json!([run["id"], run["environment"], run["totals"]["passed"]]));
    assert_eq!(Vec::from_iter(summary), [json!([3, "local", 2]), json!([2, "staging", 2])]);
    project.trodden("runs").exits(0).says("2 passed, 1 failed  1 regression, 1 fix, 1 new");
}

#[test]
fn only_retries_that_were_asked_for_make_a_flow_flaky() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&visits);
    let third_time = async move || match counted.fetch_add(1, Ordering::Relaxed) {
        2 => (StatusCode::OK, "up"),
        _ => (StatusCode::BAD_GATEWAY, "down"),
    };
    let server = Server::with(Router::new().route("/", get(third_time)));
    let project = Project::of(&server);
    project.flow("a", &["goto: /"]);
    assert_eq!(project.trodden("run --json").exits(1).each("verdict"), ["a: failed"]);
    assert_eq!(project.trodden("run --json --retries 5 --junit out.xml").exits(0).each("verdict"), ["a: flaky"]);
    assert!(project.read("out.xml").contains(r#"<flakyFailure message="the server answered with status 502""#));
    assert_eq!(project.trodden("run --json --retries 2").exits(1).each("verdict"), ["a: failed"]);
    assert_eq!(visits.load(Ordering::Relaxed), 1 + 2 + 3);
}

#[test]
fn each_flow_starts_with_clean_state() {
    let page = "<script>(async () => {
        const databases = await indexedDB.databases();
        report([document.cookie, localStorage.length, sessionStorage.length, databases.length, (await caches.keys()).length, name]);
        document.cookie = 'seen=1; max-age=999';
        localStorage.seen = sessionStorage.seen = window.name = 1;
        await caches.open('seen');
        indexedDB.open('seen').onsuccess = () => document.title = 'Stored';
    })()</script>";
    let server = Server::pages(&[("/", page)]);
    let project = Project::of(&server);
    project
        .flow("a", &["expect: { title: Stored }", "reload", "expect: { title: Stored }"])
        .flow("b", &["expect: { title: Stored }"]);
    project.trodden("run --workers 1").exits(0);
    assert_eq!(server.ledger(""), [",0,0,0,0,", "seen=1,1,1,1,1,1", ",0,0,0,0,"]);
}

#[test]
fn flows_run_side_by_side() {
    let both = Arc::new(Barrier::new(2));
    let meet = async move || both.wait().await.is_leader().to_string();
    let server = Server::with(Router::new().route("/", get(meet)));
    let project = Project::of(&server);
    project.flow("a", &["goto: /"]).flow("b", &["goto: /"]).trodden("run --workers 2").exits(0).says("2 passed");
}

#[test]
fn devices_set_the_screen_the_agent_and_touch() {
    let page =
        "<meta name=viewport content='width=device-width'><button onclick=\"report([innerWidth, devicePixelRatio,
        /iPhone|Android/.exec(navigator.userAgent), navigator.maxTouchPoints > 0])\">Tell</button>";
    let server = Server::pages(&[("/", page)]);
    let project = Project::of(&server);
    project.flow("a", &["click: Tell"]).flow_with("b", "device: iPhone 15", &["click: Tell"]);
    project.trodden("run --workers 1").exits(0);
    project.command("run --grep ^b --device").args(["Pixel 7"]).run().exits(0).says("on Pixel 7");
    assert_eq!(server.ledger(""), ["1280,1,,false", "393,3,iPhone,true", "412,2.625,Android,true"]);
    project.command("run --device").args(["Pixle 7"]).run().exits(2).says("Pixel 7");
}

#[test]
fn settings_come_from_trodden_yaml() {
    let server = Server::pages(&[("/", "<button data-qa=tell onclick='report(innerWidth)'>Tell</button>")]);
    let project = Project::empty();
    let settings = "flows: e2e\ntimeout: 1100ms\nviewport: { width: 500, height: 400 }\ntest_id_attribute: data-qa";
    project.write("trodden.yaml", format!("url: {}\n{settings}\n", server.url()));
    project.write("e2e/a.flow.yaml", "name: a\nsteps:\n  - click: { test_id: tell }\n  - click: Missing\n");
    project.trodden("run").exits(1).says(r#"nothing matches text "Missing" after 1100ms"#);
    assert_eq!(server.ledger(""), ["500"]);
}

#[test]
fn a_template_presets_only_what_is_not_set() {
    let page = "<meta name=viewport content='width=device-width'><script>report(innerWidth)</script>Here";
    let server = Server::pages(&[("/", page)]);
    let project = Project::empty();
    project.flow("a", &["expect: Here"]);
    let with = |settings: &str| project.write("trodden.yaml", format!("url: {}\n{settings}\n", server.url()));
    with("template: canvas").trodden("run").exits(0);
    with("template: mobile-first").trodden("run").exits(0);
    with("template: mobile-first").trodden("source flows/a.flow.yaml").says("Pixel 7").says("actionTimeout: 10");
    with("template: mobile-first\nviewport: { width: 500, height: 400 }").trodden("run").exits(0);
    assert_eq!(server.ledger(""), ["1920", "412", "500"]);
    with("template: shop").trodden("run").exits(2).says("ecommerce");
}

#[test]
fn a_writer_runs_alone_and_readers_together() {
    let readers = Arc::new(Barrier::new(2));
    let meet = async move || readers.wait().await.is_leader().to_string();
    let server = Server::with(Router::new().route("/meet", get(meet)));
    server.set_page(
        "/",
        "<button onclick=\"report('write')\">Write</button><button onclick=\"report('read')\">Read</button>",
    );
    let project = Project::of(&server);
    project.flow_with("a", "writes: [books]", &["wait_for: 2s", "click: Write"]);
    for name in ["b", "c"] {
        project.flow_with(name, "reads: [books]", &["click: Read", "goto: /meet"]);
    }
    project.trodden("run --workers 2").exits(0).says("3 passed");
    assert_eq!(server.ledger(""), ["write", "read", "read"]);
}
