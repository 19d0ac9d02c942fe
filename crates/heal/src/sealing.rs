//! A lock is committed, and a page shows other people's data. So a fingerprint keeps such words only as short digests.
//!
//! Nothing is compared with a digest. The words of the page at hand are digested too, and those that match are put back.
//! A word that is not on the page any more would have matched nothing anyway.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use trodden_page_model::ElementTraits;

use crate::{Fingerprint, meaning};

/// A digest or a placeholder; an address or a long number, whose parts would be easy to guess; or a word.
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    let kept = r"~0?[a-p]{5}|[\p{L}\p{N}]*\{\{\w+\}\}[\p{L}\p{N}]*";
    Regex::new(&format!(r"({kept})|([\w.+-]+@[\w-]+(?:\.[\w-]+)+|\d(?:[ ()./-]{{0,2}}\d){{6,}})|[\p{{L}}\p{{N}}]+"))
        .expect("the pattern is fixed")
});

/// The words of a page, by their digests.
#[derive(Default)]
pub struct Vocabulary(FxHashMap<String, String>);

impl Vocabulary {
    pub fn add(&mut self, text: &str) {
        for unit in UNIT.find_iter(text).map(|found| found.as_str()) {
            self.0.insert(digest(unit), unit.to_owned());
            self.0.entry(digest(&unit.to_lowercase())).or_insert_with(|| unit.to_owned());
        }
    }
}

impl Fingerprint {
    /// With digests for what is around the element, for its look-alikes' words, and for its own if it is a record's.
    pub fn sealed(&self) -> Self {
        let is_a_records = !self.traits.row.is_empty();
        Self {
            page: self.page.clone(),
            traits: seal_traits(&self.traits, is_a_records),
            row_key: self.row_key.as_deref().map(|key| seal(key, true, true)),
            look_alikes: self.look_alikes.iter().map(|traits| seal_traits(traits, true)).collect(),
        }
    }

    pub fn unsealed(&self, page: &Vocabulary) -> Self {
        let word = |found: &Captures<'_>| page.0.get(&found[0]).cloned().unwrap_or_else(|| found[0].to_owned());
        self.rewritten(&|text| {
            if text.contains('~') { UNIT.replace_all(text, word).into_owned() } else { text.to_owned() }
        })
    }
}

fn seal_traits(traits: &ElementTraits, is_a_records: bool) -> ElementTraits {
    let mut sealed = traits.clone();
    for text in [&mut sealed.before, &mut sealed.after].into_iter().chain(&mut sealed.row).chain(&mut sealed.sections) {
        *text = seal(text, true, true);
    }
    for text in [&mut sealed.name].into_iter().chain(&mut sealed.texts).chain(&mut sealed.hints) {
        *text = seal(text, is_a_records, true);
    }
    for (name, value) in &mut sealed.attributes {
        let is_markup = matches!(name.as_str(), "class" | "type" | "name" | "aria-haspopup");
        *value = seal(value, is_a_records && !is_markup, false);
    }
    for markup in [&mut sealed.inner, &mut sealed.outer] {
        *markup = seal(markup, false, false);
    }
    sealed
}

/// Addresses and long numbers are always sealed. Short numbers, and the words that say what a control does, never are.
fn seal(text: &str, with_words: bool, folds_case: bool) -> String {
    let seal_unit = |found: &Captures<'_>| {
        let (unit, lower) = (&found[0], found[0].to_lowercase());
        let is_word = unit.chars().count() > 1 && unit.contains(char::is_alphabetic) && !meaning::is_known(&lower);
        match found.get(1).is_none() && (found.get(2).is_some() || (with_words && is_word)) {
            true => digest(if folds_case { &lower } else { unit }),
            false => unit.to_owned(),
        }
    };
    UNIT.replace_all(text, seal_unit).into_owned()
}

/// Twenty bits, as letters: enough to tell a page's words apart, and too few to single out an address or a number.
fn digest(unit: &str) -> String {
    let letters = trodden_flow::digest(unit)
        .chars()
        .take(5)
        .filter_map(|it| it.to_digit(16))
        .map(|it| char::from(b'a' + it as u8))
        .collect::<String>();
    format!("~{}{letters}", if unit.contains(char::is_alphabetic) { "" } else { "0" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_row() -> Fingerprint {
        let row =
            ["Greta Olsen", "greta.olsen@example.org", "+1 202 555 0143", "Note{{unique}}"].map(String::from).into();
        let attributes = [("href".to_owned(), "/people/GretaO/delete".to_owned())].into();
        let traits = ElementTraits { name: "Delete Greta Olsen".into(), row, attributes, ..ElementTraits::default() };
        Fingerprint { row_key: Some("Greta Olsen".into()), look_alikes: vec![traits.clone()], traits, page: "/".into() }
    }

    #[test]
    fn a_record_cannot_be_read_and_what_its_control_does_can() {
        let (sealed, text) = (in_row().sealed(), serde_json::to_string(&in_row().sealed()).unwrap().to_lowercase());
        assert!(["greta", "olsen", "example", "555", "0143"].iter().all(|it| !text.contains(it)), "{text}");
        assert!(sealed.traits.name.starts_with("Delete ~") && text.contains("note{{unique}}"), "{text}");
        assert_eq!(sealed.sealed(), sealed);
    }

    #[test]
    fn the_page_that_still_has_the_words_gives_them_back() {
        let (clear, mut page) = (in_row(), Vocabulary::default());
        clear.traits.row.iter().chain(clear.traits.attributes.values()).for_each(|text| page.add(text));
        let back = clear.sealed().unsealed(&page);
        assert_eq!(back.traits.attributes, clear.traits.attributes);
        assert_eq!((&back.traits.name, &back.traits.row), (&clear.traits.name, &clear.traits.row));
    }
}
