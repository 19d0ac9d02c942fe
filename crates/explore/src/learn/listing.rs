//! Checking a list's search, filters and order against the own record, whose values are known.

use std::rc::Rc;

use trodden_flow::template::{self, placeholder};
use trodden_flow::{Action, Choice, ElementCheck, Expect, Step, Target};
use trodden_page_model::inventory::Inventory;
use trodden_traffic::RecordState;
use trodden_traffic::route::is_id;

use super::kind::{Kind, Listing, Place, Sibling};
use super::worker::{Finding, Worker};
use crate::controls::is_of_other_run;
use crate::filters::{self, Filter, FilterControl};
use crate::searching::type_search;
use crate::visit::{VisitResult, marker_at, outcome, passed};
use crate::wording::{ByWording, Purpose};

/// No record is made so deep, so none has its marker.
const UNUSED_DEPTH: usize = 8;
const MOST_FILTERS: usize = 2;
const MOST_CHOICES: usize = 4;

impl Worker<'_> {
    pub async fn check_list(&mut self, kind: &Rc<Kind>) -> VisitResult<Finding> {
        let list = kind.list.as_ref().ok_or("it is in no list")?;
        self.has_pressed = true;
        let search = outcome(self.check_search(kind, list).await)?.inspect_err(|why| self.log(format!("  {why}")));
        let mut listing = Listing { search: search.unwrap_or_default(), ..Listing::default() };
        self.follow(&list.checked()).await?;
        let page = self.visit.look().await?;
        for filter in filters::find(&page).iter().take(MOST_FILTERS) {
            listing.filters.extend(passed(self.check_filter(kind, list, filter).await)?.unwrap_or_default());
        }
        listing.order = passed(self.check_order(kind, &page).await)?;
        let found = listing.checks().join(", ");
        kind.learnt.borrow_mut().listing = listing;
        Ok(Finding(format!("checks: {found}"), false))
    }

    /// Its name finds it, and another word does not.
    async fn check_search(&mut self, kind: &Kind, list: &Place) -> VisitResult<Vec<Step>> {
        let row = list.shown.target().ok_or("it has no row")?;
        // A list may repeat in a row of its own what it has not found.
        let name = kind.filling.name().filter(|name| row.has_text.is_some() && list.texts.iter().any(|it| it == name));
        let shown = Expect::visible(name.map_or(row.clone(), |name| row.has_text(name)));
        let no_word = marker_at(UNUSED_DEPTH);
        self.visit.renew_marker(UNUSED_DEPTH);
        self.visit.seek(kind.depth);
        for sought in [Some(&*kind.marker()), kind.filling.name()].into_iter().flatten() {
            self.visit.cut();
            let page = self.follow(&kind.to_list).await?;
            let to_list = self.visit.cut();
            let mut searches = [(sought, shown.clone()), (&*no_word, list.gone.clone())];
            // Only what changes the list tells whether the box needs Enter.
            searches.rotate_left(usize::from(page.own_row.is_some()));
            let [(first, result), (second, other_result)] = searches;
            let Some(needs_enter) = type_search(&mut self.visit, first, None, result).await? else { continue };
            let first = self.visit.cut();
            if type_search(&mut self.visit, second, Some(needs_enter), other_result).await?.is_some() {
                let second = self.visit.cut();
                // A list that is still loading lacks the record too, so that has to be seen before it can go.
                let seeing = if page.own_row.is_some() { second.clone() } else { Vec::new() };
                return Ok([to_list, seeing, first, second].concat());
            }
        }
        Err("its name does not find it".into())
    }

    /// One choice keeps it, and another drops it.
    async fn check_filter(&mut self, kind: &Kind, list: &Place, filter: &Filter<'_>) -> VisitResult<Vec<Step>> {
        let (mut keeping, mut dropping) = (None, None);
        for choice in choices_of(filter).into_iter().take(MOST_CHOICES) {
            self.visit.cut();
            self.follow(&list.reached()).await?;
            self.visit.replay_within(&[choice], crate::visit::brief()).await?;
            let page = self.visit.glance().await?;
            let has_more = page.controls_for(Purpose::NextPage).any(|it| !it.is_disabled);
            // Without its search, a long list may have the record on a later page tomorrow.
            if list.steps != kind.to_list && !page.url.contains(&kind.marker()) {
                break;
            } else if self.visit.expect_now(list.shown.clone()).await? {
                keeping = keeping.or(Some(self.visit.cut()));
            } else if page.status < 400 && !has_more && self.visit.expect_now(list.gone.clone()).await? {
                dropping = dropping.or(Some(self.visit.cut()));
            }
            if let Some((keeping, dropping)) = keeping.as_deref().zip(dropping.as_deref()) {
                return Ok([keeping, dropping].concat());
            }
        }
        Err("no two choices tell it apart".into())
    }

    /// For a list that is too short to have an order: a second record gives it one.
    async fn check_order(&mut self, kind: &Rc<Kind>, page: &Inventory) -> VisitResult<Sibling> {
        let table = page
            .list()
            .filter(|it| it.keys.texts.iter().filter(|it| !is_of_other_run(it)).count() == 1)
            .ok_or("it has other records")?;
        let column = table.columns.iter().find(|it| it.texts.concat().contains(&kind.marker()) && it.sorter.is_some());
        let (cells, sorter) = column
            .and_then(|it| Some((&it.cells, it.sorter.as_ref()?)))
            .ok_or("its name is in no column that sorts")?;
        let removal = if kind.goes_with_parent() { Some(Vec::new()) } else { kind.deleting() };
        let removal = removal.filter(|_| kind.list.as_ref().is_some_and(|it| it.steps == kind.to_list));
        let (making, removal) =
            (for_sibling(kind, &kind.creating()), for_sibling(kind, &removal.ok_or("it needs no second")?));
        let checked = async {
            self.visit.make_record(kind.depth + 1, &[], &kind.grant, &making).await?;
            self.visit.note_record(self.visit.marker(), RecordState::Stored);
            self.sort_both_ways(&kind.to_list, cells, sorter).await
        };
        let checked = passed(checked.await)?;
        let removed = passed(self.visit.remove_record(&removal).await)?;
        self.learner.knowledge.borrow_mut().has_stray_record |= removed.is_none();
        self.visit.seek(kind.depth);
        let steps = removed.and(checked).ok_or("its header does not sort both ways")?;
        Ok(Sibling { making, removal, steps })
    }

    /// The two names are in any order, so one way alone would hold by chance in every other run.
    async fn sort_both_ways(&mut self, route: &[Step], cells: &Target, sorter: &Target) -> VisitResult<Vec<Step>> {
        self.visit.cut();
        self.follow(route).await?;
        self.visit.take(Expect::at_least(cells, 2)).await?;
        let mut orders = Vec::new();
        for _ in 0..2 {
            self.visit.try_click(sorter).await?;
            let page = self.visit.glance().await?;
            let column = page.lists.iter().flat_map(|it| &it.columns).find(|it| it.cells == *cells);
            let order = column.and_then(|it| it.order).filter(|it| !orders.contains(it)).ok_or("it is not sorted")?;
            self.visit.take(Expect::element(cells, ElementCheck::Sorted(order))).await?;
            orders.push(order);
        }
        Ok(self.visit.cut())
    }
}

/// The steps that make each choice. One that names another record may be gone tomorrow.
fn choices_of(filter: &Filter<'_>) -> Vec<Step> {
    match &filter.means {
        FilterControl::Links(links) => {
            let is_lasting = |url: &str| links.len() <= 2 || !url.rsplit('=').next().is_some_and(is_id);
            links.iter().filter(|it| it.url.as_deref().is_some_and(is_lasting)).filter_map(|it| it.click()).collect()
        }
        FilterControl::Field(field) => {
            let options = field
                .options
                .iter()
                .filter(|it| !it.value.is_empty() && !is_id(&it.value) && !is_of_other_run(&it.label));
            options.map(|it| Action::select(&field.target, Choice::Either(it.label.clone())).into()).collect()
        }
        FilterControl::Menu(_) => Vec::new(),
    }
}

/// The same steps for a second record of the kind, which has the next marker and ids of its own.
fn for_sibling(kind: &Kind, steps: &[Step]) -> Vec<Step> {
    let renamed = |name: &str| format!("second_{name}");
    let names = kind.ids.iter().map(|id| (placeholder(&id.variable), placeholder(&renamed(&id.variable))));
    let names = Vec::from_iter(names.chain([(kind.marker(), marker_at(kind.depth + 1))]));
    let change = |text: &str| names.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    let changed = |step: &Step| {
        let mut action =
            template::rewrite(&step.action, |text, _| Ok(change(text))).expect("one placeholder is as good as another");
        if let Action::Store(store) = &mut action
            && kind.ids.iter().any(|id| id.variable == store.variable)
        {
            store.variable = renamed(&store.variable);
        }
        Step { action, ..step.clone() }
    };
    steps.iter().map(changed).collect()
}
