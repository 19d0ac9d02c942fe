use serde_json::json;

use super::hub::{Backend, Hub, found};
use super::mock_github::{self, PERSONAL_TOKEN};
use crate::mcp::assistant::Assistant;
use crate::support::{Project, Server, wait_until};

#[test]
fn an_agent_signs_in_shares_a_suite_and_reaches_the_teams_runs() {
    let ((github, issue), app) = (mock_github::serve(), Server::pages(&[("/", "<h1>Shop</h1>")]));
    let (hub, project) =
        (Hub::bare(&Backend::Sqlite, &[("GITHUB_SERVER_URL", github.url())]).founded(), Project::of(&app));
    // It stands in for the program that opens a link in the user's browser.
    let opener = project.script(".bin/xdg-open", "echo \"$1\" > \"$HOME/opened\"");
    let path = format!("{}:{}", opener.parent().unwrap().display(), std::env::var("PATH").unwrap());
    // Nothing is sent anywhere until the person has agreed, in either version of the protocol.
    let elsewhere = json!({ "base_url": app.url() });
    Assistant::start(&project, &[]).refused("setup", elsewhere.clone()).says("cannot ask them");
    let mut latest = Assistant::start(&project, &[("ANSWERS", "decline accept"), ("PROTOCOL", "2026-07-28")]);
    latest.refused("setup", elsewhere.clone()).says("has not agreed");
    latest.refused("setup", elsewhere.clone()).says(&format!("{} answered", app.url()));
    let mut assistant = Assistant::start(&project, &[("PATH", &path), ("ANSWERS", "cancel accept")]);
    let refusal = assistant.refused("setup", elsewhere).says("has not agreed");
    assert!(refusal.whole["asked"][0].as_str().unwrap().contains(app.url()));
    assert!(!project.read("trodden.yaml").contains("team"));
    assistant.refused("setup", json!({})).says("give `base_url`");
    assistant.call("status", json!({ "base_url": hub.url })).says("is up");
    let code =
        found(r"code (\S+),", &assistant.call("setup", json!({ "base_url": format!("{}/acme/shop", hub.url) })).text);
    wait_until("the page is opened", || {
        std::fs::read_to_string(project.home().join("opened")).is_ok_and(|it| it.contains(&code))
    });
    hub.post(&hub.admin, "/-/device", &[("code", &code), ("organisation", "acme"), ("approve", "yes")]).is(200);
    assistant.call("setup", json!({})).says("Signed in to acme").says("/acme/shop, as trodden.yaml says");
    assert_eq!(assistant.call("setup", json!({ "base_url": hub.url })).whole["asked"], json!([]));
    assistant.call("github_token", json!({ "token": PERSONAL_TOKEN }));

    let case = json!({ "name": "It opens", "steps": [{ "goto": "/" }, { "expect": "Shop" }] });
    assistant.call("save_suite", json!({ "suite_name": "Mine", "test_cases": [case] })).says("Shared with the team");
    hub.page("provenance?suite=mine").says("It opens").says("Made by trodden mcp");
    let mate = hub.mate("mate", &app);
    mate.flow("theirs", &["goto: /", "expect: Shop"]).trodden("suite add Release flows/theirs.flow.yaml").exits(0);
    mate.trodden("push").exits(0);
    assistant.call("list", json!({ "type": "projects" })).says("shop (id shop): of acme");
    assistant
        .call("list", json!({ "type": "suites" }))
        .says("2 found")
        .says("Release (id release): functional, 1 entries; on the team's");
    assistant.call("list", json!({ "suite_id": "release" })).says("theirs (id flows/theirs.flow.yaml)");
    let pull_request = format!("{}/acme/shop/pull/12", github.url());
    assistant
        .call("run", json!({ "suite_id": "release", "pr_url": pull_request }))
        .says("1 passed")
        .says("Shared:")
        .says("Commented:");
    assert_eq!(issue.lock().comments.len(), 1);

    mate.flow("theirs", &["goto: /", "{ wait_for: { text: Never }, timeout: 4m }"]);
    let mut running = mate.command("run").spawn();
    wait_until("the agent sees it", || {
        assistant.call("status", json!({})).text.contains("team-2 (by the key “mate”): running")
    });
    assistant.call("cancel", json!({ "execution_id": "team-2" }));
    running.wait().exits(130);
    assistant.call("status", json!({ "execution_id": "team-2" })).says("Run team-2").says("1 cancelled");
    assert!(!assistant.heard.contains(PERSONAL_TOKEN) && !assistant.heard.contains("trodden_"));
}
