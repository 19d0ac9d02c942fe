//! A flow for a script or a bot, from one run of it.

use std::time::Duration;

use trodden_common::Result;
use trodden_flow::{Action, Command, CommandCheck, Flow, List, Program, Time};
use trodden_project::{AppOptions, Project};
use trodden_runner::command::{CommandOutput, CommandState, CommandTrial};

use crate::draft::{DraftOptions, Drafted, markers, stamp};

const SHORTEST_DURATION: Duration = Duration::from_secs(30);
const ONLY_STATUS: &str = "only the status is left to expect, so the draft would pass if the command did nothing and \
                           claimed success; have it log what it does, or report `totals` in state.json";

/// Runs the command once. `settings.timeout` limits it, and dropping the future kills it.
pub async fn draft(
    project: &Project,
    program: &Program,
    options: &DraftOptions,
    settings: &AppOptions,
) -> Result<Drafted> {
    let run = chrono::Utc::now().format("%Y%m%dT%H%M%SZ");
    let settings = AppOptions { headed: options.headed, ..settings.clone() };
    let CommandTrial { program, observation } =
        CommandTrial::run(project, program, &options.credentials, &settings).await?;
    let (expect, notes) = expectations(&observation);
    let name = program.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    let name = format!("Run {}", trodden_common::shorten(&name));
    let command = Command { run: program, credentials: List(options.credentials.clone()), expect };
    let flow = Flow { name, steps: vec![Action::Command(command).into()], ..Flow::default() };
    Ok(Drafted { flow: stamp(flow, options, run), notes })
}

/// What later runs should meet, and a note for each thing that this one did which must not become the standard.
pub fn expectations(seen: &CommandOutput) -> (CommandCheck, Vec<String>) {
    let state = seen.state.as_ref().ok().and_then(Option::as_ref);
    let failure = failure(seen);
    let mut expect = CommandCheck {
        status: state.filter(|state| state.is_success()).map(|state| state.status.clone()),
        min_transactions: state.and_then(|state| state.transactions).filter(|count| *count > 0).map(|_| 1),
        max_system_exceptions: state.and_then(|state| state.system_exceptions).filter(|count| *count == 0).map(|_| 0),
        // A run that failed may have stopped long before a good one would.
        duration_under: failure.is_none().then(|| duration_limit(seen.duration)),
        ..CommandCheck::default()
    };
    expect.exit_code = expect.status.is_none().then_some(0);

    let failure =
        failure.map(|what| format!("{what}; the draft expects success, and fails until the command succeeds"));
    let mut notes: Vec<_> = failure.into_iter().chain(state.into_iter().flat_map(doubts)).collect();
    // The log of a troubled run tells of its trouble, and a good run would not write that.
    if notes.is_empty() {
        expect.log_contains = List(markers::choose(&seen.log));
    }
    if seen.state == Ok(None) {
        notes.push("the command left no state.json in TRODDEN_RUN_DIR, so its exit code stands for its status".into());
    }
    if !expect.goes_beyond_status() {
        notes.push(ONLY_STATUS.into());
    }
    (expect, notes)
}

fn failure(seen: &CommandOutput) -> Option<String> {
    Some(match (&seen.state, seen.exit_code) {
        (Err(reason), _) => format!("state.json is malformed: {reason}"),
        (Ok(Some(state)), _) if !state.is_success() => {
            format!("the status was \"{}\"", trodden_common::shorten(&state.status))
        }
        (_, Some(0)) => return None,
        (_, Some(code)) => format!("the command failed with exit code {code}"),
        (_, None) => "the command was ended by a signal".into(),
    })
}

fn doubts(state: &CommandState) -> impl Iterator<Item = String> {
    let idle = (state.transactions == Some(0))
        .then(|| "the run had zero transactions, so none are expected; draft again when it has work to do".to_owned());
    let troubled = state.system_exceptions.filter(|count| *count > 0).map(|count| {
        format!("the run had system exceptions ({count}), so the draft sets no limit on them; draft again without any")
    });
    idle.into_iter().chain(troubled)
}

fn duration_limit(observed: Duration) -> Time {
    let tripled = Duration::from_secs((observed * 3).as_secs_f64().ceil() as u64);
    Time(tripled.clamp(SHORTEST_DURATION, Time::LONGEST))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reported(status: &str, transactions: Option<u64>, system_exceptions: Option<u64>) -> CommandOutput {
        CommandOutput {
            exit_code: Some(0),
            state: Ok(Some(CommandState { status: status.into(), transactions, system_exceptions })),
            log: "Posted the invoices".into(),
            duration: Duration::from_secs(1),
        }
    }

    /// Each of `notes` is a part of the note in its place.
    #[track_caller]
    fn check(seen: CommandOutput, expected: &str, notes: &[&str]) {
        let (expect, actual) = expectations(&seen);
        assert_eq!(trodden_flow::yaml::inline(&expect), format!("{{ {expected} }}"));
        assert_eq!(actual.len(), notes.len(), "{actual:?}");
        assert!(actual.iter().zip(notes).all(|(note, part)| note.contains(part)), "{actual:?}");
    }

    #[test]
    fn a_good_run_gives_lower_bounds_and_no_exact_counts() {
        let expected = "status: success, min_transactions: 1, max_system_exceptions: 0, \
                        log_contains: Posted the invoices, duration_under: 30s";
        check(reported("success", Some(7), Some(0)), expected, &[]);
    }

    #[test]
    fn totals_that_are_not_reported_are_not_expected() {
        check(reported("OK", None, None), "status: OK, log_contains: Posted the invoices, duration_under: 30s", &[]);
    }

    #[test]
    fn the_duration_is_tripled() {
        let limit = |millis| duration_limit(Duration::from_millis(millis)).to_string();
        assert_eq!([limit(0), limit(10_000), limit(20_100), limit(80_000_000)], ["30s", "30s", "61s", "86400s"]);
    }

    #[test]
    fn a_status_that_is_no_success_is_not_blessed() {
        for status in ["failed", "partial", ""] {
            check(reported(status, None, None), "exit_code: 0", &["the status was", "only the status"]);
        }
    }

    #[test]
    fn a_bad_exit_is_not_blessed_whatever_the_status() {
        let ending = |exit_code| CommandOutput { exit_code, ..reported("success", Some(2), None) };
        check(ending(Some(3)), "status: success, min_transactions: 1", &["exit code 3"]);
        check(ending(None), "status: success, min_transactions: 1", &["signal"]);
    }

    #[test]
    fn zero_transactions_are_not_blessed() {
        let expected = "status: success, max_system_exceptions: 0, duration_under: 30s";
        check(reported("success", Some(0), Some(0)), expected, &["zero transactions"]);
    }

    #[test]
    fn an_exception_is_not_blessed() {
        let expected = "status: success, min_transactions: 1, duration_under: 30s";
        check(reported("success", Some(7), Some(2)), expected, &["system exceptions (2)"]);
    }

    #[test]
    fn it_says_when_only_the_status_is_left() {
        let notes = ["zero transactions", "system exceptions", "only the status"];
        check(reported("success", Some(0), Some(1)), "status: success, duration_under: 30s", &notes);
    }

    #[test]
    fn without_a_state_the_exit_code_and_the_log_count() {
        let seen = CommandOutput { state: Ok(None), ..reported("", None, None) };
        check(seen, "exit_code: 0, log_contains: Posted the invoices, duration_under: 30s", &["no state.json"]);
    }

    #[test]
    fn a_malformed_state_is_a_failure() {
        let seen = CommandOutput { state: Err("it is not JSON".into()), ..reported("", None, None) };
        check(seen, "exit_code: 0", &["malformed: it is not JSON", "only the status"]);
    }
}
