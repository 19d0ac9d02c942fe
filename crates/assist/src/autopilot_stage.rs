//! The stages of autopilot, and how each stands.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AutopilotStage {
    Settings,
    Repository,
    Environment,
    Scan,
    Plan,
    Approval,
    Generate,
    Run,
    Fix,
    Rerun,
    Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StageState {
    Running,
    Done,
    Skipped,
    Paused,
    /// For a person.
    Waiting,
}

impl AutopilotStage {
    pub const ALL: [Self; 11] = {
        use AutopilotStage::*;
        [Settings, Repository, Environment, Scan, Plan, Approval, Generate, Run, Fix, Rerun, Report]
    };

    pub fn number(self) -> usize {
        self as usize + 1
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Settings => "Check the settings and the provider",
            Self::Repository => "Choose the repository",
            Self::Environment => "Set up the environment",
            Self::Scan => "Explore the app, and apply a template",
            Self::Plan => "Plan functional areas",
            Self::Approval => "Wait for the plan's approval",
            Self::Generate => "Generate",
            Self::Run => "Run",
            Self::Fix => "Fix failures",
            Self::Rerun => "Rerun the fixed",
            Self::Report => "Report",
        }
    }
}

impl std::str::FromStr for AutopilotStage {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let is_it = |stage: &Self| [stage.to_string(), stage.number().to_string()].contains(&written.to_lowercase());
        Self::ALL
            .into_iter()
            .find(is_it)
            .ok_or_else(|| format!("the stages are {}", Self::ALL.map(|it| it.to_string()).join(", ")))
    }
}
