//! The assertions that weak tests lack, put into their files' texts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexSet;
use trodden_common::Masked;

use super::assertion::Addition;
use super::source::apply;
use super::test::Test;

pub struct Patch {
    pub file: PathBuf,
    pub old: String,
    pub new: String,
    /// The titles of the tests that it is for.
    pub tests: Vec<Masked>,
}

/// One for each file.
pub(super) fn patches(tests: &[Test]) -> Vec<Patch> {
    let mut by_file = BTreeMap::<&PathBuf, Vec<(&Addition, usize)>>::new();
    for (at, test) in tests.iter().enumerate() {
        test.additions.iter().for_each(|it| by_file.entry(&it.file).or_default().push((it, at)));
    }
    let patch = |(file, mut additions): (&PathBuf, Vec<(&Addition, usize)>)| {
        let old = std::fs::read_to_string(file).ok()?;
        // The file may have been saved while the proof went on.
        additions.retain(|(it, _)| it.based_on == trodden_flow::digest(&old));
        let edits = Vec::from_iter(additions.iter().flat_map(|(it, _)| it.edits.clone()));
        let new = apply(&old, &edits).filter(|new| *new != old)?;
        let titles = IndexSet::<_>::from_iter(additions.iter().map(|(_, at)| *at));
        Some(Patch {
            file: file.clone(),
            old,
            new,
            tests: titles.iter().map(|at| tests[*at].report.title.clone()).collect(),
        })
    };
    by_file.into_iter().filter_map(patch).collect()
}
