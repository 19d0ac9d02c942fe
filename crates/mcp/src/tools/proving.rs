//! Proving the project's Playwright suite.

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_app::CommentTarget;
use trodden_app::agent::Reply;
use trodden_app::prove::{CompletedProof, ProveOptions, prove};
use trodden_common::{Result, count};
use trodden_project::AppOptions;
use trodden_store::{Store, report};

use super::Server;
use super::follower::RunFollower;
use crate::caller::Caller;

/// Find the project's Playwright tests that pass although their writes are lost, each with the assertion that it lacks.
/// Tests run several times, and may leave records.
#[derive(Deserialize, JsonSchema)]
pub struct Prove {
    /// Files, folders or file:line. Default: all.
    #[serde(default)]
    specs: Vec<String>,
    /// Leave the assertions as patches for the user's review.
    #[serde(default)]
    strengthen: bool,
    /// For an app on another machine, if the user agrees.
    #[serde(default)]
    allow_writes: bool,
}

impl Prove {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let app =
            AppOptions { allow_writes: self.allow_writes, hints: server.options().hints, ..AppOptions::default() };
        let options = ProveOptions { app, specs: self.specs, strengthens: self.strengthen, ..ProveOptions::default() };
        let (project, follower) = (server.project()?, RunFollower::new(server, caller, true));
        let CompletedProof { run, report: suite, to_review } =
            prove(&project, &options, &CommentTarget::default(), &follower).await?;
        let mut text = suite.summary();
        for result in Store::report(&project, Some(run.id)).await?.flows.iter().filter(|it| it.needs_attention()) {
            let said = result.proof.as_ref().map_or(result.verdict.to_string(), |proof| proof.summary());
            text += &format!("\n{}: {said}\n", result.name);
            text.extend(result.notes.iter().map(|note| format!("  {note}\n")));
            text.extend(report::proof_details(result).iter().map(|(label, line)| format!("  {label}: {line}\n")));
        }
        text.extend((to_review > 0).then(|| format!("\n{} for `trodden review`.", count(to_review, "item"))));
        Ok((text + &follower.remarks()).into())
    }
}
