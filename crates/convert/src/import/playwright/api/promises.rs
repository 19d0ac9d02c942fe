//! Waits, expectations and events take their place in the flow where they are awaited, not where they are made.
//!
//! That puts `Promise.all([page.waitForURL(…), link.click()])` in the order in which it happens.

use trodden_flow::{Action, Click, Step, Target, Time};

use super::call::Constant;
use super::{Call, Handle};
use crate::import::draft::tab_of;
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result, Span};

#[derive(Clone)]
pub enum Promise {
    Steps {
        tab: String,
        steps: Vec<Step>,
        span: Span,
    },
    /// `since` is the number of steps that there were when the wait began.
    Event {
        event: Event,
        since: usize,
        timeout: Option<Time>,
        span: Span,
    },
    Settled(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Popup,
    Download,
    Chooser,
}

impl Promise {
    pub fn unawaited(&self) -> Option<Span> {
        match self {
            Self::Steps { span, .. } | Self::Event { span, .. } => Some(*span),
            Self::Settled(_) => None,
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn defer(&mut self, tab: &str, actions: Vec<Action>, call: &mut Call) -> Result<Value> {
        let (intent, timeout) = (self.run.intent.clone(), call.timeout()?);
        let steps = actions
            .into_iter()
            .map(|action| Step {
                intent: intent.clone(),
                timeout,
                soft: self.run.is_soft && matches!(action, Action::Expect(_)),
                ..Step::from(action)
            })
            .collect();
        Ok(self.promise(Promise::Steps { tab: tab.to_owned(), steps, span: call.span }))
    }

    pub(super) fn wait_for_event(&mut self, call: &mut Call) -> Result<Value> {
        let event = match call.next::<Constant>()?.0.as_str() {
            "popup" | "page" => Event::Popup,
            "download" => Event::Download,
            "filechooser" => Event::Chooser,
            other => return Err(Problem::unsupported(format!("waiting for the event `{other}`"), call.span)),
        };
        if self.run.promises.iter().any(|other| matches!(other, Promise::Event { event: same, .. } if *same == event)) {
            return Err(Problem::unsupported("waiting for two events of one kind at once", call.span));
        }
        let since = self.run.draft.steps.len();
        Ok(self.promise(Promise::Event { event, since, timeout: call.timeout()?, span: call.span }))
    }

    fn promise(&mut self, promise: Promise) -> Value {
        self.run.promises.push(promise);
        Handle::Promise(self.run.promises.len() - 1).into()
    }

    /// What `await` does.
    pub fn settle(&mut self, value: Value, awaited: Span) -> Result<Value> {
        let Value::Handle(Handle::Promise(id)) = value else { return Ok(value) };
        let result = match std::mem::replace(&mut self.run.promises[id], Promise::Settled(Value::Undefined)) {
            Promise::Settled(result) => result,
            Promise::Steps { tab, steps, span } => {
                steps.into_iter().try_for_each(|step| self.push_step(Some(&tab), step, span).map(drop))?;
                match self.run.draft.steps.len().checked_sub(1).filter(|last| self.awaited_request(*last).is_some()) {
                    Some(last) => Handle::Response(last).into(),
                    None => Handle::Other("the result of a wait").into(),
                }
            }
            Promise::Event { event, since, timeout, .. } => self.receive(event, since, timeout, awaited)?.into(),
        };
        self.run.promises[id] = Promise::Settled(result.clone());
        Ok(result)
    }

    fn receive(&mut self, event: Event, since: usize, timeout: Option<Time>, span: Span) -> Result<Handle> {
        let intent = self.run.intent.clone();
        let step = |action| Step { intent, timeout, ..Step::from(action) };
        match (event, self.last_click(since)) {
            (Event::Popup, _) => {
                let tab = self.run.fresh_name("popup");
                self.push_step(None, step(Action::Popup(tab.clone())), span)?;
                Ok(Handle::Page(tab_of(self.run.draft.person.as_deref(), &tab)))
            }
            (Event::Download, Some((index, target))) => {
                let click = &mut self.run.draft.steps[index].0;
                (click.action, click.timeout) = (Action::Download(target), timeout.or(click.timeout));
                Ok(Handle::Download(index))
            }
            (Event::Download, None) => {
                self.push_step(None, step(Action::Download(Target::default())), span).map(Handle::Download)
            }
            (Event::Chooser, Some((index, _))) => {
                let click = &mut self.run.draft.steps[index].0;
                click.timeout = timeout.or(click.timeout);
                self.run.open_choosers.push((index, span));
                Ok(Handle::Chooser(index))
            }
            (Event::Chooser, None) => Err(Problem::unsupported("a file chooser that no plain click opens", span)),
        }
    }

    /// The last step, if it is a click without options that came after `since`.
    pub(super) fn last_click(&self, since: usize) -> Option<(usize, Target)> {
        let steps = &self.run.draft.steps;
        let Action::Click(click) = &steps[since..].last()?.0.action else { return None };
        (*click == Click { target: click.target.clone(), ..Click::default() })
            .then(|| (steps.len() - 1, click.target.clone()))
    }
}
