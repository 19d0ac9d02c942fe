//! The one module that goes with exported specs: those declarations of the files in `support/` that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use oxc::allocator::Allocator;
use oxc::ast::ast::{BindingIdentifier, IdentifierReference, Statement as Parsed};
use oxc::ast_visit::Visit;
use oxc::parser::Parser;
use oxc::span::{GetSpan, SourceType};
use regex::Regex;
use trodden_common::pattern;

use super::ExportedFile;
use super::code::{self, Statement};
use crate::SUPPORT_MODULE;

macro_rules! sources {
    ($($name:literal),*) => { [$(include_str!(concat!("../../support/", $name, ".ts"))),*] };
}

/// A function, class, type or constant, or one name of an import.
#[derive(Default)]
struct Declaration {
    name: String,
    uses: BTreeSet<String>,
    /// With its comment. For an import, what stands between the braces.
    text: &'static str,
    imported_from: Option<String>,
}

static DECLARATIONS: LazyLock<Vec<Declaration>> = LazyLock::new(|| {
    let sources = sources![
        "common",
        "values",
        "checks",
        "absences",
        "order",
        "tables",
        "fixing",
        "actions",
        "messages",
        "access",
        "accessibility",
        "requests",
        "events",
        "cleanup",
        "commands",
        "workers",
        "sessions",
        "people",
        "authenticator",
        "mail",
        "schema"
    ];
    sources.into_iter().flat_map(declarations_in).collect()
});

pub fn exported_names() -> impl Iterator<Item = &'static str> {
    DECLARATIONS.iter().filter(|it| it.text.lines().any(|line| line.starts_with("export "))).map(|it| it.name.as_str())
}

/// What `files` import, and what the modules do that are in the folder `out` already. Absent if `files` need nothing.
pub fn support_module<'a>(files: impl Iterator<Item = (&'a Path, &'a [u8])>, out: &Path) -> Option<ExportedFile> {
    let files = BTreeMap::from_iter(files.filter(|(path, _)| path.extension().is_some_and(|it| it == "ts")));
    let mut wanted = Vec::from_iter(files.values().flat_map(|code| imported_by(&String::from_utf8_lossy(code))));
    wanted.first()?;
    let there = walkdir::WalkDir::new(out).into_iter().filter_entry(|entry| entry.file_name() != "node_modules");
    let kept = there.flatten().map(|entry| entry.into_path()).filter(|path| !files.contains_key(path.as_path()));
    let modules = kept.filter(|path| path.extension().is_some_and(|it| it == "ts" || it == "js"));
    wanted.extend(modules.flat_map(|path| imported_by(&std::fs::read_to_string(path).unwrap_or_default())));

    let mut used = BTreeSet::new();
    while let Some(name) = wanted.pop() {
        if used.insert(name.clone()) {
            wanted.extend(DECLARATIONS.iter().filter(|it| it.name == name).flat_map(|it| it.uses.iter().cloned()));
        }
    }
    let (mut imports, mut body) = (BTreeMap::<_, BTreeSet<_>>::new(), String::new());
    for Declaration { text, imported_from, .. } in DECLARATIONS.iter().filter(|it| used.contains(&it.name)) {
        match imported_from {
            Some(module) => _ = imports.entry(module.clone()).or_default().insert((*text).to_owned()),
            None => body += &format!("\n{text}\n"),
        }
    }
    let title =
        Statement::Line("// What exported tests need beyond Playwright. `trodden export` writes this file.".into());
    let imports = imports.into_iter().map(|(module, names)| Statement::Import(names.into_iter().collect(), module));
    let (head, _) = code::render(&Vec::from_iter([title].into_iter().chain(imports)));
    Some(ExportedFile { path: format!("{SUPPORT_MODULE}.ts").into(), content: (head + &body).into() })
}

/// All the names, for an import that lists none.
fn imported_by(code: &str) -> Vec<String> {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:\{([^{}]*)\}\s*from\s*)?['"](?:\.\.?/)+trodden(?:\.[jt]s)?['"]"#));
    let names = |found: regex::Captures<'_>| match found.get(1) {
        Some(listed) => Vec::from_iter(listed.as_str().split([',', ' ', '\n', '\r', '\t']).map(str::to_owned)),
        None => exported_names().map(str::to_owned).collect(),
    };
    IMPORT.captures_iter(code).flat_map(names).collect()
}

fn declarations_in(source: &'static str) -> Vec<Declaration> {
    let allocator = Allocator::default();
    // The first line says what the file is for.
    let (mut done, mut found) = (source.find('\n').unwrap_or_default(), Vec::new());
    for statement in &Parser::new(&allocator, source, SourceType::ts()).parse().program.body {
        let start = std::mem::replace(&mut done, statement.span().end as usize);
        match statement {
            Parsed::ImportDeclaration(import) if import.source.value.starts_with('.') => {}
            Parsed::ImportDeclaration(import) => {
                found.extend(import.specifiers.iter().flatten().map(|it| Declaration {
                    name: it.name().to_string(),
                    text: it.span().source_text(source),
                    imported_from: Some(import.source.value.to_string()),
                    ..Declaration::default()
                }))
            }
            _ => {
                let mut declaration = Declaration { text: source[start..done].trim(), ..Declaration::default() };
                declaration.visit_statement(statement);
                found.push(declaration);
            }
        }
    }
    found
}

impl<'a> Visit<'a> for Declaration {
    fn visit_binding_identifier(&mut self, bound: &BindingIdentifier<'a>) {
        if self.name.is_empty() {
            self.name = bound.name.to_string();
        }
    }

    fn visit_identifier_reference(&mut self, used: &IdentifierReference<'a>) {
        self.uses.insert(used.name.to_string());
    }
}
