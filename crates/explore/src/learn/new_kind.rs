//! Taking in a kind whose first record has been found: its pages are read, and their controls queued.

use std::cell::RefCell;
use std::rc::Rc;

use trodden_flow::{Expect, template};
use trodden_page_model::inventory::Inventory;
use trodden_traffic::Channel;

use super::Depth;
use super::creating::Taken;
use super::graph::{Intent, State, Task, Try, key_of};
use super::kind::{Kind, Learnt};
use super::locating::Sighting;
use super::reading::read_entries;
use super::worker::{Finding, Worker};
use crate::address::{page_key, template_of};
use crate::controls::is_of_other_run;
use crate::visit::{VisitResult, marker_at};
use crate::wording::ByWording;

impl Worker<'_> {
    pub async fn learn_kind(&mut self, task: &Task, taken: Taken) -> VisitResult<Finding> {
        let (Taken { filling, sending, grant, write, noun, located }, origin) = (taken, &task.state);
        let Some(seen) = located.page.as_ref().or(located.list.as_ref()) else {
            return Err("no page shows the record after a reload".into());
        };
        let parent = origin.scope.clone();
        let key = format!("{} > {} {}", key_of(parent.as_ref()), write.shape, page_key(&seen.path)).to_lowercase();
        let is_on_parents_page = |it: &Sighting| parent.as_ref().is_some_and(|parent| parent.is_named_in(&it.path));
        let twin = self.learner.knowledge.borrow().kinds.iter().find(|it| it.key == key).cloned();
        let fields = if let Try::Create(fields) = &task.what { fields.clone() } else { Vec::new() };
        let kind = Rc::new(Kind {
            depth: self.held.len(),
            noun,
            key: if twin.is_some() { format!("{key} again {}", self.visit.marker()) } else { key },
            cost: task.cost,
            to_form: origin.route.clone(),
            form_page: template_of(&origin.path),
            action: origin.action_of(&fields),
            fields,
            learnt: RefCell::new(Learnt { unread: filling.entries.clone(), made: 1, ..Learnt::default() }),
            filling,
            sending,
            grant,
            ticks_others: origin.page.fields().filter(|it| it.kind == "checkbox" && it.value == "true").any(|it| {
                origin.page.fields().filter(|other| other.name == it.name && !it.name.is_empty()).count() > 1
            }),
            is_local: write.channel == Channel::Storage,
            confirming: located.confirming.clone(),
            ids: located.ids.clone(),
            finding: located.finding.clone(),
            list: located.list.as_ref().map(|it| it.place.clone()),
            page_at: located.page.as_ref().map(|it| it.path.clone()),
            to_list: located.to_list.clone(),
            listed_at: located.list.as_ref().map(|it| it.path.clone()),
            page: located.page.as_ref().map(|it| it.place.clone()),
            is_in_old_record: origin.is_foreign && located.page.is_none(),
            is_unused: located
                .list
                .as_ref()
                .is_some_and(|it| it.place.steps == located.to_list && is_alone(&it.page, &marker_at(self.held.len()))),
            is_contained: located.list.iter().chain(&located.page).any(is_on_parents_page),
            parent,
        });
        self.take_over(&kind);
        if let Some(twin) = twin.as_ref().filter(|it| !it.is_deletion_sought() && it.ids == kind.ids) {
            kind.learnt.borrow_mut().deletion = twin.learnt.borrow().deletion.clone();
            self.release(kind.depth).await?;
            return Ok(Finding(format!("makes another {}", twin.noun), false));
        }
        if twin.is_none() {
            self.learner.knowledge.borrow_mut().kinds.push(Rc::clone(&kind));
        }
        let cost = if twin.is_some() { 100 } else { task.cost.min(4 + 6 * kind.depth as i32 + task.cost / 3) + 1 };
        let state = |route, page, path: &String, is_list| State {
            scope: Some(Rc::clone(&kind)),
            route,
            page,
            path: path.clone(),
            from: Some(Rc::clone(origin)),
            is_page: true,
            is_list,
            cost,
            ..State::outside()
        };
        if let Some(own) = &located.page {
            let page = self.follow(&own.place.reached()).await?;
            self.read_back(&kind, &own.place.checked(), &page).await?;
            self.learner.graph.borrow_mut().claim(Some(&kind), format!("page {}", page_key(&own.path)));
            self.learner.graph.borrow_mut().claim(Some(&kind), format!("visited {}", page_key(&own.path)));
            self.arrive(state(own.place.reached(), page, &own.path, false), None);
        }
        if let Some(list) = &located.list {
            let (route, page) = self.hover_row(list).await?;
            self.read_list(&kind, list).await?;
            let earlier = origin.lineage().find(|it| it.is_page && page_key(&it.path) == page_key(&list.path));
            let state = Rc::new(state(route, page, &list.path, true));
            self.plan(&state, Some(earlier.as_ref().map_or(&list.page, |it| &it.page)));
            if !kind.to_list.is_empty() && (state.page.search.is_some() || state.page.lists_records()) {
                let (what, cost) = (Try::CheckList(Rc::clone(&kind)), cost + 26);
                let task = Task { state, what, intent: Intent::None, cost, removal_cost: None };
                self.learner.graph.borrow_mut().add(task);
            }
        }
        if self.learner.depth == Depth::Everything && twin.is_none() {
            self.learner.graph.borrow_mut().add(Task {
                what: Try::Refuse(Rc::clone(&kind)),
                cost: task.cost + 20,
                ..task.clone()
            });
            self.retry_waiting();
        }
        Ok(Finding(
            format!(
                "makes {}, on {} and {}",
                crate::wording::one(&kind.noun),
                located.page.map_or("no page".into(), |it| it.path),
                located.list.map_or("no list".into(), |it| it.path)
            ),
            true,
        ))
    }

    /// The list's columns show what was entered, and a search leaves no other record.
    async fn read_list(&mut self, kind: &Kind, list: &Sighting) -> VisitResult {
        self.visit.cut();
        let page = self.follow(&list.place.checked()).await?;
        // A field that the list shows is worth reading on the record's page too, where it is whole.
        let mut unread = kind.filling.entries.clone();
        read_entries(&mut self.visit, &page, &mut unread, true, None).await?;
        let is_search =
            list.place.steps.iter().any(|it| {
                template::variables(&it.action).iter().any(|name| template::placeholder(name) == kind.marker())
            });
        if let Some(rows) = page.list().filter(|it| is_search && it.keys.texts.len() == 1 && !it.columns.is_empty()) {
            self.visit.expect_now(Expect::count(&rows.keys.cells, 1)).await?;
        }
        let learnt = &mut *kind.learnt.borrow_mut();
        learnt.readings.push(self.visit.cut());
        if kind.page.is_none() {
            learnt.unread = unread;
        }
        Ok(())
    }
}

/// True unless the page's list has the record, and others of the app's beside it.
fn is_alone(page: &Inventory, marker: &str) -> bool {
    !page.list().is_some_and(|list| {
        let mut texts = list.columns.iter().chain([&list.keys]).flat_map(|it| &it.texts);
        texts.any(|it| it.contains(marker)) && list.keys.texts.iter().filter(|it| !is_of_other_run(it)).count() > 1
    })
}
