//! Settings, rows, optional steps, set-up, looking into traffic, and accessibility.

mod access;
mod runs;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::WebSocketUpgrade;
use axum::extract::ws::Message;
use axum::http::HeaderMap;
use axum::routing::{any, get, post};
use axum::{Json, Router};
use serde_json::json;

use crate::support::{Case, Project, Server, check, repository};

const SETTINGS: &str = "<p></p><output></output><script>
  const holds = (query) => matchMedia(query).matches;
  $('p').append([navigator.language, (1234.5).toLocaleString(), new Date(0).getHours(), holds('(prefers-color-scheme: dark)'),
    holds('(prefers-reduced-motion)'), navigator.userAgent.slice(0, 5)].join(' '));
  navigator.geolocation.getCurrentPosition((it) => $('output').append(it.coords.latitude), () => {})</script>";
const BANNER: &str = "<button onclick='this.textContent = `Bought`'>Buy</button>
  <div style='position: fixed; inset: 0; background: #eee'>Cookies? <button onclick='this.parentNode.remove()'>Decline</button></div>";
const SHOP: &str = "<html lang=en><title>Shop</title><main><h1>Shop</h1><ul><li>Mug</li><li>Jug</li></ul>
  <button id=order>Order</button><button id=ask>Ask</button><button id=load>Load</button><button id=chat>Chat</button><p></p></main>
  <footer><img class=logo src='data:,'></footer><script>
  const show = (reply) => reply.then((it) => it.text(), () => 'offline').then((it) => $('p').append(it));
  const post = (url, json) => show(fetch(url, { method: 'POST', headers: { 'x-shop': 'mugs' }, body: JSON.stringify(json) }));
  order.onclick = () => post('/api/orders', { item: 'mug', count: 2 });
  ask.onclick = () => post('/graphql', { query: 'query Stock { stock }' });
  load.onclick = () => show(fetch('/api/orders'));
  chat.onclick = () => {
    const socket = new WebSocket('/chat');
    Object.assign(socket, { onopen: () => socket.send('ping'), onmessage: (it) => $('p').append(it.data) });
  }</script>";
const INPUT: &str = "<div style='height: 200px'>Zone</div><b>End</b><p></p><script>
  const note = (text) => $('p').append(text + ';');
  onmousedown = onmouseup = (it) => note(`${it.type} ${it.target.localName} ${it.shiftKey}`);
  ondragover = (it) => it.preventDefault();
  ondrop = (it) => { it.preventDefault(); it.dataTransfer.files[0].text().then(note) }</script>";

const FLOWS: [(&str, &str); 9] = [
    (
        "settings",
        "locale: de-DE\ntimezone: Asia/Tokyo\ncolor_scheme: dark\nreduced_motion: true\nuser_agent: Robot/1
geolocation: { latitude: 48.5, longitude: -2 }\nsteps:
- goto: /settings
- expect: { css: p, equals: 'de-DE 1.234,5 9 true true Robot' }
- expect: { css: output, equals: '48.5' }",
    ),
    ("unset", "steps:\n- goto: /settings\n- expect: { css: p, pattern: '^en-US 1,234.5 \\d+ false false Mozil$' }"),
    (
        "banner",
        "dismiss: [Decline]\nsteps:\n- goto: /banner\n- click: Buy\n- { click: Later, optional: true, timeout: 200ms }
- { expect: Bought, soft: true }",
    ),
    (
        "rows",
        "examples: [{ item: Mug, note: 'a{{unique}}' }, { item: Jug, note: b & c }]\nsteps:
- goto: /shop?note={{note}}\n- expect: { role: listitem, has_text: '{{item}}' }",
    ),
    (
        "requests",
        "steps:\n- goto: /shop\n- click: Order
- expect: { request: { url: /api/orders, headers: { x-shop: mugs }, json: { count: 2 }, store: { id: order.id } } }
- expect: { request: { url: /api/orders, json: { count: 3 } }, not: true }
- expect: { css: p, contains: '{{id}}' }
- mock: { url: /graphql, operation: Stock, body: sold out, delay: 100ms }
- mock: { url: /graphql, operation: Other, body: wrong }
- click: Ask\n- expect: { css: p, contains: sold out }
- mock: { url: /api/orders, patch: { order: { state: lost } } }
- click: Load\n- expect: { css: p, pattern: '\"id\":\"o-7\",\"state\":\"lost\"' }
- mock: { url: /api/*, har: shop.har }
- click: Load\n- expect: { css: p, contains: recorded }",
    ),
    (
        "sockets",
        "steps:\n- goto: /shop\n- click: Chat\n- expect: { socket_sent: ping }
- expect: { socket_received: { json: { kind: pong }, store: { number: number } } }
- expect: { css: p, contains: '{{number}}' }
- mock_socket: { url: /chat, on: ping, body: mocked }
- reload\n- click: Chat\n- expect: { css: p, equals: mocked }
- mock_socket: { url: /chat, body: ' again' }\n- expect: { css: p, equals: mocked again }
- offline: true\n- click: Load\n- expect: { css: p, contains: offline }",
    ),
    (
        "calls",
        "steps:
- request: { method: POST, url: /api/echo, auth: { bearer: t0ken }, multipart: { title: Mug }, files: { photo: a.txt }, expect: { body: { pattern: 'Bearer t0ken[^]*Mug[^]*a.txt[^]*first' } } }
- request: { url: /api/job, poll: true, expect: { json: { done: true } } }",
    ),
    (
        "input",
        "steps:\n- goto: /input\n- key_down: Shift\n- pointer_down: Zone\n- key_up: Shift\n- pointer_move: End\n- pointer_up
- drop: { text: Zone, files: a.txt }
- expect: { css: p, equals: mousedown div true;mouseup b false;first; }",
    ),
    (
        "accessible",
        "steps:\n- goto: /shop\n- expect: { role: main, accessible: true, tags: wcag2a }
- expect: { accessible: true, except: image-alt img.logo }
- expect:\n    aria: |\n      - heading \"Shop\" [level=1]\n      - list:\n        - listitem: Jug",
    ),
];

fn shop() -> (Server, Project) {
    let asked = Arc::new(AtomicUsize::new(0));
    let chat = async |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |mut socket| {
            while let Some(Ok(_)) = socket.recv().await {
                _ = socket.send(Message::text(r#"{"kind":"pong","number":41}"#)).await;
            }
        })
    };
    let echo = async |headers: HeaderMap, body: String| format!("{:?} {body}", headers.get("authorization"));
    let routes = Router::new()
        .route("/api/orders", any(Json(json!({ "order": { "id": "o-7", "state": "new" } }))))
        .route("/api/echo", post(echo))
        .route("/api/job", get(async move || Json(json!({ "done": asked.fetch_add(1, Ordering::Relaxed) % 3 == 2 }))))
        .route("/chat", any(chat));
    let server = Server::with(routes);
    for (path, page) in [("/settings", SETTINGS), ("/banner", BANNER), ("/shop", SHOP), ("/input", INPUT)] {
        server.set_page(path, page);
    }
    let project = Project::of(&server);
    add_axe(&project);
    (server, project)
}

pub fn add_axe(project: &Project) {
    std::fs::create_dir_all(project.path("node_modules")).unwrap();
    let [from, to] = [repository().to_owned(), project.path("")].map(|root| root.join("node_modules/axe-core"));
    std::os::unix::fs::symlink(from, to).unwrap();
}

#[test]
fn each_key_works_here_and_in_playwright_and_comes_back_from_an_export() {
    let (_server, project) = shop();
    let request = json!({ "method": "GET", "url": "https://shop.test/api/orders" });
    let entry = json!({ "request": request, "response": { "status": 200, "content": { "text": "recorded" } } });
    project.write("flows/shop.har", json!({ "log": { "entries": [entry] } }).to_string()).write("flows/a.txt", "first");
    for (name, text) in FLOWS {
        project.write(&format!("flows/{name}.flow.yaml"), format!("name: {name}\n{text}\n"));
    }
    project.flow_with("later", "skip: the API is not ready", &["expect: Never"]);
    project.flow_with("shaky", "quarantine: the banner is late", &["goto: /shop"]);

    // One worker, so that each flow follows one with other settings.
    let run = project.trodden("run --workers 1").exits(0).says("11 passed").says("the API is not ready");
    run.says("rows (Jug)").says("dismissed by text \"Decline\"").says("Later");
    project.command("run --engine playwright --browser chromium").with_playwright().run().exits(0).says("11 passed");

    project.trodden("export --out e2e").exits(0);
    std::fs::rename(project.path("flows"), project.path("written")).unwrap();
    project.trodden("import e2e --out flows").exits(0);
    let kept = [
        ("settings", "timezone: Asia/Tokyo"),
        ("banner", "dismiss:"),
        ("banner", "optional: true"),
        ("banner", "soft: true"),
        ("rows", "a{{unique}}"),
        ("later", "skip: the API is not ready"),
        ("shaky", "quarantine: the banner is late"),
        ("calls", "poll: true"),
    ];
    for (name, part) in kept {
        let text = project.read(&format!("flows/{name}.flow.yaml"));
        assert!(text.contains(part), "{text}");
    }
    let files = FLOWS.map(|(name, _)| format!("flows/{name}.flow.yaml"));
    project.command("run").args(files).run().exits(0).says("10 passed");
}

#[test]
fn a_check_of_traffic_or_structure_says_what_differs() {
    check([
        Case::new(SHOP, &["click: Order", "expect: { request: { url: /api/orders, json: { count: 3 } } }"])
            .fails("POST {site}/api/orders was sent, but count is 2, not 3"),
        Case::new(SHOP, &["click: Order", "expect: { request: { url: /api/orders, headers: { x-key: a } } }"])
            .fails("POST {site}/api/orders was sent, but it has no header x-key"),
        Case::new(SHOP, &["expect: { socket_received: pong }"]).fails("the page has received no such message"),
        Case::new(SHOP, &["expect: { aria: '- heading \"Till\"' }"])
            .fails("nothing matches `heading \"Till\"` with what is under it; there is heading \"Shop\" [level=1]"),
    ]);
}

#[test]
fn what_may_be_there_never_excuses_an_expectation() {
    let (_server, project) = shop();
    let soft = ["goto: /shop", "{ expect: Plate, soft: true }", "{ expect: Bowl, soft: true }", "expect: Mug"];
    project.flow("soft", &soft).flow("unfit", &["goto: /shop", "expect: { accessible: true }"]);
    project.flow_with("banner", "dismiss: [Decline]", &["goto: /banner", "expect: { text: Decline, visible: false }"]);
    let outcome = project.trodden("run --timeout 300ms").exits(1).says("3 failed").says("also failed: line 5");
    outcome.says("image-alt: Images must have").says("<img class=\"logo\"");
    project.flow("banner", &["{ expect: Mug, optional: true }"]).trodden("check").exits(2).says("optional");
}
