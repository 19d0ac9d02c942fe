//! One line that says what is being done. Where there is no terminal, each new thing gets a line of its own.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use trodden_common::count;
use trodden_store::RunEvent;

use super::DIM;
use crate::terminal::eprintln;

pub struct Activity {
    line: ProgressBar,
    began: Instant,
}

impl Activity {
    pub fn new() -> Self {
        Self::since(Instant::now())
    }

    pub fn since(began: Instant) -> Self {
        let style =
            ProgressStyle::with_template("{spinner:.cyan} {elapsed:.dim} {wide_msg}").expect("the template is fixed");
        let line = ProgressBar::no_length().with_style(style).with_elapsed(began.elapsed());
        line.enable_steady_tick(Duration::from_millis(100));
        Self { line, began }
    }

    pub fn is_drawn(&self) -> bool {
        !self.line.is_hidden()
    }

    pub fn tell(&self, doing: &str) {
        let doing = doing.replace(char::is_control, " ");
        if self.line.is_hidden() {
            eprintln!("{DIM}{:>4}s {doing}{DIM:#}", self.began.elapsed().as_secs());
        }
        self.line.set_message(doing);
    }

    pub fn show(&self, event: RunEvent<'_>) {
        match event {
            RunEvent::RunStarted { flows, .. } => {
                self.line.set_length(flows as u64);
                self.tell(&format!("verifying {}", count(flows, "flow")));
            }
            RunEvent::FlowFinished { result, .. } => {
                self.line.inc(1);
                let (done, all) = (self.line.position(), self.line.length().unwrap_or_default());
                let outcome =
                    result.proof.as_ref().map_or(result.verdict.to_string(), |proof| proof.strength.to_string());
                self.tell(&format!("verifying, {done} of {all}: {} ({outcome})", result.name));
            }
            _ => {}
        }
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}
