//! Debugging flows, and picking targets.

use tokio::sync::mpsc::UnboundedReceiver;
use trodden_common::{Error, Masked, Result, boxed};
pub use trodden_debug::{
    DebugEvent, Ending, Order, Orders, Phase, Remark, Remote, StepLine, StepRef, StepState, View, channel,
};
use trodden_debug::{DebugOptions, Link, check_breaks, debug_flow};
use trodden_flow::BrowserName;
use trodden_project::{Project, Selection};
use trodden_record::{Control, RecordEvent, RecordOptions};
use trodden_runner::{RunContext, Worker};
use trodden_store::{FlowResult, RunKind};
use trodden_verify::{Job, JobOptions};

use crate::Frontend;
use crate::run::prepare_job;

#[derive(Clone)]
pub struct DebugRequest {
    pub selection: Selection,
    pub options: JobOptions,
    /// Where to stop, other than at a failure.
    pub breaks: Vec<StepRef>,
    pub starts_stopped: bool,
}

/// All has been checked as for a run, and no browser has started.
pub struct PreparedDebugging {
    job: Job,
    options: DebugOptions,
}

/// It is in no history: a person has had a hand in it.
pub struct Debugged {
    /// Of each flow in turn. One that was never begun is unfinished.
    pub endings: Vec<Ending>,
    /// The steps under `before` and `after` that did not pass.
    pub failed_setup: Vec<FlowResult>,
}

impl PreparedDebugging {
    #[boxed(?Send)]
    pub async fn prepare(project: &Project, request: DebugRequest, frontend: &dyn Frontend) -> Result<Self> {
        let DebugRequest { selection, mut options, breaks, starts_stopped } = request;
        options.schedule.runs_setup = true;
        let job = prepare_job(RunKind::Run, project, &selection, &options, frontend).await?;
        check_breaks(&breaks, &job.flows_to_debug()?)?;
        Ok(Self { job, options: DebugOptions { breaks, starts_stopped, app: options.app } })
    }

    /// One flow after the other, until the person quits. With `controls` the page is streamed: pictures are emitted, and
    /// the person's input comes through those.
    #[boxed(?Send)]
    pub async fn execute(
        self,
        orders: Orders,
        controls: Option<UnboundedReceiver<Control>>,
        emit: &dyn Fn(DebugEvent<'_>),
        frontend: &dyn Frontend,
    ) -> Result<Debugged> {
        let mut link = Link { orders, controls, emit };
        let (flows, mut endings) = (self.job.flows_to_debug()?, Vec::new());
        let work = async |context: &RunContext<'_>| {
            let mut worker = Worker::new(None).await;
            for flow in &flows {
                let (ending, goes_on) = debug_flow(context, flow, &self.options, &mut worker, &mut link).await?;
                endings.push(ending);
                if !goes_on || context.cancel.is_cancelled() {
                    break;
                }
            }
            Ok(())
        };
        let failed_setup = self.job.around_debugging(&frontend.cancel(), work).await?;
        endings.resize(flows.len(), Ending::Unfinished);
        Ok(Debugged { endings, failed_setup })
    }
}

/// Why no window can be shown here, if none can.
pub fn lack_of_window(browser: BrowserName) -> Option<&'static str> {
    match trodden_browser::LaunchOptions::find(browser, true) {
        _ if !trodden_browser::find::has_display() => Some("there is no display"),
        Err(_) => Some("no browser that can show a window was found"),
        Ok(_) => None,
    }
}

/// Opens a window, and tells the targets of each element that is clicked in it, the best first.
#[boxed(?Send)]
pub async fn pick(
    project: &Project,
    options: &RecordOptions,
    emit: &dyn Fn(RecordEvent<'_>),
    tell: &dyn Fn(&[Masked]),
    frontend: &dyn Frontend,
) -> Result<()> {
    if let Some(why) = lack_of_window(options.app.browser(project)?) {
        return Err(Error::Request(format!("picking needs a window or Studio's debugger, and {why}")));
    }
    trodden_record::pick(project, options, emit, tell, &frontend.cancel()).await
}
