//! What a front end sends to a recording, and what it shows around its picture.

use std::path::PathBuf;

use serde::Deserialize;
use trodden_browser::RemoteInput;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Point,
    ExpectAddress,
    Screenshot(String),
    ActAs(String),
    Insert(String),
    Undo,
    Pause,
    Stop,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Touch(RemoteInput),
    Command(Command),
    /// An address, as it would be typed into the browser.
    Open(String),
    /// Back for -1, forward for 1, and 0 reloads.
    Travel(isize),
    /// Shows the tab with this id.
    Show(String),
    /// Of the options that were last asked about.
    Choose(usize),
    /// They must last as long as the recording.
    #[serde(skip)]
    Files(Vec<PathBuf>),
}

/// What the browser would have shown in a window of its own.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Dialog { of: String, message: String, text: String },
    Files,
    Options { labels: Vec<String> },
}

/// How things stand, for the controls around the picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Panel {
    pub is_paused: bool,
    pub is_pointing: bool,
    pub address: String,
    pub width: u32,
    pub height: u32,
    /// Each tab's id, its name, and whether it is shown.
    pub tabs: Vec<(String, String, bool)>,
    pub people: Vec<String>,
    /// The acting person's values that can be typed.
    pub values: Vec<&'static str>,
    pub question: Option<Question>,
}
