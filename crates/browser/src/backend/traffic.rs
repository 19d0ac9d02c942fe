//! What is noted of the messages that a page sends.

use std::sync::LazyLock;

use regex::Regex;
use trodden_traffic::Message;

use crate::backend::state::PageState;

/// A request that a page has sent. The status is absent until it is answered.
#[derive(Clone, Debug)]
pub struct RequestRecord {
    pub(crate) id: String,
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
}

impl RequestRecord {
    /// False for a script, a style or a picture that came.
    pub fn is_telling(&self) -> bool {
        static FILE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^(data|blob):|\.(m?js|css|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|map)($|\?)")
                .expect("the pattern is fixed")
        });
        !FILE.is_match(&self.url) || self.status.is_some_and(|status| status >= 400)
    }

    /// With its address as the reader should see it.
    pub fn line(&self, address: String) -> String {
        format!(
            "{} {address} → {}",
            self.method,
            self.status.map_or("no answer".to_owned(), |status| status.to_string())
        )
    }
}

/// A message of the tab's, with nothing in it yet.
pub(crate) fn message_from(tab: &str, page: &PageState) -> Message {
    let frame = page.frames.get(tab);
    Message {
        tab: tab.to_owned(),
        // A tab's first, blank document has no loader.
        document: frame.map(|it| it.loader.clone()).filter(|it| !it.is_empty()).unwrap_or_else(|| tab.to_owned()),
        address: frame.map(|it| it.url.clone()).unwrap_or_default(),
        is_aside: page.is_dismissing,
        ..Message::default()
    }
}
