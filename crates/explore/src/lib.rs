//! Exploring an app with no model, and [`shield`], which writes a regression suite from what that finds.

pub mod account;
pub mod address;
pub mod controls;
pub mod coverage;
pub mod crawler;
mod entrance;
mod filters;
pub mod learn;
mod map;
mod options;
mod samples;
mod searching;
pub mod seeds;
mod senders;
pub mod shield;
pub mod sign_in;
mod signs;
pub mod visit;
pub mod wording;
