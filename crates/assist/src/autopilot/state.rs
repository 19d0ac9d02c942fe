//! What an autopilot has done so far, in `.trodden/autopilot`.

use std::fs::File;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, write_file};
use trodden_project::{AppOptions, Project, Template};
use trodden_verify::review::Review;

use crate::autopilot_stage::{AutopilotStage, StageState};
use crate::event::CaseResult;
use crate::planning::PlannedArea;

const FORMAT: u32 = 1;
const LOCK_FILE: &str = "autopilot.lock";
const EVENTS_FILE: &str = "events.jsonl";

/// What it was asked to do. It holds no secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AutopilotSettings {
    pub url: Option<String>,
    pub environment: Option<String>,
    pub user: Option<String>,
    pub device: Option<String>,
    #[serde(default)]
    pub browsers: Vec<trodden_flow::BrowserName>,
    pub template: Option<Template>,
    pub repository: Option<PathBuf>,
    pub max_pages: Option<usize>,
    pub max_areas: Option<usize>,
    /// For each area.
    pub max_cases: Option<usize>,
    pub budget: Option<u64>,
    pub timeout: Option<trodden_flow::Time>,
    pub allow_writes: bool,
    /// Approve the plan, and accept each proposal that has no caution.
    pub yes: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AutopilotState {
    format: u32,
    pub settings: AutopilotSettings,
    /// Those that have ended or stopped, each with a note.
    pub stages: IndexMap<AutopilotStage, (StageState, String)>,
    pub tokens: u64,
    /// The folder whose routes are opened.
    pub(super) routes: Option<PathBuf>,
    /// Shield's map, and what it left uncovered.
    pub(super) map: String,
    pub(super) scouted: Option<String>,
    pub(super) areas: Option<Vec<PlannedArea>>,
    /// How many of them a diver has been through.
    pub(super) dived: usize,
    /// By the area's and the case's name.
    pub written: IndexMap<String, CaseResult>,
    /// The flows that failed in the run, by their paths. A flow leaves once its fix has passed the rerun.
    pub failing: Vec<String>,
    pub fixes: IndexMap<String, CaseResult>,
}

impl AutopilotSettings {
    /// With whatever `newer` sets. Another place takes nothing from the old one, least of all leave to write.
    pub fn updated(self, newer: Self) -> Self {
        let (old, new) = ((self.url, self.environment), (newer.url, newer.environment));
        let stays = new == (None, None) || new == old;
        let (url, environment) = if stays { old } else { new };
        Self {
            url,
            environment,
            user: newer.user.or(self.user),
            device: newer.device.or(self.device),
            browsers: if newer.browsers.is_empty() { self.browsers } else { newer.browsers },
            template: newer.template.or(self.template),
            repository: newer.repository.or(self.repository),
            max_pages: newer.max_pages.or(self.max_pages),
            max_areas: newer.max_areas.or(self.max_areas),
            max_cases: newer.max_cases.or(self.max_cases),
            budget: newer.budget.or(self.budget),
            timeout: newer.timeout.or(self.timeout),
            allow_writes: newer.allow_writes || (self.allow_writes && stays),
            yes: newer.yes || self.yes,
        }
    }

    pub fn options(&self) -> AppOptions {
        let Self { url, environment, device, browsers, template, timeout, allow_writes, .. } = self.clone();
        AppOptions {
            url,
            environment,
            device,
            browsers,
            template,
            timeout: timeout.map(|time| time.0),
            allow_writes,
            ..AppOptions::default()
        }
    }
}

impl AutopilotState {
    pub(super) fn new(settings: AutopilotSettings) -> Self {
        Self { format: FORMAT, settings, ..Self::default() }
    }

    pub fn read(project: &Project) -> Result<Option<Self>> {
        let path = folder_of(project).join("state.json");
        let Ok(bytes) = std::fs::read(&path) else { return Ok(None) };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(state) if state.format == FORMAT => Ok(Some(state)),
            _ => Err(Error::Request(format!(
                "{} is damaged, or a later Trodden's; begin anew with `--restart`",
                path.display()
            ))),
        }
    }

    pub(super) fn write(&self, project: &Project) -> Result<()> {
        write_file(&folder_of(project).join("state.json"), serde_json::to_vec_pretty(self).expect("it is plain data"))
    }

    /// The first stage that has not ended.
    pub fn current(&self) -> Option<AutopilotStage> {
        AutopilotStage::ALL
            .into_iter()
            .find(|stage| !matches!(self.stages.get(stage), Some((StageState::Done | StageState::Skipped, _))))
    }

    pub(super) fn mark(&mut self, stage: AutopilotStage, state: StageState, note: &str) {
        self.stages.insert(stage, (state, note.to_owned()));
    }

    /// True if a flow still fails as its file is, or a case could not be written.
    pub fn has_failures(&self, project: &Project) -> bool {
        let review = Review::open(project, None);
        let is_waiting = |id: &String| review.as_ref().is_ok_and(|review| review.find(id).is_some());
        !self.failing.is_empty()
            || self.written.values().any(|it| it.item.is_none())
            || self.fixes.values().filter_map(|it| it.item.as_ref()).any(is_waiting)
    }

    /// The role that has last been at work in the latest stage, and what it did.
    pub fn at_work(project: &Project) -> Option<(String, String)> {
        let text = std::fs::read_to_string(folder_of(project).join(EVENTS_FILE)).ok()?;
        let events = text.lines().rev().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let mut of_stage = events.take_while(|it| it["stage"].is_null());
        of_stage.find_map(|it| Some((it["role"].as_str()?.to_owned(), it["doing"].as_str()?.to_owned())))
    }

    /// True if a process is working on it.
    pub fn is_running(project: &Project) -> bool {
        File::open(project.state_folder().join(LOCK_FILE)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

pub(super) fn folder_of(project: &Project) -> PathBuf {
    project.state_folder().join("autopilot")
}

pub(super) fn lock(project: &Project) -> Result<File> {
    let path = project.create_state_folder()?.join(LOCK_FILE);
    let file = File::create(&path).map_err(Error::writing(&path))?;
    // Whoever asks whether one is running holds the lock for a moment.
    let mut tries =
        (0..5).map(|_| file.try_lock().inspect_err(|_| std::thread::sleep(std::time::Duration::from_millis(20))));
    tries
        .any(|locked| locked.is_ok())
        .then_some(file)
        .ok_or_else(|| Error::Request("an autopilot is running in this project already".into()))
}

pub(super) fn clear(project: &Project) -> Result<()> {
    let folder = folder_of(project);
    if folder.exists() { std::fs::remove_dir_all(&folder).map_err(Error::writing(&folder)) } else { Ok(()) }
}

pub(super) fn open_events(project: &Project) -> Result<File> {
    let path = folder_of(project).join(EVENTS_FILE);
    File::options().create(true).append(true).open(&path).map_err(Error::writing(&path))
}

trodden_flow::display_as_written!(AutopilotStage);

trodden_flow::display_as_written!(StageState);

#[cfg(test)]
mod tests {
    use super::AutopilotSettings;

    #[test]
    fn another_place_takes_neither_the_old_address_nor_leave_to_write() {
        let old = AutopilotSettings {
            url: Some("https://test.example".into()),
            allow_writes: true,
            ..AutopilotSettings::default()
        };
        let same = old.clone().updated(AutopilotSettings::default());
        assert!(same.allow_writes && same.url == old.url);
        let moved =
            old.updated(AutopilotSettings { environment: Some("staging".into()), ..AutopilotSettings::default() });
        assert!(!moved.allow_writes && moved.url.is_none());
    }
}
