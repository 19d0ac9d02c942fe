//! Going to an address, and moving about in a tab's history.

use percent_encoding::percent_decode_str;
use tokio::time::Instant;
use trodden_flow::Size;
use url::Url;

use super::loading::no_answer;
use super::{Page, unless_closed};
use crate::backend::in_time;
use crate::backend::state::{Navigation, PageState};
use crate::deadline::Deadline;
use crate::driver::calls::then;
use crate::driver::{Arrival, Driver, History, NetworkError, NetworkErrorKind, Pending};
use crate::{Error, Result};

const BLANK: &str = "about:blank";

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
                Err(Error::Navigation { reason, .. })
                    if reason.kind == NetworkErrorKind::Cancelled && navigations()? != (before, false) =>
                {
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
        let context = self.with_state(|page| page.context.clone())?;
        self.with_context(|context| {
            context.note_credential(&login.1);
            context.http_logins.insert(url.origin().ascii_serialization(), login);
            context.residue.is_spoilt = true;
        });
        self.ask_driver(|_| self.link.update_interceptions(&context), deadline).await?;
        _ = (url.set_username(""), url.set_password(None));
        Ok(url.into())
    }

    async fn try_goto(&self, url: &str, deadline: &Deadline) -> Result<Option<u16>> {
        let before = self.with_state(|page| page.frame(&self.id).navigations)?;
        let sent = tokio::time::timeout(deadline.navigation_timeout(), self.link.driver.navigate(&self.id, url));
        let failed = |reason| Error::Navigation { url: url.to_owned(), reason };
        let Arrival { loader, is_download, error } = match sent.await.map_err(|_| no_answer(url))? {
            Err(Error::Protocol { message, .. }) => {
                return Err(failed(NetworkError::new(NetworkErrorKind::Other, message)));
            }
            arrival => arrival.or_else(|error| self.with_state(|_| ()).and(Err(error)))?,
        };
        if is_download {
            return Ok(None);
        }
        let status =
            || self.with_state(|page| Some(&page.frame(&self.id).response).filter(|it| it.0 == loader).map(|it| it.1));
        match error {
            None => self.await_arrival(before, url, deadline).await?,
            Some(error) if error.kind == NetworkErrorKind::EmptyErrorPage && status()?.is_some() => {}
            Some(error) => return Err(failed(error)),
        }
        Ok(status()?.filter(|_| !loader.is_empty()))
    }

    pub async fn reload(&self, deadline: &Deadline) -> Result<()> {
        let url = self.url().unwrap_or_default();
        self.navigate_by(|driver| then(driver.reload(&self.id), |()| Ok(true)), &url, deadline).await.map(drop)
    }

    /// Goes `steps` forward in the tab's history, or back if it is negative.
    pub async fn traverse_history(&self, steps: i64, deadline: &Deadline) -> Result<()> {
        let History { addresses, current, is_whole } = self.current_history(deadline).await?;
        // The blank page that a tab starts with is none of the app's, and anything is absent from it.
        let index = current.checked_add_signed(steps as isize);
        let address = index.and_then(|index| addresses.get(index).filter(|address| index > 0 || *address != BLANK));
        let (traverse, url) = (
            |driver: &dyn Driver| driver.traverse_history(&self.id, steps as isize),
            address.map_or("that page", |it| it),
        );
        let has_arrived = (address.is_some() || !is_whole)
            && self.navigate_by(traverse, url, deadline).await?
            && (is_whole || self.url().is_some_and(|url| url != BLANK));
        let direction = if steps < 0 { "back" } else { "forward" };
        if has_arrived { Ok(()) } else { Err(Error::Refused(format!("there is no page to go {direction} to"))) }
    }

    /// A page reports its arrival before the browser has entered it in the history, so this waits for the two to agree.
    pub(super) async fn current_history(&self, deadline: &Deadline) -> Result<History> {
        /// About a second. Some addresses, such as those with a password, are never written alike.
        const PATIENT_ATTEMPTS: u32 = 20;
        self.retry(deadline, |number| async move {
            let history = self.ask_driver(|driver| driver.history(&self.id), deadline).await?;
            let is_behind = history.is_whole && history.addresses.get(history.current) != self.url().as_ref();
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
        self.spoil();
        let _turn = self.setup.resizing.lock().await;
        self.ask_driver(|driver| driver.set_viewport(&self.id, size, added), deadline).await?;
        self.await_drawing(deadline).await
    }

    pub async fn bring_to_front(&self, deadline: &Deadline) -> Result<()> {
        self.ask_driver(|driver| driver.bring_to_front(&self.id), deadline).await
    }

    pub async fn close(&self, deadline: &Deadline) -> Result<()> {
        self.with_state(|_| ())?;
        in_time(self.link.driver.close_tab(&self.id)).await?;
        unless_closed(self.until(deadline.instant(), |_| None::<()>).await)
    }

    /// False if `start` says that there is nowhere to go.
    async fn navigate_by(
        &self,
        start: impl FnOnce(&dyn Driver) -> Pending<bool>,
        url: &str,
        deadline: &Deadline,
    ) -> Result<bool> {
        let before = self.with_state(|page| {
            let frame = page.frame(&self.id);
            frame.navigation = Navigation::Requested(Instant::now());
            frame.navigations
        })?;
        match self.ask_driver(start, deadline).await {
            Ok(false) => {
                return self.with_state(|page| page.frame(&self.id).navigation = Navigation::Idle).map(|()| false);
            }
            started => unless_closed(started)?,
        }
        self.await_navigation(&self.id, deadline).await?;
        // A warning about unsaved changes that was dismissed leaves the page where it is.
        let has_moved = self.with_state(|page| page.frame(&self.id).navigations > before)?;
        if has_moved { self.await_arrival(before, url, deadline).await.map(|()| true) } else { Ok(true) }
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
