//! Texts as sets of words, and how much two sets share.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::meaning;

const FILLERS: [&str; 15] =
    ["a", "an", "the", "to", "of", "for", "this", "and", "in", "on", "by", "at", "is", "with", "your"];

/// Distinct words, by their hashes, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Words(Vec<u64>);

/// How telling each word is: one that most of a page's candidates have says little.
pub(crate) struct Rarity {
    of_word: FxHashMap<u64, f32>,
    of_unseen: f32,
}

/// In lower case, split at punctuation and at `camelCase`. Scripts without spaces give each character.
pub(crate) fn split(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut last = ' ';
    for c in text.chars() {
        let stands_alone = |c: char| ('\u{2e80}'..='\u{9fff}').contains(&c);
        let begins_word = (c.is_uppercase() && last.is_lowercase()) || stands_alone(c) || stands_alone(last);
        if (begins_word || !c.is_alphanumeric()) && words.last().is_some_and(|word| !word.is_empty()) {
            words.push(String::new());
        }
        if c.is_alphanumeric() {
            words.last_mut().expect("there is always one").extend(c.to_lowercase());
        }
        last = c;
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The same for texts that differ only in case, spacing and punctuation.
pub(crate) fn plain(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn stem(word: &str) -> &str {
    let shorter = ["ing", "ed", "es", "s", "e"].iter().find_map(|end| word.strip_suffix(end));
    shorter.filter(|stem| stem.len() >= 3 && !word.ends_with("ss")).unwrap_or(word)
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Words {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let words = texts.into_iter().flat_map(|text| meaning::in_common_words(split(text)));
        Self::from_hashes(words.filter(|word| !FILLERS.contains(&word.as_str())).map(|word| hash(stem(&word))))
    }

    /// Each text counts as one word.
    pub fn whole<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Self {
        Self::from_hashes(texts.into_iter().filter(|text| !text.as_ref().is_empty()).map(|text| hash(text.as_ref())))
    }

    /// Runs of three letters, which survive a change of ending or of spacing.
    pub fn letters(text: &str) -> Self {
        let letters: Vec<_> = plain(text).chars().collect();
        Self::from_hashes(letters.windows(3).map(hash))
    }

    fn from_hashes(hashes: impl Iterator<Item = u64>) -> Self {
        let mut hashes: Vec<_> = hashes.collect();
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }

    pub fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::from_hashes(all.into_iter().flat_map(|words| words.0.iter().copied()))
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().copied().filter(|word| !other.has(word)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|word| other.has(word))
    }

    pub fn is_within(&self, other: &Self) -> bool {
        !self.is_empty() && self.0.iter().all(|word| other.has(word))
    }

    pub fn count_shared(&self, other: &Self) -> usize {
        self.0.iter().filter(|word| other.has(word)).count()
    }

    /// Dice's coefficient, with all words alike.
    pub fn overlap(&self, other: &Self) -> f32 {
        2.0 * self.count_shared(other) as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }

    fn has(&self, word: &u64) -> bool {
        self.0.binary_search(word).is_ok()
    }
}

impl Rarity {
    pub fn among<'a>(all: impl ExactSizeIterator<Item = &'a Words>) -> Self {
        // A small page is taken as a part of a larger one, or none of its words would be rare.
        let total = all.len().max(20) as f32 + 1.0;
        let mut counts = FxHashMap::<u64, f32>::default();
        all.flat_map(|words| &words.0).for_each(|word| *counts.entry(*word).or_default() += 1.0);
        counts.values_mut().for_each(|count| *count = (total / *count).ln() / total.ln());
        Self { of_word: counts, of_unseen: 0.7 }
    }

    fn sum<'a>(&self, words: impl Iterator<Item = &'a u64>) -> f32 {
        words.map(|word| self.of_word.get(word).unwrap_or(&self.of_unseen)).sum()
    }

    fn shared(&self, a: &Words, b: &Words) -> f32 {
        self.sum(a.0.iter().filter(|word| b.has(word)))
    }

    /// From 0 to 1.
    pub fn likeness(&self, a: &Words, b: &Words) -> f32 {
        let shared = self.shared(a, b);
        if shared == 0.0 { 0.0 } else { shared / (self.sum(a.0.iter()) * self.sum(b.0.iter())).sqrt() }
    }

    /// The share of `part` that `whole` has.
    pub fn cover(&self, part: &Words, whole: &Words) -> f32 {
        let shared = self.shared(part, whole);
        if shared == 0.0 { 0.0 } else { shared / self.sum(part.0.iter()) }
    }

    /// How rare the rarest word is that both have: 1 if no other candidate has it.
    pub fn rarest_shared(&self, a: &Words, b: &Words) -> f32 {
        a.0.iter().filter(|word| b.has(word)).map(|word| self.sum([word].into_iter())).fold(0.0, f32::max)
    }
}
