//! Merging single actions into steps. It is a pure function of what it is told, so the same actions give the same steps.

use serde::Deserialize;
use trodden_flow::{Action, Answer, Button, Click, Dialog, Target};

/// How the page's script says that an action stands to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    /// A click or a Tab that only moves the focus.
    Focus,
    /// What the last click turned out to be.
    Revision,
    /// One character of a code that is spread over several boxes.
    Box,
    /// A click in a cookie banner, which may not be there the next time.
    Banner,
    RichText,
}

/// An action with its texts as they were, secrets included. Entries never leave memory.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub action: Action,
    pub alternatives: Vec<Target>,
    /// Tells one element from another.
    pub element: Option<u64>,
    pub hint: Option<Hint>,
    /// The field's label, if the value is a password.
    pub secret: Option<String>,
    /// The acting person's placeholder that the value or address is.
    pub personal: Option<&'static str>,
    pub tab: String,
    pub person: Option<String>,
}

#[derive(Default)]
pub(super) struct Journal {
    pub entries: Vec<Entry>,
}

impl Entry {
    pub fn new(action: Action, tab: &str, person: Option<&str>) -> Self {
        let (tab, person) = (tab.to_owned(), person.map(str::to_owned));
        Self { action, alternatives: Vec::new(), element: None, hint: None, secret: None, personal: None, tab, person }
    }

    /// What was typed, or the address that was opened.
    pub fn text(&self) -> Option<&str> {
        match &self.action {
            Action::Fill(fill) => Some(&fill.value),
            Action::Type(typing) => Some(&typing.value),
            Action::Goto(goto) => Some(&goto.url),
            _ => None,
        }
    }

    pub fn text_mut(&mut self) -> Option<&mut String> {
        match &mut self.action {
            Action::Fill(fill) => Some(&mut fill.value),
            Action::Type(typing) => Some(&mut typing.value),
            Action::Goto(goto) => Some(&mut goto.url),
            _ => None,
        }
    }

    fn is_on(&self, other: &Self) -> bool {
        self.element.is_some() && self.element == other.element
    }
}

impl Journal {
    pub fn add(&mut self, entry: Entry) {
        if entry.hint == Some(Hint::Revision)
            && let Some(click) = self.last_click()
        {
            self.entries[click] = entry;
            return;
        }
        if self.entries.last_mut().is_some_and(|last| absorbs(last, &entry)) {
            return;
        }
        // Setting a field focuses it, so the clicks and Tabs that only led there are not needed.
        while self.entries.pop_if(|last| is_superseded(last, &entry)).is_some() {}
        self.entries.push(entry);
    }

    /// The last click was the second or third of a series.
    pub fn repeat(&mut self, count: u8) {
        if let [.., first, again] = &mut self.entries[..]
            && first.is_on(again)
            && let (Action::Click(first_click), Action::Click(click)) = (&mut first.action, &again.action)
            && (first_click.clicks.unwrap_or(1) + 1, first_click.button) == (count, click.button)
            && count <= 3
        {
            first_click.clicks = Some(count);
            self.entries.pop();
        }
    }

    /// The last click was only the start of selecting text, or of a drag that came to nothing.
    pub fn retract(&mut self) {
        self.entries.pop_if(|last| matches!(last.action, Action::Click(_)));
    }

    /// A dialog is answered after the step that opens it, but a flow says how before.
    pub fn answer_dialog(&mut self, kind: &str, message: &str, accepted: bool, typed: &str) {
        let Some(cause) = self.entries.last().filter(|_| !(kind == "beforeunload" && accepted)) else { return };
        let dialog = Dialog {
            answer: if accepted || kind == "alert" { Answer::Accept } else { Answer::Dismiss },
            value: (accepted && kind == "prompt").then(|| typed.to_owned()),
            // A number in it is likely to be another the next time.
            message: (!message.is_empty() && !message.contains(|c: char| c.is_ascii_digit())).then(|| message.into()),
            always: false,
        };
        let entry = Entry::new(Action::Dialog(dialog), &cause.tab, cause.person.as_deref());
        self.entries.insert(self.entries.len() - 1, entry);
    }

    pub fn download(&mut self) {
        let Some(last) = self.entries.last_mut() else { return };
        match &last.action {
            Action::Click(click) if *click == (Click { target: click.target.clone(), ..Click::default() }) => {
                last.action = Action::Download(click.target.clone());
            }
            _ => {
                let entry = Entry::new(Action::Download(Target::default()), &last.tab, last.person.as_deref());
                self.entries.push(entry);
            }
        }
    }

    /// Takes the last step back, with the answers to its dialogs and the hovers and scrolls that led to it. The
    /// first `kept` steps stay.
    pub fn undo(&mut self, kept: usize) {
        if self.entries.len() > kept {
            self.entries.pop();
        }
        while self
            .entries
            .pop_if(|last| matches!(last.action, Action::Dialog(_) | Action::Hover(_) | Action::Scroll(_)))
            .is_some()
        {}
    }

    /// A popup may have come between a click and the news of what it was.
    fn last_click(&self) -> Option<usize> {
        let last = self.entries.iter().rposition(|entry| !matches!(entry.action, Action::Popup(_)))?;
        matches!(self.entries[last].action, Action::Click(_)).then_some(last)
    }
}

/// Makes `next` a part of `last`, if it is one.
fn absorbs(last: &mut Entry, next: &Entry) -> bool {
    let is_same = last.is_on(next);
    let continues = (is_same && last.hint == next.hint) || (last.hint, next.hint) == (Some(Hint::Box), Some(Hint::Box));
    let is_rich = is_same && next.hint == Some(Hint::RichText);
    match (&mut last.action, &next.action) {
        (Action::Fill(fill), Action::Fill(more)) if is_same => fill.value.clone_from(&more.value),
        (Action::Select(select), Action::Select(more)) if is_same => select.option = more.option.clone(),
        (Action::Type(typing), Action::Type(more)) if continues => typing.value += &more.value,
        (Action::Fill(fill), Action::Type(more)) if is_rich => fill.value += &more.value,
        (Action::Fill(_) | Action::Type(_), Action::Press(press)) if is_rich && press.key == "Backspace" => {
            return last.text_mut().and_then(String::pop).is_some();
        }
        // The pointer is there already.
        (Action::Click(_) | Action::Hover(_), Action::Hover(_)) if is_same => {}
        _ => return false,
    }
    last.secret = last.secret.take().or_else(|| next.secret.clone());
    true
}

fn is_superseded(last: &Entry, next: &Entry) -> bool {
    let sets_field = matches!(next.action, Action::Fill(_) | Action::Select(_) | Action::Check(_) | Action::Uncheck(_));
    match &last.action {
        Action::Click(click) if last.hint == Some(Hint::Focus) && click.button == Button::Left => {
            last.is_on(next) && (sets_field || next.hint == Some(Hint::Box))
        }
        Action::Press(press) if last.hint == Some(Hint::Focus) => press.key.ends_with("Tab") && sets_field,
        Action::Press(press) => press.key == "ControlOrMeta+a" && last.is_on(next) && sets_field,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each action is its YAML as JSON, the number of its element, and its hint.
    fn merged(actions: &[(&str, u64, Option<Hint>)], then: impl FnOnce(&mut Journal)) -> Vec<String> {
        let mut journal = Journal::default();
        for (json, element, hint) in actions {
            let entry = Entry::new(serde_json::from_str(json).unwrap(), "tab", None);
            journal.add(Entry { element: Some(*element), hint: *hint, ..entry });
        }
        then(&mut journal);
        journal.entries.iter().map(|entry| entry.action.to_string()).collect()
    }

    #[test]
    fn a_field_is_one_step_however_it_was_reached_and_typed_in() {
        let actions = [
            (r#"{"click": {"label": "A"}}"#, 1, Some(Hint::Focus)),
            (r#"{"fill": {"label": "A", "value": "x"}}"#, 1, None),
            (r#"{"fill": {"label": "A", "value": "xy"}}"#, 1, None),
            (r#"{"press": {"label": "A", "key": "Tab"}}"#, 1, Some(Hint::Focus)),
            (r#"{"press": {"label": "B", "key": "Tab"}}"#, 2, Some(Hint::Focus)),
            (r#"{"fill": {"label": "C", "value": "z"}}"#, 3, None),
            (r#"{"press": {"label": "C", "key": "Tab"}}"#, 3, Some(Hint::Focus)),
        ];
        assert_eq!(
            merged(&actions, |_| ()),
            [r#"fill field "A" with "xy""#, r#"fill field "C" with "z""#, r#"press Tab in field "C""#]
        );
    }

    #[test]
    fn only_clicks_on_one_element_make_a_double_click() {
        let click = |element| (r#"{"click": "A"}"#, element, None);
        assert_eq!(merged(&[click(1), click(1)], |journal| journal.repeat(2)), [r#"double-click text "A""#]);
        assert_eq!(merged(&[click(1), click(2)], |journal| journal.repeat(2)).len(), 2);
        assert_eq!(merged(&[click(1), click(1)], |_| ()).len(), 2);
    }

    #[test]
    fn undo_takes_back_what_belongs_to_the_step() {
        let actions =
            [(r#"{"goto": "/"}"#, 0, None), (r#"{"hover": "Menu"}"#, 1, None), (r#"{"click": "Empty"}"#, 2, None)];
        let confirm = |journal: &mut Journal| journal.answer_dialog("confirm", "Sure?", true, "");
        assert_eq!(merged(&actions, confirm)[2], "accept the next dialog");
        let undo_twice = |journal: &mut Journal| {
            confirm(journal);
            journal.undo(1);
            journal.undo(1);
        };
        assert_eq!(merged(&actions, undo_twice), ["go to /"]);
    }
}
