//! Exports in real Playwright, against the app in `shop`.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::project::{Project, succeed};

#[test]
fn flows_pass_as_es_modules() {
    let project = Project::new();
    for name in ["invitation", "browsing"] {
        project.try_export(name).unwrap();
    }
    succeed(playwright(&project, "module").arg("--update-snapshots"));
}

#[test]
fn each_broken_check_fails_as_common_js() {
    let cases = [
        ("[{ dialog: { answer: accept, message: Other } }, { click: Rename }]", "the dialog's message"),
        ("[{ dialog: { answer: accept, message: Name? } }, reload]", "dialogs that never opened"),
        ("[{ goto: { url: /gone, status: 200 } }]", "Received: 404"),
        ("[{ click: Faulty }, { popup: it, timeout: 5s }, { tab: main }, expect: { page_errors: false }]", "broken"),
        ("[{ download: Export }, { expect: { download: { content: { contains: plate } } } }]", "mug,2"),
        ("[{ click: Load }, { expect: { request: /api/items, not: true } }]", "Received: true"),
        ("[click: Load, wait_for: mug, hover: Load, expect: { request: /api/items }]", "Received: false"),
        ("[{ expect: { script: missing.key, not: true } }]", "missing is not defined"),
        ("[{ expect: { role: button, count: { min: 1, max: 2 } } }]", "1 to 2"),
        ("[goto: /tables, expect: { column: Title, sorted: descending }]", "Received: false"),
        ("[goto: /tables, expect: { column: Status, sorted: ascending, not: true }]", "too few different texts"),
        ("[goto: /tables, expect: { page_errors: false, except: other }]", "known fault"),
        ("[{ request: /gone }]", "404"),
        ("[goto: /broken]", "Received:   500"),
        ("[goto: /late, click: Save, expect: { text: Failed, visible: false }]", "no longer holds"),
        ("[{ type: '{{NEVER_SET}}' }]", "The environment variable NEVER_SET is not set"),
    ];
    let project = Project::new();
    for (index, (steps, _)) in cases.iter().enumerate() {
        project.export_failing(&format!("case-{index:02}"), &format!("name: It\nsteps: {steps}"));
    }
    let mut command = playwright(&project, "commonjs");
    let output = command.arg("--reporter=json").env("EXPECT_TIMEOUT", "1500").output().unwrap();
    let colours = regex::Regex::new(r"\\u001b\[\d+m").unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    for (index, (steps, message)) in cases.iter().enumerate() {
        let errors = report["suites"][index]["specs"][0]["tests"][0]["results"][0]["error"]["message"].to_string();
        let errors = colours.replace_all(&errors, "");
        assert!(errors.contains(message), "{steps}: {errors} {}", report["errors"]);
    }
}

#[test]
fn a_screenshot_is_compared_with_its_clock_and_seed_fixed_and_its_unique_values_hidden() {
    let project = Project::new();
    let show = r#"evaluate: { script: "({ id }) => { document.body.append(Date(), Math.random(), id) }", with: { id: "{{unique}}" } }"#;
    let flow = |seed| {
        format!(
            "name: It\nclock: 2030-01-15T10:00:00Z\nseed: {seed}\nsteps:\n- goto: /late\n- {show}\n- screenshot: home"
        )
    };
    project.export_text("it", &flow(1));
    succeed(playwright(&project, "module").arg("--update-snapshots"));
    succeed(&mut playwright(&project, "module"));
    project.export_text("it", &flow(2));
    let changed = playwright(&project, "module").env("EXPECT_TIMEOUT", "1500").output().unwrap();
    assert!(String::from_utf8_lossy(&changed.stdout).contains("are different"), "{changed:?}");
}

pub fn playwright(project: &Project, module_kind: &str) -> Command {
    project.write("package.json", format!(r#"{{ "type": "{module_kind}" }}"#));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut command = project.tool("@playwright/test/cli.js");
    command.arg("test").env("PORT", port.to_string()).env("CHROME", chromium());
    command.env("MAILPIT_URL", format!("http://127.0.0.1:{port}"));
    command.envs([("SELLER_PASSWORD", "open sesame"), ("SELLER_KEY", "gezd gnbv gy3t qojq gezd gnbv gy3t qojq")]);
    command
}

fn chromium() -> PathBuf {
    let names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
    let found = || names.into_iter().find_map(|name| which::which(name).ok());
    std::env::var_os("TRODDEN_CHROME").map(PathBuf::from).or_else(found).expect("set TRODDEN_CHROME to a Chromium")
}
