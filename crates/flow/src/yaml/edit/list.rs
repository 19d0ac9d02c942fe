//! Giving a list of texts other items, or another order, while each item keeps its comments.

use std::collections::HashMap;

use super::{dash_of, end_of, end_of_line, is_in_brackets, put, replaced, texts};
use crate::Source;
use crate::yaml::{Node, inline, parse};

/// Sets the list under `key`. The comments of an item that goes stay, above the item that came after it.
pub fn put_list(source: &Source, key: &str, items: &[&str]) -> Option<String> {
    let root = parse(source).ok()?;
    let has_comments = |(name, list): &&(Node, Node)| {
        let end = if is_in_brackets(source, list) { list.span.end } else { end_of_line(source, end_of(source, list)) };
        !list.items().is_empty() && source.text.get(name.span.start..end).is_some_and(|text| text.contains('#'))
    };
    let Some((name, list)) = root.entry(key).filter(has_comments) else {
        return put(source, &[key], Some(&items.into()));
    };
    let last = if is_in_brackets(source, list) { list } else { list.items().last()? };
    let span = end_of(source, name)..end_of_line(source, end_of(source, last));
    // No scalar is between two items, so a `#` there starts a comment.
    let starts = [span.start].into_iter().chain(list.items().iter().map(|item| end_of(source, item)));
    let ends = list.items().iter().map(|item| item.span.start).chain([span.end]);
    let gaps: Vec<&str> = starts.zip(ends).map(|(start, end)| source.text.get(start..end)).collect::<Option<_>>()?;
    let dash = match dash_of(source, &list.items()[0]) {
        Some(lead) => source.text[lead].to_owned(),
        None => format!("{}  - ", &source.text[source.line_around(name.span.start).start..name.span.start]),
    };
    let indent = &dash[..dash.find('-')?];

    let (mut rows, mut loose) = (HashMap::new(), String::new());
    for (at, item) in list.items().iter().enumerate() {
        let (text, comment) = (item.text()?, comment_in_first_line(gaps[at + 1]));
        loose += &later_lines(gaps[at], indent);
        if items.contains(&text) && !rows.contains_key(text) {
            let written = &source.text[item.span.start..end_of(source, item)];
            rows.insert(text, format!("{}\n{dash}{written}{comment}", std::mem::take(&mut loose)));
        } else if !comment.is_empty() {
            loose += &format!("\n{indent}{}", comment.trim_start());
        }
    }
    let row = |item: &&str| rows.remove(*item).unwrap_or_else(|| format!("\n{dash}{}", inline(item)));
    let (rows, empty) = (String::from_iter(items.iter().map(row)), if items.is_empty() { " []" } else { "" });
    let (head, tail) = (comment_in_first_line(gaps[0]), later_lines(gaps.last()?, indent));
    let edited = replaced(source, span, &format!(":{empty}{head}{rows}{loose}{tail}"))?;
    let is_as_meant = texts(parse(&edited).ok()?.get(key)?).eq(items.iter().copied());
    is_as_meant.then_some(edited.text)
}

/// With the spaces before it.
fn comment_in_first_line(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    line.find('#').map_or("", |at| line[line[..at].trim_end().len()..].trim_end())
}

/// The comments and the empty lines after the first line, each with a line break before it.
fn later_lines(gap: &str, indent: &str) -> String {
    let kept = |line: &str| match comment_in_first_line(line).trim_start() {
        "" => (line.trim().is_empty() && line.ends_with('\n')).then(|| "\n".to_owned()),
        comment => Some(format!("\n{indent}{comment}")),
    };
    gap.split_inclusive('\n').skip(1).filter_map(kept).collect()
}
