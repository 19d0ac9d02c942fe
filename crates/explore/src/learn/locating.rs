//! Finding a new record again on pages opened anew: its own page, and a list, card or feed that has it.

use std::rc::Rc;

use trodden_common::singular;
use trodden_flow::{Action, ElementCheck, ElementState, Expect, Step, Target, TextTest};
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::route;

use super::graph::{Intent, State};
use super::ids::{StoredId, new_ids, variable_stem};
use super::kind::Place;
use super::pressing::hovering;
use super::worker::Worker;
use crate::address::{ids_in, opening, page_key};
use crate::controls::{has_token, is_risky, says_create};
use crate::visit::{VisitResult, marker_at, passed};
use crate::wording::{ByWording, Purpose};

const MOST_LISTS: usize = 6;
/// A list of this many rows may be long enough tomorrow to lose a new record on a later page.
const LONG_LIST: usize = 8;

/// A place, with the page as it was seen there.
pub struct Sighting {
    pub place: Place,
    pub page: Inventory,
    pub path: String,
}

#[derive(Default)]
pub struct Located {
    pub page: Option<Sighting>,
    pub list: Option<Sighting>,
    /// To that list as it comes.
    pub to_list: Vec<Step>,
    pub ids: Vec<StoredId>,
    pub finding: Option<Vec<Step>>,
    /// From the sent form until a page opened anew has shown the record.
    pub confirming: Vec<Step>,
}

fn shown_text(marker: &str) -> Target {
    Target { only_visible: true, ..Target::by_text(marker) }
}

/// That the page shows the marker, in its text or in a field.
pub fn sign_of(page: &Inventory, marker: &str) -> Option<Expect> {
    let in_field = page.fields().find(|it| it.value.contains(marker)).map(|field| match field.kind.as_str() {
        "editor" => super::form::holding(field, marker),
        _ => Expect::element(&field.target, ElementCheck::Value(TextTest::Contains(marker.into()).into())),
    });
    let in_text = (!page.marked.is_empty()).then(|| Expect::visible(shown_text(marker).first()));
    let has_marker = |texts: &[String]| texts.iter().any(|it| it.contains(marker));
    let in_heading =
        has_marker(&page.headings).then(|| Expect::visible(Target::by_role("heading", Some(marker)).first()));
    // A message that repeats the name shows also for a record that was not stored.
    if has_marker(&page.messages) { in_field.or(in_heading).or(in_text) } else { in_text.or(in_field) }
}

fn is_own_page(page: &Inventory, marker: &str) -> bool {
    let is_among_others = page.own_row.as_ref().is_some_and(|it| it.is_listed) && page.lists_records();
    page.is_titled || page.fields().any(|it| it.value.contains(marker)) || (!page.marked.is_empty() && !is_among_others)
}

fn own_place(steps: Vec<Step>, page: &Inventory, marker: &str) -> Option<Place> {
    let shown = sign_of(page, marker)?;
    let gone = match shown.target().filter(|_| page.marked.is_empty()) {
        Some(field) => Expect::state(field, ElementState::Visible, false),
        None => Expect::count(&shown_text(marker), 0),
    };
    Some(Place { steps, shown, gone, texts: page.texts.clone() })
}

impl Worker<'_> {
    /// The form of `origin` has just been taken, and has led to `landing`.
    pub async fn locate(&mut self, origin: &Rc<State>, landing: &Inventory, noun: &str) -> VisitResult<Located> {
        let marker = marker_at(self.held.len());
        self.visit.cut();
        let mut located = Located::default();
        let stem = &variable_stem(noun, origin.scope.as_ref());
        if !self.see_own_page(origin, landing, None, stem, &mut located).await? {
            self.see_linked_page(origin, landing, stem, &mut located).await?;
        }
        let mut unlisted = None;
        for route in self.likely_lists(origin, landing, noun, located.page.as_ref()) {
            if self.learner.budget.cancel.is_cancelled() {
                break;
            }
            let Some(found) = passed(self.find_in_list(&route, &marker, located.page.is_none()).await)?.flatten()
            else {
                continue;
            };
            if located.page.as_ref().is_some_and(|own| page_key(&own.path) == page_key(&found.path)) {
                continue;
            } else if found.page.own_row.as_ref().is_some_and(|row| row.is_listed) {
                (located.list, located.to_list) = (Some(found), route);
                break;
            }
            unlisted = unlisted.or(Some(found));
            if located.page.is_some() || origin.scope.is_some() {
                break;
            }
        }
        located.list = located.list.or(unlisted);
        // The row's link has to open the record, also where its form has led there.
        if let Some(list) = located.list.as_ref().filter(|_| located.page.is_none() || !located.ids.is_empty()) {
            let mut opened = Located { confirming: list.place.checked(), ..Located::default() };
            passed(self.open_from_list(&list.place, &list.path, origin, stem, &mut opened).await)?;
            let is_alike = located.page.is_none()
                || opened.page.as_ref().map(|it| page_key(&it.path))
                    == located.page.as_ref().map(|it| page_key(&it.path));
            located.finding = Some(opened.confirming.clone()).filter(|_| is_alike && !opened.ids.is_empty());
            if located.page.is_none() {
                (located.page, located.ids, located.confirming) = (opened.page, opened.ids, opened.confirming);
            }
        }
        Ok(located)
    }

    /// Where the page that follows the form has the record's row, a link in that may give its address.
    async fn see_linked_page(
        &mut self,
        origin: &State,
        page: &Inventory,
        stem: &str,
        located: &mut Located,
    ) -> VisitResult<bool> {
        let marker = marker_at(self.held.len());
        let is_its = |it: &&Control| {
            let is_plain = it.url.is_some()
                && !is_risky(&Control { name: String::new(), ..(*it).clone() })
                && !Purpose::Delete.is_served_by(it);
            it.area == Landmark::OwnRow
                && !it.is_hidden
                && is_plain
                && ((it.name.contains(&marker) && !it.is_row_action)
                    || (page.lists.is_empty() && Purpose::Edit.is_served_by(it)))
        };
        // A row that the page has only drawn in says nothing of what is stored, and its list can be opened anew.
        let is_drawn_in = page_key(&origin.path) == self.path_of(&page.url).map(|it| page_key(&it)).unwrap_or_default()
            && !page.lists.is_empty();
        let Some(link) = page.controls.iter().find(is_its).filter(|_| self.visit.is_at(page) && !is_drawn_in) else {
            return Ok(false);
        };
        let Some(target) = passed(self.visit.target_of(link).await)? else { return Ok(false) };
        self.see_own_page(origin, page, link.url.as_deref().zip(Some(&target)), stem, located).await
    }

    /// If `page`, which the visit's steps have led to, is the record's own and has an address that says so, or else if its
    /// `link` leads to such a page.
    async fn see_own_page(
        &mut self,
        origin: &State,
        page: &Inventory,
        link: Option<(&str, &Target)>,
        stem: &str,
        located: &mut Located,
    ) -> VisitResult<bool> {
        let marker = marker_at(self.held.len());
        let Some(mut path) = self
            .path_of(link.map_or(&page.url, |it| it.0))
            .filter(|it| (link.is_some() || is_own_page(page, &marker)) && !has_token(it))
        else {
            return Ok(false);
        };
        // What follows the record's own address only tells the page what has just happened.
        if let Some((bare, _)) = path.split_once('?').filter(|(bare, query)| {
            !query.contains('#') && (bare.contains(&marker) || !new_ids(bare, &origin.path, stem).is_empty())
        }) {
            path = bare.to_owned();
        }
        // Nor does the way back belong to it.
        let path = trodden_common::pattern(r"&[^&=#]+=[^&#]*(%2F|/)[^&#]*").replace_all(&path, "").into_owned();
        let ids = new_ids(&path, &origin.path, stem);
        let Some(shown) = sign_of(page, &marker).filter(|_| !ids.is_empty() || path.contains(&marker)) else {
            return Ok(false);
        };
        let steps = Vec::from_iter(
            (!ids.is_empty())
                .then(|| link.map_or(shown, |(_, link)| Expect::visible(link.clone())).into())
                .into_iter()
                .chain(ids.iter().flat_map(|id| id.steps(link.map(|it| it.1)))),
        );
        for step in steps {
            if self.visit.attempt(step, Some(crate::visit::brief())).await?.is_err() {
                return Ok(false);
            }
        }
        let path = ids.iter().fold(path, |path, id| id.put_into(&path, self.visit.value(&id.variable)));
        let confirming = self.visit.cut();
        let Some(page) = passed(self.follow(&opening(&path)).await)? else { return Ok(false) };
        let Some(place) =
            own_place(opening(&path), &page, &marker).filter(|_| page.status < 400 && is_own_page(&page, &marker))
        else {
            return Ok(false);
        };
        (located.confirming, located.ids) = ([confirming, place.checked()].concat(), ids);
        located.page = Some(Sighting { place, page, path });
        Ok(true)
    }

    /// The ways to the pages that may list it, the likeliest first.
    fn likely_lists(
        &self,
        origin: &Rc<State>,
        landing: &Inventory,
        noun: &str,
        own: Option<&Sighting>,
    ) -> Vec<Vec<Step>> {
        let pages = Vec::from_iter(origin.lineage().filter(|it| it.is_page));
        let is_form_only = |it: &Rc<State>| it.intent == Intent::Create && it.page.lists.is_empty();
        let is_same_scope =
            |it: &&Rc<State>| it.scope.as_ref().map(Rc::as_ptr) == origin.scope.as_ref().map(Rc::as_ptr);
        let passed = Vec::from_iter(pages.iter().filter(is_same_scope).filter(|it| !is_form_only(it)));
        let landed = self.path_of(&landing.url).filter(|_| own.is_none() && !has_token(&landing.url));
        // The address of a list mostly has a message or the new id in its query, which the next run's will not have.
        let lasting = |path: String| match path.split_once('?') {
            Some((bare, query)) if !query.contains('#') => {
                let kept = Vec::from_iter(
                    query.split('&').filter(|pair| origin.path.contains(pair) || pair.contains("_id}}")),
                );
                if kept.is_empty() { bare.to_owned() } else { format!("{bare}?{}", kept.join("&")) }
            }
            _ => path,
        };
        let landed = landed.map(lasting).filter(|path| {
            ids_in(path).iter().all(|id| ids_in(&origin.path).contains(id))
                || origin.scope.is_none() && ids_in(path).len() <= 1 && landing.own_row.is_some()
        });
        let whole = |path: &str| self.learner.site.app.join(path).map(String::from).unwrap_or_default();
        let above = [own.map(|it| &it.path), Some(&origin.path)]
            .into_iter()
            .flatten()
            .filter_map(|path| route::parents(&whole(path)).into_iter().next());
        let above = Vec::from_iter(above.filter_map(|url| self.learner.site.path_of(&url)));
        // A page that was opened before is known to be safe to open, and a link beside the form's is likely its list.
        let graph = self.learner.graph.borrow();
        let known = |path: &String| graph.knows(origin.scope.as_ref(), &format!("page {}", page_key(path)));
        let base = origin.base();
        let seen = || pages.iter().filter(is_same_scope).map(|it| &it.page);
        let to = |it: &Control| {
            self.path_of(it.url.as_deref()?).filter(|path| !is_risky(it) && !says_create(it) && known(path))
        };
        let named = seen()
            .flat_map(|it| &it.controls)
            .filter(|it| singular(&it.name.to_lowercase()).ends_with(noun) && it.name.split(' ').count() <= 3);
        let leads_here =
            |it: &Control| it.url.as_deref().and_then(|url| self.path_of(url)).is_some_and(|it| it == base.path);
        let neighbours = seen().flat_map(|page| {
            page.controls
                .windows(2)
                .filter(|pair| leads_here(&pair[1]) && pair[0].area == Landmark::Navigation)
                .map(|pair| &pair[0])
        });
        let linked = Vec::from_iter(named.filter_map(to).take(2).chain(neighbours.filter_map(to).take(2)));
        let as_seen = |path: &String| {
            graph
                .states
                .iter()
                .find(|it| page_key(&it.path) == page_key(path))
                .map_or(path.clone(), |it| it.path.clone())
        };
        let above = Vec::from_iter(
            above.iter().map(as_seen).filter(|it| graph.states.first().is_none_or(|first| first.path != *it)),
        );
        let mut ways = Vec::new();
        let state = |it: &Rc<State>| {
            (
                format!("{} {}", page_key(&it.path), if it.route.len() > 2 { it.route.len() } else { 0 }),
                it.route.clone(),
            )
        };
        let address = |path: String| (format!("{} 0", page_key(&path)), opening(&path));
        let is_inline = !is_form_only(&base);
        ways.extend(passed.iter().take(usize::from(is_inline)).map(|it| state(it)));
        ways.extend((!origin.is_page && origin.page.dialog.is_none() && origin.scope.is_some()).then(|| state(origin)));
        ways.extend(landed.filter(|path| page_key(path) != page_key(&origin.path) || is_inline).map(address));
        ways.extend(
            passed
                .iter()
                .take(1)
                .filter(|it| it.from.as_ref().is_some_and(|it| it.is_page) || it.scope.is_some())
                .map(|it| state(it)),
        );
        ways.extend(above.iter().filter(|path| known(path) && path.len() > 1).cloned().chain(linked).map(address));
        ways.extend(
            passed.iter().take(2).map(|it| state(it)).chain([state(&base)]).chain(above.into_iter().map(address)),
        );
        let mut keys = std::collections::HashSet::new();
        ways.retain(|(key, _)| keys.insert(key.clone()));
        ways.into_iter().take(if own.is_some() { 3 } else { MOST_LISTS }).map(|(_, route)| route).collect()
    }

    /// With `is_lost`, any search is worth a try, also one for the whole site.
    async fn find_in_list(&mut self, route: &[Step], marker: &str, is_lost: bool) -> VisitResult<Option<Sighting>> {
        self.visit.cut();
        let page = self.follow(route).await?;
        let plain = self.sighting(route.to_vec(), &page, marker);
        let is_long = page.list().is_some_and(|it| it.keys.texts.len() >= LONG_LIST)
            || page.controls_for(Purpose::NextPage).any(|it| !it.is_disabled);
        let is_missing = plain.is_none() || page.own_row.as_ref().is_some_and(|it| !it.is_listed);
        if page.status >= 400 || !(is_long || is_missing) {
            return Ok(plain);
        }
        if let Some(search) =
            page.search.as_ref().filter(|_| is_long || is_lost && (!page.lists.is_empty() || self.held.is_empty()))
        {
            if let Some(found) = passed(self.search(search, marker).await)?.flatten() {
                return Ok(Some(found));
            } else if plain.is_some() || !is_long {
                return Ok(plain);
            }
            self.visit.cut();
            self.follow(route).await?;
        }
        let page = self.visit.glance().await?;
        let number =
            |it: &&Control| it.name.rsplit(' ').next().and_then(|word| word.parse::<u32>().ok()).unwrap_or(u32::MAX);
        let last = page.controls_for(Purpose::LastPage).filter(|it| !it.is_disabled).max_by_key(number);
        let Some(last) = last.filter(|_| plain.is_none()) else { return Ok(plain) };
        let page = self.click(&page, last, None).await?;
        Ok(self.sighting(self.visit.steps.clone(), &page, marker))
    }

    /// The visit's steps have led to the list.
    async fn search(&mut self, search: &Target, marker: &str) -> VisitResult<Option<Sighting>> {
        // A search for whole words finds a name that is one word only by all of that.
        for sought in [marker.to_owned(), format!("{}-{marker}", super::OURS)] {
            let noted = self.visit.steps.len();
            self.visit.take(Action::fill(search, &sought)).await?;
            // Some boxes search after a pause in the typing, and some on Enter.
            let has_paused = self.visit.outlast_timers(std::time::Duration::from_secs(1), || false).await;
            let mut page = if has_paused { Some(self.visit.glance().await?) } else { None };
            let is_found = |it: &Inventory| {
                it.own_row.is_some()
                    && it.list().is_none_or(|list| list.keys.texts.len() == 1)
                    && it.controls.iter().all(|it| it.role != "option")
            };
            if !page.as_ref().is_some_and(is_found) {
                self.visit.take(Action::press("Enter")).await?;
                page = Some(self.visit.glance().await?);
            }
            let page = page.unwrap_or_default();
            // An address that holds the search saves a page.
            let address = self.path_of(&page.url).filter(|path| path.contains(marker) && !has_token(path));
            let steps = address.map_or(self.visit.steps.clone(), |it| opening(&it));
            if let Some(found) = self.sighting(steps, &page, marker) {
                return Ok(Some(found));
            } else if page.search.as_ref() != Some(search) {
                break;
            }
            self.visit.steps.truncate(noted);
        }
        Ok(None)
    }

    fn sighting(&self, steps: Vec<Step>, page: &Inventory, marker: &str) -> Option<Sighting> {
        let path = self.path_of(&page.url).filter(|_| page.status < 400)?;
        let place = match &page.own_row {
            Some(row) => Place {
                steps,
                shown: Expect::visible(row.target.clone()),
                gone: Expect::count(&row.target, 0),
                texts: page.texts.clone(),
            },
            None if page.marked.is_empty()
                || path.contains(marker)
                || steps.iter().any(|it| matches!(it.action, Action::Fill(_))) =>
            {
                return None;
            }
            None => own_place(steps, page, marker)?,
        };
        Some(Sighting { place, page: page.clone(), path })
    }

    /// By the link that bears its name, or by the row itself.
    async fn open_from_list(
        &mut self,
        list: &Place,
        path: &str,
        origin: &State,
        stem: &str,
        located: &mut Located,
    ) -> VisitResult {
        let marker = marker_at(self.held.len());
        self.visit.cut();
        let page = self.follow(&list.checked()).await?;
        let is_name = |it: &&Control| {
            it.area == Landmark::OwnRow
                && it.name.contains(&marker)
                && !it.is_hidden
                && !it.leaves
                && it.state.is_empty()
        };
        let is_plain = |it: &&Control| match &it.url {
            Some(url) => {
                !is_risky(&Control { name: String::new(), ..(*it).clone() })
                    && self.path_of(url).is_some_and(|it| it != path)
            }
            None => !Purpose::Delete.is_served_by(it) && !it.submits,
        };
        let Some(opener) =
            page.controls.iter().filter(is_name).filter(is_plain).min_by_key(|it| (it.url.is_none(), it.is_row_action))
        else {
            return Ok(());
        };
        self.visit.permit(crate::visit::WritePermit::Nothing);
        let opened = self.click(&page, opener, None).await?;
        let steps = self.visit.steps.clone();
        let has_opened =
            opened.url != page.url || opened.dialog.is_some() || opened.headings.first() != page.headings.first();
        if has_opened
            && !self.see_own_page(origin, &opened, None, stem, located).await?
            && is_own_page(&opened, &marker)
        {
            let steps = Vec::from_iter(list.reached().into_iter().chain(steps.into_iter().skip(list.checked().len())));
            let path = self.path_of(&opened.url).unwrap_or_default();
            located.page = own_place(steps, &opened, &marker).map(|place| Sighting { place, page: opened, path });
        }
        Ok(())
    }

    /// The list as it is with the pointer on the record's row, and the way there.
    pub async fn hover_row(&mut self, list: &Sighting) -> VisitResult<(Vec<Step>, Inventory)> {
        let Some(hover) = hovering(&list.page) else { return Ok((list.place.reached(), list.page.clone())) };
        let route = [list.place.reached(), vec![hover]].concat();
        let hovered = passed(self.follow(&route).await)?;
        let shown =
            |page: &Inventory| page.controls.iter().filter(|it| it.area == Landmark::OwnRow && !it.is_hidden).count();
        Ok(hovered
            .filter(|it| shown(it) > shown(&list.page))
            .map_or((list.place.reached(), list.page.clone()), |page| (route, page)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_that_repeats_the_name_is_not_what_shows_the_record() {
        let named = vec!["Fern was saved".to_owned()];
        let page = Inventory { marked: named.clone(), headings: vec!["Fern".into()], ..Inventory::default() };
        let role = |page: &Inventory| sign_of(page, "Fern").unwrap().target().unwrap().role.clone();
        assert_eq!(role(&page), None);
        assert_eq!(role(&Inventory { messages: named, ..page }).as_deref(), Some("heading"));
    }
}
