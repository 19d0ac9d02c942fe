//! A reply's schema as a flow holds it: whole in itself, in one draft, and with nothing but what is checked.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::document::Api;

/// An API's schemas may all refer to each other. Past these, any value is allowed.
const MOST_DEFINITIONS: usize = 40;
const DEEPEST: usize = 10;
const KEPT_AS_THEY_ARE: [&str; 8] =
    ["const", "enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];

struct Conversion<'a> {
    api: &'a Api,
    /// Each reference's name in `$defs`.
    named: IndexMap<String, String>,
}

impl Api {
    pub(super) fn schema_for_reply(&self, schema: &Value) -> Value {
        let mut conversion = Conversion { api: self, named: IndexMap::new() };
        let (mut whole, mut definitions) = (conversion.convert(self.resolve(schema), 0), Map::new());
        while let Some((reference, name)) =
            conversion.named.get_index(definitions.len()).map(|(a, b)| (a.clone(), b.clone()))
        {
            definitions.insert(name, conversion.convert(self.resolve(self.follow(&reference)), 0));
        }
        if !definitions.is_empty() {
            whole["$defs"] = definitions.into();
        }
        whole
    }
}

impl Conversion<'_> {
    fn convert(&mut self, schema: &Value, depth: usize) -> Value {
        let mut new = Map::new();
        let is_sent_only = |name: &str| {
            self.api.resolve(&schema["properties"][name])["writeOnly"] == true
                || schema["properties"][name]["writeOnly"] == true
        };
        let required = Vec::from_iter(
            schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| it.as_str().is_some_and(|name| !is_sent_only(name))),
        );
        for (key, value) in schema.as_object().into_iter().flatten().filter(|_| depth < DEEPEST) {
            let mut convert = |inner| self.convert(inner, depth + 1);
            let converted = match (key.as_str(), value) {
                ("$ref", Value::String(reference)) => self.name(reference).map(|name| json!(format!("#/$defs/{name}"))),
                ("type", _) => Some(value.clone()).filter(|it| it != "file"),
                ("required", _) => Some(json!(required)).filter(|_| !required.is_empty()),
                ("properties", Value::Object(all)) => {
                    Some(all.iter().map(|(name, it)| (name.clone(), convert(it))).collect())
                }
                ("items", Value::Object(_)) if schema["prefixItems"].is_null() => Some(convert(value)),
                ("additionalProperties", Value::Object(_)) if schema["patternProperties"].is_null() => {
                    Some(convert(value))
                }
                ("additionalProperties", Value::Bool(false)) if schema["patternProperties"].is_null() => {
                    Some(value.clone())
                }
                ("allOf" | "anyOf" | "oneOf", Value::Array(all)) if !all.is_empty() => {
                    Some(all.iter().map(convert).collect())
                }
                ("pattern", Value::String(text)) if regex_syntax::parse(text).is_ok() => Some(value.clone()),
                ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(_)) => Some(value.clone()),
                // Before 3.1 these only say how the bound beside them is meant.
                ("exclusiveMinimum", Value::Bool(true)) => schema.get("minimum").cloned(),
                ("exclusiveMaximum", Value::Bool(true)) => schema.get("maximum").cloned(),
                _ => KEPT_AS_THEY_ARE.contains(&key.as_str()).then(|| value.clone()),
            };
            // Alternatives often overlap, and are told apart by a `discriminator`, which no validator reads.
            new.extend(converted.map(|it| (if key == "oneOf" { "anyOf" } else { key }.to_owned(), it)));
        }
        let is_nullable = schema["nullable"] == true || schema["x-nullable"] == true;
        match &new.get("type") {
            _ if !is_nullable => new.into(),
            Some(Value::String(kind))
                if !["enum", "allOf", "anyOf", "$ref"].iter().any(|key| new.contains_key(*key)) =>
            {
                new.insert("type".into(), json!([kind, "null"]));
                new.into()
            }
            _ => json!({ "anyOf": [new, { "type": "null" }] }),
        }
    }

    fn name(&mut self, reference: &str) -> Option<String> {
        if !self.named.contains_key(reference) && self.named.len() < MOST_DEFINITIONS {
            let last =
                reference.rsplit('/').next().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let name =
                trodden_flow::fs::numbered(&last, "_").find(|name| !self.named.values().any(|taken| taken == name))?;
            self.named.insert(reference.to_owned(), name);
        }
        self.named.get(reference).cloned()
    }
}
