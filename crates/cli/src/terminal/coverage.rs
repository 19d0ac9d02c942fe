//! What exploring found, and what a new suite covers.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use trodden_author::explore::Map;
use trodden_author::shield::Written;
use trodden_engine::Strength;

use super::{BOLD, count};

fn section(text: &mut String, title: &str, lines: impl IntoIterator<Item = impl Display>) {
    let lines: String =
        lines.into_iter().map(|line| format!("  {}\n", line.to_string().replace(char::is_control, " "))).collect();
    if !lines.is_empty() {
        _ = write!(text, "\n{BOLD}{title}{BOLD:#}\n{lines}");
    }
}

pub fn of_map(map: &Map) -> String {
    let mut text: String = map.pages.iter().map(|page| format!("{page}\n")).collect();
    let person = map.signed_in_as.as_ref().map(|user| format!(", as {user}")).unwrap_or_default();
    _ = writeln!(text, "{BOLD}{} on {}{person}{BOLD:#}", count(map.pages.len(), "page"), map.url);
    section(&mut text, "Errors", &map.findings);
    section(&mut text, "Not tried, since they might destroy, pay or send", &map.avoided);
    section(
        &mut text,
        if map.is_interrupted { "Not reached before the interruption" } else { "Past the budget" },
        &map.unvisited,
    );
    text
}

pub fn of_suite(written: &Written) -> String {
    let mut areas = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for flow in &written.flows {
        *areas.entry(&flow.area).or_default().entry(flow.topic).or_default() += 1;
    }
    let strong = written.flows.iter().filter(|flow| flow.strength == Some(Strength::Strong)).count();
    let (flows, pages) = (count(written.flows.len(), "new flow"), count(written.pages, "page"));
    let mut text = format!("\n{BOLD}{}{BOLD:#}: {flows} from {pages}, {strong} of them strong\n", written.suite);
    let covered = areas.iter().map(|(area, topics)| {
        format!("{area}: {}", Vec::from_iter(topics.iter().map(|(topic, flows)| format!("{topic} {flows}"))).join(", "))
    });
    section(&mut text, "Covered", covered);
    section(&mut text, "Not covered", written.not_covered.iter().map(|gap| format!("{}: {}", gap.what, gap.why)));
    section(&mut text, "Errors that are there already, and that no flow expects", &written.findings);
    section(&mut text, "Left in the app", &written.left_behind);
    text + if written.is_interrupted { "\nInterrupted. The next call carries on from here.\n" } else { "\n" }
}
