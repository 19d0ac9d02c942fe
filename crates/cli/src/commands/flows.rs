//! The commands that need no browser.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use trodden_common::{Error, count};
use trodden_flow::{Flow, schema};
use trodden_project::{Config, LoadedFlows, SelectedFlow, Selection, areas, init, suites};
use trodden_store::versions;

use super::{Which, project};
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{self, GOOD};

#[derive(Args)]
pub struct Init {
    /// The app's address
    #[arg(long, default_value = "http://localhost:3000")]
    url: String,
    /// Register the MCP server with coding agents: claude, cursor, vscode, codex, all or none [default: ask]
    #[arg(long, value_name = "AGENTS")]
    mcp: Option<String>,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    which: Which,
    /// Show the areas that the flows are in
    #[arg(long)]
    tree: bool,
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    which: Which,
}

#[derive(Args)]
pub struct Schema {
    /// Print the schema of trodden.yaml instead
    #[arg(long, group = "of")]
    config: bool,
    /// Print the schema of a suite's file instead
    #[arg(long, group = "of")]
    suite: bool,
    /// Print the schema of an area's file instead
    #[arg(long, group = "of")]
    area: bool,
}

impl Init {
    pub fn execute(self) -> Result<Exit> {
        let clients = self.mcp.as_deref().map(super::mcp::parse_clients).transpose()?;
        let written = init::init(Path::new(""), &self.url)?;
        for path in &written {
            println!("  {GOOD}+{GOOD:#} {}", path.display());
        }
        super::mcp::offer_registration(clients)?;
        println!(
            "{}",
            if written.is_empty() { "This is a project already." } else { "Start your app, and then: trodden run" }
        );
        Ok(Exit::Passed)
    }
}

impl List {
    /// Flows with mistakes do not keep the others from being listed.
    pub async fn execute(self) -> Result<Exit> {
        let (project, selection) = (project()?, Selection::from(self.which));
        let LoadedFlows { flows, problems } = selection.load(&project)?;
        let pending = versions::pending(&project, &flows).await?;
        if self.tree {
            super::areas::print_tree(&selection.tree(&project, &flows)?, &flows, &pending, self.json)?;
        } else if self.json {
            let entry = |selected: &SelectedFlow| {
                let Flow { name, goal, tags, priority, device, generated_by, drafted_from, .. } = selected.flow();
                json!({
                    "id": selected.id, "path": selected.path, "name": name, "goal": goal, "status": selected.status,
                    "strength": selected.strength, "remark": selected.remark,
                    "generated_by": generated_by, "drafted_from": drafted_from,
                    "tags": tags.0, "priority": priority, "device": device, "steps": selected.plan.steps.len(),
                    "pending": pending.get(&selected.id),
                })
            };
            terminal::print_json(&flows.iter().map(entry).collect::<Vec<_>>())?;
        } else if !flows.is_empty() {
            let row = |selected: &SelectedFlow| {
                let flow = selected.flow();
                let priority = flow.priority.map(|priority| priority.to_string()).unwrap_or_default();
                [
                    flow.name.clone(),
                    super::versions::status(selected, &pending),
                    selected.strength_in_words(),
                    priority,
                    flow.tags.join(", "),
                    selected.plan.file.path().display().to_string(),
                    flow.provenance().unwrap_or_default(),
                ]
            };
            terminal::print_table(
                ["NAME", "STATUS", "STRENGTH", "PRIORITY", "TAGS", "FILE", "MADE"],
                &flows.iter().map(row).collect::<Vec<_>>(),
            );
        } else if problems.is_empty() {
            println!("No flows.");
        }
        if problems.is_empty() { Ok(Exit::Passed) } else { Err(Error::from(problems).into()) }
    }
}

impl Check {
    pub fn execute(self) -> Result<Exit> {
        let (project, selection) = (project()?, Selection::from(self.which));
        let mut survey = selection.load(&project)?.checking_locks();
        let suites =
            if selection.is_everything() { Selection::check_suites(&project, &mut survey.problems)? } else { 0 };
        let flows = survey.valid()?;
        if flows.is_empty() {
            return Err(Error::Request("there are no flows to check".into()).into());
        }
        let suites = if suites > 0 { format!(" and {}", count(suites, "suite")) } else { String::new() };
        println!("{GOOD}✓{GOOD:#} no mistakes in {}{suites}", count(flows.len(), "flow"));
        Ok(Exit::Passed)
    }
}

impl Schema {
    pub fn execute(self) -> Result<Exit> {
        terminal::print_json(&match self {
            Self { config: true, .. } => schema::published::<Config>(),
            Self { suite: true, .. } => schema::published::<suites::Suite>(),
            Self { area: true, .. } => schema::published::<areas::AreaFile>(),
            _ => schema::published::<Flow>(),
        })?;
        Ok(Exit::Passed)
    }
}
