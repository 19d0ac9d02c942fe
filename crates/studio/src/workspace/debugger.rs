//! A flow that is being debugged, or has just been.

use parking_lot::Mutex;
use trodden_app::debug::{DebugEvent, Remote, View};
use trodden_app::record::Panel;

use super::screen::Screen;

pub struct Debugger {
    pub screen: Screen,
    pub remote: Remote,
    pub state: Mutex<DebuggerState>,
    /// The fields that it was started with, to start it again.
    pub fields: Vec<(&'static str, String)>,
}

#[derive(Default)]
pub struct DebuggerState {
    pub view: View,
    pub panel: Panel,
    /// It takes no more orders.
    pub is_over: bool,
    /// What has ended it, if that was no step of the flow.
    pub trouble: Option<String>,
}

impl Debugger {
    /// True if its page is out of date now.
    pub fn hear(&self, event: DebugEvent<'_>) -> bool {
        let mut state = self.state.lock();
        match event {
            DebugEvent::View(view) => state.view = view.clone(),
            DebugEvent::Remark(remark) => state.view.remark = Some(remark.clone()),
            DebugEvent::Panel(panel) if *panel != state.panel => state.panel = panel.clone(),
            DebugEvent::Picture(jpeg) => {
                self.screen.picture.send_replace(jpeg.to_owned());
                return false;
            }
            _ => return false,
        }
        true
    }
}
