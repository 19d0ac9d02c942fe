//! The security audit.

pub use trodden_audit::{
    AuditOptions, Depth, Focus, Mode, ProbeOptions, Report, Reported, RunMode, Severity, accept, last, own_origins,
};
use trodden_common::{Result, boxed};
use trodden_explore::shield::Reporter;
use trodden_project::Project;

use crate::{Frontend, Notice};

/// Unless it is cancelled, the report is kept for [`last`], and shared with the team.
#[boxed(?Send)]
pub async fn audit(project: &Project, options: &AuditOptions, frontend: &dyn Frontend) -> Result<Report> {
    let reporter = Reporter { tell: &|doing| frontend.progress(doing), emit: &|event| frontend.event(event) };
    let report = trodden_audit::audit(project, options, &reporter, &frontend.cancel()).await?;
    if !report.is_interrupted {
        frontend.notice(Notice::Shared(&trodden_team::runs::share_audit(project, &report).await));
    }
    Ok(report)
}
