//! Verifying leaves no record, however it ends, and takes none away that it did not make.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use parking_lot::Mutex;
use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::notes::{Note, Notes};
use super::{ADD, steps};
use crate::support::{Project, Running, Server, wait_until};

#[test]
fn records_go_although_the_flow_has_no_cleanup() {
    let app = Notes::start();
    app.project
        .flow("passes", &steps(&[&ADD, &["expect: was saved"]]))
        .flow("fails", &steps(&[&ADD, &["expect: Never"]]));
    app.project.trodden("verify").exits(1).never_says("left:");
    assert_eq!(app.titles(), ["Old note"]);
    app.project.trodden("tidy").exits(0).says("Nothing is left");
}

#[test]
fn an_older_record_of_the_same_name_stays() {
    let app = super::shelf::Shelf::start();
    app.project.flow(
        "add",
        &[
            super::shelf::ADD[0],
            "fill: { label: Name, value: Old thing }",
            "click: Add",
            "expect: { text: Old thing, count: 2 }",
        ],
    );
    app.project.trodden("verify").exits(0).says("weak");
    assert_eq!(Vec::from_iter(app.things.lock().keys().copied()), [1]);
}

/// Its flow has made a note, and waits.
fn in_the_middle_of_verifying() -> (Notes, Running) {
    let app = Notes::start();
    app.project.flow("add", &steps(&[&ADD, &["expect: { text: Never }\n    timeout: 200s"]]));
    let running = app.project.command("verify").spawn();
    wait_until("the note is made", || app.titles().len() == 2);
    (app, running)
}

#[test]
fn ctrl_c_leaves_no_record() {
    let (app, mut running) = in_the_middle_of_verifying();
    running.signal(Signal::INT);
    running.wait().exits(130);
    assert_eq!(app.titles(), ["Old note"]);
}

#[test]
fn a_killed_browser_leaves_no_record() {
    let (app, mut running) = in_the_middle_of_verifying();
    running.browsers().into_iter().for_each(|browser| _ = kill_process(browser, Signal::KILL));
    running.wait().exits(3);
    assert_eq!(app.titles(), ["Old note"]);
}

#[test]
fn what_a_killed_trodden_has_left_is_listed_and_tidied_later() {
    let (app, mut running) = in_the_middle_of_verifying();
    running.signal(Signal::KILL);
    running.wait();
    app.project.trodden("tidy --list").exits(1).says("1 record made by POST /notes/new");
    assert_eq!(app.titles().len(), 2);
    assert_eq!(app.project.trodden("tidy --json").exits(0).json()[0]["removed"], 1);
    assert_eq!(app.titles(), ["Old note"]);
}

/// `page` is given the notes. A note is added by `/add`, and `/about` sets the first one's body.
fn app_of(page: fn(&[Note]) -> String) -> (Server, Project, Arc<Mutex<Vec<Note>>>) {
    let notes = Arc::new(Mutex::new(vec![Note { title: "Atlas".into(), ..Note::default() }]));
    let [shown, added, edited, dropped] = [(); 4].map(|()| Arc::clone(&notes));
    let add = async move |Form(note): Form<Note>| {
        added.lock().push(note);
        Redirect::to("/")
    };
    let edit = async move |Form(note): Form<Note>| {
        edited.lock()[0].body = note.body;
        Redirect::to("/")
    };
    let routes = Router::new()
        .route("/", get(async move || Html(page(&shown.lock()))))
        .route("/add", post(add))
        .route("/about", post(edit))
        .route("/drop", post(async move || dropped.lock().clear()));
    let server = Server::with(routes);
    let project = Project::of(&server);
    (server, project, notes)
}

#[test]
fn what_the_app_offers_no_way_to_remove_is_listed_until_it_is_forgotten() {
    let (_server, project, notes) = app_of(|notes| {
        let items = String::from_iter(notes.iter().map(|note| format!("<li>{}", note.title)));
        format!(
            "<form method=post action=/add><input name=title aria-label=Title><button>Save</button></form><ul>{items}</ul>
            <form method=post action=/drop><button>Delete</button></form>"
        )
    });
    project.flow("add", &["goto: /", ADD[1], ADD[2], r#"expect: "Note {{unique}}""#]);
    project.trodden("verify").exits(0).says("left: 3 records made by POST /add").says("trodden tidy");
    project.trodden("tidy").exits(1).says("left: 3 records");
    assert_eq!(notes.lock().len(), 4);
    project.trodden("tidy --forget").exits(0).says("forgotten");
    project.trodden("tidy --list").exits(0).says("Nothing is left");
}

#[test]
fn an_old_record_whose_form_came_empty_is_not_taken_for_a_new_one() {
    let (_server, project, notes) = app_of(|notes| {
        let body = notes.first().map_or("", |note| &note.body);
        format!(
            "<form><input aria-label=Name value=Atlas></form>
            <form method=post action=/about><input name=body aria-label=About value='{body}'><button>Save</button></form>
            <table><tr><td>Atlas<td>{body}<td><form method=post action=/drop><button>Delete</button></form></table>"
        )
    });
    let check = r#"expect: { label: About, value: "About {{unique}}" }"#;
    project.flow(
        "edit",
        &["goto: /", r#"fill: { label: About, value: "About {{unique}}" }"#, "click: Save", "reload", check],
    );
    project.trodden("verify --require strong").exits(0).never_says("left:");
    assert_eq!(notes.lock().len(), 1);
}

const BEGIN: &str =
    "<button onclick='fetch(`/carts`, { method: `POST` }).then(() => this.after(`Ready`))'>Begin</button>";

#[test]
fn a_record_that_only_the_apps_answer_tells_of_goes_at_its_own_address() {
    let carts = Arc::new(Mutex::new(vec![1]));
    let [made, shown, dropped] = [(); 3].map(|()| Arc::clone(&carts));
    let make = async move || {
        let id = made.lock().iter().max().unwrap() + 1;
        made.lock().push(id);
        (StatusCode::CREATED, Json(json!({ "id": id })))
    };
    let show = async move |Path(id): Path<u32>| {
        shown.lock().contains(&id).then(|| Json(json!({ "id": id }))).ok_or(StatusCode::NOT_FOUND)
    };
    let one = get(show).delete(async move |Path(id): Path<u32>| dropped.lock().retain(|it| *it != id));
    let server = Server::with(Router::new().route("/carts", post(make)).route("/carts/{id}", one));
    server.set_page("/", BEGIN);
    let project = Project::of(&server);
    project.flow("cart", &["goto: /", "click: Begin", "expect: Ready"]).trodden("verify").exits(0).never_says("left:");
    assert_eq!(*carts.lock(), [1]);
}

#[test]
fn an_old_record_is_not_deleted_because_the_app_says_created() {
    let is_deleted = Arc::new(Mutex::new(false));
    let (noted, answer) = (Arc::clone(&is_deleted), || Json(json!({ "id": 1 })));
    let one = get(async move || answer()).delete(async move || *noted.lock() = true);
    let server = Server::with(
        Router::new().route("/carts", post(async move || (StatusCode::CREATED, answer()))).route("/carts/1", one),
    );
    server.set_page("/", BEGIN);
    let project = Project::of(&server);
    project.flow("cart", &["goto: /", "click: Begin", "expect: Ready"]).trodden("verify").exits(0).never_says("left:");
    assert!(!*is_deleted.lock());
}

#[test]
fn a_blank_form_whose_value_replaces_the_last_is_an_edit_of_an_old_record() {
    let (_server, project, notes) = app_of(|notes| {
        let body = notes.first().map_or("", |note| &note.body);
        format!(
            "<form method=post action=/about><input name=body aria-label=About><input name=place aria-label=Place><button>Save</button></form>
            <div><b>{body}</b><form method=post action=/drop><button>Delete</button></form></div>"
        )
    });
    let filling = r#"fill_form: { About: "About {{unique}}", Place: "In {{unique}}" }"#;
    project.flow("edit", &["goto: /", filling, "click: Save", r#"expect: "About {{unique}}""#]);
    project.trodden("verify").exits(0).says("weak").says("loses the change to Place").never_says("left:");
    assert_eq!(notes.lock().len(), 1);
}

#[test]
fn an_old_record_that_a_blank_dialog_renames_is_not_deleted() {
    let (_server, project, notes) = app_of(|notes| {
        let name = notes.first().map_or("", |note| &note.body);
        format!(
            "<table><tr><td>Atlas {name}<td><button onclick='document.querySelector(`dialog`).showModal()'>Name</button>
            <form method=post action=/drop><button>Delete</button></form></table>
            <dialog><form method=post action=/about><input name=body aria-label=Title><button>Save</button></form></dialog>"
        )
    });
    project.flow("rename", &["goto: /", "click: Name", ADD[1], ADD[2], r#"expect: "Note {{unique}}""#]);
    project.trodden("verify").exits(0).never_says("left:");
    assert_eq!(notes.lock().len(), 1);
}
