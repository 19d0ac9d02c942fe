//! What a model is asked to write.

use std::fmt::Write;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::Value;
use trodden_flow::{Examples, Flow, template};
use trodden_store::versions::Reason;

/// A flow that is to be written.
#[derive(Clone, Debug)]
pub struct Case {
    /// Without one, the model chooses.
    pub name: Option<String>,
    pub goal: String,
    /// The text that it comes from, which the flow keeps.
    pub spec: Option<String>,
    /// More for the model to know, which the flow does not keep.
    pub context: String,
    /// The page to begin at.
    pub start: Option<String>,
    /// Each must act in the flow. It begins as the first.
    pub people: Vec<String>,
    /// Each must be used. From the project's root.
    pub files: Vec<String>,
    pub tags: Vec<String>,
    /// The flow runs once for each, and has to use all of their names.
    pub rows: Vec<IndexMap<String, String>>,
    pub folder: PathBuf,
    pub reason: Reason,
    /// The draft that is being retried, with its paths from the project's root.
    pub(crate) earlier: Option<(PathBuf, Flow)>,
}

impl Case {
    pub fn new(goal: String, folder: PathBuf, reason: Reason) -> Self {
        let (name, spec, context, start, people, files, tags, rows, earlier) = Default::default();
        Self { name, goal, spec, context, start, people, files, tags, rows, folder, reason, earlier }
    }

    pub fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| trodden_common::shorten(self.goal.lines().next().unwrap_or_default()))
    }

    pub(crate) fn examples(&self) -> Option<Examples> {
        (!self.rows.is_empty()).then(|| Examples::Rows(self.rows.clone()))
    }

    pub(crate) fn task(&self) -> String {
        let mut task = format!("Write a flow with this goal: {}\n", self.goal);
        self.name.iter().for_each(|name| _ = writeln!(task, "It is called: {name}"));
        self.spec.iter().for_each(|spec| _ = writeln!(task, "It must prove all that this says:\n{spec}\n"));
        self.people.iter().for_each(|person| _ = writeln!(task, "{person} must act in it."));
        self.files.iter().for_each(|file| _ = writeln!(task, "It must use the file {}.", Value::from(&**file)));
        if let Some(row) = self.rows.first() {
            let names = Vec::from_iter(row.keys().map(|name| template::placeholder(name))).join(", ");
            _ = writeln!(
                task,
                "It runs once for each example. Write {names} in its steps; they now have the first row's values."
            );
        }
        task + &self.context
    }
}
