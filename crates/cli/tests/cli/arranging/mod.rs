//! `mv`, `rm` and `undo`.

mod mishaps;
mod sequences;
mod undoing;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::support::{Project, Server, wait_until};

/// Suite Release has the area `setup` and two more flows.
fn release() -> Project {
    let project = Project::empty();
    for name in ["setup/04", "setup/05", "06", "07", "other/08"] {
        project.flow(name, &["goto: /"]);
    }
    let entries = "  - flows/setup\n  - flows/06.flow.yaml\n  - flows/07.flow.yaml\n";
    project.write("trodden.yaml", "").write("suites/release.suite.yaml", format!("name: Release\nflows:\n{entries}"));
    project
}

fn order(project: &Project) -> String {
    let listed = project.trodden("list --suite Release --json").exits(0).json();
    let names =
        listed.as_array().unwrap().iter().map(|flow| flow["name"].as_str().unwrap().rsplit('/').next().unwrap());
    Vec::from_iter(names).join(" ")
}

/// All but Trodden's own.
fn files(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let is_the_users =
        |path: &PathBuf| path.starts_with(project.path("")) && !path.starts_with(project.path(".trodden"));
    project
        .all_files()
        .into_iter()
        .filter(is_the_users)
        .map(|path| (path.clone(), std::fs::read(path).unwrap()))
        .collect()
}

#[test]
fn a_suite_keeps_its_order_when_its_area_is_emptied() {
    let project = release();
    project.trodden("mv flows/setup/04.flow.yaml flows/other").exits(0).says("the suite “Release” runs as before");
    assert_eq!(order(&project), "04 05 06 07");
    project.flow("setup/09", &["goto: /"]);
    assert_eq!(order(&project), "04 05 09 06 07");
    project.trodden("rm flows/setup/09.flow.yaml").exits(0);
    project.trodden("mv flows/setup/05.flow.yaml flows/new/").exits(0);
    assert_eq!(order(&project), "04 05 06 07");
    project.trodden("list --tree").exits(0).says("setup/").says("new/");
}

#[test]
fn a_move_that_would_change_a_suite_asks_first() {
    let project = release();
    let before = files(&project);
    for (flow, change) in [("07", "would run its flows in another order"), ("other/08", "would run 1 more flow")] {
        project.trodden(&format!("mv flows/{flow}.flow.yaml flows/setup")).exits(2).says("“Release”").says(change);
    }
    assert_eq!(files(&project), before);
    project.trodden("mv flows/other/08.flow.yaml flows/setup --change-suites").exits(0);
    assert_eq!(order(&project), "04 05 08 06 07");
}

#[test]
fn every_kind_of_path_follows_and_all_else_in_the_files_stays() {
    let project = Project::empty();
    let flow = "# Mine\r\nname: Buys\r\nexamples: 'rows.csv'\r\nsteps: [ {use: part.flow.yaml}, # first\r\n  {goto: '/{{page}}'} ]\r\n";
    project.write("flows/buys.flow.yaml", flow).write("flows/rows.csv", "page\na\n");
    project.flow_with("part", "status: part", &["goto: /"]);
    project.write("trodden.yaml", "before:\n  - use: flows/part.flow.yaml # seeds\n");
    let suite =
        "name: S\nafter: [{ use: ../flows/part.flow.yaml }]\nflows:\n  # why\n  - flows/buys.flow.yaml # this\n";
    project.write("suites/s.suite.yaml", suite);
    project.trodden("mv flows/part.flow.yaml flows/parts/seed").exits(0);
    project.trodden("mv flows/buys.flow.yaml flows/shop/").exits(0);
    project.trodden("check").exits(0);
    let moved = flow.replace("'rows.csv'", "../rows.csv").replace("part.flow", "../parts/seed.flow");
    assert_eq!(
        project.read("flows/shop/buys.flow.yaml"),
        moved.replace("steps:", "id: flows/buys.flow.yaml\r\nsteps:")
    );
    assert_eq!(project.read("trodden.yaml"), "before:\n  - use: flows/parts/seed.flow.yaml # seeds\n");
    assert_eq!(
        project.read("suites/s.suite.yaml"),
        suite.replace("/part.", "/parts/seed.").replace("/buys", "/shop/buys")
    );

    project.flow("buys", &["goto: /"]);
    project.trodden("check").exits(2).says("flows/shop/buys.flow.yaml was moved from here").says("an id of its own");
}

#[test]
fn the_paths_in_the_settings_follow_and_anchors_stay() {
    let project = Project::empty();
    project.flow_with("keys/in", "status: part", &["goto: /"]).write("flows/keys/c.pem", "");
    let settings = "people:\n  sam: { sign_in: &si flows/keys/in.flow.yaml } # first\n  kim: { sign_in: *si }\n\
        client_certificate: { cert: flows/keys/c.pem }\nshield: { examples: [flows/keys/in.flow.yaml] }\n\
        environments:\n  far: { url: far.test, client_certificate: { cert: flows/keys/c.pem } }\n";
    project.write("trodden.yaml", settings).trodden("rm flows/keys").exits(2).says("under `client_certificate`");
    project.trodden("mv flows/keys flows/doors").exits(0);
    assert_eq!(project.read("trodden.yaml"), settings.replace("keys", "doors"));
}

#[test]
fn the_comments_in_an_order_and_in_a_suite_stay_with_their_entries() {
    let project = release();
    project.write("flows/setup/_area.yaml", "order:\n  # seeds\n  - 05.flow.yaml # slow\n  - 04.flow.yaml # quick\n");
    let suite = "suites/release.suite.yaml";
    project.write(suite, "name: Release\nflows: [flows/setup, # first\n  flows/06.flow.yaml, flows/07.flow.yaml]\n");
    project.trodden("mv flows/setup/05.flow.yaml flows/setup/09").exits(0);
    assert_eq!(
        project.read("flows/setup/_area.yaml"),
        "order:\n  # seeds\n  - 09.flow.yaml # slow\n  - 04.flow.yaml # quick\n"
    );
    project.trodden("mv flows/setup/09.flow.yaml flows/other").exits(0);
    project.trodden("rm flows/06.flow.yaml").exits(0);
    let entries = "  - flows/other/09.flow.yaml\n  - flows/setup # first\n  - flows/07.flow.yaml\n";
    assert_eq!(project.read(suite), format!("name: Release\nflows:\n{entries}"));
    assert_eq!(order(&project), "05 04 07");
}

#[test]
fn a_move_that_cannot_be_done_whole_changes_nothing() {
    let project = release();
    project.write("flows/other/06.lock.json", "{}").write("flows/broken.flow.yaml", "steps: [use: 07.flow.yaml");
    std::os::unix::fs::symlink("../linked.yaml", project.path("flows/link.flow.yaml")).unwrap();
    project.write("linked.yaml", "id: linked\nname: Linked\nsteps:\n  - goto: /\n");
    let before = files(&project);
    for (arguments, why) in [
        ("flows/06.flow.yaml flows/other", "flows/other/06.lock.json exists already"),
        ("flows/06.flow.yaml flows/07", "flows/07.flow.yaml exists already"),
        ("flows/07.flow.yaml flows/other", "flows/broken.flow.yaml has mistakes"),
        ("flows/setup flows/setup/inner/", "cannot go into itself"),
        ("flows/06.flow.yaml suites", "no place among the project's flows"),
        ("flows/06.flow.yaml flows/.hidden/", "no place among the project's flows"),
        ("flows/gone.flow.yaml flows/other", "no flow or area"),
        ("flows/link.flow.yaml flows/other", "is a link, and would no longer lead to linked.yaml"),
        ("flows/06.flow.yaml flows/07.flow.yml", "flows/07.flow.yaml exists already"),
        ("flows/06.flow.yaml flows/07.shots/", "no place among the project's flows"),
    ] {
        project.trodden(&format!("mv {arguments}")).exits(2).says(why);
        assert_eq!(files(&project), before, "{arguments}");
    }
    assert!(project.has("flows/link.flow.yaml"));
}

#[test]
fn a_deletion_is_refused_while_something_needs_it_and_can_be_undone() {
    let project = release();
    project.flow("07", &["use: setup/05.flow.yaml"]).write("flows/setup/04.shots/a.png", [1, 2]);
    project.trodden("rm flows/setup").exits(2).says("still needed by flows/07.flow.yaml");
    let before = files(&project);
    project.trodden("rm flows/07.flow.yaml").exits(0).says("took it out of the suite “Release”");
    project.trodden("rm flows/setup").exits(0).says("with 2 flows");
    assert_eq!((order(&project), project.has("flows/setup")), ("06".into(), false));

    let suite = project.read("suites/release.suite.yaml");
    project.write("suites/release.suite.yaml", suite.clone() + "parallel: true\n");
    project.trodden("undo").exits(2).says("release.suite.yaml has changed again");
    project.write("suites/release.suite.yaml", suite);
    project.trodden("undo").exits(0).says("flows/setup");
    project.trodden("undo").exits(0).says("flows/07.flow.yaml");
    project.trodden("undo").exits(2).says("nothing to undo");
    assert_eq!(files(&project), before);
}

#[test]
fn a_flow_from_the_team_stays_restricted_when_a_move_rewrites_it() {
    let project = release();
    project.write(".trodden/received.json", r#"{ "format": 1, "content": { "flows/06.flow.yaml": "" } }"#);
    project.trodden("mv flows/06.flow.yaml flows/other").exits(0);
    project.trodden("trust flows/other").exits(0).says("flows/other/06.flow.yaml");
}

#[test]
fn what_a_run_is_at_work_on_is_not_moved() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project.flow_with("part", "status: part", &["goto: /"]).flow("idle", &["goto: /"]);
    project.flow("waits", &["use: part.flow.yaml", "evaluate: report('waiting')", "wait_for: 200s"]);
    let _running = project.command("run flows/waits.flow.yaml").spawn();
    wait_until("it waits", || !server.ledger("").is_empty());
    for command in ["mv flows/waits.flow.yaml flows/a/", "mv flows/part.flow.yaml flows/a/", "rm flows/waits.flow.yaml"]
    {
        project.trodden(command).exits(2).says("run 1 is at work on “waits”");
    }
    project.trodden("mv flows/idle.flow.yaml flows/a/").exits(0);
    project.trodden("runs").exits(0).says("running, 0 of 1");
}

#[test]
fn after_a_move_by_hand_an_old_version_is_restored_with_todays_paths_and_id() {
    let project = Project::empty();
    project
        .flow("part", &["goto: /"])
        .flow("a", &["use: part.flow.yaml"])
        .trodden("history flows/a.flow.yaml")
        .exits(0);
    project.flow_with("a", "id: lasting", &["use: part.flow.yaml"]).trodden("history flows/a.flow.yaml").exits(0);
    std::fs::remove_file(project.path("flows/a.flow.yaml")).unwrap();
    project.flow_with("b/a", "id: lasting", &["use: ../part.flow.yaml", "reload"]);
    project.trodden("restore flows/b/a.flow.yaml 1").exits(0);
    assert_eq!(project.read("flows/b/a.flow.yaml"), "name: a\nid: lasting\nsteps:\n  - use: ../part.flow.yaml\n\n");
}
