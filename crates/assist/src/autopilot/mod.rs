//! Tests for a whole app, in eleven stages. The orchestrator is this code: it hands the work to the roles, one piece at a time,
//! and writes down what came of each, so that a pause or a kill loses only the piece at hand.

mod commands;
mod plan;
mod report;
mod repository;
mod stages;
mod state;

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_project::Project;

pub use self::commands::AutopilotCommand;
pub use self::plan::TestPlan;
use self::stages::StageRunner;
pub use self::state::{AutopilotSettings, AutopilotState};
use crate::AssistError;
pub use crate::autopilot_stage::{AutopilotStage, StageState};
use crate::event::{AssistEvent, AssistListener};

/// Why the stages have stopped.
pub enum AutopilotStop {
    Finished,
    Paused,
    /// The plan waits for a person.
    Approval,
    /// What it cannot solve by itself. It goes on from there when it is resumed.
    Stuck(AssistError),
}

/// The lock of the one process that may work on a project's state.
pub struct Autopilot {
    project: Project,
    pub state: AutopilotState,
    _lock: File,
}

impl Autopilot {
    /// One that is unfinished is dropped only with `discards`.
    pub fn begin(project: &Project, settings: AutopilotSettings, discards: bool) -> Result<Self> {
        let lock = crate::autopilot::state::lock(project)?;
        if let Some(stage) =
            AutopilotState::read(project).ok().flatten().and_then(|it| it.current()).filter(|_| !discards)
        {
            return Err(Error::Request(format!(
                "an autopilot has stopped at the stage `{stage}`; go on with `trodden autopilot resume`, or begin anew with `--restart`"
            )));
        }
        crate::autopilot::state::clear(project)?;
        Ok(Self { project: project.clone(), state: AutopilotState::new(settings), _lock: lock })
    }

    pub fn resume(project: &Project) -> Result<Self> {
        let lock = crate::autopilot::state::lock(project)?;
        let state = AutopilotState::read(project)?.filter(|state| state.current().is_some());
        let state =
            state.ok_or_else(|| Error::Request("no autopilot is unfinished; `trodden autopilot` begins one".into()))?;
        AutopilotCommand::Pause.withdraw(project);
        Ok(Self { project: project.clone(), state, _lock: lock })
    }

    /// `cancel` pauses it. Each piece of news is also added to `events.jsonl`.
    pub async fn run(&mut self, tell: AssistListener<'_>, cancel: &CancellationToken) -> Result<AutopilotStop> {
        let project = &self.project;
        self.state.write(project)?;
        let events = Mutex::new(crate::autopilot::state::open_events(project)?);
        let tell = |event: AssistEvent| {
            _ = events.lock().write_all((serde_json::to_string(&event).expect("news is plain data") + "\n").as_bytes());
            tell(event);
        };
        while let Some(stage) = self.state.current() {
            let say = |state, note: &str| {
                tell(AssistEvent::Stage { number: stage.number(), stage, state, note: note.to_owned() })
            };
            let (is_skipped, own) = (|| AutopilotCommand::Skip(stage).is_given(project), cancel.child_token());
            let obey = async {
                while !is_skipped() && !AutopilotCommand::Pause.is_given(project) {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
                own.cancel();
                std::future::pending().await
            };
            let outcome = match is_skipped() || cancel.is_cancelled() || AutopilotCommand::Pause.is_given(project) {
                true => Err(AssistError::Cancelled),
                false => {
                    say(StageState::Running, "");
                    let mut autopilot_run = StageRunner::new(project, &mut self.state, &tell, own.clone());
                    tokio::select! { outcome = Box::pin(autopilot_run.run(stage)) => outcome, never = obey => never }
                }
            };
            let (state, note, halt) = match outcome {
                Ok((StageState::Waiting, note)) => (StageState::Waiting, note, Some(AutopilotStop::Approval)),
                Ok((state, note)) => (state, note, None),
                Err(_) if is_skipped() => (StageState::Skipped, "as asked".to_owned(), None),
                Err(_) if own.is_cancelled() || AutopilotCommand::Pause.is_given(project) => {
                    (StageState::Paused, String::new(), Some(AutopilotStop::Paused))
                }
                Err(stop) => (StageState::Waiting, stop.to_string(), Some(AutopilotStop::Stuck(stop))),
            };
            self.state.mark(stage, state, &note);
            self.state.write(project)?;
            say(state, &note);
            if let Some(halt) = halt {
                return Ok(halt);
            }
        }
        Ok(AutopilotStop::Finished)
    }
}
