//! That the pages say what is so, and that nothing is lost through them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use rustix::process::Signal;
use tokio_util::sync::CancellationToken;

use super::Studio;
use crate::support::{Project, Server, wait_until};

impl Studio {
    fn submit(&self, address: &str, fields: &[(&str, &str)]) -> String {
        self.call("POST", address, &url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish())
            .1
    }

    fn page(&self, address: &str) -> String {
        let (status, page) = self.get(address);
        assert_eq!(status, 200, "{address}: {page}");
        page
    }
}

#[track_caller]
fn holds(text: String, wanted: &[&str], unwanted: &[&str]) {
    assert_eq!(wanted.iter().find(|it| !text.contains(*it)), None, "{text}");
    assert_eq!(unwanted.iter().find(|it| text.contains(*it)), None, "{text}");
}

#[test]
fn a_run_that_has_not_ended_never_has_a_tick() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project.flow("a", &["goto: /"]).flow("b", &["goto: /", "evaluate: report('waiting')", "wait_for: 200s"]);
    project.flow("Unreached", &["goto: /"]);
    project.trodden("suite add Nightly flows/a.flow.yaml flows/b.flow.yaml flows/Unreached.flow.yaml").exits(0);
    let (studio, mut running) = (Studio::open(&project, ""), project.command("suite run Nightly").spawn());
    wait_until("the second flow waits", || !server.ledger("").is_empty());
    holds(studio.page("runs"), &["dot busy", "running, 1 of 3", "Suite Nightly"], &["dot good", "1 passed"]);
    running.signal(Signal::HUP);
    running.wait();
    holds(studio.page("runs"), &["dot warn", "lost, 1 of 3"], &["dot good", "dot busy", "1 passed"]);
    holds(studio.page("run?id=1"), &[r#"<h1><span class="dot warn">"#, "lost, 1 of 3", "<li>Unreached</li>"], &[]);
}

#[test]
fn an_open_tab_says_that_studio_has_gone() {
    let project = Project::empty();
    let (sender, mut asked) = tokio::sync::mpsc::unbounded_channel();
    let app =
        Server::with(axum::Router::new().route("/end", axum::routing::post(async move || sender.send(()).unwrap())));
    let studio = Studio::open(&project, app.url());
    std::thread::scope(|scope| {
        let studio = &studio;
        scope.spawn(move || asked.blocking_recv().map(|()| studio._running.signal(Signal::HUP)));
        studio.passes("gone");
    });
}

#[test]
fn a_moved_flow_keeps_its_results_its_links_and_the_text_in_its_editor() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project.flow_with("part", "status: part", &["goto: /"]).flow_with("taken", "id: taken", &["goto: /"]);
    project.flow("opens", &["use: part.flow.yaml"]).write("flows/shop/_area.yaml", "");
    project.trodden("run flows/opens.flow.yaml").exits(0);
    let (studio, old) = (Studio::open(&project, ""), "flows/opens.flow.yaml");
    let based_on = trodden_flow::digest(project.read(old));
    holds(studio.page(""), &["Last result: passed"], &[]);
    studio.submit("areas/place", &[("path", old), ("into", "flows/shop"), ("before", "")]);
    holds(studio.page("?area=flows/shop"), &["Last result: passed"], &[]);
    holds(studio.page("run?id=1"), &["flow?path=flows%2Fshop%2Fopens.flow.yaml"], &[]);

    let save = |text: &str| studio.submit("file/save", &[("path", old), ("based_on", &based_on), ("text", text)]);
    holds(save("id: taken\nname: Mine\nsteps:\n  - goto: /\n"), &["flows/taken.flow.yaml has this id too"], &[]);
    holds(save("name: Mine\nsteps:\n  - use: part.flow.yaml\n"), &[r#""say":"Saved""#], &[]);
    holds(project.read("flows/shop/opens.flow.yaml"), &["name: Mine", "use: ../part.flow.yaml"], &[]);
    holds(studio.page(&format!("flow?path={old}")), &["<h1>Mine</h1>", "passed in run 1"], &[]);
    assert!(!project.has(old));
    project.write("flows/copy.flow.yaml", project.read("flows/taken.flow.yaml"));
    holds(studio.page(""), &["has this id too"], &[]);
}

#[test]
fn flows_are_renamed_and_deleted_and_what_runs_is_what_the_page_shows() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project
        .flow("shop/pays", &["goto: /"])
        .flow("opens", &["goto: /gone", "expect: { text: Home }\n    timeout: 100ms"]);
    project.trodden("suite add Release flows/shop").exits(0);
    Studio::open(&project, "").passes("rename").looks_right("./ ./?area=flows/shop");
    holds(project.read("flows/shop/home-opens.flow.yaml"), &["name: Home opens", "expect: Home"], &[]);
    project.trodden("list --suite Release").exits(0).says("Home opens");
}

#[test]
fn a_suite_is_saved_as_its_form_says() {
    let project = Project::empty();
    let studio = Studio::open(&project, "");
    let new = |name, intent| studio.submit("suites/change", &[("is_new", "true"), ("name", name), ("intent", intent)]);
    new("Release", "Ships");
    holds(new("release", "Other"), &["there is a suite `Release` already"], &[]);
    holds(project.read("suites/release.suite.yaml"), &["intent: Ships"], &[]);
    studio.submit("suites/change", &[("name", "Release"), ("intent", " ")]);
    assert_eq!(project.read("suites/release.suite.yaml"), "name: Release\nflows: []\n");

    let (path, text) = ("suites/release.suite.yaml", "name: Release\nintent: |\n  One\n  Two\nflows: []\n");
    project.write(path, text);
    let form = studio.form("suites", "intent");
    form.takes(&[]);
    assert_eq!(project.read(path), text);
    project.write(path, text.replace("Two", "Newer"));
    form.takes(&[]);
    form.takes(&[("intent", "Mine\r\nalone")]).says("is now “One\nNewer”");
    assert_eq!(project.read(path), text.replace("Two", "Newer"));
    form.takes(&[("intent", "Mine\r\nalone"), ("agreed", "yes")]);
    holds(studio.page("suites"), &["Mine\nalone</textarea>"], &[]);
}

#[test]
fn what_is_unknown_is_not_found_and_no_page_speaks_as_a_terminal() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project.flow("looks", &["goto: /", "screenshot: home"]).trodden("run").exits(1).says("`trodden review`");
    project.trodden("suite add Release flows").exits(0);
    project.flow_with("drafts/a", "status: draft", &["goto: /"]).flow("keyed", &["goto: /{{SHOP_KEY}}"]);
    let studio = Studio::open(&project, "");
    for address in [
        "run?id=9",
        "run?id=x",
        "run",
        "run?id=1&flow=7",
        "run?id=1&attempt=7",
        "suites?name=Other",
        "review?id=00000000",
        "flow?path=flows/gone.flow.yaml",
        "flow?path=flows/looks.flow.yaml&tab=x",
        "flow?path=flows/looks.flow.yaml&tab=versions&version=9",
        "?area=flows/gone",
        "nowhere",
    ] {
        let (status, page) = studio.get(address);
        assert_eq!(status, 404, "{address}");
        holds(page, &["This cannot be shown"], &["eserial", "`trodden"]);
    }
    holds(studio.page("run?id=1"), &["Review accepts this picture"], &["`trodden"]);
    holds(studio.submit("runs/start", &[("path", "flows/drafts")]), &["approve them with Verify"], &[]);
    holds(
        studio.submit("runs/start", &[("path", "flows/keyed.flow.yaml")]),
        &["use the vault under Settings"],
        &["`trodden"],
    );
    holds(studio.submit("review/decide", &[("id", "1")]), &["a field is missing"], &["eserial"]);
}

#[test]
fn a_cancelled_audit_presses_no_more_buttons_and_leaves_the_last_report() {
    let (presses, cancelled) = (Arc::new(AtomicUsize::new(0)), CancellationToken::new());
    let (counted, awaited) = (Arc::clone(&presses), cancelled.clone());
    let look = async move || {
        counted.fetch_add(1, Ordering::SeqCst);
        awaited.cancelled().await;
    };
    let names = ["Elms", "Oaks", "Firs", "Yews"];
    let buttons = names.map(|name| format!("<button onclick=\"fetch('/look')\">{name}</button>")).concat();
    let server = Server::with(Router::new().route("/", get(Html(buttons))).route("/look", get(look)));
    let project = Project::of(&server);
    let last = r#"{ "format": 1, "content": { "started": "2026-01-01T00:00:00Z", "checked": ["All of it"] } }"#;
    let studio = Studio::open(project.write(".trodden/audit/last.json", last), "");
    let started = studio.submit("audit/start", &[("mode", "dynamic")]);
    let task = started.split('"').find(|it| it.starts_with("task?id=")).expect(&started);
    wait_until("it presses a button", || presses.load(Ordering::SeqCst) > 0);
    studio.submit("task/cancel", &[("id", &task["task?id=".len()..])]);
    assert!(!studio.page(task).contains(r#"id="cancel""#));
    cancelled.cancel();
    wait_until("it has ended", || studio.page(task).contains("It was cancelled"));
    assert!(presses.load(Ordering::SeqCst) < names.len());
    holds(studio.page("audit"), &["No findings", "All of it"], &["so far"]);
}

#[test]
fn a_pass_in_one_browser_does_not_hide_a_failure_in_the_other() {
    let server = Server::pages(&[("/", "<p></p><script>$('p').append(/Firefox/.test(navigator.userAgent))</script>")]);
    let project = Project::of(&server);
    project.flow("a", &["goto: /", "{ expect: { text: 'false' }, timeout: 2s }"]);
    let studio = Studio::open(&project, "");
    holds(studio.submit("runs/start", &[("browser", "firefox")]), &["task"], &[]);
    wait_until("the flow fails", || studio.page("").contains("Last result: failed"));
    holds(studio.page("run?id=1"), &["a · firefox", r#"name="browser" value="firefox""#], &[]);
    project.trodden("run --browser chromium").exits(0);
    holds(studio.page(""), &["Last result: failed"], &[]);
    let flow = studio.page("flow?path=flows/a.flow.yaml");
    holds(flow, &["failed in run 1 in firefox", "passed in run 2 in chromium"], &[]);
}
