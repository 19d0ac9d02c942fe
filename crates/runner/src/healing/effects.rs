//! What a verified step did, and keeping a healed one from doing anything else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use trodden_browser::Result;
use trodden_common::Masker;
use trodden_flow::Action;
use trodden_project::Environment;
use trodden_project::lock::{LockedTarget, StepEffect};
use trodden_traffic::{Channel, Field, Parsed, PolicyDecision, Rules, route, unique};

use super::HealMatch;
use crate::execution::Execution;
use crate::execution::steps::POLL;
use crate::gate::{MessageCheck, RequestGate, TraceLevel};

/// How long a doubtful heal has to show the step's effect.
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_WORD: usize = 24;
/// A larger body is a document, whose words are its content.
const MOST_FIELDS: usize = 200;

/// Puts messages and addresses into the form that a lock keeps.
#[derive(Clone)]
pub struct Describer {
    pub unique: String,
    pub masker: Masker,
}

/// Judges each message of a healed step.
struct Guard {
    describer: Describer,
    environment: Environment,
    effect: Option<StepEffect>,
    /// Nothing but the effect speaks for the element, or its name does not.
    is_strict: bool,
    has_begun: bool,
    has_seen_effect: Arc<AtomicBool>,
}

/// What a doubtful heal still has to show.
pub struct OwedEffect {
    describer: Describer,
    effect: StepEffect,
    is_seen: Arc<AtomicBool>,
    refusal: String,
}

/// Gives each target the effect that its step had, if the run's messages were kept.
pub(crate) fn note(execution: &Execution<'_>, targets: &mut [LockedTarget], masker: &Masker) {
    let Some(gate) = execution.gate.as_ref().filter(|gate| gate.retention != TraceLevel::Nothing) else { return };
    let describer = Describer { unique: execution.scope.unique.clone(), masker: masker.clone() };
    let page_of = |target: &LockedTarget| describer.page(&format!("http://app{}", target.fingerprint.page));
    for at in 0..targets.len() {
        let index = targets[at].step - 1;
        let mut effect = describer.effect_of(gate, index);
        // A single-page app asks for no document. Where it has gone shows at the next action.
        let is_sought = |next: &&LockedTarget| {
            let between = &execution.plan.steps[index + 1..(next.step - 1).max(index + 1)];
            let stays = between
                .iter()
                .all(|it| matches!(it.step.action, Action::Expect(_) | Action::WaitFor(_) | Action::Store(_)));
            stays
                && next.step > index + 1
                && next.target.enclosing_frame().or(targets[at].target.enclosing_frame()).is_none()
        };
        if effect == StepEffect::default() && matches!(execution.plan.steps[index].step.action, Action::Click(_)) {
            effect.page =
                targets.get(at + 1).filter(is_sought).map(page_of).filter(|page| *page != page_of(&targets[at]));
        }
        targets[at].effect = Some(effect);
    }
}

/// True if seeing the effect again would show that a click was on the right control. A record's page could be another's.
pub fn is_telling(effect: &StepEffect) -> bool {
    !effect.writes.is_empty() || effect.page.as_ref().is_some_and(|page| !page.contains('*'))
}

/// Until the next action, a write goes out only if the step made the same when it was verified.
pub(crate) async fn guard(
    execution: &mut Execution<'_>,
    index: usize,
    found: &HealMatch,
    effect: Option<StepEffect>,
) -> Result<Option<OwedEffect>> {
    if effect.is_none() && found.is_called_alike {
        return Ok(None);
    }
    let gate = match execution.gate.clone() {
        Some(gate) => gate,
        None => {
            execution.guard(RequestGate::new(Rules::default(), &execution.scope.unique, TraceLevel::Nothing)).await?
        }
    };
    let describer = Describer { unique: execution.scope.unique.clone(), masker: execution.masker.clone() };
    Ok(hold_to_effect((&gate, index), (describer, execution.app.environment.clone()), found, effect))
}

/// Has the gate hold back whatever else that step sends.
pub fn hold_to_effect(
    (gate, step): (&RequestGate, usize),
    (describer, environment): (Describer, Environment),
    found: &HealMatch,
    effect: Option<StepEffect>,
) -> Option<OwedEffect> {
    let (refusal, is_seen) = (format!("{} was not taken for {}", found.element, found.repair.old), Arc::default());
    let mut guard = Guard {
        describer: describer.clone(),
        environment,
        effect: effect.clone(),
        is_strict: found.is_doubtful || !found.is_called_alike,
        has_begun: false,
        has_seen_effect: Arc::clone(&is_seen),
    };
    let owed = effect.filter(|_| found.is_doubtful).map(|effect| OwedEffect {
        describer,
        effect,
        is_seen,
        refusal: refusal.clone(),
    });
    let objection = move |sent: &Parsed, decision: &PolicyDecision| {
        Some(format!("{refusal}: {}", guard.objection(sent, decision)?))
    };
    gate.state().check = Some(MessageCheck { step, objection: Box::new(objection) });
    owed
}

impl OwedEffect {
    /// `state` gives the page's address, and whether it awaits an answer. The error is the refusal.
    pub async fn wait(self, state: impl AsyncFn() -> (Option<String>, bool), longest: Duration) -> Result<(), String> {
        let began = Instant::now();
        loop {
            let (url, is_awaiting_answer) = state().await;
            let has_arrived =
                self.effect.writes.is_empty() && url.map(|it| self.describer.page(&it)) == self.effect.page;
            if self.is_seen.load(Ordering::Relaxed) || has_arrived {
                return Ok(());
            } else if began.elapsed() > PATIENCE && !is_awaiting_answer || began.elapsed() > longest {
                let missing = self.effect.writes.first().map_or_else(
                    || format!("lead to {}", self.effect.page.clone().unwrap_or_default()),
                    |write| format!("send {write}"),
                );
                return Err(format!("{}: it was tried, and did not {missing}", self.refusal));
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

impl Guard {
    fn objection(&mut self, sent: &Parsed, decision: &PolicyDecision) -> Option<String> {
        let is_write =
            matches!(decision, PolicyDecision::Creates(_) | PolicyDecision::Changes(_) | PolicyDecision::Writes);
        let is_first_page = sent.message.is_for_tab && !self.has_begun;
        let shape = self.describer.shape(sent);
        let is_known = self.effect.as_ref().is_some_and(|old| old.writes.contains(&shape));
        self.has_begun |= is_write || is_known || sent.message.is_for_tab;
        if !is_write && !is_known {
            return is_first_page.then(|| self.objection_to_page(sent)).flatten();
        }
        // Another site's counter of clicks may come and go with a redesign.
        let is_apps = self.environment.is_app(&sent.message.url) || sent.message.channel == Channel::Socket;
        let matters = is_known
            || is_apps
            || sent.may_delete()
            || *decision != PolicyDecision::Writes
            || !sent.subject_ids().is_empty();
        if !can_be_held(sent) || !matters {
            return None;
        }
        let why = match &self.effect {
            None => Some(
                "its name is another, and the lock does not say what the step did; verify the flow again".to_owned(),
            ),
            Some(old) if old.writes.is_empty() => Some("the step wrote nothing".to_owned()),
            Some(old) if !is_known => {
                Some(format!("the step sent {}", Vec::from_iter(old.writes.iter().cloned()).join(", ")))
            }
            // Two buttons of one form may differ only in a field.
            Some(old) => self.describer.fields(sent).filter(|_| self.is_strict).find_map(|(name, word)| {
                let field = if name.is_empty() { "body".to_owned() } else { format!("`{name}`") };
                match old.words.get(&name) {
                    _ if !old.fields.contains(&name) => Some(format!("the step sent no {field}")),
                    Some(known) if old.writes.len() == 1 && word.is_some_and(|word| word != *known) => {
                        Some(format!("the step sent another {field}"))
                    }
                    _ => None,
                }
            }),
        };
        self.has_seen_effect.fetch_or(why.is_none(), Ordering::Relaxed);
        Some(format!("{shape} was held back, since {}", why?))
    }

    /// A link may do anything, so one that is in doubt is not followed to another page than before.
    fn objection_to_page(&self, sent: &Parsed) -> Option<String> {
        let (old, page) = (self.effect.as_ref()?, self.describer.page(&sent.message.url));
        if old.page.as_ref() == Some(&page) {
            self.has_seen_effect.fetch_or(old.writes.is_empty(), Ordering::Relaxed);
            return None;
        }
        let did = old
            .page
            .as_ref()
            .map(|page| format!("led to {page}"))
            .or(old.writes.first().map(|write| format!("sent {write}")));
        did.filter(|_| self.is_strict).map(|did| format!("it leads to {page}, and the step {did}"))
    }
}

impl Describer {
    /// By the messages that the gate has kept.
    pub fn effect_of(&self, gate: &RequestGate, step: usize) -> StepEffect {
        let (mut effect, mut words) = (StepEffect::default(), BTreeMap::<_, BTreeSet<_>>::new());
        for exchange in gate.state().messages.iter().filter(|it| it.step == step) {
            if exchange.decision != PolicyDecision::Read && can_be_held(&exchange.sent) {
                effect.writes.insert(self.shape(&exchange.sent));
                for (name, word) in self.fields(&exchange.sent) {
                    words.entry(name.clone()).or_default().insert(word);
                    effect.fields.insert(name);
                }
            } else if exchange.sent.message.is_for_tab && effect.writes.is_empty() {
                effect.page.get_or_insert_with(|| self.page(&exchange.sent.message.url));
            }
        }
        // A field that had several values says nothing about the control.
        effect.words = (words.into_iter().filter(|(_, values)| values.len() == 1))
            .filter_map(|(name, values)| Some((name, values.into_iter().next()??)))
            .collect();
        effect
    }

    fn shape(&self, sent: &Parsed) -> String {
        self.masker.mask(sent.shape(&self.unique)).to_string()
    }

    pub fn page(&self, address: &str) -> String {
        self.masker.mask(route::template(&route::route_of(address), &self.unique)).to_string()
    }

    /// The name of each field that has a value, and a digest of that if it is one word. It may be somebody's name.
    fn fields(&self, sent: &Parsed) -> impl Iterator<Item = (String, Option<String>)> {
        sent.fields.iter().filter(|field| !field.value.is_empty()).map(|field| {
            let (name, Field { value, .. }) = (field.plain_name(), field);
            let is_word =
                value.len() <= LONGEST_WORD && value.chars().all(|it| it.is_alphabetic() || "_-".contains(it));
            let is_alone = || {
                sent.fields.len() <= MOST_FIELDS
                    && sent.fields.iter().filter(|other| other.plain_name() == name).count() == 1
            };
            let lasts =
                is_word && is_alone() && !unique::is_in(value, &self.unique) && !self.masker.holds_secret(value);
            let word = lasts.then(|| trodden_flow::digest(value)[..3].to_owned());
            (self.masker.mask(route::template(&name, &self.unique)).to_string(), word)
        })
    }
}

fn can_be_held(sent: &Parsed) -> bool {
    matches!(sent.message.channel, Channel::Document | Channel::Fetch | Channel::Socket)
}
