//! Moving and renaming.

use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_app::agent::Reply;
use trodden_app::arrange::{Destination, relocate};
use trodden_common::{Error, Result};

use super::Server;
use crate::caller::Caller;

/// Move or rename a flow or an area. Its history, baselines, `use` steps and suites follow.
#[derive(Deserialize, JsonSchema)]
pub struct MoveFlow {
    path: String,
    /// A folder ending in `/`, or the new path.
    to: Option<String>,
    name: Option<String>,
    /// Let a suite that lists the folder change.
    #[serde(default)]
    change_suites: bool,
}

impl MoveFlow {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let project = server.project()?;
        let is_plain = |path: &&String| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        if let Some(path) = self.to.iter().chain([&self.path]).find(|path| !is_plain(path)) {
            return Err(Error::Request(format!("{path} is no path from the project's root")));
        }
        let place = self.to.map(|to| Destination::at(&project.root.join(to))).unwrap_or_default();
        let to = Destination { title: self.name, may_change_suites: self.change_suites, ..place };
        match relocate(&project, &project.root.join(self.path), &to, caller).await {
            Err(Error::NeedsConsent { warning, .. }) => {
                Err(Error::NeedsConsent { warning, hint: "add `change_suites`" })
            }
            outcome => Ok(outcome?.summary.into()),
        }
    }
}
