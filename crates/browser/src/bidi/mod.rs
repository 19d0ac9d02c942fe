//! The driver for Firefox, over WebDriver BiDi.

mod connection;
mod contexts;
mod cookies;
mod events;
mod input;
mod launch;
mod scripts;
mod targets;

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::FutureExt;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use trodden_flow::Size;
use trodden_traffic::Reply;

use self::connection::Connection;
use self::targets::Targets;
use crate::driver::calls::{all_done, decode, done, items, owned, text, then};
use crate::driver::setup::ContextSetup;
use crate::driver::{
    Arrival, ChallengeAnswer, Clip, Code, Driver, Evaluated, Handle, Headers, History, Input, Interceptions,
    ListedResource, Listen, NavigationKind, NetworkErrorKind, Node, Pending, Picture, ScriptScope, StartScript, World,
    ready,
};
use crate::options::SharedSettings;
use crate::process::Process;
use crate::{Cookie, Error, Interception, LaunchOptions, NewCookie};

const LARGEST_REQUEST: usize = 32 << 20;
const LARGEST_REPLY: usize = 8 << 20;

#[derive(Clone)]
pub(crate) struct Firefox {
    connection: Arc<Connection>,
    targets: Arc<Mutex<Targets>>,
    is_headed: bool,
    ignores_certificate_errors: bool,
}

impl Firefox {
    /// The oldest that has all the commands, and the Navigation API, which tells when a page is about to leave.
    pub const OLDEST_VERSION: u32 = 153;

    pub fn launch(
        options: &LaunchOptions,
        shared: &SharedSettings,
    ) -> std::io::Result<(Process, Box<dyn Driver>, Listen)> {
        let ((process, address), (connection, unsent)) = (launch::spawn(options, shared)?, Connection::new());
        let driver = Self {
            connection: Arc::new(connection),
            targets: Arc::default(),
            is_headed: options.headed,
            ignores_certificate_errors: options.ignore_certificate_errors,
        };
        let listener = driver.clone();
        Ok((process, Box::new(driver), Box::new(move |tell| listener.listen(address.recv().ok(), unsent, tell))))
    }

    fn ask(&self, method: &'static str, params: Value) -> Pending<Value> {
        self.connection.send("", method, params)
    }

    fn ask_tab(&self, tab: &str, method: &'static str, mut params: Value) -> Pending<Value> {
        params["context"] = tab.into();
        self.connection.send(tab, method, params)
    }

    fn activate(&self, tab: &str) -> Pending {
        tab.clone_into(&mut self.targets.lock().front);
        done(self.ask_tab(tab, "browsingContext.activate", json!({})))
    }

    fn give_files(&self, input: &Handle, files: &[PathBuf]) -> Pending {
        done(self.ask_tab(
            &input.scope,
            "input.setFiles",
            json!({ "element": { "sharedId": input.id }, "files": files }),
        ))
    }

    fn command_navigation(
        &self,
        tab: &str,
        kind: NavigationKind,
        method: &'static str,
        params: Value,
    ) -> Pending<Value> {
        let mark = move |targets: &Mutex<Targets>, tab: &str, is_commanded| {
            if let Some(frame) = targets.lock().frames.get_mut(tab) {
                (frame.is_commanded, frame.next_kind) =
                    (is_commanded, if is_commanded { kind } else { NavigationKind::Address });
            }
        };
        mark(&self.targets, tab, true);
        let (asked, targets, tab) = (self.ask_tab(tab, method, params), Arc::clone(&self.targets), tab.to_owned());
        Box::pin(async move { asked.await.inspect_err(|_| mark(&targets, &tab, false)) })
    }
}

impl Driver for Firefox {
    fn start(&self) -> Pending<String> {
        // A window's own file chooser has to stay open for a person who records.
        let prompts = json!({ "default": "ignore", "beforeUnload": "ignore", "file": if self.is_headed { "ignore" } else { "dismiss" } });
        let wanted =
            json!({ "acceptInsecureCerts": self.ignores_certificate_errors, "unhandledPromptBehavior": prompts });
        let (session, driver) =
            (self.ask("session.new", json!({ "capabilities": { "alwaysMatch": wanted } })), self.clone());
        Box::pin(async move {
            let version = owned(&session.await?["capabilities"]["browserVersion"]);
            let collect =
                |kind, most| ("network.addDataCollector", json!({ "dataTypes": [kind], "maxEncodedDataSize": most }));
            let commands = [
                ("session.subscribe", json!({ "events": events::NAMES })),
                ("network.addIntercept", json!({ "phases": ["authRequired"] })),
                collect("request", LARGEST_REQUEST),
                collect("response", LARGEST_REPLY),
            ];
            let set_up = all_done(commands.map(|(method, params)| driver.ask(method, params))).await;
            // One that is too old lacks some of them, and is refused by its version.
            let is_too_old = crate::driver::is_older(&version, Self::OLDEST_VERSION);
            if is_too_old { Ok(version) } else { set_up.map(|()| version) }
        })
    }

    fn new_context(&self, setup: Arc<ContextSetup>) -> Pending<String> {
        Box::pin(self.clone().create_context(setup))
    }

    fn dispose_context(&self, context: &str) {
        self.remove_context(context);
    }

    fn set_offline(&self, context: &str, is_offline: bool) -> Pending {
        let conditions = is_offline.then(|| json!({ "type": "offline" }));
        done(self.ask(
            "emulation.setNetworkConditions",
            json!({ "networkConditions": conditions, "userContexts": [context] }),
        ))
    }

    /// That is settled for the whole browser as it starts.
    fn intercept_file_choosers(&self, _: &str, _: bool) {}

    fn cookies(&self, context: &str) -> Pending<Vec<Cookie>> {
        self.read_cookies(context)
    }

    fn cookies_for(&self, tab: &str, url: &str) -> Pending<Vec<Cookie>> {
        let (context, url) = (self.targets.lock().tabs.get(tab).map(|it| it.context.clone()), url.to_owned());
        let Some(context) = context else { return ready(Err(Error::TabClosed)) };
        then(self.read_cookies(&context), move |all| Ok(cookies::sent_to(&url, all)))
    }

    fn restore_cookies(&self, context: &str, cookies: &[Cookie]) -> Pending {
        all_done(cookies.iter().map(|cookie| self.write_cookie(context, &cookie.as_told)))
    }

    fn set_cookie(&self, context: &str, cookie: &NewCookie) -> Pending {
        self.add_cookie(context, cookie)
    }

    fn new_tab(&self, context: &str) -> Pending<String> {
        Box::pin(self.clone().create_tab(context.to_owned()))
    }

    fn close_tab(&self, tab: &str) -> Pending {
        done(self.ask("browsingContext.close", json!({ "context": tab })))
    }

    fn bring_to_front(&self, tab: &str) -> Pending {
        self.activate(tab)
    }

    fn set_viewport(&self, tab: &str, size: Size, added_height: u32) -> Pending {
        let size = Size { height: size.height + added_height, ..size };
        self.targets.lock().tabs.get_mut(tab).into_iter().for_each(|tab| tab.viewport = size);
        let viewport = json!({ "viewport": { "width": size.width, "height": size.height } });
        done(self.ask_tab(tab, "browsingContext.setViewport", viewport))
    }

    fn fit_window(&self, tab: &str, Size { width, height }: Size) -> Pending {
        /// About what the tabs and the address take.
        const TOOLBARS: u32 = 90;
        let (tree, driver) = (self.ask("browsingContext.getTree", json!({ "root": tab, "maxDepth": 0 })), self.clone());
        Box::pin(async move {
            let window = &tree.await?["contexts"][0]["clientWindow"];
            let state =
                json!({ "clientWindow": window, "state": "normal", "width": width, "height": height + TOOLBARS });
            driver.ask("browser.setClientWindowState", state).await.map(drop)
        })
    }

    fn picture(&self, tab: &str, picture: Picture) -> Pending<Vec<u8>> {
        const METHOD: &str = "browsingContext.captureScreenshot";
        let lossy =
            |kind: &str, quality: u8| json!({ "format": { "type": kind, "quality": f64::from(quality) / 100.0 } });
        let params = match picture {
            Picture::Jpeg { quality } => lossy("image/jpeg", quality),
            Picture::Thumbnail { .. } => lossy("image/webp", 30),
            Picture::Png { clip: None } => json!({}),
            Picture::Png { clip: Some(Clip { x, y, width, height, .. }) } => {
                json!({ "origin": "document", "clip": { "type": "box", "x": x, "y": y, "width": width, "height": height } })
            }
        };
        then(self.ask_tab(tab, METHOD, params), |reply| decode(METHOD, &reply["data"]))
    }

    fn navigate(&self, tab: &str, url: &str) -> Pending<Arrival> {
        let params = json!({ "url": url, "wait": "none" });
        let asked = self.command_navigation(tab, NavigationKind::Address, "browsingContext.navigate", params);
        let (targets, tab) = (Arc::clone(&self.targets), tab.to_owned());
        Box::pin(async move {
            let reply = asked.await;
            let targets = targets.lock();
            let frame = targets.frames.get(&tab).ok_or(Error::TabClosed)?;
            let error = match &reply {
                Err(Error::Protocol { message, .. }) if !message.starts_with("invalid argument") => {
                    Some(frame.failure.clone().map_or_else(|| events::network_error(message), |(error, _)| error))
                }
                _ => None,
            };
            let loader = if error.is_some() { frame.navigation.0.clone() } else { owned(&reply?["navigation"]) };
            let is_download = frame.download == loader;
            let is_fetched = error.is_some() || frame.navigation.0 == loader;
            Ok(Arrival { loader: if is_fetched { loader } else { String::new() }, is_download, error })
        })
    }

    fn reload(&self, tab: &str) -> Pending {
        let asked =
            self.command_navigation(tab, NavigationKind::Reload, "browsingContext.reload", json!({ "wait": "none" }));
        // What has come of it shows in the frame's events.
        Box::pin(async {
            asked
                .await
                .map(drop)
                .or_else(|error| if matches!(error, Error::Protocol { .. }) { Ok(()) } else { Err(error) })
        })
    }

    fn history(&self, tab: &str) -> Pending<History> {
        let (driver, tab) = (self.clone(), tab.to_owned());
        Box::pin(async move {
            let told = &driver.call_own(&tab, "history", Value::Null).await?["value"];
            let addresses = items(&told[0]["value"]).map(|it| owned(&it["value"])).collect();
            Ok(History { addresses, current: told[1]["value"].as_u64().unwrap_or_default() as usize, is_whole: false })
        })
    }

    fn traverse_history(&self, tab: &str, by: isize) -> Pending<bool> {
        let params = json!({ "delta": by });
        let asked = self.command_navigation(tab, NavigationKind::History, "browsingContext.traverseHistory", params);
        Box::pin(async {
            match asked.await {
                Err(Error::Protocol { message, .. }) => Ok(!message.starts_with("no such history entry")),
                answer => answer.map(|_| true),
            }
        })
    }

    /// The protocol cannot. A tab that starts afresh ends on a blank page, which no step goes back past.
    fn forget_history(&self, _: &str) -> Pending {
        ready(Ok(()))
    }

    fn add_script(&self, scope: ScriptScope<'_>, script: StartScript) -> Pending<String> {
        self.add_start_script(scope, script)
    }

    fn remove_script(&self, context: &str, id: &str) {
        self.targets.lock().contexts.get_mut(context).into_iter().for_each(|it| it.scripts.retain(|other| other != id));
        self.connection.post("script.removePreloadScript", json!({ "script": id }));
    }

    fn run(&self, frame: &str, world: World, code: Code) -> Pending<Evaluated> {
        self.run_code(frame, world, code)
    }

    fn answer_report(&self, source: &Handle, expression: String) {
        drop(self.run_code(&source.scope, World::App, Code::Expression(expression)));
    }

    fn document_of(&self, frame: &str) -> Option<String> {
        self.targets.lock().frames.get(frame).filter(|it| !it.is_gone).map(|it| it.loader.clone())
    }

    fn node(&self, frame: &str, expression: &str) -> Pending<Node> {
        self.find_node(frame, expression)
    }

    fn frame_element(&self, parent: &str, frame: &str) -> Pending<Handle> {
        let locator = json!({ "locator": { "type": "context", "value": { "context": frame } } });
        let scope = parent.to_owned();
        then(self.ask_tab(parent, "browsingContext.locateNodes", locator), move |found| {
            Ok(Handle::new(&scope, found["nodes"][0]["sharedId"].as_str().ok_or(Error::DocumentGone)?))
        })
    }

    fn dispatch(&self, tab: &str, inputs: Vec<Input>) -> Pending {
        self.queue_input(tab, inputs)
    }

    fn intercept_drags(&self, tab: &str, is_on: bool) -> Pending {
        let mut targets = self.targets.lock();
        targets.tabs.get_mut(tab).into_iter().for_each(|tab| tab.intercepts_drags = is_on);
        let frames = targets.frames_of(|id, _| id == tab);
        drop(targets);
        let told = join_all(frames.iter().map(|frame| self.tell_of_drags(frame, is_on)));
        // A frame that is gone meanwhile starts no drag.
        Box::pin(told.map(|_| Ok(())))
    }

    fn set_files(&self, input: &Handle, files: &[PathBuf]) -> Pending {
        self.give_files(input, files)
    }

    fn answer_dialog(&self, dialog: &Handle, is_accepted: bool, text: Option<&str>) {
        let mut answer = json!({ "context": dialog.scope, "accept": is_accepted });
        text.filter(|_| dialog.id == "prompt").into_iter().for_each(|text| answer["userText"] = text.into());
        self.connection.post("browsingContext.handleUserPrompt", answer);
    }

    fn intercept(&self, context: &str, wanted: Interceptions) -> Pending {
        self.change_interceptions(context, wanted)
    }

    fn resolve(&self, paused: &Handle, decision: Interception, headers: Option<Headers>) {
        let entries = |headers: Headers| {
            let entry = |(name, value): (String, String)| json!({ "name": name, "value": { "type": "string", "value": value.trim() } });
            Value::from_iter(headers.into_iter().map(entry))
        };
        if let Some(request) = self.targets.lock().requests.get_mut(&paused.scope) {
            request.followed = matches!(decision, Interception::Follow).then(|| paused.id.clone());
            request.failed_as = match decision {
                Interception::Block => Some(NetworkErrorKind::Blocked),
                Interception::Fail => Some(NetworkErrorKind::Broken),
                _ => None,
            };
        }
        let (method, mut params) = match decision {
            Interception::Send | Interception::Follow => {
                ("network.continueRequest", headers.map_or(json!({}), |it| json!({ "headers": entries(it) })))
            }
            Interception::Block | Interception::Fail => ("network.failRequest", json!({})),
            Interception::Answer(Reply { status, mut headers, body }) => {
                // The body is whole and plain, whatever it was when those were sent.
                let is_stale = |name: &str| {
                    ["content-encoding", "content-length", "transfer-encoding"]
                        .iter()
                        .any(|it| name.eq_ignore_ascii_case(it))
                };
                headers.retain(|(name, _)| !is_stale(name));
                let reply = json!({
                    "statusCode": status,
                    "reasonPhrase": if status < 400 { "OK" } else { "Error" },
                    "headers": entries(headers),
                    "body": { "type": "base64", "value": BASE64_STANDARD.encode(body) },
                });
                ("network.provideResponse", reply)
            }
        };
        params["request"] = paused.scope.as_str().into();
        self.connection.post(method, params);
    }

    fn answer_challenge(&self, paused: &Handle, answer: ChallengeAnswer) {
        let mut params = match answer {
            ChallengeAnswer::Login(user, password) => {
                json!({ "action": "provideCredentials", "credentials": { "type": "password", "username": user, "password": password } })
            }
            ChallengeAnswer::Default if self.is_headed => json!({ "action": "default" }),
            ChallengeAnswer::Cancel | ChallengeAnswer::Default => json!({ "action": "cancel" }),
        };
        params["request"] = paused.scope.as_str().into();
        self.connection.post("network.continueWithAuth", params);
    }

    fn response_body(&self, request: &Handle) -> Pending<Vec<u8>> {
        let data = self.ask("network.getData", json!({ "request": request.id, "dataType": "response" }));
        then(data, |data| Ok(bytes_of(&data["bytes"])))
    }

    fn resources(&self, tab: &str) -> Pending<Vec<ListedResource>> {
        let targets = self.targets.lock();
        let listed = targets.tabs.get(tab).and_then(|tab| {
            let kept = &targets.contexts.get(&tab.context)?.files;
            Some(tab.files.iter().filter_map(|url| kept.get(url)).cloned().collect())
        });
        ready(listed.ok_or(Error::TabClosed))
    }

    fn resource_content(&self, resource: &ListedResource) -> Pending<Vec<u8>> {
        self.response_body(&resource.handle)
    }
}

/// Of a value that has them as text or in base64.
fn bytes_of(value: &Value) -> Vec<u8> {
    if value["type"] == "base64" {
        decode("a body", &value["value"]).unwrap_or_default()
    } else {
        text(&value["value"]).into()
    }
}
