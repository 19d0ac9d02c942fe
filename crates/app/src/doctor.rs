//! Finding what is missing on this machine, by trying it.

use std::path::Path;
use std::time::Duration;

use trodden_browser::{Browser, ContextOptions, Deadline, Error, LaunchOptions, find};
use trodden_common::boxed;
use trodden_flow::Evaluate;
use trodden_project::{LoadedFlows, Project, Selection};

pub struct HealthCheck {
    pub health: Health,
    pub text: String,
    /// A command, or what to do where there is none.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Good,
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

#[boxed(?Send)]
pub async fn examine(folder: &Path) -> Vec<HealthCheck> {
    vec![browser().await, window(), project(folder)]
}

async fn browser() -> HealthCheck {
    let attempt = async {
        let executable = find::executable(false)?;
        let browser = Browser::launch(&LaunchOptions::headless(executable.clone())).await?;
        let context = browser.new_context(ContextOptions::default()).await?;
        let script =
            "const c = new OffscreenCanvas(1, 1).getContext('2d'); c.measureText('Trodden').width > 0".to_owned();
        let deadline = Deadline::new(Duration::from_secs(20), Duration::from_secs(20));
        let has_fonts =
            context.new_page().await?.evaluate(&Evaluate { script, ..Evaluate::default() }, &deadline).await? == "true";
        Ok::<_, Error>((format!("browser: {} at {}", browser.version(), executable.display()), has_fonts))
    };
    match attempt.await {
        Ok((found, true)) => HealthCheck::good(found),
        Ok((found, false)) => {
            HealthCheck::bad(Health::Broken, format!("{found} has no fonts"), "sudo apt-get install fonts-liberation")
        }
        Err(Error::NoBrowser) => {
            HealthCheck::bad(Health::Broken, "browser: no Chromium, Chrome or Edge was found", get_browser(false))
        }
        Err(error) => {
            // The reason is what the loader or the browser has said.
            let fix = match &error {
                Error::NoNamedBrowser(_, variable) => format!("unset {variable}"),
                Error::Launch { reason, .. } if reason.contains("shared libraries") => {
                    "sudo apt-get install chromium-headless-shell (it brings the libraries)".into()
                }
                Error::Launch { reason, .. } if reason.contains("sandbox") => {
                    "sudo apt-get install chromium-sandbox, or allow user namespaces".into()
                }
                _ => get_browser(false),
            };
            HealthCheck::bad(Health::Broken, format!("browser: {error}"), fix)
        }
    }
}

fn window() -> HealthCheck {
    match find::executable(true) {
        Err(_) => HealthCheck::bad(
            Health::Limited,
            "--headed: no browser that can show a window was found",
            get_browser(true),
        ),
        Ok(_) if !find::has_display() => {
            HealthCheck::bad(Health::Limited, "--headed: there is no display", "xvfb-run trodden …")
        }
        Ok(executable) => HealthCheck::good(format!("--headed: {}", executable.display())),
    }
}

fn get_browser(headed: bool) -> String {
    let (flag, package) = if headed { (" --headed", "chromium") } else { ("", "chromium-headless-shell") };
    let on_debian = if Path::new("/etc/debian_version").exists() {
        format!(" (or: sudo apt-get install {package})")
    } else {
        String::new()
    };
    format!("trodden install{flag}{on_debian}")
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
