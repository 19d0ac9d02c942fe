//! Keeping what a decision was made from, so that a test can make it again with no browser.

use std::path::Path;

use serde::Serialize;

/// Writes the value into the folder that `TRODDEN_FIXTURES` names. Nothing in it is masked, so a release build never does.
pub fn record<T: Serialize>(kind: &str, value: impl FnOnce() -> T) {
    if cfg!(debug_assertions)
        && let Some(folder) = std::env::var_os("TRODDEN_FIXTURES")
    {
        let path = Path::new(&folder).join(format!("{kind}-{}.json", crate::unique()));
        _ = crate::write_file(&path, serde_json::to_string(&value()).unwrap_or_default());
    }
}
