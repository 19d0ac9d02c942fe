//! What the app calls a kind of record.

use std::rc::Rc;

use trodden_common::singular;
use trodden_traffic::text::words_of;
use trodden_traffic::words::{CREATE, FILLER, SAVE, SHOW, SUBMIT};

use super::graph::State;
use super::kind::Kind;
use crate::address::subject_of;

/// "book" of "Add a new book". Absent unless the text says that it makes one.
fn named_in(text: &str) -> Option<String> {
    let words =
        words_of(text.split(['|', '·', '‹', '—', '–', ':', '(']).next().unwrap_or_default().split(" - ").next()?);
    let is_noun = |word: &&String| ![CREATE, SAVE, FILLER].iter().any(|list| list.has(word));
    let (before, after) = words.split_at(words.iter().position(|word| CREATE.has(word))?);
    let before = before.split_first().filter(|(verb, _)| SUBMIT.has(verb)).map_or(before, |(_, rest)| rest);
    let nouns = [after, before].map(|words| Vec::from_iter(words.iter().filter(is_noun).cloned()));
    let nouns = nouns.into_iter().find(|nouns| !nouns.is_empty())?;
    (nouns.len() <= 2 && !text.contains("{{")).then(|| nouns.join(" "))
}

/// The form of `state` is sent by `button`, as a write of that shape.
pub fn noun_of(state: &Rc<State>, button: &str, labels: &[&str], shape: Option<&str>) -> String {
    let dialog = state.page.dialog.as_ref().and(state.page.headings.first());
    let is_inline = state.is_page && state.intent != super::Intent::Create;
    let of_page = state.page.headings.iter().take(2).chain([&state.page.title]).filter(|_| !is_inline && state.is_page);
    let said = [&*state.opener]
        .into_iter()
        .filter(|_| !is_inline)
        .chain(dialog.into_iter().chain(of_page).map(String::as_str))
        .chain([button]);
    let by_write = || {
        let mut parts = shape?.split(' ').skip(1).filter(|it| it.starts_with('/') || it.contains(char::is_alphabetic));
        let path = parts.next().filter(|it| it.starts_with('/') && !it.contains('.'));
        let operation =
            Vec::from_iter(parts.flat_map(words_of).filter(|it| ![CREATE, SAVE, SHOW].iter().any(|list| list.has(it))));
        if (1..=2).contains(&operation.len()) {
            Some(operation.join(" "))
        } else {
            subject_of(&path?.replace('*', "1"))
        }
    };
    let by_button = || {
        Some(words_of(button).pop()?).filter(|it| {
            button.split_whitespace().count() == 2 && !SUBMIT.has(it) && !CREATE.has(it) || it == "comment"
        })
    };
    let is_plain = |it: &String| it.split(' ').count() <= 2 && !it.contains("unique");
    let by_heading = || state.page.headings.first().map(|it| words_of(it).join(" ")).filter(|it| !it.is_empty());
    let noun =
        said.chain(labels.iter().copied().take(usize::from(labels.len() == 1))).find_map(named_in).or_else(|| {
            let others = by_write().into_iter().chain(by_button()).chain(subject_of(&state.path)).chain(by_heading());
            others.into_iter().find(is_plain)
        });
    // A form that adds a remark to a record may go to an address that names only the record.
    let is_parents = |noun: &String| state.scope.iter().flat_map(Kind::chain).any(|it| it.noun == singular(noun));
    let by_label = || labels.iter().flat_map(|it| words_of(it)).find(|it| SUBMIT.has(it) && !CREATE.has(it));
    let noun = noun.map(|noun| if is_parents(&noun) && is_inline { by_label().unwrap_or(noun) } else { noun });
    noun.map_or("record".into(), |noun| if noun.is_ascii() { singular(&noun) } else { noun })
}

#[cfg(test)]
mod tests {
    use super::named_in;

    #[test]
    fn a_kind_is_what_its_button_says_beside_making() {
        for (text, noun) in [
            ("Add a new book", Some("book")),
            ("Neue Ausgabe", Some("ausgabe")),
            ("Teilnehmer hinzufügen", Some("teilnehmer")),
            ("New weather station | Admin", Some("weather station")),
            ("Start a new project", Some("project")),
            ("Add New", None),
            ("Submit New Entry", None),
            ("The station list", None),
        ] {
            assert_eq!(named_in(text).as_deref(), noun, "{text}");
        }
    }
}
