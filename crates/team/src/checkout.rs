//! Which branch a run is of: from GitHub Actions, or else from git.

use std::path::Path;
use std::process::{Command, Stdio};

use trodden_project::Project;
use trodden_store::Checkout;

use crate::{actions, variable};

pub fn of(project: &Project) -> Checkout {
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(Path::new(".").join(&project.root)).stdin(Stdio::null());
        let output = command.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let (event, text) = (actions::event(), |value: &serde_json::Value| value.as_str().map(str::to_owned));
    let default = text(&event["repository"]["default_branch"]).or_else(|| {
        git(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"])?.strip_prefix("origin/").map(str::to_owned)
    });
    let is_default = |name: &String| default.as_ref().map_or(["main", "master"].contains(&&**name), |it| it == name);
    let commit = text(&event["pull_request"]["head"]["sha"]).or_else(|| git(&["rev-parse", "HEAD"]));
    // A pull request is never the default branch, although a fork's may have its name.
    let of_pull_request =
        variable("GITHUB_HEAD_REF").map(|name| if is_default(&name) { format!("{name} (fork)") } else { name });
    let named = || variable("TRODDEN_BRANCH").or_else(|| variable("GITHUB_REF_NAME"));
    let checked_out = || git(&["symbolic-ref", "--short", "HEAD"]).or(commit.as_ref().map(|_| "(detached)".into()));
    Checkout {
        branch: of_pull_request.or_else(|| named().or_else(checked_out).filter(|name| !is_default(name))),
        base: variable("TRODDEN_BASE").or_else(|| variable("GITHUB_BASE_REF")).filter(|name| !is_default(name)),
        commit,
        by: None,
    }
}
