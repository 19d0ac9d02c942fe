//! Small JSON files that say which format they are in.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trodden_runner::is_unprintable;

use crate::{Error, Result, write_file};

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
    let source = trodden_flow::Source::read(path, LARGEST_FILE)?;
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
    make_printable(&mut value);
    serde_json::from_value(value)
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) if text.contains(is_unprintable) => *text = text.replace(is_unprintable, "\u{fffd}"),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(entries) => entries.values_mut().for_each(make_printable),
        _ => {}
    }
}
