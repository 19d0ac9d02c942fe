//! Gives a step the target that a person has found in a snapshot of its run.

use std::path::Path;

use trodden_common::{Error, Result, boxed, pattern};
use trodden_flow::template::{self, UNIQUES};
use trodden_flow::{Action, Flow, FlowFile, Source, Target, check_action, yaml};
use trodden_project::Project;
use trodden_store::versions::{self, Reason, Version};

const MASK: &str = r"\[(credential|password)\]";

pub struct NewTarget<'a> {
    /// The step's first line, from 1, and all of its lines as the run had them.
    pub line: usize,
    pub was: &'a str,
    /// As a flow writes it.
    pub target: &'a str,
    /// What `{{unique}}` stood for in the run.
    pub unique: &'a str,
}

#[boxed(?Send)]
pub async fn apply(project: &Project, path: &Path, new: &NewTarget<'_>) -> Result<Version> {
    let _lock = project.lock("flows").await?;
    let file = FlowFile::read(path)?;
    let place = format!("line {} of {}", new.line, project.name_of(path));
    let index = unchanged_step(&file, new)
        .ok_or_else(|| Error::Request(format!("{place} has changed since this run; run the flow again first")))?;
    let mut flow = file.flow.clone();
    let step = flow.steps.iter_mut().chain(&mut flow.cleanup).nth(index).expect("it has just been found");
    let action = step.action.with_target(&read_target(new)?);
    let action = action.ok_or_else(|| Error::Request(format!("the step at {place} has no target")))?;
    check_action(&action).map_err(Error::Request)?;
    if let Some(mask) = mask_in(&action, &step.action, &file.flow) {
        return Err(Error::Request(format!(
            "the target holds {mask}, which stands in the snapshot for a value that is hidden; choose another target"
        )));
    }
    if action == step.action {
        return Err(Error::Request("the step has that target already".into()));
    }
    step.action = action;
    versions::put_in_file(project, path, &file.edited(&flow), Reason::ManualEdit, None).await
}

/// Its position, which goes on from `steps` into `cleanup`.
fn unchanged_step(file: &FlowFile, new: &NewTarget<'_>) -> Option<usize> {
    let lines = new.line..new.line.checked_add(new.was.lines().count())?;
    let now = file.source.text.lines().skip(new.line.checked_sub(1)?).take(lines.len());
    let is_same =
        now.clone().count() == lines.len() && now.zip(new.was.lines()).all(|(now, was)| is_same_line(now, was));
    let mut steps = 0..file.flow.steps.len() + file.flow.cleanup.len();
    steps.find(|index| is_same && lines.contains(&file.locate_step(*index).line))
}

/// The run's copy of a line has a mask where the line has a password.
fn is_same_line(now: &str, was: &str) -> bool {
    let masks = Vec::from_iter(pattern(MASK).find_iter(was));
    match masks.first().zip(masks.last()) {
        Some((first, last)) => {
            now.starts_with(&was[..first.start()]) && now.trim_end().ends_with(was[last.end()..].trim_end())
        }
        None => now.trim_end() == was.trim_end(),
    }
}

fn read_target(new: &NewTarget<'_>) -> Result<Target> {
    let source = Source::new("target", new.target);
    let refuse = |problem: &trodden_flow::Diagnostic| Error::Request(problem.gist().to_string());
    let target = match yaml::parse(&source).map_err(|problem| refuse(&problem))?.text() {
        Some(text) => Target::by_text(text),
        None => yaml::from_source(&source).map_err(|problems| refuse(&problems[0]))?.0,
    };
    // Put back after reading, since a placeholder needs quotes where the value needs none.
    let values = trodden_traffic::unique::family(new.unique).zip(UNIQUES).filter(|_| !new.unique.is_empty());
    let restored = values.fold(serde_json::to_string(&target).expect("it is plain data"), |json, (value, name)| {
        json.replace(&value, &template::placeholder(name))
    });
    serde_json::from_str(&restored).map_err(|error| Error::Request(error.to_string()))
}

/// A trace shows a secret as a word in brackets, or as the placeholder of a name that need not be the flow's.
fn mask_in(new: &Action, old: &Action, flow: &Flow) -> Option<String> {
    let stored = flow.steps.iter().flat_map(|step| step.action.stores());
    let read = template::variables(old);
    let known = Vec::from_iter(stored.chain(UNIQUES).chain(read.iter().chain(flow.params.keys()).map(String::as_str)));
    let unknown = template::variables(new).into_iter().find(|name| !known.contains(&name.as_str()));
    let written = yaml::inline(&new.target());
    let bracketed = pattern(MASK).find(&written).map(|found| found.as_str().to_owned());
    bracketed.or(unknown.map(|name| template::placeholder(&name)))
}
