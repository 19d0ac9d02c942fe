//! The flags that say where on GitHub a run's results go.

use clap::Args;
use trodden_app::CommentTarget;
use trodden_app::team::PullRequest;

#[derive(Args)]
pub struct CommentFlags {
    /// Keep a comment with the results on this pull request [default in GitHub Actions: the one that is being tested]
    #[arg(long, value_name = "URL")]
    pr: Option<PullRequest>,
    /// Comment on no pull request
    #[arg(long, conflicts_with = "pr")]
    no_comment: bool,
}

impl CommentFlags {
    pub fn target(&self) -> CommentTarget {
        CommentTarget::for_ci(self.pr.clone(), !self.no_comment)
    }
}
