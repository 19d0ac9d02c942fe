//! A team's server with an admin, an organisation `acme` and a project `shop`, and machines that use it.

use std::ops::Deref;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::support::services::{Nginx, Postgres, Seaweed};
use crate::support::{Outcome, Project, Running, Server, Trodden, wait_until};

pub const ADMIN: &str = "admin@acme.test";
pub const PASSWORD: &str = "copper-meadow-41";
pub const NEW_PASSWORD: [(&str, &str); 2] = [("password", PASSWORD), ("again", PASSWORD)];
pub const SHOP: &str = "/api/organisations/acme/projects/shop";

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

pub enum Backend {
    Sqlite,
    Postgres(Postgres, Seaweed),
}

pub struct Hub {
    pub url: String,
    /// The cookie of the first account.
    pub admin: String,
    pub first_link: String,
    pub machine: Project,
    /// Of its database, and its folder in the bucket.
    name: String,
    pub variables: Vec<(String, String)>,
    /// That it listens at. 0 until it has been started.
    port: u16,
    running: Option<Running>,
    http: reqwest::Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

/// A checkout of the shop's tests.
pub struct Mate {
    project: Project,
    pub key: String,
}

impl Backend {
    pub fn postgres_and_s3() -> Self {
        std::thread::scope(|scope| {
            let seaweed = scope.spawn(Seaweed::start);
            Self::Postgres(Postgres::start(), seaweed.join().unwrap())
        })
    }
}

impl Hub {
    /// With no account yet.
    pub fn bare(backend: &Backend, variables: &[(&str, &str)]) -> Self {
        Self::unstarted(backend, variables).started()
    }

    fn started(mut self) -> Self {
        self.first_link = found(r"(http\S+/-/join/\S+)", &self.start());
        self
    }

    /// On `port`, to which the proxy leads.
    pub fn behind(proxy: &Nginx, port: u16) -> Self {
        let hub = Self::unstarted(&Backend::Sqlite, &[("TRODDEN_SERVER_URL", &proxy.url)]);
        let certificate = reqwest::Certificate::from_pem(&std::fs::read(&proxy.certificate).unwrap()).unwrap();
        let http = trodden_project::http_client(&proxy.url.parse().unwrap()).tls_certs_only([certificate]);
        Self { port, http: http.build().unwrap(), ..hub }.started().founded()
    }

    pub fn unstarted(backend: &Backend, variables: &[(&str, &str)]) -> Self {
        #[allow(deprecated, reason = "it is the one that the binary has")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let name = format!("hub{}", fastrand::u32(..));
        let mut variables = Vec::from_iter(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        if let Backend::Postgres(postgres, seaweed) = backend {
            let (database, storage) = (postgres.create_database(&name), format!("s3://trodden/{name}"));
            let own =
                [("TRODDEN_DATABASE", &*database), ("TRODDEN_STORAGE", &storage), ("AWS_ENDPOINT", &seaweed.endpoint)];
            variables.extend(own.into_iter().chain(Seaweed::KEYS).map(|(name, value)| (name.into(), value.into())));
        }
        let http = trodden_project::http_client(&"http://127.0.0.1".parse().unwrap())
            .pool_max_idle_per_host(0)
            .build()
            .unwrap();
        let (url, admin, first_link) = Default::default();
        Self { url, admin, first_link, machine: Project::empty(), name, variables, port: 0, running: None, http }
    }

    pub fn new(backend: &Backend) -> Self {
        Self::bare(backend, &[]).founded()
    }

    pub fn founded(mut self) -> Self {
        let fields = [[("organisation", "Acme"), ("email", ADMIN)], NEW_PASSWORD].concat();
        self.admin = self.post("", &self.first_link, &fields).cookie();
        self.order("create_project", &[("text", "shop")]).is(200);
        self
    }

    pub fn command(&self, flags: &str) -> Trodden {
        let command = self.machine.command(&format!("server --data data --behind-proxy --port {} {flags}", self.port));
        self.variables.iter().fold(command, |command, (name, value)| command.env(name, value))
    }

    /// On the port that it had before. Gives what it has printed.
    pub fn start(&mut self) -> String {
        let mut running = self.command("").spawn();
        wait_until("the server prints its address", || running.printed().ends_with('\n') || running.has_ended());
        assert!(!running.has_ended(), "{}", running.wait().output());
        self.url = found(r"is at (\S+)", &running.printed());
        if self.port == 0 {
            self.port = found(r":(\d+)$", &self.url).parse().unwrap();
        }
        self.running.insert(running).printed()
    }

    /// By kill -9.
    pub fn kill(&mut self) {
        self.running = None;
    }

    /// Through the database's own shell. Gives the rows, with `|` between their columns.
    #[track_caller]
    pub fn sql(&self, backend: &Backend, statements: &str) -> Vec<String> {
        let mut sqlite = Command::new("sqlite3");
        sqlite
            .args(["-bail", "-cmd", ".timeout 20000", "-newline", "\x1e"])
            .arg(self.machine.path("data/server.sqlite"));
        let output = match backend {
            Backend::Sqlite => sqlite.arg(format!(" {statements}")).output(),
            Backend::Postgres(postgres, _) => {
                postgres.shell(&self.name).args(["-R", "\x1e", "-c", statements]).output()
            }
        };
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout)
            .trim_end_matches('\n')
            .split_terminator('\x1e')
            .map(Into::into)
            .collect()
    }

    /// All that it has stored outside the bucket.
    pub fn stored(&self, backend: &Backend) -> String {
        let files = self.machine.all_files().into_iter().flat_map(|path| std::fs::read(path).unwrap_or_default());
        let dump = if let Backend::Postgres(postgres, _) = backend { postgres.dump(&self.name) } else { Vec::new() };
        String::from_utf8_lossy(&Vec::from_iter(files.chain(dump))).into_owned()
    }

    /// `who` is a key for the API, a cookie for a page, or empty.
    pub fn request(&self, who: &str, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{}", self.url, path.trim_start_matches(&self.url)));
        match who {
            "" => request,
            _ if who.contains('=') => request.header("cookie", who),
            _ => request.bearer_auth(who),
        }
        .header("origin", &self.url)
        .header("accept", "text/html")
    }

    pub fn get(&self, who: &str, path: &str) -> Answer {
        send(self.request(who, Method::GET, path)).unwrap()
    }

    /// Gives the page that says what has come of it, unless it has signed somebody in.
    pub fn post(&self, who: &str, path: &str, fields: &[(&str, &str)]) -> Answer {
        self.submit(who, self.request(who, Method::POST, path).form(fields))
    }

    pub fn submit(&self, who: &str, form: RequestBuilder) -> Answer {
        let answer = send(form).unwrap();
        if answer.header("set-cookie").starts_with("trodden-sequel") { self.follow(who, &answer) } else { answer }
    }

    /// As a browser does.
    pub fn follow(&self, who: &str, redirect: &Answer) -> Answer {
        assert_eq!(redirect.status, 303);
        self.get(&format!("{}; {who}", redirect.cookies().join("; ")), redirect.header("location"))
    }

    /// Gives its digest.
    pub fn put_blob(&self, key: &str, text: &str) -> String {
        let digest = trodden_flow::digest(text);
        send(self.request(key, Method::PUT, &format!("{SHOP}/blobs/{digest}")).body(text.to_owned())).unwrap().is(200);
        digest
    }

    /// Gives the run as the server has it.
    #[track_caller]
    pub fn share(&self, key: &str, upload: &Value) -> Value {
        let request = self.request(key, Method::PUT, &format!("{SHOP}/uploads/{}", fastrand::u64(..)));
        send(request.json(upload)).unwrap().is(200).json()["run"].clone()
    }

    /// As the admin, on the organisation's page.
    pub fn order(&self, action: &str, fields: &[(&str, &str)]) -> Answer {
        self.post(&self.admin, "/acme", &[&[("action", action)], fields].concat())
    }

    pub fn key(&self, organisation: &str, name: &str, role: &str) -> String {
        let fields = [("action", "create_key"), ("text", name), ("role", role)];
        found(r"(trodden_[\w-]+)", &self.post(&self.admin, &format!("/{organisation}"), &fields).text)
    }

    pub fn invitation(&self, organisation: &str, email: &str, role: &str) -> String {
        let fields = [("action", "invite"), ("text", email), ("role", role)];
        found(r"(/-/join/[\w-]+)", &self.post(&self.admin, &format!("/{organisation}"), &fields).text)
    }

    /// Gives their cookie.
    pub fn member(&self, organisation: &str, email: &str, role: &str) -> String {
        self.post("", &self.invitation(organisation, email, role), &NEW_PASSWORD).cookie()
    }

    /// Gives a key of the person's own, by the device flow.
    pub fn personal_key(&self, cookie: &str, organisation: &str) -> String {
        let code = self.post("", "/api/sign-in/device", &[("client_id", "test")]).json();
        let fields =
            [("code", code["user_code"].as_str().unwrap()), ("organisation", organisation), ("approve", "yes")];
        self.post(cookie, "/-/device", &fields).says("is signed in");
        self.poll(&code).json()["access_token"].as_str().unwrap().to_owned()
    }

    pub fn poll(&self, code: &Value) -> Answer {
        let grant = ("grant_type", "urn:ietf:params:oauth:grant-type:device_code");
        self.post(
            "",
            "/api/sign-in/token",
            &[grant, ("device_code", code["device_code"].as_str().unwrap()), ("client_id", "test")],
        )
    }

    /// Runs `login`, and approves its code as the admin.
    pub fn login(&self, command: Trodden, organisation: &str) -> Outcome {
        let mut login = command.args(["--no-open"]).spawn();
        wait_until("it shows a code", || login.printed().contains("Approve it at"));
        let code = found(r"code is (\S+)\.", &login.printed());
        let fields = [("code", &*code), ("organisation", organisation), ("approve", "yes")];
        self.post(&self.admin, "/-/device", &fields).says("is signed in");
        login.wait()
    }

    pub fn mate(&self, name: &str, app: &Server) -> Mate {
        let project = Project::empty();
        project.write("trodden.yaml", format!("url: {}\nteam: {}/acme/shop\n", app.url(), self.url));
        Mate { project, key: self.key("acme", name, "member") }
    }

    /// As the admin sees it.
    #[track_caller]
    pub fn page(&self, address: &str) -> Answer {
        self.get(&self.admin, &format!("/acme/shop/{address}")).is(200)
    }
}

/// A whole run of one flow, which began on that day of January 2026.
pub fn run_of(day: u32, branch: Option<&str>, verdict: &str) -> Value {
    let path = "flows/a.flow.yaml";
    let result =
        json!({ "id": path, "path": path, "name": "A", "verdict": verdict, "notes": [], "millis": 1, "attempts": [] });
    let (started, checkout) = (format!("2026-01-{day:02}T00:00:00Z"), json!({ "branch": branch }));
    let run = json!({ "id": 1, "kind": "run", "environment": "e", "url": "", "started": started, "millis": 5, "totals": {}, "checkout": checkout });
    json!({ "run": run, "flows": 1, "results": [[0, result]], "is_over": true })
}

/// Gives the first words of a stream of events.
pub fn first_event(request: RequestBuilder) -> String {
    let chunk = RUNTIME.block_on(async { request.send().await?.chunk().await });
    String::from_utf8_lossy(&chunk.unwrap().unwrap()).into_owned()
}

pub fn send(request: RequestBuilder) -> reqwest::Result<Answer> {
    RUNTIME.block_on(async {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let is_endless = headers.get("content-type").is_some_and(|kind| kind == "text/event-stream");
        Ok(Answer { status, headers, text: if is_endless { String::new() } else { response.text().await? } })
    })
}

#[track_caller]
pub fn found(pattern: &str, text: &str) -> String {
    Regex::new(pattern).unwrap().captures(text).unwrap_or_else(|| panic!("{pattern} is not in:\n{text}"))[1].to_owned()
}

crate::support::can_say!(Answer, |it| it.text);

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error} in:\n{}", self.text))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Those that it sets, as a request would have them.
    pub fn cookies(&self) -> Vec<&str> {
        self.headers.get_all("set-cookie").iter().filter_map(|it| it.to_str().unwrap().split(';').next()).collect()
    }

    /// The id in the first form after `words`.
    #[track_caller]
    pub fn id_after(&self, words: &str) -> String {
        found(&format!(r#"(?s){words}.*?name="id" value="(\w+)""#), &self.text)
    }

    #[track_caller]
    pub fn cookie(self) -> String {
        self.is(303).header("set-cookie").split(';').next().unwrap().to_owned()
    }
}

impl Mate {
    pub fn command(&self, line: &str) -> Trodden {
        self.project.command(line).env("TRODDEN_KEY", &self.key)
    }

    pub fn trodden(&self, line: &str) -> Outcome {
        self.command(line).run()
    }
}

impl Deref for Mate {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}
