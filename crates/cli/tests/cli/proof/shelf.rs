//! A single-page app of things, whose page shows no ids. Its deletions wait behind "Undo".

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{delete, get};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::json;

use crate::support::{Project, Server};

pub const ADD: [&str; 4] = [
    "goto: /?view=things",
    r#"fill: { label: Name, value: "Thing {{unique}}" }"#,
    "click: Add",
    r#"expect: { role: row, text: "Thing {{unique}}" }"#,
];

/// The things are listed only for the right query, and a search is remembered.
const PAGE: &str = r#"<input aria-label=Name><button id=add>Add</button><input type=search aria-label=Search>
<button id=ticked>Drop ticked</button><button id=wipe>Wipe</button>
<table></table><p role=status></p><dialog><button>Confirm</button></dialog><script>
const drop = (id) => fetch(`/things/${id}`, { method: 'DELETE' });
async function draw() {
  if (!location.search.includes('view=things')) return;
  const things = await (await fetch('/things')).json();
  $('table').innerHTML = '<tr><th>Things';
  for (const { id, name } of things.filter((it) => it.name.includes($('[type=search]').value)).reverse()) {
    const row = Object.assign($('table').insertRow(), { thing: id });
    row.innerHTML = `<td><input type=checkbox><td>${name}<td><button>Ask</button><button>Delete</button>`;
    const [ask, now] = row.querySelectorAll('button');
    ask.onclick = () => { $('dialog').showModal(); $('dialog button').onclick = () => drop(id).then(() => $('dialog').close()) };
    now.onclick = () => {
      row.remove();
      $('p').textContent = 'Deleted. Undo';
      setTimeout(() => { $('p').textContent = ''; drop(id) }, 700);
    };
  }
}
add.onclick = () => fetch('/things', { method: 'POST', body: $('input').value }).then(draw);
ticked.onclick = () => document.querySelectorAll('tr:has(:checked)').forEach((row) => drop(row.thing));
wipe.onclick = () => fetch('/things', { method: 'DELETE' });
$('[type=search]').value = localStorage.search ?? '';
$('[type=search]').onchange = ({ target }) => setTimeout(() => { localStorage.search = target.value; draw() }, 200);
draw();
</script>"#;

type Things = Arc<Mutex<BTreeMap<u32, String>>>;

pub struct Shelf {
    pub things: Things,
    pub project: Project,
    _server: Server,
}

impl Shelf {
    /// It begins with one thing, "Old thing".
    pub fn start() -> Self {
        let things = Arc::new(Mutex::new(BTreeMap::from([(1, "Old thing".to_owned())])));
        let list = async |things: State<Things>| {
            Json(Vec::from_iter(things.lock().iter().map(|(id, name)| json!({ "id": id, "name": name }))))
        };
        let add = async |things: State<Things>, name: String| {
            let mut things = things.lock();
            let id = things.keys().max().unwrap_or(&0) + 1;
            things.insert(id, name);
            (StatusCode::CREATED, Json(json!({ "id": id })))
        };
        let routes = Router::new()
            .route("/things", get(list).post(add).delete(async |things: State<Things>| things.lock().clear()))
            .route(
                "/things/{id}",
                delete(async |things: State<Things>, Path(id): Path<u32>| _ = things.lock().remove(&id)),
            );
        let server = Server::with(routes.with_state(Arc::clone(&things)));
        server.set_page("/", PAGE);
        let project = Project::empty();
        project.write("trodden.yaml", format!("url: {}\ntimeout: 2s\n", server.url()));
        Self { things, project, _server: server }
    }

    pub fn names(&self) -> Vec<String> {
        self.things.lock().values().cloned().collect()
    }
}

/// A click on a button in the row that holds `text`.
pub fn in_row(button: &str, text: &str) -> String {
    format!("click: {{ role: button, name: {button}, in: {{ role: row, text: \"{text}\" }} }}")
}
