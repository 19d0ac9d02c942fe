//! Running a script or a bot, and reading what it reports.

mod judge;
mod output;
mod process;
mod trial;

pub use self::output::{CommandOutput, CommandState};
pub(crate) use self::process::run_step;
pub use self::trial::{CommandTrial, find_credentials};
