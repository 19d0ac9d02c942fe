//! What the person does in the page itself: picking an element, seeing what a target matches, and recording.

use std::time::Duration;

use trodden_browser::TargetMatches;
use trodden_common::{Error, Result};
use trodden_flow::{Action, Target, template, yaml};
use trodden_record::{PageUse, RecordedSteps};

use super::{Position, Session};
use crate::typed;
use crate::view::{Phase, Remark};

/// A person's values that can be known without using up a code or a mail.
const PERSONAL_NAMES: [&str; 3] = ["email", "username", "password"];

impl Session<'_, '_> {
    pub(super) fn pick(&mut self) -> Result<()> {
        self.require_page("picking")?;
        self.work.view.remark = None;
        self.recorder.set_picking(true);
        Ok(())
    }

    pub(super) async fn show_matches(&mut self, text: &str) -> Result<()> {
        let (written, execution) = (typed::target(text)?, &self.run.execution);
        let at = self.place().min(self.plan().steps.len() - 1);
        let value_of = |name: &str| execution.value_at(at, name);
        let filled = template::fill(&Action::Focus(written.clone()), &value_of);
        let filled = filled.map_err(|error| Error::Request(error.to_string()))?;
        let (page, deadline) = (execution.page(), execution.within(Duration::ZERO));
        let TargetMatches { count, elements } = page.show_matches(&filled.targets()[0], &deadline).await?;
        self.run.execution.learn_credentials().await;
        let masker = self.run.masker();
        let elements = elements.iter().map(|element| masker.mask(element)).collect();
        self.work.remark(Remark::Matches { target: masker.mask(yaml::target_line(&written)), count, elements });
        Ok(())
    }

    pub(super) fn begin_recording(&mut self) -> Result<()> {
        self.require_page("recording")?;
        let file = match self.position {
            _ if self.recorder.page_use() == PageUse::Recording => return Ok(()),
            Position::Step(at) => &self.plan().steps[at].file,
            Position::End => &self.plan().file,
            Position::Done => return Err(Error::Request("the flow and its cleanup are over".into())),
        };
        let execution = &self.run.execution;
        let values = PERSONAL_NAMES.into_iter().filter_map(|name| Some((name, execution.acting_value(name)?)));
        self.recorder.begin_recording(execution, file.path(), values.collect(), &self.work.app);
        (self.tried, self.work.view.remark) = (None, None);
        Ok(())
    }

    pub(super) async fn end_recording(&mut self) -> Result<()> {
        let RecordedSteps { steps, needs, secrets, tabs, last_tab } = self.recorder.end_recording().await?;
        self.work.view.recorded.clear();
        self.work.view.phase = Phase::Stopped;
        self.work.app.secrets.extend(secrets);
        let Some(last_tab) = last_tab.or_else(|| (!steps.is_empty()).then(|| self.run.execution.page())) else {
            self.note("nothing was recorded");
            return Ok(());
        };
        self.run.adopt_tabs(tabs, last_tab).await;
        self.run.execution.learn_credentials().await;
        let steps = Vec::from_iter(steps.into_iter().map(|step| self.generalised(step)));
        self.work.remark(Remark::Recorded(steps.iter().map(|step| self.masked(step)).collect()));
        if let Err(error) = self.insert_done(steps, needs).await {
            self.warn(format!("the steps cannot go here: {}", typed::refusal(error, &self.run.masker())));
        }
        Ok(())
    }

    /// After the page, or its toolbar, has reported something.
    pub(super) async fn notice_page(&mut self) -> Result<()> {
        if let Some(targets) = self.recorder.take_picked() {
            self.recorder.set_picking(false);
            self.run.execution.learn_credentials().await;
            let masker = self.run.masker();
            let written = |target: Target| {
                let step = self.generalised(Action::Focus(target).into());
                step.action.target().map(|target| masker.mask(yaml::target_line(target)))
            };
            let lines = targets.into_iter().filter_map(written).collect();
            self.work.remark(Remark::Picked(lines));
        } else if self.recorder.page_use() == PageUse::Recording {
            let steps = self.recorder.steps_so_far().into_iter().map(|step| self.masked(&self.generalised(step)));
            let lines = Vec::from_iter(steps);
            if lines == self.work.view.recorded {
                return Ok(());
            }
            self.work.view.recorded = lines;
            self.recorder.show_step_count();
        } else if self.work.view.phase == Phase::Recording {
            self.end_recording().await?;
        } else {
            return Ok(());
        }
        self.show();
        Ok(())
    }

    fn require_page(&self, doing: &str) -> Result<()> {
        match self.recorder.is_visible() {
            true => Ok(()),
            false => Err(Error::Request(format!("{doing} needs a window or Studio, and there is no display here"))),
        }
    }
}
