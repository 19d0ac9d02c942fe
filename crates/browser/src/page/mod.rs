//! One tab. This file has what every step shares: reaching a frame's script, and trying until the deadline.

mod accessibility;
mod agent;
mod capture;
mod dismissing;
mod drag;
mod exploring;
mod fields;
mod holding;
mod keyboard;
pub(crate) mod lazy_script;
mod loading;
mod matching;
mod navigation;
mod pointer;
mod quiet;
mod reading;
mod recording;
mod records;
pub(crate) mod remote;
mod shot;
mod storage;
mod surveying;
mod tracing;

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::Instant;
use trodden_flow::Target;
use trodden_page_model::ElementSurvey;

pub use self::accessibility::Violation;
pub use self::agent::{PinnedElement, SnapshotLine, SnapshotOptions, SnapshotScope};
pub use self::holding::PointerChange;
pub use self::matching::TargetMatches;
pub use self::shot::{Capture, Redactions};
use crate::backend::Backend;
use crate::backend::state::{ContextState, PageState};
use crate::deadline::Deadline;
use crate::driver::setup::ContextSetup;
use crate::driver::{Code, Driver, Evaluated, Node, Pending, World};
use crate::{Blocked, Error, Obstacle, Result};

/// The page's script waits this long at most before Rust looks again at frames and navigations.
const SLICE: Duration = Duration::from_millis(400);
/// How long past a deadline a busy page may take to answer.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Page {
    pub(crate) link: Arc<Backend>,
    pub(crate) setup: Arc<ContextSetup>,
    /// Also the id of its main frame.
    pub(crate) id: String,
}

/// What a step is about to do in a frame, which decides what it waits for first.
#[derive(Clone, Copy, PartialEq)]
enum CallPurpose {
    Look,
    Act,
    Point,
}

/// The frame that a target is in.
struct ElementPlace {
    frame: String,
    /// The frames around it, from the page's own inwards.
    outer: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ScriptReply {
    Blocked {
        blocked: Obstacle,
    },
    Refused {
        refused: String,
    },
    Done {
        done: Value,
        survey: Option<ElementSurvey>,
        outline: Option<Box<trodden_trace::Outline>>,
        waited: Option<(Obstacle, u64)>,
    },
}

/// A method of the page script, and the target that it is about.
pub(crate) struct ScriptCall<'a> {
    method: &'static str,
    args: Value,
    target: Option<&'a Target>,
    patience: Duration,
}

impl<'a> ScriptCall<'a> {
    /// Answers at once.
    pub(crate) fn once(method: &'static str, args: Value) -> Self {
        Self { method, args, target: None, patience: Duration::ZERO }
    }

    /// Waits for the target for a slice of the step's time.
    fn on(target: &'a Target, method: &'static str, args: Value) -> Self {
        Self { method, args, target: Some(target), patience: SLICE }
    }
}

impl Page {
    pub(crate) fn new(link: Arc<Backend>, setup: Arc<ContextSetup>, id: String) -> Self {
        Self { link, setup, id }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.with_state(|_| ()), Err(Error::TabClosed))
    }

    /// The address as the browser last reported it.
    pub fn url(&self) -> Option<String> {
        self.with_state(|page| page.frame(&self.id).url.clone()).ok().filter(|url| !url.is_empty())
    }

    pub(crate) fn with_state<T>(&self, use_state: impl FnOnce(&mut PageState) -> T) -> Result<T> {
        let mut state = self.link.state.lock();
        match (state.gone, state.pages.get_mut(&self.id)) {
            (true, _) => Err(Error::BrowserGone),
            (_, Some(page)) if page.crashed => Err(Error::PageCrashed),
            (_, Some(page)) if !page.closed => Ok(use_state(page)),
            _ => Err(Error::TabClosed),
        }
    }

    pub(crate) fn with_context(&self, change: impl FnOnce(&mut ContextState)) {
        let state = &mut *self.link.state.lock();
        state.pages.get(&self.id).and_then(|page| state.contexts.get_mut(&page.context)).map(change);
    }

    /// Waits until `look` finds something in the page's state. Gives `None` at the deadline.
    pub(crate) async fn until<T>(
        &self,
        deadline: Instant,
        mut look: impl FnMut(&mut PageState) -> Option<T>,
    ) -> Result<Option<T>> {
        let found = self.link.until(deadline, |state| match state.pages.get_mut(&self.id) {
            Some(page) if !page.closed && !page.crashed => look(page).map(Some),
            _ => Some(None),
        });
        let found = found.await?.flatten();
        if found.is_none() { self.with_state(|_| None) } else { Ok(found) }
    }

    /// Makes the call at once, unless the page is gone. The future gives its answer.
    pub(crate) fn ask_driver<'a, T, F: FnOnce(&dyn Driver) -> Pending<T>>(
        &'a self,
        call: F,
        deadline: &'a Deadline,
    ) -> impl Future<Output = Result<T>> + use<'a, T, F> {
        let sent = self.with_state(|_| ()).map(|()| call(&*self.link.driver));
        async move { self.bounded(sent?, deadline).await }
    }

    pub(crate) async fn run(&self, frame: &str, world: World, code: Code, deadline: &Deadline) -> Result<Evaluated> {
        self.ask_driver(|driver| driver.run(frame, world, code), deadline).await
    }

    /// Calls a function of a script in our own world. One that gives `undefined` lacks the script, and gets it.
    async fn call_script(
        &self,
        frame: &str,
        source: &str,
        call: impl Fn() -> Code,
        deadline: &Deadline,
    ) -> Result<Evaluated> {
        let answer = self.run(frame, World::Own, call(), deadline).await?;
        if answer.value.is_some() || answer.is_thrown {
            return Ok(answer);
        }
        let loaded = self.run(frame, World::Own, Code::Expression(source.to_owned()), deadline).await?;
        let answer = if loaded.is_thrown { loaded } else { self.run(frame, World::Own, call(), deadline).await? };
        // Another document has come between the two.
        if answer.value.is_some() || answer.is_thrown { Ok(answer) } else { Err(Error::DocumentGone) }
    }

    /// Awaits a reply, but not for ever: a page may be stuck in a loop.
    async fn bounded<T>(&self, mut reply: Pending<T>, deadline: &Deadline) -> Result<T> {
        let sent = Instant::now();
        let reply = match tokio::time::timeout_at(deadline.instant().max(sent) + GRACE, &mut reply).await {
            Ok(reply) => reply,
            // The browser holds commands back while it fetches the next document.
            Err(_) => {
                self.await_navigation_by(&self.id, sent + deadline.navigation_timeout()).await?;
                tokio::time::timeout(Duration::from_secs(1), reply).await.unwrap_or(Err(Error::Unresponsive))
            }
        };
        reply.or_else(|error| self.with_state(|_| ()).and(Err(error)))
    }

    pub(crate) async fn call<T: DeserializeOwned>(
        &self,
        frame: &str,
        call: ScriptCall<'_>,
        deadline: &Deadline,
    ) -> Result<T> {
        // Only what a step asks of its own target says what it has found and waited for.
        let recorder = self.recorder().filter(|_| call.target.is_some() && call.method != "holdFrame");
        let began = Instant::now();
        let request = json!({
            "with_outline": recorder.as_ref().and_then(|it| it.with_step(|step| step.outline.is_none())) == Some(true),
            "method": call.method,
            "args": call.args,
            "millis": call.patience.min(deadline.remaining()).as_millis() as u64,
            "with_survey": deadline.wants_surveys(),
        });
        let code = || Code::call("(request) => globalThis.trodden?.call?.(request)", vec![request.clone()]);
        let answer = self.call_script(frame, &self.setup.page_script, code, deadline).await?;
        let broken = |message: String| Error::Protocol { method: call.method, message };
        if answer.is_thrown {
            return Err(broken(answer.description));
        }
        let reply =
            serde_json::from_value(answer.value.unwrap_or_default()).map_err(|error| broken(error.to_string()))?;
        let is_unseen =
            matches!(reply, ScriptReply::Blocked { blocked: Obstacle::NoMatch | Obstacle::Ambiguous { .. } });
        if !is_unseen && call.target.is_some() && call.method != "holdFrame" {
            deadline.note_target_seen();
        }
        let note_wait = |obstacle: &Obstacle, time| {
            recorder
                .as_ref()
                .inspect(|it| it.note_wait(Error::blocked(call.target, obstacle.clone()).to_string(), time));
        };
        match reply {
            ScriptReply::Blocked { blocked } => {
                note_wait(&blocked, began.elapsed());
                Err(Error::blocked(call.target, blocked))
            }
            ScriptReply::Refused { refused } => Err(Error::Refused(refused)),
            ScriptReply::Done { done, survey, outline, waited } => {
                waited.inspect(|(obstacle, millis)| note_wait(obstacle, Duration::from_millis(*millis)));
                if let Some(recorder) = &recorder {
                    recorder.with_step(|step| step.outline = step.outline.take().or(outline.map(|it| *it)));
                    if recorder.take_await() {
                        let before = self.add_snapshot(call.target).await.map(|(position, _)| position);
                        recorder.with_step(|step| step.before = before.or(step.before));
                    }
                }
                if let Some((target, survey)) = call.target.zip(survey) {
                    deadline.note_survey(target, survey);
                }
                serde_json::from_value(done).map_err(|error| broken(error.to_string()))
            }
        }
    }

    /// The element or the frame that a frame's script last held.
    async fn held_node(&self, frame: &str, which: &str, deadline: &Deadline) -> Result<Node> {
        self.ask_driver(|driver| driver.node(frame, &format!("trodden.held.{which}")), deadline).await
    }

    /// Goes down to the frame that `target` is in, waiting for each on the way to be ready.
    async fn enter(&self, target: &Target, purpose: CallPurpose, deadline: &Deadline) -> Result<ElementPlace> {
        let mut frames: Vec<_> =
            std::iter::successors(target.enclosing_frame(), |frame| frame.enclosing_frame()).collect();
        let mut place = ElementPlace { frame: self.id.clone(), outer: Vec::new() };
        loop {
            self.noting_load(self.await_ready(&place.frame, purpose != CallPurpose::Look, deadline)).await?;
            let Some(iframe) = frames.pop() else { return Ok(place) };
            let hold = ScriptCall::on(iframe, "holdFrame", json!([iframe, purpose == CallPurpose::Point]));
            self.call::<()>(&place.frame, hold, deadline).await?;
            let inner = self.held_node(&place.frame, "frame", deadline).await?.content.ok_or(Error::DocumentGone)?;
            place.outer.push(std::mem::replace(&mut place.frame, inner));
        }
    }

    /// Calls a method of the page script on a target until it goes through. Gives its result and the frame.
    async fn on_target<T: DeserializeOwned>(
        &self,
        target: &Target,
        purpose: CallPurpose,
        method: &'static str,
        args: Value,
        deadline: &Deadline,
    ) -> Result<(T, String)> {
        let attempt = |_| async {
            let ElementPlace { frame, .. } = self.enter(target, purpose, deadline).await?;
            Ok((self.call(&frame, ScriptCall::on(target, method, args.clone()), deadline).await?, frame))
        };
        self.retry(deadline, attempt).await
    }

    /// Makes attempts, each told how many went before it, until one is not blocked or the step's time is over.
    async fn retry<T, F: Future<Output = Result<T>>>(
        &self,
        deadline: &Deadline,
        attempt: impl Fn(u32) -> F,
    ) -> Result<T> {
        let mut last = None;
        for number in 0.. {
            let began = Instant::now();
            match attempt(number).await {
                Err(Error::Blocked(blocked)) => {
                    let blocked = last.insert(blocked);
                    if deadline.may_dismiss() && !self.setup.options.settings.dismiss.is_empty() {
                        self.dismiss(&blocked.obstacle, deadline).await?;
                    }
                }
                Err(Error::DocumentGone) => {}
                outcome => return outcome,
            }
            // A second attempt is made even if a busy machine spent all the time on the first.
            if deadline.is_over() && number > 0 {
                break;
            }
            tokio::time::sleep_until(began + Duration::from_millis(10 * u64::from(number.min(5)))).await;
        }
        match last {
            Some(blocked) => Err(Error::Blocked(self.with_nearest(blocked, deadline).await)),
            None => Err(Error::waiting("the page kept navigating")),
        }
    }

    async fn with_nearest(&self, mut blocked: Box<Blocked>, deadline: &Deadline) -> Box<Blocked> {
        #[derive(Deserialize)]
        struct Nearest {
            missing: Option<Target>,
            candidates: Vec<String>,
        }
        if let (Some(target), Obstacle::NoMatch) = (&blocked.target, &blocked.obstacle)
            && let Ok(place) = self.enter(target, CallPurpose::Look, deadline).await
            && let Ok(Nearest { missing, candidates }) =
                self.call(&place.frame, ScriptCall::once("nearest", json!([target])), deadline).await
        {
            blocked.nearest = candidates;
            blocked.target = missing.or(blocked.target);
        }
        blocked
    }

    /// Ends an action: lets the page react, and waits for any navigation that this starts.
    ///
    /// Gives what the frame's guard held against the input. A document or tab that is gone has acted on it.
    async fn after_input(&self, frame: &str, deadline: &Deadline) -> Result<Option<Obstacle>> {
        let verdict = match self.call(frame, ScriptCall::once("afterInput", json!([])), deadline).await {
            Err(Error::DocumentGone | Error::TabClosed) => None,
            verdict => verdict?,
        };
        for frame in [frame, &self.id] {
            unless_closed(self.noting_load(self.await_navigation(frame, deadline)).await)?;
        }
        Ok(verdict)
    }
}

/// An action may close its own tab.
fn unless_closed<T>(outcome: Result<T>) -> Result<()> {
    match outcome {
        Ok(_) | Err(Error::TabClosed | Error::DocumentGone) => Ok(()),
        Err(error) => Err(error),
    }
}
