//! Running a script or a bot, and reading what it reports.

mod judge;
mod observation;
mod process;
mod trial;

pub(crate) use judge::judge;
pub use observation::{Observation, State};
pub(crate) use process::{Launch, mask_inherited_secrets};
pub use trial::{Trial, find_credentials};
