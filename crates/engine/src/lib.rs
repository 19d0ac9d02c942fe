//! Projects, and running, verifying, storing and reporting their flows.
//!
//! The engine never prints. It gives one stream of [`Event`]s, and every front end renders that.

pub mod app;
pub mod areas;
pub mod automation;
mod config;
pub mod doctor;
mod environment;
mod error;
mod event;
pub mod export;
pub mod heal;
pub mod import;
pub mod init;
mod job;
mod lock;
pub mod mail;
mod mask;
mod pattern;
mod personal;
pub mod playwright;
mod project;
pub mod report;
pub mod restrictions;
mod result;
pub mod review;
mod run;
mod selection;
mod store;
mod strength;
pub mod strengthen;
pub mod suites;
mod template;
mod tryout;
mod variables;
pub mod vault;
mod veil;
mod verify;
pub mod versions;
pub mod visual;

pub use config::{Config, MailConfig, ModelConfig, Provider, RecorderConfig, RecordingEngine, Strategy};
pub use environment::{Environment, http_client, is_loopback, parse_address};
pub use error::{Error, Result, write_file};
pub use event::Event;
pub use job::{Job, Options};
pub use lock::Standing;
pub use mask::Masked;
pub use project::Project;
pub use result::*;
pub use run::{Bench, Desk, Live, changes_data, unique};
pub use selection::{Selected, Selection, Survey};
pub use store::Store;
pub use strength::*;
pub use template::Template;
pub use tryout::Candidate;
pub use veil::Veil;
