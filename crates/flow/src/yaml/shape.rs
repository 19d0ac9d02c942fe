//! Checks a tree against a schema, and gives its scalars the types that the schema asks for.

use serde_json::{Map, Value};

use super::advice;
use super::tree::{Kind, Node, unquoted_placeholder};
use crate::{Diagnostic, Source, closest};

/// Past this many, more problems would only bury the first.
const MOST_PROBLEMS: usize = 100;

pub(crate) struct Reader<'a> {
    source: &'a Source,
    root: &'a Value,
    pub problems: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, root: &'a Value) -> Self {
        Self { source, root, problems: Vec::new() }
    }

    /// The value of `node`, which messages call `what`. A part with a problem in it is null.
    pub fn read(&mut self, node: &Node, schema: &'a Value, what: &str) -> Value {
        if self.problems.len() >= MOST_PROBLEMS {
            return Value::Null;
        }
        let before = self.problems.len();
        let value = self.read_form(node, schema, what);
        // A list keeps its good items, so that later checks can go on with them.
        if self.problems.len() > before && !value.is_array() && !std::ptr::eq(schema, self.root) {
            Value::Null
        } else {
            value
        }
    }

    fn read_form(&mut self, node: &Node, schema: &'a Value, what: &str) -> Value {
        let mut forms = Vec::new();
        self.collect_forms(schema, &mut forms);
        let form = |kind: &str| forms.iter().copied().find(|form| allows(form, kind));
        if let [(key, _)] = node.entries()
            && matches!(key.kind, Kind::Map(_))
        {
            return self.report(unquoted_placeholder(self.source, node.span.clone()));
        }
        if forms.is_empty() {
            return self.read_json(node, schema, what);
        }
        let read = match &node.kind {
            Kind::Map(_) => form("object").map(|form| self.read_map(node, form, what)),
            Kind::List(items) => form("array").map(|form| self.read_list(node, items, form, what)),
            Kind::Scalar { .. } if node.is_blank() => Some(self.read_blank(node, &forms, what)),
            Kind::Scalar { text, quoted } => self.read_scalar(node, text, *quoted, &forms, what),
        };
        read.unwrap_or_else(|| {
            let problem = self.source.error(format!("{what} must be {}", wanted(&forms)), node.span.clone());
            let needs_quotes = form("string").is_some() && node.text().is_none();
            let is_bracketed = self.source.text[node.span.start..].starts_with(['[', '{']);
            self.report(if needs_quotes && is_bracketed {
                problem.with_help("if this is text, quote it")
            } else {
                problem
            })
        })
    }

    /// Where the schema allows anything, a scalar is text unless it is unquoted and JSON would write it just so.
    fn read_json(&mut self, node: &Node, schema: &'a Value, what: &str) -> Value {
        match &node.kind {
            Kind::List(items) => items.iter().map(|item| self.read(item, schema, what)).collect(),
            Kind::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.text().unwrap_or_default(), self.read(value, schema, what)))
                .collect(),
            Kind::Scalar { .. } if node.is_blank() => {
                let problem = self.source.error(format!("a key in {what} has no value"), node.span.clone());
                self.report(problem.with_help("write null, or quote text that holds a comma"))
            }
            Kind::Scalar { text, quoted } => {
                self.check_text(node, text, *quoted);
                serde_json::from_str(text).ok().filter(|_| !quoted).unwrap_or_else(|| text.as_str().into())
            }
        }
    }

    fn report(&mut self, problem: Diagnostic) -> Value {
        if self.problems.len() < MOST_PROBLEMS {
            self.problems.push(problem);
        }
        Value::Null
    }

    /// Follows references and alternatives down to schemas that each have a type.
    fn collect_forms(&self, schema: &'a Value, forms: &mut Vec<&'a Value>) {
        if let Some(reference) = schema["$ref"].as_str() {
            self.collect_forms(
                reference.strip_prefix("#/$defs/").map_or(self.root, |name| &self.root["$defs"][name]),
                forms,
            );
        } else if schema.get("type").is_some() {
            forms.push(schema);
        } else {
            let alternatives = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
            alternatives.for_each(|alternative| self.collect_forms(alternative, forms));
        }
    }

    fn read_blank(&mut self, node: &Node, forms: &[&'a Value], what: &str) -> Value {
        if forms.iter().any(|form| allows(form, "null")) {
            return Value::Null;
        }
        match forms.iter().find(|form| allows(form, "object") || allows(form, "array")) {
            Some(form) if allows(form, "array") => self.read_list(node, &[], form, what),
            Some(form) if forms.len() == 1 || form.get("oneOf").is_none() => self.read_map(node, form, what),
            _ => {
                let line = &self.source.text[self.source.line_around(node.span.start)];
                let help = if line.contains(" #") {
                    "` #` starts a comment; quote text that holds it"
                } else {
                    "for an empty text, write \"\""
                };
                self.report(self.source.error(format!("{what} has no value"), node.span.clone()).with_help(help))
            }
        }
    }

    fn read_list(&mut self, node: &Node, items: &[Node], form: &'a Value, what: &str) -> Value {
        if items.is_empty() && form["minItems"] == 1 {
            return self.report(self.source.error(format!("{what} is empty"), node.span.clone()));
        }
        let what = if ["`steps`", "`cleanup`", "`before`", "`after`"].contains(&what) {
            "a step".to_owned()
        } else {
            format!("each item of {what}")
        };
        items.iter().map(|item| self.read(item, &form["items"], &what)).collect()
    }

    fn read_map(&mut self, node: &Node, form: &'a Value, what: &str) -> Value {
        let mut read = Map::new();
        let mut misspelt = false;
        for (key, value) in node.entries() {
            let Some(name) = key.text() else {
                self.report(self.source.error("a key must be text", key.span.clone()));
                continue;
            };
            let Some(schema) =
                form["properties"].get(name).or(form.get("additionalProperties").filter(|s| s.is_object()))
            else {
                misspelt = true;
                self.report_unknown_key(node, (key, value), form, what);
                continue;
            };
            if let Some(format) = form["propertyNames"]["format"].as_str() {
                self.check_format(key, name, format);
            }
            let value = self.read(value, schema, &format!("`{name}`"));
            if read.insert(name.to_owned(), value).is_some() {
                let problem = self.source.error(format!("`{name}` is given twice"), key.span.clone());
                self.report(if what == "a step" { problem.with_help("start each step with `- `") } else { problem });
            }
        }
        // A key that is missing is most likely the misspelt one, which has been reported.
        if !misspelt {
            for missing in strings(&form["required"]).filter(|key| !read.contains_key(*key)) {
                self.report(self.source.error(format!("{what} needs `{missing}`"), node.span.clone()));
            }
            self.check_one_of(node, form, what);
        }
        read.into()
    }

    fn check_one_of(&mut self, node: &Node, form: &Value, what: &str) {
        let Some(alternatives) = form["oneOf"].as_array() else { return };
        // Each has the one key `required`, and a step has some forty.
        let required = alternatives.iter().filter_map(Value::as_object).flatten().filter(|(key, _)| *key == "required");
        let choices: Vec<_> = required.flat_map(|(_, keys)| strings(keys)).collect();
        let mut given: Vec<_> = choices.iter().filter_map(|choice| node.entry(choice)).map(|(key, _)| key).collect();
        given.sort_by_key(|key| key.span.start);
        let problem = match given[..] {
            [_] => return,
            [] => self.source.error(format!("{what} needs one of {}", choices.join(", ")), node.span.clone()),
            [first, second, ..] => {
                let [a, b] = [first, second].map(|key| key.text().unwrap_or_default());
                let problem =
                    self.source.error(format!("{what} cannot have both `{a}` and `{b}`"), second.span.clone());
                if what == "a step" { problem.with_help("start each step with `- `") } else { problem }
            }
        };
        self.report(problem);
    }

    fn report_unknown_key(&mut self, map: &Node, (key, value): (&Node, &Node), form: &Value, what: &str) {
        let name = key.text().unwrap_or_default();
        let known: Vec<_> =
            form["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
        let beside = Vec::from_iter(map.entries().iter().filter_map(|(key, _)| key.text()));
        let help = match advice::for_key(name, &known, &beside) {
            Some(advice) => advice,
            None if value.is_blank() && !self.source.text[key.span.end..].starts_with(':') => {
                "a comma ends a value inside { }; quote text that holds one".to_owned()
            }
            None => advice::list_keys(name, known),
        };
        self.report(self.source.error(format!("unknown key `{name}` in {what}"), key.span.clone()).with_help(help));
    }

    fn read_scalar(&mut self, node: &Node, text: &str, quoted: bool, forms: &[&'a Value], what: &str) -> Option<Value> {
        let words: Vec<_> =
            forms.iter().flat_map(|form| strings(&form["enum"]).chain(form["const"].as_str())).collect();
        if !words.is_empty() {
            return Some(if words.contains(&text) {
                text.into()
            } else {
                self.report_unknown_word(node, &words, forms, what)
            });
        }
        forms.iter().find_map(|form| {
            if allows(form, "string") {
                self.check_text(node, text, quoted);
                self.check_format(node, text, form["format"].as_str().unwrap_or_default());
                Some(text.into())
            } else if allows(form, "boolean") {
                match text.to_lowercase().as_str() {
                    "true" | "yes" | "on" => Some(true.into()),
                    "false" | "no" | "off" => Some(false.into()),
                    _ => None,
                }
            } else if allows(form, "integer") {
                text.parse::<i32>().ok().map(|number| self.check_range(node, number.into(), form, what))
            } else {
                let number = text.parse::<f64>().ok().filter(|number| allows(form, "number") && number.is_finite());
                number.map(|number| self.check_range(node, number.into(), form, what))
            }
        })
    }

    fn report_unknown_word(&mut self, node: &Node, words: &[&str], forms: &[&Value], what: &str) -> Value {
        let text = node.text().unwrap_or_default();
        let keys = forms.iter().filter_map(|form| form["properties"].as_object()).flat_map(Map::keys);
        let first_word = text.split([' ', ':']).next().unwrap_or_default();
        let help = match (closest(text, words.iter().copied()), closest(first_word, keys.map(String::as_str))) {
            _ if let Some(way) = advice::way_of(text) => way,
            (Some(meant), _) => format!("did you mean `{meant}`?"),
            (None, Some(key)) => format!("did you mean `{key}: …`, with a colon and a space?"),
            (None, None) => format!("it must be {}", wanted(forms)),
        };
        self.report(self.source.error(format!("{what} cannot be `{text}`"), node.span.clone()).with_help(help))
    }

    fn check_range(&mut self, node: &Node, number: Value, form: &Value, what: &str) -> Value {
        let bound = match (form["minimum"].as_f64(), form["maximum"].as_f64()) {
            (Some(least), _) if number.as_f64() < Some(least) => format!("at least {least}"),
            (_, Some(most)) if number.as_f64() > Some(most) => format!("at most {most}"),
            _ => return number,
        };
        self.report(self.source.error(format!("{what} must be {bound}"), node.span.clone()))
    }

    /// `click: Order #5` would click "Order". Comments have a space after their `#`, so this is most likely text.
    fn check_text(&mut self, node: &Node, text: &str, quoted: bool) {
        let rest = self.source.text[node.span.end..].strip_prefix(" #");
        if !quoted && rest.is_some_and(|rest| rest.starts_with(|c: char| !c.is_whitespace() && c != '#')) {
            let message = format!("` #` starts a comment, so the text here is only `{text}`");
            let problem = self.source.error(message, node.span.end + 1..node.span.end + 2);
            self.report(problem.with_help("quote the whole text, or put a space after the `#` of a comment"));
        }
    }

    fn check_format(&mut self, node: &Node, text: &str, format: &str) {
        if let Err((message, help)) = super::formats::check(format, text) {
            let mut problem = Diagnostic { help, ..self.source.error(message, node.span.clone()) };
            if format == "secret" || (format == "proxy" && text.contains('@')) {
                problem.location.line_text.clear();
            }
            self.report(problem);
        }
    }
}

fn allows(form: &Value, kind: &str) -> bool {
    form["type"] == kind || strings(&form["type"]).any(|each| each == kind)
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn wanted(forms: &[&Value]) -> String {
    let kinds = [
        ("string", "text"),
        ("boolean", "true or false"),
        ("integer", "a whole number"),
        ("number", "a number"),
        ("array", "a list"),
        ("object", "a map"),
    ];
    let names = forms.iter().filter_map(|form| match strings(&form["enum"]).collect::<Vec<_>>() {
        words if !words.is_empty() => Some(format!("one of {}", words.join(", "))),
        _ if form["const"].is_string() => form["const"].as_str().map(str::to_owned),
        _ => kinds.iter().find(|(kind, _)| allows(form, kind)).map(|(_, name)| (*name).to_owned()),
    });
    names.collect::<indexmap::IndexSet<_>>().into_iter().collect::<Vec<_>>().join(" or ")
}
