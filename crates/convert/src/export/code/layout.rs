//! Where code may break across lines.

use std::convert::Infallible;

use pretty::{Arena, DocAllocator, DocBuilder, Render, RenderAnnotated};

use super::literals::quote;
use super::{Js, Statement};

const WIDTH: usize = 120;
const INDENT: isize = 2;

/// Annotated with the indexes of steps.
type Doc<'a> = DocBuilder<'a, Arena<'a, usize>, usize>;

#[derive(Clone, Copy)]
struct Layout<'a>(&'a Arena<'a, usize>);

#[derive(Default)]
struct Output {
    text: String,
    newlines: usize,
    step_lines: Vec<(usize, usize)>,
}

/// The text of a file, and the line and index of each step in it.
pub fn render(statements: &[Statement]) -> (String, Vec<(usize, usize)>) {
    let arena = Arena::new();
    let output =
        print(&arena.concat(statements.iter().map(|each| Layout(&arena).statement(each) + arena.hardline())), WIDTH);
    (output.text, output.step_lines)
}

pub fn one_line(js: &Js) -> String {
    print(&Layout(&Arena::new()).expression(js), usize::MAX).text
}

fn print(doc: &Doc<'_>, width: usize) -> Output {
    let mut output = Output::default();
    let Ok(()) = doc.render_raw(width, &mut output);
    output
}

impl<'a> Layout<'a> {
    fn text(self, text: impl ToString) -> Doc<'a> {
        self.0.text(text.to_string())
    }

    fn statement(self, written: &Statement) -> Doc<'a> {
        match written {
            Statement::Do(js) => self.expression(js) + ";",
            Statement::Assign(place, value) => self.text(place) + " = " + self.expression(value) + ";",
            Statement::Import(names, module) => {
                self.text("import ")
                    + self.list("{", names.iter().map(|name| self.text(name)), "}")
                    + format!(" from {};", quote(module))
            }
            Statement::Function(signature, body) => self.text(signature) + " " + self.block(body),
            Statement::Line(line) => self.text(line),
            Statement::Blank => self.0.nil(),
            Statement::Step(index, step) => self.statement(step).annotate(*index),
        }
    }

    fn block(self, body: &[Statement]) -> Doc<'a> {
        let lines = self.0.concat(body.iter().map(|each| self.0.hardline() + self.statement(each)));
        self.text("{") + lines.nest(INDENT) + self.0.hardline() + "}"
    }

    fn expression(self, js: &Js) -> Doc<'a> {
        match js {
            Js::Word(source) | Js::String(source) | Js::Regex(source) | Js::Template { source, .. } => {
                self.text(source)
            }
            Js::Member(..) | Js::Call(..) => self.chain(js),
            Js::Object(entries) => self.list("{", entries.iter().map(|each| self.entry(each)), "}"),
            Js::Array(items) => self.list("[", items.iter().map(|each| self.expression(each)), "]"),
            Js::Await(promise) => self.text("await ") + self.expression(promise),
            Js::Arrow(parameters, result) => self.text(parameters) + " => " + self.expression(result),
            Js::AsyncArrow(parameters, body) => self.text(format!("async {parameters} => ")) + self.block(body),
        }
    }

    fn entry(self, (key, value): &(String, Js)) -> Doc<'a> {
        match value {
            _ if key.is_empty() => self.text("...") + self.expression(value),
            Js::Word(name) if name == key && !matches!(name.as_str(), "true" | "false" | "null") => self.text(key),
            _ => self.text(key) + ": " + self.expression(value),
        }
    }

    /// On one line, or else with a line for each item.
    fn list(self, open: &'static str, items: impl ExactSizeIterator<Item = Doc<'a>>, close: &'static str) -> Doc<'a> {
        if items.len() == 0 {
            return self.text(open) + close;
        }
        let padding = if open == "{" { self.0.line() } else { self.0.line_() };
        let items = self.0.intersperse(items, self.text(",") + self.0.line()) + self.text(",").flat_alt(self.0.nil());
        (self.text(open) + (padding.clone() + items).nest(INDENT) + padding + close).group()
    }

    /// A last argument that is an object, an array or a block opens on the line of the call.
    fn arguments(self, given: &[Js]) -> Doc<'a> {
        match given.last() {
            Some(Js::Object(_) | Js::Array(_) | Js::AsyncArrow(..)) => {
                self.text("(") + self.0.intersperse(given.iter().map(|each| self.expression(each)), ", ") + ")"
            }
            _ => self.list("(", given.iter().map(|each| self.expression(each)), ")"),
        }
    }

    /// A chain of several methods stays on one line, or else gets a line for each.
    fn chain(self, whole: &Js) -> Doc<'a> {
        let mut links = Vec::from_iter(std::iter::successors(Some(whole), |link| match link {
            Js::Member(inner, _) | Js::Call(inner, _) => Some(&**inner),
            _ => None,
        }));
        links.reverse();
        let is_method = |at: usize| matches!(links[at..], [Js::Member(..), Js::Call(..), ..]);
        let may_break = (0..links.len()).filter(|at| is_method(*at)).count() > 1;
        let printed = self.0.concat(links.iter().enumerate().map(|(at, link)| match link {
            Js::Member(_, name) if may_break && is_method(at) => self.0.line_() + format!(".{name}"),
            Js::Member(_, name) => self.text(format!(".{name}")),
            Js::Call(_, given) => self.arguments(given),
            head => self.expression(head),
        }));
        if may_break { printed.nest(INDENT).group() } else { printed }
    }
}

impl Render for Output {
    type Error = Infallible;

    fn write_str(&mut self, text: &str) -> Result<usize, Infallible> {
        if text == "\n" {
            // A blank line in a block has been indented like any other.
            self.text.truncate(self.text.trim_end_matches(' ').len());
        }
        self.text += text;
        self.newlines += text.matches('\n').count();
        Ok(text.len())
    }

    fn fail_doc(&self) -> Infallible {
        unreachable!("no layout has a part that can fail")
    }
}

impl RenderAnnotated<'_, usize> for Output {
    fn push_annotation(&mut self, step: &usize) -> Result<(), Infallible> {
        self.step_lines.push((self.newlines + 1, *step));
        Ok(())
    }

    fn pop_annotation(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
