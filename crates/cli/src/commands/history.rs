//! The commands that read stored runs.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::run::{merge, write_timings};
use trodden_common::{Error, format_millis, write_file};
use trodden_project::Project;
use trodden_store::{Run, Store, report};

use super::comment_flags::CommentFlags;
use super::project;
use super::run_flags::clear_junit;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal;
use crate::terminal::println;

#[derive(Args)]
pub struct Runs {
    /// How many of the latest runs to list
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: u32,
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[command(mut_arg("pr", |flag| flag.requires("merge")))]
pub struct Report {
    /// The run's number [default: the latest]
    run: Option<i64>,
    /// Where the page goes [default: .trodden/report.html]
    #[arg(long, value_name = "FILE", group = "form")]
    out: Option<PathBuf>,
    /// Open the page in your browser
    #[arg(long, conflicts_with_all = ["gif", "json", "junit", "timings"])]
    open: bool,
    /// Write the pictures as a GIF instead
    #[arg(long, value_name = "FILE", group = "form")]
    gif: Option<PathBuf>,
    /// Print the results as JSON instead
    #[arg(long, group = "form")]
    json: bool,
    /// Write the results as JUnit XML instead
    #[arg(long, value_name = "FILE", group = "form")]
    junit: Option<PathBuf>,
    /// Write the flows' durations to trodden.timings.json instead, for shards to be balanced by
    #[arg(long, group = "form")]
    timings: bool,
    /// Join shards' files, or folders of them, into a run here, and exit by its results [default: .trodden/shards]
    #[arg(long, value_name = "PATH", num_args = 0.., conflicts_with = "run")]
    merge: Option<Vec<PathBuf>>,
    #[command(flatten)]
    comment: CommentFlags,
    /// Only flows whose name or path holds this text
    #[arg(long, value_name = "TEXT")]
    flow: Option<String>,
}

impl Runs {
    pub async fn execute(self) -> Result<Exit> {
        let runs = match Store::open_existing(&project()?).await.map_err(Error::from)? {
            Some(store) => store.runs(self.limit.into()).await.map_err(Error::from)?,
            None => Vec::new(),
        };
        let row = |run: &Run| {
            [
                run.id.to_string(),
                terminal::local_time(run.started),
                run.kind.to_string(),
                run.environment.clone(),
                run.suite.clone().unwrap_or_default(),
                run.millis.map(format_millis).unwrap_or_default(),
                run.outcome(),
                run.totals.changes(),
            ]
        };
        if self.json {
            terminal::print_json(&runs)?;
        } else if runs.is_empty() {
            println!("No runs yet.");
        } else {
            let heading = ["RUN", "STARTED", "KIND", "ENVIRONMENT", "SUITE", "TIME", "RESULT", "CHANGES"];
            terminal::print_table(heading, &runs.iter().map(row).collect::<Vec<_>>());
        }
        Ok(Exit::Passed)
    }
}

impl Report {
    pub async fn execute(self) -> Result<Exit> {
        clear_junit(self.junit.as_deref())?;
        let project = project()?;
        let Some(paths) = &self.merge else { return self.write(&project, self.run).await.map(|()| Exit::Passed) };
        let run = merge(&project, paths, &self.comment.target(), &Console::new(&project, self.json)).await?.run;
        self.write(&project, Some(run.id)).await.map(|()| run.totals.into())
    }

    async fn write(&self, project: &Project, run: Option<i64>) -> Result<()> {
        let mut stored = Store::report(project, run).await.map_err(Error::from)?;
        if let Some(text) = self.flow.as_ref().map(|text| text.to_lowercase()) {
            stored
                .flows
                .retain(|flow| flow.name.to_lowercase().contains(&text) || flow.path.to_lowercase().contains(&text));
            if stored.flows.is_empty() {
                return Err(Error::Request(format!(
                    "no flow of run {} has `{text}` in its name or path",
                    stored.run.id
                ))
                .into());
            }
        }
        let (path, content) = match (&self.gif, &self.junit) {
            _ if self.json => return terminal::print_json(&stored),
            _ if self.timings => {
                println!("Wrote {}", write_timings(project, &stored)?.display());
                return Ok(());
            }
            (Some(path), _) => (path.clone(), report::gif(&stored, &project.root)?),
            (_, Some(path)) => (path.clone(), report::junit(&stored).into()),
            _ => {
                let path = self.out.clone().unwrap_or(project.state_folder().join("report.html"));
                (path, report::html(&stored, &project.root).into())
            }
        };
        write_file(&path, content)?;
        println!("Wrote run {} to {}", stored.run.id, path.display());
        if self.open {
            open::that_detached(&path).map_err(|error| Error::Request(format!("cannot open a browser: {error}")))?;
        }
        Ok(())
    }
}
