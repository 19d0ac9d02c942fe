//! What exploring found, and what a new suite covers.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use trodden_common::count;
use trodden_proof::Strength;

use crate::map::SiteMap;
use crate::shield::ShieldReport;

/// How a front end makes a heading stand out.
pub type Emphasis<'a> = &'a dyn Fn(&str) -> String;

fn section(text: &mut String, title: String, lines: impl IntoIterator<Item = impl Display>) {
    let lines: String =
        lines.into_iter().map(|line| format!("  {}\n", line.to_string().replace(char::is_control, " "))).collect();
    if !lines.is_empty() {
        _ = write!(text, "\n{title}\n{lines}");
    }
}

pub fn of_map(map: &SiteMap, bold: Emphasis<'_>) -> String {
    String::from_iter(map.pages.iter().map(|page| format!("{page}\n"))) + &summary_of_map(map, bold)
}

/// What follows the pages.
pub fn summary_of_map(map: &SiteMap, bold: Emphasis<'_>) -> String {
    let mut text = String::new();
    let person = map.signed_in_as.as_ref().map(|user| format!(", as {user}")).unwrap_or_default();
    _ = writeln!(text, "{}", bold(&format!("{} on {}{person}", count(map.pages.len(), "page"), map.url)));
    section(&mut text, bold("Errors"), &map.findings);
    section(&mut text, bold("Not tried, since they might destroy, pay or send"), &map.avoided);
    section(
        &mut text,
        bold(if map.is_interrupted {
            "Not reached before the interruption"
        } else {
            "Past the limit of pages or time"
        }),
        &map.unvisited,
    );
    text
}

pub fn of_suite(written: &ShieldReport, bold: Emphasis<'_>) -> String {
    let mut areas = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for flow in &written.flows {
        *areas.entry(&flow.area).or_default().entry(flow.topic).or_default() += 1;
    }
    let strong = written.flows.iter().filter(|flow| flow.strength == Some(Strength::Strong)).count();
    let (flows, pages) = (count(written.flows.len(), "new flow"), count(written.pages, "page"));
    let mut text = format!("\n{}: {flows} from {pages}, {strong} of them strong\n", bold(&written.suite));
    let covered = areas.iter().map(|(area, topics)| {
        format!("{area}: {}", Vec::from_iter(topics.iter().map(|(topic, flows)| format!("{topic} {flows}"))).join(", "))
    });
    section(&mut text, bold("Covered"), covered);
    section(&mut text, bold("Not covered"), written.not_covered.iter().map(|gap| format!("{}: {}", gap.what, gap.why)));
    section(&mut text, bold("Errors that are there already, and that no flow expects"), &written.findings);
    section(&mut text, bold("Left in the app"), &written.left_behind);
    text + if written.is_interrupted { "\nInterrupted. The next call carries on from here.\n" } else { "\n" }
}
