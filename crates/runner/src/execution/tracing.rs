//! An execution's trace: beginning it, adding the pages of its steps, and ending it.

use std::time::Duration;

use trodden_browser::{Deadline, TraceRecorder};
use trodden_common::Masker;
use trodden_flow::{Action, Target};
use trodden_trace::{Step, Trace};

use crate::execution::Execution;

impl Execution<'_> {
    pub fn begin_trace(&mut self) {
        let Some(first) = self.users.values().next() else { return };
        let test_id_attribute = first.context.options().test_id_attribute.clone();
        let recorder =
            TraceRecorder::new(Trace { unique: self.scope.unique.clone(), test_id_attribute, ..Trace::default() });
        self.users.values().for_each(|user| user.context.begin_trace(&recorder));
        self.trace_recorder = Some(recorder);
    }

    pub(crate) fn trace_step(&self, index: usize) {
        let (Some(recorder), planned) = (&self.trace_recorder, &self.plan.steps[index]) else { return };
        let action = &planned.step.action;
        recorder.begin_step(Step {
            written: action.to_string(),
            path: self.app.project.name_of(planned.file.path()),
            line: planned.location().line,
            person: planned.person.clone(),
            acts: action.acts() || matches!(action, Action::Request(_) | Action::Command(_)),
            ..Step::default()
        });
    }

    /// If the step's target is not there yet, the page is taken again once it is. An expectation's is taken only then.
    pub(crate) async fn trace_page_before(&self, action: &Action) {
        let (Some(recorder), target) = (&self.trace_recorder, first_target(action)) else { return };
        let saved = if action.acts() { self.page().add_snapshot(target.as_ref()).await } else { None };
        recorder.with_step(|step| step.before = saved.map(|(position, _)| position));
        if saved.is_none_or(|(_, has_target)| !has_target) {
            recorder.await_target();
        }
    }

    pub(crate) async fn trace_page_after(&self, action: &Action) {
        let Some(recorder) = &self.trace_recorder else { return };
        let unchanged = recorder.with_step(|step| step.before.filter(|_| !step.acts && !step.has_failed)).flatten();
        let after = match unchanged {
            Some(before) => Some(before),
            None => self.page().add_snapshot(first_target(action).as_ref()).await.map(|(position, _)| position),
        };
        recorder.with_step(|step| step.after = after.or(step.after));
    }

    /// For the step that is under way. `action` is absent if it has no page, or one that does not answer.
    pub(crate) async fn trace_failure(&self, action: Option<&Action>) {
        let Some(recorder) = &self.trace_recorder else { return };
        recorder.with_step(|step| step.has_failed = true);
        if let Some(action) = action {
            let outline = self.page().outline(first_target(action).as_ref()).await;
            recorder.with_step(|step| step.outline = outline);
            self.trace_page_after(action).await;
        }
    }

    /// `known`, with what looks like a token in their storage. A trace has the replies that brought those.
    pub(crate) async fn masker_for_trace(&self, known: &Masker) -> Masker {
        let (mut masker, deadline) = (known.clone(), Deadline::new(Duration::ZERO, Duration::from_secs(1)));
        for page in self.users.values().flat_map(|user| user.tabs.values()) {
            let tokens = tokio::time::timeout(Duration::from_secs(1), page.stored_tokens(&deadline)).await;
            let mut tokens = tokens.ok().and_then(Result::ok).unwrap_or_default();
            // An app may remember what the flow has typed, such as a search.
            tokens.retain(|token| !trodden_traffic::unique::is_in(token, &self.scope.unique));
            masker.add_credentials(&tokens);
        }
        masker
    }

    /// Nothing in it is masked yet.
    pub(crate) async fn end_trace(&mut self) -> Option<Trace> {
        let recorder = self.trace_recorder.take()?;
        self.users.values().for_each(|user| user.context.end_trace());
        let mut trace = recorder.finish().await;
        for file in self.plan.steps.iter().map(|planned| &planned.file) {
            trace.sources.entry(self.app.project.name_of(file.path())).or_insert_with(|| file.source.text.clone());
        }
        Some(trace)
    }
}

fn first_target(action: &Action) -> Option<Target> {
    action.targets().into_iter().next()
}
