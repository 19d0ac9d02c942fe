//! How things stand, and what happens, for a front end to show. All text is masked.

use std::fmt;

use trodden_common::Masked;
use trodden_record::Panel;
use trodden_store::Attempt;

#[derive(Clone, Default)]
pub struct View {
    pub name: Masked,
    /// From the project's root.
    pub path: String,
    pub phase: Phase,
    pub steps: Vec<StepLine>,
    /// The place in `steps` of the one that is next. Absent after the last that is no cleanup's.
    pub next: Option<usize>,
    /// That step as YAML, to be edited.
    pub text: Masked,
    pub has_target: bool,
    /// Why it has stopped there.
    pub failure: Option<Attempt>,
    pub remark: Option<Remark>,
    /// The steps of a recording that is under way.
    pub recorded: Vec<Masked>,
    /// For each file with changes that are not saved: its path, and a unified diff.
    pub changes: Vec<(String, Masked)>,
    pub can_undo: bool,
    /// There is a window, or the page is streamed.
    pub is_page_visible: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// The browser starts, and people sign in.
    #[default]
    Starting,
    Running,
    Stopped,
    Picking,
    Recording,
    CleaningUp,
    /// While there are changes, orders to save them, to restart or to quit are still taken.
    Ended(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// As it is written, with no failure and nobody's help.
    Passed,
    /// It has reached its end, but not so.
    Helped,
    Failed,
    /// It was left before its end, and nothing had failed.
    Unfinished,
    /// The browser, or the connection to the app, failed.
    Broken,
}

#[derive(Clone)]
pub struct StepLine {
    /// Its line, after its file's name if that is a part's.
    pub place: String,
    /// As it is written, on one line.
    pub text: Masked,
    pub intent: Option<Masked>,
    /// How many `use` steps it is inside of.
    pub depth: usize,
    pub state: StepState,
    pub is_marked: bool,
    /// It differs from what the file has.
    pub is_changed: bool,
    /// The file does not spell it out.
    pub is_implied: bool,
    pub is_cleanup: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepState {
    #[default]
    Waiting,
    Passed,
    Failed,
    Skipped,
}

/// The answer to an order.
#[derive(Clone)]
pub enum Remark {
    /// The element's targets, the best first.
    Picked(Vec<Masked>),
    /// The first few `elements` are described. If `count` is 0, they are those that are most like the target.
    Matches {
        target: Masked,
        count: usize,
        elements: Vec<Masked>,
    },
    Tried {
        step: Masked,
        failure: Option<Box<Attempt>>,
    },
    /// The steps of a recording that has just ended.
    Recorded(Vec<Masked>),
    /// Each file's path with the number of its new version, and the names of the passwords that have yet to be kept.
    Saved {
        versions: Vec<(String, u32)>,
        unkept_secrets: Vec<String>,
    },
    Note(Masked),
    Warning(Masked),
}

#[derive(Clone, Copy)]
pub enum DebugEvent<'a> {
    /// Anything in it may have changed. The other events say what has, for a front end that prints line after line.
    View(&'a View),
    Began(&'a View),
    Took(&'a StepLine),
    Failed(&'a Attempt),
    /// It is at another step than when the person last heard, or has been running.
    Stopped(&'a View),
    Remark(&'a Remark),
    /// An order is awaited. It is told after each, whether or not that was accepted.
    Ready,
    Ended(&'a View),
    /// These two only if the page is streamed. The picture is a JPEG in base64.
    Picture(&'a str),
    Panel(&'a Panel),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Helped => "reached its end with your help, which is no pass",
            Self::Failed => "failed",
            Self::Unfinished => "was left before its end",
            Self::Broken => "could not run",
        })
    }
}
