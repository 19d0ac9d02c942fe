//! The project's own Playwright, ready to run tests with Trodden's reporter.

use std::path::{Path, PathBuf};

use tokio::process::Command;
use trodden_common::{Error, Result};
use trodden_project::Environment;
use trodden_runner::AppSettings;
use url::Url;

use crate::Playwright;
use crate::outcome::PlannedTest;
use crate::process::{Scratch, TestProcess};

pub struct Launcher {
    pub playwright: Playwright,
    pub scratch: Scratch,
    /// As Playwright would name it.
    pub project_root: PathBuf,
    pub(crate) variables: Vec<(String, String)>,
    /// The app's address, if the user has asked for another than the usual one.
    pub chosen_url: Option<Url>,
}

impl Launcher {
    pub fn new(app: &AppSettings, playwright: Playwright) -> Result<Self> {
        let (project, url) = (&app.project, &app.environment.url);
        let project_root = Path::new(".").join(&project.root).canonicalize().map_err(Error::writing(&project.root))?;
        let usual = Environment::choose(&project.config, None, None).ok().and_then(|it| it.url);
        // Playwright takes the second for a config that has no `baseURL`.
        let names = ["TRODDEN_URL", "PLAYWRIGHT_TEST_BASE_URL"];
        let addresses = url.iter().flat_map(|url| names.map(|name| (name.to_owned(), url.to_string())));
        let variables = Vec::from_iter(app.variables.clone().into_iter().chain(addresses));
        let chosen_url = url.clone().filter(|_| *url != usual);
        Ok(Self { playwright, scratch: Scratch::new(project)?, project_root, variables, chosen_url })
    }

    /// `playwright test`. Of two arguments for the same thing, the later one counts.
    pub fn command(&self, arguments: &[String]) -> Command {
        let mut command = self.playwright.command();
        command.current_dir(&self.playwright.root).envs(self.variables.clone()).arg("test").args(arguments);
        command.arg("--reporter").arg(self.scratch.reporter());
        command
    }

    /// The error is Playwright's own text.
    pub async fn list(&self, arguments: &[String]) -> Result<Result<Vec<PlannedTest>, String>> {
        let mut process = TestProcess::start(self.command(arguments).arg("--list"))?;
        while process.next().await.is_some() {}
        match process.planned.take().filter(|_| !process.has_errors()) {
            Some(tests) => Ok(Ok(tests)),
            None => Ok(Err(process.trouble().await)),
        }
    }

    /// Refuses tests that would run against another app than the one that was asked for.
    pub fn check_address(&self, tests: &[PlannedTest]) -> Result<()> {
        let origins =
            Vec::from_iter(tests.iter().filter_map(|it| Some(Url::parse(it.base_url.as_ref()?).ok()?.origin())));
        match (self.chosen_url.as_ref().map(Url::origin), origins.first()) {
            (Some(chosen), Some(other)) if !origins.contains(&chosen) => Err(Error::Request(format!(
                "the tests would go to {}, not to {}; let `baseURL` in playwright.config be `process.env.TRODDEN_URL` if that is set",
                other.ascii_serialization(),
                chosen.ascii_serialization()
            ))),
            _ => Ok(()),
        }
    }
}

/// The argument that chooses this file or folder. Playwright takes it for a pattern.
pub fn filter_for(path: &Path) -> String {
    regex::escape(&path.to_string_lossy().replace('\\', "/")) + if path.is_dir() { "/" } else { "$" }
}
