//! The proof that a test can fail.
//!
//! One good run gives a [`Trace`], from which [`Observed`] tells the writes. A [`Prover`] then asks for runs with one
//! [`Fault`] each, in which a [`Saboteur`] decides on the messages, and judges their traces. Nothing here does IO, and
//! nothing knows what kind of test it is about.

mod fault;
mod fields;
mod judge;
mod prover;
mod reading;
mod replay;
mod saboteur;
mod trace;
mod writes;

#[cfg(test)]
mod recorded_tests;
#[cfg(test)]
mod tests;

pub use fault::Fault;
pub use judge::{FaultOutcome, FaultResult};
pub use prover::{ProofResult, Prover, Strength};
pub use saboteur::{SabotageAction, Saboteur};
pub use trace::{Check, Evidence, Exchange, Kind, MessageStatus, StepTrace, Trace};
pub use writes::{Effect, Observed, Write};
