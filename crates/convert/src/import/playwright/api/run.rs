//! The state of one test while it is worked through.

use std::collections::HashSet;

use trodden_flow::{Action, Step, template};
use url::Url;

use super::Call;
use super::events::Handler;
use super::people::People;
use super::promises::Promise;
use super::readings::Readings;
use super::requests::Replies;
use crate::import::draft::{Draft, MAIN_TAB};
use crate::import::playwright::Interpreter;
use crate::import::problem::{Problem, Result, Span};

#[derive(Default)]
pub struct Run {
    /// False while the file's own code declares the tests.
    pub is_test: bool,
    pub draft: Draft,
    /// The variable that the current expression goes into.
    pub variable: Option<String>,
    /// How many readings of the clock and random numbers it has taken.
    pub unique_values: usize,
    pub(super) base: Option<Url>,
    /// The title of the `test.step` around the current statement.
    pub(super) intent: Option<String>,
    /// The current expectation is a soft one.
    pub(super) is_soft: bool,
    pub(super) promises: Vec<Promise>,
    pub(super) readings: Readings,
    pub(super) replies: Replies,
    pub(super) people: People,
    pub(super) handler: Option<Handler>,
    /// The clicks that opened a file chooser which has got no files yet.
    pub(super) open_choosers: Vec<(usize, Span)>,
    names: HashSet<String>,
}

impl Run {
    pub(super) fn for_test(base: Option<Url>, unique_values: usize) -> Self {
        let names = template::UNIQUES.into_iter().chain([MAIN_TAB, template::APP_URL]).map(str::to_owned).collect();
        Self { is_test: true, base, unique_values, names, ..Self::default() }
    }

    /// A name that the flow does not use yet, after the spec's variable if there is one.
    pub(super) fn fresh_name(&mut self, otherwise: &str) -> String {
        let written = self.variable.as_deref().filter(|name| template::is_name(name)).unwrap_or(otherwise);
        let name = if template::is_environment_name(written) { written.to_lowercase() } else { written.to_owned() };
        self.distinct(&name)
    }

    pub(super) fn distinct(&mut self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut names = std::iter::once(name.to_owned()).chain(numbered);
        names.find(|name| self.names.insert(name.clone())).expect("the numbers do not run out")
    }

    pub(super) fn action_mut(&mut self, index: usize) -> &mut Action {
        &mut self.draft.steps[index].0.action
    }

    /// Ends the test. Whatever it began and did not finish would be dropped, so it is an error.
    pub(super) fn finish(mut self) -> Draft {
        if self.draft.errors.is_empty() {
            let unawaited = self.promises.iter().filter_map(Promise::unawaited);
            self.draft.errors.extend(unawaited.map(|span| Problem::new("this is never awaited", span)));
            let choosers = self.open_choosers.iter();
            self.draft.errors.extend(choosers.map(|(_, span)| Problem::new("this file chooser gets no files", *span)));
            self.replies.finish(&mut self.draft);
            self.readings.finish(&mut self.draft);
        }
        self.draft
    }
}

impl Interpreter<'_> {
    /// The action with the call's `timeout` option, which is read last.
    pub(super) fn step(&self, action: Action, call: &mut Call) -> Result<Step> {
        let soft = self.run.is_soft && matches!(action, Action::Expect(_));
        Ok(Step { intent: self.run.intent.clone(), timeout: call.timeout()?, soft, ..action.into() })
    }

    pub(super) fn emit(&mut self, tab: Option<&str>, action: Action, call: &mut Call) -> Result<usize> {
        let step = self.step(action, call)?;
        self.push_step(tab, step, call.span)
    }

    /// Without a tab, the step is done in the current one.
    pub(super) fn push_step(&mut self, tab: Option<&str>, step: Step, span: Span) -> Result<usize> {
        if self.run.handler.is_some() {
            return Err(Problem::unsupported("a step inside an event handler", span));
        }
        if let Some(tab) = tab {
            self.run.draft.switch_to(tab, span)?;
        }
        let action = self.with_own_values(step.action, span)?;
        self.run.draft.push(Step { action, ..step }, span)
    }
}
