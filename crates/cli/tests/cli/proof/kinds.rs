//! Apps of other kinds than a form for each record.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use axum::routing::{get, post};
use parking_lot::Mutex;

use super::NOT_OWN;
use super::notes::Notes;
use crate::support::{Project, Server};

type Received = Arc<Mutex<Vec<String>>>;

const TYPE: &str = r#"fill: { label: Title, value: "t{{unique}}" }"#;
const READ_BACK: [&str; 2] = ["goto: /last", "expect: t{{unique}}"];

/// What has been posted, without the value that is new in each run.
fn bodies(received: &Received) -> Vec<String> {
    let unique = regex::Regex::new(r"title=t\w+").unwrap();
    let mut bodies = Vec::from_iter(received.lock().iter().map(|body| unique.replace(body, "title").into_owned()));
    bodies.dedup();
    bodies
}

/// `page` at `/`, and `reply` for whatever is posted to `path`. The last of that is at `/last`.
fn app(page: &'static str, path: &str, reply: &'static str) -> (Server, Project, Received) {
    let received = Received::default();
    let (kept, shown) = (Arc::clone(&received), Arc::clone(&received));
    let last = get(async move || shown.lock().last().cloned().unwrap_or_default());
    let keep = async move |body: String| {
        kept.lock().push(body);
        Html(reply)
    };
    let server = Server::with(
        Router::new().route("/", get(async move || Html(page))).route(path, post(keep)).route("/last", last),
    );
    let project = Project::empty();
    project.write("trodden.yaml", format!("url: {}\ntimeout: 1s\n", server.url()));
    (server, project, received)
}

#[test]
fn a_lost_change_to_a_box_leaves_the_rest_of_its_group_alone() {
    let page = "<form method=post action=/books/1><input name=title value=Old aria-label=Title>
        <label><input type=checkbox name=t value=a checked>Art</label>
        <label><input type=checkbox name=t value=b checked>Birds</label>
        <label><input type=checkbox name=t value=c>Cats</label>
        <label><input type=radio name=r value=s checked>Small</label>
        <label><input type=radio name=r value=l>Large</label><button>Save</button></form>";
    let (_server, project, received) = app(page, "/books/1", "Saved");
    project.flow(
        "edit",
        &super::steps(&[
            &["goto: /", TYPE, "uncheck: Birds", "check: Cats", "check: Large", "click: Save"],
            &READ_BACK,
        ]),
    );
    project.trodden("verify").exits(0).says("weak");
    // The last run leaves the record as the flow has it.
    let sent = ["t=a&t=c&r=l", "t=a&t=b&t=c&r=l", "t=a&r=l", "t=a&t=c&r=s", "t=a&t=c&r=l"];
    assert_eq!(bodies(&received), sent.map(|boxes| format!("title&{boxes}")));
}

#[test]
fn words_that_a_reply_does_not_show_spare_it_no_sabotage() {
    let page = "<form method=post action=/books><input name=title aria-label=Title><button>Save</button></form>";
    let reply = "<style>[aria-invalid=true] { color: red }</style>Saved
        <form method=post onsubmit='return confirm(`Are you sure?`)'><button>Delete</button></form>";
    let (_server, project, _) = app(page, "/books", reply);
    project.flow("add", &["goto: /", super::ADD[1], "click: Save", "expect: Saved"]);
    project.trodden("verify").exits(0).says("missed: line 5: POST /books is answered as usual");
}

#[test]
fn a_graphql_edit_is_sabotaged_field_by_field() {
    let page = "<input aria-label=Title value=Old><label><input type=checkbox>Done</label><button>Save</button><p></p>
        <script>const [title, done, save, said] = document.querySelectorAll('input, button, p');
        const query = 'fragment F on Book { id } mutation ($id: ID!) { updateBook(id: $id) { ...F } }';
        save.onclick = () => fetch('/graphql', { method: 'POST',
            body: JSON.stringify({ query, variables: { id: 1, title: title.value, done: done.checked } }) })
            .then((reply) => { said.textContent = reply.ok ? 'Saved' : '' })</script>";
    let (_server, project, _) = app(page, "/graphql", "{}");
    project
        .flow("edit", &super::steps(&[&["goto: /", TYPE, "check: Done", "click: Save", "expect: Saved"], &READ_BACK]));
    project.trodden("verify").exits(0).says("noticed 2 of 3").says("updateBook loses the change to Done; it passed");
}

#[test]
fn a_deletion_that_leaves_with_the_page_is_held_back() {
    let page = "<button onclick='fetch(`/books`, { method: `POST` })'>Add</button>
        <button onclick='navigator.sendBeacon(`/books/delete`, `first`)'>Drop</button>Books";
    let (_server, project, received) = app(page, "/books/delete", "");
    project.flow("both", &["goto: /", "click: Add", "click: Drop", "expect: Books"]);
    project.trodden("verify").exits(0).says("weak");
    // The two passes and the observed run.
    assert_eq!(received.lock().len(), 3);
}

#[test]
fn a_stored_token_does_not_make_a_record_cleanups_own() {
    let app = Notes::start();
    let cleanup = "cleanup:\n  - request: { method: POST, url: /notes/1/delete, headers: { X-Token: \"{{token}}\" } }";
    app.project.flow_with("look", cleanup, &["goto: /", "store: { from: url, as: token }"]);
    app.project.trodden("run").exits(1).says(NOT_OWN);
    assert_eq!(app.titles(), ["Old note"]);
}

#[test]
fn the_answer_is_sabotaged_and_not_the_question_at_the_same_address() {
    let reply = async |body: String| {
        Html(if body.is_empty() {
            "<p>Are you sure?</p><form method=post><button name=sure>Yes</button>"
        } else {
            "Gone"
        })
    };
    let page = get(async || Html("<form method=post><button>Empty</button></form>"));
    let server = Server::with(Router::new().route("/bin", page.post(reply)));
    let project = Project::of(&server);
    project.flow("empty", &["goto: /bin", "click: Empty", "click: \"Yes\"", "expect: Gone"]);
    project
        .trodden("verify --timeout 1s")
        .exits(0)
        .says("line 5: POST /bin is answered as usual, and nothing is stored; it passed");
}

#[test]
fn a_deletion_that_is_put_off_is_waited_for_whatever_its_button_is_called() {
    let page = "<p role=status></p><button onclick='document.querySelector(`p`).textContent = `Deleted`;
        setTimeout(() => fetch(`/books/1/delete`, { method: `POST` }), 1500)'>X</button>";
    let (_server, project, _) = app(page, "/books/1/delete", "");
    project.flow("late", &["goto: /", "click: X", "expect: Deleted"]);
    project.trodden("verify").exits(0).says("weak").says("missed: line 4: POST /books/*/delete");
}

#[test]
fn a_field_that_picks_the_record_or_the_action_is_never_sent_with_its_old_value() {
    let page = "<form method=post action=/books/update><input name=id value=1 aria-label=Number>
        <input name=action value=delete aria-label=Deed><input name=title value=Old aria-label=Title><button>Save</button>";
    let (_server, project, received) = app(page, "/books/update", "Saved");
    project.flow(
        "edit",
        &super::steps(&[&["goto: /", "fill_form: { Number: 2, Deed: keep }", TYPE, "click: Save"], &READ_BACK]),
    );
    project.trodden("verify").exits(0);
    assert_eq!(bodies(&received), ["id=2&action=keep&title"]);
}

#[test]
fn many_deletions_at_once_are_not_taken_for_polling() {
    let page = "<button onclick='for (const id of [1, 2, 3]) fetch(`/books/${id}/delete`, { method: `POST` })'>Drop</button>Books";
    let (_server, project, _) = app(page, "/books/{id}/delete", "");
    project.flow("drop", &["goto: /", "click: Drop", "expect: Books"]);
    project
        .trodden("verify --max-sabotages 1")
        .exits(0)
        .says("missed: line 4: POST /books/*/delete")
        .says("untried: 2");
}

#[test]
fn a_record_whose_id_is_only_stored_is_known_to_be_gone_although_a_log_names_it() {
    let (title, log) = <(Arc<Mutex<Option<String>>>, Received)>::default();
    let (made, shown, listed, removed, noted) = (title.clone(), title.clone(), title.clone(), title, log.clone());
    let rows = |titles: &[String]| String::from_iter(titles.iter().map(|it| format!("<li><a href=/things/7>{it}</a>")));
    let form = "<form method=post action=/things><label>Title <input name=title></label><button>Add</button></form>";
    let make = async move |body: String| {
        noted.lock().push(made.lock().insert(body.replace("title=", "")).clone());
        Redirect::to("/things")
    };
    let show = async move || {
        let page = |it| Html(format!("<p>Remove {it}?</p><form method=post><button>Yes</button></form>"));
        shown.lock().clone().map(page).ok_or(StatusCode::NOT_FOUND)
    };
    let list = async move || Html(format!("<ul>{}</ul>", rows(listed.lock().as_slice())));
    let routes = Router::new()
        .route("/", get(async move || Html(format!("{form}<ul>{}</ul>", rows(&log.lock())))))
        .route("/things", get(list).post(make))
        .route("/things/7", get(show).post(async move || (removed.lock().take(), Redirect::to("/things")).1));
    let server = Server::with(routes);
    let (project, link) = (Project::of(&server), r#"role: link, name: "t{{unique}}""#);
    let store = format!("store: {{ {link}, attribute: href, pattern: '(\\d+)$', as: id }}");
    let cleanup = "cleanup:\n  - goto: /things/{{id}}\n  - click: Yes";
    project.flow_with("add", cleanup, &["goto: /", TYPE, "click: Add", &format!("expect: {{ {link} }}"), &store]);
    assert!(!project.trodden("verify --no-proof").exits(0).output().contains("left:"));
}
