//! Asking before data is changed on another machine, or a suite by a move.

use trodden_common::{Error, Result};

use crate::Frontend;

/// Tries `prepare` without leave. If that is refused for want of it, and the user agrees, tries it with leave.
pub(crate) async fn with_consent<T>(frontend: &dyn Frontend, prepare: impl AsyncFn(bool) -> Result<T>) -> Result<T> {
    match prepare(false).await {
        Err(Error::NeedsConsent { warning, hint }) => match frontend.agrees(&warning) {
            Some(true) => prepare(true).await,
            Some(false) => Err(Error::Declined),
            None => Err(Error::NeedsConsent { warning, hint }),
        },
        prepared => prepared,
    }
}
