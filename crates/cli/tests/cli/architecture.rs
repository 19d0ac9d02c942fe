//! The rules of ARCHITECTURE.md that the compiler does not keep.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

type Imports = BTreeMap<String, BTreeSet<String>>;

fn crates() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// For each top-level module, the others that it names, be it through a re-export of the crate's root.
fn imports_in(source: &Path) -> Imports {
    let root = fs::read_to_string(source.join("lib.rs")).or_else(|_| fs::read_to_string(source.join("main.rs")));
    let (root, mut homes) = (root.unwrap(), BTreeMap::new());
    for found in Regex::new(r"(?m)^(?:pub\S* )?use (?:self|crate)::(\w+)::([^;]+);").unwrap().captures_iter(&root) {
        let (_, [module, names]) = found.extract();
        homes.extend(words(names).map(|name| (name, module)));
    }
    let mut imports = Imports::new();
    for file in WalkDir::new(source).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let inner = file.path().strip_prefix(source).unwrap();
        let module = Path::new(inner.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        if inner.extension().is_none_or(|it| it != "rs") || ["lib", "main", "tests"].contains(&module) {
            continue;
        }
        let text = fs::read_to_string(file.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let depth = inner.iter().count() - usize::from(inner.ends_with("mod.rs"));
        let code = String::from_iter(code.lines().filter(|line| !line.trim_start().starts_with("//")));
        let paths = code.replace(&"super::".repeat(depth), "crate::");
        let named = paths.split("crate::").skip(1).flat_map(|rest| match rest.starts_with('{') {
            true => Vec::from_iter(words(rest.split(';').next().unwrap())),
            false => Vec::from_iter(words(rest).next()),
        });
        let others = named.map(|name| homes.get(name).unwrap_or(&name).to_string()).filter(|other| other != module);
        imports.entry(module.to_owned()).or_default().extend(others);
    }
    imports
}

/// What is left once every module that imports none of the rest has been taken away.
fn cycles(mut imports: Imports) -> Vec<String> {
    loop {
        let left = BTreeSet::from_iter(imports.keys().cloned());
        imports.retain(|_, others| !others.is_disjoint(&left));
        if imports.len() == left.len() {
            return imports.into_keys().collect();
        }
    }
}

#[test]
fn no_top_level_modules_import_each_other() {
    for entry in fs::read_dir(crates()).unwrap().flatten() {
        assert_eq!(cycles(imports_in(&entry.path().join("src"))), [""; 0], "in {:?}", entry.file_name());
    }
}

#[test]
fn a_cycle_through_a_re_export_is_found() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("b")).unwrap();
    for (file, text) in [
        ("lib.rs", "pub use self::a::{First, Second};"),
        ("a.rs", "use super::b::Thing;"),
        ("b/inner.rs", "use crate::{c, Second};"),
        ("c.rs", "// Unlike crate::a."),
    ] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    assert_eq!(cycles(imports_in(folder.path())), ["a", "b"]);
}

#[test]
fn front_ends_reach_the_browser_and_the_team_only_through_app() {
    let plain = "app common flow heal mcp page-model page-scripts project proof server store studio traffic visual";
    for front_end in ["cli", "mcp", "studio"] {
        let manifest = fs::read_to_string(crates().join(front_end).join("Cargo.toml")).unwrap();
        let section = manifest.split("\n[dependencies]\n").nth(1).unwrap().split("\n[").next().unwrap();
        for name in section.lines().filter_map(|line| line.strip_prefix("trodden-")?.split(['.', ' ']).next()) {
            assert!(plain.split(' ').any(|it| it == name), "{front_end} depends on {name}");
        }
    }
}
