//! Which session speaks for each tab, frame and worker, and setting each up before its first script runs.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::connection::{BROWSER, Connection};
use super::{Chromium, Command, emulation, fetch, scripts};
use crate::driver::calls::{owned, text};
use crate::driver::setup::ContextSetup;
use crate::driver::{Event, FrameEvent, Interceptions, PausedRequests, Pending, StartScript, TabEvent};

#[derive(Default)]
pub(super) struct Targets {
    pub version: String,
    pub contexts: HashMap<String, ContextTargets>,
    pub tabs: HashMap<String, Tab>,
    pub frames: HashMap<String, Frame>,
    /// The tab that each session is a part of.
    pub tab_of_session: HashMap<String, String>,
    /// For each session of a worker that is inspected: a tab that it works for, and its own target id.
    pub workers: HashMap<String, (String, String)>,
    /// The context of each download that is under way.
    pub downloads: HashMap<String, String>,
    pub last_script: u64,
}

/// What each new session of a context is told.
pub(super) struct ContextTargets {
    pub setup: Arc<ContextSetup>,
    emulation: Vec<Command>,
    pub scripts: Vec<AddedScript>,
    pub interceptions: Interceptions,
    /// Absent until the network has been switched.
    pub is_offline: Option<bool>,
    pub intercepts_file_choosers: bool,
}

pub(super) struct AddedScript {
    pub id: String,
    pub script: StartScript,
    /// Each session that was there when it was added, with its identifier there.
    pub copies: Vec<(String, Value)>,
}

pub(super) struct Tab {
    pub context: String,
    pub session: String,
    /// The reply to the last command of its setup.
    pub set_up: Option<Pending<Value>>,
}

pub(super) struct Frame {
    pub tab: String,
    pub session: String,
    pub world: Option<IsolatedWorld>,
}

#[derive(Clone)]
pub(super) struct IsolatedWorld {
    pub id: String,
    /// By which some commands and events know it.
    pub number: Value,
}

impl Targets {
    pub fn add_context(&mut self, id: &str, setup: Arc<ContextSetup>) {
        let context = ContextTargets {
            emulation: emulation::of_session(&setup.options, &self.version),
            scripts: Vec::new(),
            interceptions: setup.options.interceptions(),
            is_offline: None,
            intercepts_file_choosers: !setup.options.recordable || setup.options.is_streamed,
            setup,
        };
        self.contexts.insert(id.to_owned(), context);
    }

    pub fn remove_context(&mut self, id: &str) {
        self.contexts.remove(id);
        self.tabs.retain(|_, tab| tab.context != id);
        self.frames.retain(|_, frame| self.tabs.contains_key(&frame.tab));
    }

    pub fn setup_of(&self, tab: &str) -> Option<Arc<ContextSetup>> {
        Some(Arc::clone(&self.contexts.get(&self.tabs.get(tab)?.context)?.setup))
    }

    /// Those of its tabs, and of their frames in other processes.
    pub fn sessions_of(&self, context: &str) -> Vec<String> {
        let is_own = |tab: &String| self.tabs.get(tab).is_some_and(|tab| tab.context == context);
        self.tab_of_session.iter().filter(|(_, tab)| is_own(tab)).map(|(session, _)| session.clone()).collect()
    }

    /// It is that session's from now on.
    pub fn place_frame(&mut self, id: &str, tab: &str, session: &str) -> &mut Frame {
        let new = || Frame { tab: tab.to_owned(), session: String::new(), world: None };
        let frame = self.frames.entry(id.to_owned()).or_insert_with(new);
        frame.session = session.to_owned();
        frame
    }

    pub fn attach(&mut self, driver: &Chromium, parent: &str, event: &Value) -> Vec<Event> {
        let (connection, session, info) = (&*driver.connection, text(&event["sessionId"]), &event["targetInfo"]);
        let (target, context_id) = (text(&info["targetId"]), text(&info["browserContextId"]));
        let parent_tab = self.tab_of_session.get(parent).cloned();
        // A second tab, a frame in another process, or any kind of worker.
        let owner = parent_tab.as_ref().and_then(|tab| self.tabs.get(tab)).map_or(context_id, |it| &it.context);
        let is_further = self.tabs.values().any(|it| it.context == owner);
        let mut events = Vec::from_iter(is_further.then(|| Event::Lasting { context: owner.to_owned() }));
        let tab = match text(&info["type"]) {
            "page" if parent == BROWSER => Some(target.to_owned()),
            "iframe" => parent_tab,
            _ => None,
        };
        let Some((tab, context)) = tab.zip(self.contexts.get(context_id)) else {
            let is_inspected = self.inspect_worker(connection, parent, event);
            connection.post(session, "Runtime.runIfWaitingForDebugger", json!({}));
            // A service worker gets that only once it has started, and would wait for ever if it were let go before.
            if info["type"] != "service_worker" && !is_inspected {
                connection.post(parent, "Target.detachFromTarget", json!({ "sessionId": session }));
            }
            return events;
        };
        // The target is paused. Nothing is awaited: it answers only once it has been told to run.
        for (method, params) in context.commands(tab == target, driver.has_small_window) {
            connection.post(session, method, params);
        }
        let resumed = connection.send(session, "Runtime.runIfWaitingForDebugger", json!({}));
        if tab == target {
            let (context, has_opener) = (context_id.to_owned(), info["openerId"].is_string());
            events.push(Event::TabOpened { context: context.clone(), tab: tab.clone(), has_opener });
            self.tabs.insert(tab.clone(), Tab { context, session: session.to_owned(), set_up: Some(resumed) });
        }
        self.place_frame(target, &tab, session).world = None;
        self.tab_of_session.insert(session.to_owned(), tab.clone());
        events.push(Event::Tab(tab, TabEvent::Frame(target.to_owned(), FrameEvent::Attached { parent: None })));
        events
    }

    /// True if the target is a worker of a context whose requests are paused.
    fn inspect_worker(&mut self, connection: &Connection, parent: &str, event: &Value) -> bool {
        let (session, info) = (text(&event["sessionId"]), &event["targetInfo"]);
        let of_context = || self.tabs.iter().find(|(_, it)| it.context == info["browserContextId"]);
        let Some(tab) = self.tab_of_session.get(parent).or_else(|| Some(of_context()?.0)).cloned() else {
            return false;
        };
        let Some(context) = self.tabs.get(&tab).and_then(|tab| self.contexts.get(&tab.context)) else { return false };
        // Each tab that a service worker serves reports it anew.
        let is_new = !self.workers.values().any(|(_, target)| *target == info["targetId"]);
        let needs_access = context.setup.options.settings.access() != Default::default();
        let scripts = Vec::from_iter(context.scripts.iter().map(|it| &it.script).filter(|it| it.is_for_workers));
        if !is_new || !text(&info["type"]).ends_with("worker") || (scripts.is_empty() && !needs_access) {
            return false;
        }
        // A worker of the page's own sends its requests through the page. Any other has a network of its own.
        let paused = if needs_access { PausedRequests::All } else { PausedRequests::AllButFiles };
        let pausing = (info["type"] != "worker").then(|| fetch::pausing(paused));
        for (method, params) in pausing.into_iter().chain(scripts.into_iter().flat_map(scripts::for_worker)) {
            connection.post(session, method, params);
        }
        self.workers.insert(session.to_owned(), (tab, owned(&info["targetId"])));
        true
    }

    pub fn detach(&mut self, session: &str) -> Vec<Event> {
        self.workers.remove(session);
        let Some(tab) = self.tab_of_session.remove(session) else { return Vec::new() };
        if self.tabs.get(&tab).is_some_and(|it| it.session == session) {
            self.tabs.remove(&tab);
            self.frames.retain(|_, frame| frame.tab != tab);
            return vec![Event::Tab(tab, TabEvent::Closed)];
        }
        // A frame that moved back to its parent's process has a new session by now, or is about to get one.
        let gone = self.frames.extract_if(|_, frame| frame.session == session);
        gone.map(|(frame, _)| Event::Tab(tab.clone(), TabEvent::Frame(frame, FrameEvent::Removed))).collect()
    }
}

impl ContextTargets {
    fn commands(&self, is_tab: bool, has_small_window: bool) -> Vec<Command> {
        let setup = &self.setup;
        let mut commands = vec![
            ("Page.enable", json!({ "enableFileChooserOpenedEvent": setup.options.recordable })),
            ("Page.setLifecycleEventsEnabled", json!({ "enabled": true })),
            ("Page.setInterceptFileChooserDialog", json!({ "enabled": self.intercepts_file_choosers })),
            ("Runtime.enable", json!({})),
        ];
        commands.extend(setup.scripts.iter().chain(self.scripts.iter().map(|it| &it.script)).flat_map(scripts::adding));
        commands.extend([
            ("Network.enable", json!({ "maxTotalBufferSize": 8 << 20, "maxResourceBufferSize": 1 << 20 })),
            ("Target.setAutoAttach", json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true })),
            ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
        ]);
        let metrics = || emulation::metrics(setup, setup.viewport(), has_small_window);
        commands.extend(is_tab.then(|| ("Emulation.setDeviceMetricsOverride", metrics())));
        commands.extend(self.emulation.iter().cloned().chain(self.is_offline.map(emulation::network)));
        commands.extend(fetch::change(Interceptions::default(), self.interceptions));
        // What the cache answers would never come by.
        let uncached = || ("Network.setCacheDisabled", json!({ "cacheDisabled": true }));
        commands.extend(setup.options.interceptor.is_some().then(uncached));
        commands
    }
}
