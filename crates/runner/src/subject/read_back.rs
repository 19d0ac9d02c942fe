//! Finding the steps that show, on a page opened anew, what an action has stored or removed.

use trodden_browser::Result;
use trodden_flow::{Action, Condition, Count, ElementCheck, ElementState, Expect, Target, TextRule, TextTest};
use trodden_page_model::{FieldState, PageSnapshot};
use trodden_proof::Evidence;
use trodden_traffic::text::{bare, carries};
use trodden_traffic::{Entry, EntryKind, PolicyDecision, RecordState, route};

use crate::execution::{Execution, ListPage, ReloadedPage, searching, side_tab, step_context};
use crate::subject::drafting::wording;
use crate::subject::evidence::ActionRecord;
use crate::subject::observer::{self, Observer, end_of_checks};

/// With the observed run's values.
#[derive(Clone, Debug)]
pub struct ReadBack {
    pub place: ReadBackPage,
    pub url: String,
    /// What has to be done there first.
    pub search: Vec<Action>,
    /// Each with the label of the field that it is about. The first is enough for a new record.
    pub checks: Vec<(String, Expect)>,
    /// The page asks for its data once it has loaded, and until then anything is absent from it.
    pub asks_for_data: bool,
    /// The flow's next action finds its element there.
    pub suits_next_step: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadBackPage {
    /// Where the action led.
    Landing,
    Form,
    Elsewhere,
}

impl Observer {
    /// The tab is at the landing page, and may be left at any other.
    pub(super) async fn find_read_back(
        &mut self,
        execution: &mut Execution<'_>,
        acted: &ActionRecord<'_>,
        landing: &ReloadedPage,
        evidence: &mut Evidence,
    ) -> Result<()> {
        let next =
            observer::filled(execution, end_of_checks(execution.plan, acted.step).min(execution.plan.steps.len() - 1));
        let next = next.and_then(|action| action.targets().into_iter().next());
        let suits_next_step =
            matches!(&next, Some(target) if side_tab::holds(execution, &Expect::visible(target.clone())).await);
        let changes =
            if evidence.has_lasted { self.changes_on(execution, acted, &landing.snapshot).await } else { Vec::new() };
        let at_landing = |checks| ReadBack {
            place: ReadBackPage::Landing,
            url: landing.snapshot.url.clone(),
            search: Vec::new(),
            checks,
            asks_for_data: landing.asks_for_data,
            suits_next_step,
        };
        let mut best = at_landing(self.checks_on(execution, &landing.snapshot, evidence).await);
        let is_same_page = acted.before.url == landing.snapshot.url;
        evidence.refills_form = is_same_page && self.fills_form(&landing.snapshot);
        let record = acted.sent.iter().rev().find_map(|it| match it.decision {
            PolicyDecision::Creates(at) | PolicyDecision::Changes(at) => {
                Some((at, matches!(it.decision, PolicyDecision::Creates(_))))
            }
            _ => None,
        });
        let is_new = record.is_some_and(|(_, is_new)| is_new);
        let wanted = if is_new { 1 } else { self.entered.iter().filter(|(entry, _)| entry.is_content()).count() };
        let is_form_due =
            self.entered.iter().any(|(entry, _)| entry.is_content()) && (best.checks.len() < wanted || is_new);
        if is_form_due && !is_same_page && acted.before.url.starts_with("http") {
            let form = side_tab::open_anew(execution, &acted.before.url).await?;
            evidence.refills_form = self.fills_form(&form.snapshot);
            let checks = self.checks_on(execution, &form.snapshot, evidence).await;
            if checks.len() > best.checks.len() {
                best = ReadBack {
                    place: ReadBackPage::Form,
                    url: acted.before.url.clone(),
                    asks_for_data: form.asks_for_data,
                    ..at_landing(checks)
                };
            }
        }
        let goes_on =
            execution.plan.steps[acted.step + 1..execution.plan.cleanup_from].iter().any(|it| it.step.action.acts());
        match record {
            Some((at, true))
                if !evidence.refills_form && (best.checks.is_empty() || goes_on || !evidence.is_stored) =>
            {
                if let Some(place) = side_tab::find_record(execution, at, goes_on).await? {
                    let elsewhere = self.read_back_at(execution, at, &place, evidence).await?;
                    (evidence.is_stored, best) = (true, if best.checks.is_empty() { elsewhere } else { best });
                    self.places.insert(at, place);
                }
            }
            Some((_, true)) => {}
            _ if !evidence.is_stored => {
                best = self.read_back_of_deletion(execution, acted, landing, evidence).await?.unwrap_or(best)
            }
            Some((at, false)) if best.checks.len() < wanted && self.places.contains_key(&at) => {
                let elsewhere = self.read_back_at(execution, at, &self.places[&at], evidence).await?;
                best = if elsewhere.checks.len() > best.checks.len() { elsewhere } else { best };
            }
            _ => {}
        }
        if best.checks.is_empty() && !evidence.is_gone && !evidence.is_refused {
            best = self
                .read_back_on_earlier_pages(execution, acted, evidence)
                .await?
                .filter(|_| record.is_none())
                .unwrap_or_else(|| at_landing(changes));
        }
        if best.url == landing.snapshot.url && best.search.is_empty() {
            best = ReadBack { place: ReadBackPage::Landing, suits_next_step, ..best };
        }
        self.seen.read_backs.extend((!best.checks.is_empty()).then_some((acted.step, best)));
        Ok(())
    }

    fn fills_form(&self, snapshot: &PageSnapshot) -> bool {
        let typed = self.entered.iter().filter(|(entry, _)| entry.is_marker());
        typed.into_iter().any(|(entry, target)| {
            let is_its = |field: &&FieldState| {
                field.target == *target || crate::execution::label_of(&field.target).contains(&entry.label)
            };
            snapshot.fields.iter().filter(is_its).any(|field| bare(&field.value) == bare(&entry.value))
        })
    }

    /// An expectation for each entry that the page shows. Notes whether that shows it to be stored.
    async fn checks_on(
        &self,
        execution: &Execution<'_>,
        snapshot: &PageSnapshot,
        evidence: &mut Evidence,
    ) -> Vec<(String, Expect)> {
        let mut checks = Vec::new();
        // A search repeats what it was asked for.
        let is_echo = |entry: &Entry| route::query(&snapshot.url).iter().any(|(_, value)| carries(value, &entry.value));
        for (entry, target) in self.entered.iter().filter(|(it, _)| it.is_content() || it.kind == EntryKind::Pick) {
            let in_field =
                first_that_holds(execution, in_field(entry, target, snapshot)).await.filter(|_| !is_echo(entry));
            let is_shown = (entry.is_marker() || entry.kind == EntryKind::File)
                && snapshot.lines.iter().any(|line| carries(line, &entry.value));
            // A box that is not ticked, or a field that is empty, is so on any page.
            let is_telling = entry.before != entry.value && !["", "false"].contains(&&*entry.value);
            evidence.is_stored |= (in_field.is_some() && is_telling && entry.kind != EntryKind::Pick)
                || (is_shown && self.is_fresh(execution, entry) && !is_echo(entry));
            let check = match in_field {
                None if is_shown => first_that_holds(execution, in_text(&entry.value)).await,
                in_field => in_field,
            };
            checks.extend(
                check.map(|check| (self.is_fresh(execution, entry), entry.is_marker(), entry.label.clone(), check)),
            );
        }
        checks.sort_by_key(|(is_fresh, is_marker, ..)| (!is_fresh, !is_marker));
        // A default that happens to be what was entered shows nothing by itself.
        let has_marker = self.entered.iter().any(|(entry, _)| entry.is_marker());
        let is_about_it = checks.first().is_some_and(|(_, is_marker, ..)| *is_marker || !has_marker);
        checks.into_iter().filter(|_| is_about_it).map(|(.., label, check)| (label, check)).collect()
    }

    async fn read_back_at(
        &self,
        execution: &mut Execution<'_>,
        at: usize,
        place: &ListPage,
        evidence: &mut Evidence,
    ) -> Result<ReadBack> {
        let (mut read_back, snapshot) = open_place(execution, at, place).await?;
        read_back.checks = self.checks_on(execution, &snapshot, evidence).await;
        read_back.checks.retain(|_| !place.is_paged);
        // The page may repeat the search, so only a row will do.
        read_back.checks.retain(|(_, check)| {
            place.search.is_none()
                || check.target().is_some_and(|it| it.role.is_some() && it.role.as_deref() != Some("heading"))
        });
        Ok(read_back)
    }

    /// For what no record of the ledger stands for, such as an edit that shows only on a page before its form.
    async fn read_back_on_earlier_pages(
        &self,
        execution: &mut Execution<'_>,
        acted: &ActionRecord<'_>,
        evidence: &mut Evidence,
    ) -> Result<Option<ReadBack>> {
        let has_fresh = self.entered.iter().any(|(entry, _)| self.is_fresh(execution, entry));
        let is_ledgers = acted.sent.iter().any(|it| matches!(it.decision, PolicyDecision::Creates(_)));
        let visited = execution.gate.as_ref().map(|gate| gate.state().visited.clone()).unwrap_or_default();
        let pages = step_context::pages_around(execution, &visited, &acted.before.url);
        for url in
            pages.iter().filter(|url| has_fresh && !is_ledgers && ![&acted.before.url, &acted.after.url].contains(url))
        {
            let ReloadedPage { snapshot, asks_for_data } = side_tab::open_anew(execution, url).await?;
            let checks = self.checks_on(execution, &snapshot, evidence).await;
            if !checks.is_empty() {
                let (place, url) = (ReadBackPage::Elsewhere, url.clone());
                return Ok(Some(ReadBack {
                    place,
                    url,
                    search: Vec::new(),
                    checks,
                    asks_for_data,
                    suits_next_step: false,
                }));
            }
        }
        Ok(None)
    }

    /// Looks whether a record of the run's is still where it was.
    async fn read_back_of_deletion(
        &mut self,
        execution: &mut Execution<'_>,
        acted: &ActionRecord<'_>,
        landing: &ReloadedPage,
        evidence: &mut Evidence,
    ) -> Result<Option<ReadBack>> {
        let Some(gate) = execution.gate.clone() else { return Ok(None) };
        let named = Vec::from_iter(
            acted
                .sent
                .iter()
                .filter_map(|it| if let PolicyDecision::Changes(at) = it.decision { Some(at) } else { None }),
        );
        let mut places = Vec::from_iter(
            self.places
                .iter()
                .filter(|(at, _)| named.is_empty() || named.contains(at))
                .map(|(at, place)| (*at, place.clone())),
        );
        places.sort_by_key(|(at, _)| *at);
        for (at, place) in places {
            let (mut read_back, snapshot) = open_place(execution, at, &place).await?;
            if snapshot.url.is_empty()
                || snapshot.asks_password != landing.snapshot.asks_password
                || snapshot.asks_password
                || side_tab::sees_record(execution, at).await?.is_some()
            {
                continue;
            }
            let marker = {
                let record = &mut gate.state().policy.ledger.records[at];
                record.state = if named.contains(&at) { RecordState::Gone } else { record.state };
                record.markers[0].clone()
            };
            self.places.remove(&at);
            evidence.is_gone = true;
            let role = if snapshot.rows > 0 || place.search.is_some() { Some("row") } else { None };
            let target = role.map_or_else(|| Target::by_text(&*marker), |role| with_text(role, &marker));
            read_back.checks = vec![(String::new(), counted(target, Count::Exactly(0)))];
            return Ok(Some(read_back).filter(|_| !place.is_paged));
        }
        Ok(None)
    }

    /// For an action that enters nothing: a line that it has brought or taken away for good.
    async fn changes_on(
        &self,
        execution: &Execution<'_>,
        acted: &ActionRecord<'_>,
        anew: &PageSnapshot,
    ) -> Vec<(String, Expect)> {
        let (before, after, unique) = (acted.before, acted.after, &execution.scope.unique);
        let came = after.lines.iter().filter(|line| !before.lines.contains(line) && anew.lines.contains(line));
        let came = came
            .filter_map(|line| wording(line, unique))
            .filter(|text| !before.lines.iter().any(|line| line.contains(text)));
        let went = before.lines.iter().filter(|line| !anew.lines.contains(line) && !after.lines.contains(line));
        let went = went.filter_map(|line| self.stored.iter().find(|value| carries(line, value)));
        let absences = went.map(|value| counted(Target::by_text(&**value), Count::Exactly(0)));
        let check =
            first_that_holds(execution, absences.chain(came.take(3).flat_map(|text| in_text(&text))).collect()).await;
        Vec::from_iter(check.map(|check| (String::new(), check)))
    }
}

/// The way to that place, with no checks yet, and what the place shows.
async fn open_place(execution: &mut Execution<'_>, at: usize, place: &ListPage) -> Result<(ReadBack, PageSnapshot)> {
    let ReloadedPage { mut snapshot, asks_for_data } = side_tab::open_anew(execution, &place.url).await?;
    let marker =
        execution.gate.as_ref().and_then(|gate| gate.state().policy.ledger.records[at].markers.first().cloned());
    let (mut url, mut search) = (place.url.clone(), Vec::new());
    if let Some((target, marker)) = place.search.as_ref().zip(marker) {
        side_tab::search(execution, target, &marker).await?;
        snapshot = side_tab::look(execution).await;
        // An address that holds the search saves the steps, unless it holds it in a form that no flow could write.
        match route::query(&snapshot.url).iter().any(|(_, value)| *value == marker) && !asks_for_data {
            true => url.clone_from(&snapshot.url),
            false => search = searching(target, &marker).into(),
        }
        snapshot.url.clone_from(&place.url);
    }
    Ok((
        ReadBack {
            place: ReadBackPage::Elsewhere,
            url,
            search,
            checks: Vec::new(),
            asks_for_data,
            suits_next_step: false,
        },
        snapshot,
    ))
}

async fn first_that_holds(execution: &Execution<'_>, candidates: Vec<Expect>) -> Option<Expect> {
    for expect in candidates {
        if side_tab::holds(execution, &expect).await {
            return Some(expect);
        }
    }
    None
}

/// The ways to expect that a field holds what was entered. The app may write that in its own way.
fn in_field(entry: &Entry, target: &Target, snapshot: &PageSnapshot) -> Vec<Expect> {
    let about = |target: &Target, check| Expect::that(Condition::Element(target.clone(), check));
    let same = snapshot
        .fields
        .iter()
        .filter(|field| !field.is_toggle && !entry.value.is_empty() && bare(&field.value) == bare(&entry.value));
    match entry.kind {
        EntryKind::Choice | EntryKind::Pick if ["true", "false"].contains(&&*entry.value) => {
            vec![Expect { negated: entry.value == "false", ..about(target, ElementCheck::Is(ElementState::Checked)) }]
        }
        EntryKind::Text | EntryKind::Choice => {
            let in_editor =
                TextRule { test: TextTest::Contains(entry.value.clone()), ignore_case: false, flags: String::new() };
            let by_flow = [entry.value.as_str()]
                .into_iter()
                .chain(same.clone().map(|field| &*field.value))
                .filter(|_| !target.is_empty());
            let by_flow = by_flow.map(|value| about(target, ElementCheck::Value(value.into())));
            let by_page = same
                .clone()
                .filter(|_| entry.is_marker())
                .map(|field| about(&field.target, ElementCheck::Value(field.value.as_str().into())));
            by_flow
                .chain(by_page)
                .chain((entry.is_marker() && !target.is_empty()).then(|| about(target, ElementCheck::Text(in_editor))))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The ways to expect a text, those first that no message of the app's could satisfy.
fn in_text(text: &str) -> Vec<Expect> {
    let targets = [
        with_text("row", text),
        Target::by_role("heading", Some(text)),
        with_text("listitem", text),
        Target::by_role("link", Some(text)),
        Target::by_text(text),
    ];
    let some = Count::Between { min: Some(1), max: None };
    targets.into_iter().flat_map(|target| [Expect::visible(target.clone()), counted(target, some)]).collect()
}

fn with_text(role: &str, text: &str) -> Target {
    Target { text: Some(text.into()), ..Target::by_role(role, None) }
}

fn counted(target: Target, count: Count) -> Expect {
    Expect::that(Condition::Element(target, ElementCheck::Count(count)))
}
