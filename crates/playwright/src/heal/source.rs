//! The calls and the quoted texts of a spec or a page object.

use std::ops::Range;
use std::path::{Path, PathBuf};

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{CallExpression, Expression};
use oxc::parser::Parser;
use oxc::semantic::{NodeId, Semantic, SemanticBuilder};
use oxc::span::{GetSpan, SourceType, Span};

use crate::outcome::CodePlace;

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
    calls: Vec<SourceCall>,
    literals: Vec<(String, Range<usize>)>,
}

#[derive(Clone)]
pub struct SourceCall {
    name: String,
    /// From the method's name to the closing bracket.
    pub range: Range<usize>,
    /// Where the expression ends whose method it is.
    pub receiver_end: Option<usize>,
    /// Where the arguments after the first begin, or else the closing bracket.
    pub rest_start: usize,
    /// Its arguments read a parameter, a local variable or `this`, so they may differ from call to call.
    pub reads_locals: bool,
    /// The only one of its arguments and options that is not written out.
    pub only_expression: Option<Range<usize>>,
    /// The code around it catches its errors.
    pub is_caught: bool,
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl SourceFile {
    pub fn read(path: &Path) -> Option<Self> {
        Self::parse(path, std::fs::read_to_string(path).ok()?)
    }

    pub fn parse(path: &Path, text: String) -> Option<Self> {
        let allocator = Allocator::default();
        let program = Parser::new(&allocator, &text, SourceType::from_path(path).ok()?).parse().program;
        let semantic = SemanticBuilder::new().with_build_nodes(true).build(&program).semantic;
        let (scoping, mut locals, mut literals) = (semantic.scoping(), Vec::new(), Vec::new());
        for node in semantic.nodes().iter() {
            match node.kind() {
                AstKind::StringLiteral(it) => literals.push((it.value.to_string(), range(it.span))),
                AstKind::TemplateLiteral(it) => {
                    literals.extend(it.single_quasi().map(|text| (text.to_string(), range(it.span))))
                }
                AstKind::ThisExpression(it) => locals.push(it.span.start),
                AstKind::IdentifierReference(it) => {
                    let symbol = scoping.get_reference(it.reference_id()).symbol_id();
                    locals.extend(
                        symbol
                            .filter(|it| scoping.symbol_scope_id(*it) != scoping.root_scope_id())
                            .map(|_| it.span.start),
                    );
                }
                _ => {}
            }
        }
        locals.sort_unstable();
        let calls = semantic
            .nodes()
            .iter()
            .filter_map(|it| describe(it.kind().as_call_expression()?, it.id(), &semantic, &locals));
        let calls = calls.collect();
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Some(Self { path: path.to_owned(), text, line_starts, calls, literals })
    }

    /// The one on that line that is nearest to the column.
    pub fn call_at(&self, place: &CodePlace, name: Option<&str>) -> Option<&SourceCall> {
        let start = *self.line_starts.get(place.line.checked_sub(1)?)?;
        let line = start..self.line_starts.get(place.line).copied().unwrap_or(self.text.len());
        let fits = |it: &&SourceCall| line.contains(&it.range.start) && name.is_none_or(|name| it.name == name);
        let column_of = |it: &SourceCall| self.text[start..it.range.start].encode_utf16().count() + 1;
        self.calls.iter().filter(fits).min_by_key(|it| column_of(it).abs_diff(place.column))
    }

    /// Where that text stands in quotes.
    pub fn literals(&self, value: &str, within: &Range<usize>) -> Vec<Range<usize>> {
        let found = self.literals.iter().filter(|(text, at)| text == value && within.contains(&at.start));
        found.map(|(_, at)| at.clone()).collect()
    }

    /// The number of the first line that the range touches, and the range of them all.
    pub fn lines_around(&self, range: &Range<usize>) -> (usize, Range<usize>) {
        let first = self.line_starts.partition_point(|start| *start <= range.start);
        let end = self.text[range.end..].find(['\r', '\n']).map_or(self.text.len(), |at| range.end + at);
        (first, self.line_starts[first - 1]..end)
    }
}

/// `locals` are the places, in order, at which one is read.
fn describe(call: &CallExpression<'_>, id: NodeId, semantic: &Semantic<'_>, locals: &[u32]) -> Option<SourceCall> {
    let (name, start, receiver_end) = match &call.callee {
        Expression::StaticMemberExpression(it) => {
            (it.property.name, it.property.span.start, Some(it.object.span().end as usize))
        }
        Expression::Identifier(it) => (it.name, it.span.start, None),
        _ => return None,
    };
    let catches = |kind: AstKind<'_>| match kind {
        AstKind::TryStatement(it) => it.handler.is_some() && it.block.span.contains_inclusive(call.span),
        AstKind::StaticMemberExpression(it) => it.property.name == "catch",
        _ => false,
    };
    let mut values = Vec::new();
    for argument in call.arguments.iter().filter_map(|it| it.as_expression()) {
        match argument {
            Expression::ObjectExpression(it) => {
                values.extend(it.properties.iter().filter_map(|it| Some(&it.as_property()?.value)))
            }
            other => values.push(other),
        }
    }
    values.retain(|it| !it.is_literal());
    let first_local = locals.get(locals.partition_point(|at| *at < call.callee.span().end));
    Some(SourceCall {
        name: name.to_string(),
        range: start as usize..call.span.end as usize,
        receiver_end,
        rest_start: call.arguments.get(1).map_or(call.span.end - 1, |it| it.span().start) as usize,
        reads_locals: first_local.is_some_and(|at| *at < call.span.end),
        only_expression: values.first().filter(|_| values.len() == 1).map(|it| range(it.span())),
        is_caught: semantic.nodes().ancestor_kinds(id).any(catches),
    })
}
