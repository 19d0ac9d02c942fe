//! What the common English words on controls mean. Other languages are compared by their spelling alone.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Words that apps use for one thing. The first stands for the others.
const SAME: &[&[&str]] = &[
    &["login", "log in", "sign in", "signin", "log on"],
    &["logout", "log out", "sign out", "signout", "log off"],
    &["signup", "sign up", "register"],
    &["delete", "remove", "trash", "bin", "erase", "destroy"],
    &["add", "new", "create", "plus", "insert"],
    &["edit", "change", "modify", "pencil"],
    &["search", "find"],
    &["view", "show", "see"],
    &["close", "dismiss"],
    &["settings", "preferences", "options"],
    &["refresh", "reload"],
    &["previous", "prev"],
    &["copy", "duplicate", "clone"],
    &["email", "e mail"],
    &["username", "user name"],
    &["shutdown", "shut down"],
    &["checkout", "check out"],
    &["setup", "set up"],
    &["up", "above"],
    &["down", "below"],
];

/// What a control does. Two that do different things are never the same control.
const DEEDS: &[&[&str]] = &[
    &[
        "save", "submit", "update", "apply", "confirm", "ok", "done", "continue", "next", "send", "publish", "pay",
        "buy", "purchase", "place", "checkout", "finish", "add", "accept", "approve", "yes", "edit",
    ],
    &["delete", "purge", "wipe"],
    &["cancel", "close", "discard", "no", "back", "previous", "undo", "reject", "decline", "deny", "reset", "clear"],
    &["archive"],
    &["refund"],
    &["login"],
    &["logout"],
    &["signup"],
];

/// Words that turn a control into its counterpart.
const OPPOSITES: &[[&str; 2]] = &[
    ["up", "down"],
    ["left", "right"],
    ["first", "last"],
    ["enable", "disable"],
    ["on", "off"],
    ["start", "stop"],
    ["import", "export"],
    ["upload", "download"],
    ["increase", "decrease"],
    ["ascending", "descending"],
    ["from", "to"],
    ["min", "max"],
    ["allow", "block"],
    ["activate", "deactivate"],
    ["publish", "draft"],
    ["billing", "shipping"],
];

/// The words, with the usual one in place of each that means the same.
pub(crate) fn in_common_words(words: Vec<String>) -> Vec<String> {
    static USUAL: LazyLock<FxHashMap<&str, &str>> =
        LazyLock::new(|| SAME.iter().flat_map(|same| same.iter().map(|word| (*word, same[0]))).collect());
    let usual = |phrase: &str| USUAL.get(phrase).map(|word| (*word).to_owned());
    let (mut common, mut words) = (Vec::with_capacity(words.len()), words.into_iter().peekable());
    while let Some(word) = words.next() {
        let may_begin_phrase = matches!(word.as_str(), "log" | "sign" | "e" | "user" | "shut" | "check" | "set");
        let phrase = words.peek().filter(|_| may_begin_phrase).and_then(|next| usual(&format!("{word} {next}")));
        if phrase.is_some() {
            words.next();
        }
        common.push(phrase.or_else(|| usual(&word)).unwrap_or(word));
    }
    common
}

/// What a control's wording says that it does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Meaning {
    words: Vec<String>,
    /// A bit for each of [`DEEDS`].
    deeds: u16,
}

impl Meaning {
    pub fn of(words: Vec<String>) -> Self {
        let words = in_common_words(words);
        let does = |deed: &[&str]| words.iter().any(|word| deed.contains(&word.as_str()));
        let deeds = DEEDS.iter().enumerate().filter(|(_, deed)| does(deed)).map(|(bit, _)| 1 << bit).sum();
        Self { words, deeds }
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        self.deeds & other.deeds != 0
    }

    fn is_silent(&self) -> bool {
        self.deeds == 0
    }

    /// True if `new` does something else than this did. Nothing turns into a deletion, or out of one.
    pub fn is_at_odds_with(&self, new: &Self) -> bool {
        const DELETES: u16 = 1 << 1;
        let has = |meaning: &Self, word: &str| meaning.words.iter().any(|each| each == word);
        let turns = |from: &str, to: &str| has(self, from) && !has(self, to) && has(new, to) && !has(new, from);
        let undoes = |a: &Self, b: &Self| {
            a.words.iter().any(|word| word.strip_prefix("un").is_some_and(|rest| turns_between(a, b, word, rest)))
        };
        let is_spoken = !self.words.is_empty() && !new.words.is_empty();
        (!self.is_silent() && !new.is_silent() && !self.agrees_with(new))
            || (is_spoken && (self.deeds ^ new.deeds) & DELETES != 0)
            || OPPOSITES.iter().any(|[a, b]| turns(a, b) || turns(b, a))
            || undoes(self, new)
            || undoes(new, self)
    }
}

fn turns_between(a: &Meaning, b: &Meaning, only_in_a: &str, only_in_b: &str) -> bool {
    let has = |meaning: &Meaning, word: &str| meaning.words.iter().any(|each| each == word);
    has(b, only_in_b) && !has(a, only_in_b) && !has(b, only_in_a)
}

/// True for a word of these lists, in lower case.
pub(crate) fn is_known(word: &str) -> bool {
    let phrases = SAME.iter().chain(DEEDS).copied().flatten().chain(OPPOSITES.iter().flatten());
    phrases.flat_map(|phrase| phrase.split(' ')).any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::split;

    fn are_at_odds([a, b]: [&str; 2]) -> [bool; 2] {
        let [a, b] = [a, b].map(|text| Meaning::of(split(text)));
        [a.is_at_odds_with(&b), b.is_at_odds_with(&a)]
    }

    #[test]
    fn a_control_does_not_turn_into_its_counterpart() {
        let pairs = [
            ["Save", "Delete"],
            ["Rename", "Move to trash"],
            ["Sign in", "Log out"],
            ["Next", "Back"],
            ["Move up", "Move down"],
            ["Follow", "Unfollow"],
            ["Approve", "Reject"],
        ];
        pairs.into_iter().for_each(|pair| assert_eq!(are_at_odds(pair), [true; 2], "{pair:?}"));
    }

    #[test]
    fn other_words_for_one_deed_are_no_objection() {
        let pairs = [
            ["Save", "Submit"],
            ["Remove", "Delete it"],
            ["Sign in", "Login"],
            ["Pay", "Place order"],
            ["Units", "All units"],
            ["Save", "Speichern"],
        ];
        pairs.into_iter().for_each(|pair| assert_eq!(are_at_odds(pair), [false; 2], "{pair:?}"));
    }
}
