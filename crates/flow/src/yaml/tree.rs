//! YAML text to a tree of untyped nodes that know their place.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};
use serde_json::Value;

use crate::{Diagnostic, Source};

const DEEPEST_NESTING: usize = 32;
/// What aliases may add to a file, in nodes and bytes of text.
const LARGEST_EXPANSION: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// In bytes of the source.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Scalar { text: String, quoted: bool },
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// True for a key with nothing after it.
    pub fn is_blank(&self) -> bool {
        matches!(&self.kind, Kind::Scalar { text, quoted: false } if text.is_empty())
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        if let Kind::Map(entries) = &self.kind { entries } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = &self.kind { items } else { &[] }
    }

    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.entries().iter().find(|(written, _)| written.text() == Some(key))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|(_, value)| value)
    }

    /// Empties the list under `key`.
    pub(crate) fn take_items(&mut self, key: &str) -> Vec<Node> {
        let Kind::Map(entries) = &mut self.kind else { return Vec::new() };
        match entries.iter_mut().find(|(written, _)| written.text() == Some(key)) {
            Some((_, Node { kind: Kind::List(items), .. })) => std::mem::take(items),
            _ => Vec::new(),
        }
    }

    /// For a document that has no schema. A plain scalar is text unless JSON could read it.
    pub fn to_json(&self) -> Value {
        match &self.kind {
            Kind::List(items) => items.iter().map(Self::to_json).collect(),
            Kind::Map(entries) => {
                entries.iter().map(|(key, it)| (key.text().unwrap_or_default(), it.to_json())).collect()
            }
            Kind::Scalar { text, quoted: true } => text.as_str().into(),
            Kind::Scalar { text, .. } => match text.as_str() {
                "" | "~" => Value::Null,
                "True" | "TRUE" | "False" | "FALSE" => text.starts_with('T').into(),
                _ => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
            },
        }
    }

    fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.entries().iter().flat_map(|(key, value)| [key, value]))
    }

    fn weight(&self) -> usize {
        1 + self.text().map_or(0, str::len) + self.children().map(Self::weight).sum::<usize>()
    }

    fn depth(&self) -> usize {
        1 + self.children().map(Self::depth).max().unwrap_or(0)
    }
}

pub fn parse(source: &Source) -> Result<Node, Diagnostic> {
    let body = &source.text[source.start()..];
    // The parser counts characters.
    let offsets: Vec<_> = if body.is_ascii() { Vec::new() } else { body.char_indices().map(|(at, _)| at).collect() };
    let offset = |marker: &Marker| {
        let within = if offsets.is_empty() { Some(marker.index()) } else { offsets.get(marker.index()).copied() };
        source.start() + within.unwrap_or(body.len()).min(body.len())
    };
    let mut builder = Builder { source, open: Vec::new(), anchors: HashMap::new(), expansion: 0, root: None };
    for event in Parser::new_from_str(body) {
        let (event, span) = event.map_err(|error| syntax_error(source, error.info(), offset(error.marker())))?;
        builder.take(event, offset(&span.start)..offset(&span.end))?;
    }
    Ok(builder.root.unwrap_or(Node { kind: Kind::Scalar { text: String::new(), quoted: false }, span: 0..0 }))
}

struct Builder<'a> {
    source: &'a Source,
    open: Vec<Collection>,
    anchors: HashMap<usize, Node>,
    expansion: usize,
    root: Option<Node>,
}

struct Collection {
    start: usize,
    anchor: usize,
    children: Vec<Node>,
}

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>, span: Range<usize>) -> Result<(), Diagnostic> {
        let source = self.source;
        let too_deep = || source.error(format!("nesting is deeper than the limit of {DEEPEST_NESTING}"), span.clone());
        match event {
            Event::Scalar(_, _, _, Some(_)) | Event::SequenceStart(_, Some(_)) | Event::MappingStart(_, Some(_)) => {
                Err(source.error("YAML tags have no meaning here", span).with_help("quote text that starts with `!`"))
            }
            Event::Scalar(text, style, anchor, None) => {
                let kind = Kind::Scalar { text: text.into_owned(), quoted: style != ScalarStyle::Plain };
                self.add(Node { kind, span: if anchor == 0 { span } else { after_anchor(source, span) } }, anchor)
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if self.open.len() >= DEEPEST_NESTING => Err(too_deep()),
            Event::SequenceStart(anchor, None) | Event::MappingStart(anchor, None) => {
                self.open.push(Collection { start: span.start, anchor, children: Vec::new() });
                Ok(())
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Collection { start, anchor, children } = self.open.pop().expect("the parser pairs its events");
                // A block collection ends with its last child; a flow collection with its bracket.
                let is_bracket = matches!(source.text.get(span.clone()), Some(text) if text.starts_with([']', '}']));
                let end = if is_bracket { span.start + 1 } else { children.last().map_or(start, |last| last.span.end) };
                let kind = if event == Event::SequenceEnd { Kind::List(children) } else { pair(children) };
                self.add(Node { kind, span: start..end }, anchor)
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor);
                let node = node.ok_or_else(|| source.error("an alias cannot hold itself", span.clone()))?.clone();
                if self.open.len() + node.depth() > DEEPEST_NESTING {
                    return Err(too_deep());
                }
                self.charge(&node, &span)?;
                self.add(Node { span, ..node }, 0)
            }
            _ => Ok(()),
        }
    }

    fn charge(&mut self, copy: &Node, span: &Range<usize>) -> Result<(), Diagnostic> {
        self.expansion += copy.weight();
        if self.expansion > LARGEST_EXPANSION {
            return Err(self.source.error("aliases expand to more than the limit of 1 MiB", span.clone()));
        }
        Ok(())
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), Diagnostic> {
        if anchor != 0 {
            self.charge(&node, &node.span)?;
            self.anchors.insert(anchor, node.clone());
        }
        match (self.open.last_mut(), &self.root) {
            (Some(parent), _) => parent.children.push(node),
            (None, _) if node.is_blank() => {}
            (None, None) => self.root = Some(node),
            (None, Some(_)) => {
                let problem = self.source.error("a second YAML document starts here", node.span);
                return Err(problem.with_help("keep one document in each file"));
            }
        }
        Ok(())
    }
}

/// The parser's span of a scalar takes in its `&anchor`, which an edit of the text has to leave alone.
fn after_anchor(source: &Source, span: Range<usize>) -> Range<usize> {
    let anchored = source.text.get(span.clone()).filter(|written| written.starts_with('&'));
    let text = anchored.and_then(|written| written.split_once(char::is_whitespace));
    text.map_or(span.start, |(_, text)| span.end - text.trim_start().len())..span.end
}

/// Pairs keys with values, and applies `<<` merges.
fn pair(children: Vec<Node>) -> Kind {
    let (mut entries, mut merged) = (Vec::with_capacity(children.len() / 2), Vec::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        match (&key.kind, &value.kind) {
            (Kind::Scalar { text, quoted: false }, Kind::Map(other)) if text == "<<" => merged.extend(other.clone()),
            _ => entries.push((key, value)),
        }
    }
    if !merged.is_empty() {
        let mut own: HashSet<_> = entries.iter().map(|(key, _)| key.text().map(str::to_owned)).collect();
        entries.extend(merged.into_iter().filter(|(key, _)| own.insert(key.text().map(str::to_owned))));
    }
    Kind::Map(entries)
}

fn syntax_error(source: &Source, info: &str, at: usize) -> Diagnostic {
    let line = source.line_around(at);
    let text = &source.text[line.clone()];
    if let Some(start) = unquoted(text, "{{") {
        let end = text[start..].find("}}").map_or(start + 2, |close| start + close + 2);
        return unquoted_placeholder(source, line.start + start..line.start + end);
    }
    // These show only on a later line.
    if let Some(colon) = source.text[..line.start].find(":\u{a0}").filter(|_| info.contains("mapping values")) {
        return source.error("a no-break space follows this colon", colon..colon + 3).with_help("use plain spaces");
    } else if source.text[source.start()..].starts_with("//") {
        return source.error("`//` starts no comment here", 0..source.start() + 2).with_help("remove the line");
    }
    let problem = source.error("this is not valid YAML", at..at + 1);
    if text[..text.len() - text.trim_start().len()].contains('\t') {
        problem.with_help("indent with spaces, not tabs")
    } else if text.starts_with("```") {
        problem.with_help("remove the Markdown fences around it")
    } else if text.contains('\u{a0}') {
        problem.with_help("this line holds a no-break space; use plain spaces")
    } else if info.contains("mapping values") {
        problem.with_help("check the indentation, and quote text that holds `: `")
    } else if info.contains("escape") {
        problem.with_help("in double quotes a backslash starts an escape; use single quotes")
    } else if ["find expected", "simple key", "end of stream", "indentation"].iter().any(|it| info.contains(it)) {
        problem.with_help("check the indentation and the colons, and that each quote and bracket above is closed")
    } else {
        problem.with_help(info)
    }
}

pub(super) fn unquoted_placeholder(source: &Source, span: Range<usize>) -> Diagnostic {
    let written = &source.text[span.clone()];
    let help = format!("quote the whole text, as in \"{written}\"");
    source.error("YAML reads an unquoted placeholder as a map", span).with_help(help)
}

/// Where `needle` first stands outside quotes.
fn unquoted(line: &str, needle: &str) -> Option<usize> {
    let (mut quote, mut previous) = (None, ' ');
    line.char_indices().find_map(|(at, c)| {
        match quote {
            Some(open) if c == open && previous != '\\' => quote = None,
            None if matches!(c, '"' | '\'') && !previous.is_alphanumeric() => quote = Some(c),
            None if line[at..].starts_with(needle) => return Some(at),
            _ => {}
        }
        previous = c;
        None
    })
}
