//! The events of frames and their navigations.

use serde_json::Value;

use crate::bidi::targets::Targets;
use crate::driver::calls::{owned, text};
use crate::driver::{FrameEvent, NavigationKind, TabEvent};

const ERROR_PAGES: [&str; 4] = ["about:neterror", "about:certerror", "about:blocked", "about:httpsonlyerror"];

pub(super) fn translate(targets: &mut Targets, tab: &str, id: &str, method: &str, event: &Value) -> Option<TabEvent> {
    let (frame, loader, url) = (targets.frames.get_mut(id)?, owned(&event["navigation"]), owned(&event["url"]));
    let told = match method.strip_prefix("browsingContext.")? {
        "contextDestroyed" => {
            frame.is_gone = true;
            end_frames_in(targets, id);
            if id == tab {
                return Some(TabEvent::Closed);
            }
            FrameEvent::Removed
        }
        "navigationStarted" => {
            (frame.navigation, frame.failure) = ((loader.clone(), url.clone()), None);
            FrameEvent::NavigationStarted {
                loader,
                url,
                kind: std::mem::take(&mut frame.next_kind),
                is_same_document: false,
            }
        }
        "navigationFailed" | "navigationAborted" if !matches!(frame.failure, Some((_, true))) => {
            frame.answered.take_if(|answered| *answered == loader);
            frame.is_commanded &= frame.navigation.0 != loader;
            FrameEvent::NavigationDropped { loader }
        }
        "navigationCommitted" => {
            let is_unreachable = ERROR_PAGES.iter().any(|page| url.starts_with(page));
            let (loader, url) = if is_unreachable { frame.navigation.clone() } else { (loader, url) };
            frame.previous_loader = std::mem::replace(&mut frame.loader, loader.clone());
            (frame.is_commanded, frame.answered) = (false, None);
            let parent = frame.parent.clone();
            if let Some(tab) = targets.tabs.get_mut(id) {
                tab.files.clear();
            }
            FrameEvent::Committed { loader, url, parent, is_unreachable }
        }
        name @ ("fragmentNavigated" | "historyUpdated") => {
            let is_traversal = std::mem::take(&mut frame.next_kind) == NavigationKind::History;
            frame.is_commanded = false;
            FrameEvent::AddressChanged { url, is_by_history_api: name == "historyUpdated" && !is_traversal }
        }
        // The old document's may come after the next one has been committed.
        "domContentLoaded" | "load" if frame.previous_loader == text(&event["navigation"]) => return None,
        "domContentLoaded" => FrameEvent::Parsed,
        "load" => FrameEvent::Loaded,
        _ => return None,
    };
    Some(TabEvent::Frame(id.to_owned(), told))
}

/// The browser tells only of the outermost frame that goes.
fn end_frames_in(targets: &mut Targets, parent: &str) {
    let children = targets.frames.iter_mut().filter(|(_, it)| !it.is_gone && it.parent.as_deref() == Some(parent));
    let ended = children.map(|(id, frame)| {
        frame.is_gone = true;
        id.clone()
    });
    Vec::from_iter(ended).iter().for_each(|id| end_frames_in(targets, id));
}
