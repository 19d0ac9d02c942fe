//! Event handlers, and the objects that events give: dialogs, downloads, file choosers and responses.

use trodden_flow::{Action, Answer, Dialog, Upload};

use super::call::Constant;
use super::{Call, Handle, actions};
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::{Closure, Value};
use crate::import::problem::{Problem, Result, Span};

/// A handler is worked through once, where it is registered, to learn what it would do.
#[derive(Default)]
pub struct Handler {
    pub(super) has_answered: bool,
}

impl Interpreter<'_> {
    pub(super) fn listen(&mut self, tab: &str, call: &mut Call) -> Result<()> {
        let (Constant(event), handler) = (call.next()?, call.next()?);
        match event.as_str() {
            "dialog" => {
                let dialog = Dialog { always: call.name == "on", ..Dialog::default() };
                let index = self.emit(Some(tab), Action::Dialog(dialog), call)?;
                if !self.run_handler(&handler, Handle::Dialog(index), call.span)?.has_answered {
                    return Err(call.problem("this handler neither accepts nor dismisses the dialog"));
                }
            }
            "pageerror" => _ = self.run_handler(&handler, Handle::PageError, call.span)?,
            // These pass only if they do nothing but log.
            "console" | "request" | "response" | "requestfailed" | "requestfinished" => {
                self.run_handler(&handler, Handle::Other("an event of this kind"), call.span)?;
            }
            _ => return Err(Problem::unsupported(format!("a handler for `{event}`"), call.span)),
        }
        Ok(())
    }

    pub(super) fn run_handler(&mut self, handler: &Closure, event: Handle, span: Span) -> Result<Handler> {
        if self.run.handler.replace(Handler::default()).is_some() {
            return Err(Problem::unsupported("a handler inside a handler", span));
        }
        let result = self.call_helper(handler, vec![event.into()], span).and_then(|result| self.settle(result, span));
        let handler = self.run.handler.take().unwrap_or_default();
        result.map(|_| handler)
    }

    /// Whether and how often a handler runs is not known, so it may pass on only what stands for its event.
    pub fn check_change_in_handler(&self, value: &Value, span: Span) -> Result<()> {
        let stands_for_event = matches!(value, Value::Handle(Handle::PageError | Handle::DialogMessage(_)));
        if self.run.handler.is_some() && !stands_for_event {
            return Err(Problem::unsupported("a handler that changes the test's variables", span));
        }
        Ok(())
    }

    pub(super) fn call_event(&mut self, handle: &Handle, call: &mut Call) -> Result<Value> {
        let result = match (handle, call.name.as_str()) {
            (Handle::Dialog(index), "accept") => {
                if matches!(call.peek(), Some(Value::Handle(Handle::DialogDefault))) {
                    call.ignore_rest();
                }
                self.answer(*index, Answer::Accept, call.next_if(), call)?
            }
            (Handle::Dialog(_), "defaultValue") => Handle::DialogDefault,
            (Handle::Response(index), "ok") => Handle::ResponseIsOk(*index),
            (Handle::Dialog(index), "dismiss") => self.answer(*index, Answer::Dismiss, None, call)?,
            (Handle::Dialog(index), "message") => Handle::DialogMessage(*index),
            (Handle::Dialog(_), "type") => Handle::Other("a dialog's type"),
            (Handle::DialogAnswered, "catch") => call.next::<Closure>().map(|_| Handle::DialogAnswered)?,
            (Handle::PageError, "toString") => Handle::PageError,
            (Handle::Response(index), "status") => Handle::ResponseStatus(*index),
            (Handle::Download(index), "suggestedFilename") => Handle::DownloadName(*index),
            (Handle::Download(_), "saveAs") => {
                self.warn(call.problem("the download is not saved there; a flow can check its name and content"));
                return Ok(Value::Undefined);
            }
            (Handle::Chooser(index), "setFiles") => return self.choose_files(*index, call).map(|()| Value::Undefined),
            _ => return Err(call.unsupported()),
        };
        Ok(result.into())
    }

    fn answer(&mut self, index: usize, answer: Answer, value: Option<String>, call: &Call) -> Result<Handle> {
        let handler = self.run.handler.as_mut().filter(|handler| !handler.has_answered);
        handler.ok_or_else(|| call.problem("a dialog is answered once, in its handler"))?.has_answered = true;
        if let Action::Dialog(dialog) = self.run.action_mut(index) {
            (dialog.answer, dialog.value) = (answer, value);
        }
        Ok(Handle::DialogAnswered)
    }

    /// Turns the click that opened the chooser into the upload.
    fn choose_files(&mut self, index: usize, call: &mut Call) -> Result<()> {
        let Some((_, target)) = self.last_click(index).filter(|(last, _)| *last == index) else {
            return Err(Problem::unsupported("a step between opening a file chooser and `setFiles`", call.span));
        };
        *self.run.action_mut(index) =
            Action::Upload(Upload { target, files: actions::files(call)?, chooser: true, ..Upload::default() });
        self.run.open_choosers.retain(|(open, _)| *open != index);
        Ok(())
    }
}
