//! What exploring found, and what a new suite covers.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use trodden_common::count;
use trodden_proof::Strength;

use crate::map::SiteMap;
use crate::shield::{Cover, KindCoverage, ShieldReport};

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

/// A line for each kind of record, and then why each cell that is not guarded is not.
fn table(kinds: &[KindCoverage], bold: Emphasis<'_>) -> String {
    let name = |kind: &KindCoverage| "  ".repeat(kind.inside.len()) + &kind.name.replace(char::is_control, " ");
    let width = kinds.iter().map(|kind| name(kind).chars().count()).chain([4]).max().unwrap_or_default();
    let mut text =
        format!("\n{}\n", bold(&format!("  {:width$}  Create   Read     Edit     Delete   Other actions", "Kind")));
    let mut reasons = Vec::<String>::new();
    for kind in kinds {
        let mut cell = |(_, cover): (_, &Cover)| match &cover.why {
            _ if cover.is_guarded => "guarded".to_owned(),
            None => "-".to_owned(),
            Some(why) => {
                let why = if cover == &kind.create && kind.read.why.is_none() {
                    format!("on {}, {why}", kind.form)
                } else {
                    why.clone()
                };
                reasons.extend((!reasons.contains(&why)).then(|| why.clone()));
                format!("no ({})", reasons.iter().position(|it| *it == why).unwrap_or_default() + 1)
            }
        };
        let cells = String::from_iter(kind.cells().map(|it| format!("{:9}", cell(it))));
        let line =
            format!("  {:width$}  {cells}{}", name(kind), kind.actions.join(", ").replace(char::is_control, " "));
        _ = writeln!(text, "{}", line.trim_end());
    }
    text.extend(
        reasons.iter().enumerate().map(|(at, why)| format!("  ({}) {}\n", at + 1, why.replace(char::is_control, " "))),
    );
    text
}

/// The suite in one line, which says first if it guards no write.
pub fn headline(written: &ShieldReport) -> String {
    let guarded = written.kinds.iter().filter(|kind| kind.create.is_guarded).count();
    let strong = written.flows.iter().filter(|flow| flow.strength == Some(Strength::Strong)).count();
    let flows = format!("{}, {strong} of them strong", count(written.flows.len(), "new flow"));
    let drafts = written.flows.iter().filter(|flow| flow.strength.is_none()).count();
    match guarded {
        _ if written.is_interrupted => format!(
            "Stopped before the suite was whole. It has gained {} and {}. No run takes a draft.",
            count(written.flows.len() - drafts, "verified flow"),
            count(drafts, "draft")
        ),
        0 => format!("No write is covered. The suite only reads, with {flows}."),
        _ => format!(
            "Writes are guarded for {guarded} of {} of record, with {flows}.",
            count(written.kinds.len(), "kind")
        ),
    }
}

/// For a model: what it need not write, in a line, and then just what is left.
pub fn of_gaps(written: &ShieldReport) -> String {
    let name =
        |kind: &KindCoverage| Vec::from_iter(kind.inside.iter().chain([&kind.name]).map(String::as_str)).join(" > ");
    let guarded = written.kinds.iter().filter(|kind| kind.create.is_guarded).map(|kind| {
        let cells = kind.cells().into_iter().filter(|(_, cover)| cover.is_guarded).map(|(what, _)| what);
        format!("{} ({})", name(kind), Vec::from_iter(cells.chain(kind.actions.iter().map(String::as_str))).join(", "))
    });
    let guarded = Vec::from_iter(guarded).join("; ");
    let lacking = written.kinds.iter().flat_map(|kind| {
        kind.cells().into_iter().filter_map(move |(what, cover)| {
            Some(format!("{what} {}, whose form is on {}: {}", name(kind), kind.form, cover.why.as_ref()?))
        })
    });
    let mut text = headline(written) + "\n";
    section(&mut text, "Guarded already".into(), (!guarded.is_empty()).then_some(guarded));
    section(
        &mut text,
        "Not covered".into(),
        lacking.chain(written.not_covered.iter().map(|gap| format!("{}: {}", gap.what, gap.why))),
    );
    section(&mut text, "Errors that are there already, and that no flow expects".into(), &written.findings);
    section(&mut text, "Left in the app".into(), &written.left_behind);
    text
}

pub fn of_suite(written: &ShieldReport, bold: Emphasis<'_>) -> String {
    let mut topics = BTreeMap::<_, usize>::new();
    written.flows.iter().for_each(|flow| *topics.entry(flow.topic).or_default() += 1);
    let mut text = format!("\n{}\n", bold(&headline(written)));
    if !written.kinds.is_empty() {
        text += &table(&written.kinds, bold);
    }
    let topics = Vec::from_iter(topics.iter().map(|(topic, flows)| format!("{topic} {flows}"))).join(", ");
    section(&mut text, bold(&format!("New in \"{}\"", written.suite)), (!topics.is_empty()).then_some(topics));
    section(&mut text, bold("Not covered"), written.not_covered.iter().map(|gap| format!("{}: {}", gap.what, gap.why)));
    section(&mut text, bold("Errors that are there already, and that no flow expects"), &written.findings);
    section(&mut text, bold("Left in the app"), &written.left_behind);
    if written.kinds.iter().all(|kind| !kind.create.is_guarded)
        || written.kinds.iter().any(|kind| kind.create.why.is_some())
    {
        text += "\nWhere it is stuck, show it the way under `shield` in trodden.yaml. What it tried is in .trodden/shield/tries.log.\n";
    }
    text + if written.is_interrupted { "\nThe next call carries on from here.\n" } else { "\n" }
}
