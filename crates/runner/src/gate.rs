//! The one interceptor: it puts each message before the policy, and in a trial before the saboteur.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use trodden_browser::{Inspection, Interception, Interceptor, Result};
use trodden_proof::{Exchange, MessageStatus, SabotageAction, Saboteur, Trace};
use trodden_traffic::{
    Channel, Held, Ledger, Message, Parsed, Policy, PolicyDecision, Reason, Record, RecordState, Records, Reply, Rules,
    StepKind,
};

use crate::user_context::UserContext;

/// The log of a run that goes on for hours, as an agent's does, forgets its oldest reads.
const MOST_MESSAGES: usize = 20_000;

/// Puts the ledger on disk.
pub type SaveLedger = Box<dyn Fn(&Ledger) -> Result<(), String> + Send>;

pub struct RequestGate {
    traffic: Mutex<GateState>,
    pub(crate) retention: TraceLevel,
    refused: Notify,
}

/// How much of a run is kept. Each needs more of the page and of the replies than the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TraceLevel {
    /// Only what was held back.
    Nothing,
    Ledger,
    /// All that the proof reads.
    Trace,
}

/// A further say on the messages of one step, after the policy's. An objection fails the step.
pub(crate) struct MessageCheck {
    pub step: usize,
    pub objection: Box<Objection>,
}

type Objection = dyn FnMut(&Parsed, &PolicyDecision) -> Option<String> + Send;

pub struct GateState {
    pub(crate) check: Option<MessageCheck>,
    pub policy: Policy,
    pub messages: Vec<Exchange>,
    pub saboteur: Option<Saboteur>,
    pub save: Option<SaveLedger>,
    /// A write that is held back fails its step, unless no step can have meant it.
    pub fails_steps: bool,
    /// The steps are thought of one at a time, and no flow has them yet.
    pub(crate) is_trying_out: bool,
    /// Each with the step that it followed.
    held: Vec<(usize, Held)>,
    refusal: Option<(usize, String)>,
    /// The tab in which pages are opened anew, with a policy that lets nothing be written there.
    pub side_tab: Option<(String, Policy)>,
    pub(crate) step_began: Instant,
    /// When a step first did something in the document at hand.
    pub(crate) first_operated: Instant,
    /// How many messages had been sent when the step began.
    pub(crate) step_from: usize,
    /// The run is only waiting for what the page may have put off.
    pub(crate) is_waiting: bool,
    /// The addresses at which steps have begun, and the names of the controls that they pressed.
    pub(crate) visited: Vec<String>,
    pub(crate) pressed: Vec<(usize, String)>,
    unseen: Vec<String>,
}

pub(crate) enum Delivery {
    Open,
    Answered(Reply),
    /// With the reason.
    Closed(String),
}

impl RequestGate {
    pub fn new(rules: Rules, unique: &str, retention: TraceLevel) -> Self {
        let retention = if rules.records == Records::Own { retention.max(TraceLevel::Ledger) } else { retention };
        let traffic = GateState {
            policy: Policy::new(rules, unique),
            messages: Vec::new(),
            check: None,
            saboteur: None,
            save: None,
            fails_steps: true,
            is_trying_out: false,
            held: Vec::new(),
            refusal: None,
            side_tab: None,
            step_began: Instant::now(),
            first_operated: Instant::now(),
            step_from: 0,
            is_waiting: false,
            visited: Vec::new(),
            pressed: Vec::new(),
            unseen: Vec::new(),
        };
        Self { traffic: Mutex::new(traffic), retention, refused: Notify::new() }
    }

    /// No page may be asked anything while this is held, since the browser holds its own lock when it asks the gate.
    pub fn state(&self) -> MutexGuard<'_, GateState> {
        self.traffic.lock()
    }

    pub async fn attach(self: &Arc<Self>, user_context: &UserContext) -> Result<()> {
        let inspection = if self.retention == TraceLevel::Trace { Inspection::Everything } else { Inspection::Network };
        self.state().policy.is_signed_in |= user_context.from_sign_in.is_some();
        user_context.context.inspect(Arc::clone(self) as _, inspection).await
    }

    /// Adds to the rules from here on.
    pub(crate) fn restrict(&self, records: Records, fails_steps: bool) {
        let mut traffic = self.state();
        traffic.policy.rules.records = traffic.policy.rules.records.max(records);
        traffic.policy.entered.clear();
        (traffic.fails_steps, traffic.saboteur, traffic.refusal) = (fails_steps, None, None);
    }

    /// For a caller that finds and removes its records by itself. Those that it has deleted, and those that nothing has
    /// shown to exist, need not be looked for later.
    pub fn forget_all_but_the_stored(&self) {
        self.forget_the_deleted_and(|record| !record.is_known_to_exist());
    }

    pub fn forget_the_deleted_and(&self, is_forgotten: impl Fn(&Record) -> bool) {
        let traffic = &mut *self.state();
        for (at, record) in traffic.policy.ledger.records.iter_mut().enumerate().filter(|(_, it)| it.may_be_left()) {
            let deletes = |it: &Exchange| {
                it.decision == PolicyDecision::Changes(at)
                    && it.sent.may_delete()
                    && it.reply.as_ref().is_some_and(|it| !it.is_error())
            };
            if traffic.messages.iter().any(deletes) || is_forgotten(record) {
                record.state = RecordState::Gone;
            }
        }
        _ = traffic.save_ledger();
    }

    /// What has been held back since this was last asked, each thing once.
    pub fn take_held(&self) -> Vec<Held> {
        std::mem::take(&mut self.state().held).into_iter().map(|(_, held)| held).collect()
    }

    /// Why the tab did not get where it was going, if it did not.
    pub(crate) fn take_departure(&self) -> Option<Held> {
        Some(self.state().held.extract_if(.., |(_, it)| it.reason == Reason::Departure).last()?.1)
    }

    pub fn take_refusal(&self) -> Option<(usize, String)> {
        self.state().refusal.take()
    }

    pub(crate) async fn has_refused(&self) {
        loop {
            let refused = self.refused.notified();
            if self.state().refusal.is_some() {
                return;
            }
            refused.await;
        }
    }

    /// True if the last action was done to that document, and did more than open a page.
    pub(crate) fn has_operated(&self, document: &str) -> bool {
        let step = &self.state().policy.step;
        step.document == document && matches!(step.kind, StepKind::Operates | StepKind::Searches)
    }

    /// True if the last action has led to a write, or to one that was held back.
    pub(crate) fn has_step_written(&self) -> bool {
        let traffic = self.state();
        let writes = |it: &Exchange| match &it.decision {
            PolicyDecision::Creates(_) | PolicyDecision::Changes(_) => true,
            PolicyDecision::Held(held) => held.is_deliberate,
            PolicyDecision::Writes => {
                it.sent.message.channel != Channel::Storage
                    && (it.sent.may_delete() || !it.sent.subject_ids().is_empty())
            }
            _ => false,
        };
        traffic.messages.iter().skip(traffic.step_from).any(writes)
    }

    pub(crate) fn pass(&self, message: &Message) -> Delivery {
        let (mut traffic, sent) = (self.state(), Parsed::new(message.clone()));
        let passage = traffic.pass(sent, self.retention);
        if traffic.refusal.is_some() {
            self.refused.notify_waiters();
        }
        passage
    }
}

impl GateState {
    fn pass(&mut self, sent: Parsed, retention: TraceLevel) -> Delivery {
        if let Some((_, policy)) = self.side_tab.as_mut().filter(|(tab, _)| *tab == sent.message.tab) {
            return look_in_side_tab(policy, &sent);
        }
        let (step, unique) = (self.policy.step.index, self.policy.ledger.unique.clone());
        let is_familiar = retention == TraceLevel::Trace && self.policy.own_traffic.has_same(&sent, &unique);
        let treatment =
            self.saboteur.as_mut().map_or(SabotageAction::Usual, |it| it.treat(&sent, step, &self.policy.ledger));
        let (decision, status, passage) = match treatment {
            SabotageAction::Strike(reply) => {
                self.begin_trial();
                (
                    PolicyDecision::Writes,
                    MessageStatus::Struck,
                    reply.map_or(Delivery::Closed("it got no answer".into()), Delivery::Answered),
                )
            }
            _ => self.judge(&sent, treatment == SabotageAction::Repeat),
        };
        if let Delivery::Answered(reply) = &passage {
            self.policy.note_answer(reply);
        }
        if retention != TraceLevel::Nothing && sent.message.channel != Channel::File {
            if self.messages.len() == MOST_MESSAGES {
                self.messages.drain(..MOST_MESSAGES / 2);
                self.step_from = self.step_from.saturating_sub(MOST_MESSAGES / 2);
            }
            self.messages.push(Exchange {
                sent,
                step,
                decision,
                status,
                reply: None,
                is_familiar,
                is_late: self.is_waiting,
                delay: self.step_began.elapsed(),
            });
        }
        passage
    }

    pub fn open_side_tab(&mut self, tab: &str) {
        let rules = Rules { records: Records::None, ..self.policy.rules.clone() };
        let mut policy = Policy::new(rules, &self.policy.ledger.unique);
        policy.own_traffic = self.policy.own_traffic.clone();
        self.side_tab = Some((tab.to_owned(), policy));
    }

    /// What pages have sent there by themselves is known from then on.
    pub fn close_side_tab(&mut self) {
        if let Some((_, policy)) = self.side_tab.take() {
            self.policy.own_traffic = policy.own_traffic;
        }
    }

    /// Sets a run up for the saboteur's fault, with what the good run has shown.
    pub fn arm(&mut self, saboteur: Saboteur) {
        let observed = &saboteur.observed;
        self.policy.own_traffic = observed.trace.own_traffic.clone();
        self.policy.harmless = observed.harmless();
        self.policy.writing_reads = observed.writes.iter().map(|write| write.signature.clone()).collect();
        self.saboteur = Some(saboteur);
    }

    pub fn has_struck(&self) -> bool {
        self.saboteur.as_ref().is_some_and(|saboteur| saboteur.has_struck)
    }

    /// All of a trace but its steps.
    pub fn trace(&self) -> Trace {
        Trace {
            messages: self.messages.clone(),
            ledger: self.policy.ledger.clone(),
            own_traffic: self.policy.own_traffic.clone(),
            was_sabotaged: self.has_struck(),
            unseen: self.unseen.clone(),
            ..Trace::default()
        }
    }

    /// From here on the run is no longer the flow as it was written.
    pub(crate) fn begin_trial(&mut self) {
        self.saboteur.iter_mut().for_each(|saboteur| saboteur.has_struck = true);
        (self.policy.rules.records, self.fails_steps) = (self.policy.rules.records.max(Records::Own), false);
    }

    fn judge(&mut self, sent: &Parsed, is_repeat: bool) -> (PolicyDecision, MessageStatus, Delivery) {
        let (step, records) = (self.policy.step.index, self.policy.ledger.records.clone());
        let was_aimed = self.policy.step.is_aimed;
        self.policy.step.is_aimed |= is_repeat;
        let decision = self.policy.judge(sent);
        self.policy.step.is_aimed = was_aimed;
        let PolicyDecision::Held(held) = &decision else {
            let check = self.check.as_mut().filter(|check| check.step == step);
            if let Some(why) = check.and_then(|check| (check.objection)(sent, &decision)) {
                self.refusal.get_or_insert((step, why.clone()));
                return (
                    decision,
                    MessageStatus::Held,
                    if sent.message.is_for_tab { stay() } else { Delivery::Closed(why) },
                );
            }
            // The ledger is on disk before the write goes out.
            return match (self.policy.ledger.records != records).then(|| self.save_ledger()) {
                Some(Err(why)) => {
                    (decision, MessageStatus::Held, Delivery::Closed(self.refusal.insert((step, why)).1.clone()))
                }
                _ => (decision, MessageStatus::Sent, Delivery::Open),
            };
        };
        if self.fails_steps && held.is_deliberate {
            self.refusal.get_or_insert((step, held.to_string()));
            if sent.message.is_for_tab {
                return (decision, MessageStatus::Held, stay());
            }
        } else if !self.held.iter().any(|(_, known)| known == held) {
            self.held.push((step, held.clone()));
        }
        // A probe for redirects names a host that cannot exist, and the step that leads there is to succeed.
        let is_made_up = self.policy.rules.probed.is_some() && held.site.ends_with(".invalid");
        let elsewhere = is_made_up.then(|| Reply { status: 200, body: b"Elsewhere".into(), ..Reply::default() });
        let stand_in = self.saboteur.as_ref().and_then(|it| it.stand_in(sent, step, &self.policy.ledger)).or(elsewhere);
        // Whoever is trying things out goes on with the page.
        let stays = sent.message.is_for_tab && self.is_trying_out && held.reason != Reason::Departure;
        let closed = || if stays { stay() } else { Delivery::Closed(held.to_string()) };
        let passage = stand_in.map_or_else(closed, Delivery::Answered);
        (decision, MessageStatus::Held, passage)
    }

    pub fn save_ledger(&self) -> Result<(), String> {
        self.save.as_ref().map_or(Ok(()), |save| save(&self.policy.ledger))
    }

    fn answered(&mut self, id: &str, reply: Reply) {
        let Some(exchange) = self.messages.iter_mut().rfind(|it| it.sent.message.id == id) else { return };
        let records = self.policy.ledger.records.clone();
        self.policy.note_reply(&exchange.sent, &exchange.decision, &reply);
        match &mut exchange.reply {
            // Whatever a socket brings after the next action no longer answers this frame.
            Some(earlier) if exchange.step == self.policy.step.index => {
                earlier.body.extend([&b"\n"[..], &reply.body].concat())
            }
            Some(_) => {}
            None => exchange.reply = Some(reply),
        }
        if self.policy.ledger.records != records {
            _ = self.save_ledger();
        }
    }
}

/// With this answer the tab stays on its page, where it can be seen what went wrong.
fn stay() -> Delivery {
    Delivery::Answered(Reply { status: 204, ..Reply::default() })
}

/// Nothing that is sent there can be the flow's doing.
fn look_in_side_tab(policy: &mut Policy, sent: &Parsed) -> Delivery {
    let PolicyDecision::Held(held) = policy.judge(sent) else { return Delivery::Open };
    if policy.step.kind != StepKind::Searches && !sent.may_delete() {
        policy.own_traffic.add(sent, &policy.ledger.unique.clone());
    }
    Delivery::Closed(held.to_string())
}

impl Interceptor for RequestGate {
    fn decide(&self, message: &Message) -> Interception {
        match self.pass(message) {
            Delivery::Open if self.retention == TraceLevel::Nothing || message.channel == Channel::File => {
                Interception::Send
            }
            Delivery::Open => Interception::Follow,
            Delivery::Answered(reply) => Interception::Answer(reply),
            Delivery::Closed(_) => Interception::Block,
        }
    }

    fn answered(&self, id: &str, reply: Reply) {
        self.state().answered(id, reply);
    }

    fn cannot_see(&self, sender: &str) {
        let unseen = &mut self.state().unseen;
        if !unseen.iter().any(|it| it == sender) {
            unseen.push(sender.to_owned());
        }
    }

    fn holds_writes(&self) -> bool {
        self.state().policy.rules.records != Records::Any
    }
}

impl fmt::Debug for RequestGate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate").field("keeping", &self.retention).finish_non_exhaustive()
    }
}
