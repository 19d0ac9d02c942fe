//! A failure in plain text, for terminals and CI.

use std::fmt::Write;
use std::path::Path;

use trodden_trace::Difference;

use crate::result::{Attempt, FlowResult};

/// The rest is in the HTML report.
const MOST_LOG_LINES: usize = 5;
const MOST_DIFFERENCES: usize = 8;

/// What went otherwise than when the flow passed, the failing line with what stood in the way, and then [`details`]. Paths start from `root`.
pub fn explain(attempt: &Attempt, root: &Path, colour: bool) -> String {
    let mut text = match (&attempt.failure, &attempt.error) {
        (Some(failure), _) => {
            let changed = first_differences(&attempt.differences).map(|it| format!("differs: {it}\n"));
            String::from_iter(changed) + &failure.diagnostic(root).render(None, colour)
        }
        (None, Some(error)) => return format!("error: {error}\n"),
        (None, None) => return String::new(),
    };
    text.push('\n');
    for Detail { label, text: detail, .. } in details(attempt, root) {
        // A line from a page must not be able to pass for one of ours, or for a command to a CI system.
        _ = writeln!(text, "{label:>12}: {}", detail.lines().map(str::trim).take(2).collect::<Vec<_>>().join(" "));
    }
    text
}

/// The one or two that a short account has room for. A slight one is told only if there is no other.
pub fn first_differences(all: &[Difference]) -> impl Iterator<Item = &Difference> {
    all.iter().take(2).enumerate().filter(|(at, it)| *at == 0 || !it.is_slight).map(|(_, it)| it)
}

/// One line of what is known of a failure.
pub struct Detail {
    pub kind: DetailKind,
    pub label: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DetailKind {
    /// What the failing step was to do.
    Step,
    /// The path of a picture or a video.
    Picture,
    Other,
}

impl Detail {
    pub fn new(label: impl ToString, text: impl ToString) -> Self {
        Self { kind: DetailKind::Other, label: label.to_string(), text: text.to_string() }
    }

    fn picture(label: &str, path: &Path) -> Self {
        Self { kind: DetailKind::Picture, ..Self::new(label, path.display()) }
    }
}

/// What else is known of a failure.
pub fn details(attempt: &Attempt, root: &Path) -> Vec<Detail> {
    let Some(failure) = &attempt.failure else { return Vec::new() };
    let mut details =
        vec![Detail { kind: DetailKind::Step, ..Detail::new(format!("step {}", failure.step), &failure.awaited) }];
    details.extend(failure.page_says.iter().map(|text| Detail::new("page says", text)));
    details.extend(
        failure
            .used_from
            .iter()
            .map(|place| Detail::new("used from", format!("{}:{}", root.join(&place.path).display(), place.line))),
    );
    details.extend(attempt.heals.iter().map(|heal| Detail::new("healed", heal)));
    details.extend(failure.not_healed.iter().map(|reason| Detail::new("not healed", reason)));
    if let Some(candidates) = &failure.candidates {
        details.extend(candidates.items.iter().map(|item| Detail::new(candidates.kind, item)));
    }
    // A screenshot fails the attempt at its end, when nothing is said of the page.
    let comparison = attempt.steps.get(failure.step.wrapping_sub(1)).and_then(|step| step.comparison.as_ref());
    let is_at_screenshot = failure.url.is_none() && comparison.is_some_and(|it| it.outcome.fails());
    if is_at_screenshot {
        details.extend(screenshot_details(attempt, root).into_iter().skip(1));
    }
    details.extend(
        attempt
            .later_failures
            .iter()
            .map(|later| Detail::new("also failed", format!("line {}: {}", later.place.line, later.message))),
    );
    details.extend(failure.url.iter().map(|url| Detail::new("page", url)));
    for entries in attempt.log.entries().chunk_by(|a, b| a.0 == b.0) {
        let (earlier, latest) = entries.split_at(entries.len().saturating_sub(MOST_LOG_LINES));
        details.extend(
            earlier
                .first()
                .map(|(kind, _)| Detail::new(kind, format!("({} earlier ones are in the report)", earlier.len()))),
        );
        details.extend(latest.iter().map(|(kind, entry)| Detail::new(kind, entry)));
    }
    details.extend(failure.screenshot.iter().map(|path| Detail::picture("screenshot", &root.join(path))));
    if !is_at_screenshot {
        details.extend(screenshot_details(attempt, root));
    }
    details.extend(attempt.video.iter().map(|path| Detail::picture("video", &root.join(path))));
    details
}

/// For each screenshot that failed: that it did, what changed, and the picture that shows it best.
fn screenshot_details(attempt: &Attempt, root: &Path) -> Vec<Detail> {
    let mut details = Vec::new();
    for (step, comparison) in attempt.failing_screenshots() {
        details.push(Detail::new("also", comparison.headline()));
        let (told, untold) = comparison.differences.split_at(comparison.differences.len().min(MOST_DIFFERENCES));
        details.extend(told.iter().map(|difference| Detail::new("changed", &difference.description)));
        details.extend(
            untold.first().map(|_| Detail::new("changed", format!("(and {} more, in the report)", untold.len()))),
        );
        details.extend(comparison.proposed_masks.iter().map(|mask| Detail::new("mask", mask)));
        let picture = comparison.difference.as_ref().map(|it| ("difference", it));
        let picture = picture.or(step.screenshot.as_ref().map(|it| ("picture", it)));
        details.extend(picture.map(|(label, path)| Detail::picture(label, &root.join(path))));
    }
    details
}

/// What the proof showed, and what would make the flow stronger.
pub fn explain_proof(result: &FlowResult) -> String {
    let lines = proof_details(result);
    let can_strengthen = result.proposal.is_some() && !lines.is_empty();
    let help = match trodden_project::is_code(Path::new(&result.path)) {
        true => "`trodden prove --strengthen` offers that as a patch",
        false => "`trodden verify --strengthen` applies that",
    };
    let help = can_strengthen.then(|| ("help", help.to_owned()));
    labelled(lines.into_iter().chain(help))
}

/// The same as labelled lines, without advice for the command line.
pub fn proof_details(result: &FlowResult) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    if let Some(proof) = result.proof.as_ref().filter(|it| it.extra_runs + it.missed().count() + it.doubts.len() > 0) {
        let (noticed, all) = (proof.trials.len() - proof.missed().count(), proof.trials.len() + proof.untried);
        let tally = format!("noticed {noticed} of {all} sabotages, in {} extra runs", proof.extra_runs);
        lines.extend((proof.extra_runs > 0 || noticed < all).then_some(("proof", tally)));
        for trial in proof.missed() {
            lines.push(("missed", format!("{}; {}", trial.sabotage, trial.outcome)));
            lines.extend(trial.differences.first().map(|it| ("differs", it.to_string())));
        }
        lines.extend(proof.doubts.iter().map(|doubt| ("untried", doubt.to_string())));
        lines.extend(
            (proof.untried > 0)
                .then(|| ("untried", format!("{}; a higher `--max-sabotages` tries them", proof.untried))),
        );
        lines.extend(proof.notes.iter().map(|note| ("note", note.to_string())));
        lines.extend(result.proposal.iter().flat_map(|it| &it.steps).map(|step| ("proposed", step.to_string())));
    }
    lines
}

/// What verifying has left in the app.
pub fn explain_leftovers(result: &FlowResult) -> String {
    let help = result.left_behind.first().map(|_| ("help", "`trodden tidy` tries again to remove that".to_owned()));
    labelled(result.left_behind.iter().map(|records| ("left", records.to_string())).chain(help))
}

fn labelled(lines: impl IntoIterator<Item = (&'static str, String)>) -> String {
    lines.into_iter().map(|(label, line)| format!("{label:>12}: {}\n", line.replace('\n', " "))).collect()
}
