//! One go at the app in a fresh context. Each step that works is noted, so a visit is a flow that has just passed.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use trodden_browser::{Cookie, Error as StepError, PageLog, SavedSession};
use trodden_common::{Error, Result};
use trodden_common::{fixtures, waits};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, Evaluate, Expect, Step, Target};
use trodden_page_model::inventory::Inventory;
use trodden_project::Hints;
use trodden_proof::Exchange;
use trodden_runner::{AuthoringSession, StepRunner};
use trodden_traffic::{Held, PolicyDecision, Reason, Rules};
use url::Url;

use crate::address::path_of;
use crate::writes::{Write, WritePermit};

/// How long something that should be there already is awaited. A search may wait for a pause in the typing.
pub fn brief() -> Duration {
    waits::scaled(Duration::from_millis(1500))
}

/// A shorter password is most likely just a word wherever a page shows it.
const SHORTEST_SOUGHT_SECRET: usize = 6;

/// The app, and the way into it.
pub struct Site {
    pub authoring: AuthoringSession,
    pub app: Url,
    pub session: Option<SavedSession>,
    /// The person of trodden.yaml whose session that is.
    pub person: Option<String>,
    /// What `{{username}}` and `{{password}}` stand for.
    pub account: HashMap<String, String>,
    pub allows_remote_writes: bool,
    pub hints: Hints,
    /// Set while the app is probed for security faults.
    pub probed_origins: Option<Vec<url::Origin>>,
}

/// Why a visit could not go on.
#[derive(Debug)]
pub enum VisitError {
    /// The app did not do as hoped, which only ends this visit.
    Step(String),
    Fatal(Error),
}

pub type VisitResult<T = ()> = std::result::Result<T, VisitError>;

pub struct Visit<'a> {
    pub site: &'a Site,
    step_runner: StepRunner,
    /// How many messages had been sent when the last permit was given.
    permitted_from: AtomicUsize,
    values: HashMap<String, String>,
    pub steps: Vec<Step>,
}

impl Site {
    pub async fn visit(&self) -> Result<Visit<'_>> {
        self.visit_with(self.session.as_ref()).await
    }

    pub async fn visit_with(&self, session: Option<&SavedSession>) -> Result<Visit<'_>> {
        let step_runner = self
            .authoring
            .step_runner(session, self.person.as_deref(), WritePermit::Nothing.applied_to(self.rules()))
            .await?;
        let mut values = self.account.clone();
        values.insert(UNIQUE.to_owned(), step_runner.unique().to_owned());
        Ok(Visit { site: self, step_runner, permitted_from: 0.into(), values, steps: Vec::new() })
    }

    fn rules(&self) -> Rules {
        let (origins, probed) = (vec![self.app.origin()], self.probed_origins.clone());
        Rules { origins, confines_frames: true, probed, ..self.authoring.rules(self.allows_remote_writes) }
    }

    /// Absent if it is another site's.
    pub fn path_of(&self, address: &str) -> Option<String> {
        Url::parse(address).ok().filter(|url| url.origin() == self.app.origin()).map(|url| path_of(&url))
    }
}

impl Visit<'_> {
    pub async fn take(&mut self, step: impl Into<Step>) -> VisitResult {
        self.replay(&[step.into()]).await
    }

    pub async fn click(&mut self, target: &Target) -> VisitResult {
        self.take(Action::click(target)).await
    }

    /// For a control that should be ready by now, and is not worth a wait if it is not.
    pub async fn try_click(&mut self, target: &Target) -> VisitResult {
        self.attempt(Action::click(target).into(), Some(brief())).await?.map_err(|error| self.miss(error))
    }

    /// Takes a step, for a caller to whom it matters why it failed.
    pub async fn attempt(&mut self, step: Step, timeout: Option<Duration>) -> VisitResult<Result<(), StepError>> {
        let filled = template::fill(&step.action, &|name| self.values.get(name).cloned());
        let filled = filled.map_err(|error| VisitError::Step(error.to_string()))?;
        match self.site.authoring.perform(&mut self.step_runner, &filled, timeout).await {
            Ok(stored) => {
                self.values.extend(step.action.stores().first().map(|name| (*name).to_owned()).zip(stored));
                self.steps.push(step);
                Ok(Ok(()))
            }
            Err(error) if error.is_browser_fault() => Err(VisitError::Fatal(error.into())),
            Err(error) => Ok(Err(error)),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.step_runner.page().url().is_none_or(|url| !url.starts_with("http") || url.ends_with(".trodden-storage"))
    }

    pub async fn replay(&mut self, steps: &[Step]) -> VisitResult {
        for step in steps {
            self.attempt(step.clone(), step.timeout.map(|time| time.0)).await?.map_err(|error| self.miss(error))?;
        }
        Ok(())
    }

    /// Notes the expectation if it holds, or soon comes to.
    pub async fn expect(&mut self, expectation: Expect) -> VisitResult<bool> {
        self.expect_within(expectation, brief()).await
    }

    /// Notes the expectation if it holds just now.
    pub async fn expect_now(&mut self, expectation: Expect) -> VisitResult<bool> {
        self.expect_within(expectation, Duration::ZERO).await
    }

    async fn expect_within(&mut self, expectation: Expect, patience: Duration) -> VisitResult<bool> {
        Ok(passed(self.attempt(expectation.into(), Some(patience)).await)?.is_some_and(|outcome| outcome.is_ok()))
    }

    pub async fn look(&mut self) -> VisitResult<Inventory> {
        let found = self.step_runner.page().inventory(&self.values[UNIQUE], &self.site.authoring.deadline()).await;
        let mut found = found.map_err(|error| self.miss(error))?;
        self.write_texts(&mut found);
        fixtures::record("page", || &found);
        serde_json::from_value(found).map_err(|error| VisitError::Step(format!("the page cannot be read: {error}")))
    }

    pub async fn settle(&self) -> VisitResult {
        self.step_runner
            .page()
            .settle(&self.site.authoring.deadline())
            .await
            .map(drop)
            .map_err(|error| self.miss(error))
    }

    /// What an expression gives. It is no step of the visit's.
    pub async fn read(&self, script: &str) -> VisitResult<String> {
        let evaluate = Evaluate { script: script.into(), variable: Some("read".into()), ..Default::default() };
        self.step_runner
            .page()
            .evaluate(&evaluate, &self.site.authoring.deadline())
            .await
            .map_err(|error| self.miss(error))
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        Ok(self.step_runner.context().cookies(self.site.app.host_str().unwrap_or_default()).await?)
    }

    /// Those whose requests were blocked.
    pub fn foreign_origins(&self) -> Vec<String> {
        let traffic = self.step_runner.gate.state();
        let departures = traffic.messages.iter().filter_map(held).filter(|it| it.reason == Reason::Departure);
        BTreeSet::from_iter(departures.map(|it| it.site.clone())).into_iter().collect()
    }

    pub fn was_sent_to(&self, host: &str) -> bool {
        self.foreign_origins().iter().any(|origin| origin.ends_with(&format!("//{host}")))
    }

    /// After a step that should lead away from `before`. A page may take a while to begin with that.
    pub async fn look_beyond(&mut self, before: &Inventory) -> VisitResult<Inventory> {
        let began = Instant::now();
        loop {
            let page = self.look().await?;
            if page.texts != before.texts || began.elapsed() > brief() {
                return Ok(page);
            }
        }
    }

    fn write_texts(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.as_written(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.write_texts(item)),
            Value::Object(entries) => entries.values_mut().for_each(|entry| self.write_texts(entry)),
            _ => {}
        }
    }

    /// A page's text as a flow would write it.
    pub fn as_written(&self, text: &str) -> String {
        let text = template::escape(text).replace(&self.values[UNIQUE], &template::placeholder(UNIQUE));
        let text = text.replace(|c: char| c.is_control() && c != '\n', " ");
        match self.values.get("password").filter(|password| password.len() >= SHORTEST_SOUGHT_SECRET) {
            Some(password) => text.replace(password, "{{password}}"),
            None => text,
        }
    }

    pub fn miss(&self, error: StepError) -> VisitError {
        if error.is_browser_fault() {
            VisitError::Fatal(error.into())
        } else {
            VisitError::Step(self.site.authoring.mask(error).to_string())
        }
    }

    pub fn value(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    /// Also forgets the writes so far.
    pub fn permit(&self, permit: WritePermit) {
        let mut traffic = self.step_runner.gate.state();
        traffic.policy.rules = permit.applied_to(self.site.rules());
        self.permitted_from.store(traffic.messages.len(), Ordering::Relaxed);
    }

    pub fn writes(&self) -> Vec<Write> {
        self.since_permit(Write::of)
    }

    /// Fails if a step has asked for a write to a record that is not the visit's.
    pub fn require_own_writes(&self) -> VisitResult {
        let is_refusal = |it: &&Held| it.reason == Reason::NotOwn && it.is_deliberate;
        let refusals = self.since_permit(|it| held(it).filter(is_refusal).map(Held::to_string));
        refusals.into_iter().next().map_or(Ok(()), |why| Err(VisitError::Step(why)))
    }

    fn since_permit<T>(&self, pick: impl Fn(&Exchange) -> Option<T>) -> Vec<T> {
        let from = self.permitted_from.load(Ordering::Relaxed);
        self.step_runner.gate.state().messages.iter().skip(from).filter_map(pick).collect()
    }

    pub fn log(&self) -> PageLog {
        self.step_runner.context().log()
    }

    /// How often the page has asked something in a dialog of the browser's, and been dismissed.
    pub fn dialogs(&self) -> usize {
        self.log().unplanned_dialogs.len()
    }

    pub async fn save_session(&self) -> Result<SavedSession> {
        let origins = [self.site.app.origin().ascii_serialization()];
        Ok(self
            .step_runner
            .context()
            .save_session(self.step_runner.page(), &origins, &self.site.authoring.deadline())
            .await?)
    }

    /// The steps since the last call.
    pub fn cut(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }
}

fn held(exchange: &Exchange) -> Option<&Held> {
    if let PolicyDecision::Held(held) = &exchange.decision { Some(held) } else { None }
}

/// A step that failed is an answer. A browser that failed is not.
pub fn passed<T>(tried: VisitResult<T>) -> VisitResult<Option<T>> {
    match tried {
        Ok(value) => Ok(Some(value)),
        Err(VisitError::Step(_)) => Ok(None),
        Err(fatal) => Err(fatal),
    }
}

/// What a visit came to, or else why it ended early.
pub fn outcome<T>(tried: VisitResult<T>) -> Result<std::result::Result<T, String>> {
    match tried {
        Ok(value) => Ok(Ok(value)),
        Err(VisitError::Step(why)) => Ok(Err(why)),
        Err(VisitError::Fatal(error)) => Err(error),
    }
}

impl From<Error> for VisitError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<&str> for VisitError {
    fn from(why: &str) -> Self {
        Self::Step(why.to_owned())
    }
}
