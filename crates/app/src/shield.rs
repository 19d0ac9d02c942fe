//! Exploring an app, and shielding it with a suite.

use trodden_common::{Result, boxed};
pub use trodden_explore::coverage;
use trodden_explore::crawler;
pub use trodden_explore::crawler::{ExploreOptions, Focus, SiteMap};
use trodden_explore::shield::{self, Reporter};
pub use trodden_explore::shield::{ShieldOptions, ShieldReport};
use trodden_project::Project;
use trodden_store::Emit;

use crate::publish::share;
use crate::run::{CompletedRun, announced};
use crate::{CommentTarget, Frontend, Notice};

/// After a cancel, the map has what was found until then.
#[boxed(?Send)]
pub async fn explore(project: &Project, options: &ExploreOptions, frontend: &dyn Frontend) -> Result<SiteMap> {
    crawler::explore(project, options, &|doing| frontend.progress(doing), &frontend.cancel()).await
}

/// Explores, writes flows for what is new, and verifies them.
#[boxed(?Send)]
pub async fn write_suite(project: &Project, options: &ShieldOptions, frontend: &dyn Frontend) -> Result<ShieldReport> {
    let reporter = Reporter { tell: &|doing| frontend.progress(doing), emit: &|event| frontend.event(event) };
    shield::write_suite(project, options, &reporter, &frontend.cancel()).await
}

/// Writes the suite if that is due, and runs it. There is no run if the writing was interrupted.
#[boxed(?Send)]
pub async fn shield(
    project: &Project,
    options: &ShieldOptions,
    comment: &CommentTarget,
    frontend: &dyn Frontend,
) -> Result<(Option<ShieldReport>, Option<CompletedRun>)> {
    let (cancel, mut written) = (frontend.cancel(), None);
    if options.has_to_write(project)? {
        let report = written.insert(write_suite(project, options, frontend).await?);
        frontend.notice(Notice::WroteSuite(report));
        if report.is_interrupted {
            return Ok((written, None));
        }
    }
    // Writing may have added a person.
    let project = &Project::find(&project.root)?;
    let job = options.job(project).await?;
    let outcome = share(project, frontend, &cancel, async |emit: Emit<'_>| job.execute(emit, &cancel).await).await;
    Ok((written, Some(announced(project, &job.topic, outcome.map(CompletedRun::from), comment, frontend).await?)))
}
