//! Getting a browser, and the audit's scanners.

use std::path::Path;

pub use trodden_audit::{Release, missing_scanners};
pub use trodden_browser::install::{Build, INDEX_URL, firefox, install as install_browser};
use trodden_common::{Result, boxed};

pub enum InstallProgress<'a> {
    /// With the bytes so far, and all of them if that is known.
    Downloading(&'a Release, u64, Option<u64>),
    Installed(&'a Release, &'a Path),
    FetchingDatabase,
}

/// Those that this machine lacks, from `host`, and then Trivy's database.
#[boxed(?Send)]
pub async fn install_scanners(host: &str, show: &dyn Fn(InstallProgress<'_>)) -> Result<()> {
    for release in missing_scanners() {
        let path =
            release.install(host, &|done, total| show(InstallProgress::Downloading(&release, done, total))).await?;
        show(InstallProgress::Installed(&release, &path));
    }
    show(InstallProgress::FetchingDatabase);
    trodden_audit::fetch_database().await
}

/// Refuses a machine on which no flow could run.
pub fn require_browser() -> Result<()> {
    Ok(trodden_browser::find::executable(false).map(drop)?)
}
