//! Taking back a change of state, as reopening does after closing.

use trodden_flow::Step;
use trodden_page_model::inventory::{Control, Landmark};
use trodden_traffic::text::carries;
use trodden_traffic::words::STATE;

use super::form::await_write;
use super::graph::Task;
use super::kind::Change;
use super::pressing::on_page;
use super::worker::{Finding, Worker};
use crate::controls::{is_avoided, lasting_name, reaches_further};
use crate::senders::is_offered_anew;
use crate::visit::{VisitResult, WritePermit};
use crate::wording::Purpose;

impl Worker<'_> {
    /// `changing` has changed the record by `pressed`, which the task's state offers. The control that has come in its place
    /// is tried.
    pub async fn revert(&mut self, task: &Task, pressed: &Control, changing: &[Step]) -> VisitResult<Finding> {
        let state = &task.state;
        let kind = state.scope.as_ref().ok_or("there is no record")?;
        self.held.last_mut().into_iter().for_each(|it| it.is_changed = true);
        self.visit.cut();
        let changed = self.follow(changing).await?;
        // It shows where the change has.
        let list = self.list_of(kind).filter(|it| Some(&it.path) == self.path_of(&changed.url).as_ref());
        let base = list.unwrap_or_else(|| state.base());
        self.unchanged = Some((base.clone(), changed));
        let page = self.follow(&state.route).await?;
        let is_inverse = |it: &&Control| {
            is_offered_anew(it, &state.page)
                && (!state.is_list || !state.is_page || it.area == Landmark::OwnRow)
                && (STATE.are_in(&it.name) || carries(&it.name, &pressed.name) || it.place == pressed.place)
                && !Purpose::Delete.is_served_by(it)
                && !reaches_further(it)
                && !is_avoided(self.learner.site, it)
        };
        let inverses = page.controls.iter().filter(is_inverse);
        let inverse = inverses.min_by_key(|it| it.distance_to(pressed)).ok_or("nothing takes it back")?;
        self.visit.permit(WritePermit::OwnRecords);
        let asking = self.click(&page, &on_page(inverse, state.is_list), None).await?;
        self.agree(&page, &asking, STATE).await?;
        let write = await_write(&mut self.visit, false).await?.filter(|it| it.has_gone_out() && !it.is_refused());
        let (write, steps) = (write.ok_or("it sends nothing")?, self.visit.cut());
        let check = self.see_change(kind, &base, Some(inverse)).await?.ok_or("it changes nothing that shows")?;
        let name = lasting_name(inverse);
        let (key, steps) = (format!("{} {name}", write.shape), [steps, check].concat());
        self.keep_change(kind, Change { action: Some(name), key, fields: Vec::new(), steps }).await?;
        Ok(Finding("takes it back".into(), true))
    }
}
