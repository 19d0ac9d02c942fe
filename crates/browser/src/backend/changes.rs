//! What a flow has left in its context, as far as that decides whether the next flow may have the context too.
//!
//! It may only if all of that is of a kind which can be wiped. Anything else spoils it, and the next flow gets a new one.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::cdp::text;

/// With these a server has the browser remember something that no command forgets.
const LASTING_HEADERS: [&str; 5] =
    ["strict-transport-security", "accept-ch", "www-authenticate", "proxy-authenticate", "set-login"];

#[derive(Clone, Default)]
pub(crate) struct ContextChanges {
    pub is_spoilt: bool,
    /// Of all its documents.
    pub origins: BTreeSet<String>,
    /// The cache may hold something that is not one of the app's own files.
    pub has_cached_data: bool,
    /// How many flows have had it before.
    pub uses: u32,
}

impl ContextChanges {
    pub fn see_document(&mut self, frame: &Value) {
        match url::Url::parse(text(&frame["url"])) {
            Ok(url) if url.scheme().starts_with("http") => {
                self.origins.insert(url.origin().ascii_serialization());
            }
            Ok(url) if url.scheme() == "about" => {}
            _ => self.is_spoilt = true,
        }
    }

    /// Of a request or of a response.
    pub fn see_headers(&mut self, headers: &Value) {
        for (name, value) in headers.as_object().into_iter().flatten() {
            // A token is the page's own doing. Any other kind the browser may have remembered.
            let is_remembered = name.eq_ignore_ascii_case("authorization") && !text(value).starts_with("Bearer ");
            self.is_spoilt |= is_remembered || LASTING_HEADERS.iter().any(|it| name.eq_ignore_ascii_case(it));
        }
    }

    /// `kind` is the protocol's resource type. `created` is when the context was.
    pub fn see_response(&mut self, kind: &str, response: &Value, created: DateTime<Utc>) {
        let headers = response["headers"].as_object().into_iter().flatten();
        let header =
            |name: &str| headers.clone().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| text(it));
        let says = |name: &str, words: &[&str]| {
            header(name).is_some_and(|it| words.iter().any(|word| it.to_lowercase().contains(word)))
        };
        self.see_headers(&response["headers"]);

        let status = response["status"].as_u64().unwrap_or_default();
        let can_be_used_again = !says("cache-control", &["no-store"])
            && ([300, 301, 308, 410].contains(&status)
                || ["cache-control", "expires", "etag", "last-modified"]
                    .into_iter()
                    .any(|name| header(name).is_some()));
        // Code, styles, fonts and icons that are the same for everybody, and older than anything that a flow has done.
        let is_old = header("last-modified")
            .and_then(|it| DateTime::parse_from_rfc2822(it).ok())
            .is_some_and(|it| it.timestamp() + 1 < created.timestamp());
        let is_own_file = (matches!(kind, "Script" | "Stylesheet" | "Font")
            || (kind == "Image" && response["mimeType"] == "image/svg+xml"))
            && status == 200
            && (is_old || says("cache-control", &["immutable"]))
            && !says("cache-control", &["private"])
            && !says("vary", &["cookie", "authorization"]);
        self.has_cached_data |= can_be_used_again && !is_own_file && text(&response["url"]).starts_with("http");
    }
}
