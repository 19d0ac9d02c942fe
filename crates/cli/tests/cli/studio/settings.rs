//! Settings and secrets: each goes to whom it was given for, and to nobody else.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{Html, IntoResponse};
use axum::routing::{any, get};
use axum::{Form, Router};
use parking_lot::Mutex;
use serde_json::json;

use super::Studio;
use crate::mcp::assistant::Assistant;
use crate::support::{Project, Server, free_port};

const FORM: &str =
    "<title>Club</title><form method=post><input name=name aria-label=Name style='width:100%;height:400px'>
    <input name=word type=password aria-label=Password><button>Sign in</button></form>";
const GATE_PASSWORD: &str = "walrus";

/// Lets in whoever gives "moss-" and their name. With `has_gate` it first asks for ann's password, as a preview does.
fn club(has_gate: bool) -> Server {
    let enter = async |Form(given): Form<HashMap<String, String>>| match &given["name"] {
        name if given["word"] == format!("moss-{name}") => {
            Html(format!("<title>Club</title><h1>Hello {name}</h1><nav><a href=#a>News</a> <a href=#b>Rules</a></nav>"))
        }
        _ => Html(format!("<p role=alert>Wrong password</p>{FORM}")),
    };
    let gate = move |request: Request, next: Next| async move {
        match !has_gate || request.headers().get(AUTHORIZATION).is_some_and(|it| it == "Basic YW5uOndhbHJ1cw==") {
            true => next.run(request).await,
            false => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Basic realm=club")]).into_response(),
        }
    };
    Server::with(Router::new().route("/", get(Html(FORM)).post(enter)).layer(from_fn(gate)))
}

fn with_login(app: &Server) -> String {
    app.url().replace("//", &format!("//ann:{GATE_PASSWORD}@"))
}

fn sign_in_flow(name: &str, password: &str) -> [String; 5] {
    [
        "goto: /".into(),
        format!("fill: {{ label: Name, value: '{name}' }}"),
        format!("fill: {{ label: Password, value: '{password}' }}"),
        "click: Sign in".into(),
        format!("expect: Hello {name}"),
    ]
}

impl Project {
    fn signs_in(&self, name: &str, password: &str) -> &Self {
        self.flow("in", &sign_in_flow(name, password).each_ref().map(String::as_str))
    }

    /// Writes a flow in which each of them acts.
    fn gathers(&self, people: &[&str]) -> &Self {
        let steps =
            Vec::from_iter(people.iter().flat_map(|it| [format!("as: {it}"), "expect: { label: Name }".into()]));
        self.flow("all", &Vec::from_iter(steps.iter().map(String::as_str)))
    }
}

impl Studio {
    #[track_caller]
    fn adds_person(&self, name: &str, username: &str) -> super::forms::Words {
        let (form, password) = (self.form("settings", "New person"), format!("moss-{username}"));
        form.takes(&[("entry", name), ("username", username), ("sign_in", "in"), ("secret", &password)])
    }
}

#[test]
fn each_person_has_a_password_of_their_own_which_goes_with_them() {
    let app = club(false);
    let project = Project::of(&app);
    project.signs_in("sam", "{{TEST_PASSWORD}}").flow("uses", &["use: in.flow.yaml"]);
    project.command("vault set TEST_PASSWORD").input("moss-sam").run().exits(0);
    let studio = Studio::open(&project, app.url());
    // The flow that takes those steps as a visitor keeps them.
    let sam = [("entry", "sam"), ("sign_in", "in")];
    studio.form("settings", "New person").takes(&sam).says("flows/in-as-a-person.flow.yaml now types each person's");
    project.trodden("run flows/uses.flow.yaml").exits(0);
    std::fs::remove_file(project.path("flows/uses.flow.yaml")).unwrap();

    studio.adds_person("kim", "kim").says("flows/in.flow.yaml now types");
    assert!(project.read("flows/in.flow.yaml").contains("Hello {{username}}"));
    let others = [("管理者", "kanri"), ("利用者", "riyou"), ("Jane Doe", "jane"), ("jane-doe", "jd")];
    others.iter().for_each(|(name, username)| _ = studio.adds_person(name, username).never_says("now types"));
    project
        .gathers(&["sam", "kim", "管理者", "利用者", "Jane Doe", "jane-doe"])
        .trodden("run flows/all.flow.yaml")
        .exits(0);

    project.flow("mentions", &["goto: /", "fill: { label: Password, value: '{{KIM_PASSWORD}}' }"]);
    let remove = |name: &str| studio.form("settings", name).takes(&[("remove", "true")]);
    remove("利用者").says("PERSON_PASSWORD_2 from the vault");
    remove("kim").never_says("vault");
    project.trodden("vault list").says("KIM_PASSWORD").says("PERSON_PASSWORD ").never_says("PERSON_PASSWORD_2");
    project.keeps_secret(&["moss-".into()], &[]);
}

#[test]
fn people_who_have_shared_a_secret_keep_it_until_they_get_their_own() {
    let (app, project) = (club(false), Project::empty());
    let people = "people:\n  管理者: { username: a, sign_in: flows/in.flow.yaml }\n  利用者: { username: a, sign_in: flows/in.flow.yaml }\n  env: {}";
    project.write("trodden.yaml", format!("url: {}\n{people}\n", app.url()));
    project.write(".env", "PASSWORD=moss-a\nENV_PASSWORD=first\n").signs_in("{{username}}", "{{password}}");
    let studio = Studio::open(&project, app.url());
    studio.form("settings", "利用者").takes(&[("username", "b"), ("secret", "moss-b")]);
    project.gathers(&["管理者", "利用者"]).trodden("run flows/all.flow.yaml").exits(0);
    studio.form("settings", "env").refuses(&[("roles", "staff"), ("secret", "second")]).says("comes before the vault");
    assert!(!project.read("trodden.yaml").contains("staff"));
}

#[test]
fn shield_takes_a_persons_password_and_gives_a_newcomer_their_own() {
    let (app, project) = (club(true), Project::empty().with_short_waits());
    project.write("trodden.yaml", "people:\n  sam: { roles: [staff] }\n");
    project.command("vault set SAM_PASSWORD").input("moss-sam").run().exits(0);
    let studio = Studio::open(&project, "");
    let (form, url) = (studio.form("create", "shield"), with_login(&app));
    form.refuses(&[("url", &url), ("person", "kim")]).says("give the password of kim");
    let task = form.takes(&[("url", &url), ("person", "sam")]).text;
    studio.comes_to_show(&task, "The map of the app").never_says(GATE_PASSWORD);
    assert!(!project.read("trodden.yaml").contains("sam-2"));
    project.gathers(&["sam"]).trodden("run flows/all.flow.yaml").exits(0);
    project.keeps_secret(&["moss-".into(), GATE_PASSWORD.into()], &[]);

    let other = Project::empty().with_short_waits();
    other.write("trodden.yaml", "people:\n  sam: { password: '{{TRODDEN_PASSWORD}}' }\n");
    let shield = other.command(&format!("shield {url} --user kim")).env("TRODDEN_PASSWORD", "moss-kim").run().exits(0);
    other.trodden("vault list").says("TEST_KIM_PASSWORD");
    other.keeps_secret(&["moss-".into(), GATE_PASSWORD.into()], &[&shield]);
}

#[test]
fn a_sign_in_is_recorded_after_a_wrong_address_and_becomes_a_persons() {
    let (app, project) = (club(true), Project::empty());
    let studio = Studio::open(&project, &with_login(&app));
    let nowhere = format!("http://127.0.0.1:{}", free_port());
    studio.form("record", "begin").takes(&[("name", "Astray"), ("url", &nowhere)]);
    studio.comes_to_show("record", "cannot open");
    studio.passes("sign-in");
    let (flow, settings) = (project.read("flows/sign-in.flow.yaml"), project.read("trodden.yaml"));
    assert!(flow.contains("{{username}}") && flow.contains("{{password}}") && !flow.contains("sam"), "{flow}");
    assert!(settings.starts_with(&format!("url: {}\n", app.url())), "{settings}");
    studio.form("settings", "New person").takes(&[
        ("entry", "kim"),
        ("username", "kim"),
        ("sign_in", "Sign in"),
        ("secret", "moss-kim"),
    ]);
    project.gathers(&["sam", "kim"]).trodden("run flows/all.flow.yaml").exits(0);
    project.keeps_secret(&["moss-".into(), GATE_PASSWORD.into()], &[]);
    studio.form("settings", "New environment").takes(&[("entry", "staging"), ("url", &nowhere)]);
    studio.passes("remove");
    project.trodden("vault list").never_says("KIM_PASSWORD").never_says("HTTP_PASSWORD").says("TEST_PASSWORD");
}

#[test]
fn a_password_in_an_address_goes_into_the_vault_whoever_is_given_it() {
    let app = club(true);
    let (url, request) = (&*with_login(&app), ["request: { url: /, expect: { status: 200 } }"]);
    let reaches_the_app = |project: &Project, flags: &str| {
        let run = project.flow("gate", &request).trodden(&format!("run flows/gate.flow.yaml {flags}")).exits(0);
        project.keeps_secret(&[GATE_PASSWORD.into()], &[&run]);
    };
    let by_init = Project::empty();
    by_init.trodden(&format!("init --url {url}")).exits(0).never_says(GATE_PASSWORD);
    reaches_the_app(&by_init, "");
    let by_agent = Project::empty();
    Assistant::start(&by_agent, &[]).call("test", json!({ "url": url })).says("Sign in").never_says(GATE_PASSWORD);
    reaches_the_app(&by_agent, "");

    let project = Project::empty();
    let studio = Studio::open(&project, "");
    studio.form("settings", "New environment").takes(&[("entry", "preview"), ("url", url)]);
    reaches_the_app(&project, "--env preview");
    studio.form("settings", "environment-preview").takes(&[("remove", "true")]).says("HTTP_PASSWORD_FOR");
    studio.form("settings", "editor").takes(&[("text", &format!("url: {url} # ours\n"))]);
    reaches_the_app(&project, "");

    // One that was committed so stays, unseen, until somebody has it moved.
    project.write("trodden.yaml", format!("url: {url}\n"));
    studio.form("settings", "app").takes(&[("name", "Club")]);
    assert!(project.read("trodden.yaml").contains(url));
    assert!(["settings", "record", "create"].iter().all(|page| !studio.get(page).1.contains(GATE_PASSWORD)));
    studio.form("record", "begin").refuses(&[("url", "localhost:9")]).says(app.url());
    studio.form("settings", "settings/passwords").takes(&[]);
    reaches_the_app(&project, "");
    studio.form("settings", "Model").refuses(&[("name", "tiny"), ("url", url)]).says("without a password");
}

#[test]
fn a_models_key_goes_only_where_it_was_given_for() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let [first, second] = ["first", "second"].map(|name| {
        let heard = Arc::clone(&heard);
        let refuse = async move |headers: HeaderMap| {
            let key = ["x-api-key", "authorization"].iter().find_map(|it| headers.get(*it)?.to_str().ok());
            heard.lock().push(format!("{name} {}", key.unwrap_or_default()));
            StatusCode::UNAUTHORIZED
        };
        Server::with(Router::new().route("/{*any}", any(refuse)))
    });
    let (app, project) = (club(false), Project::empty());
    project.write("trodden.yaml", format!("url: {}\n", app.url())).write(".env", "ANTHROPIC_API_KEY=usual\n");
    let studio = Studio::open(&project, "");
    let model = || studio.form("settings", "Model");
    let asks = || (project.trodden("generate anything").exits(2), std::mem::take(&mut *heard.lock()).concat());

    model().takes(&[("provider", "anthropic"), ("name", "tiny")]);
    model().takes(&[("url", first.url())]).says("The earlier key is not sent there");
    assert_eq!(asks().1, "");
    model().takes(&[("secret", "heron")]);
    assert_eq!(asks().1, "first heron");
    let earlier = model();
    model().takes(&[("provider", "openai-compatible"), ("url", second.url())]);
    assert_eq!(asks().1, "second Bearer none");
    earlier.refuses(&[("secret", "egret")]).says("provider is now “openai-compatible”");
    model().takes(&[("secret", "crane")]);

    project.write("trodden.yaml", project.read("trodden.yaml").replace(second.url(), first.url()));
    asks().0.says("given for another provider or address");
    model().takes(&[("provider", "openai"), ("secret", "stork")]).says("https://api.openai.com/v1");
    assert!(!project.read("trodden.yaml").contains(first.url()) && !project.read("trodden.yaml").contains("key"));
}

#[test]
fn a_stale_form_undoes_no_newer_edit() {
    let project = Project::empty();
    project.write("trodden.yaml", "name: Shop\ntimeout: 2s\npeople:\n  sam: { username: sam }\n");
    let studio = Studio::open(&project, "");
    let (app, sam) = (studio.form("settings", "app"), studio.form("settings", "sam"));
    project.write("trodden.yaml", "name: Shop\ntimeout: 9s\nstart: make\n");
    app.takes(&[("name", "Store")]);
    app.refuses(&[("timeout", "3s")]).says("timeout is now “9s”");
    sam.refuses(&[("roles", "staff")]).says("sam has been removed");
    assert_eq!(project.read("trodden.yaml"), "name: Store\ntimeout: 9s\nstart: make\n");
    app.takes(&[("timeout", "3s"), ("overrules", "true")]);
    assert_eq!(project.read("trodden.yaml"), "name: Store\ntimeout: 3s\nstart: make\n");
    studio.form("settings", "app").refuses(&[("timeout", "soon")]).never_says("trodden.yaml:");
}

#[test]
fn two_logins_at_one_site_keep_a_password_each() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let hearing = Arc::clone(&heard);
    let ask = async move |headers: HeaderMap| match headers.get(AUTHORIZATION) {
        Some(login) => {
            hearing.lock().push(login.to_str().unwrap().to_owned());
            StatusCode::OK.into_response()
        }
        None => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Basic realm=club")]).into_response(),
    };
    let (app, project) = (Server::with(Router::new().route("/who", get(ask))), Project::empty());
    let studio = Studio::open(project.flow("who", &["request: { url: /who, expect: { status: 200 } }"]), "");
    let address = |login: &str| app.url().replace("//", &format!("//{login}@"));
    studio.form("settings", "app").takes(&[("url", &address("ann:walrus"))]);
    studio.form("settings", "New environment").takes(&[("entry", "second"), ("url", &address("bob:otter"))]);
    // It keeps the password before it finds that it has no model.
    project.trodden(&format!("autopilot {}", address("ann:narwhal"))).exits(2).says("model");
    project.trodden("run flows/who.flow.yaml").exits(0);
    project.trodden("run flows/who.flow.yaml --env second").exits(0);
    // ann:narwhal and bob:otter.
    assert_eq!(*heard.lock(), ["Basic YW5uOm5hcndoYWw=", "Basic Ym9iOm90dGVy"]);
}

#[test]
fn a_password_stays_while_a_flow_outside_the_folder_of_flows_reads_it() {
    let project = Project::empty();
    let reading =
        |name: &str| format!("name: Reads\nsteps:\n  - fill: {{ label: Word, value: '{{{{{name}_PASSWORD}}}}' }}\n");
    project
        .write("trodden.yaml", "people:\n  ann: {}\n  bob: {}\n  kim: {}\n")
        .flow("a", &["use: ../.parts/in.flow.yaml"]);
    project.write(".parts/in.flow.yaml", reading("ANN")).write("checks/alone.flow.yaml", reading("BOB"));
    let studio = Studio::open(&project, "");
    for name in ["ann", "bob", "kim"] {
        project.command(&format!("vault set {}_PASSWORD", name.to_uppercase())).input("moss").run().exits(0);
        studio.form("settings", name).takes(&[("remove", "true")]);
    }
    project.trodden("vault list").says("ANN_PASSWORD").says("BOB_PASSWORD").never_says("KIM_PASSWORD");
}
