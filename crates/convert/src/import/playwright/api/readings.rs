//! Values read from the page, such as `await locator.textContent()`.

use std::collections::HashSet;

use trodden_flow::{Action, ElementState, Evaluate, Store, StoreFrom, Target, template};

use super::locator::Locator;
use super::{Call, Handle};
use crate::import::draft::Draft;
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result, Span};

#[derive(Clone)]
pub struct Reading {
    /// The flow's name for it. Only texts can be stored.
    pub variable: Option<String>,
    pub(super) tab: String,
    pub(super) target: Target,
    pub(super) quantity: Quantity,
    pub(super) is_trimmed: bool,
    /// Its place among the test's readings.
    id: usize,
}

#[derive(Clone)]
pub enum Quantity {
    Text(TextKind),
    Value,
    Attribute(String),
    Url,
    Title,
    Clipboard,
    /// The result of this `evaluate` step.
    Script(usize),
    /// A state, or its opposite.
    State {
        state: ElementState,
        is_opposite: bool,
    },
    Count,
    Texts(TextKind),
}

#[derive(Clone, Copy, PartialEq)]
pub enum TextKind {
    /// `textContent`, with all the white space of the markup.
    Content,
    /// `innerText`.
    Drawn,
    /// As a flow stores it, with runs of white space as one space.
    Folded,
}

/// What became of a test's readings.
#[derive(Default)]
pub struct Readings {
    taken: Vec<Taken>,
    /// The expectations that checks of readings turned into. They leave the page as it was read.
    checks: HashSet<usize>,
}

struct Taken {
    /// The step that stores it.
    step: Option<usize>,
    steps_before: usize,
    is_checked: bool,
    /// Playwright would fail here if the element never came.
    waits: bool,
    span: Span,
}

impl Reading {
    pub fn is_text(&self) -> bool {
        matches!(self.quantity, Quantity::Text(_) | Quantity::Title)
    }

    pub fn trimmed(&self) -> Self {
        Self { is_trimmed: true, ..self.clone() }
    }
}

impl Readings {
    /// True if nothing has been done or awaited since, so that the page can be asked again.
    pub fn is_fresh(&self, reading: &Reading, draft: &Draft) -> bool {
        let taken = &self.taken[reading.id];
        let since = draft.steps.iter().enumerate().skip(taken.step.map_or(taken.steps_before, |step| step + 1));
        since.into_iter().all(|(index, (step, _))| {
            self.checks.contains(&index) || matches!(step.action, Action::Store(_) | Action::Tab(_))
        })
    }

    /// Has its step keep the text with all its white space, which `store` would fold.
    pub fn keep_verbatim(&self, reading: &Reading, draft: &mut Draft) {
        let property = match reading.quantity {
            Quantity::Text(TextKind::Content) => "textContent",
            Quantity::Text(TextKind::Drawn) => "innerText",
            _ => return,
        };
        if let Some(step) = self.taken[reading.id].step {
            let (target, variable) = (reading.target.clone(), reading.variable.clone());
            draft.steps[step].0.action = Action::Evaluate(Evaluate {
                target,
                script: format!("(element) => element.{property}"),
                variable,
                ..Evaluate::default()
            });
        }
    }

    pub fn mark_checked(&mut self, reading: &Reading, by_step: usize) {
        self.taken[reading.id].is_checked = true;
        self.checks.insert(by_step);
    }

    /// Takes out the stores that an expectation has replaced, and reports what was read for nothing.
    pub fn finish(&self, draft: &mut Draft) {
        if self.taken.is_empty() {
            return;
        }
        let used: HashSet<_> = draft.steps.iter().flat_map(|(step, _)| template::variables(&step.action)).collect();
        for taken in self.taken.iter().rev() {
            match taken.step {
                Some(index) if draft.steps[index].0.action.stores().into_iter().any(|name| used.contains(name)) => {}
                Some(index) if taken.is_checked => draft.remove(index),
                Some(index) => {
                    if let Action::Evaluate(Evaluate { variable, .. }) = &mut draft.steps[index].0.action {
                        *variable = None;
                    }
                }
                None if taken.is_checked => {}
                None if taken.waits => draft.errors.push(Problem::new("this is read but never checked", taken.span)),
                None => {
                    draft.warnings.push(Problem::new("this is read but never checked, so it is left out", taken.span))
                }
            }
        }
    }
}

impl Interpreter<'_> {
    /// None if the call reads nothing.
    pub(super) fn read_element(&mut self, locator: &Locator, call: &mut Call) -> Result<Option<Value>> {
        let state = |state, is_opposite| Quantity::State { state, is_opposite };
        let quantity = match call.name.as_str() {
            "textContent" => Quantity::Text(TextKind::Content),
            "innerText" => Quantity::Text(TextKind::Drawn),
            "inputValue" => Quantity::Value,
            "getAttribute" => Quantity::Attribute(call.next()?),
            "count" => Quantity::Count,
            "allTextContents" => Quantity::Texts(TextKind::Content),
            "allInnerTexts" => Quantity::Texts(TextKind::Drawn),
            "isVisible" => state(ElementState::Visible, false),
            "isHidden" => state(ElementState::Visible, true),
            "isEnabled" => state(ElementState::Enabled, false),
            "isDisabled" => state(ElementState::Enabled, true),
            "isChecked" => state(ElementState::Checked, false),
            "isEditable" => state(ElementState::Editable, false),
            _ => return Ok(None),
        };
        self.read(&locator.tab, locator.target(), quantity, call).map(Some)
    }

    /// What the call's function gives. Playwright calls it again and again, so it may only read.
    pub(super) fn read_repeatedly(&mut self, call: &mut Call) -> Result<Value> {
        let before = self.run.draft.steps.len();
        let value = self.call_helper(&call.next()?, Vec::new(), call.span)?;
        let mut steps = self.run.draft.steps[before..].iter().map(|(step, _)| &step.action);
        let is_switch = |action: &Action| matches!(action, Action::Tab(_) | Action::As(_));
        match (steps.by_ref().find(|action| !is_switch(action)), steps.next()) {
            (None, _) => Ok(value),
            (Some(Action::Store(_) | Action::Evaluate(_)), None)
                if matches!(value, Value::Handle(Handle::Reading(_))) =>
            {
                Ok(value)
            }
            _ => Err(Problem::unsupported("polling a function that does more than read one value", call.span)),
        }
    }

    pub(super) fn read(&mut self, tab: &str, target: Target, quantity: Quantity, call: &mut Call) -> Result<Value> {
        let store = match &quantity {
            Quantity::Text(_) => Some(("text", StoreFrom::Text, None)),
            Quantity::Value => Some(("value", StoreFrom::Value, None)),
            Quantity::Attribute(name) => Some(("attribute", StoreFrom::Text, Some(name.clone()))),
            Quantity::Url => Some(("url", StoreFrom::Url, None)),
            Quantity::Title => Some(("title", StoreFrom::Title, None)),
            Quantity::Clipboard => Some(("clipboard", StoreFrom::Clipboard, None)),
            _ => None,
        };
        let step = match (store, &quantity) {
            (Some((name, from, attribute)), _) => {
                let variable = self.run.fresh_name(name);
                let store = Store { target: target.clone(), from, attribute, pattern: None, variable };
                Some(self.emit(Some(tab), Action::Store(store), call)?)
            }
            (None, Quantity::Script(step)) => Some(*step),
            (None, _) => None,
        };
        let variable = step.and_then(|index| self.run.action_mut(index).stores().pop().map(str::to_owned));
        let waits = matches!(quantity, Quantity::State { state, .. } if state != ElementState::Visible);
        let (taken, steps_before) = (&mut self.run.readings.taken, self.run.draft.steps.len());
        taken.push(Taken { step, steps_before, is_checked: false, waits, span: call.span });
        let reading =
            Reading { variable, tab: tab.to_owned(), target, quantity, is_trimmed: false, id: taken.len() - 1 };
        Ok(Handle::Reading(reading.into()).into())
    }
}
