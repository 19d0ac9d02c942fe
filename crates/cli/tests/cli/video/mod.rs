//! `--video`. On these pages every secret is red, and what is none is blue.

use axum::Router;
use axum::routing::get;
use serde_json::Value;

use crate::support::{Project, Server};

const KEY: &str = "walrus-teapot-9";
const STYLE: &str = "<style>* { font: bold 20px sans-serif; color: red } h1 { color: blue }</style>";
/// Shows the secret for one frame in three, each time elsewhere.
const BLINKING: &str = "<p></p><input><div></div><script>
    let count = 0;
    const shadow = $('div').attachShadow({ mode: 'closed' });
    requestAnimationFrame(function blink() {
      $('p').textContent = $('input').value = shadow.textContent = ++count % 3 ? '' : 'walrus-teapot-9';
      $('p').style.marginLeft = `${(count * 37) % 100}px`;
      if (count === 50) document.title = 'Blinked';
      requestAnimationFrame(blink);
    });
    </script>";

/// The video's size with the colours that Chromium finds in its frames, and its length in milliseconds.
fn watch(project: &Project, attempt: &Value) -> (String, u64) {
    let webm = std::fs::read(project.path(attempt["video"].as_str().unwrap())).unwrap();
    let server = Server::with(Router::new().route("/video.webm", get(async move || webm.clone())));
    server.set_page("/player", include_str!("player.html"));
    Project::of(&server).flow("a", &["goto: /player", "expect: Watched"]).trodden("run --timeout 120s").exits(0);
    let [seen, millis] = server.ledger("player").try_into().unwrap();
    (seen, millis.parse().unwrap())
}

fn small_project(server: &Server) -> Project {
    let project = Project::of(server);
    project.write("trodden.yaml", project.read("trodden.yaml") + "viewport: { width: 480, height: 400 }\n");
    project
}

#[test]
fn a_video_plays_and_seeks_and_no_frame_shows_a_secret() {
    // Nobody knows that this is a secret until it is in a cookie.
    let early =
        "<p>0123456789abcdefghij</p><button onclick=\"document.cookie = 'id=' + $('p').textContent\">Keep</button>
        <style>button { color: black }</style><script>setTimeout(() => document.title = 'Shown', 400)</script>";
    let frame = "<iframe height=170></iframe><script>$('iframe').src = otherSite + '/inner'</script>";
    let server = Server::pages(&[
        ("/early", &format!("{STYLE}{early}")),
        ("/outer", &format!("{STYLE}<h1>Shop</h1>{KEY}{frame}{BLINKING}")),
        ("/inner", &format!("{STYLE}{BLINKING}")),
        ("/form", &format!("{STYLE}<h1>Form</h1><input aria-label=Key>")),
    ]);
    let steps = [
        "goto: /early",
        "expect: { title: Shown }",
        "click: Keep",
        "goto: /outer",
        "expect: { title: Blinked }",
        "goto: /form",
        "fill: { label: Key, value: '{{KEY}}' }",
    ];
    let project = small_project(&server);
    let run = project.flow("a", &steps).command("run --video --json --timeout 60s").env("KEY", KEY).run().exits(0);
    let attempt = &run.flows()[0]["attempts"][0];
    let (seen, millis) = watch(&project, attempt);
    assert_eq!(seen, "480x400 blue");
    assert!((400..=attempt["millis"].as_u64().unwrap()).contains(&millis), "{millis} ms of {attempt}");
}

#[test]
fn filming_changes_no_screenshot_and_a_failure_names_its_video() {
    let server = Server::pages(&[("/", &format!("{STYLE}<h1 style='height: 900px'>Shop</h1>"))]);
    let project = small_project(&server);
    let steps = ["goto: /", "resize: { width: 300, height: 200 }", "screenshot: { label: all, full_page: true }"];
    project.flow("a", &steps).trodden("verify").exits(0).never_says("video");
    project.flow("b", &["goto: /", "{ expect: Closed, timeout: 100ms }"]);
    let run = project.trodden("run --video flows/a.flow.yaml flows/b.flow.yaml").exits(1).says("1 passed");
    assert_eq!(run.stdout.matches("video.webm").count(), 2, "{}", run.stdout);
}
