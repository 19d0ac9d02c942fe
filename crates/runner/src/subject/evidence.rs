//! What an action has really done, by the pages that are opened anew after it.

use std::time::Duration;

use trodden_browser::Result;
use trodden_flow::{Condition, ElementCheck, Expect};
use trodden_page_model::PageSnapshot;
use trodden_proof::{Evidence, Exchange, Kind};
use trodden_traffic::text::carries;
use trodden_traffic::{Channel, Entry, EntryKind, PolicyDecision, StepKind, route};

use super::effects::{has_lasted, judge_reply};
use super::observer::{Observer, following_checks};
use crate::Execution;
use crate::execution::side_tab;
use crate::subject::observer;

/// An action, with its page before and after it, and its messages.
pub(super) struct ActionRecord<'a> {
    pub step: usize,
    pub before: &'a PageSnapshot,
    pub after: &'a PageSnapshot,
    pub sent: &'a [Exchange],
}

impl Observer {
    pub(super) async fn examine(
        &mut self,
        execution: &mut Execution<'_>,
        step: usize,
        (before, after): (&PageSnapshot, &PageSnapshot),
        sent: &[Exchange],
        is_last: bool,
    ) -> Result<Evidence> {
        let acted = ActionRecord { step, before, after, sent };
        let is_search = execution.gate.as_ref().is_some_and(|gate| gate.state().policy.step.kind == StepKind::Searches);
        let has_unsent = is_last && self.entered.iter().any(|(entry, _)| self.is_fresh(execution, entry));
        let may_have_written =
            !is_search && (has_unsent || sent.iter().any(|it| self.may_write(execution, &acted, it)));
        let checks = Vec::from_iter(following_checks(execution.plan, step));
        let has_opened = sent.iter().any(|it| it.sent.message.is_for_tab)
            && route::route_of(&before.url) != route::route_of(&after.url);
        let may_show_message = self.may_owe_message && has_opened && !checks.is_empty();
        self.may_owe_message = may_have_written || (self.may_owe_message && !has_opened);
        if !(may_have_written || may_show_message) || !after.url.starts_with("http") {
            return Ok(Evidence::default());
        }
        let mut matches = Vec::new();
        for check in &checks {
            matches.push(matches_of(execution, *check).await);
        }
        // Opening an address that writes would write again.
        let is_unsafe = |it: &Exchange| {
            let writes =
                it.sent.may_delete() || it.decision != PolicyDecision::Read || self.carries_fresh(execution, it);
            it.sent.message.method == "GET" && it.sent.message.url == after.url && writes
        };
        let is_led_there = |it: &Exchange| {
            it.sent.message.method != "GET"
                && matches!(
                    it.decision,
                    PolicyDecision::Creates(_) | PolicyDecision::Changes(_) | PolicyDecision::Writes
                )
        };
        let is_reopened = !sent.iter().take_while(|it| !is_led_there(it)).any(is_unsafe);
        let own = side_tab::open(execution).await?;
        let looking = async {
            let landing = side_tab::open_anew(execution, if is_reopened { &after.url } else { &before.url }).await?;
            let mut has_flipped = false;
            for (check, matched) in checks.iter().zip(matches) {
                let Some(known) = self.tracer.steps.get_mut(*check).and_then(|step| step.check.as_mut()) else {
                    continue;
                };
                // One that also matches the app's message would hold by that alone.
                let holds = is_reopened
                    && observer::holds_at(execution, *check).await
                    && matches_of(execution, *check).await >= matched;
                known.is_passing |= known.is_of_page && !holds;
                has_flipped |= known.is_of_page && holds && known.held_before.is_none();
            }
            let mut evidence = Evidence { was_examined: true, ..Evidence::default() };
            if may_have_written {
                evidence.has_lasted =
                    before.url == after.url && (has_flipped || has_lasted(before, after, &landing.snapshot));
                self.find_read_back(execution, &acted, &landing, &mut evidence).await?;
                let entered = Vec::from_iter(self.entered.iter().map(|(entry, _)| entry.clone()));
                judge_reply((before, after, &landing.snapshot), sent, &entered, &mut evidence);
                click_nothing(execution, &acted, &evidence).await?;
            }
            Ok(evidence)
        };
        let evidence = looking.await;
        side_tab::close(execution, own).await;
        evidence
    }

    fn may_write(&self, execution: &Execution<'_>, acted: &ActionRecord<'_>, message: &Exchange) -> bool {
        let is_redirected = message.reply.as_ref().is_some_and(|reply| (301..304).contains(&reply.status));
        let operates = self.tracer.steps[acted.step].kind == Kind::Acts;
        match message.decision {
            PolicyDecision::Read if message.sent.is_query || !operates => false,
            PolicyDecision::Read => {
                // A link that deletes comes back with the page, or stays on it. One that only asks leads to another.
                let comes_back = route::route_of(&acted.before.url) == route::route_of(&acted.after.url);
                self.carries_fresh(execution, message)
                    || (is_redirected && comes_back)
                    || (message.sent.may_delete() && (is_redirected || comes_back))
            }
            PolicyDecision::PagesOwn => operates && !message.is_familiar && acted.before.url == acted.after.url,
            _ if message.sent.message.channel == Channel::Storage => {
                operates && (self.carries_fresh(execution, message) || acted.before.url == acted.after.url)
            }
            PolicyDecision::SignIn => {
                execution.gate.as_ref().is_some_and(|gate| !gate.state().policy.ledger.records.is_empty())
            }
            _ => true,
        }
    }

    /// True for a value that no page can have shown before.
    pub(super) fn is_fresh(&self, execution: &Execution<'_>, entry: &Entry) -> bool {
        entry.kind == EntryKind::Text
            && trodden_traffic::unique::is_in(&entry.value, &execution.scope.unique)
            && !self.stored.iter().any(|stored| carries(stored, &entry.value))
    }

    fn carries_fresh(&self, execution: &Execution<'_>, message: &Exchange) -> bool {
        self.entered.iter().any(|(entry, _)| self.is_fresh(execution, entry) && message.sent.carries(&entry.value))
    }
}

/// How many things on the page could satisfy the expectation at `index`.
async fn matches_of(execution: &Execution<'_>, index: usize) -> usize {
    let Some(Expect { condition: Condition::Element(target, check), negated: false }) =
        observer::expectation_at(execution, index)
    else {
        return 0;
    };
    let (page, deadline) = (execution.page(), execution.within(Duration::ZERO));
    match check {
        ElementCheck::Text(trodden_flow::TextRule { test: trodden_flow::TextTest::Contains(part), .. }) => {
            page.text(&target, &deadline).await.map_or(0, |text| text.matches(&part).count())
        }
        _ => page.count(&trodden_flow::Target { nth: None, ..target }, &deadline).await.unwrap_or_default(),
    }
}

/// Shows what the page sends for any click, if the action has sent something that may be just that.
async fn click_nothing(execution: &Execution<'_>, acted: &ActionRecord<'_>, evidence: &Evidence) -> Result<()> {
    let is_unexplained = |it: &Exchange| matches!(it.decision, PolicyDecision::Writes | PolicyDecision::Held(_));
    if !acted.sent.iter().any(is_unexplained) || evidence.signs_out {
        return Ok(());
    }
    if execution.page().url().is_none_or(|url| url != acted.after.url) {
        side_tab::open_anew(execution, &acted.after.url).await?;
    }
    side_tab::begin_own_step(execution, trodden_traffic::Step { kind: StepKind::Operates, ..Default::default() });
    crate::execution::or_nothing(execution.page().click_nothing(&execution.usual_deadline()).await)?;
    crate::execution::or_nothing(execution.page().come_to_stop(&execution.usual_deadline()).await).map(drop)
}
