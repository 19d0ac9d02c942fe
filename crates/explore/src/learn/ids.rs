//! Writing the addresses of a flow's own record so that they hold for the record of any run.

use std::rc::Rc;

use trodden_common::pattern;
use trodden_flow::template::placeholder;
use trodden_flow::{Action, Condition, Expect, Step, Store, StoreFrom, Target, Text, fs};
use trodden_traffic::route::{is_id, is_id_field, is_number};

use super::kind::Kind;

/// An id that a flow reads off its record's address.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredId {
    pub variable: String,
    /// The part of the path before it, or its name in the query.
    after: String,
    pattern: String,
}

/// Each part of a path or value of a query: where it is, and what comes before it.
fn parts_of(path: &str) -> Vec<(std::ops::Range<usize>, &str)> {
    let (mut before, mut parts) = ("", Vec::new());
    for found in pattern(r"[^/?&#=]+").find_iter(path) {
        if !path[found.end()..].starts_with('=') {
            parts.push((found.range(), before));
        }
        before = found.as_str();
    }
    parts
}

/// The ids of `path` that the address of the record's form did not have. `stem` names their variables.
pub fn new_ids(path: &str, form: &str, stem: &str) -> Vec<StoredId> {
    let old = Vec::from_iter(parts_of(form).into_iter().map(|(at, before)| (&form[at], before)));
    let is_new = |(at, before): &(std::ops::Range<usize>, &str)| {
        let part = &path[at.clone()];
        let is_sentence = part.contains(['%', '+']);
        !is_sentence && is_id(&pattern(r"\{\{\w+\}\}").replace_all(part, "")) && !old.contains(&(part, before))
    };
    let stored = |(number, (at, before)): (usize, (std::ops::Range<usize>, &str))| {
        // The form's own address must not match, since the page may still have that.
        let value = match &path[at.clone()] {
            id if is_number(id) => r"(\d+)",
            id if id.len() >= 8 && !id.contains("{{") => "([^/?&#]{8,})",
            _ => r"([^/?&#]*\d[^/?&#]*)",
        };
        let is_fixed = !before.contains("{{") && !is_id(before);
        let lead = match path[..at.start].ends_with('=') {
            true => format!("[?&]{}=", regex::escape(before)),
            false if is_fixed && !before.is_empty() => format!("/{}/", regex::escape(before)),
            false => format!("^(?:[^/]*/){{{}}}", path[..at.start].matches('/').count() + 2),
        };
        let variable = if number == 0 { format!("{stem}_id") } else { format!("{stem}_id_{}", number + 1) };
        StoredId { variable, after: before.to_owned(), pattern: lead + value }
    };
    parts_of(path).into_iter().filter(is_new).enumerate().map(stored).collect()
}

/// What the variables for the ids of such a record begin with.
pub fn variable_stem(noun: &str, parent: Option<&Rc<Kind>>) -> String {
    let stem = fs::slug(noun).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let stem = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) { stem } else { "record".to_owned() };
    let is_taken = parent
        .map(Kind::chain)
        .unwrap_or_default()
        .iter()
        .flat_map(|it| &it.ids)
        .any(|id| id.variable.starts_with(&stem));
    if is_taken { format!("{stem}_{}", parent.map_or(0, |it| it.depth + 2)) } else { stem }
}

impl StoredId {
    /// They read the id off a link, or else off the page's address, which is first expected to have one.
    pub fn steps(&self, link: Option<&Target>) -> Vec<Step> {
        let store = match link {
            Some(link) => Store { attribute: Some("href".into()), ..Store::text(link, &self.variable) },
            None => Store { from: StoreFrom::Url, variable: self.variable.clone(), ..Store::default() },
        };
        let has_id = link.is_none().then(|| Expect::that(Condition::Url(Text::pattern(self.pattern.clone()))).into());
        has_id
            .into_iter()
            .chain([Action::Store(Store { pattern: Some(self.pattern.clone()), ..store }).into()])
            .collect()
    }

    /// The path with the placeholder where it has the id, which is `value` just now. A short number may be any record's, so
    /// it counts only after the same word.
    pub fn put_into(&self, path: &str, value: &str) -> String {
        let is_it = |(at, before): &(std::ops::Range<usize>, &str)| {
            let is_akin = *before == self.after
                || (is_id_field(before)
                    && (before.len() <= 2 || self.after.starts_with(before.trim_end_matches("_id"))));
            path[at.clone()] == *value && (is_akin || value.len() >= 6)
        };
        let mut written = path.to_owned();
        for (at, _) in parts_of(path).into_iter().rev().filter(is_it) {
            written.replace_range(at, &placeholder(&self.variable));
        }
        written
    }
}

#[cfg(test)]
mod tests {
    use trodden_flow::capture;

    use super::*;

    #[test]
    fn an_id_is_read_off_the_address_and_put_back_into_others() {
        for (path, form, value, other, written) in [
            ("/books/7/change/", "/books/add/", "7", "/books/7/history/", "/books/{{it_id}}/history/"),
            ("/books/7/change/", "/books/add/", "7", "/authors/7/", "/authors/7/"),
            (
                "/shelves/3/notes/3",
                "/shelves/3/notes/new",
                "3",
                "/shelves/3/notes/3/edit",
                "/shelves/3/notes/{{it_id}}/edit",
            ),
            ("/show.php?item=12&tab=text", "/new.php", "12", "/drop.php?item=12", "/drop.php?item={{it_id}}"),
            ("/#/cards/a1b2c3d4", "/#/cards/create", "a1b2c3d4", "/#/x/a1b2c3d4", "/#/x/{{it_id}}"),
            ("/42", "/", "42", "/42/edit", "/{{it_id}}/edit"),
        ] {
            let [id] = &new_ids(path, form, "it")[..] else { panic!("{path} has not just one id") };
            assert_eq!(capture(&id.pattern, &format!("http://localhost:80{path}")), Some(value), "{path}");
            assert_eq!(capture(&id.pattern, &format!("http://localhost:80{form}")), None, "{form}");
            assert_eq!(id.put_into(other, value), written);
        }
    }

    #[test]
    fn a_marker_in_the_address_needs_no_id() {
        assert_eq!(new_ids("/ann/trodden-{{unique}}/issues/{{issue_id}}", "/new", "it"), []);
    }
}
