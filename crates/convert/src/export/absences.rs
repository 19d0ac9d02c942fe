//! Expectations of an absence, which are checked again once the page has had its answers.

use trodden_flow::{Action, AfterExpectation, Condition, Expect};

use super::code::{Js, Statement};
use super::writer::Writer;

impl Writer<'_> {
    pub fn expect(&mut self, expect: &Expect) -> Statement {
        match self.expectation(expect, false) {
            Statement::Do(Js::Await(check)) if self.must_last(self.index) => {
                self.watch_activity();
                self.support("expectAbsence").call([self.page(), check.deferred()]).wait()
            }
            check => check,
        }
    }

    /// A part's function leaves this to its caller, since it has to begin before the first page is opened.
    pub fn watch_activity(&mut self) {
        if !std::mem::replace(&mut self.user().is_activity_watched, true) && self.part.is_none() {
            let watch = self.support("watchActivity").call([self.first_page()]);
            self.setup.push(watch.wait());
        }
    }

    /// For after the step at `last`, if that ends a run of expectations with an absence among them.
    pub fn recheck_absences(&mut self, last: usize) -> Option<Statement> {
        let next = self.plan.after_expectation(last);
        let is_callers = self.part.as_ref().is_some_and(|part| part.steps.end == last + 1);
        if is_callers
            || next == AfterExpectation::AnotherOne
            || !self.expectations_up_to(last).any(|at| self.must_last(at))
        {
            return None;
        }
        let options = Js::options([("isLastLook", Js::flag(next == AfterExpectation::LastLook))]);
        Some(self.support("recheckAbsences").call([self.page(), options]).wait())
    }

    /// The run of expectations that ends there, backwards.
    pub fn expectations_up_to(&self, last: usize) -> impl Iterator<Item = usize> {
        let first = if last < self.plan.cleanup_from { 0 } else { self.plan.cleanup_from };
        (first..=last).rev().take_while(|at| matches!(self.plan.steps[*at].step.action, Action::Expect(_)))
    }

    /// A download does not change.
    fn must_last(&self, index: usize) -> bool {
        let is_of_download = matches!(
            self.plan.steps[index].step.action,
            Action::Expect(Expect { condition: Condition::Download(_), .. })
        );
        self.plan.expects_lasting_absence(index) && !is_of_download
    }
}
