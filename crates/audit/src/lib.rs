//! `trodden audit`: what scanners find in the code, what probes find in the running app, and where the two agree.

mod dynamic;
mod finding;
mod handler;
mod join;
mod kept;
mod output;
mod probes;
mod report;
mod scan;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_explore::shield::Reporter;
use trodden_project::Project;

pub use self::finding::{Code, Finding, Source};
pub use self::kept::{Reported, accept, add_reported, last};
pub use self::probes::{Depth, Focus, ProbeOptions, Severity, own_origins};
pub use self::report::Report;
pub use self::scan::{Release, fetch_database, missing_scanners};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Static,
    Dynamic,
    #[default]
    Full,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunMode {
    // Rerun the security suite, if there is one.
    Auto,
    // Probe afresh.
    #[default]
    Interactive,
}

#[derive(Clone, Default)]
pub struct AuditOptions {
    pub mode: Mode,
    /// The default is the project's root.
    pub directory: Option<PathBuf>,
    /// Beside those of trodden.yaml.
    pub rules: Vec<PathBuf>,
    /// The least that is reported.
    pub severity: Severity,
    pub run_mode: RunMode,
    pub probing: ProbeOptions,
}

/// The report is also kept, for [`last`]. That of a cancelled audit is not, since it would take the place of a whole one.
pub async fn audit(
    project: &Project,
    options: &AuditOptions,
    reporter: &Reporter<'_>,
    cancel: &CancellationToken,
) -> Result<Report> {
    let mut report = Report::new(options);
    let has_app = options.probing.app.environment(project)?.url.is_some();
    if options.mode == Mode::Dynamic || (options.mode == Mode::Full && has_app) {
        crate::probes::own_origins(project, &options.probing.app)?;
    }
    if options.mode != Mode::Dynamic {
        let directory = options.directory.clone().unwrap_or_else(|| project.root.join("."));
        if !directory.is_dir() {
            return Err(Error::Request(format!("there is no folder {}", directory.display())));
        }
        scan::scan(project, (&directory, options), &mut report, reporter.tell, cancel).await?;
    }
    if options.mode != Mode::Static && !cancel.is_cancelled() {
        match dynamic::audit(project, options, &mut report, reporter, cancel).await {
            // What the scanners have found is still worth telling.
            Err(error) if options.mode == Mode::Full => {
                report.incomplete.push(format!("the app was not probed: {error}"))
            }
            outcome => outcome?,
        }
    }
    report.is_interrupted = cancel.is_cancelled();
    report.findings = join::join(report.findings);
    if !report.is_interrupted {
        kept::keep(project, &report)?;
    }
    kept::complete(&Project::find(&project.root)?, report)
}
