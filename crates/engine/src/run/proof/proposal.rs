//! From what was observed to a better flow: expectations to add, and `{{unique}}` for values that are fixed.

use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexSet;
use trodden_flow::template::{self, Context, UNIQUE};
use trodden_flow::{
    Action, Condition, Expect, Flow, Goto, Plan, RequestCheck, Requests, Step, Store, StoreFrom, TextTest, Time, fs,
    yaml,
};

use super::drafting::{lasting, local, route_of, route_pattern, varies};
use super::durable::{Durable, Place};
use super::effect::Effect;
use super::line_of;
use super::observe::{Observation, end_of_checks};
use super::trial::{Harm, Sabotage};
use super::writes::{is_deletion, is_edit};
use crate::{Proposal, Selected};

/// Steps to put before each position of the plan, with placeholders for the run's values.
type Additions = BTreeMap<usize, Vec<Step>>;

/// Why sabotages were missed, as far as that can be told.
pub(super) fn causes(plan: &Plan, seen: &Observation, missed: &[&Sabotage]) -> Vec<String> {
    let mut causes = IndexSet::new();
    for effect in missed_effects(seen, missed) {
        let line = line_of(plan, effect.write.step);
        if effect.is_refused {
            causes.insert(format!("the app refused what {line} sent, and the flow passed all the same"));
        }
        if let Some(value) = fixed_values(effect, seen).first() {
            causes.insert(format!(
                "\"{value}\" is the same in every run, so what an earlier run stored passes for this one's"
            ));
        }
    }
    causes.extend(
        seen.held_before
            .iter()
            .map(|(check, action)| format!("{} held already before {}", line_of(plan, *check), line_of(plan, *action))),
    );
    Vec::from_iter(causes)
}

pub(super) fn for_missed(flow: &Selected, seen: &Observation, missed: &[&Sabotage]) -> Option<Proposal> {
    let plan = &flow.plan;
    let mut additions = Additions::new();
    for step in missed.iter().map(|sabotage| sabotage.step(seen)).collect::<std::collections::BTreeSet<_>>() {
        let is_checked = (step + 1..end_of_checks(plan, step)).any(|at| plan.steps[at].step.action.is_expectation());
        let needs_more = missed
            .iter()
            .any(|it| it.step(seen) == step && matches!(it, Sabotage::Skip(_) | Sabotage::Write(_, Harm::Error)));
        // What a page shows before it has sent the write says nothing of the reply.
        let is_no_use = |effect: &Effect| effect.is_refused || (effect.is_late && effect.durable.is_some());
        if (needs_more || !is_checked) && !seen.effects.iter().any(|it| it.write.step == step && is_no_use(it)) {
            additions.entry(step + 1).or_default().extend(seen.caused.get(&step).cloned().unwrap_or_default());
        }
    }
    let not_stored: Vec<_> =
        missed.iter().copied().filter(|it| !matches!(it, Sabotage::Write(_, Harm::Error))).collect();
    missed_effects(seen, &not_stored).for_each(|effect| add_durable(plan, seen, effect, &mut additions));
    let fixed: Vec<_> = missed_effects(seen, missed).flat_map(|effect| fixed_values(effect, seen)).collect();
    propose(flow, seen, generalised(additions, seen), &fixed)
}

/// What both runs bear out, for the actions that the flow expects nothing of.
pub(super) fn from_runs(flow: &Selected, first: &Observation, second: &Observation) -> Option<Proposal> {
    let plan = &flow.plan;
    let [ours, mut theirs] = [first, second].map(|seen| {
        let is_unchecked =
            |step: usize| !(step + 1..end_of_checks(plan, step)).any(|at| plan.steps[at].step.action.is_expectation());
        let is_chosen = |step: usize| {
            !matches!(plan.steps[step].step.action, Action::Goto(_) | Action::Reload {})
                || end_of_checks(plan, step) == plan.cleanup_from
        };
        let caused = seen.caused.iter().filter(|(step, _)| is_unchecked(**step) && is_chosen(**step));
        let mut durable = Additions::new();
        seen.effects.iter().for_each(|effect| add_durable(plan, seen, effect, &mut durable));
        (generalised(caused.map(|(step, steps)| (step + 1, steps.clone())).collect(), seen), generalised(durable, seen))
    });
    let mut additions = ours.0;
    additions
        .iter_mut()
        .for_each(|(at, steps)| steps.retain(|step| theirs.0.get(at).is_some_and(|others| others.contains(step))));
    // These steps lean on each other, so they are taken together or not at all.
    if ours.1 == std::mem::take(&mut theirs.1) {
        ours.1.into_iter().for_each(|(at, steps)| additions.entry(at).or_default().extend(steps));
    }
    propose(flow, second, additions, &[])
}

fn missed_effects<'a>(seen: &'a Observation, missed: &[&Sabotage]) -> impl Iterator<Item = &'a Effect> {
    let is_missed =
        |at: usize| missed.iter().any(|sabotage| matches!(sabotage, Sabotage::Write(effect, _) if *effect == at));
    seen.effects
        .iter()
        .enumerate()
        .filter(move |(at, _)| is_missed(*at))
        .map(|(_, effect)| effect)
        .collect::<Vec<_>>()
        .into_iter()
}

/// The typed values that should differ from run to run, if none does: a record's first text, and its e-mail addresses.
fn fixed_values<'a>(effect: &'a Effect, seen: &Observation) -> Vec<&'a str> {
    let edits_own_record = is_edit(&effect.write.request) && !effect.changes.is_empty();
    let values = if is_deletion(&effect.write.request) { effect.deleted.as_slice() } else { &effect.typed };
    if values.iter().any(|value| value.contains(&seen.unique)) || edits_own_record {
        return Vec::new();
    }
    let is_free_text =
        |value: &&String| value.chars().filter(|c| c.is_alphabetic()).count() >= 3 && !value.starts_with('#');
    let texts = values.iter().filter(is_free_text).enumerate();
    texts.filter(|(at, value)| *at == 0 || value.contains('@')).map(|(_, value)| value.as_str()).collect()
}

fn made_unique(value: &str) -> String {
    let unique = template::placeholder(UNIQUE);
    match value.split_once('@').filter(|_| !value.contains(' ')) {
        Some((local, domain)) => format!("{local}{unique}@{domain}"),
        None if value.contains(' ') => format!("{value} {unique}"),
        None => format!("{value}{unique}"),
    }
}

/// The steps that open the place anew and look there. They use a tab of their own if the flow goes on.
fn add_durable(plan: &Plan, seen: &Observation, effect: &Effect, additions: &mut Additions) {
    let Some(Durable { place, url, actions, reset }) = &effect.durable else { return };
    // The flow's file must not get one, and an address may have it in any encoding.
    let shows_secret = |text: String| seen.masker.mask(&text).to_string() != text;
    let mut address = local(url);
    let decoded = percent_encoding::percent_decode_str(&address).decode_utf8_lossy().into_owned();
    let is_this_runs = varies(&route_of(url), &seen.unique)
        || lasting(url, &seen.unique) != *url
        || shows_secret(address.clone())
        || shows_secret(decoded);
    // An earlier page is no longer there for its address to be stored.
    if actions.iter().map(yaml::inline).any(shows_secret) || (is_this_runs && *place == Place::Earlier) {
        return;
    }
    let at = end_of_checks(plan, effect.write.step);
    let goes_on = at < plan.steps.len();
    let mut steps = Vec::<Step>::new();
    if effect.is_late {
        let mut shape = effect.write.shape.split(' ');
        let (method, path) = (shape.next().unwrap_or_default(), shape.next().unwrap_or_default());
        let requests = Requests { url: path.into(), method: serde_json::from_value(method.into()).ok() };
        // Not a mere wait: it is here that the flow notices an error.
        let sent = Action::Expect(Expect::that(Condition::Request(RequestCheck { requests, status: None })));
        steps.push(Step { timeout: Some(Time(Duration::from_secs(15))), ..sent.into() });
    }
    let is_here = *place == Place::Landing
        && !goes_on
        && effect
            .write
            .reply
            .as_ref()
            .is_some_and(|reply| effect.write.request.kind != "Document" || reply.status != 200);
    if is_this_runs && !is_here {
        let taken = |name: &String| {
            plan.steps
                .iter()
                .map(|planned| &*planned.step)
                .chain(additions.values().flatten())
                .any(|step| step.action.stores().contains(&&**name))
        };
        let variable = fs::numbered("record", "").find(|name| !taken(name)).expect("the numbers do not end");
        address = format!("\0{variable}\0");
        let keep: Step = Action::Store(Store { from: StoreFrom::Url, variable, ..Store::default() }).into();
        if *place == Place::Form {
            additions.entry(effect.write.step).or_default().push(keep)
        } else {
            steps.push(keep)
        }
    }
    let open = Action::Goto(Goto { url: address, status: None });
    let way_there = match (goes_on, is_here) {
        (true, _) => vec![Action::OpenTab("check".into()), open],
        (false, true) => vec![Action::Reload {}],
        (false, false) if url.contains('#') => vec![open, Action::Reload {}],
        (false, false) => vec![open],
    };
    let tab = plan.steps[..at]
        .iter()
        .rev()
        .filter(|planned| planned.person == plan.steps[effect.write.step].person)
        .find_map(|planned| match &planned.step.action {
            Action::Tab(name) | Action::Popup(name) | Action::OpenTab(name) => Some(name.clone()),
            _ => None,
        });
    let way_back = goes_on.then(|| [Action::CloseTab {}, Action::Tab(tab.unwrap_or("main".into()))]);
    let mut way: Vec<Step> = way_there
        .into_iter()
        .chain(actions.iter().cloned())
        .chain(reset.iter().filter(|_| goes_on).cloned())
        .chain(way_back.into_iter().flatten())
        .map(Step::from)
        .collect();
    way[0].intent = Some(
        if is_deletion(&effect.write.request) { "See that it is really gone" } else { "See that it was really stored" }
            .into(),
    );
    additions.entry(at).or_default().extend(steps.into_iter().chain(way));
}

/// Page text stays text, and the run's own value becomes its placeholder. A name between zero bytes is a variable.
fn generalised(mut additions: Additions, seen: &Observation) -> Additions {
    for step in additions.values_mut().flatten() {
        let generalise = |text: &str, _| {
            let variable = text.strip_prefix('\0').and_then(|rest| rest.strip_suffix('\0'));
            Ok(variable.map_or_else(
                || template::escape(text).replace(&seen.unique, &template::placeholder(UNIQUE)),
                template::placeholder,
            ))
        };
        step.action = template::rewrite(&step.action, generalise).unwrap_or_else(|_| step.action.clone());
    }
    additions
}

/// An app that remembers a search may put it in the addresses that come later.
fn allow_queries_after_a_search(additions: &mut Additions, unique: &str) {
    for step in additions.values_mut().flatten().skip_while(|step| !matches!(step.action, Action::Fill(_))) {
        if let Action::Expect(Expect { condition: Condition::Url(address), .. }) = &mut step.action
            && let Some(route) = address.as_plain()
        {
            *address = TextTest::Pattern(route_pattern(route, unique)).into();
        }
    }
}

fn propose(flow: &Selected, seen: &Observation, mut additions: Additions, fixed: &[&str]) -> Option<Proposal> {
    allow_queries_after_a_search(&mut additions, &seen.unique);
    let (plan, file) = (&flow.plan, &flow.plan.file);
    // A value that a used flow types cannot be changed from here.
    let is_typed_here = |value: &&&str| {
        plan.steps
            .iter()
            .any(|planned| planned.within.is_none() && yaml::inline(&planned.step.action).contains(**value))
    };
    let fixed: IndexSet<_> = fixed.iter().filter(is_typed_here).collect();
    let uniquely = |step: &Step| {
        let replace = |text: &str, context| {
            Ok(fixed
                .iter()
                .filter(|_| context == Context::Plain)
                .fold(text.to_owned(), |text, value| replace_words(&text, value, &made_unique(value))))
        };
        Step {
            action: template::rewrite(&step.action, replace).unwrap_or_else(|_| step.action.clone()),
            ..step.clone()
        }
    };
    let mut steps = Vec::new();
    for (at, planned) in
        plan.steps[..plan.cleanup_from].iter().enumerate().filter(|(_, it)| it.within.is_none() && !it.is_implied)
    {
        let later = additions.split_off(&(at + 1));
        steps.extend(std::mem::replace(&mut additions, later).into_values().flatten());
        steps.extend(planned.index.map(|index| file.flow.steps[index].clone()));
    }
    steps.extend(additions.into_values().flatten());
    let mut new = Flow {
        steps: steps.iter().map(uniquely).collect(),
        cleanup: file.flow.cleanup.iter().map(uniquely).collect(),
        ..file.flow.clone()
    };
    new.steps.dedup_by(|next, last| {
        matches!(next.action, Action::Expect(_))
            && next.action == last.action
            && !file.flow.steps.windows(2).any(|pair| pair[0] == pair[1])
    });

    let is_new = |step: &&Step| !file.flow.steps.contains(step) && !file.flow.cleanup.contains(step);
    let changes: Vec<_> = new
        .steps
        .iter()
        .chain(&new.cleanup)
        .filter(is_new)
        .map(|step| seen.masker.mask(yaml::step_line(step)))
        .collect();
    (new != file.flow).then(|| Proposal { steps: changes, flow: new })
}

/// Only where `old` stands as words of its own: "ann" is not in "banner" or in "ann@example.test".
fn replace_words(text: &str, old: &str, new: &str) -> String {
    let is_joined = |c: char| c.is_alphanumeric() || c == '@';
    let mut replaced = String::new();
    let mut done = 0;
    for (at, _) in text
        .match_indices(old)
        .filter(|(at, _)| !text[..*at].ends_with(is_joined) && !text[at + old.len()..].starts_with(is_joined))
    {
        replaced.extend([&text[done..at], new]);
        done = at + old.len();
    }
    replaced + &text[done..]
}
