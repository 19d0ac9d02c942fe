//! Playwright at the recorder's browser, through `drive.cjs`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::json;

use super::NODE_MODULES;
use crate::gauntlet::CASES;

/// Ends when it is dropped. What goes wrong in it is in the test's standard error.
pub struct Driver {
    node: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Driver {
    pub fn start() -> Self {
        let mut command = Command::new("node");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/recording/drive.cjs"));
        command.env("NODE_PATH", NODE_MODULES).current_dir(CASES);
        let mut node = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(node.stdout.take().unwrap()).lines(), node }
    }

    pub fn drive(&mut self, port: u16, spec: &Path) {
        writeln!(self.node.stdin.as_mut().unwrap(), "{}", json!([port, spec])).unwrap();
        // A spec may print lines of its own.
        assert!(self.answers.any(|line| line.unwrap() == "done"), "{}", spec.display());
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        _ = (self.node.kill(), self.node.wait());
    }
}
