//! Each thing that a user can have Trodden do, whole: with the consent that it needs, the versions that it makes, and
//! sharing with the team. The CLI, MCP and Studio translate to and from these, and reach no browser in any other way.
//!
//! Nothing here knows flags, HTML or MCP. A use case talks to whoever asked for it through a [`Frontend`].

pub mod agent;
pub mod arrange;
pub mod assist;
pub mod audit;
pub mod autopilot;
mod consent;
pub mod debug;
pub mod doctor;
pub mod draft;
pub mod editing;
mod frontend;
pub mod heal;
pub mod import;
pub mod install;
pub mod prove;
mod publish;
pub mod record;
pub mod retarget;
pub mod review;
pub mod run;
pub mod secrets;
pub mod settings;
pub mod shield;
mod sign_in;
pub mod team;
pub mod tidy;
pub mod undo;
pub mod watch;

pub use trodden_mail::MailCatcher;
pub use trodden_playwright::export;

pub use self::frontend::{Frontend, Notice};
pub use self::publish::CommentTarget;
