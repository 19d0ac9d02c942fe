//! Where a run's writes are noted, and in a trial sabotaged or held back.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use trodden_browser::{Decision, Interceptor, Outgoing, Reply};

use super::background::{Background, Unprompted};
use super::body::Body;
use super::carry::Carried;
use super::effect::Effect;
use super::trial::{Harm, Sabotage};
use super::writes::{Role, is_deletion, kind_of, role_of, shape_of};
use crate::run::execution::Execution;

#[derive(Debug, Default)]
pub(super) struct Tap(Mutex<Traffic>);

#[derive(Debug, Default)]
pub(super) struct Traffic {
    unique: String,
    /// The last step that acted.
    pub step: usize,
    /// That step signs in or out, whatever its requests look like.
    pub is_signing_in: bool,
    /// That step opens a page, whose document has not been asked for yet.
    opens_page: bool,
    /// The proof is looking around in a tab of its own.
    pub is_aside: bool,
    /// The kinds of what was sent meanwhile, which no step of the flow can have caused.
    pub unprompted: HashSet<String>,
    pub writes: Vec<Write>,
    pub plot: Option<Plot>,
    /// From here on, nothing that changes data reaches the app.
    pub has_struck: bool,
    /// The shape of a request of the page's that got no true answer since. It may have been a read, which the page
    /// lacks until it is opened anew.
    pub unanswered: Option<String>,
}

/// What a trial is to do, and what it knows from the observed run.
#[derive(Debug)]
pub(super) struct Plot {
    pub sabotage: Sabotage,
    pub effects: Vec<Effect>,
    pub background: Background,
    pub questions: HashSet<(String, usize)>,
    pub unique: String,
}

#[derive(Clone, Debug)]
pub(super) struct Write {
    pub request: Outgoing,
    pub role: Role,
    pub shape: String,
    /// Finer than its shape.
    pub kind: String,
    pub step: usize,
    pub reply: Option<Reply>,
    /// Which of the observed run's effects it is.
    pub effect: Option<usize>,
    pub fate: Fate,
}

impl Write {
    /// The app says so, whatever the address suggests: `POST /lists/1/items` looks like an edit.
    pub fn has_created(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.status == 201)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Sent,
    Sabotaged,
    HeldBack,
}

impl Tap {
    pub async fn attach(execution: &Execution<'_>, plot: Option<Plot>) -> trodden_browser::Result<Arc<Self>> {
        let tap =
            Arc::new(Self(Mutex::new(Traffic { unique: execution.scope.unique.clone(), plot, ..Traffic::default() })));
        for seat in execution.seats.values() {
            seat.context.inspect(Arc::clone(&tap) as _).await?;
        }
        Ok(tap)
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock()
    }

    pub fn before_step(&self, index: usize, action: &trodden_flow::Action) {
        if action.acts() {
            let mut traffic = self.traffic();
            (traffic.step, traffic.is_signing_in) = (index, signs_in(action));
            traffic.opens_page = matches!(action, trodden_flow::Action::Goto(_) | trodden_flow::Action::Reload {});
        }
    }
}

/// True for a click on a control that says "Sign in" or the like.
pub(super) fn signs_in(action: &trodden_flow::Action) -> bool {
    let wording = action.target().and_then(|target| target.name.as_ref().or(target.text.as_ref())?.as_plain());
    wording.is_some_and(|words| {
        ["login", "signin", "logout", "signout"].contains(&&*words.to_lowercase().replace([' ', '-'], ""))
    })
}

/// True for what no page sends by itself, however late or often it comes.
pub(super) fn is_deliberate(request: &Outgoing, unique: &str) -> bool {
    is_deletion(request)
        || Body::of(request).fields().iter().any(|(_, value)| value.contains(unique) && !value.contains('/'))
}

impl Interceptor for Tap {
    fn decide(&self, request: &Outgoing) -> Decision {
        let mut traffic = self.traffic();
        let role = role_of(request);
        if matches!(role, Role::Read | Role::Session | Role::Background) {
            if role == Role::Read && request.kind == "Document" && traffic.opens_page {
                (traffic.unanswered, traffic.opens_page) = (None, false);
            }
            return Decision::Send;
        }
        let (shape, kind) = (shape_of(request, &traffic.unique), kind_of(request, &traffic.unique));
        // The observed run follows these, to learn which of them store something.
        let stores = |effect: &Effect| effect.write.kind == kind && effect.write.step == traffic.step;
        if role != Role::Effect
            && traffic.plot.as_ref().map_or(traffic.is_aside, |plot| !plot.effects.iter().any(stores))
        {
            return Decision::Send;
        }
        // A write that the page put off may leave at any moment, also as somebody signs out.
        let is_known = traffic.plot.iter().flat_map(|plot| &plot.effects).any(|effect| effect.write.shape == shape);
        if traffic.is_signing_in && !is_known && !(traffic.has_struck && is_deletion(request)) {
            return Decision::Send;
        }
        if traffic.is_aside && !is_deliberate(request, &traffic.unique) {
            traffic.unprompted.insert(kind);
            return Decision::Send;
        }
        let unprompted = traffic.plot.as_ref().and_then(|plot| plot.background.get(&kind));
        if let Some(unprompted) = unprompted.filter(|_| !is_deliberate(request, &traffic.unique)).cloned() {
            return traffic.judge_unprompted(request, &unprompted);
        }
        // The answer often goes to the same address, and that is the write to sabotage.
        let only_asks =
            traffic.plot.as_ref().is_some_and(|plot| plot.questions.contains(&(shape.clone(), traffic.step)));
        if only_asks && !traffic.has_struck {
            return Decision::Send;
        }
        let earlier = traffic.writes.iter().filter(|write| write.shape == shape).count();
        let alike = traffic
            .plot
            .iter()
            .flat_map(|plot| plot.effects.iter().enumerate())
            .filter(|(_, effect)| effect.write.shape == shape);
        let effect = alike.map(|(index, _)| index).nth(earlier);
        let (fate, decision) = traffic.judge(request, effect);
        traffic.has_struck |= fate == Fate::Sabotaged;
        if fate == Fate::HeldBack && matches!(decision, Decision::Block) && !traffic.is_sent_again(request) {
            traffic.unanswered = Some(shape.clone());
        }
        let step = traffic.step;
        traffic.writes.push(Write { request: request.clone(), role, shape, kind, step, reply: None, effect, fate });
        decision
    }

    fn answered(&self, id: &str, reply: Reply) {
        if let Some(write) = self.traffic().writes.iter_mut().rfind(|write| write.request.id == id) {
            write.reply = Some(reply);
        }
    }
}

impl Traffic {
    fn judge_unprompted(&mut self, request: &Outgoing, seen: &Unprompted) -> Decision {
        let Some(plot) = self.plot.as_ref().filter(|_| self.has_struck && !seen.is_read) else { return Decision::Send };
        if !seen.is_answered_alike(&plot.unique) {
            self.unanswered = Some(seen.write.shape.clone());
        }
        let carried = Carried::between(&seen.write.request, request, (&plot.unique, &self.unique));
        seen.write.reply.as_ref().map_or(Decision::Block, |reply| Decision::Answer(carried.reply(reply, request)))
    }

    /// True for the sabotaged write once more, as a reload after an error or a retry sends it.
    fn is_sent_again(&self, request: &Outgoing) -> bool {
        let mut sabotaged = self.writes.iter().filter(|write| write.fate == Fate::Sabotaged);
        sabotaged.any(|write| write.request.url == request.url && write.request.body == request.body)
    }

    fn judge(&self, request: &Outgoing, effect: Option<usize>) -> (Fate, Decision) {
        let send = (Fate::Sent, Decision::Follow { body: None });
        let Some(plot) = &self.plot else { return send };
        let seen = effect.map(|index| &plot.effects[index]);
        let carried = seen
            .map(|seen| Carried::between(&seen.write.request, request, (&plot.unique, &self.unique)))
            .unwrap_or_default();
        let replay = || {
            seen.and_then(|seen| seen.write.reply.as_ref())
                .map_or(Decision::Block, |reply| Decision::Answer(carried.reply(reply, request)))
        };
        match (&plot.sabotage, seen) {
            _ if self.has_struck => (Fate::HeldBack, replay()),
            (Sabotage::Write(which, harm), Some(seen)) if Some(*which) == effect => {
                let decision = match harm {
                    Harm::Swallow => replay(),
                    Harm::Error => Decision::Answer(server_error(seen.write.reply.as_ref())),
                    Harm::Drop(change) => {
                        let (change, mut body) = (&seen.changes[*change], Body::of(request));
                        let before = change.before.as_deref().map(|value| carried.text(value));
                        if change.is_one_of_many {
                            let after =
                                Some(carried.text(&change.after)).filter(|value| !value.is_empty() || !change.is_box);
                            body.swap(&change.field, after.as_deref(), before.as_deref());
                        } else {
                            body.set(&change.field, before.as_deref());
                        }
                        Decision::Follow { body: body.to_text().map(String::into_bytes) }
                    }
                };
                (Fate::Sabotaged, decision)
            }
            _ => send,
        }
    }
}

/// With the good reply's CORS headers, so that the page gets to see the error.
fn server_error(good: Option<&Reply>) -> Reply {
    let cors = good
        .iter()
        .flat_map(|reply| &reply.headers)
        .filter(|(name, _)| name.to_lowercase().starts_with("access-control-"));
    let headers = cors.cloned().chain([("content-type".to_owned(), "text/plain".to_owned())]).collect();
    Reply { status: 500, headers, body: b"Internal Server Error".into() }
}
