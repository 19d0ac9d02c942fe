//! Frames, their navigations and their script worlds.

use serde_json::Value;
use tokio::time::Instant;

use crate::backend::session::WORLD;
use crate::backend::state::{Navigation, PageState};
use crate::cdp::text;

pub(super) fn apply(page: &mut PageState, main_frame: &str, session: &str, method: &str, event: &Value) {
    let id = text(&event["frameId"]);
    match method {
        "Page.frameAttached" => {
            let frame = page.frame(id);
            (frame.session, frame.parent) = (session.to_owned(), Some(text(&event["parentFrameId"]).to_owned()));
        }
        // A swap moves the frame to another process, and another session reports on it from then on.
        "Page.frameDetached" if event["reason"] == "remove" => {
            page.frames.remove(id);
            page.requests.retain(|_, request| request.frame != id);
        }
        "Page.frameRequestedNavigation" if event["disposition"] == "currentTab" => request(page, id, event),
        // A form's navigation is requested only in a later task, but scheduled at once.
        "Page.frameScheduledNavigation" if text(&event["reason"]).starts_with("formSubmission") => {
            request(page, id, event)
        }
        "Page.frameStartedNavigating" => {
            let (loader, url) = (text(&event["loaderId"]).to_owned(), text(&event["url"]).to_owned());
            let stays = ["sameDocument", "historySameDocument"].contains(&text(&event["navigationType"]));
            let is_fetched = !stays && url.starts_with("http");
            page.frame(id).navigation = Navigation::Started { loader, url, is_fetched };
        }
        "Page.frameNavigated" => commit(page, main_frame, session, &event["frame"]),
        "Page.navigatedWithinDocument" => {
            let frame = page.frame(id);
            frame.url = text(&event["url"]).to_owned();
            frame.navigations += 1;
            // The old document may change its own address while the next one is being fetched.
            if !matches!(&frame.navigation, Navigation::Started { url, .. } if *url != frame.url) {
                end_unless_fetching(page, id);
            }
        }
        "Page.frameStoppedLoading" => {
            let frame = page.frame(id);
            (frame.parsed, frame.loaded) = (true, true);
            if matches!(frame.navigation, Navigation::Started { .. }) {
                end_unless_fetching(page, id);
            }
        }
        "Page.lifecycleEvent" => {
            let frame = page.frame(id);
            match text(&event["name"]) {
                "DOMContentLoaded" => frame.parsed = true,
                "load" => (frame.parsed, frame.loaded) = (true, true),
                _ => {}
            }
        }
        "Runtime.executionContextCreated" if event["context"]["name"] == WORLD => {
            let frame = page.frame(text(&event["context"]["auxData"]["frameId"]));
            frame.session = session.to_owned();
            frame.world_number = event["context"]["id"].clone();
            frame.world = Some(text(&event["context"]["uniqueId"]).to_owned());
        }
        "Runtime.executionContextDestroyed" => {
            for frame in page.frames.values_mut() {
                frame.world.take_if(|world| *world == event["executionContextUniqueId"]);
            }
        }
        "Runtime.executionContextsCleared" => {
            page.frames.values_mut().filter(|frame| frame.session == session).for_each(|frame| frame.world = None);
        }
        _ => {}
    }
}

/// For an event that may be the old document's. Its "stopped loading" comes after its load event, and so at times after
/// the start of the next navigation.
fn end_unless_fetching(page: &mut PageState, id: &str) {
    let Some(frame) = page.frames.get_mut(id) else { return };
    match &frame.navigation {
        Navigation::Started { loader, is_fetched: true, .. } if page.requests.contains_key(loader) => {}
        // It was dropped, or its request is about to be reported.
        Navigation::Started { is_fetched: true, .. } => frame.navigation = Navigation::Doubted(Instant::now()),
        Navigation::Doubted(_) => {}
        _ => frame.navigation = Navigation::Idle,
    }
}

fn request(page: &mut PageState, id: &str, event: &Value) {
    let frame = page.frame(id);
    let is_for_the_browser = ["http", "about:", "blob:"].iter().any(|scheme| text(&event["url"]).starts_with(scheme));
    if is_for_the_browser && !matches!(frame.navigation, Navigation::Started { .. }) {
        frame.navigation = Navigation::Requested(Instant::now());
    }
}

fn commit(page: &mut PageState, main_frame: &str, session: &str, committed: &Value) {
    let (id, loader) = (text(&committed["id"]), text(&committed["loaderId"]));
    // What the old document had in flight may never be reported again.
    page.requests.retain(|_, request| request.loader == loader || (request.frame != id && id != main_frame));
    if id == main_frame {
        page.frames.retain(|other, _| other == id);
        page.sockets.clear();
    }
    let frame = page.frame(id);
    frame.session = session.to_owned();
    frame.loader = loader.to_owned();
    frame.parent = committed["parentId"].as_str().map(str::to_owned);
    frame.unreachable = committed["unreachableUrl"].is_string();
    frame.url = match committed["unreachableUrl"].as_str() {
        Some(url) => url.to_owned(),
        None => [text(&committed["url"]), text(&committed["urlFragment"])].concat(),
    };
    frame.navigations += 1;
    frame.navigation = Navigation::Idle;
    (frame.parsed, frame.loaded, frame.restless) = (false, false, false);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_old_document_may_stop_loading_after_a_reload_has_started() {
        let mut page = PageState::default();
        let mut is_navigating_after = |method, event| {
            apply(&mut page, "main", "session", method, &event);
            page.frame("main").is_navigating()
        };
        let started =
            json!({ "frameId": "main", "loaderId": "2", "url": "http://app.test/", "navigationType": "reload" });
        assert!(is_navigating_after("Page.frameStartedNavigating", started));
        assert!(is_navigating_after("Page.frameStoppedLoading", json!({ "frameId": "main" })));
        assert!(!is_navigating_after("Page.frameNavigated", json!({ "frame": { "id": "main", "loaderId": "2" } })));
    }
}
