//! Telling what a write has done to the own record, by pages opened anew.

use std::rc::Rc;

use trodden_flow::{ElementCheck, ElementState, Expect, Step, Target};
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::text::carries;
use trodden_traffic::words::{STATE, YES};

use super::form::holding;
use super::graph::{Intent, State, Task, Try};
use super::kind::{Change, Kind};
use super::planning::is_of_other_run;
use super::pressing::on_page;
use super::worker::{Finding, Worker};
use crate::controls::{self, is_same, lasting_name};
use crate::signs::lasting_part;
use crate::visit::{VisitResult, Write, passed};

const MOST_CHANGES: usize = 5;

impl Worker<'_> {
    /// After a write for the own record: looks at pages opened anew, to see what that has done.
    pub async fn judge(
        &mut self,
        task: &Task,
        kind: &Rc<Kind>,
        control: Option<&Control>,
        write: Option<&Write>,
    ) -> VisitResult<Finding> {
        let steps = self.visit.steps.clone();
        let says_delete = task.intent == Intent::Delete || write.is_some_and(|it| it.may_delete);
        if let Some(found) = Box::pin(self.see_if_deleted(kind, &steps, says_delete)).await? {
            return Ok(found);
        }
        let base = task.state.base();
        // The answer to a question goes by the control that asked it.
        let is_answer =
            control.is_some_and(|it| YES.are_in(&it.name) && !STATE.are_in(&it.name)) && !task.state.is_page;
        let name = if is_answer { task.state.opener.clone() } else { control.map(lasting_name).unwrap_or_default() };
        let chosen = match &task.what {
            Try::Press(_, answers) => answers.iter().find(|(it, _)| it.kind == "radio" || !it.options.is_empty()),
            _ => None,
        };
        let name =
            chosen.map_or(name, |(field, value)| if field.kind == "radio" { &field.label } else { value }.clone());
        let mut check = self.see_change(kind, &base, control).await?;
        // A state may show only in the record's row.
        if let Some(list) = self.list_of(kind).filter(|_| check.is_none() && !base.is_list && write.is_some()) {
            check = self.see_change(kind, &list, None).await?;
        }
        let Some(check) = check else {
            return Ok(Finding("changes nothing that shows".into(), false));
        };
        self.held.last_mut().into_iter().for_each(|it| it.is_changed = true);
        let sign = check.last().map(|it| it.action.to_string()).unwrap_or_default();
        let key = format!("{} {name}", write.map(|it| it.shape.clone()).unwrap_or_default());
        if kind.is_deletion_sought() {
            // It is tried again on a new record, once there is a way to remove that.
            self.learner.graph.borrow_mut().add(Task { removal_cost: None, ..task.clone() });
        } else if kind.learnt.borrow().changes.iter().filter(|it| it.action.is_some()).count() < MOST_CHANGES
            && !name.is_empty()
        {
            let steps = [steps, check].concat();
            // A question is asked in a state of its own, and what asks it is in the one before.
            let asking = task.state.from.as_ref().filter(|_| is_answer);
            let offering = asking.and_then(|it| Some((it, it.page.controls.iter().find(|it| it.name == name)?)));
            if let Some((state, pressed)) =
                offering.or(control.map(|it| (&task.state, it))).filter(|_| chosen.is_none())
            {
                let (state, what) = (Rc::clone(state), Try::Revert(pressed.clone(), steps.clone()));
                let cost = task.cost + if STATE.are_in(&name) { 4 } else { 20 };
                self.learner.graph.borrow_mut().add(Task {
                    state,
                    what,
                    cost,
                    intent: Intent::None,
                    removal_cost: None,
                });
            }
            self.keep_change(kind, Change { action: Some(name), key, fields: Vec::new(), steps }).await?;
        }
        Ok(Finding(format!("changes the record: {sign}"), true))
    }

    /// As it was when the kind's first record was new.
    pub fn list_of(&self, kind: &Kind) -> Option<Rc<State>> {
        let is_it = |it: &&Rc<State>| it.is_list && it.scope.as_ref().is_some_and(|it| it.key == kind.key);
        self.learner.graph.borrow().states.iter().find(is_it).cloned()
    }

    /// Only if the record can still be removed after it.
    pub async fn keep_change(&mut self, kind: &Rc<Kind>, change: Change) -> VisitResult {
        self.held.last_mut().into_iter().for_each(|it| it.is_changed = true);
        let is_removed = kind.deleting().is_none() || self.release(kind.depth).await?;
        let changes = &mut kind.learnt.borrow_mut().changes;
        if is_removed && !changes.iter().any(|it| it.key == change.key) {
            changes.push(change);
        }
        Ok(())
    }

    /// The steps that open the page anew, and expect what is different there. Absent if nothing lasting is.
    pub async fn see_change(
        &mut self,
        kind: &Kind,
        base: &Rc<State>,
        pressed: Option<&Control>,
    ) -> VisitResult<Option<Vec<Step>>> {
        let fresh = self.unchanged.take().filter(|(state, _)| Rc::ptr_eq(state, base)).map(|(_, page)| page);
        self.visit.cut();
        let Some(after) = passed(self.follow(&base.route).await)? else {
            // It has left its list, as an archived record does.
            let Some((list, page)) = kind.list.as_ref().zip(kind.page.as_ref()) else { return Ok(None) };
            self.visit.cut();
            self.visit.replay(&[page.checked(), list.steps.clone()].concat()).await?;
            return Ok(self.visit.expect(list.gone.clone()).await?.then(|| self.visit.cut()));
        };
        let before = fresh.as_ref().unwrap_or(&base.page);
        let is_about = |it: &&Control| {
            (!base.is_list || it.area == Landmark::OwnRow) && !is_of_other_run(&it.name) && it.area != Landmark::Row
        };
        let has = |page: &Inventory, it: &Control| {
            page.controls.iter().any(|other| is_same(other, it) && other.is_hidden == it.is_hidden)
        };
        let near = |it: &&Control| pressed.map(|pressed| it.distance_to(pressed));
        let mut signs = Vec::new();
        for toggled in after.controls.iter().filter(is_about).filter(|it| !it.is_hidden && !it.state.is_empty()) {
            if controls::find(before, toggled).is_some_and(|old| old.state != toggled.state) {
                let target = self.visit.target_of(&on_page(toggled, base.is_list)).await?;
                let pressed_in =
                    trodden_flow::NamedValue { name: "aria-pressed".into(), value: Some(toggled.state.clone().into()) };
                signs.extend([
                    Expect::state(&target, ElementState::Checked, toggled.state == "true"),
                    Expect::element(&target, ElementCheck::Attribute(pressed_in)),
                ]);
            }
        }
        let is_named =
            |it: &&Control| !it.is_hidden && lasting_name(it).contains(char::is_alphabetic) && !has(before, it);
        let is_renamed = |it: &&Control| {
            !before.controls.iter().any(|old| old.name.to_lowercase().contains(&lasting_name(it).to_lowercase()))
        };
        if let Some(new) = after
            .controls
            .iter()
            .filter(is_about)
            .filter(is_named)
            .filter(is_renamed)
            .min_by_key(|it| (it.url.is_some(), near(it)))
        {
            signs.push(Expect::visible(self.visit.target_of(&on_page(new, base.is_list)).await?));
        }
        // "Archive" is a part of "Unarchive".
        let is_pressed_back = |it: &&Control| pressed.is_some_and(|old| carries(&old.name, &it.name));
        if let Some(new) = after.controls.iter().filter(is_about).filter(is_named).find(is_pressed_back) {
            signs.push(Expect::visible(self.visit.target_of(&on_page(new, base.is_list)).await?.exact()));
        }
        let changed = after
            .fields()
            .filter(|field| before.fields().any(|old| old.key() == field.key() && old.value != field.value));
        signs.extend(
            changed
                .filter(|it| !it.value.contains(|c: char| c.is_ascii_digit()) && !base.is_list)
                .map(|it| holding(it, &it.value)),
        );
        let row = after.own_row.as_ref().filter(|_| base.is_list);
        let was_there = |text: &str| match before.own_row.as_ref().filter(|_| base.is_list) {
            Some(row) => row.text.to_lowercase().contains(&text.to_lowercase()),
            None => before.texts.iter().any(|old| old.to_lowercase().contains(&text.to_lowercase())),
        };
        let is_lasting =
            |text: &&String| lasting_part(text, &[]).as_ref() == Some(text) && !is_of_other_run(text) && text.len() > 3;
        let texts = after
            .texts
            .iter()
            .filter(is_lasting)
            .filter(|it| !was_there(it) && row.is_none_or(|row| row.text.contains(*it)));
        let shown = |text: &String| {
            let target = Target { only_visible: true, ..Target::by_text(text.clone()) };
            Expect::visible(row.map_or(target.clone(), |row| target.within(&row.target)).first())
        };
        // A message of success may wait for the next page, and is no evidence.
        signs.extend(texts.filter(|it| !after.messages.iter().any(|said| said.contains(*it))).take(2).map(shown));
        let is_shown = self.visit.expect_some(signs, 1).await?;
        Ok(is_shown.then(|| self.visit.cut()))
    }
}
