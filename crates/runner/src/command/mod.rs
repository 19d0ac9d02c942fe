//! Running a script or a bot, and reading what it reports.

mod judge;
mod observation;
mod process;
mod trial;

pub(crate) use judge::judge;
pub use observation::{CommandOutput, CommandState};
pub(crate) use process::{CommandRun, mask_inherited_secrets};
pub use trial::{CommandTrial, find_credentials};
