//! Takes a flow's steps in a browser, under the policy on writes.
//!
//! [`Execution::play`] is the one step loop. A run, a sign-in, a cleanup, an agent's step and the runs of the proof differ
//! only in their [`Hooks`]. The runner knows nothing of projects: what it needs of one, a [`Host`] gives.

mod aim;
mod aside;
mod cookie;
mod execution;
mod expectations;
mod gate;
mod host;
mod mask;
mod mocks;
mod play;
mod reply_schema;
mod request;
mod restraint;
mod scope;
mod seat;
mod steps;
pub mod subject;
mod tidy;

pub use execution::{Execution, PausedExecution, UserContexts};
pub use gate::{RequestGate, Retention, SaveLedger};
pub use host::Host;
pub use mask::{Masked, Masker, is_unprintable, tokens_in_link};
pub use play::{Hooks, Next, NoHooks, StepFailure};
pub use restraint::runs_script;
pub use scope::unique;
pub use seat::{FromSignIn, UserContext};
pub use tidy::RemovalHints;
