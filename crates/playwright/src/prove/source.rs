//! Reading a spec's source: the statement at a place, and the names that code beside it can use.

use std::ops::Range;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{Argument, BindingPattern, CallExpression, Expression, ObjectPropertyKind};
use oxc::parser::Parser;
use oxc::semantic::{AstNodes, NodeId, SemanticBuilder};
use oxc::span::{GetSpan, SourceType, Span};
use trodden_common::pattern;
use trodden_traffic::text::mentions;

use crate::outcome::CodePlace;

/// Puts a text in the place of so many bytes of a file.
#[derive(Clone, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

pub struct Statement<'a> {
    source: &'a str,
    span: Span,
    /// The block that it stands in.
    block: Span,
    /// The parameters of the functions around it, the innermost first, each with where a fixture could be added.
    parameters: Vec<(&'a str, Option<usize>)>,
    /// The arguments of all its calls that can be evaluated again, and the outermost call's last if that can.
    arguments: Vec<&'a str>,
    last_argument: Option<&'a str>,
    /// The variable that gets its call's result.
    declared: Option<String>,
    /// What its call is made on, if that is known to be a page.
    pub page: Option<String>,
    /// Its function returns the variable that is its call's last argument.
    pub is_value_returned: bool,
}

fn offset_of(source: &str, place: &CodePlace) -> Option<u32> {
    let start: usize = source.split_inclusive('\n').take(place.line.checked_sub(1)?).map(str::len).sum();
    let line = source[start..].lines().next()?;
    let indent = line.len() - line.trim_start().len();
    Some((start + line.char_indices().nth(place.column.saturating_sub(1)).map_or(0, |(at, _)| at).max(indent)) as u32)
}

pub fn statement_at<'a>(source: &'a str, place: &CodePlace) -> Option<Statement<'a>> {
    let (allocator, offset) = (Allocator::default(), offset_of(source, place)?);
    let program = Parser::new(&allocator, source, SourceType::from_path(&place.file).ok()?).parse().program;
    let semantic = SemanticBuilder::new().with_build_nodes(true).build(&program).semantic;
    let nodes = semantic.nodes();
    let is_around = |span: Span| span.start <= offset && offset < span.end;
    let is_in_block = |id| matches!(nodes.parent_kind(id), AstKind::FunctionBody(_) | AstKind::BlockStatement(_));
    let found = nodes.iter().filter(|it| is_around(it.span()) && !matches!(it.kind(), AstKind::Program(_)));
    let node = found.filter(|it| is_in_block(it.id())).min_by_key(|it| it.span().size())?;
    let (value, declared) = match node.kind() {
        AstKind::ExpressionStatement(it) => (Some(&it.expression), None),
        AstKind::VariableDeclaration(it) => {
            let first = it.declarations.first()?;
            (first.init.as_ref(), first.id.get_identifier_name().map(|name| name.to_string()))
        }
        _ => return None,
    };
    let (call, block) = (value.and_then(call_in), nodes.parent_kind(node.id()).span());
    let is_function = |kind| matches!(kind, AstKind::ArrowFunctionExpression(_) | AstKind::Function(_));
    let is_its = |id| {
        nodes
            .ancestors(id)
            .find(|it| it.id() == node.id() || is_function(it.kind()))
            .is_some_and(|it| it.id() == node.id())
    };
    let calls = nodes.iter().filter_map(|it| it.kind().as_call_expression().filter(|_| is_its(it.id())));
    let arguments = calls.flat_map(|it| &it.arguments).flat_map(|it| repeatable_parts(it, source)).collect();
    let mut texts = call.into_iter().flat_map(|it| &it.arguments).filter_map(|it| it.as_expression());
    let last = texts.rfind(|it| !matches!(it, Expression::ObjectExpression(_)));
    let last_argument = last.filter(|it| is_repeatable(it)).map(|it| it.span().source_text(source));
    let returns = |name: &&str| {
        pattern(&format!(r"\breturn {}\s*[;\n}}]", regex::escape(name))).is_match(block.source_text(source))
    };
    let page = pattern(
        r"^((?:this\.)?\w+)\s*\.\s*(getBy[A-Z]|goto\b|keyboard\b)|^((?:this\.)?\w*[pP]age\w*)\s*\.\s*(locator|click|fill)\(",
    );
    let page = call.and_then(|it| page.captures(it.span.source_text(source))).and_then(|it| it.get(1).or(it.get(3)));
    // A locator has `getByRole` too.
    let page =
        page.map(|it| it.as_str()).filter(|name| name.to_lowercase().contains("page") || is_used_as_page(name, source));
    Some(Statement {
        source,
        span: node.span(),
        block,
        parameters: parameters_around(nodes, node.id(), source),
        is_value_returned: last_argument.as_ref().is_some_and(returns),
        last_argument,
        arguments,
        declared,
        page: page.map(str::to_owned),
    })
}

fn is_used_as_page(name: &str, source: &str) -> bool {
    pattern(&format!(r"\b{}(\.goto\(|\.reload\(| = await [\w.()]+\.newPage\()", regex::escape(name))).is_match(source)
}

fn call_in<'e, 'a>(expression: &'e Expression<'a>) -> Option<&'e CallExpression<'a>> {
    match expression.without_parentheses() {
        Expression::AwaitExpression(it) => call_in(&it.argument),
        Expression::CallExpression(it) => Some(it),
        _ => None,
    }
}

/// True if it gives the same value each time.
fn is_repeatable(expression: &Expression<'_>) -> bool {
    match expression {
        Expression::Identifier(_) | Expression::ThisExpression(_) | Expression::StringLiteral(_) => true,
        Expression::StaticMemberExpression(it) => is_repeatable(&it.object),
        Expression::TemplateLiteral(it) => it.expressions.iter().all(is_repeatable),
        Expression::BinaryExpression(it) => is_repeatable(&it.left) && is_repeatable(&it.right),
        _ => false,
    }
}

fn repeatable_parts<'a>(argument: &Argument<'_>, source: &'a str) -> Vec<&'a str> {
    let text = |it: &Expression<'_>| is_repeatable(it).then(|| it.span().source_text(source));
    match argument.as_expression() {
        Some(Expression::ObjectExpression(object)) => {
            let values = object.properties.iter().filter_map(|it| match it {
                ObjectPropertyKind::ObjectProperty(it) => text(&it.value),
                ObjectPropertyKind::SpreadProperty(_) => None,
            });
            values.collect()
        }
        other => Vec::from_iter(other.and_then(text)),
    }
}

fn parameters_around<'a>(nodes: &AstNodes<'_>, id: NodeId, source: &'a str) -> Vec<(&'a str, Option<usize>)> {
    let of_function = |kind| {
        let parameters = match kind {
            AstKind::ArrowFunctionExpression(it) => &it.params,
            AstKind::Function(it) => &it.params,
            _ => return None,
        };
        let fixtures = match parameters.items.first().map(|it| &it.pattern) {
            Some(BindingPattern::ObjectPattern(it)) => Some(it.span.start as usize + 1),
            _ => None,
        };
        Some((parameters.span.source_text(source), fixtures))
    };
    nodes.ancestor_kinds(id).filter_map(of_function).collect()
}

impl Statement<'_> {
    /// True if what it declares or names is known at the end of `later`.
    pub fn is_in_scope_of(&self, later: &Self) -> bool {
        self.block.contains_inclusive(later.span) && self.span.start <= later.span.start
    }

    /// The code for `value`, which the statement types itself or else has a function type. That may return it.
    pub fn name_for(&self, value: &str, is_direct: bool, is_returned: bool) -> Option<String> {
        if is_direct {
            return self.last_argument.map(str::to_owned);
        }
        let fitting = Vec::from_iter(self.arguments.iter().filter(|code| self.is_made_like(code, value)));
        match fitting[..] {
            _ if is_returned && self.declared.is_some() => self.declared.clone(),
            [only] => Some((*only).to_owned()),
            _ => None,
        }
    }

    /// If it has just one argument that is neither a text in quotes nor a page.
    pub fn only_variable(&self) -> Option<String> {
        let is_variable = |code: &&&str| !code.contains(['\'', '"', '`']) && !code.to_lowercase().ends_with("page");
        if let [only] = Vec::from_iter(self.arguments.iter().filter(is_variable))[..] {
            Some((*only).to_owned())
        } else {
            None
        }
    }

    /// True if the code, or its variable's definition, has words in quotes, and `value` has them all.
    fn is_made_like(&self, code: &str, value: &str) -> bool {
        let definition =
            pattern(&format!(r"\b{}\s*[=:]\s*([^\n;]+)", regex::escape(code.rsplit('.').next().unwrap_or(code))));
        let before = &self.source[..self.span.start as usize];
        let made = definition.captures_iter(before).last().and_then(|it| it.get(1)).map_or(code, |it| it.as_str());
        let made = if code.contains(['\'', '"', '`']) { code } else { made };
        let quoted = pattern(r#"['"`]([^'"`$]*)"#).captures(made).map(|it| it[1].to_owned()).unwrap_or_default();
        let words = Vec::from_iter(quoted.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
        !words.is_empty() && words.iter().all(|word| mentions(value, word))
    }

    /// The name of a test's only page here, and the edit that brings it into scope if it is not.
    pub fn usual_page(&self) -> Option<(String, Vec<Edit>)> {
        if self.parameters.iter().any(|(text, _)| pattern(r"\bpage\b").is_match(text)) {
            return Some(("page".into(), Vec::new()));
        } else if self.block.source_text(self.source).contains("this.") && self.source.contains("this.page") {
            return Some(("this.page".into(), Vec::new()));
        }
        let at = self
            .parameters
            .iter()
            .find_map(|(text, at)| at.filter(|_| !pattern(r"\b(browser|context)\b").is_match(text)))?;
        Some(("page".into(), vec![Edit { range: at..at, text: " page,".into() }]))
    }

    /// No edit if the file has `expect`. Absent if it is not clear where that would come from.
    pub fn import_of_expect(&self) -> Option<Vec<Edit>> {
        if pattern(r"\{[^}]*\bexpect\b[^}]*\}\s*(from|=\s*require)|\bexpect\s*[.(]").is_match(self.source) {
            return Some(Vec::new());
        }
        let import = pattern(r#"(?:import|const) (\{)[^}]*\}\s*(?:from |=\s*require\()['"]@playwright/test['"]"#);
        let at = import.captures(self.source)?.get(1)?.end();
        Some(vec![Edit { range: at..at, text: " expect,".into() }])
    }

    pub fn last_line(&self) -> usize {
        self.source[..self.span.end as usize].lines().count()
    }

    /// With its indent, and the file's line ends.
    pub fn followed_by(&self, lines: &[String]) -> Edit {
        let (start, end) = (self.span.start as usize, self.span.end as usize);
        let line = &self.source[self.source[..start].rfind('\n').map_or(0, |at| at + 1)..];
        let indent = &line[..line.len() - line.trim_start().len()];
        let line_end = if self.source.contains("\r\n") { "\r\n" } else { "\n" };
        // A comment at the end of the line belongs to the statement.
        let rest = self.source[end..].lines().next().unwrap_or_default();
        let at = if rest.trim_start().starts_with("//") { end + rest.len() } else { end };
        Edit { range: at..at, text: lines.iter().flat_map(|line| [line_end, indent, line]).collect() }
    }
}

/// Absent if an edit does not fit the text. The same edit is made once.
pub fn apply(text: &str, edits: &[Edit]) -> Option<String> {
    let (mut edits, mut edited, mut done) = (Vec::from_iter(edits), String::new(), 0);
    edits.sort_by_key(|it| it.range.start);
    edits.dedup();
    for Edit { range, text: new } in edits {
        edited.extend([text.get(done..range.start)?, new]);
        done = range.end;
    }
    Some(edited + text.get(done..)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: &str = "import { test } from '@playwright/test';\r
test('adds', async ({ notes }) => {\r
  const title = `Fern ${Date.now()}`, shelf = unique('Shelf');\r
  await notes.add(shelf, { title }); // saves\r
  await notes.field.fill(unique('Moss'));\r
});\r
";

    fn at(line: usize) -> Statement<'static> {
        statement_at(SPEC, &CodePlace { file: "a.spec.ts".into(), line, column: 3 }).unwrap()
    }

    #[test]
    fn a_value_is_named_only_by_what_can_be_evaluated_again_and_is_made_like_it() {
        assert_eq!(at(4).name_for("Fern 1767225600", false, false).as_deref(), Some("title"));
        assert_eq!(at(4).name_for("Ivy 1767225600", false, false), None);
        assert_eq!(at(5).name_for("Moss k3j9x", true, false), None);
    }

    #[test]
    fn an_addition_brings_the_names_that_it_needs() {
        let (statement, (_, mut edits)) = (at(4), at(4).usual_page().unwrap());
        edits.extend(statement.import_of_expect().unwrap());
        edits.push(statement.followed_by(&["await page.reload();".into()]));
        let edited = apply(SPEC, &edits).unwrap();
        assert!(
            edited.starts_with("import { expect, test }") && edited.contains("async ({ page, notes })"),
            "{edited}"
        );
        assert!(edited.contains("// saves\r\n  await page.reload();\r\n  await notes.field"), "{edited}");
    }
}
