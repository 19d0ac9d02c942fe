//! What a trace holds and hides, and how a failure is compared with the last run that passed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::WebSocketUpgrade;
use axum::extract::ws::Message;
use axum::http::{StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::support::{Project, Server};

/// Every element of a snapshot, through its shadow roots and frames.
fn elements(json: &Value) -> Vec<&Value> {
    let inner: Vec<_> = match json {
        Value::Array(items) => items.iter().flat_map(elements).collect(),
        Value::Object(entries) => entries.values().flat_map(elements).collect(),
        _ => Vec::new(),
    };
    json.get("tag").map(|_| json).into_iter().chain(inner).collect()
}

fn by_id<'a>(snapshot: &'a Value, id: &str) -> &'a Value {
    let has_id = |it: &&Value| it["attributes"].as_array().is_some_and(|all| all.contains(&json!(["id", id])));
    elements(snapshot).into_iter().find(has_id).unwrap_or_else(|| panic!("#{id} is not in {snapshot}"))
}

fn request<'a>(trace: &'a Value, path: &str) -> &'a Value {
    trace["requests"].as_array().unwrap().iter().find(|it| it["url"].as_str().unwrap().ends_with(path)).unwrap()
}

#[test]
fn a_failure_has_the_page_and_all_traffic_and_with_the_flag_each_step_has_its_pages() {
    let chat = async |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |mut socket| {
            while let Some(Ok(_)) = socket.recv().await {
                _ = socket.send(Message::text("pong")).await;
            }
        })
    };
    let routes = Router::new()
        .route("/chat", get(chat))
        .route("/look.css", get(async || ([(header::CONTENT_TYPE, "text/css")], "p { color: teal }")))
        .route("/echo", post(async |Json(body): Json<Value>| Json(json!({ "got": body }))))
        .route("/long", get(async || "x".repeat(300_000)));
    let server = Server::with(routes);
    server.set_page("/inner", "<button id=far>Far</button>");
    server.set_page(
        "/",
        r#"<link rel=stylesheet href=/look.css><input id=name aria-label=Name><div id=host></div><p id=said></p>
        <div id=pane style="height: 20px; overflow: auto"><p style="height: 500px">Long</div><iframe></iframe>
        <button id=send disabled>Send</button><script>
        $('#host').attachShadow({ mode: 'closed' }).innerHTML = '<b id=deep>Deep</b>';
        $('#pane').scrollTop = 40; $('iframe').src = otherSite + '/inner';
        $('#name').oninput = () => setTimeout(() => $('#send').disabled = false, 100);
        $('#send').onclick = async () => {
          const sent = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"name":"Ann"}' };
          await (await fetch('/echo', sent)).json(); await (await fetch('/long')).text();
          console.warn('sent');
          const socket = new WebSocket('/chat');
          Object.assign(socket, { onopen: () => socket.send('ping'), onmessage: () => $('#said').textContent = 'Sent' });
        }</script>"#,
    );
    let project = Project::of(&server);
    let far = "click: { role: button, name: Far, frame: { css: iframe } }";
    let steps = ["goto: /", far, "fill: { label: Name, value: Ann }", "click: Send", "expect: Sent"];
    project.flow("good", &steps).flow("bad", &[&steps[..], &["expect: Gone\n    timeout: 100ms"]].concat());

    let flows = project.trodden("run --json").exits(1).flows();
    assert_eq!(flows[1]["attempts"][0]["trace"], Value::Null);
    let trace = project.trace(&flows[0]["attempts"][0]["trace"]);
    assert_eq!(json!([trace["snapshots"].as_array().unwrap().len(), trace["steps"][5]["after"]]), json!([1, 0]));
    let page = &trace["snapshots"][0];
    assert_eq!(json!([by_id(page, "name")["value"], by_id(page, "pane")["scroll"][1]]), json!(["Ann", 40.0]));
    assert_eq!(json!([by_id(page, "deep")["children"], by_id(page, "far")["children"]]), json!([["Deep"], ["Far"]]));
    assert!(elements(page).iter().all(|it| it["tag"] != "script"));
    assert_eq!(trace["resources"][format!("{}/look.css", server.url())]["text"], "p { color: teal }");
    let echo = request(&trace, "/echo");
    assert_eq!(
        json!([echo["status"], echo["request_body"]["text"], echo["response_body"]["text"]]),
        json!([200, r#"{"name":"Ann"}"#, r#"{"got":{"name":"Ann"}}"#])
    );
    assert_eq!(request(&trace, "/long")["response_body"]["is_cut"], true);
    assert!(trace["cut"].to_string().contains("A body is cut short after 256 KiB."), "{}", trace["cut"]);
    assert_eq!(json!([trace["console"][0]["level"], trace["console"][0]["text"]]), json!(["warning", "sent"]));
    let messages =
        trace["socket_messages"].as_array().unwrap().iter().map(|it| json!([it["is_sent"], it["body"]["text"]]));
    assert_eq!(Value::from_iter(messages), json!([[true, "ping"], [false, "pong"]]));
    assert!(trace["steps"][5]["waits"].to_string().contains("nothing matches"), "{}", trace["steps"]);
    assert_eq!(trace["sources"]["flows/bad.flow.yaml"], project.read("flows/bad.flow.yaml"));

    let flows = project.trodden("run --json --trace --grep good").exits(0).flows();
    let trace = project.trace(&flows[0]["attempts"][0]["trace"]);
    let page = |step: usize, when: &str| &trace["snapshots"][trace["steps"][step][when].as_u64().unwrap() as usize];
    assert_eq!(by_id(page(1, "before"), "far")["is_target"], true);
    assert_eq!(
        json!([by_id(page(2, "before"), "name")["value"], by_id(page(2, "after"), "name")["value"]]),
        json!(["", "Ann"])
    );
    assert_eq!(by_id(page(4, "after"), "said")["is_target"], true);

    let flows = project.trodden("run --json --no-trace --grep bad").exits(1).flows();
    assert_eq!(flows[0]["attempts"][0]["trace"], Value::Null);
}

#[test]
fn no_file_of_a_trace_holds_a_typed_password_or_a_token() {
    let (secret, literal, short, token, cookie) =
        ("c0rrect h&rse/battery", "written-out-77", "q7z!k", "tok4e9c1b7a55d20f3a", "sess1d0c9e8f7a6b");
    let sign_in = async move |body: String| {
        let reply = Json(json!({ "echo": body, "access_token": token }));
        ([(header::SET_COOKIE, format!("session={cookie}; HttpOnly"))], reply)
    };
    let server = Server::with(Router::new().route("/in", post(sign_in)));
    server.set_page(
        "/",
        "<form><input type=password name=a aria-label=One><input type=password name=b aria-label=Two>
        <input type=password name=c aria-label=Three></form><button>Go</button><p></p><script>
        document.oninput = ({ target }) => target.setAttribute('value', target.value);
        $('button').onclick = async () => {
          const { a, b, c } = $('form'), body = new URLSearchParams(new FormData($('form')));
          const reply = await (await fetch('/in?' + body, { method: 'POST', body, headers: { 'x-b': btoa(b.value) } })).json();
          await fetch('/in', { method: 'POST', body: new FormData($('form')) });
          console.log(a.value, c.value, reply.access_token); c.type = 'text';
          $('p').innerHTML = `Done <b>${b.value.slice(0, 4)}</b>${b.value.slice(4)} <i title='${reply.access_token}'></i>`;
          $('p').append(a.value);
        }</script>",
    );
    let project = Project::of(&server);
    let fills = [("One", "{{TEST_SECRET}}"), ("Two", literal), ("Three", short)]
        .map(|(label, value)| format!("fill: {{ label: {label}, value: '{value}' }}"));
    let steps = ["goto: /", &fills[0], &fills[1], &fills[2], "click: Go", "expect: Done"];
    project.flow("good", &steps).flow("bad", &[&steps[..], &["expect: Gone\n    timeout: 100ms"]].concat());
    let run = project.command("run --json --trace").env("TEST_SECRET", secret).run().exits(1);
    let trace = project.trace(&run.flows()[0]["attempts"][0]["trace"]);
    let sent = trace["requests"].as_array().unwrap().iter().find(|it| it["method"] == "POST").unwrap();
    assert_eq!(sent["request_body"]["text"], "a={{TEST_SECRET}}&b=[password]&c=[password]");

    // The flows' own files spell two of them out, and the history keeps those files' versions.
    std::fs::remove_dir_all(project.path("flows")).unwrap();
    let is_history = |path: &std::path::PathBuf| path.to_string_lossy().contains("history.sqlite");
    project.all_files().into_iter().filter(is_history).for_each(|path| std::fs::remove_file(path).unwrap());
    assert_eq!(project.all_files().iter().filter(|it| it.to_string_lossy().ends_with(".json.gz")).count(), 3);
    let parts = ["c0rrect", "battery", literal, "ten-out-77", "d3JpdHRlbi1vdXQtNz", "q7z", token, cookie];
    project.keeps_secret(&parts.map(str::to_owned), &[]);
}

/// Its saves fail while the counter is above zero, and count it down.
fn notes_app() -> (Server, Arc<AtomicUsize>) {
    let failures = Arc::new(AtomicUsize::new(0));
    let left = Arc::clone(&failures);
    let save = async move || match left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)) {
        Ok(_) => StatusCode::INTERNAL_SERVER_ERROR,
        Err(_) => StatusCode::CREATED,
    };
    let server = Server::with(Router::new().route("/notes", post(save)));
    server.set_page("/", &notes_page("Show"));
    (server, failures)
}

fn notes_page(show: &str) -> String {
    format!(
        "<button id=save>Save</button><button id=show>{show}</button><p></p><script>let saved;
        $('#save').onclick = async () => {{ saved = (await fetch('/notes', {{ method: 'POST' }})).ok; $('p').textContent = 'Over' }};
        $('#show').onclick = () => $('p').textContent = saved ? 'One note' : 'Nothing'</script>"
    )
}

const SAVING: [&str; 5] = [
    "goto: /",
    "click: Save",
    "expect: Over",
    "click: { role: button, name: Show }\n    timeout: 2s",
    "expect: One note\n    timeout: 1s",
];

#[test]
fn a_failure_opens_with_what_went_otherwise_and_flows_with_one_cause_are_grouped() {
    let (server, failures) = notes_app();
    let project = Project::of(&server);
    project
        .flow("first", &SAVING)
        .flow("second", &[&SAVING[..4], &["expect: { css: p, text: note }\n    timeout: 1s"]].concat());
    project.trodden("run").exits(0);

    failures.store(2, Ordering::SeqCst);
    let cause = "POST /notes was answered with 500, where it had got 201";
    project
        .command("run")
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", "summary.md")
        .run()
        .exits(1)
        .says(&format!("\n\ndiffers: at step 2, {cause}\n"))
        .says(&format!("2 flows failed for one cause: {cause}\n"));

    let comment = project.read("summary.md");
    assert!(comment.contains(&format!("**2 flows failed for one cause**: `{cause}`")), "{comment}");
    assert!(comment.contains(&format!("differs from the last pass: `at step 2, {cause}`")), "{comment}");

    server.set_page("/", &notes_page("List"));
    project
        .trodden("run --grep first --no-heal")
        .exits(1)
        .says(r#"differs: at step 2, the button "Show" is now called "List""#);
}

#[test]
fn a_flaky_flow_is_compared_with_its_own_try_that_passed() {
    let (server, failures) = notes_app();
    let project = Project::of(&server);
    project.flow("first", &SAVING);
    failures.store(1, Ordering::SeqCst);
    let flows = project.trodden("run --retries 1 --json").exits(0).flows();
    let first = &flows[0]["attempts"][0]["differences"][0];
    assert_eq!(first["text"], "POST /notes was answered with 500, where it had got 201");
    let trace = project.trace(&flows[0]["attempts"][0]["trace"]);
    assert_eq!(trace["requests"][first["request"].as_u64().unwrap() as usize]["status"], 500);
}

#[test]
fn a_call_of_the_flows_own_is_in_its_trace() {
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    project.flow("call", &["request: { method: POST, url: /_status/503, json: { a: 1 } }"]);
    let flows = project.trodden("run --json").exits(1).flows();
    let trace = project.trace(&flows[0]["attempts"][0]["trace"]);
    let call = request(&trace, "/_status/503");
    assert_eq!(json!([call["status"], call["request_body"]["text"]]), json!([503, r#"{"a":1}"#]));
}

#[test]
fn the_error_of_a_form_is_quoted_although_the_flow_has_gone_on_to_another_page() {
    let server = Server::pages(&[("/", "<button>Save</button>"), ("/list", "Stored")]);
    let project = Project::of(&server);
    project.flow("save", &["goto: /", "click: Save", "goto: /list", "expect: Stored\n    timeout: 1s"]);
    project.trodden("run").exits(0);
    server.set_page(
        "/",
        "<button onclick=\"$('p').hidden = false\">Save</button><p role=alert hidden>Enter a valid URL</p>",
    );
    server.set_page("/list", "Empty");
    project.trodden("run").exits(1).says(r#"differs: at step 3, the page that was left showed "Enter a valid URL""#);
}

#[test]
fn an_icon_that_the_app_keeps_in_storage_is_not_taken_for_a_token() {
    let (path, token) = ("M4.5-3.2c1.2.3-4.5.6l3.4-7.25z", "acc01234acc01234acc01234");
    let page = format!(
        "<svg><path id=icon d='{path}'/></svg><i id=key title={token}></i>
        <script>localStorage.icons = $('svg').outerHTML; localStorage.pass = $('i').title</script>"
    );
    let server = Server::pages(&[("/", &page)]);
    let project = Project::of(&server);
    project.flow("bad", &["goto: /", "expect: Gone\n    timeout: 100ms"]);
    let run = project.trodden("run --json").exits(1);
    let trace = project.trace(&run.flows()[0]["attempts"][0]["trace"]);
    assert_eq!(by_id(&trace, "icon")["attributes"][1], json!(["d", path]));
    assert_eq!(by_id(&trace, "key")["attributes"][1], json!(["title", "[credential]"]));
}
