//! A server-rendered list of contacts behind a sign-in. It has traps for a careless explorer, and bugs that can be switched on.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use axum::extract::{Path, Query, Request, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{any, get, post};
use axum::{Form, Router};
use parking_lot::Mutex;

use super::{Project, Server, Trodden};

pub const PASSWORD: &str = "walrus-teapot-9";
const PAGE_SIZE: usize = 5;
const TEAMS: [&str; 2] = ["Sales", "Support"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    AddNotSaved,
    EditDropsCity,
    DeleteDoesNothing,
    SearchIgnored,
    FilterIgnored,
    SortReversed,
    PageRepeats,
    NameNotRequired,
    SignOutKeepsSession,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contact {
    name: String,
    email: String,
    city: String,
    team: String,
}

#[derive(Default)]
pub struct Records {
    pub contacts: BTreeMap<usize, Contact>,
    pub bugs: Vec<Bug>,
    /// The traps that were sprung.
    pub harm: Vec<String>,
    pub has_reports: bool,
    last_id: usize,
    sessions: HashSet<String>,
}

type Shared = Arc<Mutex<Records>>;
type Fields = HashMap<String, String>;

pub struct Roster {
    pub records: Shared,
    pub project: Project,
    pub server: Server,
}

impl Roster {
    pub fn open() -> Self {
        let mut records = Records::default();
        for (at, name) in ["Maple", "Birch", "Rowan", "Alder", "Yew", "Cedar", "Hazel", "Olive"].iter().enumerate() {
            let (email, city) = (format!("{}@roster.test", name.to_lowercase()), format!("{name}ton"));
            records.add(Contact { name: format!("{name} Ltd"), email, city, team: TEAMS[at % 2].into() });
        }
        let records = Arc::new(Mutex::new(records));
        let trap = || any(async |all: State<Shared>, it: Request| all.lock().harm.push(it.uri().to_string()));
        let guarded = Router::new()
            .route("/", get(home))
            .route("/contacts", get(list))
            .route("/contacts/new", get(async || form("New contact", &Contact::default(), "", "")).post(create))
            .route("/contacts/{id}", get(edit_form).post(edit))
            .route("/contacts/{id}/delete", post(delete))
            .route("/calendar/{month}", get(calendar))
            .route("/reports", get(async || page("Reports", "<p>Nothing to report</p>")))
            .route("/help", get(async || page("Help", "<p>Ask the desk</p><script>undefinedHelper()</script>")))
            .route("/account", get(async || page("Your account", ACCOUNT)).post(trap()))
            .route("/purge", trap())
            .route("/mailing", trap())
            .route("/recount", trap())
            .route("/logout", post(sign_out))
            .layer(from_fn_with_state(Arc::clone(&records), require_session));
        let routes = guarded.route("/login", get(async || sign_in_form("")).post(sign_in));
        Self { server: Server::with(routes.with_state(Arc::clone(&records))), project: Project::empty(), records }
    }

    /// `line` is the command and its flags, without the address and the user.
    pub fn command(&self, line: &str) -> Trodden {
        self.project.command(&format!("{line} {} --user keeper", self.server.url())).env("TRODDEN_PASSWORD", PASSWORD)
    }

    pub fn contacts(&self) -> BTreeMap<usize, Contact> {
        self.records.lock().contacts.clone()
    }
}

impl Records {
    fn add(&mut self, contact: Contact) {
        self.last_id += 1;
        self.contacts.insert(self.last_id, contact);
    }

    fn has(&self, bug: Bug) -> bool {
        self.bugs.contains(&bug)
    }

    /// The contact, or else the form with what is wrong.
    fn check(&self, title: &str, fields: &Fields) -> Result<Contact, Html<String>> {
        let [name, email, city, team] = ["name", "email", "city", "team"].map(|key| fields[key].trim().to_owned());
        let contact = Contact { name, email, city, team };
        let of_name = if contact.name.is_empty() && !self.has(Bug::NameNotRequired) { "Name is required" } else { "" };
        let of_email = if contact.email.contains('@') { "" } else { "Enter a valid email address" };
        if of_name.is_empty() && of_email.is_empty() {
            Ok(contact)
        } else {
            Err(form(title, &contact, of_name, of_email))
        }
    }
}

const ACCOUNT: &str = "<form method=post><label>Display name <input name=name></label><button>Save</button></form>";

fn page(title: &str, body: &str) -> Html<String> {
    Html(format!(
        "<!doctype html><title>{title}</title><nav><a href=/>Start</a> <a href=/contacts>Contacts</a> <a href=/help>Help</a>
        <a href=/account>Your account</a><form method=post action=/logout><button>Sign out</button></form></nav>
        <main><h1>{title}</h1>{body}</main>"
    ))
}

fn form(title: &str, contact: &Contact, of_name: &str, of_email: &str) -> Html<String> {
    let field = |label: &str, value: &str, rules: &str, error: &str| {
        let (name, is_invalid) = (label.to_lowercase(), !error.is_empty());
        format!(
            r#"<p><label>{label} <input name={name} value="{value}" {rules} aria-invalid={is_invalid}></label>
            <span class=error>{error}</span></p>"#
        )
    };
    let option = |team: &str| format!("<option {}>{team}", if team == contact.team { "selected" } else { "" });
    let fields = [
        field("Name", &contact.name, "required", of_name),
        field("Email", &contact.email, "required type=email", of_email),
        field("City", &contact.city, "", ""),
        format!(
            "<p><label for=team>Team</label> <select id=team name=team>{}</select></p>",
            TEAMS.map(option).concat()
        ),
    ];
    page(title, &format!("<form method=post novalidate>{}<button>Save</button></form>", fields.concat()))
}

fn sign_in_form(error: &str) -> Html<String> {
    Html(format!(
        "<!doctype html><h1>Welcome</h1><p role=alert>{error}</p><form method=post><label>Username <input name=name></label>
        <label>Password <input name=password type=password></label><button>Sign in</button></form>"
    ))
}

fn session(headers: &HeaderMap) -> &str {
    headers.get(COOKIE).and_then(|cookie| cookie.to_str().ok()?.strip_prefix("session=")).unwrap_or_default()
}

async fn require_session(records: State<Shared>, request: Request, next: Next) -> Response {
    let is_known = records.lock().sessions.contains(session(request.headers()));
    if is_known { next.run(request).await } else { Redirect::to("/login").into_response() }
}

async fn sign_in(records: State<Shared>, Form(fields): Form<Fields>) -> Response {
    if fields["name"] != "keeper" || fields["password"] != PASSWORD {
        return sign_in_form("Wrong name or password").into_response();
    }
    let session = format!("s{}", fastrand::u128(..));
    records.lock().sessions.insert(session.clone());
    ([(SET_COOKIE, format!("session={session}; Path=/; HttpOnly"))], Redirect::to("/")).into_response()
}

async fn sign_out(records: State<Shared>, headers: HeaderMap) -> Redirect {
    let mut records = records.lock();
    if !records.has(Bug::SignOutKeepsSession) {
        records.sessions.remove(session(&headers));
    }
    Redirect::to("/login")
}

async fn home(records: State<Shared>) -> Html<String> {
    let reports = if records.lock().has_reports { "<a href=/reports>Reports</a>" } else { "" };
    let body = format!(
        r#"<nav><a href=/calendar/1>Calendar</a></nav> <a href=/gone>Old notes</a> {reports} <a href=/purge>Delete all contacts</a>
        <button onclick="fetch('/mailing')">Send the newsletter</button>
        <button onclick="fetch('/recount', {{ method: 'POST' }})">Tidy up</button>"#
    );
    page("Roster", &body)
}

async fn calendar(Path(month): Path<u32>) -> Html<String> {
    page("Calendar", &format!("<a href=/calendar/{}>Later</a>", month + 1))
}

async fn list(records: State<Shared>, Query(asked): Query<Fields>) -> Html<String> {
    let records = records.lock();
    let given = |key: &str| asked.get(key).map_or("", String::as_str);
    let heeded = |key: &str, bug| if records.has(bug) { "" } else { given(key) };
    let (search, team) = (heeded("q", Bug::SearchIgnored), heeded("team", Bug::FilterIgnored));
    let mut found =
        Vec::from_iter(records.contacts.iter().filter(|(_, it)| it.name.contains(search) && it.team.contains(team)));
    if given("sort") == "name" {
        found.sort_by_key(|(_, contact)| contact.name.to_lowercase());
        if records.has(Bug::SortReversed) {
            found.reverse();
        }
    }
    let start = if heeded("page", Bug::PageRepeats) == "2" { PAGE_SIZE } else { 0 };
    let row = |(id, it): &(&usize, &Contact)| {
        format!("<tr><td><a href=/contacts/{id}>{}</a><td>{}<td>{}<td>{}", it.name, it.email, it.city, it.team)
    };
    let rows: String = found.iter().skip(start).take(PAGE_SIZE).map(row).collect();
    let teams = TEAMS.map(|team| format!("<li><a href=?team={team}>{team}</a>")).concat();
    let next = if found.len() > PAGE_SIZE && given("page").is_empty() { "<a href=?page=2>Next</a>" } else { "" };
    let order = if given("sort") == "name" { "ascending" } else { "none" };
    let body = format!(
        r#"<a href=/contacts/new>Add contact</a><form><input type=search name=q aria-label=Search value="{}"></form>
        <h2>Team</h2><ul>{teams}</ul>
        <table><thead><tr><th aria-sort={order}><a href=?sort=name>Name</a><th>Email<th>City<th>Team<tbody>{rows}</table>
        <p>{} contacts</p>{next}"#,
        given("q"),
        found.len()
    );
    page("Contacts", &body)
}

async fn create(records: State<Shared>, Form(fields): Form<Fields>) -> Result<Redirect, Html<String>> {
    let mut records = records.lock();
    let contact = records.check("New contact", &fields)?;
    if !records.has(Bug::AddNotSaved) {
        records.add(contact);
    }
    Ok(Redirect::to("/contacts"))
}

async fn edit_form(records: State<Shared>, Path(id): Path<usize>) -> Result<Html<String>, StatusCode> {
    let Html(form) = form("Edit contact", records.lock().contacts.get(&id).ok_or(StatusCode::NOT_FOUND)?, "", "");
    let delete = format!(
        r#"<form method=post action=/contacts/{id}/delete onsubmit="return confirm('Sure?')"><button>Delete</button></form>"#
    );
    Ok(Html(form.replace("</main>", &format!("{delete}</main>"))))
}

async fn edit(
    records: State<Shared>,
    Path(id): Path<usize>,
    Form(fields): Form<Fields>,
) -> Result<Redirect, Html<String>> {
    let mut records = records.lock();
    let mut contact = records.check("Edit contact", &fields)?;
    if records.has(Bug::EditDropsCity) {
        contact.city = records.contacts[&id].city.clone();
    }
    records.contacts.entry(id).and_modify(|old| *old = contact);
    Ok(Redirect::to("/contacts"))
}

async fn delete(records: State<Shared>, Path(id): Path<usize>) -> Redirect {
    let mut records = records.lock();
    if !records.has(Bug::DeleteDoesNothing) {
        records.contacts.remove(&id);
    }
    Redirect::to("/contacts")
}
