//! `export`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::export;
use trodden_common::count;

use super::{Which, project};
use crate::exit::Exit;
use crate::terminal::GOOD;
use crate::terminal::{print, println};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    which: Which,
    /// Where the specs go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace specs that have been edited since they were exported
    #[arg(long)]
    overwrite: bool,
}

#[derive(Args)]
pub struct Source {
    flow: PathBuf,
}

impl Export {
    pub fn execute(self) -> Result<Exit> {
        let report = export::export(&project()?, &self.which.into(), &self.out, self.overwrite, Default::default())?;
        for path in &report.specs {
            println!("  {GOOD}+{GOOD:#} {}", path.display());
        }
        println!("{} Any Playwright config with a `baseURL` runs them.", report.summary());
        if !report.variables.is_empty() {
            println!("\nThe specs leave out credentials. Set these in the environment where they run:");
        }
        for (variable, meaning) in &report.variables {
            println!("  {variable}: {meaning}");
        }
        println!("\nWhat differs from a run:");
        for (difference, specs) in &report.differences {
            println!("  In {}: {difference}.", count(*specs, "spec"));
        }
        Ok(Exit::Passed)
    }
}

impl Source {
    pub fn execute(self) -> Result<Exit> {
        print!("{}", export::source(&project()?, &self.flow)?);
        Ok(Exit::Passed)
    }
}
