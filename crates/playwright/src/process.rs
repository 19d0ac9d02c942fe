//! One `playwright test`, and what Trodden's reporter says of it.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use trodden_common::{Error, Result, write_file};
use trodden_flow::fs;
use trodden_project::Project;

use crate::install::no_node;
use crate::outcome::{PlannedTest, Reported, ReporterMessage};

const REPORTER: &str = include_str!("../node/reporter.ts");

/// Holds the reporter. Playwright's own output may hold secrets, so it goes here too, and is removed with it.
pub(crate) struct Scratch(tempfile::TempDir);

pub(crate) struct TestProcess {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    complaints: tokio::task::JoinHandle<String>,
    errors: Vec<String>,
    /// Once Playwright has said.
    pub planned: Option<Vec<PlannedTest>>,
}

impl Scratch {
    /// Inside the project, where its packages can be imported from.
    pub fn new(project: &Project) -> Result<Self> {
        let state = project.create_state_folder()?;
        let state = state.canonicalize().map_err(Error::writing(&state))?;
        let scratch = Self(fs::private_folder("playwright-", Some(&state)).map_err(Error::writing(&state))?);
        write_file(&scratch.reporter(), REPORTER).map(|()| scratch)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn reporter(&self) -> PathBuf {
        self.path().join("reporter.ts")
    }

    pub fn output(&self) -> PathBuf {
        self.path().join("output")
    }
}

impl TestProcess {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).spawn().map_err(no_node)?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let mut stderr = child.stderr.take().expect("it is piped");
        let complaints = tokio::spawn(async move {
            let mut said = Vec::new();
            _ = stderr.read_to_end(&mut said).await;
            String::from_utf8_lossy(&said).into_owned()
        });
        Ok(Self { child, lines, complaints, errors: Vec::new(), planned: None })
    }

    /// The next attempt at a test that has ended. Absent once Playwright has. It can be cancelled at any time.
    pub async fn next(&mut self) -> Option<Reported> {
        while let Ok(Some(line)) = self.lines.next_line().await {
            match line.strip_prefix("trodden:").and_then(|json| serde_json::from_str(json).ok()) {
                Some(ReporterMessage::Begin { tests }) => self.planned = Some(tests),
                Some(ReporterMessage::Error { message }) => self.errors.push(message),
                Some(ReporterMessage::Attempt(attempt)) => return Some(*attempt),
                None => {}
            }
        }
        _ = self.child.wait().await;
        None
    }

    /// As Ctrl-C does: Playwright stops its workers and the app that it has started.
    pub fn interrupt(&mut self) {
        self.child.stdin.take();
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// What went wrong outside any test, in Playwright's words.
    pub async fn trouble(&mut self) -> String {
        if self.has_errors() { self.errors.join("\n") } else { (&mut self.complaints).await.unwrap_or_default() }
    }
}
