//! Reads a recording from the Recorder panel of Chrome DevTools as one test.

mod schema;
mod selectors;
mod steps;
mod waits;

use schema::Recording;
use steps::Replay;
use trodden_flow::{Source, yaml};

use super::problem::{Problem, Span};
use super::{Found, Test};

pub(super) fn read(source: &Source) -> Result<Found, Vec<Problem>> {
    let recording: Recording = serde_json::from_str(&source.text).map_err(|error| vec![unreadable(source, &error)])?;
    // JSON is YAML, and that reader knows where each value is.
    let tree = yaml::parse(source).ok();
    let span_of = |node: Option<&yaml::Node>| {
        node.map_or(Span::default(), |node| Span::new(node.span.start as u32, node.span.end as u32))
    };
    let nodes = tree.as_ref().and_then(|tree| tree.get("steps")).map_or(&[][..], yaml::Node::items);

    let mut replay = Replay::new(recording.timeout);
    for (index, step) in recording.steps.into_iter().enumerate() {
        let span = span_of(nodes.get(index).map(|node| node.get("type").unwrap_or(node)));
        let step = serde_json::from_value(step)
            .map_err(|error| Problem::new(format!("this step is not valid: {error}"), span));
        if let Err(problem) = step.and_then(|step| replay.add(&step, span)) {
            let is_final = problem.is_final;
            replay.draft.errors.push(problem);
            if is_final {
                break;
            }
        }
    }
    let span = span_of(tree.as_ref().and_then(|tree| tree.get("title")));
    let warnings = replay.addresses.warning().into_iter().collect();
    let title = if recording.title.trim().is_empty() { "untitled".into() } else { recording.title };
    Ok(Found {
        tests: vec![Test { title, span, draft: replay.draft, ..Test::default() }],
        unread: Vec::new(),
        warnings,
    })
}

fn unreadable(source: &Source, error: &serde_json::Error) -> Problem {
    let line_start: usize = source.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = (line_start + error.column().saturating_sub(1)).min(source.text.len());
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason);
    Problem::new(format!("this is not a recording from Chrome DevTools: {reason}"), Span::sized(at as u32, 1))
}
