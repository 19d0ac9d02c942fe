//! A failure, in the few lines that an agent needs to act on it.

use std::fmt::Write;

use trodden_engine::report::details;
use trodden_engine::{FlowResult, Project, Stage};

pub fn failure(project: &Project, result: &FlowResult) -> String {
    let Some(attempt) = result.deciding_attempt() else { return String::new() };
    let Some(failure) = &attempt.failure else {
        return attempt.error.as_ref().map(|error| format!("  could not run: {error}\n")).unwrap_or_default();
    };
    let stage = if attempt.stage == Stage::First { String::new() } else { format!(" ({})", attempt.stage) };
    let place = &failure.place;
    let mut text =
        format!("  at {}:{}{stage}: {}\n  error: {}\n", place.path, place.line, place.text.trim(), failure.message);
    let help = failure.help.iter().map(|help| ("help".to_owned(), help.to_string()));
    for (label, detail) in help.chain(details(attempt, &project.root).into_iter().skip(1)).take(14) {
        let line = detail.lines().next().unwrap_or_default();
        _ = writeln!(text, "  {label}: {}", &line[..line.floor_char_boundary(300)]);
    }
    text
}
