//! The word lists, which are in `words.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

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
const SIGN_OUT: Words = Words("sign-out");
pub(crate) const SAVE: Words = Words("save");
pub(crate) const SHOW: Words = Words("show");
pub(crate) const ID: Words = Words("id");
pub(crate) const TOKEN: Words = Words("token");
pub(crate) const OPERATION: Words = Words("operation");

static LISTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let sections = include_str!("words.txt").split("\n[").skip(1).filter_map(|section| section.split_once(']'));
    sections.map(|(name, words)| (name, words.split_whitespace().collect())).collect()
});

impl Words {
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
}

/// True if a control's name or an address speaks of signing out.
pub fn signs_out(text: &str) -> bool {
    SIGN_OUT.are_in(text) || words_of(text).windows(2).any(|pair| SIGN_OUT.has(&pair.concat()))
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
static RISKY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?ix)(?:^|[^a-z])(?:delete|destroy|remove|trash|erase|purge|wipe|drop|truncate|empty|clear|reset|revoke|discard
        |pay|buy|purchase|check[\s_-]?out|donate|refund|charge|transfer|place[\s_-]order|upgrade
        |send|resend|broadcast|invite|notify|publish|unpublish|deploy|restart|reboot|shut[\s_-]?down|flush|sync|run|execute
        |approve|reject|ban|block|suspend|deactivate|activate|disable|enable|archive|restore|merge|impersonate
        |subscribe|unsubscribe|mark|vote|cancel|all|bulk|löschen|entfernen|supprimer|eliminar|borrar)(?:$|[^a-z])",
    ).expect("the pattern is fixed")
});

/// Pages about the account that is signed in.
static ACCOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)(^|[^a-z])(my|me|profile|account|settings|preferences|password|2fa|mfa|security|billing)($|[^a-z])",
    )
    .expect("the pattern is fixed")
});

pub fn sounds_risky(words: &str) -> bool {
    RISKY.is_match(words) || signs_out(words)
}

pub fn is_about_account(text: &str) -> bool {
    ACCOUNT.is_match(text)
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
