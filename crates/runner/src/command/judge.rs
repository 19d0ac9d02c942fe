//! Whether a command did what its step expects.

use trodden_flow::CommandCheck;

use crate::command::output::{CommandOutput, CommandState};

/// Everything that is not as expected, in words.
pub(crate) fn judge(seen: &CommandOutput, expect: &CommandCheck) -> Vec<String> {
    let wanted = expect.exit_code.unwrap_or(0);
    let mut problems = Vec::from_iter(match seen.exit_code {
        Some(code) if code == wanted => None,
        Some(code) => Some(format!("the command's exit code is {code}, not {wanted}")),
        None => Some("the command was ended by a signal".to_owned()),
    });
    let needs_state =
        expect.status.is_some() || expect.min_transactions.is_some() || expect.max_system_exceptions.is_some();
    match &seen.state {
        Ok(Some(state)) => problems.extend(judge_state(state, expect).into_iter().flatten()),
        Ok(None) if needs_state => problems.push("the command left no state.json in TRODDEN_RUN_DIR".into()),
        Ok(None) => {}
        Err(reason) => problems.push(format!("state.json is malformed: {reason}")),
    }
    let missing = expect.log_contains.iter().filter(|marker| !seen.log.contains(*marker));
    problems.extend(missing.map(|marker| format!("the log does not contain \"{marker}\"")));
    problems
}

fn judge_state(state: &CommandState, expect: &CommandCheck) -> [Option<String>; 3] {
    let shown = trodden_common::shorten(&state.status);
    let status = match &expect.status {
        Some(wanted) => (state.status.to_lowercase() != wanted.to_lowercase())
            .then(|| format!("the status is \"{shown}\", not \"{wanted}\"")),
        None => (!state.is_success()).then(|| format!("the status is \"{shown}\", which is no success")),
    };
    let transactions = expect.min_transactions.and_then(|least| match state.transactions {
        Some(count) => (count < least.into()).then(|| format!("transactions: {count}, expected at least {least}")),
        None => Some("state.json has no `totals.transactions`".into()),
    });
    let exceptions = expect.max_system_exceptions.and_then(|most| match state.system_exceptions {
        Some(count) => (count > most.into()).then(|| format!("system exceptions: {count}, expected at most {most}")),
        None => Some("state.json has no `totals.systemExceptions`".into()),
    });
    [status, transactions, exceptions]
}
