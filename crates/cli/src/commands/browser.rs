//! Getting a browser and scanners, and finding out why a browser does not work.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use trodden_app::doctor::{Health, examine, needed_browsers};
use trodden_app::install::{self, Build, InstallProgress, Release, firefox};
use trodden_flow::BrowserName;

use super::browser_flag::BrowserFlag;
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{BAD, BOLD, DIM, GOOD, WARN};

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    browser: BrowserFlag,
    /// Get the whole Chromium, which can show a window, in place of the smaller and faster headless shell
    #[arg(long)]
    headed: bool,
    /// The list of Chrome's releases, for a mirror
    #[arg(long, value_name = "URL", env = "TRODDEN_CHROME_INDEX", default_value = install::INDEX_URL, hide_default_value = true)]
    index: String,
    /// The list of Firefox's releases, for a mirror
    #[arg(long, value_name = "URL", default_value = firefox::INDEX_URL, hide_default_value = true)]
    firefox_index: String,
    /// The folder of Firefox's releases, for a mirror
    #[arg(long, value_name = "URL", default_value = firefox::ARCHIVE_URL, hide_default_value = true)]
    firefox_archive: String,
    /// Get the scanners that `trodden audit` lacks, and Trivy's database, in place of a browser
    #[arg(long, conflicts_with = "headed")]
    scanners: bool,
    /// A mirror of GitHub's releases, for the scanners
    #[arg(long, value_name = "URL", default_value = Release::HOST, hide_default_value = true)]
    mirror: String,
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    browser: BrowserFlag,
}

fn progress_bar() -> Result<(ProgressBar, impl Fn(u64, Option<u64>))> {
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{bar:30} {bytes}/{total_bytes}")?);
    Ok((bar.clone(), move |done, total: Option<u64>| {
        bar.set_length(total.unwrap_or(done));
        bar.set_position(done);
    }))
}

pub async fn install_scanners(host: &str) -> Result<()> {
    let (bar, advance) = progress_bar()?;
    let show = |progress: InstallProgress<'_>| match progress {
        InstallProgress::Downloading(_, done, total) => advance(done, total),
        InstallProgress::Installed(release, path) => bar.suspend(|| {
            crate::terminal::eprintln!("{} {} is now at {}", release.name, release.version, path.display())
        }),
        InstallProgress::FetchingDatabase => bar.finish_and_clear(),
    };
    Ok(install::install_scanners(host, &show).await?)
}

impl Install {
    pub async fn execute(self) -> Result<Exit> {
        if self.scanners {
            return install_scanners(&self.mirror).await.map(|()| Exit::Passed);
        }
        for browser in needed_browsers(Path::new("."), &self.browser.names()) {
            let (bar, show) = progress_bar()?;
            let build = if self.headed { Build::Full } else { Build::HeadlessShell };
            let (name, installed) = match browser {
                BrowserName::Chromium => {
                    ("Chrome for Testing", install::install_browser(build, &self.index, show).await?)
                }
                BrowserName::Firefox => {
                    ("Firefox", firefox::install(&self.firefox_index, &self.firefox_archive, show).await?)
                }
            };
            bar.finish_and_clear();
            let state = if installed.was_there { "is already at" } else { "is now at" };
            println!("{name} {} {state} {}", installed.version, installed.executable.display());
        }
        Ok(Exit::Passed)
    }
}

pub async fn doctor(Doctor { browser }: Doctor) -> Result<Exit> {
    let findings = examine(Path::new("."), &browser.names()).await;
    for finding in &findings {
        let (mark, colour) = match finding.health {
            Health::Good => ("✓", GOOD),
            Health::Unneeded => ("-", DIM),
            Health::Limited => ("!", WARN),
            Health::Broken => ("✗", BAD),
        };
        println!("{colour}{mark}{colour:#} {}", finding.text.replace('\n', "\n  "));
        if let Some(fix) = &finding.fix {
            let label = if finding.health == Health::Unneeded { "to get it" } else { "fix" };
            println!("  {label}: {BOLD}{fix}{BOLD:#}");
        }
    }
    Ok(if findings.iter().any(|finding| finding.health == Health::Broken) { Exit::CouldNotRun } else { Exit::Passed })
}
