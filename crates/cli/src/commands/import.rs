//! `import`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::import::import;
use trodden_common::count;
use trodden_flow::Severity;

use super::project;
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{self, DIM, GOOD};

#[derive(Args)]
pub struct Import {
    /// Playwright specs, folders of them, or DevTools Recorder JSON files
    #[arg(required = true)]
    specs: Vec<PathBuf>,
    /// Where the flows go [default: the project's folder of flows]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace flows that were imported before, and any edits to them
    #[arg(long)]
    overwrite: bool,
}

impl Import {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let out = self.out.unwrap_or(project.flows_folder());
        let report = import(&project, &self.specs, &out, self.overwrite).await?;
        terminal::print_diagnostics(&report.diagnostics);
        for path in &report.written {
            println!("  {GOOD}+{GOOD:#} {}", path.display());
        }
        for path in &report.unchanged {
            println!("  {DIM}= {} is unchanged{DIM:#}", path.display());
        }
        report.changes.iter().for_each(super::versions::print_remarks);
        let refused = if report.refused > 0 {
            format!("; {} could not be", count(report.refused, "test"))
        } else {
            String::new()
        };
        let next =
            if report.written.is_empty() { "" } else { " They are drafts until `trodden verify` approves them." };
        println!("Imported {}{refused}.{next}", count(report.written.len(), "test"));

        let has_errors = report.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        Ok(if has_errors || report.written.len() + report.unchanged.len() == 0 { Exit::BadInput } else { Exit::Passed })
    }
}
