//! Trivy: secrets and configuration, and dependencies if it has a database.

use std::path::Path;

use chrono::{DateTime, Utc};
use serde_json::Value;
use tokio::process::Command;
use trodden_common::{Error, Result};

use super::{Scanning, TO_GET, find, sarif};
use crate::{Finding, Report};

const QUIET: [&str; 3] = ["fs", "--skip-version-check", "--disable-telemetry"];
const OFFLINE: [&str; 5] =
    ["--skip-db-update", "--skip-java-db-update", "--skip-check-update", "--skip-vex-repo-update", "--offline-scan"];
/// Advisories come daily, so an old database would pass for a clean result.
const OLDEST_DAYS: i64 = 30;

pub async fn scan(scanning: &Scanning<'_>, report: &mut Report) -> Vec<Finding> {
    let Some(program) = find("trivy") else {
        report.incomplete.push(format!(
            "secrets, configuration and dependencies were not scanned: Trivy is not installed; {TO_GET}"
        ));
        return Vec::new();
    };
    let mut findings = Vec::new();
    let (scanners, what) = match age_of_database(&program).await {
        Some(days) => {
            let old = format!("Trivy's database of vulnerabilities is {days} days old; {TO_GET} anew");
            report.incomplete.extend((days > OLDEST_DAYS).then_some(old));
            ("secret,misconfig,vuln", "secrets, configuration and dependencies")
        }
        None => {
            report
                .incomplete
                .push(format!("dependencies were not scanned: Trivy has no database of vulnerabilities; {TO_GET}"));
            ("secret,misconfig", "secrets and configuration")
        }
    };
    let mut command = Command::new(&program);
    command.args(QUIET).args(OFFLINE).args(["--quiet", "--exit-code=0", "--format=sarif", "--scanners", scanners]);
    command.args(["--skip-dirs=.trodden", "--skip-dirs=**/node_modules"]);
    match scanning.run(command).await {
        Ok(sarif) => {
            findings = sarif::findings(&sarif);
            report.checked.push(format!("{what}, by Trivy"));
        }
        Err(why) => report.incomplete.push(format!("{what} were not scanned: Trivy failed: {why}")),
    }
    findings
}

async fn age_of_database(program: &Path) -> Option<i64> {
    let output = Command::new(program).args(["version", "--format=json"]).output().await.ok()?;
    let about: Value = serde_json::from_slice(&output.stdout).ok()?;
    Some((Utc::now() - about["VulnerabilityDB"]["UpdatedAt"].as_str()?.parse::<DateTime<Utc>>().ok()?).num_days())
}

/// The only thing for which a scanner goes online. It shows its own progress.
pub async fn fetch_database() -> Result<()> {
    let program = find("trivy")
        .ok_or_else(|| Error::Request("Trivy has no pinned release for this machine; install it yourself".into()))?;
    match Command::new(program).args(QUIET).arg("--download-db-only").kill_on_drop(true).status().await {
        Ok(status) if status.success() => Ok(()),
        _ => Err(Error::Download("Trivy could not fetch its database".into())),
    }
}
