//! Drives Chromium over the DevTools protocol: launching, frames, targets, input and pictures.
//!
//! It takes single steps whose placeholders are already filled in. It knows nothing of flows, projects or healing.

mod browser;
mod cdp;
mod context;
mod device;
mod error;
mod events;
pub mod find;
mod inspection;
pub mod install;
mod layout;
mod page;
mod process;
mod progress;
mod residue;
mod session;
mod sight;
mod state;
mod storage;
mod survey;
mod traffic;
mod watching;

pub use browser::{Browser, LaunchOptions};
pub use context::{Context, ContextOptions, Download};
pub use device::Device;
pub use error::{Blocked, Error, Obstacle, Result};
pub use inspection::Inspection;
pub use layout::{Piece, Rect};
pub use page::remote::Touch;
pub use page::{Capture, Hidden, Lens, Line, Page, Pinned, Scope};
pub use progress::Progress;
pub use sight::{Around, FieldBefore, Offer, OfferKind, SeenField, Sight, Sighting};
pub use state::{DialogPlan, FailedRequest, PageLog, shorten};
pub use storage::{Cookie, Glance, NewCookie, SavedSession};
pub use survey::{Bounds, Survey, Traits};
pub use traffic::{Decision, Exchange, Interceptor};
pub use watching::{Cause, Notice};
