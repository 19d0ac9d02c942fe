//! The records that verifying has left in the app.

use trodden_common::{Result, boxed};
use trodden_project::{AppOptions, Project};
pub use trodden_runner::ledger::{Leftovers, forget, leftovers};

use crate::Frontend;

/// Tries again to remove them, in the app that `options` name, or else in each.
#[boxed(?Send)]
pub async fn tidy(project: &Project, options: &AppOptions, frontend: &dyn Frontend) -> Result<Vec<Leftovers>> {
    trodden_runner::remove_leftovers(project, options, &|doing| frontend.progress(doing), &frontend.cancel()).await
}
