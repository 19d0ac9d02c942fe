//! Running with the progress on show, and telling the team and GitHub what has come of it.

use anstream::{eprint, eprintln};
use anyhow::Result;
use clap::Args;
use tokio_util::sync::CancellationToken;
use trodden_engine::{Project, Run, RunKind};
use trodden_team::github::{self, PullRequest, actions};
use trodden_team::runs::{Emit, Shared, share};

use crate::terminal::{DIM, Live, WARN};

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
) -> Result<(Run, Shared)> {
    let live = Live::new(project.root.clone(), kind, to_stderr);
    let (run, shared) = share(project, (&|event| live.show(event), cancel), work).await?;
    let colour = if matches!(shared, Shared::Sent(..)) { DIM } else { WARN };
    shared.remark().iter().for_each(|remark| eprintln!("{colour}{remark}{colour:#}"));
    Ok((run, shared))
}

impl CommentFlags {
    /// A comment that cannot be made is told of, and changes no exit code.
    pub async fn announce(&self, project: &Project, run: &Run, shared: &Shared, topic: &str) -> Result<()> {
        if actions::is_here() {
            let (report, link) = github::report_of(project, run.id, shared).await?;
            eprint!("{}", actions::annotations(project, &report));
            actions::summarise(&github::render(&report, topic, link.as_deref()));
        }
        // A run that a newer push has cancelled must not replace that one's comment.
        let found = || actions::pull_request().filter(|_| !self.no_comment && run.totals.cancelled == 0);
        if let Some(pull_request) = self.pr.clone().or_else(found) {
            match github::comment(project, run.id, shared, &pull_request, topic).await {
                Ok(address) => eprintln!("{DIM}Commented: {address}{DIM:#}"),
                Err(why) => eprintln!("{WARN}warning{WARN:#}: no comment was made on {pull_request}: {why}"),
            }
        }
        Ok(())
    }
}
