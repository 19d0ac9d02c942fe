//! Turns the protocol's events into the driver's. This runs on the thread that reads the pipe, and never waits.

mod frames;
mod network;

use std::io::PipeReader;
use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::{Value, json};
use trodden_traffic::Message;

pub(super) use self::network::{body_of, headers_of, network_error, resource_kind};
use super::scripts::describe;
use super::targets::Targets;
use super::{Chromium, fetch};
use crate::driver::calls::{items, owned, parse, text};
use crate::driver::{Binding, Event, Handle, TabEvent};

/// They come often and say nothing of use, so they are not even parsed.
const NOISE: [&str; 7] = [
    "Network.dataReceived",
    "Network.policyUpdated",
    "Network.requestServedFromCache",
    "Network.resourceChangedPriority",
    "Network.eventSourceMessageReceived",
    "Page.frameResized",
    "Network.webSocketWillSendHandshakeRequest",
];

impl Chromium {
    pub(super) fn listen(&self, replies: PipeReader, tell: &dyn Fn(Event)) {
        self.connection.listen(replies, |session, method, params| {
            if NOISE.contains(&method) {
                return;
            }
            let event = parse(params);
            let events = self.translate(&mut self.targets.lock(), session, method, &event);
            events.into_iter().for_each(tell);
            match method {
                "Target.detachedFromTarget" => self.connection.calls.abandon(text(&event["sessionId"])),
                "Inspector.targetCrashed" => self.connection.calls.abandon(session),
                _ => {}
            }
        });
    }

    fn translate(&self, targets: &mut Targets, session: &str, method: &str, event: &Value) -> Vec<Event> {
        let told = match method {
            "Target.attachedToTarget" => return targets.attach(self, session, event),
            "Target.detachedFromTarget" => return targets.detach(text(&event["sessionId"])),
            "Browser.downloadWillBegin" => begin_download(targets, event),
            "Browser.downloadProgress" if event["state"] != "inProgress" => {
                let id = owned(&event["guid"]);
                let context = targets.downloads.remove(&id).and_then(|context| targets.contexts.get(&context));
                let file = context.filter(|_| event["state"] == "completed").map(|it| it.setup.downloads.join(&id));
                Some(Event::DownloadEnded { id, file })
            }
            "Page.downloadWillBegin" | "Page.windowOpen" => {
                let tab = targets.tab_of_session.get(session).and_then(|tab| targets.tabs.get(tab));
                tab.map(|tab| Event::Lasting { context: tab.context.clone() })
            }
            _ => {
                let is_message =
                    matches!(method, "Fetch.requestPaused" | "Fetch.authRequired" | "Runtime.bindingCalled");
                let worker = targets.workers.get(session).filter(|_| is_message).map(|(tab, _)| tab);
                let tab = targets.tab_of_session.get(session).or(worker).filter(|tab| targets.tabs.contains_key(*tab));
                tab.cloned().and_then(|tab| {
                    self.of_tab(targets, &tab, session, method, event).map(|event| Event::Tab(tab, event))
                })
            }
        };
        Vec::from_iter(told)
    }

    fn of_tab(&self, targets: &mut Targets, tab: &str, session: &str, method: &str, event: &Value) -> Option<TabEvent> {
        let request = || Handle::new(session, text(&event["requestId"]));
        Some(match method {
            "Inspector.targetCrashed" => TabEvent::Crashed,
            "Page.fileChooserOpened" => TabEvent::FileChooser {
                frame: owned(&event["frameId"]),
                input: Handle::new(session, event["backendNodeId"].to_string()),
            },
            "Page.screencastFrame" => {
                self.connection.post(session, "Page.screencastFrameAck", json!({ "sessionId": event["sessionId"] }));
                TabEvent::Picture(owned(&event["data"]))
            }
            "Input.dragIntercepted" => TabEvent::DragStarted(event["data"].clone()),
            "Page.javascriptDialogOpening" => TabEvent::DialogOpened {
                dialog: Handle::new(session, ""),
                kind: owned(&event["type"]),
                message: owned(&event["message"]),
                text: owned(&event["defaultPrompt"]),
            },
            "Page.javascriptDialogClosed" => {
                TabEvent::DialogClosed { is_accepted: event["result"] == true, typed: owned(&event["userInput"]) }
            }
            "Fetch.requestPaused" if fetch::is_reply(event) => {
                let (connection, session, paused) = (Arc::clone(&self.connection), session.to_owned(), event.clone());
                let reply = async move {
                    fetch::read_reply(&paused, |method, params| {
                        connection.send(&session, method, params).map(Result::ok)
                    })
                    .await
                };
                TabEvent::ReplyPaused { request: request(), reply: Box::pin(reply) }
            }
            "Fetch.requestPaused" => TabEvent::RequestPaused {
                request: request(),
                frame: owned(&event["frameId"]),
                message: fetch::paused_message(event, Message::default()),
            },
            "Fetch.authRequired" => TabEvent::Challenged {
                request: request(),
                origin: owned(&event["authChallenge"]["origin"]),
                is_proxy: event["authChallenge"]["source"] == "Proxy",
            },
            "Runtime.bindingCalled" => {
                let number = &event["executionContextId"];
                let mut frames = targets.frames.iter().filter(|(_, it)| it.session == session);
                let sender = frames.find(|(_, it)| it.world.as_ref().is_some_and(|world| world.number == *number));
                TabEvent::Reported {
                    binding: Binding::named(text(&event["name"]))?,
                    source: Handle::new(session, number.to_string()),
                    frame: sender.map(|(frame, _)| frame.clone()),
                    payload: owned(&event["payload"]),
                }
            }
            "Runtime.consoleAPICalled" => TabEvent::Logged {
                level: owned(&event["type"]),
                text: Vec::from_iter(items(&event["args"]).map(describe)).join(" "),
            },
            "Runtime.exceptionThrown" => {
                let details = &event["exceptionDetails"];
                TabEvent::Threw(details.get("exception").map_or_else(|| owned(&details["text"]), describe))
            }
            _ if method.starts_with("Network.webSocket") => {
                TabEvent::Socket(owned(&event["requestId"]), network::of_socket(method, event)?)
            }
            _ if method.starts_with("Network.") => {
                TabEvent::Request(owned(&event["requestId"]), network::of_request(session, method, event)?)
            }
            _ => frames::translate(targets, tab, session, method, event)?,
        })
    }
}

fn begin_download(targets: &mut Targets, event: &Value) -> Option<Event> {
    let (frame, id) = (owned(&event["frameId"]), owned(&event["guid"]));
    let tab = targets.frames.get(&frame)?.tab.clone();
    targets.downloads.insert(id.clone(), targets.tabs.get(&tab)?.context.clone());
    Some(Event::Tab(tab, TabEvent::DownloadBegan { frame, id, name: owned(&event["suggestedFilename"]) }))
}
