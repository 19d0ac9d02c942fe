//! A run in Markdown. All text from flows and pages is in code spans, where nothing is a link, a tag or a mention.

use std::fmt::{Display, Write};

use trodden_common::{count, format_millis};
use trodden_store::report::{Cause, causes, first_differences};
use trodden_store::{Change, FlowResult, RunReport, Verdict};

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for the marker and the last lines.
const LONGEST: usize = 60_000;
const MOST_UNGUARDED: usize = 50;
const MOST_CAUSES: usize = 5;
const LONGEST_SPAN: usize = 300;

pub fn render(report @ RunReport { run, flows }: &RunReport, topic: &str, link: Option<&str>) -> String {
    let (totals, score) = (run.totals, report.score());
    let is_whole = run.millis.is_some() && totals.errors + totals.cancelled == 0;
    let mark = if totals.failed > 0 {
        "❌"
    } else if is_whole && totals.all() > totals.skipped && score.as_ref().is_none_or(|it| it.weak == 0) {
        "✅"
    } else {
        "⚠️"
    };
    let checkout = run.checkout.as_ref();
    let against = checkout.and_then(|it| it.held_against(|name| code(name)));
    // With no server, a CI machine has nothing to compare with, and every flow would be new.
    let changes = Some(totals.changes()).filter(|it| {
        !it.is_empty() && (checkout.is_some_and(|it| it.by.is_some()) || totals.new + totals.skipped < totals.all())
    });
    let facts = [
        changes.map(|it| format!("**{it}**{}", against.map(|base| format!(" against {base}")).unwrap_or_default())),
        Some(code(if topic.is_empty() { &run.environment } else { topic })),
        checkout.and_then(|it| it.commit.as_ref()).map(|commit| code(String::from_iter(commit.chars().take(7)))),
        run.millis.map(format_millis),
        link.map(|link| format!("[details](<{}>)", link.replace(['<', '>', '\n'], ""))),
    ];
    let headline = score.as_ref().filter(|_| run.millis.is_some()).map_or(run.outcome(), ToString::to_string);
    let mut text =
        format!("### {mark} Trodden: {headline}\n\n{}\n", Vec::from_iter(facts.into_iter().flatten()).join(" · "));

    if flows.is_empty() {
        text += "\nNo flow could be run. The job's log says why.\n";
    }
    let unguarded = Vec::from_iter(score.iter().flat_map(|it| &it.unguarded).take(MOST_UNGUARDED).map(code));
    text.extend(unguarded.first().map(|_| format!("\n**Writes that no test guards**: {}\n", unguarded.join(", "))));
    for Cause { text: cause, flows } in causes(flows).into_iter().take(MOST_CAUSES) {
        _ = writeln!(text, "\n**{} flows failed for one cause**: {}", flows.len(), code(cause));
    }
    let mut left_out = 0;
    for heading in ["Regressions", "Weak", "Failed", "Could not run", "Flaky", "Healed", "Fixed"] {
        let mut lead = format!("\n**{heading}**\n\n");
        for entry in flows.iter().filter(|flow| heading_of(flow) == Some(heading)).map(entry_for) {
            if left_out == 0 && text.len() + entry.len() < LONGEST {
                text.extend([std::mem::take(&mut lead), entry]);
            } else {
                left_out += 1;
            }
        }
    }
    if left_out > 0 {
        _ = write!(text, "\nThere is no room here for {left_out} more.\n");
    }
    if totals.to_review > 0 {
        _ = write!(text, "\n{} for `trodden review`.\n", count(totals.to_review, "item"));
    }
    text
}

fn heading_of(flow: &FlowResult) -> Option<&'static str> {
    Some(match (flow.verdict, flow.change) {
        (Verdict::Quarantined, _) => "Failed in quarantine",
        (_, Some(Change::Regression)) => "Regressions",
        (Verdict::Failed, _) => "Failed",
        (Verdict::Error, _) => "Could not run",
        (Verdict::Flaky, _) => "Flaky",
        (Verdict::Healed, _) => "Healed",
        (_, Some(Change::Fix)) => "Fixed",
        _ if flow.proof.as_ref().is_some_and(|it| it.missed().next().is_some()) => "Weak",
        _ => return None,
    })
}

fn entry_for(flow: &FlowResult) -> String {
    let attempt = flow.deciding_attempt();
    let failure = attempt.and_then(|attempt| attempt.failure.as_ref());
    let place = failure.map_or(flow.path.clone(), |it| format!("{}:{}", it.place.path, it.place.line));
    let mut text = format!("- {} in {}\n", code(&flow.name), code(place));
    let differences = attempt.iter().flat_map(|attempt| first_differences(&attempt.differences));
    text.extend(differences.map(|it| format!("  - differs from the last pass: {}\n", code(it))));
    text.extend(failure.map(|it| format!("  - step {}, {}: {}\n", it.step, code(&it.awaited), code(&it.message))));
    text.extend(attempt.and_then(|attempt| attempt.error.as_ref()).map(|error| format!("  - {}\n", code(error))));
    let missed = flow.proof.iter().flat_map(|it| it.missed()).take(10);
    text.extend(missed.map(|it| format!("  - {}: {}\n", code(&it.sabotage), code(&it.outcome))));
    text.extend(flow.proposal.iter().flat_map(|it| &it.steps).take(20).map(|line| format!("    - {}\n", code(line))));
    for heal in flow.attempts.iter().flat_map(|attempt| &attempt.heals).filter(|heal| heal.is_confirmed).take(10) {
        let confidence = trodden_heal::percent(heal.confidence);
        _ = writeln!(
            text,
            "  - step {}: {} → {}, confidence {confidence}",
            heal.step,
            code(&heal.old),
            code(&heal.new)
        );
    }
    text
}

/// On one line, and without the one character that could end the span.
fn code(text: impl Display) -> String {
    let words = Vec::from_iter(text.to_string().split_whitespace().map(|word| word.replace('`', "'"))).join(" ");
    let kept = String::from_iter(words.chars().filter(|it| !it.is_control()).take(LONGEST_SPAN));
    format!("`{}{}`", if kept.is_empty() { " " } else { &kept }, if kept.len() < words.len() { "…" } else { "" })
}
