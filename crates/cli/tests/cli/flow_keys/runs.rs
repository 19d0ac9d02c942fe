//! What a run makes of its flows: rows, combinations, repeats, set-up and quarantine.

use super::shop;
use crate::support::{Project, Server};

#[test]
fn each_row_and_combination_has_its_own_result_and_baseline() {
    let (_server, project) = shop();
    project.write("flows/items.csv", "\u{feff}Item;NOTE\r\nMug;\"a;b\"\r\nPlate;c\r\n");
    let steps = ["goto: /shop?{{note}}", "expect: { role: listitem, has_text: '{{item}}' }"];
    project.flow_with("listed", "examples: items.csv", &steps);
    let outcome = project.trodden("run --json --timeout 300ms").exits(1);
    assert_eq!(outcome.each("verdict"), ["listed (Mug): passed", "listed (Plate): failed"]);

    project
        .write("flows/items.csv", "note, item\na, Mug\n")
        .trodden("source flows/listed.flow.yaml")
        .says("item: 'Mug'");
    project.flow("look", &["goto: /settings", "screenshot: home"]);
    let flags = "flows/look.flow.yaml --locale de-DE --locale en-GB --color-scheme dark";
    project.trodden(&format!("verify --no-proof {flags}")).exits(0);
    project.trodden(&format!("run --repeat 2 {flags}")).exits(0).says("look · en-GB, dark").says("4 passed");
    let is_baseline = |path: &&std::path::PathBuf| {
        path.starts_with(project.path("flows")) && path.extension().is_some_and(|it| it == "png")
    };
    assert_eq!(project.all_files().iter().filter(is_baseline).count(), 2);
}

#[test]
fn set_up_runs_once_around_the_flows_which_read_its_values_and_the_variables() {
    let server = Server::pages(&[]);
    let project = Project::empty();
    let note = |text: &str| format!("request: {{ method: POST, url: /_ledger/run, body: '{text}' }}");
    let seed = r#"request: { url: '/_status/200?body={"id":"b-1"}', store: { book: id } }"#;
    let settings = format!(
        "environments:\n  local: {{ url: '{}', variables: {{ shelf: top }} }}\nvariables: {{ shelf: any }}\nretries: 1
before:\n- {}\n- {seed}\nafter:\n- {}\n",
        server.url(),
        note("before"),
        note("after {{book}}")
    );
    project.write("trodden.yaml", settings).flow("a", &[&note("{{book}} {{shelf}}")]);
    project.flow_with("b", "quarantine: it is shaky", &[&note("b"), "request: /gone"]);
    project.trodden("run --workers 1").exits(0).says("1 failed in quarantine").says("404");
    assert_eq!(server.ledger("run"), ["before", "b-1 top", "b", "b", "after b-1"]);

    project
        .write("trodden.yaml", format!("url: {}\nbefore: [request: /gone]\n", server.url()))
        .flow("a", &[&note("a")]);
    project.trodden("run").exits(1).says("Set-up");
    assert_eq!(server.ledger("run").len(), 5);
}

#[test]
fn a_word_from_another_tool_is_told_what_to_write() {
    let project = Project::empty();
    for (fields, step, advice) in [
        ("beforeEach: []", "reload", "`use`"),
        ("", "{ click: A, if: shown }", "optional"),
        ("status: skip", "reload", "skip:"),
        ("", "{ use: a.flow.yaml, with: { a: b } }", "flow:"),
        ("locael: de", "reload", "did you mean `locale`"),
    ] {
        project.flow_with("a", fields, &[step]).trodden("check").exits(2).says(advice).never_says("pointer_down");
    }
}

#[test]
fn the_proof_mends_a_flow_for_all_of_its_rows_and_leaves_an_optional_step_alone() {
    let page = "<button onclick='fetch(`/_status/200?consent`, { method: `POST`, body: `{}` }); this.remove()'>Fine</button>
        <input aria-label=Name><button onclick='localStorage.name = $(`input`).value; $(`p`).append(`Saved`)'>Save</button>
        <p></p><ul><li></ul><script>$('li').append(localStorage.name ?? '')</script>";
    let server = Server::pages(&[("/", page)]);
    let project = Project::of(&server).with_short_waits();
    let steps =
        ["{ click: Fine, optional: true }", "fill: { label: Name, value: '{{kind}}' }", "click: Save", "expect: Saved"];
    project.flow_with("a", "examples: [{ kind: Mug }, { kind: Jug }]", &steps);
    project.trodden("verify --strengthen").exits(0).says("strong").never_says("/_status");
    let flow = project.read("flows/a.flow.yaml");
    let (steps, _) = flow.split_once("examples:").unwrap();
    assert!(steps.contains(r#"text: "{{kind}}""#) && !steps.contains("Mug") && !steps.contains("Jug"), "{flow}");
}
