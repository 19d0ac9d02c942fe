//! Sharing files with the team.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::team::{Overrule, Scope, SyncReport, Team, join_only_team, pull, push};
use trodden_common::count;
use trodden_project::received;

use super::project;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::{self, Activity, BAD, DIM, GOOD, WARN};
use crate::terminal::{eprintln, println};

/// Past so many of a kind, files are only counted.
const MOST_LISTED: usize = 40;

#[derive(Args)]
pub struct Push {
    /// Flows, suites or folders [default: all]
    paths: Vec<PathBuf>,
    /// Where both sides have changed a file, replace the team's. Theirs stays in its history
    #[arg(long)]
    ours: bool,
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Pull {
    /// Flows, suites or folders [default: all]
    paths: Vec<PathBuf>,
    /// Where both sides have changed a file, take the team's. Your flow stays in its history
    #[arg(long)]
    theirs: bool,
    /// Give the flows that come the power of your own
    #[arg(long)]
    trust: bool,
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Trust {
    /// Flows that you have read, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

impl Push {
    pub async fn execute(self) -> Result<Exit> {
        join_only_team(&project()?).await?.iter().for_each(|outcome| eprintln!("{outcome}"));
        let project = project()?;
        let (team, scope) =
            (Team::required(&project)?, Scope { paths: self.paths, overrule: Overrule::all_if(self.ours) });
        let (outcome, kept) = push(&project, &team, &scope, &Console::new(&project, self.json).busy()).await?;
        if kept > 0 {
            eprintln!("Shared {kept} that had been kept, of runs and audits.");
        }
        show(&outcome, self.json, ("Pushed", &format!("to {}", team.address())), "on the server: trodden pull")
    }
}

impl Pull {
    pub async fn execute(self) -> Result<Exit> {
        let (project, activity) = (project()?, Activity::new());
        let (team, scope) =
            (Team::required(&project)?, Scope { paths: self.paths, overrule: Overrule::all_if(self.theirs) });
        let outcome = pull(&project, &team, &scope, self.trust, &|doing| activity.tell(doing)).await?;
        drop(activity);
        show(&outcome, self.json, ("Pulled", &format!("from {}", team.address())), "here: trodden push")
    }
}

/// A conflict, or a file that was left out, exits with 1.
fn show(outcome: &SyncReport, json: bool, (verb, place): (&str, &str), other_way: &str) -> Result<Exit> {
    let exit =
        if outcome.conflicts.is_empty() && outcome.left_out.is_empty() { Exit::Passed } else { Exit::FlowFailed };
    if json {
        return terminal::print_json(outcome).map(|()| exit);
    }
    for (mark, colour, paths) in
        [("+", GOOD, &outcome.added), ("~", WARN, &outcome.changed), ("-", BAD, &outcome.deleted)]
    {
        paths.iter().take(MOST_LISTED).for_each(|path| println!("  {colour}{mark}{colour:#} {path}"));
        if paths.len() > MOST_LISTED {
            println!("    {DIM}and {} more{DIM:#}", paths.len() - MOST_LISTED);
        }
    }
    for (path, why) in &outcome.left_out {
        println!("{WARN}left out{WARN:#}: {path}: {why}");
    }
    outcome.decisions.iter().take(MOST_LISTED).for_each(|line| println!("{line}."));
    if !outcome.settings_patch.is_empty() {
        println!(
            "\nThe team's settings differ from yours. `trodden pull trodden.yaml` takes them.\n{}",
            outcome.settings_patch
        );
    }
    for conflict in &outcome.conflicts {
        println!("\n{BAD}conflict{BAD:#}: {} has changed {}\n{}", conflict.path, conflict.changed, conflict.patch);
    }
    if !outcome.conflicts.is_empty() {
        println!(
            "Neither side of a conflict was touched. Keep yours with `trodden push --ours FILE`, or take theirs with `trodden pull --theirs FILE`."
        );
    }
    match outcome.summary().as_str() {
        "" => println!("{verb} nothing {place}."),
        summary => println!("{verb} {place}: {summary}."),
    }
    if outcome.other_way > 0 {
        println!("{DIM}{} changed {other_way}{DIM:#}", count(outcome.other_way, "file"));
    }
    Ok(exit)
}

impl Trust {
    pub async fn execute(self) -> Result<Exit> {
        let lifted = received::trust(&project()?, &self.paths).await?;
        lifted.iter().for_each(|path| println!("  {GOOD}✓{GOOD:#} {path}"));
        println!("Trusted {} from the team, until the next change comes.", count(lifted.len(), "flow"));
        Ok(Exit::Passed)
    }
}
