//! A recording that is under way, or has just ended.

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use trodden_app::record::{Control, Panel, Recording};
use trodden_project::AppOptions;

pub struct Recorder {
    pub controls: mpsc::UnboundedSender<Control>,
    /// The latest, as a JPEG in base64.
    pub picture: watch::Sender<String>,
    pub view: Mutex<View>,
    /// For the files that the person gives the page.
    pub uploads: tempfile::TempDir,
    pub options: AppOptions,
}

#[derive(Default)]
pub struct View {
    pub steps: Vec<String>,
    pub panel: Panel,
    pub warning: Option<String>,
    pub ended: Option<Recording>,
}
