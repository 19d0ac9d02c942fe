//! Which links and buttons are worth trying, outside the own records and on them.

use std::rc::Rc;

use trodden_page_model::inventory::{Control, Landmark};
use trodden_traffic::text::carries;
use trodden_traffic::words::{self, ASIDE, NO, SETTINGS, SUBMIT, YES, is_about_account};

use super::{Planner, intent_by_words};
use crate::address::{ids_in, is_same_view, page_key};
use crate::controls::{self, LinkSource, has_token, is_pointless, is_risky, signature};
use crate::learn::form::{senders, takes_text};
use crate::learn::graph::{Intent, Task, Try};
use crate::learn::kind::Kind;
use crate::wording::{ByWording, Purpose};

impl Planner<'_> {
    /// Outside the own records, a control is tried only for what it opens.
    pub(super) fn plan_foreign(&mut self, control: &Control) {
        let (state, intent) = (self.state, self.intent_of(control));
        if is_risky(control) || is_pointless(control) || control.is_disabled || intent == Intent::Delete {
            return;
        }
        let said =
            format!("{} {}", control.name, control.url.as_deref().map(controls::words_in_address).unwrap_or_default());
        let aside =
            12 * i32::from(ASIDE.are_in(&said) || is_about_account(&said)) + 6 * i32::from(intent == Intent::Edit);
        let cost = aside
            + if intent == Intent::Create {
                3
            } else if control.is_prominent {
                5
            } else {
                10
            };
        let Some(url) = &control.url else {
            let has_fields = control.form.is_some_and(|at| state.page.forms[at].fields.iter().any(takes_text));
            let is_idle = control.is_row_action
                || control.row.is_some_and(|row| row > 0)
                || control.role == "option"
                || NO.are_in(&control.name);
            let is_paging =
                [Purpose::NextPage, Purpose::LastPage, Purpose::Filter].iter().any(|it| it.is_served_by(control));
            if !((control.submits && has_fields) || control.is_hidden || is_idle || is_paging) {
                let in_form = 25 * i32::from(self.graph.knows(None, &format!("new at {}", page_key(&state.path))));
                let in_form = in_form + 8 * i32::from(state.is_foreign && intent != Intent::Create);
                self.plan_button(control, intent, cost + in_form + 3 * i32::from(!control.opens && cost >= 10), None);
            }
            return;
        };
        let Some((path, _)) = (self.address_of)(url) else { return };
        let source = LinkSource {
            page: &state.page,
            path: &state.path,
            slug: state.slug.as_deref(),
            shared_ids: self.shared_ids,
        };
        if source.may_change_record(control, &path) || is_same_view(&path, &state.path) {
            return;
        }
        let names_record = ids_in(&path).iter().any(|id| !self.shared_ids.contains(id));
        let cost = cost + 6 * i32::from(self.graph.is_below_slug(&path) && self.graph.is_below_slug(&state.path));
        let like_it = self.graph.without_slug(&path);
        let is_known = !self.graph.claim(None, format!("page {}", page_key(&path)));
        if is_known || (like_it != path && !self.graph.claim(None, format!("like {}", page_key(&like_it)))) {
            if intent == Intent::Create && !(names_record && control.row.is_some()) {
                let what = Try::Open(path, Some(control.clone()));
                self.graph.offer_again(Task {
                    state: Rc::clone(state),
                    what,
                    intent,
                    cost: state.cost + cost,
                    removal_cost: None,
                });
            }
            return;
        }
        let bare = page_key(&path).split(' ').next().unwrap_or_default().to_owned();
        let is_same_page =
            page_key(&state.path).split(' ').next() == Some(&bare) && control.area != Landmark::Navigation;
        let variants = self.graph.count(format!("variant {bare}")).min(4) * if is_same_page { 4 } else { 2 };
        let twins =
            control.row.map_or(0, |_| self.graph.count(format!("row {} {:?}", self.here(), control.column)).min(10));
        let is_record = control.row.is_some() && state.page.lists_records() && intent != Intent::Create;
        let further = variants
            + if is_record { 8 + 6 * twins } else { 0 }
            + 8 * i32::from(names_record && intent != Intent::Create)
            + 8 * i32::from(is_same_page && intent != Intent::Create);
        self.add(Try::Open(path, Some(control.clone())), intent, cost + further + i32::from(control.is_hidden), None);
    }

    /// On the own record, every control is tried for real.
    pub(super) fn plan_own(&mut self, kind: &Rc<Kind>, control: &Control) {
        let (state, intent) = (self.state, self.intent_of(control));
        let (is_in_row, is_revealed) = (control.area == Landmark::OwnRow, !state.is_page);
        let is_unlocked = state.is_list && !is_in_row && !is_revealed;
        let is_unfit = control.is_disabled
            || (is_pointless(control) && intent != Intent::Delete)
            || controls::reaches_further(control)
            || (control.area == Landmark::Row && (state.is_list || control.url.is_none()) && !is_revealed)
            || (is_unlocked && intent != Intent::Create && !control.is_prominent)
            || (control.url.is_none()
                && !is_in_row
                && intent == Intent::None
                && self.is_of_surroundings(kind, control))
            || (is_revealed && NO.are_in(&control.name) && !words::STATE.are_in(&control.name)
                || control.name.chars().count() == 1 && is_revealed);
        if is_unfit {
            return;
        }
        let is_settings = SETTINGS.are_in(&control.name) || (control.name.is_empty() && SETTINGS.are_in(&control.hint));
        let answers = state.intent == Intent::Delete || (is_revealed && state.page.dialog.is_some());
        let agrees = YES.are_in(&control.name) || control.is_prominent || control.submits;
        let changes_state = words::STATE.are_in(&control.name);
        let cost = match intent {
            Intent::Create | Intent::Edit => 3,
            _ if answers && agrees => 1,
            // The menu that it is in has been paid for.
            _ if changes_state => {
                if is_revealed {
                    -4
                } else {
                    4
                }
            }
            _ if is_settings || control.is_prominent || control.name.contains(&kind.marker()) || is_in_row => 6,
            _ => 9 + 6 * i32::from(ASIDE.are_in(&control.name)),
        };
        let removal = match intent {
            Intent::Delete => {
                // "Delete the picture" is about something else than the record.
                let is_idle = |word: &String| {
                    [words::DELETE, words::FILLER, YES].iter().any(|list| list.has(word))
                        || words::TRASH.has(word)
                        || word.len() <= 2
                };
                let says_more = intent_by_words(control) == Intent::Delete
                    && !control.name.contains("{{")
                    && !carries(&control.name, &kind.noun)
                    && !trodden_traffic::text::words_of(&control.name).iter().all(is_idle);
                Some(
                    i32::from(control.is_hidden)
                        + 6 * i32::from(!is_in_row && control.is_row_action)
                        + 12 * i32::from(says_more && state.intent != Intent::Delete),
                )
            }
            _ if state.intent == Intent::Delete => Some(if agrees { 1 } else { 12 }),
            Intent::Create => None,
            _ if is_unlocked => None,
            _ if answers && agrees => Some(6),
            _ if is_settings || control.opens && is_in_row => Some(4),
            Intent::Edit => Some(7),
            _ if !control.state.is_empty() || control.opens || is_in_row => Some(9),
            // Another page of the record's offers more than an unknown button does.
            _ => Some(if changes_state {
                22
            } else {
                14 + 6 * i32::from(control.url.is_none() && control.role == "link")
            }),
        };
        let Some(url) = &control.url else {
            let form = control.form.map(|at| &state.page.forms[at]).filter(|form| form.fields.iter().any(takes_text));
            // What sends a form with texts in it is tried along with those.
            let sends = form.is_some_and(|form| {
                senders(&state.page, &state.page, &form.fields)
                    .iter()
                    .take(1)
                    .any(|(_, it)| it.number == control.number)
            });
            let saves = control.form.is_some()
                && (SUBMIT.are_in(&control.name) || intent == Intent::Edit && control.submits)
                && (form.is_some() || control.submits)
                && !changes_state;
            if !control.is_hidden
                && control.role != "option"
                && (intent == Intent::Delete || changes_state || !(sends || saves))
            {
                let in_form = 5 * i32::from(form.is_some() && !control.submits && cost > 4);
                self.plan_button(control, intent, cost + in_form, removal.map(|it| it + in_form));
            }
            return;
        };
        let Some((path, is_own)) = (self.address_of)(url) else { return };
        let acts = has_token(url) || control.has_method;
        let is_its = is_own
            || (is_in_row
                && (control.is_row_action || control.name.contains(&kind.marker()) || intent != Intent::None))
            || is_unlocked
            || (is_revealed && answers && agrees);
        let is_addressable = is_own && ids_in(&path).is_empty() && !acts;
        // A link that sends another method than GET may have the address of the page that it is on.
        let deed = if control.has_method { controls::lasting_name(control) } else { String::new() };
        let key = format!("page {}{deed}", page_key(&path));
        let is_parents = !is_own && !is_in_row
            || (!path.contains(&kind.marker())
                && !is_in_row
                && self.graph.knows(kind.parent.as_ref(), &key)
                && kind.parent.is_some());
        if !is_its
            || (is_parents && !is_unlocked && !answers)
            || ((control.is_hidden || control.leaves) && !is_addressable)
            || !self.graph.claim(Some(kind), key)
        {
            return;
        }
        let bare = page_key(&path).split(' ').next().unwrap_or_default().to_owned();
        let variants = if intent == Intent::None && !changes_state && !acts {
            5 * self.graph.count(format!("variant {} {bare}", kind.key)).min(5)
        } else {
            0
        };
        let what = if control.is_hidden || control.leaves {
            Try::Open(path, Some(control.clone()))
        } else {
            Try::Press(control.clone(), Vec::new())
        };
        self.add(what, intent, cost + variants - i32::from(cost == 9), removal.map(|it| it + variants));
    }

    /// True for a button that pages outside the record have too, such as the account's menu.
    fn is_of_surroundings(&self, kind: &Kind, control: &Control) -> bool {
        let is_for_record = self.state.page.dialog.is_some()
            || control.submits
            || words::STATE.are_in(&control.name)
            || (SETTINGS.are_in(&control.name) && control.area != Landmark::Navigation)
            || !self.state.is_page;
        let seen = format!("seen {}", signature(control));
        let is_outside = self.graph.knows(None, &seen) && (!control.opens || control.area == Landmark::Navigation);
        let is_parents = kind.parent.is_some()
            && self.graph.knows(kind.parent.as_ref(), &format!("button {} {:?}", signature(control), control.place));
        let is_in_frame =
            control.area == Landmark::Navigation && self.graph.knows(None, &format!("{seen} {:?}", control.place));
        (is_outside && !is_for_record) || is_in_frame || (is_parents && self.state.is_page)
    }

    /// A button that every page has in the same place is a part of the frame, and is tried once.
    fn plan_button(&mut self, control: &Control, intent: Intent, cost: i32, removal: Option<i32>) {
        let (scope, signature) = (self.state.scope.as_ref(), signature(control));
        let placed = format!("button {signature} {:?}", control.place);
        let is_frame =
            self.graph.knows(scope, &placed) && control.area != Landmark::OwnRow && self.state.page.dialog.is_none();
        let is_telling = intent != Intent::None
            || control.is_prominent
            || (scope.is_some_and(|it| it.is_deletion_sought()) && SETTINGS.are_in(&control.name))
            || (scope.is_some() && !self.state.is_page && self.state.intent != Intent::None);
        if !self.is_in_other_record() {
            self.graph.claim(scope, placed);
        }
        let opener = if self.state.is_page { "" } else { &self.state.opener };
        let is_in_menu = control.area == Landmark::Navigation && !control.role.starts_with("menuitem");
        if (is_frame && (!is_telling || is_in_menu))
            || !self.graph.claim(
                scope,
                format!(
                    "button {} {opener} {signature} {}",
                    self.here(),
                    if intent == Intent::None { 0 } else { control.place[1] / 100 }
                ),
            )
        {
            return;
        }
        let repeats = self.graph.count(format!("button {} {signature}", crate::learn::graph::key_of(scope))).min(5);
        let repeats = if intent == Intent::None { 5 * repeats } else { repeats };
        // A link that has no address and says what the page is called is the last of its trail, or a heading's anchor.
        let is_title = |text: &String| !control.name.is_empty() && text.contains(&control.name);
        let page = &self.state.page;
        let is_anchor = control.role == "link" && page.headings.iter().chain([&page.title]).any(is_title);
        let repeats = repeats
            + 30 * i32::from(
                is_anchor
                    && control.area != Landmark::OwnRow
                    && !control.opens
                    && page.dialog.is_none()
                    && intent != Intent::Delete,
            );
        self.add(Try::Press(control.clone(), Vec::new()), intent, cost + repeats, removal.map(|it| it + repeats));
    }
}
