//! Prints what the debugger tells, line after line, around a prompt that may be waiting.

use std::fmt::Write;
use std::io::IsTerminal;
use std::path::PathBuf;

use parking_lot::Mutex;
use trodden_app::debug::{DebugEvent, Ending, Phase, Remark, StepLine, StepState, View};
use trodden_common::count;
use trodden_store::Attempt;
use trodden_store::report::{self, DetailKind};

use crate::terminal::{BAD, BOLD, DIM, GOOD, WARN, one_line, print};

pub struct Printer {
    root: PathBuf,
    /// Somebody types at the terminal that this prints to.
    is_interactive: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    view: View,
    is_reading: bool,
    has_hinted: bool,
    is_offering: bool,
    /// The changes that the last flow ended with, until they are saved or it is restarted.
    unsaved: String,
}

impl Printer {
    pub fn new(root: PathBuf) -> Self {
        let is_interactive = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        Self { root, is_interactive, state: Mutex::default() }
    }

    pub fn view(&self) -> View {
        self.state.lock().view.clone()
    }

    pub fn show(&self, event: DebugEvent<'_>) {
        let text = match event {
            DebugEvent::View(view) => return self.follow(view),
            DebugEvent::Began(view) => {
                format!("Debugging {BOLD}{}{BOLD:#} {DIM}{}{DIM:#}\n\n", one_line(&view.name), view.path)
            }
            DebugEvent::Took(step) => step_line(step, false),
            DebugEvent::Failed(attempt) => format!("\n{}\n", report::explain(attempt, &self.root, true)),
            DebugEvent::Stopped(view) => self.stop(view),
            DebugEvent::Remark(remark) => self.remark(remark),
            DebugEvent::Ended(view) => self.ending(view),
            DebugEvent::Ready => self.offer_saving(),
            DebugEvent::Picture(_) | DebugEvent::Panel(_) => return,
        };
        self.print(&text);
    }

    pub fn prompt(&self) {
        self.state.lock().is_reading = true;
        self.print("");
    }

    /// `typed` is absent at the end of the input.
    pub fn end_prompt(&self, typed: Option<&str>) {
        self.state.lock().is_reading = false;
        if self.is_interactive && typed.is_none() {
            print!("\n");
        }
    }

    pub fn refuse(&self, why: impl std::fmt::Display) {
        self.print(&format!("{BAD}error{BAD:#}: {why}\n"));
    }

    pub fn list(&self) {
        let view = self.view();
        let mut text = String::new();
        for (at, step) in view.steps.iter().enumerate() {
            if step.is_cleanup && !view.steps[at - 1].is_cleanup {
                _ = writeln!(text, "    {DIM}cleanup:{DIM:#}");
            }
            text += &step_line(step, view.next == Some(at));
        }
        self.print(&text);
    }

    pub fn marks(&self) {
        let marked = Vec::from_iter(self.view().steps.into_iter().filter(|step| step.is_marked).map(|step| step.place));
        let places = if marked.is_empty() { "no line".to_owned() } else { marked.join(", ") };
        self.print(&format!("{DIM}Marked: {places}{DIM:#}\n"));
    }

    pub fn diff(&self) {
        let changes = changes_of(&self.view());
        self.print(if changes.is_empty() { "There are no changes.\n" } else { &changes });
    }

    /// Changes that were dropped are printed, so that none is lost.
    pub fn finish(&self) {
        let (was_reading, unsaved) = {
            let state = &mut *self.state.lock();
            (std::mem::take(&mut state.is_reading), std::mem::take(&mut state.unsaved))
        };
        if was_reading && self.is_interactive {
            clear_line();
        }
        if !unsaved.is_empty() {
            print!("\nThese changes were not saved:\n{unsaved}");
        }
    }

    /// Says what a new phase wants of the person, and prints the steps that are being recorded.
    fn follow(&self, view: &View) {
        if view.phase == Phase::Starting {
            self.state.lock().unsaved.clear();
        }
        let old = std::mem::replace(&mut self.state.lock().view, view.clone());
        let mut text = match view.phase {
            phase if phase == old.phase => String::new(),
            Phase::CleaningUp => format!("{DIM}Cleaning up.{DIM:#}\n"),
            Phase::Picking => format!("{DIM}Click an element in the page. Enter gives up.{DIM:#}\n"),
            Phase::Recording => format!("{DIM}Recording. Use the page; then press Enter here, or Stop there.{DIM:#}\n"),
            _ => String::new(),
        };
        // The last may still change, as it does with each key.
        for line in
            view.recorded.iter().take(view.recorded.len().saturating_sub(1)).skip(old.recorded.len().saturating_sub(1))
        {
            _ = writeln!(text, "    {DIM}{}{DIM:#}", one_line(line));
        }
        if view.phase != old.phase {
            self.state.lock().is_offering = false;
        }
        if !text.is_empty() || view.phase != old.phase {
            self.print(&text);
        }
    }

    fn stop(&self, view: &View) -> String {
        let mut text = match view.next.map(|at| &view.steps[at]) {
            Some(step) => step_line(step, true),
            None => format!(
                "  {BOLD}→{BOLD:#} the end. {DIM}Add steps with `record` or `try`, or finish with `continue`.{DIM:#}\n"
            ),
        };
        if !std::mem::replace(&mut self.state.lock().has_hinted, true) {
            let pointing = if view.is_page_visible { "pick, record" } else { "match TARGET" };
            _ = writeln!(
                text,
                "{DIM}step, continue, edit STEP, try STEP, {pointing}, save, quit; `help` has all{DIM:#}"
            );
        }
        text
    }

    fn remark(&self, remark: &Remark) -> String {
        let mut text = String::new();
        match remark {
            Remark::Picked(targets) => {
                for (number, target) in (1..).zip(targets) {
                    _ = writeln!(text, "  {DIM}{number}{DIM:#} {}", one_line(target));
                }
                if self.state.lock().view.has_target {
                    _ = writeln!(text, "{DIM}`use` tries the step with the first, and `use N` with another.{DIM:#}");
                }
            }
            Remark::Matches { count: 0, elements, .. } => {
                _ = writeln!(text, "Nothing matches.");
                elements.iter().for_each(|element| _ = writeln!(text, "{:>12}: {}", "nearest", one_line(element)));
            }
            Remark::Matches { count: all, elements, .. } => {
                _ = writeln!(text, "{} match{}:", count(*all, "element"), if *all == 1 { "es" } else { "" });
                elements.iter().for_each(|element| _ = writeln!(text, "    {}", one_line(element)));
                if *all > elements.len() {
                    _ = writeln!(text, "    {DIM}and {} more{DIM:#}", all - elements.len());
                }
            }
            Remark::Tried { step, failure: None } => {
                _ = writeln!(text, "  {GOOD}✓{GOOD:#} {} {DIM}`keep` puts it into the flow{DIM:#}", one_line(step));
            }
            Remark::Tried { failure: Some(attempt), .. } => text = self.trial_failure(attempt),
            Remark::Recorded(steps) => {
                steps.iter().for_each(|step| _ = writeln!(text, "  {GOOD}+{GOOD:#} {}", one_line(step)))
            }
            Remark::Saved { versions, unkept_secrets } => {
                self.state.lock().unsaved.clear();
                for (path, number) in versions {
                    _ = writeln!(text, "Saved {BOLD}{path}{BOLD:#} as version {number}.");
                }
                for name in unkept_secrets {
                    _ = writeln!(
                        text,
                        "The flow reads its password from {name}. Set that, or run: {BOLD}trodden vault set {name}{BOLD:#}"
                    );
                }
            }
            Remark::Note(note) => _ = writeln!(text, "{DIM}{note}{DIM:#}"),
            Remark::Warning(warning) => _ = writeln!(text, "{WARN}warning{WARN:#}: {}", one_line(warning)),
        }
        text
    }

    /// The step is on no line of the file.
    fn trial_failure(&self, attempt: &Attempt) -> String {
        let Some(failure) = &attempt.failure else { return report::explain(attempt, &self.root, true) };
        let mut text = format!("{BAD}error{BAD:#}: {}\n", one_line(&failure.message));
        failure.help.iter().for_each(|help| _ = writeln!(text, "{:>12}: {help}", "help"));
        for detail in report::details(attempt, &self.root).iter().filter(|detail| detail.kind != DetailKind::Step) {
            _ = writeln!(text, "{:>12}: {}", detail.label, one_line(detail.text.lines().next().unwrap_or_default()));
        }
        text
    }

    fn ending(&self, view: &View) -> String {
        let Phase::Ended(ending) = view.phase else { return String::new() };
        let colour = match ending {
            Ending::Passed => GOOD,
            Ending::Failed => BAD,
            Ending::Helped | Ending::Unfinished | Ending::Broken => WARN,
        };
        let mut text = format!("\n{} {colour}{ending}{colour:#}.\n", one_line(&view.name));
        if ending == Ending::Helped && view.changes.is_empty() {
            _ = writeln!(
                text,
                "{DIM}To see whether it passes by itself: trodden run {}{DIM:#}",
                self.root.join(&view.path).display()
            );
        }
        self.state.lock().unsaved = changes_of(view);
        text
    }

    /// The flow has ended with changes, and what is to become of them is asked once.
    fn offer_saving(&self) -> String {
        let state = &mut *self.state.lock();
        if !matches!(state.view.phase, Phase::Ended(_)) || std::mem::replace(&mut state.is_offering, true) {
            return String::new();
        }
        format!(
            "Your changes are not saved. {DIM}`diff` shows them, `save` writes them, and `quit` drops them.{DIM:#}\n"
        )
    }

    /// A prompt that is waiting is taken away, and put back after the text.
    fn print(&self, text: &str) {
        let state = self.state.lock();
        if !(state.is_reading && self.is_interactive) {
            return print!("{text}");
        }
        let word = match state.view.phase {
            Phase::Picking => Some("picking"),
            Phase::Recording => Some("recording"),
            Phase::Stopped => Some("debug"),
            _ => state.is_offering.then_some("debug"),
        };
        clear_line();
        print!("{text}{}", word.map(|word| format!("{BOLD}{word}>{BOLD:#} ")).unwrap_or_default());
    }
}

/// Past the printing macros, which drop all codes where there is to be no colour.
fn clear_line() {
    _ = std::io::Write::write_all(&mut std::io::stdout(), b"\r\x1b[K");
}

fn step_line(step: &StepLine, is_next: bool) -> String {
    let state = match step.state {
        _ if is_next => format!("{BOLD}→{BOLD:#}"),
        StepState::Passed => format!("{GOOD}✓{GOOD:#}"),
        StepState::Failed => format!("{BAD}✗{BAD:#}"),
        StepState::Skipped => format!("{DIM}-{DIM:#}"),
        StepState::Waiting => " ".into(),
    };
    let mark = if step.is_marked { format!("{BAD}●{BAD:#}") } else { " ".into() };
    let remark = match step {
        StepLine { is_changed: true, .. } => format!("  {WARN}changed{WARN:#}"),
        StepLine { is_implied: true, .. } => format!("  {DIM}implied{DIM:#}"),
        _ => String::new(),
    };
    let indent = "  ".repeat(step.depth);
    format!("{mark} {state} {indent}{DIM}{:>3}{DIM:#} {}{remark}\n", step.place, one_line(&step.text))
}

fn changes_of(view: &View) -> String {
    let coloured = |line: &str| match line.bytes().next() {
        _ if line.starts_with("+++") || line.starts_with("---") => format!("{BOLD}{line}{BOLD:#}\n"),
        Some(b'+') => format!("{GOOD}{line}{GOOD:#}\n"),
        Some(b'-') => format!("{BAD}{line}{BAD:#}\n"),
        _ => format!("{line}\n"),
    };
    view.changes.iter().flat_map(|(_, diff)| diff.lines()).map(coloured).collect()
}
