//! `mv`, `rm` and `undo`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::arrange::{Destination, delete, relocate};
use trodden_app::undo::{Undoable, undo};
use trodden_common::Error;
use trodden_project::Project;

use super::project;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::{self, GOOD, println};

#[derive(Args)]
pub struct Mv {
    /// A flow's file, or an area's folder
    path: PathBuf,
    /// The area that it goes into, or its new path
    #[arg(required_unless_present = "name")]
    to: Option<PathBuf>,
    /// What it is called from now on
    #[arg(long)]
    name: Option<String>,
    /// Go on even if a suite that lists an area then runs more flows, or in another order
    #[arg(long)]
    change_suites: bool,
}

#[derive(Args)]
pub struct Rm {
    /// A flow's file, or an area's folder
    path: PathBuf,
}

#[derive(Args)]
pub struct Undo {
    /// One that `--list` shows [default: the latest]
    id: Option<String>,
    /// Only show what can be undone, the latest first
    #[arg(long, conflicts_with_all = ["id", "anyway"])]
    list: bool,
    /// Bring back what was deleted even if its suites or its area's order have changed since. Those stay as they are
    #[arg(long)]
    anyway: bool,
}

impl Mv {
    pub async fn execute(self) -> Result<Exit> {
        let (project, place) = (project()?, self.to.as_deref().map(Destination::at).unwrap_or_default());
        let to = Destination { title: self.name, may_change_suites: self.change_suites, ..place };
        let arranged = relocate(&project, &self.path, &to, &Console::new(&project, false)).await?;
        println!("{GOOD}✓{GOOD:#} {}", arranged.summary);
        Ok(Exit::Passed)
    }
}

impl Rm {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let done = delete(&project, &self.path, &Console::new(&project, false)).await?;
        println!("{GOOD}✓{GOOD:#} {done}; `trodden undo` brings it back");
        Ok(Exit::Passed)
    }
}

impl Undo {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        if !self.list {
            return self.undo(&project).await;
        }
        let row = |it: Undoable| [it.short_id().to_owned(), terminal::local_time(it.when), it.what];
        match &Vec::from_iter(Undoable::all(&project).map(row))[..] {
            [] => println!("Nothing to undo."),
            rows => terminal::print_table(["ID", "WHEN", "WHAT"], rows),
        }
        Ok(Exit::Passed)
    }

    async fn undo(self, project: &Project) -> Result<Exit> {
        match undo(project, self.id.as_deref(), self.anyway, &Console::new(project, false)).await {
            Ok(what) => println!("{GOOD}✓{GOOD:#} undone: {what}"),
            Err(Error::Request(why)) if self.id.is_none() && Undoable::all(project).nth(1).is_some() => {
                let others = "`trodden undo --list` shows the earlier ones, and `trodden undo ID` takes one back";
                return Err(Error::Request(format!("{why}. {others}")).into());
            }
            Err(error) => return Err(error.into()),
        }
        Ok(Exit::Passed)
    }
}
