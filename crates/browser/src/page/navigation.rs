//! Going to an address, and moving about in a tab's history.

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use trodden_flow::Size;
use url::Url;

use super::loading::no_answer;
use super::{Page, unless_closed};
use crate::backend::state::{Navigation, PageState};
use crate::backend::traffic::intercept;
use crate::cdp::text;
use crate::deadline::Deadline;
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct History {
    pub current_index: usize,
    pub entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
pub(super) struct HistoryEntry {
    pub(super) id: i64,
    pub url: String,
}

const ABORTED: &str = "net::ERR_ABORTED";

impl Page {
    /// Gives the HTTP status of the document, if one was fetched.
    pub async fn goto(&self, url: &str, deadline: &Deadline) -> Result<Option<u16>> {
        const MOST_TRIES: usize = 3;
        let url = &self.take_credentials(url, deadline).await?;
        let navigations =
            || self.with_state(|page| (page.frame(&self.id).navigations, page.frame(&self.id).is_navigating()));
        for _ in 1..MOST_TRIES {
            let (before, _) = navigations()?;
            match self.try_goto(url, deadline).await {
                // The old page has gone somewhere by itself meanwhile.
                Err(Error::Navigation { reason, .. }) if reason == ABORTED && navigations()? != (before, false) => {
                    _ = self.await_navigation(&self.id, deadline).await;
                }
                outcome => return outcome,
            }
        }
        self.try_goto(url, deadline).await
    }

    /// A page whose own address has a password cannot fetch a relative one. So the browser gets it only when a server asks.
    async fn take_credentials(&self, address: &str, deadline: &Deadline) -> Result<String> {
        let Some(mut url) =
            Url::parse(address).ok().filter(|url| !url.username().is_empty() || url.password().is_some())
        else {
            return Ok(address.to_owned());
        };
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let login = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
        let session = self.with_state(|page| page.session.clone())?;
        self.with_context(|context| {
            context.note_credential(&login.1);
            context.http_logins.insert(url.origin().ascii_serialization(), login);
            context.residue.is_spoilt = true;
        });
        self.bounded(intercept(&self.link.connection, &session, self.setup.options.pauses_all()), deadline).await?;
        _ = (url.set_username(""), url.set_password(None));
        Ok(url.into())
    }

    async fn try_goto(&self, url: &str, deadline: &Deadline) -> Result<Option<u16>> {
        let (session, before) = self.with_state(|page| (page.session.clone(), page.frame(&self.id).navigations))?;
        let sent = self.link.connection.send(&session, "Page.navigate", json!({ "url": url }));
        let failed = |reason: &str| Error::Navigation { url: url.to_owned(), reason: reason.to_owned() };
        let reply = match tokio::time::timeout(deadline.navigation_timeout(), sent).await.map_err(|_| no_answer(url))? {
            Err(Error::Protocol { message, .. }) => return Err(failed(&message)),
            reply => reply.or_else(|error| self.with_state(|_| ()).and(Err(error)))?,
        };
        if reply["isDownload"] == true {
            return Ok(None);
        }
        let loader = text(&reply["loaderId"]);
        let status =
            || self.with_state(|page| Some(&page.frame(&self.id).response).filter(|it| it.0 == loader).map(|it| it.1));
        match reply["errorText"].as_str().unwrap_or_default() {
            "" => self.await_arrival(before, url, deadline).await?,
            // An error status with an empty body, for which the browser shows a page of its own.
            "net::ERR_HTTP_RESPONSE_CODE_FAILURE" if status()?.is_some() => {}
            reason => return Err(failed(reason)),
        }
        Ok(status()?.filter(|_| !loader.is_empty()))
    }

    pub async fn reload(&self, deadline: &Deadline) -> Result<()> {
        self.navigate_by("Page.reload", json!({}), &self.url().unwrap_or_default(), deadline).await
    }

    /// Goes `steps` forward in the tab's history, or back if it is negative.
    pub async fn traverse_history(&self, steps: i64, deadline: &Deadline) -> Result<()> {
        let history = self.current_history(deadline).await?;
        let entry = history.current_index.checked_add_signed(steps as isize).and_then(|index| {
            // The blank page that a tab starts with is none of the app's, and anything is absent from it.
            history.entries.get(index).filter(|entry| index > 0 || entry.url != "about:blank")
        });
        let Some(entry) = entry else {
            return Err(Error::Refused(format!(
                "there is no page to go {} to",
                if steps < 0 { "back" } else { "forward" }
            )));
        };
        self.navigate_by("Page.navigateToHistoryEntry", json!({ "entryId": entry.id }), &entry.url, deadline).await
    }

    /// A page reports its arrival before the browser has entered it in the history, so this waits for the two to agree.
    pub(super) async fn current_history(&self, deadline: &Deadline) -> Result<History> {
        /// About a second. Some addresses, such as those with a password, are never written alike.
        const PATIENT_ATTEMPTS: u32 = 20;
        self.retry(deadline, |number| async move {
            const METHOD: &str = "Page.getNavigationHistory";
            let history: History = serde_json::from_value(self.send(METHOD, json!({}), deadline).await?)
                .map_err(|error| Error::Protocol { method: METHOD, message: error.to_string() })?;
            let is_behind = history.entries.get(history.current_index).map(|entry| &entry.url) != self.url().as_ref();
            if is_behind && number < PATIENT_ATTEMPTS && !deadline.is_over() {
                return Err(Error::waiting("the tab's history is not up to date"));
            }
            Ok(history)
        })
        .await
    }

    pub async fn resize(&self, size: Size, deadline: &Deadline) -> Result<()> {
        self.with_state(|page| page.size = Some(size))?;
        self.apply_size(deadline).await
    }

    pub(super) async fn apply_size(&self, deadline: &Deadline) -> Result<()> {
        let (size, added) = self.with_state(|page| (page.size.unwrap_or(self.setup.viewport()), page.added_height))?;
        let mut metrics = self.setup.metrics(size);
        metrics["height"] = (size.height + added).into();
        let _turn = self.setup.resizing.lock().await;
        self.send("Emulation.setDeviceMetricsOverride", metrics, deadline).await?;
        self.await_drawing(deadline).await
    }

    pub async fn bring_to_front(&self, deadline: &Deadline) -> Result<()> {
        self.send("Page.bringToFront", json!({}), deadline).await.map(drop)
    }

    pub async fn close(&self, deadline: &Deadline) -> Result<()> {
        self.with_state(|_| ())?;
        self.link.ask_browser("Target.closeTarget", json!({ "targetId": self.id })).await?;
        unless_closed(self.until(deadline.instant(), |_| None::<()>).await)
    }

    async fn navigate_by(&self, method: &'static str, params: Value, url: &str, deadline: &Deadline) -> Result<()> {
        let before = self.with_state(|page| {
            let frame = page.frame(&self.id);
            frame.navigation = Navigation::Requested(Instant::now());
            frame.navigations
        })?;
        unless_closed(self.send(method, params, deadline).await)?;
        self.await_navigation(&self.id, deadline).await?;
        // A warning about unsaved changes that was dismissed leaves the page where it is.
        let has_moved = self.with_state(|page| page.frame(&self.id).navigations > before)?;
        if has_moved { self.await_arrival(before, url, deadline).await } else { Ok(()) }
    }

    /// Waits for the next document and its load event. One slow image does not fail a flow, so that wait may run out.
    async fn await_arrival(&self, navigations_before: u64, url: &str, deadline: &Deadline) -> Result<()> {
        let limit = Instant::now() + deadline.navigation_timeout();
        let has_moved = |page: &mut PageState| (page.frame(&self.id).navigations > navigations_before).then_some(());
        self.until(limit, has_moved).await?.ok_or_else(|| no_answer(url))?;
        // That may have been the old document, changing its own address.
        self.await_navigation_by(&self.id, limit).await?;
        self.until(limit, |page| page.frame(&self.id).parsed.then_some(())).await?;
        self.until(Instant::now() + deadline.timeout(), |page| page.frame(&self.id).loaded.then_some(())).await?;
        self.await_navigation(&self.id, deadline).await
    }
}
