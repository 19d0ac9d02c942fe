//! A good run, watched closely: what each action sends and changes, and what is still there afterwards.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use trodden_browser::Result;
use trodden_common::boxed;
use trodden_flow::{Action, Expect, Plan, Target, Wait};
use trodden_page_model::PageSnapshot;
use trodden_proof::{Exchange, Kind, Trace};
use trodden_traffic::{Channel, Entry, EntryKind, PolicyDecision, StepKind};

use super::drafting;
use super::tracer::Tracer;
use crate::execution::{ListPage, label_of, side_tab};
use crate::subject::read_back::ReadBack;
use crate::{Execution, Hooks, Next, StepFailure};

/// The longest that a page is left alone, to see whether it sends something by itself.
const LONGEST_IDLE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Observation {
    pub trace: Trace,
    /// For an action: how to see from scratch what it has stored.
    pub read_backs: HashMap<usize, ReadBack>,
    /// Expectations that each action bears out, with this run's values.
    pub caused: BTreeMap<usize, Vec<Expect>>,
    /// For a step that opens a page: that its content is there.
    pub contents: HashMap<usize, Expect>,
    /// The lines that every page has, in an app whose markup does not say what its frame is.
    pub frame: Vec<String>,
}

pub(super) struct Observer {
    pub tracer: Tracer,
    pub seen: Observation,
    /// The last action, and the page before it.
    last: Option<(usize, PageSnapshot)>,
    /// What has been entered and not yet seen stored, each with its field.
    pub entered: Vec<(Entry, Target)>,
    /// The values that have been seen stored.
    pub stored: Vec<String>,
    /// Where each record of the ledger shows.
    pub places: HashMap<usize, ListPage>,
    /// A write's message may be kept for the next page that the flow opens.
    pub may_owe_message: bool,
    held_before: HashMap<usize, usize>,
    opened: Instant,
    /// For an action that sent something that nothing explains: its page, and how long that had been open.
    pub unexplained: Option<(String, Duration)>,
    page_ages: HashMap<usize, Duration>,
    last_checked: Option<(usize, PageSnapshot)>,
}

/// Needs a gate that keeps a trace. The stop is that of a step which failed.
#[boxed(?Send)]
pub async fn observe(execution: &mut Execution<'_>) -> (Observation, Option<StepFailure>) {
    let mut observer = Observer {
        tracer: Tracer::new(),
        seen: Observation::default(),
        last: None,
        entered: Vec::new(),
        stored: Vec::new(),
        places: HashMap::new(),
        may_owe_message: false,
        held_before: HashMap::new(),
        opened: Instant::now(),
        unexplained: None,
        page_ages: HashMap::new(),
        last_checked: None,
    };
    let end = execution.plan.cleanup_from;
    let mut stop = execution.play(0..end, &mut observer).await;
    if stop.is_none() && !execution.users.is_empty() {
        stop = observer
            .finish(execution)
            .await
            .err()
            .map(|error| StepFailure { step: end - 1, error })
            .or_else(|| execution.refusal(end - 1));
    }
    (Observation { trace: observer.tracer.finish(execution, stop.as_ref()), ..observer.seen }, stop)
}

impl Hooks for Observer {
    async fn before(&mut self, execution: &mut Execution<'_>, index: usize) -> Result<Next> {
        let written = &execution.plan.steps[index].step.action;
        let leaves = matches!(
            written,
            Action::Goto(_) | Action::Reload {} | Action::Back {} | Action::CloseTab {} | Action::As(_)
        );
        let moves_on = matches!(
            written,
            Action::Tab(_) | Action::OpenTab(_) | Action::Popup(_) | Action::Request(_) | Action::Command(_)
        );
        if written.acts() || leaves || moves_on {
            self.conclude_action(execution, leaves, false).await?;
        }
        self.tracer.begin(execution.plan, index);
        let held_before = self.held_before.get(&index).copied();
        self.tracer.last().check.iter_mut().for_each(|check| check.held_before = held_before);
        Ok(Next::Take)
    }

    async fn take(&mut self, execution: &mut Execution<'_>, index: usize, action: &Action) -> Result<()> {
        self.tracer.describe(action);
        let document =
            execution.users.get(&execution.acting).and_then(|user_context| user_context.page.document().ok());
        if action.acts() {
            self.before_action(execution, index, action).await?;
        }
        execution.act(index, action, &execution.deadline(index)).await?;
        if execution.users.get(&execution.acting).and_then(|user_context| user_context.page.document().ok()) != document
        {
            self.opened = Instant::now();
        }
        Ok(())
    }

    async fn after(&mut self, execution: &mut Execution<'_>, index: usize, outcome: Result<()>) -> Result<()> {
        let has_used_side_tab = self.tracer.steps.iter().any(|step| step.evidence.was_examined);
        // It has held in two runs, so what is gone now was a message, which a page opened anew has used up.
        let is_used_up = has_used_side_tab && outcome.as_ref().is_err_and(|error| !error.is_browser_fault());
        if let Some(check) = self.tracer.last().check.as_mut().filter(|check| is_used_up && !check.is_of_data) {
            check.is_passing = true;
            self.tracer.end(execution, &Ok(()));
            return Ok(());
        }
        self.tracer.end(execution, &outcome);
        outcome?;
        let action = &execution.plan.steps[index].step.action;
        let targets = filled(execution, index).map(|action| action.targets()).unwrap_or_default();
        for entry in self.tracer.last().entries.clone() {
            self.entered.retain(|(old, _)| old.label != entry.label);
            match action {
                Action::Request(_) => self.stored.push(entry.value),
                _ => self.entered.push((entry.clone(), targets.get(entry.part).cloned().unwrap_or_default())),
            }
        }
        if action.acts() && self.tracer.last().entries.is_empty() {
            self.note_consequences(execution, index).await;
        }
        Ok(())
    }
}

impl Observer {
    async fn before_action(&mut self, execution: &mut Execution<'_>, index: usize, action: &Action) -> Result<()> {
        // A form must be there, with its data, before it can be said what the flow changed in it.
        if let Some(target) = action.targets().first() {
            execution.page().around(target, &[], &execution.deadline(index)).await?;
        }
        let before = side_tab::look(execution).await;
        for later in following_checks(execution.plan, index).filter(|_| self.tracer.last().kind == Kind::Acts) {
            if holds_at(execution, later).await {
                self.held_before.insert(later, index);
            }
        }
        self.last = Some((index, before));
        Ok(())
    }

    /// Right after the action, while its message is still on show.
    async fn note_consequences(&mut self, execution: &Execution<'_>, index: usize) {
        let after = side_tab::look(execution).await;
        let Some((_, before)) = &self.last else { return };
        let mut borne_out = Vec::new();
        for mut choices in
            drafting::candidates(before, &after, &execution.scope.unique, execution.app.is_own(&after.url))
        {
            choices.retain(|expect| !execution.masker.holds_secret(&expect.to_string()));
            for expect in choices {
                if side_tab::holds(execution, &expect).await {
                    borne_out.push(expect);
                    break;
                }
            }
        }
        self.seen.caused.insert(index, borne_out);
        self.page_ages.insert(index, self.opened.elapsed());
    }

    /// After the checks that follow an action: looks into what it has sent.
    async fn conclude_action(&mut self, execution: &mut Execution<'_>, leaves: bool, is_last: bool) -> Result<()> {
        let (Some((step, before)), Some(gate)) = (self.last.take(), execution.gate.clone()) else { return Ok(()) };
        let kind = gate.state().policy.step.kind;
        if is_last && self.tracer.steps.iter().any(|step| step.kind == Kind::Acts) {
            execution.outlast_timers(|| false).await;
        } else if leaves {
            execution.await_put_off_write().await;
        } else if kind == StepKind::Searches {
            let since = gate.state().step_began.elapsed();
            let pause =
                execution.page().timers_left(since, Duration::from_millis(1200), &execution.usual_deadline()).await;
            tokio::time::sleep(pause.unwrap_or_default()).await;
        }
        let after = side_tab::look(execution).await;
        self.tracer.steps[step].address.clone_from(&after.url);
        if self.tracer.steps[step..].iter().any(|step| step.expects()) {
            self.last_checked = Some((step, after.clone()));
        }
        if matches!(self.tracer.steps[step].kind, Kind::Opens(_)) {
            let texts = execution.page().content_texts(&execution.usual_deadline()).await.unwrap_or_default();
            let check = drafting::of_content(&after, texts, &execution.scope.unique);
            let check = check.filter(|it| !execution.masker.holds_secret(&it.to_string()));
            self.seen.contents.extend(check.map(|check| (step, check)));
        }
        let sent = Vec::from_iter(gate.state().messages.iter().filter(|it| it.step == step).cloned());
        self.note_picked(step, (&before, &after), &sent, &execution.plan.steps[step].step.action);
        let evidence = self.examine(execution, step, (&before, &after), &sent, is_last).await?;
        let is_unexplained =
            |it: &Exchange| it.decision == PolicyDecision::Writes && it.sent.message.channel != Channel::Storage;
        if evidence.was_examined
            && !evidence.shows_change()
            && self.entered.is_empty()
            && sent.iter().any(is_unexplained)
        {
            let age = self.opened.elapsed().max(self.page_ages.get(&step).copied().unwrap_or_default());
            self.unexplained = Some((after.url.clone(), age));
        }
        let is_written = |it: &Exchange| {
            it.decision != PolicyDecision::Read && self.entered.iter().any(|(entry, _)| it.sent.carries(&entry.value))
        };
        let has_sent_form =
            self.tracer.steps[step].entries.is_empty() && !evidence.is_refused && sent.iter().any(is_written);
        if evidence.is_stored || has_sent_form || matches!(self.tracer.steps[step].kind, Kind::Opens(_)) {
            self.stored.extend(self.entered.drain(..).map(|(entry, _)| entry.value).filter(|_| evidence.is_stored));
        }
        self.tracer.steps[step].evidence = evidence;
        Ok(())
    }

    /// A control of the app's own making, such as a list of options, sets a field when it is clicked.
    fn note_picked(
        &mut self,
        step: usize,
        (before, after): (&PageSnapshot, &PageSnapshot),
        sent: &[Exchange],
        action: &Action,
    ) {
        let has_only_read =
            sent.iter().all(|it| matches!(it.decision, PolicyDecision::Read | PolicyDecision::PagesOwn));
        let is_same_form = before.url == after.url && before.fields.len() == after.fields.len();
        if !(matches!(action, Action::Click(_))
            && has_only_read
            && is_same_form
            && self.tracer.steps[step].entries.is_empty())
        {
            return;
        }
        let pairs = before
            .fields
            .iter()
            .zip(&after.fields)
            .filter(|(old, new)| old.target == new.target && old.value != new.value);
        // A click that changes several has put another record into the form.
        if let [(old, new)] = Vec::from_iter(pairs)[..] {
            let (before, value) = (old.value.clone(), new.value.clone());
            let is_form_blank = self.entered.iter().all(|(entry, _)| entry.is_form_blank);
            let entry = Entry {
                step,
                label: label_of(&new.target),
                kind: EntryKind::Choice,
                before,
                value,
                is_form_blank,
                ..Entry::default()
            };
            self.entered.retain(|(old, _)| old.label != entry.label);
            self.entered.push((entry.clone(), new.target.clone()));
            self.tracer.steps[step].entries.push(entry);
        }
    }

    async fn finish(&mut self, execution: &mut Execution<'_>) -> Result<()> {
        self.conclude_action(execution, true, true).await?;
        let has_written = self.tracer.steps.iter().any(|step| step.evidence.shows_change());
        let checked = self.last_checked.take().filter(|(_, page)| !has_written && page.url.starts_with("http"));
        if checked.is_none() && self.unexplained.is_none() {
            return Ok(());
        }
        let own = side_tab::open(execution).await?;
        let looking = async {
            if let Some((url, age)) = self.unexplained.take() {
                side_tab::open_anew(execution, &url).await?;
                let page = execution.page();
                // A timer that would send it has been set by now, and repeats or is as long as the page was open.
                let most = (age + Duration::from_secs(1)).min(LONGEST_IDLE);
                tokio::time::sleep(page.timers_left(most, most, &execution.usual_deadline()).await.unwrap_or_default())
                    .await;
                side_tab::look(execution).await;
            }
            if let Some((step, page)) = checked {
                (self.seen.frame, self.tracer.steps[step].evidence.is_missing_page) =
                    compare_with_others(execution, &page).await?;
            }
            Ok(())
        };
        let outcome = looking.await;
        side_tab::close(execution, own).await;
        outcome
    }
}

/// The expectations and waits between the action at `index` and whatever the flow does next.
pub(super) fn following_checks(plan: &Plan, index: usize) -> impl Iterator<Item = usize> {
    let is_check =
        |at: &usize| matches!(plan.steps[*at].step.action, Action::Expect(_) | Action::WaitFor(Wait::Until(_)));
    (index + 1..end_of_checks(plan, index)).filter(is_check)
}

/// The first step after the action at `index` that does more than look.
pub fn end_of_checks(plan: &Plan, index: usize) -> usize {
    let only_looks = |at: &usize| {
        matches!(
            plan.steps[*at].step.action,
            Action::Expect(_) | Action::WaitFor(_) | Action::Store(_) | Action::Screenshot(_)
        )
    };
    (index + 1..plan.cleanup_from).find(|at| !only_looks(at)).unwrap_or(plan.cleanup_from)
}

/// The step at `index`, unless it needs a value that is not known yet.
pub(super) fn filled(execution: &Execution<'_>, index: usize) -> Option<Action> {
    trodden_flow::template::fill(&execution.plan.steps[index].step.action, &|name| execution.value_at(index, name)).ok()
}

pub(super) fn expectation_at(execution: &Execution<'_>, index: usize) -> Option<Expect> {
    match filled(execution, index)? {
        Action::Expect(expect) | Action::WaitFor(Wait::Until(expect)) => Some(expect),
        _ => None,
    }
}

#[boxed(?Send)]
pub(super) async fn holds_at(execution: &Execution<'_>, index: usize) -> bool {
    matches!(expectation_at(execution, index), Some(expect) if side_tab::holds(execution, &expect).await)
}

/// With the app's first page, and with one that does not exist. Gives the lines that are `page`'s frame, if its markup
/// does not say, and whether it is the same as the second and no other.
async fn compare_with_others(execution: &Execution<'_>, page: &PageSnapshot) -> Result<(Vec<String>, bool)> {
    let (mut shared, mut is_same) = (Vec::new(), Vec::new());
    for other in
        ["./", "./trodden-no-such-page"].into_iter().filter_map(|path| execution.app.environment.resolve(path).ok())
    {
        if other.as_str() == page.url || !execution.app.is_own(&page.url) {
            continue;
        }
        let PageSnapshot { lines, url, asks_password, .. } =
            side_tab::open_anew(execution, other.as_str()).await?.snapshot;
        is_same.push(lines == page.lines && url != page.url && !asks_password);
        // One address may only be another name for the page.
        let is_another =
            page.lines.iter().any(|it| !lines.contains(it)) && lines.iter().any(|it| !page.lines.contains(it));
        shared.extend(lines.into_iter().filter(|_| is_another && !page.has_landmarks));
    }
    Ok((shared, is_same == [false, true]))
}
