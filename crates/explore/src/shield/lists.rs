//! What a list must do with any data: search, filter, sort and page.

use std::rc::Rc;

use trodden_common::{Error, Result};
use trodden_flow::{Action, Choice, ElementCheck, Expect, Step, Target, Text, TextTest};
use trodden_page_model::inventory::{Column, Field, Inventory, List};
use trodden_traffic::words::{FILTER, PROMPT, SEARCH, YES};

use crate::address::template_of;
use crate::crawler::crawl::CrawledPage;
use crate::filters::{self, Filter, FilterControl};
use crate::learn::Kind;
use crate::searching::type_search;
use crate::shield::counter::Counter;
use crate::shield::pages::{area_of, name_of};
use crate::shield::plan::{Draft, ProbeResults, Topic, capitalised};
use crate::visit::{Site, Visit, VisitResult, outcome};
use crate::wording::{ByWording, Purpose};

const MOST_FILTERS: usize = 2;
const COLUMNS_SORTED: usize = 2;

struct Probe<'a> {
    site: &'a Site,
    seen: &'a CrawledPage,
    list: &'a List,
}

pub async fn probed(site: &Site, seen: &CrawledPage, kinds: &[Rc<Kind>]) -> Result<ProbeResults> {
    let area = &area_of(kinds, &seen.path);
    let mut probed = ProbeResults::default();
    let Some(list) = seen.page.list().filter(|list| list.keys.texts.len() > 1) else { return Ok(probed) };
    let (probe, name, template) = (Probe { site, seen, list }, name_of(seen, kinds), template_of(&seen.path));
    let mut note = |what: String, title: String, goal: &str, tried: VisitResult<Vec<Step>>| {
        match outcome(tried)? {
            Ok(steps) => {
                let draft = Draft::new(
                    Topic::Lists,
                    area,
                    &format!("{template} {what}"),
                    capitalised(&title),
                    goal.to_owned(),
                    steps,
                );
                probed.drafts.push(Draft { reads: vec![area.to_owned()], ..draft });
            }
            Err(why) => probed.lacks(format!("{what} on {template}"), why),
        }
        Ok::<_, Error>(())
    };
    if seen.page.search.is_some() {
        let goal = "A word that no record has finds nothing, and a record's own words find it";
        note("search".into(), format!("search narrows {name}"), goal, probe.search().await)?;
    }
    let mut filters = filters::find(&seen.page);
    filters.sort_by_key(|filter| !list.columns.iter().any(|column| column.name.eq_ignore_ascii_case(&filter.name)));
    for filter in filters.iter().take(MOST_FILTERS) {
        let title = if matches!(filter.means, FilterControl::Menu(_)) {
            format!("a filter narrows {name}")
        } else {
            format!("the {} filter narrows {name}", filter.name.replace('_', " ").to_lowercase())
        };
        note(
            format!("the filter \"{}\"", filter.name),
            title,
            "Only the records that were asked for are left",
            probe.filter(filter).await,
        )?;
    }
    if list.columns.iter().any(|column| column.sorter.is_some()) {
        note(
            "sorting".into(),
            format!("{name} can be sorted"),
            "A column's header puts the rows in that column's order",
            probe.sort().await,
        )?;
    }
    let next = seen
        .page
        .controls_for(Purpose::NextPage)
        .filter(|next| !next.is_disabled && next.target.is_some())
        .min_by_key(|next| Purpose::NextPage.rank(next));
    if let Some(next) = next.and_then(|next| next.target.as_ref()) {
        note(
            "paging".into(),
            format!("{name} has a second page"),
            "Page 2 has records, and not those of page 1",
            probe.page(next).await,
        )?;
    }
    Ok(probed)
}

/// The first cell of the column. A list that is no table is known by its first link.
pub fn first_key(page: &Inventory, column: &Column) -> Target {
    let first = column.cells.first();
    let has_link =
        page.controls.iter().any(|it| it.row == Some(0) && it.url.is_some() && !it.name.is_empty() && !it.is_hidden);
    let is_crowded =
        page.controls.iter().filter(|it| it.row == Some(0) && it.column.as_ref() == Some(&column.name)).count() > 1;
    if has_link && (column.name.is_empty() || is_crowded) {
        Target::by_role("link", None).has_text(Text::pattern(r"\S")).within(&first).first()
    } else {
        first
    }
}

impl<'a> Probe<'a> {
    async fn open(&self, counts: bool) -> VisitResult<(Visit<'a>, Option<Counter>)> {
        let mut visit = self.site.visit().await?;
        visit.replay(&self.seen.route()).await?;
        visit.look().await?;
        let counter = match Counter::find(&self.seen.page).filter(|_| counts) {
            Some(counter) => counter.store(&mut visit).await?.then_some(counter),
            None => None,
        };
        Ok((visit, counter))
    }

    async fn store_first(&self, visit: &mut Visit<'_>, column: &Column, name: &str) -> VisitResult {
        visit.take(Action::store_text(&first_key(&self.seen.page, column), name)).await
    }

    async fn search(&self) -> VisitResult<Vec<Step>> {
        let is_words = |column: &&Column| {
            column.texts.iter().all(|text| text.contains(char::is_alphabetic)) && column.name != self.list.keys.name
        };
        for column in [&self.list.keys].into_iter().chain(self.list.columns.iter().filter(is_words).take(2)) {
            let (mut visit, counter) = self.open(true).await?;
            self.store_first(&mut visit, column, "wanted").await?;
            let none = Expect::count(&column.cells, 0);
            let Some(needs_enter) = type_search(&mut visit, "{{unique}}", None, none).await? else {
                return Err("a word that no record has does not empty the list".into());
            };
            let found = Expect::at_least(&column.cells.has_text("{{wanted}}"), 1);
            if type_search(&mut visit, "{{wanted}}", Some(needs_enter), found).await?.is_some() {
                if let Some(counter) = counter {
                    counter.expect_changed(&mut visit).await?;
                }
                return Ok(visit.cut());
            }
        }
        Err("the first record is not found by its own words".into())
    }

    async fn filter(&self, filter: &Filter<'_>) -> VisitResult<Vec<Step>> {
        let (mut visit, counter) = self.open(true).await?;
        let chosen = match &filter.means {
            FilterControl::Links(links) => {
                let link = links[self.best_choice(links.iter().map(|link| &link.name))?];
                visit.click(link.target.as_ref().ok_or("it has no target")?).await?;
                link.name.clone()
            }
            FilterControl::Field(field) => self.choose(&mut visit, field).await?,
            FilterControl::Menu(button) => {
                visit.click(button.target.as_ref().ok_or("it has no target")?).await?;
                let field = self.reveal_field(&mut visit).await?;
                self.choose(&mut visit, &field).await?
            }
        };
        let mut after = visit.look_beyond(&self.seen.page).await?;
        let apply = after
            .controls
            .iter()
            .find(|it| it.submits && [FILTER, SEARCH, YES].iter().any(|list| list.are_in(&it.name)));
        let is_unchanged = after.list().is_some_and(|list| list.keys.texts == self.list.keys.texts);
        if let Some(apply) = apply
            .and_then(|it| it.target.clone())
            .filter(|_| is_unchanged && !matches!(filter.means, FilterControl::Links(_)))
        {
            visit.click(&apply).await?;
            after = visit.look().await?;
        }
        let mut is_shown = false;
        let shown = if chosen.starts_with("{{") { visit.value("chosen").to_owned() } else { chosen.clone() };
        let column = self.column_with(&shown).or_else(|| {
            self.list.columns.iter().find(|column| {
                after.list().is_some_and(|list| {
                    list.columns.iter().any(|now| {
                        now.name == column.name && now.texts.iter().all(|text| text.eq_ignore_ascii_case(&shown))
                    })
                })
            })
        });
        if let Some(column) =
            column.filter(|column| !column.texts.iter().all(|text| text.to_lowercase().contains(&shown.to_lowercase())))
        {
            is_shown = visit.expect(Expect::count(&column.cells.has_not_text(chosen.clone()), 0)).await?;
        }
        if let Some(counter) = counter {
            is_shown |= counter.expect_changed(&mut visit).await?;
        }
        let has_rows = visit.expect_now(Expect::at_least(&self.list.keys.cells, 1)).await?;
        if is_shown && has_rows {
            Ok(visit.cut())
        } else {
            Err("neither a column nor a count shows what it does".into())
        }
    }

    fn column_with(&self, text: &str) -> Option<&'a Column> {
        self.list.columns.iter().find(|column| column.texts.iter().any(|cell| cell.eq_ignore_ascii_case(text)))
    }

    /// One that a column shows, if there is any, since that column can then be checked.
    fn best_choice<'n>(&self, names: impl Iterator<Item = &'n String>) -> VisitResult<usize> {
        let real =
            names.enumerate().filter(|(_, name)| name.contains(char::is_alphanumeric) && !PROMPT.are_said_in(name));
        real.min_by_key(|(_, name)| self.column_with(name).is_none())
            .map(|(at, _)| at)
            .ok_or("it offers nothing to choose".into())
    }

    /// Gives the choice as the flow has it.
    async fn choose(&self, visit: &mut Visit<'_>, field: &Field) -> VisitResult<String> {
        if field.kind == "select" {
            let option = &field.options[self.best_choice(field.options.iter().map(|option| &option.label))?].label;
            visit.take(Action::select(&field.target, Choice::Either(option.clone()))).await?;
            return Ok(option.clone());
        }
        visit.click(&field.target).await?;
        let page = visit.look().await?;
        let options: Vec<_> =
            page.controls.iter().filter(|control| control.role == "option").map(|option| &option.name).collect();
        let nth = self.best_choice(options.iter().copied())?;
        // What can be typed into usually offers records, and those are not there to stay.
        if field.kind == "autocomplete" {
            visit.take(Action::store_text(&Target::by_role("option", None).nth(nth), "chosen")).await?;
            visit.click(&Target::by_role("option", None).nth(nth)).await?;
            return Ok("{{chosen}}".to_owned());
        }
        visit.click(&Target::by_role("option", Some(options[nth])).exact()).await?;
        Ok(options[nth].clone())
    }

    /// The menu is open. It has the fields, or an item for each.
    async fn reveal_field(&self, visit: &mut Visit<'_>) -> VisitResult<Field> {
        let new_field = |page: &Inventory| {
            let is_new = |field: &&Field| !self.seen.page.fields().any(|old| old.key() == field.key());
            page.fields()
                .filter(is_new)
                .find(|field| matches!(field.kind.as_str(), "select" | "picker" | "autocomplete"))
                .cloned()
        };
        let menu = visit.look().await?;
        if let Some(field) = new_field(&menu) {
            return Ok(field);
        }
        // A column with few different values is most likely chosen from a list.
        let variety = |name: &str| {
            let column = self.list.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))?;
            Some(column.texts.iter().collect::<std::collections::HashSet<_>>().len())
        };
        let items = menu.controls.iter().filter(|it| {
            !self.seen.page.controls.iter().any(|old| old.name == it.name) || it.role.starts_with("menuitem")
        });
        let item = items
            .filter_map(|item| Some((variety(&item.name)?, item.target.as_ref()?)))
            .min_by_key(|(variety, _)| *variety);
        visit.click(item.ok_or("it offers no filter for any column")?.1).await?;
        new_field(&visit.look().await?).ok_or("it brings no field to choose from".into())
    }

    async fn sort(&self) -> VisitResult<Vec<Step>> {
        let (mut visit, _) = self.open(false).await?;
        let variety = |column: &Column| column.texts.iter().collect::<std::collections::HashSet<_>>().len();
        let mut columns: Vec<_> =
            self.list.columns.iter().filter(|column| column.sorter.is_some() && variety(column) > 1).collect();
        columns.sort_by_key(|column| (column.order.is_some(), usize::MAX - variety(column)));
        let (mut sorted, mut page) = (0, self.seen.page.clone());
        let order_of =
            |page: &Inventory, name: &str| page.list()?.columns.iter().find(|column| column.name == name)?.order;
        for column in columns.into_iter().take(COLUMNS_SORTED + 1) {
            let before = (visit.steps.len(), order_of(&page, &column.name));
            visit.click(column.sorter.as_ref().expect("only such are taken")).await?;
            page = visit.look_beyond(&page).await?;
            match order_of(&page, &column.name).filter(|order| Some(order) != before.1.as_ref()) {
                Some(order)
                    if visit.expect_now(Expect::element(&column.cells, ElementCheck::Sorted(order))).await? =>
                {
                    sorted += 1
                }
                _ => visit.steps.truncate(before.0),
            }
            if sorted == COLUMNS_SORTED {
                break;
            }
        }
        if sorted > 0 { Ok(visit.cut()) } else { Err("no header puts its column in an order that can be told".into()) }
    }

    async fn page(&self, next: &Target) -> VisitResult<Vec<Step>> {
        let (mut visit, _) = self.open(false).await?;
        self.store_first(&mut visit, &self.list.keys, "first").await?;
        visit.click(next).await?;
        let is_first = ElementCheck::Text(TextTest::Equals("{{first}}".into()).into());
        if visit.expect(Expect::element(&first_key(&self.seen.page, &self.list.keys), is_first).negate()).await? {
            Ok(visit.cut())
        } else {
            Err("page 2 begins with the same record as page 1".into())
        }
    }
}
