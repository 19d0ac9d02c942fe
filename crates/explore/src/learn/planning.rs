//! What is worth trying in a state, and how soon. Words only make a try cheaper or dearer.

use std::collections::BTreeSet;
use std::rc::Rc;

use trodden_page_model::inventory::{Control, Field, Form, Inventory, Landmark};
use trodden_traffic::text::carries;
use trodden_traffic::words::{self, ALL, ASIDE, NO, OUTWARD, SETTINGS, SUBMIT, YES, is_about_account};

use super::form::{OURS, senders, takes_text};
use super::graph::{Graph, Intent, State, Task, Try};
use super::kind::Kind;
use crate::address::{ids_in, page_key};
use crate::controls::{
    self, LinkSource, has_token, is_avoided, is_pointless, is_risky, is_same, says_create, signature,
};
use crate::visit::Site;
use crate::wording::{ByWording, Purpose};

/// Past this, a try is not worth its time.
const DEAREST: i32 = 75;
/// Records inside records inside records inside a record.
const DEEPEST: usize = 3;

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

fn intent_of(control: &Control) -> Intent {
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

/// True for a text that shows the record of another run, or of an earlier try.
pub fn is_of_other_run(text: &str) -> bool {
    let text = text.to_lowercase();
    text.match_indices(OURS).any(|(at, _)| {
        let rest = text[at + OURS.len()..].trim_start_matches('-');
        rest.chars().take_while(char::is_ascii_alphanumeric).count() >= 10
    })
}

fn is_blank(fields: &[Field]) -> bool {
    // A date or a number may come filled in a form that is otherwise blank.
    let mut texts =
        fields.iter().filter(|it| takes_text(it) && (it.value.is_empty() || it.value.contains(char::is_alphabetic)));
    match texts.next() {
        Some(first) => first.value.trim_matches(|c: char| !c.is_alphanumeric()).is_empty(),
        None => fields.iter().any(|it| it.kind == "file"),
    }
}

impl Planner<'_> {
    pub fn plan(&mut self) {
        let state = self.state;
        if state.scope.is_none() {
            self.note_slugs();
        }
        for (at, form) in state.page.forms.iter().enumerate().filter(|(_, form)| form.method.as_deref() != Some("get"))
        {
            self.plan_form(at, form);
        }
        let is_wanted = |it: &&Control| {
            let is_other = is_of_other_run(&it.name) || it.url.as_deref().is_some_and(is_of_other_run);
            !is_other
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
        for control in state.page.controls.iter().filter(|it| it.url.is_none() && it.area != Landmark::OwnRow) {
            self.graph.claim(state.scope.as_ref(), format!("seen {}", signature(control)));
            self.graph.claim(state.scope.as_ref(), format!("seen {} {:?}", signature(control), control.place));
        }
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
                carries(&link.name, last).then(|| (above.to_owned(), last.to_owned()))
            });
        let named = BTreeSet::from_iter(named);
        let has_twin = |(above, _): &&(String, String)| named.iter().filter(|it| it.0 == *above).count() > 1;
        self.graph.slugged.extend(named.iter().filter(has_twin).map(|(above, last)| format!("{above}/{last}")));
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

    fn plan_form(&mut self, at: usize, form: &Form) {
        let (state, page) = (self.state, &self.state.page);
        let is_new = |field: &&Field| {
            let is_as_before = |old: &Field| {
                old.key() == field.key()
                    && old.kind == field.kind
                    && old.value == field.value
                    && (old.target == field.target || old.place == field.place)
            };
            self.before.is_none_or(|before| !before.forms.iter().flat_map(|it| &it.fields).any(is_as_before))
        };
        let is_new_dialog = page.dialog.is_some() && self.before.is_some_and(|it| it.dialog != page.dialog);
        let fields =
            Vec::from_iter(form.fields.iter().filter(|it| is_new_dialog || form.is_in_own_row || is_new(it)).cloned());
        // What a press adds to a form that was there, such as a further line, belongs to that form.
        let is_addition = fields.len() < form.fields.len()
            && form.method.is_some()
            && form.fields.iter().any(|it| takes_text(it) && !is_new(&it));
        if fields.is_empty() || is_addition || (state.is_list && state.is_page && !form.is_in_own_row) {
            return;
        }
        let button = senders(page, page, &fields).first().map(|(_, it)| controls::lasting_name(it)).unwrap_or_default();
        let keys = Vec::from_iter(fields.iter().map(Field::key)).join(" ").replace(|c: char| c.is_ascii_digit(), "");
        let address = if form.action.is_empty() { page_key(&state.path) } else { page_key(&form.action) };
        let (likeness, depth) = (format!("form {keys} {button}"), state.scope.as_ref().map_or(0, |it| it.depth + 1));
        if let Some(kind) = &state.scope {
            self.plan_answers(kind, at, &fields);
            if fields.iter().any(|it| it.value.contains(&kind.marker())) {
                if self.graph.claim(Some(kind), format!("edit {likeness}")) {
                    self.add(Try::Edit(fields), Intent::Edit, 0, None);
                }
                return;
            }
        }
        let said = format!("{button} {} {}", state.opener, controls::words_in_address(&state.path));
        let is_lone_file = !fields.iter().any(takes_text);
        let is_of_account = state.scope.is_none() && is_about_account(&said);
        let promises = state.intent == Intent::Create || words::CREATE.are_in(&button);
        let is_filled = fields.iter().any(|it| takes_text(it) && it.value.contains(char::is_alphabetic));
        let are_settings =
            fields.iter().filter(|it| matches!(it.kind.as_str(), "checkbox" | "radio")).count() > 8 && !promises;
        // What opens beside the form for a new record is more of that form.
        let is_more = !state.is_page
            && page.dialog.is_none()
            && self.graph.knows(state.scope.as_ref(), &format!("new at {}", page_key(&state.path)));
        let is_unfit = !is_blank(&fields)
            || (state.is_foreign && is_filled && !promises)
            || are_settings
            || is_more
            || (is_lone_file && page.fields().any(takes_text))
            || state.scope.as_ref().is_some_and(|kind| kind.chain().iter().any(|it| it.has_form(&fields)))
            || depth > DEEPEST
            || state.intent == Intent::Delete
            || OUTWARD.are_said_in(&said)
            || words::POINTLESS.are_in(&button)
            || (state.scope.is_none() && words::sounds_risky(&button) && !SUBMIT.are_in(&button))
            || (is_of_account && (!promises || is_lone_file))
            || (is_lone_file && !promises && state.scope.is_none() && page.lists.is_empty())
            || (form.is_in_navigation && !promises);
        let identity = format!("{likeness} {address}");
        if is_unfit
            || (state.scope.is_some() && self.graph.knows(None, &identity))
            || !self.graph.claim(state.scope.as_ref(), identity)
        {
            return;
        }
        if state.is_page && state.intent == Intent::Create {
            self.graph.claim(state.scope.as_ref(), format!("new at {}", page_key(&state.path)));
        }
        // The same form in another record most likely makes the same kind, and one without a button may only filter.
        let repeats = self.graph.count(likeness).min(2) * if fields.len() > 1 { 10 } else { 3 };
        let doubt = [
            (is_of_account, 14),
            (state.is_foreign, 8),
            (button.is_empty() && !promises, 10),
            (is_lone_file && !promises, 12),
            (SETTINGS.are_in(&said) || is_about_account(&said), 8),
        ];
        let cost = repeats + doubt.iter().filter(|(holds, _)| *holds).map(|(_, cost)| cost).sum::<i32>();
        self.add(Try::Create(fields), Intent::Create, cost, None);
    }

    /// A question before deleting may want the record's name, a word that it shows, a password or a tick.
    fn plan_answers(&mut self, kind: &Rc<Kind>, form: usize, fields: &[Field]) {
        let (state, page) = (self.state, &self.state.page);
        let is_open = |it: &&Field| {
            it.value.is_empty() && matches!(it.kind.as_str(), "text" | "password")
                || (it.kind == "checkbox" && it.value == "false")
        };
        let open = Vec::from_iter(fields.iter().filter(is_open));
        let is_question = !open.is_empty()
            && open.len() == fields.iter().filter(|it| it.kind != "radio").count()
            && open.iter().filter(|it| it.kind != "checkbox").count() <= 2
            && open.len() <= 4;
        let is_answer = |it: &&Control| {
            it.form == Some(form) && it.url.is_none() && !it.is_hidden && !NO.are_in(&it.name) && !says_create(it)
        };
        let weight = |it: &&Control| (Purpose::Delete.is_served_by(it), it.is_disabled, it.submits, it.is_prominent);
        let Some(button) = page
            .controls
            .iter()
            .filter(is_answer)
            .max_by_key(weight)
            .filter(|_| is_question && kind.is_deletion_sought())
        else {
            return;
        };
        let is_meant = state.intent == Intent::Delete || Purpose::Delete.is_served_by(button);
        let shown = open
            .iter()
            .map(|it| &it.placeholder)
            .chain(&page.emphasised)
            .filter(|it| !it.is_empty() && it.split_whitespace().count() <= 3);
        let mut texts = Vec::from_iter(shown.cloned().chain(kind.filling.name().map(str::to_owned)));
        texts.sort_by_key(|text| (!text.contains(&kind.marker()), text.contains(&kind.marker()).then_some(text.len())));
        texts.dedup();
        for (rank, text) in
            texts.into_iter().take(if open.iter().any(|it| it.kind == "text") && is_meant { 3 } else { 1 }).enumerate()
        {
            let answer = |field: &&Field| match field.kind.as_str() {
                "checkbox" => ((*field).clone(), "true".to_owned()),
                "password" => ((*field).clone(), kind.filling.password()),
                _ => ((*field).clone(), text.clone()),
            };
            if self.graph.claim(Some(kind), format!("answer {} {} {text}", self.here(), signature(button))) {
                let removal = rank as i32 + if is_meant { -1 } else { 14 };
                self.add(
                    Try::Press(button.clone(), open.iter().map(answer).collect()),
                    if is_meant { Intent::Delete } else { Intent::None },
                    2 * DEAREST,
                    Some(removal),
                );
            }
        }
    }

    /// Outside the own records, a control is tried only for what it opens.
    fn plan_foreign(&mut self, control: &Control) {
        let (state, intent) = (self.state, intent_of(control));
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
        if source.may_change_record(control, &path) {
            return;
        }
        let names_record = ids_in(&path).iter().any(|id| !self.shared_ids.contains(id));
        let cost = cost + 6 * i32::from(self.graph.is_below_slug(&path) && self.graph.is_below_slug(&state.path));
        if !self.graph.claim(None, format!("page {}", page_key(&path))) {
            if intent == Intent::Create && !names_record {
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
        let is_record = control.row.is_some() && state.page.lists_records();
        let further = variants
            + if is_record { 8 + 6 * twins } else { 0 }
            + 8 * i32::from(names_record && intent != Intent::Create)
            + 8 * i32::from(is_same_page && intent != Intent::Create);
        self.add(Try::Open(path, Some(control.clone())), intent, cost + further + i32::from(control.is_hidden), None);
    }

    /// On the own record, every control is tried for real.
    fn plan_own(&mut self, kind: &Rc<Kind>, control: &Control) {
        let (state, intent) = (self.state, intent_of(control));
        let (is_in_row, is_revealed) = (control.area == Landmark::OwnRow, !state.is_page);
        let is_unlocked = state.is_list && !is_in_row && !is_revealed;
        let is_unfit = control.is_disabled
            || (is_pointless(control) && intent != Intent::Delete)
            || OUTWARD.are_said_in(&control.name)
            || ALL.are_in(&control.name)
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
            _ if changes_state => 4,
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
                let says_more = !control.name.contains("{{")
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
            _ => Some(if changes_state { 22 } else { 14 }),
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
        let key = format!("page {}", page_key(&path));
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
        let variants = if intent == Intent::None && !changes_state {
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
            || (scope.is_some() && !self.state.is_page && self.state.intent != Intent::None);
        self.graph.claim(scope, placed);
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
        let repeats = self.graph.count(format!("button {} {signature}", super::graph::key_of(scope))).min(5);
        let repeats = if intent == Intent::None { 5 * repeats } else { repeats };
        self.add(Try::Press(control.clone(), Vec::new()), intent, cost + repeats, removal.map(|it| it + repeats));
    }
}
