//! Small edits to a document, which leave the rest of its text as it is.
//!
//! Each gives the new text, or nothing if the edit would lose a comment or the document has no place for it.

mod list;

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Value, json};

pub use self::list::put_list;
use super::{Kind, Node, inline, parse, to_string};
use crate::Source;

/// Sets `key` to `value`, which is YAML on one line. A new key goes above the key `before` and its comments.
pub fn set(source: &Source, key: &str, value: &str, before: &str) -> Option<String> {
    let root = parse(source).ok()?;
    if let Some((key, old)) = root.entry(key) {
        return splice(source, end_of(source, key)..end_of(source, old), &format!(": {value}"));
    }
    let mut at = source.line_around(root.entry(before)?.0.span.start).start;
    while at > source.start() && source.text[source.line_around(at - 1)].starts_with('#') {
        at = source.line_around(at - 1).start;
    }
    splice(source, at..at, &format!("{key}: {value}\n"))
}

/// Sets what the path of `keys` leads to, or removes it. The maps on the way are made as they are needed.
pub fn put(source: &Source, keys: &[&str], value: Option<&Value>) -> Option<String> {
    let root = parse(source).ok()?;
    let mut wanted = if root.is_blank() { json!({}) } else { root.to_json() };
    let before = wanted.clone();
    put_in(&mut wanted, keys, value)?;
    if wanted == before {
        return Some(source.text.clone());
    }
    let reads_back = |text: &String| {
        parse(&Source::new(&source.path, &**text))
            .is_ok_and(|read| (read.is_blank() && wanted == json!({})) || read.to_json() == wanted)
    };
    let by_lines = put_lines(source, &root, keys, &wanted).filter(reads_back);
    by_lines.or_else(|| put_in_braces(source, &root, keys, &wanted).filter(reads_back))
}

/// Writes anew the lines of the innermost key that has lines of its own. `wanted` is the whole document.
fn put_lines(source: &Source, root: &Node, keys: &[&str], wanted: &Value) -> Option<String> {
    let is_block = |node: &Node| !node.entries().is_empty() && !is_in_braces(source, node);
    let (mut map, mut part, mut depth) = (root, wanted, 0);
    // A block that would be left with no key is written anew, as its parent's value.
    while let Some(inner) = map.get(keys[depth]).filter(|it| depth + 1 < keys.len() && is_block(it))
        && part[keys[depth]].as_object().is_some_and(|it| !it.is_empty())
    {
        (map, part, depth) = (inner, &part[keys[depth]], depth + 1);
    }
    let indent = map.entries().first().map_or(0, |(key, _)| key.span.start - source.line_around(key.span.start).start);
    let lines = part.get(keys[depth]).map_or(String::new(), |new| {
        let written = if depth > 0 {
            format!("{}: {}", inline(&keys[depth]), inline(new))
        } else {
            to_string(&json!({ keys[0]: new }))
        };
        String::from_iter(
            written.lines().map(|line| format!("\n{:1$}{line}", "", if line.is_empty() { 0 } else { indent })),
        )
    });
    let end_of_entry = |(key, value): &(Node, Node)| end_of(source, value).max(key.span.end + 1);
    match map.entry(keys[depth]) {
        _ if !is_block(map) && !root.is_blank() => None,
        Some(entry) if lines.is_empty() => splice(
            source,
            source.line_around(entry.0.span.start).start..source.line_around(end_of_entry(entry) - 1).end,
            "",
        ),
        Some(entry) => splice(source, entry.0.span.start..end_of_entry(entry), lines.trim_start()),
        None if depth == 0 => {
            let (end, is_closed) =
                (source.text.len(), source.text.ends_with('\n') || source.text.len() == source.start());
            splice(source, end..end, &format!("{}\n", &lines[usize::from(is_closed)..]))
        }
        None => {
            let end = end_of_line(source, end_of_entry(map.entries().last()?) - 1);
            splice(source, end..end, &lines)
        }
    }
}

/// Changes one entry of a map such as `{ a: 1, b: 2 }`. `wanted` is what `map` is to be.
fn put_in_braces(source: &Source, map: &Node, keys: &[&str], wanted: &Value) -> Option<String> {
    let (entries, (key, rest)) = (map.entries(), keys.split_first()?);
    let at = entries.iter().position(|(written, _)| written.text() == Some(key));
    let start_of = |at: usize| entries.get(at).map(|(key, _)| key.span.start);
    let end_of_value = |at: usize| end_of(source, &entries[at].1);
    match (at, wanted.get(key)) {
        (Some(at), Some(new)) if !rest.is_empty() && !entries[at].1.entries().is_empty() => {
            put_in_braces(source, &entries[at].1, rest, new)
        }
        _ if !is_in_braces(source, map) => None,
        (Some(at), Some(new)) => splice(source, entries[at].1.span.start..end_of_value(at), &inline(new)),
        (Some(at), None) => match start_of(at + 1) {
            Some(next) => splice(source, start_of(at)?..next, ""),
            None => splice(source, end_of_value(at.checked_sub(1)?)..end_of_value(at), ""),
        },
        (None, new) => {
            let first = start_of(0)?;
            let lead = &source.text[source.line_around(first).start..first];
            let gap = if lead.trim().is_empty() { format!("\n{lead}") } else { " ".to_owned() };
            splice(source, first..first, &format!("{}: {},{gap}", inline(key), inline(new?)))
        }
    }
}

pub(crate) fn is_in_braces(source: &Source, map: &Node) -> bool {
    source.text[map.span.start..].starts_with('{')
}

fn put_in(map: &mut Value, keys: &[&str], value: Option<&Value>) -> Option<()> {
    if map.is_null() && value.is_some() {
        *map = json!({});
    }
    match (map.as_object_mut(), keys, value) {
        (Some(map), [key], Some(value)) => _ = map.insert((*key).to_owned(), value.clone()),
        (Some(map), [key], None) => _ = map.shift_remove(*key),
        (Some(map), [key, rest @ ..], _) if value.is_some() || map.contains_key(*key) => {
            return put_in(map.entry(*key).or_insert(Value::Null), rest, value);
        }
        (_, _, None) => {}
        _ => return None,
    }
    Some(())
}

/// Replaces whole values, by what they are now: those below `key`, or else all.
pub fn replace_texts(source: &Source, key: Option<&str>, replacements: &HashMap<String, String>) -> Option<String> {
    let root = parse(source).ok()?;
    let (mut waiting, mut found) = (vec![key.map_or(Some(&root), |key| root.get(key))?], Vec::new());
    while let Some(node) = waiting.pop() {
        let new = node.text().and_then(|text| replacements.get(text));
        found.extend(new.map(|new| (node.span.start..end_of(source, node), new)));
        waiting.extend(node.items().iter().chain(node.entries().iter().map(|(_, value)| value)));
    }
    found.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    found.dedup();
    let anchor_of = |span: &Range<usize>| {
        let before = source.text[..span.start].trim_end();
        before.rsplit(|it: char| it.is_whitespace() || "[{,".contains(it)).next()?.strip_prefix('&')
    };
    let anchors = Vec::from_iter(found.iter().filter_map(|(span, _)| anchor_of(span)));
    let mut text = source.text.clone();
    for (span, new) in found {
        // An alias changes with its anchor.
        if !source.text.get(span.clone())?.strip_prefix('*').is_some_and(|alias| anchors.contains(&alias)) {
            text.replace_range(span, &inline(new));
        }
    }
    Some(text)
}

/// Adds texts to the end of the list under `key`. A list in brackets becomes one with a line for each item.
pub fn append(source: &Source, key: &str, items: &[String]) -> Option<String> {
    let root = parse(source).ok()?;
    let (key, list) = root.entry(key)?;
    if is_in_brackets(source, list) {
        return rewrite_list(source, key, list, texts(list).chain(items.iter().map(String::as_str)));
    }
    let last = list.items().last()?;
    let lead = dash_of(source, last)?;
    let at = end_of_line(source, end_of(source, last));
    let lines: String = items.iter().map(|item| format!("\n{}{}", &source.text[lead.clone()], inline(item))).collect();
    splice(source, at..at, &lines)
}

/// Takes an item out of the list under `key`. A comment after it keeps the line.
pub fn remove(source: &Source, key: &str, index: usize) -> Option<String> {
    let root = parse(source).ok()?;
    let (key, list) = root.entry(key)?;
    if is_in_brackets(source, list) {
        let others = texts(list).enumerate().filter(|(at, _)| *at != index).map(|(_, text)| text);
        return rewrite_list(source, key, list, others);
    }
    let item = list.items().get(index)?;
    let (lead, end) = (dash_of(source, item)?, end_of(source, item));
    let span = match source.text[end..end_of_line(source, end)].find('#') {
        Some(comment) => lead.start + source.text[lead].find('-')?..end + comment,
        None => lead.start..source.line_around(end).end,
    };
    let without = Source::new(&source.path, splice(source, span, "")?);
    if list.items().len() > 1 {
        return Some(without.text);
    }
    let colon = end_of(source, key);
    splice(&without, colon..colon + 1, ": []")
}

fn rewrite_list<'a>(source: &Source, key: &Node, list: &Node, items: impl Iterator<Item = &'a str>) -> Option<String> {
    let lines: String = items.map(|item| format!("\n  - {}", inline(&item))).collect();
    let end = end_of_line(source, list.span.end);
    let comment = &source.text[list.span.end..end];
    splice(source, end_of(source, key)..end, &format!(":{}{comment}{lines}", if lines.is_empty() { " []" } else { "" }))
}

fn texts(list: &Node) -> impl Iterator<Item = &str> {
    list.items().iter().filter_map(Node::text)
}

fn is_in_brackets(source: &Source, list: &Node) -> bool {
    source.text[list.span.start..].starts_with('[')
}

/// The indentation and dash before an item.
fn dash_of(source: &Source, item: &Node) -> Option<Range<usize>> {
    let lead = source.line_around(item.span.start).start..item.span.start;
    (source.text[lead.clone()].trim() == "-").then_some(lead)
}

fn end_of_line(source: &Source, offset: usize) -> usize {
    let line = source.line_around(offset);
    (line.start + source.text[line].trim_end_matches(['\r', '\n']).len()).max(offset)
}

/// The parser's span may go on past a closing quote, or over the blank lines after a block of text.
fn end_of(source: &Source, node: &Node) -> usize {
    let written = &source.text[node.span.clone()];
    let quote = written.chars().next().filter(|first| matches!(first, '"' | '\''));
    let mut rest = written.char_indices().skip(1).peekable();
    while let (Some(quote), Some((at, c))) = (quote, rest.next()) {
        if (quote == '"' && c == '\\') || (quote == '\'' && c == quote && rest.peek().is_some_and(|it| it.1 == quote)) {
            rest.next();
        } else if c == quote {
            return node.span.start + at + 1;
        }
    }
    node.span.start + written.trim_end().len()
}

fn splice(source: &Source, span: Range<usize>, with: &str) -> Option<String> {
    let edited = replaced(source, span, with)?;
    (comments(source)? == comments(&edited)?).then_some(edited.text)
}

/// With the document's own line endings.
fn replaced(source: &Source, span: Range<usize>, with: &str) -> Option<Source> {
    let with = if source.text.contains("\r\n") { with.replace('\n', "\r\n") } else { with.to_owned() };
    Some(Source::new(&source.path, [source.text.get(..span.start)?, &with, source.text.get(span.end..)?].concat()))
}

fn comments(source: &Source) -> Option<Vec<&str>> {
    Some(comment_spans(source)?.into_iter().map(|span| &source.text[span]).collect())
}

/// A comment starts at a `#` that is in no scalar.
pub(crate) fn comment_spans(source: &Source) -> Option<Vec<Range<usize>>> {
    fn scalars(source: &Source, node: &Node, found: &mut Vec<Range<usize>>) {
        match &node.kind {
            // The span of a block of text takes in its header, and any comment there.
            Kind::Scalar { .. } if source.text[node.span.clone()].starts_with(['|', '>']) => {
                found.push(end_of_line(source, node.span.start)..end_of(source, node))
            }
            Kind::Scalar { .. } => found.push(node.span.start..end_of(source, node)),
            Kind::List(items) => items.iter().for_each(|item| scalars(source, item, found)),
            Kind::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|node| scalars(source, node, found))
            }
        }
    }
    let mut spans = Vec::new();
    scalars(source, &parse(source).ok()?, &mut spans);
    let marks = source.text.match_indices('#').map(|(at, _)| at).filter(|at| !spans.iter().any(|it| it.contains(at)));
    let mut found = Vec::from_iter(marks.map(|at| at..at + source.text[at..end_of_line(source, at)].trim_end().len()));
    found.dedup_by_key(|span| span.end);
    Some(found)
}
