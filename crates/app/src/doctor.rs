//! Finding what is missing on this machine, by trying it.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use trodden_browser::install::firefox;
use trodden_browser::{Browser, ContextOptions, Deadline, Error, LaunchOptions, find};
use trodden_common::boxed;
use trodden_flow::{BrowserName, Evaluate};
use trodden_project::{LoadedFlows, Project, Selection};

const PATIENCE: Duration = Duration::from_secs(20);

pub struct HealthCheck {
    pub health: Health,
    pub text: String,
    /// A command, or what to do where there is none.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Good,
    /// It is missing, and nothing asks for it.
    Unneeded,
    /// Runs work, but something else does not.
    Limited,
    Broken,
}

impl HealthCheck {
    fn good(text: String) -> Self {
        Self { health: Health::Good, text, fix: None }
    }

    fn bad(health: Health, text: impl ToString, fix: impl ToString) -> Self {
        Self { health, text: text.to_string(), fix: Some(fix.to_string()) }
    }
}

/// Only the browsers that are needed are launched.
#[boxed(?Send)]
pub async fn examine(folder: &Path, asked: &[BrowserName]) -> Vec<HealthCheck> {
    let (needed, mut checks) = (needed_browsers(folder, asked), Vec::new());
    for name in BrowserName::ALL {
        checks.push(if needed.contains(&name) { browser(name).await } else { optional_browser(name).await });
    }
    checks.extend([window(needed[0]), project(folder)]);
    checks
}

/// Those that were asked for. Or else all that the folder's project names: in trodden.yaml, a suite or a flow.
pub fn needed_browsers(folder: &Path, asked: &[BrowserName]) -> Vec<BrowserName> {
    let of_project = |project: Project| {
        let mut named = project.config.all_browsers();
        let suites = trodden_project::suites::all(&project, &mut Vec::new()).unwrap_or_default();
        named.extend(suites.iter().flat_map(|file| &*file.suite.matrix.browsers));
        let flows = Selection::default().load(&project).map(|it| it.flows).unwrap_or_default();
        named.extend(flows.iter().flat_map(|flow| &*flow.flow().browsers));
        BrowserName::ALL.into_iter().filter(|name| named.contains(name)).collect()
    };
    match asked {
        [] => Project::find(folder).map_or(vec![BrowserName::default()], of_project),
        asked => asked.to_vec(),
    }
}

async fn optional_browser(name: BrowserName) -> HealthCheck {
    let Ok(LaunchOptions { executable, .. }) = LaunchOptions::find(name, false) else {
        let text = format!("{name}: none was found, and nothing here needs one");
        return HealthCheck::bad(Health::Unneeded, text, get_browser(name, false));
    };
    let mut command = tokio::process::Command::new(&executable);
    let asking = command.arg("--version").stdin(Stdio::null()).kill_on_drop(true).output();
    let said = tokio::time::timeout(PATIENCE, asking).await.ok().and_then(Result::ok).map(|output| output.stdout);
    let said = String::from_utf8_lossy(said.as_deref().unwrap_or_default());
    let version = said.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    let version = version.unwrap_or("an unknown version");
    HealthCheck::good(format!("{name}: {version} at {}; `--browser {name}` tries it", executable.display()))
}

async fn browser(name: BrowserName) -> HealthCheck {
    let attempt = async {
        let options = LaunchOptions::find(name, false)?;
        let (browser, executable) = (Browser::launch(&options).await?, &options.executable);
        let context = browser.new_context(ContextOptions::default()).await?;
        let script =
            "const c = new OffscreenCanvas(1, 1).getContext('2d'); c.measureText('Trodden').width > 0".to_owned();
        let deadline = Deadline::new(PATIENCE, PATIENCE);
        let has_fonts =
            context.new_page().await?.evaluate(&Evaluate { script, ..Evaluate::default() }, &deadline).await? == "true";
        Ok::<_, Error>((format!("{name}: {} at {}", browser.version(), executable.display()), has_fonts))
    };
    match attempt.await {
        Ok((found, true)) => HealthCheck::good(found),
        Ok((found, false)) => {
            HealthCheck::bad(Health::Broken, format!("{found} has no fonts"), "sudo apt-get install fonts-liberation")
        }
        Err(Error::NoBrowser) => HealthCheck::bad(
            Health::Broken,
            "chromium: no Chromium, Chrome or Edge was found",
            get_browser(name, false),
        ),
        Err(Error::NoFirefox) => HealthCheck::bad(Health::Broken, "firefox: none was found", get_browser(name, false)),
        Err(error) => {
            // The reason is what the loader or the browser has said.
            let fix = match &error {
                Error::NoNamedBrowser(_, variable) => format!("unset {variable}"),
                Error::Launch { reason, .. } if reason.contains("shared libraries") => {
                    format!("sudo apt-get install {} (it brings the libraries)", debian_package(name, false))
                }
                Error::Launch { reason, .. } if name == BrowserName::Chromium && reason.contains("sandbox") => {
                    "sudo apt-get install chromium-sandbox, or allow user namespaces".into()
                }
                _ => get_browser(name, false),
            };
            HealthCheck::bad(Health::Broken, format!("{name}: {error}"), fix)
        }
    }
}

fn window(name: BrowserName) -> HealthCheck {
    match LaunchOptions::find(name, true).map(|options| options.executable) {
        Err(_) => HealthCheck::bad(
            Health::Limited,
            "--headed: no browser that can show a window was found",
            get_browser(name, true),
        ),
        Ok(_) if !find::has_display() => {
            HealthCheck::bad(Health::Limited, "--headed: there is no display", "xvfb-run trodden …")
        }
        Ok(executable) => HealthCheck::good(format!("--headed: {}", executable.display())),
    }
}

fn get_browser(name: BrowserName, headed: bool) -> String {
    let own = match (name, firefox::system_installer()) {
        (BrowserName::Firefox, Some(command)) => command,
        (BrowserName::Firefox, None) => "trodden install --browser firefox",
        (BrowserName::Chromium, _) if headed => "trodden install --browser chromium --headed",
        (BrowserName::Chromium, _) => "trodden install --browser chromium",
    };
    match Path::new("/etc/debian_version").exists() {
        true => format!("{own} (or: sudo apt-get install {})", debian_package(name, headed)),
        false => own.to_owned(),
    }
}

fn debian_package(name: BrowserName, headed: bool) -> &'static str {
    match name {
        BrowserName::Firefox => "firefox-esr",
        BrowserName::Chromium if headed => "chromium",
        BrowserName::Chromium => "chromium-headless-shell",
    }
}

fn project(folder: &Path) -> HealthCheck {
    match Project::find(folder).and_then(|project| Selection::default().load(&project).map(LoadedFlows::checking_locks))
    {
        Ok(survey) if survey.is_empty() => {
            HealthCheck::bad(Health::Limited, "project: there are no flows", "trodden init")
        }
        Ok(survey) if survey.problems.is_empty() => HealthCheck::good("project: its files have no mistakes".into()),
        _ => HealthCheck::bad(Health::Broken, "project: there are mistakes in its files", "trodden check"),
    }
}
