//! "No error is shown" is true of any page that has not got round to showing it. So an absence has to last.

use std::time::Duration;

use trodden_browser::{Deadline, Error, Result};
use trodden_flow::{Action, Condition, Expect, Text, TextTest, Wait};

use super::expectations::check;
use crate::execution::Execution;

/// For what is on its way out once the page is quiet, as a spinner that fades.
const FADING: Duration = Duration::from_millis(500);

/// An absence must hold once the page has its answers. The last of several expectations looks at them all again, and if
/// no step goes on with the page, first lets its short timers run.
pub async fn expect(execution: &mut Execution<'_>, index: usize, expect: &Expect, deadline: &Deadline) -> Result<()> {
    check(execution, expect, deadline).await?;
    let (page, acted) = (execution.page(), execution.user_context().acted);
    if expect.is_absence() && !is_awaited_next(execution, index) {
        if page.await_answers(acted, deadline).await? {
            check_again(execution, expect, deadline).await?;
        }
        execution.user_context_mut().absences.push((index, expect.clone()));
    }
    let next = execution.plan.steps.get(index + 1).filter(|_| index + 1 != execution.plan.cleanup_from);
    let next = next.map(|planned| &planned.step.action);
    if matches!(next, Some(Action::Expect(_))) || execution.user_context().absences.is_empty() {
        return Ok(());
    }
    let is_last_look = next.is_none_or(|next| next.leaves_page() || matches!(next, Action::As(_)));
    let has_waited = is_last_look && !deadline.timeout().is_zero() && page.await_quiet(acted, deadline).await?;
    for (step, absence) in std::mem::take(&mut execution.user_context_mut().absences) {
        match step == index {
            true if has_waited => check_again(execution, &absence, deadline).await?,
            true => {}
            false => check_again(execution, &absence, deadline).await.map_err(|error| match error {
                Error::Blocked(_) | Error::Refused(_) => {
                    let line = execution.plan.steps[step].location().line;
                    Error::Refused(format!("what line {line} expects no longer holds: {error}"))
                }
                error => error,
            })?,
        }
    }
    Ok(())
}

/// An error that has come must not be waited out, as one that hides itself after some seconds would be.
async fn check_again(execution: &Execution<'_>, absence: &Expect, deadline: &Deadline) -> Result<()> {
    let is_loading = execution.page().is_awaiting_answer();
    let patience = if is_loading { deadline.timeout() } else { FADING.min(deadline.timeout()) };
    check(execution, absence, &execution.within(patience)).await
}

/// True if the flow goes on to await that very thing, and so means only this moment.
fn is_awaited_next(execution: &Execution<'_>, index: usize) -> bool {
    let mut expectations = execution.plan.steps[index..].iter().map_while(|planned| match &planned.step.action {
        Action::Expect(expect) | Action::WaitFor(Wait::Until(expect)) => Some(expect),
        _ => None,
    });
    let Some(absent) = expectations.next() else { return false };
    let words = absent.target().and_then(|target| literal(target.text.as_ref().or(target.name.as_ref())?));
    expectations.filter(|next| !next.is_absence()).any(|next| match (&absent.condition, &next.condition) {
        (Condition::Element(one, _), Condition::Element(other, _)) => {
            let said = Action::Expect(next.clone()).to_string().to_lowercase();
            one == other || words.as_ref().is_some_and(|words| said.contains(words))
        }
        (one, other) => one == other,
    })
}

fn literal(text: &Text) -> Option<String> {
    match text.rule().test {
        TextTest::Equals(words) | TextTest::Contains(words) => Some(words.to_lowercase()),
        TextTest::Pattern(_) => None,
    }
}
