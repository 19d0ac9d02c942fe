//! `trodden mcp`.

pub mod assistant;
mod browsing;
mod registering;
mod restrictions;
mod running;
mod saving;

use serde_json::json;

use self::assistant::Assistant;
use crate::support::{Project, Server};

#[test]
fn the_tools_have_the_known_names_and_parameters_and_a_short_list() {
    let project = Project::empty();
    let mut assistant = Assistant::start(&project, &[]);
    assistant.send(json!({}));
    let tools = assistant.receive().whole["tools"].clone();
    assert!(tools.to_string().len() <= 20_000);
    for known in [
        "test description url project device",
        "explore url max_pages focus device",
        "vibe_shield url project suite_name device",
        "save_suite suite_name description intent test_type project session setup test_cases chaos_findings chaos_url",
        "run suite_id suite_name environment_name test_case_ids pr_url device",
        "security_audit mode directory url focus duration project device severity_threshold run_mode",
        "status execution_id base_url",
        "cancel execution_id",
        "move path to name",
        "setup base_url",
        "github_token token",
        "list type search suite_id suite_name",
        "heal selector page_url error_message show_history limit",
    ] {
        let (name, parameters) = known.split_once(' ').unwrap();
        let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).expect(name);
        let missing = parameters.split(' ').find(|it| tool["inputSchema"]["properties"].get(it).is_none());
        assert_eq!(missing, None, "{name}");
    }
}

#[test]
fn a_bad_argument_is_told_what_is_right_and_the_server_lives_on() {
    let (server, project) =
        (Server::pages(&[("/", "<h1>Hello</h1><button onclick=report('pressed')>Go</button>")]), Project::empty());
    let mut assistant = Assistant::start(&project, &[]);
    for (tool, args, told) in [
        ("lsit", json!({}), "there are test, act, look"),
        ("list", json!({ "type": "tests" }), "one of projects, suites, cases"),
        ("explore", json!({ "max_page": 3 }), "did you mean `max_pages`?"),
        ("explore", json!({ "max_pages": "many" }), "`max_pages` must be a whole number"),
        ("cancel", json!({}), "needs `execution_id`"),
        ("status", json!({ "execution_id": 7 }), "there is no run 7"),
        ("test", json!({}), "give `url`"),
        ("test", json!({ "url": server.url(), "device": "Nokia" }), "iPhone 15"),
        ("test", json!({ "url": server.url(), "device": "Pixel 7", "browser": "firefox" }), "Firefox cannot emulate"),
        ("run", json!({ "browsers": ["safari"] }), "one of chromium, firefox"),
        ("look", json!({}), "call `test` first"),
        ("run", json!({ "suite_name": "None" }), "there is no suite `None`"),
        ("heal", json!({}), "give `selector`"),
        ("save_suite", json!({ "suite_name": "S", "test_cases": [{ "name": "A" }] }), "needs `steps`"),
    ] {
        assistant.refused(tool, args).says(told);
    }
    assistant.call("test", json!({ "url": server.url(), "device": null, "project": "Greeter" })).says("h1 Hello");
    assistant.cannot(json!([{ "click": "Go" }, { "clik": "Go" }])).says("Step 2").says("did you mean `click`?");
    assert_eq!(server.ledger(""), [""; 0]);
    assistant.call("act", json!({ "steps": r#"[{ "expect": "Hello" }]"# })).says("as before");
    assistant.call("list", json!({ "type": "projects" })).says("Greeter: http://127.0.0.1");
    assistant.call("status", json!({})).says("ok: chromium");
}
