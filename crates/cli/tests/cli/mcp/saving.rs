//! `save_flow`, `save_suite` and saved sign-ins.

use serde_json::{Value, json};

use super::assistant::Assistant;
use crate::support::roster::{Bug, PASSWORD, Roster};
use crate::support::{Club, Project, Server, Smtp};

#[test]
fn the_journal_becomes_a_proven_flow_without_its_dead_ends_or_its_password() {
    let app = Roster::open();
    let (project, before) = (&app.project, app.contacts());
    let mut assistant = Assistant::start(project, &[]);
    assistant.call("test", json!({ "url": app.server.url(), "description": "A new contact is kept" }));
    assistant
        .act(json!([{ "fill_form": { "Username": "keeper", "Password": PASSWORD } }, { "click": "Sign in" }]))
        .says("h1 Roster");
    assistant
        .call("people", json!({ "action": "save_sign_in", "name": "keeper" }))
        .says("VERIFIED")
        .says("sets TEST_PASSWORD")
        .says("as keeper");

    assistant.act(json!([{ "click": "Your account" }, "back", { "click": { "role": "link", "name": "Contacts" } }, { "click": "Add contact" }]));
    let form = json!({ "fill_form": { "Name": "Fern {{unique}}", "Email": "fern@roster.test" } });
    let search = json!({ "goto": format!("{}/contacts?q={{{{unique}}}}", app.server.url()) });
    let listed = assistant
        .act(json!([form, { "click": "Save" }, search, { "expect": { "role": "row", "text": "Fern {{unique}}" } }]));
    assistant.act(json!([search])).says("as before");
    assistant.act(json!([{ "click": listed.ref_of("link \"Fern") }, { "dialog": "accept" }, { "click": "Delete" }]));
    let saved =
        assistant.call("save_flow", json!({ "name": "Add a contact", "area": "Contacts", "cleanup": ["11-14"] }));
    assert!(
        !saved.says("VERIFIED, strong").says("journal steps [3, 4]").whole["progress"].as_array().unwrap().is_empty()
    );
    let flow = project.read("flows/contacts/add-a-contact.flow.yaml");
    let meant = r#"name: Add a contact
generated_by: trodden mcp
as: keeper
steps:
  - goto: /
  - click: { role: link, name: Contacts, exact: true }
  - click: Add contact
  - fill_form: { Name: "Fern {{unique}}", Email: fern@roster.test }
  - click: Save
  - goto: "/contacts?q={{unique}}"
  - expect: { role: row, text: "Fern {{unique}}" }
cleanup:
  - goto: "/contacts?q={{unique}}"
  - click: { role: link, name: "Fern {{unique}}" }
  - dialog: accept
  - click: Delete
"#;
    assert!(flow.ends_with(meant), "{flow}");
    assert_eq!(app.contacts(), before);

    // A change that does not verify leaves the proven one in place.
    let broken = json!({ "name": "add a CONTACT", "steps": ["1-2", { "expect": "No such text", "timeout": "200ms" }] });
    assistant.refused("save_flow", broken).says("the earlier version stays").says("nothing matches");
    assert_eq!(project.read("flows/contacts/add-a-contact.flow.yaml"), flow);
    project.trodden("list").exits(0).never_says("pending");

    app.records.lock().bugs = vec![Bug::AddNotSaved];
    assistant.call("run", json!({ "test_case_ids": ["Add a contact"] })).says("1 failed").says("Regressions 1");
    assert!(!assistant.heard.contains(PASSWORD));
    drop(assistant);
    project.keeps_secret(&[PASSWORD.into()], &[]);
    app.records.lock().bugs.clear();
    project.command("run").env("TEST_PASSWORD", PASSWORD).run().exits(0).says("2 passed");
}

#[test]
fn a_weak_flow_is_strengthened_and_a_failed_expectation_can_be_a_known_bug() {
    let app = Roster::open();
    let mut assistant = Assistant::start(&app.project, &[("TEST_PASSWORD", PASSWORD)]);
    let sign_in = [
        json!({ "fill_form": { "Username": "keeper", "Password": "{{TEST_PASSWORD}}" } }),
        json!({ "click": "Sign in" }),
    ];
    assistant.call("test", json!({ "url": format!("{}/contacts", app.server.url()) }));
    assistant.act(json!(sign_in));
    assistant.act(json!([{ "goto": "/contacts?page=2" }, { "click": "Olive Ltd" }, { "fill": { "label": "City", "value": "Leeds" } }, { "click": "Save" }]));
    assistant.act(json!([{ "expect": "Add contact" }]));
    assistant
        .call("save_flow", json!({ "name": "Move a contact" }))
        .says("added by the proof")
        .never_says("the user sets");

    app.records.lock().bugs = vec![Bug::SearchIgnored];
    assistant.call("test", json!({ "url": "/contacts" }));
    assistant.act(json!(sign_in));
    assistant.refused("save_flow", json!({ "name": "Search", "status": "failed" })).says("no `expect` has just failed");
    assistant.cannot(
        json!([{ "goto": "/contacts?q=Yew" }, { "expect": { "column": "Name", "count": 1 }, "timeout": "300ms" }]),
    );
    assistant
        .call("save_flow", json!({ "name": "Search", "status": "failed", "suite_name": "Bugs" }))
        .says("KNOWN BUG");
    assistant.call("run", json!({ "suite_name": "Bugs" })).says("1 failed").says("known bug");
    app.records.lock().bugs.clear();
    assistant.call("run", json!({ "suite_id": "bugs" })).says("1 passed").says("fixes 1");
    app.project.command("verify --suite Bugs").env("TEST_PASSWORD", PASSWORD).run().exits(0);
    assert!(!app.project.read("flows/search.flow.yaml").contains("status"));
}

fn case(name: &str, status: &str, path: &str, expected: &str) -> Value {
    let assertion = json!({ "type": "text_contains", "selector": "h1", "expected": expected, "timeout": 500 });
    json!({ "name": name, "status": status, "steps": [{ "action": "navigate", "url": path, "intent": "Look" }], "assertions": [assertion] })
}

#[test]
fn a_suite_is_approved_by_verification_and_updated_by_name() {
    let app = Roster::open();
    let mut assistant = Assistant::start(&app.project, &[("TEST_KEEPER", PASSWORD)]);
    let setup = |password: &str| {
        json!({ "staff": [
            { "action": "navigate", "url": format!("{}/login", app.server.url()) },
            { "action": "fill_form", "fields": [{ "selector": "[name=name]", "value": "keeper" }, { "selector": "[type=password]", "value": password }] },
            { "action": "press_key", "key": "Enter" },
        ] })
    };
    let mut no_step = case("Lost", "failed", "/help", "Help");
    no_step["steps"].as_array_mut().unwrap().push(json!({ "action": "click", "selector": "#none", "timeout": 200 }));
    let cases = json!([
        case("List", "failed", "/contacts", "Contacts"),
        case("Boast", "passed", "/help", "Welcome"),
        case("Reports", "failed", "/reports", "Sales reports"),
        no_step,
    ]);
    let suite = |password: &str| json!({ "suite_name": "Pages", "intent": "Stay up", "setup": setup(password), "test_cases": cases });
    assistant
        .refused("save_suite", suite(PASSWORD))
        .says("literal password")
        .says("{{TEST_PASSWORD}}")
        .never_says(PASSWORD);
    assert!(!app.project.has("flows"));
    assistant.refused("save_suite", suite("{{TEST_KEEPER}}")).says("verified 1, known bugs 1, not verified 2");
    assistant.call("run", json!({ "suite_name": "pages" })).says("1 passed, 1 failed, 2 skipped");

    let again = json!([case("boast", "passed", "/help", "Help"), case("Account", "passed", "/account", "account")]);
    assistant
        .call("save_suite", json!({ "suite_name": "Pages", "session": "staff", "test_cases": again }))
        .says("has 5 flows");
    let listed = assistant.call("list", json!({ "suite_name": "Pages" })).text;
    let standings =
        Vec::from_iter(listed.lines().filter_map(|line| line.split_once("): ")?.1.split([',', ';']).next()));
    assert_eq!(standings, ["verified", "verified", "known bug", "draft", "verified"]);
    assistant.call("list", json!({ "type": "suites" })).says("Pages (id pages): functional, 5 entries; Stay up");
}

#[test]
fn every_action_of_a_spelt_out_case_runs() {
    let page = "<input id=a><input id=b><select><option>S<option>L</select><input type=file><a href=#next>Next</a>
        <p id=from draggable=true>From</p><p id=to ondragover=event.preventDefault() ondrop=\"this.textContent='Dropped'\">To</p>
        <p style='height:3000px'></p>";
    let server = Server::pages(&[("/", page)]);
    let project = Project::of(&server);
    project.write("files/a.txt", "a");
    let steps = json!([
        { "action": "navigate", "url": "/" },
        { "action": "resize", "width": 900, "height": 700 },
        { "action": "fill", "selector": "#a", "value": "x" },
        { "action": "press_key", "selector": "#a", "key": "y" },
        { "action": "fill_form", "fields": { "#b": "z" } },
        { "action": "select", "selector": "select", "value": "L" },
        { "action": "upload_file", "selector": "[type=file]", "file_paths": ["files/a.txt"] },
        { "action": "hover", "selector": "#from" },
        { "action": "drag", "selector": "#from", "to": "#to" },
        { "action": "click", "selector": "text=Next" },
        { "action": "go_back" },
        { "action": "go_forward" },
        { "action": "scroll", "direction": "bottom" },
        { "action": "wait_for", "text": "Dropped" },
        { "action": "evaluate", "script": "document.title = [a.value, b.value, $('select').value, $('[type=file]').files[0].name, innerWidth, scrollY > 0]" },
        { "action": "assert", "type": "title", "expected": "xy,z,L,a.txt,900,true" },
    ]);
    let case =
        json!({ "name": "All", "steps": steps, "assertions": [{ "type": "url_contains", "expected": "#next" }] });
    let findings = json!([{ "severity": "low", "category": "input", "description": "d", "reproduction_steps": ["a"], "console_errors": [] }]);
    let args =
        json!({ "suite_name": "Kinds", "test_type": "security", "test_cases": [case], "chaos_findings": findings });
    Assistant::start(&project, &[]).call("save_suite", args).says("verified 1").says("1 finding");
    project
        .trodden("audit show")
        .exits(3)
        .says("input · assistant/kinds")
        .says("- a")
        .says("Incomplete · 1 finding: 1 low");
    assert!(project.read("flows/kinds/all.flow.yaml").contains("../../files/a.txt"));
}

#[test]
fn a_flow_of_the_users_loses_nothing_to_one_of_its_name() {
    let server = Server::pages(&[("/", "<h1>Hello</h1>")]);
    let project = Project::of(&server);
    project.flow("home", &["goto: /", "expect: Hello"]);
    let mut assistant = Assistant::start(&project, &[]);
    assistant.call("test", json!({}));
    assistant.refused("save_flow", json!({ "name": "Home" })).says("would lose `expect: { text: Hello }`");
}

#[test]
fn people_read_their_mail_while_the_test_is_made_and_while_it_is_verified() {
    let club = Club::with_catcher(Smtp::on_free_port());
    let mut assistant = Assistant::start(&club.project, &club.environment());
    assistant.call("test", json!({ "session": "ann" })).says("as ann");
    assistant.call("people", json!({})).says("ann: saved sign-in; roles member, treasurer; acting");
    assistant.act(json!([{ "fill": { "label": "Address", "value": "guest@club.test" } }, { "click": "Invite" }, { "expect": "Invitation sent" }]));
    assistant.act(json!([{ "as": "guest" }, { "goto": "{{link}}" }, { "fill": { "label": "Code", "value": "{{code}}" } }, { "click": "Join" }, { "expect": "Joined" }]));
    assistant.call("save_flow", json!({ "name": "Invite" })).says("VERIFIED");
    assert_eq!(club.secrets().iter().find(|secret| assistant.heard.contains(*secret)), None);
    assert!(club.joined() >= 3 && club.project.read("flows/invite.flow.yaml").contains("as: ann\nsteps:"));
}

#[test]
fn a_flow_gets_the_waits_that_its_agent_did_not_need() {
    let page = r#"<h1>Plants</h1><input type=search aria-label=Search><button onclick="fetch('/api/plants/17', { method: 'PUT' })">Water</button>
        <div style="height: 0; overflow: hidden"><a href=/>Folded away</a></div>
        <script>document.querySelector('input').oninput = () => setTimeout(() => fetch('/api/plants?q=fern'), 400)</script>"#;
    let server = Server::pages(&[("/", page), ("/api/plants", "[]"), ("/api/plants/17", "{}")]);
    let project = Project::empty();
    let mut assistant = Assistant::start(&project, &[]);
    assistant.call("test", json!({ "url": server.url() })).never_says("Folded away");
    assistant.act(json!([{ "fill": { "label": "Search", "value": "fern" } }, { "click": "Water" }, "reload", { "expect": "Plants" }]));
    assistant.call("save_flow", json!({ "name": "Watering" })).says("VERIFIED");
    let flow = project.read("flows/watering.flow.yaml");
    assert!(flow.contains("fern }\n  - wait_for: { request: { url: /api/plants, method: GET } }\n  - click"), "{flow}");
    assert!(flow.contains("/api/plants/*") && flow.contains("method: PUT } }\n  - reload"), "{flow}");
}
