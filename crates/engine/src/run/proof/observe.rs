//! A good run, watched closely: what it writes, what each action causes, and what is still there afterwards.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use trodden_browser::{Progress, Result, Sight};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, Condition, Expect, Step, Wait};

use super::background::Background;
use super::durable;
use super::effect::{Effect, Entered, Toggle};
use super::reads::seems_to_store;
use super::tap::{Tap, is_deliberate};
use super::trial::writes_directly;
use super::writes::{Role, is_deletion, is_edit, is_question};
use super::{Mishap, drafting, undo};
use crate::mask::Masker;
use crate::run::execution::Execution;

#[derive(Default)]
pub(super) struct Observation {
    pub unique: String,
    pub masker: Masker,
    pub effects: Vec<Effect>,
    pub background: Background,
    /// The shape and the step of each write that only brought up "are you sure".
    pub questions: HashSet<(String, usize)>,
    /// Expectations that held before the action that they follow, each with that action.
    pub held_before: Vec<(usize, usize)>,
    /// Expectations that each action bears out, with this run's values.
    pub caused: BTreeMap<usize, Vec<Step>>,
    /// How long each step took.
    pub durations: Vec<std::time::Duration>,
}

struct Observer<'a, 'e> {
    execution: &'a mut Execution<'e>,
    tap: &'a Tap,
    seen: Observation,
    /// The last action, and the page before it.
    last: Option<(usize, Sight)>,
    entered: Entered,
    visited: Vec<String>,
    /// How many of the tap's writes have been looked at.
    noted: usize,
    /// The action before the last sent its write while that was being waited for.
    was_late: bool,
}

pub(super) async fn run(mut execution: Execution<'_>) -> Result<Observation, Mishap> {
    let tap = Tap::attach(&execution, None).await.map_err(|error| Mishap::at(&execution, 0, &error))?;
    let seen = Observation { unique: execution.scope.unique.clone(), ..Observation::default() };
    let mut observer = Observer {
        execution: &mut execution,
        tap: &tap,
        seen,
        last: None,
        entered: Entered::default(),
        visited: Vec::new(),
        noted: 0,
        was_late: false,
    };
    let mut at = 0;
    let steps = async {
        for index in 0..observer.execution.plan.cleanup_from {
            at = index;
            observer.take(index).await?;
        }
        observer.conclude_action(true).await
    };
    let outcome = steps.await;
    let mut seen = observer.seen;
    execution.learn_credentials().await;
    if outcome.is_err() || !execution.plan.file.flow.cleanup_unless_passed {
        _ = execution.clean_up().await;
    }
    outcome.map_err(|error| Mishap::at(&execution, at, &error))?;

    seen.background.sift(&mut seen.effects, &tap.traffic().unprompted);
    Ok(Observation { masker: execution.masker.clone(), ..seen })
}

impl Observer<'_, '_> {
    async fn take(&mut self, index: usize) -> Result<()> {
        let written = &self.execution.plan.steps[index].step.action;
        let moves_on = matches!(
            written,
            Action::As(_) | Action::Tab(_) | Action::OpenTab(_) | Action::Popup(_) | Action::CloseTab {}
        );
        if written.acts() || moves_on {
            self.conclude_action(false).await?;
        }
        let action = self.execution.fill(index).await?;
        if action.acts() {
            self.before_action(index, &action).await?;
        }
        self.tap.before_step(index, &action);
        let began = std::time::Instant::now();
        // A flow that closes the offer to undo awaits the write after that, and here it has gone already.
        if !(self.was_late
            && matches!(&action, Action::Expect(Expect { condition: Condition::Request(_), negated: false })))
        {
            self.execution.perform(index, &action, &self.execution.progress(index)).await?;
        }
        self.seen.durations.push(began.elapsed());
        let values = match &action {
            Action::Fill(fill) => vec![fill.value.clone()],
            Action::Type(typing) => vec![typing.value.clone()],
            Action::FillForm(form) => form.fields().into_iter().map(|field| field.value).collect(),
            _ => Vec::new(),
        };
        self.entered.typed.extend(
            values.into_iter().filter(|value| !value.trim().is_empty() && !self.execution.masker.holds_secret(value)),
        );
        if action.acts() && !matches!(action, Action::Fill(_) | Action::Type(_)) {
            self.note_consequences(index).await;
        }
        Ok(())
    }

    async fn before_action(&mut self, index: usize, action: &Action) -> Result<()> {
        // A form must be there, with its data, before it can be said what the flow changed in it.
        if let Some(target) = action.targets().first() {
            let is_there = Expect::that(trodden_flow::Condition::Element(
                target.clone(),
                trodden_flow::ElementCheck::Is(trodden_flow::ElementState::Attached),
            ));
            self.execution.check(&is_there, &self.execution.progress(index)).await?;
        }
        let before = self.look().await;
        if !matches!(action, Action::Reload {} | Action::Goto(_)) {
            for later in following_checks(self.execution, index) {
                if self.execution.holds_at(later, Duration::ZERO).await {
                    self.seen.held_before.push((later, index));
                }
            }
        }
        if self.visited.last() != Some(&before.url) && before.url.starts_with("http") {
            self.visited.push(before.url.clone());
        }
        self.last = Some((index, before));
        Ok(())
    }

    /// Right after the action, while its message is still on show.
    async fn note_consequences(&mut self, index: usize) {
        let after = self.look().await;
        let Some((_, before)) = &self.last else { return };
        let mut borne_out = Vec::new();
        for mut choices in drafting::candidates(before, &after, &self.seen.unique, &self.execution.job.environment) {
            choices.retain(|expect| !self.execution.masker.holds_secret(&expect.to_string()));
            for expect in choices {
                if self.execution.holds(&expect, Duration::ZERO).await {
                    borne_out.push(Action::Expect(expect).into());
                    break;
                }
            }
        }
        self.seen.caused.insert(index, borne_out);
    }

    /// After the checks that follow an action: notes the fields that it changed, and looks into its writes.
    async fn conclude_action(&mut self, is_last: bool) -> Result<()> {
        let Some((step, before)) = self.last.take() else { return Ok(()) };
        let after = self.look().await;
        let is_late = self.outlast_undo(step, (&before, &after), is_last).await;
        self.was_late = is_late;
        let writes = self.tap.traffic().writes[self.noted..].to_vec();
        self.noted += writes.len();
        let action = &self.execution.plan.steps[step].step.action;
        let opens_page = matches!(action, Action::Goto(_) | Action::Reload {});
        let is_same_form = before.url == after.url;
        // A field that saves itself as it changes is sent as it is after the action, and a form as it was before.
        let sets_field = is_same_form && drafting::sets_field(action);
        if sets_field || (is_same_form && writes.iter().all(|write| write.role != Role::Effect)) {
            self.note_touched(&before, &after, sets_field).await;
        }
        let (first_new, mut doubtful) = (self.seen.effects.len(), Vec::new());
        for write in writes {
            let as_sent = if sets_field { &after } else { &before };
            let effect = self.entered.effect(write, as_sent, is_late, &self.execution.masker);
            let Effect { write, typed, .. } = &effect;
            if write.role != Role::Effect {
                doubtful.extend((!opens_page).then_some(effect));
            } else if typed.is_empty() && opens_page && !is_deliberate(&write.request, &self.seen.unique) {
                self.seen.background.add(effect.write, true);
            } else if typed.is_empty() && write.reply.as_ref().is_some_and(is_question) {
                self.seen.questions.insert((effect.write.shape, step));
            } else {
                self.keep(effect, &after.url).await?;
            }
        }
        for effect in doubtful {
            self.keep_if_it_stores(effect, &after.url).await?;
        }
        let new = &self.seen.effects[first_new..];
        if new.iter().any(|effect| !effect.is_refused) || !is_same_form {
            self.entered.touched.clear();
            self.entered.toggles.clear();
            self.entered.typed.retain(|value| !new.iter().any(|effect| effect.typed.contains(value)));
        }
        Ok(())
    }

    /// True if the action's write had to be waited for.
    async fn outlast_undo(&self, step: usize, (before, after): (&Sight, &Sight), is_last: bool) -> bool {
        let plan = self.execution.plan;
        let is_due = if is_last {
            undo::is_write_announced(before, after) || drafting::sounds_like_a_write(&plan.steps[step].step.action)
        } else {
            // The flow may be about to take the offer.
            let mut rest = plan.steps[step + 1..plan.cleanup_from].iter().map(|planned| &planned.step.action);
            let undoes = |action: &Action| action.acts() && action.to_string().to_lowercase().contains("undo");
            undo::is_offered(before, after) && !rest.any(undoes)
        };
        let has_written = || self.tap.traffic().writes[self.noted..].iter().any(|write| write.role == Role::Effect);
        if !is_due || has_written() {
            return false;
        }
        undo::outlast(has_written).await;
        self.look().await;
        true
    }

    async fn note_touched(&mut self, before: &Sight, after: &Sight, sets_field: bool) {
        for old in &before.fields {
            let now = after.fields.iter().find(|new| new.target == old.target);
            let is_touched = now.is_some_and(|now| {
                now.value != old.value || (sets_field && self.entered.typed.last() == Some(&now.value))
            });
            if is_touched && !self.entered.touched.iter().any(|it| it.target == old.target) {
                if old.is_toggle {
                    self.entered.toggles.push(Toggle::read(self.execution, &old.target).await);
                }
                self.entered.touched.push(old.clone());
            }
        }
    }

    async fn keep(&mut self, mut effect: Effect, landing: &str) -> Result<()> {
        self.examine(&mut effect, landing).await?;
        self.seen.effects.push(effect);
        Ok(())
    }

    /// For what sounds like a search or a sign-in. It stores if its reply says so, or if a value that no other request
    /// has carried is there when the page is opened anew.
    async fn keep_if_it_stores(&mut self, mut effect: Effect, landing: &str) -> Result<()> {
        let (write, unique) = (&effect.write, &self.seen.unique);
        if write.reply.as_ref().is_some_and(|reply| seems_to_store(&write.request, reply, unique)) {
            return self.keep(effect, landing).await;
        }
        let earlier_steps = &self.execution.plan.steps[..write.step];
        let was_sent = |value: &str| self.seen.effects.iter().flat_map(|it| &it.typed).any(|it| it.contains(value));
        let has_new_value = effect.typed.iter().any(|value| value.contains(unique) && !was_sent(value))
            && !earlier_steps.iter().any(|planned| writes_directly(&planned.step.action));
        // An address with the value in it would show that as the echo of a search.
        if write.role == Role::LikelyRead && has_new_value && !landing.contains(unique) {
            self.examine(&mut effect, landing).await?;
            self.seen.effects.extend(effect.durable.is_some().then_some(effect));
        }
        Ok(())
    }

    async fn examine(&mut self, effect: &mut Effect, landing: &str) -> Result<()> {
        if is_deletion(&effect.write.request) {
            effect.deleted = self.latest_record(effect.write.step);
        }
        self.tap.traffic().is_aside = true;
        durable::examine(self.execution, effect, landing, &self.visited).await?;
        self.tap.traffic().is_aside = false;
        Ok(())
    }

    /// What the record that the flow made last is known by at `step`, after any change of its name.
    fn latest_record(&self, step: usize) -> Option<String> {
        let (unique, mut key) = (&self.seen.unique, None::<&String>);
        for effect in self.seen.effects.iter().filter(|it| !it.is_refused && !is_deletion(&it.write.request)) {
            key = if effect.write.has_created() || !is_edit(&effect.write.request) {
                effect.key(unique).or(key)
            } else {
                let renaming = effect.changes.iter().find(|change| key.is_some() && change.before.as_ref() == key);
                renaming.map(|change| &change.after).or(key)
            };
        }
        // A `request` or a `command` may have made it.
        let has_made_it = self.execution.plan.steps[..step]
            .iter()
            .map(|planned| &planned.step.action)
            .any(|action| writes_directly(action) && template::variables(action).iter().any(|name| name == UNIQUE));
        key.or(has_made_it.then_some(unique)).cloned()
    }

    async fn look(&self) -> Sight {
        self.execution.look().await
    }
}

/// The expectations between the action at `index` and whatever the flow does next.
pub(super) fn following_checks(execution: &Execution<'_>, index: usize) -> Vec<usize> {
    let steps = &execution.plan.steps;
    (index + 1..end_of_checks(execution.plan, index))
        .filter(|later| matches!(steps[*later].step.action, Action::Expect(_)))
        .collect()
}

/// The first step after the action at `index` that does more than look.
pub(super) fn end_of_checks(plan: &trodden_flow::Plan, index: usize) -> usize {
    let only_looks = |at: &usize| {
        matches!(
            plan.steps[*at].step.action,
            Action::Expect(_) | Action::WaitFor(_) | Action::Store(_) | Action::Screenshot(_)
        )
    };
    (index + 1..plan.cleanup_from).find(|at| !only_looks(at)).unwrap_or(plan.cleanup_from)
}

impl Execution<'_> {
    /// The page once its requests are answered. One that is closed or broken shows nothing.
    pub(super) async fn look(&self) -> Sight {
        let (page, progress) = (&self.seat().page, Progress::new(self.job.timeout, self.job.navigation_timeout));
        _ = page.settle(&progress).await;
        page.sight(&progress).await.unwrap_or_default()
    }

    pub(super) async fn holds(&self, expect: &Expect, patience: Duration) -> bool {
        self.check(expect, &Progress::new(patience, self.job.navigation_timeout)).await.is_ok()
    }

    /// For the expectation at `index`, unless it needs a value that is not known yet.
    pub(super) async fn holds_at(&self, index: usize, patience: Duration) -> bool {
        let planned = &self.plan.steps[index];
        match trodden_flow::template::fill(&planned.step.action, &|name| self.scope.value(name, planned.within)) {
            Ok(Action::Expect(expect) | Action::WaitFor(Wait::Until(expect))) => self.holds(&expect, patience).await,
            _ => false,
        }
    }
}
