//! What Trodden does while a test's call waits: it looks at the page, opens it anew, or lets the call come to nothing.

use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_common::waits::scaled;
use trodden_flow::Action;
use trodden_page_model::{PageSnapshot, TargetContext};
use trodden_proof::{Fault, Kind};
use trodden_traffic::words;

use super::job::{GoodRun, Job};
use super::session::Session;
use crate::outcome::CodePlace;
use crate::workers::{Call, Link, Network, Worker, action_of, enters_text};

/// After a sabotage, a step is given so many times as long as in the good runs.
const PATIENCE: u32 = 3;
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
/// For an element that the action would wait for anyway.
const LONGEST_LOOK_FOR_ELEMENT: Duration = Duration::from_secs(10);

pub struct Driver<'a> {
    pub session: Session<'a>,
    pub(super) link: Rc<Link>,
    pub(super) network: Rc<Network>,
    /// Calls may come at once, and there is only one second tab.
    pub(super) turn: tokio::sync::Mutex<Watched>,
}

/// What is known since the last action.
#[derive(Default)]
pub(super) struct Watched {
    pub before: PageSnapshot,
    /// How many messages have been looked into.
    pub concluded: usize,
    /// The page that the second tab is beside, and its address.
    pub side_tab: Option<(u32, String)>,
    /// The second tab may have taken a message that the app kept for the test's next page.
    pub may_have_taken_message: bool,
}

impl<'a> Driver<'a> {
    pub fn new(session: Session<'a>, Worker { link, network }: Worker) -> Self {
        Self { session, link, network, turn: Default::default() }
    }

    /// For a call that does not wait.
    pub fn note_call(&self, call: &Call) {
        match self.action_of(call) {
            Some((action, kind)) => self.session.begin_action(call, (&action, kind), &TargetContext::default()),
            None => _ = self.session.steps.borrow_mut().add_check(call, self.session.filled(call)),
        }
    }

    fn action_of(&self, call: &Call) -> Option<(Action, Kind)> {
        if enters_text(call) {
            self.session.note_typed(call.step.as_deref(), &call.value);
        }
        action_of(call, self.session.made_up.borrow().hide(&call.value))
    }

    pub async fn take(&self, call: Call) {
        let command = match self.action_of(&call) {
            // The test's own request may remove what the last action has made. One that a route makes must not wait.
            _ if call.method == "fetch" => {
                if let Ok(mut watched) = self.turn.try_lock() {
                    let next = self.session.steps.borrow().places_of(call.step.as_deref());
                    self.conclude(&mut watched, &next).await;
                }
                "release"
            }
            Some((action, kind)) => {
                self.before_action(&call, (&action, kind)).await;
                "release"
            }
            None if self.is_passed_over(&call).await => "pass_over",
            None => "release",
        };
        self.link.post(command, json!({ "call": call.number }));
    }

    async fn before_action(&self, call: &Call, (action, kind): (&Action, Kind)) {
        let (session, watched) = (&self.session, &mut *self.turn.lock().await);
        let next = session.steps.borrow().places_of(call.step.as_deref());
        self.conclude(watched, &next).await;
        let mut around = TargetContext::default();
        if kind == Kind::Acts {
            let markers = session.gate.state().policy.ledger.markers();
            let markers = Vec::from_iter(markers.iter().map(|it| session.made_up.borrow().reveal(it)));
            let timeout = LONGEST_LOOK_FOR_ELEMENT.as_millis() as u64;
            let args = json!({ "call": call.number, "timeout": timeout, "question": "around", "args": [markers] });
            around = self.ask("look_around", args).await.unwrap_or_default();
            if matches!(session.assignment.job, Job::Examine) && session.is_in_body() {
                watched.before = self.snapshot("look", call.number).await;
            }
        }
        session.begin_action(call, (action, kind), &around);
    }

    /// A check that only sees what the app says of a write would fail for want of that, and not of the record.
    async fn is_passed_over(&self, call: &Call) -> bool {
        let index = self.session.steps.borrow_mut().add_check(call, self.session.filled(call));
        match (&self.session.assignment.job, index) {
            (Job::Examine, Some(index)) => self.examine_check(call, index).await,
            (Job::Sabotage(good, Fault::Lose(_)), Some(index)) if self.session.gate.state().has_struck() => {
                let is_passing = good.observed.trace.steps[index].check.as_ref().is_some_and(|it| it.is_passing);
                if is_passing {
                    self.come_to_stop("look", call.number).await;
                }
                is_passing
            }
            _ => false,
        }
    }

    /// After the checks that follow an action. `next` is where the test goes on, if it does.
    async fn conclude(&self, watched: &mut Watched, next: &[CodePlace]) {
        match &self.session.assignment.job {
            _ if !self.session.is_in_body() => {}
            Job::Examine => self.examine_action(watched, next).await,
            Job::Sabotage(good, Fault::Lose(write)) => self.try_candidates(watched, good, *write).await,
            _ => {}
        }
        self.close_side_tab(watched).await;
    }

    pub async fn finish(&self, has_failed: bool) {
        // A call that was cut off may still have its turn.
        if !has_failed && !self.session.assignment.job.is_passive() {
            let watched = &mut *self.turn.lock().await;
            // The test may end on the very action that writes.
            self.come_to_stop("look", None).await;
            self.conclude(watched, &[]).await;
        }
        self.session.steps.borrow_mut().end_body(self.session.sent());
        self.session.end_body();
        self.link.post("finished", Value::Null);
    }

    /// After a sabotage many steps are meant to fail, and would each wait out their whole time.
    pub async fn give_up_early(&self, good: &GoodRun) {
        let mut since = None::<Instant>;
        while self.session.is_in_body() {
            tokio::time::sleep(Duration::from_millis(50)).await;
            // While the page waits for the app, or Trodden looks at another, the step has not had its time.
            let is_at_work = self.network.is_busy() || self.session.gate.state().side_tab.is_some();
            let since = since.get_or_insert_with(Instant::now);
            if is_at_work || !self.session.gate.state().has_struck() {
                *since = Instant::now();
            }
            let is_overdue = |(key, began): (&str, Instant)| {
                let usual = good.durations.get(key).copied().unwrap_or(SHORTEST_WAIT);
                since.elapsed() > scaled(SHORTEST_WAIT) && began.elapsed() > usual * PATIENCE + scaled(SHORTEST_WAIT)
            };
            let are_overdue = Vec::from_iter(self.session.steps.borrow().waiting().map(is_overdue));
            if !are_overdue.is_empty() && are_overdue.iter().all(|it| *it) {
                self.link.post("give_up", Value::Null);
                *since = Instant::now();
            }
        }
    }

    /// With the stand-ins in the answer.
    pub(super) async fn ask<T: DeserializeOwned>(&self, command: &str, args: Value) -> Option<T> {
        let mut answer = self.link.ask(command, args).await?;
        self.session.made_up.borrow().hide_json(&mut answer);
        serde_json::from_value(answer).ok()
    }

    /// `look` is the command for the test's page or for the second tab. A page that is closed or broken shows nothing.
    pub(super) async fn snapshot(&self, look: &str, call: Option<u64>) -> PageSnapshot {
        let args = json!({ "call": call, "question": "pageSnapshot", "args": [words::SEARCH.list()] });
        self.ask(look, args).await.unwrap_or_default()
    }

    /// Waits until the page has its answers, and has stopped changing.
    pub(super) async fn come_to_stop(&self, look: &str, call: Option<u64>) {
        const MOST_ROUNDS: usize = 6;
        for round in 0..MOST_ROUNDS {
            let had_asked = self.network.settle().await || round > 0;
            let quiet = scaled(Duration::from_millis(if had_asked { 120 } else { 40 })).as_millis() as u64;
            let args = json!({ "call": call, "question": "calm", "args": [quiet, 2000] });
            // A document that is being replaced gives no answer.
            if self.link.ask::<Value>(look, args).await.is_some() && !self.network.is_busy() {
                break;
            }
        }
    }

    /// Beside the page of that call, or else of the last action. Absent if the address cannot be opened.
    pub(super) async fn open_anew(&self, watched: &mut Watched, call: Option<&Call>, url: &str) -> Option<()> {
        let acting = || self.session.steps.borrow().origins[self.session.gate.state().policy.step.index].page;
        let wanted = (call.map_or_else(acting, |it| it.page), url.to_owned());
        if watched.side_tab.as_ref() != Some(&wanted) {
            self.close_side_tab(watched).await;
            self.network.is_opening.set(true);
            (watched.side_tab, self.session.outcome.borrow_mut().has_used_side_tab) = (Some(wanted), true);
            let args = json!({ "call": call.map(|it| it.number), "url": self.session.made_up.borrow().reveal(url) });
            let opened = self.link.ask::<Value>("open_anew", args).await;
            self.network.is_opening.set(false);
            opened?;
            self.come_to_stop("look_aside", None).await;
        }
        Some(())
    }

    async fn close_side_tab(&self, watched: &mut Watched) {
        if watched.side_tab.take().is_some() {
            self.link.ask::<Value>("close_side_tab", Value::Null).await;
            self.session.gate.state().close_side_tab();
        }
    }
}
