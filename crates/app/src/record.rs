//! Recording a flow, and seeing it through verification.

use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Masked, Result, boxed};
use trodden_explore::account::Account;
use trodden_flow::{As, Person, Personal, Session, template};
use trodden_project::settings::{SettingsEdit, free_password};
use trodden_project::{AppOptions, Project, Selection, init};
use trodden_proof::Strength;
pub use trodden_record::{
    Control, Panel, Question, RecordEvent, RecordOptions, Recording, StepAlternative, discard, make_unique,
};
use trodden_store::versions::{self, Reason, VersionChange};
use trodden_store::{FlowResult, Run, RunKind};
use trodden_verify::{JobOptions, strengthen};

use crate::Frontend;
use crate::run::prepare_job;
use crate::sign_in::{FixedAccount, TypedPassword};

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

/// For a recording that is kept: has trodden.yaml name its app, unless it names one. A recording of nothing but a sign-in
/// becomes that of a person, and types `{{username}}` and `{{password}}`. Gives the project as it then is, and that person.
#[boxed(?Send)]
pub async fn adopt(
    project: &Project,
    recording: &mut Recording,
    app: &AppOptions,
) -> Result<(Project, Option<String>)> {
    let app = AppOptions { url: Some(recording.url.clone()), ..app.clone() };
    let project = init::ensure_app(project, &app).await?;
    let Some(RecordedSignIn { mut fixed, account, typed }) = RecordedSignIn::of(&project, recording, &app) else {
        return Ok((project, None));
    };
    let (mut edit, name) = (SettingsEdit::begin(&project).await?, &*account.name);
    if !account.has_username() {
        edit.put(&["people", name, "username"], fixed.username.clone().map(Into::into))?;
    }
    if account.has_sign_in() {
        fixed.flow.actor = Some(As { person: name.to_owned(), session: Some(Session::None), ..As::default() });
    } else {
        edit.put(&["people", name, "sign_in"], Some(project.name_of(&recording.path).into()))?;
    }
    let secret = match (&account.person, project.config.names_secret(&typed)) {
        (Some(_), _) => account.secret.clone(),
        (None, true) => free_password(&project, name, Some(&recording.secrets[&typed]))?,
        (None, false) => typed.clone(),
    };
    if account.person.is_none() {
        edit.name_password(name, &secret)?;
    }
    let project = edit.commit()?;
    fixed.write(&project, &recording.path, Reason::Recorded).await?;
    let password = recording.secrets.remove(&typed);
    recording.secrets.extend(password.map(|password| (secret, password)));
    Ok((project, Some(account.name)))
}

/// The person whom [`adopt`] would make the recording the sign-in of.
pub fn person_of(project: &Project, recording: &Recording, app: &AppOptions) -> Option<String> {
    RecordedSignIn::of(project, recording, app).map(|it| it.account.name)
}

struct RecordedSignIn {
    fixed: FixedAccount,
    account: Account,
    /// The recording's name for the password.
    typed: String,
}

impl RecordedSignIn {
    /// Nothing, if trodden.yaml says otherwise of that account.
    fn of(project: &Project, recording: &Recording, app: &AppOptions) -> Option<Self> {
        let is_sign_in = |it: &FixedAccount| recording.has_signed_in && it.is_all && it.flow.actor.is_none();
        let fixed = FixedAccount::of(&recording.path).filter(is_sign_in)?;
        let (TypedPassword::Secret(typed), Some(username)) = (&fixed.password, &fixed.username) else { return None };
        let account = Account::of(project, &template::fill_text(username, template::Context::Plain, &|_| None).ok()?);
        let password = recording.secrets.get(typed)?;
        let agrees = |person: &Person| {
            person.setting(&account.name, Personal::Username).is_none_or(|own| own == *username)
                && app.secret(project, &account.secret).is_ok_and(|kept| kept.is_none_or(|kept| kept == *password))
        };
        let typed = typed.clone();
        account.person.as_ref().is_none_or(agrees).then_some(Self { fixed, account, typed })
    }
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
        options.schedule.in_one_browser = true;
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
