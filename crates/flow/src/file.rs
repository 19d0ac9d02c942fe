//! A flow together with the text that it was read from.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::yaml::{self, Node, Reader};
use crate::{Diagnostic, Flow, Location, Source, rules};

const STEP_LISTS: [&str; 2] = ["steps", "cleanup"];

static SCHEMA: LazyLock<Value> = LazyLock::new(crate::schema::strict::<Flow>);

#[derive(Clone, Debug)]
pub struct FlowFile {
    pub flow: Flow,
    pub source: Source,
    /// Without the steps' nodes, which a project of many flows would pay for in memory.
    root: Node,
    step_spans: Vec<Range<usize>>,
}

impl FlowFile {
    pub fn read(path: &Path) -> Result<Self, Vec<Diagnostic>> {
        Self::parse(Source::read(path, yaml::LARGEST_FILE).map_err(|problem| vec![problem])?)
    }

    /// The flow, or every problem in the text.
    pub fn parse(source: Source) -> Result<Self, Vec<Diagnostic>> {
        let mut root = yaml::parse(&source).map_err(|problem| vec![problem])?;
        let mut reader = Reader::new(&source, &SCHEMA);
        let value = reader.read(&root, &SCHEMA, "a flow");
        let mut problems = reader.problems;

        let [steps, cleanup] = STEP_LISTS.map(|key| {
            let nodes = root.get(key).map_or(&[][..], Node::items);
            let sound =
                nodes.iter().zip(value[key].as_array().into_iter().flatten()).filter(|(_, step)| !step.is_null());
            let read = |(node, step): (&Node, _)| {
                read_step(step).map_err(|message| problems.push(source.error(message, node.span.clone()))).ok()
            };
            let mut steps = Vec::with_capacity(nodes.len());
            steps.extend(sound.filter_map(read));
            steps
        });
        if !problems.is_empty() {
            problems.sort_by_key(|problem| (problem.location.line, problem.location.column));
            return Err(problems);
        }
        let mut head = value;
        STEP_LISTS.iter().for_each(|key| head[key] = Value::Array(Vec::new()));
        let head = serde_json::from_value(head).map_err(|error| vec![source.error(error.to_string(), 0..0)])?;
        let step_spans =
            STEP_LISTS.iter().flat_map(|key| root.take_items(key)).map(|step| action_span(&step)).collect();
        Ok(Self { flow: Flow { steps, cleanup, ..head }, source, root, step_spans })
    }

    /// The file that `flow` would be at `path`, checked like any other.
    pub fn of(path: impl Into<std::path::PathBuf>, flow: &Flow) -> Result<Self, Vec<Diagnostic>> {
        Self::parse(Source::new(path, flow.to_yaml()))
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The folder that paths in the flow start from.
    pub fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    /// Positions go on from `steps` into `cleanup`.
    pub fn locate_step(&self, index: usize) -> Location {
        self.source.locate(self.step_spans.get(index).cloned().unwrap_or_default())
    }

    pub(crate) fn tree(&self) -> Node {
        yaml::parse(&self.source).expect("it has been parsed before")
    }

    /// Positions go on from `steps` into `cleanup`.
    pub(crate) fn step(&self, index: usize) -> &crate::Step {
        self.flow.steps.get(index).unwrap_or_else(|| &self.flow.cleanup[index - self.flow.steps.len()])
    }

    pub fn locate_key(&self, key: &str) -> Location {
        self.source.locate(self.root.get(key).map_or(0..0, |value| value.span.clone()))
    }

    /// The text with the flow approved and all else, comments included, as it was.
    pub fn approved_text(&self) -> String {
        let text = &self.source.text;
        let Some((key, value)) = self.root.entry("status").filter(|_| self.flow.awaits_approval()) else {
            return text.clone();
        };
        let splice = |span: Range<usize>, with: &str| [&text[..span.start], with, &text[span.end..]].concat();
        let line = self.source.line_around(key.span.start);
        let is_alone = line.start == key.span.start
            && text.get(value.span.end..line.end).is_some_and(|rest| rest.trim().is_empty());
        if is_alone { splice(line, "") } else { splice(value.span.clone(), "approved") }
    }
}

/// The step without its `intent` and `timeout`, whichever comes first.
fn action_span(step: &Node) -> Range<usize> {
    let action = step.entries().iter().find(|(key, _)| !matches!(key.text(), Some("intent" | "timeout")));
    action.map_or(step.span.clone(), |(key, value)| key.span.start..value.span.end.max(key.span.end))
}

fn read_step(value: &Value) -> Result<crate::Step, String> {
    let step = crate::Step::from_value(value)?;
    rules::check_action(&step.action)?;
    Ok(step)
}
