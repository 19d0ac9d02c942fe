//! What outlasts an audit: its report, an assistant's findings, and the reasons for which findings are accepted.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use trodden_common::stored::{read, write};
use trodden_common::{Error, Result, write_file};
use trodden_flow::{Flow, FlowFile, Status};
use trodden_project::{AppOptions, Project, Redactor};

use crate::finding::id_of;
use crate::{Finding, Report, Severity, Source};

/// A fault that an assistant has seen.
#[derive(Deserialize, schemars::JsonSchema)]
pub struct Reported {
    /// critical, high, medium or low.
    severity: String,
    category: Option<String>,
    description: String,
    reproduction_steps: Option<Vec<Value>>,
    console_errors: Option<Vec<String>>,
}

fn file(project: &Project, name: &str) -> PathBuf {
    project.state_folder().join("audit").join(name)
}

pub fn keep(project: &Project, report: &Report) -> Result<()> {
    project.create_state_folder().and_then(|_| write(&file(project, "last.json"), report))
}

/// The last audit's report, as [`crate::audit`] would give it now. Absent if there is nothing to tell.
pub fn last(project: &Project) -> Result<Option<Report>> {
    let report = complete(project, read(&file(project, "last.json"))?.unwrap_or_default())?;
    Ok(Some(report).filter(|it| it.started.is_some() || !it.findings.is_empty()))
}

/// With the assistants' findings and the reasons, and without what is not grave enough.
pub fn complete(project: &Project, mut report: Report) -> Result<Report> {
    report.findings.extend(read::<Vec<Finding>>(&file(project, "reported.json"))?.unwrap_or_default());
    // A reason that was given for a line of code does not hold once a probe has exploited that line.
    report.findings.iter_mut().for_each(|it| it.accepted = project.config.audit.accepted.get(&it.id).cloned());
    report.hidden = report.findings.extract_if(.., |it| it.severity < report.severity).count();
    report
        .findings
        .sort_by_key(|it| (it.accepted.is_some(), std::cmp::Reverse((it.severity, it.is_confirmed)), it.place()));
    Ok(report)
}

/// They take the place of those that were given with the suite before.
pub fn add_reported(
    project: &Project,
    options: &AppOptions,
    suite: &str,
    url: Option<&str>,
    given: &[Reported],
) -> Result<()> {
    let (redactor, path) = (Redactor::of(project, options)?, file(project, "reported.json"));
    let (mask, rule) =
        (|text: &str| redactor.mask(text).to_string(), format!("assistant/{}", trodden_flow::fs::slug(suite)));
    let mut all = read::<Vec<Finding>>(&path)?.unwrap_or_default();
    all.retain(|it| it.rule != rule);
    for it in given {
        let steps = it
            .reproduction_steps
            .iter()
            .flatten()
            .map(|step| step.as_str().map_or_else(|| step.to_string(), str::to_owned));
        all.push(Finding {
            id: id_of(&format!("{rule}\n{}", it.description)),
            source: Source::Assistant,
            severity: it.severity()?,
            category: mask(it.category.as_deref().unwrap_or("other")),
            rule: rule.clone(),
            description: mask(&it.description),
            route: url.map(mask),
            evidence: "an assistant has reported it, and Trodden has not checked it".into(),
            steps: steps.map(|step| mask(&step)).collect(),
            console_errors: it.console_errors.iter().flatten().map(|error| mask(error)).collect(),
            ..Finding::default()
        });
    }
    project.create_state_folder().and_then(|_| write(&path, &all))
}

impl Reported {
    pub fn severity(&self) -> Result<Severity> {
        serde_json::from_value(self.severity.trim().to_lowercase().replace("info", "low").into())
            .map_err(|_| Error::Request("a finding's `severity` is critical, high, medium or low".into()))
    }
}

/// Without a reason, it is no longer accepted. While it is, its flow is a draft, and so in no run.
pub async fn accept(project: &Project, id: &str, reason: Option<&str>) -> Result<()> {
    let finding = last(project)?.into_iter().flat_map(|it| it.findings).find(|it| it.id == id);
    if finding.is_none() && !project.config.audit.accepted.contains_key(id) {
        return Err(Error::Request(format!("the last audit has no finding `{id}`")));
    } else if reason.is_some_and(|it| it.trim().is_empty()) {
        return Err(Error::Request("give the reason for accepting it".into()));
    }
    trodden_project::settings::change_settings(
        project,
        &[(vec!["audit", "accepted", id], reason.map(|it| it.trim().into()))],
    )
    .await?;
    let flow = finding.and_then(|it| it.flow).map(|path| project.root.join(path)).filter(|path| path.exists());
    flow.map_or(Ok(()), |path| set_status(&path, if reason.is_some() { Status::Draft } else { Status::KnownBug }))
}

pub fn set_status(path: &Path, status: Status) -> Result<()> {
    let file = FlowFile::read(path)?;
    if file.flow.status == status {
        Ok(())
    } else {
        write_file(path, file.edited(&Flow { status, ..file.flow.clone() }))
    }
}
