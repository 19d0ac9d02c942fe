//! Applies the browser's events to the state. This runs on the thread that reads the pipe, and never waits.

mod frames;
mod network;
mod reports;

use serde_json::{Value, json};

use crate::backend::state::{ContextState, DownloadState, Navigation, PageState, Request, State};
use crate::backend::traffic::message_from;
use crate::backend::watching::WatchEvent;
use crate::backend::{emulation, inspection, paused, sockets};
use crate::cdp::{BROWSER, Connection, text};

/// Events that come often and say nothing of use. They are not even parsed.
pub(crate) fn is_noise(method: &str) -> bool {
    matches!(
        method,
        "Network.dataReceived"
            | "Network.policyUpdated"
            | "Network.requestServedFromCache"
            | "Network.resourceChangedPriority"
            | "Network.eventSourceMessageReceived"
            | "Page.frameResized"
            | "Network.webSocketWillSendHandshakeRequest"
    )
}

pub(crate) fn apply(state: &mut State, connection: &Connection, session: &str, method: &str, event: &Value) {
    match method {
        "Target.attachedToTarget" => attach(state, connection, session, event),
        "Target.detachedFromTarget" => detach(state, connection, text(&event["sessionId"])),
        "Browser.downloadWillBegin" => begin_download(state, event),
        "Browser.downloadProgress" if event["state"] != "inProgress" => {
            let downloads = state.contexts.values_mut().flat_map(|context| &mut context.downloads);
            for download in downloads.filter(|download| download.guid == event["guid"]) {
                download.ended = Some(event["state"] == "completed");
            }
        }
        _ => {
            let is_message = matches!(method, "Fetch.requestPaused" | "Fetch.authRequired" | "Runtime.bindingCalled");
            let worker = state.workers.get(session).filter(|_| is_message).map(|(page, _)| page);
            let Some(id) = state.page_of_session.get(session).or(worker) else { return };
            let Some(page) = state.pages.get_mut(id) else { return };
            let Some(context) = state.contexts.get_mut(&page.context) else { return };
            context.watcher.iter_mut().for_each(|watcher| watcher.see(id, page, session, method, event));
            note_residue(page, context, method, event);
            match method {
                "Inspector.targetCrashed" => {
                    page.crashed = true;
                    connection.abandon(session);
                }
                "Page.fileChooserOpened" => {
                    page.file_chooser = Some((session.to_owned(), event["backendNodeId"].clone()))
                }
                "Page.screencastFrame" => connection.post(
                    session,
                    "Page.screencastFrameAck",
                    serde_json::json!({ "sessionId": event["sessionId"] }),
                ),
                "Input.dragIntercepted" => page.drag_data = Some(event["data"].clone()),
                "Page.javascriptDialogOpening" if !context.watcher.as_ref().is_some_and(|it| it.answers_dialogs) => {
                    let answer = crate::backend::events::reports::answer_dialog(context, event);
                    if event["type"] == "beforeunload" && answer["accept"] == false {
                        page.frame(id).navigation = Navigation::Idle;
                    }
                    connection.post(session, "Page.handleJavaScriptDialog", answer);
                }
                "Fetch.requestPaused" => paused::take(id, page, context, (connection, session), event),
                "Runtime.bindingCalled" if event["name"] == sockets::MOCK_BINDING => {
                    serde_json::from_str(text(&event["payload"])).into_iter().for_each(|it| sockets::note(context, it))
                }
                "Runtime.bindingCalled" if event["name"] == inspection::BINDING => {
                    inspection::hear(context.inspector.as_ref(), connection, session, event, message_from(id, page))
                }
                "Runtime.consoleAPICalled" => crate::backend::events::reports::note_console(context, event),
                "Runtime.exceptionThrown" => crate::backend::events::reports::note_exception(context, event),
                "Fetch.authRequired" => {
                    connection.post(session, "Fetch.continueWithAuth", paused::answer_challenge(context, event))
                }
                _ if method.starts_with("Network.webSocket") => sockets::apply(page, context, method, event),
                _ if method.starts_with("Network.") => {
                    context.trace_recorder.iter().for_each(|it| it.see(connection, session, method, event));
                    crate::backend::events::network::apply(page, context, method, event)
                }
                _ => crate::backend::events::frames::apply(page, id, session, method, event),
            }
        }
    }
}

fn note_residue(page: &PageState, context: &mut ContextState, method: &str, event: &Value) {
    let (residue, created) = (&mut context.residue, context.setup.created);
    // What a page has sent may outlive it, and be answered with a cookie at any time.
    let may_outlive = |it: &Request| {
        it.answered.is_none() && matches!(&*it.kind, "Fetch" | "XHR" | "Other") && !it.url.ends_with("/favicon.ico")
    };
    match method {
        "Page.frameNavigated" => {
            residue.see_document(&event["frame"]);
            residue.is_spoilt |= page.requests.values().any(may_outlive);
        }
        "Network.loadingFailed" => {
            residue.is_spoilt |= page.requests.get(text(&event["requestId"])).is_some_and(may_outlive)
        }
        "Network.requestWillBeSent" => {
            // A challenge that the address's own password answers is not reported.
            let has_user = url::Url::parse(text(&event["request"]["url"])).is_ok_and(|url| !url.username().is_empty());
            residue.is_spoilt |= event["type"] == "Ping" || has_user;
            event.get("redirectResponse").into_iter().for_each(|it| residue.see_response("", it, created));
        }
        "Network.responseReceived" => residue.see_response(text(&event["type"]), &event["response"], created),
        "Network.requestWillBeSentExtraInfo" | "Network.responseReceivedExtraInfo" => {
            residue.see_headers(&event["headers"])
        }
        "Page.downloadWillBegin" | "Page.windowOpen" | "Inspector.targetCrashed" => residue.is_spoilt = true,
        _ => {}
    }
}

fn attach(state: &mut State, connection: &Connection, parent: &str, event: &Value) {
    let (session, info) = (text(&event["sessionId"]), &event["targetInfo"]);
    let (target, context_id) = (text(&info["targetId"]), text(&info["browserContextId"]));
    // A second tab, a frame in another process, or any kind of worker.
    let owner =
        state.page_of_session.get(parent).and_then(|page| state.pages.get(page)).map_or(context_id, |it| &it.context);
    if let Some(context) = state.contexts.get_mut(owner).filter(|_| state.pages.values().any(|it| it.context == owner))
    {
        context.residue.is_spoilt = true;
    }
    let page_id = match text(&info["type"]) {
        "page" if parent == BROWSER => Some(target.to_owned()),
        "iframe" => state.page_of_session.get(parent).cloned(),
        _ => None,
    };
    let Some((page_id, context)) = page_id.zip(state.contexts.get_mut(context_id)) else {
        let is_inspected = inspect_worker(state, connection, parent, event);
        connection.post(session, "Runtime.runIfWaitingForDebugger", json!({}));
        // A service worker gets that only once it has started, and would wait for ever if it were let go before.
        if info["type"] != "service_worker" && !is_inspected {
            connection.post(parent, "Target.detachFromTarget", json!({ "sessionId": session }));
        }
        return;
    };
    let page = state.pages.entry(page_id.clone()).or_insert_with(|| {
        context.new_pages.push_back(target.to_owned());
        let opened = || WatchEvent::Opened { tab: target.to_owned(), has_opener: info["openerId"].is_string() };
        context.watcher.iter().for_each(|watcher| watcher.tell(opened()));
        PageState { context: context_id.to_owned(), session: session.to_owned(), ..PageState::default() }
    });
    let frame = page.frame(target);
    frame.session = session.to_owned();
    frame.world = None;
    context.setup.apply(connection, session, page_id == target);
    for (method, params) in context.for_new_sessions.iter().cloned().chain(context.is_offline.map(emulation::network)) {
        connection.post(session, method, params);
    }
    if let Some(inspector) = &context.inspector {
        drop(inspector.set_up(connection, session, context.setup.options.pauses_all()));
    }
    let resumed = connection.send(session, "Runtime.runIfWaitingForDebugger", json!({}));
    if page_id == target {
        page.set_up = Some(Box::pin(resumed));
    }
    state.page_of_session.insert(session.to_owned(), page_id);
}

/// True if the target is a worker of a context whose requests are paused.
fn inspect_worker(state: &mut State, connection: &Connection, parent: &str, event: &Value) -> bool {
    let (session, info) = (text(&event["sessionId"]), &event["targetInfo"]);
    let of_context = || state.pages.iter().find(|(_, it)| it.context == info["browserContextId"] && !it.closed);
    let Some(tab) = state.page_of_session.get(parent).or_else(|| Some(of_context()?.0)).cloned() else { return false };
    let Some(context) = state.pages.get(&tab).and_then(|page| state.contexts.get(&page.context)) else { return false };
    // Each tab that a service worker serves reports it anew.
    let is_new = !state.workers.values().any(|(_, target)| *target == info["targetId"]);
    let needs_access = context.setup.options.settings.access() != Default::default();
    if !is_new || !text(&info["type"]).ends_with("worker") || (context.inspector.is_none() && !needs_access) {
        return false;
    }
    // A worker of the page's own sends its requests through the page. Any other has a network of its own.
    if info["type"] != "worker" {
        drop(crate::backend::traffic::intercept(connection, session, needs_access));
    }
    context.inspector.iter().for_each(|inspector| inspector.set_up_worker(connection, session));
    state.workers.insert(session.to_owned(), (tab, text(&info["targetId"]).to_owned()));
    true
}

fn detach(state: &mut State, connection: &Connection, session: &str) {
    connection.abandon(session);
    state.workers.remove(session);
    let Some(tab) = state.page_of_session.remove(session) else { return };
    let Some(page) = state.pages.get_mut(&tab) else { return };
    if page.session == session {
        page.closed = true;
        if let Some(watcher) = state.contexts.get(&page.context).and_then(|context| context.watcher.as_ref()) {
            watcher.tell(WatchEvent::Closed { tab });
        }
    } else {
        // A frame that moved back to its parent's process has a new session by now, or is about to get one.
        page.frames.retain(|_, frame| frame.session != session);
        page.requests.retain(|_, request| page.frames.contains_key(&request.frame));
    }
}

fn begin_download(state: &mut State, event: &Value) {
    let frame_id = text(&event["frameId"]);
    let Some((page_id, page)) = state.pages.iter_mut().find(|(_, page)| page.frames.contains_key(frame_id)) else {
        return;
    };
    let Some(context) = state.contexts.get_mut(&page.context) else { return };
    let frame = page.frame(frame_id);
    frame.navigation = Navigation::Idle;
    // A tab that opens only to download is no popup that a flow could use.
    if frame.navigations == 0 {
        context.new_pages.retain(|new| new != page_id);
    }
    let (guid, name) = (text(&event["guid"]).to_owned(), text(&event["suggestedFilename"]).to_owned());
    context.watcher.iter().for_each(|watcher| watcher.tell(WatchEvent::Download));
    context.downloads.push_back(DownloadState { guid, name, ended: None });
}
