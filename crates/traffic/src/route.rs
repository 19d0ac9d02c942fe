//! Addresses: their templates, and the records that they name.

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::text::words_of;
use crate::words::{self, nouns_of};

/// An id, and what it is an id of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    /// The words that the collection is called by. None, if the address or the field does not say.
    pub names: Vec<String>,
    pub id: String,
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        None => true,
    }
}

/// The origin. A WebSocket's is that of the pages on its server.
pub(crate) fn site_of(url: &Url) -> String {
    url.origin().ascii_serialization().replacen("ws", "http", url.scheme().starts_with("ws").into())
}

/// True for a part of a path that has a digit, unless that only numbers a version, as in `v2` or `oauth2`.
pub fn is_id(segment: &str) -> bool {
    let letters = segment.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_version = letters.chars().all(|c| c.is_ascii_lowercase())
        && (letters == "v" || (letters.len() >= 4 && segment.len() == letters.len() + 1));
    segment.contains(|c: char| c.is_ascii_digit()) && !is_version
}

/// An id, or a placeholder that stands for one.
pub fn is_variable(segment: &str) -> bool {
    is_id(segment) || segment.contains("{{")
}

/// `/orders/17` and `/orders/204` are one page.
pub fn same_route(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|path| path.trim_end_matches('/').split('/').collect::<Vec<_>>());
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| *a == b || (is_variable(a) && is_variable(b)))
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Such as `id`, `noteIds` or `note_id`.
pub fn is_id_field(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| words::ID.has(word))
}

/// The decoded parts of the path, and then those of a fragment that is a route.
pub fn segments(address: &str) -> Vec<String> {
    let Ok(url) = Url::parse(address) else { return Vec::new() };
    let route = url.fragment().filter(|it| it.contains('/')).and_then(|it| it.split('?').next()).unwrap_or_default();
    let parts = url.path().split('/').chain(route.split('/')).filter(|part| !part.is_empty() && *part != "!");
    parts.map(|part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned()).collect()
}

/// The fields of the query, and of a fragment's.
pub fn query(address: &str) -> Vec<(String, String)> {
    let queries = address.split('#').filter_map(|part| Some(part.split_once('?')?.1));
    queries.flat_map(|query| url::form_urlencoded::parse(query.as_bytes()).into_owned()).collect()
}

/// The path, with `*` for each part that differs from run to run.
pub fn template(address: &str, unique: &str) -> String {
    let path = Url::parse(address).map_or_else(|_| address.to_owned(), |url| url.path().to_owned());
    let varies = |part: &str| is_id(part) || crate::unique::is_in(part, unique);
    Vec::from_iter(path.split('/').map(|part| if varies(part) { "*" } else { part })).join("/")
}

/// The path and the fragment, without the query of either.
pub fn route_of(address: &str) -> String {
    let Ok(url) = Url::parse(address) else { return String::new() };
    let fragment = url.fragment().and_then(|it| it.split('?').next()).filter(|it| it.contains('/'));
    format!("{}{}", url.path(), fragment.map(|it| format!("#{it}")).unwrap_or_default())
}

/// The addresses one and two parts above this one, where a list often is.
pub fn parents(address: &str) -> Vec<String> {
    let (route, Ok(url)) = (route_of(address), Url::parse(address)) else { return Vec::new() };
    let (mut rest, slash) = (route.trim_end_matches('/'), if route.ends_with('/') { "/" } else { "" });
    let mut found = Vec::new();
    while let Some((above, _)) = rest.rsplit_once('/').filter(|_| found.len() < 2) {
        found.extend(url.join(&format!("{above}{}", if above.is_empty() { "/" } else { slash })).map(String::from));
        rest = above;
    }
    found
}

/// What the last part that names anything calls its collection.
pub(crate) fn names_in(segments: &[String]) -> Vec<String> {
    let mut named = segments.iter().rev().filter(|part| !is_id(part)).map(|part| nouns_of(part));
    named.find(|names| !names.is_empty()).unwrap_or_default()
}

/// Each id in a path, with whether the path goes on to name something below it.
pub(crate) fn keys_in_path(segments: &[String]) -> Vec<(Key, bool)> {
    let key = |at: usize| {
        let id = segments[at].strip_suffix(".json").unwrap_or(&segments[at]).to_owned();
        let goes_on = segments[at + 1..].iter().any(|part| is_id(part) || !nouns_of(part).is_empty());
        (Key { names: names_in(&segments[..at]), id }, goes_on)
    };
    (0..segments.len()).filter(|at| is_id(&segments[*at])).map(key).collect()
}

/// Every record that an address names, those of its path first.
pub fn keys(address: &str) -> Vec<Key> {
    let segments = segments(address);
    let in_query = query(address).into_iter().filter(|(name, id)| is_number(id) || (is_id_field(name) && is_id(id)));
    let in_query = in_query.map(|(name, id)| {
        let names = Some(nouns_of(&name)).filter(|names| !names.is_empty()).unwrap_or_else(|| names_in(&segments));
        Key { names, id }
    });
    keys_in_path(&segments).into_iter().map(|(key, _)| key).chain(in_query).collect()
}

/// The record that a page is about: the last of its path, or else the only one of its query.
pub fn main_key(address: &str) -> Option<Key> {
    let last = keys_in_path(&segments(address)).pop().map(|(key, _)| key);
    last.or_else(|| Some(keys(address)).filter(|keys| keys.len() == 1)?.pop())
}

impl Key {
    /// True unless the two are known to be of different collections.
    pub fn may_be(&self, other: &Self) -> bool {
        let share_name = self.names.iter().any(|name| other.names.contains(name));
        self.id == other.id && (share_name || self.names.is_empty() || other.names.is_empty())
    }
}

/// The path with `*` for each id, as a flow names requests.
pub fn glob(path: &str) -> String {
    Vec::from_iter(path.split('/').map(|part| if is_variable(part) { "*" } else { part })).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_about_the_last_record_in_its_address() {
        for (address, about) in [
            ("/shelves/3/notes/7/change/", "not 7"),
            ("/v2/oauth2/#/notes/7/show?page=2", "not 7"),
            ("/house/edit/7", "hou 7"),
            ("/term.php?tag_ID=7&taxonomy=x", "tag 7"),
            ("/note.php?id=7", "not 7"),
            ("/notes?page=2&size=10", ""),
        ] {
            let key = main_key(&format!("http://app.test{address}"));
            assert_eq!(key.map(|it| format!("{} {}", it.names.join("+"), it.id)).unwrap_or_default(), about);
        }
    }

    #[test]
    fn a_template_keeps_what_every_run_has() {
        assert_eq!(template("http://app.test/v1/maya/repo-kzy/issues/12?a=1", "kzy"), "/v1/maya/*/issues/*");
        assert_eq!(parents("http://app.test/a/b/add/?x"), ["http://app.test/a/b/", "http://app.test/a/"]);
        assert_eq!(parents("http://app.test/#/books/create")[0], "http://app.test/#/books");
    }
}
