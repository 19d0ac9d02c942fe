//! A failure in plain text, for terminals and CI.

use std::fmt::Write;
use std::path::Path;

use crate::{Attempt, FlowResult};

/// The rest is in the HTML report.
const MOST_LOG_LINES: usize = 5;
const MOST_DIFFERENCES: usize = 8;

/// The failing line with what stood in the way, and then [`details`]. Paths start from `root`.
pub fn explain(attempt: &Attempt, root: &Path, colour: bool) -> String {
    let mut text = match (&attempt.failure, &attempt.error) {
        (Some(failure), _) => failure.diagnostic(root).render(None, colour),
        (None, Some(error)) => return format!("error: {error}\n"),
        (None, None) => return String::new(),
    };
    text.push('\n');
    for (label, detail) in details(attempt, root) {
        // A line from a page must not be able to pass for one of ours, or for a command to a CI system.
        _ = writeln!(text, "{label:>12}: {}", detail.lines().map(str::trim).take(2).collect::<Vec<_>>().join(" "));
    }
    text
}

/// What else is known of a failure, each with a label.
pub fn details(attempt: &Attempt, root: &Path) -> Vec<(String, String)> {
    let Some(failure) = &attempt.failure else { return Vec::new() };
    let mut details = vec![(format!("step {}", failure.step), failure.awaited.to_string())];
    details.extend(
        failure
            .used_from
            .iter()
            .map(|place| ("used from".into(), format!("{}:{}", root.join(&place.path).display(), place.line))),
    );
    details.extend(attempt.heals.iter().map(|heal| ("healed".into(), heal.to_string())));
    details.extend(failure.not_healed.iter().map(|reason| ("not healed".into(), reason.to_string())));
    if let Some(candidates) = &failure.candidates {
        details.extend(candidates.items.iter().map(|item| (candidates.kind.to_string(), item.to_string())));
    }
    let is_at_screenshot = attempt.failing_screenshots().any(|(_, it)| it.headline() == *failure.message);
    if is_at_screenshot {
        details.extend(screenshot_details(attempt, root).into_iter().skip(1));
    }
    details.extend(failure.url.iter().map(|url| ("page".into(), url.to_string())));
    for entries in attempt.log.entries().chunk_by(|a, b| a.0 == b.0) {
        let (earlier, latest) = entries.split_at(entries.len().saturating_sub(MOST_LOG_LINES));
        details.extend(
            earlier
                .first()
                .map(|(kind, _)| ((*kind).to_owned(), format!("({} earlier ones are in the report)", earlier.len()))),
        );
        details.extend(latest.iter().map(|(kind, entry)| ((*kind).to_owned(), entry.to_string())));
    }
    details.extend(failure.screenshot.iter().map(|path| ("screenshot".into(), root.join(path).display().to_string())));
    if !is_at_screenshot {
        details.extend(screenshot_details(attempt, root));
    }
    details
}

/// For each screenshot that failed: that it did, what changed, and the picture that shows it best.
fn screenshot_details(attempt: &Attempt, root: &Path) -> Vec<(String, String)> {
    let mut details = Vec::new();
    for (step, comparison) in attempt.failing_screenshots() {
        details.push(("also", comparison.headline()));
        let (told, untold) = comparison.differences.split_at(comparison.differences.len().min(MOST_DIFFERENCES));
        details.extend(told.iter().map(|difference| ("changed", difference.description.to_string())));
        details.extend(untold.first().map(|_| ("changed", format!("(and {} more, in the report)", untold.len()))));
        details.extend(comparison.proposed_masks.iter().map(|mask| ("mask", mask.to_string())));
        let picture = comparison.difference.as_ref().map(|it| ("difference", it));
        let picture = picture.or(step.screenshot.as_ref().map(|it| ("picture", it)));
        details.extend(picture.map(|(label, path)| (label, root.join(path).display().to_string())));
    }
    details.into_iter().map(|(label, detail)| (label.to_owned(), detail)).collect()
}

/// What the proof showed, and what would make the flow stronger.
pub fn explain_proof(result: &FlowResult) -> String {
    let mut lines = Vec::new();
    if let Some(proof) = result.proof.as_ref().filter(|proof| proof.extra_runs > 0 || proof.missed().count() > 0) {
        let (noticed, all) = (proof.trials.len() - proof.missed().count(), proof.trials.len() + proof.untried);
        lines.push(("proof", format!("noticed {noticed} of {all} sabotages, in {} extra runs", proof.extra_runs)));
        lines.extend(proof.missed().map(|trial| ("missed", format!("{}; {}", trial.sabotage, trial.outcome))));
        lines.extend(proof.doubts.iter().map(|doubt| ("untried", doubt.to_string())));
        lines.extend(
            (proof.untried > 0)
                .then(|| ("untried", format!("{}; a higher `--max-sabotages` tries them", proof.untried))),
        );
        lines.extend(proof.notes.iter().map(|note| ("note", note.to_string())));
        lines.extend(result.proposal.iter().flat_map(|it| &it.steps).map(|step| ("proposed", step.to_string())));
        lines.extend(
            result.proposal.as_ref().map(|_| ("help", "`trodden verify --strengthen` applies that".to_owned())),
        );
    }
    labelled(lines)
}

/// What verifying has left in the app.
pub fn explain_leftovers(result: &FlowResult) -> String {
    let help = result.left_behind.first().map(|_| ("help", "`trodden tidy` tries again to remove that".to_owned()));
    labelled(result.left_behind.iter().map(|records| ("left", records.to_string())).chain(help))
}

fn labelled(lines: impl IntoIterator<Item = (&'static str, String)>) -> String {
    lines.into_iter().map(|(label, line)| format!("{label:>12}: {}\n", line.replace('\n', " "))).collect()
}
