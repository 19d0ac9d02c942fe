//! Telling the team and GitHub what has come of a run.

use tokio_util::sync::CancellationToken;
use trodden_common::{Result, boxed};
use trodden_project::Project;
use trodden_store::{Emit, Run};
use trodden_team::actions;
use trodden_team::github::{self, PullRequest};
use trodden_team::runs::{self, ShareStatus};

use crate::{Frontend, Notice};

/// Where on GitHub a run's results go. The default is nowhere.
#[derive(Clone, Default)]
pub struct CommentTarget {
    pull_request: Option<PullRequest>,
    /// The pull request is only the one that this job happens to test.
    is_implied: bool,
    annotates: bool,
}

impl CommentTarget {
    pub fn named(pull_request: Option<PullRequest>) -> Self {
        Self { pull_request, ..Self::default() }
    }

    /// In GitHub Actions the job's log and summary get the results too, and so does its own pull request, unless
    /// another is named or no comment is wanted.
    pub fn for_ci(named: Option<PullRequest>, comments: bool) -> Self {
        let is_implied = named.is_none();
        let pull_request = named.or_else(|| actions::pull_request().filter(|_| comments));
        Self { pull_request, is_implied, annotates: actions::is_here() }
    }

    /// Tells of the run. If there was none, an earlier commit's green comment must not stay.
    #[boxed(?Send)]
    pub(crate) async fn announce(
        &self,
        project: &Project,
        topic: &str,
        run: Option<(&Run, &ShareStatus)>,
        frontend: &dyn Frontend,
    ) -> Result<()> {
        match run {
            Some((run, shared)) => self.tell(project, topic, (run, shared), frontend).await?,
            None if self.pull_request.is_some() => {
                if let Ok((run, shared)) = runs::share_nothing(project).await {
                    _ = self.tell(project, topic, (&run, &shared), frontend).await;
                }
            }
            None => {}
        }
        Ok(())
    }

    /// A comment that cannot be made is told of, and fails nothing.
    async fn tell(
        &self,
        project: &Project,
        topic: &str,
        (run, shared): (&Run, &ShareStatus),
        frontend: &dyn Frontend,
    ) -> Result<()> {
        // A run that a newer push has cancelled must not replace that one's comment.
        let pull_request = self.pull_request.as_ref().filter(|_| !self.is_implied || run.totals.cancelled == 0);
        let mut reported = None;
        if self.annotates {
            let (report, link) = reported.insert(github::report_of(project, run.id, shared).await?);
            frontend.notice(Notice::Annotations(&actions::annotations(project, report)));
            actions::summarise(&github::render(report, topic, link.as_deref()));
        }
        if let Some(pull_request) = pull_request {
            let report = async {
                if let Some(known) = reported { Ok(known) } else { github::report_of(project, run.id, shared).await }
            };
            match github::comment(report, shared, pull_request, topic).await {
                Ok(address) => frontend.notice(Notice::Commented(&address)),
                Err(why) => frontend.notice(Notice::NotCommented(pull_request, &why)),
            }
        }
        Ok(())
    }
}

/// Does `work`, and shares the run that it tells of.
pub(crate) async fn share(
    project: &Project,
    frontend: &dyn Frontend,
    cancel: &CancellationToken,
    work: impl AsyncFnOnce(Emit<'_>) -> Result<Run>,
) -> Result<(Run, ShareStatus)> {
    let (run, shared) = runs::share(project, (&|event| frontend.event(event), cancel), work).await?;
    frontend.notice(Notice::Shared(&shared));
    Ok((run, shared))
}
