//! Importing Playwright specs and Chrome's recordings, and what was refused.

use std::path::PathBuf;

use askama::Template;
use serde::Deserialize;
use trodden_app::import::{ImportReport, ImportRequest, import};
use trodden_common::{Error, Result, count};
use trodden_flow::{Diagnostic, Severity};

use crate::context::{Context, HINTS, given};
use crate::reply::{Answer, Nothing, Page, link};

/// More are only counted by their causes.
const MOST_PROBLEMS: usize = 200;

#[derive(Template)]
#[template(path = "import.html")]
struct Import<'a> {
    context: &'a Context,
    areas: Vec<String>,
    report: Option<&'a ImportReport>,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (areas, reports) = (context.areas()?, context.workspace.reports.lock());
    Ok(Page::new("import", "Import", &Import { context, areas, report: reports.imported.as_ref() }))
}

impl<'a> Import<'a> {
    /// Each kind with its word and its tone.
    fn flows(&self, report: &'a ImportReport) -> [(&'static str, &'static str, &'a [PathBuf]); 2] {
        [("imported", "good", &report.written), ("unchanged", "plain", &report.unchanged)]
    }

    /// What has cost tests, and then what has not. Each with its heading and how many of it are not listed.
    fn problems(&self, report: &'a ImportReport) -> [(&'static str, Vec<&'a Diagnostic>, usize); 2] {
        [("Not imported", Severity::Error), ("To look at", Severity::Warning)].map(|(heading, severity)| {
            let mut all = report.diagnostics.iter().chain(&report.not_carried).filter(|it| it.severity == severity);
            (heading, all.by_ref().take(MOST_PROBLEMS).collect(), all.count())
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// Of the project, one on each line.
    paths: String,
    words: String,
    /// That of an uploaded file.
    file_name: String,
    area: String,
    overwrite: String,
}

pub async fn start(context: &Context, fields: Fields) -> Result<Answer> {
    let find = |typed: String| match context.inside(typed.trim_start_matches("./"))? {
        path if path.exists() => Ok(path),
        _ => Err(Error::Request(format!("the project has no file or folder {typed}"))),
    };
    let request = ImportRequest {
        specs: fields.paths.lines().filter_map(given).map(find).collect::<Result<_>>()?,
        text: given(&fields.words).map(|_| (given(&fields.file_name), fields.words)),
        out: context.among_flows(&fields.area)?,
        overwrite: !fields.overwrite.is_empty(),
        hints: HINTS,
    };
    if request.specs.is_empty() && request.text.is_none() {
        return Err(Error::Request("paste a test, upload one, or name files of the project".into()));
    }
    let report = import(&context.project, &request).await?;
    let said = report.summary();
    context.workspace.reports.lock().imported = Some(report);
    Ok(Answer::say(said))
}
