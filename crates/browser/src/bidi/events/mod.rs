//! Turns the protocol's events into the driver's.

mod frames;
mod network;

use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::network::network_error;
use super::connection::{Inbox, Unsent};
use super::targets::{Download, Frame, Tab, Targets};
use super::{Firefox, scripts};
use crate::driver::calls::{items, owned, parse_text, text};
use crate::driver::{Binding, Event, FrameEvent, Handle, NavigationKind, SocketEvent, TabEvent};

pub(super) const NAMES: [&str; 5] = ["browsingContext", "network", "log", "input", "script.message"];
const MOST_EARLY_EVENTS: usize = 200;

/// What the scripts in `page/firefox` report.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Report {
    /// `how` is the Navigation API's type.
    Leaving {
        url: String,
        how: String,
    },
    DragStarted {
        carried: Value,
    },
    SocketCreated {
        id: String,
        url: String,
    },
    SocketOpened {
        id: String,
    },
    SocketMessage {
        id: String,
        is_sent: bool,
        text: String,
    },
    SocketClosed {
        id: String,
    },
    Unseen {
        sender: String,
    },
}

impl Firefox {
    pub(super) fn listen(&self, address: Option<String>, unsent: Unsent, tell: &dyn Fn(Event)) {
        self.connection.listen(address, unsent, |inbox, message| self.take(inbox, message, tell));
    }

    fn take(&self, inbox: &mut Inbox, message: Value, tell: &dyn Fn(Event)) {
        let (method, event) = (text(&message["method"]), &message["params"]);
        let id = frame_id(event);
        if method == "browsingContext.contextCreated" {
            let (events, early) = {
                let mut targets = self.targets.lock();
                let (early, others) =
                    std::mem::take(&mut targets.early).into_iter().partition(|it| frame_id(&it["params"]) == id);
                targets.early = others;
                (add_frame(&mut targets, id, event), early)
            };
            events.into_iter().for_each(tell);
            return early.into_iter().for_each(|message| self.take(inbox, message, tell));
        }
        let tab = self.targets.lock().frames.get(id).map(|frame| frame.tab.clone());
        let Some(tab) = tab else {
            let early = &mut self.targets.lock().early;
            early.drain(..early.len().saturating_sub(MOST_EARLY_EVENTS));
            return early.push_back(message);
        };
        let events = match method.split_once('.') {
            Some(("network", name)) => self.of_request(inbox, &tab, name, event),
            Some((_, "downloadEnd")) => {
                return end_download(&mut self.targets.lock(), &tab, event).into_iter().for_each(tell);
            }
            _ => Vec::from_iter(of_tab(&mut self.targets.lock(), &tab, id, method, event)),
        };
        let is_committed = matches!(events.last(), Some(TabEvent::Frame(_, FrameEvent::Committed { .. })));
        events.into_iter().for_each(|event| tell(Event::Tab(tab.clone(), event)));
        if method == "browsingContext.contextDestroyed" {
            self.connection.calls.abandon(id);
        } else if is_committed && self.targets.lock().tabs.get(&tab).is_some_and(|it| it.intercepts_drags) {
            drop(self.tell_of_drags(id, true));
        }
    }
}

fn frame_id(event: &Value) -> &str {
    text(event.get("context").unwrap_or(&event["source"]["context"]))
}

fn add_frame(targets: &mut Targets, id: &str, event: &Value) -> Vec<Event> {
    let (context, parent) = (text(&event["userContext"]), event["parent"].as_str().map(str::to_owned));
    let Some(setup) = targets.contexts.get(context).map(|it| &it.setup) else {
        targets.first_tab.get_or_insert_with(|| id.to_owned());
        return Vec::new();
    };
    let mut events = Vec::new();
    let tab = match &parent {
        Some(parent) => targets.frames.get(parent).map(|it| it.tab.clone()).unwrap_or_default(),
        None => {
            targets.tabs.insert(id.to_owned(), Tab::new(context, setup.viewport()));
            // It has taken the focus.
            targets.front.clear();
            let has_opener = event["originalOpener"].is_string();
            events.push(Event::TabOpened { context: context.to_owned(), tab: id.to_owned(), has_opener });
            id.to_owned()
        }
    };
    let frame = Frame { tab: tab.clone(), parent: parent.clone(), loader: id.to_owned(), ..Frame::default() };
    targets.frames.insert(id.to_owned(), frame);
    events.push(Event::Tab(tab, TabEvent::Frame(id.to_owned(), FrameEvent::Attached { parent })));
    events
}

fn of_tab(targets: &mut Targets, tab: &str, id: &str, method: &str, event: &Value) -> Option<TabEvent> {
    Some(match method {
        "input.fileDialogOpened" => TabEvent::FileChooser {
            frame: id.to_owned(),
            input: Handle::new(id, event["element"]["sharedId"].as_str()?),
        },
        "browsingContext.userPromptOpened" => TabEvent::DialogOpened {
            dialog: Handle::new(id, text(&event["type"])),
            kind: owned(&event["type"]),
            message: owned(&event["message"]),
            text: owned(&event["defaultValue"]),
        },
        "browsingContext.userPromptClosed" => {
            TabEvent::DialogClosed { is_accepted: event["accepted"] == true, typed: owned(&event["userText"]) }
        }
        "browsingContext.downloadWillBegin" => {
            targets.last_download += 1;
            let frame = targets.frames.get_mut(id)?;
            (frame.download, frame.answered, frame.is_commanded) = (owned(&event["navigation"]), None, false);
            let (number, frame) = (targets.last_download.to_string(), id.to_owned());
            targets.downloads.push(Download { id: number.clone(), frame: frame.clone(), url: owned(&event["url"]) });
            TabEvent::DownloadBegan { frame, id: number, name: owned(&event["suggestedFilename"]) }
        }
        "log.entryAdded" if event["type"] == "console" => {
            let level = if event["method"] == "warn" { "warning" } else { text(&event["method"]) };
            TabEvent::Logged { level: level.to_owned(), text: owned(&event["text"]) }
        }
        "log.entryAdded" if event["level"] == "error" => TabEvent::Threw(with_stack(event)),
        "script.message" if event["channel"] == scripts::CHANNEL => {
            let report = serde_json::from_value(parse_text(text(&event["data"]["value"]))).ok()?;
            return of_report(targets.frames.get_mut(id)?, id, report);
        }
        "script.message" => TabEvent::Reported {
            binding: Binding::named(text(&event["channel"]))?,
            source: Handle::new(id, ""),
            frame: Some(id.to_owned()),
            payload: owned(&event["data"]["value"]),
        },
        _ => return frames::translate(targets, tab, id, method, event),
    })
}

fn of_report(frame: &mut Frame, id: &str, report: Report) -> Option<TabEvent> {
    Some(match report {
        Report::Leaving { .. } if frame.is_commanded => return None,
        Report::Leaving { how, .. } if how == "traverse" => {
            frame.next_kind = NavigationKind::History;
            return None;
        }
        Report::Leaving { url, .. } => TabEvent::Frame(id.to_owned(), FrameEvent::NavigationRequested { url }),
        Report::DragStarted { mut carried } => {
            carried["frame"] = json!(id);
            TabEvent::DragStarted(carried)
        }
        Report::SocketCreated { id, url } => TabEvent::Socket(id, SocketEvent::Created { url }),
        Report::SocketOpened { id } => TabEvent::Socket(id, SocketEvent::Opened),
        Report::SocketMessage { id, is_sent, text } => TabEvent::Socket(id, SocketEvent::Message { is_sent, text }),
        Report::SocketClosed { id } => TabEvent::Socket(id, SocketEvent::Closed),
        Report::Unseen { sender } => TabEvent::Unseen(sender),
    })
}

/// The file gets the download's id for a name, so that the next download of that name keeps it.
fn end_download(targets: &mut Targets, tab: &str, event: &Value) -> Option<Event> {
    let at = targets.downloads.iter().position(|it| it.frame == event["context"] && it.url == event["url"])?;
    let id = targets.downloads.remove(at).id;
    let file = targets.context_of(tab)?.setup.downloads.join(format!(".{id}"));
    let file = event["filepath"].as_str().and_then(|saved| std::fs::rename(saved, &file).ok()).map(|()| file);
    Some(Event::DownloadEnded { id, file })
}

/// As Chromium words an uncaught error.
fn with_stack(event: &Value) -> String {
    let line = |it: &Value| {
        format!(
            "\n    at {} ({}:{})",
            text(&it["functionName"]),
            text(&it["url"]),
            it["lineNumber"].as_u64().unwrap_or_default() + 1
        )
    };
    let message = text(&event["text"]);
    message.strip_prefix("uncaught exception: ").unwrap_or(message).to_owned()
        + &String::from_iter(items(&event["stackTrace"]["callFrames"]).map(line))
}
