//! The project's own Playwright: proving its suite, exporting flows for it, and the way to Firefox and WebKit, to
//! hand-edited specs, and to its recorder.

pub mod export;
mod heal;
mod install;
mod launcher;
mod outcome;
mod process;
pub mod prove;
mod run;
mod spec_names;
mod workers;

pub use self::heal::LocatorRepair;
pub use self::install::{Playwright, PlaywrightBrowser};
pub use self::run::PlaywrightRequest;
pub use self::spec_names::names_in_spec;
