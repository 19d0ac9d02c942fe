//! Expecting that a page shows what was entered.

use trodden_flow::{ElementCheck, Expect, Step, Target, Text, TextRule, TextTest};
use trodden_page_model::inventory::Inventory;

use super::form::{Entry, Format, holding};
use super::kind::Kind;
use super::worker::Worker;
use crate::visit::{Visit, VisitResult};

/// Notes an expectation for each entry that the page shows, and leaves the others in `entries`. With `before`, a field that
/// still holds what it did there has not kept its entry.
pub async fn read_entries(
    visit: &mut Visit<'_>,
    page: &Inventory,
    entries: &mut Vec<Entry>,
    is_list: bool,
    before: Option<&Inventory>,
) -> VisitResult {
    for entry in std::mem::take(entries) {
        let Some(given) = entry.given.clone().filter(|_| entry.field.kind != "password") else { continue };
        let given = if matches!(entry.format(), Some(Format::File(_))) {
            given.rsplit_once('.').map_or(&*given, |it| it.0).to_owned()
        } else {
            given
        };
        let in_page = |page: &Inventory| {
            page.fields().find(|field| field.key() == entry.field.key() && field.kind != "file").cloned()
        };
        let mut signs = Vec::new();
        if let Some(field) = in_page(page).filter(|_| !is_list) {
            signs.push(holding(&field, &given));
            let rule = TextRule { ignore_case: true, ..TextTest::Equals(given.clone()).into() };
            signs.extend(
                given
                    .contains("{{")
                    .then(|| Expect::element(&field.target, ElementCheck::Value(Text::Rule(rule.into())))),
            );
            // The app may write a number, a date or a slug in its own way.
            let has_changed =
                !field.value.is_empty() && before.and_then(in_page).is_none_or(|old| old.value != field.value);
            let is_rewritten = entry.format().is_some()
                && has_changed
                && !field.value.ends_with('…')
                && field.value != entry.field.value;
            signs.extend(is_rewritten.then(|| holding(&field, &field.value)));
        }
        // A short value, such as a number, could be a part of anything on a page.
        let text = entry
            .shown
            .clone()
            .or(entry.format().map(|_| given.clone()))
            .filter(|it| it.contains("{{") || it.len() >= 4);
        match (text, page.own_row.as_ref().filter(|_| is_list)) {
            // The row is found by its name.
            (Some(text), Some(_))
                if page.lists.iter().all(|it| it.columns.is_empty())
                    && text.ends_with("}}")
                    && page.marked.iter().any(|it| it.contains(&text)) =>
            {
                continue;
            }
            (Some(text), Some(row)) if row.text.contains(&text) => {
                let contains = ElementCheck::Text(TextTest::Contains(text.clone()).into());
                let column = page
                    .lists
                    .iter()
                    .flat_map(|it| &it.columns)
                    .find(|it| it.texts.iter().any(|cell| cell.contains(&text)));
                let cell = column.map(|it| Target { within: None, ..it.cells.clone() }.within(&row.target));
                signs.extend(
                    cell.into_iter()
                        .chain([row.target.clone()])
                        .map(|target| Expect::element(&target, contains.clone())),
                );
            }
            (Some(text), None) if page.marked.iter().any(|it| it.contains(&text)) => {
                signs.push(Expect::visible(Target { only_visible: true, ..Target::by_text(text) }.first()));
            }
            _ => {}
        }
        if !visit.expect_some(signs, 1).await? {
            entries.push(entry);
        }
    }
    Ok(())
}

impl Worker<'_> {
    /// At the end of `route`, which the tab is at: reads back those of the new record's entries that nothing has yet.
    pub async fn read_back(&mut self, kind: &Kind, route: &[Step], page: &Inventory) -> VisitResult {
        let mut unread = kind.learnt.borrow().unread.clone();
        self.visit.steps = route.to_vec();
        read_entries(&mut self.visit, page, &mut unread, false, None).await?;
        let learnt = &mut *kind.learnt.borrow_mut();
        if self.visit.steps.len() > route.len() && unread.len() < learnt.unread.len() {
            learnt.readings.push(self.visit.steps.clone());
            learnt.unread = unread;
        }
        self.visit.steps.truncate(route.len());
        Ok(())
    }
}
