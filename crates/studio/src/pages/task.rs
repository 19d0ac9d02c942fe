//! Work that is under way, or what came of it.

use std::sync::Arc;

use askama::Template;
use serde::Deserialize;
use trodden_app::assist::{CaseOutcome, CaseResult};
use trodden_app::review::{Review, ReviewEntry};
use trodden_common::{Error, Result, count};

use crate::context::Context;
use crate::reply::{Answer, Page, diff_lines, link, tone};
use crate::workspace::{End, Task, TaskState};

#[derive(Deserialize)]
pub struct Asked {
    id: String,
}

#[derive(Template)]
#[template(path = "task.html")]
struct TaskPage<'a> {
    task: &'a Task,
    status: &'a TaskState,
    review: &'a Review<'a>,
}

fn find(context: &Context, id: &str) -> Result<Arc<Task>> {
    let task = context.workspace.tasks.lock().iter().find(|task| task.id == id).cloned();
    task.ok_or_else(|| {
        Error::Request("Studio no longer knows this work. What it made is under Flows, Runs or Review.".into())
    })
}

pub async fn show(context: &Context, Asked { id }: Asked) -> Result<Page> {
    let (task, review) = (find(context, &id)?, Review::open(&context.project, None)?);
    let status = task.status.lock();

    Ok(Page::new(task.section, &task.title, &TaskPage { task: &task, status: &status, review: &review }))
}

impl TaskPage<'_> {
    /// Among many, the diffs are left to the review.
    fn proposal(&self, finished: &CaseResult) -> Option<ReviewEntry> {
        self.review.find(finished.item.as_ref().filter(|_| self.status.cases.len() <= 5)?)
    }
}

pub fn tone_of(outcome: &CaseOutcome) -> &'static str {
    match outcome {
        CaseOutcome::Verified | CaseOutcome::Passes | CaseOutcome::Exists => "good",
        CaseOutcome::NotWritten | CaseOutcome::OurProblem => "warn",
        _ => "bad",
    }
}

/// Each field called `answer` is a part of the answer.
pub async fn answer(context: &Context, fields: Vec<(String, String)>) -> Result<Answer> {
    let all =
        |wanted: &'static str| fields.iter().filter(move |(key, _)| key == wanted).map(|(_, value)| value.clone());
    let task = find(context, &all("id").next().unwrap_or_default())?;
    task.change(|status| _ = status.question.take().map(|question| question.answer.send(all("answer").collect())));
    Ok(Answer::default())
}

pub async fn cancel(context: &Context, Asked { id }: Asked) -> Result<Answer> {
    find(context, &id)?.cancel.cancel();
    context.workspace.changed();
    Ok(Answer::default())
}
