//! A single page of notes, with no sign-in, no labels and no way to delete. Its API may seem to be on another machine.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::ACCESS_CONTROL_ALLOW_ORIGIN;
use axum::routing::get;
use axum::{Json, Router};
use parking_lot::Mutex;

use crate::support::{Outcome, Project, Server};

/// The browser is told that this is the test's own server.
pub const FAR_HOST: &str = "api.notes.test";

const PAGE: &str = "<main><h1>Notes</h1><form><input name=title><button>Add</button></form><ul></ul></main><script>
const api = `http://HOST:${location.port}/notes`;
const item = (note) => Object.assign(document.createElement('li'), { textContent: note });
const draw = async () => $('ul').replaceChildren(...(await (await fetch(api)).json()).map(item));
$('form').onsubmit = (event) => {
  event.preventDefault();
  fetch(api, { method: 'POST', body: $('input').value }).then(() => { $('form').reset(); draw() }, () => {});
};
draw();
</script>";

type Shared = Arc<Mutex<Vec<String>>>;

pub struct Notes {
    pub notes: Shared,
    pub project: Project,
    server: Server,
}

impl Notes {
    pub fn with_api_at(host: &str) -> Self {
        let notes = Arc::new(Mutex::new(vec!["Water the ferns".to_owned(), "Oil the gate".to_owned()]));
        let open = [(ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
        let (to_readers, to_writers) = (open.clone(), open);
        let list = async move |notes: State<Shared>| (to_readers, Json(notes.lock().clone()));
        let add = async move |notes: State<Shared>, note: String| (to_writers, notes.lock().push(note));
        let server = Server::with(Router::new().route("/notes", get(list).post(add)).with_state(Arc::clone(&notes)));
        let app = Self { notes, project: Project::empty(), server };
        app.move_api_to(host);
        app
    }

    pub fn move_api_to(&self, host: &str) {
        self.server.set_page("/", &PAGE.replace("HOST", host));
    }

    pub fn shield(&self, flags: &str) -> Outcome {
        let command = self.project.command(&format!("shield {} {flags}", self.server.url()));
        command.env("TRODDEN_CHROME", self.project.browser_with_alias(FAR_HOST)).run()
    }

    pub fn count(&self) -> usize {
        self.notes.lock().len()
    }
}
