//! Runs that go through the project's Playwright.

use crate::support::{Club, Project, Server};

const SPEC: &str = "import { expect, test } from '@playwright/test';
import { token } from './helper.js';
const { PASSWORD } = process.env;

test('passes', async ({ page }) => {
  await page.goto('/');
  await page.locator('input').fill(`${PASSWORD} ${token}`);
  await expect(page.locator('input')).toHaveValue(/^zebra.* narw/);
});

test('fails', async ({ page }) => {
  await page.goto('/');
  await page.locator('input').fill(`Could not connect ${PASSWORD} ${token}`);
  await expect(page.locator('input')).toHaveValue('other', { timeout: 200 });
});

test.skip('waits', () => {});
";

#[test]
fn a_hand_edited_spec_reports_into_the_same_results() {
    let server = Server::pages(&[("/", "<input>")]);
    let project = Project::of(&server);
    project.flow("native", &["expect: { css: input }"]);
    project.write("e2e/a.spec.ts", SPEC).write("e2e/helper.js", "exports.token = process.env.TOKEN;");
    project.command("vault set TOKEN").input("narwhal").run().exits(0);
    let command = project.command("run flows e2e/a.spec.ts --json --junit out.xml").with_playwright();
    let outcome =
        command.env("PASSWORD", "zebrafish").run().exits(1).says("e2e/a.spec.ts:14").says("{{PASSWORD}} {{TOKEN}}");
    assert_eq!(outcome.each("verdict"), ["native: passed", "passes: passed", "fails: failed", "waits: skipped"]);
    project.keeps_secret(&["zebrafish".into(), "narwhal".into()], &[&outcome, &project.trodden("report").exits(0)]);
}

#[test]
fn an_exported_spec_runs_without_opening_the_vault_for_nothing() {
    let club = Club::open();
    club.test("a", "ann", &["request: { url: /_status/200, method: POST }", "expect: Hello ann"]);
    club.command("export flows/t --out e2e").run().exits(0);
    club.command("vault set OTHER").env("TRODDEN_VAULT_PASSPHRASE", "locked").input("x").run().exits(0);
    club.command("run e2e/t/a.spec.ts").run().exits(0);
}

#[test]
fn a_spec_that_does_not_run_whole_is_no_pass() {
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    for (code, exit, message) in [
        ("test('a', () => {", 3, "SyntaxError"),
        ("", 3, "No tests found"),
        ("test.only('a', () => {}); test('b', () => {});", 3, "only"),
        ("test.skip('a', () => {});", 2, "skipped"),
        ("test.fail('a', () => {});", 1, "is marked to fail"),
    ] {
        project.write("a.spec.ts", format!("import {{ test }} from '@playwright/test';\n{code}"));
        project.command("run a.spec.ts").with_playwright().run().exits(exit).says(message);
    }
}

#[test]
fn a_missing_browser_playwright_or_app_is_no_fault_of_the_flow() {
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    project.flow("a", &["expect: Hello"]);
    project
        .trodden("run --engine playwright --browser firefox")
        .exits(3)
        .says("npm install --save-dev @playwright/test");
    project
        .command("run --engine playwright --browser firefox")
        .with_playwright()
        .run()
        .exits(3)
        .says("run `npx playwright install firefox`");
    drop(server);
    project
        .command("run --engine playwright --browser chromium")
        .with_playwright()
        .run()
        .exits(3)
        .says("CONNECTION_REFUSED");
}

#[test]
fn checks_of_the_clipboard_and_of_requests_mean_the_same_when_exported() {
    let server = Server::pages(&[("/", "<button onclick=\"fetch('/_status/201')\">Go</button>")]);
    let project = Project::of(&server);
    let never = |status: u16| {
        format!("expect: {{ request: {{ url: /_status/*, status: {status} }}, not: true }}\n    timeout: 3s")
    };
    project.flow("a", &["clipboard: left", "expect: { clipboard: left }", "click: Go", &never(500)]);
    project.flow("b", &["expect: { clipboard: left }\n    timeout: 200ms"]).flow("c", &["click: Go", &never(201)]);
    let outcome =
        project.command("run --engine playwright --browser chromium --workers 1 --json").with_playwright().run();
    assert_eq!(outcome.each("verdict"), ["a: passed", "b: failed", "c: failed"]);
}
