//! Writes that are no plain request after a click, and flows that write nothing.

use std::sync::Arc;

use axum::Router;
use axum::extract::ws::{Message, WebSocketUpgrade};
use axum::routing::{get, post};
use parking_lot::Mutex;

use super::steps;
use crate::support::{Project, Server};

const ADD: [&str; 4] =
    ["goto: /", r#"fill: { label: Title, value: "Item {{unique}}" }"#, "click: Save", r#"expect: "Item {{unique}}""#];
const FORM: &str = "<input aria-label=Title><button>Save</button><ul></ul>
    <script>const show = (text) => $('ul').append(Object.assign(document.createElement('li'), { textContent: text }))</script>";

type Items = Arc<Mutex<Vec<String>>>;

/// It keeps what comes by `/socket` or is posted to `/items`. A socket that is opened gets all of that.
fn app(script: &str) -> (Server, Project, Items) {
    let items = Items::default();
    let (by_socket, posted, listed) = (Arc::clone(&items), Arc::clone(&items), Arc::clone(&items));
    let socket = async move |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async move |mut socket| {
            let all = by_socket.lock().clone();
            for item in all {
                _ = socket.send(item.into()).await;
            }
            while let Some(Ok(Message::Text(text))) = socket.recv().await {
                by_socket.lock().push(text.to_string());
            }
        })
    };
    let keep = post(async move |body: String| posted.lock().push(body));
    let routes = Router::new()
        .route("/socket", get(socket))
        .route("/items", keep.get(async move || axum::Json(listed.lock().clone())));
    let server = Server::with(routes);
    server.set_page("/", &format!("{FORM}<script>{script}</script>"));
    let project = Project::empty();
    project.write("trodden.yaml", format!("url: {}\ntimeout: 2s\n", server.url()));
    (server, project, items)
}

fn is_weak_until_strengthened(project: &Project, missed: &str) {
    project.flow("add", &ADD).trodden("verify --strengthen --require strong").exits(0).says("weak").says(missed);
}

#[test]
fn a_frame_of_a_websocket_is_a_write() {
    let (_server, project, _) =
        app("const socket = new WebSocket('/socket'); socket.onmessage = ({ data }) => show(data);
        const opened = new Promise((resolve) => { socket.onopen = resolve });
        $('button').onclick = () => opened.then(() => { socket.send($('input').value); show($('input').value) })");
    is_weak_until_strengthened(&project, "missed: line 5: the WebSocket message to /socket");
}

#[test]
fn firefox_holds_what_a_page_writes_and_proves_nothing_of_what_it_cannot_hold() {
    let (server, project, _) = app("");
    let read = "fetch('/items').then((reply) => reply.json()).then((all) => all.forEach(show));";
    let post = "fetch('/items', { method: 'POST', body: data })";
    let socket = "const socket = new WebSocket(`ws://${location.host}/socket`); const opened = new Promise((it) => socket.onopen = it);";
    let send = "opened.then(() => socket.send(data))";
    let by_worker = |kind: &str, script: String| {
        let script = serde_json::json!(script.replace("${location.host}", &server.url()["http://".len()..]));
        let worker = format!("new {kind}(URL.createObjectURL(new Blob([{script}], {{ type: 'text/javascript' }})))");
        (format!("const worker = {worker};"), "(worker.port ?? worker).postMessage(data)")
    };
    let shared = format!(
        "onconnect = ({{ ports }}) => ports[0].onmessage = ({{ data }}) => {}",
        post.replace("'/", "location.origin + '/")
    );
    let ways = [
        // This worker hears only that the page has come and gone.
        (
            "fetch",
            (
                by_worker("SharedWorker", String::new()).0
                    + "worker.port.postMessage(1); onpagehide = () => worker.port.postMessage(2);",
                post,
            ),
        ),
        ("shared", by_worker("SharedWorker", shared)),
        ("socket", (socket.to_owned(), send)),
        ("worker", by_worker("Worker", format!("{socket} onmessage = ({{ data }}) => {send}"))),
    ];
    for (name, (prepare, write)) in &ways {
        let click = format!(
            "$('button').onclick = () => {{ const data = $('input').value; {write}; setTimeout(show, 200, data) }}"
        );
        server.set_page(&format!("/by-{name}"), &format!("{FORM}<script>{read} {prepare} {click}</script>"));
        project.flow(name, &steps(&[&[&format!("goto: /by-{name}")], &ADD[1..], &["reload", ADD[3]]]));
    }
    let verified = project.trodden("verify --browser firefox --workers 1 --json").exits(0);
    let proofs = Vec::from_iter(verified.flows().into_iter().map(|flow| flow["proof"].clone()));
    let strengths = Vec::from_iter(proofs.iter().map(|proof| &proof["strength"]));
    assert_eq!(strengths, ["strong", "unproven", "strong", "unproven"], "{proofs:#?}");
    assert_eq!([&proofs[1]["extra_runs"], &proofs[3]["extra_runs"]], [1, 1], "a sabotage was tried: {proofs:#?}");
    assert!(proofs[1]["doubts"].to_string().contains("the page has a shared worker"), "{proofs:#?}");
    assert!(proofs[3]["doubts"].to_string().contains("the page has a worker's WebSocket"), "{proofs:#?}");
}

#[test]
fn what_goes_into_local_storage_is_a_write() {
    let (_server, project, _) = app("localStorage.item && show(localStorage.item);
        $('button').onclick = () => show(localStorage.item = $('input').value)");
    is_weak_until_strengthened(&project, "is not kept; it passed");
}

#[test]
fn a_write_that_comes_after_the_last_step_is_waited_for() {
    let (_server, project, _) = app("fetch('/items').then((reply) => reply.json()).then((all) => all.forEach(show));
        $('button').onclick = () => { show($('input').value); setTimeout(() => fetch('/items', { method: 'POST', body: $('input').value }), 1500) }");
    is_weak_until_strengthened(&project, "missed: line 5: POST /items");
}

#[test]
fn a_local_page_writes_to_another_machine_only_once_that_is_allowed() {
    let (server, project, items) =
        app("$('button').onclick = () => fetch(`http://api.far.test:${location.port}/items`,
        { method: 'POST', mode: 'no-cors', body: $('input').value }).then(() => show($('input').value))");
    let browser = project.browser_with_alias("api.far.test");
    let trodden = |line: &str| project.command(line).env("TRODDEN_CHROME", &browser).run();
    project.flow("add", &ADD);
    trodden("verify").exits(1).says("POST /items was held back").says("`--allow-writes`").says("add.flow.yaml:5");
    project.flow_with("add", "generated_by: trodden shield", &ADD);
    trodden("run").exits(1).says("is not this machine");
    assert!(items.lock().is_empty());

    trodden("run --allow-writes").exits(0);
    let site = server.url().replace("127.0.0.1", "api.far.test");
    project.write("trodden.yaml", format!("{}allow_writes: [\"{site}\"]\n", project.read("trodden.yaml")));
    trodden("run").exits(0);
    assert_eq!(items.lock().len(), 2);
}

#[test]
fn a_flow_that_only_reads_has_to_notice_its_content_missing() {
    let server = Server::pages(&[("/", "<nav><a href=/>Reports</a></nav><main><h1>Sales</h1><p>Twelve mugs</main>")]);
    let project = Project::of(&server);
    project.flow("menu", &["goto: /", "expect: Reports"]);
    project.trodden("verify").exits(0).says("weak").says("the page loses its content, and keeps its frame; it passed");
    project.trodden("verify --strengthen --require strong").exits(0).says("strong, reads only");
    project.trodden("list").says("strong, reads only");

    project.flow("menu", &steps(&[&["goto: /gone", "expect: not found"]]));
    project.trodden("verify").exits(0).says("weak").says("the page has status 404");
    project.flow("menu", &["goto: { url: /gone, status: 404 }", "expect: not found"]);
    project.trodden("verify --require strong").exits(0);
}

#[test]
fn an_error_page_is_no_content_however_it_is_reached() {
    let server = Server::pages(&[("/", "<h1>Start</h1><a href=/gone>Reports</a>")]);
    let project = Project::of(&server);
    project.flow("link", &["goto: /", "click: Reports", "expect: not found"]);
    project.trodden("verify").exits(0).says("weak").says("the page has status 404");

    let lost = "<nav>Menu</nav><main><h1>Oops</h1></main>";
    server.set_page("/reports", lost);
    server.set_page("/trodden-no-such-page", lost);
    project.flow("link", &["goto: /reports", "expect: Oops"]);
    project.trodden("verify --strengthen").exits(0).says("for an address that does not exist").never_says("strong");
}

#[test]
fn a_search_that_is_stored_is_a_write() {
    let (_server, project, _) = app("$('input').type = 'search';
        $('button').onclick = () => fetch('/items', { method: 'POST', body: $('input').value }).then(() => show($('input').value))");
    project
        .flow("alert", &ADD)
        .trodden("verify")
        .exits(0)
        .says("missed: line 5: POST /items")
        .says("left: perhaps 3 records");
}
