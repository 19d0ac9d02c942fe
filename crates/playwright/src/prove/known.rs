//! The committed list of tests that are known to be weak, and what earlier proofs on this machine have found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use trodden_common::{Result, stored, write_file};
use trodden_flow::Source;
use trodden_project::Project;
use trodden_store::Verdict;

use super::report::TestReport;

pub const WEAK_LIST: &str = "trodden.weak.txt";
const HEADING: &str =
    "# Tests that `trodden prove --require strong` lets pass. `trodden prove --update-weak` writes this.\n";
const LARGEST_LIST: u64 = 16 << 20;

/// By the tests' ids: a digest of each one's source and writes, and what was found.
pub type Findings = BTreeMap<String, (String, TestReport)>;

pub fn weak_tests(project: &Project) -> Result<BTreeSet<String>> {
    let path = project.root.join(WEAK_LIST);
    if !path.exists() {
        return Ok(BTreeSet::new());
    }
    let source = Source::read(&path, LARGEST_LIST)?;
    let lines = source.text[source.start()..].lines().map(str::trim);
    // Few keyboards have the sign that Playwright puts between a file and a title.
    Ok(lines.filter(|it| !it.is_empty() && !it.starts_with('#')).map(plain).collect())
}

fn plain(name: &str) -> String {
    name.replace(" > ", " › ")
}

pub fn is_among(known: &BTreeSet<String>, test: &TestReport) -> bool {
    known.contains(&plain(&test.name()))
}

/// Tests that were not judged this time stay as they are.
pub fn update_weak_tests(project: &Project, tests: &mut [TestReport]) -> Result<()> {
    let mut known = weak_tests(project)?;
    tests.iter().filter(|it| it.verdict == Verdict::Passed).for_each(|it| _ = known.remove(&plain(&it.name())));
    known.extend(tests.iter().filter(|it| it.falls_short()).map(|it| plain(&it.name())));
    tests.iter_mut().for_each(|it| it.is_known = is_among(&known, it));
    write_file(&project.root.join(WEAK_LIST), known.iter().fold(HEADING.to_owned(), |text, name| text + name + "\n"))
}

fn findings_file(project: &Project) -> PathBuf {
    project.state_folder().join(format!("proven-{}.json", env!("CARGO_PKG_VERSION")))
}

/// They only save time, so a damaged file has none.
pub fn read_findings(project: &Project) -> Findings {
    stored::read(&findings_file(project)).ok().flatten().unwrap_or_default()
}

pub fn write_findings(project: &Project, findings: &Findings) -> Result<()> {
    stored::write(&findings_file(project), findings)
}
