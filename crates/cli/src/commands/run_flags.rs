//! What `run` and `verify` have in common.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::run::{AttemptOptions, CompletedRun, JobOptions, ScheduleOptions};
use trodden_common::write_file;
use trodden_flow::Time;
use trodden_project::{AppOptions, Project};
use trodden_store::report;

use super::Which;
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
    /// Emulate a phone or tablet, such as "iPhone 15" or "Pixel 7"
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Show the browser
    #[arg(long)]
    headed: bool,
    /// Keep a picture of each step. `verify` always does
    #[arg(long)]
    trace: bool,
    /// Fail at a target that matches nothing, without looking for a replacement. `verify` never looks
    #[arg(long)]
    no_heal: bool,
    /// Print the results as JSON; progress goes to standard error
    #[arg(long)]
    pub json: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl RunFlags {
    pub fn options(&self, allow_writes: bool) -> JobOptions {
        let app = AppOptions {
            environment: self.env.clone(),
            url: self.url.clone(),
            timeout: self.timeout.map(|time| time.0),
            device: self.device.clone(),
            headed: self.headed,
            allow_writes,
            ..AppOptions::default()
        };
        let attempts = AttemptOptions { trace: self.trace, no_heal: self.no_heal, ..AttemptOptions::default() };
        let schedule = ScheduleOptions { workers: self.workers.map(usize::from), ..ScheduleOptions::default() };
        JobOptions { attempts, schedule, ..app.into() }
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
