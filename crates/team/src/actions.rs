//! What GitHub Actions tells a job, and what a job can tell it.

use std::io::Write;
use std::path::Path;

use serde_json::Value;
use trodden_flow::fs;
use trodden_project::Project;
use trodden_store::report::first_differences;
use trodden_store::{RunReport, Verdict};

use crate::github_site::{PullRequest, Site};
use crate::variable;

pub fn is_here() -> bool {
    variable("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// What has started the workflow. Null elsewhere.
pub fn event() -> Value {
    let bytes = variable("GITHUB_EVENT_PATH").filter(|_| is_here()).and_then(|path| std::fs::read(path).ok());
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

pub fn pull_request() -> Option<PullRequest> {
    event()["pull_request"]["html_url"].as_str()?.parse().ok()
}

pub fn link_to_job() -> Option<String> {
    let (repository, id) = (variable("GITHUB_REPOSITORY")?, variable("GITHUB_RUN_ID")?);
    Some(format!("{}/{repository}/actions/runs/{id}", Site::of_this_machine().web))
}

/// The workflow commands that mark each failing line, and each flow that was healed.
pub fn annotations(project: &Project, report: &RunReport) -> String {
    let workspace = variable("GITHUB_WORKSPACE").unwrap_or_default();
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| escape(text).replace(':', "%3A").replace(',', "%2C");
    let mut lines = String::new();
    for flow in &report.flows {
        let Some(attempt) = flow.deciding_attempt() else { continue };
        let level = if matches!(flow.verdict, Verdict::Failed | Verdict::Error) { "error" } else { "warning" };
        let (path, (line, column), message) = match (flow.verdict, &attempt.failure, &attempt.error) {
            (Verdict::Passed | Verdict::Skipped | Verdict::Cancelled, ..) => continue,
            (_, Some(it), _) => {
                let differences =
                    String::from_iter(first_differences(&attempt.differences).map(|it| format!("\ndiffers: {it}")));
                (
                    &it.place.path,
                    (it.place.line, it.place.column),
                    format!("{}: {}{differences}", it.awaited, it.message),
                )
            }
            (_, _, Some(error)) => (&flow.path, (1, 1), error.to_string()),
            _ => (&flow.path, (1, 1), String::from_iter(attempt.heals.iter().map(|heal| format!("healed {heal}\n")))),
        };
        let (file, title) =
            (property(&fs::relative(&project.root.join(path), Path::new(&workspace))), property(&flow.name));
        lines += &format!("::{level} file={file},line={line},col={column},title={title}::{}\n", escape(message.trim()));
    }
    lines
}

/// Adds to the job's own page.
pub fn summarise(markdown: &str) {
    let file = variable("GITHUB_STEP_SUMMARY")
        .and_then(|path| std::fs::File::options().append(true).create(true).open(path).ok());
    _ = file.map(|mut file| writeln!(file, "{markdown}"));
}
