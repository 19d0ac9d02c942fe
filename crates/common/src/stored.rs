//! Small JSON files that say which format they are in.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trodden_flow::Source;

use crate::error::{Error, Result, write_file};
use crate::mask::is_unprintable;

const FORMAT: u32 = 1;
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    content: T,
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if !path.exists() {
        return Ok(None);
    }
    let source = Source::read(path, LARGEST_FILE)?;
    let parsed = parse(&source.text.as_bytes()[source.start()..]);
    parsed.map_err(|why| Error::Request(format!("{} cannot be read: {why}", path.display())))
}

pub fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    write_file(path, to_text(content))
}

pub fn to_text(content: &impl Serialize) -> String {
    format!("{:#}\n", json!(Stored { format: FORMAT, content }))
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let stored: Stored<Value> = serde_json::from_slice(bytes).map_err(|why| why.to_string())?;
    if stored.format > FORMAT {
        return Err("it is from a later Trodden".into());
    }
    from_foreign(stored.content).map_err(|why| why.to_string())
}

/// For what another machine has written. Its texts are printed, and a terminal acts on control codes.
pub fn from_foreign<T: DeserializeOwned>(mut value: Value) -> serde_json::Result<T> {
    replace_in_texts(&mut value, is_unprintable, "\u{fffd}");
    serde_json::from_value(value)
}

/// The same for texts of one line each, of which none may pass for several.
pub fn from_foreign_lines<T: DeserializeOwned>(mut value: Value) -> serde_json::Result<T> {
    replace_in_texts(&mut value, char::is_control, " ");
    serde_json::from_value(value)
}

fn replace_in_texts(value: &mut Value, is_unwanted: fn(char) -> bool, with: &str) {
    match value {
        Value::String(text) if text.contains(is_unwanted) => *text = text.replace(is_unwanted, with),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_in_texts(item, is_unwanted, with)),
        Value::Object(entries) => entries.values_mut().for_each(|item| replace_in_texts(item, is_unwanted, with)),
        _ => {}
    }
}
