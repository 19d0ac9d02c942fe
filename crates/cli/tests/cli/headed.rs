//! `--headed`, with the whole browser on a virtual display.
#![cfg(target_os = "linux")]

use crate::support::{Display, Project, Server};

#[test]
fn a_flow_runs_in_a_window() {
    let page = "<input aria-label=Name><a href=/two target=_blank
        onclick='report([$(`input`).value, innerWidth, innerHeight, navigator.userAgent.includes(`Headless`)])'>Open</a>";
    let server = Server::pages(&[("/", page), ("/two", "<h1>Two</h1>")]);
    let project = Project::of(&server);
    project.flow(
        "a",
        &["fill: { label: Name, value: Ann }", "click: Open", "popup: two", "click: Two", "screenshot: two"],
    );
    let display = Display::start();
    project.command("run --headed --timeout 30s").env("DISPLAY", &display.name).run().exits(1).says("has no baseline");
    project.trodden("review --accept-all").exits(0).says("two.desktop.linux-headed.png");
    assert_eq!(server.ledger(""), ["Ann,1280,720,false"]);
}

#[test]
fn without_a_display_the_browser_cannot_start() {
    let project = Project::empty();
    project
        .flow("a", &["goto: /"])
        .trodden("run --headed --url localhost:3000")
        .exits(3)
        .says("cannot start")
        .says("DISPLAY");
}
