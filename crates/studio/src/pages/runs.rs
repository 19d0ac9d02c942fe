//! Past runs, their charts, and starting one.

use std::sync::Arc;

use askama::Template;
use serde::Deserialize;
use trodden_app::run::{JobOptions, PreparedRun, RunCommand, RunRequest};
use trodden_common::{Error, Result, format_millis};
use trodden_project::Selection;
use trodden_project::cache::FlowRow;
use trodden_store::{Run, RunKind};

use super::flows::Filter;
use crate::charts::{Bar, Chart};
use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Page, ago, link, tone_of_run};
use crate::tasks;

const PAGE_SIZE: u64 = 40;

#[derive(Deserialize)]
pub struct Asked {
    before: Option<i64>,
}

#[derive(Template)]
#[template(path = "runs.html")]
struct Runs {
    runs: Vec<Run>,
    older: Option<i64>,
    charts: Vec<Chart>,
    /// The flows whose verdict has changed most often of late.
    unsteady: Vec<(Arc<FlowRow>, usize)>,
    places: AppChoices,
}

pub async fn show(context: &Context, asked: Asked) -> Result<Page> {
    let history = context.workspace.history(&context.project).await?;
    let runs = match &history.store {
        Some(store) => store.runs_before(asked.before.unwrap_or(i64::MAX), PAGE_SIZE).await?,
        None => Vec::new(),
    };
    let runs = Vec::from_iter(runs.into_iter().map(|run| context.with_state(run)));
    let rows = context.workspace.flow_cache.lock().list(&context.project)?.rows.into_values();
    // One change is a bug or its fix, and two are both.
    let mut unsteady = Vec::from_iter(
        rows.map(|row| (history.trends.flips(&row.id), row))
            .filter(|(flips, _)| *flips > 2)
            .map(|(flips, row)| (row, flips)),
    );
    unsteady.sort_by_key(|(row, flips)| (usize::MAX - flips, row.path.clone()));
    unsteady.truncate(5);
    let older = runs.last().filter(|_| runs.len() as u64 == PAGE_SIZE).map(|run| run.id);
    Ok(Page::new("runs", "Runs", &Runs { charts: charts_of(&runs), runs, older, unsteady, places: context.places() }))
}

/// A verification takes longer, and is meant to fail at times, so only plain runs are charted.
fn charts_of(runs: &[Run]) -> Vec<Chart> {
    let plain = Vec::from_iter(runs.iter().rev().filter(|run| run.kind == RunKind::Run && run.millis.is_some()));
    let bars = |value: fn(&Run) -> f64, tone: fn(&Run) -> &'static str| {
        let label =
            |run: &Run| format!("Run {}: {} in {}", run.id, run.totals, format_millis(run.millis.unwrap_or_default()));
        plain
            .iter()
            .map(|run| Bar { value: value(run), tone: tone(run), label: label(run), link: link("run", "id", run.id) })
            .collect()
    };
    let changed = |run: &Run| (run.totals.flaky + run.totals.regressions + run.totals.fixes) as f64;
    let charts = [
        Chart::new("Duration", bars(|run| run.millis.unwrap_or_default() as f64, tone_of_run), |it| {
            format_millis(it as u64)
        }),
        Chart::new("Flaky or changed verdicts", bars(changed, |_| "warn"), |it| it.to_string()),
    ];
    charts.into_iter().filter(|_| plain.len() > 1).collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Start {
    /// "verify" or "strengthen", or else a plain run.
    kind: String,
    path: String,
    suite: String,
    #[serde(flatten)]
    filter: Filter,
    #[serde(flatten)]
    place: AppFields,
}

pub async fn start(context: &Context, start: Start) -> Result<Answer> {
    let (kind, title) = match &*start.kind {
        "verify" => (RunCommand::Verify, "Verifying"),
        "strengthen" => (RunCommand::Strengthen, "Verifying"),
        _ => (RunCommand::Run, "Running"),
    };
    let paths = match start.filter.narrows() {
        true => start.filter.flows(context, &context.among_flows(&start.path)?, kind != RunCommand::Run).await?,
        false => Vec::from_iter(given(&start.path).map(|path| context.among_flows(&path)).transpose()?),
    };
    let selection = Selection { paths, suite: given(&start.suite), ..Selection::default() };
    let mut options = JobOptions::from(start.place.options());
    if options.app.environment(&context.project)?.url.is_none() {
        return Err(Error::Request("the app's address is not known; give it under Settings".into()));
    }
    // The run is watched by its pictures, and looked through by them.
    options.attempts.trace = true;
    let prepared = PreparedRun::prepare(&context.project, RunRequest { kind, selection, options }, context).await?;
    Ok(tasks::start(context, ("runs", title), None, async move |_, task| {
        Ok(Some(link("run", "id", prepared.execute(task).await?.run.id)))
    }))
}
