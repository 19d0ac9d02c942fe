//! A run as one HTML page.

use std::path::Path;

use askama::Template;
use trodden_common::format_millis;

use crate::report::pictures::{data_address, policy};
use crate::report::{VIEWER_SCRIPT, Viewer, causes, explain};
use crate::result::{Attempt, FlowResult, RunReport, Trial, Verdict};

/// One page that holds its styles, pictures and traces, and loads nothing. Its only script is the viewer.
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

    fn viewer(&self, flow: &usize, number: &usize, attempt: &Attempt) -> Viewer {
        Viewer::of_attempt(format!("{flow}-{number}"), attempt, |name| data_address(&self.root.join(name)))
            .or_else(explain(attempt, "".as_ref(), false))
    }

    fn viewer_of_trial(&self, flow: &usize, number: &usize, trial: &Trial) -> Option<Viewer> {
        Viewer::of_trial(format!("{flow}-trial-{number}"), trial, |name| data_address(&self.root.join(name)))
    }

    /// From 1, in the page's order.
    fn number_of(&self, flow: &FlowResult) -> usize {
        self.flows.iter().position(|it| std::ptr::eq(*it, flow)).map_or(0, |at| at + 1)
    }

    fn is_telling(&self, flow: &FlowResult, attempt: &Attempt) -> bool {
        flow.deciding_attempt().is_some_and(|telling| std::ptr::eq(telling, attempt))
    }
}
