//! `{{name}}` placeholders in a step's texts. `{{{{` stands for a literal `{{`.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Fresh for each run of a flow, and constant within it.
pub const UNIQUE: &str = "unique";
/// It, and further such values that have nothing in common with it.
pub const UNIQUES: [&str; 9] =
    [UNIQUE, "unique_2", "unique_3", "unique_4", "unique_5", "unique_6", "unique_7", "unique_8", "unique_9"];
/// The address that the run is pointed at, without a slash at its end.
pub const APP_URL: &str = "app_url";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    Variable(&'a str),
}

/// The language of the text around a placeholder. A value is escaped for it, so that it stays one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Plain,
    Url,
    Pattern,
    Css,
    XPath,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FillError {
    #[error("`{{{{{0}}}}}` has no value here")]
    Unknown(String),
    #[error("the value of `{{{{{0}}}}}` holds a quote, which an XPath cannot take")]
    QuoteInXPath(String),
    #[error("the step is not valid with its values filled in: {0}")]
    Invalid(String),
}

/// Names in capitals come from the environment, and their values are secret.
pub fn is_environment_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase()) && !name.contains(|c: char| c.is_ascii_lowercase())
}

/// A name for the environment, made from words: "New password" gives `NEW_PASSWORD`.
pub fn environment_name(words: &str) -> String {
    let upper = words.to_ascii_uppercase();
    let parts: Vec<_> = upper.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let name = parts.join("_");
    if is_environment_name(&name) { name } else { format!("SECRET_{name}").trim_end_matches('_').to_owned() }
}

/// The names of a text's placeholders.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Variable(name) => Some(name),
        Piece::Literal(_) => None,
    })
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let (mut done, mut at) = (0, 0);
    while let Some(found) = text[at..].find("{{") {
        let start = at + found;
        let after = &text[start + 2..];
        let inside = after.find(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == ' ')).unwrap_or(after.len());
        let (piece, length) = if after.starts_with("{{") {
            (Piece::Literal("{{"), 4)
        } else if after[inside..].starts_with("}}") && is_name(after[..inside].trim()) {
            (Piece::Variable(after[..inside].trim()), inside + 4)
        } else {
            at = start + 1;
            continue;
        };
        pieces.extend([Piece::Literal(&text[done..start]), piece]);
        at = start + length;
        done = at;
    }
    pieces.push(Piece::Literal(&text[done..]));
    pieces.retain(|piece| *piece != Piece::Literal(""));
    pieces
}

/// Writes a text so that nothing in it is taken for a placeholder.
pub fn escape(literal: &str) -> String {
    literal.replace("{{", "{{{{")
}

pub fn placeholder(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

pub fn fill_text(text: &str, context: Context, value_of: &dyn Fn(&str) -> Option<String>) -> Result<String, FillError> {
    const URL_PART: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let mut filled = String::new();
    for (index, piece) in pieces(text).into_iter().enumerate() {
        let name = match piece {
            Piece::Variable(name) => name,
            Piece::Literal(literal) => {
                filled.push_str(literal);
                continue;
            }
        };
        let value = value_of(name).ok_or_else(|| FillError::Unknown(name.to_owned()))?;
        match context {
            // A value that opens an address is an address itself, such as a stored link.
            Context::Url if index > 0 => filled.extend(utf8_percent_encode(&value, URL_PART)),
            Context::Pattern => filled.push_str(&regress::escape(&value)),
            Context::Css => escape_css(&value, &mut filled),
            Context::XPath if value.contains(['\'', '"']) => return Err(FillError::QuoteInXPath(name.to_owned())),
            Context::Plain | Context::Url | Context::XPath => filled.push_str(&value),
        }
    }
    Ok(filled)
}

/// Code point escapes mean the same in a CSS name and in a CSS string.
fn escape_css(value: &str, out: &mut String) {
    for (index, c) in value.chars().enumerate() {
        if c.is_ascii_alphabetic() || !c.is_ascii() || (c.is_ascii_digit() && index > 0) {
            out.push(c);
        } else {
            _ = write!(out, "\\{:x} ", c as u32);
        }
    }
}
