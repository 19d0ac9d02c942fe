//! The driver for Chromium, over the DevTools protocol.

mod connection;
mod emulation;
mod events;
pub mod fetch;
mod input;
mod launch;
mod resources;
mod scripts;
mod tabs;
mod targets;

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use trodden_flow::Size;

use self::connection::{BROWSER, Connection};
use self::targets::{ContextTargets, Targets};
use crate::driver::calls::{all_done, done, items, owned, text, then};
use crate::driver::setup::ContextSetup;
use crate::driver::{
    Arrival, ChallengeAnswer, Code, Driver, Evaluated, Handle, Headers, History, Input, Interceptions, ListedResource,
    Listen, Node, Pending, Picture, Screencast, ScriptScope, StartScript, Wiping, World, ready,
};
use crate::process::Process;
use crate::{Cookie, Error, Interception, LaunchOptions, NewCookie};

type Command = (&'static str, Value);

#[derive(Clone)]
pub(crate) struct Chromium {
    connection: Arc<Connection>,
    targets: Arc<Mutex<Targets>>,
    has_small_window: bool,
}

impl Chromium {
    /// The oldest that has everything which the page script and the event handling use.
    pub const OLDEST_VERSION: u32 = 136;

    pub fn launch(options: &LaunchOptions) -> std::io::Result<(Process, Box<dyn Driver>, Listen)> {
        let (process, commands, replies) = launch::spawn(options)?;
        let (connection, has_small_window) = (Arc::new(Connection::new(commands)), options.has_small_window);
        let driver = Self { connection, targets: Arc::default(), has_small_window };
        let listener = driver.clone();
        Ok((process, Box::new(driver), Box::new(move |tell| listener.listen(replies, tell))))
    }

    fn ask_browser(&self, method: &'static str, params: Value) -> Pending<Value> {
        self.connection.send(BROWSER, method, params)
    }

    fn ask_tab(&self, tab: &str, method: &'static str, params: Value) -> Pending<Value> {
        match self.targets.lock().tabs.get(tab) {
            Some(tab) => self.connection.send(&tab.session, method, params),
            None => ready(Err(Error::TabClosed)),
        }
    }

    /// `change` notes what later sessions are to be told, and gives what those that are there are told now.
    fn tell_sessions(&self, context: &str, change: impl FnOnce(&mut ContextTargets) -> Vec<Command>) -> Pending {
        let mut targets = self.targets.lock();
        let commands = targets.contexts.get_mut(context).map(change).unwrap_or_default();
        let sessions = targets.sessions_of(context);
        let each = sessions.iter().flat_map(|session| commands.iter().map(move |command| (session, command)));
        all_done(each.map(|(session, (method, params))| self.connection.send(session, method, params.clone())))
    }

    fn grant_permissions(&self, context: &str, setup: &ContextSetup) -> Pending {
        let permissions = emulation::permissions(&setup.options);
        let grant = json!({ "browserContextId": context, "permissions": permissions });
        if permissions.is_empty() { ready(Ok(())) } else { done(self.ask_browser("Browser.grantPermissions", grant)) }
    }
}

impl Driver for Chromium {
    fn start(&self) -> Pending<String> {
        let about = self.ask_browser("Browser.getVersion", json!({}));
        let filter = json!([{ "type": "page" }, { "type": "shared_worker" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        let (attached, targets) = (self.ask_browser("Target.setAutoAttach", attach), Arc::clone(&self.targets));
        Box::pin(async move {
            let version = text(&about.await?["product"]).rsplit('/').next().unwrap_or_default().to_owned();
            targets.lock().version.clone_from(&version);
            attached.await.map(|_| version)
        })
    }

    fn new_context(&self, setup: Arc<ContextSetup>) -> Pending<String> {
        let route = match (&setup.tunnel, &setup.options.settings.proxy) {
            (Some(tunnel), _) => emulation::proxy(&format!("https=127.0.0.1:{}", tunnel.port), &[]),
            (None, Some(proxy)) => emulation::proxy(&proxy.server, &proxy.bypass),
            (None, None) => json!({}),
        };
        let (created, driver) = (self.ask_browser("Target.createBrowserContext", route), self.clone());
        Box::pin(async move {
            let id = owned(&created.await?["browserContextId"]);
            driver.targets.lock().add_context(&id, Arc::clone(&setup));
            let downloads = json!({
                "browserContextId": id, "behavior": "allowAndName", "downloadPath": setup.downloads, "eventsEnabled": true,
            });
            driver.connection.post(BROWSER, "Browser.setDownloadBehavior", downloads);
            driver.grant_permissions(&id, &setup).await.map(|()| id)
        })
    }

    fn dispose_context(&self, context: &str) {
        self.connection.post(BROWSER, "Target.disposeBrowserContext", json!({ "browserContextId": context }));
        self.targets.lock().remove_context(context);
    }

    fn set_offline(&self, context: &str, is_offline: bool) -> Pending {
        self.tell_sessions(context, |context| {
            context.is_offline = Some(is_offline);
            vec![emulation::network(is_offline)]
        })
    }

    fn intercept_file_choosers(&self, context: &str, is_on: bool) {
        drop(self.tell_sessions(context, |context| {
            context.intercepts_file_choosers = is_on;
            vec![("Page.setInterceptFileChooserDialog", json!({ "enabled": is_on }))]
        }));
    }

    fn cookies(&self, context: &str) -> Pending<Vec<Cookie>> {
        read_cookies(self.ask_browser("Storage.getCookies", json!({ "browserContextId": context })))
    }

    fn cookies_for(&self, tab: &str, url: &str) -> Pending<Vec<Cookie>> {
        read_cookies(self.ask_tab(tab, "Network.getCookies", json!({ "urls": [url] })))
    }

    fn restore_cookies(&self, context: &str, cookies: &[Cookie]) -> Pending {
        let cookies = Vec::from_iter(cookies.iter().map(|it| &it.as_told));
        done(self.ask_browser("Storage.setCookies", json!({ "browserContextId": context, "cookies": cookies })))
    }

    fn set_cookie(&self, context: &str, cookie: &NewCookie) -> Pending {
        done(self.ask_browser("Storage.setCookies", json!({ "browserContextId": context, "cookies": [cookie] })))
    }

    fn new_tab(&self, context: &str) -> Pending<String> {
        let created =
            self.ask_browser("Target.createTarget", json!({ "url": "about:blank", "browserContextId": context }));
        Box::pin(self.clone().await_tab(created))
    }

    fn close_tab(&self, tab: &str) -> Pending {
        done(self.ask_browser("Target.closeTarget", json!({ "targetId": tab })))
    }

    fn bring_to_front(&self, tab: &str) -> Pending {
        done(self.ask_tab(tab, "Page.bringToFront", json!({})))
    }

    fn set_viewport(&self, tab: &str, size: Size, added_height: u32) -> Pending {
        let Some(setup) = self.targets.lock().setup_of(tab) else { return ready(Err(Error::TabClosed)) };
        let mut metrics = emulation::metrics(&setup, size, self.has_small_window);
        metrics["height"] = (size.height + added_height).into();
        done(self.ask_tab(tab, "Emulation.setDeviceMetricsOverride", metrics))
    }

    fn fit_window(&self, tab: &str, Size { width, height }: Size) -> Pending {
        let (window, driver) =
            (self.ask_browser("Browser.getWindowForTarget", json!({ "targetId": tab })), self.clone());
        Box::pin(async move {
            let params = json!({ "windowId": window.await?["windowId"], "width": width, "height": height });
            driver.ask_browser("Browser.setContentsSize", params).await.map(drop)
        })
    }

    fn picture(&self, tab: &str, picture: Picture) -> Pending<Vec<u8>> {
        Box::pin(self.clone().capture(tab.to_owned(), picture))
    }

    fn navigate(&self, tab: &str, url: &str) -> Pending<Arrival> {
        then(self.ask_tab(tab, "Page.navigate", json!({ "url": url })), |reply| {
            let error = reply["errorText"].as_str().filter(|name| !name.is_empty()).map(events::network_error);
            Ok(Arrival { loader: owned(&reply["loaderId"]), is_download: reply["isDownload"] == true, error })
        })
    }

    fn reload(&self, tab: &str) -> Pending {
        done(self.ask_tab(tab, "Page.reload", json!({})))
    }

    fn history(&self, tab: &str) -> Pending<History> {
        then(self.entries(tab), |history| {
            let addresses = history.entries.into_iter().map(|entry| entry.url).collect();
            Ok(History { addresses, current: history.current_index, is_whole: true })
        })
    }

    fn traverse_history(&self, tab: &str, by: isize) -> Pending<bool> {
        let (history, driver, tab) = (self.entries(tab), self.clone(), tab.to_owned());
        Box::pin(async move {
            let history = history.await?;
            let entry = history.current_index.checked_add_signed(by).and_then(|at| history.entries.get(at));
            let Some(entry) = entry else { return Ok(false) };
            driver.ask_tab(&tab, "Page.navigateToHistoryEntry", json!({ "entryId": entry.id })).await.map(|_| true)
        })
    }

    fn forget_history(&self, tab: &str) -> Pending {
        done(self.ask_tab(tab, "Page.resetNavigationHistory", json!({})))
    }

    fn add_script(&self, scope: ScriptScope<'_>, script: StartScript) -> Pending<String> {
        self.add_start_script(scope, script)
    }

    fn remove_script(&self, context: &str, id: &str) {
        let mut targets = self.targets.lock();
        let scripts =
            targets.contexts.get_mut(context).into_iter().flat_map(|it| it.scripts.extract_if(.., |it| it.id == id));
        for (session, copy) in scripts.flat_map(|script| script.copies) {
            self.connection.post(&session, "Page.removeScriptToEvaluateOnNewDocument", copy);
        }
    }

    fn run(&self, frame: &str, world: World, code: Code) -> Pending<Evaluated> {
        self.run_code(frame, world, code)
    }

    fn answer_report(&self, source: &Handle, expression: String) {
        let params = json!({ "expression": expression, "contextId": source.id.parse::<u64>().ok() });
        self.connection.post(&source.scope, "Runtime.evaluate", params);
    }

    fn document_of(&self, frame: &str) -> Option<String> {
        Some(self.targets.lock().frames.get(frame)?.world.as_ref()?.id.clone())
    }

    fn node(&self, frame: &str, expression: &str) -> Pending<Node> {
        let (found, driver) = (self.run_code(frame, World::Own, Code::Expression(expression.to_owned())), self.clone());
        Box::pin(async move {
            let object = found.await?.object.ok_or(Error::DocumentGone)?;
            let described = driver.connection.send(&object.scope, "DOM.describeNode", json!({ "objectId": object.id }));
            let node = &described.await?["node"];
            let content = node["frameId"].as_str().map(str::to_owned);
            Ok(Node { handle: Handle::new(&object.scope, node["backendNodeId"].to_string()), content })
        })
    }

    fn frame_element(&self, parent: &str, frame: &str) -> Pending<Handle> {
        let session = self.targets.lock().frames.get(parent).map(|it| it.session.clone());
        let Some(session) = session else { return ready(Err(Error::DocumentGone)) };
        let owner = self.connection.send(&session, "DOM.getFrameOwner", json!({ "frameId": frame }));
        then(owner, move |owner| Ok(Handle::new(&session, owner["backendNodeId"].to_string())))
    }

    fn dispatch(&self, tab: &str, inputs: Vec<Input>) -> Pending {
        // Together, which saves a round trip each.
        all_done(inputs.into_iter().flat_map(input::commands).map(|(method, params)| self.ask_tab(tab, method, params)))
    }

    fn intercept_drags(&self, tab: &str, is_on: bool) -> Pending {
        done(self.ask_tab(tab, "Input.setInterceptDrags", json!({ "enabled": is_on })))
    }

    fn set_files(&self, input: &Handle, files: &[PathBuf]) -> Pending {
        let params = json!({ "backendNodeId": input.id.parse::<u64>().ok(), "files": files });
        done(self.connection.send(&input.scope, "DOM.setFileInputFiles", params))
    }

    fn answer_dialog(&self, dialog: &Handle, is_accepted: bool, text: Option<&str>) {
        let answer = json!({ "accept": is_accepted, "promptText": text.unwrap_or_default() });
        self.connection.post(&dialog.scope, "Page.handleJavaScriptDialog", answer);
    }

    fn intercept(&self, context: &str, wanted: Interceptions) -> Pending {
        self.tell_sessions(context, |context| {
            fetch::change(std::mem::replace(&mut context.interceptions, wanted), wanted)
        })
    }

    fn resolve(&self, paused: &Handle, decision: Interception, headers: Option<Headers>) {
        let (method, mut params) = fetch::resolution(decision, &paused.id);
        headers.into_iter().for_each(|headers| params["headers"] = fetch::header_entries(&headers));
        self.connection.post(&paused.scope, method, params);
    }

    fn answer_challenge(&self, paused: &Handle, answer: ChallengeAnswer) {
        let answer = match answer {
            ChallengeAnswer::Login(user, password) => {
                json!({ "response": "ProvideCredentials", "username": user, "password": password })
            }
            ChallengeAnswer::Cancel => json!({ "response": "CancelAuth" }),
            ChallengeAnswer::Default => json!({ "response": "Default" }),
        };
        let params = json!({ "requestId": paused.id, "authChallengeResponse": answer });
        self.connection.post(&paused.scope, "Fetch.continueWithAuth", params);
    }

    fn response_body(&self, request: &Handle) -> Pending<Vec<u8>> {
        let reply = self.connection.send(&request.scope, "Network.getResponseBody", json!({ "requestId": request.id }));
        then(reply, |reply| fetch::content(&reply, "body"))
    }

    fn resources(&self, tab: &str) -> Pending<Vec<ListedResource>> {
        self.list_resources(tab)
    }

    fn resource_content(&self, ListedResource { handle, .. }: &ListedResource) -> Pending<Vec<u8>> {
        let (frame, url) = handle.id.split_once(' ').unwrap_or_default();
        let reply =
            self.connection.send(&handle.scope, "Page.getResourceContent", json!({ "frameId": frame, "url": url }));
        then(reply, |reply| fetch::content(&reply, "content"))
    }

    fn wiping(&self) -> Option<&dyn Wiping> {
        Some(self)
    }

    fn screencast(&self) -> Option<&dyn Screencast> {
        Some(self)
    }
}

fn read_cookies(reply: Pending<Value>) -> Pending<Vec<Cookie>> {
    let read = |told: &Value| Some(Cookie { as_told: told.clone(), ..Cookie::deserialize(told).ok()? });
    then(reply, move |reply| Ok(items(&reply["cookies"]).filter_map(read).collect()))
}
