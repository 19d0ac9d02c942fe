//! The numbers, amounts and dates in a control's name. One that has changed is news about the app, and no redesign.

use std::sync::LazyLock;

use regex::Regex;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"\p{N}+(?:[.,'’\u{a0}\u{202f}]\p{N}+)*|~0[a-p]{5}";
    Regex::new(&format!(r"(?:(?:^|\s)([-−])\p{{Sc}}?)?({number})|(\p{{Sc}}|%)")).expect("the pattern is fixed")
});
static SPACE_IN_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\p{N},?)\s+\b").expect("the pattern is fixed"));
/// What a script prints in the place of a value that it lacks.
static BROKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(?:NaN|undefined|null|Infinity|Invalid [Dd]ate)\b|\[object \w+\]|\{\{?\s*[\w.]+\s*\}|%[sd]\b")
        .expect("the pattern is fixed")
});

/// True if `new` shows a broken value, or another value than `old` did. Each has all that its element is called.
pub(crate) fn have_changed(old: &[String], new: &[String]) -> bool {
    let is_broken = |names: &[String]| names.iter().any(|name| BROKEN.is_match(name));
    let Some(before) = old.first().filter(|name| NUMBER.captures_iter(name).any(|it| it.get(2).is_some())) else {
        return is_broken(new) && !is_broken(old);
    };
    // Spaces come and go with the markup, and with how a language groups its digits.
    let unspaced = |name: &str| values_in(&SPACE_IN_NUMBER.replace_all(name, "$1"));
    let is_same = |after: &str| values_in(after) == values_in(before) || unspaced(after) == unspaced(before);
    !new.iter().any(|after| is_same(after) && !has_other_unit(before, after))
}

/// In the order of their texts, since another language may word them the other way round.
fn values_in(name: &str) -> Vec<String> {
    let value = |found: regex::Captures<'_>| match found.get(2) {
        Some(number) => format!("{}{}", found.get(1).map_or("", |_| "-"), plain_number(number.as_str())),
        None => found[3].to_owned(),
    };
    let mut values = Vec::from_iter(NUMBER.captures_iter(name).map(value));
    values.sort();
    values
}

/// The same for "1,200.00", "1.200" and "1200".
fn plain_number(written: &str) -> String {
    let parts = written.rsplit_once(['.', ',']).filter(|(_, last)| last.len() != 3);
    let (whole, fraction) = parts.unwrap_or((written, ""));
    format!("{}.{}", whole.replace(|it: char| !it.is_alphanumeric(), ""), fraction.trim_end_matches('0'))
}

/// True if the word after a number, or a capitalised one before it, has been swapped: a month, a currency, a unit.
fn has_other_unit(before: &str, after: &str) -> bool {
    let [before, after] = [before, after].map(|name| Vec::from_iter(name.split_whitespace()));
    let is_number = |at: usize| before.get(at).is_some_and(|word| word.contains(char::is_numeric));
    let is_unit = |at: usize| is_number(at - 1) || (is_number(at + 1) && before[at].starts_with(char::is_uppercase));
    let differs = |at: usize| {
        let [old, new] = [before[at], after[at]].map(crate::words::plain);
        !is_number(at) && !old.starts_with(&new) && !new.starts_with(&old)
    };
    before.len() == after.len() && (1..before.len()).any(|at| is_unit(at) && differs(at))
}

#[cfg(test)]
mod tests {
    fn have_changed(old: &str, new: &str) -> bool {
        super::have_changed(&[old.into()], &[new.into()])
    }

    #[test]
    fn another_value_is_told_from_other_words_around_the_same() {
        for (old, new) in [
            ("Pay $12.00", "Pay $1,200.00"),
            ("Pay $12.00", "Pay $1,200"),
            ("Pay $12.00", "Pay €12.00"),
            ("Pay $12.00", "Pay -$12.00"),
            ("Pay -$12.00", "Pay $12.00"),
            ("Pay $12.00", "Pay $NaN"),
            ("Pay $12.00", "Pay"),
            ("Pay 12 USD", "Pay 12 EUR"),
            ("Book 3 March", "Book 3 April"),
            ("Book March 3", "Book April 3"),
            ("3 Einträge löschen", "30 Einträge löschen"),
            ("Invite Ann", "Invite undefined"),
            ("Invite Ann", "Invite [object Object]"),
        ] {
            assert!(have_changed(old, new), "{old} → {new}");
        }
        for (old, new) in [
            ("Pay $12.00", "Buy for $12"),
            ("Pay 1,200.50 €", "1.200,50 € bezahlen"),
            ("Pay 1 200 kr", "Pay 1200 kr"),
            ("Pay", "Pay $12.00"),
            ("Book 3 Mar", "Book 3 March"),
            ("Set to null", "Make null"),
        ] {
            assert!(!have_changed(old, new), "{old} → {new}");
        }
    }
}
