//! A step's values as expressions, with variables where it has placeholders.

use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value;
use trodden_flow::template::{self, APP_URL, Context, Piece, UNIQUE, UNIQUES};
use trodden_flow::{Diagnostic, Point, Size, Text, TextRule, TextTest};

use super::code::{Js, Part, Statement};
use super::writer::Writer;

/// How a text is compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Spaces {
    Verbatim,
    /// Runs of white space count as one space, and none counts at the ends.
    Squeezed,
}

impl Writer<'_> {
    pub fn plain(&mut self, written: &str) -> Js {
        self.text(written, Context::Plain)
    }

    pub fn text(&mut self, written: &str, context: Context) -> Js {
        Js::joined(self.parts(written, context, str::to_owned))
    }

    pub fn texts(&mut self, written: &IndexMap<String, String>) -> Option<Js> {
        (!written.is_empty()).then(|| Js::record(written.iter().map(|(key, value)| (key, self.plain(value)))))
    }

    pub fn wanted_texts(&mut self, wanted: &IndexMap<String, Text>) -> Option<Js> {
        (!wanted.is_empty())
            .then(|| Js::record(wanted.iter().map(|(key, it)| (key, self.whole_or_regex(it, Spaces::Verbatim)))))
    }

    pub fn json(&mut self, value: &Value) -> Js {
        match value {
            Value::String(text) => self.plain(text),
            Value::Array(items) => Js::Array(items.iter().map(|item| self.json(item)).collect()),
            Value::Object(entries) => Js::record(entries.iter().map(|(key, value)| (key, self.json(value)))),
            Value::Number(number) if number.is_f64() => Js::word(number.as_f64().unwrap_or_default()),
            other => Js::word(other),
        }
    }

    /// For where Playwright takes a string as the whole text, or else a regular expression.
    pub fn whole_or_regex(&mut self, text: &Text, spaces: Spaces) -> Js {
        match text.rule() {
            TextRule { test: TextTest::Equals(whole), ignore_case: false, .. } => self.plain(&whole),
            rule => self.regex(&rule, spaces),
        }
    }

    pub fn regex(&mut self, rule: &TextRule, spaces: Spaces) -> Js {
        let (written, start, end) = match (&rule.test, spaces) {
            (TextTest::Pattern(pattern), _) => {
                let mut flags: Vec<_> = rule.regex_flags().chars().collect();
                flags.sort_unstable();
                return Js::regex(self.parts(pattern, Context::Pattern, str::to_owned), &String::from_iter(flags));
            }
            (TextTest::Contains(part), _) => (part, "", ""),
            (TextTest::Equals(whole), Spaces::Verbatim) => (whole, "^", "$"),
            (TextTest::Equals(whole), Spaces::Squeezed) => (whole, r"^\s*", r"\s*$"),
        };
        let middle = match spaces {
            Spaces::Verbatim => self.parts(written, Context::Pattern, escape_pattern),
            Spaces::Squeezed => {
                let squeezed = written.split_whitespace().collect::<Vec<_>>().join(" ");
                self.parts(&squeezed, Context::Pattern, |text| escape_pattern(text).replace(' ', r"\s+"))
            }
        };
        let [start, end] = [start, end].map(|anchor| (!anchor.is_empty()).then(|| Part::Text(anchor.to_owned())));
        Js::regex(start.into_iter().chain(middle).chain(end).collect(), if rule.ignore_case { "i" } else { "" })
    }

    /// The text, if all of it is known before the test runs.
    pub fn constant(&self, written: &str) -> Option<String> {
        let value_of = |name: &str| self.params.get(&(self.planned().within, name.to_owned()))?.constant.clone();
        template::fill_text(written, Context::Plain, &value_of).ok()
    }

    /// Keeps a value for the placeholders of later steps.
    pub fn store(&mut self, name: &str, value: Js) -> Statement {
        if !self.values.contains_key(name) {
            let identifier = self.variable(name, "string");
            self.values.insert(name.to_owned(), identifier);
        }
        Statement::Assign(self.values[name].clone(), value)
    }

    fn parts(&mut self, written: &str, context: Context, literal: impl Fn(&str) -> String) -> Vec<Part> {
        let part = |(index, piece)| match piece {
            Piece::Literal(text) => Part::Text(literal(text)),
            Piece::Variable(name) => {
                let value = self.value(name);
                let value = self.guard_in_cleanup(name, value);
                let escape = match context {
                    // Letters and digits, a letter first, mean the same in each of these languages.
                    _ if self.values.get(UNIQUE).is_some_and(|unique| value == Js::word(unique)) => None,
                    Context::Url if index > 0 => Some("inUrl"),
                    Context::Pattern => Some("inRegExp"),
                    Context::Css => Some("inCss"),
                    Context::XPath => Some("inXPath"),
                    Context::Plain | Context::Url => None,
                };
                Part::Insert(escape.map_or(value.clone(), |escape| self.support(escape).call([value])))
            }
        };
        template::pieces(written).into_iter().enumerate().map(part).collect()
    }

    fn value(&mut self, name: &str) -> Js {
        let param = self.params.get(&(self.planned().within, name.to_owned())).map(|param| &param.identifier);
        if let Some(known) = self.personal.get(name).cloned().or(param.or(self.values.get(name)).map(Js::word)) {
            return known;
        }
        let is_param = self.plan.is_param(self.planned(), name);
        let is_stored =
            || self.plan.steps[..self.index].iter().any(|planned| planned.step.action.stores().contains(&name));
        let source = if self.part.is_some() && (is_param || is_stored()) {
            return self.input(name).unwrap_or(Js::word("undefined"));
        } else if let Some(at) = UNIQUES.iter().position(|it| *it == name) {
            self.support("uniqueId").call((at > 0).then(|| Js::word(at + 1)))
        } else if name == APP_URL {
            self.support("appUrl").call([])
        } else if template::is_environment_name(name) {
            self.support("env").call([Js::string(name)])
        } else if self.plan.variables.contains_key(name) {
            let usual = self.options.variables.get(name).map(|value| Js::string(value));
            self.support("variable").call([Js::string(name)].into_iter().chain(usual))
        } else if let Some(input) = self.input(name) {
            return input;
        } else {
            self.refuse_part(&format!("nothing has set `{}`", template::placeholder(name)));
            return Js::word("undefined");
        };
        let identifier = self.names.claim(name);
        self.setup.push(Statement::constant(&identifier, source));
        self.values.insert(name.to_owned(), identifier.clone());
        Js::Word(identifier)
    }

    /// For what a flow that runs only inside others leaves to them.
    pub fn refuse_part(&mut self, message: &str) {
        let problem = Diagnostic::error(message, self.planned().location());
        self.refuse(problem.with_help("export a flow that uses this one"));
    }
}

pub fn milliseconds(time: Duration) -> Js {
    Js::word(time.as_millis())
}

pub fn point(Point { x, y }: Point) -> Js {
    Js::options([("x", Some(Js::word(x))), ("y", Some(Js::word(y)))])
}

pub fn size(Size { width, height }: Size) -> Js {
    Js::options([("width", Some(Js::word(width))), ("height", Some(Js::word(height)))])
}

/// One of the model's keywords, which Playwright spells the same.
pub fn keyword(value: impl serde::Serialize) -> Js {
    Js::string(serde_json::to_value(value).unwrap_or_default().as_str().unwrap_or_default())
}

pub fn escape_pattern(text: &str) -> String {
    text.chars().flat_map(|c| r"\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
