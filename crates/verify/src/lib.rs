//! Takes a set of flows to their verdicts. A [`Job`] runs them, verifies and approves them, or drafts their expectations;
//! whatever that proposes waits in [`review`].

mod approval;
pub mod draft;
mod job;
mod options;
mod pending;
mod prove;
pub mod review;
pub mod strengthen;
mod tally;

pub use self::job::Job;
pub use self::options::{Engine, JobOptions, ScheduleOptions, VerifyOptions};
pub use self::prove::{replace_words, with_unique};
