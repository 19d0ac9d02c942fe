//! Credentials in the vault reach the flows that they are meant for, and nothing else.

use std::os::unix::fs::PermissionsExt;

use crate::support::services::Keyring;
use crate::support::{Project, Server};

const SEND: &str = "request: '/_status/200?_case=sent&_report={{TOKEN}}'";

fn project(server: &Server) -> Project {
    let project = Project::empty();
    project.write("trodden.yaml", format!("url: {0}\nenvironments: {{ staging: {{ url: '{0}' }} }}", server.url()));
    project.flow("send", &[SEND]);
    project
}

#[test]
fn a_credential_is_kept_encrypted_outside_the_project_for_its_owner() {
    let server = Server::pages(&[]);
    let project = project(&server);
    let set = project.command("vault set TOKEN").env("TRODDEN_HOME", "").input("narwhal\n").run().exits(0);
    let kept = ["vault.json", "vault.key"]
        .map(|name| project.all_files().into_iter().find(|path| path.ends_with(name)).unwrap());
    for path in kept {
        assert!(path.starts_with(project.home()), "{path:?}");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    let (list, run) = (project.trodden("vault list").says("TOKEN"), project.trodden("run").exits(0));
    assert_eq!(server.ledger("sent"), ["narwhal"]);
    project.keeps_secret(&["narwhal".into()], &[&set, &list, &run]);

    project.trodden("vault rm TOKEN").exits(0);
    project.trodden("vault rm TOKEN").exits(2).says("the vault has no TOKEN");
    project.trodden("vault list").says("The vault is empty");
}

#[test]
fn a_missing_credential_is_refused_by_name_before_anything_runs() {
    let server = Server::pages(&[]);
    let project = project(&server);
    project.flow("first", &["request: /_status/200?_case=sent&_report=first"]);
    project.trodden("run").exits(2).says("trodden vault set TOKEN").says("send.flow.yaml:3");
    assert!(server.ledger("sent").is_empty());
}

#[test]
fn the_narrowest_entry_applies_and_the_environment_comes_first() {
    let server = Server::pages(&[]);
    let (project, other) = (project(&server), project(&server));
    for (flags, value) in [("--global", "global"), ("", "project"), ("--env staging", "staging")] {
        project.command(&format!("vault set TOKEN {flags}")).input(value).run().exits(0);
    }
    project.command("run").inside(other.path("")).run().exits(0);
    project.command("run").inside(project.path("flows")).run().exits(0);
    project.trodden("run --env staging").exits(0);
    project.write(".env", "TOKEN=written").trodden("run --env staging").exits(0);
    project.command("run").env("TOKEN", "exported").run().exits(0);
    assert_eq!(server.ledger("sent"), ["global", "project", "staging", "written", "exported"]);
}

#[test]
fn a_passphrase_protects_the_vault_from_the_next_change_on() {
    let server = Server::pages(&[]);
    let project = project(&server);
    let with = |passphrase: &str, line: &str| {
        project.command(line).env("TRODDEN_VAULT_PASSPHRASE", passphrase).input("okapi").run()
    };
    project.command("vault set TOKEN").input("narwhal").run().exits(0);
    with("right", "vault set OTHER").exits(0);
    project.trodden("run").exits(2).says("set TRODDEN_VAULT_PASSPHRASE");
    with("wrong", "vault set TOKEN").exits(2).says("the passphrase is wrong");
    with("right", "run").exits(0);
    assert_eq!(server.ledger("sent"), ["narwhal"]);
}

#[test]
fn bad_input_changes_nothing_and_is_not_repeated() {
    let project = Project::empty();
    project.trodden("vault set TOKEN=narwhal").exits(2).never_says("narwhal");
    project.trodden("vault set TOKEN narwhal").exits(2).never_says("narwhal");
    project.trodden("vault set TOKEN").exits(2).says("the value is empty");
    project.command("vault set TOKEN --env nowhere").input("x").run().exits(2).says("no environment is called");

    project.command("vault set TOKEN").input("x").run().exits(0);
    let path = project.all_files().into_iter().find(|path| path.ends_with("vault.json")).unwrap();
    std::fs::write(&path, "{").unwrap();
    project.command("vault set OTHER").input("x").run().exits(2).says("it is damaged");
    assert_eq!(std::fs::read(path).unwrap(), b"{");
}

#[test]
fn changes_at_the_same_time_are_all_kept() {
    let project = Project::empty();
    let names = ["FIRST", "SECOND", "THIRD", "FOURTH"];
    for mut running in names.map(|name| project.command(&format!("vault set {name}")).input("x").spawn()) {
        running.wait().exits(0);
    }
    names.into_iter().fold(project.trodden("vault list"), |list, name| list.says(name));
}

#[test]
fn the_key_moves_into_the_keyring_where_there_is_one() {
    let server = Server::pages(&[]);
    let (project, keyring) = (project(&server), Keyring::start());
    let has_key_file = || project.all_files().iter().any(|path| path.ends_with("vault.key"));
    let at_desk = |line: &str| project.command(line).env("DBUS_SESSION_BUS_ADDRESS", &keyring.bus).input("okapi").run();
    project.command("vault set TOKEN").input("narwhal").run().exits(0);
    assert!(has_key_file());

    at_desk("vault set OTHER").exits(0);
    assert!(!has_key_file());
    at_desk("run").exits(0);
    assert_eq!(server.ledger("sent"), ["narwhal"]);
    project.command("vault set THIRD").input("x").run().exits(2).says("nor in a keyring");
    at_desk("vault list").says("TOKEN").says("OTHER");
}
