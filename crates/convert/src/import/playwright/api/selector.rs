//! Playwright's selector strings, such as `nav >> text=Home`, as targets.

use std::sync::LazyLock;

use regex::Regex;
use trodden_common::pattern;
use trodden_flow::template::{self, Piece};
use trodden_flow::{Target, Text, TextRule, TextTest};

use super::call::regex;
use super::locator::{inside, nth, only_visible};
use crate::import::limits;

static ENGINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^([\w:*+-]+)\s*=(.*)$"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#));
static UNSUPPORTED_CSS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(:(?:nth-match|left-of|right-of|above|below|near|light))\("));
static ROLE_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^\s*\[\s*([a-z-]+)\s*(?:=\s*({}|/(?:\\.|[^/\\])+/[a-z]*|[\w-]+)\s*([is]?)\s*)?\]",
        QUOTED.as_str()
    ))
});

/// What `selector` finds in `found`, which is empty for the whole document.
pub fn apply(mut found: Target, selector: &str) -> Result<Target, String> {
    let parts = split(selector);
    if parts.len() > limits::LOCATOR_PARTS {
        return Err(format!("this goes over the limit of {} parts in a locator", limits::LOCATOR_PARTS));
    }
    for part in parts {
        if part.is_empty() || matches!(template::pieces(part)[..], [Piece::Variable(_)]) {
            return Err("this selector is empty, or known only when the test runs".into());
        }
        let (engine, body) = engine_of(part);
        found = match (engine, body.trim()) {
            ("nth" | "visible", _) if found.is_empty() => {
                return Err(format!("a selector cannot start with `{engine}=`"));
            }
            ("nth", index) => nth(found, index.parse().map_err(|_| "`nth=` needs a whole number")?),
            ("visible", "true") => only_visible(found),
            (_, body) => inside(found, finder(engine, body)?),
        };
    }
    Ok(found)
}

/// Splits at `>>` outside quotes. In a `text=` that has begun unquoted, a quote is just a character.
fn split(selector: &str) -> Vec<&str> {
    let bytes = selector.as_bytes();
    let (mut parts, mut start, mut at, mut quote) = (Vec::new(), 0, 0, None);
    while at < bytes.len() {
        match (bytes[at], quote) {
            (b'\\', _) => at += 1,
            (byte, Some(open)) if byte == open => quote = None,
            (byte @ (b'"' | b'\'' | b'`'), None) => {
                let is_in_text = selector[start..at].trim().strip_prefix("text=").is_some_and(|text| !text.is_empty());
                quote = (!is_in_text).then_some(byte);
            }
            (b'>', None) if bytes.get(at + 1) == Some(&b'>') => {
                parts.push(selector[start..at].trim());
                at += 1;
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    parts.push(selector[start..].trim());
    parts
}

fn engine_of(part: &str) -> (&str, &str) {
    match ENGINE.captures(part).map(|found| found.extract()) {
        Some((_, [engine, body])) => (engine, body),
        None if unquote(part).is_some() => ("text", part),
        None if part.trim_start_matches('(').starts_with("//") || part.starts_with("..") => ("xpath", part),
        None => ("css", part),
    }
}

fn finder(engine: &str, body: &str) -> Result<Target, String> {
    let value = || unquote(body).unwrap_or_else(|| body.to_owned());
    Ok(match engine {
        "css" => css(body)?,
        "xpath" => Target { xpath: Some(body.to_owned()), ..Target::default() },
        "text" => match (unquote(body), regex_literal(body)) {
            // Unlike `exact`, the quoted form looks at each of an element's own text nodes.
            (Some(text), _) => Target::by_css(format!(":text-is({})", css_string(&text))),
            (_, Some(rule)) => Target::by_text(rule?),
            _ => Target::by_text(body),
        },
        "data-testid" => Target { test_id: Some(value().into()), ..Target::default() },
        "id" | "data-test" | "data-test-id" => Target::by_css(format!("[{engine}={}]", css_string(&value()))),
        "role" => role(body).ok_or("this `role=` selector cannot be imported")?,
        _ => return Err(format!("this `{engine}=` selector cannot be imported")),
    })
}

fn css(body: &str) -> Result<Target, String> {
    if let Some(found) = UNSUPPORTED_CSS.captures(&QUOTED.replace_all(body, "")) {
        return Err(format!("`{}()` in a selector cannot be imported", &found[1]));
    }
    Ok(Target::by_css(if body.starts_with(['>', '+', '~']) { format!(":scope {body}") } else { body.to_owned() }))
}

fn role(body: &str) -> Option<Target> {
    let (name, mut rest) = body.split_at(body.find('[').unwrap_or(body.len()));
    let mut target = Target::by_role(&name.trim().to_lowercase(), None);
    while !rest.trim().is_empty() {
        let found = ROLE_ATTRIBUTE.captures(rest)?;
        rest = &rest[found[0].len()..];
        let value = found.get(2).map_or("true", |value| value.as_str());
        let text = || unquote(value).unwrap_or_else(|| value.to_owned());
        let state = &mut target.state;
        match (&found[1], regex_literal(value)) {
            ("name", Some(rule)) => target.name = Some(rule.ok()?),
            ("name", None) if found.get(3).is_some_and(|flag| flag.as_str() == "i") => {
                target.name =
                    Some(Text::Rule(TextRule { ignore_case: true, ..TextTest::Equals(text()).into() }.into()));
            }
            ("name", None) => (target.name, target.exact) = (Some(text().into()), true),
            ("level", _) => target.level = Some(text().parse().ok()?),
            ("checked", _) => state.checked = Some(value.parse().ok()?),
            ("disabled", _) => state.disabled = Some(value.parse().ok()?),
            ("expanded", _) => state.expanded = Some(value.parse().ok()?),
            ("pressed", _) => state.pressed = Some(value.parse().ok()?),
            ("selected", _) => state.selected = Some(value.parse().ok()?),
            ("include-hidden", _) => state.include_hidden = value.parse().ok()?,
            _ => return None,
        }
    }
    Some(target)
}

fn regex_literal(text: &str) -> Option<Result<Text, String>> {
    let (source, flags) = text.strip_prefix('/')?.rsplit_once('/')?;
    Some(regex(source, flags).ok_or_else(|| format!("the flags `{flags}` cannot be imported")))
}

fn unquote(text: &str) -> Option<String> {
    let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))?;
    let mut chars = inside.chars();
    Some(std::iter::from_fn(|| chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c })).collect())
}

fn css_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\a "))
}
