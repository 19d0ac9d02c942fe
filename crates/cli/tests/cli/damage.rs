//! State that is damaged, and places that cannot be written to.

use crate::support::{Project, Server};

#[test]
fn a_damaged_history_is_set_aside() {
    let server = Server::pages(&[("/", "<h1>Garden</h1>")]);
    let project = Project::of(&server);
    project
        .flow("home", &["expect: Garden"])
        .write(".trodden/history.sqlite", "not a database, and long enough to be taken for one's header");
    project.trodden("list").exits(0).says("the history of runs was damaged").says("home");
    assert!(project.read(".trodden/history.damaged.sqlite").starts_with("not a database"));
    project.trodden("run").exits(0).never_says("damaged");
}

#[test]
fn output_that_cannot_be_written_is_an_error_and_no_panic() {
    let project = Project::empty();
    project.flow("home", &["expect: Garden"]);
    let to_full_disk = project.command("list --json").through(&["sh", "-c", r#""$0" "$@" > /dev/full"#]);
    to_full_disk.run().exits(3).says("the output cannot be written").never_says("panicked");
}

#[test]
fn a_project_that_cannot_be_written_to_runs() {
    let server = Server::pages(&[("/", "<h1>Garden</h1>")]);
    let project = Project::of(&server);
    project.flow("home", &["expect: Garden"]);
    // Permissions do not bind root, so the folder is mounted read-only for this one process.
    let script = r#"mount --bind . . && mount -o remount,bind,ro "$PWD" && cd "$PWD" && exec "$0" "$@""#;
    project
        .command("run")
        .through(&["unshare", "--map-root-user", "--mount", "sh", "-c", script])
        .run()
        .exits(0)
        .says("1 passed");
    assert!(!project.has(".trodden"));
}
