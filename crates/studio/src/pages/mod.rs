//! One file for each page, with the actions that its forms take.

pub mod arrange;
pub mod audit;
pub mod autopilot;
pub mod create;
pub mod debug;
pub mod editor;
pub mod export;
pub mod flow;
pub mod flows;
pub mod import;
pub mod projects;
pub mod prove;
pub mod provenance;
pub mod record;
pub mod review;
pub mod run;
pub mod runs;
pub mod settings;
pub mod suites;
pub mod task;
pub mod team;
pub mod tidy;
pub mod undo;
