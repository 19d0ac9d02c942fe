//! A context's cookies and storage: reading them, adding to them, and carrying them to another context.

use crate::backend::in_time;
use crate::context::Context;
use crate::deadline::Deadline;
use crate::driver::{Cookie, NewCookie};
use crate::error::Result;
use crate::page::Page;

/// All that keeps somebody signed in. It has no `Debug` and no `Serialize`, so that it is never printed or stored.
#[derive(Clone)]
pub struct SavedSession {
    cookies: Vec<Cookie>,
    /// Each origin with its local storage, session storage and IndexedDB.
    storage: Vec<(String, String)>,
}

impl Context {
    /// Takes the cookies of every site, and the storage of `page`'s origin and of `other_origins`. It navigates `page`.
    pub async fn save_session(
        &self,
        page: &Page,
        other_origins: &[String],
        deadline: &Deadline,
    ) -> Result<SavedSession> {
        let cookies = in_time(self.link.driver.cookies(&self.id)).await?;
        let here =
            page.url().and_then(|url| url::Url::parse(&url).ok()).map(|url| url.origin()).filter(url::Origin::is_tuple);
        let here = here.map(|origin| origin.ascii_serialization());
        let mut storage = Vec::new();
        for origin in here.iter().chain(other_origins.iter().filter(|origin| Some(*origin) != here.as_ref())) {
            if Some(origin) != here.as_ref() {
                page.open_empty(origin, deadline).await?;
            }
            storage.extend(page.save_storage(deadline).await?.map(|saved| (origin.clone(), saved)));
        }
        Ok(SavedSession { cookies, storage })
    }

    /// Session storage belongs to a tab, so it goes to `page`, which is left blank.
    pub async fn restore_session(&self, page: &Page, session: &SavedSession, deadline: &Deadline) -> Result<()> {
        in_time(self.link.driver.restore_cookies(&self.id, &session.cookies)).await?;
        for (origin, saved) in &session.storage {
            page.open_empty(origin, deadline).await?;
            page.restore_storage(saved, deadline).await?;
        }
        if session.storage.is_empty() { Ok(()) } else { page.start_afresh(deadline).await }
    }

    /// True if a page has had one of the session's cookies replaced by a request that did nothing else.
    pub fn has_exchanged_cookie_of(&self, session: &SavedSession) -> bool {
        let mut state = self.link.state.lock();
        let exchanged = &self.own(&mut state).exchanged_cookies;
        session.cookies.iter().any(|old| exchanged.get(&old.name).is_some_and(|new| old.value != *new))
    }

    /// Those of any path of `host`.
    pub async fn cookies(&self, host: &str) -> Result<Vec<Cookie>> {
        Ok(in_time(self.link.driver.cookies(&self.id)).await?.into_iter().filter(|it| it.is_for(host)).collect())
    }

    /// A cookie that the browser would refuse from a server is dropped here too.
    pub async fn set_cookie(&self, cookie: &NewCookie) -> Result<()> {
        match in_time(self.link.driver.set_cookie(&self.id, cookie)).await {
            Ok(()) | Err(crate::error::Error::Protocol { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
