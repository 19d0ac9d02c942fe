//! What a page says unasked: console errors, uncaught errors and dialogs.

use serde_json::{Value, json};
use trodden_common::shorten;
use trodden_flow::Answer;

use crate::backend::state::{ContextState, keep_latest};
use crate::cdp::text;

pub(super) fn note_console(context: &mut ContextState, event: &Value) {
    let line = || shorten(&Vec::from_iter(event["args"].as_array().into_iter().flatten().map(describe)).join(" "));
    if event["type"] == "error" || event["type"] == "assert" {
        keep_latest(&mut context.log.console_errors, line());
    }
    context.trace_recorder.iter().for_each(|it| it.note_console(text(&event["type"]), line()));
    if context.setup.options.keeps_exchanges {
        keep_latest(&mut context.log.console, format!("{}: {}", text(&event["type"]), line()));
    }
}

pub(super) fn note_exception(context: &mut ContextState, event: &Value) {
    let details = &event["exceptionDetails"];
    let message = details.get("exception").map_or_else(|| text(&details["text"]).to_owned(), describe);
    let (log, message) = (&mut context.log, shorten(&message));
    context.trace_recorder.iter().for_each(|it| it.note_console("uncaught", message.clone()));
    // One that is thrown over and over must not push out another, which a flow may not excuse.
    if !log.uncaught_errors.contains(&message) {
        let before = log.uncaught_errors.len();
        keep_latest(&mut log.uncaught_errors, message);
        log.has_lost_errors |= log.uncaught_errors.len() <= before;
    }
}

/// A value as the console shows it. An error has its stack.
fn describe(object: &Value) -> String {
    match (object["description"].as_str(), object.get("value")) {
        (Some(description), _) => description.to_owned(),
        (None, Some(Value::String(text))) => text.clone(),
        (None, Some(other)) => other.to_string(),
        (None, None) => text(&object["type"]).to_owned(),
    }
}

/// An open dialog stops the page, so it is answered at once, from the plans that steps have left.
pub(super) fn answer_dialog(context: &mut ContextState, event: &Value) -> Value {
    let (kind, message) = (text(&event["type"]), text(&event["message"]));
    context.trace_recorder.iter().for_each(|it| it.note_console("dialog", format!("{kind}: {}", shorten(message))));
    let Some(plan) = context.dialog_plans.pop_front().or_else(|| context.standing_dialog_plan.clone()) else {
        if kind != "beforeunload" {
            keep_latest(&mut context.log.unplanned_dialogs, format!("{kind} \"{}\"", shorten(message)));
        }
        return json!({ "accept": kind == "beforeunload" });
    };
    if plan.dialog.message.as_ref().is_some_and(|wanted| !wanted.rule().matches(message)) {
        context.wrong_dialog.get_or_insert((plan, shorten(message)));
        return json!({ "accept": false });
    }
    json!({
        "accept": plan.dialog.answer == Answer::Accept,
        "promptText": plan.dialog.value.as_deref().unwrap_or(text(&event["defaultPrompt"])),
    })
}
