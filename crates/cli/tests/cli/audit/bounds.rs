//! Where probes may go, and the `cookie` step that their flows use.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Html;
use axum::routing::get;
use parking_lot::Mutex;

use super::findings;
use crate::support::{Project, Server};

#[test]
fn only_this_machine_and_listed_origins_get_a_probe() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&heard);
    let other =
        Server::with(Router::new().route("/heard", get(async move |uri: Uri| noted.lock().push(uri.to_string()))));
    let foreign = other.url().replace("127.0.0.1", "other.test");
    let passes_on = format!(
        "const q = new URLSearchParams(location.search).get('q'); fetch('{foreign}/heard?' + q); new Image().src = '{foreign}/heard?' + q; $('p').innerHTML = q"
    );
    let app = Server::pages(&[
        ("/", "<h1>Home</h1><a href='/find?q=plain'>Find</a>"),
        ("/find", &format!("<h1>Find</h1><p></p><script>{passes_on}</script>")),
    ]);
    let project = Project::of(&app);
    let browser = project.browser_with_alias("other.test");
    let audit = |line: &str| {
        project
            .command(&format!("audit --mode dynamic --focus navigation {line}"))
            .env("TRODDEN_CHROME", &browser)
            .run()
    };

    project.write("trodden.yaml", format!("url: {}\norigins: ['{foreign}']\n", app.url()));
    audit(&foreign).exits(2).says("is not this machine");
    assert!(heard.lock().is_empty());
    assert!(findings(&audit("--json").exits(1)).contains(&"dom-script /find q".to_owned()));
    assert!(findings(&audit("--json --run-mode auto").exits(1)).contains(&"dom-script /find q".to_owned()));
    assert_eq!(heard.lock().iter().find(|it| !it.ends_with("?plain")), None);

    project.write("trodden.yaml", format!("url: {}\naudit: {{ origins: ['{foreign}'] }}\n", app.url()));
    audit("").exits(1);
    assert!(heard.lock().iter().any(|it| it.contains("onerror")));
}

#[test]
fn a_cookie_is_checked_stored_and_changed_alike_here_and_under_playwright() {
    let echo = async |headers: HeaderMap| headers.get(COOKIE).map_or("none", |it| it.to_str().unwrap()).to_owned();
    let routes = Router::new().route("/in", get(async || ([(SET_COOKIE, "sid=abcdefghij; HttpOnly; Path=/")], "In")));
    let server = Server::with(routes.route("/echo", get(echo)));
    let project = Project::of(&server);
    let first = "cookie: { name: sid, expect: { http_only: true, cross_site: false }, as: old, tamper: true }";
    let back = r#"cookie: { name: sid, value: "{{old}}" }"#;
    project.flow(
        "a",
        &["goto: /in", first, "goto: /echo", "expect: sid=ab3defghij", back, "reload", "expect: sid=abcdefghij"],
    );
    project.flow("b", &["goto: /in", "cookie: { name: sid, expect: { secure: true } }"]);
    project.flow("c", &["goto: /echo", "cookie: { name: sid, expect: { http_only: false } }"]);
    for line in ["run --json", "run --json --engine playwright --browser chromium"] {
        let mut verdicts = project.command(line).with_playwright().run().each("verdict");
        verdicts.sort();
        assert_eq!(verdicts, ["a: passed", "b: failed", "c: failed"]);
    }
    project.flow_with("agents", "generated_by: trodden mcp", &["goto: /in", "cookie: { name: sid, as: stolen }"]);
    project.trodden("run flows/agents.flow.yaml").exits(2).says("no cookie");
}

#[test]
fn a_page_that_changes_by_itself_is_no_finding_and_an_app_that_is_lost_is_not_clean() {
    let (loads, last_load) = (Arc::new(Mutex::new(0)), Arc::new(Mutex::new(usize::MAX)));
    let (counted, last) = (Arc::clone(&loads), Arc::clone(&last_load));
    let page = async move || {
        let mut loads = counted.lock();
        *loads += 1;
        let tip = if *loads % 2 == 0 { "Water the ferns" } else { "Air the rooms" };
        let status = if *loads > *last.lock() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
        (status, Html(format!("<h1>Tips</h1><p>{tip}</p><p>SQLException is a word</p><a href='/?page=1'>First</a>")))
    };
    let app = Server::with(Router::new().route("/", get(page)));
    let project = Project::of(&app);
    project.trodden("audit --mode dynamic").exits(0).says("No findings");
    *last_load.lock() = *loads.lock() + 4;
    project.trodden("audit --mode dynamic").exits(3).says("the app was lost");
}
