//! Reading the steps and targets that a person types, and writing a step for them to edit.

use trodden_common::{Error, Masker, Result};
use trodden_flow::{Action, Diagnostic, Flow, FlowFile, Source, Step, Target};

/// With its dash or without.
pub(crate) fn step(text: &str) -> Result<Step> {
    let text = text.trim();
    let (first, others) = if text.starts_with("- ") { ("  ", "  ") } else { ("  - ", "    ") };
    let lines = text.lines().enumerate().map(|(at, line)| format!("{}{line}\n", if at == 0 { first } else { others }));
    let file = FlowFile::parse(Source::new("", format!("name: typed\nsteps:\n{}", String::from_iter(lines))));
    match file.map(|file| <[Step; 1]>::try_from(file.flow.steps)) {
        _ if text.is_empty() => Err(Error::Request("give a step, such as `click: Save`".into())),
        Ok(Ok([step])) => Ok(step),
        Ok(Err(_)) => Err(Error::Request("give one step at a time".into())),
        Err(problems) => Err(problems.into()),
    }
}

/// Its braces may be left out.
pub(crate) fn target(text: &str) -> Result<Target> {
    let text = text.trim();
    let lacks_braces = text.contains(": ") && !text.starts_with(['{', '"', '\'']);
    match step(&if lacks_braces { format!("focus: {{ {text} }}") } else { format!("focus: {text}") }) {
        Ok(Step { action: Action::Focus(target), .. }) if !target.is_empty() => Ok(target),
        Err(error) if !text.is_empty() => Err(error),
        _ => Err(Error::Request("give a target, such as `{ role: button, name: Save }`".into())),
    }
}

/// As a file has it, without its dash.
pub(crate) fn text_of(step: &Step) -> String {
    let alone = Flow { steps: vec![step.clone()], ..Flow::default() }.to_yaml();
    Vec::from_iter(alone.lines().skip(2).map(|line| line.get(4..).unwrap_or_default())).join("\n")
}

/// What is wrong, without the line that has it: that was never in a file, and may hold a password.
pub(crate) fn refusal(error: Error, masker: &Masker) -> Error {
    let why = match error {
        Error::Files(problems) => Vec::from_iter(problems.iter().map(Diagnostic::gist)).join("\n"),
        other => other.to_string(),
    };
    Error::Request(masker.mask(why).to_string())
}
