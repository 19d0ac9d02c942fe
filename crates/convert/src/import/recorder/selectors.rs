//! Chooses the most lasting of a step's selectors, as a target.

use std::sync::LazyLock;

use regex::Regex;
use trodden_common::pattern;
use trodden_flow::{ROLES, Target, Text, template};

use super::schema::Selector;
use crate::import::limits;

/// Best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Role,
    TestId,
    /// An accessible name that is also the element's text.
    ShownName,
    Css,
    /// An accessible name without a role, of which it is not known where it comes from.
    BareName,
    /// By places, or by classes or ids that the next build changes.
    Path,
    XPath,
    /// The Recorder cuts these short.
    Text,
}

pub fn target(selectors: &[Selector], frames: &[u16]) -> Option<Target> {
    let chain = |selector: &Selector| {
        let parts = selector.parts();
        let mut parts = parts.iter().map(|part| single(&template::escape(part), selectors));
        let first = parts.next().filter(|_| parts.len() + frames.len() < limits::LOCATOR_PARTS)??;
        parts.try_fold(first, |(worst, outer), part| {
            let (rank, inner) = part?;
            Some((rank.max(worst), Target { within: Some(outer.into()), ..inner }))
        })
    };
    let (_, found) = selectors.iter().filter_map(chain).min_by_key(|(rank, _)| *rank)?;
    let frame = frames.iter().fold(None, |frame, index| {
        Some(Box::new(Target { nth: Some((*index).into()), frame, ..Target::by_css("iframe, frame") }))
    });
    Some(Target { frame, ..found })
}

/// True if it matters where the element is clicked.
pub fn is_surface(selectors: &[Selector]) -> bool {
    static LAST_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[\s>/])(?:canvas|map)(?:[.#:\[][^\s>/]*)?$"));
    selectors.iter().filter_map(|selector| selector.parts().last()).any(|last| LAST_TAG.is_match(last))
}

fn single(selector: &str, all: &[Selector]) -> Option<(Rank, Target)> {
    static TEST_ID: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^\[(data-(?:test[\w-]*|qa[\w-]*|cy))=["']?([^"'\\\]]+)["']?\]$"#));
    static GENERATED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[.#][\w-]*(\d|\\|[a-z][A-Z][a-z]?[A-Z]|__[A-Za-z]{5}\b)|:nth-|>[^>]*>"));
    let css = match selector.split_once('/') {
        Some(("aria", query)) => return aria(query, all),
        Some(("text", text)) => return Some((Rank::Text, Target::by_text(text))),
        Some(("xpath", path)) => return Some((Rank::XPath, Target { xpath: Some(path.into()), ..Target::default() })),
        Some(("pierce", css)) => css,
        _ => selector,
    };
    match TEST_ID.captures(css).map(|found| found.extract()) {
        Some((_, ["data-testid", id])) => {
            Some((Rank::TestId, Target { test_id: Some(id.into()), ..Target::default() }))
        }
        Some(_) => Some((Rank::TestId, Target::by_css(css))),
        None if GENERATED.is_match(css) => Some((Rank::Path, Target::by_css(css))),
        None => (!css.trim().is_empty()).then(|| (Rank::Css, Target::by_css(css))),
    }
}

fn aria(query: &str, all: &[Selector]) -> Option<(Rank, Target)> {
    static ATTRIBUTE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\[\s*(role|name)\s*=\s*(?:"([^"]*)"|'([^']*)')\s*\]"#));
    let (mut name, mut role) = (ATTRIBUTE.replace_all(query, "").trim().to_owned(), None);
    for (_, [key, value]) in ATTRIBUTE.captures_iter(query).map(|found| found.extract()) {
        if key == "role" { role = Some(value) } else { name = value.to_owned() }
    }
    let name = Some(name.as_str()).filter(|name| !name.is_empty());
    let Some(role) = role else { return name.map(|name| by_name(name, all)) };
    // Chrome has roles of its own, and gives `generic` to other elements than ARIA does.
    let is_known = role != "generic" && ROLES.split(' ').any(|known| known == role);
    is_known.then(|| (Rank::Role, Target { exact: name.is_some(), ..Target::by_role(role, name) }))
}

fn by_name(name: &str, all: &[Selector]) -> (Rank, Target) {
    let text = Some(Text::from(name));
    let exactly = |target, or: Option<Target>| Target { exact: true, or: or.map(Box::new), ..target };
    let shown = exactly(Target::by_text(name), None);
    if all.iter().any(|selector| matches!(selector.parts(), [only] if only.strip_prefix("text/") == Some(name))) {
        return (Rank::ShownName, shown);
    }
    let placeholder = exactly(Target { placeholder: text, ..Target::default() }, Some(clickable_with_text(name)));
    (Rank::BareName, exactly(Target::by_label(name), Some(placeholder)))
}

/// Plain text would also find the label of a field with this name.
fn clickable_with_text(name: &str) -> Target {
    Target {
        text: Some(name.into()),
        exact: true,
        ..Target::by_css("a, button, summary, [role], h1, h2, h3, h4, h5, h6")
    }
}
