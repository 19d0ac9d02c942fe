//! Where a flow that nobody has accepted yet is verified, and handed in for review.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_flow::{Flow, FlowFile, Source, fs};
use trodden_project::{AppOptions, ModelLimits, Project, Redactor, UnsavedFlow};
use trodden_proof::Strength;
use trodden_store::versions::Reason;
use trodden_store::{FlowResult, RunEvent, RunKind, Stage, Verdict};
use trodden_traffic::route::is_loopback;
use trodden_verify::review::{FlowSubmission, Review, Subject};
use trodden_verify::{Job, JobOptions};

use crate::event::{AssistEvent, AssistListener, CaseOutcome, CaseResult, Role};
use crate::model::Model;
use crate::{AssistError, AssistResult};

/// A flow may need `{{unique}}` before the proof can tell which expectations it lacks.
const MOST_STRENGTHENINGS: usize = 3;

pub struct Proposer<'a> {
    pub project: Project,
    pub options: AppOptions,
    /// The app, or its API, may be on another machine.
    allows_remote_writes: AtomicBool,
    pub tell: AssistListener<'a>,
    pub cancel: CancellationToken,
    /// The files that this one's proposals are for.
    taken: Mutex<HashSet<PathBuf>>,
}

/// A candidate that has been run or verified.
#[derive(Clone)]
pub struct TryoutResult {
    pub candidate: UnsavedFlow,
    pub run: i64,
    pub result: FlowResult,
}

/// What a person should know of a proposal, besides its diff.
#[derive(Default)]
pub(crate) struct Remarks {
    pub details: Vec<String>,
    pub cautions: Vec<String>,
}

impl<'a> Proposer<'a> {
    pub fn new(project: Project, options: AppOptions, tell: AssistListener<'a>, cancel: CancellationToken) -> Self {
        Self {
            project,
            allows_remote_writes: options.allow_writes.into(),
            options,
            tell,
            cancel,
            taken: Mutex::default(),
        }
    }

    /// The app's origin, if it is on another machine and writing there has not been allowed.
    pub fn forbidden_site(&self) -> Result<Option<String>> {
        let url = self.options.environment(&self.project)?.app_url()?;
        Ok((!is_loopback(&url) && !self.allows_remote_writes.load(Ordering::Relaxed))
            .then(|| url.origin().ascii_serialization()))
    }

    /// A model changes data as it works, so that has to be allowed first. `agrees` is given the warning, if there is one.
    pub fn model(&self, budget: Option<u64>, agrees: impl FnOnce(&str) -> bool) -> Result<Model> {
        let model = Model::of(&self.project, &self.options, budget)?;
        if let Some(site) = self.forbidden_site()? {
            let warning = format!("the model makes, changes and deletes data on {site}, which is not this machine");
            if !agrees(&warning) {
                return Err(self.options.hints.needs_consent(warning));
            }
            self.allows_remote_writes.store(true, Ordering::Relaxed);
        }
        Ok(model)
    }

    /// No token is spent on an app that is down.
    pub(crate) async fn require_app(&self) -> Result<()> {
        let environment = self.options.environment(&self.project)?;
        let url = environment.app_url()?;
        trodden_project::web_server::ensure_running(&self.project, &environment).await?;
        // Another machine may be reachable only through a proxy.
        if is_loopback(&url) && !trodden_project::web_server::is_listening(&url).await {
            let why = format!(
                "the app cannot be reached at {}; start it, or set `start` in trodden.yaml",
                environment.address()
            );
            return Err(trodden_browser::Error::Service(why).into());
        }
        Ok(())
    }

    pub(crate) fn limited(&self, change: impl FnOnce(ModelLimits) -> ModelLimits) -> AppOptions {
        let allow_writes = self.allows_remote_writes.load(Ordering::Relaxed);

        AppOptions { model_limits: Some(change(ModelLimits::default())), allow_writes, ..self.options.clone() }
    }

    /// A file for the new flow `name`, which no other flow or proposal has. A proposal of that name gives way.
    pub(crate) fn place_for(&self, folder: &Path, stem: &str, name: &str) -> Result<PathBuf> {
        let review = Review::open(&self.project, None)?;
        let is_anothers = |path: &PathBuf| review.proposed_for(path).is_some_and(|item| *item.name != *name);
        let mut paths = fs::flow_paths(folder, stem);
        let is_free = |path: &PathBuf| !path.exists() && !self.taken.lock().contains(path) && !is_anothers(path);
        Ok(paths.find(is_free).expect("the numbers do not end"))
    }

    pub(crate) fn reserve(&self, path: &Path) {
        self.taken.lock().insert(path.to_owned());
    }

    /// A flow that has only been generated so far.
    pub(crate) fn new_candidate(&self, flow: Flow, path: &Path) -> Result<UnsavedFlow> {
        let id = flow.id.clone().or(Some(Flow::id_from(&format!("{}{}", path.display(), trodden_common::unique()))));
        let flow = Flow { id, generated_by: Some(Flow::GENERATED.into()), device: self.options.device.clone(), ..flow };
        Ok(UnsavedFlow { file: Arc::new(FlowFile::of(path, &flow)?), through: None })
    }

    /// One result for each candidate. A fault of the browser or of the connection ends the work.
    pub async fn try_out(
        &self,
        kind: RunKind,
        options: JobOptions,
        candidates: &[UnsavedFlow],
    ) -> AssistResult<Vec<TryoutResult>> {
        let follow = |event: RunEvent<'_>| {
            if let RunEvent::AttemptStarted { name, stage: Stage::First, .. } = event {
                let doing = format!("{} {name}", if kind == RunKind::Verify { "verifying" } else { "running" });
                (self.tell)(AssistEvent::Working { role: Role::Orchestrator, doing });
            }
        };
        let job = Job::try_out(kind, &self.project, &options, candidates)?;
        let (run, results) = job.execute_with_results(&follow, &self.cancel).await?;
        if let Some(error) = results.iter().find_map(|it| it.deciding_attempt()?.error.as_ref()) {
            return Err(Error::Browser(error.to_string()).into());
        } else if self.cancel.is_cancelled() {
            return Err(AssistError::Cancelled);
        }
        for records in results.iter().flat_map(|result| &result.left_behind) {
            (self.tell)(AssistEvent::Left { records: records.to_string() });
        }
        // A flow with examples is as good as its worst row.
        let merit = |it: &&FlowResult| (it.verdict == Verdict::Passed, it.proof.as_ref().map(|proof| proof.strength));
        let mut rest = &results[..];
        let worst = |candidate: &UnsavedFlow| {
            let rows = candidate.plan(&self.project).map_or(1, |plan| plan.examples.len().max(1));
            let result = rest.split_off(..rows)?.iter().min_by_key(merit)?.clone();
            Some(TryoutResult { candidate: candidate.clone(), run: run.id, result })
        };
        Ok(candidates.iter().filter_map(worst).collect())
    }

    pub async fn verify(&self, options: &AppOptions, candidate: UnsavedFlow) -> AssistResult<TryoutResult> {
        Ok(self.try_out(RunKind::Verify, options.clone().into(), &[candidate]).await?.remove(0))
    }

    /// Applies what the proof proposes, for as long as that verifies and is no weaker.
    pub(crate) async fn strengthen(&self, options: &AppOptions, mut best: TryoutResult) -> AssistResult<TryoutResult> {
        for _ in 0..MOST_STRENGTHENINGS {
            let (Some(proposal), file) = (&best.result.proposal, &best.candidate.file) else { break };
            let (steps, cleanup) = (proposal.flow.steps.clone(), proposal.flow.cleanup.clone());
            let text = file.edited(&Flow { steps, cleanup, ..file.flow.clone() });
            let file = Arc::new(FlowFile::parse(Source::new(file.path(), text))?);
            match self.verify(options, UnsavedFlow { file, through: None }).await? {
                next if next.has_passed() && next.strength() >= best.strength() => best = next,
                _ => break,
            }
        }
        Ok(best)
    }

    /// `based_on` is the text that the file had, unless the flow is new.
    pub(crate) fn submit(
        &self,
        tried: &TryoutResult,
        based_on: Option<&str>,
        reason: Reason,
        remarks: Remarks,
        redactor: &Redactor,
    ) -> Result<CaseResult> {
        let mask = |texts: Vec<String>| texts.into_iter().map(|text| redactor.mask(text)).collect();
        let detail = redactor.mask(remarks.details.first().map_or("", String::as_str));
        let missed = tried.result.proof.iter().flat_map(|proof| proof.missed());
        let notes = tried.result.proof.iter().flat_map(|proof| &proof.notes).map(ToString::to_string);
        let details = remarks
            .details
            .into_iter()
            .chain(missed.map(|it| format!("it does not notice: {}", it.sabotage)))
            .chain(notes);
        let item = Review::open(&self.project, None)?.submit(FlowSubmission {
            candidate: &tried.candidate,
            based_on,
            reason,
            verification: (tried.run, &tried.result),
            details: mask(details.collect()),
            cautions: mask(remarks.cautions),
        })?;
        self.reserve(tried.candidate.file.path());
        crate::drafts::forget(&self.project, &tried.candidate.file.flow.name, tried.candidate.file.folder());
        let finished = CaseResult::new(&tried.result.name, CaseOutcome::Verified, detail);
        Ok(CaseResult { path: Some(item.flow), strength: tried.strength(), item: Some(item.id), ..finished })
    }

    /// Verifies a person's edit of what an item proposes. If it passes, it takes the item's place.
    pub async fn amend(&self, id: &str, text: String) -> AssistResult<CaseResult> {
        let review = Review::open(&self.project, None)?;
        let item = review.find(id).ok_or_else(|| Error::Request(format!("no item `{id}` is pending")))?.item;
        let (old, Subject::Flow(new)) = (review.candidate(&item).map_err(Error::Request)?, &item.subject) else {
            unreachable!("only a flow has a candidate")
        };
        let based_on = new.based_on.as_ref().and_then(|_| std::fs::read_to_string(old.file.path()).ok());
        let file = Arc::new(FlowFile::parse(Source::new(old.file.path(), text))?);
        let mut options = JobOptions::from(self.options.clone());
        options.verify.no_proof = new.strength.is_none();
        let tried =
            self.try_out(RunKind::Verify, options, &[UnsavedFlow { file, through: old.through }]).await?.remove(0);
        if !tried.has_passed() {
            return Ok(tried.as_failure());
        }
        let earlier = based_on.as_ref().and_then(|text| FlowFile::parse(Source::new("", &**text)).ok());
        let cautions =
            earlier.map(|it| crate::changes::cautions(&it.flow, &tried.candidate.file.flow)).unwrap_or_default();
        let remarks = Remarks { details: vec!["edited by hand".into()], cautions };
        Ok(self.submit(
            &tried,
            based_on.as_deref(),
            new.reason,
            remarks,
            &Redactor::of(&self.project, &self.options)?,
        )?)
    }

    pub(crate) fn finish(&self, finished: CaseResult) -> CaseResult {
        (self.tell)(AssistEvent::Finished(finished.clone()));
        finished
    }
}

impl TryoutResult {
    pub fn has_passed(&self) -> bool {
        self.result.verdict == Verdict::Passed
    }

    pub fn strength(&self) -> Option<Strength> {
        self.result.proof.as_ref().map(|proof| proof.strength)
    }

    pub fn as_failure(&self) -> CaseResult {
        let (result, attempt) = (&self.result, self.result.deciding_attempt());
        let failure = attempt.and_then(|attempt| attempt.failure.as_ref());
        let is_first = result.attempts.first().is_some_and(|first| first.verdict() != Verdict::Passed);
        let why = failure.map(|it| format!("{}: {}", it.awaited, it.message)).into_iter();
        let why = Vec::from_iter(why.chain(result.notes.iter().map(ToString::to_string))).join("; ");
        CaseResult::new(
            &result.name,
            if is_first { CaseOutcome::FirstRunFailed } else { CaseOutcome::FreshBrowserFailed },
            why,
        )
    }

    /// For the model.
    pub(super) fn explain(&self, project: &Project) -> String {
        let notes = String::from_iter(self.result.notes.iter().map(|note| format!("  note: {note}\n")));
        trodden_agent::untrusted(&(trodden_agent::failure(project, &self.result) + &notes))
    }
}
