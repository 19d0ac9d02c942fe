//! Holding JSON against what a step expects of it, and taking values out of it.

use indexmap::IndexMap;
use serde_json::Value;
use trodden_common::shorten;

/// The first way in which `actual`, which messages call `whole`, is not as `wanted`. Its objects may have more keys.
pub fn difference(wanted: &Value, actual: &Value, whole: &str) -> Option<String> {
    difference_at(wanted, Some(actual), (whole, ""))
}

fn difference_at(wanted: &Value, actual: Option<&Value>, (whole, path): (&str, &str)) -> Option<String> {
    let inner = |wanted, actual, key: &dyn std::fmt::Display| {
        difference_at(wanted, actual, (whole, &if path.is_empty() { key.to_string() } else { format!("{path}.{key}") }))
    };
    match (wanted, actual) {
        (_, None) => Some(format!("{whole} has no {path}")),
        (Value::Object(wanted), Some(Value::Object(actual))) => {
            wanted.iter().find_map(|(key, value)| inner(value, actual.get(key), key))
        }
        (Value::Array(wanted), Some(Value::Array(actual))) if wanted.len() == actual.len() => {
            wanted.iter().enumerate().find_map(|(index, item)| inner(item, actual.get(index), &index))
        }
        (Value::Number(wanted), Some(Value::Number(actual)))
            if (wanted.is_f64() || actual.is_f64()) && wanted.as_f64() == actual.as_f64() =>
        {
            None
        }
        (wanted, Some(actual)) => (wanted != actual).then(|| {
            format!("{} is {}, not {wanted}", if path.is_empty() { whole } else { path }, shorten(&actual.to_string()))
        }),
    }
}

/// Absent if there is nothing at a path such as `items.0.id`.
pub fn text_at(json: &Value, path: &str) -> Option<String> {
    let found = json.pointer(&format!("/{}", path.replace('.', "/"))).filter(|it| !it.is_null() && *it != "")?;
    Some(found.as_str().map_or_else(|| found.to_string(), str::to_owned))
}

/// Each name with its value, or what `body` lacks.
pub fn values_in(body: &[u8], paths: &IndexMap<String, String>, whole: &str) -> Result<Vec<(String, String)>, String> {
    let json = serde_json::from_slice(body).unwrap_or_default();
    let lacks = |path| format!("{whole} has nothing at {path}: {}", shorten(&String::from_utf8_lossy(body)));
    paths.iter().map(|(name, path)| Ok((name.clone(), text_at(&json, path).ok_or_else(|| lacks(path))?))).collect()
}
