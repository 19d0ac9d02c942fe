use super::notes::Notes;
use super::shelf::{self, Shelf, in_row};
use super::{ADD, NOT_OWN, steps};
use crate::support::{Project, Server};

const CHECK: [&str; 2] = ["expect: was saved", r#"expect: { label: Title, value: "Note {{unique}}" }"#];
const DELETE_OWN: &str = r#"click: { role: button, in: { role: row, text: "{{unique}}" } }"#;
const DELETE_FIRST: &str = "click: { role: button, name: Delete, nth: 0 }";

fn cleanup(deleting: &str) -> String {
    format!("cleanup:\n  - goto: /\n  - {deleting}")
}

#[test]
fn verifying_leaves_no_litter_and_neither_does_a_failure() {
    let app = Notes::start();
    app.project
        .flow_with("add", &cleanup(DELETE_OWN), &steps(&[&ADD, &CHECK]))
        .trodden("verify --require strong")
        .exits(0);
    assert_eq!(app.titles(), ["Old note"]);

    app.project.flow_with("add", &cleanup(DELETE_OWN), &steps(&[&ADD, &["expect: Never there"]]));
    app.project.trodden("run").exits(1).says("Never there");
    assert_eq!(app.titles(), ["Old note"]);
}

#[test]
fn cleanup_may_not_delete_what_it_has_not_found_to_be_its_own() {
    let app = Notes::start();
    app.project.flow_with("look", &cleanup(DELETE_FIRST), &["goto: /", "expect: Old note"]);
    app.project.trodden("run").exits(1).says(NOT_OWN).says("look.flow.yaml:7");
    assert_eq!(app.titles(), ["Old note"]);
}

#[test]
fn a_delete_after_a_swallowed_create_hits_no_other_row() {
    let app = Notes::start();
    app.project.flow("add", &steps(&[&ADD, &["expect: was saved", "goto: /", DELETE_FIRST, "expect: was deleted"]]));
    let verified =
        app.project.trodden("verify").exits(0).says("weak").says("it went on to change more data, at line 8");
    assert_eq!(app.titles(), ["Old note"], "{}", verified.output());
}

#[test]
fn the_echo_of_a_search_does_not_make_a_record_cleanups_own() {
    let page = "<input aria-label=Search oninput='this.nextSibling.textContent = `Results for ${value}`'><p></p>\
                <form method=post action=/delete><button>Delete</button></form>";
    let server = Server::pages(&[("/", page)]);
    let project = Project::of(&server);
    let search =
        "fill: { label: Search, value: \"{{unique}}\" }\n  - expect: Results for {{unique}}\n  - click: Delete";
    project.flow_with("look", &cleanup(search), &["goto: /", "expect: Delete"]);
    project.trodden("run").exits(1).says(NOT_OWN);
}

#[test]
fn having_seen_its_own_record_does_not_let_cleanup_delete_another_by_position() {
    for look in ["expect", "hover"] {
        let app = Notes::start();
        let deleting = format!(
            "{look}: {{ role: row, text: \"{{{{unique}}}}\" }}\n  - click: {{ role: button, name: Delete, nth: 1 }}"
        );
        app.project.flow_with("add", &cleanup(&deleting), &steps(&[&ADD, &CHECK]));
        app.project.trodden("run").exits(1).says(NOT_OWN);
        assert_eq!(app.titles().len(), 2);
    }
}

const OPEN_OWN: &str = r#"click: { role: link, name: "{{unique}}" }"#;
const TICK_OWN: &str = r#"check: { role: checkbox, in: { role: row, text: "{{unique}}" } }"#;
const TICK_OLD: &str = "check: { role: checkbox, in: { role: row, text: Old } }";

#[test]
fn cleanup_may_delete_its_own_record_by_way_of_other_pages() {
    let app = Notes::start();
    for way in [[OPEN_OWN, "click: Remove", "click: \"Yes\""], [TICK_OWN, "click: Drop ticked", "click: \"Yes\""]] {
        app.project.flow_with("add", &cleanup(&way.join("\n  - ")), &steps(&[&ADD, &CHECK]));
        app.project.trodden("run").exits(0);
        assert_eq!(app.titles(), ["Old note"]);
    }
}

#[test]
fn having_found_its_own_record_does_not_let_cleanup_delete_others() {
    let (app, delete_old) = (Notes::start(), in_row("Delete", "Old"));
    for way in [
        &[OPEN_OWN, "click: Wipe"][..],
        &[TICK_OWN, TICK_OLD, "click: Drop ticked"],
        &[DELETE_OWN, &delete_old],
        &[r#"click: { role: button, in: { role: row, text: Old, has_not_text: "{{unique}}" } }"#],
    ] {
        app.project.flow_with("add", &cleanup(&way.join("\n  - ")), &steps(&[&ADD, &CHECK]));
        app.project.trodden("run").exits(1).says(NOT_OWN);
        assert_eq!(app.titles()[0], "Old note");
    }
}

fn shelf_cleanup(way: &[&str]) -> String {
    format!("cleanup:\n  - {}", way.join("\n  - "))
}

#[test]
fn a_page_need_not_show_the_id_of_cleanups_own_record() {
    let (app, ask, delete) = (Shelf::start(), in_row("Ask", "{{unique}}"), in_row("Delete", "{{unique}}"));
    for way in [&[&ask, "click: Confirm"][..], &[TICK_OWN, "click: Drop ticked"], &[&delete]] {
        app.project.flow_with("add", &shelf_cleanup(way), &shelf::ADD).trodden("run").exits(0);
        assert_eq!(app.names(), ["Old thing"], "{way:?}");
    }
}

#[test]
fn an_id_that_the_page_does_not_show_is_not_taken_for_cleanups_own_once_another_is_in_play() {
    let (app, ask_old) = (Shelf::start(), in_row("Ask", "Old"));
    for way in [
        [TICK_OWN, &ask_old, "click: Confirm"],
        [TICK_OWN, TICK_OLD, "click: Drop ticked"],
        [TICK_OWN, "hover: Wipe", "click: Wipe"],
    ] {
        app.project.flow_with("add", &shelf_cleanup(&way), &shelf::ADD).trodden("run").exits(1).says(NOT_OWN);
        assert_eq!(app.names()[0], "Old thing", "{way:?}");
    }
}

#[test]
fn a_parts_cleanup_runs_with_the_flow_that_uses_it_and_in_its_export() {
    let app = Notes::start();
    let own = format!("params: {{ title: null }}\n{}", cleanup(&in_row("Delete", "{{title}}")));
    app.project.flow_with("note", &own, &[ADD[0], r#"fill: { label: Title, value: "{{title}}" }"#, ADD[2]]);
    let using = |name: &str| format!("use: {{ flow: note.flow.yaml, with: {{ title: \"{name} {{{{unique}}}}\" }} }}");
    app.project.flow("two", &[&using("One"), &using("Two"), "goto: /", r#"expect: "One {{unique}}""#]);
    app.project.trodden("run").exits(0);
    assert_eq!(app.titles(), ["Old note"]);
    app.project.command("run --engine playwright --browser chromium").with_playwright().run().exits(0);
    assert_eq!(app.titles(), ["Old note"]);
}
