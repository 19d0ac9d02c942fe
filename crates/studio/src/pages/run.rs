//! One run: what has changed since the last, its flows, and the timeline of one of them.

use askama::Template;
use serde::Deserialize;
use trodden_common::{Error, Result, count, format_millis};
use trodden_store::report::{Detail, DetailKind, details};
use trodden_store::{Attempt, Change, FlowResult, Run, RunKind, StepRecord, Verdict};

use crate::context::Context;
use crate::reply::{Page, ago, link, tone, tone_of_run};

const PAGE_SIZE: u64 = 100;

#[derive(Deserialize)]
pub struct Asked {
    id: i64,
    flow: Option<i64>,
    attempt: Option<usize>,
    step: Option<usize>,
    #[serde(default)]
    skip: u64,
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage<'a> {
    run: &'a Run,
    results: &'a [(i64, FlowResult)],
    skip: u64,
    more: Option<u64>,
    timeline: Option<Timeline<'a>>,
    score: Option<trodden_store::Score>,
    has_model: bool,
    may_cancel: bool,
}

struct Timeline<'a> {
    position: i64,
    result: &'a FlowResult,
    /// It is a Playwright test's, which has no page of its own.
    is_spec: bool,
    /// Of the page, without the attempt and the step.
    link: String,
    /// Both from 1.
    attempt_number: usize,
    step_number: usize,
    attempt: Option<&'a Attempt>,
    step: Option<&'a StepRecord>,
    picture: Option<&'a str>,
    details: Vec<Detail>,
}

pub async fn show(context: &Context, asked: Asked) -> Result<Page> {
    let (history, missing) = (context.workspace.history(&context.project).await?, || {
        Error::Request(format!("there is no run {}", asked.id))
    });
    let store = history.store.as_ref().ok_or_else(missing)?;
    let (run, results) =
        (store.run(asked.id).await?.ok_or_else(missing)?, store.some_results(asked.id, asked.skip, PAGE_SIZE).await?);
    let chosen = match asked.flow.or(results.first().map(|(position, _)| *position)) {
        Some(position) => store.result(run.id, position).await?.map(|result| (position, result)),
        None => None,
    };
    let score = match run.kind {
        RunKind::Prove => Some(trodden_store::Score::of(&store.results(run.id).await?)),
        _ => None,
    };
    let page = RunPage {
        score,
        run: &run,
        results: &results,
        skip: asked.skip,
        more: (results.len() as u64 == PAGE_SIZE).then_some(asked.skip + PAGE_SIZE),
        timeline: chosen.as_ref().map(|(position, result)| Timeline::of(*position, result, &asked)),
        may_cancel: context.visitor.as_ref().is_some_and(|it| it.may_cancel && it.running.contains(&run.id)),
        has_model: context.project.config.model.is_some(),
    };
    let kind = match run.kind {
        RunKind::Run => "Run",
        RunKind::Prove => "Proof",
        RunKind::Verify | RunKind::Draft => "Verification",
    };
    Ok(Page::new("runs", format!("{kind} {}", run.id), &page))
}

impl<'a> Timeline<'a> {
    fn of(position: i64, result: &'a FlowResult, asked: &Asked) -> Self {
        let telling = result
            .attempts
            .iter()
            .position(|it| result.deciding_attempt().is_some_and(|telling| std::ptr::eq(it, telling)));
        let attempt_number = asked.attempt.unwrap_or(telling.unwrap_or(0) + 1);
        let attempt = result.attempts.get(attempt_number.wrapping_sub(1));
        let (steps, failure) = (attempt.map_or(&[][..], |it| &it.steps), attempt.and_then(|it| it.failure.as_ref()));
        let step_number = asked.step.or(failure.map(|it| it.step)).unwrap_or(steps.len()).min(steps.len());
        let at_failure = failure.filter(|it| it.step == step_number).and_then(|it| it.screenshot.as_ref());
        let own = steps[..step_number].iter().rev().find_map(|step| step.screenshot.as_ref().or(step.frame.as_ref()));
        let mut details = attempt.map(|it| details(it, "".as_ref())).unwrap_or_default();
        // The page shows the step and its pictures by themselves.
        details.retain(|detail| detail.kind == DetailKind::Other);
        Self {
            is_spec: trodden_project::is_code(result.path.as_ref()),
            position,
            result,
            link: format!("run?id={}&skip={}&flow={position}", asked.id, asked.skip),
            attempt_number,
            step_number,
            attempt,
            step: steps.get(step_number.wrapping_sub(1)),
            picture: at_failure.or(own).map(String::as_str),
            details,
        }
    }

    fn tone_of(&self, number: &usize, step: &StepRecord) -> &'static str {
        let Some(attempt) = self.attempt else { return "plain" };
        match attempt.failure.as_ref().is_some_and(|it| it.step == *number)
            || step.comparison.as_ref().is_some_and(|it| it.outcome.fails())
        {
            true => "bad",
            false if attempt.error.is_some() && *number == attempt.steps.len() => "warn",
            false if attempt.heals.iter().any(|heal| heal.step == *number && heal.signing_in.is_none()) => "warn",
            false => "good",
        }
    }
}

fn tone_of_change(change: &Change) -> &'static str {
    match change {
        Change::Regression => "bad",
        Change::Fix => "good",
        Change::New => "plain",
    }
}
