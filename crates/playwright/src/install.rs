//! The project's own Playwright, and starting it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_flow::BrowserName;
use trodden_project::Project;

const OLDEST_FOLLOWED: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PlaywrightBrowser {
    Chromium,
    Firefox,
    Webkit,
}

trodden_flow::display_as_written!(PlaywrightBrowser);

impl From<BrowserName> for PlaywrightBrowser {
    fn from(name: BrowserName) -> Self {
        match name {
            BrowserName::Chromium => Self::Chromium,
            BrowserName::Firefox => Self::Firefox,
        }
    }
}

pub struct Playwright {
    modules: PathBuf,
    pub(crate) root: PathBuf,
}

impl Playwright {
    pub fn find(project: &Project) -> Result<Self> {
        Self::find_from(&project.root)
    }

    /// Looks where Node would: in `node_modules` from the folder upwards, and along `NODE_PATH`.
    pub(crate) fn find_from(folder: &Path) -> Result<Self> {
        let root = Path::new(".").join(folder).canonicalize().map_err(|error| Error::Request(error.to_string()))?;
        let node_path = std::env::var_os("NODE_PATH").unwrap_or_default();
        let modules =
            root.ancestors().map(|folder| folder.join("node_modules")).chain(std::env::split_paths(&node_path));
        let found = modules.into_iter().find(|modules| modules.join("@playwright/test/cli.js").is_file());
        let missing = || {
            Error::Playwright(
                "it is not installed in this project; run `npm install --save-dev @playwright/test`".into(),
            )
        };
        Ok(Self { modules: found.ok_or_else(missing)?, root })
    }

    /// The 48 of 1.48.2. One that cannot be read is taken for the newest.
    pub(crate) fn minor_version(&self) -> u32 {
        let manifest = std::fs::read(self.modules.join("@playwright/test/package.json")).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let minor = manifest["version"].as_str().and_then(|it| it.strip_prefix("1.")?.split('.').next()?.parse().ok());
        minor.unwrap_or(u32::MAX)
    }

    pub(crate) fn can_be_followed(&self) -> bool {
        self.minor_version() >= OLDEST_FOLLOWED
    }

    /// Refuses one whose workers Trodden cannot follow.
    pub(crate) fn new_enough(self) -> Result<Self> {
        match self.minor_version() {
            OLDEST_FOLLOWED.. => Ok(self),
            minor => Err(Error::Request(format!(
                "this takes Playwright 1.{OLDEST_FOLLOWED} or later, and the project has 1.{minor}"
            ))),
        }
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new("node");
        command
            .arg(self.modules.join("@playwright/test/cli.js"))
            .env("NODE_PATH", &self.modules)
            .env("FORCE_COLOR", "0");
        command
            .env_remove("NO_COLOR")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    /// Runs until its window is closed or `cancel` fires, in the browser that Trodden would use. Gives its complaints.
    pub async fn codegen(&self, arguments: &[String], cancel: &CancellationToken) -> Result<String> {
        let mut command = self.command();
        command.args(arguments).stdout(Stdio::null());
        if let Ok(browser) = trodden_browser::find::executable(true) {
            command.env("PWTEST_CLI_EXECUTABLE_PATH", browser);
        }
        let finished = command.spawn().map_err(no_node)?.wait_with_output();
        // It writes its file a moment after each action.
        let cancelled = async {
            cancel.cancelled().await;
            tokio::time::sleep(Duration::from_secs(1)).await;
        };
        tokio::select! {
            output = finished => Ok(String::from_utf8_lossy(&output.map_err(no_node)?.stderr).trim().to_owned()),
            () = cancelled => Ok(String::new()),
        }
    }
}

pub(crate) fn no_node(error: std::io::Error) -> Error {
    Error::Playwright(format!("it needs Node, which cannot be started: {error}"))
}
