//! A context in which steps and a person take turns.

use serde_json::json;

use crate::context::Context;

const CHOOSERS: &str = "Page.setInterceptFileChooserDialog";

/// Who answers a watched context's dialogs and file choosers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Steps,
    /// Through a front end that shows the tab's pictures.
    RemotePerson,
    PersonAtWindow,
}

impl Context {
    /// For a context that is watched.
    pub fn give_turn(&self, turn: Turn) {
        let (sessions, choosers) = (self.sessions(), json!({ "enabled": turn != Turn::PersonAtWindow }));
        let mut state = self.link.state.lock();
        let own = self.own(&mut state);
        own.watcher.iter_mut().for_each(|watcher| watcher.answers_dialogs = turn != Turn::Steps);
        own.for_new_sessions.retain(|(method, _)| *method != CHOOSERS);
        own.for_new_sessions.push((CHOOSERS, choosers.clone()));
        sessions.iter().for_each(|session| self.link.connection.post(session, CHOOSERS, choosers.clone()));
    }

    /// Lets steps go on after a dialog that said something other than they awaited.
    pub fn forget_wrong_dialog(&self) {
        self.own(&mut self.link.state.lock()).wrong_dialog = None;
    }
}
