//! What is known of the browser's contexts, pages, frames and requests. Events write it; steps wait on it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use trodden_flow::Dialog;

use crate::backend::paused::Deferred;
use crate::driver::setup::ContextSetup;
use crate::driver::{Handle, Interceptions, NetworkError, PausedRequests, ResourceKind};

/// A page may ask for a navigation that never starts, such as to a mailto: address.
const NAVIGATION_START_LIMIT: Duration = Duration::from_millis(1500);
const MOST_LOG_ENTRIES: usize = 50;

#[derive(Default)]
pub(crate) struct State {
    pub gone: bool,
    pub contexts: HashMap<String, ContextState>,
    pub pages: HashMap<String, PageState>,
}

pub(crate) struct ContextState {
    pub setup: Arc<ContextSetup>,
    pub deferred: UnboundedSender<Deferred>,
    /// Pages that nobody has taken yet, oldest first.
    pub new_pages: VecDeque<String>,
    pub downloads: VecDeque<DownloadState>,
    pub dialog_plans: VecDeque<DialogPlan>,
    pub standing_dialog_plan: Option<DialogPlan>,
    /// A plan whose dialog said something else, and what it said.
    pub wrong_dialog: Option<(DialogPlan, String)>,
    pub log: PageLog,
    pub inspector: Option<crate::backend::inspection::Inspector>,
    pub trace_recorder: Option<super::trace_recorder::TraceRecorder>,
    pub watcher: Option<crate::backend::watching::Watcher>,
    pub exchanges: VecDeque<crate::backend::traffic::RequestRecord>,
    pub socket_messages: VecDeque<super::sockets::SocketMessage>,
    /// Absent until the network has been switched.
    pub is_offline: Option<bool>,
    /// Values of cookies and Authorization headers that have been sent or set.
    pub credentials: HashSet<String>,
    /// The user and the password for each origin that was opened with them.
    pub http_logins: HashMap<String, (String, String)>,
    /// The requests whose challenge has been answered. A second one means that the password is wrong.
    pub challenged: HashSet<String>,
    /// When the latest messages that may have changed something were sent, each with its request's id.
    pub writes: Vec<(String, Instant)>,
    /// A page's script has sent a write.
    pub has_script_written: bool,
    /// The latest value of each cookie that a script has got in exchange for next to nothing, as a refresh does.
    pub exchanged_cookies: HashMap<String, String>,
    /// The ids of the latest such requests, and the latest cookies that any request has set, each with its id.
    pub refreshes: Vec<String>,
    pub set_cookies: Vec<(String, (String, String))>,
    pub residue: crate::backend::changes::ContextChanges,
}

/// How to answer a dialog, and which step said so.
#[derive(Clone, Debug)]
pub struct DialogPlan {
    pub dialog: Dialog,
    pub step: usize,
}

/// What went wrong in a context's pages, whether or not a step failed. Each list keeps its latest entries.
#[derive(Clone, Debug, Default)]
pub struct PageLog {
    pub uncaught_errors: Vec<String>,
    /// There were more different ones than are kept.
    pub has_lost_errors: bool,
    pub console_errors: Vec<String>,
    /// All that was logged, each with its level. Only for a context that keeps exchanges.
    pub console: Vec<String>,
    pub failed_requests: Vec<FailedRequest>,
    /// Dialogs that no step had an answer for, and which were dismissed.
    pub unplanned_dialogs: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FailedRequest {
    pub method: String,
    pub url: String,
    pub outcome: RequestFailure,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RequestFailure {
    Status(u16),
    Error(NetworkError),
}

pub(crate) struct DownloadState {
    pub id: String,
    pub name: String,
    /// Once it has ended: its file, unless it was broken off.
    pub ended: Option<Option<PathBuf>>,
}

#[derive(Default)]
pub(crate) struct PageState {
    pub context: String,
    pub frames: HashMap<String, FrameState>,
    /// Those in flight.
    pub requests: HashMap<String, Request>,
    pub sockets: HashMap<String, super::sockets::Socket>,
    /// The viewport, once a step has set it, and what a picture of the full page has added to its height.
    pub size: Option<trodden_flow::Size>,
    pub added_height: u32,
    pub last_network_activity: Option<Instant>,
    pub closed: bool,
    pub crashed: bool,
    pub departure: crate::backend::watching::PendingNavigation,
    /// Every request is answered with an empty page, and the server is not asked.
    pub serves_empty_documents: bool,
    /// The input that has asked for one.
    pub file_chooser: Option<Handle>,
    /// One that is a person's to answer.
    pub dialog: Option<Handle>,
    /// Asks for the pictures of a tab that is streamed, where the browser does not send them.
    pub streaming: Option<tokio::task::AbortHandle>,
    /// What a native drag carries.
    pub drag_data: Option<Value>,
    /// Where the pointer is, and what steps hold down.
    pub pointer: trodden_flow::Point,
    pub held_button: Option<trodden_flow::Button>,
    pub held_keys: Vec<trodden_flow::keys::Key>,
    /// A banner is being closed.
    pub is_dismissing: bool,
}

#[derive(Default)]
pub(crate) struct FrameState {
    pub parent: Option<String>,
    pub url: String,
    /// Identifies the document.
    pub loader: String,
    /// Counts changes of address, within a document too.
    pub navigations: u64,
    pub navigation: Navigation,
    pub parsed: bool,
    pub loaded: bool,
    /// Something of this document has been loading for so long that steps no longer wait for it.
    pub restless: bool,
    /// The loader and the HTTP status of the last document that was answered.
    pub response: (String, u16),
    /// Why the last document could not be fetched.
    pub load_error: NetworkError,
    /// The browser's error page is showing in place of `url`.
    pub unreachable: bool,
}

#[derive(Default)]
pub(crate) enum Navigation {
    #[default]
    Idle,
    Requested(Instant),
    /// It had started, and the frame then seemed to be done. Its request, if one comes, shows that it goes on.
    Doubted(Instant),
    Started {
        loader: String,
        url: String,
        /// Another document is to be fetched from a server.
        is_fetched: bool,
    },
}

pub(crate) struct Request {
    pub method: String,
    pub url: String,
    pub kind: ResourceKind,
    pub frame: String,
    pub loader: String,
    pub sent: Instant,
    pub answered: Option<Instant>,
}

impl State {
    /// What the context's requests have to be held for by now.
    pub fn interceptions(&self, id: &str) -> Interceptions {
        let Some(context) = self.contexts.get(id) else { return Interceptions::default() };
        let (mut wanted, inspector) = (context.setup.options.interceptions(), context.inspector.as_ref());
        let is_serving = self.pages.values().any(|page| page.context == id && page.serves_empty_documents);
        if wanted.requests == PausedRequests::None
            && (is_serving || inspector.is_some() || !context.http_logins.is_empty())
        {
            wanted.requests = PausedRequests::AllButFiles;
        }
        let sees_everything = inspector.is_some_and(|it| it.inspection == super::inspection::Inspection::Everything);
        wanted.bypasses_service_workers |= is_serving || sees_everything;
        wanted.holds_writes = inspector.is_some_and(|it| it.interceptor.holds_writes());
        wanted.is_strict |= sees_everything || wanted.holds_writes;
        wanted
    }
}

impl ContextState {
    /// As it was before anything had happened in it.
    pub fn renewed(&self) -> Self {
        Self::new(Arc::clone(&self.setup), self.deferred.clone())
    }

    pub fn new(setup: Arc<ContextSetup>, deferred: UnboundedSender<Deferred>) -> Self {
        Self {
            setup,
            deferred,
            new_pages: VecDeque::new(),
            downloads: VecDeque::new(),
            dialog_plans: VecDeque::new(),
            standing_dialog_plan: None,
            wrong_dialog: None,
            log: PageLog::default(),
            inspector: None,
            trace_recorder: None,
            watcher: None,
            exchanges: VecDeque::new(),
            socket_messages: VecDeque::new(),
            is_offline: None,
            credentials: HashSet::new(),
            http_logins: HashMap::new(),
            challenged: HashSet::new(),
            writes: Vec::new(),
            has_script_written: false,
            exchanged_cookies: HashMap::new(),
            refreshes: Vec::new(),
            set_cookies: Vec::new(),
            residue: Default::default(),
        }
    }
}

impl PageState {
    pub fn frame(&mut self, id: &str) -> &mut FrameState {
        self.frames.entry(id.to_owned()).or_default()
    }

    /// True while a frame's document, or a script or style sheet of it, is on its way, or a socket is connecting.
    pub fn is_loading(&self, id: &str, with_scripts: bool) -> bool {
        let Some(frame) = self.frames.get(id).filter(|frame| !frame.restless) else { return false };
        let is_code = |request: &Request| {
            request.frame == id && matches!(request.kind, ResourceKind::Script | ResourceKind::Stylesheet)
        };
        (!frame.parsed && frame.navigations > 0)
            || (with_scripts
                && (self.requests.values().any(is_code) || self.sockets.values().any(|it| it.is_connecting())))
    }
}

impl FrameState {
    pub fn drop_navigation(&mut self, dropped: &str) {
        if matches!(&self.navigation, Navigation::Started { loader, .. } if loader == dropped) {
            self.navigation = Navigation::Idle;
        }
    }

    pub fn is_navigating(&self) -> bool {
        match self.navigation {
            Navigation::Idle => false,
            Navigation::Requested(at) | Navigation::Doubted(at) => at.elapsed() < NAVIGATION_START_LIMIT,
            Navigation::Started { .. } => true,
        }
    }
}

impl Request {
    pub fn is_scripts_write(&self) -> bool {
        self.may_write() && self.kind == ResourceKind::Fetch
    }

    pub fn may_write(&self) -> bool {
        !matches!(&*self.method, "GET" | "HEAD" | "OPTIONS") && self.kind != ResourceKind::Beacon
    }

    /// A body that the page never reads is never reported as finished, so a request ends soon after its answer.
    pub fn is_pending(&self) -> bool {
        self.answered.is_none_or(|at| at.elapsed() < Duration::from_millis(100))
    }
}

impl FailedRequest {
    pub fn status(&self) -> Option<u16> {
        match self.outcome {
            RequestFailure::Status(status) => Some(status),
            RequestFailure::Error(_) => None,
        }
    }
}

impl fmt::Display for RequestFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => status.fmt(f),
            Self::Error(error) => error.fmt(f),
        }
    }
}

pub(crate) fn keep_latest<T>(list: &mut Vec<T>, entry: T) {
    if list.len() == MOST_LOG_ENTRIES {
        list.remove(0);
    }
    list.push(entry);
}
