//! The dynamic half: probing, and the suite that keeps what was found red until it is fixed.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use trodden_common::{Result, count, stored};
use trodden_explore::shield::Reporter;
use trodden_flow::Status;
use trodden_project::suites::{self, Details, SuiteFile, SuiteKind};
use trodden_project::{Project, Selection};
use trodden_runner::AttemptOptions;
use trodden_store::{FlowResult, RunKind, Verdict};
use trodden_verify::{Job, JobOptions};

use crate::probes::{Focus, Probed};
use crate::{AuditOptions, Finding, Report, RunMode, kept};

/// By the findings' ids.
type SavedFindings = IndexMap<String, Entry>;

#[derive(Serialize, Deserialize)]
struct Entry {
    finding: Finding,
    /// The id of its flow, which stays when that is moved. Absent if no flow shows the fault.
    flow: Option<String>,
    /// How many steps were not reached when it failed. With more, it has failed for another reason.
    unreached: usize,
}

struct Work<'a> {
    suite: String,
    options: &'a AuditOptions,
    reporter: &'a Reporter<'a>,
    cancel: &'a CancellationToken,
}

pub async fn audit(
    project: &Project,
    options: &AuditOptions,
    report: &mut Report,
    reporter: &Reporter<'_>,
    cancel: &CancellationToken,
) -> Result<()> {
    let app = options.probing.app.environment(project)?.app_url()?;
    let work = Work { suite: format!("Security: {}", app.host_str().unwrap_or_default()), options, reporter, cancel };
    let suite = SuiteFile::find(project, &work.suite)?;
    let ledger = suite.as_ref().map(|file| stored::read(&ledger_of(file))).transpose()?.flatten().unwrap_or_default();
    match suite.filter(|_| options.run_mode == RunMode::Auto) {
        Some(suite) => work.rerun(project, &suite, ledger, report).await,
        None => work.probe(project, ledger, report).await,
    }
}

fn ledger_of(suite: &SuiteFile) -> PathBuf {
    suite.path().with_file_name(format!("{}.audit.json", suite.id()))
}

fn failure_of(result: &FlowResult) -> Option<(usize, String)> {
    let attempt = result.deciding_attempt().filter(|_| result.verdict == Verdict::Failed)?;
    Some((attempt.unreached, attempt.failure.as_ref()?.message.to_string()))
}

impl Work<'_> {
    async fn run(&self, project: &Project, selection: Selection) -> Result<Vec<FlowResult>> {
        let attempts = AttemptOptions { no_heal: true, holds_remote_writes: true, ..AttemptOptions::default() };
        let mut options = JobOptions { app: self.options.probing.app.clone(), attempts, ..JobOptions::default() };
        // A finding has one flow, and that has one result.
        options.schedule.in_one_browser = true;
        let job = Job::prepare(RunKind::Run, project, &selection, &options).await?;
        Ok(job.execute_with_results(self.reporter.emit, self.cancel).await?.1)
    }

    async fn probe(&self, project: &Project, mut ledger: SavedFindings, report: &mut Report) -> Result<()> {
        let probing = &self.options.probing;
        let Probed { faults, pages, probes, not_covered, left_behind, failure, sign_in } =
            crate::probes::probe(project, probing, self.reporter.tell, self.cancel).await?;
        report.checked.push(format!("{} of {}", count(probes, "probe"), count(pages, "page")));
        report.not_covered.extend(not_covered.iter().map(|gap| format!("{}: {}", gap.what, gap.why)));
        let is_whole = failure.is_none() && probing.focus == Focus::All;
        report.incomplete.extend(failure);
        report.left_behind = left_behind;
        let mut findings = Vec::from_iter(faults.iter().map(Finding::of));
        if self.cancel.is_cancelled() {
            report.findings.extend(findings);
            return Ok(());
        }

        let files = crate::probes::file(project, &probing.app, &faults, sign_in).await?;
        let project = &Project::find(&project.root)?;
        if let Some(suite) = SuiteFile::find(project, &self.suite)?.filter(|_| is_whole) {
            // What has no flow to tell of it is known to be gone, unless it was just found again.
            let flows = suite.selection().load(project).map(|it| it.flows).unwrap_or_default();
            ledger.retain(|_, entry| flows.iter().any(|flow| Some(&flow.id) == entry.flow.as_ref()));
        }
        let paths = Vec::from_iter(files.iter().flatten().map(|it| it.0.clone()));
        let results = if paths.is_empty() {
            Vec::new()
        } else {
            self.run(project, Selection { paths, ..Selection::default() }).await?
        };
        let mut red = Vec::new();
        for (finding, file) in findings.iter_mut().zip(files) {
            let mut entry = Entry { finding: finding.clone(), flow: None, unreached: 0 };
            let result =
                results.iter().find(|result| file.as_ref().is_some_and(|it| result.path == project.name_of(&it.0)));
            // A `goto` that gets a server error fails before its wait and its check.
            match (file, result.and_then(|it| Some((it, failure_of(it).filter(|(unreached, _)| *unreached <= 2)?)))) {
                (Some((path, _)), Some((result, (unreached, _)))) => {
                    (entry.flow, entry.unreached, finding.flow) =
                        (Some(result.id.clone()), unreached, Some(result.path.clone()));
                    let is_accepted = project.config.audit.accepted.contains_key(&finding.id);
                    kept::set_status(&path, if is_accepted { Status::Draft } else { Status::KnownBug })?;
                    red.push(path);
                }
                // A flow that passes while the fault is there would be worse than none.
                (Some((path, is_new)), _) => {
                    let why = result.and_then(failure_of).map_or("it did not fail".to_owned(), |it| it.1);
                    let advice = if is_new {
                        String::new()
                    } else {
                        format!("; delete {}, and audit again", project.name_of(&path))
                    };
                    report
                        .not_covered
                        .push(format!("a flow for {}: it does not show the fault; {why}{advice}", finding.id));
                    _ = is_new.then(|| std::fs::remove_file(&path));
                }
                (None, _) => {}
            }
            ledger.insert(finding.id.clone(), entry);
        }
        report.findings.extend(findings);
        self.keep(project, &red, &ledger)
    }

    fn keep(&self, project: &Project, flows: &[PathBuf], ledger: &SavedFindings) -> Result<()> {
        let details = match SuiteFile::find(project, &self.suite)? {
            None if flows.is_empty() => return Ok(()),
            None => {
                let intent = Some("Each flow fails until a fault that `trodden audit` has found is fixed".to_owned());
                Details { intent, kind: Some(SuiteKind::Security), parallel: Some(true), ..Details::default() }
            }
            Some(_) => Details::default(),
        };
        stored::write(&ledger_of(&suites::add(project, &self.suite, flows, &details)?.file), ledger)
    }

    async fn rerun(
        &self,
        project: &Project,
        suite: &SuiteFile,
        mut ledger: SavedFindings,
        report: &mut Report,
    ) -> Result<()> {
        let results = self.run(project, suite.selection()).await?;
        report.checked.push(format!("{} of the suite \"{}\"", count(results.len(), "flow"), self.suite));
        report.not_covered.push(format!(
            "new faults: only the suite was run; {} probes afresh",
            self.options.probing.app.hints.probe_afresh
        ));
        for result in results {
            let flow = Some(result.path.clone());
            let at = ledger.values().position(|entry| entry.flow.as_ref() == Some(&result.id));
            match (at.and_then(|at| ledger.shift_remove_index(at)).map(|it| it.1), failure_of(&result)) {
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
        for Entry { finding, .. } in ledger.into_values() {
            if project.config.audit.accepted.contains_key(&finding.id) {
                report.findings.push(finding);
            } else if finding.severity >= self.options.severity {
                let (id, place) = (&finding.id, finding.place());
                report
                    .incomplete
                    .push(format!("{id} ({place}) has no flow in the suite, so only probing afresh can tell of it"));
            }
        }
        Ok(())
    }
}
