//! The gate between a draft and an approved flow.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use serde_json::{Value, json};

use crate::support::{Outcome, Project, Server};

const DRAFT: &str = "# Keep me.\r\nname: Pay   # and me\r\nstatus: draft\r\nsteps:\r\n  - goto: /\r\n\r\n  # Why.\r\n  - click: Pay\r\n  - expect: { text: Paid }\r\n";
const FLOW: &str = "flows/pay.flow.yaml";
const LOCK: &str = "flows/pay.lock.json";

#[test]
fn a_flow_that_passes_in_two_browsers_is_approved_and_locked() {
    let server = Server::pages(&[("/", "<button id=pay onclick='report(`paid`); this.after(`Paid`)'>Pay</button>")]);
    let project = Project::of(&server);
    let real = trodden_browser::find::executable(false).unwrap();
    let browser = project.script("headless", &format!("echo started >>starts\nexec '{}' \"$@\"", real.display()));
    let status = || project.trodden("list --json").json()[0]["status"].clone();
    project.write(FLOW, DRAFT);
    assert_eq!(status(), "draft");

    project.command("verify --no-proof --no-heal").env("TRODDEN_CHROME", browser).run().exits(0).says("approved");
    assert_eq!(server.ledger(""), ["paid", "paid"]);
    assert_eq!(project.read("starts"), "started\nstarted\n");
    assert_eq!(project.read(FLOW), DRAFT.replace("status: draft\r\n", ""));
    assert_eq!(status(), "verified");
    let written = project.read(LOCK);
    let click = &serde_json::from_str::<Value>(&written).unwrap()["targets"][0];
    let seen = json!([click["step"], click["target"], click["fingerprint"]["role"], click["fingerprint"]["name"]]);
    assert_eq!(seen, json!([2, { "text": "Pay" }, "button", "Pay"]));

    project.trodden("verify --no-proof").exits(0);
    assert_eq!(project.read(LOCK), written);
    project.trodden("verify").exits(0);
    let proven = project.read(LOCK);
    assert!(proven.contains(r#""strength": "weak""#), "{proven}");
    project.trodden("verify --no-proof").exits(0);
    assert_eq!(project.read(LOCK), proven);
    project.write(FLOW, project.read(FLOW).replace("Why.", "Because."));
    assert_eq!(status(), "verified");
    project.write(FLOW, project.read(FLOW).replace("Paid", "Pai"));
    project.trodden("run").exits(0).says("edited since verified");
    assert_eq!(project.read(LOCK), proven);
}

#[test]
fn a_failure_says_which_run_it_was_and_approves_nothing() {
    let is_sold = Arc::new(AtomicBool::new(false));
    let once = async move || {
        Html(if is_sold.swap(true, Ordering::Relaxed) { "Sold out" } else { "<button>Pay</button><p>Paid" })
    };
    let server = Server::with(Router::new().route("/", get(once)));
    let project = Project::of(&server);
    project.write(FLOW, DRAFT);
    for stage in ["failed its second run, in a new browser", "failed its first run"] {
        let verify = project.trodden("verify --timeout 1s").exits(1).says(stage);
        verify.says(r#"nothing matches text "Pay" after 1s"#).says("flows/pay.flow.yaml:8:5").says("step 2");
        assert_eq!(project.read(FLOW), DRAFT);
        assert!(!project.has(LOCK));
    }
}

#[test]
fn a_damaged_lock_is_refused_with_the_way_out() {
    let project = Project::empty();
    project.write(FLOW, DRAFT).write(LOCK, "<<<<<<< HEAD\n");
    project.trodden("check").exits(2).says("the lock file is damaged").says("take either side or delete it");

    let head = "{\n  \"format\": 1,\n  \"hash\": \"h\",\n  \"verified\": \"2026-01-01T00:00:00Z\",\n  \"targets\": [\n";
    project.write(LOCK, format!("{head}<<<<<<< HEAD\n"));
    for line in ["check", "verify --url http://127.0.0.1:1"] {
        project.trodden(line).exits(2).says("the lock file is damaged");
    }
}

/// The browser is a script that only notes that it was started, so no other host is ever asked anything.
fn verify_without_a_browser(steps: &[&str], flags: &str) -> (Outcome, bool) {
    let project = Project::empty();
    let browser = project.script("browser", "touch started");
    let verify = project.flow("a", steps).command(&format!("verify {flags}")).env("TRODDEN_CHROME", browser);
    (verify.env("ADMIN_URL", "https://admin.invalid").run(), project.has("started"))
}

#[test]
fn verifying_away_from_this_machine_needs_consent() {
    for (steps, url) in [("goto: /", "https://shop.invalid"), ("goto: https://shop.invalid/pay", "localhost:3000")] {
        let (refused, has_started) = verify_without_a_browser(&[steps], &format!("--url {url}"));
        refused.exits(2).says("on https://shop.invalid, which is not this machine").says("add `--allow-writes`");
        assert!(!has_started);
        assert!(verify_without_a_browser(&[steps], &format!("--url {url} --allow-writes")).1);
    }
}

#[test]
fn an_address_from_the_environment_needs_consent_too() {
    let (refused, has_started) = verify_without_a_browser(&["goto: '{{ADMIN_URL}}/users'"], "--url localhost:3000");
    refused.exits(2).says("add `--allow-writes`").never_says("admin.invalid");
    assert!(!has_started);
}
