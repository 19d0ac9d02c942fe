//! A healed locator, for its source to take on.

use std::path::Path;

use serde::{Deserialize, Serialize};
use trodden_common::Masked;
use trodden_flow::fs;
use trodden_project::lock::Repair;

use super::locator::Rewrite;

/// It names whole lines, so that it still fits once the file has been edited elsewhere.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocatorRepair {
    /// From the project's root.
    pub file: String,
    pub line: usize,
    pub old_lines: String,
    pub new_lines: String,
    pub repair: Repair,
    /// The titles of the tests that have passed with it.
    pub tests: Vec<Masked>,
}

impl LocatorRepair {
    pub(super) fn new(Rewrite { file, range, text, .. }: &Rewrite, repair: Repair, root: &Path) -> Self {
        let (line, lines) = file.lines_around(range);
        let new_lines = [&file.text[lines.start..range.start], text, &file.text[range.end..lines.end]].concat();
        let old_lines = file.text[lines].to_owned();
        Self { file: fs::relative(&file.path, root), line, old_lines, new_lines, repair, tests: Vec::new() }
    }

    pub(super) fn is_of_same_code(&self, other: &Self) -> bool {
        (&self.file, self.line, &self.new_lines) == (&other.file, other.line, &other.new_lines)
    }

    /// Absent if its lines are gone, or cannot be told from others.
    pub fn applied_to(&self, text: &str) -> Option<String> {
        let starts = Vec::from_iter(text.match_indices(&self.old_lines).map(|(at, _)| at));
        let in_place = starts.iter().find(|at| text[..**at].matches('\n').count() + 1 == self.line);
        let start = *in_place.or(starts.first().filter(|_| starts.len() == 1))?;
        Some([&text[..start], &self.new_lines, &text[start + self.old_lines.len()..]].concat())
    }
}
