//! Source text to the importer's own tree. Only this module knows oxc's.

mod depth;
mod expressions;
mod functions;
mod script;
mod statements;
mod tree;

pub use depth::{check_brackets, stack_for};
use oxc::allocator::Allocator;
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::Parser;
use oxc::span::SourceType;
pub use script::PageScript;
pub use tree::*;
use trodden_flow::Source;

use crate::import::limits;
use crate::import::problem::{Problem, Span};

pub fn parse(source: &Source) -> Result<Vec<Statement>, Vec<Problem>> {
    let allocator = Allocator::default();
    let language = SourceType::from_path(&source.path).unwrap_or(SourceType::ts()).with_unambiguous(true);
    let parsed = Parser::new(&allocator, &source.text, language).parse();
    if parsed.diagnostics.has_errors() {
        return Err(parsed.diagnostics.errors().take(20).map(syntax_error).collect());
    }
    let mut lowering = Lowering::default();
    let program = lowering.statements(&parsed.program.body);
    lowering.too_deep.map_or(Ok(program), |span| Err(vec![too_deep(span)]))
}

#[derive(Default)]
struct Lowering {
    depth: usize,
    too_deep: Option<Span>,
}

impl Lowering {
    fn nested<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == limits::NESTING {
            self.too_deep.get_or_insert(span);
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }
}

fn too_deep(span: Span) -> Problem {
    Problem::over_limit("levels of nesting", limits::NESTING, span)
}

fn syntax_error(error: &OxcDiagnostic) -> Problem {
    let label = error.labels.iter().find(|label| label.primary()).or(error.labels.iter().next());
    let span = label.map_or(Span::default(), |label| Span::sized(label.offset(), label.len()));
    Problem::new(format!("syntax error: {}", error.message), span)
}
