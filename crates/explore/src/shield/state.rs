//! What `shield` has done for a suite, kept beside the suite's file so that `--update` knows it on any machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_common::{Result, write_file};
use trodden_flow::{Diagnostic, Location, Source};

const FORMAT: u32 = 1;
const LARGEST: u64 = 16 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct ShieldState {
    format: u32,
    /// False if the last call was interrupted. The next then carries on.
    pub is_complete: bool,
    /// What has a flow, or has had one. A flow that the user has deleted is not written again.
    pub covered: BTreeSet<String>,
    /// Errors that have been reported.
    pub findings: BTreeSet<String>,
}

fn path_for(suite: &Path) -> PathBuf {
    let name = suite.file_name().unwrap_or_default().to_string_lossy();
    suite.with_file_name(format!("{}.shield.json", name.split(".suite.").next().unwrap_or_default()))
}

impl Default for ShieldState {
    fn default() -> Self {
        Self { format: FORMAT, is_complete: true, covered: BTreeSet::new(), findings: BTreeSet::new() }
    }
}

impl ShieldState {
    pub fn read(suite: &Path) -> Result<Self> {
        let path = path_for(suite);
        if !path.exists() {
            return Ok(Self::default());
        }
        let source = Source::read(&path, LARGEST)?;
        let problem = |message: String| Diagnostic::error(message, Location::of_file(&path));
        match serde_json::from_str::<Self>(&source.text[source.start()..]) {
            Ok(state) if state.format <= FORMAT => Ok(state),
            Ok(_) => Err(problem("a later Trodden wrote this file".into()).with_help("upgrade Trodden").into()),
            Err(error) => Err(problem(format!("the file is damaged: {error}"))
                .with_help("if a merge left it so, take either side")
                .into()),
        }
    }

    pub fn write(&self, suite: &Path) -> Result<()> {
        write_file(&path_for(suite), serde_json::to_string_pretty(self).expect("it is plain data") + "\n")
    }
}
