//! `suite`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use trodden_common::{Error, count};
use trodden_flow::Diagnostic;
use trodden_project::lock::FlowStatus;
use trodden_project::suites::{self, Details, SuiteFile, SuiteKind};
use trodden_project::{LoadedFlows, Project, SelectedFlow};
use trodden_store::versions;

use super::project;
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{self, BOLD, DIM, GOOD};

#[derive(Subcommand)]
pub enum Suite {
    /// Put flows at the end of a suite, or change its details. A new name makes a new suite
    Add(Add),
    /// Show a suite's flows, or list the suites
    Show(Show),
    /// Run a suite's flows in order
    Run(Box<Run>),
    /// Take flows out of a suite, or delete the suite. No flow's file is deleted
    Rm(Remove),
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// Flow files, drafts too, or folders of them
    flows: Vec<PathBuf>,
    /// What the suite covers
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Why these tests exist
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// [default for a new suite: functional]
    #[arg(long = "type", value_name = "TYPE", value_parser = PossibleValuesParser::new(["functional", "security"]).map(kind_named))]
    kind: Option<SuiteKind>,
    /// Who acts in flows that have no `as`: a person or a role from trodden.yaml
    #[arg(long = "as", value_name = "PERSON")]
    person: Option<String>,
    /// Let the suite's flows overlap when it runs
    #[arg(long)]
    parallel: bool,
}

fn kind_named(name: String) -> SuiteKind {
    if name == "security" { SuiteKind::Security } else { SuiteKind::Functional }
}

#[derive(Args)]
pub struct Show {
    name: Option<String>,
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[group(skip)]
#[command(
    mut_arg("suite", |flag| flag.hide(true).conflicts_with("name")),
    mut_arg("paths", |paths| paths.help("Only these of its flows, or folders of them"))
)]
pub struct Run {
    name: String,
    #[command(flatten)]
    run: super::run::Run,
}

#[derive(Args)]
pub struct Remove {
    name: String,
    /// The entries to take out [default: delete the suite]
    flows: Vec<PathBuf>,
}

impl Suite {
    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::Add(command) => command.execute(),
            Self::Show(Show { name: Some(name), json }) => show(&project()?, &name, json).await,
            Self::Show(Show { name: None, json }) => list(&project()?, json),
            Self::Run(it) => Box::pin(it.run.of_suite(it.name).execute()).await,
            Self::Rm(command) => command.execute(),
        }
    }
}

impl Add {
    fn execute(self) -> Result<Exit> {
        let Self { name, flows, description, intent, kind, person, parallel } = self;
        let details = Details { description, intent, kind, person, parallel: parallel.then_some(true) };
        let added = suites::add(&project()?, &name, &flows, &details)?;
        for entry in &added.entries {
            println!("  {GOOD}+{GOOD:#} {entry}");
        }
        println!("{} {}", if added.is_new { "Created" } else { "Updated" }, added.file.path().display());
        Ok(Exit::Passed)
    }
}

impl Remove {
    fn execute(self) -> Result<Exit> {
        if self.flows.is_empty() {
            println!("Deleted {}; its flows are kept.", suites::delete(&project()?, &self.name)?.path().display());
        } else {
            let file = suites::remove(&project()?, &self.name, &self.flows)?;
            println!("Took {} out of {}", count(self.flows.len(), "flow"), file.path().display());
        }
        Ok(Exit::Passed)
    }
}

fn list(project: &Project, json: bool) -> Result<Exit> {
    let mut problems = Vec::new();
    let files = suites::all(project, &mut problems)?;
    let row = |file: &SuiteFile| {
        let suite = &file.suite;
        [
            suite.name.clone(),
            suite.kind.to_string(),
            suite.flows.len().to_string(),
            suite.person.clone().unwrap_or_default(),
            file.path().display().to_string(),
            suite.description.clone().unwrap_or_default(),
        ]
    };
    if json {
        terminal::print_json(&files.iter().map(|file| as_json(project, file)).collect::<Vec<_>>())?;
    } else if !files.is_empty() {
        let heading = ["NAME", "TYPE", "ENTRIES", "AS", "FILE", "DESCRIPTION"];
        terminal::print_table(heading, &files.iter().map(row).collect::<Vec<_>>());
    } else if problems.is_empty() {
        println!("No suites. To make one: trodden suite add NAME FLOW...");
    }
    exit_by(problems)
}

/// Entries with mistakes do not keep the others from being shown.
async fn show(project: &Project, name: &str, json: bool) -> Result<Exit> {
    let file = SuiteFile::named(project, name)?;
    let LoadedFlows { mut flows, problems } = file.selection().load(project)?;
    flows.retain(|flow| flow.status != FlowStatus::Part);
    let pending = versions::pending(project, &flows).await?;
    if json {
        let entry = |selected: &SelectedFlow| {
            let flow = selected.flow();
            json!({
                "id": selected.id, "path": selected.path, "name": flow.name, "status": selected.status,
                "strength": selected.strength, "remark": selected.remark,
                "pending": pending.get(&selected.id),
                "generated_by": flow.generated_by, "drafted_from": flow.drafted_from,
            })
        };
        let mut shown = as_json(project, &file);
        shown["flows"] = flows.iter().map(entry).collect();
        terminal::print_json(&shown)?;
        return exit_by(problems);
    }
    let suite = &file.suite;
    println!("{BOLD}{}{BOLD:#}  {DIM}{}, in {}{DIM:#}", suite.name, suite.kind, file.path().display());
    for (label, text) in [("Description", &suite.description), ("Intent", &suite.intent), ("As", &suite.person)] {
        text.iter().for_each(|text| println!("{label}: {}", text.trim()));
    }
    let row = |flow: &SelectedFlow| {
        let skipped = if flow.status == FlowStatus::Draft { ", skipped until verified" } else { "" };
        [
            flow.flow().name.clone(),
            super::versions::status(flow, &pending) + skipped,
            flow.strength_in_words(),
            flow.plan.file.path().display().to_string(),
            flow.flow().provenance().unwrap_or_default(),
        ]
    };
    println!();
    if !flows.is_empty() {
        terminal::print_table(
            ["NAME", "STATUS", "STRENGTH", "FILE", "MADE"],
            &flows.iter().map(row).collect::<Vec<_>>(),
        );
    } else if problems.is_empty() {
        println!("No flows.");
    }
    exit_by(problems)
}

fn as_json(project: &Project, file: &SuiteFile) -> Value {
    let mut value = json!(file.suite);
    value["path"] = project.name_of(file.path()).into();
    value
}

fn exit_by(problems: Vec<Diagnostic>) -> Result<Exit> {
    if problems.is_empty() { Ok(Exit::Passed) } else { Err(Error::from(problems).into()) }
}
