//! Expecting a page to be no less accessible than it is today.

use std::collections::BTreeSet;

use trodden_flow::{AccessibilityCheck, Condition, Expect, Target, template};

use super::{Visit, VisitResult};

impl Visit<'_> {
    /// Today's violations are accepted by their rule and their kind of element, so that another row is no new one.
    pub async fn expect_no_new_violation(&mut self) -> VisitResult {
        let found =
            self.site.authoring.violations(self.step_runner().page()).await.map_err(|error| self.miss(error))?;
        let accepted = found.iter().map(|it| template::escape(format!("{} {}", it.rule, it.kind).trim()));
        let check =
            AccessibilityCheck { tags: Vec::new(), except: BTreeSet::from_iter(accepted).into_iter().collect() };
        self.expect(Expect::that(Condition::Accessible(Target::default(), check))).await.map(drop)
    }
}
