//! Unified diffs of texts.

use similar::{Algorithm, TextDiff};

/// The change from `old` to `new` as a unified diff. It is empty if they are the same.
pub fn unified_diff(old: &str, new: &str, old_label: &str, new_label: &str) -> String {
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(old, new);
    diff.unified_diff().header(old_label, new_label).to_string()
}
