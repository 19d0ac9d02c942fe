//! What a browser tells of, whatever its protocol.

use std::path::PathBuf;

use futures_util::future::BoxFuture;
use serde_json::Value;
use trodden_traffic::{Message, Reply};

use super::{Binding, Handle, RequestEvent};

#[expect(clippy::large_enum_variant, reason = "nearly all are a tab's")]
pub(crate) enum Event {
    TabOpened {
        context: String,
        tab: String,
        has_opener: bool,
    },
    Tab(String, TabEvent),
    /// Without a file it was broken off.
    DownloadEnded {
        id: String,
        file: Option<PathBuf>,
    },
    /// Something has begun in a context that no wiping would undo, such as a worker.
    Lasting {
        context: String,
    },
}

pub(crate) enum TabEvent {
    Closed,
    Crashed,
    Frame(String, FrameEvent),
    Request(String, RequestEvent),
    Socket(String, SocketEvent),
    /// It waits for `Driver::resolve`. The message does not yet say whose it is.
    RequestPaused {
        request: Handle,
        frame: String,
        message: Message,
    },
    /// The reply to a request that was followed. The page gets it only after `Driver::resolve`.
    ReplyPaused {
        request: Handle,
        reply: BoxFuture<'static, Option<Reply>>,
    },
    /// The same from a browser that cannot keep it from the page.
    Replied {
        request: Handle,
        reply: Reply,
    },
    /// It names something of the page's whose messages the browser cannot show.
    Unseen(String),
    Challenged {
        request: Handle,
        origin: String,
        is_proxy: bool,
    },
    /// The frame is known only for a script in our own world.
    Reported {
        binding: Binding,
        source: Handle,
        frame: Option<String>,
        payload: String,
    },
    Logged {
        level: String,
        text: String,
    },
    Threw(String),
    DialogOpened {
        dialog: Handle,
        kind: String,
        message: String,
        text: String,
    },
    DialogClosed {
        is_accepted: bool,
        typed: String,
    },
    FileChooser {
        frame: String,
        input: Handle,
    },
    DownloadBegan {
        frame: String,
        id: String,
        name: String,
    },
    /// With what it carries, for `Input::Drag`.
    DragStarted(Value),
    /// A JPEG in base64.
    Picture(String),
}

pub(crate) enum FrameEvent {
    Attached {
        parent: Option<String>,
    },
    Removed,
    /// The page has asked for it, and it may never start.
    NavigationRequested {
        url: String,
    },
    /// A form has been submitted, and will ask for it in a later task.
    NavigationScheduled {
        url: String,
    },
    NavigationStarted {
        loader: String,
        url: String,
        kind: NavigationKind,
        is_same_document: bool,
    },
    /// It has come to nothing, and the old document stays.
    NavigationDropped {
        loader: String,
    },
    /// With `is_unreachable` the browser's error page shows in the place of `url`.
    Committed {
        loader: String,
        url: String,
        parent: Option<String>,
        is_unreachable: bool,
    },
    AddressChanged {
        url: String,
        is_by_history_api: bool,
    },
    Parsed,
    Loaded,
    /// This may be the old document's, after the next navigation has started.
    StoppedLoading,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum NavigationKind {
    #[default]
    Address,
    Reload,
    History,
}

pub(crate) enum SocketEvent {
    Created { url: String },
    Opened,
    Message { is_sent: bool, text: String },
    Closed,
}
