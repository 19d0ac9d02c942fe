//! Shows a recording's steps as they come. The last is printed only once the next has come, as it may still change.

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use trodden_app::record::RecordEvent;

use super::{DIM, WARN};
use crate::terminal::{eprintln, println};

pub struct StepList {
    latest: ProgressBar,
    /// The steps, and how many of them have been printed.
    known: Mutex<(Vec<String>, usize)>,
}

impl StepList {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{prefix:>3.dim} {wide_msg}").expect("the template is fixed");
        Self { latest: ProgressBar::no_length().with_style(style), known: Mutex::default() }
    }

    pub fn show(&self, event: RecordEvent<'_>) {
        match event {
            RecordEvent::Ready => {
                println!("Recording. Use the app; then press Stop, close the window or press Ctrl-C.\n")
            }
            RecordEvent::Picture(_) | RecordEvent::Panel(_) => {}
            RecordEvent::Warning(text) => self.latest.suspend(|| eprintln!("{WARN}warning{WARN:#}: {text}")),
            RecordEvent::Steps(steps) => {
                self.print(steps, steps.len().saturating_sub(1));
                self.latest.set_prefix(steps.len().to_string());
                self.latest.set_message(steps.last().cloned().unwrap_or_default());
                self.latest.force_draw();
            }
        }
    }

    pub fn finish(&self) {
        self.latest.finish_and_clear();
        let steps = self.known.lock().0.clone();
        self.print(&steps, steps.len());
    }

    fn print(&self, steps: &[String], settled: usize) {
        let (known, printed) = &mut *self.known.lock();
        let same = known.iter().zip(steps).take(*printed).take_while(|(old, new)| old == new).count();
        self.latest.suspend(|| {
            if same < *printed {
                println!("    {DIM}(taken back from step {}){DIM:#}", same + 1);
            }
            for (index, step) in steps.iter().enumerate().take(settled).skip(same) {
                println!("{DIM}{:>3}{DIM:#} {step}", index + 1);
            }
        });
        (*known, *printed) = (steps.to_vec(), settled.max(same));
    }
}
