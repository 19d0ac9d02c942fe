//! The static half: what the scanners find, and that one which cannot work never reads as clean.

use axum::Router;
use axum::routing::get;

use super::findings;
use crate::support::{Project, Server};

const EXPRESS: &str = r#"
app.get('/a', (req, res) => db.query(`SELECT * FROM t WHERE a = '${req.query.a}'`));
app.get('/b', (req, res) => db.query('SELECT * FROM t WHERE a = $1', [req.query.a]));
app.get('/c', (req, res) => res.send('<p>' + req.query.c));
app.get('/d', (req, res) => res.send('<p>' + escapeHtml(req.query.c)));
app.get('/e', (req, res) => execSync('ls ' + req.query.e));
"#;
const RULE: &str =
    "rules:\n  - { id: no-alert, languages: [javascript], severity: INFO, message: No alerts, pattern: alert(...) }\n";

#[test]
fn code_secrets_configuration_and_dependencies_are_merged_and_secrets_masked() {
    let (project, token) = (Project::empty(), ["ghp", "_", &"aB3xYz9Qw".repeat(4)].concat());
    let lock = r#"{ "lockfileVersion": 3, "packages": { "": { "dependencies": { "shop-labels": "1.0.0" } }, "node_modules/shop-labels": { "version": "1.0.0" } } }"#;
    project.write("my src/server.js", format!("{EXPRESS}alert('{token}');\n")).write("package-lock.json", lock);
    project
        .write("find.php", "<?php\nsystem('ls ' . $_GET['q']);\necho htmlspecialchars($_GET['q']);\n")
        .write("main.go", "package main\n");
    project
        .write("Dockerfile", "FROM debian:13\nUSER root\nHEALTHCHECK NONE\n")
        .write("own.yaml", RULE)
        .give_advisories(0);
    let audit = project
        .with_scanners("audit --mode static --rules own.yaml --json --sarif out.sarif --html out.html")
        .run()
        .exits(1);
    let (configuration, others): (Vec<_>, Vec<_>) =
        findings(&audit).into_iter().partition(|it| it.ends_with("Dockerfile"));
    assert!(!configuration.is_empty());
    assert_eq!(
        others,
        [
            "TEST-0001 package-lock.json",
            "github-pat my src/server.js",
            "no-alert my src/server.js",
            "trodden.javascript.command my src/server.js",
            "trodden.javascript.script my src/server.js",
            "trodden.javascript.sql my src/server.js",
            "trodden.php.command find.php",
        ]
    );
    for text in
        [audit.output(), project.read("out.sarif"), project.read("out.html"), project.read(".trodden/audit/last.json")]
    {
        assert!(!text.contains(&token[4..20]));
    }

    project.write("my src/server.js", format!("\n\n{EXPRESS}")).give_advisories(45);
    let again = project
        .with_scanners("audit --mode static --severity critical --json")
        .run()
        .exits(3)
        .says("45 days old")
        .says("the code in Go");
    assert_eq!(findings(&again), ["trodden.javascript.command my src/server.js", "trodden.php.command find.php"]);
    assert!(audit.stdout.contains(again.json()["findings"][1]["id"].as_str().unwrap()));
}

#[test]
fn a_scanner_that_is_missing_or_broken_or_has_no_database_makes_it_incomplete() {
    let project = Project::empty();
    project.write("app.py", "print(1)\n").write("broken.yaml", "rules: [{ id: half }]\n");
    let bare = project.command("audit").env("PATH", "").run().exits(3).never_says("No findings");
    bare.says("neither opengrep nor semgrep").says("Trivy is not installed").says("the app was not probed");
    let audit = project.with_scanners("audit --mode static --rules broken.yaml --sarif out.sarif").run().exits(3);
    audit.says("semgrep failed").says("Trivy has no database").never_says("No findings");
    assert!(project.read("out.sarif").contains(r#""executionSuccessful": false"#));
    project.trodden("audit --mode static --rules p/default").exits(2);
    project.trodden("audit accept f0000000 --reason none").exits(2).says("no finding");

    let mirror = Server::with(
        Router::new().route("/opengrep/opengrep/releases/download/{tag}/{file}", get(async || "#!/bin/sh\n")),
    );
    project
        .command(&format!("install --scanners --mirror {}", mirror.url()))
        .env("PATH", "")
        .run()
        .exits(3)
        .says("pinned checksum");
    assert!(!project.home().join(".cache/trodden/scanners").exists());
}
