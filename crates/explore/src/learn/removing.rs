//! Telling whether the own record is gone, and following it into a trash.

use std::rc::Rc;

use trodden_flow::{Action, Expect, Step, Target};
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::Channel;
use trodden_traffic::words::DELETE;

use super::form::await_write;
use super::kind::{Deletion, Kind, Place};
use super::planning::is_of_other_run;
use super::pressing::hovering;
use super::worker::{Finding, Worker};
use crate::address::{ids_in, opening, page_key};
use crate::controls::{has_token, is_same};
use crate::signs::lasting_part;
use crate::visit::{VisitResult, WritePermit, passed};
use crate::wording::Purpose;

impl Worker<'_> {
    /// The page, and the steps that show the record to be gone from it. Absent if it is still there.
    async fn see_gone(
        &mut self,
        place: &Place,
        is_announced: bool,
    ) -> VisitResult<Option<(Option<Inventory>, Vec<Step>)>> {
        self.visit.cut();
        let mut route = place.steps.clone();
        // In a quick run, the message that names the deleted record may come on this page and not on the one before.
        let opened = route.iter().rposition(|it| matches!(it.action, Action::Goto(_))).filter(|_| is_announced);
        opened.into_iter().for_each(|at| route.insert(at + 1, Action::Reload {}.into()));
        let Some(page) = passed(self.follow(&route).await)? else { return Ok(Some((None, Vec::new()))) };
        // An absence also holds on a page that has not drawn its list yet, so first comes what it has in the record's place.
        if page.status < 400 {
            let rows = page.list().filter(|it| !it.keys.texts.is_empty() && !it.columns.is_empty());
            let is_instead = |text: &&String| {
                lasting_part(text, &[]).as_ref() == Some(text) && !place.texts.contains(text) && !is_of_other_run(text)
            };
            let said = page.texts.iter().filter(is_instead).filter(|it| {
                page.lists.iter().all(|it| it.keys.texts.is_empty())
                    && !page.messages.iter().any(|said| said.contains(*it))
            });
            let said = said
                .map(|text| Expect::visible(Target { only_visible: true, ..Target::by_text(text.clone()) }.first()));
            let is_sought = place.steps.iter().any(|it| it.action.to_string().contains("{{unique"));
            let signs = said
                .filter(|_| is_sought)
                .chain(rows.filter(|_| !is_sought).map(|it| Expect::at_least(&it.keys.cells, 1)));
            self.visit.expect_some(signs.take(2).collect(), 1).await?;
        }
        let is_gone = self.visit.expect_now(place.gone.clone()).await?;
        Ok(is_gone.then(|| (Some(page), self.visit.cut())))
    }

    /// `steps` have sent a write for the record. Absent unless that has deleted it.
    pub async fn see_if_deleted(
        &mut self,
        kind: &Rc<Kind>,
        steps: &[Step],
        says_delete: bool,
    ) -> VisitResult<Option<Finding>> {
        let said = passed(self.visit.glance().await)?.unwrap_or_default().messages;
        let is_fetched = self.visit.writes().iter().any(|it| it.is_own && it.channel == Channel::Fetch);
        let is_announced = is_fetched && said.iter().any(|it| it.contains(&kind.marker()));
        let mut from_page = None;
        if let Some(place) = kind.page.as_ref().filter(|_| !says_delete || kind.list.is_none()) {
            let Some(gone) = self.see_gone(place, is_announced).await? else { return Ok(None) };
            from_page = Some(gone);
        }
        let mut from_list = None;
        if let Some(place) = &kind.list {
            from_list = self.see_gone(place, is_announced).await?;
            // A feed may go on naming a record that has lost its page.
            if let Some(place) = kind.page.as_ref().filter(|_| from_list.is_none() && from_page.is_none()) {
                from_page = self.see_gone(place, is_announced).await?;
            }
        }
        let Some((list, check)) = from_list.clone().filter(|(_, check)| !check.is_empty()).or(from_page).or(from_list)
        else {
            return Ok(None);
        };
        if list.as_ref().is_some_and(|page| page.status >= 400) && kind.page.is_none()
            || self.has_lost_parent(kind).await?
        {
            // The control was the parent's.
            while !self.held.is_empty() && self.held.len() + 1 > kind.depth {
                self.let_go(true);
            }
            kind.learnt.borrow_mut().deletion = Deletion::Lacking("it goes only with what it is in".into());
            self.settle_kind(kind);
            return Ok(Some(Finding("deletes what the record is in".into(), true)));
        }
        // The search may have ended in vain on a record that another tab's had come to refer to.
        if kind.deleting().is_none() {
            let (emptying, emptied) = match list.filter(|_| kind.list.is_some()) {
                Some(list) => passed(self.remove_from_trash(kind, &list).await)?.unwrap_or_default(),
                None => Default::default(),
            };
            kind.learnt.borrow_mut().deletion =
                Deletion::Known { steps: [steps, &emptying].concat(), check: [emptied, check].concat() };
            self.settle_kind(kind);
        }
        self.let_go(true);
        Ok(Some(Finding("deletes the record".into(), true)))
    }

    async fn has_lost_parent(&mut self, kind: &Kind) -> VisitResult<bool> {
        let Some(parent) = kind.parent.as_ref().filter(|_| kind.is_deletion_sought()) else { return Ok(false) };
        let Some(place) = parent.page.as_ref().or(parent.list.as_ref()) else { return Ok(false) };
        self.visit.replay(&place.steps).await?;
        Ok(!self.visit.expect(place.shown.clone()).await?)
    }

    /// The steps that delete it for good and those that check it, if a link from its list leads to where it still shows.
    async fn remove_from_trash(&mut self, kind: &Kind, list: &Inventory) -> VisitResult<(Vec<Step>, Vec<Step>)> {
        let is_view = |it: &&Control| {
            it.row.is_none() && !it.is_row_action && !it.has_method && it.name.split_whitespace().count() <= 3
        };
        let earlier = self.list_of(kind);
        let is_new = |it: &Control| {
            earlier.as_ref().is_some_and(|state| !state.page.controls.iter().any(|old| is_same(old, it)))
        };
        let here = self.path_of(&list.url).map(|it| page_key(&it).split(' ').next().map(str::to_owned));
        let view_of = |it: &Control| {
            let path = self
                .path_of(it.url.as_deref().filter(|url| !has_token(url))?)
                .filter(|path| ids_in(path).is_empty())?;
            // Only another view of the same list is safe to open for being new.
            let is_same_list = here == Some(page_key(&path).split(' ').next().map(str::to_owned));
            (is_same_list && is_new(it)
                || (trodden_traffic::words::TRASH.are_in(&it.name)
                    && !trodden_traffic::words::sounds_risky(&without_trash(&it.name))))
            .then_some(path)
        };
        for path in Vec::from_iter(list.controls.iter().filter(is_view).filter_map(view_of).take(2)) {
            self.visit.cut();
            let mut page = self.follow(&opening(&path)).await?;
            let Some(row) = page.own_row.clone().map(|it| it.target) else { continue };
            self.visit.take(Expect::visible(row.clone())).await?;
            if let Some(hover) = hovering(&page) {
                self.visit.take(hover).await?;
                page = self.visit.glance().await?;
            }
            let is_own =
                |it: &&Control| it.area == Landmark::OwnRow && !it.is_hidden && Purpose::Delete.is_served_by(it);
            // "Restore from the trash" names the trash too.
            let is_final =
                |it: &&Control| DELETE.are_in(&without_trash(&it.name)) || !it.name.contains(char::is_alphabetic);
            let Some(button) = page.controls.iter().filter(is_own).find(is_final).cloned() else { continue };
            self.visit.permit(WritePermit::OwnRecords);
            let asking = self.click(&page, &button, kind.filling.name().map(str::to_owned)).await?;
            self.agree(&page, &asking, DELETE).await?;
            if await_write(&mut self.visit, false).await?.is_some_and(|it| it.has_gone_out() && !it.is_refused()) {
                return Ok((self.visit.cut(), [opening(&path), vec![Expect::count(&row, 0).into()]].concat()));
            }
        }
        Ok(Default::default())
    }
}

fn without_trash(name: &str) -> String {
    let words =
        trodden_traffic::text::words_of(name).into_iter().filter(|word| !trodden_traffic::words::TRASH.has(word));
    Vec::from_iter(words).join(" ")
}
