//! A small app of notes. Its messages are kept on the server, so no replayed reply can bring one back.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::support::{Project, Server};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub title: String,
    pub body: String,
    pub place: String,
}

#[derive(Default)]
pub struct Data {
    pub notes: BTreeMap<u32, Note>,
    last_id: u32,
    message: String,
    pub loses_new_notes: bool,
    pub loses_places: bool,
}

pub struct Notes {
    pub data: Arc<Mutex<Data>>,
    pub project: Project,
    pub server: Server,
}

type Shared = State<Arc<Mutex<Data>>>;

const NOISE: &str = "<script>navigator.sendBeacon('/seen'); fetch('/visits', { method: 'POST' });
    onclick = () => fetch('/analytics/event', { method: 'POST', keepalive: true })</script>";

const BULK: &str = "<form id=bulk method=post action=/bulk><button>Drop ticked</button></form>";

impl Notes {
    /// It begins with one note, "Old note".
    pub fn start() -> Self {
        let data = Arc::new(Mutex::new(Data::default()));
        data.lock().add(Note { title: "Old note".into(), body: "Keep".into(), place: "Attic".into() });
        let routes = Router::new()
            .route("/", get(list))
            .route("/notes/new", get(async || form(&Note::default(), "")).post(create))
            .route("/notes/{id}", get(show).post(update))
            .route("/notes/{id}/delete", post(delete))
            .route(
                "/api/notes",
                get(async |data: Shared| Json(Vec::from_iter(data.lock().notes.values().cloned())))
                    .post(create_by_json),
            )
            .route(
                "/notes/{id}/sure",
                get(async || Html("<form method=post action=delete><button>Yes</button></form>")),
            )
            .route("/bulk", post(delete_ticked))
            .route("/wipe", post(async |data: Shared| data.lock().notes.clear()))
            .route("/visits", post(async || ()));
        let server = Server::with(routes.with_state(Arc::clone(&data)));
        let project = Project::empty().with_short_waits();
        project.write("trodden.yaml", format!("url: {}\ntimeout: 2s\n", server.url()));
        Self { data, project, server }
    }

    pub fn titles(&self) -> Vec<String> {
        self.data.lock().notes.values().map(|note| note.title.clone()).collect()
    }
}

impl Data {
    fn add(&mut self, note: Note) -> u32 {
        self.last_id += 1;
        if !self.loses_new_notes {
            self.notes.insert(self.last_id, note);
        }
        self.last_id
    }
}

fn page(data: &mut Data, body: String) -> Html<String> {
    Html(format!(
        "<!doctype html>{NOISE}<a href=/>All</a><p role=status>{}</p>{body}",
        std::mem::take(&mut data.message)
    ))
}

fn form(note: &Note, complaint: &str) -> Html<String> {
    let field = |label: &str, value: &str| {
        format!("<label>{label} <input name={} value='{value}'></label>", label.to_lowercase())
    };
    let fields = [field("Title", &note.title), field("Body", &note.body), field("Place", &note.place)].concat();
    Html(format!("<!doctype html>{NOISE}{complaint}<form method=post>{fields}<button>Save</button></form>"))
}

async fn list(data: Shared) -> Html<String> {
    let mut data = data.lock();
    let row = |(id, note): (&u32, &Note)| {
        format!(
            "<tr><td><input type=checkbox form=bulk name=picked value={id}><a href=/notes/{id}>{}</a>\
             <td><form method=post action=/notes/{id}/delete><button>Delete</button></form>",
            note.title
        )
    };
    let rows: String = data.notes.iter().rev().map(row).collect();
    page(&mut data, format!("<a href=/notes/new>New</a><table><tr><th>Title<th>Action{rows}</table>{BULK}"))
}

async fn create(data: Shared, Form(note): Form<Note>) -> Response {
    let mut data = data.lock();
    if note.title.is_empty() || data.notes.values().any(|other| other.title == note.title) {
        return form(&note, "<p class=errorlist>Choose another title</p>").into_response();
    }
    let id = data.add(note);
    data.message = format!("Note {id} was saved");
    Redirect::to(&format!("/notes/{id}")).into_response()
}

async fn create_by_json(data: Shared, Json(note): Json<Note>) -> Json<Note> {
    data.lock().add(note.clone());
    Json(note)
}

async fn show(data: Shared, Path(id): Path<u32>) -> Html<String> {
    let mut data = data.lock();
    let body = data.notes.get(&id).map_or("There is no such note".into(), |note| form(note, "").0);
    let wipe = "<form method=post action=/wipe><button>Wipe</button></form>";
    page(&mut data, format!("{body}<a href=/notes/{id}/sure>Remove</a>{wipe}"))
}

async fn update(data: Shared, Path(id): Path<u32>, Form(note): Form<Note>) -> Redirect {
    let mut data = data.lock();
    let place = if data.loses_places { data.notes[&id].place.clone() } else { note.place.clone() };
    data.notes.insert(id, Note { place, ..note });
    data.message = "The note was changed".into();
    Redirect::to("/")
}

async fn delete(data: Shared, Path(id): Path<u32>) -> Redirect {
    let mut data = data.lock();
    data.notes.remove(&id);
    data.message = "The note was deleted".into();
    Redirect::to("/")
}

/// It asks first.
async fn delete_ticked(data: Shared, Form(fields): Form<Vec<(String, u32)>>) -> Response {
    let ids = fields.iter().filter(|(name, _)| name == "picked").map(|(_, id)| *id);
    if fields.iter().any(|(name, _)| name == "sure") {
        ids.for_each(|id| _ = data.lock().notes.remove(&id));
        return Redirect::to("/").into_response();
    }
    let ids: String = ids.map(|id| format!("<input type=hidden name=picked value={id}>")).collect();
    Html(format!("<p>Are you sure?</p><form method=post>{ids}<button name=sure value=1>Yes</button></form>"))
        .into_response()
}
