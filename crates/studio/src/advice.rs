//! Advice that was written for a terminal, as a page gives it.
//!
//! A result keeps its notes from wherever it ran, so this is done when they are shown. It goes by the commands and flags in
//! backticks, which are a contract, and by no message's wording.

use trodden_common::{Masked, Masker, pattern};
use trodden_store::FlowResult;

/// Where a page has what a command or a flag does. Of two that begin alike, the longer comes first.
const PLACES: [(&str, &str); 20] = [
    ("trodden doctor --browser firefox", "“trodden doctor --browser firefox” in a terminal"),
    ("trodden verify --strengthen", "Strengthen, under the flow's Proof,"),
    ("trodden verify", "Verify"),
    ("trodden run", "Run"),
    ("trodden review", "Review"),
    ("trodden runs", "Runs"),
    ("trodden list", "Flows"),
    ("trodden suite show", "Suites"),
    ("trodden suite", "the suite's page"),
    ("trodden discard", "Discard, under the flow's Versions"),
    ("trodden diff", "the flow's Versions"),
    ("trodden trust", "Trust, on the flow's page"),
    ("trodden login", "“Sign in” under Team"),
    ("trodden tidy", "the notice under Flows"),
    ("trodden vault", "the vault under Settings"),
    ("trodden install --scanners", "“Get the scanners”"),
    ("trodden shield", "Shield"),
    ("trodden audit", "Audit"),
    ("trodden autopilot", "Autopilot"),
    ("--allow-writes", "the tick at “Allow changes on another machine”"),
];

/// A command or a flag, with the verb that goes with it.
const ADVICE: &str = r"(\b[Rr]un )?`((?:trodden |--[a-z])[^`]*)`";

/// A clause whose advice has no place in a page is left out.
pub fn for_page(text: impl ToString) -> String {
    let text = text.to_string();
    let reword = |line: &str| {
        // A mistake quotes the user's own lines beside a margin.
        if !pattern(ADVICE).is_match(line) || pattern(r"^\s*\d*\s*\|").is_match(line) {
            return Some(line.to_owned());
        }
        let clauses = Vec::from_iter(line.split("; ").filter_map(reword_clause));
        (!clauses.is_empty()).then(|| clauses.join("; "))
    };
    Vec::from_iter(text.split('\n').filter_map(reword)).join("\n")
}

fn reword_clause(clause: &str) -> Option<String> {
    let choices = Vec::from_iter(clause.split(", or ").filter_map(reword_choice));
    (!choices.is_empty()).then(|| choices.join(", or "))
}

fn reword_choice(choice: &str) -> Option<String> {
    let (mut reworded, mut end) = (String::new(), 0);
    for found in pattern(ADVICE).captures_iter(choice) {
        let is_it =
            |start: &str| found[2].strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        let (_, place) = PLACES.iter().find(|(start, _)| is_it(start))?;
        reworded.extend([&choice[end..found.get_match().start()], found.get(1).map_or("", |_| "use "), place]);
        end = found.get_match().end();
    }
    Some(reworded + &choice[end..])
}

/// Only Trodden's own remarks are reworded, and nothing that quotes a flow or a page.
pub fn result_for_page(mut result: FlowResult) -> FlowResult {
    let reword = |text: &mut Masked| *text = Masker::default().mask(for_page(&*text));
    result.notes.iter_mut().for_each(|note| reword(&mut note.text));
    result.notes.retain(|note| !note.text.is_empty());
    result.proof.iter_mut().flat_map(|proof| proof.notes.iter_mut().chain(&mut proof.doubts)).for_each(reword);
    for attempt in &mut result.attempts {
        attempt.error.iter_mut().for_each(reword);
        for failure in attempt.failure.iter_mut().chain(&mut attempt.later_failures) {
            failure.help.iter_mut().for_each(reword);
            failure.help.take_if(|help| help.is_empty());
        }
    }
    result
}
