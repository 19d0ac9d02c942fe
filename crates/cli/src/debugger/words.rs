//! The commands of the debugger's prompt.

use trodden_app::debug::{Order, Phase, Remark, StepRef, View};

use crate::terminal::{BOLD, DIM};

/// Each with its short form, what it takes and what it does.
const COMMANDS: [(&str, &str, &str, &str); 19] = [
    ("step", "s", "", "Take the step, or try it again"),
    ("continue", "c", "", "Go on to the next failure or mark"),
    ("skip", "", "", "Pass the step over"),
    ("jump", "j", "LINE", "Go on from another step, earlier or later"),
    ("break", "b", "[LINE]", "Set a mark to stop at, or take it away"),
    ("list", "l", "", "Show the steps"),
    ("edit", "e", "[STEP]", "Change the step and try it; with no STEP, in your EDITOR"),
    ("delete", "", "", "Take the step out of the flow"),
    ("try", "t", "STEP", "Take a step of your own"),
    ("keep", "k", "", "Put the step that you tried into the flow"),
    ("pick", "p", "", "Click an element to get its target"),
    ("match", "m", "TARGET", "Show what a target matches"),
    ("use", "u", "[N|TARGET]", "Try the step with a target that you picked, matched or give"),
    ("record", "r", "", "Add the steps that you do in the page"),
    ("diff", "d", "", "Show the changes that are not saved"),
    ("undo", "", "", "Take the last change back"),
    ("save", "", "", "Write the changes to the flow, as a new version"),
    ("restart", "", "", "Clean up, and begin again with the changes"),
    ("quit", "q", "", "Clean up, and end"),
];

pub enum Command {
    Order(Order),
    EditInEditor,
    List,
    Diff,
    Help,
    Nothing,
}

/// The error never has the line, which may be a password that was meant for the page.
pub fn read(line: &str, view: &View) -> Result<Command, String> {
    let (word, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    let (word, rest) = (if word == "retry" { "step" } else { word }, rest.trim());
    match word {
        "" if matches!(view.phase, Phase::Picking | Phase::Recording) => return Ok(Command::Order(Order::Finish)),
        "" => return Ok(Command::Nothing),
        "help" | "h" | "?" => return Ok(Command::Help),
        _ => {}
    }
    let Some((name, _, takes, _)) = COMMANDS.into_iter().find(|(name, short, ..)| word == *name || word == *short)
    else {
        return Err(match trodden_flow::closest(word, COMMANDS.map(|(name, ..)| name)) {
            _ if word.ends_with(':') => "to take a step of your own, put `try` before it".into(),
            Some(meant) => format!("there is no such command; did you mean `{meant}`?"),
            None => "there is no such command; `help` lists them".into(),
        });
    };
    Ok(Command::Order(match (name, rest) {
        (_, rest) if takes.is_empty() && !rest.is_empty() => return Err(format!("`{name}` takes nothing after it")),
        ("list", _) => return Ok(Command::List),
        ("diff", _) => return Ok(Command::Diff),
        ("edit", "") if view.next.is_some() => return Ok(Command::EditInEditor),
        ("step", _) => Order::Step,
        ("continue", _) => Order::Continue,
        ("skip", _) => Order::Skip,
        ("jump", line) => Order::Jump(line.parse()?),
        ("break", "") => Order::Mark(view.next.map_or(StepRef::End, StepRef::Place)),
        ("break", line) => Order::Mark(line.parse()?),
        ("edit", step) => Order::Edit(step.to_owned()),
        ("delete", _) => Order::Delete,
        ("try", step) => Order::Try(step.to_owned()),
        ("keep", _) => Order::Keep,
        ("pick", _) => Order::Pick,
        ("match", target) => Order::Match(target.to_owned()),
        ("use", which) => Order::Retarget(target_meant(which, view)?),
        ("record", _) => Order::Record,
        ("undo", _) => Order::Undo,
        ("save", _) => Order::Save,
        ("restart", _) => Order::Restart,
        _ => Order::Quit,
    }))
}

fn target_meant(which: &str, view: &View) -> Result<String, String> {
    let Ok(number) = (if which.is_empty() { Ok(1) } else { which.parse::<usize>() }) else {
        return Ok(which.to_owned());
    };
    let offered = match &view.remark {
        Some(Remark::Picked(targets)) => &targets[..],
        Some(Remark::Matches { target, .. }) => std::slice::from_ref(target),
        _ => return Err("first `pick` an element or `match` a target, or give one".into()),
    };
    offered.get(number.wrapping_sub(1)).map(ToString::to_string).ok_or_else(|| format!("there is no target {number}"))
}

pub fn help() -> String {
    let line = |(name, short, takes, does): (&str, &str, &str, &str)| {
        format!("  {DIM}{short:1}{DIM:#}  {BOLD}{name}{BOLD:#} {takes:0$} {does}\n", 16 - name.len())
    };
    String::from_iter(COMMANDS.map(line))
        + "Steps and targets are written as in a flow: try click: { role: button, name: Save }\n"
}
