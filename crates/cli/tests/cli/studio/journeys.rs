//! What a tester does in Studio, and what comes of it in the project's files.

use std::sync::Arc;

use axum::Router;
use axum::routing::post;
use parking_lot::Mutex;
use serde_json::json;

use super::{NEW_SECRET, Studio};
use crate::models::provider::{KEY, Provider, act, call};
use crate::support::{Project, Server};

/// Each of its three parts is 200 px high, so that a click on the streamed picture finds it.
fn page(button: &str, words: &str) -> String {
    format!(
        r#"<title>Notes</title><style>body{{margin:0}} input,button,p{{display:block;width:100%;height:200px;margin:0;box-sizing:border-box;font:40px sans-serif}}</style>
        <input aria-label="Note" placeholder="{words}"><button id="add" name="add">{button}</button><p></p><h1>Notes</h1>
        <script>$('button').onclick = async () => $('p').textContent = await (await fetch('/note', {{ method: 'POST', body: $('input').value }})).text()</script>"#
    )
}

fn notes(routes: Router) -> (Server, Arc<Mutex<bool>>) {
    let is_broken = Arc::new(Mutex::new(false));
    let seen = Arc::clone(&is_broken);
    let keep = async move |note: String| if *seen.lock() { "Lost".to_owned() } else { format!("Kept: {note}") };
    let server = Server::with(routes.route("/note", post(keep)));
    server.set_page("/", &page("Add note", ""));
    (server, is_broken)
}

#[test]
fn a_test_is_recorded_saved_run_broken_healed_reviewed_and_restored() {
    const FLOW: &str = "flow?path=flows/a-note-is-added.flow.yaml";
    let ((app, is_broken), project) = (notes(Router::new()), Project::empty());
    let studio = Studio::open(&project, app.url());
    let text = || project.read("flows/a-note-is-added.flow.yaml");
    studio.looks_right("./ suites runs review record create autopilot settings projects");
    studio.passes("record").looks_right("record").passes("stop").looks_right("record").passes("save").passes("run");
    project.trodden("run").exits(0).says("1 passed");
    let recorded = text();

    project.write("trodden.yaml", project.read("trodden.yaml") + "timeout: 1s\n");
    *is_broken.lock() = true;
    studio.passes("regression");
    *is_broken.lock() = false;
    app.set_page("/", &page("Add a note", ""));
    studio.passes("heal").looks_right("./ runs run?id=1 run?id=4 run?id=5 review");
    assert_eq!(text(), recorded);
    studio.passes("accept");
    assert!(text().contains("Add a note"), "{}", text());
    studio.passes("restore").looks_right(
        &["", "&tab=yaml", "&tab=playwright", "&tab=proof", "&tab=versions"]
            .map(|tab| format!("{FLOW}{tab}"))
            .join(" "),
    );
    assert_eq!(text(), recorded);
}

#[test]
fn areas_are_arranged_and_whatever_names_a_moved_flow_follows_it() {
    let project = Project::empty();
    project.write("trodden.yaml", "people:\n  keeper: { sign_in: flows/in.flow.yaml } # stays\n");
    project.write("flows/in.flow.yaml", "name: Signing in\nsteps:\n  - goto: /\n");
    project.flow("search/finds", &["use: ../in.flow.yaml # first"]).flow("admin/opens", &["goto: /"]);
    project.write("flows/search/_area.yaml", "name: Search\n").write("flows/admin/_area.yaml", "name: Admin\n");
    Studio::open(&project, "").passes("areas");
    assert!(project.has("flows/search/basket/_area.yaml") && project.has("flows/admin/in.flow.yaml"));
    assert!(project.read("flows/search/finds.flow.yaml").contains("use: ../admin/in.flow.yaml # first"));
    assert_eq!(project.read("trodden.yaml"), "people:\n  keeper: { sign_in: flows/admin/in.flow.yaml } # stays\n");
    let listed = project.trodden("list").exits(0).stdout;
    assert!(listed.find("finds").unwrap() < listed.find("opens").unwrap(), "{listed}");
}

#[test]
fn files_and_settings_are_edited_and_a_secret_is_never_shown() {
    let project = Project::empty();
    let path =
        project.write("flows/opens.flow.yaml", "name: Opens\nsteps:\n  - goto: /\n").path("flows/opens.flow.yaml");
    let meddle = async move || std::fs::write(&path, "name: Theirs\nsteps:\n  - goto: /\n").unwrap();
    let (app, _) = notes(Router::new().route("/meddle", post(meddle)));
    project.write("trodden.yaml", format!("# Ours\nurl: {} # here\n", app.url()));
    let studio = Studio::open(&project, app.url());
    studio.passes("edit").passes("settings").looks_right("settings suites");
    assert_eq!(project.read("flows/opens.flow.yaml"), "name: Mine\nsteps:\n  - goto: /\n");
    project.trodden("diff flows/opens.flow.yaml").exits(0).says("Theirs");
    assert!(project.read("trodden.yaml").starts_with(&format!("# Ours\nurl: {} # here\nenvironments:", app.url())));
    project.trodden("vault list").exits(0).says("SHOP_KEY").says("KEEPER_PASSWORD");
    project.trodden("run --suite Release").exits(0).says("1 passed");
    project.keeps_secret(&[NEW_SECRET.to_owned()], &[]);
    assert!(!studio.get("settings").1.contains(NEW_SECRET));
}

#[test]
fn a_screenshot_is_masked_and_a_run_is_cancelled() {
    let (app, _) = notes(Router::new());
    let project = Project::of(&app);
    project.flow("looks", &["goto: /", "screenshot: home", "expect: Add"]).trodden("verify --no-proof").exits(0);
    app.set_page("/", &page("Add note", "Whatever is on your mind today"));
    project.trodden("run").exits(1);
    project.flow("Waits", &["goto: /", "wait_for: 200s"]);
    let studio = Studio::open(&project, app.url());
    studio.looks_right("review").passes("screenshot").passes("accept").passes("cancel");
    assert!(project.read("flows/looks.flow.yaml").contains("mask"));
}

#[test]
fn flows_are_written_by_shield_by_autopilot_and_by_a_model() {
    let ((app, _), provider) = (notes(Router::new()), Provider::new("anthropic"));
    let project = Project::of(&app);
    let studio = Studio::open(&project, app.url());
    let latest_task = || studio.get("create").1.split('"').find(|it| it.starts_with("task?id=")).unwrap().to_owned();
    studio.passes("shield").passes("autopilot").looks_right(&format!("{} autopilot", latest_task()));
    project.trodden("run").exits(0);

    project.write("trodden.yaml", project.read("trodden.yaml") + &provider.setting("") + "\n");
    project.write(".env", format!("MODEL_KEY={KEY}\n"));
    let steps = json!([{ "fill": { "label": "Note", "value": "Moss {{unique}}" } }, { "click": "Add" }, { "expect": "Kept: Moss {{unique}}" }]);
    let change = json!({ "step": 4, "action": "insert_after", "steps": [{ "expect": { "label": "Note" } }] });
    provider.will([
        act(steps),
        call("save_flow", json!({ "name": "A note is kept" })),
        call("give_up", json!({ "reason": "the app shows a note only once" })),
        call("revise", json!({ "summary": "It checks the field", "changes": [change] })),
    ]);
    studio.passes("describe").looks_right(&latest_task());
    assert!(project.read("flows/a-note-is-kept.flow.yaml").contains("Kept: Moss"));
}

#[test]
fn an_app_is_audited() {
    let app = Server::pages(&[(
        "/",
        "<h1>Guide</h1><p></p><script>$('p').innerHTML = decodeURIComponent(location.hash)</script>",
    )]);
    let project = Project::of(&app);
    Studio::open(&project, app.url()).looks_right("audit").passes("audit").looks_right("audit");
    assert!(project.read("trodden.yaml").contains("It goes next week"));
}

#[test]
fn records_that_verifying_has_left_are_listed_until_they_are_forgotten() {
    let (app, _) = notes(Router::new());
    let project = Project::of(&app);
    let add = ["goto: /", r#"fill: { label: Note, value: "Fern {{unique}}" }"#, "click: Add note", "expect: Kept"];
    project.flow("add", &add).trodden("verify").exits(0).says("left: perhaps 3 records");
    Studio::open(&project, app.url()).looks_right("./ run?id=1").passes("leftovers");
    project.trodden("tidy --list").exits(0);
}

#[test]
fn a_flow_is_debugged_in_the_streamed_browser() {
    let (app, _) = notes(Router::new());
    let project = Project::of(&app);
    project.flow("add", &["goto: /", "fill: { label: Note, value: Fern }", "{ click: Send, timeout: 100ms }"]);
    Studio::open(&project, app.url()).passes("debug").looks_right("debug").passes("debug-on");
    let text = project.read("flows/add.flow.yaml");
    assert!(text.contains("name: Add note") && text.contains("Kept: Fern"), "{text}");
}

#[test]
fn a_password_that_the_debugger_records_becomes_a_name() {
    let app = Server::pages(&[("/", "<input type=password aria-label=Password style='width: 100%; height: 400px'>")]);
    let project = Project::of(&app);
    project.flow("key", &["goto: /"]);
    Studio::open(&project, app.url()).passes("debug-password");
    assert!(project.read("flows/key.flow.yaml").contains("{{TEST_PASSWORD}}"));
    project.keeps_secret(&["otter-lamp".into()], &[]);
}

#[test]
fn a_playwright_suite_is_proven() {
    let project = crate::proving::with_own_server();
    Studio::open(&project, "").passes("prove").looks_right("run?id=1 review");
}
