//! The expectations that a change of the page suggests. Ids, dates and counters are never a part of one.

use trodden_flow::{Condition, Count, ElementCheck, Expect, Target, TextTest};
use trodden_page_model::PageSnapshot;
use trodden_traffic::route::{is_id_field, route_of};

/// Fewer letters than this could be found anywhere.
const SHORTEST_WORDING: usize = 4;

/// For each thing that is so after an action and was not before, the ways to expect it, best first.
pub(super) fn candidates(before: &PageSnapshot, after: &PageSnapshot, unique: &str, is_app: bool) -> Vec<Vec<Expect>> {
    let (route, has_moved) = (route_of(&after.url), route_of(&before.url) != route_of(&after.url));
    let is_new = |text: &&String| !before.messages.contains(text) && !before.headings.contains(text);
    let message = after.messages.iter().filter(is_new).find_map(|text| wording(text, unique)).map(Target::by_text);
    let heading = after
        .headings
        .iter()
        .filter(is_new)
        .find_map(|text| wording(text, unique))
        .map(|name| Target::by_role("heading", Some(&name)));
    let shown = message.or(heading.filter(|_| !has_moved));

    let address = (has_moved && is_app).then(|| {
        match route.split('/').any(|part| varies(part, unique)) || after.url.contains('?') {
            true => TextTest::Pattern(route_pattern(&route, unique)).into(),
            false => route.as_str().into(),
        }
    });
    let rows = (after.rows >= 2 && before.rows < 2).then(some_rows);
    let found = [
        address.map(|address| vec![Expect::that(Condition::Url(address))]),
        shown.map(|target| vec![Expect::visible(target.clone()), Expect::visible(Target { nth: Some(0), ..target })]),
        rows.map(|rows| vec![rows]),
    ];
    found.into_iter().flatten().collect()
}

/// That a page has its content, of which the first `headings` and `lines` are given.
pub(super) fn of_content(
    page: &PageSnapshot,
    (headings, lines): (Vec<String>, Vec<String>),
    unique: &str,
) -> Option<Expect> {
    let first = |target| Expect::visible(Target { nth: Some(0), ..target });
    let heading = headings
        .iter()
        .find_map(|text| wording(text, unique))
        .map(|name| first(Target::by_role("heading", Some(&name))));
    let line = || lines.iter().find_map(|text| wording(text, unique)).map(|text| first(Target::by_text(text)));
    heading.or_else(|| (page.rows >= 2).then(some_rows)).or_else(line)
}

/// A header and one row, however many there are today.
fn some_rows() -> Expect {
    let count = ElementCheck::Count(Count::Between { min: Some(2), max: None });
    Expect::that(Condition::Element(Target::by_role("row", None), count))
}

/// The address without its origin.
pub fn local(address: &str) -> String {
    url::Url::parse(address).map(|url| url[url::Position::BeforePath..].to_owned()).unwrap_or_default()
}

/// The address without those parts of a query that another run would not have, such as times and tokens.
pub fn lasting(address: &str, unique: &str) -> String {
    /// A page's number or size.
    const LONGEST_SETTING: usize = 3;
    let lasts = |pair: &&str| {
        url::form_urlencoded::parse(pair.as_bytes()).all(|(name, value)| {
            let rest = value.replace(unique, "");
            !varies(&rest, unique) || (rest.len() <= LONGEST_SETTING && !is_id_field(&name))
        })
    };
    let sift = |part: &str| match part.split_once('?') {
        Some((route, query)) => {
            let kept: Vec<_> = query.split('&').filter(lasts).collect();
            if kept.is_empty() { route.to_owned() } else { format!("{route}?{}", kept.join("&")) }
        }
        None => part.to_owned(),
    };
    address.split('#').map(sift).collect::<Vec<_>>().join("#")
}

pub fn varies(text: &str, unique: &str) -> bool {
    trodden_traffic::unique::is_in(text, unique) || text.contains(|c: char| c.is_ascii_digit())
}

pub fn route_pattern(route: &str, unique: &str) -> String {
    let part = |part: &str| {
        if varies(part, unique) {
            "[^/]+".to_owned()
        } else {
            regex::escape(part).replace(r"\#", "#").replace(r"\-", "-")
        }
    };
    let parts: Vec<_> = route.split('/').map(part).collect();
    format!(r"{}(\?|$)", parts.join("/").replace('#', r"(\?.*)?#"))
}

/// The longest run of a text's words that has no digit, but for those of `unique`.
pub(super) fn wording(text: &str, unique: &str) -> Option<String> {
    let words: Vec<_> = text.split(' ').collect();
    let runs = words.split(|word| word.replace(unique, "").contains(|c: char| c.is_ascii_digit()));
    runs.map(|run| run.join(" "))
        .max_by_key(String::len)
        .filter(|run| run.chars().filter(|c| c.is_alphabetic()).count() >= SHORTEST_WORDING)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drafted(before: PageSnapshot, after: PageSnapshot) -> Vec<String> {
        candidates(&before, &after, "k3y", true).iter().map(|choices| trodden_flow::yaml::inline(&choices[0])).collect()
    }

    fn page(path: &str, message: &str, rows: u32) -> PageSnapshot {
        PageSnapshot {
            url: format!("http://app.test{path}"),
            messages: vec![message.into()],
            rows,
            ..PageSnapshot::default()
        }
    }

    #[test]
    fn ids_dates_and_counters_are_left_out() {
        assert_eq!(
            drafted(page("/new", "", 0), page("/orders/81?at=5", "Order 81 for Mug k3y was placed on 2031-03-09", 14)),
            [
                r"{ url: { pattern: '/orders/[^/]+(\?|$)' } }",
                "{ text: for Mug k3y was placed on }",
                "{ role: row, count: { min: 2 } }"
            ]
        );
        assert_eq!(drafted(page("/", "", 0), page("/#/done", "3 of 40", 1)), ["{ url: /#/done }"]);
    }

    #[test]
    fn a_query_keeps_what_the_next_run_will_have() {
        assert_eq!(lasting("/a?tab=open&at=1767225600&q=k3y&page=2", "k3y"), "/a?tab=open&q=k3y&page=2");
        assert_eq!(lasting("/?id=4#/a?filter=%7B%7D&note_id=4", "k3y"), "/#/a?filter=%7B%7D");
    }

    #[test]
    fn what_was_so_before_is_not_drafted() {
        assert!(drafted(page("/list?page=1", "Welcome back", 9), page("/list?page=2", "Welcome back", 4)).is_empty());
    }
}
