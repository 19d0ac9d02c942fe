//! Frames and their navigations.

use tokio::time::Instant;

use crate::backend::state::{Navigation, PageState};
use crate::driver::FrameEvent;

pub(super) fn apply(page: &mut PageState, main_frame: &str, id: &str, event: FrameEvent) {
    match event {
        FrameEvent::Attached { parent } => {
            let frame = page.frame(id);
            frame.parent = parent.or(frame.parent.take());
        }
        FrameEvent::Removed => {
            page.frames.remove(id);
            page.requests.retain(|_, request| request.frame != id);
        }
        FrameEvent::NavigationRequested { url } | FrameEvent::NavigationScheduled { url } => {
            let frame = page.frame(id);
            let is_for_the_browser = ["http", "about:", "blob:"].iter().any(|scheme| url.starts_with(scheme));
            if is_for_the_browser && !matches!(frame.navigation, Navigation::Started { .. }) {
                frame.navigation = Navigation::Requested(Instant::now());
            }
        }
        FrameEvent::NavigationStarted { loader, url, is_same_document, .. } => {
            let is_fetched = !is_same_document && url.starts_with("http");
            page.frame(id).navigation = Navigation::Started { loader, url, is_fetched };
        }
        FrameEvent::NavigationDropped { loader } => page.frame(id).drop_navigation(&loader),
        FrameEvent::Committed { loader, url, parent, is_unreachable } => {
            // What the old document had in flight may never be reported again.
            page.requests.retain(|_, request| request.loader == loader || (request.frame != id && id != main_frame));
            if id == main_frame {
                page.frames.retain(|other, _| other == id);
                page.sockets.clear();
            }
            let frame = page.frame(id);
            (frame.loader, frame.url, frame.parent, frame.unreachable) = (loader, url, parent, is_unreachable);
            frame.navigations += 1;
            frame.navigation = Navigation::Idle;
            (frame.parsed, frame.loaded, frame.restless) = (false, false, false);
        }
        FrameEvent::AddressChanged { url, .. } => {
            let frame = page.frame(id);
            frame.url = url;
            frame.navigations += 1;
            // The old document may change its own address while the next one is being fetched.
            if !matches!(&frame.navigation, Navigation::Started { url, .. } if *url != frame.url) {
                end_unless_fetching(page, id);
            }
        }
        FrameEvent::Parsed => page.frame(id).parsed = true,
        FrameEvent::Loaded | FrameEvent::StoppedLoading => {
            let frame = page.frame(id);
            (frame.parsed, frame.loaded) = (true, true);
            if matches!((event, &frame.navigation), (FrameEvent::StoppedLoading, Navigation::Started { .. })) {
                end_unless_fetching(page, id);
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::NavigationKind;

    #[test]
    fn the_old_document_may_stop_loading_after_a_reload_has_started() {
        let mut page = PageState::default();
        let mut is_navigating_after = |event| {
            apply(&mut page, "main", "main", event);
            page.frame("main").is_navigating()
        };
        let (loader, url) = (|| "2".to_owned(), || "http://app.test/".to_owned());
        let kind = NavigationKind::Reload;
        assert!(is_navigating_after(FrameEvent::NavigationStarted {
            loader: loader(),
            url: url(),
            kind,
            is_same_document: false
        }));
        assert!(is_navigating_after(FrameEvent::StoppedLoading));
        assert!(!is_navigating_after(FrameEvent::Committed {
            loader: loader(),
            url: url(),
            parent: None,
            is_unreachable: false
        }));
    }
}
