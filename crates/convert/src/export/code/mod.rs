//! TypeScript as a tree, and its text with single quotes and 120 columns.

mod layout;
mod literals;

mod tree;

pub use layout::{one_line, render};
pub use literals::Part;
pub use tree::{Js, Statement};
