//! `prove`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::prove::{CompletedProof, ProveOptions, WEAK_LIST, prove};
use trodden_common::{count, write_file};
use trodden_project::{AppOptions, Shard};
use trodden_store::Totals;

use super::comment_flags::CommentFlags;
use super::project;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::{self, BAD, DIM, WARN, eprint, one_line, print};

#[derive(Args)]
pub struct Prove {
    /// Specs, folders or FILE:LINE, as `playwright test` takes them [default: all that its config has]
    specs: Vec<String>,
    /// Offer the assertions that weak tests lack as patches, for `trodden review`
    #[arg(long)]
    strengthen: bool,
    /// Fail if a test that writes is not strong, and is not listed in trodden.weak.txt
    #[arg(long, value_name = "STRENGTH", value_parser = ["strong"])]
    require: Option<String>,
    /// List today's weak tests in trodden.weak.txt
    #[arg(long)]
    update_weak: bool,
    /// Also sabotage the tests whose source and writes are as they were in the last proof
    #[arg(long)]
    all: bool,
    /// Prove one share of the tests, such as 2/8
    #[arg(long, value_name = "N/OF")]
    shard: Option<Shard>,
    /// The app's address, for a config that reads TRODDEN_URL
    #[arg(long, env = "TRODDEN_URL", hide_env_values = true)]
    url: Option<String>,
    /// Prove away from this machine without asking, though the tests may change data there
    #[arg(long)]
    allow_writes: bool,
    /// Print the results as JSON; progress goes to standard error
    #[arg(long)]
    json: bool,
    /// Also write the weak tests as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    #[command(flatten)]
    comment: CommentFlags,
    /// For Playwright, such as `-- --project chromium --workers 4`
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

impl Prove {
    pub async fn execute(self) -> Result<Exit> {
        let Self { specs, arguments, shard, url, allow_writes, .. } = self;
        let options = ProveOptions {
            app: AppOptions { url, allow_writes, ..AppOptions::default() },
            specs,
            arguments,
            folder: Some(PathBuf::new()),
            shard,
            proves_all: self.all,
            strengthens: self.strengthen,
            updates_weak_list: self.update_weak,
        };
        let project = project()?;
        let CompletedProof { run, report, to_review } =
            prove(&project, &options, &self.comment.target(), &Console::new(&project, self.json)).await?;
        self.sarif.iter().try_for_each(|path| write_file(path, report.sarif()))?;
        let new_weak = Vec::from_iter(report.new_weak_tests().filter(|_| self.require.is_some()));
        let mut text = report.summary();
        text.extend(new_weak.first().map(|_| format!("\n{BAD}Not strong, and not in {WEAK_LIST}{BAD:#}\n")));
        text.extend(new_weak.iter().map(|test| format!("  {}\n", one_line(&test.name()))));
        text += &format!("\n{DIM}As a page: trodden report {}{DIM:#}\n", run.id);
        if to_review > 0 {
            text += &format!("{WARN}{} to review{WARN:#}: trodden review\n", count(to_review, "item"));
        }
        if self.json {
            eprint!("{text}");
            terminal::print_json(&report)?;
        } else {
            print!("{text}");
        }
        // A test that fails by itself is for the suite's own run to report.
        Ok(match run.totals {
            Totals { cancelled: 1.., .. } | Totals { errors: 1.., .. } => run.totals.into(),
            _ if new_weak.is_empty() => Exit::Passed,
            _ => Exit::FlowFailed,
        })
    }
}
