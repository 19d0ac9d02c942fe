//! The pages that only show, for a team's server. It has its own guard, and none of Studio's actions.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::Query;
use axum::http::Uri;
use axum::response::Response;
use serde::de::DeserializeOwned;
use trodden_app::audit::Report;
use trodden_common::Result;
use trodden_store::Store;

use crate::Studio;
use crate::context::{Context, Visitor, off_thread};
use crate::guard::Keys;
use crate::pages::{audit, flow, flows, provenance, review, run, runs, suites};
use crate::reply::{Page, unreadable};
use crate::workspace::Workspace;

#[derive(Clone)]
pub struct SharedProject {
    studio: Arc<Studio>,
    workspace: Arc<Workspace>,
}

impl SharedProject {
    pub const PAGES: [&str; 7] = ["", "flow", "suites", "provenance", "runs", "run", "review"];

    /// `root` has the project's files, and a trodden.yaml with its name. It is absolute, with no links in it.
    pub fn new(root: PathBuf, runs: Store) -> Self {
        let studio = Studio { keys: Keys::new(), projects: Default::default(), stop: Default::default() };
        Self { studio: studio.into(), workspace: Workspace::new(String::new(), root, Some(runs)).into() }
    }

    /// `page` is one of [`Self::PAGES`].
    pub async fn show(self, visitor: Visitor, page: &'static str, address: Uri) -> Response {
        fn asked<A: DeserializeOwned>(address: &Uri) -> Result<A> {
            Query::try_from_uri(address).map(|Query(asked)| asked).map_err(unreadable)
        }
        self.respond(visitor, async move |context| match page {
            "flow" => flow::show(context, asked(&address)?).await,
            "suites" => suites::show(context, asked(&address)?).await,
            "provenance" => provenance::show(context, asked(&address)?).await,
            "runs" => runs::show(context, asked(&address)?).await,
            "run" => run::show(context, asked(&address)?).await,
            "review" => review::show(context, asked(&address)?).await,
            _ => flows::show(context, asked(&address)?).await,
        })
        .await
    }

    /// `all` has each audit's id, and a line about it.
    pub async fn show_audit(self, visitor: Visitor, report: Option<Report>, all: Vec<(i64, String)>) -> Response {
        self.respond(visitor, async move |context| Ok(audit::of_team(context, report, all))).await
    }

    async fn respond(
        self,
        visitor: Visitor,
        make: impl AsyncFnOnce(&Context) -> Result<Page> + Send + 'static,
    ) -> Response {
        off_thread(async move || {
            let context = Context { visitor: Some(visitor), ..Context::new(self.studio, self.workspace) };
            Page::respond(make(&context).await, &context)
        })
        .await
    }
}
