//! An app with no data, whose pages draw themselves. A tour's form has two pages and needs a guide. A sketch is made by a
//! button, and saves its title by itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::Value;

use crate::support::{Outcome, Project, Server};

const FRAME: &str = "<nav><a href=/>Guides</a> <a href=/tours>Tours</a> <a href=/sketches>Sketches</a></nav><script>
const api = (path, method, body) => fetch(`/api/${path}`, {
  method, body: JSON.stringify(body), headers: { 'content-type': 'application/json' },
}).then((reply) => reply.json());
const change = (...request) => api(...request).then(draw);
const remove = (path) => `<button onclick=\"change('${path}', 'DELETE')\">Delete</button>`;
onload = () => draw();
</script>";

const GUIDES: &str = "<main><h1>Guides</h1>
<form onsubmit=\"change('guides', 'POST', { name: this.who.value }); this.reset(); return false\">
<div><span>Name</span><div><input name=who></div></div><button>Add guide</button></form>
<form><label>Show <select id=show onchange=draw()><option value>Any<option>here<option>away</select></label></form>
<table><thead><tr><th><button onclick='way = way > 0 ? -1 : 1; draw()'>Name</button><th>Actions<tbody></table></main><script>
let way = 0;
const draw = async () => $('tbody').innerHTML = (await api('guides')).filter((it) => show.value !== (it.away ? 'here' : 'away'))
  .sort((a, b) => way * a.name.localeCompare(b.name)).map((it) =>
  `<tr><td>${it.name}<td><button onclick=\"change('guides/${it.id}', 'PATCH', { away: ${!it.away} })\">
  ${it.away ? 'Unarchive' : 'Archive'}</button>${remove(`guides/${it.id}`)}`).join('');
</script>";

const TOURS: &str = "<main><h1>Tours</h1><a href=/tours/new>New tour</a><ul></ul></main><script>
const draw = async () => $('ul').innerHTML = (await api('tours')).map((it) => `<li>${it.name} ${remove(`tours/${it.id}`)}`).join('');
</script>";

const NEW_TOUR: &str = "<main><h1>New tour</h1>
<form id=first onsubmit='first.hidden = true; second.hidden = false; return false'>
<label>Title <input name=called required></label><button>Next</button></form>
<form id=second hidden onsubmit='save(); return false'>
<label>Guide <select name=guide required></select></label><button>Finish</button></form></main><script>
const draw = async () =>
  second.guide.innerHTML = '<option value>Choose' + (await api('guides')).map((it) => `<option value=${it.id}>${it.name}`).join('');
const save = () => api('tours', 'POST', { name: first.called.value, guide: second.guide.value }).then(() => location = '/tours');
</script>";

const SKETCHES: &str =
    "<main><h1>Sketches</h1><button onclick=begin()>New sketch</button><p></p><ul></ul></main><script>
const draw = async () =>
  $('ul').innerHTML = (await api('sketches')).map((it) => `<li>${it.name} ${remove(`sketches/${it.id}`)}`).join('');
const begin = async () => {
  const { id } = await api('sketches', 'POST', {});
  $('p').innerHTML = '<input aria-label=Title value=Untitled>';
  let timer;
  $('input').oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => change(`sketches/${id}`, 'PATCH', { name: $('input').value }), 300);
  };
};
</script>";

#[derive(Default)]
struct Store {
    records: BTreeMap<(String, u32), Value>,
    last: u32,
}

type Shared = State<Arc<Mutex<Store>>>;

pub struct Tours {
    store: Arc<Mutex<Store>>,
    pub project: Project,
    server: Server,
}

impl Tours {
    pub fn open() -> Self {
        let store = Arc::<Mutex<Store>>::default();
        let routes = Router::new()
            .route("/api/{kind}", get(list).post(add))
            .route("/api/{kind}/{id}", get(show).patch(edit).delete(remove));
        let server = Server::with(routes.with_state(Arc::clone(&store)));
        for (path, page) in [("/", GUIDES), ("/tours", TOURS), ("/tours/new", NEW_TOUR), ("/sketches", SKETCHES)] {
            server.set_page(path, &format!("{FRAME}{page}"));
        }
        Self { store, project: Project::empty(), server }
    }

    pub fn shield(&self, flags: &str) -> Outcome {
        let line = format!("shield {} --max-pages 1 --json {flags}", self.server.url());
        self.project.command(&line).env("TRODDEN_WAITS", "0.3").run()
    }

    pub fn count(&self) -> usize {
        self.store.lock().records.len()
    }
}

async fn list(store: Shared, Path(kind): Path<String>) -> Json<Value> {
    Json(store.lock().records.iter().filter(|(key, _)| key.0 == kind).map(|(_, it)| it.clone()).collect())
}

async fn show(store: Shared, Path(key): Path<(String, u32)>) -> Result<Json<Value>, StatusCode> {
    store.lock().records.get(&key).cloned().map(Json).ok_or(StatusCode::NOT_FOUND)
}

async fn add(store: Shared, Path(kind): Path<String>, Json(mut record): Json<Value>) -> (StatusCode, Json<Value>) {
    let store = &mut *store.lock();
    store.last += 1;
    record["id"] = store.last.into();
    store.records.insert((kind, store.last), record.clone());
    (StatusCode::CREATED, Json(record))
}

async fn edit(store: Shared, Path(key): Path<(String, u32)>, Json(changes): Json<Value>) -> Json<Option<Value>> {
    Json(store.lock().records.get_mut(&key).map(|record| {
        changes.as_object().unwrap().iter().for_each(|(name, value)| record[name] = value.clone());
        record.clone()
    }))
}

async fn remove(store: Shared, Path(key): Path<(String, u32)>) -> Json<bool> {
    Json(store.lock().records.remove(&key).is_some())
}
