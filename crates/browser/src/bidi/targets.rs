//! What is known of the browser's contexts, tabs, frames and requests.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use futures_util::future::{BoxFuture, Shared};
use serde_json::Value;
use trodden_flow::{Point, Size};

use crate::driver::setup::ContextSetup;
use crate::driver::{
    Interceptions, ListedResource, NavigationKind, NetworkError, NetworkErrorKind, ResourceKind, Response,
};

#[derive(Default)]
pub(super) struct Targets {
    pub contexts: HashMap<String, Context>,
    pub tabs: HashMap<String, Tab>,
    /// One that is gone stays until its context goes, since it may still have sent something.
    pub frames: HashMap<String, Frame>,
    /// Those in flight, by the browser's ids.
    pub requests: HashMap<String, Request>,
    /// The events of frames that have not been told of yet, as those of a popup may be.
    pub early: VecDeque<Value>,
    /// The id of the one intercept that pauses all requests, while a context wants any paused.
    pub intercept: Option<Shared<BoxFuture<'static, Option<String>>>>,
    /// The tab that the browser has started with.
    pub first_tab: Option<String>,
    /// The tab that has the focus.
    pub front: String,
    pub downloads: Vec<Download>,
    pub last_download: u64,
}

pub(super) struct Context {
    pub setup: Arc<ContextSetup>,
    pub interceptions: Interceptions,
    /// The ids of its preload scripts.
    pub scripts: Vec<String>,
    /// Its pages can start no service worker, and perhaps no shared worker.
    pub restricted: Option<bool>,
    /// A tab of its own is in the first window.
    pub has_first_window: bool,
    /// The sheets, pictures and fonts whose bodies the browser has kept, by their addresses.
    pub files: HashMap<String, ListedResource>,
}

pub(super) struct Tab {
    pub context: String,
    pub viewport: Size,
    pub pointer: Point,
    /// Ends once all input so far has been handled.
    pub last_input: Option<tokio::sync::oneshot::Receiver<()>>,
    pub intercepts_drags: bool,
    /// The addresses of the files that draw its documents.
    pub files: HashSet<String>,
}

#[derive(Default)]
pub(super) struct Frame {
    pub tab: String,
    pub parent: Option<String>,
    pub is_gone: bool,
    /// The id of the navigation that has brought its document, or else the frame's own.
    pub loader: String,
    pub previous_loader: String,
    /// The id of the navigation whose document has been answered. It may ask for things before its commit is told of.
    pub answered: Option<String>,
    /// The id and the address of its latest navigation.
    pub navigation: (String, String),
    /// Why its request has failed, and whether that brings an error page.
    pub failure: Option<(NetworkError, bool)>,
    /// The id of the latest navigation that has turned into a download.
    pub download: String,
    /// Of the navigation that is about to start.
    pub next_kind: NavigationKind,
    /// A command has started the navigation, and not the page.
    pub is_commanded: bool,
}

pub(super) struct Request {
    /// By which the rest of the crate knows it.
    pub id: String,
    pub tab: String,
    pub kind: ResourceKind,
    pub redirect_count: u64,
    pub redirected_by: Option<Response>,
    /// The id of its latest pause, if that one's reply is to be told.
    pub followed: Option<String>,
    /// What it counts as, if it has been failed on purpose.
    pub failed_as: Option<NetworkErrorKind>,
}

pub(super) struct Download {
    pub id: String,
    pub frame: String,
    pub url: String,
}

impl Context {
    pub fn new(setup: Arc<ContextSetup>) -> Self {
        let (interceptions, scripts, files) = Default::default();
        Self { setup, interceptions, scripts, restricted: None, has_first_window: false, files }
    }
}

impl Tab {
    pub fn new(context: &str, viewport: Size) -> Self {
        let (context, pointer, files) = (context.to_owned(), Point::default(), HashSet::new());
        Self { context, viewport, pointer, last_input: None, intercepts_drags: false, files }
    }
}

impl Targets {
    pub fn context_of(&mut self, tab: &str) -> Option<&mut Context> {
        self.contexts.get_mut(&self.tabs.get(tab)?.context)
    }

    /// Those that are there now.
    pub fn frames_of(&self, is_wanted: impl Fn(&str, &Tab) -> bool) -> Vec<String> {
        let is_own = |frame: &Frame| self.tabs.get(&frame.tab).is_some_and(|tab| is_wanted(&frame.tab, tab));
        self.frames.iter().filter(|(_, frame)| !frame.is_gone && is_own(frame)).map(|(id, _)| id.clone()).collect()
    }

    pub fn remove_context(&mut self, id: &str) -> Option<Context> {
        self.tabs.retain(|_, tab| tab.context != id);
        self.frames.retain(|_, frame| self.tabs.contains_key(&frame.tab));
        self.requests.retain(|_, request| self.tabs.contains_key(&request.tab));
        self.downloads.retain(|download| self.frames.contains_key(&download.frame));
        self.contexts.remove(id)
    }
}
