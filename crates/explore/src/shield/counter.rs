//! The number of records that a list says it has.

use trodden_common::pattern;
use trodden_flow::{Action, Expect, Store, Target, Text};
use trodden_page_model::inventory::Inventory;

use crate::visit::{Visit, VisitResult, passed};
use crate::wording::{ByWording, Purpose};

/// A pattern in two halves, with the number between them.
pub struct Counter {
    before: String,
    after: String,
}

impl Counter {
    /// Such as "1-10 of 42" or "42 books".
    pub fn find(page: &Inventory) -> Option<Self> {
        let rows = page.list()?.keys.texts.len();
        let has_more = page.controls_for(Purpose::NextPage).any(|next| !next.is_disabled);
        let is_total = |number: &str| {
            number.replace(',', "").parse().is_ok_and(|total: usize| total == rows || (has_more && total > rows))
        };
        let cells: Vec<_> = page.lists.iter().flat_map(|list| &list.columns).flat_map(|column| &column.texts).collect();
        let texts = || page.texts.iter().rev().filter(|text| !cells.contains(text));
        let range = pattern(r"\d(?:\s*[-–]\s*| \p{L}+ )[\d,]+\s+(\p{L}+|/)\s+([\d,]+)");
        if let Some(found) = texts().filter_map(|text| range.captures(text)).find(|found| is_total(&found[2])) {
            return Some(Self { before: format!(r"\d\s+{}\s+", &found[1]), after: r"\b".into() });
        }
        let counted = pattern(r"(?:^|\s)([\d,]+) (\p{L}{3,}?)(?:ies|es|s)\b");
        if let Some(found) = texts().filter_map(|text| counted.captures(text)).find(|found| is_total(&found[1])) {
            return Some(Self { before: r"\b".into(), after: format!(r"\s+{}", &found[2]) });
        }
        let bracketed = pattern(r"^(\p{L}+) \(([\d,]+)\)$");
        let found = texts().filter_map(|text| bracketed.captures(text)).find(|found| is_total(&found[2]))?;
        Some(Self { before: format!(r"{}\s+\(", &found[1]), after: r"\)".into() })
    }

    fn with(&self, number: &str) -> String {
        format!("{}{number}{}", self.before, self.after)
    }

    /// False if it cannot be read.
    pub async fn store(&self, visit: &mut Visit<'_>) -> VisitResult<bool> {
        let total = Target::by_text(Text::pattern(self.with(r"[\d,]+"))).first();
        let store = Store { pattern: Some(self.with(r"([\d,]+)")), ..Store::text(&total, "total") };
        Ok(passed(visit.take(Action::Store(store)).await)?.is_some())
    }

    pub async fn expect_changed(&self, visit: &mut Visit<'_>) -> VisitResult<bool> {
        visit.expect(Expect::count(&self.with_stored_total(), 0)).await
    }

    fn with_stored_total(&self) -> Target {
        Target::by_text(Text::pattern(self.with("{{total}}")))
    }
}
