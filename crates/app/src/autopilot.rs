//! Planning, writing, running and fixing tests for a whole app, in stages that can be left and taken up again.

pub use trodden_assist::autopilot::{
    Autopilot, AutopilotCommand, AutopilotSettings, AutopilotStage, AutopilotState, AutopilotStop, StageState, TestPlan,
};
use trodden_common::{Error, Result};
use trodden_project::Project;

/// With `restart`, one that is unfinished is dropped.
pub fn begin(project: &Project, settings: AutopilotSettings, restart: bool) -> Result<Autopilot> {
    Autopilot::begin(project, settings, restart)
}

/// What `newer` says takes the place of the earlier settings.
pub fn resume(project: &Project, newer: AutopilotSettings) -> Result<Autopilot> {
    let mut autopilot = Autopilot::resume(project)?;
    autopilot.state.settings = autopilot.state.settings.clone().updated(newer);
    Ok(autopilot)
}

pub fn state(project: &Project) -> Result<AutopilotState> {
    AutopilotState::read(project)?.ok_or_else(|| Error::Request("no autopilot has run here".into()))
}

/// Ends a stage or leaves it out; by default the current one. Gives the stage.
pub fn skip(project: &Project, stage: Option<AutopilotStage>) -> Result<AutopilotStage> {
    let stage =
        stage.or(state(project)?.current()).ok_or_else(|| Error::Request("the autopilot has finished".into()))?;
    AutopilotCommand::Skip(stage).give_if_due(project).map(|()| stage)
}
