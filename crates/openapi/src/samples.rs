//! Values for a request, from the document's examples and schemas. Their texts are as a flow writes them.

use serde_json::{Map, Value, json};
use trodden_common::{pattern, text_matching};
use trodden_flow::template;

use crate::document::Api;

pub(super) const UNIQUE: &str = "{{unique}}";
const DEEPEST: usize = 6;
const UNIQUE_LENGTH: u64 = 10;
/// Bounds on what a schema can make us write.
const LONGEST_TEXT: u64 = 4096;
const MOST_ITEMS: u64 = 20;
const MOST_VALUES: usize = 5000;

pub(super) struct Sampler<'a> {
    api: &'a Api,
    /// The values differ from those that the record was made with.
    is_edit: bool,
    made: usize,
}

impl Api {
    /// With the parts of its `allOf` in it, and the first alternative that is not null.
    pub(super) fn flatten(&self, schema: &Value) -> Value {
        let (mut flat, mut waiting, mut seen) = (Map::new(), vec![schema], 0);
        while let Some(part) = waiting.pop().filter(|_| seen < 100) {
            seen += 1;
            for (key, value) in part.as_object().into_iter().flatten() {
                match (key.as_str(), value, flat.get_mut(key)) {
                    ("$ref", Value::String(reference), _) => waiting.push(self.follow(reference)),
                    ("allOf", Value::Array(all), _) => waiting.extend(all.iter().rev()),
                    ("anyOf" | "oneOf", Value::Array(all), _) => {
                        waiting.extend(all.iter().find(|it| it["type"] != "null"))
                    }
                    ("properties", Value::Object(more), Some(Value::Object(known))) => known.extend(more.clone()),
                    ("required", Value::Array(more), Some(Value::Array(known))) => known.extend(more.clone()),
                    ("type", Value::Array(kinds), None) => {
                        flat.extend(kinds.iter().find(|it| *it != "null").map(|it| (key.clone(), it.clone())))
                    }
                    (_, _, None) => _ = flat.insert(key.clone(), value.clone()),
                    _ => {}
                }
            }
        }
        flat.into()
    }
}

impl<'a> Sampler<'a> {
    pub fn new(api: &'a Api, is_edit: bool) -> Self {
        Self { api, is_edit, made: 0 }
    }

    /// A value that is only passed along, such as a query's, stays as the document has it.
    pub fn of_parameter(&mut self, parameter: &Value) -> String {
        let schema = self.api.schema_of_parameter(parameter);
        let given = self.api.example_of(parameter).or_else(|| given_by(&schema)).map(escaped);
        match given.unwrap_or_else(|| self.of(parameter["name"].as_str().unwrap_or_default(), &schema, None, 1)) {
            Value::Array(items) => items.first().map(as_text).unwrap_or_default(),
            other => as_text(&other),
        }
    }

    pub fn of(&mut self, name: &str, schema: &Value, example: Option<&Value>, depth: usize) -> Value {
        let schema = self.api.flatten(schema);
        self.made += 1;
        let given = example.cloned().or_else(|| given_by(&schema));
        let given = given.map(|given| if self.is_edit { self.other_than(given, &schema) } else { given });
        let kind =
            schema["type"].as_str().unwrap_or(if schema["properties"].is_object() { "object" } else { "string" });
        match (given, kind) {
            (Some(Value::Object(example)), _) => self.object(&schema, Some(&example), depth),
            (Some(Value::String(text)), _) if schema["enum"].is_null() && schema["const"].is_null() => {
                self.made_unique(name, &schema, &text).unwrap_or_else(|| template::escape(&text)).into()
            }
            (Some(given), _) => escaped(given),
            (None, _) if depth > DEEPEST || self.made > MOST_VALUES => Value::Null,
            (None, "object") => self.object(&schema, None, depth),
            (None, "array") => {
                let count = schema["minItems"].as_u64().unwrap_or(u64::from(depth < 3)).min(MOST_ITEMS);
                (0..count).map(|_| self.of(name, &schema["items"], None, depth + 1)).collect()
            }
            (None, "boolean") => (!self.is_edit).into(),
            (None, "integer" | "number") => self.number(&schema, kind == "integer"),
            (None, _) => self.text(name, &schema).into(),
        }
    }

    /// An edit that sends what the record has already would pass if it were lost.
    fn other_than(&self, given: Value, schema: &Value) -> Value {
        let choices = match (&given, &schema["enum"]) {
            _ if !schema["const"].is_null() => Vec::new(),
            (_, Value::Array(all)) => all.clone(),
            (Value::Bool(given), _) => vec![json!(!given)],
            (Value::Number(given), _) => Vec::from_iter(
                [true, false].map(|is_edit| Self::new(self.api, is_edit).number(schema, !given.is_f64())),
            ),
            _ => Vec::new(),
        };
        choices.into_iter().find(|it| *it != given && !it.is_null() && *it != "").unwrap_or(given)
    }

    /// What is required or in the example, and one text to know the record by if none of those is one.
    fn object(&mut self, schema: &Value, example: Option<&Map<String, Value>>, depth: usize) -> Value {
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let properties = schema["properties"].as_object().into_iter().flatten();
        let writable = Vec::from_iter(properties.filter(|(_, it)| self.api.flatten(it)["readOnly"] != true));
        let mut made = Map::new();
        for (name, value) in example.into_iter().flatten().filter(|(name, _)| schema["properties"][*name].is_null()) {
            made.insert(name.clone(), self.of(name, &Value::Null, Some(value), depth + 1));
        }
        for (name, property) in &writable {
            let given = example.and_then(|it| it.get(*name));
            // An id in an example is some other record's.
            if is_required(name) || (given.is_some() && !(depth == 0 && *name == "id")) {
                made.insert((*name).clone(), self.of(name, property, given, depth + 1));
            }
        }
        if depth == 0 && !Value::from(made.clone()).to_string().contains("{{unique}}") {
            let optional =
                writable.iter().filter(|(name, _)| !made.contains_key(*name) && !name.to_lowercase().ends_with("id"));
            let samples =
                Vec::from_iter(optional.map(|(name, it)| ((*name).clone(), self.of(name, it, None, DEEPEST))));
            // Other texts often have rules that the document leaves out, as a branch or a colour has.
            let marked = samples.iter().filter(|(_, it)| it.is_string() && is_marked(it));
            let marked = marked.min_by_key(|(name, _)| !["name", "title", "description"].contains(&name.as_str()));
            made.extend(marked.or(samples.first().filter(|_| made.is_empty())).cloned());
        }
        made.into()
    }

    /// A name that two runs share may be refused the second time.
    fn made_unique(&self, name: &str, schema: &Value, text: &str) -> Option<String> {
        let mark = if self.is_edit { "e{{unique}}" } else { "{{unique}}" };
        let fits =
            schema["maxLength"].as_u64().is_none_or(|most| text.chars().count() as u64 + UNIQUE_LENGTH + 2 <= most);
        let (is_name, text) =
            (pattern("(?i)name|title|slug|login|handle|label|subject").is_match(name), template::escape(text));
        match text.split_once('@') {
            _ if !fits || !schema["pattern"].is_null() => None,
            Some((local, host)) if !local.contains(' ') => Some(format!("{local}{mark}@{host}")),
            _ => (is_name && schema["format"].is_null())
                .then(|| [&*text, if text.contains(' ') { " " } else { "" }, mark].concat()),
        }
    }

    fn number(&self, schema: &Value, is_whole: bool) -> Value {
        let step = schema["multipleOf"].as_f64().filter(|step| *step > 0.0).unwrap_or(1.0);
        let bound = |plain: &str, exclusive: &str| match (&schema[exclusive], schema[plain].as_f64()) {
            (Value::Number(bound), _) => bound.as_f64().map(|it| (it, true)),
            (flag, bound) => bound.map(|it| (it, *flag == true)),
        };
        let (least, most) = (bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum"));
        let is_allowed = |value: &f64| {
            least.is_none_or(|(it, is_open)| *value > it || (*value == it && !is_open))
                && most.is_none_or(|(it, is_open)| *value < it || (*value == it && !is_open))
        };
        let near = |bound: Option<(f64, bool)>| (bound.map_or(0.0, |it| it.0) / step).round();
        let first = near(least).max(0.0) + if self.is_edit { 3.0 } else { 2.0 };
        let steps = [first, first - 1.0, near(least), near(most), near(most) - 1.0].map(|count| count * step);
        let value = steps
            .into_iter()
            .find(is_allowed)
            .unwrap_or((least.unwrap_or_default().0 + most.unwrap_or_default().0) / 2.0);
        if is_whole || value.fract() == 0.0 { json!(value as i64) } else { json!(value) }
    }

    fn text(&self, name: &str, schema: &Value) -> String {
        let pick = |first: &str, second: &str| if self.is_edit { second } else { first }.to_owned();
        let (lower, format) = (name.to_lowercase(), schema["format"].as_str().unwrap_or_default());
        let (least, most) = (
            schema["minLength"].as_u64().unwrap_or(0).min(LONGEST_TEXT),
            schema["maxLength"].as_u64().unwrap_or(LONGEST_TEXT),
        );
        match format {
            "decimal" => pick("2", "3"),
            _ if schema["pattern"].is_string() && most > UNIQUE_LENGTH && allows_unique(schema) => {
                pick("t{{unique}}", "e{{unique}}")
            }
            _ if schema["pattern"].is_string() => {
                let written = schema["pattern"].as_str().unwrap_or_default();
                let tries = [text_matching(written, self.is_edit), pick("2", "3"), pick("t", "e")];
                let is_fit = |text: &&String| !text.is_empty() && fits_pattern(schema, text);
                template::escape(tries.iter().find(is_fit).unwrap_or(&tries[0]))
            }
            "date" => pick("2035-01-15", "2035-02-16"),
            "date-time" => pick("2035-01-15T10:00:00Z", "2035-02-16T11:00:00Z"),
            "time" => pick("10:00:00", "11:00:00"),
            "duration" => pick("PT1H", "PT2H"),
            "byte" | "base64" => "dHJvZGRlbg==".into(),
            "ipv4" => "192.0.2.1".into(),
            "ipv6" => "2001:db8::1".into(),
            "hostname" => "{{unique}}.example.com".into(),
            _ if format.starts_with("uuid") => {
                pick("7d444840-9dc0-41d1-b245-5ffdce74fad2", "9b2f6c1e-3a4d-4e8f-9c7b-1d2e3f4a5b6c")
            }
            _ if format.contains("email") || lower.contains("email") => {
                pick("trodden{{unique}}@example.com", "edited{{unique}}@example.com")
            }
            _ if format.starts_with("ur") || lower.ends_with("url") => {
                pick("https://example.com/{{unique}}", "https://example.com/e{{unique}}")
            }
            _ if format == "password" || lower.contains("password") => "Vq7!{{unique}}#Hx".into(),
            _ if most < UNIQUE_LENGTH + 1 => pick("t", "e").repeat(least.max(3).min(most) as usize),
            _ => {
                let stem = if most < UNIQUE_LENGTH + 7 { pick("t", "e") } else { pick("trodden", "changed") };
                let filler = "x".repeat(least.saturating_sub(stem.len() as u64 + UNIQUE_LENGTH) as usize);
                format!("{stem}{{{{unique}}}}{filler}")
            }
        }
    }
}

/// True if the text may be `{{unique}}`, with a letter before it or not.
pub(super) fn allows_unique(schema: &Value) -> bool {
    let lengths = schema["minLength"].as_u64().unwrap_or(0)..=schema["maxLength"].as_u64().unwrap_or(LONGEST_TEXT);
    ["enum", "const", "format"].iter().all(|rule| schema[rule].is_null())
        && lengths.contains(&UNIQUE_LENGTH)
        && ["abcdefwxyz", "z123456789", "tabcdefwxy0"].iter().all(|text| fits_pattern(schema, text))
}

fn fits_pattern(schema: &Value, text: &str) -> bool {
    schema["pattern"].as_str().is_none_or(|written| regex::Regex::new(written).is_ok_and(|it| it.is_match(text)))
}

/// The value that a schema itself offers.
pub(super) fn given_by(schema: &Value) -> Option<Value> {
    let offers = [&schema["const"], &schema["example"], &schema["examples"][0], &schema["enum"][0], &schema["default"]];
    offers.into_iter().find(|it| !it.is_null() && *it != "").cloned()
}

pub(super) fn is_marked(value: &Value) -> bool {
    value.to_string().contains(UNIQUE)
}

pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// No text of a document is taken for a placeholder.
fn escaped(value: Value) -> Value {
    match value {
        Value::String(text) => template::escape(&text).into(),
        Value::Array(items) => items.into_iter().map(escaped).collect(),
        Value::Object(entries) => entries.into_iter().map(|(key, it)| (key, escaped(it))).collect(),
        other => other,
    }
}
