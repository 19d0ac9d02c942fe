//! What a test's actions have really done, and which of its checks see only what the app says, by pages opened anew.

use serde_json::{Value, json};
use trodden_page_model::PageSnapshot;
use trodden_proof::{Evidence, Exchange};
use trodden_runner::subject::{has_lasted, judge_reply, local, varies};
use trodden_traffic::text::carries;
use trodden_traffic::{Entry, PolicyDecision, Step, StepKind};

use super::assertion::{Assertion, Candidate, Candidates, Wording, staying, suggested};
use super::driver::{Driver, Watched};
use super::job::GoodRun;
use super::made_up::UNIQUE;
use super::session::may_write;
use crate::outcome::CodePlace;
use crate::workers::Call;

/// For an assertion on the second tab, which has come to a stop already.
const LONGEST_ASSERTION_MILLIS: u64 = 400;
const MOST_OTHER_PAGES: usize = 2;

impl Driver<'_> {
    /// Makes the call. True if it has failed only because the second tab had used its message up.
    pub(super) async fn examine_check(&self, call: &Call, index: usize) -> bool {
        let holds = self.link.ask("make", json!({ "call": call.number })).await == Some(true);
        let Some(address) = self.first_page_since_write() else { return false };
        let watched = &mut *self.turn.lock().await;
        let is_passing = match holds {
            true if self.open_anew(watched, Some(call), &address).await.is_some() => {
                let args = json!({ "call": call.number, "timeout": LONGEST_ASSERTION_MILLIS });
                self.link.ask("holds_aside", args).await != Some(true)
            }
            true => true,
            false => watched.may_have_taken_message,
        };
        self.session.steps.borrow_mut().list[index].check.iter_mut().for_each(|it| it.is_passing = is_passing);
        is_passing && !holds
    }

    /// If the last action has led to it. Only that page can have a message that the server kept from the write.
    fn first_page_since_write(&self) -> Option<String> {
        let state = self.session.gate.state();
        let written = state.messages.iter().rposition(may_write)?;
        let is_page = |it: &&Exchange| {
            it.sent.message.is_for_tab && it.reply.as_ref().is_some_and(|it| !(300..400).contains(&it.status))
        };
        match Vec::from_iter(state.messages[written + 1..].iter().filter(is_page))[..] {
            [only] if only.step == state.policy.step.index => Some(only.sent.message.url.clone()),
            _ => None,
        }
    }

    pub(super) async fn examine_action(&self, watched: &mut Watched, next: &[CodePlace]) {
        let (gate, from) = (&self.session.gate, watched.concluded);
        watched.may_have_taken_message &= !gate.state().messages[from..].iter().any(|it| it.sent.message.is_for_tab);
        if !gate.state().messages[from..].iter().any(may_write) {
            watched.concluded = self.session.sent();
            return;
        }
        self.come_to_stop("look", None).await;
        let (after, before) = (self.snapshot("look", None).await, watched.before.clone());
        let sent = gate.state().messages[from..].to_vec();
        let step = gate.state().policy.step.index;
        watched.concluded = from + sent.len();
        // Opening an address that writes would write again.
        let is_unsafe =
            |it: &Exchange| it.sent.message.method == "GET" && it.sent.message.url == after.url && may_write(it);
        let url = if sent.iter().any(is_unsafe) { &before.url } else { &after.url };
        if !url.starts_with("http") || self.open_anew(watched, None, url).await.is_none() {
            return;
        }
        watched.may_have_taken_message = !sent.iter().any(|it| it.sent.message.is_for_tab);
        let anew = self.snapshot("look_aside", None).await;
        let is_sent = |entry: &&Entry| sent.iter().any(|it| may_write(it) && it.sent.carries(&entry.value));
        let steps = self.session.steps.borrow().list.clone();
        let entered = Vec::from_iter(gate.state().policy.entered.iter().filter(is_sent).cloned());
        let mut evidence = Evidence { was_examined: true, ..Evidence::default() };
        evidence.has_lasted = before.url == after.url && has_lasted(&before, &after, &anew);
        let mut found = self.borne_out(suggested((&before, &after, &anew), &entered, (&steps, step)), None).await;
        let is_of_new_text = entered.iter().any(|it| carries(&it.value, UNIQUE));
        let last_resort = self
            .borne_out(
                if is_of_new_text && !found.is_empty() { Vec::new() } else { staying((&before, &after, &anew)) },
                None,
            )
            .await;
        let is_refused =
            sent.iter().filter(|it| may_write(it)).all(|it| it.reply.as_ref().is_some_and(|it| it.is_error()));
        self.click_nothing(&sent, &entered).await;
        for other in self.other_pages(&after).into_iter().filter(|_| !is_refused) {
            if found.is_empty() && self.open_anew(watched, None, &other).await.is_some() {
                let shown =
                    suggested((&before, &after, &self.snapshot("look_aside", None).await), &entered, (&steps, step));
                let is_of_record = |it: &Assertion| matches!(it, Assertion::Shows(Wording::Typed(_)));
                found = self.borne_out(shown.into_iter().filter(is_of_record).collect(), Some(local(&other))).await;
            }
        }
        // A value that is the same in every run may be an earlier run's.
        let is_new = |at: &usize| entered.iter().any(|it| it.step == *at && carries(&it.value, UNIQUE));
        evidence.is_stored = found.iter().any(|it| it.assertion.typed_at().as_ref().is_some_and(is_new));
        evidence.is_gone =
            found.iter().any(|it| matches!(it.assertion, Assertion::Lacks(Wording::Typed(_) | Wording::Sought(_))));
        judge_reply((&before, &after, &anew), &sent, &entered, &mut evidence);
        found.extend(last_resort);
        let is_by_post =
            sent.iter().rfind(|it| it.sent.message.is_for_tab).is_some_and(|it| it.sent.message.method != "GET");
        let steps = &mut *self.session.steps.borrow_mut();
        steps.list[step].evidence = evidence;
        let last = steps.origins.last().map(|it| it.places.clone()).unwrap_or_default();
        let candidates = Candidates { list: found, last, next: next.to_vec(), is_by_post };
        self.session.outcome.borrow_mut().candidates.insert(step, candidates);
    }

    /// Shows what the page sends for any click, if the action has sent something that may be just that.
    async fn click_nothing(&self, sent: &[Exchange], entered: &[Entry]) {
        let is_unexplained = |it: &Exchange| {
            matches!(it.decision, PolicyDecision::Writes | PolicyDecision::Held(_))
                && !it.sent.message.is_for_tab
                && !entered.iter().any(|entry| it.sent.carries(&entry.value))
        };
        if sent.iter().any(is_unexplained) {
            if let Some((_, policy)) = self.session.gate.state().side_tab.as_mut() {
                policy.begin_step(Step { kind: StepKind::Operates, ..Step::default() });
            }
            self.link.ask::<Value>("look_aside", json!({ "question": "clickNothing", "args": [] })).await;
            self.come_to_stop("look_aside", None).await;
        }
    }

    /// The latest pages of the test's that have the same address in every run.
    fn other_pages(&self, after: &PageSnapshot) -> Vec<String> {
        let steps = self.session.steps.borrow();
        let is_lasting = |url: &&String| url.starts_with("http") && **url != after.url && !varies(&local(url), UNIQUE);
        let pages =
            indexmap::IndexSet::<_>::from_iter(steps.list.iter().rev().map(|it| &it.address).filter(is_lasting));
        pages.into_iter().take(MOST_OTHER_PAGES).cloned().collect()
    }

    async fn holds(&self, assertion: &Assertion) -> Option<bool> {
        let question = assertion.question(&self.session.steps.borrow().list, &self.session.made_up.borrow())?;
        self.link.ask("holds", question).await
    }

    async fn borne_out(&self, assertions: Vec<Assertion>, path: Option<String>) -> Vec<Candidate> {
        let mut found = Vec::new();
        for assertion in assertions {
            if self.holds(&assertion).await == Some(true) {
                found.push(Candidate { assertion, path: path.clone() });
            }
        }
        found
    }

    /// With the write lost, notes which of the assertions fail that the good run has borne out at this point.
    pub(super) async fn try_candidates(&self, watched: &mut Watched, good: &GoodRun, write: usize) {
        let step = good.observed.writes[write].step;
        let has_struck = self.session.gate.state().has_struck();
        let is_due = has_struck && self.session.gate.state().policy.step.index == step;
        let Some(Candidates { list, .. }) = good.candidates.get(&step).filter(|it| is_due && !it.list.is_empty())
        else {
            return;
        };
        self.come_to_stop("look", None).await;
        let PageSnapshot { url: here, lines, .. } = self.snapshot("look", None).await;
        for (at, Candidate { assertion, path }) in list.iter().enumerate() {
            // Such a text may differ from run to run, and would then be missing in any case.
            if matches!(assertion, Assertion::StillShows(Wording::Fixed(text)) if !lines.contains(text)) {
                continue;
            }
            let elsewhere = path.as_ref().and_then(|path| url::Url::parse(&here).ok()?.join(path).ok());
            let url = elsewhere.map_or(here.clone(), String::from);
            if self.open_anew(watched, None, &url).await.is_some() && self.holds(assertion).await == Some(false) {
                self.session.outcome.borrow_mut().failing.push(at);
            }
        }
    }
}
