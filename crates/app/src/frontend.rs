//! Whoever has asked for a use case, as the use case sees them.

use std::path::Path;

use tokio_util::sync::CancellationToken;
use trodden_common::Error;
use trodden_explore::shield::ShieldReport;
use trodden_project::Shard;
use trodden_store::RunEvent;
use trodden_team::github::PullRequest;
use trodden_team::runs::ShareStatus;

/// A front end leaves out what it does not show.
pub trait Frontend: Sync {
    /// Ends the work that is about to begin.
    fn cancel(&self) -> CancellationToken;

    /// What is being done just now.
    fn progress(&self, _doing: &str) {}

    fn event(&self, _event: RunEvent<'_>) {}

    fn notice(&self, _notice: Notice<'_>) {}

    /// Whether the user goes on in spite of the warning. `None` if there is nobody to ask.
    fn agrees(&self, _warning: &str) -> Option<bool> {
        None
    }
}

/// Something that has been done on the way. None of it changes a verdict.
pub enum Notice<'a> {
    /// The suite was only on the team's server, and so many files have come from there.
    FetchedSuite(usize),
    WroteShard(Shard, &'a Path),
    /// Shield has written its flows, and has yet to run them.
    WroteSuite(&'a ShieldReport),
    /// A Playwright suite's tests are about to be made to fail.
    WillSabotage,
    Shared(&'a ShareStatus),
    /// Workflow commands, for the log of a GitHub Actions job.
    Annotations(&'a str),
    /// With the comment's address.
    Commented(&'a str),
    NotCommented(&'a PullRequest, &'a Error),
}

/// For short work that must not be left half done. Once a front end has been asked for a token, an interrupt only cancels that.
pub(crate) fn outlast_interrupts(frontend: &dyn Frontend) {
    frontend.cancel();
}
