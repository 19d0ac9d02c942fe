//! What becomes of a heal: its verdict, its proposal, and the decision on it.

use serde_json::{Value, json};

use super::{SAVE, after_renaming, renamed, show};
use crate::support::{Project, Server};

const STEPS: &[&str] = &["goto: /", "click: Save   # the main button", "expect: { text: Done }"];
const RUN: &str = "run --timeout 1s";

fn pending(project: &Project) -> Vec<Value> {
    project.trodden("review --json").json()["items"].as_array().unwrap().clone()
}

#[test]
fn a_heal_is_proposed_and_accepting_it_changes_just_that_target() {
    let (_server, project) = after_renaming(&[("save", STEPS)]);
    let (flow, lock) = (project.read("flows/save.flow.yaml"), project.read("flows/save.lock.json"));
    project.trodden(&format!("{RUN} --no-heal")).exits(1).never_says("healed");
    project.trodden("verify --no-proof --timeout 1s").exits(1).never_says("healed");

    let run = project.trodden(&format!("{RUN} --junit out.xml")).exits(0).says("1 healed");
    run.says(r#"step 2: text "Save" → button "Keep changes" (by attributes, confidence 9"#);
    assert!(project.read("out.xml").contains("healed step 2"));
    assert_eq!((project.read("flows/save.flow.yaml"), project.read("flows/save.lock.json")), (flow.clone(), lock));

    project.trodden("review --accept-all").exits(0);
    assert_eq!(project.read("flows/save.flow.yaml"), flow.replace("Save ", "{ role: button, name: Keep changes } "));
    assert_eq!(project.trodden("list --json").json()[0]["status"], "verified");
    project.trodden("run").exits(0).says("1 passed");
    project.trodden("verify --no-proof").exits(0);

    let history = project.trodden("heal --history --json").json();
    let counts =
        json!([history["heals"], history["confirmed"], history["by_strategy"], history["patterns"][0]["decision"]]);
    assert_eq!(counts, json!([1, 1, { "attributes": 1 }, "accepted"]));
    project.trodden("heal --history").exits(0).says("1 stored repair").says("Mean confidence");
}

#[test]
fn a_heal_counts_only_if_a_later_expectation_and_the_rest_passed() {
    let (server, project) =
        after_renaming(&[("blind", &["goto: /", "expect: { text: Shop }", "click: Save"]), ("wrong", STEPS)]);
    show(&server, "/", &renamed().replace("did('save')", "report('save')"));
    project.trodden(RUN).exits(1).says("2 failed").says("no later expectation shows").says("healed: step 2");
    assert_eq!(pending(&project), Vec::<Value>::new());
}

#[test]
fn a_rejected_repair_is_never_used_again_on_any_machine() {
    let (server, project) = after_renaming(&[("save", STEPS), ("other", STEPS)]);
    project.trodden(&format!("{RUN} flows/save.flow.yaml")).exits(0);
    project.trodden("review --reject-all").exits(0);
    std::fs::remove_dir_all(project.path(".trodden")).unwrap();

    show(&server, "/", SAVE);
    project.trodden("verify --no-proof").exits(0);
    let clicks = server.ledger("").len();
    for page in [renamed(), renamed().replace("Keep changes", "Keep my changes")] {
        show(&server, "/", &page);
        project.trodden(RUN).exits(1).says("2 failed").says("fits best was rejected in review");
    }
    assert_eq!(server.ledger("").len(), clicks);
}

#[test]
fn an_accepted_repair_is_offered_to_other_flows_and_heals_them() {
    let by_role = ["goto: /", "click: { role: button, name: Save }", "expect: { text: Done }"];
    let elsewhere = ["goto: /", "fill: { label: Title, value: x }"];
    let (_server, project) = after_renaming(&[("a", STEPS), ("b", STEPS), ("c", &by_role), ("d", &elsewhere)]);
    project.trodden(&format!("{RUN} flows/a.flow.yaml")).exits(0);
    project.trodden("review --accept-all").exits(0).says("the same is offered for flows/b.flow.yaml");
    let offered: Vec<_> = pending(&project).iter().map(|item| item["flow"].clone()).collect();
    assert_eq!(offered, ["flows/b.flow.yaml", "flows/c.flow.yaml"]);

    project.trodden(&format!("{RUN} flows/b.flow.yaml")).exits(0).says("by earlier repair");
    project.trodden("review --accept-all").exits(0);
    project.trodden("run").exits(0).says("4 passed");
    assert_eq!(project.trodden("list --json").json()[2]["status"], "edited");
}

#[test]
fn a_repair_keeps_placeholders_and_comes_from_another_machine() {
    let list = |button: &str| {
        format!(
            "<input aria-label=Name onchange=\"mugs.innerHTML += `<li><b>${{value}}</b> <button onclick=did('mine')>{button}</button>`\">\
                 <ul id=mugs><li><b>Bowl</b> <button onclick=did('other')>{button}</button></ul>"
        )
    };
    let server = Server::pages(&[]);
    let (project, ci) = (Project::of(&server), Project::of(&server));
    show(&server, "/", &list("Edit"));
    let row = "in: { role: listitem, text: \"Mug {{unique}}\" }";
    let click = format!("click: {{ role: button, name: Edit, {row} }}");
    project.flow(
        "edit",
        &["goto: /", "fill: { label: Name, value: 'Mug {{unique}}' }", "press: Tab", &click, "expect: { text: Done }"],
    );
    project.trodden("verify --no-proof").exits(0);
    for file in ["flows/edit.flow.yaml", "flows/edit.lock.json"] {
        ci.write(file, project.read(file));
    }
    show(&server, "/", &list("Change"));
    ci.trodden(RUN).exits(0).says("1 healed");
    project.command("review --accept-all --from").args([ci.path(".trodden")]).run().exits(0);
    assert!(project.read("flows/edit.flow.yaml").contains(&format!("name: Change, {row}")));
    project.trodden("run").exits(0).says("1 passed");
    assert_eq!(server.ledger(""), ["mine"; 4]);
}

#[test]
fn a_sign_in_is_healed_and_its_password_stays_out() {
    let form = |label: &str| {
        format!(
            "<form action=/ ><label>{label} <input type=password id=pw onchange=\"document.cookie='in=1'\"></label><button>Go</button></form>"
        )
    };
    let server = Server::pages(&[("/", "<h1>Welcome</h1>")]);
    let project = Project::empty();
    let person = "people:\n  ann: { username: ann, password: '{{ANN_PASSWORD}}', sign_in: flows/in.flow.yaml }";
    project.write("trodden.yaml", format!("url: {}\n{person}\n", server.url()));
    project.flow_with(
        "in",
        "status: part",
        &["goto: /in", "fill: { label: Password, value: '{{password}}' }", "click: Go"],
    );
    project.flow_with("home", "as: ann", &["goto: /", "expect: { text: Welcome }"]);
    let trodden = |line: &str| project.command(line).env("ANN_PASSWORD", "hunter2hunter2").run().exits(0);
    show(&server, "/in", &form("Password"));
    trodden("verify --no-proof");
    show(&server, "/in", &form("Passphrase"));
    let run = trodden(RUN).says("step 3 of ann's sign-in").says("1 healed");
    trodden("review --accept-all");
    assert!(project.read("flows/in.flow.yaml").contains("Passphrase, value: \"{{password}}\""));
    trodden("run").says("1 passed");
    project.keeps_secret(&["hunter2hunter2".into()], &[&run]);
}

#[test]
fn only_the_first_broken_target_waits_for_its_whole_timeout() {
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    show(&server, "/", SAVE);
    let first = "fill: { label: Title, value: x }\n    timeout: 1s";
    // The test would not outlive this wait.
    project.flow("save", &["goto: /", first, "click: Save\n    timeout: 1h", "expect: { text: Done }"]);
    project.trodden("verify --no-proof").exits(0);
    show(&server, "/", &renamed().replace("Title", "Heading"));
    project.trodden("run").exits(0).says("step 2:").says("step 3:");
}
