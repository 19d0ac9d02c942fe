//! What a browser's protocol has to offer. Actions, waiting and the page scripts are written once, on top of this.
//!
//! Tabs and frames are named by ids, and a tab's is also its main frame's. A call is sent at once, and in order, whether
//! or not its answer is awaited. A driver never holds a lock of its own while it tells of an event.

pub(crate) mod calls;
mod context_options;
mod cookies;
mod events;
mod input;
mod interceptor;
mod network;
mod scripts;
pub(crate) mod setup;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use trodden_flow::Size;

pub use self::context_options::ContextOptions;
pub use self::cookies::{Cookie, NewCookie};
pub(crate) use self::events::{Event, FrameEvent, NavigationKind, SocketEvent, TabEvent};
pub(crate) use self::input::{DragStage, Input, MouseAction, modifier_mask};
pub use self::interceptor::{Interception, Interceptor};
pub(crate) use self::network::{
    ChallengeAnswer, Headers, Interceptions, ListedResource, PausedRequests, RequestEvent, ResourceKind, Response,
    SentRequest, wants_body,
};
pub(crate) use self::scripts::{Binding, Code, Evaluated, Node, ScriptScope, StartScript, Subject, World};
use self::setup::ContextSetup;
use crate::Result;
pub(crate) use crate::network_error::{NetworkError, NetworkErrorKind};

/// The answer to a call.
pub(crate) type Pending<T = ()> = BoxFuture<'static, Result<T>>;

/// Hands the browser's events on until it is gone. Each is handled before any later answer is delivered.
pub(crate) type Listen = Box<dyn FnOnce(&dyn Fn(Event)) + Send>;

/// A node, an object, a request or a dialog, as only the driver that has named it knows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Handle {
    pub(crate) scope: String,
    pub(crate) id: String,
}

pub(crate) trait Driver: Send + Sync {
    /// Gives the browser's version.
    fn start(&self) -> Pending<String>;

    fn new_context(&self, setup: Arc<ContextSetup>) -> Pending<String>;
    fn dispose_context(&self, context: &str);
    fn set_offline(&self, context: &str, is_offline: bool) -> Pending;
    fn intercept_file_choosers(&self, context: &str, is_on: bool);

    fn cookies(&self, context: &str) -> Pending<Vec<Cookie>>;
    /// Those that the tab would send there.
    fn cookies_for(&self, tab: &str, url: &str) -> Pending<Vec<Cookie>>;
    fn restore_cookies(&self, context: &str, cookies: &[Cookie]) -> Pending;
    fn set_cookie(&self, context: &str, cookie: &NewCookie) -> Pending;

    /// It is answered once the tab has been told of, and is ready to go somewhere.
    fn new_tab(&self, context: &str) -> Pending<String>;
    fn close_tab(&self, tab: &str) -> Pending;
    fn bring_to_front(&self, tab: &str) -> Pending;
    /// With `added_height` the viewport is taller than the screen.
    fn set_viewport(&self, tab: &str, size: Size, added_height: u32) -> Pending;
    fn fit_window(&self, tab: &str, size: Size) -> Pending;
    fn picture(&self, tab: &str, picture: Picture) -> Pending<Vec<u8>>;

    /// It is answered once the server has answered.
    fn navigate(&self, tab: &str, url: &str) -> Pending<Arrival>;
    fn reload(&self, tab: &str) -> Pending;
    fn history(&self, tab: &str) -> Pending<History>;
    /// False if the history has no entry that far away.
    fn traverse_history(&self, tab: &str, by: isize) -> Pending<bool>;
    fn forget_history(&self, tab: &str) -> Pending;

    /// Gives an id by which it can be removed.
    fn add_script(&self, scope: ScriptScope<'_>, script: StartScript) -> Pending<String>;
    fn remove_script(&self, context: &str, id: &str);
    fn run(&self, frame: &str, world: World, code: Code) -> Pending<Evaluated>;
    /// Runs an expression where a [`TabEvent::Reported`] has come from, which may be a worker.
    fn answer_report(&self, source: &Handle, expression: String);
    /// Differs for each of a frame's documents, and is absent while no script of ours has run there.
    fn document_of(&self, frame: &str) -> Option<String>;
    /// The element that an expression gives in our own world.
    fn node(&self, frame: &str, expression: &str) -> Pending<Node>;
    fn frame_element(&self, parent: &str, frame: &str) -> Pending<Handle>;

    /// It is answered once the page has handled them all.
    fn dispatch(&self, tab: &str, inputs: Vec<Input>) -> Pending;
    /// While this is on, a drag of the browser's own is told of, and goes on only by [`Input::Drag`].
    fn intercept_drags(&self, tab: &str, is_on: bool) -> Pending;
    fn set_files(&self, input: &Handle, files: &[PathBuf]) -> Pending;
    fn answer_dialog(&self, dialog: &Handle, is_accepted: bool, text: Option<&str>);

    fn intercept(&self, context: &str, wanted: Interceptions) -> Pending;
    /// With `headers` a request that is sent has those, in the place of its own.
    fn resolve(&self, paused: &Handle, decision: Interception, headers: Option<Headers>);
    fn answer_challenge(&self, paused: &Handle, answer: ChallengeAnswer);
    fn response_body(&self, request: &Handle) -> Pending<Vec<u8>>;
    /// The sheets, pictures and fonts that the browser holds for the tab.
    fn resources(&self, tab: &str) -> Pending<Vec<ListedResource>>;
    fn resource_content(&self, resource: &ListedResource) -> Pending<Vec<u8>>;

    /// Without it each flow gets a new context.
    fn wiping(&self) -> Option<&dyn Wiping> {
        None
    }

    /// Without it a tab that is streamed is asked for one picture after another.
    fn screencast(&self) -> Option<&dyn Screencast> {
        None
    }
}

pub(crate) trait Wiping {
    fn allow_scripts(&self, tab: &str, are_allowed: bool) -> Pending;
    /// Forgets the cookies and permissions of the tab's context, all that `origins` have stored, and perhaps the cache.
    fn clear(&self, tab: &str, origins: Vec<String>, with_cache: bool) -> Pending;
}

pub(crate) trait Screencast {
    /// Has a [`TabEvent::Picture`] of at most that size told for each change, or with none ends that.
    fn stream(&self, tab: &str, largest: Option<Size>);
}

/// What has come of going to an address.
pub(crate) struct Arrival {
    /// Identifies the document. It is empty if only the fragment has changed.
    pub loader: String,
    pub is_download: bool,
    pub error: Option<NetworkError>,
}

pub(crate) struct History {
    pub addresses: Vec<String>,
    pub current: usize,
    /// False if it has only the entries that the page itself may know of.
    pub is_whole: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Picture {
    /// Of the viewport.
    Jpeg { quality: u8 },
    /// A WebP of the viewport, which need be no wider than that.
    Thumbnail { width: f64 },
    /// Of the viewport, or of a part of the document.
    Png { clip: Option<Clip> },
}

#[derive(Clone, Copy)]
pub(crate) struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub is_beyond_viewport: bool,
}

impl Handle {
    pub(crate) fn new(scope: &str, id: impl Into<String>) -> Self {
        Self { scope: scope.to_owned(), id: id.into() }
    }
}

/// An answer that is known already.
pub(crate) fn ready<T: Send + 'static>(answer: Result<T>) -> Pending<T> {
    Box::pin(std::future::ready(answer))
}

pub(crate) fn is_older(version: &str, than: u32) -> bool {
    version.split('.').next().and_then(|major| major.parse().ok()).is_some_and(|major: u32| major < than)
}
