//! `tidy`.

use anyhow::Result;
use clap::Args;
use tokio_util::sync::CancellationToken;
use trodden_app::{Frontend, tidy};
use trodden_common::count;
use trodden_project::AppOptions;

use super::browser_flag::BrowserFlag;
use super::project;
use crate::exit::{Exit, Interrupts};
use crate::terminal::{self, DIM, GOOD, WARN, one_line};
use crate::terminal::{eprintln, println};

#[derive(Args)]
pub struct Tidy {
    /// Only in the app at this address [default: in each app that has records left]
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// Only in this environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Only list what is left
    #[arg(long, conflicts_with_all = ["url", "env", "forget"])]
    list: bool,
    /// Leave the records where they are, and list them no more
    #[arg(long, conflicts_with_all = ["url", "env"])]
    forget: bool,
    /// Print what is left as JSON
    #[arg(long)]
    json: bool,
}

impl Tidy {
    pub async fn execute(self) -> Result<Exit> {
        let (project, cancel) = (project()?, Interrupts::listen()?.next());
        let options = AppOptions {
            url: self.url,
            environment: self.env,
            browsers: self.browser.names(),
            ..AppOptions::default()
        };
        let apps = match self.list || self.forget {
            true => tidy::leftovers(&project)?,
            false => tidy::tidy(&project, &options, &Lines(cancel.clone())).await?,
        };
        if self.forget {
            tidy::forget(&project)?;
        }
        if self.json {
            terminal::print_json(&apps)?;
        } else if apps.is_empty() {
            println!("Nothing is left to remove.");
        }
        for app in apps.iter().filter(|_| !self.json) {
            println!("{}", app.url);
            if app.removed > 0 {
                println!("  {GOOD}removed{GOOD:#} {}", count(app.removed, "record"));
            }
            let label = if self.forget { "forgotten" } else { "left" };
            app.records.iter().for_each(|records| println!("  {WARN}{label}{WARN:#}: {}", one_line(records)));
        }
        let is_left = !self.forget && apps.iter().any(|app| !app.records.is_empty());
        if is_left && !self.json && !self.list {
            println!("Once you have removed those yourself: trodden tidy --forget");
        }
        Ok(match is_left {
            _ if cancel.is_cancelled() => Exit::Interrupted,
            true => Exit::FlowFailed,
            false => Exit::Passed,
        })
    }
}

/// Gives each record a line that stays.
struct Lines(CancellationToken);

impl Frontend for Lines {
    fn cancel(&self) -> CancellationToken {
        self.0.clone()
    }

    fn progress(&self, doing: &str) {
        eprintln!("{DIM}{}{DIM:#}", one_line(doing));
    }
}
