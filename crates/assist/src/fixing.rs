//! The healer: is the app wrong, or the flow? Only a flow that is wrong is repaired, and code decides what a repair may do.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_agent::in_words;
use trodden_common::Error;
use trodden_project::{AppOptions, ModelLimits, UnsavedFlow};
use trodden_store::versions::Reason;
use trodden_store::{RunKind, Stage};

use crate::changes::{self, Change};
use crate::conversation::{Conversation, Opening, tool};
use crate::event::{AssistEvent, CaseOutcome, CaseResult, Role};
use crate::proposer::{Remarks, TryoutResult};
use crate::revision::{Original, describe};
use crate::{AssistError, AssistResult, Assistant};

pub const FIX_ATTEMPTS: usize = 3;

/// The flow is out of date. Change it, and verify the result.
#[derive(Deserialize, JsonSchema)]
struct Repair {
    /// What has changed in the app, and why that is no bug. For the user to read.
    reason: String,
    /// All of them, against the flow as you were shown it.
    changes: Vec<Change>,
}

/// The flow is right to fail. Nothing is changed.
#[derive(Deserialize, JsonSchema)]
struct AppIsWrong {
    /// What the app should do, and what it does. For the user to read.
    reason: String,
}

enum Call {
    Repair(Repair),
    AppIsWrong(AppIsWrong),
}

impl Assistant<'_> {
    /// The model gets `attempts` at a repair. The stop is given if other flows would fail alike.
    pub async fn fix(&self, original: Original, attempts: usize) -> (CaseResult, Option<AssistError>) {
        let (project, file) = (&self.proposer.project, Arc::clone(&original.candidate.file));
        let name = self.model.redactor().mask(&file.flow.name);
        let (finished, stop) = match self.diagnose(original, attempts).await {
            Ok(finished) => (finished, None),
            Err(stop) => {
                (CaseResult::stopped(&name, &stop), Some(stop).filter(|it| !matches!(it, AssistError::GaveUp(_))))
            }
        };
        let path = finished.path.clone().or(Some(project.name_of(file.path())));
        (self.proposer.finish(CaseResult { path, ..finished }), stop)
    }

    async fn diagnose(&self, original: Original, attempts: usize) -> AssistResult<CaseResult> {
        let proposer = &self.proposer;
        let candidates = std::slice::from_ref(&original.candidate);
        let failed = proposer.try_out(RunKind::Run, proposer.options.clone().into(), candidates).await?.remove(0);
        let attempt = failed.result.deciding_attempt();
        let Some((attempt, failure)) = attempt.and_then(|it| Some((it, it.failure.as_ref()?))) else {
            return Ok(CaseResult::new(&failed.result.name, CaseOutcome::Passes, ""));
        };
        if attempt.failing_screenshots().any(|(_, it)| it.headline() == *failure.message) {
            return Err(AssistError::GaveUp(
                "a screenshot differs, which a person decides on: `trodden run`, then `trodden review`".into(),
            ));
        }
        // The step may be in a sign-in or in a part, and is mended there.
        let (plan, place) =
            (original.candidate.plan(&proposer.project)?, proposer.project.root.join(&failure.place.path));
        let is_elsewhere = failure.place.path != proposer.project.name_of(original.candidate.file.path());
        if attempt.stage == Stage::SignIn && is_elsewhere {
            return Box::pin(self.diagnose(proposer.original(&place)?, attempts)).await;
        }
        let mut at = failure.step.saturating_sub(1).min(plan.steps.len() - 1);
        let original = match is_elsewhere {
            true if original.on_disk.is_none() => {
                return Err(AssistError::GaveUp(format!("it fails in {}", failure.place.path)));
            }
            true => {
                let file = Arc::clone(&plan.steps[at].file);
                let on_disk = Some(file.source.text.clone());
                Original { candidate: UnsavedFlow { file, through: Some(Arc::clone(&plan.file)) }, on_disk, ..original }
            }
            false => original,
        };
        let own_number = plan.steps[at].index.map_or(1, |index| index + 1);
        let is_in_part = plan.steps[at].within.is_some();
        while let Some(outer) = plan.steps[at].within {
            at = outer;
        }
        // A part is taken whole, and leaves the page where it failed.
        let taken = plan.steps[at].index.unwrap_or(0) + usize::from(is_in_part);
        let options = proposer.limited(|it| ModelLimits { is_repair: true, ..it }.around(&plan));
        let task = format!(
            "{}\nIt fails at step {own_number}:\n{}\nThe steps before that one have been taken again.",
            describe(&original.candidate),
            failed.explain(&proposer.project)
        );
        let tools = (Role::Healer, vec![tool("repair", Call::Repair), tool("app_is_wrong", Call::AppIsWrong)]);
        let (redactor, opening) =
            (self.redactor_for(&original.candidate)?, Opening::of(options.clone(), Arc::clone(&plan.file), taken));
        let mut talk = Conversation::begin(self, tools, (&task, redactor), opening).await?;
        let outcome = self.converse_until_repaired(&mut talk, (&original, &failed), &options, attempts).await;
        talk.tidy().await;
        outcome
    }

    async fn converse_until_repaired(
        &self,
        talk: &mut Conversation<'_, Call>,
        (original, failed): (&Original, &TryoutResult),
        options: &AppOptions,
        attempts: usize,
    ) -> AssistResult<CaseResult> {
        let (proposer, mut last) = (&self.proposer, None);
        for _ in 0..attempts {
            let repair = match talk.next().await? {
                Call::AppIsWrong(call) => {
                    return Ok(CaseResult::new(&failed.result.name, CaseOutcome::AppIsWrong, talk.mask(&call.reason)));
                }
                Call::Repair(repair) => repair,
            };
            let (failure, explanation) = match self.try_repair(original, &repair.changes, options, talk).await {
                Ok(tried) if tried.has_passed() => {
                    let cautions = changes::cautions(&original.candidate.file.flow, &tried.candidate.file.flow);
                    let remarks = Remarks {
                        details: vec![format!("the flow is wrong: {}", talk.mask(&repair.reason))],
                        cautions,
                    };
                    return Ok(proposer.submit(
                        &tried,
                        original.on_disk.as_deref(),
                        Reason::AiFix,
                        remarks,
                        &talk.redactor,
                    )?);
                }
                Ok(tried) => (tried.as_failure(), tried.explain(&proposer.project)),
                Err(AssistError::Fault(error)) if error.is_bad_input() => (
                    CaseResult::new(&failed.result.name, CaseOutcome::NotWritten, talk.mask(&in_words(&error))),
                    String::new(),
                ),
                Err(stop) => return Err(stop),
            };
            (proposer.tell)(AssistEvent::SentBack { name: failure.name.clone(), why: failure.detail.clone() });
            let why = if explanation.is_empty() { &failure.detail } else { &explanation };
            talk.refuse(&format!(
                "The repair is refused, and the flow is as it was. If no honest one passes, the app is wrong.\n{why}"
            ));
            last = Some(failure);
        }
        last.ok_or_else(|| AssistError::GaveUp("no attempt was allowed".into()))
    }

    async fn try_repair(
        &self,
        original: &Original,
        changes: &[Change],
        options: &AppOptions,
        talk: &Conversation<'_, Call>,
    ) -> AssistResult<TryoutResult> {
        let old = &original.candidate.file.flow;
        let candidate = self.changed(&original.candidate, old, changes, talk).await?;
        if let Some(why) = changes::forbidden(old, &candidate.file.flow) {
            return Err(Error::Request(why).into());
        }
        let options = AppOptions { secrets: talk.test.options.secrets.clone(), ..options.clone() };
        let tried = self.proposer.verify(&options, candidate).await?;
        match original.strength.zip(tried.strength()).filter(|(before, after)| tried.has_passed() && after < before) {
            Some((before, after)) => Err(Error::Request(format!("the flow was {before}, and would be {after}")).into()),
            None => Ok(tried),
        }
    }
}
