//! Recording a flow, and seeing it through verification.

use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Masked, Result, boxed};
use trodden_project::{AppOptions, Project, Selection};
use trodden_proof::Strength;
pub use trodden_record::{
    Control, Panel, Question, RecordEvent, RecordOptions, Recording, StepAlternative, discard, make_unique,
};
use trodden_store::versions::{self, Reason, VersionChange};
use trodden_store::{FlowResult, Run, RunKind};
use trodden_verify::{JobOptions, strengthen};

use crate::Frontend;
use crate::run::prepare_job;

/// What the person is asked on the way. An answer is a place among the alternatives, or 0 for yes.
pub enum RecordingQuestion<'a> {
    /// The flow expects nothing, and two more runs could tell what it might.
    DraftExpectations,
    /// The steps were drafted so, or else the proof has proposed them.
    AddSteps { steps: &'a [Masked], are_drafted: bool },
    /// A step worked while recording, and does not on replay.
    ReplaceStep(&'a [StepAlternative]),
}

pub enum RecordingOutcome {
    Verified(Run),
    /// It had verified, and did not with the steps that were added, which are dropped again.
    StaysAsRecorded(Run),
    StaysDraft(Run),
}

/// Records until the person stops. With `controls` there is no window: pictures are emitted, and the person's input comes
/// through those. The draft is a version of its flow.
#[boxed(?Send)]
pub async fn record(
    project: &Project,
    options: &RecordOptions,
    controls: Option<UnboundedReceiver<Control>>,
    emit: &dyn Fn(RecordEvent<'_>),
    cancel: &CancellationToken,
) -> Result<(Recording, Vec<VersionChange>)> {
    let recording = match controls {
        Some(controls) => trodden_record::record_streamed(project, options, controls, emit, cancel).await?,
        None => trodden_record::record(project, options, emit, cancel).await?,
    };
    let changes = versions::record(project, std::slice::from_ref(&recording.path), Reason::Recorded).await?;
    Ok((recording, changes))
}

/// A recording that may be verified where it was made.
pub struct RecordingCheck {
    project: Project,
    recording: Recording,
    selection: Selection,
    options: JobOptions,
}

impl RecordingCheck {
    /// `app` is what it was recorded with. Away from this machine, the user is asked first.
    #[boxed(?Send)]
    pub async fn prepare(
        project: &Project,
        recording: Recording,
        app: AppOptions,
        frontend: &dyn Frontend,
    ) -> Result<Self> {
        let (url, secrets) = (Some(recording.url.clone()), recording.secrets.clone());
        let mut options = JobOptions::from(AppOptions { url, secrets, headed: false, ..app });
        let selection = Selection::of_file(&recording.path);
        options.app.allow_writes =
            prepare_job(RunKind::Verify, project, &selection, &options, frontend).await?.app.allow_writes;
        Ok(Self { project: project.clone(), recording, selection, options })
    }

    /// Verifies until it passes and nothing more is added, or nobody chooses another way to take the failing step.
    pub async fn verify(
        &self,
        frontend: &dyn Frontend,
        ask: &impl AsyncFn(RecordingQuestion<'_>) -> Option<usize>,
    ) -> Result<RecordingOutcome> {
        let Self { project, recording, selection, .. } = self;
        let mut has_passed = false;
        loop {
            let (run, result) = self.execute(RunKind::Verify, frontend).await?;
            if run.totals.passed == 1 {
                if !std::mem::replace(&mut has_passed, true) && self.offer_expectations(result, frontend, ask).await? {
                    continue;
                }
                return Ok(RecordingOutcome::Verified(run));
            }
            let failure = result.deciding_attempt().and_then(|it| it.failure.as_ref()).filter(|_| !has_passed);
            let alternatives =
                failure.map(|it| recording.alternatives_for(project, it)).transpose()?.unwrap_or_default();
            let chosen =
                if alternatives.is_empty() { None } else { ask(RecordingQuestion::ReplaceStep(&alternatives)).await };
            let Some(alternative) = chosen.and_then(|index| alternatives.get(index)) else {
                return Ok(match versions::discard(project, &recording.path).await? {
                    Some(_) => RecordingOutcome::StaysAsRecorded(run),
                    None => RecordingOutcome::StaysDraft(run),
                });
            };
            recording.apply(alternative)?;
            versions::record(project, &selection.paths, Reason::Recorded).await?;
        }
    }

    /// Offers what the proof proposes for a weak flow, or what two runs bear out for one that expects nothing. True if
    /// that has become the flow's pending version.
    async fn offer_expectations(
        &self,
        verified: FlowResult,
        frontend: &dyn Frontend,
        ask: &impl AsyncFn(RecordingQuestion<'_>) -> Option<usize>,
    ) -> Result<bool> {
        let are_drafted = verified.proof.as_ref().is_some_and(|proof| proof.strength == Strength::StatusOnly);
        let proposal = match are_drafted && ask(RecordingQuestion::DraftExpectations).await.is_some() {
            true => self.execute(RunKind::Draft, frontend).await?.1.proposal,
            false => verified.proposal,
        };
        let Some(proposal) = proposal else { return Ok(false) };
        if ask(RecordingQuestion::AddSteps { steps: &proposal.steps, are_drafted }).await.is_none() {
            return Ok(false);
        }
        let reason = if are_drafted { Reason::Drafted } else { Reason::Strengthened };
        strengthen::propose(&self.project, &self.recording.path, &proposal.flow, reason).await.map(|()| true)
    }

    async fn execute(&self, kind: RunKind, frontend: &dyn Frontend) -> Result<(Run, FlowResult)> {
        let job = prepare_job(kind, &self.project, &self.selection, &self.options, frontend).await?;
        let (run, mut results) = job.execute_with_results(&|event| frontend.event(event), &frontend.cancel()).await?;
        Ok((run, results.pop().ok_or_else(|| Error::Request("the recording has no result".into()))?))
    }
}
