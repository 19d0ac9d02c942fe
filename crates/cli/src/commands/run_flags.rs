//! What `run` and `verify` have in common.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use trodden_app::run::{AttemptOptions, CompletedRun, JobOptions, ScheduleOptions};
use trodden_common::{Error, write_file};
use trodden_flow::{ColorScheme, List, Time};
use trodden_project::{AppOptions, Matrix, Project};
use trodden_store::report;

use super::{Which, browser_flag};
use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub struct RunFlags {
    #[command(flatten)]
    pub(super) which: Which,
    /// The app's address
    #[arg(long, env = "TRODDEN_URL", hide_env_values = true)]
    url: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// How many flows run at once [default: one for each core, at most 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: Option<u8>,
    /// How long each step may wait [default: 5s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// Run each flow in each of these: chromium, firefox [default: the suite's, the flow's or trodden.yaml's, or chromium]
    #[arg(long, env = browser_flag::VARIABLE, hide_env_values = true, value_name = "NAME", value_delimiter = ',')]
    pub(super) browser: Vec<String>,
    /// Emulate a phone or tablet, such as "iPhone 15" or "Pixel 7". With several, each flow runs on each; one may be "desktop"
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    device: Vec<String>,
    /// Run each flow in each of these locales, such as en-US,de-DE
    #[arg(long, value_name = "LOCALE", value_delimiter = ',', value_parser = locale)]
    locale: Vec<String>,
    /// Run each flow in each of these colour schemes
    #[arg(long, value_name = "SCHEME", value_delimiter = ',', value_parser = PossibleValuesParser::new(["light", "dark"]))]
    color_scheme: Vec<String>,
    /// Show the browser
    #[arg(long)]
    headed: bool,
    /// Keep every flow's trace, with the page's DOM and a picture at each step [default: a failure's, with the DOM of its last]
    #[arg(long)]
    trace: bool,
    /// Keep no trace, and compare no failure with the last run that passed
    #[arg(long, conflicts_with = "trace")]
    no_trace: bool,
    /// Keep a video of each flow, with secrets covered
    #[arg(long)]
    video: bool,
    /// Fail at a target that matches nothing, without looking for a replacement. `verify` never looks
    #[arg(long)]
    no_heal: bool,
    /// Print the results as JSON; progress goes to standard error
    #[arg(long)]
    pub json: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(super) junit: Option<PathBuf>,
}

impl RunFlags {
    pub fn options(&self, allow_writes: bool) -> Result<JobOptions> {
        let unknown = |why| Error::Request(format!("--browser {}: {why}", self.browser.join(",")));
        let browsers = browser_flag::parse(self.browser.iter().map(String::as_str)).map_err(unknown)?;
        // One device is the whole run's, by which its history is kept.
        let only = self.device.first().filter(|it| self.device.len() == 1 && !it.eq_ignore_ascii_case("desktop"));
        let scheme = |name: &String| if name == "dark" { ColorScheme::Dark } else { ColorScheme::Light };
        let matrix = Matrix {
            device: List(if only.is_some() { Vec::new() } else { self.device.clone() }),
            locale: List(self.locale.clone()),
            color_scheme: List(self.color_scheme.iter().map(scheme).collect()),
            ..Matrix::default()
        };
        let app = AppOptions {
            environment: self.env.clone(),
            url: self.url.clone(),
            timeout: self.timeout.map(|time| time.0),
            device: only.cloned(),
            browsers,
            headed: self.headed,
            allow_writes,
            ..AppOptions::default()
        };
        let attempts = AttemptOptions {
            trace: self.trace,
            no_trace: self.no_trace,
            video: self.video,
            no_heal: self.no_heal,
            ..AttemptOptions::default()
        };
        let schedule = ScheduleOptions { matrix, workers: self.workers.map(usize::from), ..ScheduleOptions::default() };
        Ok(JobOptions { attempts, schedule, ..app.into() })
    }

    pub async fn deliver(&self, project: &Project, completed: CompletedRun) -> Result<Exit> {
        if !self.json && self.junit.is_none() {
            return Ok(completed.run.totals.into());
        }
        let results = &completed.report(project).await?;
        self.junit.iter().try_for_each(|path| write_file(path, report::junit(results)))?;
        if self.json {
            terminal::print_json(results)?;
        }
        Ok(results.run.totals.into())
    }
}

/// Comes before all else, so that a command which is refused or killed does not leave an earlier run's results there.
pub fn clear_junit(path: Option<&Path>) -> Result<()> {
    Ok(path.into_iter().try_for_each(|path| write_file(path, report::junit_without_results()))?)
}

fn locale(text: &str) -> Result<String, &'static str> {
    if trodden_flow::is_locale(text) { Ok(text.to_owned()) } else { Err("write it as de or de-DE") }
}
