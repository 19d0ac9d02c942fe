//! The commands that use a model, against a server that speaks each provider's protocol from a script.

mod autopilot;
mod confinement;
mod generating;
mod local;
mod protocols;
pub mod provider;
mod revising;

use serde_json::Value;

use self::provider::{KEY, Provider};
use crate::support::roster::{PASSWORD, Roster};
use crate::support::{Outcome, Project, Server};

/// A project of the server's, whose model is the provider.
fn project_of(server: &Server, provider: &Provider, more: &str) -> Project {
    let project = Project::empty();
    set_up(&project, server, provider, more);
    project
}

fn set_up(project: &Project, server: &Server, provider: &Provider, more: &str) {
    project.write("trodden.yaml", format!("url: {}\ntimeout: 2s\n{}\n{more}", server.url(), provider.setting("")));
    project.write(".env", format!("MODEL_KEY={KEY}\nKEEPER_PASSWORD={PASSWORD}\n"));
}

/// With the person `keeper`.
fn roster(provider: &Provider) -> Roster {
    let app = Roster::open();
    set_up(
        &app.project,
        &app.server,
        provider,
        "people:\n  keeper: { username: keeper, sign_in: flows/sign-in.flow.yaml }\n",
    );
    let form = r#"fill_form: { Username: "{{username}}", Password: "{{password}}" }"#;
    app.project.flow("sign-in", &["goto: /login", form, "click: Sign in", "expect: { role: heading, name: Roster }"]);
    app
}

/// The events of that kind, from `--json`.
fn events(outcome: &Outcome, kind: &str) -> Vec<Value> {
    let all = outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).expect(line));
    all.filter(|event| event["event"] == kind).collect()
}

fn outcomes(outcome: &Outcome) -> Vec<String> {
    events(outcome, "finished").iter().map(|it| it["outcome"].as_str().unwrap().to_owned()).collect()
}
