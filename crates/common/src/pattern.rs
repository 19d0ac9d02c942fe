//! Regular expressions: those that are written in the source, and samples of those that an app gives.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

/// Compiled once, however often it is asked for.
pub fn pattern(source: &str) -> Regex {
    thread_local!(static COMPILED: RefCell<HashMap<String, Regex>> = RefCell::default());
    COMPILED.with_borrow_mut(|known| {
        known.entry(source.to_owned()).or_insert_with(|| Regex::new(source).expect("the pattern is fixed")).clone()
    })
}

/// A short text that the pattern matches. It is empty if the pattern cannot be read.
pub fn text_matching(written: &str, is_edit: bool) -> String {
    let parsed = regex_syntax::parse(&written.replace(r"\d", "[0-9]").replace(r"\w", "[a-z]"));
    parsed.map(|parsed| matching(&parsed, is_edit)).unwrap_or_default()
}

fn matching(pattern: &Hir, is_edit: bool) -> String {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
            let liked = if is_edit { "eE3 " } else { "dD2 " };
            liked.chars().find(has).or(class.ranges().first().map(|range| range.start())).into_iter().collect()
        }
        HirKind::Repetition(it) => matching(&it.sub, is_edit)
            .repeat(it.min.max(it.max.unwrap_or(3).min(3) * u32::from(it.min > 0)).min(64) as usize),
        HirKind::Capture(group) => matching(&group.sub, is_edit),
        HirKind::Concat(parts) => parts.iter().map(|part| matching(part, is_edit)).collect(),
        HirKind::Alternation(choices) => matching(&choices[0], is_edit),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    }
}
