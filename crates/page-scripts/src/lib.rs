//! Turns a TypeScript module and what it imports into one script, for build scripts. It needs no Node.
//!
//! The modules are laid end to end in one scope, so they may use only plain named imports of their neighbours, and
//! no two may declare the same top-level name. Types are stripped here and checked by `tsc`. The default import of a
//! `.css` file is its text.

mod forms;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use oxc::allocator::Allocator;
use oxc::ast::ast::{Program, Statement};
use oxc::codegen::{Codegen, CodegenOptions};
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::Parser;
use oxc::semantic::{Scoping, SemanticBuilder};
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};

/// Writes the bundle of `entry` to `$OUT_DIR/name`.
///
/// # Panics
/// If a module cannot be read or has an error, which fails the build.
pub fn build(entry: &str, name: &str) {
    write(name, &minify(&join(entry), entry));
}

/// Like [`build`], for a script that looks at the app's elements from an isolated world. It adds to that world's
/// prototypes, so that no field of a form can hide a property of the form from it.
pub fn build_isolated(entry: &str, name: &str) {
    write(name, &minify(&forms::see_through_fields(&join(entry)), entry));
}

/// Like [`build_isolated`], for a frame that may run no script. It declares `function`, which takes the frame's window and runs
/// the bundle with that window's globals.
pub fn build_for_frames(entry: &str, name: &str, function: &str) {
    let bundle = minify(&forms::see_through_fields(&join(entry)), entry);
    write(name, &format!("function {function}(frame){{with(frame){bundle}}}"));
}

fn join(entry: &str) -> String {
    let mut joined = String::new();
    append(Path::new(entry), &mut HashSet::new(), &mut joined);
    joined
}

fn minify(joined: &str, entry: &str) -> String {
    let allocator = Allocator::default();
    let (program, _) = analyse(&allocator, joined, SourceType::mjs(), Path::new(entry));
    let code = Codegen::new().with_options(CodegenOptions::minify()).build(&program).code;
    format!("(()=>{{\"use strict\";{code}}})();")
}

fn write(name: &str, script: &str) {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("a build script has OUT_DIR")).join(name);
    std::fs::write(out, script).expect("OUT_DIR is writable");
}

fn read(path: &Path) -> String {
    println!("cargo::rerun-if-changed={}", path.display());
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Adds a module as JavaScript, after those that it imports.
fn append(path: &Path, seen: &mut HashSet<PathBuf>, joined: &mut String) {
    let path = path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    if !seen.insert(path.clone()) {
        return;
    }
    let source = read(&path);
    let allocator = Allocator::default();
    let (mut program, scoping) = analyse(&allocator, &source, SourceType::ts().with_module(true), &path);
    let stripped =
        Transformer::new(&allocator, &path, &TransformOptions::default()).build_with_scoping(scoping, &mut program);
    refuse_errors(&stripped.diagnostics, &path);

    program.body.retain(|statement| match statement {
        Statement::ImportDeclaration(import) if import.source.value.ends_with(".css") => {
            let text = read(&path.with_file_name(import.source.value.as_str()));
            for name in import.specifiers.iter().flatten() {
                joined.push_str(&format!("const {} = {text:?};\n", name.local().name));
            }
            false
        }
        Statement::ImportDeclaration(import) => {
            append(&path.with_file_name(format!("{}.ts", import.source.value)), seen, joined);
            false
        }
        _ => true,
    });
    // The printer starts top-level statements, and nothing else but a template's text, in the first column.
    for line in Codegen::new().build(&program).code.lines().filter(|line| *line != "export {};") {
        joined.push_str(line.strip_prefix("export ").unwrap_or(line));
        joined.push('\n');
    }
}

fn analyse<'a>(allocator: &'a Allocator, source: &'a str, kind: SourceType, path: &Path) -> (Program<'a>, Scoping) {
    let parsed = Parser::new(allocator, source, kind).parse();
    refuse_errors(&parsed.diagnostics, path);
    let analysed = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program);
    refuse_errors(&analysed.diagnostics, path);
    let scoping = analysed.semantic.into_scoping();
    (parsed.program, scoping)
}

fn refuse_errors(errors: &[OxcDiagnostic], path: &Path) {
    assert!(errors.is_empty(), "{}: {errors:#?}", path.display());
}
