//! A flow's own steps, and the cleanup that follows them however they end.

use std::ops::Range;
use std::time::Duration;

use trodden_flow::Plan;
use trodden_flow::template::{self, UNIQUE};

use super::code::{Js, Statement};
use super::writer::Writer;

/// Playwright's default lets an action wait until the test's time is up, and then no cleanup could run.
pub fn action_time_limit(plan: &Plan) -> Option<Duration> {
    has_cleanup(plan).then_some(Duration::from_secs(5))
}

impl Writer<'_> {
    pub fn steps_and_cleanup(&mut self) -> Vec<Statement> {
        let plan = self.plan;
        let steps = self.section(0..plan.cleanup_from);
        if !has_cleanup(plan) {
            return steps;
        }
        let cleanup = self.section(plan.cleanup_from..plan.steps.len());
        let functions = [steps, cleanup].map(|body| Js::AsyncArrow("()".into(), body));
        let when = plan.file.flow.cleanup_unless_passed.then(|| Js::string("unless passed"));
        vec![self.support("withCleanup").call(functions.into_iter().chain(when)).wait()]
    }

    /// The step that stores a value may never have run, and `undefined` in a locator would match any row.
    pub fn guard_in_cleanup(&mut self, name: &str, value: Js) -> Js {
        let is_stored = name != UNIQUE
            && !template::is_environment_name(name)
            && self.values.get(name).is_some_and(|identifier| value == Js::word(identifier));
        if is_stored && self.index >= self.plan.cleanup_from { self.support("stored").call([value]) } else { value }
    }

    fn section(&mut self, indices: Range<usize>) -> Vec<Statement> {
        let steps = self.steps(indices, None);
        Statement::paragraphs([steps, self.check_dialogs()])
    }
}

fn has_cleanup(plan: &Plan) -> bool {
    plan.cleanup_from < plan.steps.len()
}
