//! Running with the progress on show, and telling the team and GitHub what has come of it.

use anstream::{eprint, eprintln};
use anyhow::Result;
use clap::Args;
use tokio_util::sync::CancellationToken;
use trodden_engine::{Project, Run, RunKind};
use trodden_team::github::{self, PullRequest, actions};
use trodden_team::runs::{Emit, ShareStatus, share, share_nothing};

use crate::terminal::{DIM, RunPrinter, WARN};

#[derive(Args)]
pub struct CommentFlags {
    /// Keep a comment with the results on this pull request [default in GitHub Actions: the one that is being tested]
    #[arg(long, value_name = "URL")]
    pr: Option<PullRequest>,
    /// Comment on no pull request
    #[arg(long, conflicts_with = "pr")]
    no_comment: bool,
}

pub async fn watch_and_share(
    project: &Project,
    (kind, to_stderr): (RunKind, bool),
    cancel: &CancellationToken,
    work: impl AsyncFnOnce(Emit<'_>) -> trodden_engine::Result<Run>,
) -> Result<(Run, ShareStatus)> {
    let live = RunPrinter::new(project.root.clone(), kind, to_stderr);
    let (run, shared) = share(project, (&|event| live.show(event), cancel), work).await?;
    let colour = if matches!(shared, ShareStatus::Sent(..)) { DIM } else { WARN };
    shared.remark().iter().for_each(|remark| eprintln!("{colour}{remark}{colour:#}"));
    Ok((run, shared))
}

impl CommentFlags {
    /// Tells of the run. If there was none, an earlier commit's green comment must not stay.
    pub async fn announce(&self, project: &Project, topic: &str, outcome: Result<(Run, ShareStatus)>) -> Result<Run> {
        match &outcome {
            Ok((run, shared)) => self.tell(project, run, shared, topic).await?,
            Err(_) if self.pull_request().is_some() => {
                if let Ok((run, shared)) = share_nothing(project).await {
                    _ = self.tell(project, &run, &shared, topic).await;
                }
            }
            Err(_) => {}
        }
        outcome.map(|(run, _)| run)
    }

    fn pull_request(&self) -> Option<PullRequest> {
        self.pr.clone().or_else(|| actions::pull_request().filter(|_| !self.no_comment))
    }

    /// A comment that cannot be made is told of, and changes no exit code.
    async fn tell(&self, project: &Project, run: &Run, shared: &ShareStatus, topic: &str) -> Result<()> {
        // A run that a newer push has cancelled must not replace that one's comment.
        let pull_request = self.pull_request().filter(|_| self.pr.is_some() || run.totals.cancelled == 0);
        if pull_request.is_none() && !actions::is_here() {
            return Ok(());
        }
        let reported @ (report, link) = &github::report_of(project, run.id, shared).await?;
        if actions::is_here() {
            eprint!("{}", actions::annotations(project, report));
            actions::summarise(&github::render(report, topic, link.as_deref()));
        }
        if let Some(pull_request) = pull_request {
            match github::comment(reported, shared, &pull_request, topic).await {
                Ok(address) => eprintln!("{DIM}Commented: {address}{DIM:#}"),
                Err(why) => eprintln!("{WARN}warning{WARN:#}: no comment was made on {pull_request}: {why}"),
            }
        }
        Ok(())
    }
}
