//! What a flow has left in its context, as far as that decides whether the next flow may have the context too.
//!
//! It may only if all of that is of a kind which can be wiped. Anything else spoils it, and the next flow gets a new one.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

use super::state::{PageState, Request};
use crate::driver::{FrameEvent, RequestEvent, ResourceKind, Response, TabEvent};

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
    /// Before the event is applied to the page. `created` is when the context was.
    pub fn see(&mut self, page: &PageState, event: &TabEvent, created: DateTime<Utc>) {
        // What a page has sent may outlive it, and be answered with a cookie at any time.
        let may_outlive = |it: &Request| {
            it.answered.is_none()
                && matches!(it.kind, ResourceKind::Fetch | ResourceKind::Other)
                && !it.url.ends_with("/favicon.ico")
        };
        match event {
            TabEvent::Frame(_, FrameEvent::Committed { url, is_unreachable, .. }) => {
                self.see_document(url);
                self.is_spoilt |= *is_unreachable || page.requests.values().any(may_outlive);
            }
            TabEvent::Request(id, RequestEvent::Failed { .. }) => {
                self.is_spoilt |= page.requests.get(id).is_some_and(may_outlive)
            }
            TabEvent::Request(_, RequestEvent::Sent(sent)) => {
                // A challenge that the address's own password answers is not reported.
                let has_user = url::Url::parse(&sent.url).is_ok_and(|url| !url.username().is_empty());
                self.is_spoilt |= sent.kind == ResourceKind::Beacon || has_user;
                sent.redirected_by.iter().for_each(|it| self.see_response(ResourceKind::Other, it, created));
            }
            TabEvent::Request(_, RequestEvent::Answered { kind, response, .. }) => {
                self.see_response(*kind, response, created)
            }
            TabEvent::Request(_, RequestEvent::WireHeaders { headers, .. }) => self.see_headers(headers),
            TabEvent::Crashed => self.is_spoilt = true,
            _ => {}
        }
    }

    fn see_document(&mut self, address: &str) {
        match url::Url::parse(address) {
            Ok(url) if url.scheme().starts_with("http") => {
                self.origins.insert(url.origin().ascii_serialization());
            }
            Ok(url) if url.scheme() == "about" => {}
            _ => self.is_spoilt = true,
        }
    }

    /// Of a request or of a response.
    fn see_headers(&mut self, headers: &[(String, String)]) {
        for (name, value) in headers {
            // A token is the page's own doing. Any other kind the browser may have remembered.
            let is_remembered = name.eq_ignore_ascii_case("authorization") && !value.starts_with("Bearer ");
            self.is_spoilt |= is_remembered || LASTING_HEADERS.iter().any(|it| name.eq_ignore_ascii_case(it));
        }
    }

    fn see_response(&mut self, kind: ResourceKind, response: &Response, created: DateTime<Utc>) {
        let Response { url, status, media_type, headers } = response;
        let header = |name: &str| headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| it);
        let says = |name: &str, words: &[&str]| {
            header(name).is_some_and(|it| words.iter().any(|word| it.to_lowercase().contains(word)))
        };
        self.see_headers(headers);

        let can_be_used_again = !says("cache-control", &["no-store"])
            && ([300, 301, 308, 410].contains(status)
                || ["cache-control", "expires", "etag", "last-modified"]
                    .into_iter()
                    .any(|name| header(name).is_some()));
        // Code, styles, fonts and icons that are the same for everybody, and older than anything that a flow has done.
        let is_old = header("last-modified")
            .and_then(|it| DateTime::parse_from_rfc2822(it).ok())
            .is_some_and(|it| it.timestamp() + 1 < created.timestamp());
        let is_own_file = (matches!(kind, ResourceKind::Script | ResourceKind::Stylesheet | ResourceKind::Font)
            || (kind == ResourceKind::Image && media_type == "image/svg+xml"))
            && *status == 200
            && (is_old || says("cache-control", &["immutable"]))
            && !says("cache-control", &["private"])
            && !says("vary", &["cookie", "authorization"]);
        self.has_cached_data |= can_be_used_again && !is_own_file && url.starts_with("http");
    }
}
