//! Which forms are worth sending: blank ones, those with the record's values, and questions before deleting.

use std::rc::Rc;

use trodden_common::pattern;
use trodden_page_model::inventory::{Control, Field, Form};
use trodden_traffic::words::{self, END_STATE, NO, OUTWARD, SETTINGS, SUBMIT, is_about_account};

use super::{DEAREST, Planner};
use crate::address::page_key;
use crate::controls::{self, says_create, signature};
use crate::learn::form::{is_chosen, senders, takes_text};
use crate::learn::graph::{Intent, Try};
use crate::learn::kind::Kind;
use crate::wording::Purpose;

/// Records inside records inside records inside a record.
const DEEPEST: usize = 3;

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
    pub(super) fn plan_form(&mut self, at: usize, form: &Form) {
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
            self.plan_end_state(kind, &fields);
            // A blank form may come with the record chosen as its parent.
            if fields.iter().any(|it| it.value.contains(&kind.marker()) && !is_chosen(it)) {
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
        let is_outward = page.dialog.is_some()
            && page.controls.iter().any(|it| (it.is_prominent || it.is_disabled) && OUTWARD.are_in(&it.name));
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
            || (form.is_in_navigation && !promises && (state.scope.is_none() || state.is_page))
            || is_outward;
        let identity = format!("{likeness} {address}");
        if is_unfit || !self.graph.claim(state.scope.as_ref(), identity) {
            return;
        }
        if state.is_page && state.intent == Intent::Create {
            self.graph.claim(state.scope.as_ref(), format!("new at {}", page_key(&state.path)));
        }
        // The same form in another record most likely makes the same kind, and one without a button may only filter.
        let repeats = self.graph.count(likeness).min(2) * if fields.len() > 1 { 10 } else { 3 };
        let doubt = [
            (is_of_account, 14),
            (state.is_foreign, 22),
            (button.is_empty() && !promises, 10),
            (is_lone_file && !promises, 12),
            (SETTINGS.are_in(&said) || is_about_account(&said), 8),
        ];
        let cost = repeats + doubt.iter().filter(|(holds, _)| *holds).map(|(_, cost)| cost).sum::<i32>();
        self.add(Try::Create(fields), Intent::Create, cost, None);
    }

    /// A record may be closed by a choice in a form, and by no button of its own.
    fn plan_end_state(&mut self, kind: &Rc<Kind>, fields: &[Field]) {
        let page = &self.state.page;
        let says_end = |text: &&String| END_STATE.are_in(text) && text.split_whitespace().count() <= 2;
        let choice = |field: &Field| match field.kind.as_str() {
            "radio" if field.value == "false" => Some(&field.label).filter(says_end).map(|_| "true".to_owned()),
            _ => field.options.iter().filter(|it| it.value != field.value).map(|it| &it.label).find(says_end).cloned(),
        };
        let answer = fields.iter().find_map(|field| Some((field.clone(), choice(field)?)));
        let button = senders(page, page, fields).first().filter(|(rank, _)| *rank <= 3).map(|(_, it)| (*it).clone());
        let is_about_it = self.state.intent != Intent::Create && !self.state.is_list;
        if let Some((answer, button)) = answer.zip(button).filter(|_| is_about_it)
            && !self.graph.knows(Some(kind), &format!("end state {}", answer.0.key()))
        {
            self.graph.claim(Some(kind), format!("end state {}", answer.0.key()));
            self.add(Try::Press(button, vec![answer]), Intent::None, 2, None);
        }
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
        let asked = page.dialog.iter().chain(open.iter().map(|it| &it.label)).chain(&page.texts);
        let quotes = pattern(r#"["“„«‘]\s?([^"“”«»‘’]{2,40}?)\s?["”“»’]"#);
        let quoted = Vec::from_iter(asked.flat_map(|it| quotes.captures_iter(it)).take(2).map(|it| it[1].to_owned()));
        let shown = open
            .iter()
            .map(|it| &it.placeholder)
            .chain(&quoted)
            .chain(&page.emphasised)
            .filter(|it| !it.is_empty() && it.split_whitespace().count() <= 3);
        let mut texts = Vec::from_iter(shown.cloned().chain(kind.filling.name().map(str::to_owned)));
        texts.sort_by_key(|text| (!text.contains(&kind.marker()), text.contains(&kind.marker()).then_some(text.len())));
        let mut seen = std::collections::HashSet::new();
        texts.retain(|text| seen.insert(text.clone()));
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
}
