//! A run as one HTML page.

use std::path::Path;

use askama::Template;
use trodden_common::format_millis;
use trodden_visual::{Comparison, ScreenshotOutcome};

use crate::report::pictures::{POLICY, Pictures, SLIDER_SCRIPT, data_address};
use crate::result::{Attempt, FlowResult, RunReport, SourcePlace, StepRecord, Verdict};

/// One page that holds its styles and pictures, and loads nothing. Its only script moves the sliders.
pub fn html(report: &RunReport, root: &Path) -> String {
    let mut flows: Vec<_> = report.flows.iter().collect();
    let urgency = [
        Verdict::Failed,
        Verdict::Error,
        Verdict::Quarantined,
        Verdict::Flaky,
        Verdict::Healed,
        Verdict::Cancelled,
        Verdict::Passed,
    ];
    flows.sort_by_key(|flow| urgency.iter().position(|verdict| *verdict == flow.verdict).unwrap_or(urgency.len()));
    Page { report, flows, root }.render().expect("writing to memory cannot fail")
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a RunReport,
    /// Those that need a look come first.
    flows: Vec<&'a FlowResult>,
    root: &'a Path,
}

impl Page<'_> {
    fn time(&self, millis: &u64) -> String {
        format_millis(*millis)
    }

    /// The picture to show for a step, as a data address.
    fn picture(&self, attempt: &Attempt, index: &usize) -> Option<String> {
        let step = &attempt.steps[*index];
        let failing =
            attempt.failure.as_ref().filter(|failure| failure.step == index + 1).and_then(|it| it.screenshot.as_ref());
        let path = failing.or(step.screenshot.as_ref()).or(step.frame.as_ref())?;
        data_address(&self.root.join(path))
    }

    fn pictures(&self, step: &StepRecord, comparison: &Comparison) -> Pictures {
        let paths = [&comparison.expected, &step.screenshot, &comparison.difference];
        Pictures::new(
            paths.map(|path| Some(self.root.join(path.as_ref()?))),
            comparison.outcome != ScreenshotOutcome::Unsteady,
        )
    }

    fn has_sliders(&self) -> bool {
        let mut attempts = self.flows.iter().flat_map(|flow| &flow.attempts);
        attempts.any(|attempt| attempt.failing_screenshots().any(|(_, it)| it.expected.is_some()))
    }

    fn has_pictures(&self, attempt: &Attempt) -> bool {
        attempt.failure.as_ref().is_some_and(|failure| failure.screenshot.is_some())
            || attempt.steps.iter().any(|step| step.frame.is_some() || step.screenshot.is_some())
    }

    fn has_failed_at(&self, attempt: &Attempt, index: &usize) -> bool {
        attempt.failure.iter().chain(&attempt.later_failures).any(|failure| failure.step == index + 1)
            || attempt.steps[*index].comparison.as_ref().is_some_and(|comparison| comparison.outcome.fails())
    }

    /// The step whose picture shows at first.
    fn opens_at(&self, attempt: &Attempt) -> usize {
        let last_pictured = attempt.steps.iter().rposition(|step| step.frame.is_some() || step.screenshot.is_some());
        attempt.failure.as_ref().map(|failure| failure.step.saturating_sub(1)).or(last_pictured).unwrap_or_default()
    }

    fn is_telling(&self, flow: &FlowResult, attempt: &Attempt) -> bool {
        flow.deciding_attempt().is_some_and(|telling| std::ptr::eq(telling, attempt))
    }

    /// The line before, at and after the marked stretch.
    fn split(&self, place: &SourcePlace) -> [String; 3] {
        let mut characters = place.text.chars();
        [place.column.saturating_sub(1), place.length, usize::MAX]
            .map(|count| characters.by_ref().take(count).collect())
    }
}
