//! `import`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::import::{ImportRequest, import};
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
    /// Show each problem, however many there are
    #[arg(long)]
    verbose: bool,
}

/// More are only counted.
const MOST_PROBLEMS: usize = 20;
const MOST_CAUSES: usize = 12;

impl Import {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let out = self.out.unwrap_or(project.flows_folder());
        let request = ImportRequest { specs: self.specs, out, overwrite: self.overwrite, ..ImportRequest::default() };
        let report = import(&project, &request).await?;
        let shown = report.diagnostics.len().min(if self.verbose { usize::MAX } else { MOST_PROBLEMS });
        terminal::print_diagnostics(&[&report.diagnostics[..shown], &report.not_carried].concat());
        if shown < report.diagnostics.len() {
            println!("{DIM}`--verbose` shows {} more problems.{DIM:#}\n", report.diagnostics.len() - shown);
        }
        for line in &report.carried {
            println!("  {GOOD}+{GOOD:#} trodden.yaml: {}", terminal::one_line(line));
        }
        for path in &report.written {
            println!("  {GOOD}+{GOOD:#} {}", path.display());
        }
        for path in &report.unchanged {
            println!("  {DIM}= {} is unchanged{DIM:#}", path.display());
        }
        report.changes.iter().for_each(super::versions::print_remarks);
        let next =
            if report.written.is_empty() { "" } else { " They are drafts until `trodden verify` approves them." };
        println!("{}{next}", report.summary());
        let causes = report.ranked_causes();
        let (common, rare) = causes.split_at(causes.len().min(MOST_CAUSES));
        common.iter().for_each(|(cause, tests)| println!("{tests:>6}  {}", terminal::one_line(cause)));
        if !rare.is_empty() {
            println!("{:>6}  for other causes", rare.iter().map(|(_, tests)| **tests).sum::<usize>());
        }
        if report.refused > 0 && request.specs.iter().any(|it| it.extension().is_none_or(|it| it != "json")) {
            println!("`trodden prove` needs no import: it finds the weak tests of a Playwright suite as it is.");
        }

        let has_errors = report.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        Ok(if has_errors || report.written.len() + report.unchanged.len() == 0 { Exit::BadInput } else { Exit::Passed })
    }
}
