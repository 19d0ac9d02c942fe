//! What a page says unasked: console errors, uncaught errors and dialogs.

use trodden_common::shorten;
use trodden_flow::Answer;

use crate::backend::state::{ContextState, keep_latest};

pub(super) fn note_console(context: &mut ContextState, level: &str, text: &str) {
    if level == "error" || level == "assert" {
        keep_latest(&mut context.log.console_errors, shorten(text));
    }
    context.trace_recorder.iter().for_each(|it| it.note_console(level, shorten(text)));
    if context.setup.options.keeps_exchanges {
        keep_latest(&mut context.log.console, format!("{level}: {}", shorten(text)));
    }
}

pub(super) fn note_exception(context: &mut ContextState, message: &str) {
    let (log, message) = (&mut context.log, shorten(message));
    context.trace_recorder.iter().for_each(|it| it.note_console("uncaught", message.clone()));
    // One that is thrown over and over must not push out another, which a flow may not excuse.
    if !log.uncaught_errors.contains(&message) {
        let before = log.uncaught_errors.len();
        keep_latest(&mut log.uncaught_errors, message);
        log.has_lost_errors |= log.uncaught_errors.len() <= before;
    }
}

/// An open dialog stops the page, so it is answered at once, from the plans that steps have left. Gives whether it is
/// accepted, and what is typed into it.
pub(super) fn answer_dialog(context: &mut ContextState, kind: &str, message: &str) -> (bool, Option<String>) {
    context.trace_recorder.iter().for_each(|it| it.note_console("dialog", format!("{kind}: {}", shorten(message))));
    let Some(plan) = context.dialog_plans.pop_front().or_else(|| context.standing_dialog_plan.clone()) else {
        if kind != "beforeunload" {
            keep_latest(&mut context.log.unplanned_dialogs, format!("{kind} \"{}\"", shorten(message)));
        }
        return (kind == "beforeunload", None);
    };
    if plan.dialog.message.as_ref().is_some_and(|wanted| !wanted.rule().matches(message)) {
        context.wrong_dialog.get_or_insert((plan, shorten(message)));
        return (false, None);
    }
    (plan.dialog.answer == Answer::Accept, plan.dialog.value)
}
