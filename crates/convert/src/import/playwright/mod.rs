//! Reads a Playwright spec by working through its code without a browser.
//!
//! `syntax` reduces the file to a small tree, `language` works out what can be known of it beforehand, and `api` turns
//! each call into Playwright into steps. Whatever depends on the page in a way that a flow cannot say is refused.

mod api;
mod language;
mod syntax;

use api::{Run, Suite};
use language::{Budget, Memory};
use trodden_flow::Source;

use super::Found;
use super::address::Addresses;
use super::problem::{Problem, Span};

struct Interpreter<'a> {
    source: &'a Source,
    memory: Memory,
    budget: Budget,
    /// Carry on with the next statement after a problem, to report them all. Off inside helpers, whose callers would
    /// go on with a wrong result.
    recovers: bool,
    addresses: Addresses,
    suite: Suite,
    /// The test that is being worked through, or the file's own code before that.
    run: Run,
}

pub(super) fn read(source: &Source) -> Result<Found, Vec<Problem>> {
    on_deep_stack(&source.text, || interpret(source)).map_err(|problem| vec![problem])?
}

/// Parsing takes more stack the deeper the text is nested.
pub(super) fn on_deep_stack<T: Send>(text: &str, work: impl FnOnce() -> T + Send) -> Result<T, Problem> {
    syntax::check_brackets(text)?;
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(syntax::stack_for(text)).spawn_scoped(scope, work) {
            Ok(running) => Ok(running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            Err(error) => Err(Problem::new(format!("no memory to parse the file: {error}"), Span::default())),
        }
    })
}

fn interpret(source: &Source) -> Result<Found, Vec<Problem>> {
    let program = syntax::parse(source)?;
    let mut interpreter = Interpreter {
        source,
        memory: Memory::default(),
        budget: Budget::default(),
        recovers: true,
        addresses: Addresses::default(),
        suite: Suite::default(),
        run: Run::default(),
    };
    let scope = interpreter.memory.new_scope(None);
    interpreter.run_all(&program, scope).map_err(|problem| vec![problem])?;
    interpreter.run_tests()
}

impl<'a> Interpreter<'a> {
    fn text_at(&self, span: Span) -> &'a str {
        span.source_text(&self.source.text)
    }

    fn warn(&mut self, warning: Problem) {
        self.run.draft.warnings.push(warning);
    }
}
