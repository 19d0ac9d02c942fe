//! Exported commands and cleanups in real Playwright.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::project::Project;
use crate::running::playwright;

const GOOD: &str = r#"{ "status": "Success", "totals": { "transactions": 7, "systemExceptions": 0 } }"#;

/// Runs each flow, which is given without its name. Each must fail with its message, or pass if that is empty.
#[track_caller]
fn check(project: &Project, cases: &[(Value, &str)]) {
    project.write("trodden.yaml", "");
    for (index, (flow, message)) in cases.iter().enumerate() {
        let mut flow = flow.clone();
        flow["name"] = "It".into();
        let name = format!("case-{index:02}");
        match message.is_empty() {
            true => drop(project.export_text(&name, &flow.to_string())),
            false => project.export_failing(&name, &flow.to_string()),
        }
    }
    let output = playwright(project, "module").arg("--reporter=json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    for (index, (flow, message)) in cases.iter().enumerate() {
        let result = &report["suites"][index]["specs"][0]["tests"][0]["results"][0];
        let error = result["error"]["message"].as_str().unwrap_or_default();
        assert_eq!(result["status"], if message.is_empty() { "passed" } else { "failed" }, "{flow}: {error}");
        assert!(error.contains(message), "{flow}: {error}");
    }
}

fn shell(script: &str) -> Value {
    json!({ "command": { "run": ["sh", "-c", script] } })
}

#[test]
fn a_command_is_judged_as_in_a_run() {
    let bot = |state: &str, expect: Value| {
        let script = r#"cd "$TRODDEN_RUN_DIR"; echo "$0" > state.json; echo "Used $SELLER_PASSWORD" > logs.txt"#;
        let command = json!({ "run": ["sh", "-c", script, state], "credentials": "SELLER_PASSWORD", "expect": expect });
        json!({ "steps": [{ "command": command }] })
    };
    let all = json!({
        "status": "success", "min_transactions": 7, "max_system_exceptions": 0, "log_contains": "Used open sesame",
    });
    let silent = |expect: Value| json!({ "steps": [{ "command": { "run": ["echo", "Hello"], "expect": expect } }] });
    let mut hanging = shell("sleep 1000");
    hanging["timeout"] = "200ms".into();
    let cases = [
        (bot(GOOD, all), ""),
        (bot(GOOD, json!({ "min_transactions": 8 })), "transactions"),
        (bot(&GOOD.replace('0', "1"), json!({ "max_system_exceptions": 0 })), "system exceptions"),
        (bot(GOOD, json!({ "log_contains": "Finished" })), "the log contains \"Finished\""),
        (bot(&GOOD.replace("Success", "failed"), json!({})), "the status"),
        (bot("{", json!({})), "state.json is malformed"),
        (bot(&GOOD.replace('7', "\"7\""), json!({})), "state.json is malformed"),
        (silent(json!({ "log_contains": "Hello" })), ""),
        (silent(json!({ "status": "success" })), "the status"),
        (silent(json!({ "max_system_exceptions": 0 })), "system exceptions"),
        (json!({ "steps": [shell("exit 3")] }), "exit code"),
        (json!({ "steps": [hanging] }), "had not ended"),
    ];
    check(&Project::new(), &cases);
}

#[test]
fn a_cleanup_always_runs_and_hides_no_failure() {
    let project = Project::new();
    let (missing, store) = (json!({ "click": "No such text" }), json!({ "store": { "from": "url", "as": "row" } }));
    let cases = [
        (json!({ "steps": [shell("true")], "cleanup": [shell("touch passed")] }), ""),
        (json!({ "steps": [shell("true")], "cleanup": [shell("false"), shell("touch unreached")] }), "exit code"),
        (
            json!({ "steps": [missing, store], "cleanup": [shell("touch failed"), shell("touch unset # {{row}}")] }),
            "No such text",
        ),
    ];
    check(&project, &cases);
    let made = ["passed", "unreached", "failed", "unset"].map(|name| project.path(name).exists());
    assert_eq!(made, [true, false, true, false]);
}
