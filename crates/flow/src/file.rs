//! A flow together with the text that it was read from.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::yaml::{self, Node, Reader};
use crate::{Diagnostic, Flow, Location, Source, Step, rules};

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

        let [steps, cleanup] = STEP_LISTS.map(|key| read_steps(&source, root.get(key), &value[key], &mut problems));
        if !problems.is_empty() {
            problems.sort_by_key(|problem| (problem.location.line, problem.location.column));
            return Err(problems);
        }
        let mut head = value;
        STEP_LISTS.iter().for_each(|key| head[key] = Value::Array(Vec::new()));
        let head: Flow = serde_json::from_value(head).map_err(|error| vec![source.error(error.to_string(), 0..0)])?;
        let of_dismiss = || root.get("dismiss").map_or(0..0, |value| value.span.clone());
        rules::check_settings(&head.browser).map_err(|message| vec![source.error(message, of_dismiss())])?;
        let step_spans =
            STEP_LISTS.iter().flat_map(|key| root.take_items(key)).map(|step| action_span(&step)).collect();
        Ok(Self { flow: Flow { steps, cleanup, ..head }, source, root, step_spans })
    }

    /// The steps under `key` of a file that is no flow, as a flow of that name. Absent if there are none.
    pub fn of_key(source: Source, key: &str, name: String) -> Result<Option<Self>, Vec<Diagnostic>> {
        let mut root = yaml::parse(&source).map_err(|problem| vec![problem])?;
        let Some(list) = root.get(key).filter(|list| !list.items().is_empty()) else { return Ok(None) };
        let mut reader = Reader::new(&source, &SCHEMA);
        let value = reader.read(list, &SCHEMA["properties"]["steps"], "`steps`");
        let mut problems = reader.problems;
        let steps = read_steps(&source, Some(list), &value, &mut problems);
        let step_spans = root.take_items(key).iter().map(action_span).collect();
        let file = Self { flow: Flow { name, steps, ..Flow::default() }, source, root, step_spans };
        if problems.is_empty() { Ok(Some(file)) } else { Err(problems) }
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
    pub(crate) fn step(&self, index: usize) -> &Step {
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

/// The step without the keys that any step takes, whichever comes first.
fn action_span(step: &Node) -> Range<usize> {
    let action =
        step.entries().iter().find(|(key, _)| !matches!(key.text(), Some("intent" | "timeout" | "optional" | "soft")));
    action.map_or(step.span.clone(), |(key, value)| key.span.start..value.span.end.max(key.span.end))
}

/// `values` is what the reader has made of `list`. A step that it has found fault with is null there.
fn read_steps(source: &Source, list: Option<&Node>, values: &Value, problems: &mut Vec<Diagnostic>) -> Vec<Step> {
    let nodes = list.map_or(&[][..], Node::items);
    let sound = nodes.iter().zip(values.as_array().into_iter().flatten()).filter(|(_, step)| !step.is_null());
    let read = |(node, value): (&Node, _)| {
        let checked = Step::from_value(value).and_then(|step| rules::check_step(&step).map(|()| step));
        checked.map_err(|message| problems.push(source.error(message, node.span.clone()))).ok()
    };
    let mut steps = Vec::with_capacity(nodes.len());
    steps.extend(sound.filter_map(read));
    steps
}
