//! Which flow runs when, and how long its run is kept.

use std::process::Command;

use crate::support::{Project, Server};

fn asking(path: &str) -> String {
    format!("request: {{ url: '{path}', expect: {{ status: 200 }} }}")
}

#[test]
fn the_longest_or_the_failed_begin_and_a_failure_can_end_the_run() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    for (name, path) in [("a", "/?"), ("b", "/?"), ("c", "/none?"), ("d", "/?_delay=900&"), ("e", "/?")] {
        // Sharing data keeps them apart, so the ledger has the order in which they start.
        project.flow_with(name, "writes: [all]", &[&asking(&format!("{path}_case=&_report={name}"))]);
    }
    let order = |flags: &str| {
        let before = server.ledger("").len();
        project.trodden(&format!("run {flags}")).exits(1);
        server.ledger("")[before..].concat()
    };
    assert_eq!(order("--workers 1"), "abcde");
    assert!(order("--workers 2").starts_with('d'));
    assert_eq!(order("--workers 1 --failed-first"), "cabde");
    assert_eq!(order("--workers 1 --fail-fast"), "abc");
    project
        .trodden("run --workers 1 --fail-fast --failed-first")
        .exits(1)
        .says("1 failed, 4 skipped")
        .says("not run, after a failure");
}

#[test]
fn old_runs_are_pruned_but_no_version_and_nothing_that_waits() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project.flow("shot", &["goto: /", "screenshot: all"]).flow("a", &[&asking("/")]).trodden("run").exits(1);
    project.flow("a", &[&asking("/?again")]).write(".trodden/outbox/000000000002-key.json", "");
    let age = "import sqlite3; store = sqlite3.connect('.trodden/history.sqlite')\n\
        for _ in range(129): store.execute(\"insert into runs (kind, environment, url, started) values ('run', '', '', 0)\")\n\
        store.execute('update runs set started = iif(id = 3, 9e12, 0)'); store.commit()";
    assert!(Command::new("python3").args(["-c", age]).current_dir(project.path("")).status().unwrap().success());
    assert!(project.has(".trodden/runs/1"));

    project.trodden("run flows/a.flow.yaml").exits(0);
    let kept = Vec::from_iter(
        project
            .trodden("runs --json --limit 999")
            .json()
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["id"].as_i64().unwrap()),
    );
    assert_eq!(kept, Vec::from_iter((32..=131).rev().chain([3, 2])));
    assert!(!project.has(".trodden/runs/1"));
    project.trodden("diff flows/a.flow.yaml 1 2").exits(0).says("again");
    project.trodden("review --accept-all").exits(0);
    project.trodden("run").exits(0);
}
