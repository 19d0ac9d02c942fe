//! "No error is shown" is true of any page that has not got round to showing it. So an absence has to last.

use std::time::Duration;

use trodden_browser::{Deadline, Error, Result};
use trodden_flow::{AfterExpectation, Expect};

use super::expectations::{check, check_and_store};
use crate::execution::Execution;

/// For what is on its way out once the page is quiet, as a spinner that fades.
const FADING: Duration = Duration::from_millis(500);

/// An absence must hold once the page has its answers. The last of several expectations looks at them all again, and if
/// no step goes on with the page, first lets its short timers run.
pub async fn expect(execution: &mut Execution<'_>, index: usize, expect: &Expect, deadline: &Deadline) -> Result<()> {
    check_and_store(execution, expect, deadline).await?;
    let (page, acted) = (execution.page(), execution.user_context().acted);
    if execution.plan.expects_lasting_absence(index) {
        // The last answer may have been drawn just after the first look, with nothing left to wait for.
        page.await_answers(acted, deadline).await?;
        check_again(execution, expect, deadline).await?;
        execution.user_context_mut().absences.push((index, expect.clone()));
    }
    let next = execution.plan.after_expectation(index);
    if next == AfterExpectation::AnotherOne || execution.user_context().absences.is_empty() {
        return Ok(());
    }
    let has_waited = next == AfterExpectation::LastLook
        && !deadline.timeout().is_zero()
        && page.await_quiet(acted, deadline).await?;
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
