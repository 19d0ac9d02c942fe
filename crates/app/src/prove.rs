//! Proving a Playwright suite as it is.

use trodden_common::{Result, boxed};
pub use trodden_playwright::prove::{ProveOptions, SuiteReport, WEAK_LIST};
use trodden_playwright::prove::{ProvenSuite, SuiteProof};
use trodden_project::Project;
use trodden_store::{Emit, Run};
use trodden_verify::review::Review;

use crate::consent::with_consent;
use crate::publish::share;
use crate::{CommentTarget, Frontend, Notice};

/// For before the proof begins.
pub const CAUTION: &str =
    "Each test that writes runs several times. One that fails may skip its own tidying, and leave records in the app.";
/// Tells the pull request's comment from that of a run.
const TOPIC: &str = "prove";

pub struct CompletedProof {
    pub run: Run,
    pub report: SuiteReport,
    /// How many patches wait for `review`.
    pub to_review: usize,
}

#[boxed(?Send)]
pub async fn prove(
    project: &Project,
    options: &ProveOptions,
    comment: &CommentTarget,
    frontend: &dyn Frontend,
) -> Result<CompletedProof> {
    let prepare = async |has_agreed: bool| {
        let mut options = options.clone();
        options.app.allow_writes |= has_agreed;
        SuiteProof::prepare(project, &options).await
    };
    let (proof, cancel, mut proven) = (with_consent(frontend, prepare).await?, frontend.cancel(), None);
    frontend.notice(Notice::WillSabotage);
    let work = async |emit: Emit<'_>| Ok(proven.insert(proof.execute(emit, &cancel).await?).run.clone());
    let (run, shared) = share(project, frontend, &cancel, work).await?;
    let topic = options.shard.map_or(TOPIC.to_owned(), |shard| format!("{TOPIC} {shard}"));
    comment.announce(project, &topic, Some((&run, &shared)), frontend).await?;
    let ProvenSuite { report, mut patches, .. } = proven.expect("the work has been done");
    patches.retain(|_| options.strengthens);
    let (review, to_review) = (Review::open(project, None)?, patches.len());
    patches.into_iter().try_for_each(|patch| review.submit_patch(patch))?;
    Ok(CompletedProof { run, report, to_review })
}
