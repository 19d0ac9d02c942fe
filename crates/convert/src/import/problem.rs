//! What stands in the way of a conversion, and how it is told to the user.

use std::sync::LazyLock;

use indexmap::IndexMap;
/// In bytes. The empty span at 0 stands for the whole file.
pub use oxc::span::Span;
use regex::Regex;
use trodden_flow::{Diagnostic, Location, Severity, Source};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub message: String,
    pub help: Option<String>,
    pub span: Span,
    /// A limit was reached, so there is no use in looking for more problems.
    pub is_final: bool,
    /// Its line must not be quoted.
    pub is_sensitive: bool,
    /// What it has in common with problems whose messages have other names in them.
    pub kind: Option<&'static str>,
}

impl Problem {
    pub fn new(message: impl Into<String>, span: Span) -> Self {
        Self { message: message.into(), help: None, span, is_final: false, is_sensitive: false, kind: None }
    }

    pub fn unsupported(what: impl std::fmt::Display, span: Span) -> Self {
        Self::new(format!("{what} cannot be imported"), span)
    }

    pub fn over_limit(what: &str, limit: usize, span: Span) -> Self {
        Self { is_final: true, ..Self::new(format!("this goes over the limit of {limit} {what}"), span) }
    }

    pub fn of_kind(self, kind: &'static str) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// The same for problems that are counted together.
    pub fn cause(&self) -> String {
        self.kind.map_or_else(|| self.message.clone(), str::to_owned)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

pub fn mentions_password(text: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)pass(wor[dt]|wd|phrase|code)|pwd|secret|\b(pass|pin)\b").expect("a valid pattern")
    });
    WORDS.is_match(text)
}

/// Gathers a file's problems. One that several tests share, as in a helper, is told once.
#[derive(Default)]
pub struct Report {
    /// Each with the titles of the tests that it costs.
    problems: IndexMap<(Problem, bool), Vec<String>>,
}

impl Report {
    pub fn refuse(&mut self, problem: Problem, test: Option<&str>) {
        let tests = self.problems.entry((problem, true)).or_default();
        let title = test.map(|title| format!("\"{title}\"")).filter(|title| tests.last() != Some(title));
        tests.extend(title);
    }

    pub fn warn(&mut self, warnings: Vec<Problem>) {
        self.problems.extend(warnings.into_iter().map(|warning| ((warning, false), Vec::new())));
    }

    pub fn into_diagnostics(self, source: &Source) -> Vec<Diagnostic> {
        let locate = |span: Span| match span {
            Span { start: 0, end: 0, .. } => Location::of_file(&source.path),
            _ => source.locate(span.start as usize..span.end as usize),
        };
        let sensitive = self.problems.keys().filter(|(problem, _)| problem.is_sensitive);
        let sensitive_lines: Vec<_> = sensitive.map(|(problem, _)| locate(problem.span).line).collect();
        let mut diagnostics = Vec::new();
        for ((problem, is_error), tests) in self.problems {
            let mut location = locate(problem.span);
            if sensitive_lines.contains(&location.line) || mentions_password(&location.line_text) {
                location.line_text.clear();
            }
            let help: Vec<_> = problem.help.into_iter().chain(not_imported(&tests)).collect();
            diagnostics.push(Diagnostic {
                severity: if is_error { Severity::Error } else { Severity::Warning },
                message: problem.message,
                help: (!help.is_empty()).then(|| help.join("\n")),
                location: Box::new(location),
            });
        }
        diagnostics.sort_by_key(|diagnostic| (diagnostic.location.line, diagnostic.location.column));
        diagnostics
    }
}

fn not_imported(tests: &[String]) -> Option<String> {
    const NAMED: usize = 3;
    match tests.len() {
        0 => None,
        1..=NAMED => Some(format!("not imported: {}", tests.join(", "))),
        count => Some(format!("not imported: {} and {} more", tests[..NAMED].join(", "), count - NAMED)),
    }
}
