//! Sabotage, strength, strengthening, cleanup, and drafting a flow's expectations.

mod channels;
mod cleanup;
mod kinds;
mod leftovers;
pub mod notes;
mod proposals;
mod reads;
mod shelf;

use self::notes::Notes;
use crate::support::{Project, Server};

const ADD: [&str; 3] = ["goto: /notes/new", r#"fill: { label: Title, value: "Note {{unique}}" }"#, "click: Save"];

const NOT_OWN: &str = "was held back, since it is not for a record of this run's";

fn steps<'a>(parts: &[&[&'a str]]) -> Vec<&'a str> {
    parts.concat()
}

#[test]
fn a_flow_that_trusts_the_message_is_weak_until_it_is_strengthened() {
    let app = Notes::start();
    app.project.flow("add", &steps(&[&ADD, &["expect: was saved # mine"]]));
    app.project
        .trodden("verify")
        .exits(0)
        .says("weak")
        .says("noticed 0 of 1 sabotages, in 2 extra runs")
        .says("missed: line 5: POST /notes/new is answered as usual, and nothing is stored; it passed");
    let missed = &app.project.trodden("report --json").flows()[0]["proof"]["trials"][0];
    assert_eq!(app.project.trace(&missed["trace"])["steps"][3]["after"], 0);
    assert!(missed["differences"][0]["text"].is_string(), "{missed}");
    app.project.trodden("list").says("weak");
    app.project.trodden("verify --require strong").exits(1).says("strong is required");

    app.project.trodden("verify --strengthen --require strong").exits(0).says("noticed 1 of 1");
    let added = "  - expect: was saved # mine\n  - expect: { label: Title, value: \"Note {{unique}}\" }\n    \
                 intent: See that it was really stored\n";
    assert!(app.project.read("flows/add.flow.yaml").contains(added), "{}", app.project.read("flows/add.flow.yaml"));
    assert_eq!(app.project.trodden("list --json").json()[0]["strength"], "strong");
    app.data.lock().loses_new_notes = true;
    app.project.trodden("run").exits(1);

    app.project.flow("add", &steps(&[&ADD, &["expect: saved"]]));
    assert_eq!(app.project.trodden("list --json").json()[0]["strength"], serde_json::Value::Null);
}

#[test]
fn each_changed_field_of_an_edit_has_to_be_checked() {
    let app = Notes::start();
    let edit = [
        "goto: /notes/1",
        r#"fill_form: { Body: "B {{unique}}", Place: "P {{unique}}" }"#,
        "click: Save",
        "expect: was changed",
    ];
    app.project
        .flow("edit", &steps(&[&edit, &["click: Old note", r#"expect: { label: Body, value: "B {{unique}}" }"#]]));
    app.project
        .trodden("verify")
        .says("noticed 2 of 3")
        .says("missed: line 5: POST /notes/* loses the change to Place");
    app.project.trodden("verify --strengthen --require strong").exits(0);
    app.data.lock().loses_places = true;
    app.project.trodden("run").exits(1).says("label: Place");
}

#[test]
fn a_row_that_an_earlier_run_left_is_named_as_the_cause() {
    let app = Notes::start();
    app.project.flow(
        "add",
        &["goto: /notes/new", "fill: { label: Title, value: Milk }", "click: Save", "goto: /", "expect: Milk"],
    );
    let weak = app.project.trodden("verify").exits(0).says("weak");
    weak.says("\"Milk\" is the same in every run");
    app.project.trodden("verify --strengthen --require strong").exits(0);
    assert!(app.project.read("flows/add.flow.yaml").contains(r#"expect: { text: "Milk{{unique}}" }"#));
}

#[test]
fn strengthening_takes_anew_only_the_baselines_that_it_wrote_itself() {
    let [fill, shot] = ["fill: { label: Title, value: Milk }", "screenshot: form"];
    let steps = ["goto: /notes/new", fill, shot, "click: Save", "goto: /", "expect: Milk"];
    let app = Notes::start();
    app.project.flow("add", &steps).trodden("verify --strengthen").exits(0).says("strong");
    app.project.trodden("run").exits(0);

    let app = Notes::start();
    app.project.flow("add", &steps).trodden("verify").exits(0);
    app.project.trodden("verify --strengthen").says("the stronger steps change a screenshot").never_says("to review");
    assert!(!app.project.read("flows/add.flow.yaml").contains("unique"));
}

#[test]
fn a_flow_that_checks_a_refusal_is_strong() {
    let app = Notes::start();
    app.project.flow("empty", &["goto: /notes/new", "click: Save", "expect: Choose another title"]);
    app.project.trodden("verify --require strong").exits(0).says("noticed 1 of 1");
}

#[test]
fn an_echo_of_this_runs_value_is_no_proof() {
    let app = Notes::start();
    let page = "<input aria-label=Title><button>Save</button><ul></ul><script>
        const show = (note) => $('ul').append(Object.assign(document.createElement('li'), { textContent: note.title }));
        fetch('/api/notes').then((reply) => reply.json()).then((notes) => notes.forEach(show));
        $('button').onclick = () => fetch('/api/notes', { method: 'POST', headers: { 'content-type': 'application/json' },
            body: JSON.stringify({ title: $('input').value }) }).then((reply) => reply.ok && reply.json().then(show));</script>";
    app.server.set_page("/spa", page);
    let add = ["goto: /spa", ADD[1], ADD[2], r#"expect: "Note {{unique}}""#];
    app.project.flow("echo", &add).flow("reloaded", &steps(&[&add, &["reload", add[3]]]));
    let strengths: Vec<_> =
        app.project.trodden("verify --json").flows().iter().map(|flow| flow["proof"]["strength"].clone()).collect();
    assert_eq!(strengths, ["weak", "strong"]);
}

#[test]
fn where_nothing_is_sent_the_deciding_action_is_skipped() {
    let server = Server::pages(&[(
        "/",
        "<h1>Menu</h1><button onclick='$(`p`).textContent = `Now open`'>Toggle</button><p role=status>",
    )]);
    let project = Project::of(&server);
    project
        .flow("a", &["goto: /", "click: Toggle", "expect: Now open"])
        .flow("b", &["goto: /", "click: Toggle", "expect: Menu"]);
    project.flow("c", &["goto: /", "click: Toggle"]);
    let verified = project.trodden("verify --json --timeout 1s").exits(0).says("line 5 held already before line 4");
    let strengths: Vec<_> = verified.flows().iter().map(|flow| flow["proof"]["strength"].clone()).collect();
    assert_eq!(strengths, ["strong", "weak", "status-only"]);

    project.trodden("verify flows/b.flow.yaml --timeout 1s --strengthen --require strong").exits(0);
    assert!(project.read("flows/b.flow.yaml").contains("click: Toggle\n  - expect: { text: Now open }\n"));
    project.trodden("verify flows/a.flow.yaml --max-sabotages 0").exits(0).says("unproven").says("untried: 2");
    project.trodden("report").exits(0);
    assert!(project.read(".trodden/report.html").contains("2 not tried"));
}

#[test]
fn expectations_are_drafted_from_what_two_runs_bear_out() {
    let app = Notes::start();
    app.project.flow("add", &steps(&[&["goto: /", "click: New"], &ADD[1..]]));
    let before = app.project.read("flows/add.flow.yaml");
    let printed = app.project.trodden("draft flows/add.flow.yaml --id add-note --labels a,b").exits(0).stdout;
    assert_eq!(app.project.read("flows/add.flow.yaml"), before);
    assert_eq!(
        printed.lines().filter_map(|line| line.strip_prefix("  - ")).collect::<Vec<_>>(),
        [
            "goto: /",
            "click: New",
            "expect: { url: /notes/new }",
            ADD[1],
            "click: Save",
            r"expect: { url: { pattern: '/notes/[^/]+(\?|$)' } }",
            "expect: { text: was saved }",
            r#"expect: { label: Title, value: "Note {{unique}}" }"#,
        ]
    );
    for key in [
        "id: add-note\n",
        "tags: [a, b]\n",
        "status: draft\n",
        "generated_by: ",
        "drafted_from: run 1",
        "DRAFTED from run 1",
    ] {
        assert!(printed.contains(key), "{key} is not in\n{printed}");
    }
    app.project.write("flows/add.flow.yaml", printed).trodden("verify --require strong").exits(0);
}
