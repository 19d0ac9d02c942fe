//! What is worth trying in a state, and how soon. Words only make a try cheaper or dearer.

mod forms;
mod presses;

use std::collections::BTreeSet;
use std::rc::Rc;

use trodden_page_model::inventory::{Control, Field, Form, Inventory, Landmark};
use trodden_traffic::text::carries;
use trodden_traffic::words::{self};

use super::form::takes_text;
use super::graph::{Graph, Intent, State, Task, Try};
use crate::address::page_key;
pub use crate::controls::is_of_other_run;
use crate::controls::{self, is_avoided, is_same, says_create, signature};
use crate::visit::Site;
use crate::wording::Purpose;

/// Past this, a try is not worth its time.
const DEAREST: i32 = 75;

pub struct Planner<'a> {
    pub site: &'a Site,
    pub graph: &'a mut Graph,
    pub state: &'a Rc<State>,
    /// The page before the control was pressed that led to the state. Only what is new since then is tried.
    pub before: Option<&'a Inventory>,
    pub shared_ids: &'a [String],
    /// A link's address as a flow writes it, and whether that is one of the own record's.
    pub address_of: &'a dyn Fn(&str) -> Option<(String, bool)>,
}

fn intent_by_words(control: &Control) -> Intent {
    let address = control.url.as_deref().map(controls::words_in_address).unwrap_or_default();
    if Purpose::Delete.is_served_by(control) || (words::DELETE.are_in(&address) && !control.name.contains("{{")) {
        Intent::Delete
    } else if says_create(control) {
        Intent::Create
    } else if Purpose::Edit.is_served_by(control) {
        Intent::Edit
    } else {
        Intent::None
    }
}

impl Planner<'_> {
    /// Where no word on the page is a known one, the colours suggest what it is for.
    fn intent_of(&self, control: &Control) -> Intent {
        let by_colour = match control {
            Control { is_red: true, .. } if self.state.scope.is_some() => Intent::Delete,
            Control { is_red: false, is_prominent: true, url: Some(_), .. } => Intent::Create,
            _ => Intent::None,
        };
        let has_known_words = || self.state.page.controls.iter().any(|it| intent_by_words(it) != Intent::None);
        if by_colour == Intent::None || has_known_words() { intent_by_words(control) } else { by_colour }
    }

    pub fn plan(&mut self) {
        let state = self.state;
        if state.scope.is_none() {
            self.note_slugs();
        }
        // What opens in the form of an old record is about that record.
        let is_filled = |it: &Field| takes_text(it) && it.value.contains(char::is_alphabetic);
        let is_editor = state.is_foreign && state.intent != Intent::Create && state.page.fields().any(is_filled);
        let is_sent = |(_, form): &(usize, &Form)| form.method.as_deref() != Some("get");
        for (at, form) in state.page.forms.iter().enumerate().filter(is_sent) {
            self.plan_form(at, form);
        }
        let is_wanted = |it: &&Control| {
            let is_other = is_of_other_run(&it.name) || it.url.as_deref().is_some_and(is_of_other_run);
            (!is_editor || it.url.is_some())
                && !is_other
                && !is_avoided(self.site, it)
                && it.area != Landmark::ColumnHeader
                && !Purpose::SignOut.is_served_by(it)
        };
        for control in Vec::from_iter(state.page.controls.iter().filter(is_wanted).filter(|it| self.is_new(it))) {
            match &state.scope {
                Some(kind) => self.plan_own(kind, control),
                None => self.plan_foreign(control),
            }
        }
        let is_shared = |it: &&Control| it.url.is_none() && it.area != Landmark::OwnRow && !self.is_in_other_record();
        for control in Vec::from_iter(state.page.controls.iter().filter(is_shared)) {
            self.graph.claim(state.scope.as_ref(), format!("seen {}", signature(control)));
            self.graph.claim(state.scope.as_ref(), format!("seen {} {:?}", signature(control), control.place));
        }
    }

    /// The controls of such a page are on the own record's too, and are no part of the app's frame.
    fn is_in_other_record(&self) -> bool {
        self.state.scope.is_none() && (self.state.is_foreign || self.graph.is_below_slug(&self.state.path))
    }

    /// Links that differ in one part of their addresses, and each say that part, may be those of records.
    fn note_slugs(&mut self) {
        let named = self
            .state
            .page
            .controls
            .iter()
            .filter(|it| it.area != Landmark::Navigation && !says_create(it))
            .filter_map(|link| {
                let path = (self.address_of)(link.url.as_deref()?)?.0;
                let (above, last) = path.trim_end_matches('/').rsplit_once('/').filter(|_| !path.contains('?'))?;
                // A link such as "Projects" to /projects names a section.
                (carries(&link.name, last) && (link.row.is_some() || !above.is_empty()))
                    .then(|| (above.to_owned(), last.to_owned()))
            });
        let named = BTreeSet::from_iter(named);
        // What the app's menu leads to is a section, whatever else links to it.
        let menu = self.state.page.controls.iter().filter(|it| it.area == Landmark::Navigation && it.row.is_none());
        let sections = Vec::from_iter(menu.filter_map(|it| Some((self.address_of)(it.url.as_deref()?)?.0)));
        let is_section = |path: &String| sections.iter().any(|it| it.trim_end_matches('/') == path);
        let has_twin = |(above, _): &&(String, String)| named.iter().filter(|it| it.0 == *above).count() > 1;
        let paths = named.iter().filter(has_twin).map(|(above, last)| format!("{above}/{last}"));
        self.graph.slugged.extend(paths.filter(|it| !is_section(it)));
    }

    fn is_new(&self, control: &Control) -> bool {
        let is_as_before = |old: &Control| {
            is_same(old, control)
                && (old.is_hidden, old.is_disabled) == (control.is_hidden, control.is_disabled)
                && (old.hint == control.hint || old.place == control.place || control.url.is_some())
        };
        let is_in_new_dialog =
            self.state.page.dialog.is_some() && self.before.is_some_and(|it| it.dialog != self.state.page.dialog);
        let is_own_row = self.state.is_list && self.state.is_page && control.area == Landmark::OwnRow;
        is_in_new_dialog || is_own_row || self.before.is_none_or(|before| !before.controls.iter().any(is_as_before))
    }

    fn add(&mut self, what: Try, intent: Intent, cost: i32, removal_cost: Option<i32>) {
        let (state, cost) = (Rc::clone(self.state), self.state.cost + cost);
        let depth = state
            .lineage()
            .take_while(|it| it.scope.as_ref().map(Rc::as_ptr) == state.scope.as_ref().map(Rc::as_ptr))
            .count() as i32;
        let intent = if intent == Intent::None && !matches!(what, Try::Open(..)) { state.intent } else { intent };
        let removal_cost = removal_cost.map(|it| if intent == Intent::Delete { it - depth } else { it + 4 * depth });
        if cost <= DEAREST || removal_cost.is_some() {
            self.graph.add(Task { state, what, intent, cost, removal_cost });
        }
    }

    /// The page's key, and its heading, since an app may have a single address.
    fn here(&self) -> String {
        let heading = self.state.page.headings.first().map(|it| it.replace(|c: char| c.is_ascii_digit(), ""));
        let dialog = self.state.page.dialog.as_ref().map(|it| String::from_iter(it.chars().take(20)));
        format!("{} {}", page_key(&self.state.path), dialog.or(heading).unwrap_or_default())
    }
}
