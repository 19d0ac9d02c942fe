//! How a person names a step.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use trodden_common::{Error, Result};
use trodden_flow::{FlowFile, Plan, PlannedStep};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepRef {
    Start,
    /// After the last step, and before the cleanup.
    End,
    /// Of the flow's own file, unless another is named.
    Line(Option<PathBuf>, usize),
    /// Its place among a view's steps.
    Place(usize),
}

impl FromStr for StepRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (file, line) = text.rsplit_once(':').map_or((None, text), |(file, line)| (Some(file.into()), line));
        match (text, line.parse()) {
            ("start", _) => Ok(Self::Start),
            ("end", _) => Ok(Self::End),
            (_, Ok(line @ 1..)) => Ok(Self::Line(file, line)),
            _ => Err("give a line such as 12, a part's such as sign-in.flow.yaml:4, `start` or `end`".into()),
        }
    }
}

impl StepRef {
    /// The places in the plan that it names, which are several for a part that is used twice. The end has none.
    pub(crate) fn places(&self, plan: &Plan) -> Result<Vec<usize>> {
        let written = || plan.steps.iter().enumerate().filter(|(_, planned)| !planned.is_implied);
        let (named, line) = match self {
            Self::Start => return Ok(written().map(|(at, _)| at).take(1).collect()),
            Self::End => return Ok(Vec::new()),
            Self::Place(at) if *at < plan.steps.len() => return Ok(vec![*at]),
            Self::Place(_) => return Err(Error::Request("the flow has no such step".into())),
            Self::Line(named, line) => (named.as_deref().unwrap_or(plan.file.path()), *line),
        };
        let in_file = Vec::from_iter(written().filter(|(_, planned)| is_same_file(planned.file.path(), named)));
        let Some((_, first)) = in_file.first() else {
            return Err(Error::Request(format!("{} is neither the flow nor a part that it uses", named.display())));
        };
        let line_of = |(_, planned): &(usize, &PlannedStep)| planned.location().line;
        let lines = in_file.iter().map(line_of);
        let meant = match continues_step(&first.file, line) {
            true => lines.filter(|own| *own <= line).max().or(Some(first.location().line)),
            false => lines.filter(|own| *own >= line).min(),
        };
        let meant = meant.ok_or_else(|| Error::Request(format!("{} has no step at line {line}", named.display())))?;
        Ok(in_file.iter().filter(|step| line_of(step) == meant).map(|(at, _)| *at).collect())
    }
}

/// A blank line, a comment and a dash all come before the step that they belong to.
fn continues_step(file: &FlowFile, line: usize) -> bool {
    let text = file.source.text.lines().nth(line - 1).unwrap_or_default();
    text.starts_with(' ') && !text.trim().is_empty() && !text.trim_start().starts_with(['-', '#'])
}

fn is_same_file(path: &Path, named: &Path) -> bool {
    path.ends_with(named) || path.canonicalize().is_ok_and(|real| named.canonicalize().is_ok_and(|it| it == real))
}
