//! The commands that read and change a flow's versions.

use std::collections::HashMap;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use clap::Args;
use trodden_common::Error;
use trodden_project::SelectedFlow;
use trodden_store::versions::{self, Version, VersionChange};

use super::project;
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{self, BOLD, DIM, WARN};

#[derive(Args)]
pub struct History {
    /// The flow's file
    flow: PathBuf,
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Diff {
    /// The flow's file
    flow: PathBuf,
    /// The older version [default: show the pending change, or else the last]
    from: Option<u32>,
    /// The newer version [default: the one in the file]
    to: Option<u32>,
}

#[derive(Args)]
pub struct Restore {
    /// The flow's file, which may be broken or deleted
    flow: PathBuf,
    /// A number from `trodden history`
    version: u32,
}

#[derive(Args)]
pub struct Discard {
    /// The flow's file
    flow: PathBuf,
}

impl History {
    pub async fn execute(self) -> Result<Exit> {
        let history = versions::history(&project()?, &self.flow).await?;
        let row = |version: &Version| {
            [
                version.number.to_string(),
                terminal::local_time(version.created),
                version.reason.to_string(),
                version.state.to_string(),
                version.verification.map(|verification| verification.to_string()).unwrap_or_default(),
                version.describe_losses().unwrap_or_default(),
            ]
        };
        if self.json {
            terminal::print_json(&history)?;
        } else {
            let heading = ["VERSION", "SEEN", "REASON", "STATE", "VERIFICATION", "NOTE"];
            terminal::print_table(heading, &history.versions.iter().rev().map(row).collect::<Vec<_>>());
        }
        Ok(Exit::Passed)
    }
}

impl Diff {
    pub async fn execute(self) -> Result<Exit> {
        print_diff(&versions::history(&project()?, &self.flow).await?.diff(self.from, self.to)?);
        Ok(Exit::Passed)
    }
}

impl Restore {
    pub async fn execute(self) -> Result<Exit> {
        let edit = versions::restore(&project()?, &self.flow, self.version).await?;
        println!("Restored version {} of {}, as version {}.", self.version, self.flow.display(), edit.version.number);
        print_remarks(&edit);
        println!("To verify it: trodden verify {}", self.flow.display());
        Ok(Exit::Passed)
    }
}

impl Discard {
    pub async fn execute(self) -> Result<Exit> {
        let discarded = versions::discard(&project()?, &self.flow).await?;
        let version =
            discarded.ok_or_else(|| Error::Request(format!("{} has no pending version", self.flow.display())))?;
        println!("Discarded {version} of {}.", self.flow.display());
        Ok(Exit::Passed)
    }
}

fn print_diff(diff: &str) {
    for (index, line) in diff.split_terminator('\n').enumerate() {
        let style = match line.chars().next() {
            _ if index < 2 => BOLD,
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => DIM,
            _ => Style::new(),
        };
        println!("{style}{line}{style:#}");
    }
}

/// A flow's status, and its pending version if it has one.
pub fn status(flow: &SelectedFlow, pending: &HashMap<String, u32>) -> String {
    match pending.get(&flow.id) {
        Some(number) => format!("{}, version {number} pending", flow.status),
        None => flow.status.to_string(),
    }
}

pub fn print_remarks(edit: &VersionChange) {
    for remark in edit.remarks() {
        println!("{WARN}note{WARN:#}: {}: {remark}", edit.path);
    }
}
