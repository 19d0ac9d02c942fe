//! Drafts whose expectations are read off real runs.

pub mod command;
pub mod flow;
mod markers;

use std::fmt::Display;

use serde::Serialize;
use trodden_flow::{Flow, List, Status};

pub use self::command::draft;

#[derive(Clone, Debug, Default)]
pub struct DraftOptions {
    pub id: Option<String>,
    /// Become the flow's tags.
    pub labels: Vec<String>,
    /// Names of secrets. Each must have a value before anything runs.
    pub credentials: Vec<String>,
    pub headed: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Drafted {
    pub flow: Flow,
    /// What was seen and not turned into an expectation, and why.
    pub notes: Vec<String>,
}

/// Marks `flow` as a draft that was read off the run with this id. It keeps its tags, and its id unless one is given.
pub fn stamp(flow: Flow, options: &DraftOptions, run: impl Display) -> Flow {
    let labels = options.labels.iter().map(|label| label.trim()).filter(|label| !label.is_empty());
    let tags: indexmap::IndexSet<_> = flow.tags.iter().map(String::as_str).chain(labels).collect();
    Flow {
        id: options.id.clone().or(flow.id),
        tags: List(tags.into_iter().map(str::to_owned).collect()),
        status: Status::Draft,
        generated_by: Some("trodden draft".into()),
        drafted_from: Some(format!("run {run}")),
        goal: Some(placeholder_goal(&format!("run {run}"))),
        ..flow
    }
}

fn placeholder_goal(origin: &str) -> String {
    format!("DRAFTED from {origin}. Replace this with what the flow should prove.")
}
