//! Looking, in a tab of its own, for what a write has left on the server.

use std::time::Duration;

use trodden_browser::{Progress, Result, Sight};
use trodden_flow::{
    Action, Condition, Count, ElementCheck, ElementState, Expect, Fill, LoadState, Press, Target, Wait,
};

use super::drafting::{lasting, route_of, varies};
use super::effect::Effect;
use super::observe::following_checks;
use super::picks::Pick;
use super::writes::{is_deletion, is_edit};
use crate::run::execution::Execution;

/// How many of the pages that the flow passed through are searched for a record.
const MOST_EARLIER_PAGES: usize = 3;
/// How long a page that has loaded is given to draw something.
const PATIENCE: Duration = Duration::from_millis(1500);

/// A way to see from scratch that a write was stored, with the observed run's values.
#[derive(Clone, Debug)]
pub(super) struct Durable {
    pub place: Place,
    pub url: String,
    /// What to do and to expect there.
    pub actions: Vec<Action>,
    /// What takes a search back, in an app that would remember it for the rest of the flow.
    pub reset: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// Where the write led.
    Landing,
    Form,
    Earlier,
}

/// Sets the effect's `transient` and `durable`.
pub(super) async fn examine(
    execution: &mut Execution<'_>,
    effect: &mut Effect,
    landing: &str,
    visited: &[String],
) -> Result<()> {
    let aside = execution.seat().context.new_page().await?;
    let own = std::mem::replace(&mut execution.seat_mut().page, aside.clone());
    let sight = execution.open_anew(landing).await;
    for check in following_checks(execution, effect.write.step) {
        let is_about_page = matches!(
            &execution.plan.steps[check].step.action,
            Action::Expect(Expect { condition: Condition::Element(..) | Condition::Title(_), .. })
        );
        if !(is_about_page && execution.holds_at(check, PATIENCE).await) {
            effect.transient.push(check);
        }
    }
    if !effect.is_refused {
        effect.durable = execution.find_stored(effect, (landing, sight), visited).await;
    }
    execution.seat_mut().page = own.clone();
    let progress = Progress::new(execution.job.timeout, execution.job.navigation_timeout);
    _ = (aside.close(&progress).await, own.bring_to_front(&progress).await);
    Ok(())
}

impl Execution<'_> {
    async fn open_anew(&self, url: &str) -> Sight {
        let (page, progress) = (&self.seat().page, Progress::new(self.job.timeout, self.job.navigation_timeout));
        // Going from one fragment to another would keep what the page has in memory.
        if page.goto("about:blank", &progress).await.is_err() || page.goto(url, &progress).await.is_err() {
            return Sight::default();
        }
        // A page that is between two requests looks as still as one that is done.
        _ = tokio::time::timeout(2 * PATIENCE, page.wait_for_load(LoadState::NetworkIdle, &progress)).await;
        let mut last = self.look().await;
        loop {
            tokio::time::sleep(Duration::from_millis(200)).await;
            let sight = self.look().await;
            if sight == last || progress.is_over() {
                return sight;
            }
            last = sight;
        }
    }

    async fn find_stored(
        &mut self,
        effect: &Effect,
        (landing, sight): (&str, Sight),
        visited: &[String],
    ) -> Option<Durable> {
        let found =
            |place, url: &str, actions| Some(Durable { place, url: url.to_owned(), actions, reset: Vec::new() });
        let is_gone = is_deletion(&effect.write.request);
        if let Some(checks) = field_checks(effect, &sight) {
            return found(Place::Landing, landing, checks);
        }
        if is_edit(&effect.write.request) && effect.form_url != landing {
            if let Some(checks) = field_checks(effect, &self.open_anew(&effect.form_url).await) {
                return found(Place::Form, &effect.form_url, checks);
            }
            self.open_anew(landing).await;
        }
        let unique = self.scope.unique.clone();
        let key = if is_gone { effect.deleted.as_ref() } else { effect.key(&unique) }?;
        if let Some(durable) = self.search_at((Place::Landing, landing), &sight, key, is_gone).await {
            return Some(durable);
        }
        let earlier = visited.iter().rev().filter(|url| {
            **url != effect.form_url
                && *url != landing
                && !varies(&route_of(url), &unique)
                && Pick::in_address(url).is_none()
        });
        for url in earlier.take(MOST_EARLIER_PAGES).map(|url| lasting(url, &unique)) {
            let sight = self.open_anew(&url).await;
            if let Some(durable) = self.search_at((Place::Earlier, &url), &sight, key, is_gone).await {
                return Some(durable);
            }
        }
        None
    }

    async fn search_at(
        &mut self,
        (place, url): (Place, &str),
        sight: &Sight,
        key: &str,
        is_gone: bool,
    ) -> Option<Durable> {
        let actions = self.find_record(sight, key, is_gone).await;
        let reset = self.take_search_back(url, sight, key).await;
        Some(Durable { place, url: url.to_owned(), actions: actions?, reset })
    }

    /// Empties the search box if it still has `key` when the page is opened anew. Gives the steps that did so.
    async fn take_search_back(&mut self, url: &str, before: &Sight, key: &str) -> Vec<Action> {
        let Some(target) = before.search.clone().filter(|_| before.rows > 0) else { return Vec::new() };
        let narrowed = self.open_anew(url).await.rows;
        let is_remembered = Expect::that(Condition::Element(target.clone(), ElementCheck::Value(key.into())));
        if !self.holds(&is_remembered, Duration::ZERO).await {
            return Vec::new();
        }
        let mut steps = searching(&target, "");
        if narrowed < before.rows {
            // The page takes its time over each, and must not be closed in between.
            let wait = |expect| Action::WaitFor(Wait::Until(expect));
            steps.insert(0, wait(rows(None, Some(before.rows - 1))));
            steps.push(wait(rows(Some(narrowed + 1), None)));
        }
        for action in &steps {
            if self.perform(0, action, &self.progress(0)).await.is_err() {
                return Vec::new();
            }
        }
        steps
    }

    /// A list is searched if it can be, since the record will not always be on its first page.
    async fn find_record(&mut self, sight: &Sight, key: &str, is_gone: bool) -> Option<Vec<Action>> {
        let count = |target, count| Expect::that(Condition::Element(target, ElementCheck::Count(count)));
        let at_least_one = Count::Between { min: Some(1), max: None };
        let within = |role| Target { text: Some(key.into()), ..Target::by_role(role, None) };
        let (mut actions, mut kinds) = (Vec::new(), vec![within("row"), within("listitem")]);
        match sight.search.clone().filter(|_| sight.rows > 0) {
            Some(target) => actions = searching(&target, key),
            // With no search, the text cannot be the page's echo of what was searched for.
            None => kinds = vec![Target::by_text(key)],
        }
        for action in &actions {
            self.perform(0, action, &self.progress(0)).await.ok()?;
        }
        let narrowed = rows(None, Some(sight.rows.saturating_sub(1)));
        let has_narrowed = !actions.is_empty() && self.holds(&narrowed, 2 * PATIENCE).await;
        if is_gone {
            // A record on a later page is absent too, until the search has narrowed the list.
            actions.extend(has_narrowed.then_some(Action::Expect(narrowed)));
            // It would be absent from a list of any other kind, so there is no trying them in turn.
            let gone = count(kinds.swap_remove(0), Count::Exactly(0));
            // Earlier runs may have left records of a fixed name. The proposal makes it unique.
            let is_fixed_in_table = sight.rows > 0 && !key.contains(&self.scope.unique);
            actions.push(Action::Expect(gone.clone()));
            return (is_fixed_in_table || self.holds(&gone, PATIENCE).await).then_some(actions);
        }
        for expect in kinds.into_iter().map(|target| count(target, at_least_one)) {
            if self.holds(&expect, PATIENCE).await {
                return Some(actions.into_iter().chain([Action::Expect(expect)]).collect());
            }
        }
        None
    }
}

fn rows(min: Option<u32>, max: Option<u32>) -> Expect {
    Expect::that(Condition::Element(Target::by_role("row", None), ElementCheck::Count(Count::Between { min, max })))
}

fn searching(target: &Target, text: &str) -> Vec<Action> {
    vec![
        Action::Fill(Fill { target: target.clone(), value: text.to_owned() }),
        Action::Press(Press { target: target.clone(), key: "Enter".into() }),
    ]
}

/// An expectation for each field that the flow set and that has its value in `sight`, if one that it typed does.
fn field_checks(effect: &Effect, sight: &Sight) -> Option<Vec<Action>> {
    let kept: Vec<_> = effect
        .fields
        .iter()
        .filter_map(|set| {
            sight.fields.iter().find(|now| {
                now.name == set.name && now.value == set.value && (!now.name.is_empty() || now.target == set.target)
            })
        })
        .collect();
    let is_same_record = if effect.typed.is_empty() {
        !kept.is_empty() && is_edit(&effect.write.request)
    } else {
        kept.iter().any(|field| effect.typed.contains(&field.value))
    };
    let check = |field: &&trodden_browser::SeenField| {
        let check = if field.is_toggle {
            ElementCheck::Is(ElementState::Checked)
        } else {
            ElementCheck::Value(field.value.as_str().into())
        };
        Action::Expect(Expect {
            condition: Condition::Element(field.target.clone(), check),
            negated: field.is_toggle && field.value == "false",
        })
    };
    is_same_record.then(|| kept.iter().map(check).collect())
}
