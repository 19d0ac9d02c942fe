//! Exit codes, which are part of the command's contract, and the signals that end a run.

use std::process::ExitCode;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use trodden_common::Error;
use trodden_store::Totals;

use crate::terminal::eprintln;
use crate::terminal::{self, BAD};

pub const HELP: &str = "Exit codes: 0 passed, 1 a flow failed, 2 bad input or nothing to run, \
                        3 the browser, the connection to the app or Trodden failed, 130 interrupted.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    FlowFailed = 1,
    BadInput = 2,
    CouldNotRun = 3,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// An incomplete run comes first: its failures cannot be taken for all that there are.
impl From<Totals> for Exit {
    fn from(totals: Totals) -> Self {
        match totals {
            Totals { cancelled: 1.., .. } => Self::Interrupted,
            Totals { errors: 1.., .. } => Self::CouldNotRun,
            Totals { failed: 1.., .. } => Self::FlowFailed,
            Totals { passed: 0, healed: 0, flaky: 0, quarantined: 0, .. } => Self::BadInput,
            _ => Self::Passed,
        }
    }
}

/// Prints an error that ended the command.
pub fn report(error: &anyhow::Error) -> Exit {
    match error.downcast_ref() {
        Some(Error::Files(problems)) => terminal::print_diagnostics(problems),
        Some(known) => eprintln!("{BAD}error{BAD:#}: {known}"),
        None => eprintln!("{BAD}error{BAD:#}: {error:#}"),
    }
    match error.downcast_ref() {
        Some(Error::Overdue(_)) => Exit::FlowFailed,
        Some(known) if known.is_bad_input() => Exit::BadInput,
        _ => Exit::CouldNotRun,
    }
}

/// A bug in Trodden must not look like a failing flow. Browsers end by themselves when their pipes close.
pub fn report_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        std::process::exit(Exit::CouldNotRun as i32);
    }));
}

/// Ctrl-C, and requests to terminate. Each ends the work at hand; one that finds it ended already ends the process,
/// unless that would leave files half changed.
pub struct Interrupts(Arc<Mutex<CancellationToken>>);

impl Interrupts {
    pub fn listen() -> std::io::Result<Self> {
        #[cfg(unix)]
        let (mut interrupt, mut terminate) = {
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        #[cfg(windows)]
        let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);

        let current = Arc::new(Mutex::new(CancellationToken::new()));
        let watched = Arc::clone(&current);
        tokio::spawn(async move {
            loop {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
                if watched.lock().is_cancelled() && !trodden_project::changes::are_under_way() {
                    std::process::exit(Exit::Interrupted as i32);
                }
                watched.lock().cancel();
            }
        });
        Ok(Self(current))
    }

    /// What the next interrupt will cancel.
    pub fn next(&self) -> CancellationToken {
        let mut current = self.0.lock();
        if current.is_cancelled() {
            *current = CancellationToken::new();
        }
        current.clone()
    }

    /// An interrupt during `ask` ends the process, and the work at hand goes on after it.
    pub fn while_asking<T>(&self, ask: impl FnOnce() -> T) -> T {
        let ended = CancellationToken::new();
        ended.cancel();
        let work = std::mem::replace(&mut *self.0.lock(), ended);
        let answer = ask();
        *self.0.lock() = work;
        answer
    }

    /// Until the next piece of work begins, an interrupt ends the process. For while a question is being asked.
    pub fn pause(&self) {
        self.0.lock().cancel();
    }
}
