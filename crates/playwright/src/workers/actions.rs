//! Playwright's calls as the actions of a flow, by which the policy is told what each is about.

use trodden_flow::{Action, Choice, List, Press, Target, Toggle, Upload};
use trodden_proof::Kind;

use super::Call;

/// Absent for a check. `value` is the call's, with its stand-ins.
pub fn action_of(call: &Call, value: String) -> Option<(Action, Kind)> {
    let target = Target::by_css(call.selector.clone());
    let action = match &*call.method {
        "expect" | "expectScreenshot" | "waitForSelector" | "waitForFunction" => return None,
        "goto" => return Some((Action::goto(value), Kind::Opens(false))),
        "reload" | "goBack" | "goForward" => return Some((Action::Reload {}, Kind::Shows)),
        "fill" | "type" | "keyboardType" | "keyboardInsertText" => Action::fill(&target, value),
        "press" | "keyboardPress" => Action::Press(Press { target, key: value }),
        "selectOption" => Action::select(&target, Choice::Either(value)),
        "check" => Action::Check(Toggle { target, ..Toggle::default() }),
        "uncheck" => Action::Uncheck(Toggle { target, ..Toggle::default() }),
        "setInputFiles" => Action::Upload(Upload { target, files: List(vec![value]), ..Upload::default() }),
        _ => Action::click(&target),
    };
    Some((action, Kind::Acts))
}

/// True if its value is the test's own choice, and so may be made up anew in each run.
pub fn enters_text(call: &Call) -> bool {
    ["fill", "type", "keyboardType", "keyboardInsertText", "setInputFiles"].contains(&&*call.method)
}
