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
pub use layout::{LayoutBox, Rect};
pub use page::remote::RemoteInput;
pub use page::{Capture, Page, PinnedElement, Redactions, SnapshotLine, SnapshotOptions, SnapshotScope};
pub use progress::Deadline;
pub use sight::{FieldBefore, FieldState, MarkerMatch, PageSnapshot, RemovalControl, RemovalKind, TargetContext};
pub use state::{DialogPlan, FailedRequest, PageLog, shorten};
pub use storage::{Cookie, LoginState, NewCookie, SavedSession};
pub use survey::{BoundingBox, ElementSurvey, ElementTraits};
pub use traffic::{Interception, Interceptor, RequestRecord};
pub use watching::{NavigationCause, WatchEvent};
