//! `generate`, from words, a page and stories.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use serde_json::json;

use super::provider::{KEY, Provider, Turn, act, call};
use super::{events, outcomes, project_of, roster};
use crate::support::Server;
use crate::support::roster::{Bug, PASSWORD};

pub fn save(name: &str) -> Turn {
    call("save_flow", json!({ "name": name }))
}

/// A whole case that only reads.
pub fn sees(text: &str) -> Turn {
    Turn::Calls(vec![
        ("act", json!({ "steps": [{ "expect": text }] })),
        ("save_flow", json!({ "name": format!("{text} is shown") })),
    ])
}

#[test]
fn a_flow_is_repaired_until_it_verifies_and_is_saved_only_once_it_is_accepted() {
    let provider = Provider::new("anthropic");
    let app = roster(&provider);
    let (project, name) = (&app.project, "A new contact is kept");
    let form = json!({ "fill_form": { "Name": "Fern {{unique}}", "Email": "fern@roster.test" } });
    let with = |steps| call("save_flow", json!({ "name": name, "steps": steps }));
    provider.will([
        act(json!([{ "goto": "/contacts" }, { "click": "New person", "timeout": "100ms" }])),
        act(json!([{ "click": "Add contact" }, form, { "click": "Save" }, { "expect": { "role": "heading", "name": "Contacts" } }])),
        with(json!(["1-7", { "expect": "Contact saved", "timeout": "100ms" }])),
        with(json!(["1-7"])),
        with(json!(["2-7", { "expect": "Start" }])),
        act(json!([{ "goto": "/contacts?q={{unique}}" }, { "expect": { "role": "row", "text": "Fern {{unique}}" } }])),
        save(name),
    ]);
    let made = project.command("generate --user keeper").args(["Adding a contact keeps it"]).run().exits(0);
    let made = made
        .says(r#"nothing matches text "New person""#)
        .says("first run failed")
        .says("verified, strong")
        .says("700 of 1000000 tokens");
    let made =
        made.says("+  - click: Save").says("a try that failed had `expect: { text: Contact saved }`").says("1 waiting");
    provider.was_told("it had 2 expectations, and has 1").was_told("it must have the person keeper");
    let path = "flows/a-new-contact-is-kept.flow.yaml";
    assert!(!project.has(path) && !project.has("flows/a-new-contact-is-kept.lock.json"));
    assert!(
        !provider.heard().contains(PASSWORD) && !provider.heard().contains(KEY) && !made.output().contains(PASSWORD)
    );

    project.trodden("review --accept-all").exits(0).says("wrote flows/a-new-contact");
    let flow = project.read(path);
    assert!(flow.contains("goal: Adding a contact keeps it\ngenerated_by: trodden generate\nas: keeper\n"), "{flow}");
    project.trodden("list").says("strong");
    project.trodden(&format!("history {path}")).says("generated").says("passed in run");
    app.records.lock().bugs = vec![Bug::AddNotSaved];
    project.trodden(&format!("run {path}")).exits(1).never_says("edited since verified");
}

#[test]
fn each_way_of_failing_is_told_apart_and_leaves_a_draft_to_retry() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&visits);
    let once = get(async move || {
        Html(if counted.fetch_add(1, Ordering::SeqCst) == 0 { "<h1>Welcome</h1>" } else { "<h1>Gone</h1>" })
    });
    let (server, provider) = (Server::with(Router::new().route("/once", once)), Provider::new("openai"));
    server.set_page("/", "<h1>Garden</h1>");
    let project = project_of(&server, &provider, "");
    let spelt = |name: &str, path: &str, text: &str| {
        call("save_flow", json!({ "name": name, "steps": [{ "goto": path }, { "expect": text, "timeout": "100ms" }] }))
    };
    let give_up = || call("give_up", json!({ "reason": "the app has no such thing" }));

    provider.will(vec![spelt("Ferns", "/", "Ferns"); 7]);
    assert_eq!(
        outcomes(&project.trodden("generate ferns --json --yes --out flows/plants").exits(1)),
        ["first_run_failed"]
    );
    provider.will([spelt("Once", "/once", "Welcome"), give_up()]);
    assert_eq!(outcomes(&project.trodden("generate once --json --yes").exits(1)), ["fresh_browser_failed"]);
    provider.will([save("Nothing"), give_up()]);
    project
        .trodden("generate moss --yes")
        .exits(1)
        .says("not written")
        .says("draft: .trodden/drafts/flows/moss.flow.yaml");
    provider.was_told("it expects nothing");
    assert!(!project.has("flows"));

    // The first needs no model, now that the app has its ferns.
    server.set_page("/", "<h1>Garden</h1><p>Ferns</p><p>Moss</p>");
    provider.will([sees("Moss")]);
    let retried = project
        .trodden("generate --yes --json --retry .trodden/drafts/flows/plants .trodden/drafts/flows/moss.flow.yaml")
        .exits(0);
    assert_eq!(outcomes(&retried), ["verified"; 2]);
    assert!(project.has("flows/plants/ferns.flow.yaml") && project.read("flows/moss.flow.yaml").contains("text: Moss"));
    project.trodden("generate --retry --list").exits(0).says("1. Once").never_says("2.");
}

#[test]
fn a_flow_must_use_the_file_that_it_was_given() {
    let page = r#"<input type=file aria-label=Photo onchange="$('p').textContent = this.files[0].name"><p></p>"#;
    let (server, provider) = (Server::pages(&[("/", page)]), Provider::new("gemini"));
    let project = project_of(&server, &provider, "");
    project.write("pictures/fern.txt", "green").trodden("generate photo --file .env").exits(2).says("not hidden");
    let upload = json!([{ "upload": { "label": "Photo", "files": ["pictures/fern.txt"] } }, { "expect": "fern.txt" }]);
    provider.will([
        act(json!([{ "expect": { "label": "Photo" } }])),
        save("Photo"),
        act(upload),
        save("Photo"),
        call("give_up", json!({ "reason": "" })),
    ]);
    project.trodden("generate photo --file pictures/fern.txt --yes").exits(0);
    provider.was_told("it must have the file pictures/fern.txt");
    assert!(project.read("flows/photo.flow.yaml").contains("../pictures/fern.txt"));
}

#[test]
fn cases_are_listed_and_chosen_and_keep_their_source() {
    let (server, provider) =
        (Server::pages(&[("/", "<h1>Garden</h1><p>Ferns</p><p>Moss</p>")]), Provider::new("openai"));
    let project = project_of(&server, &provider, "");
    project.write("garden.feature", "\u{feff}Feature: Garden\r\n  Scenario: Ferns grow\r\n    Then I see ferns\r\n\r\n  @damp\r\n  Scenario: Moss grows\r\n    Then I see {{moss}}\r\n");
    project.trodden("generate --spec garden.feature --list").exits(0).says("1. Ferns grow").says("2. Moss grows");
    project.trodden("generate --spec garden.feature --only 3").exits(2).says("the 2 cases");
    provider.will([sees("Moss")]);
    project.trodden("generate --spec garden.feature --only 2 --out e2e --yes").exits(0);
    let flow = project.read("e2e/moss-grows.flow.yaml");
    assert!(flow.contains("spec: |-\n  Scenario: Moss grows\n    Then I see {{moss}}\ntags: damp"), "{flow}");

    project.write("notes.txt", "From Tuesday's call.\nThe ferns have to\nbe on the front page.\n");
    let story = |last: usize| {
        call("stories", json!({ "cases": [{ "name": "Ferns are shown", "first_line": 2, "last_line": last }] }))
    };
    provider.will([story(9), story(3), sees("Ferns")]);
    project.trodden("generate --spec notes.txt --yes").exits(0);
    assert!(
        project
            .read("flows/ferns-are-shown.flow.yaml")
            .contains("spec: |-\n  The ferns have to\n  be on the front page.\n")
    );

    let cases = json!([{ "name": "Ferns are shown", "goal": "Again" }, { "name": "The garden has a title", "goal": "It is headed Garden" }]);
    provider.will([call("plan", json!({ "cases": cases })), sees("Garden")]);
    let planned = project.trodden(&format!("generate {} --json", server.url())).exits(0);
    assert_eq!(
        (events(&planned, "planned").len(), &events(&planned, "proposal")[0]["decision"]),
        (1, &json!("waiting"))
    );

    // What has been written there since is not replaced.
    project.flow("the-garden-has-a-title", &["expect: Mine"]);
    project.trodden("review --accept-all").exits(2).says("has changed since this was proposed");
    assert!(project.read("flows/the-garden-has-a-title.flow.yaml").contains("Mine"));
}
