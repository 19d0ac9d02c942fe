//! An action that waits for Trodden: it goes on as it is, or with the element that has taken the place of its own.

use std::time::Duration;

use serde_json::{Value, json};
use trodden_common::waits::scaled;
use trodden_flow::Target;
use trodden_heal::{Fingerprint, InputKind, STRICT_THRESHOLD, THRESHOLD};
use trodden_page_model::ElementSurvey;
use trodden_project::Environment;
use trodden_project::lock::LockedLocator;
use trodden_runner::healing::{BRIEF_WAIT, HealMatch, HealQuery, HealRefusal, PlaceholderValues, effects, search};
use trodden_traffic::route::{route_of, same_route};

use super::LocatorRepair;
use super::attempt::{Attempt, HealedAction};
use super::locator::{Locator, Rewrite};
use super::page::HeldAction;
use crate::outcome::CodePlace;
use crate::workers::Call;

/// For an element that is there, and that the action would wait for anyway.
const LONGEST_WAIT_TO_SHOW: Duration = Duration::from_secs(2);

struct Action<'a> {
    call: &'a Call,
    /// Its number in the attempt.
    step: usize,
    places: Vec<CodePlace>,
    page: HeldAction<'a>,
    locator: Locator,
    /// With placeholders for its data.
    target: Target,
    values: PlaceholderValues,
    /// The likeliest first.
    known: Vec<LockedLocator>,
}

impl Attempt<'_> {
    pub(super) async fn take(&self, call: &Call, step: usize) {
        let outcome = match (self.take_objection(), self.action(call, step)) {
            (Some(why), _) => Err(why),
            (None, Some(action)) => self.act(&action).await,
            (None, None) => Ok("release"),
        };
        let command = outcome.as_ref().copied().unwrap_or("fail");
        self.worker.link.post(command, json!({ "call": call.number, "message": outcome.err() }));
    }

    /// Absent if it is not one to heal. One whose failure is caught is meant to find nothing at times.
    fn action<'a>(&'a self, call: &'a Call, step: usize) -> Option<Action<'a>> {
        let (places, sources) = (self.places_of(call)?, |place: &CodePlace| self.healer.source(&place.file));
        if places.iter().any(|it| sources(it).is_some_and(|file| file.call_at(it, None).is_some_and(|it| it.is_caught)))
        {
            return None;
        }
        let locator = match call.links.is_empty() {
            true => Locator::inline((&call.method, &call.selector), places.clone(), &sources)?,
            false => Locator::made_by(&call.links, &sources)?,
        };
        let values = self.values(locator.data());
        let own_values = PlaceholderValues { of_target: values.of_target.clone(), ..PlaceholderValues::default() };
        let target = own_values.named(&self.healer.target_of(locator.code())?)?;
        let mut known = self.healer.known(locator.source(), &target);
        known.sort_by_cached_key(|it| !is_of_page(it, &values, call));
        let page = HeldAction { link: &self.worker.link, call: call.number };
        Some(Action { call, step, places, page, locator, target, values, known })
    }

    /// Gives the command that lets the call go on, or why it must fail.
    async fn act(&self, action: &Action<'_>) -> Result<&'static str, String> {
        let page = &action.page;
        let count = async || page.ask::<usize>("count_matches", json!({})).await.unwrap_or(1);
        let comes = async |most: Option<u128>| page.ask("await_element", json!({ "most": most })).await != Some(false);
        let mut matches = count().await;
        if matches == 0 && (self.healer.is_broken(&action.target) || !self.outcome.borrow().heals.is_empty()) {
            self.worker.network.settle().await;
            if !comes(Some(scaled(BRIEF_WAIT).as_millis())).await
                && !self.is_awaiting_answer()
                && let Some(Ok(found)) = self.look(action, STRICT_THRESHOLD).await
            {
                return self.heal(action, found).await;
            }
        }
        if matches == 0 && comes(None).await {
            matches = count().await.max(1);
        }
        if matches == 1 || matches > 1 && !action.call.is_strict {
            self.remember(action).await;
            return Ok("release");
        }
        match self.look(action, if self.is_awaiting_answer() { STRICT_THRESHOLD } else { THRESHOLD }).await {
            Some(Ok(found)) => return self.heal(action, found).await,
            refused => self.outcome.borrow_mut().refusal = refused.and_then(Result::err),
        }
        Ok("leave_unhealed")
    }

    fn is_awaiting_answer(&self) -> bool {
        self.worker.network.is_awaiting_answer(self.began)
    }

    /// A fingerprint is taken only if there is none for this page, so that most runs pay for none.
    async fn remember(&self, action: &Action<'_>) -> Option<()> {
        let Action { call, values, locator, known, .. } = action;
        let fingerprint = match known
            .first()
            .filter(|it| is_of_page(it, values, call) || LockedLocator::are_enough(known))
        {
            Some(known) => known.fingerprint.clone(),
            None => {
                let (state, timeout) =
                    ((call.method != "setInputFiles").then_some("visible"), LONGEST_WAIT_TO_SHOW.as_millis());
                let args = json!({ "question": "surveyAround", "args": [], "state": state, "timeout": timeout });
                let survey: ElementSurvey = action.page.ask("look_around", args).await?;
                values.generalise(&Fingerprint::of(&survey, *survey.marked.first()?.first()?), &self.healer.app.masker)
            }
        };
        let (file, code) = locator.source();
        let used = LockedLocator { code: code.to_owned(), target: action.target.clone(), effect: None, fingerprint };
        self.outcome.borrow_mut().used.push((action.step, file.path.clone(), used));
        Some(())
    }

    /// Absent if there is no fingerprint, or no page or frame to look in.
    async fn look(&self, action: &Action<'_>, threshold: f32) -> Option<Result<(HealMatch, Rewrite), HealRefusal>> {
        let (known, method) = (action.known.first()?, &*action.call.method);
        let refuse = |reason: &str| Some(Err(HealRefusal { reason: reason.to_owned(), candidates: Vec::new() }));
        if !self.is_tapped.get() {
            return refuse("what a healed action sends can be held back only in Chromium");
        }
        let is_telling = known.effect.as_ref().is_some_and(effects::is_telling);
        let query = HealQuery {
            target: &action.target,
            values: &action.values,
            fingerprint: &known.fingerprint,
            intent: None,
            handling: match method {
                "fill" | "type" => Some(InputKind::Typed),
                "selectOption" => Some(InputKind::Chosen),
                "check" | "uncheck" => Some(InputKind::Toggled),
                _ => None,
            },
            decisions: self.healer.decisions(),
            threshold,
            can_be_tried: threshold <= THRESHOLD && method == "click" && is_telling && !self.has_socket.get(),
            masker: &self.healer.app.masker,
        };
        let found = match search(&action.page, &query).await.ok()? {
            Ok(found) if self.has_socket.get() && !found.is_called_alike => {
                return refuse(
                    "the best candidate has another name, and what it may send over the page's WebSocket cannot be held back",
                );
            }
            Ok(found) => found,
            Err(refusal) => return Some(Err(refusal)),
        };
        for rewrite in action.locator.rewrites(&found.filled) {
            let args = json!({ "code": rewrite.code, "question": "isMatch", "args": [found.filled] });
            if action.page.ask("look_at", args).await == Some(true) {
                return Some(Ok((found, rewrite)));
            }
        }
        refuse(&format!("{} fits, and the locator is made from values that cannot be rewritten for it", found.element))
    }

    async fn heal(&self, action: &Action<'_>, (found, rewrite): (HealMatch, Rewrite)) -> Result<&'static str, String> {
        let (app, page) = (self.healer.app, &action.page);
        let environment = Environment { url: action.call.address.parse().ok(), ..app.environment.clone() };
        let effect = action.known[0].effect.clone();
        let owed = effects::hold_to_effect((&self.gate, action.step), (self.describer(), environment), &found, effect);
        page.ask::<Value>("retarget", json!({ "code": rewrite.code })).await;
        let repair = LocatorRepair::new(&rewrite, found.repair, &self.healer.root);
        self.outcome.borrow_mut().heals.push(HealedAction {
            repair,
            places: action.places.clone(),
            is_confirmed: false,
        });
        if let Some(owed) = owed
            && page.ask("make", json!({})).await == Some(true)
        {
            let state = async || (page.ask("address", json!({})).await, self.is_awaiting_answer());
            let missing = owed.wait(state, app.navigation_timeout).await.err();
            if let Some(why) = self.take_objection().or(missing) {
                return Err(self.outcome.borrow_mut().objection.insert(why).clone());
            }
        }
        Ok("release")
    }
}

fn is_of_page(known: &LockedLocator, values: &PlaceholderValues, call: &Call) -> bool {
    let page = Fingerprint { page: known.fingerprint.page.clone(), ..Fingerprint::default() };
    same_route(&values.fill_fingerprint(&page).page, &route_of(&call.address))
}
