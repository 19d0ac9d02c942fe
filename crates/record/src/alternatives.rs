//! What can be done about a target that was there while recording and is not on replay.

use std::fmt;
use std::time::Duration;

use trodden_common::{Result, write_file};
use trodden_flow::{FlowFile, Step, Time, yaml};
use trodden_project::Project;
use trodden_store::Failure;

use crate::Recording;

const LONGER_WAIT: Duration = Duration::from_secs(20);

/// A step to put in place of one that failed.
pub struct StepAlternative {
    index: usize,
    step: Step,
}

impl Recording {
    /// The other targets that matched the element while recording, and then a longer wait.
    pub fn alternatives_for(&self, project: &Project, failure: &Failure) -> Result<Vec<StepAlternative>> {
        let file = FlowFile::read(&self.path)?;
        let is_here = failure.place.path == project.name_of(&self.path);
        let index =
            (0..file.flow.steps.len()).find(|index| is_here && file.locate_step(*index).line == failure.place.line);
        let Some((index, step)) =
            index.map(|index| (index, &file.flow.steps[index])).filter(|(_, step)| step.action.target().is_some())
        else {
            return Ok(Vec::new());
        };
        let others =
            self.alternatives.get(&index).into_iter().flatten().filter_map(|target| step.action.with_target(target));
        let others = others.filter(|action| *action != step.action).map(|action| Step { action, ..step.clone() });
        let patient = step.timeout.is_none().then(|| Step { timeout: Some(Time(LONGER_WAIT)), ..step.clone() });
        Ok(others.chain(patient).map(|step| StepAlternative { index, step }).collect())
    }

    /// The draft has just been written by the recorder, so it has no comments or layout of the user's to keep.
    pub fn apply(&self, alternative: &StepAlternative) -> Result<()> {
        let mut flow = FlowFile::read(&self.path)?.flow;
        if let Some(step) = flow.steps.get_mut(alternative.index) {
            *step = alternative.step.clone();
        }
        write_file(&self.path, flow.to_yaml())
    }
}

impl fmt::Display for StepAlternative {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&yaml::step_line(&self.step))
    }
}
