//! A recording that is under way, or has just ended.

use parking_lot::Mutex;
use trodden_app::record::{Panel, Recording};
use trodden_project::AppOptions;

use super::screen::Screen;

pub struct Recorder {
    pub screen: Screen,
    pub view: Mutex<View>,
    pub options: AppOptions,
}

#[derive(Default)]
pub struct View {
    pub steps: Vec<String>,
    pub panel: Panel,
    pub warning: Option<String>,
    pub ended: Option<Recording>,
}
