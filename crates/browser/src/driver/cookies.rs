//! Cookies, whatever the protocol.

use serde::{Deserialize, Serialize};
use serde_json::Value;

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
