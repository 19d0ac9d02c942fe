//! What was tried and what came of it, for whoever wonders why something is not covered.

use std::cell::RefCell;
use std::fmt::Write;
use std::time::Instant;

use trodden_common::write_file;

use super::Site;

/// It is written out after so many lines, so that it can be read meanwhile.
const LINES_AT_A_TIME: usize = 20;

pub(super) struct TryLog {
    began: Instant,
    lines: RefCell<Vec<String>>,
}

impl TryLog {
    pub fn new() -> Self {
        Self { began: Instant::now(), lines: RefCell::default() }
    }
}

impl Site {
    pub fn log(&self, line: impl std::fmt::Display) {
        let mut text = format!("{:6.1}s ", self.tries.began.elapsed().as_secs_f32());
        _ = writeln!(text, "{}", self.authoring.mask(line).replace('\n', " "));
        self.tries.lines.borrow_mut().push(text);
        if self.tries.lines.borrow().len().is_multiple_of(LINES_AT_A_TIME) {
            self.write_log();
        }
    }

    pub fn write_log(&self) {
        if let Ok(folder) = self.authoring.project().create_state_folder() {
            _ = write_file(&folder.join("shield").join("tries.log"), self.tries.lines.borrow().concat());
        }
    }
}
