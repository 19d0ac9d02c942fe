//! The viewer, in Studio and in the HTML report.

use std::io::{ErrorKind, Write};
use std::net::TcpListener;

use axum::Router;
use axum::response::Html;
use axum::routing::{get, post};
use serde_json::{Value, json};

use super::Studio;
use crate::proof::notes::Notes;
use crate::support::{Project, Server, repository};

/// Its dialog's button covers the middle of the window, where a click on the snapshot lands.
const TILL: &str = r#"<link rel=stylesheet href=/till.css><input aria-label=Note><input aria-label=Code type=password>
    <ul style="height:40px;overflow:auto"><li style="height:400px">Mug</ul><x-price></x-price><iframe title=Terms srcdoc="<button>Agree</button>"></iframe>
    <button id=order>Order</button><dialog><button style="width:300px;height:200px"></button></dialog>
    <script>customElements.define('x-price', class extends HTMLElement {});
    $('x-price').attachShadow({ mode: 'open' }).innerHTML = '<style>b { color: rgb(0, 0, 9) }</style><b>9 €</b>';
    $('ul').scrollTop = 70;
    $('#order').onclick = async () => {
        const reply = await (await fetch('/order', { method: 'POST', body: '{"id":12345678901234567890}' })).json();
        $('dialog button').textContent = `${reply.next} ${$('input').value}`;
        $('dialog').showModal();
    }</script>"#;

fn some_font() -> std::path::PathBuf {
    let files = walkdir::WalkDir::new(repository().join("node_modules/playwright-core/lib")).into_iter().flatten();
    files.map(|it| it.into_path()).find(|it| it.extension().is_some_and(|ending| ending == "ttf")).unwrap()
}

fn till() -> Server {
    let sheet = |text: &'static str| get(async move || ([("content-type", "text/css")], text));
    let next = std::sync::Arc::new(parking_lot::Mutex::new(Some("Pay")));
    let order = async move || match next.lock().take() {
        Some(next) => (axum::http::StatusCode::OK, axum::Json(json!({ "next": next }))),
        None => (axum::http::StatusCode::CONFLICT, axum::Json(json!({ "next": "Retry" }))),
    };
    let routes = Router::new()
        .route("/till.css", sheet("@import 'more.css'; x-price:not(:defined) { display: none }"))
        .route(
            "/more.css",
            sheet(
                "dialog { color: rgb(7, 0, 0) } @font-face { font-family: a; src: url(a.ttf) } li { font-family: a }",
            ),
        )
        .route("/a.ttf", get(async || std::fs::read(some_font()).unwrap()))
        .route("/order", post(order));
    let server = Server::with(routes);
    server.set_page("/", TILL);
    server
}

impl Studio {
    /// Runs `flow` on the project's HTML report, in the place of Studio.
    #[track_caller]
    fn passes_on_report(&self, project: &Project, flow: &str) {
        project.trodden("report").exits(0);
        let report = project.read(".trodden/report.html");
        let server = Server::with(Router::new().route("/", get(async || Html(report))));
        self.tester.flow("report", &["goto: /", &format!("use: {flow}.flow.yaml")]);
        self.tester
            .trodden(&format!("run flows/report.flow.yaml --no-heal --retries 0 --url {}", server.url()))
            .exits(0);
    }
}

#[test]
fn a_failure_is_inspected_and_its_step_is_given_a_target_from_the_snapshot() {
    let app = till();
    let project = Project::of(&app);
    let steps = [
        "goto: /",
        r#"fill: { label: Note, value: "{{unique}}" }"#,
        "click: Order",
        "click: { role: button, name: Pay } # the last step\n    timeout: 2s",
    ];
    project.flow("pay", &steps).trodden("run").exits(0);
    project.trodden("run").exits(1);
    let studio = Studio::open(&project, app.url());
    studio.passes_on_report(&project, "inspect");
    studio.passes("retarget");
    let text = project.read("flows/pay.flow.yaml");
    assert!(text.contains(r#"- click: { role: button, name: "Retry {{unique}}" }"#), "{text}");
    assert!(text.contains("# the last step") && text.contains("timeout: 2s"), "{text}");
    project.trodden("diff flows/pay.flow.yaml").exits(0).says("Retry");
}

#[test]
fn a_hostile_trace_runs_nothing_and_requests_nothing() {
    let app = Server::pages(&[("/", "<h1>Shop</h1>")]);
    let project = Project::of(&app);
    let run = project.flow("pay", &["click: Pay"]).trodden("run --json --timeout 200ms").exits(1);
    // It is never accepted from, so even a connection that asks for nothing waits there.
    let trap = TcpListener::bind("127.0.0.1:0").unwrap();
    let written = std::fs::read_to_string(repository().join("crates/cli/tests/studio/hostile-trace.json")).unwrap();
    let mut trace: Value =
        serde_json::from_str(&written.replace("TRAP", &format!("http://{}", trap.local_addr().unwrap()))).unwrap();
    let request = trace["requests"][0].clone();
    let numbered = |number| {
        let mut request = request.clone();
        request["url"] = format!("{}/item/{number}", app.url()).into();
        request
    };
    trace["requests"] = (0..5000).map(numbered).collect();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(trace.to_string().as_bytes()).unwrap();
    project.write(run.flows()[0]["attempts"][0]["trace"].as_str().unwrap(), packed.finish().unwrap());

    let studio = Studio::open(&project, app.url());
    studio.passes_on_report(&project, "hostile");
    let steps = [
        "goto: /?token={{STUDIO_TOKEN}}",
        "click: { role: link, name: Runs }",
        "click: { role: link, name: Run 1, in: { role: table } }",
        "use: hostile.flow.yaml",
    ];
    studio.tester.flow("in-studio", &steps);
    studio.passes("in-studio");
    trap.set_nonblocking(true).unwrap();
    assert_eq!(trap.accept().map(drop).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
}

#[test]
fn flows_with_one_cause_are_grouped_and_a_missed_sabotage_has_its_run() {
    let app = Notes::start();
    let add =
        ["goto: /notes/new", r#"fill: { label: Title, value: "Note {{unique}}" }"#, "click: Save", "expect: was saved"];
    app.project.flow("add", &add).trodden("verify").exits(0).says("weak");
    let studio = Studio::open(&app.project, "");
    let sees_sabotage = [
        "expect: The flow did not notice this sabotage",
        "click: { role: tab, name: Network, in: { css: '[id*=trial]' } }",
        "expect: { role: option, name: POST /notes/new }",
    ];
    studio.tester.flow(
        "sabotage",
        &[&["click: flows/add.flow.yaml", "click: The run that missed it"], &sees_sabotage[..]].concat(),
    );
    studio.passes_on_report(&app.project, "sabotage");

    for name in ["first", "second"] {
        app.project.flow(name, &["goto: /notes/new", "click: Publish\n    timeout: 100ms"]);
    }
    app.project.trodden("run flows/first.flow.yaml flows/second.flow.yaml").exits(1);
    app.project.trodden("report").exits(0);
    assert!(app.project.read(".trodden/report.html").contains("2 flows failed for one cause"));
    let in_studio = [
        "use: { flow: open.flow.yaml, with: { section: Runs } }",
        "click: { role: link, name: Run 2, in: { role: table } }",
        "click: 2 flows",
        "click: { role: link, name: second, in: { role: list, name: one cause } }",
        "expect: { role: heading, level: 2, contains: second }",
        "click: { role: link, name: Flows, exact: true }",
        "click: { role: link, name: add, exact: true }",
        "click: { role: link, name: Proof }",
    ];
    studio.tester.flow("causes", &[&in_studio[..], &sees_sabotage].concat());
    studio.passes("causes");
}
