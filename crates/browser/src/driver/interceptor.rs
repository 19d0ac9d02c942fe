//! Standing between a context's pages and the network.

use std::fmt::Debug;

use trodden_traffic::{Message, Reply};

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

    /// A page has something, such as a shared worker, whose messages this browser does not show.
    fn cannot_see(&self, _sender: &str) {}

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
