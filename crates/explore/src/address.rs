//! The app's addresses, and which of them are one page.

use trodden_traffic::route::is_variable;
use url::{Position, Url};

/// From the path on, as a flow writes it. A fragment is kept only if it is a route.
pub fn path_of(url: &Url) -> String {
    let is_route = url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!']));
    let path = if is_route { &url[Position::BeforePath..] } else { &url[Position::BeforePath..Position::AfterQuery] };
    // The parser encodes a placeholder's braces.
    path.replace("%7B%7Bunique%7D%7D", "{{unique}}")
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

/// The last word of a path that is no value and no verb: "books" for `/admin/books/7/change/`.
pub fn subject_of(path: &str) -> Option<String> {
    const VERBS: [&str; 12] =
        ["add", "new", "create", "edit", "change", "show", "view", "list", "index", "details", "content", ":id"];
    let template = template_of(path);
    let mut parts = template
        .split('?')
        .next()
        .unwrap_or_default()
        .split(['/', '#', '!'])
        .map(|part| part.split('.').next().unwrap_or_default());
    let word = parts.rfind(|part| !part.is_empty() && !VERBS.contains(part))?;
    Some(word.replace(['-', '_'], " ").to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_one_template_are_one() {
        for (path, template) in [
            ("/books/17/change/?next=/a", "/books/:id/change/"),
            ("/calendar/2031/04", "/calendar/:id/:id"),
            ("/calendar?month=2031-04&page=2", "/calendar"),
            ("/#/tickets/3/show?sort=id", "/#/tickets/:id/show"),
            ("/#/", "/"),
            ("/api/v2/oauth2", "/api/v2/oauth2"),
            ("/index.php?action=edit&id=4", "/index.php?action=edit&id=:id"),
            ("/u/9b2f6c1e-77aa-4f0e-b1c2-0d5e8a3f9c44", "/u/:id"),
        ] {
            assert_eq!(template_of(path), template);
        }
    }
}
