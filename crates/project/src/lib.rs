//! A project's files: its settings, flows, suites, areas, locks and secrets. Nothing here knows a browser.

mod address;
pub mod areas;
pub mod cache;
mod cases;
pub mod changes;
mod config;
mod crossing;
mod environment;
mod identity;
pub mod init;
mod lease;
pub mod lock;
mod model_limits;
pub mod moves;
mod options;
pub mod passwords;
mod project;
mod redactor;
mod selection;
pub mod settings;
pub mod shard;
pub mod suites;
pub mod undo;
mod unsaved;
pub mod variables;
pub mod vault;
pub mod web_server;

pub use self::address::{http_client, parse_address, plain_address, with_password};
pub use self::cases::{Case, Matrix};
pub use self::config::{
    Config, MailConfig, ModelConfig, Provider, RecorderConfig, RecordingEngine, ShieldConfig, Strategy, Template,
};
pub use self::crossing::{CASE_MARK, browser_of_case};
pub use self::environment::{Environment, NO_ADDRESS};
pub use self::lock::{FlowStatus, StrengthNote};
pub use self::model_limits::ModelLimits;
pub use self::options::{AppOptions, Hints};
pub use self::project::{CONFIG_FILE, Project, QueuedSource, Setup, parse_config, received};
pub use self::redactor::{Redactor, sounds_secret};
pub use self::selection::{LoadedFlows, SelectedFlow, Selection, is_code};
pub use self::shard::Shard;
pub use self::unsaved::UnsavedFlow;
