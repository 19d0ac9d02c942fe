//! What `--strengthen` adds for deletions, and the addresses that it opens.

use super::shelf::{ADD, Shelf, in_row};
use super::steps;

#[test]
fn a_deletion_behind_undo_is_awaited_and_looked_for_whatever_step_comes_after_it() {
    for rest in [&[][..], &["click: { label: Name }"]] {
        let app = Shelf::start();
        let delete = in_row("Delete", "{{unique}}");
        app.project.flow("both", &steps(&[&ADD, &[&delete, "expect: Deleted"], rest]));
        app.project.trodden("verify --strengthen --require strong").exits(0);
        let flow = app.project.read("flows/both.flow.yaml");
        assert!(flow.contains("method: DELETE } }\n  - reload: {}\n    intent: See that it is really gone"), "{flow}");
        assert_eq!(app.names(), ["Old thing"]);
    }
}

#[test]
fn a_name_that_an_older_row_has_too_is_made_unique() {
    let app = Shelf::start();
    app.things.lock().insert(2, "Red mug".into());
    let delete = "click: { role: button, name: Delete, nth: 0 }";
    let add = [
        ADD[0],
        "fill: { label: Name, value: Red mug }",
        ADD[2],
        "wait_for: { role: row, text: Red mug, count: { min: 2 } }",
    ];
    app.project.flow("both", &steps(&[&add, &[delete, "expect: Deleted"]]));
    let proposed = app.project.trodden("verify").exits(0).never_says("listitem");
    proposed.says(r#"fill: { label: Name, value: "Red mug {{unique}}" }"#).never_says("left:");
    assert_eq!(app.names(), ["Old thing", "Red mug"]);
}

#[test]
fn a_secret_in_an_address_is_not_written_into_the_flow() {
    let app = Shelf::start();
    app.project.write(".env", "SHELF_TOKEN=open sesame\n");
    let open = "goto: /?view=things&key={{SHELF_TOKEN}}";
    app.project.flow("add", &[open, ADD[1], ADD[2], "expect: Old thing", "click: { label: Name }"]);
    app.project.trodden("verify --strengthen --require strong").exits(0);
    assert!(!app.project.read("flows/add.flow.yaml").contains("sesame"));
}

#[test]
fn a_search_that_the_app_remembers_is_taken_back() {
    let app = Shelf::start();
    app.project.flow("add", &steps(&[&ADD[..3], &["expect: Old thing", "reload", "expect: Old thing"]]));
    app.project.trodden("verify --strengthen --require strong").exits(0);
}
