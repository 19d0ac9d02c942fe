//! Telling the policy what each action is about, just before it is done.

use std::time::{Duration, Instant};

use trodden_browser::{Deadline, Result};
use trodden_common::Masker;
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, Choice, ChoiceBy, Request, Target, yaml};
use trodden_page_model::TargetContext;
use trodden_traffic::text::carries;
use trodden_traffic::{Entry, EntryKind, Ledger, Policy, Row, Step, StepKind, json_fields, route};

use crate::execution::{Execution, side_tab};
use crate::gate::{GateState, TraceLevel};

/// How many of the pages that a flow has passed through are searched for a record.
const MOST_EARLIER_PAGES: usize = 3;

/// The text that an action on one field puts there.
pub(crate) fn typed_by(action: &Action) -> Option<String> {
    match action {
        Action::Fill(fill) => Some(fill.value.clone()),
        Action::Type(typing) => Some(typing.value.clone()),
        Action::FillForm(form) => form.fields().pop().map(|field| field.value),
        _ => None,
    }
}

/// A field in words, the same for a step that sets it and one that checks it.
pub(crate) fn label_of(target: &Target) -> String {
    let said = [&target.label, &target.name, &target.placeholder].into_iter().flatten().find_map(|it| it.as_plain());
    match said.filter(|_| target.nth.is_none() && target.within.is_none()) {
        _ if target.is_empty() => "the field with the focus".into(),
        Some(said) => said.to_owned(),
        None => target.to_string(),
    }
}

/// What each match of the target must be like. "Any row but this run's" names the run's value too.
fn required_of(target: &Target) -> Target {
    let part = |part: &Option<Box<Target>>| part.as_deref().map(required_of).map(Box::new);
    match target.or {
        Some(_) => Target::default(),
        None => Target {
            has_not: None,
            has_not_text: None,
            has: part(&target.has),
            within: part(&target.within),
            and: part(&target.and),
            ..target.clone()
        },
    }
}

/// The parts of an address that pick a record. A search for the run's own is no proof that the app shows nothing else.
fn picking_parts(address: &str) -> String {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let ids = query.split('&').filter(|pair| pair.split_once('=').is_some_and(|(name, _)| route::is_id_field(name)));
    ids.fold(path.to_owned(), |all, pair| all + pair)
}

/// `action` sets one field at most. It is the step at `index`, or that `part` of it.
pub(crate) async fn announce(
    execution: &mut Execution<'_>,
    (index, part): (usize, usize),
    action: &Action,
    deadline: &Deadline,
) -> Result<()> {
    let Some(gate) = execution.gate.clone().filter(|_| action.acts() || matches!(action, Action::Request(_))) else {
        return Ok(());
    };
    let target = action.targets().into_iter().next().unwrap_or_default();
    let kind = kind_of(action);
    let has_element = !target.is_empty() || matches!(action, Action::Type(_) | Action::Press(_));
    let found_by = values_that_find(execution, index);
    let mut around = TargetContext::default();
    if kind == StepKind::Operates && has_element && gate.retention != TraceLevel::Nothing {
        let markers = [gate.state().policy.ledger.markers(), found_by.clone()].concat();
        around = execution.page().around(&target, &markers, deadline).await?;
    }
    let entries = entries_of((&execution.masker, &execution.scope.unique), (index, part), action, &around);
    if matches!(action, Action::Click(_) | Action::Press(_)) && entries.is_empty() && !around.is_link {
        Box::pin(side_tab::look_for_namesakes(execution)).await?;
    }

    let (address, document) = (execution.page().url().unwrap_or_default(), execution.page().document()?);
    let mut traffic = gate.state();
    let is_aimed = (kind == StepKind::Requests && !found_by.is_empty()) || is_users_own(execution, index, &traffic);
    let step = Step { index, kind, address: address.clone(), document, is_aimed, ..Step::default() };
    let step = traffic.with_context(step, &around, &entries, &found_by);
    if let (Action::Goto(goto), Some(value)) = (action, found_by.first()) {
        find_at(
            &mut traffic.policy.ledger,
            execution.app.environment.resolve(&goto.url).map(String::from).unwrap_or_default(),
            value,
        );
    }
    if address.starts_with("http") && traffic.visited.last() != Some(&address) {
        traffic.visited.push(address.clone());
    }
    traffic.pressed.extend(matches!(action, Action::Click(_)).then_some((index, around.name)));
    let later =
        execution.plan.steps[..execution.plan.cleanup_from].iter().skip(index).filter(|_| kind == StepKind::Requests);
    // What a request makes may show on the pages that the flow goes on to open.
    let opened = later.filter_map(|planned| match &planned.step.action {
        Action::Goto(goto) => execution
            .app
            .environment
            .resolve(&goto.url.replace(&template::placeholder(UNIQUE), &execution.scope.unique))
            .ok(),
        _ => None,
    });
    traffic.policy.next_record.pages = match kind {
        StepKind::Requests => opened.map(String::from).filter(|url| !url.contains("%7B")).collect(),
        _ => pages_around(execution, &traffic.visited, &address),
    };
    traffic.policy.next_record.person.clone_from(&execution.acting);
    traffic.begin_step(step);
    traffic.note_entries(entries);
    Ok(())
}

fn kind_of(action: &Action) -> StepKind {
    match action {
        Action::Goto(_) | Action::Reload {} | Action::Back {} | Action::Forward {} => StepKind::Opens,
        Action::Request(_) => StepKind::Requests,
        _ => StepKind::Operates,
    }
}

/// A select is told an option's label or place, and holds its value.
pub(crate) async fn note_choice(execution: &Execution<'_>, action: &Action) {
    let Some(gate) = execution.gate.as_ref().filter(|it| it.retention != TraceLevel::Nothing) else { return };
    let is_choice = gate.state().policy.entered.last().is_some_and(|entry| entry.kind == EntryKind::Choice);
    let Some(target) =
        action.targets().pop().filter(|_| is_choice && matches!(action, Action::Select(_) | Action::FillForm(_)))
    else {
        return;
    };
    let now =
        execution.page().around(&target, &[], &execution.within(Duration::ZERO)).await.ok().and_then(|it| it.field);
    gate.state().policy.entered.last_mut().into_iter().zip(now).for_each(|(entry, now)| entry.value = now.value);
}

/// A flow may take its record's id from a link or from the address, and touch nothing there.
pub(crate) async fn note_stored(execution: &Execution<'_>, action: &Action) {
    let Some(gate) = execution.gate.as_ref().filter(|it| it.retention != TraceLevel::Nothing) else { return };
    let lacks_id = gate.state().policy.ledger.records.iter().any(|it| it.is_live() && it.ids.is_empty());
    if lacks_id && matches!(action, Action::Store(_)) {
        let (target, markers) = (action.targets().pop().unwrap_or_default(), gate.state().policy.ledger.markers());
        if let Ok(around) = execution.page().around(&target, &markers, &execution.within(Duration::ZERO)).await {
            records_at_hand(&mut gate.state(), &around, &execution.page().url().unwrap_or_default(), &[]);
        }
    }
}

fn entries_of(
    (masker, unique): (&Masker, &str),
    (step, part): (usize, usize),
    action: &Action,
    around: &TargetContext,
) -> Vec<Entry> {
    let target = &action.targets().into_iter().next().unwrap_or_default();
    let kind_of = |value: &str| if masker.holds_secret(value) { EntryKind::Secret } else { EntryKind::Text };
    if let Action::Request(request) = action {
        let entry = |(label, value): (String, String)| Entry {
            step,
            label,
            kind: kind_of(&value),
            value,
            is_form_blank: true,
            ..Entry::default()
        };
        return fields_of(request).into_iter().map(entry).collect();
    }
    let field = around.field.as_ref();
    let before = field.map(|field| field.value.clone()).unwrap_or_default();
    let is_box = field.is_some_and(|it| it.is_choice && ["true", "false"].contains(&&*it.value));
    let (kind, value) = match (action, typed_by(action)) {
        (_, Some(value)) if field.is_some_and(|it| it.is_password) => (EntryKind::Secret, value),
        (_, Some(value)) if field.is_some_and(|it| it.is_search) => (EntryKind::Search, value),
        (_, Some(value)) if field.is_some_and(|it| it.is_choice) => (EntryKind::Choice, value),
        (_, Some(value)) => (kind_of(&value), value),
        (Action::Select(select), _) => {
            (EntryKind::Choice, select.option.first().map(text_of_choice).unwrap_or_default())
        }
        (Action::Check(_), _) => (EntryKind::Choice, "true".into()),
        (Action::Uncheck(_), _) => (EntryKind::Choice, "false".into()),
        (Action::Click(_), _) if is_box => (EntryKind::Choice, (before == "false").to_string()),
        (Action::Drop(drop), _) => {
            (EntryKind::File, drop.files[0].rsplit(['/', '\\']).next().unwrap_or_default().to_owned())
        }
        (Action::Upload(upload), _) => {
            let name = upload.files.first().and_then(|path| path.rsplit(['/', '\\']).next());
            (EntryKind::File, upload.send_as.as_deref().or(name).unwrap_or_default().to_owned())
        }
        _ => return Vec::new(),
    };
    let picks_row = is_box && (around.row.is_some() || around.is_in_other_row);
    let kind = if picks_row { EntryKind::Pick } else { kind };
    // A file that has the run's value for its name, and no text beside it, is a record by itself.
    let is_alone = kind == EntryKind::File && !around.has_text_fields && trodden_traffic::unique::is_in(&value, unique);
    let (form, is_form_blank) = (around.form, around.is_form_blank || is_alone);
    vec![Entry { step, part, label: label_of(target), kind, before, value, form, is_form_blank }]
}

/// In a flow that a model changes: true for a step of the user's, and for one that sends what those have entered.
fn is_users_own(execution: &Execution<'_>, index: usize, traffic: &GateState) -> bool {
    let is_vouched = |at: usize| execution.app.is_vouched(&execution.plan.steps[at].step.action);
    let entered = &traffic.policy.entered;
    let is_as_written = index < execution.plan.cleanup_from && !traffic.has_struck();
    is_as_written && (is_vouched(index) || (!entered.is_empty() && entered.iter().all(|entry| is_vouched(entry.step))))
}

/// For a step of the cleanup: the run's own values by which the user has aimed it.
fn values_that_find(execution: &Execution<'_>, index: usize) -> Vec<String> {
    let planned = &execution.plan.steps[index];
    let announce = match &planned.step.action {
        _ if index < execution.plan.cleanup_from => return Vec::new(),
        Action::Goto(goto) => picking_parts(&goto.url),
        Action::Request(request) => {
            // A stored token in a header says who asks, and not what for.
            let mut announce = request.clone();
            announce.message.headers.clear();
            announce.auth = None;
            yaml::inline(&announce)
        }
        action => action.target().map(|target| yaml::inline(&required_of(target))).unwrap_or_default(),
    };
    let own_value = |name: &str| {
        let value = execution.scope.value(name, planned.within).filter(|value| !value.is_empty())?;
        let is_passed = execution
            .scope
            .stored
            .values()
            .chain([&execution.scope.unique])
            .any(|own| value == *own || (own.len() >= 8 && value.contains(own)));
        (template::UNIQUES.contains(&name) || execution.scope.is_stored(name) || is_passed).then_some(value)
    };
    template::names(&announce).filter_map(own_value).collect()
}

/// Where a record that is made on the page at `address` may be listed, the likeliest first.
pub(crate) fn pages_around(execution: &Execution<'_>, visited: &[String], address: &str) -> Vec<String> {
    // An address may be what signs in or out, once.
    let is_plain = |page: &&String| !execution.masker.holds_secret(page) && *page != address;
    let earlier = visited.iter().rev().filter(is_plain).take(MOST_EARLIER_PAGES).cloned();
    let above = route::parents(address).into_iter().chain(execution.app.environment.resolve("./").map(String::from));
    let pages = [address.to_owned()].into_iter().chain(earlier).chain(above);
    Vec::from_iter(indexmap::IndexSet::<String>::from_iter(pages.filter(|page| page.starts_with("http"))))
}

impl GateState {
    /// For an action that another runner is about to take. `place` has its index, address and document.
    pub fn begin_action(&mut self, place: Step, action: &Action, around: &TargetContext, masker: &Masker) {
        let entries = entries_of((masker, &self.policy.ledger.unique), (place.index, 0), action, around);
        let step = self.with_context(Step { kind: kind_of(action), ..place }, around, &entries, &[]);
        self.begin_step(step);
        self.note_entries(entries);
    }

    /// The step, with what the page says of its element.
    fn with_context(&mut self, step: Step, around: &TargetContext, entries: &[Entry], found_by: &[String]) -> Step {
        let sends_search = |it: &Entry| {
            it.kind == EntryKind::Search
                && it.form == around.form
                && it.form != 0
                && around.row.is_none()
                && !around.is_in_other_row
        };
        let searches = match entries.last() {
            Some(entry) => entry.kind == EntryKind::Search,
            None => {
                around.field.as_ref().is_some_and(|field| field.is_search)
                    || self.policy.entered.last().is_some_and(sends_search)
            }
        };
        let (row_of, page_of) = records_at_hand(self, around, &step.address, found_by);
        Step {
            kind: match step.kind {
                StepKind::Operates if around.is_link => StepKind::Follows,
                StepKind::Operates if searches => StepKind::Searches,
                kind => kind,
            },
            is_in_other_row: around.is_in_other_row,
            form: around.form,
            is_form_blank: around.is_form_blank,
            says_create: trodden_traffic::words::CREATE.are_in(&around.name),
            enters: !entries.is_empty(),
            row_of,
            page_of,
            ..step
        }
    }

    fn note_entries(&mut self, entries: Vec<Entry>) {
        let Policy { entered, ledger, .. } = &mut self.policy;
        for entry in entries {
            let earlier = entered.iter().position(|old| old.label == entry.label && old.form == entry.form);
            let earlier = earlier.map(|at| entered.remove(at));
            let (before, is_form_blank) =
                earlier.map_or((entry.before.clone(), entry.is_form_blank), |it| (it.before, it.is_form_blank));
            // The page may have filled the field from another, as it does a slug from a title.
            let is_source = |it: &Entry| it.is_form_blank && ledger.is_unique(&it.value) && carries(&before, &it.value);
            let is_form_blank = is_form_blank || entered.iter().any(is_source);
            entered.push(Entry { before, is_form_blank, ..entry });
        }
    }

    pub(crate) fn begin_step(&mut self, step: Step) {
        if step.document != self.policy.step.document || self.policy.step.kind == StepKind::Opens {
            self.first_operated = Instant::now();
        }
        self.policy.begin_step(step);
        (self.step_began, self.step_from) = (Instant::now(), self.messages.len());
    }
}

/// The record whose row has the step's element, and the one that its page is about.
fn records_at_hand(
    traffic: &mut GateState,
    around: &TargetContext,
    address: &str,
    found_by: &[String],
) -> (Option<usize>, Option<usize>) {
    let (ledger, last) = (&mut traffic.policy.ledger, &traffic.policy.step);
    let before = ledger.records.clone();
    let see_row = |row: &Row| {
        let known = ledger.see_row(row, address);
        let value = found_by.iter().find(|value| known.is_none() && carries(&row.text, value));
        value.map(|value| ledger.find(value, None)).map_or(known, |_| ledger.see_row(row, address))
    };
    let row_of = around.row.as_ref().and_then(see_row);
    let is_asked_about =
        around.is_in_dialog && !around.is_in_other_row && route::route_of(&last.address) == route::route_of(address);
    let titles = around.titles.iter().map(String::as_str).chain([""]);
    let page_of = titles.into_iter().find_map(|title| ledger.see_page(title, address));
    let row_of = row_of.or(last.row_of.filter(|_| is_asked_about));
    if ledger.records != before {
        _ = traffic.save_ledger();
    }
    (row_of, page_of.filter(|_| !around.is_in_other_row))
}

/// A cleanup has gone to `address` by a value of the run's. A stored address may be a list's, which names no record.
fn find_at(ledger: &mut Ledger, address: String, value: &str) {
    let key = route::main_key(&address);
    let is_known = key.as_ref().is_some_and(|key| ledger.records.iter().any(|record| record.has_key(key)));
    let is_picked = key.as_ref().is_some_and(|key| value.contains(&key.id));
    if (is_picked && !is_known) || ledger.is_unique(value) {
        ledger.find(value, key.filter(|_| is_picked));
    }
}

fn fields_of(request: &Request) -> Vec<(String, String)> {
    let in_json = request.message.json.iter().flat_map(json_fields).map(|field| (field.name, field.value));
    in_json.chain(request.form.clone()).chain(request.multipart.clone()).collect()
}

fn text_of_choice(choice: &Choice) -> String {
    match choice {
        Choice::Either(text) | Choice::By(ChoiceBy::Label(text) | ChoiceBy::Value(text)) => text.clone(),
        Choice::By(ChoiceBy::Index(index)) => index.to_string(),
    }
}
