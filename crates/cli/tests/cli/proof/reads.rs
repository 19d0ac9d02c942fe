//! Requests that sound like reads or sign-ins and are not, and reads that do not sound like one.

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;

use crate::support::{Project, Server};

const TYPE: &str = r#"fill: { label: Title, value: "Item {{unique}}" }"#;

/// `script` has `send(path, json)` and `show(items)`. A POST to `/api/rows` or `/search` gives the items. One to any
/// other path adds one, and `/filter` gives them too.
fn app(script: &str) -> (Server, Project) {
    let items = Arc::new(Mutex::new(Vec::<String>::new()));
    let (kept, listed) = (Arc::clone(&items), Arc::clone(&items));
    let list = async move || Json(listed.lock().clone());
    let keep = async move |body: String| kept.lock().push(body);
    let keep_and_list = async move |body: String| {
        items.lock().push(body);
        Json(items.lock().clone())
    };
    let routes = Router::new()
        .route("/api/rows", get(list.clone()).post(list.clone()))
        .route("/search", post(list))
        .route("/filter", post(keep_and_list))
        .route("/{other}", post(keep));
    let server = Server::with(routes);
    server.set_page(
        "/",
        &format!(
            "<input aria-label=Title><button>Save</button><p role=status></p><ul></ul><script>
            const send = (path, json) => fetch(path, {{ method: 'POST', body: JSON.stringify(json) }});
            const show = async (reply) => {{ $('ul').textContent = await reply.text(); document.title = 'Ready' }};
            const say = (reply) => {{ $('p').textContent = reply.ok ? 'Done' : '' }};
            {script}</script>"
        ),
    );
    let project = Project::empty();
    project.write("trodden.yaml", format!("url: {}\ntimeout: 1s\n", server.url()));
    (server, project)
}

#[test]
fn a_write_is_sabotaged_whatever_its_address_sounds_like() {
    for (path, field) in [("/sessions", "title"), ("/list", "item"), ("/query", "query"), ("/filter", "query")] {
        let (_server, project) = app(&format!(
            "fetch('/api/rows').then(show); $('button').onclick = () => send('{path}', {{ {field}: $('input').value }}).then(say)"
        ));
        project.flow("add", &["goto: /", TYPE, "click: Save", "expect: Done"]);
        project.trodden("verify").exits(0).says(&format!("missed: line 5: POST {path} is answered as usual"));
    }
}

#[test]
fn a_search_by_post_is_no_write() {
    let (_server, project) = app(
        "$('input').type = 'search'; $('button').onclick = () => send('/search', { q: $('input').value }).then(say)",
    );
    project.flow("find", &["goto: /", TYPE, "click: Save", "expect: Done"]);
    project.trodden("verify --require strong").exits(0).says("strong, reads only");
}

#[test]
fn a_page_that_reads_by_post_still_gets_its_data_after_a_sabotage() {
    let (_server, project) = app(
        "send('/api/rows', {}).then(show); $('button').onclick = () => send('/items', { title: $('input').value }).then(say)",
    );
    let add = ["goto: /", TYPE, "click: Save", "expect: Done", "reload"];
    project.flow("a", &super::steps(&[&add, &["expect: { title: Ready }"]]));
    project.flow("b", &super::steps(&[&add, &["expect: Item {{unique}}"]]));
    let strengths: Vec<_> =
        project.trodden("verify --json").flows().iter().map(|it| it["proof"]["strength"].clone()).collect();
    assert_eq!(strengths, ["weak", "strong"]);
}
