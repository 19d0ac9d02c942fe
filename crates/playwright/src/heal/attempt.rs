//! One attempt at a test: its steps, what they send, and whether an assertion has followed each heal.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use trodden_browser::{Interception, Interceptor};
use trodden_common::unique;
use trodden_flow::template;
use trodden_page_model::TargetContext;
use trodden_project::lock::{LockedLocator, StepEffect};
use trodden_proof::Kind;
use trodden_runner::healing::effects::Describer;
use trodden_runner::healing::{HealRefusal, PlaceholderValues};
use trodden_runner::{RequestGate, TraceLevel};
use trodden_traffic::{Message, Rules, Step};

use super::{Healer, LocatorRepair};
use crate::outcome::CodePlace;
use crate::workers::{Call, Ending, Event, Follower, StepStart, Worker, action_of, enters_text};

/// A shorter text would be found in an address by chance.
const SHORTEST_TYPED: usize = 4;

pub struct Attempt<'a> {
    pub(super) healer: &'a Healer<'a>,
    pub(super) worker: Worker,
    pub(super) gate: RequestGate,
    pub(super) began: Instant,
    /// Playwright's steps that have not ended, by their ids.
    open: RefCell<HashMap<String, StepStart>>,
    /// For each action, the page's address before it, and whether it is done to an element.
    actions: RefCell<Vec<(String, bool)>>,
    typed: RefCell<Vec<String>>,
    /// False in a browser whose requests cannot be held back.
    pub(super) is_tapped: Cell<bool>,
    pub(super) has_socket: Cell<bool>,
    pub(super) outcome: RefCell<Outcome>,
}

#[derive(Default)]
pub struct Outcome {
    /// The locators that it has used, each with the number of its action and the file that makes it.
    pub(super) used: Vec<(usize, PathBuf, LockedLocator)>,
    pub(super) heals: Vec<HealedAction>,
    /// Why the last broken locator was not healed.
    pub(super) refusal: Option<HealRefusal>,
    /// A healed action has done something else than before.
    pub(super) objection: Option<String>,
}

pub(super) struct HealedAction {
    pub repair: LocatorRepair,
    /// The action's.
    pub places: Vec<CodePlace>,
    pub is_confirmed: bool,
}

impl<'a> Attempt<'a> {
    pub fn new(healer: &'a Healer<'a>, worker: Worker) -> Self {
        Self {
            healer,
            worker,
            gate: RequestGate::new(Rules::default(), &unique(), TraceLevel::Ledger),
            began: Instant::now(),
            open: RefCell::default(),
            actions: RefCell::default(),
            typed: RefCell::default(),
            is_tapped: Cell::new(true),
            has_socket: Cell::new(false),
            outcome: RefCell::default(),
        }
    }

    /// Gives its number.
    fn begin_action(&self, call: &Call) -> usize {
        let (actions, action) = (&mut *self.actions.borrow_mut(), action_of(call, call.value.clone()));
        if let Some((action, kind)) = action {
            let step = Step { index: actions.len() + 1, address: call.address.clone(), ..Step::default() };
            self.gate.state().begin_action(step, &action, &TargetContext::default(), &self.healer.app.masker);
            actions.push((call.address.clone(), kind == Kind::Acts));
        }
        self.typed.borrow_mut().extend(enters_text(call).then(|| call.value.clone()));
        actions.len()
    }

    /// Absent for an action inside an assertion, such as `toPass`.
    pub(super) fn places_of(&self, call: &Call) -> Option<Vec<CodePlace>> {
        self.open.borrow().get(call.step.as_ref()?).filter(|it| !it.is_nested).map(|it| it.places.clone())
    }

    /// What the test has typed is known by its turn, since it may be made up anew in each run, or be a password.
    pub(super) fn values<'v>(&self, data: impl Iterator<Item = &'v String>) -> PlaceholderValues {
        let typed = self.typed.borrow().clone();
        let of_target = Vec::from_iter(data.enumerate().map(|(at, it)| (format!("value{}", at + 1), it.clone())));
        let others = typed.iter().enumerate().filter(|(_, it)| it.len() >= SHORTEST_TYPED);
        let others = others.map(|(at, it)| (format!("typed{}", at + 1), it.clone())).collect();
        PlaceholderValues { of_target, others, typed }
    }

    pub(super) fn describer(&self) -> Describer {
        let mut masker = self.healer.app.masker.clone();
        // Only a made-up text has no place in a route, and that has a digit.
        let typed = self.values([].into_iter()).others.into_iter().filter(|(_, it)| it.contains(char::is_numeric));
        typed.for_each(|(_, text)| masker.add(&text, &template::placeholder("typed")));
        Describer { unique: self.gate.state().policy.ledger.unique.clone(), masker }
    }

    /// If one has come since this was last asked.
    pub(super) fn take_objection(&self) -> Option<String> {
        let (_, why) = self.gate.take_refusal()?;
        Some(self.outcome.borrow_mut().objection.get_or_insert(why).clone())
    }

    fn effect_of(&self, step: usize, describer: &Describer) -> StepEffect {
        let mut effect = describer.effect_of(&self.gate, step);
        // A single-page app asks for no document. Where it has gone shows at the next action.
        if let [(before, _), (after, true), ..] = &self.actions.borrow()[step - 1..]
            && effect == StepEffect::default()
        {
            effect.page = Some(describer.page(after)).filter(|page| *page != describer.page(before));
        }
        effect
    }
}

impl Follower for Attempt<'_> {
    type Outcome = Outcome;

    const PAGE_SCRIPT: &'static str = include_str!(concat!(env!("OUT_DIR"), "/heal.js"));
    const READS_REPLIES: bool = false;

    fn gate(&self) -> &RequestGate {
        &self.gate
    }

    fn decide(&self, message: Message) -> Interception {
        self.gate.decide(&message)
    }

    fn hear<'a>(self: Rc<Self>, event: Event) -> Option<LocalBoxFuture<'a, ()>>
    where
        Self: 'a,
    {
        match event {
            Event::Begin(start) => drop(self.open.borrow_mut().insert(start.id.clone(), start)),
            Event::End { id, error } => {
                let step = self.open.borrow_mut().remove(&id)?;
                if error.is_none() && (step.is_assertion || step.is_wait() && !step.waits_for("load")) {
                    self.outcome.borrow_mut().heals.iter_mut().for_each(|it| it.is_confirmed = true);
                }
            }
            Event::Call(call) => {
                let step = self.begin_action(&call);
                return call.number.is_some().then(|| async move { self.take(&call, step).await }.boxed_local());
            }
            Event::Frame { is_sent: true, .. } => self.has_socket.set(true),
            Event::Untapped => self.is_tapped.set(false),
            // The hooks that tidy are not to be stopped by it.
            Event::Finish { .. } => drop(self.take_objection()),
            _ => {}
        }
        None
    }

    fn conclude(&self, _: &Ending) -> Outcome {
        self.take_objection();
        let (mut outcome, describer) = (self.outcome.take(), self.describer());
        for (step, _, locator) in outcome.used.iter_mut().filter(|_| self.is_tapped.get()) {
            locator.effect = Some(self.effect_of(*step, &describer));
        }
        outcome
    }
}
