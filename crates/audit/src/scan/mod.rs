//! The static half. Each scanner runs offline, and one that cannot do its work makes the audit incomplete.

mod code;
mod release;
mod sarif;
mod trivy;

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;
use tokio::process::Command;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, pattern};
use trodden_project::{Project, Redactor};

pub use self::release::Release;
pub use self::trivy::fetch_database;
use crate::{AuditOptions, Report};

const TO_GET: &str = "`trodden install --scanners` fetches it";

struct Scanning<'a> {
    /// Absolute.
    directory: PathBuf,
    /// For the scanners' own files.
    scratch: tempfile::TempDir,
    cancel: &'a CancellationToken,
}

/// The user's own comes before one that was fetched.
fn find(name: &str) -> Option<PathBuf> {
    which::which(name).ok().or_else(|| Release::pinned(name)?.path().filter(|path| path.is_file()))
}

/// The releases that would make up for what is not installed.
pub fn missing_scanners() -> Vec<Release> {
    let lacking = [code::program().is_none().then_some("opengrep"), find("trivy").is_none().then_some("trivy")];
    lacking.into_iter().flatten().filter_map(Release::pinned).collect()
}

pub async fn scan(
    project: &Project,
    (directory, options): (&Path, &AuditOptions),
    report: &mut Report,
    tell: &dyn Fn(&str),
    cancel: &CancellationToken,
) -> Result<()> {
    let real = |path: &Path| path.canonicalize().map_err(|why| Error::Request(format!("{}: {why}", path.display())));
    let listed = project.config.audit.rules.iter().map(|path| project.root.join(path));
    let rules = listed.chain(options.rules.iter().cloned()).map(|path| real(&path)).collect::<Result<Vec<_>>>()?;
    let scratch = tempfile::tempdir()
        .map_err(|why| Error::Write { path: "a temporary folder".into(), reason: why.to_string() })?;
    let (scanning, root) = (Scanning { directory: real(directory)?, scratch, cancel }, real(&project.root.join("."))?);
    tell("scanning the code");
    let mut findings = code::scan(&scanning, &rules, report).await?;
    tell("scanning secrets, configuration and dependencies");
    findings.extend(trivy::scan(&scanning, report).await);

    let secrets = Vec::from_iter(
        findings.iter().filter(|it| it.category == "secret").map(|it| (it.code[0].path.clone(), it.code[0].line)),
    );
    let (redactor, key_like) = (Redactor::of(project, &options.probing.app)?, pattern(r"[\w+/=-]*\d[\w+/=-]*"));
    let mask = |text: &str| {
        let hide =
            |found: &regex::Captures<'_>| if found[0].len() >= 20 { "****".to_owned() } else { found[0].to_owned() };
        redactor.mask(key_like.replace_all(text, hide)).to_string()
    };
    for mut finding in findings {
        let code = &mut finding.code[0];
        if secrets.contains(&(code.path.clone(), code.line)) {
            (code.text, finding.evidence) = Default::default();
        }
        code.text = mask(&code.text);
        code.path = trodden_flow::fs::relative(&scanning.directory.join(&code.path), &root);
        // Not by its line's number, which any edit above would change.
        let key = format!("{}\n{}\n{}\n{}\n{:?}", finding.rule, code.path, code.text, finding.evidence, finding.route);
        let mut ids = (0..).map(|twin| crate::finding::id_of(&format!("{key}\n{twin}")));
        finding.id = ids.find(|id| !report.findings.iter().any(|it| it.id == *id)).expect("the numbers do not end");
        code.id.clone_from(&finding.id);
        report.findings.push(finding);
    }
    Ok(())
}

impl Scanning<'_> {
    /// The SARIF that the command writes to the file which is added as its `--output`, or else why there is none.
    async fn run(&self, mut command: Command) -> Result<Value, String> {
        let file = self.scratch.path().join(format!("{}.sarif", trodden_common::unique()));
        command.arg("--output").arg(&file).arg(".").current_dir(&self.directory);
        let running = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = self
            .cancel
            .run_until_cancelled(running)
            .await
            .ok_or("it was interrupted")?
            .map_err(|why| why.to_string())?;
        let sarif = std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        match sarif {
            Some(sarif) if output.status.success() && sarif["runs"].is_array() => Ok(sarif),
            sarif => {
                let said = String::from_utf8_lossy(&output.stderr);
                let last = said.lines().rfind(|line| !line.trim().is_empty()).map(str::to_owned);
                let noted = sarif.and_then(|it| sarif::troubles(&it, "error").into_iter().next());
                Err(noted.or(last).unwrap_or_else(|| output.status.to_string()).chars().take(300).collect())
            }
        }
    }
}
