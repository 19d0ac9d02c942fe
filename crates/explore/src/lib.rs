//! Whatever makes flows. It has no runner of its own: what it makes is a draft, and the engine verifies it.

pub mod agent;
pub mod assist;
pub mod autopilot;
pub mod coverage;
pub mod draft;
pub mod explore;
pub mod record;
pub mod security;
pub mod seeds;
pub mod shield;
pub mod spec;
