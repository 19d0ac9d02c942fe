//! Writes YAML as a person would: a line for each step, and quotes only where they are needed.

use std::fmt::Write;

use serde::Serialize;
use serde_json::{Map, Value};

/// A map that would make its line longer than this is written as a block.
const WIDTH: usize = 120;

pub fn to_string(document: &impl Serialize) -> String {
    let mut out = String::new();
    match serde_json::to_value(document).expect("the model is plain data") {
        Value::Object(entries) => write_entries(&entries, 0, "", &mut out),
        other => _ = writeln!(out, "{}", flow_style(&other)),
    }
    out
}

/// A value on one line, as it would be written after a key.
pub fn inline(value: &impl Serialize) -> String {
    flow_style(&serde_json::to_value(value).expect("the model is plain data"))
}

/// A step as a file has it, on one line however long.
pub fn step_line(step: &crate::Step) -> String {
    let line = inline(step);
    line.strip_prefix("{ ")
        .and_then(|line| line.strip_suffix(" }"))
        .unwrap_or(&line)
        .trim_end_matches(": {}")
        .to_owned()
}

/// A target as a step has it after its verb.
pub fn target_line(target: &crate::Target) -> String {
    let step = serde_json::to_value(crate::Action::Focus(target.clone())).expect("the model is plain data");
    flow_style(&step["focus"])
}

/// `lead` takes the place of the first line's indentation, for the dash of a list item.
fn write_entries(entries: &Map<String, Value>, indent: usize, lead: &str, out: &mut String) {
    for (index, (key, value)) in entries.iter().enumerate() {
        let line_start = out.len();
        _ = write!(out, "{:>indent$}{}:", if index == 0 { lead } else { "" }, text(key, false));
        let line = if let Value::String(string) = value { text(string, false) } else { flow_style(value) };
        let fits = out.len() - line_start + line.chars().count() < WIDTH && !holds_lines(value);
        match value {
            // A parameter with no default. Deeper down, null is JSON's.
            Value::Null if indent == 2 => out.push('\n'),
            Value::Array(items) if !items.is_empty() && (key == "steps" || key == "cleanup" || !fits) => {
                write_items(items, indent, out)
            }
            Value::Object(inner) if !inner.is_empty() && (indent == 0 || !fits) => {
                out.push('\n');
                write_entries(inner, indent + 2, "", out);
            }
            Value::String(string) if holds_lines(value) => {
                out.push_str(" |-\n");
                for line in string.lines() {
                    _ = writeln!(out, "{:1$}{line}", "", if line.is_empty() { 0 } else { indent + 2 });
                }
            }
            _ => _ = writeln!(out, " {line}"),
        }
    }
}

fn write_items(items: &[Value], indent: usize, out: &mut String) {
    out.push('\n');
    for item in items {
        match item {
            Value::Object(entries) if !entries.is_empty() => write_entries(entries, indent + 4, "- ", out),
            _ => _ = writeln!(out, "{:indent$}  - {}", "", flow_style(item)),
        }
    }
}

/// True for a text of several lines that a literal block keeps exactly, and for a map that has one.
fn holds_lines(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            text.contains('\n')
                && text.trim() == text
                && text.split('\n').all(|line| line.trim_end() == line && !line.contains(needs_escape))
        }
        Value::Object(entries) => entries.values().any(holds_lines),
        _ => false,
    }
}

fn flow_style(value: &Value) -> String {
    match value {
        Value::String(string) => text(string, true),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow_style).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) if !entries.is_empty() => {
            let entries = entries.iter().map(|(key, value)| format!("{}: {}", text(key, true), flow_style(value)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{a0}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn text(text: &str, in_brackets: bool) -> String {
    if is_plain(text, in_brackets) {
        return text.to_owned();
    }
    if text.contains(['\\', '"']) && !text.contains(needs_escape) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            c if needs_escape(c) => _ = write!(quoted, "\\u{:04x}", c as u32),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Errs towards quotes, so that other YAML tools read the same text too.
fn is_plain(text: &str, in_brackets: bool) -> bool {
    const KEYWORDS: [&str; 7] = ["true", "false", "yes", "no", "on", "off", "null"];
    let is_numeric = text.starts_with(|c: char| c.is_ascii_digit())
        && (text.starts_with("0x")
            || text.starts_with("0o")
            || !text.contains(|c: char| c.is_alphabetic() && !"eETZ".contains(c)));
    let is_path = text.starts_with('/') || text.starts_with("./") || text.starts_with("../");
    (text.starts_with(char::is_alphanumeric) || is_path)
        && !(is_numeric || KEYWORDS.iter().any(|word| text.eq_ignore_ascii_case(word)))
        && !(text.ends_with(':') || text.ends_with(char::is_whitespace))
        && !(text.contains(": ") || text.contains(" #") || text.contains(['{', '}']) || text.contains(needs_escape))
        && !(in_brackets && text.contains([',', '[', ']', '?']))
}

impl crate::Flow {
    pub fn to_yaml(&self) -> String {
        super::to_string(self)
    }
}
