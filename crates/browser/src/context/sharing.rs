//! A context in which steps and a person take turns.

use crate::context::Context;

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
        let mut state = self.link.state.lock();
        self.own(&mut state).watcher.iter_mut().for_each(|watcher| watcher.answers_dialogs = turn != Turn::Steps);
        self.link.driver.intercept_file_choosers(&self.id, turn != Turn::PersonAtWindow);
    }

    /// Lets steps go on after a dialog that said something other than they awaited.
    pub fn forget_wrong_dialog(&self) {
        self.own(&mut self.link.state.lock()).wrong_dialog = None;
    }
}
