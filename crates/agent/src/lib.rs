//! What an agent tests an app with: a browser that takes flow steps and journals them, and a way to save what it did.
//!
//! The agent does the thinking. Its steps are restricted ones, and only verification approves what it saves.

mod address;
pub mod arguments;
pub mod dialect;
mod failure;
mod reply;
mod saving;
mod session;
mod sign_ins;
mod steps;
pub mod tools;
mod untrusted;

pub use self::address::{AppAddress, locate};
pub use self::failure::failure;
pub use self::reply::Reply;
pub use self::saving::{AgentCase, Claim, SaveOutcome, SaveRequest, SavedFlow, open_as_actor, tidy_step};
pub use self::session::{AgentSession, LookKind};
pub use self::sign_ins::{add_person, is_the_users, save_sign_in};
pub use self::steps::in_words;
pub use self::untrusted::untrusted;
