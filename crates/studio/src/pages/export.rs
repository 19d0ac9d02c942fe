//! Exporting flows as Playwright specs, and what those do otherwise.

use askama::Template;
use serde::Deserialize;
use trodden_app::export::{ExportReport, export};
use trodden_common::{Error, Result, count};
use trodden_project::{Selection, suites};

use crate::context::{Context, HINTS, given};
use crate::reply::{Answer, Nothing, Page};

#[derive(Template)]
#[template(path = "export.html")]
struct Export<'a> {
    context: &'a Context,
    suites: Vec<String>,
    /// Areas and flows.
    paths: Vec<String>,
    report: Option<&'a ExportReport>,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let suites = suites::all(&context.project, &mut Vec::new())?.into_iter().map(|it| it.suite.name).collect();
    let mut paths = context.areas()?;
    paths.extend(context.workspace.flow_cache.lock().list(&context.project)?.rows.values().map(|row| row.path.clone()));
    paths.sort();
    let reports = context.workspace.reports.lock();
    Ok(Page::new("export", "Export", &Export { context, suites, paths, report: reports.exported.as_ref() }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// A flow or an area.
    path: String,
    suite: String,
    tag: String,
    out: String,
    overwrite: String,
}

pub async fn start(context: &Context, fields: Fields) -> Result<Answer> {
    let out = given(fields.out.trim().trim_start_matches("./"));
    let out = context.inside(&out.ok_or_else(|| Error::Request("name a folder for the specs".into()))?)?;
    let selection = Selection {
        paths: given(&fields.path).iter().map(|typed| context.typed_flow(typed)).collect::<Result<_>>()?,
        tags: given(&fields.tag).into_iter().collect(),
        suite: given(&fields.suite),
        ..Selection::default()
    };
    context.workspace.reports.lock().exported = None;
    context.workspace.changed();
    let report = export(&context.project, &selection, &out, !fields.overwrite.is_empty(), HINTS)?;
    let said = report.summary();
    context.workspace.reports.lock().exported = Some(report);
    Ok(Answer::say(said))
}
