//! The word lists, which are in `words.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::text::words_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words(&'static str);

pub const DELETE: Words = Words("delete");
pub const EDIT: Words = Words("edit");
pub const CREATE: Words = Words("create");
pub const SETTINGS: Words = Words("settings");
pub const YES: Words = Words("yes");
pub const NO: Words = Words("no");
pub const ALL: Words = Words("all");
pub const SEARCH: Words = Words("search");
pub const SIGN_IN: Words = Words("sign-in");
const SIGN_OUT: Words = Words("sign-out");
pub const SUBMIT: Words = Words("submit");
pub const UNDO: Words = Words("undo");
pub const TRASH: Words = Words("trash");
pub const NOT_FOUND: Words = Words("not-found");
pub const SEND: Words = Words("send");
pub const PASSWORD: Words = Words("password");
pub const NEXT: Words = Words("next");
pub const LAST: Words = Words("last");
pub const FILTER: Words = Words("filter");
pub const ORDER: Words = Words("order");
pub const PROMPT: Words = Words("prompt");
pub const FILLER: Words = Words("filler");
pub const STATE: Words = Words("state");
pub const END_STATE: Words = Words("end-state");
pub const ASIDE: Words = Words("aside");
pub const POINTLESS: Words = Words("pointless");
pub const OUTWARD: Words = Words("outward");
pub const ACCESS: Words = Words("access");
pub const RATE_LIMIT: Words = Words("rate-limit");
const RISKY: Words = Words("risky");
const ACCOUNT: Words = Words("account");
pub const SAVE: Words = Words("save");
pub const SHOW: Words = Words("show");
pub const ID: Words = Words("id");
pub(crate) const TOKEN: Words = Words("token");
pub(crate) const OPERATION: Words = Words("operation");

/// These say how programs name fields, and are no words of a page.
const OF_PROTOCOLS: [Words; 3] = [ID, TOKEN, OPERATION];

static LISTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    // For measuring how much rests on words. A release build always has them, since some only make it careful.
    let is_emptied = cfg!(debug_assertions) && std::env::var_os("TRODDEN_NO_WORDS").is_some();
    let kept = |name, words| if is_emptied && !OF_PROTOCOLS.contains(&Words(name)) { "" } else { words };
    let sections = include_str!("words.txt").split("\n[").skip(1).filter_map(|section| section.split_once(']'));
    let uncommented = |words: &'static str| words.lines().filter(|line| !line.starts_with('#'));
    sections
        .map(|(name, words)| (name, uncommented(kept(name, words)).flat_map(str::split_whitespace).collect()))
        .collect()
});

impl Words {
    /// The list that `words.txt` has under that name.
    pub const fn named(name: &'static str) -> Self {
        Self(name)
    }

    pub fn list(self) -> &'static [&'static str] {
        &LISTS[self.0]
    }

    pub fn has(self, word: &str) -> bool {
        self.list().contains(&word)
    }

    /// True if one is among the words of `text`.
    pub fn are_in(self, text: &str) -> bool {
        // Scripts without letter case have no spaces to split at either.
        let is_run_together = |word: &&&str| !word.contains(char::is_lowercase) && word.chars().count() > 1;
        words_of(text).iter().any(|word| self.has(word))
            || self.list().iter().filter(is_run_together).any(|word| text.contains(word))
    }

    /// Like [`Self::are_in`], and two words also count as one: "log in" as "login".
    pub fn are_said_in(self, text: &str) -> bool {
        self.are_in(text) || words_of(text).windows(2).any(|pair| self.has(&pair.concat()))
    }
}

/// True if a control's name or an address speaks of signing out.
pub fn signs_out(text: &str) -> bool {
    SIGN_OUT.are_said_in(text)
}

/// What a name is about, without what it says is done to it: "note" for `deleteNotes` and for `note_id`.
pub(crate) fn nouns_of(name: &str) -> Vec<String> {
    let is_noun = |word: &String| ![DELETE, EDIT, SAVE, CREATE, SHOW, ID].iter().any(|list| list.has(word));
    let stem = |word: String| {
        let stem = word.strip_suffix("ies").unwrap_or(&word).trim_end_matches(['s', 'e', 'y']);
        if stem.len() < 2 { word.clone() } else { stem.to_owned() }
    };
    words_of(name).into_iter().filter(is_noun).map(stem).collect()
}

/// Whatever destroys, pays, sends, or changes somebody's standing. Some apps do these on a plain link.
pub fn sounds_risky(words: &str) -> bool {
    [DELETE, OUTWARD, RISKY, SIGN_OUT].iter().any(|list| list.are_said_in(words))
}

/// Pages about the account that is signed in.
pub fn is_about_account(text: &str) -> bool {
    ACCOUNT.are_in(text) || text.to_lowercase().contains("2fa")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collection_has_one_name_however_it_is_spelt() {
        for names in [["categories", "category_id", "deleteCategory"], ["notes", "noteIds", "add-note"]] {
            assert!(names.iter().all(|name| nouns_of(name) == nouns_of(names[0]) && nouns_of(name).len() == 1));
        }
        assert!(nouns_of("delete").is_empty());
    }

    #[test]
    fn signing_out_is_known_however_it_is_written() {
        for text in ["Log out", "/accounts/logout/", "sign_off", "Signed out", "Cerrar sesión", "ログアウトする"]
        {
            assert!(signs_out(text), "{text}");
        }
        assert!(!signs_out("Blog outline") && !signs_out("Check out"));
    }

    #[test]
    fn words_are_found_in_any_script() {
        assert!(DELETE.are_in("Eintrag löschen") && DELETE.are_in("このノートを削除する") && DELETE.are_in("fa-trash"));
        assert!(!DELETE.are_in("Model") && !YES.are_in("Book"));
    }
}
