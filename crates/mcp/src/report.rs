//! Runs and verifications, in the few lines that an agent needs to act on them.

use std::fmt::Write;

use trodden_app::agent::{SaveOutcome, SavedFlow, failure, untrusted};
use trodden_common::format_millis;
use trodden_project::Project;
use trodden_proof::Strength;
use trodden_store::report::{Cause, causes, proof_details};
use trodden_store::{Change, FlowResult, RunReport, Verdict};

/// Past so many, cases that passed with nothing new are only counted.
const MOST_CASES: usize = 60;
const MOST_EXPLAINED: usize = 8;
const MOST_SABOTAGES: usize = 4;

/// `prefix` goes before the run's id.
pub fn of_run(project: &Project, RunReport { run, flows }: &RunReport, prefix: &str) -> String {
    let (outcome, time) =
        (run.outcome(), run.millis.map(|it| format!(" in {}", format_millis(it))).unwrap_or_default());
    let totals = run.totals;
    let mut text = format!(
        "Run {prefix}{} on {}: {outcome}{time}. Regressions {}, fixes {}, new {}.\n",
        run.id, run.environment, totals.regressions, totals.fixes, totals.new
    );
    let is_news =
        |result: &&FlowResult| result.verdict != Verdict::Passed || result.change.is_some_and(|it| it != Change::New);
    let listed = Vec::from_iter(flows.iter().filter(|result| flows.len() <= MOST_CASES || is_news(result)));
    let (mut lines, mut explained) = (String::new(), 0);
    for result in &listed {
        let change = result.change.map(|change| change.to_string());
        let remarks = String::from_iter(
            change.into_iter().chain(result.notes.iter().map(|it| it.to_string())).map(|it| format!("; {it}")),
        );
        _ = writeln!(
            lines,
            "{}: {} ({}) {}{remarks}",
            result.verdict,
            result.name,
            result.id,
            format_millis(result.millis)
        );
        if result.verdict == Verdict::Healed {
            result.attempts.iter().flat_map(|it| &it.heals).for_each(|heal| _ = writeln!(lines, "  {heal}"));
        } else if matches!(result.verdict, Verdict::Failed | Verdict::Error) {
            explained += 1;
            lines.extend((explained <= MOST_EXPLAINED).then(|| failure(project, result)));
        }
    }
    for Cause { text, flows } in causes(flows) {
        let ids = Vec::from_iter(flows.iter().take(MOST_EXPLAINED).map(|it| it.id.as_str())).join(", ");
        _ = writeln!(lines, "{} failed for one cause ({ids}): {text}", flows.len());
    }
    if listed.len() < flows.len() {
        _ = writeln!(lines, "{} more passed", flows.len() - listed.len());
    }
    text += &untrusted(&lines);
    if totals.to_review > 0 {
        _ = write!(text, "\nRepairs or screenshots wait for the user's `trodden review`: {}.", totals.to_review);
    }
    text
}

pub fn of_saved(project: &Project, saved: &SavedFlow) -> String {
    let SavedFlow { name, path, outcome, result, strengthened, .. } = saved;
    let strength = result.as_ref().and_then(|result| result.proof.as_ref()).map(|proof| proof.strength);
    let verdict = match (outcome, strength) {
        (SaveOutcome::Approved, Some(Strength::Strong)) => "VERIFIED, strong: it fails whenever the app is sabotaged",
        (SaveOutcome::Approved, Some(Strength::Weak)) => {
            "VERIFIED, but weak: it passes although the app is sabotaged. Expect the effect after a reload, and save again"
        }
        (SaveOutcome::Approved, Some(Strength::Unproven)) => {
            "VERIFIED, but unproven: not every sabotage could be tried, for the reasons below. Do not call it strong"
        }
        (SaveOutcome::Approved, _) => "VERIFIED, but status-only: it expects nothing. Add an `expect`, and save again",
        (SaveOutcome::KnownBug, _) => {
            "KNOWN BUG: it failed at the same expectation twice. It runs, and is red until the app is fixed"
        }
        (SaveOutcome::Draft, _) => "NOT VERIFIED: it is a draft, which `run` skips. Fix the step below, and save again",
        (SaveOutcome::Unchanged, _) => "NOT VERIFIED: the earlier version stays. Fix the step below, and save again",
    };
    let id = result.as_ref().map(|result| format!(", id {}", result.id)).unwrap_or_default();
    let mut lines = String::from_iter(strengthened.iter().map(|step| format!("  added by the proof: {step}\n")));
    if let Some(result) = result {
        if *outcome != SaveOutcome::Approved {
            lines += &failure(project, result);
            lines.extend((result.verdict == Verdict::Cancelled).then_some("  it was cancelled\n"));
        } else if matches!(strength, Some(Strength::Weak | Strength::Unproven)) {
            let line = |(label, text): (&str, String)| format!("  {label}: {}\n", text.replace('\n', " ").trim_end());
            lines.extend(proof_details(result).into_iter().map(line));
        } else if let Some(proof) = &result.proof {
            lines.extend(proof.trials.iter().take(MOST_SABOTAGES).map(|it| format!("  noticed: {}\n", it.sabotage)));
            lines.extend(proof.notes.iter().map(|note| format!("  note: {note}\n")));
            lines.extend(proof.only_reads.then_some("  note: it only reads, and stores nothing\n"));
        }
        lines.extend(
            result.left_behind.iter().map(|it| format!("  left in the app, for the user's `trodden tidy`: {it}\n")),
        );
        lines
            .extend(result.notes.iter().filter(|note| !note.is_about_approval).map(|note| format!("  note: {note}\n")));
    }
    let lines = if lines.is_empty() { lines } else { untrusted(&lines) + "\n" };
    format!("{} ({}{id})\n{verdict}.\n{lines}", serde_json::Value::from(&**name), project.name_of(path))
}
