//! A team's server with an admin, an organisation `acme` and a project `shop`, and machines that use it.

use std::ops::Deref;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use crate::support::services::{Postgres, Seaweed};
use crate::support::{Outcome, Project, Running, Server, Trodden, wait_until};

pub const ADMIN: &str = "admin@acme.test";
pub const PASSWORD: &str = "copper-meadow-41";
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
    variables: Vec<(String, String)>,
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
        let mut hub = Self { url, admin, first_link, machine: Project::empty(), name, variables, running: None, http };
        let printed = hub.start();
        hub.first_link = found(r"(http://\S+/-/join/\S+)", &printed);
        hub
    }

    pub fn new(backend: &Backend) -> Self {
        Self::bare(backend, &[]).founded()
    }

    pub fn founded(mut self) -> Self {
        self.admin = self
            .post("", &self.first_link, &[("organisation", "Acme"), ("email", ADMIN), ("password", PASSWORD)])
            .cookie();
        self.order("create_project", &[("text", "shop")]).is(303);
        self
    }

    pub fn command(&self, flags: &str) -> Trodden {
        let port = self.url.rsplit(':').next().filter(|it| !it.is_empty()).unwrap_or("0");
        let command = self.machine.command(&format!("server --data data --port {port} {flags}"));
        self.variables.iter().fold(command, |command, (name, value)| command.env(name, value))
    }

    /// On the port that it had before. Gives what it has printed.
    pub fn start(&mut self) -> String {
        let mut running = self.command("").spawn();
        wait_until("the server prints its address", || running.printed().ends_with('\n') || running.has_ended());
        assert!(!running.has_ended(), "{}", running.wait().output());
        self.url = found(r"is at (\S+)", &running.printed());
        self.running.insert(running).printed()
    }

    /// By kill -9.
    pub fn kill(&mut self) {
        self.running = None;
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
    }

    pub fn get(&self, who: &str, path: &str) -> Answer {
        send(self.request(who, Method::GET, path)).unwrap()
    }

    pub fn post(&self, who: &str, path: &str, fields: &[(&str, &str)]) -> Answer {
        send(self.request(who, Method::POST, path).form(fields)).unwrap()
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
        self.post("", &self.invitation(organisation, email, role), &[("password", PASSWORD)]).cookie()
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
