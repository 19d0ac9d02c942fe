//! A flow's own steps, and the cleanup that follows them however they end.

use std::time::Duration;

use trodden_flow::template::{self, APP_URL, UNIQUES};
use trodden_flow::{Action, Cleanup, Plan};

use super::code::{Js, Statement};
use super::writer::Writer;

/// Playwright's default lets an action wait until the test's time is up, and then no cleanup could run.
pub fn action_time_limit(plan: &Plan) -> Option<Duration> {
    has_cleanup(plan).then_some(Duration::from_secs(5))
}

impl Writer<'_> {
    pub fn steps_and_cleanup(&mut self) -> Vec<Statement> {
        let plan = self.plan;
        let own = self.steps(0..plan.cleanup_from, None);
        let mut steps = Statement::paragraphs([own, self.check_dialogs()]);
        for cleanup in &plan.cleanups {
            let removal = self.cleanup(cleanup);
            let functions = [steps, removal].map(|body| Js::AsyncArrow("()".into(), body));
            let when =
                (plan.file.flow.cleanup_unless_passed || cleanup.unless_passed).then(|| Js::string("unless passed"));
            steps = vec![self.support("withCleanup").call(functions.into_iter().chain(when)).wait()];
        }
        steps
    }

    /// The step that stores a value may never have run, and `undefined` in a locator would match any row.
    pub fn guard_in_cleanup(&mut self, name: &str, value: Js) -> Js {
        let is_stored = !UNIQUES.contains(&name)
            && name != APP_URL
            && !self.plan.variables.contains_key(name)
            && !template::is_environment_name(name)
            && self.values.get(name).is_some_and(|identifier| value == Js::word(identifier));
        if is_stored && self.index >= self.plan.cleanup_from && self.part.is_none() {
            self.support("stored").call([value])
        } else {
            value
        }
    }

    /// That of a part is given the part's parameters again, and first those of each part around it.
    fn cleanup(&mut self, cleanup: &Cleanup) -> Vec<Statement> {
        let (plan, mut params) = (self.plan, Vec::new());
        let uses = Vec::from_iter(std::iter::successors(cleanup.within, |at| plan.steps[*at].within));
        for (depth, at) in uses.iter().enumerate().rev() {
            let Action::Use(other) = &plan.steps[*at].step.action else { continue };
            let readers = depth.checked_sub(1).map_or(cleanup.steps.clone(), |inner| uses[inner]..uses[inner] + 1);
            self.index = *at;
            params.extend(self.pass(Some(*at), other.with.iter(), readers));
        }
        let steps = self.steps(cleanup.steps.clone(), cleanup.within);
        uses.into_iter().for_each(|at| self.release_params(at));
        Statement::paragraphs([params, steps, self.check_dialogs()])
    }
}

fn has_cleanup(plan: &Plan) -> bool {
    plan.cleanup_from < plan.steps.len()
}
