//! Opening an address or pressing a control, and telling from what follows what that was for.

use std::rc::Rc;
use std::time::Duration;

use trodden_flow::{Action, Dialog, Fill, FillForm, Hover, Step};
use trodden_page_model::inventory::{Control, Field, Inventory, Landmark};
use trodden_traffic::words::{DELETE, NO, UNDO, Words, YES};
use trodden_traffic::{Channel, route};

use super::form::{await_write, click_past_popups};
use super::graph::{Intent, State, Task};
use super::kind::{Deletion, Kind};
use super::locating::sign_of;
use super::planning::is_of_other_run;
use super::worker::{Finding, Worker};
use crate::address::{ids_in, opening, page_key, template_of};
use crate::controls::{self, LinkSource, has_token, reaches_further};
use crate::senders::is_offered_anew;
use crate::signs::signs;
use crate::visit::{VisitResult, Write, WritePermit};
use crate::wording::ByWording;

const MOST_TOURS: usize = 4;

/// The step that brings up what a row shows only to the pointer, if it has any such thing.
pub fn hovering(page: &Inventory) -> Option<Step> {
    let row =
        page.own_row.as_ref().filter(|_| page.controls.iter().any(|it| it.area == Landmark::OwnRow && it.is_hidden))?;
    Some(Action::Hover(Hover { target: row.target.clone(), ..Hover::default() }).into())
}

/// On the record's own page, what is around its name is no row.
pub fn on_page(control: &Control, is_list: bool) -> Control {
    Control {
        area: if control.area == Landmark::OwnRow && !is_list { Landmark::Content } else { control.area },
        ..control.clone()
    }
}

/// The graph's key for a button that is known to open the app's own menu.
pub fn app_menu(button: &Control) -> String {
    format!("app menu {} {}", controls::signature(button), button.hint)
}

fn looks_the_same(a: &Inventory, b: &Inventory) -> bool {
    let shown = |page: &Inventory| page.controls.iter().filter(|it| !it.is_hidden && !it.is_disabled).count();
    a.url == b.url && a.texts == b.texts && shown(a) == shown(b) && a.fields().count() == b.fields().count()
}

impl Worker<'_> {
    pub async fn open(&mut self, task: &Task, path: &str, link: Option<&Control>) -> VisitResult<Finding> {
        if self.learner.graph.borrow().has(task.state.scope.as_ref(), &format!("visited {}", page_key(path))) {
            return Ok(Finding("is known".into(), false));
        }
        (self.learner.budget.tell)(&format!("looking at {}", self.visit.filled(path)));
        let page = self.follow(&opening(path)).await?;
        self.visit.steps = opening(path);
        let is_known = self.path_of(&page.url).is_some_and(|it| page_key(&it) == page_key(path));
        match &task.state.scope {
            Some(kind) if task.intent == Intent::Delete && !is_known => self.judge(task, kind, link, None).await,
            _ => self.arrive_at_page(task, link, page).await,
        }
    }

    /// The visit's steps have led to another page.
    async fn arrive_at_page(&mut self, task: &Task, link: Option<&Control>, page: Inventory) -> VisitResult<Finding> {
        let (from, scope) = (&task.state, task.state.scope.clone());
        let path = self.path_of(&page.url).ok_or("it leads to another site")?;
        if page.status >= 400 {
            return Ok(Finding(format!("status {}", page.status), false));
        } else if !self.learner.graph.borrow_mut().claim(scope.as_ref(), format!("visited {}", page_key(&path))) {
            return Ok(Finding(format!("leads to {path}, which is known"), false));
        }
        self.learner.graph.borrow_mut().claim(scope.as_ref(), format!("page {}", page_key(&path)));
        let mut route = self.visit.steps.clone();
        let has_other_ids = ids_in(&path).iter().any(|id| !self.learner.shared_ids.contains(id));
        if let Some(kind) = &scope {
            let shown = sign_of(&page, &kind.marker());
            if shown.is_none() && !path.contains(&kind.marker()) && task.intent == Intent::None && !from.is_list {
                return Ok(Finding("leads away from the record".into(), false));
            }
            self.note_tour(kind, task, &page).await?;
            // Its address is a shorter way there, once the page has shown whose it is.
            let is_told = path.contains(&kind.marker());
            if !has_other_ids
                && !has_token(&page.url)
                && path.contains("{{")
                && (is_told || shown.is_some())
                && !link.is_some_and(|it| it.has_method)
                && !self.visit.writes().iter().any(|it| it.channel == Channel::Document)
            {
                route = opening(&path);
                route.extend(shown.filter(|_| !is_told).map(|shown| Step::from(Action::wait_for(shown))));
            }
        }
        let source = LinkSource { page: &from.page, path: &from.path, slug: None, shared_ids: &[] };
        let slug = link
            .filter(|_| scope.is_none() && from.page.lists_records())
            .and_then(|link| source.slug_of(link, &path, |url| self.learner.site.path_of(url)));
        let slug = slug.or(from.slug.clone().filter(|slug| path.contains(slug)));
        let is_foreign = scope.is_none() && (has_other_ids || slug.is_some());
        // Another list that the record is in belongs to the record no more than the first.
        let is_list = scope.as_ref().is_some_and(|kind| {
            let is_about_it =
                page.is_titled || kind.is_named_in(&path) || page.fields().any(|it| it.value.contains(&kind.marker()));
            let is_parents = !kind.is_named_in(&path) && kind.parent.as_ref().is_some_and(|it| it.is_named_in(&path));
            !is_about_it
                && task.intent == Intent::None
                && (has_other_ids || is_parents || page.list().is_some_and(|it| it.keys.texts.len() > 1))
        });
        let opener = link.map(|it| it.name.clone()).unwrap_or_default();
        let state = State {
            scope,
            route,
            page,
            path,
            from: Some(Rc::clone(from)),
            opener,
            is_page: true,
            is_list,
            intent: task.intent,
            slug,
            is_foreign,
            cost: task.cost,
        };
        let seen = is_list.then(|| state.page.clone());
        let state = self.arrive(state, seen.as_ref());
        Ok(Finding(format!("page {}", state.path), false))
    }

    /// A link from the record's own page to a further one is worth a look in each run.
    async fn note_tour(&mut self, kind: &Rc<Kind>, task: &Task, page: &Inventory) -> VisitResult {
        let is_from_own_page = kind.page.as_ref().is_some_and(|it| it.reached() == task.state.route);
        let is_by_link = matches!(self.visit.steps.last().map(|it| &it.action), Some(Action::Click(_)));
        if is_from_own_page
            && is_by_link
            && task.intent == Intent::None
            && kind.learnt.borrow().tours.len() < MOST_TOURS
        {
            let noted = self.visit.steps.len();
            let signs = signs(&task.state.page, page, &[])
                .into_iter()
                .filter(|it| !is_of_other_run(&Action::Expect(it.clone()).to_string()));
            if self.visit.expect_some(signs.collect(), 1).await? {
                kind.learnt.borrow_mut().tours.push(self.visit.steps.clone());
            }
            self.visit.steps.truncate(noted);
        }
        Ok(())
    }

    /// Gives the page that follows. On the own record, a question of the browser's is agreed to.
    pub async fn click(
        &mut self,
        page: &Inventory,
        control: &Control,
        answer: Option<String>,
    ) -> VisitResult<Inventory> {
        let target = self.visit.target_of(control).await?;
        let asked = self.visit.dialogs();
        click_past_popups(&mut self.visit, &target).await?;
        let mut after = self.visit.glance().await?;
        if self.visit.dialogs() > asked && !self.held.is_empty() {
            self.visit.steps.pop();
            let is_prompt = self.visit.log().unplanned_dialogs.last().is_some_and(|it| it.starts_with("prompt"));
            self.visit
                .take(Action::Dialog(Dialog { value: answer.filter(|_| is_prompt), ..Dialog::default() }))
                .await?;
            self.visit.try_click(&target).await?;
            after = self.visit.glance().await?;
        }
        if looks_the_same(page, &after)
            && self.visit.writes().is_empty()
            && self.visit.outlast_timers(Duration::from_millis(700), || false).await
        {
            after = self.visit.glance().await?;
        }
        Ok(after)
    }

    /// Answers a question that a click has brought up in the place of a write. `deed` has the words for what was asked for.
    pub async fn agree(&mut self, before: &Inventory, page: &Inventory, deed: Words) -> VisitResult {
        let is_asked = |it: &&Control| {
            let is_in_new_dialog = page.dialog.is_some() && page.dialog != before.dialog;
            is_offered_anew(it, before) || (is_in_new_dialog && !it.is_hidden && !it.is_disabled)
        };
        let is_named = |it: &Control| YES.are_in(&it.name) || deed.are_in(&it.name);
        let agrees = |it: &&Control| {
            (is_named(it) || (it.is_prominent && (it.submits || page.dialog.is_some())))
                && !NO.are_in(&it.name)
                && !reaches_further(it)
                && (deed.are_in(&it.name) || !DELETE.are_in(&it.name))
        };
        let yes =
            page.controls.iter().filter(is_asked).filter(agrees).min_by_key(|it| (!is_named(it), !it.is_prominent));
        match yes.filter(|_| !self.visit.writes().iter().any(|it| it.is_own)) {
            Some(yes) => self.click(page, yes, None).await.map(drop),
            None => Ok(()),
        }
    }

    pub async fn press(&mut self, task: &Task, wanted: &Control, answers: &[(Field, String)]) -> VisitResult<Finding> {
        let state = &task.state;
        let mut page = self.reach(state).await?;
        self.has_pressed = true;
        if let Some(kind) = &state.scope {
            (self.learner.budget.tell)(&format!(
                "trying \"{}\" on its own {}",
                self.visit.filled(&wanted.name),
                kind.noun
            ));
        }
        if !answers.is_empty() {
            let fields =
                answers.iter().map(|(field, value)| Fill { target: field.target.clone(), value: value.clone() });
            self.visit.take(Action::FillForm(FillForm::of(fields.collect()))).await?;
            page = self.visit.glance().await?;
        }
        let control =
            controls::find(&page, wanted).filter(|it| !it.is_disabled && !it.is_hidden).ok_or("it is not there")?;
        let control = on_page(control, state.is_list);
        self.visit.permit(if state.scope.is_some() { WritePermit::OwnRecords } else { WritePermit::Nothing });
        let name = state.scope.as_ref().and_then(|kind| kind.filling.name().map(str::to_owned));
        self.visit.note_storage().await;
        let after = self.click(&page, &control, name).await?;
        self.revert_storage().await;
        let has_moved = self.path_of(&after.url).is_none_or(|it| page_key(&it) != page_key(&state.path));
        match &state.scope {
            None => {
                if let Some(write) = self.visit.writes().into_iter().find(|it| {
                    !it.has_gone_out()
                        && it.channel != Channel::Beacon
                        && (it.objection.is_some() || looks_the_same(&page, &after) || task.intent == Intent::Create)
                }) {
                    if self.adds_to_collection(&write, &page) {
                        return Box::pin(self.create_by_button(task, &control, &write)).await;
                    } else if write.objection.is_some() || looks_the_same(&page, &after) {
                        self.learner.knowledge.borrow_mut().held_back.insert(crate::map::describe(&control));
                        return Ok(Finding(format!("would send {}", write.shape), false));
                    }
                }
            }
            Some(kind) => {
                let has_gone = page.own_row.is_some()
                    && after.own_row.is_none()
                    && !has_moved
                    && after.dialog.is_none()
                    && !after.fields().any(|it| it.value.contains(&kind.marker()));
                let offers_undo =
                    after.controls.iter().any(|it| UNDO.are_in(&it.name) && controls::find(&page, it).is_none());
                let may_be_put_off = has_gone
                    || offers_undo
                    || (task.intent == Intent::Delete && has_moved && control.url.is_none() && after.lists_records());
                let write = await_write(&mut self.visit, may_be_put_off && !kind.is_local).await?;
                let write = write.or((kind.is_local && (!looks_the_same(&page, &after) || !control.state.is_empty()))
                    .then(Write::in_browser));
                // A plain link that sends the browser on elsewhere may have done something on the way.
                let was_sent_on = control
                    .url
                    .as_deref()
                    .and_then(|url| self.path_of(url))
                    .zip(self.path_of(&after.url))
                    .is_some_and(|(to, at)| page_key(&to) != page_key(&at));
                match write {
                    Some(write) if !write.has_gone_out() || write.is_refused() => {
                        let why = write.objection.clone().unwrap_or(format!("the app refuses {}", write.shape));
                        if let (Deletion::Sought(_, obstacle), Intent::Delete) =
                            (&mut kind.learnt.borrow_mut().deletion, task.intent)
                        {
                            *obstacle = Some(why.clone());
                        }
                        if looks_the_same(&page, &after) || write.objection.is_some() {
                            return Ok(Finding(why, false));
                        }
                    }
                    None if !(was_sent_on
                        && after.document != page.document
                        && (control.is_row_action || task.intent == Intent::Delete || !has_moved)) => {}
                    write => {
                        let steps = self.visit.steps.clone();
                        let found = self.judge(task, kind, Some(&control), write.as_ref()).await?;
                        // What changes nothing may have brought up a question.
                        if found.1
                            || looks_the_same(&page, &after)
                            || write.is_some_and(|it| it.channel == Channel::Fetch) && after.dialog.is_none()
                        {
                            return Ok(found);
                        }
                        let found = self.arrive_after_press(task, &control, (page, after), has_moved, steps).await;
                        self.at = None;
                        return found;
                    }
                }
            }
        }
        let steps = self.visit.steps.clone();
        self.arrive_after_press(task, &control, (page, after), has_moved, steps).await
    }

    async fn arrive_after_press(
        &mut self,
        task: &Task,
        control: &Control,
        (before, page): (Inventory, Inventory),
        has_moved: bool,
        route: Vec<Step>,
    ) -> VisitResult<Finding> {
        let from = &task.state;
        self.visit.steps.clone_from(&route);
        if has_moved && page.dialog.is_none() {
            return self.arrive_at_page(task, Some(control), page).await;
        } else if looks_the_same(&before, &page) && control.state.is_empty() && route.len() == from.route.len() + 1 {
            self.at = Some((Rc::clone(from), page));
            return Ok(Finding("nothing".into(), false));
        }
        // In an app with a single address, a press may bring another page all the same.
        let kept = page.texts.iter().filter(|text| before.texts.contains(text)).count();
        let is_page = page.dialog.is_none()
            && before.dialog.is_none()
            && page.headings.first() != before.headings.first()
            && kept < before.texts.len();
        let path = self.path_of(&page.url).ok_or("it leads to another site")?;
        let state = State {
            scope: from.scope.clone(),
            route,
            page,
            path,
            from: Some(Rc::clone(from)),
            opener: control.name.clone(),
            is_page,
            is_list: from.is_list && !is_page,
            intent: task.intent,
            slug: from.slug.clone(),
            is_foreign: from.is_foreign,
            cost: task.cost,
        };
        self.note_menu(control, &before, &state);
        self.arrive(state, Some(&before));
        Ok(Finding("opens something".into(), false))
    }

    /// A button that brings up the same links on two kinds of page is the app's own menu, and is not pressed again.
    fn note_menu(&self, button: &Control, before: &Inventory, state: &State) {
        let new = state.page.controls.iter().filter(|it| is_offered_anew(it, before) && it.number != button.number);
        let (links, others): (Vec<_>, Vec<_>) = new.partition(|it| it.url.is_some());
        let shown = String::from_iter(links.iter().filter_map(|it| it.url.as_deref()));
        let (menu, graph) =
            (format!("menu {} {shown}", controls::signature(button)), &mut self.learner.graph.borrow_mut());
        let is_elsewhere = graph.claim(None, format!("{menu} on {}", template_of(&state.path)));
        if links.len() >= others.len().max(1) && is_elsewhere && graph.count(menu) > 0 {
            graph.claim(None, app_menu(button));
        }
    }

    /// True for a write that goes to just where a list has its records, as REST makes a new one.
    fn adds_to_collection(&self, write: &Write, page: &Inventory) -> bool {
        let path = route::route_of(&write.url);
        let is_above = |url: &String| {
            route::parents(url)
                .first()
                .is_some_and(|it| route::route_of(it).trim_end_matches('/') == path.trim_end_matches('/'))
                && route::main_key(url).is_some()
        };
        let is_collection = self.visit.collections_read().contains(&path)
            || page.controls.iter().filter(|it| it.row.is_some()).filter_map(|it| it.url.as_ref()).any(is_above);
        write.method == "POST"
            && write.ids.is_empty()
            && !write.may_delete
            && write.shape.split(' ').count() == 2
            && is_collection
            && path != "/"
    }
}
