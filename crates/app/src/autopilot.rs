//! Planning, writing, running and fixing tests for a whole app, in stages that can be left and taken up again.

pub use trodden_assist::autopilot::{
    Autopilot, AutopilotCommand, AutopilotSettings, AutopilotStage, AutopilotState, AutopilotStop, StageState, TestPlan,
};
use trodden_common::{Error, Result, boxed};
use trodden_project::{Project, init};

/// With `restart`, one that is unfinished is dropped.
#[boxed(?Send)]
pub async fn begin(project: &Project, mut settings: AutopilotSettings, restart: bool) -> Result<Autopilot> {
    Autopilot::begin(&without_password(project, &mut settings).await?, settings, restart)
}

/// What `newer` says takes the place of the earlier settings.
#[boxed(?Send)]
pub async fn resume(project: &Project, mut newer: AutopilotSettings) -> Result<Autopilot> {
    let mut autopilot = Autopilot::resume(&without_password(project, &mut newer).await?)?;
    autopilot.state.settings = autopilot.state.settings.clone().updated(newer);
    Ok(autopilot)
}

/// An autopilot writes its address down. Gives the project as it then is.
async fn without_password(project: &Project, settings: &mut AutopilotSettings) -> Result<Project> {
    let Some(url) = &mut settings.url else { return Ok(project.clone()) };
    let (project, plain) = init::take_password(project, url).await?;
    *url = plain;
    Ok(project)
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
