//! Waiting for a page to be fit to look at or to act on.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use trodden_flow::LoadState;

use super::{Page, ScriptCall, unless_closed};
use crate::backend::state::{Navigation, PageState, Request};
use crate::deadline::Deadline;
use crate::driver::{NetworkError, ResourceKind};
use crate::{Error, Result};

/// How long a step waits for scripts that are still loading, unless its own timeout is shorter.
const LONGEST_HOLD: Duration = Duration::from_secs(5);
/// A request that is older than this is taken for a stream or a long poll.
const LONGEST_REPLY: Duration = Duration::from_secs(3);
const NETWORK_QUIET: Duration = Duration::from_millis(500);

/// What the page's `calm` takes: for how many milliseconds nothing may have changed, and how many it waits at most.
pub(super) fn calm_arguments(quiet: u64, most: u64) -> serde_json::Value {
    serde_json::json!([trodden_common::waits::scaled(Duration::from_millis(quiet)).as_millis() as u64, most])
}

impl Page {
    /// Waits out a pending navigation and the parsing of the document. With `with_scripts` it also waits for scripts
    /// on their way: a button is often drawn before the code that makes it work has come.
    pub(super) async fn await_ready(&self, frame: &str, with_scripts: bool, deadline: &Deadline) -> Result<()> {
        let began = Instant::now();
        self.await_navigation(frame, deadline).await?;
        let is_ready = |page: &mut PageState| (!page.is_loading(frame, with_scripts)).then_some(());
        if self.until(Instant::now() + LONGEST_HOLD.min(deadline.timeout()), is_ready).await?.is_none() {
            self.with_state(|page| page.frame(frame).restless = true)?;
        }
        // Capped, or a page that reloads itself for ever would never run a step out of time.
        if deadline.held() < deadline.navigation_timeout() {
            deadline.add_held(began.elapsed());
        }
        Ok(())
    }

    /// True if a navigation or a script has started since the frame was found ready.
    pub(super) fn is_unsettled(&self, frame: &str) -> Result<bool> {
        self.with_state(|page| {
            page.is_loading(frame, true) || page.frames.get(frame).is_some_and(|it| it.is_navigating())
        })
    }

    pub(super) async fn await_navigation(&self, frame: &str, deadline: &Deadline) -> Result<()> {
        self.await_navigation_by(frame, Instant::now() + deadline.navigation_timeout()).await
    }

    pub(super) async fn await_navigation_by(&self, frame: &str, deadline: Instant) -> Result<()> {
        let is_over = |page: &mut PageState| page.frames.get(frame).is_none_or(|it| !it.is_navigating()).then_some(());
        self.until(deadline, is_over).await?;
        self.with_state(|page| match page.frames.get(frame) {
            Some(state) => match &state.navigation {
                Navigation::Started { url, .. } => Err(no_answer(url)),
                // Nothing can be expected of the browser's own error page, least of all that something is absent.
                _ if state.unreachable && frame == self.id => {
                    Err(Error::Navigation { url: state.url.clone(), reason: state.load_error.clone() })
                }
                _ => Ok(()),
            },
            None => Ok(()),
        })?
    }

    /// A popup starts out blank, and most go on to their real document at once.
    pub(crate) async fn await_first_document(&self, deadline: &Deadline) -> Result<()> {
        let has_begun = |page: &mut PageState| {
            let frame = page.frame(&self.id);
            (frame.navigations > 0 || frame.is_navigating()).then_some(())
        };
        unless_closed(self.until(Instant::now() + Duration::from_millis(500), has_begun).await)?;
        unless_closed(self.await_navigation(&self.id, deadline).await)
    }

    /// Waits for the answers to what the page has just asked its server, and for the page to have drawn them.
    /// True if there was anything to wait for.
    pub async fn settle(&self, deadline: &Deadline) -> Result<bool> {
        let (began, mut has_waited) = (Instant::now(), false);
        let is_awaited = |request: &Request| {
            matches!(request.kind, ResourceKind::Fetch | ResourceKind::Script)
                && request.is_pending()
                && request.sent.elapsed() < LONGEST_REPLY
        };
        // One answer often leads to one more request. Beyond that it is most likely polling.
        for _ in 0..2 {
            let round = Instant::now();
            let is_quiet = |page: &mut PageState| !page.requests.values().any(|it| it.sent <= round && is_awaited(it));
            if self.with_state(is_quiet)? {
                break;
            }
            has_waited = true;
            self.until(round + LONGEST_REPLY, |page| is_quiet(page).then_some(())).await?;
            self.await_drawing(deadline).await?;
        }
        deadline.add_held(began.elapsed());
        self.await_navigation(&self.id, deadline).await.map(|()| has_waited)
    }

    /// Waits for all that the page has asked for so far and could change its looks. What stays out is left to the caller.
    pub(super) async fn await_resources(&self, deadline: &Deadline) -> Result<()> {
        let began = Instant::now();
        let is_awaited = |it: &Request| may_change_looks(it) && it.sent <= began && it.sent.elapsed() < LONGEST_REPLY;
        let is_quiet = |page: &mut PageState| (!page.requests.values().any(is_awaited)).then_some(());
        if self.with_state(is_quiet)?.is_none() {
            self.until(began + LONGEST_REPLY, is_quiet).await?;
            self.call::<()>(&self.id, ScriptCall::once("drawn", json!([])), deadline).await?;
        }
        Ok(())
    }

    /// True while the page awaits something that could change its looks, and that is not taken for a stream.
    pub fn awaits_resources(&self) -> Result<bool> {
        let is_awaited = |request: &Request| may_change_looks(request) && request.sent.elapsed() < 3 * LONGEST_REPLY;
        self.with_state(|page| page.requests.values().any(is_awaited))
    }

    pub async fn wait_for_load(&self, wanted: LoadState, deadline: &Deadline) -> Result<()> {
        self.await_navigation(&self.id, deadline).await?;
        let is_reached = |page: &mut PageState| {
            let is_quiet = !page.requests.values().any(Request::is_pending)
                && page.last_network_activity.is_none_or(|last| last.elapsed() >= NETWORK_QUIET);
            let frame = page.frame(&self.id);
            match wanted {
                LoadState::DomContentLoaded => frame.parsed,
                LoadState::Load => frame.loaded,
                LoadState::NetworkIdle => frame.loaded && is_quiet,
            }
            .then_some(())
        };
        if self.until(Instant::now() + deadline.navigation_timeout(), is_reached).await?.is_some() {
            return Ok(());
        }
        let oldest =
            self.with_state(|page| page.requests.values().min_by_key(|it| it.sent).map(|it| it.url.clone()))?;
        Err(Error::waiting(oldest.map_or("the page is still loading".into(), |url| format!("{url} is still loading"))))
    }
}

fn may_change_looks(request: &Request) -> bool {
    use ResourceKind::{Document, Fetch, Font, Image, Script, Stylesheet};
    request.is_pending() && matches!(request.kind, Document | Fetch | Font | Image | Script | Stylesheet)
}

pub(super) fn no_answer(url: &str) -> Error {
    Error::Navigation { url: url.to_owned(), reason: NetworkError::no_answer() }
}
