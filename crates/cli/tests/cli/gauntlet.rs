//! The cases in `tests/gauntlet`, imported from their Playwright specs and judged by their pages' ledgers.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::routing::any;
use serde_json::{Value, json};

use crate::support::{Project, Server};

pub const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gauntlet");

pub fn serve() -> (Vec<String>, Server) {
    let folders = fs::read_dir(CASES).unwrap().flatten().filter(|entry| entry.path().is_dir());
    let names: Vec<_> = folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
    let server = Server::with(names.iter().fold(Router::new(), |routes, name| {
        routes.route(&format!("/{name}/"), any(file)).route(&format!("/{name}/{{*rest}}"), any(file))
    }));
    (names, server)
}

pub fn case(name: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{CASES}/{name}/case.json")).unwrap()).unwrap()
}

#[test]
fn every_case_gets_its_verdict_and_its_ledger() {
    run_all("chromium", as_the_case_says);
}

#[test]
fn firefox_gets_the_same_but_for_a_key_that_its_editor_lacks() {
    run_all("firefox", |name| match name {
        "contenteditable" => json!(["failed", []]),
        _ => as_the_case_says(name),
    });
}

fn as_the_case_says(name: &str) -> Value {
    let case = case(name);
    json!([if case["expect"] == "pass" { "passed" } else { "failed" }, case["ledger"]])
}

/// `wanted` gives a case's verdict and its ledger.
fn run_all(browser: &str, wanted: impl Fn(&str) -> Value) {
    let (names, server) = serve();
    let project = Project::of(&server);
    for name in &names {
        // The specs name their uploads from the folder of cases.
        std::os::unix::fs::symlink(Path::new(CASES).join(name), project.path(name)).unwrap();
        project.trodden(&format!("import {name}/test.spec.ts --out flows/{name}")).exits(0);
    }
    let flows = project.all_files().into_iter().filter(|path| path.to_string_lossy().ends_with(".flow.yaml"));
    let results =
        project.command(&format!("run --json --workers 3 --browser {browser}")).args(flows).run().exits(1).flows();
    assert_eq!(results.len(), names.len());

    let mut missed = String::new();
    for result in results {
        let name = result["path"].as_str().unwrap().split('/').nth(1).unwrap();
        let wanted = wanted(name);
        let actual = json!([result["verdict"], server.ledger(name)]);
        if actual != wanted {
            missed += &format!("{name}: wanted {wanted}, got {actual}\n  {}\n", result["attempts"][0]["failure"]);
        }
    }
    assert!(missed.is_empty(), "\n{missed}");
}

async fn file(uri: Uri) -> Result<(HeaderMap, Vec<u8>), StatusCode> {
    let folder = Path::new(CASES).join(uri.path().split('/').nth(1).unwrap());
    let wanted = Path::new(CASES).join(&uri.path()[1..]);
    let path = if wanted.extension().is_some() { wanted } else { folder.join("index.html") };
    let kind = match path.extension().and_then(|ending| ending.to_str()) {
        Some("html") => "text/html",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/plain",
    };
    let mut headers: HashMap<String, String> =
        fs::read(folder.join("headers.json")).map(|json| serde_json::from_slice(&json).unwrap()).unwrap_or_default();
    headers.insert("content-type".into(), format!("{kind}; charset=utf-8"));
    Ok(((&headers).try_into().unwrap(), fs::read(path).map_err(|_| StatusCode::NOT_FOUND)?))
}
