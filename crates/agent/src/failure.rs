//! A failure, in the few lines that an agent needs to act on it.

use std::fmt::Write;

use trodden_project::Project;
use trodden_store::report::{Detail, DetailKind, details, first_differences};
use trodden_store::{FlowResult, Stage};

pub fn failure(project: &Project, result: &FlowResult) -> String {
    let Some(attempt) = result.deciding_attempt() else { return String::new() };
    let Some(failure) = &attempt.failure else {
        return attempt.error.as_ref().map(|error| format!("  could not run: {error}\n")).unwrap_or_default();
    };
    let stage = if attempt.stage == Stage::First { String::new() } else { format!(" ({})", attempt.stage) };
    let place = &failure.place;
    let mut text = String::from_iter(
        first_differences(&attempt.differences).map(|it| format!("  differs from the last pass: {it}\n")),
    );
    text +=
        &format!("  at {}:{}{stage}: {}\n  error: {}\n", place.path, place.line, place.text.trim(), failure.message);
    let help = failure.help.iter().map(|help| Detail::new("help", help));
    let details = details(attempt, &project.root).into_iter().filter(|detail| detail.kind != DetailKind::Step);
    for Detail { label, text: detail, .. } in help.chain(details).take(14) {
        let line = detail.lines().next().unwrap_or_default();
        _ = writeln!(text, "  {label}: {}", &line[..line.floor_char_boundary(300)]);
    }
    text
}
