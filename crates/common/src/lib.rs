//! What nearly every crate needs: the error that ends a command, masking of secrets, and a few helpers for text.

mod diff;
mod error;
pub mod fixtures;
mod mask;
mod pattern;
pub mod sarif;
pub mod stored;
mod text;
mod unique;
pub mod waits;
pub mod warnings;

/// Boxes an async function's future. Without that, each crate that awaits it compiles all of it again.
pub use async_recursion::async_recursion as boxed;

pub use self::diff::unified_diff;
pub use self::error::{Error, Result, write_file};
pub use self::mask::{Masked, Masker, is_key, is_unprintable, tokens_in_link};
pub use self::pattern::{pattern, text_matching};
pub use self::text::{count, format_millis, shorten, singular};
pub use self::unique::unique;
