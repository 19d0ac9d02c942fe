//! A context's cookies and storage: reading them, adding to them, and carrying them to another context.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::backend::in_time;
use crate::context::Context;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::page::Page;

/// All that keeps somebody signed in. It has no `Debug` and no `Serialize`, so that it is never printed or stored.
#[derive(Clone)]
pub struct SavedSession {
    cookies: Vec<Cookie>,
    /// Each origin with its local storage, session storage and IndexedDB.
    storage: Vec<(String, String)>,
}

/// A cookie as a server sets it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewCookie {
    pub name: String,
    pub value: String,
    /// The address that set it.
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub secure: bool,
    pub http_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    /// In seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<i64>,
}

/// A cookie that the browser has.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    pub same_site: Option<String>,
    /// In the words of its browser, which can set it again from them.
    #[serde(skip)]
    pub(crate) as_told: Value,
}

impl Cookie {
    pub fn is_cross_site(&self) -> bool {
        self.same_site.as_deref() == Some("None")
    }

    pub(crate) fn is_for(&self, host: &str) -> bool {
        self.domain == host || (self.domain.starts_with('.') && format!(".{host}").ends_with(&self.domain))
    }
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
