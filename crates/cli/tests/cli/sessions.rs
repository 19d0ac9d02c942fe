//! Sign-ins that end, or whose tokens are good only once.

use std::collections::HashSet;
use std::sync::Arc;

use axum::Router;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use parking_lot::Mutex;

use crate::support::{Club, Project, Server};

/// Using a token twice is refused. The page exchanges its own whenever it is opened.
fn rotating(renew: &str) -> (Server, Project) {
    let tokens = Arc::<Mutex<HashSet<String>>>::default();
    let exchange = async move |headers: HeaderMap, body: String| {
        let cookie = headers.get(COOKIE).and_then(|it| it.to_str().ok()?.strip_prefix("token="));
        let (old, new) =
            (if body.is_empty() { cookie.unwrap_or_default() } else { &body }, format!("7{:032x}", fastrand::u128(..)));
        let is_good = old == "password" || tokens.lock().remove(old);
        tokens.lock().insert(new.clone());
        is_good.then(|| ([(SET_COOKIE, format!("token={new}; HttpOnly"))], new)).ok_or(StatusCode::UNAUTHORIZED)
    };
    let server = Server::with(Router::new().route("/token", post(exchange)));
    let script = format!(
        "const keep = (token) => {renew}; const ask = (body) => fetch('/token', {{ method: 'POST', body }}).then((it) => it.ok ? it.text() : Promise.reject()).then(keep)"
    );
    server.set_page("/login", &format!("<script>{script}</script><button onclick=\"ask('password').then(() => location.assign('/'))\">Sign in</button>"));
    server.set_page("/", &format!("<script>{script}; ask(localStorage.token).then(() => document.write('<button>Orders</button>'), () => document.write('<button>Ended</button>'))</script>"));
    let project = Project::empty();
    project
        .write("trodden.yaml", format!("url: {}\npeople: {{ ann: {{ sign_in: sign-in.flow.yaml }} }}", server.url()));
    project.write("sign-in.flow.yaml", "name: Sign in\nsteps: [goto: /login, click: Sign in, expect: Orders]");
    ["a", "b", "c"].into_iter().for_each(|name| _ = project.flow_with(name, "as: ann", &["expect: Orders"]));
    (server, project)
}

#[test]
fn flows_do_not_share_a_token_that_rotates() {
    for keep in ["localStorage.token = token", "undefined"] {
        let (_server, project) = rotating(keep);
        project.trodden("run --workers 2").exits(0).never_says("signed in again");
    }
}

#[test]
fn exported_tests_do_not_either() {
    let (_server, project) = rotating("undefined");
    project.command("run --engine playwright --browser chromium --workers 1").with_playwright().run().exits(0);
}

#[test]
fn a_flow_that_has_written_is_not_run_again_when_its_sign_in_ends() {
    let club = Club::open();
    let pay =
        "evaluate: \"fetch('/_status/200?_case=till&_report=paid', { method: 'POST' }).then(() => fetch('/expire'))\"";
    club.test("pay", "ann", &[pay, "goto: /home", "expect: Hello ann"]);
    club.command("run flows/t --timeout 1s").run().exits(1).says("it was not run again");
    assert_eq!(club.server.ledger("till"), ["paid"]);
}

#[test]
fn two_runs_do_not_use_one_code() {
    let club = Club::open();
    club.test("home", "sam", &["expect: Hello sam"]);
    for mut running in [(); 2].map(|()| club.command("run flows/t").spawn()) {
        running.wait().exits(0);
    }
}

#[test]
fn exported_tests_sign_in_once_and_try_a_wrong_password_once() {
    let club = Club::open();
    let form = ["goto: /login", "fill_form: { Name: '{{username}}', Password: '{{password}}' }", "click: Sign in"];
    // A session cannot be copied while a part of it is in the tab's own storage.
    let end = ["expect: Hello", "goto: /home", "evaluate: sessionStorage.clear()"];
    club.project.flow("sign-in", &[&form[..], &end].concat());
    club.test("a", "ann", &["expect: { text: Error, visible: false }"]).test("b", "ann", &["expect: Hello ann"]);
    club.command("run flows/t --engine playwright --browser chromium --workers 2").run().exits(0);
    assert_eq!(club.sign_ins(), ["ann"]);
    club.command("run flows/t --engine playwright --browser chromium --workers 1 --timeout 2s")
        .env("PASSWORD", "wrong-one")
        .run()
        .exits(1)
        .says("2 failed");
    assert_eq!(club.sign_ins(), ["ann"; 2]);
}
