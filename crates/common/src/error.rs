//! The error that ends a command.

use std::path::Path;

use trodden_flow::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why work could not be done at all. A flow that fails is a result, not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Everything that is wrong in the user's files.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"))]
    Files(Vec<Diagnostic>),
    /// What was asked for cannot be done as asked.
    #[error("{0}")]
    Request(String),
    /// The work would change data on another machine, or what a suite runs, and nobody has allowed that. `hint` says how they can.
    #[error("{warning}; if that is safe, {hint}")]
    NeedsConsent { warning: String, hint: &'static str },
    /// The user was asked for that, and has said no.
    #[error("nothing was done")]
    Declined,
    /// A command that was tried outside any flow did not end in time.
    #[error("{0}")]
    Overdue(String),
    /// The browser, or the connection to the app, failed.
    #[error("{0}")]
    Browser(String),
    #[error("the app did not start: {0}")]
    App(String),
    /// The model's provider failed, or could not be reached.
    #[error("{0}")]
    Model(String),
    #[error("{0}")]
    Download(String),
    /// The team's server, its queue or GitHub failed, or could not be reached.
    #[error("{0}")]
    Team(String),
    #[error("Playwright cannot be used: {0}")]
    Playwright(String),
    #[error("the run history in .trodden cannot be used: {0}")]
    Store(String),
    #[error("cannot write {path}: {reason}")]
    Write { path: String, reason: String },
}

impl Error {
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Files(_) | Self::Request(_) | Self::NeedsConsent { .. } | Self::Declined)
    }

    pub fn writing<E: ToString>(path: &Path) -> impl FnOnce(E) -> Self {
        move |error| Self::Write { path: path.display().to_string(), reason: error.to_string() }
    }
}

impl From<Vec<Diagnostic>> for Error {
    /// A flow that several others use would have its problems listed once for each.
    fn from(problems: Vec<Diagnostic>) -> Self {
        let mut seen = std::collections::HashSet::new();
        Self::Files(
            problems.into_iter().filter(|it| seen.insert((it.location.to_string(), it.message.clone()))).collect(),
        )
    }
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        Self::Files(vec![problem])
    }
}

/// Writes a file whole or not at all.
pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    trodden_flow::fs::write_atomically(path, content).map_err(Error::writing(path))
}
