//! The dynamic half: probing, and the suite that keeps what was found red until it is fixed.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use trodden_author::security::{self, Probed};
use trodden_author::shield::Audience;
use trodden_engine::suites::{self, Details, SuiteFile, SuiteKind};
use trodden_engine::{Error, FlowResult, Job, Options, Project, Result, RunKind, Selection, Verdict, count};
use trodden_flow::Status;

use crate::{AuditOptions, Finding, Report, RunMode, kept};

/// By the id of its flow, which stays when the flow is moved.
type Ledger = IndexMap<String, Entry>;

#[derive(Serialize, Deserialize)]
struct Entry {
    finding: Finding,
    /// How many steps were not reached when it failed. With more, it has failed for another reason.
    unreached: usize,
}

struct Work<'a> {
    suite: String,
    options: &'a AuditOptions,
    audience: &'a Audience<'a>,
    cancel: &'a CancellationToken,
}

pub async fn audit(
    project: &Project,
    options: &AuditOptions,
    report: &mut Report,
    audience: &Audience<'_>,
    cancel: &CancellationToken,
) -> Result<()> {
    let app = options.probing.browser.environment(project)?.resolve("").map_err(Error::Request)?;
    let work = Work { suite: format!("Security: {}", app.host_str().unwrap_or_default()), options, audience, cancel };
    let suite = SuiteFile::find(project, &work.suite)?;
    let ledger = suite.as_ref().map(|file| kept::read(&ledger_of(file))).transpose()?.flatten().unwrap_or_default();
    match suite.filter(|_| options.run_mode == RunMode::Auto) {
        Some(suite) => work.rerun(project, &suite, ledger, report).await,
        None => work.probe(project, ledger, report).await,
    }
}

fn ledger_of(suite: &SuiteFile) -> PathBuf {
    suite.path().with_file_name(format!("{}.audit.json", suite.id()))
}

fn failure_of(result: &FlowResult) -> Option<(usize, String)> {
    let attempt = result.telling_attempt().filter(|_| result.verdict == Verdict::Failed)?;
    Some((attempt.unreached, attempt.failure.as_ref()?.message.to_string()))
}

impl Work<'_> {
    async fn run(&self, project: &Project, selection: Selection) -> Result<Vec<FlowResult>> {
        let probing = &self.options.probing;
        let options = Options { no_heal: true, holds_remote_writes: !probing.allow_writes, ..probing.browser.clone() };
        let job = Job::prepare(RunKind::Run, project, &selection, &options).await?;
        Ok(job.execute_keeping(self.audience.emit, self.cancel).await?.1)
    }

    async fn probe(&self, project: &Project, mut ledger: Ledger, report: &mut Report) -> Result<()> {
        let probing = &self.options.probing;
        let Probed { faults, pages, probes, not_covered, left_behind, is_cut_short, sign_in } =
            security::probe(project, probing, self.audience.tell, self.cancel).await?;
        report.checked.push(format!("{} of {}", count(probes, "probe"), count(pages, "page")));
        report.not_covered.extend(not_covered.iter().map(|gap| format!("{}: {}", gap.what, gap.why)));
        report.incomplete.extend(is_cut_short.then(|| "probing ended before all was tried".to_owned()));
        report.left_behind = left_behind;
        let first = report.findings.len();
        report.findings.extend(faults.iter().map(Finding::of));
        if self.cancel.is_cancelled() {
            return Ok(());
        }

        let files = security::file(project, &probing.browser, &faults, sign_in).await?;
        let (project, paths) =
            (&Project::find(&project.root)?, Vec::from_iter(files.iter().flatten().map(|it| it.0.clone())));
        if paths.is_empty() {
            return Ok(());
        }
        let (results, mut red) = (self.run(project, Selection { paths, ..Selection::default() }).await?, Vec::new());
        for (finding, (path, is_new)) in
            report.findings[first..].iter_mut().zip(files).filter_map(|(it, file)| Some((it, file?)))
        {
            let result = results.iter().find(|result| result.path == project.name_of(&path));
            let failure = result.and_then(|it| Some((it, failure_of(it).filter(|(unreached, _)| *unreached <= 2)?)));
            if let Some((result, (unreached, _))) = failure {
                ledger.insert(result.id.clone(), Entry { finding: finding.clone(), unreached });
                finding.flow = Some(result.path.clone());
                let is_accepted = project.config.audit.accepted.contains_key(&finding.id);
                kept::set_status(&path, if is_accepted { Status::Draft } else { Status::KnownBug })?;
                red.push(path);
            } else {
                // A flow that passes while the fault is there would be worse than none.
                let why = result.and_then(failure_of).map_or("it did not fail".to_owned(), |it| it.1);
                report.not_covered.push(format!("a flow for {}: it does not show the fault again; {why}", finding.id));
                _ = is_new.then(|| std::fs::remove_file(&path));
            }
        }
        if red.is_empty() {
            return Ok(());
        }
        let intent = Some("Each flow fails until a fault that `trodden audit` has found is fixed".to_owned());
        let details = Details { intent, kind: Some(SuiteKind::Security), parallel: Some(true), ..Details::default() };
        let is_new = SuiteFile::find(project, &self.suite)?.is_none();
        let added = suites::add(project, &self.suite, &red, &if is_new { details } else { Details::default() })?;
        kept::write(&ledger_of(&added.file), &ledger)
    }

    async fn rerun(&self, project: &Project, suite: &SuiteFile, mut ledger: Ledger, report: &mut Report) -> Result<()> {
        let results = self.run(project, suite.selection()).await?;
        report.checked.push(format!("{} of the suite \"{}\"", count(results.len(), "flow"), self.suite));
        report.not_covered.push("new faults: only the suite was run; `--run-mode interactive` probes afresh".into());
        for result in results {
            let flow = Some(result.path.clone());
            match (ledger.shift_remove(&result.id), failure_of(&result)) {
                (Some(entry), Some((unreached, _))) if unreached <= entry.unreached => {
                    report.findings.push(Finding { flow, ..entry.finding })
                }
                (Some(entry), _) if project.config.audit.accepted.contains_key(&entry.finding.id) => {
                    report.findings.push(Finding { flow, ..entry.finding })
                }
                (_, None) if result.verdict.worked() == Some(true) => report.fixed.push(result.path),
                (_, failure) => {
                    let why = failure.map_or(result.verdict.to_string(), |it| it.1);
                    report.incomplete.push(format!("{} does not tell whether its fault is there: {why}", result.path));
                }
            }
        }
        Ok(())
    }
}
