//! Expectations that tell one state of the app from another, whatever data it holds.

use trodden_flow::{Condition, Expect, Target, TextTest};
use trodden_page_model::inventory::{Field, Inventory, Landmark};

use crate::visit::{Visit, VisitResult};

const SHORTEST_SIGN: usize = 3;

/// What `after` has and `before` lacks, the most telling first. `data` are texts of records.
pub fn signs(before: &Inventory, after: &Inventory, data: &[String]) -> Vec<Expect> {
    let values = after.fields().map(|field| &field.value);
    let rows = [before, after]
        .into_iter()
        .flat_map(|page| &page.lists)
        .filter(|list| list.keys.texts.len() > 2)
        .flat_map(|list| &list.keys.texts);
    let data: Vec<_> = data.iter().chain(values).chain(rows).filter(|text| text.len() >= SHORTEST_SIGN).collect();
    let is_new = |wording: &String, known: &mut dyn Iterator<Item = &String>| {
        let wording = wording.to_lowercase();
        !known.map(|text| text.to_lowercase()).any(|text| text.contains(&wording))
    };

    let mut signs = Vec::new();

    let headings = after.headings.iter().filter_map(|heading| lasting_part(heading, &data));
    let headings = headings.filter(|heading| is_new(heading, &mut before.headings.iter()));
    signs.extend(headings.take(1).map(|name| Expect::visible(Target::by_role("heading", Some(&name)).first())));

    let lasting = |text: &str| lasting_part(text, &data).is_some_and(|part| part == text);
    let columns = after.list().into_iter().flat_map(|list| &list.columns).map(|column| &column.name);
    let had = || before.lists.iter().flat_map(|list| &list.columns).map(|column| &column.name);
    let columns = columns.filter(|name| lasting(name) && is_new(name, &mut had()));
    let header =
        |name: &String| Target { text: Some(name.clone().into()), ..Target::by_css("th, [role=columnheader]") };
    signs.extend(columns.take(1).map(|name| Expect::visible(header(name).first())));

    let new_fields = after.fields().filter(|field| !could_be_on(field, before));
    signs.extend(
        new_fields
            // The number of a further line depends on how many the record has.
            .filter(|field| field.target.nth.is_none() && !field.is_in_row)
            .take(1)
            .map(|field| Expect::visible(field.target.clone())),
    );

    // What a page offers only while it has a record is gone once a leftover has been removed.
    let has_leftover = after.texts.iter().any(|text| crate::controls::is_of_other_run(text));
    let controls = after.controls.iter().filter(|it| {
        (it.area == Landmark::Navigation || it.area == Landmark::Content && !has_leftover)
            && it.role != "option"
            && !it.is_hidden
    });
    let controls =
        controls.filter(|it| lasting(&it.name) && is_new(&it.name, &mut before.controls.iter().map(|old| &old.name)));
    let buttons_first = controls
        .filter(|it| it.target.as_ref().is_some_and(|target| target.role.is_some()))
        .min_by_key(|it| (it.area == Landmark::Navigation, it.url.is_some()));
    signs.extend(buttons_first.map(|it| Expect::visible(Target::by_role(&it.role, Some(&it.name)).first())));

    if after.dialog.is_some() && before.dialog.is_none() {
        signs.push(Expect::at_least(
            &Target::by_css("dialog[open], [role=dialog]:visible, [role=alertdialog]:visible"),
            1,
        ));
    }
    let title = lasting_part(&after.title, &data).filter(|title| is_new(title, &mut [&before.title].into_iter()));
    signs.extend(title.map(|title| Expect::that(Condition::Title(TextTest::Contains(title).into()))));
    signs
}

/// A label also finds a button that has its words, such as "Sort by name".
fn could_be_on(field: &Field, page: &Inventory) -> bool {
    let label = field.label.to_lowercase();
    let has_words = |name: &String| field.target.label.is_some() && name.to_lowercase().contains(&label);
    page.fields().any(|old| old.target == field.target || old.key() == field.key() || has_words(&old.label))
        || page.controls.iter().any(|control| has_words(&control.name))
}

/// The longest stretch without a record's text or a number: "Change history" of "Change history: Dune".
pub fn lasting_part(text: &str, data: &[&String]) -> Option<String> {
    let mut rest =
        trodden_common::pattern(r"(?i)\S*(\{\{unique\w*\}\}|trodden-)\S*").replace_all(text, "\n").into_owned();
    let mut longest_first = data.to_vec();
    longest_first.sort_by_key(|text| usize::MAX - text.len());
    for known in longest_first {
        rest = rest.replace(known.trim_end_matches('…'), "\n");
    }
    let parts = rest.split(|c: char| c == '\n' || c == '…' || c == '|' || c.is_ascii_digit());
    let parts = parts.map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
    let lasting = parts
        .filter(|part| part.chars().count() >= SHORTEST_SIGN && !part.contains('{'))
        .rev()
        .max_by_key(|part| part.len())?;
    Some(
        if lasting.len() + 2 >= text.len() && !rest.contains('\n') && !text.contains(|c: char| c.is_ascii_digit()) {
            text
        } else {
            lasting
        }
        .to_owned(),
    )
}

impl Visit<'_> {
    /// Notes up to `most` of the signs that hold. False if none does.
    pub async fn expect_some(&mut self, signs: Vec<Expect>, most: usize) -> VisitResult<bool> {
        let mut noted = 0;
        for sign in signs {
            noted += usize::from(noted < most && self.expect_now(sign).await?);
        }
        Ok(noted > 0)
    }

    /// The errors that the page has thrown by now are let pass. They are reported as findings.
    pub async fn expect_no_new_error(&mut self) -> VisitResult {
        let known = self
            .log()
            .uncaught_errors
            .iter()
            .filter_map(|error| lasting_part(&self.as_written(error.lines().next()?), &[]))
            .collect::<std::collections::BTreeSet<_>>();
        self.expect_now(Expect::no_page_errors(known.into_iter().collect())).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use trodden_page_model::inventory::Form;

    use super::*;

    #[test]
    fn a_numbered_line_of_a_form_is_no_sign() {
        let with = |name: &str, is_in_row| {
            let field = Field { name: name.into(), target: Target::by_css(name), is_in_row, ..Field::default() };
            let page =
                Inventory { forms: vec![Form { fields: vec![field], ..Form::default() }], ..Inventory::default() };
            signs(&Inventory::default(), &page, &[]).len()
        };
        assert_eq!((with("note", false), with("lines-1-note", true)), (1, 0));
    }
}
