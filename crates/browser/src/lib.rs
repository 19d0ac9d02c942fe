//! Drives Chromium and Firefox: launching, frames, targets, input and pictures.
//!
//! It takes single steps whose placeholders are already filled in. It knows nothing of flows, projects or healing.

mod backend;
mod bidi;
mod browser;
mod cdp;
mod context;
mod deadline;
mod driver;
mod error;
pub mod find;
pub mod install;
mod network_error;
mod options;
mod page;
mod process;
mod tunnel;
mod video;

pub use self::backend::inspection::Inspection;
pub use self::backend::sockets::SocketMessage;
pub use self::backend::state::{DialogPlan, FailedRequest, PageLog, RequestFailure};
pub use self::backend::trace_recorder::TraceRecorder;
pub use self::backend::traffic::RequestRecord;
pub use self::backend::watching::{NavigationCause, WatchEvent};
pub use self::browser::Browser;
pub use self::cdp::fetch as cdp_fetch;
pub use self::context::{Context, Download, SavedSession, Turn};
pub use self::deadline::{Deadline, StepNotes};
pub use self::driver::{ContextOptions, Cookie, Handle, Interception, Interceptor, NewCookie};
pub use self::error::{Blocked, Error, Obstacle, Result};
pub use self::network_error::{NetworkError, NetworkErrorKind};
pub use self::options::LaunchOptions;
pub use self::page::remote::RemoteInput;
pub use self::page::{
    Capture, Page, PinnedElement, PointerChange, Redactions, SnapshotLine, SnapshotOptions, SnapshotScope,
    TargetMatches, Violation,
};
pub use self::tunnel::client_config;
pub use self::video::{Camera, Footage};
