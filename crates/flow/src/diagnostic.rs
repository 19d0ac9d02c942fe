//! Problems in a user's file, and the places that they point at.

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// A text file with an index of its lines.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
}

/// A stretch of one line, with that line, so that it can be shown after the file has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub path: PathBuf,
    /// From 1. It is 0 for the file as a whole.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// In characters.
    pub length: usize,
    pub line_text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    pub location: Box<Location>,
}

/// Longer lines, such as a minified file's only one, are not quoted.
const LONGEST_QUOTED_LINE: usize = 2000;

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        let text = text.into();
        let first = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let line_starts = std::iter::once(first).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path: path.into(), text, line_starts }
    }

    /// Reads a UTF-8 file of at most `limit` bytes.
    pub fn read(path: &Path, limit: u64) -> Result<Self, Diagnostic> {
        let problem = |message| Diagnostic::error(message, Location::of_file(path));
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| {
                bytes.reserve_exact(file.metadata()?.len().min(limit) as usize + 1);
                file.take(limit + 1).read_to_end(&mut bytes)
            })
            .map_err(|error| problem(format!("cannot read the file: {error}")))?;
        if bytes.len() as u64 > limit {
            return Err(problem(format!("the file is larger than the limit of {} MiB", limit >> 20)));
        }
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| problem("the file is not UTF-8 text".into()).with_help("save it as UTF-8"))?;
        Ok(Self::new(path, text))
    }

    /// Where the text starts, after any byte order mark.
    pub fn start(&self) -> usize {
        self.line_starts[0]
    }

    /// The bytes of the line that holds `offset`, with its line ending.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let index = self.line_index(offset);
        self.line_starts[index]..self.line_starts.get(index + 1).copied().unwrap_or(self.text.len())
    }

    /// The part of `span`, in bytes, that lies on its first line.
    pub fn locate(&self, span: Range<usize>) -> Location {
        let line = self.line_around(span.start);
        let text = self.text[line.clone()].trim_end();
        let within = |offset: usize| text.floor_char_boundary(offset.saturating_sub(line.start));
        let (start, end) = (within(span.start), within(span.end.max(span.start)));
        Location {
            path: self.path.clone(),
            line: self.line_index(span.start) + 1,
            column: text[..start].chars().count() + 1,
            length: text[start..end].chars().count(),
            line_text: if text.len() > LONGEST_QUOTED_LINE { String::new() } else { text.to_owned() },
        }
    }

    pub fn error(&self, message: impl Into<String>, span: Range<usize>) -> Diagnostic {
        Diagnostic::error(message, self.locate(span))
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset).saturating_sub(1)
    }
}

impl Location {
    pub fn of_file(path: &Path) -> Self {
        Self { path: path.to_owned(), line: 0, column: 0, length: 0, line_text: String::new() }
    }

    fn span_in_line(&self) -> Range<usize> {
        let offset = |chars| self.line_text.char_indices().nth(chars).map_or(self.line_text.len(), |(at, _)| at);
        let start = self.column.saturating_sub(1);
        offset(start)..offset(start + self.length)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if self.line > 0 { write!(f, ":{}:{}", self.line, self.column) } else { Ok(()) }
    }
}

impl Diagnostic {
    pub fn error(message: impl Into<String>, location: Location) -> Self {
        Self { severity: Severity::Error, message: message.into(), help: None, location: Box::new(location) }
    }

    pub fn warning(message: impl Into<String>, location: Location) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message, location) }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds "did you mean" if one of `known` is close to `written`.
    pub fn suggesting<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(written, known) {
            Some(meant) => self.with_help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// The message over the quoted line, with `label` at the marked stretch.
    pub fn render(&self, label: Option<&str>, colour: bool) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let place = &*self.location;
        let path = place.path.to_string_lossy();
        let mut group = Group::with_title(level.primary_title(&self.message));
        group = if place.line == 0 {
            group.element(Origin::path(&*path))
        } else if place.line_text.is_empty() {
            group.element(Origin::path(&*path).line(place.line).char_column(place.column))
        } else {
            let mark = AnnotationKind::Primary.span(place.span_in_line()).label(label);
            group.element(Snippet::source(&place.line_text).path(&*path).line_start(place.line).annotation(mark))
        };
        let group = group.elements(self.help.as_ref().map(|help| Level::HELP.message(plain(help))));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    /// On one line and without its place, for a text that the reader has never seen as a file.
    pub fn gist(&self) -> String {
        self.help.as_ref().map_or_else(|| self.message.clone(), |help| format!("{}; {help}", self.message))
    }
}

/// Help is passed to the terminal as it is, so it must carry no control codes from the file.
fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(None, false))
    }
}

impl std::error::Error for Diagnostic {}

/// The one of `known` that `written` is most likely a slip for.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |word: &str| word.chars().take(100).filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
    let written = fold(written);
    let allowed = (written.chars().count() / 3).max(1);
    let distances = known.into_iter().map(|word| (strsim::osa_distance(&written, &fold(word)), word));
    distances.filter(|(distance, _)| *distance <= allowed).min_by_key(|(distance, _)| *distance).map(|(_, word)| word)
}
