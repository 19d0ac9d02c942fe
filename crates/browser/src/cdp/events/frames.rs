//! The events of frames, their navigations and their script worlds.

use serde_json::Value;

use crate::cdp::targets::{IsolatedWorld, Targets};
use crate::driver::calls::{owned, text};
use crate::driver::{FrameEvent, NavigationKind, TabEvent, World};

pub(super) fn translate(
    targets: &mut Targets,
    tab: &str,
    session: &str,
    method: &str,
    event: &Value,
) -> Option<TabEvent> {
    let (id, url) = (text(&event["frameId"]), || owned(&event["url"]));
    let told = match method {
        "Page.frameAttached" => {
            targets.place_frame(id, tab, session);
            FrameEvent::Attached { parent: Some(owned(&event["parentFrameId"])) }
        }
        // A swap moves the frame to another process, and another session reports on it from then on.
        "Page.frameDetached" if event["reason"] == "remove" => {
            targets.frames.remove(id);
            FrameEvent::Removed
        }
        "Page.frameRequestedNavigation" if event["disposition"] == "currentTab" => {
            FrameEvent::NavigationRequested { url: url() }
        }
        "Page.frameScheduledNavigation" if text(&event["reason"]).starts_with("formSubmission") => {
            FrameEvent::NavigationScheduled { url: url() }
        }
        "Page.frameStartedNavigating" => {
            let named = text(&event["navigationType"]);
            let kind = match named {
                _ if named.starts_with("reload") => NavigationKind::Reload,
                _ if named.starts_with("history") || named.starts_with("restore") => NavigationKind::History,
                _ => NavigationKind::Address,
            };
            let is_same_document = matches!(named, "sameDocument" | "historySameDocument");
            FrameEvent::NavigationStarted { loader: owned(&event["loaderId"]), url: url(), kind, is_same_document }
        }
        "Page.frameNavigated" => return Some(commit(targets, tab, session, &event["frame"])),
        "Page.navigatedWithinDocument" => {
            FrameEvent::AddressChanged { url: url(), is_by_history_api: event["navigationType"] == "historyApi" }
        }
        "Page.frameStoppedLoading" => FrameEvent::StoppedLoading,
        "Page.lifecycleEvent" if event["name"] == "DOMContentLoaded" => FrameEvent::Parsed,
        "Page.lifecycleEvent" if event["name"] == "load" => FrameEvent::Loaded,
        _ => {
            note_worlds(targets, tab, session, method, event);
            return None;
        }
    };
    Some(TabEvent::Frame(id.to_owned(), told))
}

fn commit(targets: &mut Targets, tab: &str, session: &str, committed: &Value) -> TabEvent {
    let (id, unreachable) = (text(&committed["id"]), committed["unreachableUrl"].as_str());
    if id == tab {
        targets.frames.retain(|other, frame| other == id || frame.tab != tab);
    }
    targets.place_frame(id, tab, session);
    let told = FrameEvent::Committed {
        loader: owned(&committed["loaderId"]),
        url: unreachable
            .map_or_else(|| [text(&committed["url"]), text(&committed["urlFragment"])].concat(), str::to_owned),
        parent: committed["parentId"].as_str().map(str::to_owned),
        is_unreachable: unreachable.is_some(),
    };
    TabEvent::Frame(id.to_owned(), told)
}

fn note_worlds(targets: &mut Targets, tab: &str, session: &str, method: &str, event: &Value) {
    match method {
        "Runtime.executionContextCreated" if event["context"]["name"] == World::NAME => {
            let created = &event["context"];
            let world = IsolatedWorld { id: owned(&created["uniqueId"]), number: created["id"].clone() };
            targets.place_frame(text(&created["auxData"]["frameId"]), tab, session).world = Some(world);
        }
        "Runtime.executionContextDestroyed" => {
            for frame in targets.frames.values_mut() {
                frame.world.take_if(|world| world.id == event["executionContextUniqueId"]);
            }
        }
        "Runtime.executionContextsCleared" => {
            targets.frames.values_mut().filter(|frame| frame.session == session).for_each(|frame| frame.world = None);
        }
        _ => {}
    }
}
