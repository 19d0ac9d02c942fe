//! Watching what a person does in a context, for the recorder.

use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use crate::cdp::text;

pub(crate) const RECORDER: &str = include_str!(concat!(env!("OUT_DIR"), "/recorder.js"));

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
        node: Value,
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

    pub fn see(
        &mut self,
        tab: &str,
        page: &mut crate::backend::state::PageState,
        session: &str,
        method: &str,
        event: &Value,
    ) {
        let (is_about_tab, departure) = (event["frameId"] == tab || event["frame"]["id"] == tab, &mut page.departure);
        let (tab, owned) = (tab.to_owned(), |key: &str| text(&event[key]).to_owned());
        match method {
            "Runtime.bindingCalled" => {
                let is_sender = |frame: &crate::backend::state::FrameState| {
                    frame.session == session && frame.world_number == event["executionContextId"]
                };
                if let Some((frame, _)) = page.frames.iter().find(|(_, frame)| is_sender(frame)) {
                    self.tell(WatchEvent::Message { tab, frame: frame.clone(), payload: owned("payload") });
                }
            }
            "Page.fileChooserOpened" => self.tell(WatchEvent::FileChooser {
                tab,
                frame: owned("frameId"),
                node: event["backendNodeId"].clone(),
            }),
            "Page.screencastFrame" => self.tell(WatchEvent::Picture { tab, jpeg: owned("data") }),
            "Page.javascriptDialogOpening" => {
                self.dialog = (owned("type"), owned("message"));
                self.tell(WatchEvent::DialogOpened {
                    kind: owned("type"),
                    message: owned("message"),
                    text: owned("defaultPrompt"),
                });
            }
            "Page.javascriptDialogClosed" => {
                let (kind, message) = std::mem::take(&mut self.dialog);
                self.tell(WatchEvent::Dialog {
                    kind,
                    message,
                    accepted: event["result"] == true,
                    typed: owned("userInput"),
                });
            }
            "Page.frameRequestedNavigation" if is_about_tab && event["disposition"] == "currentTab" => {
                departure.is_requested = true
            }
            "Page.frameStartedNavigating" if is_about_tab => {
                departure.cause = match text(&event["navigationType"]) {
                    kind if kind.starts_with("reload") => NavigationCause::Reload,
                    kind if kind.starts_with("history") || kind.starts_with("restore") => NavigationCause::History,
                    _ => NavigationCause::Typed(owned("url")),
                }
            }
            // It came to nothing, as with a download.
            "Network.loadingFailed" if event["type"] == "Document" && event["canceled"] == true => {
                *departure = PendingNavigation::default()
            }
            "Page.frameNavigated" | "Page.navigatedWithinDocument" if is_about_tab => {
                let frame = &event["frame"];
                let url = event["url"]
                    .as_str()
                    .map_or_else(|| [text(&frame["url"]), text(&frame["urlFragment"])].concat(), str::to_owned);
                // The old document may rewrite its address while the next is on its way.
                let is_side_tab =
                    event["navigationType"] == "historyApi" && departure.cause != NavigationCause::History;
                let PendingNavigation { is_requested, cause } =
                    if is_side_tab { PendingNavigation::default() } else { std::mem::take(departure) };
                self.tell(WatchEvent::Navigated {
                    tab,
                    url,
                    cause: if is_requested { NavigationCause::Page } else { cause },
                });
            }
            _ => {}
        }
    }
}

/// What a session needs on top of the usual for recording.
pub(crate) fn set_up(post: impl Fn(&'static str, Value)) {
    const HOOKS: &str = include_str!(concat!(env!("OUT_DIR"), "/hooks.js"));
    let world = crate::backend::session::WORLD;
    post("Runtime.addBinding", json!({ "name": "troddenReport", "executionContextName": world }));
    post(
        "Page.addScriptToEvaluateOnNewDocument",
        json!({ "source": RECORDER, "worldName": world, "runImmediately": true }),
    );
    post("Page.addScriptToEvaluateOnNewDocument", json!({ "source": HOOKS, "runImmediately": true }));
}
