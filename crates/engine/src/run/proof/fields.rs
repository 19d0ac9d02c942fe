//! What an edit that was swallowed whole says about losing each of its fields, which saves a run for each.

use std::time::Duration;

use trodden_browser::{Error as StepError, Obstacle, Progress};
use trodden_flow::{Action, Condition, ElementCheck, Expect, TextTest};

use super::line_of;
use super::observe::Observation;
use super::trial::{Harm, Sabotage};
use crate::run::execution::Execution;

/// The expectation at `failed` has noticed that nothing was stored. Each expectation from there on that finds its
/// element, and misses just the new value of one field, would also notice if only that field were lost.
pub(super) async fn lost_with_the_rest(
    execution: &mut Execution<'_>,
    seen: &Observation,
    effect: usize,
    failed: usize,
) -> Vec<(Sabotage, String)> {
    let (plan, changes) = (execution.plan, &seen.effects[effect].changes);
    let mut lost = Vec::new();
    for index in (failed..plan.cleanup_from).take_while(|at| matches!(plan.steps[*at].step.action, Action::Expect(_))) {
        let Ok(Action::Expect(expect)) = execution.fill(index).await else { break };
        let Some(wanted) = wanted_by(&expect).map(|wanted| wanted.replace(&execution.scope.unique, &seen.unique))
        else {
            continue;
        };
        let alike: Vec<_> = (0..changes.len()).filter(|at| changes[*at].after.eq_ignore_ascii_case(&wanted)).collect();
        let [change] = alike[..] else { continue };
        let outcome = execution.check(&expect, &Progress::new(Duration::ZERO, execution.job.navigation_timeout)).await;
        if matches!(outcome, Err(StepError::Blocked(blocked)) if matches!(blocked.obstacle, Obstacle::Differs { .. })) {
            lost.push((Sabotage::Write(effect, Harm::Drop(change)), format!("it failed at {}", line_of(plan, index))));
        }
    }
    lost
}

fn wanted_by(expect: &Expect) -> Option<String> {
    let test = match &expect.condition {
        Condition::Element(_, ElementCheck::Value(value)) if !expect.negated => value.rule().test,
        Condition::Element(_, ElementCheck::Text(rule)) if !expect.negated => rule.test.clone(),
        _ => return None,
    };
    match test {
        TextTest::Equals(text) | TextTest::Contains(text) => Some(text),
        TextTest::Pattern(_) => None,
    }
}
