//! `fix`, `enhance` and `edit`.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::generating::sees;
use super::provider::{Provider, Turn, act, call};
use super::{events, outcomes, project_of};
use crate::support::{Keyboard, Project, Server};

const PATH: &str = "flows/note.flow.yaml";

/// One note, which is kept on the server.
fn notes(button: &str) -> Server {
    let note = Arc::<Mutex<String>>::default();
    let (read, written) = (Arc::clone(&note), note);
    let api = get(async move || read.lock().clone()).put(async move |text: String| *written.lock() = text);
    let server = Server::with(Router::new().route("/note", api));
    server.set_page("/", &page(button));
    server
}

fn page(button: &str) -> String {
    format!(
        r#"<h1>Notes</h1><input aria-label=Note><input type=password aria-label=Password><p id=kept></p><p role=status></p>
        <button onclick="fetch('/note', {{ method: 'PUT', body: $('input').value }}).then(it => it.ok && ($('[role=status]').textContent = 'Saved'))">{button}</button>
        <script>fetch('/note').then(it => it.text()).then(text => $('#kept').textContent = text)</script>"#
    )
}

fn with_flow(server: &Server, provider: &Provider) -> Project {
    let project = project_of(server, provider, "commands: { ready: ['true'] }\n");
    project.write(
        PATH,
        r##"name: A note is kept
goal: A saved note is there after a reload
steps:
  - command: ready
  - goto: /
  - fill: { label: Note, value: "Fern {{unique}}" } # this run's
  - fill: { label: Password, value: marmot-literal-4 }
  - click: { role: button, name: Save }
    intent: Save it
  - expect: Saved
  - reload
  - expect: { css: "#kept", contains: "Fern {{unique}}" }
"##,
    );
    project
}

fn repair(changes: Value) -> Turn {
    call("repair", json!({ "reason": "the button has another name", "changes": changes }))
}

fn replace(step: usize, with: Value) -> Value {
    json!({ "step": step, "action": "replace", "steps": [with] })
}

#[test]
fn a_flow_that_is_wrong_is_repaired_and_never_loosened_unnoticed() {
    let (server, provider) = (notes("Save"), Provider::new("anthropic"));
    let project = with_flow(&server, &provider);
    project.trodden("verify").exits(0).says("strong");
    project.trodden(&format!("fix {PATH}")).exits(0).says("passes already");
    let before = project.read(PATH);
    server.set_page("/", &page("Keep"));
    let keep = || replace(5, json!({ "click": { "role": "button", "name": "Keep" } }));

    provider.will([call("app_is_wrong", json!({ "reason": "nothing saves the note" }))]);
    project.trodden(&format!("fix {PATH} --yes")).exits(1).says("the app is wrong").says("nothing saves the note");
    provider
        .was_told("Goal: A saved note is there after a reload")
        .was_told("It fails at step 5")
        .was_told(r#"button "Keep""#);
    assert!(!provider.heard().contains("marmot-literal-4"));

    provider.will([
        repair(json!([keep(), { "step": 8, "action": "remove" }])),
        repair(json!([keep(), { "step": 2, "action": "insert_before", "steps": [{ "mock": { "url": "/note", "body": "Fern {{unique}}" } }] }])),
        repair(json!([keep(), replace(8, json!({ "expect": "Notes" }))])),
    ]);
    let refused = project.trodden(&format!("fix {PATH} --yes --allow-loss")).exits(1);
    refused
        .says("a repair keeps every expectation")
        .says("adds no `mock`")
        .says("the flow was strong, and would be weak");

    provider.will([repair(json!([keep(), replace(6, json!({ "expect": { "role": "status", "contains": "S" } }))]))]);
    project
        .trodden(&format!("fix {PATH} --yes"))
        .exits(1)
        .says("careful: it changes `expect: { text: Saved }`")
        .says("held");
    project.trodden("review --accept-all").exits(2).says("only by its id");
    assert_eq!(project.read(PATH), before);

    provider.will([
        act(json!([{ "click": "Store", "timeout": "100ms" }])),
        act(json!([{ "click": "Keep" }])),
        repair(json!([replace(5, json!(2))])),
    ]);
    project
        .trodden(&format!("fix {PATH} --yes"))
        .exits(0)
        .says("the flow is wrong: the button has another name")
        .says("version 2 (AI fix)");
    assert_eq!(project.read(PATH), before.replace("{ role: button, name: Save }", "Keep"));
    project.trodden("run").exits(0).never_says("edited since verified");
}

#[test]
fn a_step_that_fails_in_a_part_is_repaired_there() {
    let (server, provider) = (
        Server::pages(&[("/", "<a href=/ferns>Bracken</a>"), ("/ferns", "<h1>All ferns</h1>")]),
        Provider::new("openai"),
    );
    let project = project_of(&server, &provider, "");
    project
        .flow_with("open", "status: part", &["goto: /", "click: Ferns"])
        .flow("ferns", &["use: open.flow.yaml", "expect: All ferns"]);
    provider.will([repair(json!([replace(2, json!({ "click": "e1" }))]))]);
    project.trodden("fix flows/ferns.flow.yaml --yes --timeout 1s").exits(0).says("flows/open.flow.yaml is now");
    assert!(project.read("flows/open.flow.yaml").contains("click: { role: link, name: Bracken }"));
    project.trodden("list").says("verified");
}

#[test]
fn the_names_of_more_cases_come_before_their_steps() {
    let (server, provider) = (notes("Save"), Provider::new("gemini"));
    let project = with_flow(&server, &provider);
    let cases =
        json!([{ "name": "The page has a title", "goal": "a" }, { "name": "The button is there", "goal": "b" }]);
    provider.will([
        call("plan", json!({ "cases": cases })),
        act(json!([{ "click": "Bin", "timeout": "100ms" }])),
        sees("Notes"),
        sees("Save"),
    ]);
    let outcome = project.trodden(&format!("enhance {PATH} --json --yes")).exits(0);
    let kinds = Vec::from_iter(outcome.stdout.lines().filter_map(|line| {
        ["planned", "step_failed", "finished"].into_iter().find(|it| line.contains(&format!(r#""event":"{it}""#)))
    }));
    assert_eq!(kinds, ["planned", "planned", "step_failed", "finished", "finished"]);
    assert_eq!(
        (&events(&outcome, "planned")[1]["name"], outcomes(&outcome)),
        (&json!("The button is there"), vec!["verified".to_owned(); 2])
    );
    project.trodden("history flows/the-button-is-there.flow.yaml").says("AI enhance");
    assert!(!provider.heard().contains("marmot-literal-4"));
}

#[test]
fn a_conversation_yields_a_version_that_its_owner_may_edit() {
    let (server, provider) =
        (Server::pages(&[("/", "<h1>Garden</h1><p>Ferns</p><p>Moss</p><p>Ivy</p>")]), Provider::new("openai"));
    let project = project_of(&server, &provider, "");
    project.flow("garden", &["goto: /", "expect: Garden # the title"]);
    let add = |after: usize, text: &str| {
        let change =
            json!({ "step": after, "action": "insert_after", "steps": [{ "expect": text, "timeout": "300ms" }] });
        call("revise", json!({ "summary": format!("It expects {text}"), "changes": [change] }))
    };
    let ask = || call("ask", json!({ "question": "Which plants?" }));
    provider.will([ask()]);
    project.trodden("edit flows/garden.flow.yaml plants").exits(2).says("The model asks: Which plants?");

    provider.will([ask(), add(2, "Roses"), add(2, "Ferns"), add(3, "Moss")]);
    let editor = project.script(
        "editor",
        r#"if grep -q Oak "$1"; then sed -i s/Oak/Ivy/ "$1"; else echo '  - expect: Oak' >> "$1"; fi"#,
    );
    let keyboard = Keyboard::typing("The Ferns\nand the moss\ne\ny\na\n");
    let outcome =
        project.command("edit flows/garden.flow.yaml plants --timeout 1s").env("EDITOR", editor).at(&keyboard).run();
    outcome.exits(0).says("It expects Moss").says("edited by hand").says("(AI edit)");
    provider.was_told("Its owner says: The Ferns").was_told("3. expect: { text: Ferns }");
    let flow = project.read("flows/garden.flow.yaml");
    assert!(
        ["# the title", "Ferns", "Moss", "Ivy"].iter().all(|it| flow.contains(it)) && !flow.contains("Oak"),
        "{flow}"
    );
}
