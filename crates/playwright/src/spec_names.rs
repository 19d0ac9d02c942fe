//! Which names a hand-edited spec may read from the environment, so that they can be provided and masked.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use trodden_common::pattern;
use trodden_flow::fs;

static READ: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\{\{\s*\w+|env(?:\.\w+|[(\[]\s*['"`]\w+)|\{[^{}]*\}\s*=\s*process\.env\b"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"['"`]([A-Z][A-Z0-9_]{2,})['"`]"#));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z][A-Z0-9_]{2,}\b"));
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:from|import|require)\s*\(?\s*['"](\.[^'"]*?)(?:\.[cm]?[jt]s)?['"]"#));
const ENDINGS: [&str; 8] = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", "/index.ts", "/index.js"];

/// The names in capitals that a spec reads, or the files beside it that it imports.
pub fn names_in_spec(spec: &Path) -> BTreeSet<String> {
    let (mut names, mut files, mut next) = (BTreeSet::new(), vec![fs::tidy(spec)], 0);
    while let Some(file) = files.get(next).cloned() {
        let code = std::fs::read_to_string(&file).unwrap_or_default();
        let found = READ.find_iter(&code).flat_map(|read| NAME.find_iter(read.as_str()));
        names.extend(found.map(|name| name.as_str().to_owned()));
        // A helper may read one of these. Most are like 'POST', and no reason to ask for the vault's passphrase.
        let quoted = QUOTED.captures_iter(&code).map(|found| found[1].to_owned());
        names.extend(quoted.filter(|name| std::env::var_os(name).is_some()));
        for import in IMPORT.captures_iter(&code) {
            for path in ENDINGS.map(|ending| fs::tidy(&file.with_file_name(format!("{}{ending}", &import[1])))) {
                if path.is_file() && !files.contains(&path) {
                    files.push(path);
                }
            }
        }
        next += 1;
    }
    names.retain(|name| name != MASKS_VARIABLE && name != VARIABLE_PREFIX);
    names
}

/// Has exported tests report the secrets that they come by.
pub(crate) const MASKS_VARIABLE: &str = "TRODDEN_MASKS";
/// With a name after it, gives exported tests a variable's value.
pub(crate) const VARIABLE_PREFIX: &str = "TRODDEN_VARIABLE_";
