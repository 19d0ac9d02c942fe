//! One go at the app in a fresh context. Each step that works is noted, so a visit is a flow that has just passed.

mod accessibility;
mod banners;
mod log;
mod markers;
mod site;
mod writes;

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use serde_json::Value;
use trodden_browser::{Cookie, Error as StepError, PageLog, SavedSession};
use trodden_common::{Error, Result, waits, write_file};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, Evaluate, Expect, Step, Target};
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_proof::Exchange;
use trodden_runner::StepRunner;
use trodden_traffic::{Held, PolicyDecision, Reason};

pub use self::banners::Banner;
pub use self::markers::marker_at;
pub use self::site::{AT_ONCE, Site};
pub use self::writes::{Grant, Write, WritePermit, WriteStatus};
use crate::samples;

/// How long something that should be there already is awaited. A search may wait for a pause in the typing.
pub fn brief() -> Duration {
    waits::scaled(Duration::from_millis(1500))
}

/// A step or a look that takes longer is worth a line in the log.
const SLOW: Duration = Duration::from_secs(3);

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
    /// Absent only once the visit has ended.
    step_runner: Option<StepRunner>,
    /// The next visit may have its tab and its session.
    is_handed_on: bool,
    /// How many messages had been sent when the last permit was given.
    permitted_from: Cell<usize>,
    /// How often the page had exchanged its token when its storage was last noted.
    renewals_noted: Cell<usize>,
    values: HashMap<String, String>,
    /// The name of the marker that a look is for.
    sought: &'static str,
    markers_made: usize,
    acted: Instant,
    pub steps: Vec<Step>,
}

impl<'a> Visit<'a> {
    fn new(site: &'a Site, step_runner: StepRunner) -> Self {
        let mut values = site.account.clone();
        values.insert(UNIQUE.to_owned(), step_runner.unique().to_owned());
        Self {
            site,
            step_runner: Some(step_runner),
            is_handed_on: false,
            permitted_from: Cell::new(0),
            renewals_noted: Cell::new(0),
            values,
            sought: UNIQUE,
            markers_made: 0,
            acted: Instant::now(),
            steps: Vec::new(),
        }
    }

    /// Goes on with a tab that is as good as new, and knows nothing of the records so far.
    pub async fn start_afresh(&mut self) -> Result<()> {
        self.end();
        *self = self.site.visit().await?;
        Ok(())
    }

    fn end(&mut self) {
        if let Some(step_runner) = self.step_runner.take().filter(|it| self.is_handed_on && it.is_usable()) {
            self.site.idle.borrow_mut().push(step_runner);
        }
    }

    fn step_runner(&self) -> &StepRunner {
        self.step_runner.as_ref().expect("a visit that has ended is not used")
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        self.end();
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
        let mut filled = filled.map_err(|error| VisitError::Step(error.to_string()))?;
        for file in filled.paths_mut() {
            let Some(content) = samples::content(file) else { continue };
            let path = self.site.authoring.project().create_state_folder()?.join("shield").join(&file);
            write_file(&path, content)?;
            *file = std::path::absolute(&path).unwrap_or(path).display().to_string();
        }
        if filled.acts() {
            self.acted = Instant::now();
        }
        let step_runner = self.step_runner.as_mut().expect("a visit that has ended is not used");
        let began = Instant::now();
        let (pace, opens) = (self.site.pace.get(), matches!(filled, Action::Goto(_)));
        let timeout = timeout.map(|time| if time.is_zero() { time } else { time + 2 * pace });
        let performed = self.site.authoring.perform(step_runner, &filled, timeout).await;
        if opens && performed.is_ok() {
            self.site.pace.set((3 * self.site.pace.get() + began.elapsed()) / 4);
        }
        if began.elapsed() > SLOW {
            self.site.log(format!("    {:.1}s for: {}", began.elapsed().as_secs_f32(), step.action));
        }
        match performed {
            Ok(stored) => {
                self.values.extend(step.action.stores().first().map(|name| (*name).to_owned()).zip(stored));
                self.steps.push(step);
                Ok(Ok(()))
            }
            Err(error) if error.is_browser_fault() => Err(VisitError::Fatal(error.into())),
            Err(error) => Ok(Err(error)),
        }
    }

    /// True if the tab is still at the address of that look.
    pub fn is_at(&self, page: &Inventory) -> bool {
        self.step_runner().page().url().is_some_and(|url| self.as_written(&url) == page.url)
    }

    pub fn is_blank(&self) -> bool {
        self.step_runner().page().url().is_none_or(|url| !url.starts_with("http") || url.ends_with(".trodden-storage"))
    }

    pub async fn replay(&mut self, steps: &[Step]) -> VisitResult {
        for step in steps {
            self.attempt(step.clone(), step.timeout.map(|time| time.0)).await?.map_err(|error| self.miss(error))?;
        }
        Ok(())
    }

    /// `patience` is for the steps that have no timeout of their own.
    pub async fn replay_within(&mut self, steps: &[Step], patience: Duration) -> VisitResult {
        for step in steps {
            self.attempt(step.clone(), Some(step.timeout.map_or(patience, |time| time.0)))
                .await?
                .map_err(|error| self.miss(error))?;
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
        self.inventory(true).await
    }

    /// Quicker than a look, since a control's target is found only by [`Self::target_of`].
    pub async fn glance(&mut self) -> VisitResult<Inventory> {
        self.inventory(false).await
    }

    async fn inventory(&mut self, with_targets: bool) -> VisitResult<Inventory> {
        let page = self.inventory_as_it_is(with_targets).await?;
        match self.site.banner.as_ref().filter(|_| !page.banner.is_empty()) {
            Some(banner) if self.press_aside(&banner.closer).await? => self.inventory_as_it_is(with_targets).await,
            _ => Ok(page),
        }
    }

    async fn inventory_as_it_is(&mut self, with_targets: bool) -> VisitResult<Inventory> {
        let began = Instant::now();
        let found =
            self.step_runner().page().inventory(self.marker(), with_targets, &self.site.authoring.deadline()).await;
        let page: Inventory = self.read_answer(found)?;
        if began.elapsed() > SLOW {
            self.site.log(format!("    {:.1}s for a look at {}", began.elapsed().as_secs_f32(), page.url));
        }
        self.site.has_met_rate_limit.set(self.site.has_met_rate_limit.get() || page.status == 429);
        Ok(page)
    }

    fn renewals(&self) -> usize {
        self.step_runner().gate.state().policy.renewals
    }

    pub async fn note_storage(&self) {
        self.renewals_noted.set(self.renewals());
        _ = self.step_runner().page().note_storage(&self.site.authoring.deadline()).await;
    }

    /// Unless the page has exchanged a token since then, of which the old one is spent.
    pub async fn revert_storage(&self) {
        if self.renewals() == self.renewals_noted.get() {
            _ = self.step_runner().page().revert_storage(&self.site.authoring.deadline()).await;
        }
    }

    /// `control` is one of the last look's.
    pub async fn target_of(&self, control: &Control) -> VisitResult<Target> {
        let found = self
            .step_runner()
            .page()
            .target_of_control(control.number, control.area == Landmark::OwnRow, &self.site.authoring.deadline())
            .await;
        let target = self.read_answer::<Option<Target>>(found)?.ok_or("the control has gone")?;
        if is_only_a_place(&target) { Err("nothing tells the control from others".into()) } else { Ok(target) }
    }

    fn read_answer<T: serde::de::DeserializeOwned>(&self, answer: Result<Value, StepError>) -> VisitResult<T> {
        let mut answer = answer.map_err(|error| self.miss(error))?;
        self.write_texts(&mut answer);
        serde_json::from_value(answer).map_err(|error| VisitError::Step(format!("the page cannot be read: {error}")))
    }

    /// Until the last timer fires that the page has set since the last action, of those that do within `most`.
    pub async fn timers_left(&self, most: Duration) -> Duration {
        let (page, deadline) = (self.step_runner().page(), self.site.authoring.deadline());
        page.timers_left(self.acted.elapsed(), most, &deadline).await.unwrap_or_default()
    }

    /// Waits for the timers that the page has set since the last action and that fire within `most`, or until `is_done`.
    /// False if there are none.
    pub async fn outlast_timers(&self, most: Duration, is_done: impl Fn() -> bool) -> bool {
        let left = self.timers_left(most).await;
        let end = Instant::now() + left + Duration::from_millis(100);
        while !left.is_zero() && !is_done() && Instant::now() < end {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        !left.is_zero()
    }

    pub async fn settle(&self) -> VisitResult {
        self.step_runner()
            .page()
            .settle(&self.site.authoring.deadline())
            .await
            .map(drop)
            .map_err(|error| self.miss(error))
    }

    /// What an expression gives. It is no step of the visit's.
    pub async fn read(&self, script: &str) -> VisitResult<String> {
        let evaluate = Evaluate { script: script.into(), variable: Some("read".into()), ..Default::default() };
        self.step_runner()
            .page()
            .evaluate(&evaluate, &self.site.authoring.deadline())
            .await
            .map_err(|error| self.miss(error))
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        Ok(self.step_runner().context().cookies(self.site.app.host_str().unwrap_or_default()).await?)
    }

    /// Those whose requests were blocked.
    pub fn foreign_origins(&self) -> Vec<String> {
        let traffic = self.step_runner().gate.state();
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

    pub fn miss(&self, error: StepError) -> VisitError {
        if error.is_browser_fault() {
            VisitError::Fatal(error.into())
        } else {
            VisitError::Step(self.site.authoring.mask(error).to_string())
        }
    }

    /// For what another visit has stored.
    pub fn set_value(&mut self, name: &str, value: &str) {
        self.values.insert(name.to_owned(), value.to_owned());
    }

    pub fn take_values_of(&mut self, other: &Self) {
        self.values.clone_from(&other.values);
    }

    pub fn value(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    /// Also forgets the writes so far.
    pub fn permit(&self, permit: WritePermit) {
        self.permit_with(permit, &Grant::default());
    }

    pub fn permit_with(&self, permit: WritePermit, grant: &Grant) {
        let mut traffic = self.step_runner().gate.state();
        traffic.policy.rules = permit.applied_to(grant.applied_to(self.site.rules()));
        self.permitted_from.set(traffic.messages.len());
    }

    pub fn writes(&self) -> Vec<Write> {
        self.since_permit(|exchange| Write::of(exchange, self.step_runner().unique(), self.marker()))
    }

    /// The paths from which the page has fetched a list as data.
    pub fn collections_read(&self) -> Vec<String> {
        let traffic = self.step_runner().gate.state();
        let reads = traffic.messages.iter().filter(|it| it.sent.message.method == "GET" && !it.sent.message.is_for_tab);
        let lists = reads.filter(|it| it.reply.as_ref().is_some_and(|reply| reply.brings_data()));
        lists.map(|it| trodden_traffic::route::route_of(&it.sent.message.url)).collect()
    }

    /// True if the page has exchanged a token of `session` for another.
    pub fn has_renewed(&self, session: &SavedSession) -> bool {
        self.renewals() > 0 || self.step_runner().context().has_exchanged_cookie_of(session)
    }

    fn since_permit<T>(&self, pick: impl Fn(&Exchange) -> Option<T>) -> Vec<T> {
        let from = self.permitted_from.get();
        self.step_runner().gate.state().messages.iter().skip(from).filter_map(pick).collect()
    }

    pub fn log(&self) -> PageLog {
        self.step_runner().context().log()
    }

    /// How often the page has asked something in a dialog of the browser's, and been dismissed.
    pub fn dialogs(&self) -> usize {
        self.log().unplanned_dialogs.len()
    }

    /// Those that a step has planned an answer to, and that have not opened.
    pub fn forget_dialogs(&self) {
        self.step_runner().context().forget_dialogs();
    }

    /// Takes on the session that another visit has signed in for. False if there is none to share.
    pub async fn take_renewed_session(&self) -> VisitResult<bool> {
        let Some(session) = self.site.renewed_session.borrow().clone() else { return Ok(false) };
        let (step_runner, deadline) = (self.step_runner(), self.site.authoring.deadline());
        step_runner
            .context()
            .restore_session(step_runner.page(), &session, &deadline)
            .await
            .map_err(|error| self.miss(error))?;
        Ok(true)
    }

    /// After signing in again: has the other visits use this one's session.
    pub async fn share_session(&self) -> Result<()> {
        if !self.site.rotates_sessions {
            let session = self.save_session().await?;
            self.site.renewed_session.replace(Some(session));
        }
        Ok(())
    }

    pub async fn save_session(&self) -> Result<SavedSession> {
        self.site.save_session(self.step_runner()).await
    }

    /// The steps since the last call.
    pub fn cut(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }
}

/// True for a target such as "the 67th `div`", which finds something else as soon as the page has one more.
pub fn is_only_a_place(target: &Target) -> bool {
    let tag = target.css.as_deref().filter(|css| css.chars().all(|c| c.is_ascii_lowercase()));
    tag.zip(target.nth).is_some_and(|(tag, nth)| nth > 2 && *target == Target { nth: Some(nth), ..Target::by_css(tag) })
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
