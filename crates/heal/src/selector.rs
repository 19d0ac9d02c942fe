//! What a selector alone says of the element that it once found.

use trodden_flow::{Target, Text, TextTest};
use trodden_page_model::ElementTraits;

use crate::Fingerprint;

impl Fingerprint {
    /// One with no path, which is how the model knows that most of it is missing.
    pub fn guessed_from(target: &Target) -> Self {
        let mut traits = ElementTraits {
            role: target.role.clone().unwrap_or_default(),
            name: words(target.name.as_ref().or(target.label.as_ref())),
            texts: target.text.iter().chain(&target.has_text).map(Some).map(words).collect(),
            hints: [&target.placeholder, &target.alt, &target.title]
                .into_iter()
                .flatten()
                .map(Some)
                .map(words)
                .collect(),
            ..ElementTraits::default()
        };
        traits.attributes.extend(target.test_id.as_ref().map(|id| ("test_id".to_owned(), words(Some(id)))));
        if target.label.is_some() || target.placeholder.is_some() {
            traits.tag = "input".into();
        }
        if let Some(selector) = target.css.as_ref().or(target.xpath.as_ref()) {
            read_selector(selector, target.css.is_some(), &mut traits);
        }
        if let Some(outer) = target.within.as_deref().map(Self::guessed_from) {
            let texts = [outer.traits.name].into_iter().chain(outer.traits.texts).filter(|text| !text.is_empty());
            traits.row = texts.collect();
            traits.sections = traits.row.clone();
            traits.within = vec![outer.traits.role];
            traits.outer = outer.traits.attributes.into_values().collect::<Vec<_>>().join(" ");
        }
        Self { traits, ..Self::default() }
    }
}

fn words(text: Option<&Text>) -> String {
    match text.map(|text| text.rule().test) {
        Some(TextTest::Equals(words) | TextTest::Contains(words)) => words,
        Some(TextTest::Pattern(pattern)) => pattern.replace("\\s", " ").replace("\\d", " ").replace("\\b", " "),
        None => String::new(),
    }
}

/// Takes the tag, the attributes and any text from the selector's last step, and the words of those before it.
fn read_selector(selector: &str, is_css: bool, traits: &mut ElementTraits) {
    let (mut depth, mut last) = (0, 0);
    for (at, c) in selector.char_indices() {
        depth += i32::from("[(".contains(c)) - i32::from("])".contains(c));
        if depth == 0 && (if is_css { " >+~" } else { "/" }).contains(c) {
            last = at + 1;
        }
    }
    let (outer, mut rest) = selector.split_at(last);
    traits.outer = outer.to_owned();
    let name_length = |text: &str| text.find(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).unwrap_or(text.len());
    traits.tag = rest[..name_length(rest)].to_lowercase();
    while let Some(at) = rest.find(['#', '.', '[', '(']) {
        let (mark, after) = (&rest[at..=at], &rest[at + 1..]);
        let length =
            if "[(".contains(mark) { after.find([']', ')']).unwrap_or(after.len()) } else { name_length(after) };
        let length = if after.starts_with("text()") { after.find(']').unwrap_or(after.len()) } else { length };
        let body = &after[..length];
        let unquoted = |value: &str| value.trim().trim_matches(['"', '\'']).to_owned();
        match (mark, body.split_once(['=', ','])) {
            ("#", _) => _ = traits.attributes.insert("id".into(), body.to_owned()),
            (".", _) => *traits.attributes.entry("class".into()).or_default() += &format!("{body} "),
            (_, Some((name, value))) => {
                match name.rsplit(['@', '(']).next().unwrap_or(name).trim_end_matches(['*', '^', '$', '~']) {
                    "aria-label" | "title" | "placeholder" | "alt" => traits.hints.push(unquoted(value)),
                    "role" => traits.role = unquoted(value),
                    ")" | "." => traits.texts.push(unquoted(value)),
                    name if name.starts_with("data-test") => {
                        _ = traits.attributes.insert("test_id".into(), unquoted(value))
                    }
                    name => _ = traits.attributes.insert(name.to_owned(), unquoted(value)),
                }
            }
            (_, None) if body.starts_with(['"', '\'']) => traits.texts.push(unquoted(body)),
            _ => {}
        }
        rest = &after[length..];
    }
}
