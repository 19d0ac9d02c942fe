//! `trodden record`: driven by another program, and by hand on a virtual display.
#![cfg(target_os = "linux")]

mod by_hand;
mod driven;
mod driver;
mod hand;

use crate::support::Project;

const FLOW: &str = "flows/recorded.flow.yaml";
const NODE_MODULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../node_modules");

/// The recorded flow's steps, as it is on disk just now.
fn steps(project: &Project) -> Vec<String> {
    let text = std::fs::read_to_string(project.path(FLOW)).unwrap_or_default();
    text.lines().filter_map(|line| line.strip_prefix("  - ")).map(str::to_owned).collect()
}
