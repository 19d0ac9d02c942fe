//! Which expectations of an absence have to last, and until when. A run and an export go by the same answers.

use super::Plan;
use crate::{Action, Condition, Expect, Text, TextTest, Wait};

/// What comes after an expectation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AfterExpectation {
    AnotherOne,
    /// A step that goes on with the page.
    MoreSteps,
    /// Nothing looks at this page again.
    LastLook,
}

impl Plan {
    /// False if the flow goes on to await that very thing, and so means only this moment.
    pub fn expects_lasting_absence(&self, index: usize) -> bool {
        let Action::Expect(absent) = &self.steps[index].step.action else { return false };
        let later = self.steps[index + 1..].iter().map_while(|planned| match &planned.step.action {
            Action::Expect(expect) | Action::WaitFor(Wait::Until(expect)) => Some(expect),
            _ => None,
        });
        absent.is_absence() && !later.filter(|next| !next.is_absence()).any(|next| undoes(next, absent))
    }

    pub fn after_expectation(&self, index: usize) -> AfterExpectation {
        match self.steps.get(index + 1).filter(|_| index + 1 != self.cleanup_from).map(|next| &next.step.action) {
            Some(Action::Expect(_)) => AfterExpectation::AnotherOne,
            Some(next) if !next.leaves_page() && !matches!(next, Action::As(_)) => AfterExpectation::MoreSteps,
            _ => AfterExpectation::LastLook,
        }
    }
}

fn undoes(next: &Expect, absent: &Expect) -> bool {
    let (Condition::Element(one, _), Condition::Element(other, _)) = (&absent.condition, &next.condition) else {
        return absent.condition == next.condition;
    };
    let said = || Action::Expect(next.clone()).to_string().to_lowercase();
    one == other
        || one.text.as_ref().or(one.name.as_ref()).and_then(literal).is_some_and(|words| said().contains(&words))
}

fn literal(text: &Text) -> Option<String> {
    match text.rule().test {
        TextTest::Equals(words) | TextTest::Contains(words) => Some(words.to_lowercase()),
        TextTest::Pattern(_) => None,
    }
}
