//! A run as JUnit XML.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use crate::report::text::explain;
use crate::result::{Attempt, FlowResult, RunReport, Verdict};

/// JUnit XML with a suite for each folder of flows. A flow that could not run is an error, not a failure.
pub fn junit(report: &RunReport) -> String {
    let mut suites = IndexMap::new();
    for flow in &report.flows {
        let folder = flow.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        suites.entry(folder).or_insert_with(|| TestSuite::new(folder)).add_test_case(case(flow));
    }
    if report.run.millis.is_none() {
        suites.entry(".").or_insert_with(|| TestSuite::new(".")).add_test_case(not_ended(&report.run.outcome()));
    }
    let mut junit = Report::new("trodden");
    junit.set_timestamp(report.run.started).set_time(Duration::from_millis(report.run.millis.unwrap_or_default()));
    junit.add_test_suites(suites.into_values()).to_string().expect("writing to memory cannot fail")
}

/// For a run that has no results yet, and may never get any.
pub fn junit_without_results() -> String {
    let mut suite = TestSuite::new(".");
    suite.add_test_case(not_ended("no results: the run was refused or killed, or is still under way"));
    Report::new("trodden").add_test_suite(suite).to_string().expect("writing to memory cannot fail")
}

fn not_ended(why: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(why);
    TestCase::new("The run ends", status)
}

fn case(flow: &FlowResult) -> TestCase {
    let mut status = match flow.verdict {
        Verdict::Passed | Verdict::Healed | Verdict::Flaky => TestCaseStatus::success(),
        Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error | Verdict::Cancelled => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Skipped | Verdict::Quarantined => TestCaseStatus::skipped(),
    };
    match (flow.verdict, flow.deciding_attempt()) {
        (Verdict::Flaky, Some(attempt)) => {
            let mut rerun = TestRerun::new(NonSuccessKind::Failure);
            rerun.set_message(message(attempt)).set_description(explain(attempt, Path::new(""), false));
            status.add_rerun(rerun);
        }
        (Verdict::Failed | Verdict::Quarantined | Verdict::Error, Some(attempt))
            if attempt.verdict() != Verdict::Passed =>
        {
            status.set_message(message(attempt)).set_description(explain(attempt, Path::new(""), false));
        }
        _ => _ = status.set_message(flow.notes.first().map_or(flow.verdict.to_string(), ToString::to_string)),
    }
    let mut case = TestCase::new(&*flow.name, status);
    case.set_classname(&flow.path).set_time(Duration::from_millis(flow.millis));
    if let Some(browser) = &flow.browser {
        case.add_property(("browser", &**browser));
    }
    let heals: String =
        flow.attempts.iter().flat_map(|attempt| &attempt.heals).map(|heal| format!("healed {heal}\n")).collect();
    if !heals.is_empty() {
        case.set_system_out(heals);
    }
    case
}

fn message(attempt: &Attempt) -> &str {
    attempt.failure.as_ref().map(|failure| &failure.message).or(attempt.error.as_ref()).map_or("", |message| message)
}
