//! Debugging one flow, from its start as often as it is restarted, until its edits are saved or dropped.

use tokio::sync::mpsc::UnboundedReceiver;
use trodden_common::{Error, Result};
use trodden_project::{AppOptions, SelectedFlow};
use trodden_record::{AttachedRecorder, Control, RecordEvent};
use trodden_runner::{FlowRun, RunContext, SteppedRun, Worker};
use trodden_store::Verdict;
use typed_arena::Arena;

use crate::order::{Order, Orders};
use crate::session::{Leaving, Session, Work};
use crate::step_ref::StepRef;
use crate::view::{DebugEvent, Ending, Phase, Remark};

#[derive(Clone, Default)]
pub struct DebugOptions {
    /// Where to stop, other than at a failure.
    pub breaks: Vec<StepRef>,
    /// Stop before the first step, with no mark there.
    pub starts_stopped: bool,
    pub app: AppOptions,
}

/// The line to a front end.
pub struct Link<'a> {
    pub orders: Orders,
    /// With these, the page is streamed, and the person's input comes through them.
    pub controls: Option<UnboundedReceiver<Control>>,
    pub emit: &'a dyn Fn(DebugEvent<'_>),
}

/// Refuses a place to stop at that none of the flows has.
pub fn check_breaks(breaks: &[StepRef], flows: &[&SelectedFlow]) -> Result<()> {
    for named in breaks {
        if matches!(named, StepRef::Line(None, _)) && flows.iter().any(|flow| flow.path != flows[0].path) {
            return Err(Error::Request("with several flows, say whose line it is, as in `a.flow.yaml:12`".into()));
        } else if flows.iter().all(|flow| named.places(&flow.plan).is_err()) {
            named.places(&flows[0].plan)?;
        }
    }
    Ok(())
}

/// Gives how it ended, and whether the person wants to go on with other flows.
pub async fn debug_flow(
    context: &RunContext<'_>,
    flow: &SelectedFlow,
    options: &DebugOptions,
    worker: &mut Worker,
    link: &mut Link<'_>,
) -> Result<(Ending, bool)> {
    let mut work = Work::new(context, flow, (&options.app, &options.breaks), link.emit)?;
    work.stops_at_start = options.starts_stopped;
    loop {
        let (ending, leaving) = go_through(context, flow, &mut work, worker, link).await?;
        if leaving == Leaving::Restart {
            continue;
        }
        work.view.phase = Phase::Ended(ending);
        work.tell(DebugEvent::Ended(&work.view));
        work.publish();
        if context.cancel.is_cancelled() || !settle_edits(context, flow, &mut work, &mut link.orders).await {
            return Ok((ending, leaving == Leaving::Done && work.edits.unsaved().next().is_none()));
        }
    }
}

/// Signs in, takes steps until the flow is left, and cleans up.
async fn go_through(
    context: &RunContext<'_>,
    flow: &SelectedFlow,
    work: &mut Work<'_>,
    worker: &mut Worker,
    link: &mut Link<'_>,
) -> Result<(Ending, Leaving)> {
    let flow = SelectedFlow { plan: work.edits.plan(&work.project, flow)?, ..flow.clone() };
    let (app, plans, emit) = (work.settings_for(&flow.plan)?, Arena::new(), link.emit);
    let context = RunContext { app: &app, ..*context };
    let flow_run = FlowRun::new(&context, 0, &flow);
    work.begin();
    let run = match context.cancel.run_until_cancelled(SteppedRun::begin(&flow_run, worker)).await.transpose()? {
        Some(Ok(run)) => run,
        Some(Err(attempt)) => {
            let ending = if attempt.verdict() == Verdict::Failed { Ending::Failed } else { Ending::Broken };
            work.fail(*attempt);
            return Ok((ending, Leaving::Done));
        }
        None => return Ok((Ending::Unfinished, Leaving::Quit)),
    };
    let pass_on = |event: RecordEvent<'_>| match event {
        RecordEvent::Picture(jpeg) => emit(DebugEvent::Picture(jpeg)),
        RecordEvent::Panel(panel) => emit(DebugEvent::Panel(panel)),
        RecordEvent::Warning(text) => emit(DebugEvent::Remark(&Remark::Warning(app.masker.mask(text)))),
        RecordEvent::Ready | RecordEvent::Steps(_) => {}
    };
    let recorder = AttachedRecorder::attach(&run.execution, link.controls.as_mut(), &pass_on).await;
    Session::new(&flow_run, run, recorder, &plans, work, &mut link.orders).go_through().await
}

/// Waits until the edits are saved or dropped. True if the flow is to be restarted with them.
async fn settle_edits(context: &RunContext<'_>, flow: &SelectedFlow, work: &mut Work<'_>, orders: &mut Orders) -> bool {
    while !work.view.changes.is_empty() {
        work.tell(DebugEvent::Ready);
        let Some((order, reply)) = context.cancel.run_until_cancelled(orders.next()).await else { break };
        let outcome = match order {
            Order::Save => work.save().await,
            Order::Restart => work.prepare_restart(flow),
            Order::Quit => {
                work.view.changes.clear();
                Ok(())
            }
            _ => Err(Error::Request("the flow has ended; save the changes, restart with them, or quit".into())),
        };
        let restarts = matches!((order, &outcome), (Order::Restart, Ok(())));
        work.publish();
        _ = reply.send(outcome.map_err(|error| crate::typed::refusal(error, &context.app.masker)));
        if restarts {
            return true;
        }
    }
    false
}
