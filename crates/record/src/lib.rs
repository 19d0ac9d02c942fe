//! Recording a flow from somebody's use of the app.
//!
//! The page's script names elements and reports single actions. [`journal`] merges those into steps, `script` writes
//! them as a flow, and `session` connects the two to a browser: one of its own, or by `attached` that of a run.

mod alternatives;
mod attached;
mod codegen;
mod control;
mod file;
mod host;
mod journal;
mod notices;
mod picking;
mod remote;
mod script;
mod session;
mod stored;
mod tabs;

use std::collections::HashMap;
use std::path::PathBuf;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;
use trodden_common::Result;
use trodden_flow::Target;
use trodden_project::{AppOptions, Project, RecordingEngine};
use trodden_store::versions;

pub use self::alternatives::StepAlternative;
pub use self::attached::{AttachedRecorder, PageUse, RecordedSteps, RecorderInput};
pub use self::control::{Command, Control, Panel, Question};
pub use self::file::discard;
pub use self::picking::pick;
pub use self::stored::{Writes, make_unique};

#[derive(Clone, Default)]
pub struct RecordOptions {
    /// Where to begin: a whole address, or a path of the project's app.
    pub start: Option<String>,
    /// Without one, the flow goes among the project's, under its name.
    pub out: Option<PathBuf>,
    pub name: Option<String>,
    pub overwrite: bool,
    /// Who acts at first.
    pub person: Option<String>,
    pub engine: Option<RecordingEngine>,
    pub debugging_port: Option<u16>,
    /// The environment, the device and whether there is a window.
    pub app: AppOptions,
}

/// What a front end shows while the recording lasts.
#[derive(Clone, Copy, Debug)]
pub enum RecordEvent<'a> {
    Ready,
    /// All the steps so far, as lines of YAML. The last may still change.
    Steps(&'a [String]),
    Warning(&'a str),
    /// These two only for a recording that is streamed. The picture is a JPEG in base64.
    Picture(&'a str),
    Panel(&'a Panel),
}

/// A draft that is on disk, and what is known of it only in memory.
#[derive(Clone)]
pub struct Recording {
    pub path: PathBuf,
    /// The app's address, which the flow does not hold.
    pub url: String,
    pub steps: usize,
    /// The passwords that were typed, by the names that stand for them in the flow.
    pub secrets: HashMap<String, String>,
    /// Typed values that the app was seen to store.
    pub stored: Vec<String>,
    /// A password was typed, and the page was last seen to ask for none.
    pub has_signed_in: bool,
    /// Other targets that matched each step's element, by the step's position in the file.
    alternatives: HashMap<usize, Vec<Target>>,
}

/// Records until the person stops, the browser is closed or `cancel` fires. The draft is saved after every step.
pub async fn record(
    project: &Project,
    options: &RecordOptions,
    emit: &dyn Fn(RecordEvent<'_>),
    cancel: &CancellationToken,
) -> Result<Recording> {
    let draft = crate::file::RecordingFile::begin(project, options)?;
    // The history keeps what `overwrite` replaces.
    versions::notice(project, std::slice::from_ref(&draft.path)).await?;
    match options.engine.unwrap_or(project.config.recorder.engine) {
        RecordingEngine::Trodden => crate::session::record(project, options, draft, None, emit, cancel).await,
        RecordingEngine::Playwright => {
            trodden_runner::Feature::PlaywrightRecorder.require(options.app.browser(project)?)?;
            crate::codegen::record(project, options, draft, emit, cancel).await
        }
    }
}

/// Like [`record`], with no window: pictures are emitted, and the person's input comes through `controls`.
pub async fn record_streamed(
    project: &Project,
    options: &RecordOptions,
    controls: UnboundedReceiver<Control>,
    emit: &dyn Fn(RecordEvent<'_>),
    cancel: &CancellationToken,
) -> Result<Recording> {
    crate::session::record(
        project,
        options,
        crate::file::RecordingFile::begin(project, options)?,
        Some(controls),
        emit,
        cancel,
    )
    .await
}
