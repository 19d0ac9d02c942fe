//! The app's addresses, and which of them are one page.

use trodden_common::pattern;
use trodden_traffic::route::{self, is_variable};
use trodden_traffic::text::words_of;
use trodden_traffic::words::{CREATE, EDIT, SHOW};
use url::{Position, Url};

/// From the path on, as a flow writes it. A fragment is kept only if it is a route.
pub fn path_of(url: &Url) -> String {
    let is_route = url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!']));
    let path = if is_route { &url[Position::BeforePath..] } else { &url[Position::BeforePath..Position::AfterQuery] };
    // The parser encodes a placeholder's braces.
    pattern(r"%7B%7B(\w+)%7D%7D").replace_all(path, "{{$1}}").into_owned()
}

/// The same for every record, page of a list and month of a calendar.
///
/// A query is left out, but for the keys by which old-style apps choose the page and the record.
pub fn template_of(path: &str) -> String {
    let (document, route) = path.split_once('#').unwrap_or((path, ""));
    let part = |written: &str| {
        let (path, query) = written.split_once('?').unwrap_or((written, ""));
        let path: Vec<_> = path.split('/').map(|part| if is_variable(part) { ":id" } else { part }).collect();
        let chooses_page = |pair: &&str| {
            let (key, value) = pair.split_once('=').unwrap_or_default();
            ["action", "page", "view", "do", "module", "r", "route", "tab"].contains(&key) && !is_variable(value)
        };
        let names_record = query.split('&').any(|pair| pair.starts_with("id=") || pair.starts_with("pk="));
        let keys: Vec<_> = query.split('&').filter(chooses_page).chain(names_record.then_some("id=:id")).collect();
        let path = path.join("/");
        if keys.is_empty() { path } else { format!("{path}?{}", keys.join("&")) }
    };
    if route.trim_matches('/').is_empty() { part(document) } else { format!("{}#{}", part(document), part(route)) }
}

/// The one part in which a path differs from another, such as a record's slug.
pub fn differing_part<'a>(path: &'a str, other: &str) -> Option<&'a str> {
    let parts = |path: &'_ str| path.split('?').next().unwrap_or_default().split('/').count();
    let pairs = path.split('?').next()?.split('/').zip(other.split('?').next()?.split('/'));
    let differing: Vec<_> = pairs.filter(|(ours, theirs)| ours != theirs).collect();
    (differing.len() == 1 && parts(path) == parts(other)).then(|| differing[0].0)
}

/// True if it names a record, and so may not be there tomorrow.
pub fn names_record(path: &str) -> bool {
    template_of(path).contains(":id")
}

/// Like [`template_of`], and it keeps every word of the query, since one script may serve several kinds of record.
pub fn page_key(path: &str) -> String {
    let is_word = |value: &str| !is_variable(value) && value.len() <= 32 && !value.contains(['/', ' ']);
    let pairs = route::query(path).into_iter().filter(|(_, value)| !value.is_empty());
    let mut pairs =
        Vec::from_iter(pairs.map(|(name, value)| if is_word(&value) { format!("{name}={value}") } else { name }));
    pairs.sort();
    let bare = Vec::from_iter(path.split('#').map(|part| part.split('?').next().unwrap_or_default())).join("#");
    format!("{} {}", template_of(&bare).trim_matches('/'), pairs.join("&")).trim_end().to_owned()
}

fn is_paging(name: &str) -> bool {
    trodden_traffic::words::ORDER.has(name) || ["p", "o", "paged"].contains(&name)
}

/// True if the two differ at most in the number of a list's page.
pub fn is_same_view(path: &str, other: &str) -> bool {
    let view = |path: &str| {
        let mut query = route::query(path);
        query.retain(|(name, value)| !(is_paging(name) && route::is_number(value)));
        (Vec::from_iter(path.split('#').filter_map(|part| part.split('?').next().map(str::to_owned))), query)
    };
    view(path) == view(other)
}

/// The ids of the records that it names.
pub fn ids_in(path: &str) -> Vec<String> {
    let parts =
        path.split('#').flat_map(|part| part.split('?').next().unwrap_or_default().split('/')).map(str::to_owned);
    let values = route::query(path)
        .into_iter()
        .filter(|(name, value)| !is_paging(name) && !value.contains('/'))
        .map(|(_, value)| value);
    parts.chain(values).filter(|part| route::is_id(part) && !part.contains("{{")).collect()
}

/// The last word of a path that is no value and no verb: "books" for `/admin/books/7/change/`.
pub fn subject_of(path: &str) -> Option<String> {
    let template = template_of(path);
    let parts = template.split('?').next().unwrap_or_default().split(['/', '#', '!']);
    let is_noun = |word: &String| {
        ![CREATE, EDIT, SHOW].iter().any(|list| list.has(word)) && !["id", "list", "content"].contains(&&**word)
    };
    let nouns =
        |part: &str| Vec::from_iter(words_of(part.split('.').next().unwrap_or_default()).into_iter().filter(is_noun));
    parts.rev().map(nouns).find(|words| !words.is_empty()).map(|words| words.join(" "))
}

/// The steps that fetch a page anew. A change of the fragment alone would keep the old one.
pub fn opening(path: &str) -> Vec<trodden_flow::Step> {
    let leave = path.contains('#').then_some("about:blank");
    leave.into_iter().chain([path]).map(|path| trodden_flow::Action::goto(path).into()).collect()
}
