//! Making a record as a flow of the user's shows.

use std::rc::Rc;

use trodden_common::{Error, Result};
use trodden_flow::{Action, FlowFile, Step};

use super::creating::Taken;
use super::form::{Filling, await_write};
use super::graph::{Intent, State, Task};
use super::naming::noun_of;
use super::worker::{Finding, Worker};
use crate::visit::{Grant, Site, VisitResult, Write, WritePermit};

/// The steps of each flow that trodden.yaml gives as an example, up to its last action.
pub fn examples(site: &Site) -> Result<Vec<Vec<Step>>> {
    let steps_of = |path: &String| {
        let mut steps = FlowFile::read(&site.authoring.project().root.join(path))?.flow.steps;
        let last =
            steps.iter().rposition(|it| matches!(it.action, Action::Click(_) | Action::Press(_) | Action::Upload(_)));
        steps.truncate(last.map_or(0, |at| at + 1));
        steps.retain(|it| !it.action.is_expectation());
        let is_plain =
            |it: &Step| !matches!(it.action, Action::Use(_) | Action::As(_) | Action::Command(_) | Action::Upload(_));
        match matches!(steps.first().map(|it| &it.action), Some(Action::Goto(_))) && steps.iter().all(is_plain) {
            true => Ok(steps),
            false => Err(Error::Request(format!(
                "{path} cannot be an example for shield: it has to open a page, fill in a form and send that, with no `use`, `as`, `command` or `upload` step"
            ))),
        }
    };
    site.config().examples.iter().map(steps_of).collect()
}

impl Worker<'_> {
    /// The first text that the example types gets the marker.
    pub async fn imitate(&mut self, task: &Task, steps: &[Step]) -> VisitResult<Finding> {
        let types = |it: &Step| matches!(it.action, Action::Fill(_) | Action::FillForm(_) | Action::Type(_));
        let first = steps.iter().position(types).ok_or("the example types nothing")?;
        let page = self.follow(&steps[..first]).await?;
        let path = self.path_of(&page.url).ok_or("the example leaves the app")?;
        let from =
            Some(Rc::new(State { route: steps[..1].to_vec(), path: path.clone(), is_page: true, ..State::outside() }));
        let state = Rc::new(State {
            route: steps[..first].to_vec(),
            page,
            path,
            from,
            intent: Intent::Create,
            ..State::outside()
        });
        let (filling, sending) = Filling::from_example(&steps[first..], &state.page, self.learner.site.config());
        self.visit.renew_marker(0);
        self.visit.cut();
        self.visit.permit(WritePermit::OwnRecords);
        self.visit.replay(&sending).await?;
        let landing = self.visit.glance().await?;
        let write = await_write(&mut self.visit, true).await?.unwrap_or_else(Write::in_browser);
        let (sending, noun) = (self.visit.cut(), noun_of(&state, "", &[], Some(&write.shape)));
        let located = self.locate(&state, &landing, &noun).await?;
        let taken = Taken { filling, sending, grant: Grant::default(), write, noun, located };
        self.learn_kind(&Task { state, ..task.clone() }, taken).await
    }
}
