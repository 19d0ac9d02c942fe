//! Applies the browser's events to the state. This runs on the thread that reads them, and never waits.

mod frames;
mod network;
mod reports;

use crate::backend::state::{ContextState, DownloadState, Navigation, PageState, State};
use crate::backend::traffic::message_from;
use crate::backend::watching::WatchEvent;
use crate::backend::{inspection, paused, sockets};
use crate::driver::{Binding, Driver, Event, TabEvent};

pub(crate) fn apply(state: &mut State, driver: &dyn Driver, event: Event) {
    match event {
        Event::TabOpened { context: id, tab, has_opener } => {
            let Some(context) = state.contexts.get_mut(&id) else { return };
            context.new_pages.push_back(tab.clone());
            context.watcher.iter().for_each(|it| it.tell(WatchEvent::Opened { tab: tab.clone(), has_opener }));
            state.pages.insert(tab, PageState { context: id, ..PageState::default() });
        }
        Event::DownloadEnded { id, file } => {
            let mut downloads = state.contexts.values_mut().flat_map(|context| &mut context.downloads);
            downloads.find(|download| download.id == id).into_iter().for_each(|it| it.ended = Some(file.clone()));
        }
        Event::Lasting { context } => {
            state.contexts.get_mut(&context).into_iter().for_each(|context| context.residue.is_spoilt = true)
        }
        Event::Tab(tab, event) => {
            let Some(page) = state.pages.get_mut(&tab) else { return };
            let Some(context) = state.contexts.get_mut(&page.context) else { return };
            context.watcher.iter_mut().for_each(|watcher| watcher.see(&tab, page, &event));
            context.residue.see(page, &event, context.setup.created);
            apply_to_tab(&tab, page, context, driver, event);
        }
    }
}

fn apply_to_tab(tab: &str, page: &mut PageState, context: &mut ContextState, driver: &dyn Driver, event: TabEvent) {
    match event {
        TabEvent::Closed => page.closed = true,
        TabEvent::Crashed => page.crashed = true,
        TabEvent::Frame(id, event) => frames::apply(page, tab, &id, event),
        TabEvent::Request(id, event) => {
            context.trace_recorder.iter().for_each(|it| it.see(driver, &page.context, &id, &event));
            network::apply(page, context, id, event)
        }
        TabEvent::Socket(id, event) => sockets::apply(page, context, id, event),
        TabEvent::RequestPaused { request, frame, message } => {
            paused::take_request((tab, &frame), page, context, driver, request, message)
        }
        TabEvent::ReplyPaused { request, reply } => paused::take_reply(context, request, reply),
        TabEvent::Replied { request, reply } => paused::note_reply(context, &request, reply),
        TabEvent::Unseen(sender) => context.inspector.iter().for_each(|it| it.interceptor.cannot_see(&sender)),
        TabEvent::Challenged { request, origin, is_proxy } => {
            driver.answer_challenge(&request, paused::answer_challenge(context, &request, &origin, is_proxy))
        }
        TabEvent::Reported { binding: Binding::SocketMock, payload, .. } => {
            serde_json::from_str(&payload).into_iter().for_each(|it| sockets::note(context, it))
        }
        TabEvent::Reported { binding: Binding::Tap, source, payload, .. } => {
            let answer = inspection::hear(context.inspector.as_ref(), &payload, message_from(tab, page));
            answer.into_iter().for_each(|expression| driver.answer_report(&source, expression));
        }
        TabEvent::Logged { level, text } => reports::note_console(context, &level, &text),
        TabEvent::Threw(message) => reports::note_exception(context, &message),
        TabEvent::DialogOpened { dialog, .. } if context.watcher.as_ref().is_some_and(|it| it.answers_dialogs) => {
            page.dialog = Some(dialog)
        }
        TabEvent::DialogOpened { dialog, kind, message, text } => {
            let (is_accepted, typed) = reports::answer_dialog(context, &kind, &message);
            if kind == "beforeunload" && !is_accepted {
                page.frame(tab).navigation = Navigation::Idle;
            }
            driver.answer_dialog(&dialog, is_accepted, Some(&typed.unwrap_or(text)));
        }
        TabEvent::FileChooser { input, .. } => page.file_chooser = Some(input),
        TabEvent::DragStarted(data) => page.drag_data = Some(data),
        TabEvent::DownloadBegan { frame, id, name } => {
            let frame = page.frame(&frame);
            frame.navigation = Navigation::Idle;
            // A tab that opens only to download is no popup that a flow could use.
            if frame.navigations == 0 {
                context.new_pages.retain(|new| new != tab);
            }
            context.downloads.push_back(DownloadState { id, name, ended: None });
        }
        TabEvent::Reported { binding: Binding::Recorder, .. }
        | TabEvent::DialogClosed { .. }
        | TabEvent::Picture(_) => {}
    }
}
