//! The plan, as a file that a person may edit, and as each area keeps it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, write_file};
use trodden_flow::{Source, closest, fs, yaml};
use trodden_project::Project;

use crate::autopilot::state::folder_of;
use crate::planning::PlannedArea;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TestPlan {
    pub areas: Vec<PlannedArea>,
}

impl TestPlan {
    pub fn path(project: &Project) -> PathBuf {
        folder_of(project).join("plan.yaml")
    }

    /// Without a file it has no areas.
    pub fn read(project: &Project) -> Result<Self> {
        let path = Self::path(project);
        if !path.exists() {
            return Ok(Self::default());
        }
        let (plan, _): (Self, _) = yaml::from_source(&Source::read(&path, yaml::LARGEST_FILE)?)?;
        let mut people = plan.areas.iter().flat_map(|area| &area.cases).filter_map(|case| case.person.as_deref());
        match people.find(|name| project.planner().find(name).is_none()) {
            None => Ok(plan),
            Some(name) => {
                let meant = closest(name, project.config.people.keys().map(String::as_str))
                    .map(|it| format!("; did you mean `{it}`?"));
                Err(Error::Request(format!(
                    "{}: trodden.yaml has nobody called `{name}`{}",
                    path.display(),
                    meant.unwrap_or_default()
                )))
            }
        }
    }

    pub fn write(&self, project: &Project) -> Result<()> {
        let note = "# Change, add or remove areas and cases, and then run `trodden autopilot approve`.\n";
        write_file(&Self::path(project), note.to_owned() + &yaml::to_string(self))
    }

    pub fn digest(&self) -> String {
        trodden_flow::digest(yaml::to_string(self))
    }

    pub fn cases(&self) -> usize {
        self.areas.iter().map(|area| area.cases.len()).sum()
    }

    /// Under each area's `plan`. Its `spec` is the user's, and is left alone.
    pub(super) fn store_with_areas(&self, project: &Project) -> Result<()> {
        for area in self.areas.iter().filter(|area| !area.cases.is_empty()) {
            let line = |case: &crate::planning::PlannedCase| {
                let why =
                    if case.rationale.is_empty() { String::new() } else { format!("\n  Why: {}", case.rationale) };
                format!("\n- **{}**: {}{why}", case.name, case.goal)
            };
            let text = format!("{}\n{}", area.purpose.trim(), String::from_iter(area.cases.iter().map(line)));
            trodden_project::areas::add_to_plan(&folder_for(project, area), &area.name, &text)?;
        }
        Ok(())
    }
}

pub(super) fn folder_for(project: &Project, area: &PlannedArea) -> PathBuf {
    project.flows_folder().join(fs::slug(&area.name))
}
