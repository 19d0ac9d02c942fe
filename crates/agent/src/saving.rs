//! Writing an agent's cases as flows, and letting verification say what they are.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_flow::{Action, BrowserSettings, Flow, FlowFile, Plan, PlannedStep, Source, Status, Step, fs};
use trodden_project::suites::{self, Details, SuiteFile};
use trodden_project::{AppOptions, Environment, Project, Selection, passwords};
use trodden_proof::Strength;
use trodden_runner::{AppSettings, restrictions};
use trodden_store::versions::{self, Reason};
use trodden_store::{CandidateKind, Emit, FlowResult, RunEvent, RunKind, Stage, Verdict};
use trodden_verify::{Job, JobOptions};

use crate::address;
use crate::steps::in_words;

/// A flow that an agent wants kept. Its paths start from the project's root.
#[derive(Clone, Debug)]
pub struct AgentCase {
    pub flow: Flow,
    pub claim: Claim,
}

/// What the agent saw. It approves nothing.
#[derive(Clone, Debug, Default)]
pub enum Claim {
    #[default]
    Passed,
    /// With the expectation that failed, if it says which.
    Failed(Option<Box<Action>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveOutcome {
    Approved,
    /// It failed at the same expectation in two browsers, as the agent said that it would.
    KnownBug,
    Draft,
    /// It did not verify, and the version that ran until now goes on running.
    Unchanged,
}

pub struct SavedFlow {
    pub name: String,
    pub path: PathBuf,
    pub outcome: SaveOutcome,
    /// Absent if it was not run.
    pub result: Option<FlowResult>,
    /// The steps that the proof has added or changed.
    pub strengthened: Vec<String>,
    /// The step that failed, and how many just like it come before it.
    pub failing: Option<(Action, usize)>,
}

pub struct SaveRequest<'a> {
    pub project: &'a Project,
    pub options: &'a AppOptions,
    /// Where new flows go, below the folder of flows.
    pub area: &'a str,
    /// A case takes the place of this suite's flow of its name. Without a suite, that of any flow of its name.
    pub suite: Option<(&'a str, Details)>,
    /// Verify although the app is on another machine.
    pub allow_writes: bool,
    pub emit: Emit<'a>,
    pub cancel: &'a CancellationToken,
}

/// A case that can be written.
struct PlannedSave {
    plan: Plan,
    claim: Claim,
    /// The flow of that name, if there is one.
    earlier: Option<FlowFile>,
}

impl SaveRequest<'_> {
    /// Nothing is written if any case could not run here.
    #[boxed(?Send)]
    pub async fn save(&self, cases: Vec<AgentCase>) -> Result<Vec<SavedFlow>> {
        let lock = self.project.lock("flows").await?;
        let ready = self.prepare(cases)?;
        for case in &ready {
            self.write(case).await?;
        }
        let paths = Vec::from_iter(ready.iter().map(|case| case.plan.file.path().to_owned()));
        if let Some((suite, details)) = &self.suite {
            suites::add(self.project, suite, &paths, details)?;
        }
        drop(lock);
        let saved = self.verify(&ready, paths).await;
        // What is pending would stand in for the file at the user's next `verify`.
        for case in ready.iter().filter(|case| case.is_pending()) {
            versions::discard(self.project, case.plan.file.path()).await?;
        }
        saved
    }

    fn prepare(&self, cases: Vec<AgentCase>) -> Result<Vec<PlannedSave>> {
        let suite = self.suite.as_ref().map(|(name, _)| SuiteFile::find(self.project, name)).transpose()?;
        let known = match suite {
            Some(None) => Vec::new(),
            Some(Some(file)) => file.selection().load(self.project)?.flows,
            None => Selection::default().load(self.project)?.flows,
        };
        let app = self.options.environment(self.project)?;
        let mut ready: Vec<PlannedSave> = Vec::new();
        for AgentCase { flow, claim } in cases {
            let is_called_so = |other: &Flow| other.name.trim().to_lowercase() == flow.name.trim().to_lowercase();
            let refuse = |why: String| Error::Request(format!("nothing was saved. \"{}\": {why}", flow.name));
            if ready.iter().any(|other| is_called_so(&other.plan.file.flow)) {
                return Err(refuse("two flows have this name".into()));
            }
            let earlier = known.iter().find(|it| is_called_so(it.flow())).map(|it| FlowFile::clone(&it.plan.file));
            let is_free = |path: &PathBuf| !path.exists() && ready.iter().all(|other| other.plan.file.path() != path);
            let path = earlier
                .as_ref()
                .map(|file| file.path().to_owned())
                .or_else(|| self.paths_for(&flow.name).find(is_free));
            let plan = self.plan(flow.clone(), &path.expect("the numbers do not end"), earlier.as_ref(), &app);
            ready.push(PlannedSave { plan: plan.map_err(refuse)?, claim, earlier });
        }
        Ok(ready)
    }

    fn paths_for(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let parts = self.area.split(['/', '\\']).filter(|part| part.contains(char::is_alphanumeric)).map(fs::slug);
        let folder = parts.fold(self.project.flows_folder(), |folder, part| folder.join(part));
        fs::flow_paths(&folder, name)
    }

    fn plan(&self, mut flow: Flow, path: &Path, earlier: Option<&FlowFile>, app: &Environment) -> Result<Plan, String> {
        if flow.name.trim().is_empty() || flow.steps.is_empty() {
            return Err("a flow needs a name and a step".into());
        }
        for (number, step) in (1..).zip(flow.steps.iter_mut().chain(&mut flow.cleanup)) {
            tidy_step(step, &self.options.secrets, app)
                .and_then(|()| restrictions::admit(self.project, &self.project.root, &step.action))
                .map_err(|why| format!("step {number}: {why}"))?;
        }
        open_as_actor(&mut flow);
        flow.move_beside(&self.project.root, path);
        let old = earlier.map(|file| file.flow.clone());
        let old = old.unwrap_or(Flow { id: Some(self.project.id_for(path)), ..Flow::default() });
        let flow = Flow {
            name: flow.name.trim().to_owned(),
            goal: flow.goal.or(old.goal.clone()),
            tags: if flow.tags.is_empty() { old.tags.clone() } else { flow.tags },
            priority: flow.priority.or(old.priority),
            device: self.options.device.clone().or(old.device.clone()),
            status: Status::Draft,
            generated_by: Some(Flow::BY_AGENT.into()),
            actor: flow.actor,
            examples: flow.examples.or(old.examples.clone()),
            browser: if flow.browser == BrowserSettings::default() { old.browser.clone() } else { flow.browser },
            steps: flow.steps,
            cleanup: flow.cleanup,
            ..old.clone()
        };
        if let Some(loss) = trodden_store::losses(&old, &flow).first().filter(|_| !old.is_restricted()) {
            return Err(format!("the user's {} has this name, and would lose {loss}; choose another", path.display()));
        }
        let text = earlier.map_or_else(|| flow.to_yaml(), |file| file.edited(&flow));
        let plan =
            FlowFile::parse(Source::new(path, text)).and_then(|file| self.project.planner().plan(Arc::new(file)));
        let plan = plan.map_err(|problems| in_words(&problems.into()))?;
        AppSettings::new(self.project, self.options)
            .and_then(|mut app| app.provide_for(&[&plan]))
            .map_err(|error| in_words(&error))?;
        Ok(plan)
    }

    async fn write(&self, case: &PlannedSave) -> Result<()> {
        let file = &case.plan.file;
        match &case.earlier {
            Some(earlier) if case.is_pending() => {
                let text = file.source.text.clone();
                versions::propose(self.project, file.path(), &earlier.source.text, text, Reason::Agent).await.map(drop)
            }
            Some(earlier) if earlier.flow.status != Status::Draft => Ok(()),
            _ => self.put_in_file(file.path(), &file.source.text).await,
        }
    }

    async fn put_in_file(&self, path: &Path, text: &str) -> Result<()> {
        versions::put_in_file(self.project, path, text, Reason::Agent, None).await.map(drop)
    }

    async fn verify(&self, ready: &[PlannedSave], paths: Vec<PathBuf>) -> Result<Vec<SavedFlow>> {
        // Each flow has its own device by now, and cases that share data must not disturb each other.
        let mut options =
            JobOptions::from(AppOptions { device: None, allow_writes: self.allow_writes, ..self.options.clone() });
        (options.schedule.workers, options.verify.allow_loss) = (Some(1), true);
        options.schedule.in_one_browser = true;
        let selection = Selection { paths, ..Selection::default() };
        let job = match Job::prepare(RunKind::Verify, self.project, &selection, &options).await {
            Err(Error::NeedsConsent { warning, .. }) => {
                return Err(Error::Request(format!(
                    "saved, and not verified: {warning}. If the user agrees, save again with \"allow_writes\":true"
                )));
            }
            job => job?,
        };
        let rounds = Mutex::new(HashMap::<String, Vec<FlowResult>>::new());
        let keep = |event: RunEvent<'_>| {
            if let RunEvent::FlowFinished { result, .. } = event {
                rounds.lock().entry(result.path.clone()).or_default().push(result.clone());
            }
            (self.emit)(event);
        };
        job.strengthen(&selection, &options, &keep, self.cancel).await?;
        let mut saved = Vec::new();
        for case in ready {
            let (path, flow) = (case.plan.file.path(), &case.plan.file.flow);
            let rounds = rounds.lock().remove(&self.project.name_of(path)).unwrap_or_default();
            let is_adopted = |result: &&FlowResult| result.verdict == Verdict::Passed && result.pending.is_none();
            let adopted = Vec::from_iter(rounds.iter().take_while(is_adopted));
            let proposals = adopted.iter().rev().skip(1).rev().flat_map(|result| &result.proposal);
            let outcome = match rounds.first() {
                _ if !adopted.is_empty() => SaveOutcome::Approved,
                Some(first) if self.fails_again(case, first, &options).await? => {
                    let text = case.plan.file.edited(&Flow { status: Status::KnownBug, ..flow.clone() });
                    self.put_in_file(path, &text).await?;
                    SaveOutcome::KnownBug
                }
                _ if case.earlier.as_ref().is_some_and(|it| it.flow.status != Status::Draft) => SaveOutcome::Unchanged,
                _ => SaveOutcome::Draft,
            };
            saved.push(SavedFlow {
                name: flow.name.clone(),
                path: path.to_owned(),
                outcome,
                failing: rounds
                    .first()
                    .filter(|_| adopted.is_empty())
                    .and_then(|first| failing_step(&case.plan, first)),
                strengthened: proposals.flat_map(|it| &it.steps).map(ToString::to_string).collect(),
                result: adopted.last().copied().or(rounds.first()).cloned(),
            });
        }
        Ok(saved)
    }

    /// True if the case was said to fail, and does so at one expectation in a second browser too.
    async fn fails_again(&self, case: &PlannedSave, first: &FlowResult, options: &JobOptions) -> Result<bool> {
        let (Claim::Failed(seen), Some(step)) = (&case.claim, failing_expectation(&case.plan, first)) else {
            return Ok(false);
        };
        let is_the_one_seen = |seen: &Action| {
            let mut seen = seen.clone();
            options.app.environment(self.project).into_iter().for_each(|app| address::localise(&mut seen, &app));
            seen == case.plan.steps[step].step.action
        };
        if !seen.as_deref().is_none_or(is_the_one_seen) {
            return Ok(false);
        }
        let selection = Selection::of_file(case.plan.file.path());
        // Should it pass this time, it is flaky, and must not be approved.
        let mut options = options.clone();
        (options.verify.no_proof, options.verify.require) = (true, Some(Strength::Strong));
        let job = Job::prepare(RunKind::Verify, self.project, &selection, &options).await?;
        let (_, results) = job.execute_with_results(self.emit, self.cancel).await?;
        Ok(results.first().and_then(|again| failing_expectation(&case.plan, again)) == Some(step))
    }
}

impl PlannedSave {
    /// True if the file runs as it is, and stays so until this has verified.
    fn is_pending(&self) -> bool {
        let differs = |old: &Flow| Flow { status: Status::Draft, ..old.clone() } != self.plan.file.flow;
        self.earlier.as_ref().is_some_and(|file| file.flow.status != Status::Draft && differs(&file.flow))
    }
}

/// Refuses a literal password, and leaves the step with no secret and no whole address of the app.
pub fn tidy_step(step: &mut Step, secrets: &HashMap<String, String>, app: &Environment) -> Result<(), String> {
    passwords::refuse_literal(&step.action, secrets)?;
    step.action = passwords::concealed(&step.action, secrets);
    address::localise(&mut step.action, app);
    Ok(())
}

/// Makes a first step `as` the flow's own.
pub fn open_as_actor(flow: &mut Flow) {
    if let [Step { action: Action::As(first), .. }, _, ..] = &flow.steps[..] {
        flow.actor = Some(first.clone());
        flow.steps.remove(0);
    }
}

fn failing_step(plan: &Plan, result: &FlowResult) -> Option<(Action, usize)> {
    let attempt = result.deciding_attempt().filter(|it| it.stage != Stage::SignIn)?;
    let (failing, before) = plan.steps.get(..attempt.failure.as_ref()?.step)?.split_last()?;
    let is_alike = |it: &&PlannedStep| !it.is_implied && it.step.action == failing.step.action;
    Some((failing.step.action.clone(), before.iter().filter(is_alike).count()))
}

/// A target that matches several elements is the flow's fault, and no bug of the app's.
fn failing_expectation(plan: &Plan, result: &FlowResult) -> Option<usize> {
    let attempt = result.attempts.first().filter(|it| it.stage == Stage::First && result.verdict == Verdict::Failed)?;
    let failure = attempt.failure.as_ref()?;
    let is_ambiguous = failure.candidates.as_ref().is_some_and(|it| matches!(it.kind, CandidateKind::Matches));
    let step = failure.step.checked_sub(1).filter(|step| *step < plan.cleanup_from && !is_ambiguous)?;
    plan.steps[step].step.action.is_expectation().then_some(step)
}

impl SaveOutcome {
    /// True if the flow runs as it was saved.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Approved | Self::KnownBug)
    }
}
