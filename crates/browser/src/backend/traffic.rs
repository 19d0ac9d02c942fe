//! Standing between a context's pages and the network.

use std::fmt::Debug;
use std::sync::LazyLock;

use regex::Regex;
use trodden_traffic::{Message, Reply};

use crate::backend::state::PageState;

/// Decides on each message that a context's pages send. It is called on the thread that reads the browser's events,
/// so it must not wait.
pub trait Interceptor: Debug + Send + Sync {
    fn decide(&self, message: &Message) -> Interception;

    /// The reply to a message that it chose to follow. It may be told of others too.
    fn answered(&self, _id: &str, _reply: Reply) {}

    /// What the page is to get in the place of that reply.
    fn amend(&self, _id: &str, _reply: &Reply) -> Option<Reply> {
        None
    }

    /// How long the decision that it has just made is to wait.
    fn delay(&self, _id: &str) -> std::time::Duration {
        std::time::Duration::ZERO
    }

    /// True if some writes must not get past it, so that a browser has to shut the ways that it cannot watch.
    fn holds_writes(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
pub enum Interception {
    Send,
    /// Send it, and report its reply.
    Follow,
    Answer(Reply),
    Block,
    /// Like `Block`, and it is listed among the requests that have failed.
    Fail,
}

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
