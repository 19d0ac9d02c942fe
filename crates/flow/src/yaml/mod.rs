//! Reads YAML by a type's schema, and writes it in the compact style of a flow.
//!
//! A scalar has no type of its own: the schema says what is wanted, so `007`, `NO` and `1.10` stay as written.

mod advice;
pub mod aria;
pub mod edit;
mod emit;
mod formats;
mod shape;
pub mod tree;

pub use emit::{inline, step_line, target_line, to_string};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
pub(crate) use shape::Reader;
pub use tree::{Kind, Node, parse};

use crate::{Diagnostic, Source};

pub const LARGEST_FILE: u64 = 1 << 20;

/// Reads a whole document as a `T`, or gives every problem in it. An empty one is an empty map.
pub fn from_source<T: JsonSchema + DeserializeOwned>(source: &Source) -> Result<(T, Node), Vec<Diagnostic>> {
    let root = parse(source).map_err(|problem| vec![problem])?;
    let schema = crate::schema::strict::<T>();
    let mut reader = Reader::new(source, &schema);
    let value = reader.read(&root, &schema, "the file");
    if !reader.problems.is_empty() {
        return Err(reader.problems);
    }
    let read =
        serde_json::from_value(value).map_err(|error| vec![source.error(error.to_string(), root.span.clone())])?;
    Ok((read, root))
}

/// Shows each of these types as a file would write it.
#[macro_export]
macro_rules! display_as_written {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&$crate::yaml::inline(self))
            }
        }
    )+};
}
