//! One run: what has changed since the last, its flows, and one of them in the viewer.

use askama::Template;
use serde::Deserialize;
use trodden_common::{Error, Result, count, format_millis};
use trodden_flow::FlowFile;
use trodden_project::CASE_MARK;
use trodden_store::report::{Viewer, causes};
use trodden_store::{Change, FlowResult, PlannedFlow, Run, RunKind, Verdict};

use crate::advice::result_for_page;
use crate::context::Context;
use crate::reply::{Page, ago, attachment_link, link, tone, tone_of_run};

const PAGE_SIZE: u64 = 100;

#[derive(Deserialize)]
pub struct Asked {
    id: i64,
    flow: Option<i64>,
    attempt: Option<usize>,
    #[serde(default)]
    skip: u64,
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage<'a> {
    run: &'a Run,
    results: &'a [(i64, FlowResult)],
    without_result: Vec<PlannedFlow>,
    causes: Vec<SharedCause<'a>>,
    skip: u64,
    more: Option<u64>,
    chosen: Option<ChosenFlow<'a>>,
    score: Option<trodden_store::Score>,
    has_model: bool,
    /// False on a team's server.
    can_act: bool,
    may_cancel: bool,
    /// On a team's server, the ids of its items that still wait.
    to_review: Vec<&'a str>,
}

struct SharedCause<'a> {
    text: &'a str,
    /// Each with its position.
    flows: Vec<&'a (i64, FlowResult)>,
}

struct ChosenFlow<'a> {
    position: i64,
    result: &'a FlowResult,
    /// It is a Playwright test's.
    is_spec: bool,
    /// Where its flow is now, unless that is gone.
    path: Option<String>,
    /// Of the page, without the attempt.
    link: String,
    /// From 1.
    attempt_number: usize,
    viewer: Option<Viewer>,
}

pub async fn show(context: &Context, asked: Asked) -> Result<Page> {
    let (history, missing) = (context.workspace.history(&context.project).await?, || {
        Error::Request(format!("there is no run {}", asked.id))
    });
    let store = history.store.as_ref().ok_or_else(missing)?;
    let (run, results) =
        (store.run(asked.id).await?.ok_or_else(missing)?, store.some_results(asked.id, asked.skip, PAGE_SIZE).await?);
    let first = results.iter().find(|(_, result)| result.verdict != Verdict::Skipped).or(results.first());
    let chosen = match asked.flow.or(first.map(|(position, _)| *position)) {
        Some(position) => store.result(run.id, position).await?.map(|result| (position, result_for_page(result))),
        None => None,
    };
    let has_attempt = |number| chosen.as_ref().is_some_and(|(_, result)| (1..=result.attempts.len()).contains(&number));
    if (asked.flow.is_some() && chosen.is_none()) || !asked.attempt.is_none_or(has_attempt) {
        return Err(Error::Request(format!("run {} has no such flow or attempt", run.id)));
    }
    let run = context.with_state(run);
    let score = match run.kind {
        RunKind::Prove => Some(trodden_store::Score::of(&store.results(run.id).await?)),
        _ => None,
    };
    // Those that have failed come first.
    let failed = store.some_results(run.id, 0, (run.totals.failed + run.totals.quarantined) as u64).await?;
    let page = RunPage {
        causes: shared_causes(&failed),
        score,
        run: &run,
        results: &results,
        without_result: if run.millis.is_none() { store.without_result(run.id).await? } else { Vec::new() },
        skip: asked.skip,
        more: (results.len() as u64 == PAGE_SIZE).then_some(asked.skip + PAGE_SIZE),
        chosen: chosen.as_ref().map(|(position, result)| ChosenFlow::of(context, *position, result, &asked)),
        may_cancel: context.visitor.as_ref().is_some_and(|it| it.is_member && it.running.contains(&run.id)),
        to_review: context
            .visitor
            .iter()
            .flat_map(|it| &it.review.waiting)
            .filter(|it| it.run == run.id)
            .map(|it| &*it.id)
            .collect(),
        can_act: context.visitor.is_none(),
        has_model: context.project.config.model.is_some(),
    };
    let kind = match run.kind {
        RunKind::Run => "Run",
        RunKind::Prove => "Proof",
        RunKind::Verify | RunKind::Draft => "Verification",
    };
    Ok(Page::new("runs", format!("{kind} {}", run.id), &page))
}

impl<'a> ChosenFlow<'a> {
    fn of(context: &Context, position: i64, result: &'a FlowResult, asked: &Asked) -> Self {
        let telling = result
            .attempts
            .iter()
            .position(|it| result.deciding_attempt().is_some_and(|telling| std::ptr::eq(it, telling)));
        let attempt_number = asked.attempt.unwrap_or(telling.unwrap_or(0) + 1);
        let viewer = result.attempts.get(attempt_number.wrapping_sub(1)).map(|attempt| {
            Viewer::of_attempt(format!("{}-{position}-{attempt_number}", asked.id), attempt, attachment_link)
                .retargeting_at(context.visitor.is_none().then_some("flow/retarget"))
        });
        Self {
            is_spec: trodden_project::is_code(result.path.as_ref()),
            path: path_now(context, result),
            position,
            result,
            link: format!("run?id={}&skip={}&flow={position}", asked.id, asked.skip),
            attempt_number,
            viewer,
        }
    }
}

/// Another flow may have taken the path that the result names.
fn path_now(context: &Context, result: &FlowResult) -> Option<String> {
    let id = result.id.split(CASE_MARK).next().unwrap_or_default();
    let file = context.inside(&result.path).ok().filter(|path| trodden_flow::fs::is_flow(path) && path.is_file());
    let is_another =
        |path| FlowFile::read(path).is_ok_and(|file| id != result.path && context.project.id_of(&file) != id);
    let unmoved = || file.as_deref().filter(|path| !is_another(path)).map(|_| result.path.clone());
    context.path_of_flow(id).ok()?.or_else(unmoved)
}

fn shared_causes(failed: &[(i64, FlowResult)]) -> Vec<SharedCause<'_>> {
    let placed = |flow: &FlowResult| failed.iter().find(|(_, result)| std::ptr::eq(result, flow));
    let groups = causes(failed.iter().map(|(_, result)| result)).into_iter();
    groups.map(|it| SharedCause { text: it.text, flows: it.flows.into_iter().filter_map(placed).collect() }).collect()
}

fn tone_of_change(change: &Change) -> &'static str {
    match change {
        Change::Regression => "bad",
        Change::Fix => "good",
        Change::New => "plain",
    }
}
