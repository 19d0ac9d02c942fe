//! The debugger: the flow's browser in the page, beside its steps.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use trodden_app::debug::{
    DebugEvent, DebugRequest, Ending, Order, Phase, PreparedDebugging, Remark, StepLine, StepRef, StepState, View,
    channel,
};
use trodden_app::record::{Panel, Question};
use trodden_common::{Error, Result, count};
use trodden_project::Selection;
use trodden_store::Attempt;
use trodden_store::report::{self, Detail, DetailKind};

use crate::context::{AppFields, Context};
use crate::reply::{Answer, Nothing, Page, diff_lines, link};
use crate::tasks;
use crate::workspace::debugger::{Debugger, DebuggerState};
use crate::workspace::screen::{Input, Screen};

#[derive(Template)]
#[template(path = "debug.html")]
struct DebugPage<'a> {
    view: &'a View,
    panel: &'a Panel,
    state: &'a DebuggerState,
    fields: &'a [(&'static str, String)],
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let debugger = current(context)?;
    let state = debugger.state.lock();
    let page = DebugPage { view: &state.view, panel: &state.panel, state: &state, fields: &debugger.fields };
    Ok(Page::new("flows", "Debugging", &page))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Start {
    path: String,
    /// Where the run was whose failure is to be gone to. Without it, the flow stops before its first step.
    failed_in: Option<String>,
    #[serde(flatten)]
    place: AppFields,
}

pub async fn start(context: &Context, Start { path, failed_in, mut place }: Start) -> Result<Answer> {
    if let Some(name) = failed_in.as_ref().filter(|it| context.project.config.environments.contains_key(*it)) {
        place.env.clone_from(name);
    }
    let (selection, options) = (Selection::of_file(context.among_flows(&path)?), place.options().into());
    let request = DebugRequest { selection, options, breaks: Vec::new(), starts_stopped: failed_in.is_none() };
    let prepared = PreparedDebugging::prepare(&context.project, request, context).await?;
    let ((screen, controls), (remote, orders)) = (Screen::open()?, channel());
    let AppFields { env, device, browser, allow_writes, .. } = place;
    let state = DebuggerState { view: View { path: path.clone(), ..View::default() }, ..DebuggerState::default() };
    let fields =
        vec![("path", path), ("env", env), ("device", device), ("browser", browser), ("allow_writes", allow_writes)];
    let debugger = Arc::new(Debugger { screen, remote, state: state.into(), fields });
    match &mut *context.workspace.debugger.lock() {
        Some(other) if !other.state.lock().is_over => {
            return Ok(Answer::go("debug").saying("This flow is still being debugged. Quit it to debug another."));
        }
        slot => *slot = Some(Arc::clone(&debugger)),
    }
    Ok(tasks::start(context, ("flows", "Debugging"), Some("debug"), async move |context, task| {
        let emit = |event: DebugEvent<'_>| _ = debugger.hear(event).then(|| context.workspace.changed());
        let debugged = prepared.execute(orders, Some(controls), &emit, task).await;
        let trouble = match &debugged {
            Ok(debugged) => debugged.failed_setup.first().map(|result| {
                let why = result.deciding_attempt().map(|it| report::explain(it, &context.project.root, false));
                format!("{} did not pass:\n{}", result.name, why.unwrap_or_default())
            }),
            Err(error) => Some(error.to_string()),
        };
        let state = &mut *debugger.state.lock();
        (state.is_over, state.trouble) = (true, trouble.map(|why| context.words(&why)));
        Ok(None)
    }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Given {
    order: String,
    /// A step or a target.
    text: String,
    mark: Option<usize>,
    jump: Option<usize>,
}

pub async fn order(context: &Context, Given { order, text, mark, jump }: Given) -> Result<Answer> {
    let order = match order.as_str() {
        _ if let Some(place) = mark => Order::Mark(StepRef::Place(place)),
        _ if let Some(place) = jump => Order::Jump(StepRef::Place(place)),
        "step" => Order::Step,
        "continue" => Order::Continue,
        "pause" => Order::Pause,
        "skip" => Order::Skip,
        "edit" => Order::Edit(text),
        "retarget" => Order::Retarget(text),
        "delete" => Order::Delete,
        "try" => Order::Try(text),
        "keep" => Order::Keep,
        "undo" => Order::Undo,
        "pick" => Order::Pick,
        "match" => Order::Match(text),
        "record" => Order::Record,
        "finish" => Order::Finish,
        "save" => Order::Save,
        "restart" => Order::Restart,
        "quit" => Order::Quit,
        _ => return Err(Error::Request("the debugger has no such order".into())),
    };
    current(context)?.remote.order(order).await.map(|()| Answer::default())
}

pub async fn control(context: Context, Json(inputs): Json<Vec<Input>>) -> Result<(), StatusCode> {
    current(&context).map_err(|_| StatusCode::GONE)?.screen.pass(inputs).ok_or(StatusCode::BAD_REQUEST)
}

fn current(context: &Context) -> Result<Arc<Debugger>> {
    let debugger = context.workspace.debugger.lock().clone();
    debugger.ok_or_else(|| Error::Request("no flow is being debugged; open one and press Debug".into()))
}

impl DebugPage<'_> {
    fn ending(&self) -> Option<Ending> {
        match self.view.phase {
            Phase::Ended(ending) => Some(ending),
            _ => self.state.is_over.then_some(Ending::Broken),
        }
    }

    /// The page is the person's.
    fn is_stopped(&self) -> bool {
        !self.state.is_over && matches!(self.view.phase, Phase::Stopped | Phase::Picking | Phase::Recording)
    }

    /// A tone, and words.
    fn status(&self) -> (&'static str, &'static str) {
        match (self.ending(), self.view.phase) {
            (Some(Ending::Passed), _) => ("good", "passed"),
            (Some(Ending::Helped), _) => ("warn", "finished with your help"),
            (Some(Ending::Failed), _) => ("bad", "failed"),
            (Some(Ending::Unfinished), _) => ("plain", "left before its end"),
            (Some(Ending::Broken), _) => ("warn", "could not run"),
            (_, Phase::Starting) => ("plain", "starting"),
            (_, Phase::Running) => ("accent", "running"),
            (_, Phase::Picking) => ("accent", "picking"),
            (_, Phase::Recording) => ("bad", "recording"),
            (_, Phase::CleaningUp) => ("plain", "cleaning up"),
            _ if self.view.failure.is_some() => ("bad", "stopped at a failure"),
            _ => ("warn", "stopped"),
        }
    }

    fn dot_of(&self, at: &usize, step: &StepLine) -> &'static str {
        match step.state {
            _ if self.view.phase == Phase::Running && self.view.next == Some(*at) => "busy",
            StepState::Passed => "good",
            StepState::Failed => "bad",
            StepState::Skipped => "plain",
            StepState::Waiting => "idle",
        }
    }

    fn is_next(&self, at: &usize) -> bool {
        self.view.next == Some(*at) && self.ending().is_none()
    }

    fn begins_cleanup(&self, at: &usize) -> bool {
        self.view.steps.iter().position(|step| step.is_cleanup) == Some(*at)
    }

    /// True for the last step that is no cleanup's, when the flow has stopped after it.
    fn is_end_after(&self, at: &usize) -> bool {
        let is_last = !self.view.steps[*at].is_cleanup && self.view.steps.get(at + 1).is_none_or(|it| it.is_cleanup);
        is_last && self.view.next.is_none() && self.is_stopped()
    }
}

/// The page itself is in view, and the step beside it.
fn details(attempt: &Attempt) -> Vec<Detail> {
    let all = report::details(attempt, "".as_ref()).into_iter();
    all.filter(|detail| !matches!(detail.kind, DetailKind::Step | DetailKind::Picture)).collect()
}
