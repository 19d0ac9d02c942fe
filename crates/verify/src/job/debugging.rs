//! A job whose flows somebody else takes through their steps. Nothing of it is stored as a run.

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_project::{SelectedFlow, web_server};
use trodden_runner::{AttemptOptions, RunCaches, RunContext};
use trodden_store::FlowResult;

use super::{Job, is_skipped};

/// No stored run has this number. Its folder holds the pictures of the latest session's failures.
const NO_RUN: i64 = 0;

impl Job {
    /// Those that would run, and that have a page.
    pub fn flows_to_debug(&self) -> Result<Vec<&SelectedFlow>> {
        let flows =
            Vec::from_iter(self.flows.iter().filter(|it| !is_skipped(self.kind, it) && it.plan.needs_browser()));
        match (flows.is_empty(), self.specs.is_empty()) {
            (_, false) => Err(Error::Request("a spec is debugged with `npx playwright test --debug`".into())),
            (true, _) => Err(Error::Request("nothing to debug: no flow opens a page".into())),
            _ => Ok(flows),
        }
    }

    /// Starts the app and the mail, and does `work` between the steps under `before` and those under `after`. Gives the
    /// results of those that did not pass. If one under `before` did not, `work` is left out.
    pub async fn around_debugging(
        &self,
        cancel: &CancellationToken,
        work: impl AsyncFnOnce(&RunContext<'_>) -> Result<()>,
    ) -> Result<Vec<FlowResult>> {
        let app = &self.app;
        self.find_browsers()?;
        let caches = RunCaches::new(self.open_mail_source().await?, None);
        cancel.run_until_cancelled(web_server::ensure_running(&app.project, &app.environment)).await.transpose()?;
        app.project.create_state_folder()?;
        _ = std::fs::remove_dir_all(app.project.run_folder(NO_RUN));
        let options = &AttemptOptions {
            is_debugged: true,
            no_heal: true,
            no_trace: true,
            no_reuse: true,
            ..AttemptOptions::default()
        };
        let (kind, flows) = (self.kind, &self.flows[..]);
        let context = RunContext { kind, run_id: NO_RUN, app, options, flows, emit: &|_| {}, cancel, caches: &caches };
        let mut failed = self.run_setup((&self.setup.before, false), &context, flows.len()).await?;
        let outcome = if failed.is_empty() { work(&context).await } else { Ok(()) };
        let after = flows.len() + self.setup.before.len();
        failed.extend(self.run_setup((&self.setup.after, true), &context, after).await?);
        outcome.map(|()| failed.into_iter().map(|(_, result)| result).collect())
    }
}
