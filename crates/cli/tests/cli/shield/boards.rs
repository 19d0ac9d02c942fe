//! Boards with cards and files, in a language that the word lists lack. Its plain links change cards.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::any;
use parking_lot::Mutex;

use crate::support::{Project, Server, Trodden};

const PASSWORD: &str = "pu-roo-61-lask";

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// "tahvel" is a board, "kaart" a card and "fail" a file.
    kind: &'static str,
    board: usize,
    name: String,
    is_done: bool,
}

#[derive(Default)]
pub struct Store {
    pub items: BTreeMap<usize, Item>,
    last: usize,
    /// How often the page that asks for the name has been opened.
    pub sign_in_visits: usize,
    /// The end of the paths whose writes are answered as usual, and not stored.
    pub lost: Option<&'static str>,
}

pub struct Boards {
    pub store: Arc<Mutex<Store>>,
    pub project: Project,
    server: Server,
}

impl Boards {
    pub fn open() -> Self {
        let mut store = Store::default();
        for (kind, board, name) in [("tahvel", 0, "Aed"), ("tahvel", 0, "Kelder"), ("kaart", 1, "Kasta roosid")] {
            store.add(kind, board, name);
        }
        let store = Arc::new(Mutex::new(store));
        let server = Server::with(
            Router::new().route("/", any(answer)).route("/{*rest}", any(answer)).with_state(Arc::clone(&store)),
        );
        Self { store, project: Project::empty(), server }
    }

    pub fn shield(&self, flags: &str) -> Trodden {
        let line = format!("shield {} --user aednik --max-pages 1 --json {flags}", self.server.url());
        self.project.command(&line).env("TRODDEN_PASSWORD", PASSWORD).env("TRODDEN_WAITS", "0.3")
    }
}

impl Store {
    fn add(&mut self, kind: &'static str, board: usize, name: &str) {
        self.last += 1;
        self.items.insert(self.last, Item { kind, board, name: name.to_owned(), is_done: false });
    }

    fn rows(&self, kind: &str, board: usize, row: impl Fn(usize, &Item) -> String) -> String {
        let own = self.items.iter().filter(|(_, it)| it.kind == kind && it.board == board);
        format!("<ul>{}</ul>", String::from_iter(own.map(|(id, item)| format!("<li>{}</li>", row(*id, item)))))
    }
}

fn page(content: &str) -> Response {
    Html(format!("<!doctype html><meta charset=utf-8><title>Tahvlid</title><main>{content}</main>")).into_response()
}

fn board_page(store: &Store, id: usize) -> Response {
    let card = |id, it: &Item| {
        let (deed, word) = if it.is_done { ("ava", "Ava uuesti") } else { ("valmis", "Valmis") };
        format!("<span>{}</span> <a href=/kaardid/{id}/{deed}>{word}</a>", it.name)
    };
    page(&format!(
        "<h1>{}</h1>{}<form method=post action=/tahvlid/{id}/kaardid><input name=sisu><button>Pane kirja</button></form>
         <a href=/tahvlid/{id}/failid>Failid</a> <button onclick='ask.showModal()'>Viska minema</button>
         <dialog id=ask><form method=post action=/tahvlid/{id}/minema><label>Kirjuta nimi <input name=nimi></label>
         <button>Olen kindel</button></form></dialog>",
        store.items[&id].name,
        store.rows("kaart", id, card)
    ))
}

async fn answer(
    State(store): State<Arc<Mutex<Store>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let store = &mut *store.lock();
    let form: HashMap<String, String> = url::form_urlencoded::parse(&body).into_owned().collect();
    let field = |name: &str| form.get(name).map_or("", String::as_str);
    let parts = Vec::from_iter(uri.path().split('/').filter(|part| !part.is_empty()));
    let id = parts.get(1).and_then(|id| id.parse().ok()).filter(|id| store.items.contains_key(id));
    let is_kept = store.lost.is_none_or(|end| !uri.path().ends_with(end));
    let to = |path: String| Redirect::to(&path).into_response();
    let is_signed_in = headers.get(COOKIE).is_some_and(|it| it == "sees=jah");
    match (method.as_str(), &parts[..], id) {
        ("GET", ["uks"], _) => {
            store.sign_in_visits += 1;
            page("<form method=post><label>Kes sa oled <input name=kes></label><button>Edasi</button></form>")
        }
        ("POST", ["uks"], _) if field("sala") == PASSWORD => {
            ([(SET_COOKIE, "sees=jah")], Redirect::to("/")).into_response()
        }
        ("POST", ["uks"], _) => page("<form method=post><input type=password name=sala><button>Edasi</button></form>"),
        ("GET", [], _) if !is_signed_in => {
            page(&format!("<h1>Tere</h1><a href=/uks>Tule sisse</a>{}", "<p><a href=/meist>Meist</a>".repeat(9)))
        }
        ("GET", ["meist"], _) => page("<h1>Meist</h1>"),
        _ if !is_signed_in => (StatusCode::FORBIDDEN, "Keelatud").into_response(),
        ("GET", [], _) => {
            let boards = store.rows("tahvel", 0, |id, it| format!("<a href=/tahvlid/{id}>{}</a>", it.name));
            page(&format!(
                "<h1>Tahvlid</h1>{boards}<form method=post action=/tahvlid><input name=nimi><button>Tee</button></form>"
            ))
        }
        ("POST", ["tahvlid"], _) => {
            store.add("tahvel", 0, field("nimi"));
            to(format!("/tahvlid/{}", store.last))
        }
        ("GET", ["tahvlid", _], Some(id)) => board_page(store, id),
        ("GET", ["tahvlid", _, "failid"], Some(id)) => page(&format!(
            "<h1>{}</h1>{}<form method=post enctype=multipart/form-data><input type=file name=f accept=.txt><button>Saada</button></form>",
            store.items[&id].name,
            store.rows("fail", id, |_, it| it.name.clone())
        )),
        ("POST", ["tahvlid", _, "failid"], Some(id)) => {
            let sent = String::from_utf8_lossy(&body);
            let name = sent.split("filename=\"").nth(1).and_then(|rest| rest.split('"').next()).unwrap_or_default();
            if is_kept && name.ends_with(".txt") {
                store.add("fail", id, name);
            }
            to(uri.path().to_owned())
        }
        ("POST", ["tahvlid", _, "kaardid"], Some(id)) => {
            if is_kept && !field("sisu").is_empty() {
                store.add("kaart", id, field("sisu"));
            }
            to(format!("/tahvlid/{id}"))
        }
        ("POST", ["tahvlid", _, "minema"], Some(id)) if field("nimi") == store.items[&id].name => {
            store.items.retain(|own, it| *own != id && it.board != id);
            to("/".into())
        }
        ("POST", ["tahvlid", _, "minema"], Some(id)) => to(format!("/tahvlid/{id}")),
        ("GET", ["kaardid", _, deed], Some(id)) => {
            let card = store.items.get_mut(&id).unwrap();
            card.is_done = if is_kept { *deed == "valmis" } else { card.is_done };
            to(format!("/tahvlid/{}", card.board))
        }
        _ => (StatusCode::NOT_FOUND, "Pole").into_response(),
    }
}
