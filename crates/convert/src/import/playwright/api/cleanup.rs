//! `withCleanup` of the support module.

use super::Call;
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

impl Interpreter<'_> {
    pub(super) fn with_cleanup(&mut self, call: &mut Call) -> Result<Value> {
        let (steps, cleanup) = (call.next()?, call.next()?);
        self.run.draft.cleanup_unless_passed = call.next_if::<String>().is_some();
        // A flow's cleanup runs whichever of its steps fails, and this one would not.
        if !self.run.draft.steps.is_empty() {
            return Err(Problem::unsupported("a step before `withCleanup`", call.span));
        }
        self.call_helper(&steps, Vec::new(), call.span)?;
        self.run.draft.cleanup_from = Some(self.run.draft.steps.len());
        self.call_helper(&cleanup, Vec::new(), call.span)?;
        self.run.draft.is_closed = true;
        Ok(Value::Undefined)
    }
}
