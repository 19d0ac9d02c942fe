//! A tool's arguments. One type gives the schema that is listed and the reader, which says what is right after a slip.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use trodden_common::{Error, Result};
use trodden_flow::{Diagnostic, Source, yaml};

const MOST_PROBLEMS: usize = 5;

pub fn read<T: JsonSchema + DeserializeOwned>(mut arguments: Value) -> Result<T> {
    let schema = Value::from(listed_schema::<T>());
    tidy(&mut arguments, &schema);
    let text = arguments.to_string();
    if text.len() as u64 > yaml::LARGEST_FILE {
        return Err(Error::Request("the arguments are larger than the limit of 1 MiB".into()));
    }
    yaml::from_source(&Source::new("", text)).map(|(read, _)| read).map_err(|problems| {
        let gist = |problem: &Diagnostic| problem.gist().replace("the file", "the call");
        Error::Request(Vec::from_iter(problems.iter().take(MOST_PROBLEMS).map(gist)).join("\n"))
    })
}

/// Some clients send null for what is left out, and some a list or a map as the text of its JSON.
fn tidy(value: &mut Value, schema: &Value) {
    let wants_structure =
        ["array", "object"].iter().any(|kind| schema["type"] == *kind) || schema.get("anyOf").is_some();
    let parsed = value.as_str().filter(|_| wants_structure).and_then(|text| serde_json::from_str::<Value>(text).ok());
    parsed.filter(|it| it.is_array() || it.is_object()).into_iter().for_each(|parsed| *value = parsed);
    match value {
        Value::Object(entries) if schema.get("properties").is_some() => {
            entries.retain(|_, entry| !entry.is_null());
            entries.iter_mut().for_each(|(key, entry)| tidy(entry, &schema["properties"][key]));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(item, &schema["items"])),
        _ => {}
    }
}

/// As short as can be, and with a type for everything, since some models' providers insist on that.
pub fn listed_schema<T: JsonSchema>() -> Map<String, Value> {
    let settings = SchemaSettings::draft07().with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let schema = settings.with_transform(RecursiveTransform(shorten)).into_generator().into_root_schema_for::<T>();
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| key != "title" && key != "description");
    schema
}

fn shorten(schema: &mut Schema) {
    let schema = schema.ensure_object();
    schema.retain(|key, _| !["default", "format"].contains(&key.as_str()));
    if let Some(Value::Array(types)) = schema.get("type") {
        schema.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(words)) = schema.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    if schema.get("minimum") == Some(&json!(0)) {
        schema.shift_remove("minimum");
    }
    match schema.shift_remove("listed_as") {
        Some(Value::Object(listed)) => schema.extend(listed),
        _ if !schema.contains_key("type") && !schema.contains_key("anyOf") => {
            schema.insert("anyOf".into(), json!([{ "type": "object" }, { "type": "string" }]));
        }
        _ => {}
    }
}

/// What a tool says of itself.
pub fn description<T: JsonSchema>() -> String {
    let schema = schemars::schema_for!(T);
    let paragraphs = schema.get("description").and_then(Value::as_str).unwrap_or_default().split("\n\n");
    Vec::from_iter(paragraphs.map(|paragraph| paragraph.replace('\n', " "))).join("\n")
}
