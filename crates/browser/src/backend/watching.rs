//! Watching what a person does in a context, for the recorder.

use tokio::sync::mpsc::UnboundedSender;

use crate::backend::state::PageState;
use crate::driver::{
    Binding, FrameEvent, Handle, NavigationKind, NetworkErrorKind, RequestEvent, ResourceKind, TabEvent,
};

/// Something that happened in a watched context. Tabs and frames are named by ids; a tab's is also its main frame's.
#[derive(Clone, Debug, PartialEq)]
pub enum WatchEvent {
    Opened {
        tab: String,
        has_opener: bool,
    },
    Closed {
        tab: String,
    },
    /// JSON from the recorder's script.
    Message {
        tab: String,
        frame: String,
        payload: String,
    },
    Navigated {
        tab: String,
        url: String,
        cause: NavigationCause,
    },
    Dialog {
        kind: String,
        message: String,
        accepted: bool,
        typed: String,
    },
    /// It is open until it is answered.
    DialogOpened {
        kind: String,
        message: String,
        text: String,
    },
    /// A JPEG in base64, of a tab that is streamed.
    Picture {
        tab: String,
        jpeg: String,
    },
    Download,
    /// `node` is the input that asked for it.
    FileChooser {
        tab: String,
        frame: String,
        node: Handle,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum NavigationCause {
    /// A link, a form or a script.
    #[default]
    Page,
    /// An address, before any redirect, that came from outside the page.
    Typed(String),
    Reload,
    History,
}

pub(crate) struct Watcher {
    pub notices: UnboundedSender<WatchEvent>,
    /// False while steps have the pages.
    pub answers_dialogs: bool,
    dialog: (String, String),
}

/// What is known of a tab's next navigation. The page's request for it and the browser's start of it come in either order.
#[derive(Default)]
pub(crate) struct PendingNavigation {
    is_requested: bool,
    cause: NavigationCause,
}

impl Watcher {
    pub fn new(notices: UnboundedSender<WatchEvent>) -> Self {
        Self { notices, answers_dialogs: true, dialog: Default::default() }
    }

    pub fn tell(&self, notice: WatchEvent) {
        _ = self.notices.send(notice);
    }

    pub fn see(&mut self, tab: &str, page: &mut PageState, event: &TabEvent) {
        let (tab, departure) = (tab.to_owned(), &mut page.departure);
        let notice = match event {
            TabEvent::Closed => WatchEvent::Closed { tab },
            TabEvent::Reported { binding: Binding::Recorder, frame: Some(frame), payload, .. } => {
                WatchEvent::Message { tab, frame: frame.clone(), payload: payload.clone() }
            }
            TabEvent::FileChooser { frame, input } => {
                WatchEvent::FileChooser { tab, frame: frame.clone(), node: input.clone() }
            }
            TabEvent::Picture(jpeg) => WatchEvent::Picture { tab, jpeg: jpeg.clone() },
            TabEvent::DownloadBegan { .. } => WatchEvent::Download,
            TabEvent::DialogOpened { kind, message, text, .. } => {
                self.dialog = (kind.clone(), message.clone());
                WatchEvent::DialogOpened { kind: kind.clone(), message: message.clone(), text: text.clone() }
            }
            TabEvent::DialogClosed { is_accepted, typed } => {
                let (kind, message) = std::mem::take(&mut self.dialog);
                WatchEvent::Dialog { kind, message, accepted: *is_accepted, typed: typed.clone() }
            }
            // It came to nothing, as with a download.
            TabEvent::Request(_, RequestEvent::Failed { kind: ResourceKind::Document, error })
                if error.kind == NetworkErrorKind::Cancelled =>
            {
                return *departure = PendingNavigation::default();
            }
            TabEvent::Frame(frame, event) if *frame == tab => match departure.see(event) {
                Some((url, cause)) => WatchEvent::Navigated { tab, url, cause },
                None => return,
            },
            _ => return,
        };
        self.tell(notice);
    }
}

impl PendingNavigation {
    /// Gives the address at which the tab has arrived, if it has.
    fn see(&mut self, event: &FrameEvent) -> Option<(String, NavigationCause)> {
        match event {
            FrameEvent::NavigationRequested { .. } => self.is_requested = true,
            FrameEvent::NavigationStarted { url, kind, .. } => {
                self.cause = match kind {
                    NavigationKind::Reload => NavigationCause::Reload,
                    NavigationKind::History => NavigationCause::History,
                    NavigationKind::Address => NavigationCause::Typed(url.clone()),
                }
            }
            // The old document may rewrite its address while the next is on its way.
            FrameEvent::AddressChanged { url, is_by_history_api: true } if self.cause != NavigationCause::History => {
                return Some((url.clone(), NavigationCause::Page));
            }
            FrameEvent::Committed { url, .. } | FrameEvent::AddressChanged { url, .. } => {
                let Self { is_requested, cause } = std::mem::take(self);
                return Some((url.clone(), if is_requested { NavigationCause::Page } else { cause }));
            }
            _ => {}
        }
        None
    }
}
