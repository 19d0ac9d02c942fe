//! What is kept of an attempt: its step log, its pictures and the account of its failure.
//!
//! Text is held raw until the attempt ends, and masked then, when all of its cookies are known.

mod failure;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use trodden_browser::{Deadline, PageLog, RequestRecord, StepNotes};
use trodden_common::{Error, Masked, Masker, Result};
use trodden_flow::{Action, Plan, PlannedStep, Target, fs, yaml};
use trodden_heal::Fingerprint;
use trodden_page_model::ElementSurvey;
use trodden_project::lock::{LockedTarget, Repair};
use trodden_project::{Project, passwords};
use trodden_store::{Attempt, Failure, Heal, Log, Stage, StepRecord, Verdict};
use trodden_visual::Comparison;

use crate::StepFailure;
use crate::execution::Execution;
use crate::flow_run::FlowRun;
use crate::flow_run::healing::{Healer, values_for};
use crate::flow_run::screenshot::ScreenshotResult;
use crate::flow_run::traces::{EndedTrace, RawTrace, TRACE_FILE};
use crate::healing::{PlaceholderValues, effects};
use crate::settings::AppSettings;

/// Of the console, and of requests, for one step.
const MOST_LINES: usize = 30;
/// Stands for a password that a step spells out.
pub const PASSWORD: &str = "[password]";

pub(super) struct AttemptLog<'a> {
    app: &'a AppSettings,
    /// A frame is kept for each step.
    keeps_pictures: bool,
    /// The DOM is too, and the trace whatever the verdict.
    keeps_snapshots: bool,
    plan: &'a Plan,
    pub stage: Stage,
    began: Instant,
    /// The execution's, as it is at the end.
    masker: Masker,
    /// Where this attempt's pictures go.
    folder: PathBuf,
    steps: Vec<LoggedStep>,
    /// With what their placeholders stood for.
    targets: Vec<(LockedTarget, PlaceholderValues)>,
    /// How many lines of each person's console have been noted.
    console_seen: HashMap<Option<String>, usize>,
    /// Those of the soft expectations.
    soft_failures: Vec<Failure>,
    pub healer: Option<Healer<'a>>,
    pub shots: Vec<ScreenshotResult>,
}

struct LoggedStep {
    /// Its place in the plan.
    index: usize,
    description: String,
    /// With its values, once they are known.
    filled: Option<Action>,
    began: Instant,
    millis: Option<u64>,
    frame: Option<String>,
    screenshot: Option<String>,
    comparison: Option<Comparison>,
    console: Vec<String>,
    requests: Vec<String>,
    notes: StepNotes,
}

impl<'a> AttemptLog<'a> {
    pub fn new(flow_run: &FlowRun<'a>, plan: &'a Plan, stage: Stage) -> Self {
        let app = flow_run.context.app;
        let signing_in =
            plan.people.keys().next().filter(|_| stage == Stage::SignIn).map(|name| format!("-{}", fs::slug(name)));
        let number = flow_run.result.attempts.len() + 1;
        let attempt = format!(
            "{}-{}-{number}{}",
            flow_run.position + 1,
            fs::slug(&flow_run.result.name),
            signing_in.unwrap_or_default()
        );
        let folder = app.project.run_folder(flow_run.context.run_id).join(attempt);
        Self {
            app,
            keeps_pictures: flow_run.context.options.keeps_pictures,
            keeps_snapshots: flow_run.context.options.trace && stage != Stage::SignIn,
            plan,
            stage,
            began: Instant::now(),
            masker: app.masker.clone(),
            folder,
            steps: Vec::new(),
            targets: Vec::new(),
            console_seen: HashMap::new(),
            healer: (!flow_run.context.options.no_heal).then(|| Healer::new(flow_run.context)),
            soft_failures: Vec::new(),
            shots: Vec::new(),
        }
    }

    /// A cleanup that is not due is passed over, so the steps that are taken need not follow each other.
    pub fn begin_step(&mut self, index: usize) {
        self.steps.push(LoggedStep {
            index,
            description: self.plan.steps[index].step.action.to_string(),
            filled: None,
            began: Instant::now(),
            millis: None,
            frame: None,
            screenshot: None,
            comparison: None,
            console: Vec::new(),
            requests: Vec::new(),
            notes: StepNotes::default(),
        });
    }

    pub fn latest_frame(&self) -> Option<&str> {
        self.steps.iter().rev().find_map(|step| step.frame.as_deref())
    }

    /// For when a step is over. The browser keeps the requests since the last action, so they are that step's.
    pub fn note_traffic(&mut self, execution: &Execution<'_>) {
        let is_kept = self.keeps_pictures && self.stage != Stage::SignIn && !self.steps.is_empty();
        let Some(user_context) = execution.users.get(&execution.acting).filter(|_| is_kept) else { return };
        let (last, lines) = (self.steps.len() - 1, user_context.context.log().console);
        let seen = self.console_seen.insert(execution.acting.clone(), lines.len()).unwrap_or(0);
        self.steps[last].console.extend(lines.into_iter().skip(seen).take(MOST_LINES));
        let theirs = |planned: &PlannedStep| planned.person == execution.acting && planned.step.action.acts();
        if let Some(action) = self.steps.iter().rposition(|taken| theirs(&self.plan.steps[taken.index])) {
            let sent = user_context.context.exchanges().into_iter().filter(RequestRecord::is_telling);
            self.steps[action].requests =
                sent.take(MOST_LINES).map(|it| it.line(trodden_common::shorten(&it.url))).collect();
        }
    }

    pub fn add_notes(&mut self, notes: StepNotes) {
        self.steps.last_mut().expect("a step has begun").notes = notes;
    }

    pub async fn note_soft_failure(&mut self, execution: &mut Execution<'_>, stop: StepFailure) -> Result<()> {
        self.learn_secrets(execution).await;
        let name = format!("failure-{}.jpg", stop.step + 1);
        let failure = self.failure(execution, stop, &name).await?;
        self.soft_failures.push(failure);
        Ok(())
    }

    pub fn has_soft_failure(&self) -> bool {
        !self.soft_failures.is_empty()
    }

    async fn learn_secrets(&mut self, execution: &mut Execution<'_>) {
        execution.learn_credentials().await;
        self.masker = execution.masker.clone();
        let passwords = self.passwords();
        add_long_passwords(&mut self.masker, &passwords);
    }

    pub fn passwords(&self) -> Vec<String> {
        (0..self.plan.steps.len()).flat_map(|index| self.passwords_of(index)).collect()
    }

    pub fn remarks(&self) -> Vec<String> {
        let of_step = |step: &LoggedStep| {
            Vec::from_iter(step.notes.remarks.iter().map(|remark| {
                format!("line {}: {}", self.plan.steps[step.index].location().line, self.masker.mask(remark))
            }))
        };
        self.steps.iter().flat_map(of_step).collect()
    }

    /// What the step at `index` types into a password field, by the field's kind or else by its name.
    fn passwords_of(&self, index: usize) -> impl Iterator<Item = String> {
        let seen =
            self.steps.iter().filter(move |step| step.index == index).flat_map(|step| step.notes.passwords.clone());
        seen.chain(passwords::literals(&self.plan.steps[index].step.action))
    }

    /// For the text of that step itself, where even a short password is no ordinary word.
    pub fn masker_for(&self, index: usize, others: &Masker) -> Masker {
        let mut masker = others.clone();
        self.passwords_of(index).for_each(|password| masker.add(&password, PASSWORD));
        masker
    }

    pub async fn describe_step(&mut self, execution: &Execution<'_>, filled: &Action) {
        if self.keeps_snapshots && shows_page(filled) {
            execution.trace_page_before(filled).await;
        }
        let taken = self.steps.last_mut().expect("a step has begun");
        (taken.description, taken.filled) = (filled.to_string(), Some(filled.clone()));
    }

    /// The driver knows targets with their values filled in; the lock holds them as they are written.
    pub fn note_fingerprints(
        &mut self,
        execution: &Execution<'_>,
        filled: &Action,
        surveys: Vec<(Target, ElementSurvey)>,
    ) {
        let index = self.steps[self.steps.len() - 1].index;
        let (step, written) = (index + 1, &self.plan.steps[index].step.action);
        for (filled, target) in filled.healable_targets().into_iter().zip(written.healable_targets()) {
            let survey = surveys.iter().find(|(found, _)| *found == filled).map(|(_, survey)| survey);
            // An element that is not drawn, such as a hidden file field, has nothing to be known by.
            if let Some((survey, index)) = survey.and_then(|survey| Some((survey, *survey.marked.first()?.first()?))) {
                let values = values_for(execution, step - 1, &target);
                self.targets.push((
                    LockedTarget { step, target, effect: None, fingerprint: Fingerprint::of(survey, index) },
                    values,
                ));
            }
        }
    }

    pub async fn end_step(&mut self, execution: &mut Execution<'_>) -> Result<()> {
        let number = self.steps.len();
        let millis = self.steps[number - 1].began.elapsed().as_millis() as u64;
        let action = self.latest_action();
        if self.keeps_snapshots && shows_page(action) {
            execution.trace_page_after(action).await;
        }
        let frame = if self.keeps_pictures && shows_page(action) && self.stage != Stage::SignIn {
            self.frame(execution, &format!("step-{number}.jpg")).await?
        } else {
            None
        };
        let taken = &mut self.steps[number - 1];
        (taken.millis, taken.frame) = (Some(millis), frame);
        Ok(())
    }

    fn latest_action(&self) -> &Action {
        let taken = self.steps.last().expect("a step has begun");
        taken.filled.as_ref().unwrap_or(&self.plan.steps[taken.index].step.action)
    }

    /// After [`Self::conclude`]. Writes the trace of an attempt that has failed, or that is to keep it.
    pub async fn end_trace(&self, execution: &mut Execution<'_>, attempt: &mut Attempt) -> Result<Option<EndedTrace>> {
        let Some(mut trace) = execution.end_trace().await.filter(|it| !it.steps.is_empty()) else { return Ok(None) };
        // A dialog, a screenshot or a write that was held back counts against its step only later.
        let failed =
            attempt.failure.as_ref().and_then(|it| self.steps.iter().position(|step| step.index + 1 == it.step));
        if let Some(failed) = failed.filter(|_| attempt.later_failures.is_empty()) {
            trace.steps.iter_mut().enumerate().for_each(|(at, step)| step.has_failed = at == failed);
        }
        let raw = RawTrace { trace, masker: self.masker.clone(), passwords: self.passwords() };
        let passed = (attempt.verdict() == Verdict::Passed).then(|| EndedTrace::Passed(raw.for_comparison()));
        if passed.is_some() && !self.keeps_snapshots {
            return Ok(passed);
        }
        let masker = execution.masker_for_trace(&raw.masker).await;
        let (trace, bytes) = RawTrace { masker, ..raw }.masked().await;
        attempt.trace = Some(self.save(TRACE_FILE, &bytes)?);
        Ok(passed.or(attempt.failure.as_ref().map(|_| EndedTrace::Failed(trace))))
    }

    fn keep_shot(&mut self, shot: &ScreenshotResult) -> Result<()> {
        let save = |kind: &str, png: &[u8]| self.save(&format!("{kind}-{}.png", shot.step + 1), png);
        let contrast = shot.contrast.as_ref();
        let comparison = Comparison {
            label: self.masker.mask(&shot.label),
            outcome: shot.outcome,
            baseline: self.app.project.name_of(&shot.baseline.path),
            expected: contrast.map(|it| save("expected", &it.expected.png)).transpose()?,
            difference: contrast.map(|it| save("difference", &it.difference_png)).transpose()?,
            differences: shot.differences(),
            proposed_masks: shot.proposed_masks.iter().map(|target| self.masker.mask(yaml::inline(target))).collect(),
        };
        let screenshot = save("screenshot", &shot.actual.png)?;
        if let Some(taken) = self.steps.iter_mut().find(|taken| taken.index == shot.step) {
            (taken.screenshot, taken.comparison) = (Some(screenshot), Some(comparison));
        }
        Ok(())
    }

    /// A page that cannot be pictured, such as a tab that has closed, goes without.
    async fn frame(&self, execution: &mut Execution<'_>, name: &str) -> Result<Option<String>> {
        let deadline = Deadline::new(Duration::from_secs(1), Duration::from_secs(1));
        execution.capture(&deadline).await.ok().map(|jpeg| self.save(name, &jpeg)).transpose()
    }

    pub fn save(&self, name: &str, content: &[u8]) -> Result<String> {
        save_file(&self.app.project, &self.folder.join(name), content)
    }

    pub async fn conclude(
        &mut self,
        execution: &mut Execution<'_>,
        stop: Option<StepFailure>,
    ) -> Result<(Attempt, Vec<LockedTarget>)> {
        for taken in &mut self.steps {
            taken.millis.get_or_insert(taken.began.elapsed().as_millis() as u64);
        }
        self.note_traffic(execution);
        self.learn_secrets(execution).await;
        let shots = std::mem::take(&mut self.shots);
        shots.iter().try_for_each(|shot| self.keep_shot(shot))?;
        self.shots = shots;
        let log = execution.log();
        let (failure, error) = match stop {
            None => (self.screenshot_failure(), None),
            Some(stop) if stop.error.is_browser_fault() || self.steps.is_empty() => {
                (None, Some(self.masker.mask(stop.error)))
            }
            Some(stop) => match crate::flow_run::outage::find(execution, &stop.error, &log).await {
                Some(outage) => (None, Some(self.masker.mask(outage))),
                None => (Some(self.failure(execution, stop, "failure.jpg").await?), None),
            },
        };
        let mut failures = std::mem::take(&mut self.soft_failures).into_iter().chain(failure);
        let failure = failures.next().filter(|_| error.is_none());
        let mut targets: Vec<_> = std::mem::take(&mut self.targets)
            .into_iter()
            .map(|(locked, values)| LockedTarget {
                fingerprint: values.generalise(&locked.fingerprint, &self.masker),
                ..locked
            })
            .collect();
        effects::note(execution, &mut targets, &self.masker);
        let attempt = Attempt {
            heals: self.heals(failure.is_none() && error.is_none()),
            stage: self.stage,
            millis: self.began.elapsed().as_millis() as u64,
            steps: self.steps.iter().map(|taken| self.record(taken)).collect(),
            unreached: self.plan.cleanup_from.saturating_sub(self.steps.len()),
            failure,
            later_failures: failures.collect(),
            error,
            trace: None,
            video: None,
            differences: Vec::new(),
            log: self.mask_log(log),
        };
        Ok((attempt, targets))
    }

    fn uses_around(&self, step: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.plan.steps[step].within, |outer| self.plan.steps[*outer].within)
    }

    fn record(&self, taken: &LoggedStep) -> StepRecord {
        let index = taken.index;
        StepRecord {
            description: self.masker_for(index, &self.masker).mask(&taken.description),
            intent: self.plan.steps[index].step.intent.as_ref().map(|intent| self.masker.mask(intent)),
            depth: self.uses_around(index).count(),
            millis: taken.millis.unwrap_or_default(),
            frame: taken.frame.clone(),
            screenshot: taken.screenshot.clone(),
            comparison: taken.comparison.clone(),
            console: self.mask_all(&taken.console),
            requests: self.mask_all(&taken.requests),
        }
    }

    fn mask_all(&self, texts: &[String]) -> Vec<Masked> {
        texts.iter().map(|text| self.masker.mask(text)).collect()
    }

    fn mask_log(&self, log: PageLog) -> Log {
        let requests =
            log.failed_requests.iter().map(|it| self.masker.mask(format!("{} {} → {}", it.method, it.url, it.outcome)));
        Log {
            uncaught_errors: self.mask_all(&log.uncaught_errors),
            console_errors: self.mask_all(&log.console_errors),
            failed_requests: requests.collect(),
            unplanned_dialogs: self.mask_all(&log.unplanned_dialogs),
        }
    }

    fn heals(&self, is_confirmed: bool) -> Vec<Heal> {
        let signing_in = self.plan.people.keys().next().filter(|_| self.stage == Stage::SignIn);
        let heal = |(index, repair): &(usize, Repair)| Heal {
            step: index + 1,
            signing_in: signing_in.cloned(),
            old: self.masker.mask(&repair.old),
            new: self.masker.mask(&repair.new),
            strategy: repair.strategy,
            confidence: repair.confidence,
            is_confirmed,
        };
        self.healer.iter().flat_map(|healer| &healer.repairs).map(heal).collect()
    }
}

/// Gives its path from the project's root. Nothing names it until its result is stored, so half of one is never read.
pub(super) fn save_file(project: &Project, path: &Path, content: &[u8]) -> Result<String> {
    std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| std::fs::write(path, content))
        .inspect_err(|_| _ = std::fs::remove_file(path))
        .map_err(Error::writing(path))?;
    Ok(project.name_of(path))
}

pub(super) fn add_long_passwords(masker: &mut Masker, typed: &[String]) {
    typed.iter().filter(|it| it.len() >= passwords::SHORTEST_SOUGHT).for_each(|it| masker.add(it, PASSWORD));
}

/// False for a step after which the page shows nothing new.
fn shows_page(action: &Action) -> bool {
    !matches!(
        action,
        Action::Use(_)
            | Action::Dialog(_)
            | Action::As(_)
            | Action::Mock(_)
            | Action::MockSocket(_)
            | Action::Block(_)
            | Action::Request(_)
            | Action::Command(_)
    )
}
