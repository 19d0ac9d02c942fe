//! Screenshots: their baselines, what counts as a difference, what must not, and the review of them.

mod baselines;
mod differences;
mod review;
mod steadiness;

use serde_json::Value;

use crate::support::{Project, Server};

const PLATFORM: &str = std::env::consts::OS;

/// A project with a small viewport, which keeps pictures cheap.
fn project_of(server: &Server) -> Project {
    let project = Project::empty();
    project.write("trodden.yaml", format!("url: {}\nviewport: {{ width: 480, height: 320 }}\n", server.url()));
    project
}

fn baseline(flow: &str, name: &str) -> String {
    format!("flows/{flow}.shots/{name}.desktop.{PLATFORM}.png")
}

/// Those of a flow's last attempt.
fn comparisons(flow: &Value) -> Vec<&Value> {
    let steps = flow["attempts"].as_array().unwrap().last().unwrap()["steps"].as_array().unwrap();
    steps.iter().filter_map(|step| step.get("comparison")).collect()
}

fn outcomes(flow: &Value) -> Vec<&str> {
    comparisons(flow).into_iter().map(|comparison| comparison["outcome"].as_str().unwrap()).collect()
}

fn differences(flow: &Value) -> Vec<&str> {
    let all = comparisons(flow).into_iter().flat_map(|comparison| comparison["differences"].as_array().unwrap());
    all.map(|difference| difference["description"].as_str().unwrap()).collect()
}

fn bytes(project: &Project, path: &str) -> Vec<u8> {
    std::fs::read(project.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}
