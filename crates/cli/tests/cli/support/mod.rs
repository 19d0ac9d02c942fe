//! The harness: a temporary [`Project`], a loopback [`Server`], and tables of small [`Case`]s that use both.

mod case;
mod club;
mod command;
mod display;
mod helpers;
mod keyboard;
mod mail;
mod project;
pub mod roster;
mod said;
mod server;
pub mod services;

pub use case::{Case, check};
pub use club::Club;
pub use command::{Outcome, Running, Trodden, browsers_in, wait_until};
pub use display::Display;
pub use keyboard::Keyboard;
pub use mail::{Mailpit, Smtp, free_port, wait_for_port};
pub use project::{Project, repository};
pub(crate) use said::can_say;
pub use server::Server;
