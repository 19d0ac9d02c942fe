//! Opengrep or Semgrep, with Trodden's rules and the user's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tokio::process::Command;
use trodden_common::{Result, write_file};

use super::{Scanning, TO_GET, find, sarif};
use crate::{Finding, Report, handler};

const RULES: [(&str, &str); 3] = [
    ("python.yaml", include_str!("../../rules/python.yaml")),
    ("javascript.yaml", include_str!("../../rules/javascript.yaml")),
    ("php.yaml", include_str!("../../rules/php.yaml")),
];
const WITHOUT_RULES: [(&str, &str); 7] =
    [("go", "Go"), ("java", "Java"), ("kt", "Kotlin"), ("rb", "Ruby"), ("cs", "C#"), ("rs", "Rust"), ("ex", "Elixir")];

pub fn program() -> Option<(&'static str, PathBuf)> {
    let installed = ["opengrep", "semgrep"].into_iter().find_map(|name| Some((name, which::which(name).ok()?)));
    installed.or_else(|| Some(("opengrep", find("opengrep")?)))
}

pub async fn scan(scanning: &Scanning<'_>, rules: &[PathBuf], report: &mut Report) -> Result<Vec<Finding>> {
    let Some((name, program)) = program() else {
        report
            .incomplete
            .push(format!("the code was not scanned: neither opengrep nor semgrep is installed; {TO_GET}"));
        return Ok(Vec::new());
    };
    let own = scanning.scratch.path().join("rules");
    RULES.iter().try_for_each(|(file, text)| write_file(&own.join(file), text))?;
    let mut command = Command::new(program);
    command.args([
        "scan",
        "--sarif",
        "--quiet",
        "--disable-version-check",
        "--no-rewrite-rule-ids",
        "--exclude=.trodden",
    ]);
    command
        .env("SEMGREP_SEND_METRICS", "off")
        .env("PYTHONUTF8", "1")
        .args((name == "semgrep").then_some("--metrics=off"));
    rules.iter().chain([&own]).for_each(|path| _ = command.arg("--config").arg(path));
    let sarif = match scanning.run(command).await {
        Ok(sarif) => sarif,
        Err(why) => {
            report.incomplete.push(format!("the code was not scanned: {name} failed: {why}"));
            return Ok(Vec::new());
        }
    };
    report.checked.push(format!("the code, by {name}"));
    report.incomplete.extend(sarif::troubles(&sarif, "error").iter().map(|why| format!("{name}: {why}")));
    let skipped = sarif::troubles(&sarif, "warning");
    report.not_covered.extend(
        skipped.first().map(|why| format!("code that {name} could not read, in {} places: {why}", skipped.len())),
    );
    let others = other_languages(scanning);
    if rules.is_empty() && !others.is_empty() {
        report.not_covered.push(format!(
            "the code in {}: Trodden has no rules for it; give yours with `--rules`",
            Vec::from_iter(others).join(", ")
        ));
    }
    let mut findings = sarif::findings(&sarif);
    for finding in &mut findings {
        let code = &finding.code[0];
        let source = std::fs::read(scanning.directory.join(&code.path)).unwrap_or_default();
        (finding.route, finding.parameters) = handler::around(&code.path, &String::from_utf8_lossy(&source), code.line);
    }
    Ok(findings)
}

fn other_languages(scanning: &Scanning<'_>) -> BTreeSet<&'static str> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || ["node_modules", "vendor", "target", "venv"].contains(&&*name))
    };
    let files = walkdir::WalkDir::new(&scanning.directory).max_depth(8).into_iter().filter_entry(is_own).flatten();
    let language = |entry: walkdir::DirEntry| {
        WITHOUT_RULES.iter().find(|it| entry.path().extension().is_some_and(|ending| ending == it.0))
    };
    files.filter_map(language).map(|it| it.1).collect()
}
