//! One run of one test: its gate, its steps, and what it has typed.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;

use trodden_browser::{Interception, Interceptor};
use trodden_common::Masker;
use trodden_flow::Action;
use trodden_page_model::TargetContext;
use trodden_proof::{Exchange, Kind, MessageStatus, Saboteur, Trace};
use trodden_runner::{RequestGate, TraceLevel};
use trodden_traffic::text::carries;
use trodden_traffic::{
    Channel, Entry, Hosts, Message, Parsed, PolicyDecision, Record, Records, Reply, Rules, Step, StepKind,
};

use super::job::{Assignment, Job, Outcome};
use super::made_up::{MadeUp, UNIQUE};
use super::steps::{IN_HOOKS, Steps};
use crate::workers::{Call, Ending, ReadSource, Request};

/// What all sessions have in common.
pub struct Setting {
    pub root: PathBuf,
    /// For a test's body.
    pub rules: Rules,
    pub masker: Masker,
}

pub struct Session<'a> {
    pub assignment: Assignment,
    setting: &'a Setting,
    pub gate: RequestGate,
    pub steps: RefCell<Steps>,
    pub made_up: RefCell<MadeUp>,
    pub outcome: RefCell<Outcome>,
    /// How many documents the tabs have asked for. A message counts as the latest one's.
    documents: Cell<usize>,
    /// An earlier test of its serial group has been sabotaged.
    follows_fault: bool,
}

impl<'a> Session<'a> {
    /// `previous` is the worker's last.
    pub fn new(assignment: Assignment, setting: &'a Setting, previous: Option<&Session<'_>>) -> Self {
        let gate = RequestGate::new(Rules::default(), UNIQUE, TraceLevel::Trace);
        let previous = previous.filter(|it| matches!(assignment.job, Job::Follow) && it.is_past_fault());
        let good = if let Job::Sabotage(good, _) = &assignment.job { Some(&good.origins[..]) } else { None };
        let steps = RefCell::new(Steps::new(setting.root.clone(), good));
        {
            let mut state = gate.state();
            (state.fails_steps, state.policy.step.index) = (false, IN_HOOKS);
            previous.into_iter().for_each(|it| state.policy.ledger = it.gate.state().policy.ledger.clone());
        }
        Self {
            assignment,
            setting,
            gate,
            steps,
            made_up: previous.map(|it| it.made_up.clone()).unwrap_or_default(),
            outcome: RefCell::default(),
            documents: Cell::new(0),
            follows_fault: previous.is_some(),
        }
    }

    fn is_past_fault(&self) -> bool {
        self.follows_fault || matches!(self.assignment.job, Job::Sabotage(..))
    }

    pub fn sent(&self) -> usize {
        self.gate.state().messages.len()
    }

    pub fn is_in_body(&self) -> bool {
        self.steps.borrow().is_in_body
    }

    pub fn begin_body(&self) {
        let mut state = self.gate.state();
        let records = if self.follows_fault { Records::Own } else { Records::Any };
        state.policy.rules = Rules { records, ..self.setting.rules.clone() };
        if let Job::Sabotage(good, fault) = &self.assignment.job {
            let mut saboteur = Saboteur::new(Arc::clone(&good.observed), *fault);
            saboteur.makes_up_ids = true;
            state.arm(saboteur);
        }
        let steps = &mut *self.steps.borrow_mut();
        (steps.is_in_body, steps.list[IN_HOOKS].messages_by_end) = (true, state.messages.len());
    }

    /// From here on the hooks are left alone.
    pub fn end_body(&self) {
        let mut state = self.gate.state();
        self.outcome.borrow_mut().trace = state.trace();
        (state.saboteur, state.policy.step.index) = (None, IN_HOOKS);
        (state.policy.rules.records, state.policy.rules.hosts) = (Records::Any, Hosts::Any);
    }

    pub fn decide(&self, message: Message) -> Interception {
        let is_aside = self.gate.state().side_tab.as_ref().is_some_and(|(tab, _)| *tab == message.tab);
        let message = Message { document: self.documents.get().to_string(), ..message };
        self.documents.set(self.documents.get() + usize::from(message.is_for_tab && !is_aside));
        let made_up = self.made_up.borrow();
        match self.gate.decide(&made_up.hide_message(message)) {
            Interception::Follow if self.assignment.job.is_passive() => Interception::Send,
            Interception::Answer(reply) => Interception::Answer(made_up.reveal_reply(reply)),
            decision => decision,
        }
    }

    /// For a text that the step has chosen itself.
    pub fn note_typed(&self, step: Option<&str>, text: &str) {
        let Some(key) = self.steps.borrow().key_of(step) else { return };
        if let Some(before) = self.assignment.typed.get(&key) {
            self.made_up.borrow_mut().compare(&key, before, text);
        }
        self.outcome.borrow_mut().typed.insert(key, text.to_owned());
    }

    pub fn filled(&self, call: &Call) -> String {
        self.made_up.borrow().hide(&format!("{}\n{}", call.selector, call.value))
    }

    pub fn begin_action(&self, call: &Call, (action, kind): (&Action, Kind), around: &TargetContext) {
        let (mut steps, mut state) = (self.steps.borrow_mut(), self.gate.state());
        let added = steps.add_action(call, kind, self.filled(call));
        let index = added.unwrap_or(if steps.is_in_body { state.policy.step.index } else { IN_HOOKS });
        let (address, document) = (self.made_up.borrow().hide(&call.address), self.documents.get().to_string());
        steps.list[state.policy.step.index].address.clone_from(&address);
        let place = Step { index, address, document, ..Step::default() };
        state.begin_action(place, action, around, &self.setting.masker);
        if let Some(at) = added {
            steps.list[at].entries = state.policy.entered.iter().filter(|it| it.step == at).cloned().collect();
        }
    }

    /// It has gone out already. The ledger learns what it has made or removed, and the proof leaves it alone.
    pub fn note_request(&self, Request { step, method, url, body, reply }: Request) {
        let is_read = method == "GET";
        self.steps.borrow_mut().last_read = if is_read { ReadSource::Data } else { ReadSource::Reply };
        if is_read {
            return;
        }
        self.note_typed(step.as_deref(), &if method == "PUT" { format!("{url} {body}") } else { body.clone() });
        let (made_up, mut state) = (self.made_up.borrow(), self.gate.state());
        let sent = Parsed::new(made_up.hide_message(Message::example(&format!("{method} {url}"), &body)));
        let (reply, mut policy) = (made_up.hide_reply(reply), state.policy.clone());
        policy.rules = Rules::default();
        policy.begin_step(Step { kind: StepKind::Requests, ..Step::default() });
        let entry =
            |it: &trodden_traffic::Field| Entry { value: it.value.clone(), is_form_blank: true, ..Entry::default() };
        policy.entered = sent.fields.iter().map(entry).collect();
        let decision = policy.judge(&sent);
        policy.note_reply(&sent, &decision, &reply);
        state.policy.ledger = policy.ledger;
        // Only so that a deletion is known at the end.
        if sent.may_delete() {
            state.messages.push(exchange(sent, IN_HOOKS, decision, reply));
        }
    }

    /// What a WebSocket brings may be what an assertion reads.
    pub fn note_received(&self, url: String, text: &str) {
        let (made_up, mut state) = (self.made_up.borrow(), self.gate.state());
        let sent = Parsed::new(Message { channel: Channel::Socket, url, ..Message::default() });
        let reply = Reply { status: 200, body: made_up.hide(text).into(), ..Reply::default() };
        state.messages.push(exchange(sent, IN_HOOKS, PolicyDecision::Read, reply));
    }

    /// `why` says what keeps the message from being sabotaged.
    pub fn note_unseen(&self, message: Message, why: &str) {
        let (sent, state) = (Parsed::new(self.made_up.borrow().hide_message(message)), self.gate.state());
        let steps = self.steps.borrow();
        let step = &steps.list[state.policy.step.index];
        if steps.is_in_body && step.kind == Kind::Acts && !sent.is_read() {
            let has_content = state.policy.entered.iter().any(|it| it.is_marker() && sent.carries(&it.value));
            let said = (format!("{}: {} {why}", step.place, sent.shape(UNIQUE)), has_content);
            let unseen = &mut self.outcome.borrow_mut().unseen;
            unseen.extend(Some(said).filter(|it| !unseen.contains(it)));
        }
    }

    pub fn finish(&self, ending: &Ending) -> Outcome {
        let (mut outcome, mut steps) = (self.outcome.take(), self.steps.borrow_mut());
        let has_stopped = steps.blame(ending, outcome.trace.messages.len());
        // A form that has been sent with a made-up text has most likely left a record, also if no page has shown it.
        let is_made_up = |record: &Record| {
            !record.collection.starts_with("GET ") && record.markers.iter().any(|it| carries(it, UNIQUE))
        };
        self.gate.forget_the_deleted_and(|record| !record.is_known_to_exist() && !is_made_up(record));
        let (made_up, mut ledger) = (self.made_up.borrow(), self.gate.state().policy.ledger.clone());
        ledger.records.iter_mut().flat_map(|it| &mut it.markers).for_each(|it| *it = made_up.reveal(it));
        ledger.records.iter_mut().for_each(|it| it.pages.clear());
        outcome.trace = Trace { steps: steps.list.clone(), has_stopped, ..outcome.trace };
        let (origins, durations) = (steps.origins.clone(), steps.durations.clone());
        Outcome { has_passed: ending.status == "passed", origins, durations, ledger, ..outcome }
    }
}

fn exchange(sent: Parsed, step: usize, decision: PolicyDecision, reply: Reply) -> Exchange {
    let (status, delay) = (MessageStatus::Sent, std::time::Duration::ZERO);
    Exchange { sent, step, decision, status, reply: Some(reply), is_familiar: false, is_late: false, delay }
}

/// True for a message of the body that the proof may take for a write.
pub fn may_write(Exchange { sent, decision, step, .. }: &Exchange) -> bool {
    *step != IN_HOOKS
        && match decision {
            PolicyDecision::Read => sent.may_delete() && !sent.subject_ids().is_empty(),
            PolicyDecision::PagesOwn | PolicyDecision::SignIn => false,
            _ => true,
        }
}
