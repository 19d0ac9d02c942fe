//! From what was observed to a better flow: the fewest steps to add, and `{{unique}}` for values that are fixed.

use std::collections::BTreeMap;
use std::time::Duration;

use trodden_flow::template::{self, Context, UNIQUES};
use trodden_flow::{
    Action, Condition, Expect, Fill, Flow, Goto, LoadState, Plan, PlannedStep, RequestCheck, Requests, Step, Store,
    StoreFrom, TextTest, Time, Wait, fs, yaml,
};
use trodden_project::SelectedFlow;
use trodden_proof::{Effect, Fault, FaultOutcome, FaultResult, Write};
use trodden_runner::subject::{ReadBack, ReadBackPage, end_of_checks, lasting, local, route_pattern, varies};
use trodden_store::Proposal;
use trodden_traffic::Channel;
use trodden_traffic::route::{self, route_of};

use crate::prove::ObservedRun;
use crate::prove::unique::{with_names_of, with_unique};

/// How long a write that the app puts off is waited for.
const LONGEST_DELAY: Duration = Duration::from_secs(15);

/// What is to change in a flow. Its steps have the observed run's values, until they are generalised.
#[derive(Default, PartialEq)]
struct Changes {
    /// Steps to put before each position of the plan.
    additions: BTreeMap<usize, Vec<Step>>,
    /// The positions of waits that are to be expectations.
    promoted: Vec<usize>,
    /// Values that are to get `{{unique}}`.
    fixed: Vec<String>,
}

struct Drafter<'a> {
    plan: &'a Plan,
    seen: &'a ObservedRun,
    changes: Changes,
}

pub(super) fn for_missed(flow: &SelectedFlow, seen: &ObservedRun, findings: &[FaultResult]) -> Option<Proposal> {
    let mut drafter = Drafter { plan: &flow.plan, seen, changes: Changes::default() };
    let (observed, missed) =
        (&seen.observed, Vec::from_iter(findings.iter().filter(|it| it.outcome == FaultOutcome::Missed)));
    for finding in &missed {
        match (finding.fault, finding.wait.filter(|at| flow.plan.steps[*at].within.is_none())) {
            (_, Some(wait)) => drafter.changes.promoted.push(wait),
            (Fault::Fail(_) | Fault::Skip(_), _) => {
                drafter.add_checks(finding.step, seen.observation.caused.get(&finding.step))
            }
            (Fault::Empty, _) if observed.error_opened_by(finding.step).is_none() => drafter.add_checks(
                finding.step,
                seen.observation.contents.get(&finding.step).map(|it| vec![it.clone()]).as_ref(),
            ),
            _ => {}
        }
    }
    for (at, write) in observed.writes.iter().enumerate().filter(|(_, write)| write.effect != Effect::Refused) {
        let of_write = Vec::from_iter(missed.iter().filter(|it| it.fault.write() == Some(at)));
        if of_write.is_empty() {
            continue;
        }
        let making = observed
            .writes
            .iter()
            .filter(|it| it.effect == Effect::Creates && it.record == write.record && write.effect == Effect::Deletes);
        let fixed = Vec::from_iter(making.chain([write]).flat_map(|write| observed.fixed_entries(write)));
        drafter.changes.fixed.extend(fixed.iter().map(|entry| entry.value.clone()));
        let is_whole = of_write.iter().any(|it| it.fault == Fault::Lose(at));
        let is_promoted =
            of_write.iter().any(|it| it.wait.is_some_and(|wait| drafter.changes.promoted.contains(&wait)));
        // What lacks only `{{unique}}`, or has a wait that will do, needs no more steps.
        let is_lacking = |label: &str| {
            let entry = write.entries.iter().position(|entry| entry.label == label);
            let is_missed = is_whole
                || entry.is_some_and(|entry| of_write.iter().any(|it| it.fault == Fault::Vary { write: at, entry }));
            let is_mended = entry.is_some_and(|at| {
                (fixed.contains(&&write.entries[at]) || is_promoted) && observed.checks(write, &write.entries[at])
            });
            is_missed && !is_mended && !(is_promoted && write.effect != Effect::Edits)
        };
        drafter.add_read_back(write, is_lacking);
    }
    drafter.generalised().propose(flow, seen)
}

/// What both runs bear out, for the actions that the flow expects nothing of.
pub(super) fn from_runs(flow: &SelectedFlow, first: &ObservedRun, second: &ObservedRun) -> Option<Proposal> {
    let plan = &flow.plan;
    let [(mut caused, read_again), (caused_again, read_second_time)] = [first, second].map(|seen| {
        let [mut caused, mut read_again] = [(); 2].map(|()| Drafter { plan, seen, changes: Changes::default() });
        for (step, checks) in &seen.observation.caused {
            let end = end_of_checks(plan, *step);
            let is_checked = (step + 1..end).any(|at| plan.steps[at].step.action.is_expectation());
            let only_opens = matches!(plan.steps[*step].step.action, Action::Goto(_) | Action::Reload {});
            if !is_checked && (!only_opens || end == plan.cleanup_from) {
                caused.add_checks(*step, Some(checks));
            }
        }
        for write in seen.observed.writes.iter().filter(|write| write.effect != Effect::Refused) {
            let is_checked =
                |label: &str| write.entries.iter().any(|it| it.label == label && seen.observed.checks(write, it));
            read_again.add_read_back(write, |label| !is_checked(label));
            read_again.changes.fixed.extend(seen.observed.fixed_entries(write).iter().map(|entry| entry.value.clone()));
        }
        (caused.generalised(), read_again.generalised())
    });
    for (at, steps) in &mut caused.additions {
        steps.retain(|step| caused_again.additions.get(at).is_some_and(|others| others.contains(step)));
    }
    // These steps lean on each other, so they are taken together or not at all.
    if read_again.additions == read_second_time.additions {
        read_again.additions.into_iter().for_each(|(at, steps)| caused.additions.entry(at).or_default().extend(steps));
    }
    Changes { fixed: read_second_time.fixed, ..caused }.propose(flow, second)
}

impl Drafter<'_> {
    fn unique(&self) -> &str {
        self.seen.observed.trace.unique()
    }

    /// True if the flow has that expectation between the two positions.
    fn has(&self, steps: std::ops::Range<usize>, check: &Expect) -> bool {
        let written = for_any_row(&generalised(&Action::Expect(check.clone()), self.unique()), self.plan);
        self.plan.steps[steps].iter().any(|planned| planned.step.action == written)
    }

    /// Right after the action at `step`.
    fn add_checks(&mut self, step: usize, checks: Option<&Vec<Expect>>) {
        let following = step..end_of_checks(self.plan, step);
        let new = checks.into_iter().flatten().filter(|check| !self.has(following.clone(), check));
        let new = Vec::from_iter(new.map(|check| Step::from(Action::Expect(check.clone()))));
        self.changes.additions.entry(step + 1).or_default().extend(new);
    }

    /// The steps that open a page anew and look there for those of the write's fields that are lacking.
    fn add_read_back(&mut self, write: &Write, is_lacking: impl Fn(&str) -> bool) {
        let Some(read_back) = self.seen.observation.read_backs.get(&write.step) else { return };
        let checks = read_back.checks.iter().take(if write.effect == Effect::Edits { usize::MAX } else { 1 });
        let checks = Vec::from_iter(checks.filter(|(label, _)| is_lacking(label)).map(|(_, check)| check));
        let at = end_of_checks(self.plan, write.step);
        let later_write = self.seen.observed.writes.iter().map(|it| it.step).find(|step| *step > write.step);
        let until_next = write.step..later_write.unwrap_or(self.plan.cleanup_from);
        // If the flow reads all that back already, and has missed the sabotage all the same, once more would not help.
        let is_read = |check: &Expect| {
            until_next.clone().any(|at| self.has(at..at + 1, check) && self.seen.observed.reads_back(write, at))
        };
        // The flow's file must not get a secret, and an address may have it in any encoding.
        let has_secret = |check: &&Expect| self.seen.masker.hides_part_of(&yaml::inline(*check));
        let is_taken = self.changes.additions.get(&at).is_some_and(|steps| steps.iter().any(|it| it.intent.is_some()));
        if checks.iter().all(|check| is_read(check)) || checks.iter().any(has_secret) || is_taken {
            return;
        }
        // A later expectation that reads the write back stands on a page that has just been opened, so more can join it.
        let joined = until_next.clone().rfind(|step| {
            let is_there = self.seen.observed.trace.steps[write.step..*step]
                .iter()
                .rfind(|it| !it.address.is_empty())
                .is_some_and(|it| it.address == read_back.url);
            self.seen.observed.trace.steps[*step].expects()
                && self.seen.observed.reads_back(write, *step)
                && is_there
                && read_back.search.is_empty()
        });
        let mut steps = Vec::from_iter(
            checks.iter().filter(|check| !is_read(check)).map(|check| Step::from(Action::Expect((*check).clone()))),
        );
        if let Some(step) = joined.filter(|_| write.effect == Effect::Edits) {
            return self.changes.additions.entry(step + 1).or_default().extend(steps);
        }
        let Some((way_there, way_back)) = self.way_to(write, read_back, at) else { return };
        let awaits_list = read_back.asks_for_data && checks.iter().any(|check| check.is_absence());
        let settled = || awaits_list.then_some(Action::WaitFor(Wait::Load(LoadState::NetworkIdle)));
        // An app may wait for a pause in the typing, and may remember the search for the rest of the flow.
        let pause = Action::WaitFor(Wait::Time(Time(Duration::from_secs(1))));
        let searching = read_back
            .search
            .iter()
            .cloned()
            .chain((awaits_list && !read_back.search.is_empty()).then_some(pause.clone()));
        let way_there = way_there.into_iter().chain(searching).chain(settled());
        steps.splice(..0, way_there.map(Step::from));
        if let Some(Action::Fill(search)) = read_back.search.first().filter(|_| at < self.plan.steps.len()) {
            let emptied = Action::Fill(Fill { value: String::new(), ..search.clone() });
            steps.extend([emptied, read_back.search[1].clone(), pause].map(Step::from));
        }
        steps.extend(way_back.into_iter().map(Step::from));
        steps[0].intent = Some(
            if write.effect == Effect::Deletes {
                "See that it is really gone"
            } else {
                "See that it was really stored"
            }
            .into(),
        );
        steps.splice(..0, self.wait_for(write, at));
        self.changes.additions.entry(at).or_default().extend(steps);
    }

    /// What keeps the next step from leaving the page before the app has the write.
    fn wait_for(&self, write: &Write, at: usize) -> Option<Step> {
        let trace = &self.seen.observed.trace;
        let (message, steps) = (&trace.messages[write.message], &trace.steps[write.step..at]);
        let awaits_request = |action: &Action| matches!(action, Action::Expect(it) | Action::WaitFor(Wait::Until(it)) if matches!(it.condition, Condition::Request(_)) && !it.negated);
        let is_awaited = self.plan.steps[write.step..at].iter().any(|planned| awaits_request(&planned.step.action));
        let awaits_change =
            steps.iter().any(|step| step.check.as_ref().is_some_and(|check| check.held_before.is_none()));
        let before =
            trace.steps[..write.step].iter().rfind(|step| !step.address.is_empty()).map(|step| route_of(&step.address));
        let has_moved = before != Some(route_of(&steps[0].address));
        let until = |condition| Step::from(Action::WaitFor(Wait::Until(Expect::that(condition))));
        let pause = |time| Step::from(Action::WaitFor(Wait::Time(Time(time))));
        match write.channel {
            Channel::Document if !message.is_late => None,
            Channel::Storage | Channel::Socket if message.is_late => {
                Some(pause(Duration::from_secs(message.delay.as_secs() + 1)))
            }
            // Its answer may come when its page has gone.
            Channel::Storage | Channel::Beacon => None,
            Channel::Socket => (!awaits_change).then(|| pause(Duration::from_millis(500))),
            // A page that goes on to another by itself has its answer by then, and a reload must not cut in before.
            _ if has_moved
                && trace.messages[write.message..]
                    .iter()
                    .any(|it| it.step == write.step && it.sent.message.is_for_tab) =>
            {
                let address = TextTest::Pattern(route_pattern(&route_of(&steps[0].address), self.unique())).into();
                (!awaits_change).then(|| until(Condition::Url(address)))
            }
            _ if is_awaited => None,
            _ => {
                let (sent, timeout) =
                    (&message.sent.message, (message.delay > Duration::from_secs(1)).then_some(Time(LONGEST_DELAY)));
                let url = route::template(&sent.url, self.unique()).as_str().into();
                let requests = Requests { url, method: trodden_flow::Method::named(&sent.method), operation: None };
                Some(Step {
                    timeout,
                    ..until(Condition::Request(RequestCheck { requests, ..RequestCheck::default() }))
                })
            }
        }
    }

    /// The steps to the witness's page, and those back. They use a tab of their own only if the flow needs its page.
    fn way_to(&mut self, write: &Write, read_back: &ReadBack, at: usize) -> Option<(Vec<Action>, Vec<Action>)> {
        let (trace, mut address) = (&self.seen.observed.trace, local(&read_back.url));
        let reply = trace.messages[write.message].reply.as_ref();
        let is_next_opening =
            |it: &PlannedStep| matches!(&it.step.action, Action::Goto(goto) if !goto.url.contains('#'));
        let needs_page = self.plan.steps.get(at).is_some_and(|next| !is_next_opening(next));
        // Reloading the answer to a form would send that again.
        let is_posted = write.channel == Channel::Document && reply.is_some_and(|reply| reply.status == 200);
        if read_back.place == ReadBackPage::Landing && !is_posted && read_back.url == trace.steps[write.step].address {
            let is_told_apart = read_back
                .checks
                .iter()
                .all(|(_, it)| it.target().is_some_and(|it| it.role.as_deref() == Some("row") || it.label.is_some()));
            if write.channel == Channel::Document && is_told_apart {
                return Some((Vec::new(), Vec::new()));
            } else if !needs_page
                || read_back.suits_next_step
                || matches!(self.plan.steps[at].step.action, Action::Reload {})
            {
                return Some((vec![Action::Reload {}], Vec::new()));
            }
        }
        let bare = route_of(&read_back.url).replace(self.unique(), "");
        let decoded = percent_encoding::percent_decode_str(&address).decode_utf8_lossy().into_owned();
        let has_secret = self.seen.masker.hides_part_of(&address) || self.seen.masker.hides_part_of(&decoded);
        let is_written = |it: &PlannedStep| matches!(&it.step.action, Action::Goto(goto) if goto.url == address);
        if !self.plan.steps.iter().any(is_written)
            && (varies(&bare, self.unique()) || lasting(&read_back.url, self.unique()) != read_back.url || has_secret)
        {
            // Its address is this run's, so it is kept while the flow is there.
            let there = match read_back.place {
                ReadBackPage::Landing if !is_posted => at,
                ReadBackPage::Form | ReadBackPage::Landing => write.step,
                ReadBackPage::Elsewhere => (0..at)
                    .rfind(|step| trace.steps[*step].address == read_back.url)
                    .map(|step| end_of_checks(self.plan, step))?,
            };
            let all =
                self.plan.steps.iter().map(|planned| &*planned.step).chain(self.changes.additions.values().flatten());
            let taken = Vec::from_iter(all.flat_map(|step| step.action.stores()));
            let variable =
                fs::numbered("record", "").find(|name| !taken.contains(&&**name)).expect("the numbers do not end");
            address = format!("\0{variable}\0");
            let keep = Action::Store(Store { from: StoreFrom::Url, variable, ..Store::default() });
            if there == at {
                return Some(self.opening(vec![keep], address, read_back, (write, at, needs_page)));
            }
            self.changes.additions.entry(there).or_default().push(keep.into());
        }
        Some(self.opening(Vec::new(), address, read_back, (write, at, needs_page)))
    }

    fn opening(
        &self,
        mut way: Vec<Action>,
        url: String,
        read_back: &ReadBack,
        (write, at, needs_page): (&Write, usize, bool),
    ) -> (Vec<Action>, Vec<Action>) {
        way.extend(needs_page.then(|| Action::OpenTab("check".into())));
        way.push(Action::Goto(Goto { url, status: None }));
        // Going from one fragment to another keeps what the page has in memory.
        way.extend((!needs_page && read_back.url.contains('#')).then_some(Action::Reload {}));
        let theirs =
            self.plan.steps[..at].iter().rev().filter(|planned| planned.person == self.plan.steps[write.step].person);
        let tab = theirs.into_iter().find_map(|planned| match &planned.step.action {
            Action::Tab(name) | Action::Popup(name) | Action::OpenTab(name) => Some(name.clone()),
            _ => None,
        });
        (
            way,
            if needs_page { vec![Action::CloseTab {}, Action::Tab(tab.unwrap_or("main".into()))] } else { Vec::new() },
        )
    }

    fn generalised(mut self) -> Changes {
        let unique = self.unique().to_owned();
        self.changes.additions.values_mut().flatten().for_each(|step| step.action = generalised(&step.action, &unique));
        self.changes
    }
}

/// Page text stays text, and the run's own value becomes its placeholder. A name between zero bytes is a variable.
fn generalised(action: &Action, unique: &str) -> Action {
    let generalise = |text: &str, _| {
        let variable = text.strip_prefix('\0').and_then(|rest| rest.strip_suffix('\0'));
        Ok(variable.map_or_else(
            || {
                let family = trodden_traffic::unique::family(unique).zip(UNIQUES);
                family.fold(template::escape(text), |text, (value, name)| {
                    text.replace(&value, &template::placeholder(name))
                })
            },
            template::placeholder,
        ))
    };
    template::rewrite(action, generalise).unwrap_or_else(|_| action.clone())
}

fn for_any_row(action: &Action, plan: &Plan) -> Action {
    let Some(row) = plan.example() else { return action.clone() };
    let name =
        |text: &str, context| Ok(if context == Context::Plain { with_names_of(row, text) } else { text.to_owned() });
    template::rewrite(action, name).unwrap_or_else(|_| action.clone())
}

impl Changes {
    fn propose(mut self, flow: &SelectedFlow, seen: &ObservedRun) -> Option<Proposal> {
        self.allow_queries_after_a_search(seen.observed.trace.unique());
        let (plan, old) = (&flow.plan, &flow.plan.file.flow);
        let own = || {
            plan.steps[..plan.cleanup_from].iter().enumerate().filter(|(_, it)| it.within.is_none() && !it.is_implied)
        };
        if let Some(row) = plan.example() {
            self.fixed.iter_mut().for_each(|value| *value = with_names_of(row, value));
        }
        self.additions.values_mut().flatten().for_each(|step| step.action = for_any_row(&step.action, plan));
        // A value that a used flow types cannot be changed from here.
        self.fixed.retain(|value| own().any(|(_, planned)| yaml::inline(&planned.step.action).contains(value)));
        let mut steps = Vec::new();
        for (at, planned) in own() {
            let later = self.additions.split_off(&(at + 1));
            steps.extend(std::mem::replace(&mut self.additions, later).into_values().flatten());
            steps.extend(planned.index.map(|index| match &old.steps[index] {
                step @ Step { action: Action::WaitFor(Wait::Until(expect)), .. } if self.promoted.contains(&at) => {
                    Step { action: Action::Expect(expect.clone()), ..step.clone() }
                }
                step => step.clone(),
            }));
        }
        steps.extend(self.additions.into_values().flatten());
        let new = with_unique(&Flow { steps, ..old.clone() }, &self.fixed);
        let mut unchanged = Vec::from_iter(old.steps.iter().chain(&old.cleanup));
        let is_new = |step: &&Step| unchanged.iter().position(|it| it == step).map(|at| unchanged.remove(at)).is_none();
        let lines = Vec::from_iter(
            new.steps.iter().chain(&new.cleanup).filter(is_new).map(|it| seen.masker.mask(yaml::step_line(it))),
        );
        (new != *old).then(|| Proposal { steps: lines, flow: new })
    }

    /// An app that remembers a search may put it in the addresses that come later.
    fn allow_queries_after_a_search(&mut self, unique: &str) {
        for step in self.additions.values_mut().flatten().skip_while(|step| !matches!(step.action, Action::Fill(_))) {
            if let Action::Expect(Expect { condition: Condition::Url(address), .. }) = &mut step.action
                && let Some(route) = address.as_plain()
            {
                *address = TextTest::Pattern(route_pattern(route, unique)).into();
            }
        }
    }
}
