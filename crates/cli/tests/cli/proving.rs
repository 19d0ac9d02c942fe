//! `prove`, on the notebook's Playwright suite and on small ones.

use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::mcp::assistant::Assistant;
use crate::support::services::Service;
use crate::support::{Outcome, Project, Trodden, free_port, repository, wait_for_port, wait_until};
use crate::team::mock_github;

/// For runs after the first, which has left its session. Each worker costs a start of Node and of a browser.
const SIGNED_IN: &str = "--no-deps --workers=1";

struct Notebook {
    project: Project,
    port: u16,
    app: Option<Service>,
}

fn newest() -> PathBuf {
    repository().join("node_modules")
}

fn oldest() -> PathBuf {
    repository().join(".tools/oldest-playwright/node_modules")
}

impl Notebook {
    /// `kind` is package.json's `type`.
    fn with(modules: PathBuf, kind: &str) -> Self {
        let (project, source) = (Project::empty().with_short_waits(), repository().join("crates/cli/tests/notebook"));
        for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|it| it.file_type().is_file()) {
            let name = file.path().strip_prefix(&source).unwrap().to_str().unwrap();
            project.write(name, std::fs::read(file.path()).unwrap());
        }
        project.write("package.json", format!(r#"{{ "type": "{kind}" }}"#));
        std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
        let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost";
        let made = Command::new("openssl").args(certificate.split(' ')).current_dir(project.path("")).output();
        assert!(made.unwrap().status.success());
        Self { project, port: free_port(), app: None }
    }

    /// With no notes but the first.
    fn start(&mut self) -> &Self {
        self.app = None;
        let mut node = Command::new("node");
        node.arg("app.mjs").current_dir(self.project.path("")).env("PORT", self.port.to_string());
        self.app = Some(Service::start(&mut node, Signal::KILL));
        wait_for_port(self.port);
        self
    }

    fn address(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    fn command(&self, line: &str) -> Trodden {
        self.project.command(line).env("NOTEBOOK", self.address())
    }

    /// The titles of the tagged tests that pass in plain Playwright, while the app really loses each one's write.
    fn passing_with_lost_writes(&self) -> Vec<String> {
        let mut node = Command::new("node");
        node.args(["node_modules/@playwright/test/cli.js", "test", "--reporter=json", "--retries=0", "--grep=@"]);
        node.args(SIGNED_IN.split(' '));
        node.envs([("LOSE", "1"), ("PATIENCE", "1500"), ("NOTEBOOK", &self.address())]);
        node.env("BROWSER", trodden_browser::find::executable(false).unwrap());
        let report: Value =
            serde_json::from_slice(&node.current_dir(self.project.path("")).output().unwrap().stdout).unwrap();
        let (mut suites, mut titles) = (vec![&report], Vec::new());
        while let Some(suite) = suites.pop() {
            suites.extend(suite["suites"].as_array().into_iter().flatten());
            let passed =
                suite["specs"].as_array().into_iter().flatten().filter(|it| it["tests"][0]["status"] == "expected");
            titles.extend(passed.map(|it| it["title"].as_str().unwrap().to_owned()));
        }
        titles.sort();
        titles
    }
}

/// Asserts that each test is what its title begins with. Gives their number.
#[track_caller]
fn are_as_titled(outcome: &Outcome) -> usize {
    let tests = outcome.json()["tests"].as_array().unwrap().clone();
    for test in &tests {
        let said = if test["verdict"] == "passed" { &test["strength"] } else { &test["verdict"] };
        let title = test["title"].as_str().unwrap().rsplit(" › ").next().unwrap();
        assert!(title.starts_with(said.as_str().unwrap()), "{test:#}");
    }
    tests.len()
}

#[test]
fn a_suite_gets_its_true_strengths_and_the_assertions_that_it_lacks() {
    let mut notebook = Notebook::with(newest(), "module");
    let written = notebook.project.read("specs/notes.spec.ts");
    let outcome = notebook.start().command("prove --json --strengthen --sarif weak.sarif").run().exits(0);
    assert_eq!(are_as_titled(&outcome), 15);
    let (report, project) = (outcome.json(), &notebook.project);
    let weak = Vec::from_iter(report["tests"].as_array().unwrap().iter().filter(|it| it["strength"] == "weak"));
    assert!(weak.iter().all(|it| it["writes"][0]["assertion"].is_object()), "{weak:#?}");
    assert!(
        weak.iter()
            .any(|it| it["writes"][0]["file"] == "pages/notes.ts" && it["writes"][0]["request"] == "POST /api/notes")
    );
    assert_eq!(project.read("weak.sarif").matches(r#""ruleId": "weak-test""#).count(), weak.len());
    assert_eq!(project.read("specs/notes.spec.ts"), written);
    project.trodden("report --out report.html").exits(0);
    assert!(project.read("report.html").contains("Strong: 6 of 12 tests with writes"));

    // One weak test fails there too, but only at its tidying.
    let passing = notebook.start().passing_with_lost_writes();
    assert!(passing.len() == weak.len() - 1 && passing.iter().all(|it| it.starts_with("weak")), "{passing:#?}");
    notebook.project.trodden("review --accept-all").exits(0).says("patched specs/notes.spec.ts");
    assert_eq!(notebook.start().passing_with_lost_writes(), [""; 0]);
    let again = format!("prove --json --require strong -- --grep weak: {SIGNED_IN}");
    let strengthened = notebook.start().command(&again).run().exits(0).json();
    assert_eq!(strengthened["score"]["strong"], weak.len());
}

#[test]
fn a_suite_in_the_oldest_playwright_gets_the_same() {
    let mut notebook = Notebook::with(oldest(), "commonjs");
    // These use nothing of Playwright's that the others do not.
    let alike = "post is listed|post is refused|after a reload|shows at once|draft stays|flaky";
    let prove = notebook.start().command("prove --json -- --workers=1 --grep-invert").args([alike]);
    assert_eq!(are_as_titled(&prove.run().exits(0)), 9);
}

#[test]
fn each_playwright_takes_the_other_kind_of_module_too() {
    for (modules, kind) in [(oldest(), "module"), (newest(), "commonjs")] {
        let mut notebook = Notebook::with(modules, kind);
        assert_eq!(are_as_titled(&notebook.start().command("prove --json specs/notes.spec.ts:6").run().exits(0)), 1);
    }
}

/// With a config that starts the app, and a weak test.
pub fn with_own_server() -> Project {
    let notebook = Notebook::with(newest(), "commonjs");
    let config = format!(
        "module.exports = {{ testDir: 'own', use: {{ baseURL: process.env.ELSEWHERE ?? '{1}', ignoreHTTPSErrors: true }},
          webServer: {{ command: 'node app.mjs', port: {0}, env: {{ PORT: '{0}' }} }} }};",
        notebook.port,
        notebook.address()
    );
    let spec = "const { test, expect } = require('@playwright/test');
        test('posts', async ({ page }) => {
          await page.goto('/board');
          await page.getByLabel('Post').fill('Elm');
          await page.getByLabel('Post').press('Enter');
          require('fs').writeFileSync('has-run', '');
          await page.waitForTimeout(Number(process.env.PAUSE ?? 0));
          await expect(page.getByRole('heading')).toHaveText('Board');
        });";
    notebook
        .project
        .write("playwright.config.ts", config)
        .write("own/a.spec.js", spec)
        .write("port", notebook.port.to_string());
    notebook.project
}

#[test]
fn the_gate_lets_known_weak_tests_pass_and_an_unchanged_test_is_not_sabotaged_again() {
    let project = with_own_server();
    let first = project.command("prove --require strong").run().exits(1).says("own/a.spec.js › posts");
    first.says("Writes that no test guards\n  POST /board").says("getByText('Elm')");
    let again = project.command("prove --require strong --update-weak --json").run().exits(0).json();
    assert_eq!((&again["tests"][0]["is_unchanged"], &again["tests"][0]["runs"]), (&true.into(), &1.into()));
    project.write("trodden.weak.txt", "\u{feff}# Later\r\n  own/a.spec.js > posts \r\n");
    project.command("prove --require strong").run().exits(0).says("known");

    let (github, issue) = mock_github::serve();
    let command = project.command(&format!("prove --pr {}/acme/shop/pull/12", github.url()));
    command.env("GITHUB_SERVER_URL", github.url()).env("GITHUB_TOKEN", mock_github::PERSONAL_TOKEN).run().exits(0);
    let comment = issue.lock().comments[0]["body"].to_string();
    assert!(
        comment.contains("Strong: 0 of 1") && comment.contains("getByText('Elm')") && !comment.contains('✅'),
        "{comment}"
    );
    Assistant::start(&project, &[]).call("prove", json!({})).says("POST /board").says("getByText('Elm')");
}

#[test]
fn another_machine_needs_consent_and_an_interrupt_ends_the_projects_server() {
    let project = with_own_server();
    project.command("prove").env("ELSEWHERE", "https://shop.invalid").run().exits(2).says("--allow-writes");
    project.command("prove missing.spec.ts").run().exits(2).says("nothing to prove");
    assert!(!project.has("has-run"));
    let mut running = project.command("prove").env("PAUSE", "25000").spawn();
    wait_until("the test runs", || project.has("has-run"));
    running.signal(Signal::INT);
    running.wait().exits(130);
    assert!(std::net::TcpStream::connect(format!("127.0.0.1:{}", project.read("port"))).is_err());
}
