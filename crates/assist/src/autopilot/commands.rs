//! What a person tells an autopilot, from any process. Each order is an empty file, so none is lost to another.

use std::path::PathBuf;

use trodden_common::{Error, Result, write_file};
use trodden_project::Project;

use crate::autopilot::state::{AutopilotState, folder_of};
use crate::autopilot_stage::AutopilotStage;

#[derive(Clone, Copy, Debug)]
pub enum AutopilotCommand {
    Pause,
    /// Ends the stage if it is under way, and leaves it out if it is still to come.
    Skip(AutopilotStage),
    /// The plan, as its file is when the approval is taken in.
    Approve,
}

impl AutopilotCommand {
    /// Like [`Self::give`], for an order that a person gives at any time.
    pub fn give_if_due(self, project: &Project) -> Result<()> {
        let current = AutopilotState::read(project)?.and_then(|state| state.current());
        Err(Error::Request(match (self, current) {
            (Self::Pause, _) if !AutopilotState::is_running(project) => "no autopilot is running".into(),
            (Self::Approve, _) if current != Some(AutopilotStage::Approval) => "no plan waits for approval".into(),
            (Self::Skip(_), None) => "the autopilot has finished".into(),
            (Self::Skip(stage), Some(now)) if stage.number() < now.number() => format!("the stage `{stage}` is over"),
            _ => return self.give(project),
        }))
    }

    pub fn give(self, project: &Project) -> Result<()> {
        write_file(&self.path(project), "")
    }

    pub(super) fn is_given(self, project: &Project) -> bool {
        self.path(project).exists()
    }

    pub(super) fn withdraw(self, project: &Project) {
        _ = std::fs::remove_file(self.path(project));
    }

    fn path(self, project: &Project) -> PathBuf {
        folder_of(project).join(match self {
            Self::Pause => "pause".to_owned(),
            Self::Skip(stage) => format!("skip-{stage}"),
            Self::Approve => "approve".to_owned(),
        })
    }
}
