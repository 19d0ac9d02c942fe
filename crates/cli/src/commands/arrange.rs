//! `mv`, `rm` and `undo`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::arrange::{Destination, delete, relocate};
use trodden_app::undo::{Undoable, undo};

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
    /// Only show what can be undone, the latest first
    #[arg(long)]
    list: bool,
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
        println!("{GOOD}✓{GOOD:#} {}; `trodden undo` brings it back", delete(&project()?, &self.path).await?);
        Ok(Exit::Passed)
    }
}

impl Undo {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        if !self.list {
            println!("{GOOD}✓{GOOD:#} undone: {}", undo(&project, None).await?);
            return Ok(Exit::Passed);
        }
        match &Vec::from_iter(Undoable::all(&project).map(|it| [terminal::local_time(it.when), it.what]))[..] {
            [] => println!("Nothing to undo."),
            rows => terminal::print_table(["WHEN", "WHAT"], rows),
        }
        Ok(Exit::Passed)
    }
}
