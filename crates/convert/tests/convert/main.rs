//! Importing and exporting. Some tests run `tsc`, Prettier and Playwright, and so need `npm ci` and a Chromium.

mod addresses;
mod automations;
mod bad_input;
mod events;
mod expectations;
mod exporting;
mod language;
mod locators;
mod network;
mod project;
mod random_flows;
mod recordings;
mod round_trip;
mod running;
mod suites;
mod tables;

use trodden_convert::{Imported, Importer};
use trodden_flow::Severity;

fn import_file(name: &str, content: impl AsRef<[u8]>) -> Imported {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    Importer::new("flows".as_ref()).import(&path)
}

fn import(spec: &str) -> Imported {
    import_file("shop.spec.ts", spec)
}

/// The body starts on line 1.
fn import_body(body: &str) -> Imported {
    import(&format!("test('it', async ({{ page, context }}) => {{ {}\n}});", body.trim_start()))
}

/// The steps of all the flows, and then the messages, one a line.
fn outcome(imported: &Imported) -> String {
    let mut lines = Vec::new();
    for each in &imported.flows {
        let yaml = each.flow.to_yaml();
        lines.extend(yaml.split_once("steps:\n").unwrap().1.lines().map(|line| line.replacen("  ", "", 1)));
    }
    for diagnostic in &imported.diagnostics {
        let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        lines.push(format!("{severity} {}: {}", diagnostic.location.line, diagnostic.message));
    }
    lines.join("\n")
}

/// `expected` may be indented as a whole.
#[track_caller]
fn check(imported: &Imported, expected: &str) {
    let expected = expected.trim_start_matches('\n').trim_end();
    let indent = expected.len() - expected.trim_start().len();
    let expected = expected.lines().map(|line| &line[indent.min(line.len())..]).collect::<Vec<_>>().join("\n");
    let actual = outcome(imported);
    assert!(actual == expected, "expected:\n{expected}\n\nactual:\n{actual}\n");
}

#[track_caller]
fn check_body(body: &str, expected: &str) {
    check(&import_body(body), expected);
}

fn paths(imported: &Imported) -> Vec<String> {
    imported.flows.iter().map(|each| each.path.to_string_lossy().replace('\\', "/")).collect()
}
