//! Why a step, or the browser, has failed.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;
use trodden_flow::Target;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no Chromium was found; run `trodden doctor` to see how to get one")]
    NoBrowser,
    #[error("no Firefox was found; run `trodden doctor --browser firefox` to see how to get one")]
    NoFirefox,
    /// With the variable that names it.
    #[error("cannot start {}: there is no such program; {} names it", .0.display(), .1)]
    NoNamedBrowser(PathBuf, &'static str),
    #[error("cannot start {}: {reason}", executable.display())]
    Launch { executable: PathBuf, reason: String },
    #[error("the browser closed or was killed")]
    BrowserGone,
    #[error("the browser's process for the page crashed or was killed")]
    PageCrashed,
    #[error("the browser refused {method}: {message}")]
    Protocol { method: &'static str, message: String },
    /// The document went away under a call. Steps try again on the next one.
    #[error("the page navigated away in the middle of the step")]
    DocumentGone,
    #[error("the tab has been closed")]
    TabClosed,
    #[error("the page stopped responding")]
    Unresponsive,
    #[error("cannot open {url}: {reason}")]
    Navigation { url: String, reason: crate::NetworkError },
    #[error("the server answered with status {0}")]
    ServerError(u16),
    /// Something that the step leans on has failed, and it is neither the app nor the browser.
    #[error("{0}")]
    Service(String),
    /// The step's time ran out.
    #[error("{0}")]
    Blocked(Box<Blocked>),
    /// The step cannot work on this page, however long it waits.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// True if the error says nothing about the app or the flow.
    pub fn is_browser_fault(&self) -> bool {
        matches!(
            self,
            Self::Service(_)
                | Self::NoBrowser
                | Self::NoFirefox
                | Self::NoNamedBrowser(..)
                | Self::Launch { .. }
                | Self::BrowserGone
                | Self::PageCrashed
                | Self::Protocol { .. }
        )
    }

    pub(crate) fn blocked(target: Option<&Target>, obstacle: Obstacle) -> Self {
        Self::Blocked(Box::new(Blocked { target: target.cloned(), obstacle, nearest: Vec::new() }))
    }

    pub(crate) fn no_time_zone(zone: &str) -> Self {
        Self::Service(format!("`{zone}` is not a time zone; write one such as Europe/Paris"))
    }

    /// A timeout that is about no one element.
    pub fn waiting(actual: impl Into<String>) -> Self {
        Self::blocked(None, Obstacle::Differs { actual: actual.into() })
    }
}

/// What stood in a step's way when its time ran out.
#[derive(Debug)]
pub struct Blocked {
    /// The step's target, or the frame or container that it is in.
    pub target: Option<Target>,
    pub obstacle: Obstacle,
    /// The elements most like a target that matches nothing.
    pub nearest: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Obstacle {
    NoMatch,
    Ambiguous { count: usize, matches: Vec<String> },
    Hidden,
    Disabled,
    ReadOnly,
    Moving,
    OffScreen,
    Covered { by: String },
    Unfocused { focused: String },
    Undelivered,
    NoOption { options: Vec<String> },
    Differs { actual: String },
}

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let it = self.target.as_ref().map_or_else(|| "the page".to_owned(), Target::to_string);
        match &self.obstacle {
            Obstacle::NoMatch => write!(f, "nothing matches {it}"),
            Obstacle::Ambiguous { count, .. } => write!(f, "{count} elements match {it}"),
            Obstacle::Hidden => write!(f, "{it} is hidden"),
            Obstacle::Disabled => write!(f, "{it} is disabled"),
            Obstacle::ReadOnly => write!(f, "{it} is read-only"),
            Obstacle::Moving => write!(f, "{it} keeps moving"),
            Obstacle::OffScreen => write!(f, "{it} cannot be scrolled into view"),
            Obstacle::Covered { by } => write!(f, "{it} is covered by {by}"),
            Obstacle::Unfocused { focused } => write!(f, "{it} does not take the focus, which is on {focused}"),
            Obstacle::Undelivered => write!(f, "the input does not reach {it}"),
            Obstacle::NoOption { .. } => write!(f, "{it} offers no such option"),
            Obstacle::Differs { actual } => f.write_str(actual),
        }
    }
}

impl From<Error> for trodden_common::Error {
    fn from(error: Error) -> Self {
        Self::Browser(error.to_string())
    }
}
