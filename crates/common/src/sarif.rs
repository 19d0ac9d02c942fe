//! The frame of a SARIF 2.1.0 log, which code hosts show beside the lines that it names.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(rules: Vec<Value>, invocation: Value, results: Vec<Value>) -> String {
    let driver = json!({ "name": "Trodden", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let run = json!({ "tool": { "driver": driver }, "invocations": [invocation], "results": results });
    let log = json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] });
    format!("{log:#}\n")
}

pub fn location(path: &str, line: usize) -> Value {
    let uri = utf8_percent_encode(path, IN_PATH).to_string();
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line.max(1) } } })
}
